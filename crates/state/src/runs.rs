//! The runs' logs.

use graphflow_scheduler::{Event, Fields, Milliseconds, Run, State, Workflow};
use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Error, Memory, Result, is_remote_run, now};

/// A run, as far as its log has been read.
pub struct Log {
    pub id: String,
    pub run: Run,
    /// The number of the last event in it.
    pub(crate) last: i64,
}

impl Log {
    pub fn new(id: &str) -> Log {
        Log { id: id.to_owned(), run: Run::default(), last: 0 }
    }
}

impl Memory {
    pub fn start(&self, id: &str, workflow: Workflow, input: Fields) -> Result<Log> {
        let started = Event::Started { workflow: Box::new(workflow), input };
        if is_remote_run(id) {
            return self.start_remotely(id, started);
        }
        self.atomically(|| {
            let mut log = Log::new(id);
            self.db
                .execute("INSERT INTO runs (id, checkout) VALUES (?, ?)", [id, &self.checkout])?;
            self.append(&mut log, &started, now())?;
            self.run_on(&mut log)?;
            Ok(log)
        })
    }

    /// The run as it is now, with all that the time alone has changed.
    pub fn run(&self, id: &str) -> Result<Run> {
        let mut log = Log::new(id);
        self.catch_up(&mut log)?;
        log.run.pass_time(now())?;
        Ok(log.run)
    }

    /// The same from what is stored here, which asks no other engine.
    pub fn stored_log(&self, id: &str) -> Result<Log> {
        let mut log = Log::new(id);
        self.read_into(&mut log, &self.checkout)?;
        log.run.pass_time(now())?;
        Ok(log)
    }

    /// As [`Memory::advance`], from the start of the log.
    pub fn change(
        &self,
        id: &str,
        mut decide: impl FnMut(&Run, Milliseconds) -> Vec<Event>,
    ) -> Result<Run> {
        let mut log = Log::new(id);
        self.advance(&mut log, |run, now| Ok(decide(run, now)))?;
        Ok(log.run)
    }

    /// Logs the events that `decide` makes of the run and the time, with no other change between,
    /// and all that follows from them by itself.
    pub fn advance(
        &self,
        log: &mut Log,
        mut decide: impl FnMut(&Run, Milliseconds) -> graphflow_scheduler::Result<Vec<Event>>,
    ) -> Result<()> {
        if is_remote_run(&log.id) {
            return self.advance_remotely(log, decide);
        }
        let advanced = self.atomically(|| {
            self.catch_up(log)?;
            let (time, before) = (now(), log.last);
            log.run
                .releases(|lease| lease.expires <= time)
                .iter()
                .try_for_each(|event| self.append(log, event, time))?;
            while let Some(event) = log.run.next(time) {
                self.append(log, &event, time)?;
            }
            decide(&log.run, time)?.iter().try_for_each(|event| self.append(log, event, time))?;
            if log.last == before { Ok(()) } else { self.run_on(log) }
        });
        advanced.inspect_err(|_| *log = Log::new(&log.id))
    }

    fn run_on(&self, log: &mut Log) -> Result<()> {
        while let Some(event) = log.run.next(now()) {
            self.append(log, &event, now())?;
        }
        self.note_state(log)
    }

    /// Keeps what follows from the state that a run has just come to.
    pub(crate) fn note_state(&self, log: &Log) -> Result<()> {
        let (id, run) = (&log.id, &log.run);
        if run.state().is_over() {
            self.record_episode(id, run, now())?;
            self.keep_run_summary(log)?;
            self.is_backup_wanted.set(true);
        } else {
            self.drop_summary(id)?;
        }
        match run.state() {
            State::Completed => self.close(id, &run.workflow().name, &run.remembered()),
            State::Cancelled => self.close(id, "", &Fields::new()),
            _ => Ok(()),
        }
    }

