//! The step that every operation starts with: making the index current.

use std::path::Path;

use graphflow_config::Config;
use graphflow_error::{ErrorKind, Result};
use graphflow_host::{Current, Host, Operation, Purpose};
use graphflow_index::{
    Edges, IndexedTree, Job, MAX_FILE_BYTES, Mode, Options, Updated, Watching, acquire_lock,
};
use graphflow_learn::{HistoryReader, Learned};
use graphflow_llm_tasks::summaries;
use graphflow_monitor::{Monitor, notice};
use graphflow_snapshot::Snapshot;
use graphflow_store::Location;

use crate::Workspace;

/// How often an operation starts over when a file changes under it.
const ATTEMPTS: usize = 8;
const NO_EDGES_YET: &str = "the first index is still resolving edges, so this answer comes from the text alone and names no callers or callees; walks, plans and `apply` wait for them";

impl Workspace {
    /// A damaged index is rebuilt on the way.
    pub(crate) fn run_on_index(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        operation: Operation,
    ) -> Result<()> {
        let config = self.config()?;
        let is_question = matches!(purpose, Purpose::Question | Purpose::Search | Purpose::Run);
        match self.is_resident() {
            _ if !is_question => {}
            true => self.team().exchange_with_repositories(),
            false => self.team().sync_if_due_with(&config),
        }
        let (options, storage) = (self.options(&config)?, self.storage(&config)?);
        let location = storage.location.clone();
        if self.settings().may_write()
            && graphflow_planner::journal(self.root(), &location).recover()?
        {
            notice(
                "a change was cut short while it was written, and has been taken back".to_owned(),
            );
        }
        let (policy, background) = (&config.graph_policy, self.shared.background.get());
        let _turn = location.is_in_memory.then(|| self.shared.turn.lock());
        let watcher = background
            .filter(|one| !location.is_in_memory && (one.must_watch || policy.auto_index_on_save));
        let mode = match purpose {
            Purpose::Index(mode, _) => mode,
            Purpose::Continuation => Mode::Keep,
            Purpose::Question | Purpose::Search if !policy.auto_index_on_preview => Mode::Keep,
            Purpose::Run if !policy.auto_index_on_run => Mode::Keep,
            Purpose::Question | Purpose::Search | Purpose::Run | Purpose::Inspection => {
                Mode::Follow
            }
        };
        let on_change = watcher.map(|background| &background.on_change);
        let scip = if let Purpose::Index(_, scip) = purpose { scip } else { None };
        let edges = match (purpose, background) {
            (Purpose::Search, Some(_)) => Edges::Deferred,
            (Purpose::Search, None) => Edges::Optional,
            _ => Edges::Needed,
        };
        let mut job =
            Job { options: &options, location: &location, mode, on_change, monitor, scip, edges };

        let mut attempt = |job: &Job| {
            let updated = self.update(job, purpose)?;
            monitor.finished();
            let disk = IndexedTree { options: &options, updated: &updated, location: &location };
            let is_cancelled = || monitor.is_cancelled();
            let mut snapshot = Snapshot::new(&updated.store, &self.shared.cache, &disk)?;
            if matches!(purpose, Purpose::Question | Purpose::Search) {
                snapshot.is_cancelled = &is_cancelled;
            }
            if updated.has_edges() {
                self.compat().mirror(&snapshot, &config, &location, purpose);
            } else {
                notice(NO_EDGES_YET.to_owned());
                background.iter().for_each(|background| _ = background.on_change.try_send(()));
            }
            let memory = is_question.then(|| storage.open_if_free()).flatten();
            let summaries = memory.as_ref().and_then(|memory| summaries(&config, &memory.memory));
            let is_first = updated.work.read >= snapshot.catalog.files.len();
            let learned = is_question
                .then(|| {
                    let memory = memory.as_ref().map(|cached| &cached.memory);
                    Learned::new(&self.history(&config, &location), memory, is_first)
                })
                .flatten();
            snapshot.learned = learned.as_ref().map(|learned| learned as _);
            snapshot.summaries = summaries.as_ref().map(|stored| stored as _);
            let current = Current {
                config: &config,
                location: &location,
                updated: &updated,
                snapshot,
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
            let error = match attempt(&job) {
                Err(error) => error,
                done => return done,
            };
            match error.kind() {
                // Another process deleted a damaged index under this one.
                ErrorKind::Store | ErrorKind::DamagedIndex if location.version() != version => {}
                ErrorKind::DamagedIndex => {
                    self.shared.indexer.discard(
                        &location,
                        version,
                        &acquire_lock(&location, monitor)?,
                    )?;
                    tracing::warn!("{error}; rebuilding it");
                }
                ErrorKind::Stale => job.mode = Mode::Refresh,
                _ => return Err(error),
            }
        }
        attempt(&job)
    }

    /// Makes the next update start from an index that [`Self::save_index`] wrote.
    pub fn start_index_from(&self, file: &Path, monitor: &dyn Monitor) -> Result<()> {
        let config = self.config()?;
        let (options, storage) = (self.options(&config)?, self.storage(&config)?);
        let (options, location, mode) = (&options, &storage.location, Mode::Refresh);
        let job = Job {
            options,
            location,
            mode,
            on_change: None,
            monitor,
            scip: None,
            edges: Edges::Needed,
        };
        if !self.shared.indexer.start_from(file, &job)? {
            notice(format!(
                "{} is from a build that indexes differently, so it was not used",
                file.display()
            ));
        }
        Ok(())
    }

    pub fn save_index(&self, file: &Path, monitor: &dyn Monitor) -> Result<()> {
        self.host().with_current(Purpose::Continuation, monitor, |current| {
            Ok(graphflow_index::save(current.snapshot.store, file)?)
        })
    }

    /// Where the index cannot be written, it still answers questions.
    fn update(&self, job: &Job, purpose: Purpose) -> Result<Updated> {
        let indexer = &self.shared.indexer;
        let updated = match indexer.update(job) {
            Err(graphflow_index::Error::Store(error))
                if error.stops_only_writing() && !matches!(purpose, Purpose::Index(..)) =>
            {
                let Some(copy) = indexer.update_copy(job)? else { return Err(error.into()) };
                notice(format!("{error}. Until then, each question updates a copy in memory"));
                copy
            }
            updated => updated?,
        };
        if let Some(catalog) = &updated.work.catalog {
            self.shared.cache.keep_catalog(updated.store.generation()?, catalog.clone());
        }
        updated.warnings.iter().cloned().for_each(notice);
        if let Watching::Failed { cause } = &updated.watching {
            notice(format!("changes cannot be watched, so the files are listed instead: {cause}"));
        }
        Ok(updated)
    }

    pub(crate) fn history<'h>(
        &'h self,
        config: &'h Config,
        location: &'h Location,
    ) -> HistoryReader<'h> {
        HistoryReader {
            root: self.root(),
            config,
            location,
            cache: &self.shared.learning,
            is_resident: self.is_resident(),
        }
    }

    fn options(&self, config: &Config) -> Result<Options> {
        let (policy, graph_file) = (&config.graph_policy, self.graph_file(config));
        let graph_file = graph_file.as_deref().and_then(|file| file.strip_prefix(self.root()).ok());
        Ok(Options {
            members: self.members()?,
            root: self.root().to_owned(),
            include: policy.include.clone(),
            exclude: policy.exclude.iter().cloned().chain(graph_file.map(as_pattern)).collect(),
            extensions: policy.include_extensions.clone(),
            max_file_bytes: policy.max_file_bytes.min(MAX_FILE_BYTES),
        })
    }
}

/// The `.gitignore` pattern for just this path.
fn as_pattern(path: &Path) -> String {
    let escaped = |c: char| if "*?[]{}\\".contains(c) { format!("\\{c}") } else { c.to_string() };
    path.iter()
        .map(|part| format!("/{}", part.to_string_lossy().chars().map(escaped).collect::<String>()))
        .collect()
}
