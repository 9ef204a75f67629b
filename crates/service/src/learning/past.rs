//! All that is learned, as one operation sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use graphflow_context::past::{Companion, Leaning, Note, Past, Touched};
use graphflow_context::{Question, View};
use graphflow_index::FORMAT;
use graphflow_learn::hints::{Goal, Hints};
use graphflow_learn::{Changes, History, cache, gate, lessons, said_in};
use graphflow_memory::{Memory, Tuning};
use graphflow_plan::{Recollection, Step};
use graphflow_store::Location;

use super::or_notice;
use crate::Workspace;
use crate::config::Config;
use crate::planning::Outline;

/// `docs/benchmarks.md` says how it was chosen.
const HISTORY_WEIGHT: f64 = 0.4;
const MAX_STEP_LESSONS: usize = 5;
/// Older episodes are kept, and teach nothing.
pub(super) const MAX_EPISODES: usize = 20_000;

pub(crate) struct Learned<'l> {
    workspace: &'l Workspace,
    location: &'l Location,
    memory: Option<&'l Memory>,
    pub(super) history: Arc<History>,
    pub(super) tuning: Tuning,
    skill_hints: usize,
}

impl Workspace {
    /// `None` if learning is off.
    pub(crate) fn learned<'l>(
        &'l self,
        config: &Config,
        location: &'l Location,
        memory: Option<&'l Memory>,
        is_first: bool,
    ) -> Option<Learned<'l>> {
        let skills = &config.skill_policy;
        config.learning_policy.enable_flywheel.then(|| Learned {
            workspace: self,
            location,
            memory,
            history: self.history(config, location, is_first).unwrap_or_default(),
            tuning: memory
                .and_then(|memory| or_notice("episodes", memory.tuning()))
                .unwrap_or_default(),
            skill_hints: if skills.enable_skill_flywheel { skills.max_skill_hints } else { 0 },
        })
    }
}

impl Learned<'_> {
    /// What the episodes that `tuning` has said and changed.
    pub(super) fn experience(
        &self,
        view: &View,
        memory: &Memory,
        tuning: Tuning,
    ) -> Result<Arc<Changes>> {
        let (mut kept, file) =
            (self.workspace.shared.learning.experience.lock(), self.location.episodes());
        if let Some((_, changes)) = kept.as_ref().filter(|(own, _)| *own == tuning) {
            return Ok(changes.clone());
        }
        let cached = cache::load::<(Tuning, Changes)>(&file, FORMAT)
            .filter(|(own, changes)| *own == tuning && changes.is_sound());
        let changes = match cached {
            Some((_, changes)) => changes,
            None => {
                let episodes = memory.episodes(tuning.last_episode, MAX_EPISODES)?;
                let changes =
                    gate::experience(&episodes, &|path| self.history.present_path(view, path));
                if !self.location.is_in_memory {
                    cache::save(&file, FORMAT, &(tuning, &changes))
                        .unwrap_or_else(|error| tracing::info!("{error:#}"));
                }
                changes
            }
        };
        Ok(kept.insert((tuning, Arc::new(changes))).1.clone())
    }

    /// The last step of each goal gets that goal's hints. Where the steps were drafted, the first
    /// also gets the task's.
    pub fn recollect(
        &self,
        view: &View,
        step: &Step,
        Outline { task, steps }: Outline,
    ) -> Result<Recollection> {
        let names = Question::parse(&step.task)?.code_names();
        let mut notes = self.notes(view, &step.touched(view)?, &names, MAX_STEP_LESSONS + 1)?;
        let own: Vec<&Step> =
            steps.iter().filter(|other| other.details.goal == step.details.goal).collect();
        let writes: Vec<&str> =
            own.iter().flat_map(|step| &step.writes).map(String::as_str).collect();
        let planned: BTreeSet<&str> =
            steps.iter().flat_map(|step| &step.writes).map(String::as_str).collect();
        let (mut hints, is_first) =
            (Hints::default(), steps.first().is_some_and(|first| first.id == step.id));
        if is_first
            && !task.trim().is_empty()
            && steps.iter().all(|step| !task.contains(&step.details.goal))
        {
            let kind = &graphflow_plan::kind_of(task).to_string();
            self.add_experience(
                view,
                &Goal { text: task, kind, writes: &[], planned: &planned },
                &mut hints,
            );
        }
        if own.last().is_some_and(|last| last.id == step.id) {
            let goal = Goal {
                text: &step.details.goal,
                kind: &step.details.kind.to_string(),
                writes: &writes,
                planned: &planned,
            };
            self.add_experience(view, &goal, &mut hints);
            hints.add_companions(view, &goal, &self.history);
        }
        let more = notes.drain(MAX_STEP_LESSONS.min(notes.len())..);
        hints.lines.extend(
            more.map(|note| {
                format!("There are more lessons; the anchor {} gives them.", note.about)
            }),
        );
        Ok(Recollection {
            lessons: notes.into_iter().map(marked).collect(),
            hints: hints.lines,
            reads: hints.files,
        })
    }

    fn add_experience(&self, view: &View, goal: &Goal, hints: &mut Hints) {
        if let Some(memory) = self.memory {
            hints.add_skills(
                view,
                goal,
                &or_notice("skills", memory.skills(false)).unwrap_or_default(),
                self.skill_hints,
            );
            or_notice("episodes", hints.add_precedents(view, goal, memory, &self.history));
        }
    }
}

