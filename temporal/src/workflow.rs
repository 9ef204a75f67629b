//! The Temporal workflow. It must replay alike, so it has only the scheduler and Temporal's clock.

use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, UNIX_EPOCH};

use graphflow_runner::{Attempt, AttemptResult, Dispatcher, OtherSteps};
use graphflow_scheduler::{Checkpoint, Event, Fields, Milliseconds, Run, State, Workflow};
use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, ApplicationFailure, ContinueAsNewOptions,
    WorkflowCancellationToken, WorkflowContext, WorkflowContextView, WorkflowResult,
};

use crate::Request;
use crate::driver::{Driver, advance};
use crate::payload::CompressedPayload;
use crate::worker::Activities;

/// After so many events, it goes on as a new workflow when nothing is under way.
const LONG_HISTORY: u32 = 1_000;
/// Past these it starts nothing until then. They are about half of what Temporal allows.
const MAX_HISTORY: u32 = 25_000;
const MAX_HISTORY_BYTES: usize = 20 << 20;
/// A worker that is silent for this long is taken for dead, and another gets its node.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);
const ACTIVITY_MARGIN: Duration = Duration::from_secs(60);
/// A chore may have to build the index.
const CHORE_TIMEOUT: Duration = Duration::from_secs(900);

#[derive(Serialize, Deserialize)]
pub enum Start {
    New(Box<Workflow>, Fields),
    Continued(Box<Checkpoint>),
}

#[derive(Serialize, Deserialize)]
pub enum QueryResult {
    Run(CompressedPayload<Checkpoint>),
    /// It is about to begin, or to give its result.
    Unsettled,
    Broken(String),
}

#[workflow]
#[derive(Default)]
pub struct Flow {
    run: Run,
    has_begun: bool,
    updates: u64,
}

type Context = WorkflowContext<Flow>;
type Pending<'c, T> = Pin<Box<dyn Future<Output = T> + 'c>>;

struct Activity<'c> {
    node: String,
    token: String,
    cancellation: WorkflowCancellationToken,
    /// With its size in the history.
    result: Pending<'c, (AttemptResult, usize)>,
}

fn now(context: &Context) -> Milliseconds {
    let since = context.workflow_time().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_millis() as Milliseconds)
}

fn or_fail<T>(result: Result<T, impl std::fmt::Display>) -> WorkflowResult<T> {
    result.map_err(|cause| ApplicationFailure::new(format!("{cause:#}")).into())
}

fn with_run<T>(
    context: &Context,
    work: impl FnOnce(&mut Run, Milliseconds) -> graphflow_scheduler::Result<T>,
) -> WorkflowResult<T> {
    let now = now(context);
    or_fail(context.state_mut(|flow| work(&mut flow.run, now)))
}

/// It is done even if Temporal's own tools cancel the workflow.
fn chore() -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(CHORE_TIMEOUT)
        .cancellation_token(WorkflowCancellationToken::new())
        .build()
}

fn start_activity<'c>(
    context: &'c Context,
    (token, attempt, others): (String, Attempt, OtherSteps),
    history_bytes: &mut usize,
) -> Activity<'c> {
    let (cancellation, node) = (WorkflowCancellationToken::new(), attempt.work.node.clone());
    let options = ActivityOptions::with_start_to_close_timeout(attempt.timeout + ACTIVITY_MARGIN)
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .cancellation_token(cancellation.clone())
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .summary(node.clone())
        .build();
    let payload = CompressedPayload::of(&(attempt, others))
        .inspect(|payload| *history_bytes += payload.bytes());
    let started =
        payload.map(|payload| context.execute_activity(Activities::perform, payload, options));
    let result = async move {
        let done = async {
            let payload = started?.await.map_err(|error| graphflow_error::error!("{error}"))?;
            graphflow_error::Result::<_>::Ok((payload.open()?, payload.bytes()))
        };
        done.await.unwrap_or_else(|error| (AttemptResult::failure(format!("{error:#}")), 0))
    };
    Activity { node, token, cancellation, result: Box::pin(result) }
}

async fn begin(context: &Context, start: Start) -> WorkflowResult<Run> {
    let (workflow, input) = match start {
        Start::Continued(snapshot) => return or_fail(Run::restore(*snapshot)),
        Start::New(workflow, input) => (workflow, input),
    };
    let payload =
        or_fail(CompressedPayload::of(&(context.workflow_id().to_owned(), (*workflow).clone())))?;
    let mut remembered = or_fail(
        or_fail(context.execute_activity(Activities::begin, payload, chore()).await)?.open(),
    )?;
    remembered.extend(input);
    let mut run = Run::default();
    or_fail(run.apply(&Event::Started { workflow, input: remembered }, now(context)))?;
    Ok(run)
}

