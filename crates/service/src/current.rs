//! The step that every operation starts with: making the index current.

use std::path::Path;

use anyhow::Result;
use graphflow_context::View;
use graphflow_index::{
    Job, MAX_FILE_BYTES, Mode, Monitor, Options, Updated, Watching, acquire_lock, read_if_unchanged,
};
use graphflow_store::{FileRow, Location};

use crate::config::Config;
use crate::learning::Learned;
use crate::models::summaries;
use crate::{Workspace, notice};

/// How often an operation starts over when a file changes under it.
const ATTEMPTS: usize = 8;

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
        let is_question = matches!(purpose, Purpose::Question | Purpose::Run);
        match self.is_resident() {
            _ if !is_question => {}
            true => self.exchange_with_repositories(),
            false => self.sync_if_due_with(&config),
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
                kept.or_else(|| read_if_unchanged(self.root(), file))
            };
            let is_cancelled = || monitor.is_cancelled();
            let mut view = View::new(&updated.store, &self.shared.memo, &read)?;
            if matches!(purpose, Purpose::Question) {
                view.is_cancelled = &is_cancelled;
            }
            self.mirror(&view, &config, &location, purpose);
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
