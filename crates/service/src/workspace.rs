//! One project, and the step that every operation starts with: making its index current.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::{Context, Result};
use graphflow_context::{Memo, View};
use graphflow_index::{
    MAX_FILE_BYTES, Mode, Monitor, Options, Updated, acquire_lock, read_if_unchanged, update,
};
use graphflow_store::{FileRow, Location};

use crate::background::Background;
use crate::config::{self, Config};
use crate::reports::{IndexReport, Inspection};
use crate::vectors::Vectors;
use crate::{notice, root};

/// How often an operation starts over when a file changes under it.
const ATTEMPTS: usize = 4;

/// The flags that apply to any project.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub store: Option<PathBuf>,
    pub config: Option<PathBuf>,
}

/// It holds no cached config, so each operation sees the disk as it is.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    root: PathBuf,
    settings: Settings,
    memo: Memo,
    pub vectors: Vectors,
    pub background: OnceLock<Background>,
}

/// How current the index must be for an operation.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Freshness {
    AsConfigured,
    Updated(Mode),
}

/// What an operation works with.
pub(crate) struct Current<'c> {
    pub config: &'c Config,
    pub location: &'c Location,
    pub updated: &'c Updated,
    pub view: View<'c>,
}

impl Workspace {
    /// `root` comes from one of the functions in [`root`].
    pub fn new(root: PathBuf, settings: Settings) -> Workspace {
        let (memo, vectors, background) = Default::default();
        Workspace { shared: Arc::new(Shared { root, settings, memo, vectors, background }) }
    }

    pub fn root(&self) -> &Path {
        &self.shared.root
    }

    /// Fails if a config that was asked for by name is broken.
    pub fn config(&self) -> Result<Config> {
        config::load(&self.shared.root, self.shared.settings.config.as_deref())
    }

    pub fn index(&self, mode: Mode, monitor: &dyn Monitor) -> Result<IndexReport> {
        let started = Instant::now();
        self.with_current(Freshness::Updated(mode), monitor, |current| {
            Ok(IndexReport::of(current, mode, started.elapsed())?)
        })
    }

    /// Lists at most `limit` paths for each reason, and as many problems.
    pub fn inspect(&self, limit: usize, monitor: &dyn Monitor) -> Result<Inspection> {
        self.with_current(Freshness::AsConfigured, monitor, |current| {
            Ok(Inspection::of(current, &self.shared.root, limit)?)
        })
    }

    /// Runs `operation` on an up-to-date index, and then lets the vectors catch up.
    pub(crate) fn with_current<T>(
        &self,
        freshness: Freshness,
        monitor: &dyn Monitor,
        operation: impl Fn(&Current) -> Result<T>,
    ) -> Result<T> {
        let result = self.with_index(freshness, monitor, operation);
        self.shared.background.get().inspect(|background| background.embed_soon());
        result
    }

    /// A damaged index is rebuilt on the way.
    pub(crate) fn with_index<T>(
        &self,
        freshness: Freshness,
        monitor: &dyn Monitor,
        operation: impl Fn(&Current) -> Result<T>,
    ) -> Result<T> {
        let config = self.config()?;
        let (options, location) = (self.options(&config), self.location(&config)?);
        let read = |file: &FileRow| read_if_unchanged(&self.shared.root, &file.path, file.hash);
        let mode = match freshness {
            Freshness::Updated(mode) => mode,
            Freshness::AsConfigured => Mode::Refresh,
        };
        let attempt = || {
            let updated = update(&options, &location, mode, monitor)?;
            monitor.finished();
            updated.warnings.iter().cloned().for_each(notice);
            let view = View::new(&updated.store, &self.shared.memo, &read)?;

            operation(&Current { config: &config, location: &location, updated: &updated, view })
        };
        for _ in 1..ATTEMPTS {
            let version = location.version();
            match attempt() {
                // Another process deleted a damaged index under this one.
                Err(error) if store_error(&error).is_some() && location.version() != version => {}
                Err(error)
                    if matches!(store_error(&error), Some(graphflow_store::Error::Damaged(_))) =>
                {
                    tracing::warn!("{error}; rebuilding it");
                    location.discard(version, &acquire_lock(&location, monitor)?)?;
                }
                Err(error)
                    if matches!(error.downcast_ref(), Some(graphflow_context::Error::Stale(_))) => {
                }
                result => return result,
            }
        }
        attempt()
    }

    fn options(&self, config: &Config) -> Options {
        let policy = &config.graph_policy;
        Options {
            root: self.shared.root.clone(),
            include: policy.include.clone(),
            exclude: policy.exclude.clone(),
            extensions: policy.include_extensions.clone(),
            max_file_bytes: policy.max_file_bytes.min(MAX_FILE_BYTES),
        }
    }

    pub(crate) fn location(&self, config: &Config) -> Result<Location> {
        let chosen =
            match (&self.shared.settings.store, config.graph_policy.graph_store_path.as_str()) {
                (Some(store), _) => std::path::absolute(store)?,
                (None, "") => {
                    return Ok(Location {
                        file: self.shared.root.join(".graphflow/index.db"),
                        is_default: true,
                    });
                }
                (None, configured) => PathBuf::from(configured),
            };
        let file = root::resolve(&self.shared.root, &chosen);
        Ok(Location {
            file: file.with_context(|| {
                format!("{} cannot hold the index; choose another file", chosen.display())
            })?,
            is_default: false,
        })
    }

    /// A path or an anchor as the index writes it: an absolute one inside the root is made relative.
    pub(crate) fn relative(&self, path: &str) -> String {
        match Path::new(path).strip_prefix(&self.shared.root) {
            Ok(inside) => {
                format!("./{}", inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
            }
            Err(_) => path.to_owned(),
        }
    }
}

fn store_error(error: &anyhow::Error) -> Option<&graphflow_store::Error> {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(graphflow_index::Error::Store(error)), _)
        | (_, Some(graphflow_context::Error::Store(error))) => Some(error),
        _ => error.downcast_ref(),
    }
}
