//! The runs' logs.

use graphflow_flow::{Event, Milliseconds, Run, State, Workflow};
use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Memory, Result, now};

impl Memory {
    pub fn start(&self, id: &str, workflow: Workflow) -> Result<Run> {
        let (write, mut run) = (self.write()?, Run::default());
        write.execute("INSERT INTO runs (id, checkout) VALUES (?, ?)", [id, &self.checkout])?;
        self.append(id, &mut run, &Event::Started { workflow })?;
        write.commit()?;
        Ok(run)
    }

    /// Newest first.
    pub fn ids(&self) -> Result<Vec<String>> {
        let mut select =
            self.db.prepare("SELECT id FROM runs WHERE checkout = ? ORDER BY number DESC")?;
        Ok(select
            .query_map([&self.checkout], |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?)
    }

    /// The run as it is now, without the leases that have run out.
    pub fn run(&self, id: &str) -> Result<Run> {
        let (mut run, now) = (self.replay(id, &self.checkout)?, now());
        run.releases(|lease| lease.expires <= now).iter().try_for_each(|event| run.apply(event))?;
        Ok(run)
    }

    /// Logs the events that `decide` makes of the run and the time, with no other change between.
    pub fn change(
        &self,
        id: &str,
        decide: impl FnOnce(&Run, Milliseconds) -> Vec<Event>,
    ) -> Result<Run> {
        let (write, now) = (self.write()?, now());
        let mut run = self.replay(id, &self.checkout)?;
        for event in run.releases(|lease| lease.expires <= now) {
            self.append(id, &mut run, &event)?;
        }
        let events = decide(&run, now);
        events.iter().try_for_each(|event| self.append(id, &mut run, event))?;
        if run.state().is_over() && !events.is_empty() {
            self.record_episode(id, &run, now)?;
        }
        if matches!(run.state(), State::Completed | State::Cancelled) {
            write.execute("DELETE FROM baselines WHERE run = ?", [id])?;
        }
        write.commit()?;
        Ok(run)
    }

    pub(crate) fn replay(&self, id: &str, checkout: &str) -> Result<Run> {
        let mut select = self.db.prepare_cached(
            "SELECT event FROM events JOIN runs ON id = run WHERE run = ? AND checkout = ? ORDER BY events.number",
        )?;
        let mut run = None;
        for event in select.query_map([id, checkout], |row| row.get::<_, String>(0))? {
            run.get_or_insert_with(Run::default).apply(&serde_json::from_str(&event?)?)?;
        }
        run.ok_or_else(|| Error::UnknownRun(id.to_owned()))
    }

    fn append(&self, id: &str, run: &mut Run, event: &Event) -> Result<()> {
        run.apply(event)?;
        let sql = "INSERT INTO events (run, time, event) VALUES (?, ?, ?)";
        self.db.execute(sql, params![id, now(), serde_json::to_string(event)?])?;
        Ok(())
    }

    pub fn baseline<T: DeserializeOwned>(&self, run: &str, key: &str) -> Result<Option<T>> {
        let mut select =
            self.db.prepare_cached("SELECT value FROM baselines WHERE run = ? AND key = ?")?;
        let value: Option<String> = select.query_row([run, key], |row| row.get(0)).optional()?;
        Ok(value.map(|value| serde_json::from_str(&value)).transpose()?)
    }

    /// A key keeps the first value that it was given.
    pub fn keep_baselines(&self, run: &str, all: &[(String, impl Serialize)]) -> Result<()> {
        self.atomically(|| {
            for (key, value) in all {
                let sql = "INSERT OR IGNORE INTO baselines VALUES (?, ?, ?)";
                self.db.execute(sql, [run, key, &serde_json::to_string(value)?])?;
            }
            Ok(())
        })
    }
}
