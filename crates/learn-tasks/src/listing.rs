//! Lists lessons, each with where its code is now.

use std::fmt;

use graphflow_error::Result;
use graphflow_host::Purpose;
use graphflow_learn::lessons::{self, MAX_CHARS, State};
use graphflow_monitor::Monitor;
use graphflow_navigate::Node;
use graphflow_snapshot::Snapshot;
use graphflow_snapshot::learned::Touched;
use graphflow_state::{Lesson, Subject};
use graphflow_text::one_line;
use serde::Serialize;

use crate::Learning;

#[derive(Default, Serialize)]
pub struct LessonList {
    pub lessons: Vec<Listed>,
    total: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    id: String,
    text: String,
    state: State,
    about: Vec<Place>,
    time: u64,
    run_id: Option<String>,
    /// The other lessons that said the same.
    merged: Vec<String>,
}

#[derive(Serialize)]
struct Place {
    /// An anchor: where it is now, or was last.
    id: String,
    state: State,
}

/// The lesson, and those of `all` that were merged into it.
pub(crate) fn group<'l>(lesson: &'l Lesson, all: &'l [Lesson]) -> impl Iterator<Item = &'l Lesson> {
    [lesson]
        .into_iter()
        .chain(all.iter().filter(|other| other.merged_into.as_ref() == Some(&lesson.id)))
}

impl LessonList {
    pub(crate) fn of(
        snapshot: &Snapshot,
        shown: &[&Lesson],
        merged: &[Lesson],
        total: usize,
    ) -> Result<LessonList> {
        let listed = |lesson: &&Lesson| {
            let mut about: Vec<Place> = Vec::new();
            for subject in group(lesson, merged).flat_map(|lesson| &lesson.about) {
                let found = lessons::locate(snapshot, subject)?;
                let place = Place { id: found.anchor(snapshot, subject)?, state: found.state };
                about.extend(about.iter().all(|known| known.id != place.id).then_some(place));
            }
            Ok(Listed {
                id: one_line(&lesson.id, MAX_CHARS),
                text: one_line(&lesson.text, MAX_CHARS),
                state: lessons::state_of(about.iter().map(|place| place.state)),
                about,
                time: lesson.time,
                run_id: lesson.run.clone(),
                merged: group(lesson, merged).skip(1).map(|other| other.text.clone()).collect(),
            })
        };
        Ok(LessonList { lessons: shown.iter().map(listed).collect::<Result<_>>()?, total })
    }
}

impl Learning {
    /// Newest first. Each of `words` must be in a lesson, or in the path or name of what it is about.
    pub fn lessons(
        &self,
        about: Option<&str>,
        words: &str,
        limit: usize,
        monitor: &dyn Monitor,
    ) -> Result<LessonList> {
        let all = self
            .host
            .existing_memory()?
            .map(|memory| memory.lessons())
            .transpose()?
            .unwrap_or_default();
        let merged: Vec<Lesson> =
            all.iter().filter(|lesson| lesson.merged_into.is_some()).cloned().collect();
        self.host.with_current(Purpose::Inspection, monitor, |current| {
            let snapshot = &current.snapshot;
            let mut touched = Vec::new();
            for node in self.nodes_at(snapshot, &Vec::from_iter(about.map(str::to_owned)))? {
                match &node {
                    Node::Symbol(symbol) => {
                        touched.push(Touched { file: symbol.file, span: symbol.span })
                    }
                    _ => touched.extend(node.files(snapshot).into_iter().map(Touched::whole)),
                }
            }
            let is_about = |subject: &Subject| {
                let node = lessons::locate(snapshot, subject).ok().and_then(|found| found.node);
                let former = || {
                    snapshot.catalog.at(&subject.path).is_some_and(|file| {
                        touched.iter().any(|one| one.file == file.id && one.is_whole())
                    })
                };
                node.map_or_else(former, |node| lessons::is_touched(snapshot, &node, &touched))
            };
            let is_wanted = |lesson: &&Lesson| {
                about.is_none() || group(lesson, &merged).flat_map(|one| &one.about).any(is_about)
            };
            let words = words.to_lowercase();
            let has_words = |lesson: &&Lesson| {
                let places =
                    String::from_iter(lesson.about.iter().map(|subject| subject.anchor() + " "));
                let text = (places + &lesson.text).to_lowercase();
                words.split_whitespace().all(|word| text.contains(word))
            };
            let wanted: Vec<&Lesson> = all
                .iter()
                .filter(|lesson| lesson.is_listed())
                .filter(has_words)
                .filter(is_wanted)
                .collect();
            LessonList::of(snapshot, &wanted[..limit.min(wanted.len())], &merged, wanted.len())
        })
    }
}

impl fmt::Display for LessonList {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = Vec::new();
        for Listed { id, text, about, merged, .. } in &self.lessons {
            let place = |Place { id, state }: &Place| {
                if *state == State::Current { id.clone() } else { format!("{id} ({state})") }
            };
            let times = if merged.is_empty() {
                String::new()
            } else {
                format!(" (said {} times)", merged.len() + 1)
            };
            lines.push(format!("{id}  \"{text}\"{times}"));
            lines.push(match &about[..] {
                [] => "    about no code, so it is in no pack or plan; name some with `about`"
                    .to_owned(),
                about => {
                    format!("    about {}", Vec::from_iter(about.iter().map(place)).join(", "))
                }
            });
        }
        match self.total - self.lessons.len() {
            _ if self.total == 0 => lines.push("No lessons.".to_owned()),
            0 => {}
            more => lines.push(format!("{more} more; raise --limit.")),
        }
        write!(out, "{}", lines.join("\n"))
    }
}