fn marked(Note { text, caveat, .. }: Note) -> String {
    if caveat.is_empty() { text } else { format!("({caveat}) {text}") }
}

/// A file that has changed under the question must start it over. Any other failure is passed over.
fn unless_stale<T: Default>(found: Result<T>) -> graphflow_context::Result<T> {
    match found.map_err(anyhow::Error::downcast::<graphflow_context::Error>) {
        Ok(found) => Ok(found),
        Err(Ok(error)) => Err(error),
        Err(Err(other)) => Ok(or_notice("lessons", Err(other)).unwrap_or_default()),
    }
}

impl Past for Learned<'_> {
    fn leanings(&self, view: &View, question: &Question) -> Vec<(usize, Leaning)> {
        let (said, mut all) = (said_in(question.text()), BTreeMap::<usize, Leaning>::new());
        let position = |path: &str| view.catalog.position(view.catalog.at(path)?.id);
        for (path, vote) in self.history.changes.votes(&said, usize::MAX) {
            position(path).into_iter().for_each(|at| {
                all.entry(at).or_default().history = self.tuning.history * HISTORY_WEIGHT * vote
            });
        }
        let memory = self.memory.filter(|_| self.tuning.episodes > 0.0);
        let experience = memory
            .and_then(|memory| or_notice("episodes", self.experience(view, memory, self.tuning)));
        for (path, vote) in experience.iter().flat_map(|changes| changes.votes(&said, usize::MAX)) {
            position(path)
                .into_iter()
                .for_each(|at| all.entry(at).or_default().episodes = self.tuning.episodes * vote);
        }
        all.into_iter().collect()
    }

    fn companions(&self, view: &View, paths: &[&str]) -> Vec<Companion> {
        self.history.changes.companions(&view.catalog, paths)
    }

    fn notes(
        &self,
        view: &View,
        touched: &[Touched],
        names: &[String],
        limit: usize,
    ) -> graphflow_context::Result<Vec<Note>> {
        unless_stale(
            self.memory.map_or(Ok(Vec::new()), |memory| {
                lessons::about(view, memory, touched, names, limit)
            }),
        )
    }

    fn note(&self, view: &View, id: &str) -> graphflow_context::Result<Option<Note>> {
        let find = || match self.memory.map(|memory| memory.lesson(id)).transpose()?.flatten() {
            Some(lesson) if !lesson.text.is_empty() => lessons::note(view, &lesson),
            _ => Ok(None),
        };
        unless_stale(find())
    }
}
