//! The repositories of a workspace. Each is loaded when it is asked about, and unloaded when
//! memory is short.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use graphflow_error::{Context, Result};
use graphflow_service::Workspace;

use super::project::Project;

pub(super) struct WorkspacePool {
    /// It is never asked anything, so it holds no index.
    pub whole: Workspace,
    max_bytes: usize,
    /// The one that was used last comes last. All of them together have no name.
    loaded: Mutex<Vec<(Option<String>, Arc<Project>)>>,
}

pub(super) fn resident_bytes() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

impl WorkspacePool {
    pub fn new(whole: Workspace, max_bytes: usize) -> WorkspacePool {
        WorkspacePool { whole, max_bytes, loaded: Mutex::default() }
    }

    pub fn names(&self) -> Vec<&str> {
        self.whole.repositories().iter().map(|(name, _)| name.as_str()).collect()
    }

    fn loaded(&self) -> MutexGuard<'_, Vec<(Option<String>, Arc<Project>)>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn loaded_count(&self) -> usize {
        self.loaded().len()
    }

    pub fn take(&self, name: Option<&str>) -> Result<Arc<Project>> {
        let mut loaded = self.loaded();
        let project = match loaded.iter().position(|(own, _)| own.as_deref() == name) {
            Some(at) => loaded.remove(at).1,
            None => Project::open(self.workspace(name)?),
        };
        // Freed memory goes back to the system only later, so one goes for each question.
        let idle = loaded.iter().position(|(_, project)| Arc::strong_count(project) == 1);
        let unloaded =
            idle.filter(|_| resident_bytes() > self.max_bytes).map(|at| loaded.remove(at));
        loaded.push((name.map(str::to_owned), project.clone()));
        drop(loaded);
        drop(unloaded);
        Ok(project)
    }

    fn workspace(&self, name: Option<&str>) -> Result<Workspace> {
        let Some(name) = name else { return Ok(self.whole.reopened()) };
        let found = self.whole.repositories().iter().find(|(own, _)| own == name);
        Ok(found
            .with_context(|| format!("`repo` must be one of: {}", self.names().join(", ")))?
            .1
            .reopened())
    }
}
