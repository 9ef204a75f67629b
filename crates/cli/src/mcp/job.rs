//! Runs the service off the async thread, with progress and cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use graphflow_error::{Context, Result, bail};
use graphflow_monitor::{Phase, Progress};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;

use super::call::Call;
use super::project::{Activity, CallMonitor, Project};
use super::queue::Queue;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// A question waits this long for indexing. Some clients time out after 30 seconds.
const MAX_WAIT: Duration = Duration::from_secs(20);

pub(super) async fn run(
    project: Arc<Project>,
    call: Call,
    queue: &Queue,
    context: &RequestContext<RoleServer>,
) -> Result<String> {
    let (own, started, waits_for_index) =
        (Arc::<Activity>::default(), Instant::now(), call.waits_for_index());
    // Not the request's own token, which also fires on a reply: indexing goes on after an early one.
    let stop = Arc::new(AtomicBool::new(false));
    let stopped = stop.clone();
    let is_cancelled = move || stopped.load(Ordering::Relaxed);
    let is_current = Arc::<AtomicBool>::default();
    let follower = CallMonitor {
        project: project.clone(),
        own: own.clone(),
        is_current: is_current.clone(),
        is_cancelled,
    };
    let has_begun = AtomicBool::new(false);
    let mut work = std::pin::pin!(async {
        // The thread keeps its turn, also after its caller has had an early reply.
        let turn = queue.turn(waits_for_index).await?;
        has_begun.store(true, Ordering::Relaxed);
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            call.run(&follower.project.workspace, &follower)
        });
        done.await
            .map_err(graphflow_error::Error::other)
            .context("the call failed on an internal error; try graphflow_rebuild")?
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
        if !waits_for_index && !is_current && !is_queued && started.elapsed() > MAX_WAIT {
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
