//! Does nodes' work in one checkout, as activities.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow};
use graphflow_flow::Workflow;
use graphflow_service::{Errand, Fields, Others, Performed, Workspace};
use temporalio_client::Client;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use crate::parcel::Parcel;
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
        errand: Parcel<(Errand, Others)>,
    ) -> Result<Parcel<Performed>, ActivityError> {
        let ((errand, others), stop) = (errand.open()?, Arc::new(AtomicBool::new(false)));
        let is_stopped = stop.clone();
        let mut work = tokio::task::spawn_blocking(move || {
            self.0.perform(&errand, &others, &|| is_stopped.load(Ordering::Relaxed))
        });
        let performed = loop {
            tokio::select! {
                performed = &mut work => break performed.map_err(|_| anyhow!("an internal error"))?,
                () = tokio::time::sleep(HEARTBEAT) => drop(context.record_heartbeat(()).await),
            }
            stop.store(context.is_cancelled(), Ordering::Relaxed);
        };
        if stop.load(Ordering::Relaxed) {
            return Err(ActivityError::cancelled());
        }
        let too_large =
            |error| Parcel::of(&Performed::failure(format!("its output is too large: {error}")));
        Ok(Parcel::of(&performed).or_else(too_large)?)
    }

    #[activity]
    pub async fn begin(
        self: Arc<Self>,
        _: ActivityContext,
        run: Parcel<(String, Workflow)>,
    ) -> Result<Parcel<Fields>, ActivityError> {
        let (id, workflow) = run.open()?;
        Ok(Parcel::of(&chore(move || self.0.begin_elsewhere(&id, &workflow)).await)?)
    }

    /// It gets the run's id and name, and what it leaves for the next.
    #[activity]
    pub async fn end(
        self: Arc<Self>,
        _: ActivityContext,
        run: Parcel<(String, String, Fields)>,
    ) -> Result<(), ActivityError> {
        let (id, name, kept) = run.open()?;
        chore(move || self.0.end_elsewhere(&id, &name, &kept)).await;
        Ok(())
    }
}

/// A run can do without its result, and Temporal would try a failure again for ever.
async fn chore<T: Default + Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> T {
    let done = tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into()));
    done.inspect_err(|error| tracing::warn!("{error:#}")).unwrap_or_default()
}

pub(crate) async fn serve(client: Client, queue: &str, workspace: Workspace) -> Result<()> {
    let options = WorkerOptions::new(queue)
        // A cancellation comes with the reply to a heartbeat.
        .max_heartbeat_throttle_interval(HEARTBEAT)
        .register_activities(Activities(workspace))
        .register_workflow::<Flow>()?
        .build();
    let runtime = Runtime::from_current_tokio(Default::default())?;
    Ok(Worker::new(&runtime, client, options).map_err(|error| anyhow!("{error}"))?.run().await?)
}
