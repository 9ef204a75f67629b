//! Decides whether episodes may change the ranking. Each is replayed on the scores that its files
//! had before it began, and with only the episodes before it, so none can see its own answer.

use std::collections::BTreeMap;

use graphflow_graph::Role;
use graphflow_search::learned_share;
use graphflow_snapshot::Snapshot;
use graphflow_snapshot::learned::MIN_BOOST;
use graphflow_state::{Episode, Outcome, Tuning};
use serde::Serialize;

use crate::changes::{Change, Changes, task_terms};

const MIN_CASES: usize = 10;
const MIN_CANARIES: usize = 5;
const MAX_CASES: usize = 2_000;
/// A sweep over more files says little of where its task is.
const MAX_FILES: usize = 10;
/// Never 0, or no later episode would show what history could have added.
const HISTORY_WEIGHTS: [f64; 4] = [1.0, 0.5, 1.5, 0.1];
const EPISODE_WEIGHTS: [f64; 6] = [0.0, 0.1, 0.2, 0.4, 0.8, 1.6];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decision {
    Adopted,
    /// It was better on the older episodes, and worse on the latest.
    Rejected,
    Unchanged,
    Skipped,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub canary: Decision,
    pub reason: String,
    /// What is in use after it.
    pub ranking: Tuning,
}

/// Means over episodes: of the changed files' share in the first five, and of 1 / their places.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Score {
    at_five: f64,
    reciprocal: f64,
}

impl Score {
    fn is_no_worse(self, other: Score) -> bool {
        self.at_five >= other.at_five && self.reciprocal >= other.reciprocal
    }
}

#[derive(Default)]
struct File {
    plain: f64,
    history: f64,
    /// From all earlier episodes, and from those that the present ranking has.
    votes: [f64; 2],
    was_changed: bool,
}

/// The files that an episode changed, and did not make, if it is one to learn from.
fn answer(episode: &Episode) -> Option<Vec<&String>> {
    let files: Vec<&String> =
        episode.changed().into_iter().filter(|path| !episode.created(path)).collect();
    (episode.outcome == Outcome::Completed && (1..=MAX_FILES).contains(&files.len()))
        .then_some(files)
}

/// `now` gives a file's present path.
pub fn experience(episodes: &[Episode], now: &dyn Fn(&str) -> String) -> Changes {
    let change = |episode: &Episode| {
        Some(Change {
            said: task_terms(&episode.task),
            files: answer(episode)?.into_iter().map(|path| now(path)).collect(),
        })
    };
    Changes::of(&Vec::from_iter(episodes.iter().filter_map(change)))
}

fn cases(snapshot: &Snapshot, episodes: &[Episode], present: Tuning) -> Vec<Vec<File>> {
    let (changes, mut cases) = (experience(episodes, &str::to_owned), Vec::new());
    let taught: Vec<_> =
        episodes.iter().filter_map(|episode| Some((episode, answer(episode)?))).collect();
    let adopted = taught.partition_point(|(episode, _)| episode.number <= present.last_episode);
    for (at, (episode, answer)) in
        taught.iter().enumerate().skip(taught.len().saturating_sub(MAX_CASES))
    {
        let mut files: BTreeMap<&str, File> = BTreeMap::new();
        for one in &episode.ranked {
            files.insert(
                &one.path,
                File { plain: one.plain.into(), history: one.history.into(), ..File::default() },
            );
        }
        for (side, before) in [at, at.min(adopted)].into_iter().enumerate() {
            for (path, vote) in changes.votes(&task_terms(&episode.task), before) {
                let role = snapshot.catalog.at(path).map_or(Role::Source, |file| file.role);
                files.entry(path).or_default().votes[side] = learned_share(role) * vote;
            }
        }
        answer.iter().for_each(|path| files.entry(path).or_default().was_changed = true);
        cases.extend((!episode.ranked.is_empty()).then(|| files.into_values().collect()));
    }
    cases
}

fn replay(cases: &[Vec<File>], tuning: Tuning, side: usize) -> Score {
    let mut total = Score::default();
    for files in cases {
        let score = |file: &File| {
            file.plain + tuning.history * file.history + tuning.episodes * file.votes[side]
        };
        let changed = files.iter().filter(|file| file.was_changed);
        let share = 1.0 / (changed.clone().count() * cases.len()) as f64;
        for own in changed.map(score).filter(|own| *own > MIN_BOOST) {
            let place = files.iter().filter(|other| score(other) >= own).count();
            total.at_five += f64::from(place <= 5) * share;
            total.reciprocal += share / place as f64;
        }
    }
    // Sums in another order must not count as a change.
    let rounded = |value: f64| (value * 1e9).round() / 1e9;
    Score { at_five: rounded(total.at_five), reciprocal: rounded(total.reciprocal) }
}

/// Weights are chosen on the older episodes. The latest `canary_percent` can only veto them.
pub fn evaluate(
    snapshot: &Snapshot,
    episodes: &[Episode],
    present: Tuning,
    canary_percent: usize,
) -> Verdict {
    let cases = cases(snapshot, episodes, present);
    let keep = |canary, reason: String| Verdict { canary, reason, ranking: present };
    if cases.len() < MIN_CASES {
        let count = cases.len();
        return keep(
            Decision::Skipped,
            format!(
                "a replay needs {MIN_CASES} completed runs that changed files, and there are {count}"
            ),
        );
    }
    let held = (cases.len() * canary_percent.min(50) / 100).max(MIN_CANARIES);
    let (older, canaries) = cases.split_at(cases.len() - held);
    let last_episode = episodes.last().map_or(0, |episode| episode.number);
    let grid = EPISODE_WEIGHTS.iter().flat_map(|&episodes| {
        HISTORY_WEIGHTS.map(|history| Tuning { history, episodes, last_episode })
    });
    // The present weights come first, so that newer episodes join a ranking that has no better.
    let mut best = Tuning { last_episode, ..present };
    let mut best_score = replay(older, best, 0);
    for tuning in grid {
        let score = replay(older, tuning, 0);
        if score.is_no_worse(best_score) && score > best_score {
            (best, best_score) = (tuning, score);
        }
    }
    if best == present || (best.episodes == 0.0 && Tuning { last_episode, ..present } == best) {
        return keep(
            Decision::Unchanged,
            format!("no other weights did better on {} runs", older.len()),
        );
    }
    let [(older_before, older_after), (latest_before, latest_after)] =
        [older, canaries].map(|cases| (replay(cases, present, 1), replay(cases, best, 0)));
    let told = |before: Score, after: Score| {
        format!(
            "{:.0}% to {:.0}% (mean reciprocal rank {:.2} to {:.2})",
            100.0 * before.at_five,
            100.0 * after.at_five,
            before.reciprocal,
            after.reciprocal
        )
    };
    let reason = format!(
        "changed files among the first five went from {} on {} runs, and from {} on the latest {held}",
        told(older_before, older_after),
        older.len(),
        told(latest_before, latest_after)
    );
    match older_after.is_no_worse(older_before) && latest_after.is_no_worse(latest_before) {
        true => Verdict { canary: Decision::Adopted, reason, ranking: best },
        false => keep(Decision::Rejected, reason),
    }
}