    /// For a run that cannot go on. What is `kept` is for the next of that `name`.
    fn close(&self, id: &str, name: &str, kept: &Fields) -> Result<()> {
        self.db.execute("DELETE FROM baselines WHERE run = ?", [id])?;
        if !kept.is_empty() {
            self.db.execute(
                "INSERT OR REPLACE INTO remembered VALUES (?, ?, ?)",
                [self.scope(), name, &json!(kept).to_string()],
            )?;
        }
        Ok(())
    }

    /// Only the channels that it still remembers.
    pub fn remembered(&self, workflow: &Workflow) -> Result<Fields> {
        let sql = "SELECT channels FROM remembered WHERE scope = ? AND workflow = ?";
        let kept: Option<String> =
            self.db.query_row(sql, [self.scope(), &workflow.name], |row| row.get(0)).optional()?;
        let kept: Fields =
            kept.map(|kept| serde_json::from_str(&kept)).transpose()?.unwrap_or_default();
        Ok(kept.into_iter().filter(|(name, value)| workflow.remembers(name, value)).collect())
    }

    /// Reads what other processes have logged.
    pub fn catch_up(&self, log: &mut Log) -> Result<()> {
        if is_remote_run(&log.id) { self.pull(log) } else { self.read_into(log, &self.checkout) }
    }

    pub(crate) fn replay(&self, id: &str, checkout: &str) -> Result<Run> {
        let mut log = Log::new(id);
        self.read_into(&mut log, checkout).map(|()| log.run)
    }

    pub(crate) fn read_into(&self, log: &mut Log, checkout: &str) -> Result<()> {
        self.each_row(&log.id, checkout, log.last, |number, time, event| {
            log.run.apply(&serde_json::from_str(event)?, time)?;
            log.last = number;
            Ok(())
        })?;
        if log.last == 0 { Err(Error::UnknownRun(log.id.clone())) } else { Ok(()) }
    }

    fn each_row(
        &self,
        id: &str,
        checkout: &str,
        after: i64,
        mut take: impl FnMut(i64, Milliseconds, &str) -> Result<()>,
    ) -> Result<()> {
        let mut select = self.db.prepare_cached(
            "SELECT events.number, time, event FROM events JOIN runs ON id = run
             WHERE run = ? AND checkout = ? AND events.number > ? ORDER BY events.number",
        )?;
        let mut rows = select.query(params![id, checkout, after])?;
        while let Some(row) = rows.next()? {
            take(row.get(0)?, row.get(1)?, &row.get::<_, String>(2)?)?;
        }
        Ok(())
    }

    /// Those after the number `after`, each with its `number` and `time`.
    pub fn events(&self, id: &str, after: i64) -> Result<Vec<(i64, Value)>> {
        let mut events = Vec::new();
        self.each_row(id, &self.checkout_of(id)?, after, |number, time, event| {
            let stamps = [("number".to_owned(), json!(number)), ("time".to_owned(), json!(time))];
            let fields = stamps.into_iter().chain(serde_json::from_str::<Fields>(event)?);
            events.push((number, fields.collect()));
            Ok(())
        })?;
        Ok(events)
    }

    fn append(&self, log: &mut Log, event: &Event, time: Milliseconds) -> Result<()> {
        log.run.apply(event, time)?;
        self.insert(&log.id, event, time)?;
        log.last = self.db.last_insert_rowid();
        Ok(())
    }

    /// For an event that only tells of work, and so fits any state.
    pub fn remark(&self, id: &str, event: &Event) -> Result<()> {
        if is_remote_run(id) {
            self.remark_remotely(id, event)
        } else {
            self.insert(id, event, now())
        }
    }

    pub(crate) fn insert(
        &self,
        id: &str,
        event: &impl Serialize,
        time: Milliseconds,
    ) -> Result<()> {
        let mut insert =
            self.db.prepare_cached("INSERT INTO events (run, time, event) VALUES (?, ?, ?)")?;
        insert.execute(params![id, time, serde_json::to_string(event)?])?;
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
