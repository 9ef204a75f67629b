//! One consistent read of the index, with its anchors and token counts. It knows no ranking.
//! Internal to GraphFlow: no stable API.

pub mod anchor;
mod cache;
mod disk;
pub mod fidelity;
pub mod learned;
mod snapshot;
mod summaries;
mod tokens;

use graphflow_error::ErrorKind;

pub use cache::QueryCache;
pub use disk::{Access, Disk, Reader, Skipped};
pub use snapshot::Snapshot;
pub use summaries::{Match, Summaries};
pub use tokens::count_tokens;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the query is empty; give a name, a few words or a bug report")]
    EmptyQuestion,
    #[error("the query is over 1 MB; shorten it to the part that matters")]
    QuestionTooLong,
    #[error("`{0}` is not an indexed file or folder; give a path relative to the root")]
    UnknownPath(String),
    #[error("`{0}` names nothing in the index; give a path, or `path#name` as `search` shows them")]
    UnknownAnchor(String),
    #[error("{0} keeps changing while it is read; ask again")]
    Stale(String),
    /// From reading lessons.
    #[error(transparent)]
    Learned(graphflow_error::Error),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Store(#[from] graphflow_store::Error),
}

impl From<Error> for graphflow_error::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::EmptyQuestion | Error::QuestionTooLong => Self::new(ErrorKind::Usage, error),
            Error::Stale(_) => Self::new(ErrorKind::Stale, error),
            Error::Store(cause) => cause.into(),
            Error::Learned(cause) => cause,
            _ => Self::other(error),
        }
    }
}
