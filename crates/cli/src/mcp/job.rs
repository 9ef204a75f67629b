//! Runs the service off the async thread, with progress and cancellation.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use graphflow_service::{Mode, Monitor, Phase, Progress};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;

use super::call::Call;
use super::project::Project;
use super::queue::Queue;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// A question waits this long for indexing. The least patient clients give a call 30 seconds.
const PATIENCE: Duration = Duration::from_secs(20);

/// The latest progress of whichever thread is writing the project's index.
#[derive(Default)]
pub(super) struct Activity(Mutex<Option<Progress>>);

impl Activity {
    fn latest(&self) -> MutexGuard<'_, Option<Progress>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Follower<C> {
    project: Arc<Project>,
    own: Arc<Activity>,
    is_current: Arc<AtomicBool>,
    is_cancelled: C,
}

impl<C: Fn() -> bool + Sync> Monitor for Follower<C> {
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

pub(super) fn index_in_background(project: Arc<Project>) {
    tokio::task::spawn_blocking(move || {
        let follower = Follower {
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

pub(super) async fn run(
    project: Arc<Project>,
    call: Call,
    queue: &Queue,
    context: &RequestContext<RoleServer>,
) -> Result<String> {
    let (own, started, is_patient) =
        (Arc::<Activity>::default(), Instant::now(), call.waits_for_index());
    // Not the request's own token, which also fires on a reply: indexing goes on after an early one.
    let stop = Arc::new(AtomicBool::new(false));
    let stopped = stop.clone();
    let is_cancelled = move || stopped.load(Ordering::Relaxed);
    let is_current = Arc::<AtomicBool>::default();
    let follower = Follower {
        project: project.clone(),
        own: own.clone(),
        is_current: is_current.clone(),
        is_cancelled,
    };
    let has_begun = AtomicBool::new(false);
    let mut work = std::pin::pin!(async {
        // The thread keeps its turn, also after its caller has had an early reply.
        let turn = queue.turn(is_patient).await?;
        has_begun.store(true, Ordering::Relaxed);
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            call.run(&follower.project.workspace, &follower)
        });
        done.await.context("the call failed on an internal error; try graphflow_rebuild")?
    });
    let mut ticks = 0.0;
    loop {
        tokio::select! {
            done = &mut work => return done,
            () = context.ct.cancelled() => {
                stop.store(true, Ordering::Relaxed);
                bail!("cancelled");
            }
            () = tokio::time::sleep(PROGRESS_INTERVAL) => {}
        }
        let is_current = is_current.load(Ordering::Relaxed);
        let latest = if has_begun.load(Ordering::Relaxed) {
            *own.latest()
        } else {
            *project.activity.latest()
        };
        let is_queued = !has_begun.load(Ordering::Relaxed) && latest.is_none();
        let status = match latest {
            _ if is_queued => "waiting for earlier calls".to_owned(),
            Some(progress) if progress.phase == Phase::Enriching => describe(Some(progress)),
            _ if is_current => "answering".to_owned(),
            progress => describe(progress),
        };
        if !is_patient && !is_current && !is_queued && started.elapsed() > PATIENCE {
            bail!(
                "GraphFlow is still indexing ({status}). Ask again shortly, or call graphflow_index to wait for it."
            );
        }
        if let Some(token) = context.meta.get_progress_token() {
            // Each phase counts from zero, and progress must always rise, so the counts go in the message.
            ticks += 1.0;
            _ = context
                .peer
                .notify_progress(ProgressNotificationParam::new(token, ticks).with_message(status))
                .await;
        }
    }
}

fn describe(progress: Option<Progress>) -> String {
    match progress {
        None => "starting".to_owned(),
        Some(Progress { phase: Phase::Waiting, .. }) => {
            "waiting for another process that is indexing".to_owned()
        }
        Some(Progress { phase, done, total: 0 }) => format!("{phase}: {done} {}", phase.unit()),
        Some(Progress { phase, done, total }) => {
            format!("{phase}: {done} of {total} {}", phase.unit())
        }
    }
}
