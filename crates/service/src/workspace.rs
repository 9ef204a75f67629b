//! One project, and all that a process keeps of it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use graphflow_config::Config;
use graphflow_error::Result;
use graphflow_host::{Host, Purpose, Settings};
use graphflow_index::{Indexer, Mode};
use graphflow_learn::LearningCache;
use graphflow_llm_tasks::ModelCache;
use graphflow_monitor::{Monitor, notice};
use graphflow_snapshot::QueryCache;
use graphflow_state::Connections;
use graphflow_team::TeamCache;
use graphflow_vectors::VectorCache;
use parking_lot::ReentrantMutex;

use crate::background::Background;
use crate::multi_repo::MultiRepo;
use crate::reports::{IndexReport, Inspection, UnresolvedImport};
use crate::root;
use crate::viewer::ViewerCache;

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
    pub cache: QueryCache,
    pub vectors: Arc<VectorCache>,
    pub models: Arc<ModelCache>,
    pub learning: Arc<LearningCache>,
    pub team: Arc<TeamCache>,
    pub background: OnceLock<Background>,
    pub connections: Connections,
    pub viewer: ViewerCache,

    pub multi_repo: Arc<MultiRepo>,
    /// An index in memory has one connection, so operations take turns.
    pub turn: ReentrantMutex<()>,
}

impl Shared {
    /// Drops what is quick to read again.
    pub fn release(&self) {
        self.indexer.release();
        self.cache.release();
        rayon::broadcast(|_| self.release_thread());
        self.release_thread();
    }

    pub fn release_thread(&self) {
        graphflow_text::forget_words();
        self.settings.release_memory.inspect(|release| release());
    }
}

impl Workspace {
    /// `root` comes from one of the functions in [`root`].
    pub fn new(root: PathBuf, settings: Settings) -> Workspace {
        Workspace::at(root.clone(), root, settings, Arc::default())
    }

    /// For a root that nobody named, which `graphPolicy.workspaceRoot` can replace.
    pub fn found(root: PathBuf, settings: Settings) -> Workspace {
        let config = graphflow_config::load(&root, settings.config.as_deref(), None);
        let named = config.map(|config| config.graph_policy.workspace_root).unwrap_or_default();
        let other = root::explicit(&root.join(named))
            .map_err(|error| notice(format!("graphPolicy.workspaceRoot has no effect: {error:#}")));
        Workspace::at(other.unwrap_or(root.clone()), root, settings, Arc::default())
    }

    pub(crate) fn at(
        root: PathBuf,
        config_root: PathBuf,
        settings: Settings,
        multi_repo: Arc<MultiRepo>,
    ) -> Workspace {
        Workspace {
            shared: Arc::new(Shared {
                root,
                config_root,
                settings,
                multi_repo,
                ..Shared::default()
            }),
        }
    }

    /// The same project, with nothing of it in memory.
    pub fn reopened(&self) -> Workspace {
        self.with_settings(self.settings().clone())
    }

    pub fn with_settings(&self, settings: Settings) -> Workspace {
        let Shared { root, config_root, multi_repo, .. } = &*self.shared;
        Workspace::at(root.clone(), config_root.clone(), settings, multi_repo.clone())
    }

    /// The same project, with the config that a tool call names.
    pub fn with_called_config(&self, path: &Path) -> Result<Workspace> {
        let Shared { config_root, settings, .. } = &*self.shared;
        graphflow_error::ensure!(
            !settings.is_remote && !self.host().is_multi_repo(),
            "this server takes no `configPath`"
        );
        let called_config =
            graphflow_config::called_file(config_root, settings.config.as_deref(), path)?;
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
        match self.host().is_multi_repo() {
            true => graphflow_config::load_own(config.as_deref()),
            false => graphflow_config::load(
                &self.shared.config_root,
                config.as_deref(),
                called_config.as_deref(),
            ),
        }
    }

    pub fn index(&self, mode: Mode, monitor: &dyn Monitor) -> Result<IndexReport> {
        self.index_with(mode, None, monitor)
    }

    /// Also lays the SCIP index at `scip` over the edges.
    fn index_with(
        &self,
        mode: Mode,
        scip: Option<&Path>,
        monitor: &dyn Monitor,
    ) -> Result<IndexReport> {
        let started = Instant::now();
        self.host().with_current(Purpose::Index(mode, scip), monitor, |current| {
            Ok(IndexReport::of(current, mode, started.elapsed())?)
        })
    }

    /// Also does the slower work that follows the index. A server leaves models' work to its background.
    pub fn index_all(
        &self,
        mode: Mode,
        scip: Option<&Path>,
        monitor: &dyn Monitor,
    ) -> Result<IndexReport> {
        let mut report = self.index_with(mode, scip, monitor)?;
        report.history = self.learning().read_history()?;
        self.team().sync_if_set(monitor)?;
        if !self.is_resident() {
            match self.vectors().embed(monitor) {
                Ok(count) => report.embedded_symbols = count,
                Err(error) => report.embedding_problem = Some(format!("{error:#}")),
            }
            report.enriched_count = self.models().enrich_after_index(monitor)?;
        }
        Ok(report)
    }

    /// Each as `path:line specifier`. Empty if there is no index yet, since this builds none.
    pub fn unresolved_imports(&self, monitor: &dyn Monitor) -> Result<Vec<String>> {
        if !self.storage(&self.config()?)?.location.file.is_file() {
            return Ok(Vec::new());
        }
        self.host().with_current(Purpose::Inspection, monitor, |current| {
            Ok(UnresolvedImport::all(current)?.iter().map(ToString::to_string).collect())
        })
    }

    /// Lists at most `limit` paths for each reason, and as many problems.
    pub fn inspect(&self, limit: usize, monitor: &dyn Monitor) -> Result<Inspection> {
        self.host().with_current(Purpose::Inspection, monitor, |current| {
            let history = self.history(current.config, current.location).report();
            Ok(Inspection::of(current, &self.shared.root, history, limit)?)
        })
    }
}
