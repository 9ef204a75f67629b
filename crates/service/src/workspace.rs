//! One project, and the step that every operation starts with: making its index current.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::Result;
use graphflow_context::{Memo, View};
use graphflow_index::{
    Indexer, Job, MAX_FILE_BYTES, Mode, Monitor, Options, Updated, Watching, acquire_lock,
    read_if_unchanged,
};
use graphflow_store::{FileRow, Location};
use parking_lot::ReentrantMutex;

use crate::background::Background;
use crate::config::{self, Config};
use crate::learning::{Learned, Learning};
use crate::models::{Models, summaries};
use crate::reports::{IndexReport, Inspection};
use crate::runs::Connections;
use crate::team::OwnGraph;
use crate::vectors::Vectors;
use crate::viewing::FileLinks;
use crate::{notice, root};

/// How often an operation starts over when a file changes under it.
const ATTEMPTS: usize = 8;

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
    /// The repositories of a [joint](Workspace::joint) workspace.
    pub members: Vec<PathBuf>,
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
    memo: Memo,
    pub vectors: Vectors,
    pub models: Models,
    pub learning: Learning,
    pub background: OnceLock<Background>,
    pub connections: Connections,
    pub file_links: FileLinks,
    pub own_graph: OwnGraph,
    /// An index in memory has one connection, so operations take turns.
    turn: ReentrantMutex<()>,
}

/// What an operation needs the index for, which decides how current it must be.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Purpose {
    Question,
    Run,
    Inspection,
    /// To go on with work for which the index was just made current.
    Continuation,
    Index(Mode),
}

/// What an operation works with.
pub(crate) struct Current<'c> {
    pub config: &'c Config,
    pub location: &'c Location,
    pub updated: &'c Updated,
    pub view: View<'c>,
    /// `None` if it is off, or the operation has no use for it.
    pub learned: Option<&'c Learned<'c>>,
}

impl Workspace {
    /// `root` comes from one of the functions in [`root`].
    pub fn new(root: PathBuf, settings: Settings) -> Workspace {
        Workspace::at(root.clone(), root, settings)
    }

    /// For a root that nobody named, which `graphPolicy.workspaceRoot` can replace.
    pub fn found(root: PathBuf, settings: Settings) -> Workspace {
        let config = config::load(&root, settings.config.as_deref(), None);
        let named = config.map(|config| config.graph_policy.workspace_root).unwrap_or_default();
        let other = root::explicit(&root.join(named))
            .map_err(|error| notice(format!("graphPolicy.workspaceRoot has no effect: {error:#}")));
        Workspace::at(other.unwrap_or(root.clone()), root, settings)
    }

    fn at(root: PathBuf, config_root: PathBuf, settings: Settings) -> Workspace {
        Workspace { shared: Arc::new(Shared { root, config_root, settings, ..Shared::default() }) }
    }

