//! A lesson belongs to the repository of its code. A joint workspace keeps copies, with longer paths.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use graphflow_learn::lessons::exchange::Shared;
use graphflow_memory::{Lesson, Subject};
use parking_lot::Mutex;

use crate::{Workspace, notice};

/// How a subject spells the root.
const ROOT: &str = "./";
/// A file that was written more lately could be written again within the same tick.
const SETTLED: Duration = Duration::from_millis(50);

/// When each `memory.db` had last changed, at the last exchange.
pub(super) type Exchanged = Mutex<Option<Vec<Option<SystemTime>>>>;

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

impl Workspace {
    /// A failure is only a notice.
    pub(crate) fn exchange_with_repositories(&self) {
        let exchange = || {
            let mut last = self.shared.joint.exchanged.lock();
            let all = self.repositories().iter().map(|(_, member)| member).chain([self]);
            let times =
                all.map(|one| one.memory_time(&one.config()?)).collect::<Result<Vec<_>>>()?;
            if last.as_ref() != Some(&times) {
                let is_settled = times
                    .iter()
                    .flatten()
                    .all(|time| time.elapsed().is_ok_and(|age| age > SETTLED));
                self.exchange_lessons()?;
                *last = is_settled.then_some(times);
            }
            anyhow::Ok(())
        };
        if self.is_joint() {
            _ = exchange().inspect_err(|error| {
                notice(format!("the repositories' lessons may be missing: {error:#}"))
            });
        }
    }

    fn exchange_lessons(&self) -> Result<()> {
        let own: Shared =
            self.all_lessons()?.into_iter().map(|lesson| (lesson.id.clone(), lesson)).collect();
        let mut newer = Shared::new();
        for (name, member) in self.repositories() {
            let (prefix, theirs) = (format!("{name}/"), member.all_lessons()?);
            let times = std::collections::BTreeMap::from_iter(
                theirs.iter().map(|lesson| (&lesson.id, lesson.updated)),
            );
            let inside = |path: &str| {
                Some(path.strip_prefix(&prefix)?)
                    .map(|rest| if rest.is_empty() { ROOT } else { rest }.to_owned())
            };
            let copies = own.values().map(|lesson| moved(lesson, inside)).filter(|copy| {
                !copy.about.is_empty()
                    || times.get(&copy.id).is_some_and(|time| *time < copy.updated)
            });
            member.take_lessons(copies.map(|copy| (copy.id.clone(), copy)).collect())?;
            for lesson in theirs.iter().filter(|lesson| {
                own.get(&lesson.id).is_none_or(|known| known.updated < lesson.updated)
            }) {
                let copy = moved(lesson, |path| {
                    Some(format!("{prefix}{}", path.trim_start_matches(ROOT)))
                });
                match newer.get_mut(&copy.id) {
                    // It is about several repositories, and each has its part.
                    Some(other) if other.updated == copy.updated => other.about.extend(copy.about),
                    Some(other) if other.updated > copy.updated => {}
                    _ => _ = newer.insert(copy.id.clone(), copy),
                }
            }
        }
        self.take_lessons(newer).map(drop)
    }
}
