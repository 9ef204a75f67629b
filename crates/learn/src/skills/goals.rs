//! The goals of episodes, each with the files that it took.

use graphflow_context::is_stop_word;
use graphflow_memory::{Episode, StepRecord};

const MAX_TERMS: usize = 16;

pub(super) struct Goal<'e> {
    pub episode: &'e Episode,
    pub text: &'e str,
    pub kind: &'e str,
    pub terms: Vec<String>,
    /// In order, under their present names. A new one is a pattern, since its name will not recur.
    pub files: Vec<String>,
    /// Those of all its episode's goals.
    pub run_files: Vec<String>,
    pub has_succeeded: bool,
}

/// The terms of a goal's first line, without the verb that its kind stands for.
pub(super) fn terms_of(text: &str) -> Vec<String> {
    let line = text.lines().next().unwrap_or_default();
    let mut terms: Vec<String> = Vec::new();
    for term in graphflow_text::terms(line).into_iter().skip(1).filter(|term| !is_stop_word(term)) {
        terms.extend((!terms.contains(&term) && terms.len() < MAX_TERMS).then_some(term));
    }
    terms
}

fn pattern(path: &str) -> String {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}*{}", name.rfind('.').map_or("", |dot| &name[dot..]))
}

/// Only goals that were done or given up on count. `now` gives a file's present path.
pub(super) fn of<'e>(episode: &'e Episode, now: &dyn Fn(&str) -> String) -> Vec<Goal<'e>> {
    let files_of = |steps: &mut dyn Iterator<Item = &StepRecord>| {
        let mut files = Vec::new();
        for path in steps.flat_map(|step| &step.seen.changed) {
            let file = if episode.created(path) { pattern(path) } else { now(path) };
            files.extend((!files.contains(&file)).then_some(file));
        }
        files
    };
    let (mut goals, run_files) = (Vec::<Goal>::new(), files_of(&mut episode.steps.iter()));
    for StepRecord { goal, kind, .. } in &episode.steps {
        let steps = || episode.steps.iter().filter(|step| step.goal == *goal);
        let has_failed = steps().any(|step| step.state != "done" && step.failures > 0);
        let is_done = steps().any(|step| step.state == "done")
            && steps().all(|step| ["done", "skipped"].contains(&&*step.state));
        if (is_done || has_failed) && goals.iter().all(|known| known.text != goal) {
            let (terms, files, run_files) =
                (terms_of(goal), files_of(&mut steps()), run_files.clone());
            goals.push(Goal {
                episode,
                text: goal,
                kind,
                terms,
                files,
                run_files,
                has_succeeded: !has_failed,
            });
        }
    }
    goals
}
