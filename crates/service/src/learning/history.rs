//! When git's history is read, and how much of it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;
use graphflow_index::{FORMAT, Repository};
use graphflow_learn::{History, Reading};
use graphflow_store::Location;
use serde::Serialize;

use crate::config::Config;
use crate::{Workspace, notice};

const MAX_COMMITS: usize = 50_000;
/// A question catches up on this much, once each time that HEAD moves.
const QUESTIONS_COMMITS: usize = 500;
const QUESTIONS_TIMEOUT: Duration = Duration::from_secs(1);
const FULL_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Default, Serialize)]
pub struct HistoryReport {
    commits: usize,
    unread: usize,
    problem: Option<String>,
}

fn cache_at(location: &Location) -> Option<PathBuf> {
    (!location.is_in_memory).then(|| location.history())
}

impl Workspace {
    /// `None` with no git, or with history off.
    fn reading<'r>(&'r self, config: &Config, cache: Option<&'r Path>) -> Option<Reading<'r>> {
        let (root, policy) = (self.root(), &config.learning_policy);
        let max_commits = Some(policy.max_commits.min(MAX_COMMITS))
            .filter(|&most| most > 0 && policy.enable_flywheel)?;
        let repository = root.ancestors().find_map(Repository::at)?;
        Some(Reading {
            root,
            is_top: repository.top == root,
            cache,
            format: FORMAT,
            stamp: repository.head_stamp()
                ^ max_commits as i64
                ^ graphflow_text::content_hash(root.as_os_str().as_encoded_bytes()),
            max_commits,
            max_new_commits: usize::MAX,
            timeout: FULL_TIMEOUT,
        })
    }

    /// The latest that this process or any other has read.
    fn known_history(&self, reading: &Reading) -> Option<Arc<History>> {
        let mut kept = self.shared.learning.history.lock();
        if kept.as_ref().is_none_or(|history| history.stamp != reading.stamp) {
            *kept = reading
                .cache
                .and_then(|cache| History::load(cache, FORMAT))
                .map(Arc::new)
                .or(kept.take());
        }
        kept.clone()
    }

    fn catch_up(&self, reading: &Reading) -> Arc<History> {
        let (history, saved) = History::catch_up(reading);
        saved.unwrap_or_else(|error| tracing::info!("{error:#}"));
        self.shared.learning.history.lock().insert(Arc::new(history)).clone()
    }

    /// For a question. `is_first` says that the index was made for it, which is wait enough.
    pub(super) fn history(
        &self,
        config: &Config,
        location: &Location,
        is_first: bool,
    ) -> Option<Arc<History>> {
        let cache = cache_at(location);
        let reading = self.reading(config, cache.as_deref())?;
        let has_put_off = &self.shared.learning.has_put_off_history;
        match self.known_history(&reading) {
            Some(history) if history.stamp == reading.stamp => Some(history),
            None if self.is_resident()
                || has_put_off.fetch_or(is_first, Ordering::Relaxed)
                || is_first =>
            {
                None
            }
            _ => Some(self.catch_up(&Reading {
                max_new_commits: QUESTIONS_COMMITS,
                timeout: QUESTIONS_TIMEOUT,
                ..reading
            })),
        }
    }

    /// Reads all that is unread. A server does not try again where git has failed at this HEAD.
    pub fn read_history(&self) -> Result<HistoryReport> {
        let config = self.config()?;
        let cache = cache_at(&self.location(&config)?);
        let Some(reading) = self.reading(&config, cache.as_deref()) else {
            return Ok(HistoryReport::default());
        };
        let is_done = |history: &Arc<History>| match &history.problem {
            None => history.unread == 0,
            Some(_) => self.is_resident() && history.timeout >= reading.timeout,
        };
        let known = self
            .known_history(&reading)
            .filter(|history| history.stamp == reading.stamp)
            .filter(is_done);
        let history = known.unwrap_or_else(|| self.catch_up(&reading));
        history
            .problem
            .iter()
            .for_each(|problem| notice(format!("git's history is not read in full: {problem}")));
        Ok(HistoryReport::of(Some(&history)))
    }

    /// It reads nothing from git.
    pub(crate) fn history_report(&self, config: &Config, location: &Location) -> HistoryReport {
        let cache = cache_at(location);
        HistoryReport::of(
            self.reading(config, cache.as_deref())
                .and_then(|reading| self.known_history(&reading))
                .as_deref(),
        )
    }
}

impl HistoryReport {
    fn of(history: Option<&History>) -> HistoryReport {
        let report = |history: &History| HistoryReport {
            commits: history.commits,
            unread: history.unread,
            problem: history.problem.clone(),
        };
        history.map(report).unwrap_or_default()
    }
}

/// Nothing, or a line break and a line.
impl fmt::Display for HistoryReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let commits = crate::counted(self.commits, "commit");
        match (&self.problem, self.unread) {
            (Some(problem), _) => write!(out, "\nHistory: {commits}, and no more: {problem}"),
            (None, 0) if self.commits == 0 => Ok(()),
            (None, 0) => write!(out, "\nHistory: {commits}."),
            (None, unread) => {
                write!(out, "\nHistory: {commits}; `graphflow index` reads {unread} more.")
            }
        }
    }
}
