//! What is noted of a run for its episode, and the list of episodes.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use graphflow_error::Result;
use graphflow_host::Current;
use graphflow_navigate::Node;
use graphflow_plan::{Baseline, Step};
use graphflow_scheduler::Milliseconds;
use graphflow_search::{Question, Scope, rank};
use graphflow_state::{Episode, Memory, Observation, Ranked};
use graphflow_text::{counted, one_line};
use serde::Serialize;

use crate::Learning;

const RANKED_FILES: usize = 20;
const MAX_CHANGED_FILES: usize = 500;
/// A run that nobody has touched for this long is taken to be left.
pub(crate) const ABANDONED_AFTER: Milliseconds = 24 * 60 * 60 * 1_000;

/// What a step's agent did.
#[derive(Default)]
pub struct Work {
    changed: Vec<String>,
    created: Vec<String>,
    /// The symbols and files that changed.
    pub nodes: Vec<Node>,
}

impl Work {
    pub fn of(
        root: &Path,
        Current { snapshot, .. }: &Current,
        step: &Step,
        before: &Baseline,
        others_begun: &BTreeSet<&String>,
    ) -> Result<Work> {
        let difference = before.difference(snapshot, step, others_begun);
        let mut changed: Vec<&String> = difference
            .own
            .iter()
            .chain(&difference.outside)
            .map(|file| &file.path)
            .take(MAX_CHANGED_FILES)
            .collect();
        changed.sort_by_cached_key(|path| {
            root.join(path).symlink_metadata().and_then(|file| file.modified()).ok()
        });
        let mut nodes = Vec::new();
        for file in &difference.own {
            nodes.extend(before.changed_in(snapshot, file)?);
        }
        if nodes.is_empty() {
            nodes.extend(difference.outside.iter().map(|file| Node::File(file.id)));
        }
        Ok(Work {
            created: difference
                .created
                .into_iter()
                .filter(|path| changed.contains(path))
                .cloned()
                .collect(),
            changed: changed.into_iter().chain(difference.deleted).cloned().collect(),
            nodes,
        })
    }

    pub fn note(&self, seen: &mut Observation) {
        (seen.changed, seen.created) = (self.changed.clone(), self.created.clone());
        seen.reported = Some(graphflow_state::now());
    }
}

/// The scores that a later replay starts from.
pub fn ranked(Current { snapshot, learned, .. }: &Current, task: &str) -> Result<Vec<Ranked>> {
    let hits = rank(
        snapshot,
        &Question::parse(task)?,
        &Scope { limit: RANKED_FILES, ..Scope::default() },
    )?
    .files;
    let weight = learned.map_or(1.0, |learned| learned.tuning.history);
    let ranked = hits.into_iter().map(|hit| {
        let share = |name: &str| {
            hit.explanation
                .signals
                .iter()
                .find(|one| one.signal == name)
                .map_or(0.0, |one| one.share)
        };
        let history = share("history");
        Ok(Ranked {
            path: snapshot.file(hit.file)?.path.clone(),
            plain: (hit.score - history - share("episodes")) as f32,
            history: (history / weight) as f32,
        })
    });
    ranked.collect()
}

impl Learning {
    /// Newest first.
    pub fn episodes(&self, limit: usize) -> Result<EpisodeList> {
        let Some(memory) = self.host.existing_memory()? else { return Ok(EpisodeList::default()) };
        memory.record_missing_episodes(ABANDONED_AFTER)?;
        let episodes = memory.episodes(i64::MAX, limit)?;
        Ok(EpisodeList {
            episodes: episodes
                .into_iter()
                .rev()
                .map(|episode| EpisodeWithLessons::of(&memory, episode))
                .collect::<Result<_>>()?,
        })
    }
}

#[derive(Default, Serialize)]
pub struct EpisodeList {
    episodes: Vec<EpisodeWithLessons>,
}

/// An episode with its lessons.
#[derive(Serialize)]
pub(crate) struct EpisodeWithLessons {
    #[serde(flatten)]
    pub episode: Episode,
    changed: Vec<String>,
    lessons: Vec<String>,
}

impl EpisodeWithLessons {
    pub fn of(memory: &Memory, episode: Episode) -> Result<EpisodeWithLessons> {
        let lessons =
            memory.lessons_of_run(&episode.run_id)?.into_iter().map(|lesson| lesson.text).collect();
        Ok(EpisodeWithLessons {
            changed: episode.changed().into_iter().cloned().collect(),
            lessons,
            episode,
        })
    }
}

impl fmt::Display for EpisodeList {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.episodes.is_empty() {
            return write!(out, "No run has ended yet.");
        }
        let lines = self.episodes.iter().map(|EpisodeWithLessons { episode, changed, lessons }| {
            let task = one_line(episode.task.lines().next().unwrap_or_default(), 80);
            let (files, lessons) =
                (counted(changed.len(), "file"), counted(lessons.len(), "lesson"));
            format!("{}  {}  {task} ({files} changed, {lessons})", episode.run_id, episode.outcome)
        });
        write!(out, "{}", Vec::from_iter(lines).join("\n"))
    }
}
