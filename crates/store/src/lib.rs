//! The index in SQLite. It knows neither syntax trees nor ranking.
//! Internal to GraphFlow: no stable API.

mod catalog;
mod database;
mod files;
mod graph;
mod lock;
mod search;
mod write;

use std::path::PathBuf;

use rusqlite::ErrorCode;

pub use catalog::{Catalog, FileRow};
pub use database::{Location, Store};
pub use files::Known;
pub use graph::{Counts, StoredSymbol};
pub use lock::WriteLock;
pub use search::{Posting, TermCounts, Terms};
pub use write::{Derived, NewFile};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the index is damaged ({0})")]
    Damaged(String),
    #[error("{} is not a GraphFlow index; delete it, or choose another file with --store", .0.display())]
    NotAnIndex(PathBuf),
    #[error("cannot write {}: {cause}; choose another place for the index with --store FILE", .path.display())]
    Unwritable { path: PathBuf, cause: String },
    #[error(
        "the disk that holds the index is full; free some space, or move the index with --store FILE"
    )]
    DiskFull,
    #[error("the index failed: {0}")]
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{
            IntegralValueOutOfRange, InvalidColumnType, QueryReturnedNoRows, Utf8Error,
        };
        match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
            | (
                _,
                IntegralValueOutOfRange(..)
                | InvalidColumnType(..)
                | QueryReturnedNoRows
                | Utf8Error(..),
            ) => Error::Damaged(error.to_string()),
            (Some(ErrorCode::DiskFull), _) => Error::DiskFull,
            _ => Error::Sqlite(error),
        }
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Error::Damaged(error.to_string())
    }
}
