//! `memory.db`: the runs' logs, shared by any number of processes. What returns is on the disk.

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Event, Milliseconds, Result, Run, State, Workflow};

const FORMAT: i32 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Memory {
    db: Connection,
    checkout: String,
}

pub struct Lesson<'l> {
    pub text: &'l str,
    pub run: Option<&'l str>,
    pub step: Option<&'l str>,
    pub paths: &'l [String],
}

fn now() -> Milliseconds {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

impl Memory {
    /// Only the runs of `checkout` can be seen through it.
    pub fn open(file: &Path, checkout: String) -> Result<Memory> {
        let memory = Memory { db: Connection::open(file)?, checkout };
        memory.db.busy_timeout(BUSY_TIMEOUT)?;
        memory.db.execute_batch("PRAGMA trusted_schema = OFF; PRAGMA synchronous = EXTRA")?;
        let format =
            || memory.db.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0));
        if format()? != FORMAT {
            let write = memory.write()?;
            match format()? {
                0 => write.execute_batch(include_str!("memory.sql"))?,
                FORMAT => {}
                _ => return Err(Error::NewerFormat),
            }
            write.commit()?;
        }
        Ok(memory)
    }

    fn write(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?)
    }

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
        let (mut run, now) = (self.replay(id)?, now());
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
        let mut run = self.replay(id)?;
        for event in run.releases(|lease| lease.expires <= now) {
            self.append(id, &mut run, &event)?;
        }
        for event in decide(&run, now) {
            self.append(id, &mut run, &event)?;
        }
        if matches!(run.state(), State::Completed | State::Cancelled) {
            write.execute("DELETE FROM baselines WHERE run = ?", [id])?;
        }
        write.commit()?;
        Ok(run)
    }

    fn replay(&self, id: &str) -> Result<Run> {
        let mut select = self.db.prepare_cached(
            "SELECT event FROM events JOIN runs ON id = run WHERE run = ? AND checkout = ? ORDER BY events.number",
        )?;
        let mut run = None;
        for event in select.query_map([id, &self.checkout], |row| row.get::<_, String>(0))? {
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
        let write = self.write()?;
        for (key, value) in all {
            let sql = "INSERT OR IGNORE INTO baselines VALUES (?, ?, ?)";
            write.execute(sql, [run, key, &serde_json::to_string(value)?])?;
        }
        Ok(write.commit()?)
    }

    pub fn add_lesson(&self, Lesson { text, run, step, paths }: &Lesson) -> Result<()> {
        let sql = "INSERT INTO lessons (time, text, run, step, paths) VALUES (?, ?, ?, ?, ?)";
        self.db.execute(sql, params![now(), text, run, step, serde_json::to_string(paths)?])?;
        Ok(())
    }

    /// The latest lessons about any of `paths`.
    pub fn lessons_about(&self, paths: &[String], limit: usize) -> Result<Vec<String>> {
        let mut select = self.db.prepare_cached(
            "SELECT text FROM lessons, json_each(paths) WHERE value IN (SELECT value FROM json_each(?))
             GROUP BY text ORDER BY max(number) DESC LIMIT ?",
        )?;
        let texts =
            select.query_map(params![serde_json::to_string(paths)?, limit], |row| row.get(0))?;
        Ok(texts.collect::<rusqlite::Result<_>>()?)
    }
}
