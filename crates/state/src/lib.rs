//! `memory.db`: what cannot be rebuilt, shared by any number of processes. What returns is on the
//! disk. Internal to GraphFlow: no stable API.

mod episodes;
mod file;
mod lessons;
mod listing;
mod moves;
mod rankings;
mod relocation;
mod replica;
mod runs;
mod skills;
mod storage;
mod summaries;
mod team;

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use graphflow_scheduler::Milliseconds;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

pub use episodes::{Episode, Observation, Outcome, Ranked, StepRecord};
pub use file::{Restored, restore};
pub use lessons::{Fingerprint, Key, Lesson, Subject};
pub use listing::{ListedRun, RunSummary};
pub use rankings::{Adoption, Tuning};
pub use relocation::Place;
pub use replica::{Appended, Entry, REMOTE_PREFIX, RemoteLog, is_remote_run};
pub use runs::Log;
pub use skills::{Evidence, Skill, Use};
pub use storage::{CachedConnection, Connections, Storage};
pub use summaries::{Found, Summary};

pub struct Memory {
    db: Connection,
    /// `None` if it is in no file.
    file: Option<PathBuf>,
    checkout: String,
    /// Whether a lesson has changed, or a run has ended.
    is_backup_wanted: Cell<bool>,
    remote: Option<Arc<dyn RemoteLog>>,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Flow(#[from] graphflow_scheduler::Error),
    #[error("there is no run `{0}`; `graphflow runs list` shows those of this checkout")]
    UnknownRun(String),
    #[error("Temporal has no run `{0}`")]
    UnknownRemoteRun(String),
    #[error(
        "runs on Temporal need a build with `--features temporal`, and over HTTP a server with `--engine temporal`"
    )]
    NoRemoteLog,
    #[error(transparent)]
    Remote(#[from] graphflow_error::Error),
    #[error("memory.db was written by a newer GraphFlow; upgrade this one")]
    NewerFormat,
    #[error("memory.db is damaged: {0}. `graphflow memory restore` puts its latest backup back")]
    Damaged(String),
    #[error("memory.db is sound, so nothing was restored")]
    NotDamaged,
    #[error("memory.db failed: {0}")]
    Sqlite(rusqlite::Error),
    #[error("memory.db holds a record that cannot be read")]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<Error> for graphflow_error::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Flow(cause) => cause.into(),
            Error::Remote(cause) => cause,
            _ => Self::other(error),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt) => {
                Error::Damaged("part of it is missing or wrong".to_owned())
            }
            Some(ErrorCode::NotADatabase) => Error::Damaged("it is no database".to_owned()),
            _ => Error::Sqlite(error),
        }
    }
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
