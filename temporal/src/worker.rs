//! Does nodes' work in one checkout, as activities.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use graphflow_error::{Error, Result, error};
use graphflow_runner::{Attempt, AttemptResult, RunObserver, Runs};
use graphflow_scheduler::{Fields, Workflow};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use crate::Engine;
use crate::client::runtime;
use crate::masking::masked_fields;
use crate::payload::CompressedPayload;
use crate::workflow::Flow;

const HEARTBEAT: Duration = Duration::from_millis(500);
/// How long a question waits for the worker that had the run, which may have died.
const STICKY_TIMEOUT: Duration = Duration::from_secs(2);
const USUAL_SLOTS: usize = 100;

pub struct Activities {
    runs: Runs,
    observer: Box<dyn RunObserver + Send>,
}

#[activities]
impl Activities {
    /// A node's failure is a result, for the scheduler to judge. Temporal tries again only if the worker is lost.
    #[activity]
    pub async fn perform(
        self: Arc<Self>,
        context: ActivityContext,
        attempt: CompressedPayload<(String, Attempt)>,
    ) -> Result<CompressedPayload<AttemptResult>, ActivityError> {
        let ((token, attempt), stop) = (attempt.open()?, Arc::new(AtomicBool::new(false)));
        let is_stopped = stop.clone();
        let result = with_heartbeat(&context, &stop, move || {
            self.runs.perform(&token, &attempt, &is_stopped, &*self.observer)
        })
        .await?;
        if stop.load(Ordering::Relaxed) {
            return Err(ActivityError::cancelled());
        }
        let too_large = |error| {
            CompressedPayload::of(&AttemptResult::Ended(Err(format!(
                "its output is too large: {error}"
            ))))
        };
        Ok(CompressedPayload::of(&result).or_else(too_large)?)
    }

    /// For a run that a schedule starts. Gives what earlier runs of its name left.
    #[activity]
    pub async fn begin(
        self: Arc<Self>,
        context: ActivityContext,
        run: CompressedPayload<(String, Workflow)>,
    ) -> Result<CompressedPayload<Fields>, ActivityError> {
        let (id, workflow) = run.open()?;
        let work =
            move || masked_fields(self.runs.begin_scheduled(&id, &workflow, &*self.observer)?);
        Ok(CompressedPayload::of(&chore(&context, work).await)?)
    }

    /// Reading a run that is over records its episode here, and what it leaves for the next.
    #[activity]
    pub async fn end(
        self: Arc<Self>,
        context: ActivityContext,
        id: String,
    ) -> Result<(), ActivityError> {
        chore(&context, move || self.runs.run_status(&id).map(drop)).await;
        Ok(())
    }
}

/// Sets `stop` once the activity is cancelled, and still waits for `work`.
async fn with_heartbeat<T: Send + 'static>(
    context: &ActivityContext,
    stop: &AtomicBool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let mut work = tokio::task::spawn_blocking(work);
    loop {
        tokio::select! {
            done = &mut work => return done.map_err(|_| error!("an internal error")),
            () = tokio::time::sleep(HEARTBEAT) => drop(context.record_heartbeat(()).await),
        }
        stop.store(context.is_cancelled(), Ordering::Relaxed);
    }
}

/// A run can do without its result, and Temporal would try a failure again for ever.
async fn chore<T: Default + Send + 'static>(
    context: &ActivityContext,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> T {
    let done = with_heartbeat(context, &AtomicBool::new(false), work).await.flatten();
    done.inspect_err(|error| tracing::warn!("{error:#}")).unwrap_or_default()
}

impl Engine {
    /// It stays until the process ends.
    pub fn work(&self, runs: Runs, observer: Box<dyn RunObserver + Send>) -> Result<()> {
        let client = self.client()?.clone();
        observer.tell(&format!(
            "working in {} for the task queue `{}`",
            runs.host.root().display(),
            self.queue
        ));
        // A clone is reset for each node.
        let activities = if runs.host.settings().is_disposable { 1 } else { USUAL_SLOTS };
        let tuner = TunerHolder::builder()
            .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(USUAL_SLOTS))
            .activity_task_slot_supplier(FixedSizeSlotSupplier::new(activities))
            .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .build();
        let options = WorkerOptions::new(&self.queue)
            .tuner(tuner)
            .sticky_queue_schedule_to_start_timeout(STICKY_TIMEOUT)
            // A cancellation comes with the reply to a heartbeat.
            .max_heartbeat_throttle_interval(HEARTBEAT)
            .register_activities(Activities { runs, observer })
            .register_workflow::<Flow>()
            .map_err(Error::other)?
            .build();
        runtime()?.block_on(async {
            let runtime = Runtime::from_current_tokio(Default::default()).map_err(Error::other)?;
            let mut worker =
                Worker::new(&runtime, client, options).map_err(|error| error!("{error}"))?;
            worker.run().await.map_err(Error::other)
        })
    }
}
