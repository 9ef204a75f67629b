//! Adds, edits and deletes lessons.

use graphflow_error::{Context, Result, UsageError, bail, ensure};
use graphflow_host::Purpose;
use graphflow_learn::lessons::{self, MAX_CHARS, MAX_SUBJECTS};
use graphflow_monitor::Monitor;
use graphflow_navigate::{Found, Node, find};
use graphflow_snapshot::Snapshot;
use graphflow_state::{Lesson, Memory, Subject, now};
use graphflow_text::one_line;

use crate::Learning;
use crate::listing::{LessonList, group};

const MAX_LESSONS: usize = 20;

pub fn check_lessons(lessons: &[String]) -> Result<()> {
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

fn subjects<'n>(
    snapshot: &Snapshot,
    nodes: impl IntoIterator<Item = &'n Node>,
) -> Result<Vec<Subject>> {
    let mut subjects: Vec<Subject> = Vec::new();
    for node in nodes.into_iter().take(MAX_SUBJECTS) {
        let subject = lessons::tie(snapshot, node)?;
        subjects.extend((!subjects.contains(&subject)).then_some(subject));
    }
    Ok(subjects)
}

fn unknown(id: &str) -> String {
    format!("there is no lesson `{}`; `graphflow lessons list` shows them", one_line(id, 40))
}

fn stored(memory: &Memory, id: &str) -> Result<Lesson> {
    memory
        .lesson(id.trim_start_matches("lesson:"))?
        .filter(|lesson| !lesson.is_deleted())
        .with_context(|| unknown(id))
}

