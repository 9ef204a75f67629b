//! What each run did. An episode is written in the transaction that ends its run.
//! Add fields with defaults; rename and remove none.

use graphflow_scheduler::{Kind, Milliseconds, Run, State, Status};
use graphflow_secrets::{Syntax, mask};
use graphflow_text::shorten;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Memory, Result, any_of, now};

const MAX_TASK_CHARS: usize = 4_000;
const MAX_LINE_CHARS: usize = 300;
const MAX_ERRORS: usize = 3;
/// Only the latest episodes that match a task at all are scored against it.
const MAX_MATCHES: usize = 1_500;
const RANKED_KEY: &str = "ranked";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Episode {
    #[serde(skip)]
    pub number: i64,
    pub run_id: String,
    pub time: Milliseconds,
    pub task: String,
    pub outcome: Outcome,
    /// In the order in which they were last reported.
    pub steps: Vec<StepRecord>,
    /// How the files ranked for the task before it was begun.
    pub ranked: Vec<Ranked>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Completed,
    Failed,
    Cancelled,
    /// Left unfinished.
    #[default]
    Abandoned,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StepRecord {
    pub id: String,
    pub goal: String,
    pub kind: String,
    /// As `runs status` gives it.
    pub state: String,
    pub planned: Vec<String>,
    pub failures: u32,
    pub errors: Vec<String>,
    #[serde(flatten)]
    pub seen: Observation,
}

/// What the run's log does not say of a step.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Observation {
    /// The anchors that its context quoted, and what that cost.
    pub shown: Vec<String>,
    pub tokens: usize,
    /// In the order in which they were last written.
    pub changed: Vec<String>,
    /// Those of `changed` that are new.
    pub created: Vec<String>,
    pub reported: Option<Milliseconds>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ranked {
    pub path: String,
    /// Its score with nothing learned, and what history adds at its usual weight.
    pub plain: f32,
    pub history: f32,
}

impl Episode {
    /// Each file once, in order.
    pub fn changed(&self) -> Vec<&String> {
        let mut seen = std::collections::BTreeSet::new();
        let all = self.steps.iter().flat_map(|step| &step.seen.changed);
        all.filter(|path| seen.insert(*path)).collect()
    }

    pub fn created(&self, path: &String) -> bool {
        self.steps.iter().any(|step| step.seen.created.contains(path))
    }
}

fn observation_key(step: &str) -> String {
    format!("seen in {step}")
}

fn without_secrets(text: &str, limit: usize) -> String {
    shorten(&mask(text, Syntax::Prose), limit)
}

impl Memory {
    pub fn note_ranking(&self, run: &str, ranked: &[Ranked]) -> Result<()> {
        self.keep_baselines(run, &[(RANKED_KEY.to_owned(), ranked)])
    }

    pub fn observe(
        &self,
        run: &str,
        step: &str,
        note: impl FnOnce(&mut Observation),
    ) -> Result<Observation> {
        self.atomically(|| {
            let key = observation_key(step);
            let mut seen = self.baseline(run, &key)?.unwrap_or_default();
            note(&mut seen);
            let sql = "INSERT OR REPLACE INTO baselines VALUES (?, ?, ?)";
            self.db.execute(sql, [run, &key, &serde_json::to_string(&seen)?])?;
            Ok(seen)
        })
    }

    /// It replaces the episode of a run that had failed, and went on.
    pub(crate) fn record_episode(&self, id: &str, run: &Run, time: Milliseconds) -> Result<()> {
        let mut steps = Vec::new();
        for ((node, progress), status) in
            run.nodes().zip(run.statuses()).filter(|((node, _), _)| node.kind == Kind::Task)
        {
            let detail = |name: &str| node.metadata[name].as_str().unwrap_or_default();
            let reason = if let Status::Skipped { reason } = &status { Some(reason) } else { None };
            let errors = progress.errors.iter().rev().take(MAX_ERRORS).rev().chain(reason);
            steps.push(StepRecord {
                id: node.id.clone(),
                goal: without_secrets(
                    detail("goal").lines().next().unwrap_or_default(),
                    MAX_LINE_CHARS,
                ),
                kind: detail("kind").to_owned(),
                state: status.to_string(),
                planned: node.writes.clone(),
                failures: progress.failures,
                errors: errors.map(|error| without_secrets(error, MAX_LINE_CHARS)).collect(),
                seen: match progress.checks.get("seen") {
                    // Another clone did the step.
                    Some(seen) => Observation::deserialize(seen)?,
                    None => self.baseline(id, &observation_key(&node.id))?.unwrap_or_default(),
                },
            });
        }
        steps.sort_by_key(|step| step.seen.reported.unwrap_or(Milliseconds::MAX));
        let mut goals: Vec<&str> = steps.iter().map(|step| step.goal.as_str()).collect();
        goals.dedup();
        let task = match run.workflow().name.as_str() {
            "" => shorten(&goals.join("; "), MAX_TASK_CHARS),
            task => without_secrets(task, MAX_TASK_CHARS),
        };
        let outcome = match run.state() {
            State::Completed => Outcome::Completed,
            State::Failed => Outcome::Failed,
            State::Cancelled => Outcome::Cancelled,
            State::Waiting | State::Running | State::Paused => Outcome::Abandoned,
        };
        let ranked = self.baseline(id, RANKED_KEY)?.unwrap_or_default();
        let terms = graphflow_text::terms(task.lines().next().unwrap_or_default()).join(" ");
        let episode =
            Episode { number: 0, run_id: id.to_owned(), time, task, outcome, steps, ranked };
        let sql =
            "DELETE FROM episode_terms WHERE rowid = (SELECT number FROM episodes WHERE run = ?)";
        self.db.execute(sql, [id])?;
        let sql = "INSERT OR REPLACE INTO episodes (run, scope, episode) VALUES (?, ?, ?)";
        self.db.execute(sql, [id, self.scope(), &serde_json::to_string(&episode)?])?;
        let sql = "INSERT INTO episode_terms (rowid, terms) VALUES (?, ?)";
        self.db.execute(sql, params![self.db.last_insert_rowid(), terms])?;
        Ok(())
    }

    /// Gives an episode to each run in the scope that has none, if it is over or has been idle that long.
    pub fn record_missing_episodes(&self, idle: Milliseconds) -> Result<()> {
        self.atomically(|| {
            let mut select = self.db.prepare(
                "SELECT id, checkout, (SELECT max(time) FROM events WHERE run = id) AS last FROM runs
                 WHERE substr(checkout, instr(checkout, ':') + 1) = ? AND id NOT IN (SELECT run FROM episodes)
                 ORDER BY last",
            )?;
            let rows = select.query_map([self.scope()], |row| row.try_into())?;
            for (id, checkout, last) in rows.collect::<rusqlite::Result<Vec<(String, String, Milliseconds)>>>()? {
                let run = self.replay(&id, &checkout)?;
                if run.state().is_over() || last + idle <= now() {
                    self.record_episode(&id, &run, last)?;
                }
            }
            Ok(())
        })
    }

    fn episodes_where(&self, sql: &str, values: impl rusqlite::Params) -> Result<Vec<Episode>> {
        let read = |row: &rusqlite::Row| {
            Ok(Episode { number: row.get(0)?, ..serde_json::from_str(&row.get::<_, String>(1)?)? })
        };
        self.db.prepare_cached(sql)?.query_and_then(values, read)?.collect()
    }

    /// The latest `limit` of those up to that number, oldest first.
    pub fn episodes(&self, up_to: i64, limit: usize) -> Result<Vec<Episode>> {
        let sql = "SELECT number, episode FROM episodes WHERE scope = ? AND number <= ? ORDER BY number DESC LIMIT ?";
        let mut episodes = self.episodes_where(sql, params![self.scope(), up_to, limit])?;
        episodes.reverse();
        Ok(episodes)
    }

    /// Those whose task's first line has any of `terms`, best first.
    pub fn episodes_with(&self, terms: &[String], limit: usize) -> Result<Vec<Episode>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        self.episodes_where(
            "SELECT number, episode FROM (
                 SELECT * FROM (
                     SELECT rowid AS found, rank FROM episode_terms WHERE episode_terms MATCH ?2 ORDER BY rowid DESC LIMIT ?3
                 ) ORDER BY rank, found DESC LIMIT 10 * ?4
             ) CROSS JOIN episodes ON number = found WHERE scope = ?1 LIMIT ?4",
            params![self.scope(), any_of(terms), MAX_MATCHES, limit],
        )
    }
}
