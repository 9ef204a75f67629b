//! The index in SQLite. It knows neither syntax trees nor ranking.
//! Internal to GraphFlow: no stable API.

mod catalog;
mod database;
mod edges;
mod encoding;
mod files;
mod inverted;
mod layers;
mod location;
mod lock;

mod masking;
mod merge;
mod new_layer;
mod parse_cache;
mod proven;
mod schema;
mod seal;
mod search;
mod symbols;
mod uses;
mod write;

use std::path::PathBuf;

use graphflow_error::ErrorKind;
use rusqlite::ErrorCode;

pub use catalog::{Catalog, FileRow};
pub use database::Store;
pub use edges::{Counts, FileLink};
pub use encoding::Density;
pub use files::Known;
pub use layers::Layer;
pub use location::Location;
pub use lock::WriteLock;
pub use masking::{Masking, Secret};
pub use new_layer::NewLayer;
pub use seal::Seal;
pub use search::{Posting, TermCounts, Terms};
pub use symbols::{EncodedSymbols, StoredSymbol};
pub use write::{Derived, EncodedEdges, NewFile};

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
    #[error(
        "the index cannot be written ({0}); it needs a writable local disk, so choose another place with --store FILE"
    )]
    Refused(String),
    #[error("the index stayed busy for too long; try again")]
    Busy,
    #[error("the index failed: {0}")]
    Sqlite(rusqlite::Error),
}

impl From<Error> for graphflow_error::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Damaged(_) => Self::new(ErrorKind::DamagedIndex, error),
            _ => Self::new(ErrorKind::Store, error),
        }
    }
}

impl Error {
    /// Whether the index may still be read.
    pub fn stops_only_writing(&self) -> bool {
        matches!(self, Error::Unwritable { .. } | Error::DiskFull | Error::Refused(_))
    }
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
            (Some(ErrorCode::DatabaseBusy), _) => Error::Busy,
            (Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::SystemIoFailure), _) => {
                Error::Refused(error.to_string())
            }
            _ => Error::Sqlite(error),
        }
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Error::Damaged(error.to_string())
    }
}