/// Returns when nothing is under way, and the run is over or its history is long.
async fn conduct(context: &Context) -> WorkflowResult<()> {
    let (mut driver, mut activities, mut bytes) = (Driver::default(), Vec::<Activity>::new(), 0);
    let mut timer: Option<(Milliseconds, Pending<()>)> = None;
    loop {
        let is_long =
            context.history_length() > LONG_HISTORY || context.continue_as_new_suggested();
        let must_rest = (is_long && activities.is_empty())
            || context.history_length() > MAX_HISTORY
            || bytes > MAX_HISTORY_BYTES;
        let (errands, is_over, due) = with_run(context, |run, now| {
            advance(run, now, |_| Ok(Vec::new()))?;
            let void = Vec::from_iter(
                activities.iter().filter(|one| Dispatcher::is_revoked(run, &one.token)),
            );
            void.iter().for_each(|activity| activity.cancellation.cancel());
            let busy = Vec::from_iter(activities.iter().map(|activity| activity.token.as_str()));
            // A program that is still dying must not meet its replacement.
            let can_start = !must_rest && void.is_empty();
            let errands = can_start.then(|| driver.errands(run, context.workflow_id(), &busy, now));
            Ok((errands.transpose()?.unwrap_or_default(), run.state().is_over(), run.due()))
        })?;
        activities.extend(
            errands.into_iter().map(|attempt| start_activity(context, attempt, &mut bytes)),
        );
        if activities.is_empty() && (is_over || must_rest) {
            return Ok(());
        }
        // One that comes early does no harm, and cancelling it would lengthen the history.
        if let Some(due) = due.filter(|due| timer.as_ref().is_none_or(|(set, _)| due < set)) {
            let rung =
                context.timer(Duration::from_millis(due.saturating_sub(now(context)).max(1)));
            timer = Some((due, Box::pin(async move { _ = rung.await })));
        }
        let seen = context.state(|flow| flow.updates);
        let mut updated =
            std::pin::pin!(context.wait_condition(move |flow: &Flow| flow.updates != seen));
        let ended = std::future::poll_fn(|waker| {
            for at in 0..activities.len() {
                if let Poll::Ready(performed) = activities[at].result.as_mut().poll(waker) {
                    return Poll::Ready(Ok(Some((activities.remove(at), performed))));
                }
            }
            if is_over {
                return Poll::Pending;
            }
            match updated.as_mut().poll(waker) {
                Poll::Pending
                    if timer
                        .take_if(|(_, rung)| rung.as_mut().poll(waker).is_ready())
                        .is_some() =>
                {
                    Poll::Ready(Ok(None))
                }
                updated => updated.map_ok(|()| None),
            }
        });
        match ended.await {
            Ok(None) => {}
            Ok(Some((Activity { node, token, .. }, performed))) => {
                bytes += performed.1;
                with_run(context, |run, now| driver.take(run, &node, &token, performed, now))?;
            }
            // Temporal's own tools cancelled it.
            Err(_) => with_run(context, |run, now| run.apply(&Event::Cancelled, now))?,
        }
    }
}

#[workflow_methods]
impl Flow {
    /// A run that fails gives its state as the failure's details.
    #[run(name = "GraphFlow")]
    pub async fn run(
        context: &mut WorkflowContext<Self>,
        start: CompressedPayload<Start>,
    ) -> WorkflowResult<CompressedPayload<Checkpoint>> {
        let run = begin(context, or_fail(start.open())?).await?;
        context.state_mut(|flow| (flow.run, flow.has_begun) = (run, true));
        conduct(context).await?;
        let run = context.state(|flow| flow.run.clone());
        if !run.state().is_over() {
            let start =
                or_fail(CompressedPayload::of(&Start::Continued(Box::new(run.snapshot()))))?;
            context.continue_as_new(start, ContinueAsNewOptions::default())?;
        }
        let kept = if run.state() == State::Completed { run.remembered() } else { Fields::new() };
        let left = or_fail(CompressedPayload::of(&(
            context.workflow_id().to_owned(),
            run.workflow().name.clone(),
            kept,
        )))?;
        or_fail(context.execute_activity(Activities::end, left, chore()).await)?;
        let state = or_fail(CompressedPayload::of(&run.snapshot()))?;
        if run.state() == State::Failed {
            let cause = format!("`graphflow runs status {}` says why", context.workflow_id());
            return Err(ApplicationFailure::builder(cause).details(state).build().into());
        }
        Ok(state)
    }

    /// Gives why it was refused, if it was.
    #[update]
    pub async fn change(context: &mut WorkflowContext<Self>, request: Request) -> Option<String> {
        _ = context.wait_condition(|flow: &Self| flow.has_begun).await;
        let now = now(context);
        context.state_mut(|flow| {
            flow.updates += 1;
            if flow.run.state().is_over() {
                return Some("the run is over".to_owned());
            }
            advance(&mut flow.run, now, |run| request.events(run, now))
                .err()
                .map(|error| error.to_string())
        })
    }

    #[query]
    pub fn snapshot(&self, _: &WorkflowContextView) -> QueryResult {
        if !self.has_begun || self.run.state().is_over() {
            return QueryResult::Unsettled;
        }
        CompressedPayload::of(&self.run.snapshot()).map_or_else(
            |error| QueryResult::Broken(format!("the run's state cannot be shown: {error}")),
            QueryResult::Run,
        )
    }
}
