//! Adds, lists, edits and deletes lessons.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use graphflow_context::View;
use graphflow_context::past::Touched;
use graphflow_index::Monitor;
use graphflow_learn::lessons::{self, MAX_CHARS, MAX_SUBJECTS, State};
use graphflow_memory::{Lesson, Memory, Subject, now};
use graphflow_navigate::{Found, Node, find};
use graphflow_text::one_line;
use serde::Serialize;

use crate::workspace::Purpose;
use crate::{UsageError, Workspace};

const MAX_LESSONS: usize = 20;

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

pub(crate) fn check_lessons(lessons: &[String]) -> Result<()> {
    let fits = lessons.len() <= MAX_LESSONS
        && lessons.iter().all(|text| text.chars().count() <= MAX_CHARS);
    ensure!(
        fits,
        UsageError(format!(
            "give at most {MAX_LESSONS} lessons, of at most {MAX_CHARS} characters each"
        ))
    );
    Ok(())
}

fn subjects<'n>(view: &View, nodes: impl IntoIterator<Item = &'n Node>) -> Result<Vec<Subject>> {
    let mut subjects: Vec<Subject> = Vec::new();
    for node in nodes.into_iter().take(MAX_SUBJECTS) {
        let subject = lessons::tie(view, node)?;
        subjects.extend((!subjects.contains(&subject)).then_some(subject));
    }
    Ok(subjects)
}

fn listed(view: &View, lesson: &Lesson, all: &[Lesson]) -> Result<Listed> {
    let place = |subject: &Subject| {
        let found = lessons::locate(view, subject)?;
        let id = found
            .node
            .map_or_else(|| Ok(one_line(&subject.anchor(), MAX_CHARS)), |node| node.anchor(view))?;
        Ok(Place { id, state: found.state })
    };
    let about = lesson.about.iter().map(place).collect::<Result<Vec<_>>>()?;
    let merged = all
        .iter()
        .filter(|other| other.merged_into.as_ref() == Some(&lesson.id) && !other.text.is_empty());
    Ok(Listed {
        id: one_line(&lesson.id, MAX_CHARS),
        text: one_line(&lesson.text, MAX_CHARS),
        state: lessons::state_of(about.iter().map(|place| place.state)),
        about,
        time: lesson.time,
        run_id: lesson.run.clone(),
        merged: merged.map(|other| other.text.clone()).collect(),
    })
}

fn unknown(id: &str) -> String {
    format!("there is no lesson `{}`; `graphflow lessons list` shows them", one_line(id, 40))
}

fn stored(memory: &Memory, id: &str) -> Result<Lesson> {
    memory
        .lesson(id.trim_start_matches("lesson:"))?
        .filter(|lesson| !lesson.text.is_empty())
        .with_context(|| unknown(id))
}

/// Stores those of `texts` that say anything, about the files at `paths` until they are tied closer.
pub(crate) fn keep(
    memory: &Memory,
    texts: &[String],
    step: Option<[&str; 2]>,
    paths: &[String],
) -> Result<Vec<Lesson>> {
    let about: Vec<Subject> = paths
        .iter()
        .take(MAX_SUBJECTS)
        .map(|path| Subject { path: path.clone(), ..Subject::default() })
        .collect();
    let lesson = |text| Lesson {
        id: lessons::id_from(fastrand::u64(..)),
        text,
        time: now(),
        updated: now(),
        run: step.map(|[run, _]| run.to_owned()),
        step: step.map(|[_, step]| step.to_owned()),
        merged_into: None,
        about: about.clone(),
    };
    let kept: Vec<Lesson> = texts
        .iter()
        .map(|text| lessons::cleaned(text))
        .filter(|text| !text.is_empty())
        .map(lesson)
        .collect();
    memory.keep_lessons(&kept)?;
    Ok(kept)
}

/// Ties each of `kept` to the code that it names, and to `nodes`.
pub(crate) fn tie(view: &View, memory: &Memory, kept: &[Lesson], nodes: &[Node]) -> Result<()> {
    let in_hand = nodes
        .iter()
        .filter_map(|node| Some(view.file(*node.files(view).first()?).ok()?.path.clone()));
    let in_hand: Vec<String> = in_hand.collect();
    for lesson in kept {
        let about =
            subjects(view, lessons::named_in(view, &lesson.text, &in_hand)?.iter().chain(nodes))?;
        if !about.is_empty() {
            memory.keep_lessons(&[Lesson { about, ..lesson.clone() }])?;
        }
    }
    Ok(())
}

impl Workspace {
    fn nodes_at(&self, view: &View, targets: &[String]) -> Result<Vec<Node>> {
        ensure!(
            targets.len() <= MAX_SUBJECTS,
            UsageError(format!(
                "a lesson is about at most {MAX_SUBJECTS} things; name their folder"
            ))
        );
        let node = |target: &String| {
            let shown = one_line(target, 100);
            match find(view, &self.relative(target))? {
                Found::Nodes(mut nodes) if nodes.len() == 1 => Ok(nodes.remove(0)),
                Found::Nodes(nodes) => {
                    let ids = nodes.iter().take(5).map(|node| node.anchor(view)).collect::<Result<
                        Vec<_>,
                        _,
                    >>(
                    )?;
                    bail!("`{shown}` is ambiguous; give one of {}", ids.join(", "))
                }
                Found::Nothing { suggestions } if suggestions.is_empty() => {
                    bail!("`{shown}` is not in the index; give a name, a path or `path#name`")
                }
                Found::Nothing { suggestions } => {
                    bail!("`{shown}` is not in the index; did you mean {}?", suggestions.join(", "))
                }
            }
        };
        targets.iter().map(node).collect()
    }