    /// The same project, with the config that a tool call names.
    pub fn with_called_config(&self, path: &Path) -> Result<Workspace> {
        let Shared { root, config_root, settings, .. } = &*self.shared;
        anyhow::ensure!(
            !settings.is_remote && settings.members.is_empty(),
            "this server takes no `configPath`"
        );
        let called_config = config::called_file(config_root, settings.config.as_deref(), path)?;
        Ok(match called_config {
            None => self.clone(),
            Some(_) => Workspace::at(
                root.clone(),
                config_root.clone(),
                Settings { called_config, ..settings.clone() },
            ),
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

    /// Fails if a config that was asked for by name is broken.
    pub fn config(&self) -> Result<Config> {
        let Settings { config, called_config, members, .. } = &self.shared.settings;
        match members.is_empty() {
            true => {
                config::load(&self.shared.config_root, config.as_deref(), called_config.as_deref())
            }
            false => config::load_own(config.as_deref()),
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
            report.embedded_symbols = self.embed(monitor)?;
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

    /// Runs `operation` on an up-to-date index, and then lets history, vectors and summaries catch up.
    pub(crate) fn with_current<T>(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        operation: impl Fn(&Current) -> Result<T>,
    ) -> Result<T> {
        let result = self.with_index(purpose, monitor, operation);
        self.shared.background.get().inspect(|background| background.catch_up_soon());
        result
    }

    /// A damaged index is rebuilt on the way.
    pub(crate) fn with_index<T>(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        operation: impl Fn(&Current) -> Result<T>,
    ) -> Result<T> {
        let config = self.config()?;
        if matches!(purpose, Purpose::Question | Purpose::Run)
            && !self.is_resident()
            && self.has_team(&config)
        {
            self.sync_if_due();
        }
        let (options, location) = (self.options(&config)?, self.location(&config)?);
        let (policy, background) = (&config.graph_policy, self.shared.background.get());
        let _turn = location.is_in_memory.then(|| self.shared.turn.lock());
        let watcher = background
            .filter(|one| !location.is_in_memory && (one.must_watch || policy.auto_index_on_save));
        let mode = match purpose {
            Purpose::Index(mode) => mode,
            Purpose::Continuation => Mode::Keep,
            Purpose::Question if !policy.auto_index_on_preview => Mode::Keep,
            Purpose::Run if !policy.auto_index_on_run => Mode::Keep,
            Purpose::Question | Purpose::Run | Purpose::Inspection => Mode::Follow,
        };
        let bell = watcher.map(|background| &background.bell);
        let mut job = Job { options: &options, location: &location, mode, bell, monitor };

        let attempt = |job: &Job| {
            let updated = self.update(job, purpose)?;
            monitor.finished();
            let read = |file: &FileRow| {
                let kept = updated.work.texts.get(&file.path).cloned();
                kept.or_else(|| read_if_unchanged(&self.shared.root, &file.path, file.hash))
            };
            let mut view = View::new(&updated.store, &self.shared.memo, &read)?;
            self.mirror(&view, &config, &location, purpose);
            let is_question = matches!(purpose, Purpose::Question | Purpose::Run);
            let memory = is_question.then(|| self.memory_if_free(&config)).flatten();
            let summaries = memory.as_ref().and_then(|memory| summaries(&config, &memory.0));
            let is_first = updated.work.read >= view.catalog.files.len();
            let learned = is_question
                .then(|| {
                    self.learned(
                        &config,
                        &location,
                        memory.as_ref().map(|memory| &memory.0),
                        is_first,
                    )
                })
                .flatten();
            view.past = learned.as_ref().map(|learned| learned as _);
            view.summaries = summaries.as_ref().map(|stored| stored as _);
            let current = Current {
                config: &config,
                location: &location,
                updated: &updated,
                view,
                learned: learned.as_ref(),
            };
            let done = operation(&current);
            drop(current);
            drop(learned);
            memory.into_iter().for_each(|memory| self.shared.connections.keep(memory));
            if done.is_ok() || location.is_in_memory {
                self.shared.indexer.keep(updated.store, &location);
            }
            done
        };
        for _ in 1..ATTEMPTS {
            let version = location.version();
            let error: anyhow::Error = match attempt(&job) {
                Err(error) => error,
                done => return done,
            };
            match store_error(&error) {
                // Another process deleted a damaged index under this one.
                Some(_) if location.version() != version => {}
                Some(graphflow_store::Error::Damaged(_)) => {
                    location.discard(version, &acquire_lock(&location, monitor)?)?;
                    tracing::warn!("{error}; rebuilding it");
                }
                _ if matches!(context_error(&error), Some(graphflow_context::Error::Stale(_))) => {
                    job.mode = Mode::Refresh;
                }
                _ => return Err(error),
            }
        }
        attempt(&job)
    }

    /// Where the index cannot be written, it still answers questions.
    fn update(&self, job: &Job, purpose: Purpose) -> Result<Updated> {
        let indexer = &self.shared.indexer;
        let updated = match indexer.update(job) {
            Err(graphflow_index::Error::Store(error))
                if error.stops_only_writing() && !matches!(purpose, Purpose::Index(_)) =>
            {
                let Some(copy) = indexer.update_copy(job)? else { return Err(error.into()) };
                notice(format!("{error}. Until then, each question updates a copy in memory"));
                copy
            }
            updated => updated?,
        };
        updated.warnings.iter().cloned().for_each(notice);
        if let Watching::Failed { cause } = &updated.watching {
            notice(format!("changes cannot be watched, so the files are listed instead: {cause}"));
        }
        Ok(updated)
    }

    fn options(&self, config: &Config) -> Result<Options> {
        let (policy, graph_file) = (&config.graph_policy, self.graph_file(config));
        let graph_file = graph_file.as_deref().and_then(|file| file.strip_prefix(self.root()).ok());
        Ok(Options {
            members: self.members()?,
            root: self.shared.root.clone(),
            include: policy.include.clone(),
            exclude: policy.exclude.iter().cloned().chain(graph_file.map(as_pattern)).collect(),
            extensions: policy.include_extensions.clone(),
            max_file_bytes: policy.max_file_bytes.min(MAX_FILE_BYTES),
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

/// The `.gitignore` pattern for just this path.
fn as_pattern(path: &Path) -> String {
    let escaped = |c: char| if "*?[]{}\\".contains(c) { format!("\\{c}") } else { c.to_string() };
    path.iter()
        .map(|part| format!("/{}", part.to_string_lossy().chars().map(escaped).collect::<String>()))
        .collect()
}

fn context_error(error: &anyhow::Error) -> Option<&graphflow_context::Error> {
    match error.downcast_ref() {
        Some(graphflow_plan::Error::Context(error)) => Some(error),
        _ => error.downcast_ref(),
    }
}

fn store_error(error: &anyhow::Error) -> Option<&graphflow_store::Error> {
    match (error.downcast_ref(), context_error(error)) {
        (Some(graphflow_index::Error::Store(error)), _)
        | (_, Some(graphflow_context::Error::Store(error))) => Some(error),
        _ => error.downcast_ref(),
    }
}
