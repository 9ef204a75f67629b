//! `memory.db`: what cannot be rebuilt, shared by any number of processes. What returns is on the
//! disk. Internal to GraphFlow: no stable API.

mod episodes;
mod lessons;
mod rankings;
mod runs;
mod skills;
mod summaries;
mod team;

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use graphflow_flow::Milliseconds;
use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use episodes::{Episode, Observation, Outcome, Ranked, StepRecord};
pub use lessons::{Key, Lesson, Print, Subject};
pub use rankings::{Adoption, Tuning};
pub use runs::Log;
pub use skills::{Evidence, Skill, Use};
pub use summaries::{Found, Summary};

/// Each makes a format from the one before. Only ever add to this.
const FORMATS: [&str; 4] = [
    include_str!("format-1.sql"),
    include_str!("format-2.sql"),
    include_str!("format-3.sql"),
    include_str!("format-4.sql"),
];

pub struct Memory {
    db: Connection,
    checkout: String,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Flow(#[from] graphflow_flow::Error),
    #[error("there is no run `{0}`; `graphflow runs list` shows those of this checkout")]
    UnknownRun(String),
    #[error("memory.db was written by a newer GraphFlow; upgrade this one")]
    NewerFormat,
    #[error("memory.db failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("memory.db holds a record that cannot be read: {0}")]
    Json(#[from] serde_json::Error),
}

/// An FTS5 query in which each term stays text.
fn any_of(terms: &[impl AsRef<str>]) -> String {
    let quoted = terms.iter().map(|term| format!("\"{}\"", term.as_ref().replace('"', "\"\"")));
    Vec::from_iter(quoted).join(" OR ")
}

pub fn now() -> Milliseconds {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

impl Memory {
    /// `checkout` is `worktree:scope`, or a scope. Only its runs, and what was learned in that
    /// scope, can be seen through it. `patience` is for others' locks.
    pub fn open(file: &Path, checkout: String, patience: Duration) -> Result<Memory> {
        let memory = Memory { db: Connection::open(file)?, checkout };
        memory.db.busy_timeout(patience)?;
        memory.db.execute_batch(
            "PRAGMA trusted_schema = OFF; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON",
        )?;
        let format =
            || memory.db.pragma_query_value(None, "user_version", |row| row.get::<_, usize>(0));
        if format()? != FORMATS.len() {
            let write = memory.write()?;
            for step in FORMATS.get(format()?..).ok_or(Error::NewerFormat)? {
                write.execute_batch(step)?;
            }
            write.commit()?;
        }
        Ok(memory)
    }

    fn scope(&self) -> &str {
        self.checkout.split_once(':').map_or(&self.checkout, |(_, scope)| scope)
    }

    /// No other process writes between what `work` reads and what it writes. It can be nested.
    pub fn atomically<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let write = self.db.is_autocommit().then(|| self.write()).transpose()?;
        let done = work()?;
        write.map_or(Ok(()), Transaction::commit).map_err(Error::from)?;
        Ok(done)
    }

    /// Until the result is dropped, all reads see one state and take no lock of their own.
    pub fn reading(&self) -> Result<impl Sized + '_> {
        Ok(self.db.is_autocommit().then(|| self.db.unchecked_transaction()).transpose()?)
    }

    fn write(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?)
    }
}
