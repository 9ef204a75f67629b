//! Hints for one goal of a plan: skills, similar episodes, and files that change together.

use std::collections::BTreeSet;

use graphflow_error::Result;
use graphflow_search::is_stop_word;
use graphflow_snapshot::Snapshot;
use graphflow_state::{Episode, Memory, Outcome, Skill};
use graphflow_text::one_line;

use crate::{History, skills};

const MAX_PRECEDENTS: usize = 2;
const COMPARED_EPISODES: usize = 8;
const MAX_QUERY_TERMS: usize = 12;
/// Tasks are similar if they share this much of their words.
const MIN_LIKENESS: f64 = 0.5;
const MAX_COMPANIONS: usize = 4;
const LISTED_FILES: usize = 6;
const MAX_QUOTED_CHARS: usize = 120;
const MAX_HINT_CHARS: usize = 700;

pub struct Goal<'g> {
    pub text: &'g str,
    pub kind: &'g str,
    /// What its steps write, and what any step of the plan does.
    pub writes: &'g [&'g str],
    pub planned: &'g BTreeSet<&'g str>,
}

#[derive(Default)]
pub struct Hints {
    pub lines: Vec<String>,
    /// Files that the plan may have missed.
    pub files: Vec<String>,
}

impl Hints {
    fn add<'f>(
        &mut self,
        snapshot: &Snapshot,
        goal: &Goal,
        line: &str,
        files: impl IntoIterator<Item = &'f String>,
    ) {
        let line = one_line(line, MAX_HINT_CHARS);
        self.lines.extend((!self.lines.contains(&line)).then_some(line));
        let is_missed = |path: &&String| {
            snapshot.catalog.at(path).is_some() && !goal.planned.contains(path.as_str())
        };
        for path in files.into_iter().filter(is_missed).take(LISTED_FILES) {
            self.files.extend((!self.files.contains(path)).then(|| path.clone()));
        }
    }

    pub fn add_skills(&mut self, snapshot: &Snapshot, goal: &Goal, all: &[Skill], limit: usize) {
        for skill in skills::for_goal(snapshot, all, goal.kind, goal.text).into_iter().take(limit) {
            let Skill { name, files, successes, uses, .. } = skill;
            let line = format!(
                "Skill \"{name}\", which held in {successes} of {uses} runs, changes in this order: {}.",
                files.join(", ")
            );
            let described = skill
                .description
                .as_ref()
                .map_or(line.clone(), |words| format!("{line} ≈ {words}"));
            self.add(snapshot, goal, &described, files);
        }
    }

    pub fn add_precedents(
        &mut self,
        snapshot: &Snapshot,
        goal: &Goal,
        memory: &Memory,
        history: &History,
    ) -> Result<()> {
        let own = subject_terms(goal.text);
        let mut episodes = memory.episodes_with(
            &Vec::from_iter(own.iter().take(MAX_QUERY_TERMS).cloned()),
            COMPARED_EPISODES,
        )?;
        episodes.retain(|episode| {
            let goals = episode.steps.iter().map(|step| step.goal.as_str()).chain([&*episode.task]);
            let was_tried =
                episode.steps.iter().any(|step| step.seen.reported.is_some() || step.failures > 0);
            was_tried && goals.map(subject_terms).any(|terms| is_alike(&own, &terms))
        });
        for episode in episodes.iter().take(MAX_PRECEDENTS) {
            let changed =
                episode.changed().into_iter().map(|path| history.present_path(snapshot, path));
            let changed: Vec<String> = changed.collect();
            let proven = changed.iter().filter(|_| episode.outcome == Outcome::Completed);
            self.add(snapshot, goal, &decisions(episode, &changed), proven);
        }
        Ok(())
    }

    pub fn add_co_changes(&mut self, snapshot: &Snapshot, goal: &Goal, history: &History) {
        let mut found = history.changes.co_changes(&snapshot.catalog, goal.writes);
        found.retain(|co_change| !goal.planned.contains(co_change.path.as_str()));
        for one in found.iter().take(MAX_COMPANIONS) {
            let line = format!(
                "{} changed in {} of the last {} commits to {}.",
                one.path, one.together, one.commits, one.with
            );
            self.add(snapshot, goal, &line, [&one.path]);
        }
    }
}

fn subject_terms(task: &str) -> BTreeSet<String> {
    let line = task.lines().next().unwrap_or_default();
    graphflow_text::terms(line).into_iter().filter(|term| !is_stop_word(term)).collect()
}

/// A verb in common is not enough.
fn is_alike(a: &BTreeSet<String>, b: &BTreeSet<String>) -> bool {
    let shared = a.intersection(b).count();
    shared >= 2 && 2.0 * shared as f64 >= MIN_LIKENESS * (a.len() + b.len()) as f64
}

fn listed(paths: &[impl AsRef<str>]) -> String {
    let shown = Vec::from_iter(paths.iter().take(LISTED_FILES).map(AsRef::as_ref)).join(", ");
    match paths.len().saturating_sub(LISTED_FILES) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// What was done, where that left the plan, and what went wrong.
fn decisions(episode: &Episode, changed: &[String]) -> String {
    let quoted = |text: &str| one_line(text.lines().next().unwrap_or_default(), MAX_QUOTED_CHARS);
    let mut line = format!(
        "Similar run \"{}\" ({}, {}).",
        quoted(&episode.task),
        episode.run_id,
        episode.outcome
    );
    let done = episode.steps.iter().filter(|step| step.state == "done");
    let all = episode.changed();
    let untouched: Vec<&String> =
        done.flat_map(|step| &step.planned).filter(|path| !all.contains(path)).collect();
    if !changed.is_empty() {
        line += &format!(" It changed {}.", listed(changed));
    }
    if !untouched.is_empty() && !changed.is_empty() {
        line += &format!(" It did without the planned {}.", listed(&untouched));
    }
    if let Some(error) =
        episode.steps.iter().filter(|step| step.failures > 0).find_map(|step| step.errors.first())
    {
        line += &format!(" A try failed: \"{}\"", quoted(error));
    }
    line
}
