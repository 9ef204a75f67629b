//! One project, and all that a process keeps of it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::Result;
use graphflow_context::Memo;
use graphflow_index::{Indexer, Mode, Monitor};
use parking_lot::ReentrantMutex;

use crate::background::Background;
use crate::config::{self, Config};
use crate::current::Purpose;
use crate::joint::Joint;
use crate::learning::Learning;
use crate::models::Models;
use crate::reports::{IndexReport, Inspection};
use crate::runs::Connections;
use crate::team::{OwnGraph, OwnIdentity};
use crate::vectors::Vectors;
use crate::viewing::FileLinks;
use crate::{notice, root};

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
}

/// It holds no cached config, so each operation sees the disk as it is.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) shared: Arc<Shared>,
}

#[derive(Default)]
pub(crate) struct Shared {
    root: PathBuf,
    /// The project that was found. Its config may have named another root.
    config_root: PathBuf,
    settings: Settings,
    pub indexer: Indexer,
    pub memo: Memo,
    pub vectors: Vectors,
    pub models: Models,
    pub learning: Learning,
    pub background: OnceLock<Background>,
    pub connections: Connections,
    pub file_links: FileLinks,
    pub own_graph: OwnGraph,
    pub own_identity: OwnIdentity,
    pub joint: Arc<Joint>,
    /// An index in memory has one connection, so operations take turns.
    pub turn: ReentrantMutex<()>,
}

impl Workspace {
    /// `root` comes from one of the functions in [`root`].
    pub fn new(root: PathBuf, settings: Settings) -> Workspace {
        Workspace::at(root.clone(), root, settings, Arc::default())
    }

    /// For a root that nobody named, which `graphPolicy.workspaceRoot` can replace.
    pub fn found(root: PathBuf, settings: Settings) -> Workspace {
        let config = config::load(&root, settings.config.as_deref(), None);
        let named = config.map(|config| config.graph_policy.workspace_root).unwrap_or_default();
        let other = root::explicit(&root.join(named))
            .map_err(|error| notice(format!("graphPolicy.workspaceRoot has no effect: {error:#}")));
        Workspace::at(other.unwrap_or(root.clone()), root, settings, Arc::default())
    }

    pub(crate) fn at(
        root: PathBuf,
        config_root: PathBuf,
        settings: Settings,
        joint: Arc<Joint>,
    ) -> Workspace {
        Workspace {
            shared: Arc::new(Shared { root, config_root, settings, joint, ..Shared::default() }),
        }
    }

    /// The same project, with nothing of it in memory.
    pub fn reopened(&self) -> Workspace {
        self.with_settings(self.settings().clone())
    }

    fn with_settings(&self, settings: Settings) -> Workspace {
        let Shared { root, config_root, joint, .. } = &*self.shared;
        Workspace::at(root.clone(), config_root.clone(), settings, joint.clone())
    }

    /// The same project, with the config that a tool call names.
    pub fn with_called_config(&self, path: &Path) -> Result<Workspace> {
        let Shared { config_root, settings, .. } = &*self.shared;
        anyhow::ensure!(
            !settings.is_remote && !self.is_joint(),
            "this server takes no `configPath`"
        );
        let called_config = config::called_file(config_root, settings.config.as_deref(), path)?;
        Ok(match called_config {
            None => self.clone(),
            Some(_) => self.with_settings(Settings { called_config, ..settings.clone() }),
        })
    }

    pub fn config_root(&self) -> &Path {
        &self.shared.config_root
    }

    pub fn root(&self) -> &Path {
        &self.shared.root
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn config(&self) -> Result<Config> {
        let Settings { config, called_config, .. } = &self.shared.settings;
        match self.is_joint() {
            true => config::load_own(config.as_deref()),
            false => {
                config::load(&self.shared.config_root, config.as_deref(), called_config.as_deref())
            }
        }
    }

    pub fn index(&self, mode: Mode, monitor: &dyn Monitor) -> Result<IndexReport> {
        let started = Instant::now();
        self.with_current(Purpose::Index(mode), monitor, |current| {
            Ok(IndexReport::of(current, mode, started.elapsed())?)
        })
    }

    /// Also does the slower work that follows the index. A server leaves models' work to its background.
    pub fn index_all(&self, mode: Mode, monitor: &dyn Monitor) -> Result<IndexReport> {
        let mut report = self.index(mode, monitor)?;
        report.history = self.read_history()?;
        self.sync_if_set(monitor)?;
        if !self.is_resident() {
            match self.embed(monitor) {
                Ok(count) => report.embedded_symbols = count,
                Err(error) => report.embedding_problem = Some(format!("{error:#}")),
            }
            report.enriched_count = self.enrich_after_index(monitor)?;
        }
        Ok(report)
    }

    /// Lists at most `limit` paths for each reason, and as many problems.
    pub fn inspect(&self, limit: usize, monitor: &dyn Monitor) -> Result<Inspection> {
        self.with_current(Purpose::Inspection, monitor, |current| {
            let history = self.history_report(current.config, current.location);
            Ok(Inspection::of(current, &self.shared.root, history, limit)?)
        })
    }

    /// A path or an anchor as the index writes it: an absolute one inside the root is made relative.
    pub(crate) fn relative(&self, path: &str) -> String {
        match Path::new(path).strip_prefix(&self.shared.root) {
            Ok(inside) => {
                format!("./{}", inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
            }
            Err(_) => path.replace(std::path::MAIN_SEPARATOR, "/"),
        }
    }
}
