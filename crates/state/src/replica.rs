//! Runs whose log another engine keeps. `memory.db` holds a copy of it, so all that reads a run is
//! the same for both. Each copied event has its number in that log as `entry`.

use graphflow_error::ErrorKind;
use graphflow_monitor::notice;
use graphflow_scheduler::{Event, Milliseconds, Run};
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Error, Log, Memory, Result, now};

/// How the id of such a run starts.
pub const REMOTE_PREFIX: &str = "temporal-";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Counts from 1.
    pub number: u64,
    pub time: Milliseconds,
    pub event: Event,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Appended {
    Logged,
    /// The run has changed in a way that matters, so the events must be decided again.
    Stale,
    Refused(String),
}

/// An engine that keeps runs' logs, and starts their work itself.
pub trait RemoteLog: std::fmt::Debug + Send + Sync {
    /// Returns the first entries, and waits for no worker.
    fn start(&self, id: &str, started: Event) -> graphflow_error::Result<Vec<Entry>>;

    /// The entries after that number. `None` if it knows no such run.
    fn read(&self, id: &str, after: u64) -> graphflow_error::Result<Option<Vec<Entry>>>;

    /// `events` were decided on the entries up to `seen`.
    fn append(&self, id: &str, seen: u64, events: Vec<Event>) -> graphflow_error::Result<Appended>;

    /// The ids of its runs, oldest first.
    fn list(&self) -> graphflow_error::Result<Vec<String>>;
}

pub fn is_remote_run(id: &str) -> bool {
    id.starts_with(REMOTE_PREFIX)
}

impl Memory {
    fn remote(&self) -> Result<&dyn RemoteLog> {
        self.remote.as_deref().ok_or(Error::NoRemoteLog)
    }

    /// Copies the runs that the engine has, and tells of any that it cannot.
    pub fn copy_remote_runs(&self) -> Result<()> {
        for id in self.remote()?.list()? {
            match self.pull(&mut Log::new(&id)) {
                // It is about to begin, or has just been deleted.
                Err(Error::UnknownRemoteRun(_)) => {}
                // Each further open run would take as long.
                Err(Error::Remote(error)) if error.kind() == ErrorKind::Unreachable => {
                    notice(format!(
                        "runs on Temporal are shown as they were last seen, if at all: {error:#}"
                    ));
                    break;
                }
                Err(Error::Remote(error)) => notice(format!("{error:#}")),
                pulled => pulled?,
            }
        }
        Ok(())
    }

    pub(crate) fn start_remotely(&self, id: &str, started: Event) -> Result<Log> {
        let mut log = Log::new(id);
        self.copy(&mut log, self.remote()?.start(id, started)?).map(|()| log)
    }

    /// A run that was over when it was last seen can be read without the engine.
    pub(crate) fn pull(&self, log: &mut Log) -> Result<()> {
        self.read_copy(log)?;
        if log.run.is_final() {
            return Ok(());
        }
        let is_over = log.last > 0 && log.run.state().is_over();
        match self.remote()?.read(&log.id, self.position(&log.id)?) {
            Ok(Some(entries)) => self.copy(log, entries)?,
            Ok(None) if is_over => {}
            Ok(None) => return Err(Error::UnknownRemoteRun(log.id.clone())),
            Err(error) if is_over && error.kind() == ErrorKind::Unreachable => {
                notice(format!("{} is shown as it was last seen: {error:#}", log.id))
            }
            Err(error) => return Err(error.into()),
        }
        if log.last == 0 { Err(Error::UnknownRemoteRun(log.id.clone())) } else { Ok(()) }
    }

    /// As [`Memory::advance`]. `decide` is asked again whenever another change came first.
    pub(crate) fn advance_remotely(
        &self,
        log: &mut Log,
        mut decide: impl FnMut(&Run, Milliseconds) -> graphflow_scheduler::Result<Vec<Event>>,
    ) -> Result<()> {
        loop {
            self.pull(log)?;
            let (mut run, time) = (log.run.clone(), now());
            let has_aged = run.pass_time(time)?;
            let events = decide(&run, time)?;
            events.iter().try_for_each(|event| run.apply(event, time))?;
            if events.is_empty() && !has_aged {
                return Ok(());
            }
            match self.remote()?.append(&log.id, self.position_of(log)?, events)? {
                Appended::Logged => return self.pull(log),
                Appended::Stale => {}
                Appended::Refused(reason) => {
                    return Err(graphflow_scheduler::Error::Refused(reason).into());
                }
            }
        }
    }

    /// What a model says and calls, piece by piece, stays in this checkout: it can quote code.
    pub(crate) fn remark_remotely(&self, id: &str, event: &Event) -> Result<()> {
        match event {
            Event::Streamed { .. } | Event::Called { .. } => self.insert(id, event, now()),
            _ => Ok(self.remote()?.append(id, 0, vec![event.clone()]).map(drop)?),
        }
    }

    /// Worktrees share one copy, which is listed in the first that saw the run.
    pub(crate) fn checkout_of(&self, id: &str) -> Result<String> {
        let sql = "SELECT checkout FROM runs WHERE id = ? AND checkout != ''";
        let first = is_remote_run(id).then(|| self.db.query_row(sql, [id], |row| row.get(0)));
        Ok(first
            .map(OptionalExtension::optional)
            .transpose()?
            .flatten()
            .unwrap_or(self.checkout.clone()))
    }

    fn read_copy(&self, log: &mut Log) -> Result<()> {
        match self.read_into(log, &self.checkout_of(&log.id)?) {
            Err(Error::UnknownRun(_)) => Ok(()),
            read => read,
        }
    }

    fn position(&self, id: &str) -> Result<u64> {
        self.position_at(id, i64::MAX)
    }

    fn position_of(&self, log: &Log) -> Result<u64> {
        self.position_at(&log.id, log.last)
    }

    /// The number of the last entry among the rows up to `row`.
    fn position_at(&self, id: &str, row: i64) -> Result<u64> {
        let sql = "SELECT event ->> 'entry' AS entry FROM events
            WHERE run = ? AND number <= ? AND entry NOT NULL ORDER BY number DESC LIMIT 1";
        Ok(self.db.query_row(sql, (id, row), |row| row.get(0)).optional()?.unwrap_or(0))
    }

    fn copy(&self, log: &mut Log, entries: Vec<Entry>) -> Result<()> {
        if entries.is_empty() {
            return self.read_copy(log);
        }
        let id = &log.id.clone();
        let copied = self.atomically(|| {
            let sql = "INSERT INTO runs (id, checkout) VALUES (?1, ?2)
                ON CONFLICT (id) DO UPDATE SET checkout = ?2 WHERE checkout = ''";
            self.db.execute(sql, [id, &self.checkout])?;
            // Another process may have copied some meanwhile.
            let (known, mut is_changed) = (self.position(id)?, false);
            for Entry { number, time, event } in entries {
                if number > known {
                    let mut row = json!(event);
                    row["entry"] = number.into();
                    self.insert(id, &row, time)?;
                    is_changed = true;
                }
            }
            self.read_copy(log)?;
            if is_changed { self.note_state(log) } else { Ok(()) }
        });
        copied.inspect_err(|_| *log = Log::new(id))
    }
}
