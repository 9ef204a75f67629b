//! Does nodes' work in one checkout, as activities.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use graphflow_error::{Result, error};
use graphflow_runner::{Attempt, AttemptResult, OtherSteps};
use graphflow_scheduler::{Fields, Workflow};
use graphflow_service::Workspace;
use temporalio_client::Client;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use crate::payload::CompressedPayload;
use crate::workflow::Flow;

const HEARTBEAT: Duration = Duration::from_millis(500);

pub struct Activities(Workspace);

#[activities]
impl Activities {
    /// A node's failure is a result, for the scheduler to judge. Temporal tries again only if the worker is lost.
    #[activity]
    pub async fn perform(
        self: Arc<Self>,
        context: ActivityContext,
        attempt: CompressedPayload<(Attempt, OtherSteps)>,
    ) -> Result<CompressedPayload<AttemptResult>, ActivityError> {
        let ((attempt, others), stop) = (attempt.open()?, Arc::new(AtomicBool::new(false)));
        let is_stopped = stop.clone();
        let mut work = tokio::task::spawn_blocking(move || {
            self.0.runs().perform(&attempt, &others, &|| is_stopped.load(Ordering::Relaxed))
        });
        let performed = loop {
            tokio::select! {
                performed = &mut work => break performed.map_err(|_| error!("an internal error"))?,
                () = tokio::time::sleep(HEARTBEAT) => drop(context.record_heartbeat(()).await),
            }
            stop.store(context.is_cancelled(), Ordering::Relaxed);
        };
        if stop.load(Ordering::Relaxed) {
            return Err(ActivityError::cancelled());
        }
        let too_large = |error| {
            CompressedPayload::of(&AttemptResult::failure(format!(
                "its output is too large: {error}"
            )))
        };
        Ok(CompressedPayload::of(&performed).or_else(too_large)?)
    }

    #[activity]
    pub async fn begin(
        self: Arc<Self>,
        _: ActivityContext,
        run: CompressedPayload<(String, Workflow)>,
    ) -> Result<CompressedPayload<Fields>, ActivityError> {
        let (id, workflow) = run.open()?;
        Ok(CompressedPayload::of(
            &chore(move || self.0.runs().begin_external(&id, &workflow)).await,
        )?)
    }

    /// It gets the run's id and name, and what it leaves for the next.
    #[activity]
    pub async fn end(
        self: Arc<Self>,
        _: ActivityContext,
        run: CompressedPayload<(String, String, Fields)>,
    ) -> Result<(), ActivityError> {
        let (id, name, kept) = run.open()?;
        chore(move || self.0.runs().end_external(&id, &name, &kept)).await;
        Ok(())
    }
}

/// A run can do without its result, and Temporal would try a failure again for ever.
async fn chore<T: Default + Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> T {
    let done = tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| Err(graphflow_error::Error::other(error)));
    done.inspect_err(|error| tracing::warn!("{error:#}")).unwrap_or_default()
}

pub(crate) async fn serve(client: Client, queue: &str, workspace: Workspace) -> Result<()> {
    let options = WorkerOptions::new(queue)
        // A cancellation comes with the reply to a heartbeat.
        .max_heartbeat_throttle_interval(HEARTBEAT)
        .register_activities(Activities(workspace))
        .register_workflow::<Flow>()
        .map_err(graphflow_error::Error::other)?
        .build();
    let runtime =
        Runtime::from_current_tokio(Default::default()).map_err(graphflow_error::Error::other)?;
    Worker::new(&runtime, client, options)
        .map_err(|error| error!("{error}"))?
        .run()
        .await
        .map_err(graphflow_error::Error::other)
}