/// Stores those of `texts` that say anything, about the files at `paths` until they are tied closer.
pub fn keep(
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

/// Ties each of `kept` to the code that it names, to `nodes`, and to the anchors that are `gone`.
pub fn tie(
    snapshot: &Snapshot,
    memory: &Memory,
    kept: &[Lesson],
    nodes: &[Node],
    gone: &[String],
) -> Result<()> {
    let in_hand = nodes
        .iter()
        .filter_map(|node| Some(snapshot.file(*node.files(snapshot).first()?).ok()?.path.clone()));
    let in_hand: Vec<String> = in_hand.collect();
    for lesson in kept {
        let mut about = subjects(
            snapshot,
            lessons::named_in(snapshot, &lesson.text, &in_hand)?.iter().chain(nodes),
        )?;
        let places = gone.iter().filter_map(|anchor| anchor.split_once('#'));
        about.extend(places.map(|(path, name)| Subject {
            path: path.to_owned(),
            name: name.to_owned(),
            ..Subject::default()
        }));
        if !about.is_empty() {
            memory.keep_lessons(&[Lesson { about, ..lesson.clone() }])?;
        }
    }
    Ok(())
}

impl Learning {
    pub(crate) fn nodes_at(&self, snapshot: &Snapshot, targets: &[String]) -> Result<Vec<Node>> {
        ensure!(
            targets.len() <= MAX_SUBJECTS,
            UsageError(format!(
                "a lesson is about at most {MAX_SUBJECTS} things; name their folder"
            ))
        );
        let node = |target: &String| {
            let shown = one_line(target, 100);
            match find(snapshot, &self.host.relative(target))? {
                Found::Nodes(mut nodes) if nodes.len() == 1 => Ok(nodes.remove(0)),
                Found::Nodes(nodes) => {
                    let ids = nodes
                        .iter()
                        .take(5)
                        .map(|node| node.anchor(snapshot))
                        .collect::<Result<Vec<_>, _>>()?;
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
        let memory = self.host.memory()?;
        // A retry with a better `about` ties the lesson that the failed try kept.
        let cleaned: Vec<String> = texts.iter().map(|text| lessons::cleaned(text)).collect();
        let is_retried = |lesson: &Lesson| {
            lesson.is_listed() && lesson.about.is_empty() && cleaned.contains(&lesson.text)
        };
        let mut kept: Vec<Lesson> = memory
            .lessons()?
            .into_iter()
            .filter(is_retried)
            .map(|lesson| Lesson { updated: later(&lesson), ..lesson })
            .collect();
        let new = cleaned.iter().filter(|text| kept.iter().all(|lesson| lesson.text != **text));
        kept.extend(keep(&memory, &Vec::from_iter(new.cloned()), None, &[])?);
        ensure!(
            !kept.is_empty(),
            UsageError("the lesson is empty; say what is worth knowing".to_owned())
        );
        let tied = self.host.with_current(Purpose::Inspection, monitor, |current| {
            let snapshot = &current.snapshot;
            match subjects(snapshot, &self.nodes_at(snapshot, about)?)? {
                about if about.is_empty() => tie(snapshot, &memory, &kept, &[], &[])?,
                about => memory.keep_lessons(&Vec::from_iter(
                    kept.iter().map(|lesson| Lesson { about: about.clone(), ..lesson.clone() }),
                ))?,
            }
            let lessons = kept
                .iter()
                .map(|lesson| stored(&memory, &lesson.id))
                .collect::<Result<Vec<_>>>()?;
            LessonList::of(snapshot, &Vec::from_iter(&lessons), &[], kept.len())
        });
        tied.context("saved, but tied to no code until it is given again with another `about`")
    }

    /// Any edit also says that the lesson holds for its code as that is now. It stands for those
    /// that were merged into it from then on.
    pub fn edit_lesson(
        &self,
        id: &str,
        text: Option<&str>,
        about: &[String],
        monitor: &dyn Monitor,
    ) -> Result<(Lesson, LessonList)> {
        check_lessons(&Vec::from_iter(text.map(str::to_owned)))?;
        let text = text.map(lessons::cleaned);
        ensure!(
            text.as_deref() != Some(""),
            UsageError("the text is empty; `graphflow lessons delete` removes a lesson".to_owned())
        );
        let memory = self.host.existing_memory()?.with_context(|| unknown(id))?;
        let edited = self.host.with_current(Purpose::Inspection, monitor, |current| {
            let snapshot = &current.snapshot;
            memory.atomically(|| {
                let (old, all) = (stored(&memory, id)?, memory.lessons()?);
                let (text, mut nodes) =
                    (text.clone().unwrap_or(old.text.clone()), self.nodes_at(snapshot, about)?);
                let former: Vec<&Subject> =
                    group(&old, &all).flat_map(|lesson| &lesson.about).collect();
                for subject in former.iter().filter(|_| about.is_empty()) {
                    nodes.extend(lessons::locate(snapshot, subject)?.node);
                }
                if nodes.is_empty() {
                    nodes = lessons::named_in(snapshot, &text, &[])?;
                }
                let about = if nodes.is_empty() {
                    former.into_iter().take(MAX_SUBJECTS).cloned().collect()
                } else {
                    subjects(snapshot, &nodes)?
                };
                memory.keep_lessons(&Vec::from_iter(group(&old, &all).map(deleted)))?;
                let lesson = Lesson { text, about, merged_into: None, updated: later(&old), ..old };
                memory.keep_lessons(std::slice::from_ref(&lesson))?;
                LessonList::of(snapshot, &[&lesson], &[], 1)
            })
        })?;
        Ok((stored(&memory, id)?, edited))
    }

    /// With those that were merged into them. If one is unknown, none is deleted.
    pub fn delete_lessons(&self, ids: &[String]) -> Result<()> {
        let memory = self.host.existing_memory()?.with_context(|| unknown(&ids.join(" ")))?;
        memory.atomically(|| {
            let (named, all) = (
                ids.iter().map(|id| stored(&memory, id)).collect::<Result<Vec<_>>>()?,
                memory.lessons()?,
            );
            Ok(memory.keep_lessons(&Vec::from_iter(
                named.iter().flat_map(|lesson| group(lesson, &all)).map(deleted),
            ))?)
        })
    }
}

/// The time of an edit, whatever the clock of the one before.
fn later(lesson: &Lesson) -> u64 {
    now().max(lesson.updated + 1)
}

fn deleted(lesson: &Lesson) -> Lesson {
    Lesson { id: lesson.id.clone(), time: lesson.time, updated: later(lesson), ..Lesson::default() }
}
