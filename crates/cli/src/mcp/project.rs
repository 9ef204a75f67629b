//! One project that is being served, and how far its indexing has come.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use graphflow_index::Mode;
use graphflow_monitor::{Monitor, Phase, Progress};
use graphflow_service::Workspace;

pub(super) struct Project {
    pub workspace: Workspace,
    pub activity: Activity,
}

impl Project {
    /// Starts indexing it in the background.
    pub fn open(workspace: Workspace) -> Arc<Project> {
        let project = Arc::new(Project {
            workspace: workspace.stay_resident(),
            activity: Activity::default(),
        });
        index_in_background(project.clone());
        project
    }
}

/// The latest progress of whichever thread is writing the project's index.
#[derive(Default)]
pub(super) struct Activity(Mutex<Option<Progress>>);

impl Activity {
    pub fn latest(&self) -> MutexGuard<'_, Option<Progress>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct CallMonitor<C> {
    pub project: Arc<Project>,
    pub own: Arc<Activity>,
    pub is_current: Arc<AtomicBool>,
    pub is_cancelled: C,
}

impl<C: Fn() -> bool + Sync> Monitor for CallMonitor<C> {
    fn progress(&self, progress: Progress) {
        let mut shared = self.project.activity.latest();
        *self.own.latest() = Some(match progress.phase {
            Phase::Waiting => shared.unwrap_or(progress),
            Phase::Scanning | Phase::Embedding | Phase::Enriching | Phase::Fetching => progress,
            Phase::Parsing | Phase::Resolving => *shared.insert(progress),
        });
    }

    fn finished(&self) {
        self.is_current.store(true, Ordering::Relaxed);
        *self.project.activity.latest() = None;
    }

    fn is_cancelled(&self) -> bool {
        (self.is_cancelled)()
    }
}

fn index_in_background(project: Arc<Project>) {
    tokio::task::spawn_blocking(move || {
        let follower = CallMonitor {
            project: project.clone(),
            own: Arc::default(),
            is_current: Arc::default(),
            is_cancelled: || false,
        };
        match project.workspace.index(Mode::Refresh, &follower) {
            Ok(report) => tracing::info!("{report}"),
            Err(error) => tracing::warn!("{error:#}"),
        }
        *project.activity.latest() = None;
    });
}
