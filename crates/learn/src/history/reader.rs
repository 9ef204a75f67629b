//! When git's history is read, and how much of it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use graphflow_config::Config;
use graphflow_git::Repository;
use graphflow_index::FORMAT;
use graphflow_monitor::notice;
use graphflow_store::Location;
use serde::Serialize;

use crate::{History, HistoryRequest, LearningCache};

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

pub struct HistoryReader<'h> {
    pub root: &'h Path,
    pub config: &'h Config,
    pub location: &'h Location,
    pub cache: &'h LearningCache,
    /// Whether the process stays, and reads history in the background.
    pub is_resident: bool,
}

impl HistoryReader<'_> {
    /// `None` with no git, or with history off.
    fn request<'r>(&'r self, cache: Option<&'r Path>) -> Option<HistoryRequest<'r>> {
        let (root, policy) = (self.root, &self.config.learning_policy);
        let max_commits = Some(policy.max_commits.min(MAX_COMMITS))
            .filter(|&most| most > 0 && policy.enable_flywheel)?;
        let repository = root.ancestors().find_map(Repository::at)?;
        Some(HistoryRequest {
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
    fn known_history(&self, request: &HistoryRequest) -> Option<Arc<History>> {
        let mut kept = self.cache.history.lock();
        if kept.as_ref().is_none_or(|history| history.stamp != request.stamp) {
            *kept = request
                .cache
                .and_then(|cache| History::load(cache, FORMAT))
                .map(Arc::new)
                .or(kept.take());
        }
        kept.clone()
    }

    fn catch_up(&self, request: &HistoryRequest) -> Arc<History> {
        let (history, saved) = History::catch_up(request);
        saved.unwrap_or_else(|error| tracing::info!("{error:#}"));
        self.cache.history.lock().insert(Arc::new(history)).clone()
    }

    /// For a question. `is_first` says that the index was made for it, so history is not read too.
    pub(crate) fn for_question(&self, is_first: bool) -> Option<Arc<History>> {
        let cache = cache_at(self.location);
        let request = self.request(cache.as_deref())?;
        let has_put_off = &self.cache.has_put_off_history;
        match self.known_history(&request) {
            Some(history) if history.stamp == request.stamp => Some(history),
            None if self.is_resident
                || has_put_off.fetch_or(is_first, Ordering::Relaxed)
                || is_first =>
            {
                None
            }
            _ => Some(self.catch_up(&HistoryRequest {
                max_new_commits: QUESTIONS_COMMITS,
                timeout: QUESTIONS_TIMEOUT,
                ..request
            })),
        }
    }

    /// Reads all that is unread. A server does not try again where git has failed at this HEAD.
    pub fn read_all(&self) -> HistoryReport {
        let cache = cache_at(self.location);
        let Some(request) = self.request(cache.as_deref()) else {
            return HistoryReport::default();
        };
        let is_done = |history: &Arc<History>| match &history.problem {
            None => history.unread == 0,
            Some(_) => self.is_resident && history.timeout >= request.timeout,
        };
        let known = self
            .known_history(&request)
            .filter(|history| history.stamp == request.stamp)
            .filter(is_done);
        let history = known.unwrap_or_else(|| self.catch_up(&request));
        history
            .problem
            .iter()
            .for_each(|problem| notice(format!("git's history is not read in full: {problem}")));
        HistoryReport::of(Some(&history))
    }

    /// It reads nothing from git.
    pub fn report(&self) -> HistoryReport {
        let cache = cache_at(self.location);
        HistoryReport::of(
            self.request(cache.as_deref())
                .and_then(|request| self.known_history(&request))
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
        let commits = graphflow_text::counted(self.commits, "commit");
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