    /// For lessons from outside any step. With no `about`, each is about the code that it names.
    pub fn add_lessons(
        &self,
        texts: &[String],
        about: &[String],
        monitor: &dyn Monitor,
    ) -> Result<LessonList> {
        check_lessons(texts)?;
        let memory = self.memory()?;
        let kept = keep(&memory, texts, None, &[])?;
        ensure!(
            !kept.is_empty(),
            UsageError("the lesson is empty; say what is worth knowing".to_owned())
        );
        let tied = self.with_current(Purpose::Inspection, monitor, |current| {
            let view = &current.view;
            match subjects(view, &self.nodes_at(view, about)?)? {
                about if about.is_empty() => tie(view, &memory, &kept, &[])?,
                about => memory.keep_lessons(&Vec::from_iter(
                    kept.iter().map(|lesson| Lesson { about: about.clone(), ..lesson.clone() }),
                ))?,
            }
            let lessons =
                kept.iter().map(|lesson| listed(view, &stored(&memory, &lesson.id)?, &[]));
            Ok(LessonList { lessons: lessons.collect::<Result<_>>()?, total: kept.len() })
        });
        let ids = Vec::from_iter(kept.iter().map(|lesson| lesson.id.as_str())).join(", ");
        tied.with_context(|| format!("saved as {ids}, but tied to no code (`graphflow lessons edit ID --about TARGET` does that)"))
    }

    /// Newest first.
    pub fn lessons(
        &self,
        about: Option<&str>,
        limit: usize,
        monitor: &dyn Monitor,
    ) -> Result<LessonList> {
        let all =
            self.existing_memory()?.map(|memory| memory.lessons()).transpose()?.unwrap_or_default();
        let merged: Vec<Lesson> =
            all.iter().filter(|lesson| lesson.merged_into.is_some()).cloned().collect();
        self.with_current(Purpose::Inspection, monitor, |current| {
            let view = &current.view;
            let mut touched = Vec::new();
            for node in self.nodes_at(view, &Vec::from_iter(about.map(str::to_owned)))? {
                match &node {
                    Node::Symbol(symbol) => {
                        touched.push(Touched { file: symbol.file, span: symbol.span })
                    }
                    _ => touched.extend(node.files(view).into_iter().map(Touched::whole)),
                }
            }
            let is_about = |subject: &Subject| {
                let node = lessons::locate(view, subject).ok().and_then(|found| found.node);
                let former = || {
                    view.catalog.at(&subject.path).is_some_and(|file| {
                        touched.iter().any(|one| one.file == file.id && one.is_whole())
                    })
                };
                node.map_or_else(former, |node| lessons::is_touched(view, &node, &touched))
            };
            let wanted: Vec<&Lesson> = all
                .iter()
                .filter(|lesson| {
                    lesson.is_in_use() && (about.is_none() || lesson.about.iter().any(is_about))
                })
                .collect();
            let lessons = wanted.iter().take(limit).map(|lesson| listed(view, lesson, &merged));
            Ok(LessonList { lessons: lessons.collect::<Result<_>>()?, total: wanted.len() })
        })
    }

    /// Any edit also says that the lesson holds for its code as that is now.
    pub fn edit_lesson(
        &self,
        id: &str,
        text: Option<&str>,
        about: &[String],
        monitor: &dyn Monitor,
    ) -> Result<LessonList> {
        check_lessons(&Vec::from_iter(text.map(str::to_owned)))?;
        let text = text.map(lessons::cleaned);
        ensure!(
            text.as_deref() != Some(""),
            UsageError("the text is empty; `graphflow lessons delete` removes a lesson".to_owned())
        );
        let memory = self.existing_memory()?.with_context(|| unknown(id))?;
        self.with_current(Purpose::Inspection, monitor, |current| {
            let view = &current.view;
            memory.atomically(|| {
                let old = stored(&memory, id)?;
                let (text, mut nodes) =
                    (text.clone().unwrap_or(old.text.clone()), self.nodes_at(view, about)?);
                for subject in old.about.iter().filter(|_| about.is_empty()) {
                    nodes.extend(lessons::locate(view, subject)?.node);
                }
                if nodes.is_empty() {
                    nodes = lessons::named_in(view, &text, &[])?;
                }
                let about =
                    if nodes.is_empty() { old.about.clone() } else { subjects(view, &nodes)? };
                let lesson = Lesson {
                    text,
                    about,
                    merged_into: None,
                    updated: now().max(old.updated + 1),
                    ..old
                };
                memory.keep_lessons(std::slice::from_ref(&lesson))?;
                Ok(LessonList { lessons: vec![listed(view, &lesson, &[])?], total: 1 })
            })
        })
    }

    /// With those that were merged into them. If one is unknown, none is deleted.
    pub fn delete_lessons(&self, ids: &[String]) -> Result<()> {
        let memory = self.existing_memory()?.with_context(|| unknown(&ids.join(" ")))?;
        memory.atomically(|| {
            let (mut doomed, all) = (
                ids.iter().map(|id| stored(&memory, id)).collect::<Result<Vec<_>>>()?,
                memory.lessons()?,
            );
            while let Some(Lesson { id, time, updated, .. }) = doomed.pop() {
                if memory.lesson(&id)?.is_some_and(|lesson| !lesson.text.is_empty()) {
                    doomed.extend(
                        all.iter().filter(|other| other.merged_into.as_ref() == Some(&id)).cloned(),
                    );
                    memory.keep_lessons(&[Lesson {
                        id,
                        time,
                        updated: now().max(updated + 1),
                        ..Lesson::default()
                    }])?;
                }
            }
            Ok(())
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
