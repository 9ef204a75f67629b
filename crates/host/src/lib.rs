//! What an operation may ask of its project. `service` implements it, and the crates that hold the
//! operations see nothing else of `service`. Internal to GraphFlow: no stable API.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use graphflow_config::Config;
use graphflow_error::{Context, Result};
use graphflow_index::{Mode, Updated};
use graphflow_learn::Learned;
use graphflow_monitor::Monitor;
use graphflow_snapshot::Snapshot;
use graphflow_state::{Memory, RemoteLog, Storage};
use graphflow_store::Location;

/// Runs on an up-to-date index. It starts over if a file changes under it.
pub type Operation<'o> = &'o mut dyn FnMut(&Current) -> Result<()>;

pub trait Host: Send + Sync {
    fn root(&self) -> &Path;

    /// Empty unless the project is several repositories.
    fn repository_roots(&self) -> Vec<&Path>;

    fn settings(&self) -> &Settings;

    /// As it is on the disk now.
    fn config(&self) -> Result<Config>;

    fn storage(&self, config: &Config) -> Result<Storage<'_>>;

    /// Whether the process stays, and does the slower work in the background.
    fn is_resident(&self) -> bool;

    fn read_index(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        operation: Operation,
    ) -> Result<()>;

    /// Lets history, vectors and summaries catch up with the index.
    fn wake_background(&self);
}

impl dyn Host {
    /// Runs `operation` on an up-to-date index, and then wakes the background.
    pub fn with_current<T>(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        operation: impl Fn(&Current) -> Result<T>,
    ) -> Result<T> {
        let result = self.with_index(purpose, monitor, operation);
        self.wake_background();
        result
    }

    /// The same for work that must not keep the background busy.
    pub fn with_index<T>(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        operation: impl Fn(&Current) -> Result<T>,
    ) -> Result<T> {
        let mut answer = None;
        self.read_index(purpose, monitor, &mut |current| {
            operation(current).map(|own| answer = Some(own))
        })?;
        answer.context("the index was not read")
    }

    pub fn location(&self, config: &Config) -> Result<Location> {
        Ok(self.storage(config)?.location)
    }

    pub fn memory(&self) -> Result<Memory> {
        self.storage(&self.config()?)?.open()
    }

    /// Makes no file where there is none.
    pub fn existing_memory(&self) -> Result<Option<Memory>> {
        self.storage(&self.config()?)?.open_existing()
    }

    /// A file to lock, so that one process at a time has this `role` in a run, or in other lasting work.
    pub fn lock_file(&self, work: &str, role: &str) -> Result<File> {
        self.storage(&self.config()?)?.lock_file(work, role)
    }

    pub fn is_multi_repo(&self) -> bool {
        !self.repository_roots().is_empty()
    }

    /// Whether a path with no links in it belongs to the project.
    pub fn holds(&self, real: &Path) -> bool {
        let roots = self.repository_roots();
        real.starts_with(self.root())
            && (roots.is_empty() || roots.iter().any(|root| real.starts_with(root)))
    }

    /// A path or an anchor as the index writes it: an absolute one inside the root is made relative.
    pub fn relative(&self, path: &str) -> String {
        let inside = graphflow_files::inside(self.root(), Path::new(path));
        let path = inside.map_or(path.to_owned(), |inside| format!("./{}", inside.display()));
        graphflow_files::compose(&path).replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// The flags that apply to any project.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub store: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// The config that a tool call named.
    pub called_config: Option<PathBuf>,
    /// Whether a JSON graph that 1.0 left is kept up to date unasked.
    pub is_compat: bool,
    /// Whether callers come over the network, and so may start no program.
    pub is_remote: bool,
    /// Whether no file of the project may be written.
    pub is_read_only: bool,
    /// Keeps the logs of runs on Temporal.
    pub remote_log: Option<Arc<dyn RemoteLog>>,
    /// Whether new runs go there.
    pub starts_remotely: bool,
    /// Whether the checkout is a worker's own clone, which may be reset.
    pub is_disposable: bool,
    /// Hands the thread's freed memory back to the system. Only the binary knows its allocator.
    pub release_memory: Option<fn()>,
}

impl Settings {
    pub fn may_write(&self) -> bool {
        !self.is_remote && !self.is_read_only
    }
}

/// What an operation needs the index for, which decides how current it must be.
#[derive(Debug, Clone, Copy)]
pub enum Purpose<'p> {
    Question,
    /// A question that the text alone can answer, while a large first index has no edges yet.
    Search,
    Run,
    Inspection,
    /// To go on with work for which the index was just made current.
    Continuation,
    /// With a SCIP index to lay over the edges, if there is one.
    Index(Mode, Option<&'p std::path::Path>),
}

/// What an operation works with.
pub struct Current<'c> {
    pub config: &'c Config,
    pub location: &'c Location,
    pub updated: &'c Updated,
    pub snapshot: Snapshot<'c>,
    /// `None` if it is off, or the operation has no use for it.
    pub learned: Option<&'c Learned<'c>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Requester {
    User,
    /// It may download, or start, only what the user has allowed.
    Agent,
}
