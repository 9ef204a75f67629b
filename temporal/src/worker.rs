//! Does nodes' work in one checkout, as activities.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow};
use graphflow_service::{Errand, Performed, Workspace};
use temporalio_client::Client;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use crate::parcel::Parcel;
use crate::workflow::Flow;

const HEARTBEAT: Duration = Duration::from_secs(1);

pub struct Activities(Workspace);

#[activities]
impl Activities {
    /// A node's failure is a result, for the scheduler to judge. Temporal tries again only if the worker is lost.
    #[activity]
    pub async fn perform(
        self: Arc<Self>,
        context: ActivityContext,
        errand: Parcel<Errand>,
    ) -> Result<Parcel<Performed>, ActivityError> {
        let (errand, stop) = (errand.open()?, Arc::new(AtomicBool::new(false)));
        let is_stopped = stop.clone();
        let mut work = tokio::task::spawn_blocking(move || {
            self.0.perform(&errand, &|| is_stopped.load(Ordering::Relaxed))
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
        Ok(Parcel::of(&performed).or_else(|error| {
            Parcel::of(&Performed {
                result: Err(format!("its output is too large: {error}")),
                remarks: Vec::new(),
            })
        })?)
    }
}

pub(crate) async fn serve(client: Client, queue: &str, workspace: Workspace) -> Result<()> {
    let options = WorkerOptions::new(queue)
        .register_activities(Activities(workspace))
        .register_workflow::<Flow>()?
        .build();
    let runtime = Runtime::from_current_tokio(Default::default())?;
    Ok(Worker::new(&runtime, client, options).map_err(|error| anyhow!("{error}"))?.run().await?)
}
