//! Lists runs without reading their logs, and deletes them.

use graphflow_scheduler::{Milliseconds, Node, Run, State};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Error, Log, Memory, Result, now};

const MAX_NAME_CHARS: usize = 400;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub state: State,
    /// Its name's first line.
    pub name: Option<String>,
    /// For a run with no name.
    pub first_node: Option<Node>,
    pub done: usize,
    pub skipped: usize,
    pub total: usize,
    /// When time alone will change it.
    expires: Option<Milliseconds>,
}

pub struct ListedRun {
    pub id: String,
    /// Of its last event.
    pub time: Milliseconds,
    pub summary: RunSummary,
}

impl RunSummary {
    pub fn of(run: &Run) -> RunSummary {
        let workflow = run.workflow();
        let name = workflow.name.lines().next();
        let progress = || run.nodes().map(|(_, progress)| progress);
        let skipped =
            progress().filter(|one| one.is_settled() && !one.is_done() && one.error().is_none());
        RunSummary {
            state: run.state(),
            name: name.map(|name| graphflow_text::shorten(name, MAX_NAME_CHARS)),
            first_node: workflow.nodes.first().filter(|_| name.is_none()).cloned(),
            done: progress().filter(|one| one.is_done()).count(),
            skipped: skipped.count(),
            total: progress().count(),
            expires: run.leases().map(|(_, lease)| lease.expires).chain(run.due()).min(),
        }
    }
}

impl Memory {
    /// Newest first. Only the log of a run that has changed since the last list is read.
    pub fn runs(&self) -> Result<Vec<ListedRun>> {
        let mut select = self.db.prepare(
            "SELECT id, summary, time FROM runs
             JOIN events ON events.number = (SELECT max(number) FROM events WHERE run = id)
             WHERE checkout = ? ORDER BY runs.number DESC",
        )?;
        let rows = select.query_map([&self.checkout], |row| row.try_into())?;
        let rows: Vec<(String, Option<String>, Milliseconds)> =
            rows.collect::<rusqlite::Result<_>>()?;
        let listed = |(id, kept, time): (String, Option<String>, Milliseconds)| {
            let kept = kept.map(|kept| serde_json::from_str::<RunSummary>(&kept)).transpose()?;
            let summary = match kept.filter(|kept| kept.expires.is_none_or(|due| due > now())) {
                Some(summary) => summary,
                None => {
                    let log = self.stored_log(&id)?;
                    // A file that cannot be written can still be listed.
                    _ = self.keep_run_summary(&log);
                    RunSummary::of(&log.run)
                }
            };
            Ok(ListedRun { id, time, summary })
        };
        rows.into_iter().map(listed).collect()
    }

    pub(crate) fn keep_run_summary(&self, log: &Log) -> Result<()> {
        let sql = "UPDATE runs SET summary = ?1
            WHERE id = ?2 AND ?3 = (SELECT max(number) FROM events WHERE run = ?2)";
        self.db
            .execute(sql, params![json!(RunSummary::of(&log.run)).to_string(), log.id, log.last])?;
        Ok(())
    }

    pub(crate) fn drop_summary(&self, id: &str) -> Result<()> {
        let sql = "UPDATE runs SET summary = NULL WHERE id = ? AND summary NOT NULL";
        Ok(self.db.prepare_cached(sql)?.execute([id]).map(drop)?)
    }

    /// Deletes their logs, and gives the space back. Their episodes and lessons stay. If one is
    /// unknown, none is deleted.
    pub fn delete_runs(&self, ids: &[String]) -> Result<()> {
        self.atomically(|| {
            for id in ids {
                // An episode needs the row, which no checkout sees from now on.
                let sql =
                    "UPDATE runs SET checkout = '', summary = NULL WHERE id = ? AND checkout = ?";
                if self.db.execute(sql, [id, &self.checkout])? == 0 {
                    return Err(Error::UnknownRun(graphflow_text::one_line(id, 40)));
                }
                self.db.execute("DELETE FROM events WHERE run = ?", [id])?;
                self.db.execute("DELETE FROM baselines WHERE run = ?", [id])?;
            }
            Ok(())
        })?;
        if !ids.is_empty() {
            self.db.execute("VACUUM", [])?;
            self.back_up()?;
        }
        Ok(())
    }
}
