//! `memory.db`: what cannot be rebuilt, shared by any number of processes. What returns is on the
//! disk. Internal to GraphFlow: no stable API.

mod lessons;
mod runs;
mod summaries;

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use graphflow_flow::Milliseconds;
use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use lessons::Lesson;
pub use summaries::{Found, Summary};

/// Each makes a format from the one before. Only ever add to this.
const FORMATS: [&str; 2] = [include_str!("format-1.sql"), include_str!("format-2.sql")];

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

fn now() -> Milliseconds {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

impl Memory {
    /// Only the runs of `checkout` can be seen through it. `patience` is for others' locks.
    pub fn open(file: &Path, checkout: String, patience: Duration) -> Result<Memory> {
        let memory = Memory { db: Connection::open(file)?, checkout };
        memory.db.busy_timeout(patience)?;
        memory.db.execute_batch("PRAGMA trusted_schema = OFF; PRAGMA synchronous = EXTRA")?;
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

    fn write(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?)
    }
}
