//! A lesson belongs to the repository of its code. A project of several keeps copies, with longer paths.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use graphflow_error::Result;
use graphflow_learn::lessons::exchange::Shared;
use graphflow_monitor::notice;
use graphflow_state::{Lesson, Subject};
use parking_lot::Mutex;

use crate::Team;

/// How a subject spells the root.
const ROOT: &str = "./";
/// A file that was written more lately could be written again within the same tick.
const SETTLED: Duration = Duration::from_millis(50);

/// When each `memory.db` had last changed, at the last exchange.
pub(crate) type Exchanged = Mutex<Option<Vec<Option<SystemTime>>>>;

/// With only the subjects for which `place` gives a path.
fn moved(lesson: &Lesson, place: impl Fn(&str) -> Option<String>) -> Lesson {
    let version = |subject: &Subject| {
        Some(Subject { path: place(&subject.path)?, latest: None, ..subject.clone() })
    };
    let subject = |subject: &Subject| {
        Some(Subject {
            latest: subject.latest.as_deref().and_then(version).map(Box::new),
            ..version(subject)?
        })
    };
    Lesson {
        about: lesson.about.iter().filter_map(subject).collect(),
        merged_into: None,
        ..lesson.clone()
    }
}

/// As the repository at `prefix` has it.
fn part_of(lesson: &Lesson, prefix: &str) -> Lesson {
    moved(lesson, |path| {
        Some(path.strip_prefix(prefix)?)
            .map(|rest| if rest.is_empty() { ROOT } else { rest }.to_owned())
    })
}

/// The latest text, about what each repository last knew of its own code.
fn joined(own: Option<&Lesson>, parts: &[(&str, &Lesson)]) -> Option<Lesson> {
    let latest =
        parts.iter().map(|(_, part)| *part).chain(own).max_by_key(|lesson| lesson.updated)?;
    let mut about = own.map(|own| own.about.clone()).unwrap_or_default();
    for (prefix, part) in parts {
        let is_inside = |subject: &Subject| subject.path.starts_with(prefix);
        if own.is_none_or(|own| own.updated < part.updated) || !about.iter().any(is_inside) {
            about.retain(|subject| !is_inside(subject));
            about.extend(
                moved(part, |path| Some(format!("{prefix}{}", path.trim_start_matches(ROOT))))
                    .about,
            );
        }
    }
    about.retain(|_| !latest.is_deleted());
    Some(Lesson { about, merged_into: None, ..latest.clone() })
}

fn by_id(lessons: impl IntoIterator<Item = Lesson>) -> Shared {
    lessons.into_iter().map(|lesson| (lesson.id.clone(), lesson)).collect()
}

impl Team {
    /// A failure is only a notice.
    pub fn exchange_with_repositories(&self) {
        let exchange = || {
            let mut last = self.cache.exchanged.lock();
            let all = self.members.iter().map(|(_, member)| member).chain([self]);
            let times = all
                .map(|one| one.host.storage(&one.host.config()?)?.modified())
                .collect::<Result<Vec<_>>>()?;
            if last.as_ref() != Some(&times) {
                let is_settled = times
                    .iter()
                    .flatten()
                    .all(|time| time.elapsed().is_ok_and(|age| age > SETTLED));
                self.exchange_lessons()?;
                *last = is_settled.then_some(times);
            }
            graphflow_error::Result::<_>::Ok(())
        };
        if self.host.is_multi_repo() {
            _ = exchange().inspect_err(|error| {
                notice(format!("the repositories' lessons may be missing: {error:#}"))
            });
        }
    }

    fn exchange_lessons(&self) -> Result<()> {
        let read = |(name, member): &(String, Team)| {
            Ok((format!("{name}/"), by_id(member.learning.all_lessons()?)))
        };
        let (own, theirs) = (
            by_id(self.learning.all_lessons()?),
            self.members.iter().map(read).collect::<Result<Vec<_>>>()?,
        );
        let ids = BTreeSet::from_iter(
            theirs.iter().flat_map(|(_, lessons)| lessons.keys()).chain(own.keys()),
        );
        let all = Vec::from_iter(ids.into_iter().filter_map(|id| {
            let parts = theirs
                .iter()
                .filter_map(|(prefix, lessons)| Some((prefix.as_str(), lessons.get(id)?)));
            joined(own.get(id), &Vec::from_iter(parts))
        }));
        self.hand_to_repositories(&all)?;
        self.learning.take_lessons(by_id(all)).map(drop)
    }

    /// An edit must do this itself, since an exchange never takes a lesson off a repository's code.
    pub fn hand_to_repositories(&self, lessons: &[Lesson]) -> Result<()> {
        for (name, member) in &self.members {
            let (prefix, known) = (format!("{name}/"), by_id(member.learning.all_lessons()?));
            let parts = lessons.iter().map(|lesson| part_of(lesson, &prefix));
            member.learning.take_lessons(by_id(
                parts.filter(|part| !part.about.is_empty() || known.contains_key(&part.id)),
            ))?;
        }
        Ok(())
    }
}
