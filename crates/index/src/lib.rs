//! Walks a tree, finds what changed and brings the index up to date. It answers no questions.
//! Internal to GraphFlow: no stable API.

mod changes;
mod disk;
mod indexer;
mod parsed;
mod project;
mod read;
mod role;
mod saved;
mod scip;
mod skip;
mod stamp;
mod tree;
mod update;
mod walk;
mod watch;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;

use graphflow_monitor::{Monitor, Phase, Progress};
use graphflow_store::Location;

pub use disk::IndexedTree;
pub use indexer::{FORMAT, Indexer, Updated, acquire_lock};
pub use read::placeholders_in;
pub use saved::save;
pub use scip::ScipReport;
pub use skip::Reason;
pub use update::Work;

/// No setting has a larger file read.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// One update.
#[derive(Clone, Copy)]
pub struct Job<'j> {
    pub options: &'j Options,
    pub location: &'j Location,
    pub mode: Mode,
    /// If there is one, the tree is watched from now on, and it gets a message on each change.
    pub on_change: Option<&'j SyncSender<()>>,
    pub monitor: &'j dyn Monitor,
    /// A SCIP index to lay over the edges.
    pub scip: Option<&'j Path>,
    pub edges: Edges,
}

/// Whether an operation can do without the edges of a large first index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edges {
    Needed,
    /// It does not wait for another writer to resolve them.
    Optional,
    /// Nor does it resolve them itself: the caller has that done in the background.
    Deferred,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Builds an index only if there is none.
    Keep,
    /// Looks at what the watcher saw, and at every file if there is no watcher.
    Follow,
    /// Looks at every file.
    Refresh,
    Rebuild,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Watching {
    #[default]
    Off,
    On {
        folders: usize,
    },
    Failed {
        cause: String,
    },
}

/// Which files to index.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    /// Absolute, with no links in it.
    pub root: PathBuf,
    /// Patterns, as in `.gitignore`, for files to index though they would be skipped.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// If there are any, only files with these endings are indexed.
    pub extensions: Vec<String>,
    pub max_file_bytes: u64,
    /// If there are any, nothing else under the root is looked at.
    pub members: Vec<Member>,
}

/// A repository inside the root, with its own patterns.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    /// Its path from the root, ending in `/`.
    pub prefix: String,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

impl Options {
    /// The prefix of the member that holds `path`. Empty if there are none.
    fn repository_of(&self, path: &str) -> &str {
        self.members
            .iter()
            .map(|member| member.prefix.as_str())
            .find(|prefix| path.starts_with(prefix))
            .unwrap_or_default()
    }
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cancelled; the index is as it was")]
    Cancelled,
    #[error("cannot list {}: {cause}", .root.display())]
    Root { root: PathBuf, cause: std::io::Error },
    /// Which files are shut out is not known.
    #[error("{0}")]
    Rules(String),
    #[error("cannot use {}: {cause}", .file.display())]
    Input { file: PathBuf, cause: String },
    #[error("cannot write {}: {cause}", .file.display())]
    Save { file: PathBuf, cause: String },
    #[error(transparent)]
    Store(#[from] graphflow_store::Error),
}

impl From<Error> for graphflow_error::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Store(cause) => cause.into(),
            _ => Self::other(error),
        }
    }
}

fn report(monitor: &dyn Monitor, phase: Phase, done: usize, total: usize) -> Result<()> {
    monitor.progress(Progress { phase, done, total });
    if monitor.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
}

/// Keeps a bug that one file sets off from stopping the others.
fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok()
}
