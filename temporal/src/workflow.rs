//! The Temporal workflow. It must replay alike, so it has only the scheduler and Temporal's clock.

use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, UNIX_EPOCH};

use graphflow_runner::{Attempt, AttemptResult, Dispatcher};
use graphflow_scheduler::{Event, Fields, Milliseconds, State, Workflow};
use graphflow_state::{Appended, Entry};
use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, ApplicationFailure, ContinueAsNewOptions,
    WorkflowCancellationToken, WorkflowContext, WorkflowContextView, WorkflowResult,
};

use crate::driver;
use crate::journal::{Journal, Proposal, StoredJournal};
use crate::payload::CompressedPayload;
use crate::worker::Activities;

/// After so many events, it goes on as a new workflow when nothing is under way.
const LONG_HISTORY: u32 = 1_000;
/// Past these it starts nothing until then. They are about half of what Temporal allows.
const MAX_HISTORY: u32 = 25_000;
const MAX_HISTORY_BYTES: usize = 20 << 20;
const MAX_UPDATES: u64 = 1_000;
/// A worker that is silent for this long is taken for dead, and another gets its node.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);
/// Beside its agent's time, a task needs some for its baselines and its tests.
const ACTIVITY_MARGIN: Duration = Duration::from_hours(24);
/// A chore may have to build the index.
const CHORE_TIMEOUT: Duration = Duration::from_secs(900);

#[derive(Serialize, Deserialize)]
pub enum Start {
    /// By a schedule.
    New(Box<Workflow>, Fields),
    Stored(Box<StoredJournal>),
}

#[workflow]
#[derive(Default)]
pub struct Flow {
    journal: Journal,
    updates: u64,
    /// Of the payloads in this execution's history.
    history_bytes: usize,
}

type Entries = Result<CompressedPayload<Vec<Entry>>, String>;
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

fn with_journal<T>(
    context: &Context,
    work: impl FnOnce(&mut Journal, Milliseconds) -> graphflow_scheduler::Result<T>,
) -> WorkflowResult<T> {
    let now = now(context);
    or_fail(context.state_mut(|flow| work(&mut flow.journal, now)))
}

/// It is done even if Temporal's own tools cancel the workflow.
fn chore() -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(CHORE_TIMEOUT)
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .cancellation_token(WorkflowCancellationToken::new())
        .build()
}

fn start_activity<'c>(context: &'c Context, (token, attempt): (String, Attempt)) -> Activity<'c> {
    let (cancellation, node) = (WorkflowCancellationToken::new(), attempt.work.node.clone());
    let options = ActivityOptions::with_start_to_close_timeout(attempt.timeout + ACTIVITY_MARGIN)
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .cancellation_token(cancellation.clone())
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .summary(node.clone())
        .build();
    let payload = CompressedPayload::of(&(token.clone(), attempt))
        .inspect(|payload| context.state_mut(|flow| flow.history_bytes += payload.bytes()));
    let started =
        payload.map(|payload| context.execute_activity(Activities::perform, payload, options));
    let result = async move {
        let done = async {
            let payload = started?.await.map_err(|error| graphflow_error::error!("{error}"))?;
            graphflow_error::Result::<_>::Ok((payload.open()?, payload.bytes()))
        };
        done.await.unwrap_or_else(|error| (AttemptResult::Ended(Err(format!("{error:#}"))), 0))
    };
    Activity { node, token, cancellation, result: Box::pin(result) }
}

async fn begin(context: &Context, start: Start) -> WorkflowResult<Journal> {
    let (workflow, input) = match start {
        Start::Stored(stored) => return or_fail(stored.open()),
        Start::New(workflow, input) => (workflow, input),
    };
    let payload =
        or_fail(CompressedPayload::of(&(context.workflow_id().to_owned(), (*workflow).clone())))?;
    let mut remembered = or_fail(
        or_fail(context.execute_activity(Activities::begin, payload, chore()).await)?.open(),
    )?;
    remembered.extend(input);
    let mut journal = Journal::default();
    or_fail(journal.apply(Event::Started { workflow, input: remembered }, now(context)))?;
    Ok(journal)
}

/// Returns when nothing is under way, and the run is over or its history is long.
async fn conduct(context: &Context) -> WorkflowResult<()> {
    let mut activities = Vec::<Activity>::new();
    let mut timer: Option<(Milliseconds, Pending<()>)> = None;
    loop {
        let is_long =
            context.history_length() > LONG_HISTORY || context.continue_as_new_suggested();
        let must_rest = (is_long && activities.is_empty())
            || context.history_length() > MAX_HISTORY
            || context
                .state(|flow| flow.history_bytes > MAX_HISTORY_BYTES || flow.updates > MAX_UPDATES);
        let (attempts, is_over, due) = with_journal(context, |journal, now| {
            journal.advance(Vec::new(), now)?;
            let void = Vec::from_iter(
                activities.iter().filter(|one| Dispatcher::is_revoked(&journal.run, &one.token)),
            );
            void.iter().for_each(|activity| activity.cancellation.cancel());
            let busy = Vec::from_iter(activities.iter().map(|activity| activity.token.as_str()));
            // A program that is still dying must not meet its replacement.
            let can_start = !must_rest && void.is_empty();
            let attempts =
                can_start.then(|| driver::attempts(journal, context.workflow_id(), &busy, now));
            let run = &journal.run;
            Ok((attempts.transpose()?.unwrap_or_default(), run.state().is_over(), driver::due(run)))
        })?;
        activities.extend(attempts.into_iter().map(|attempt| start_activity(context, attempt)));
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
                context.state_mut(|flow| flow.history_bytes += performed.1);
                with_journal(context, |journal, now| {
                    driver::take(journal, &node, &token, performed, now)
                })?;
            }
            // Temporal's own tools cancelled it.
            Err(_) => with_journal(context, |journal, now| journal.apply(Event::Cancelled, now))?,
        }
    }
}

#[workflow_methods]
impl Flow {
    /// A run that fails gives its journal as the failure's details.
    #[run(name = "GraphFlow")]
    pub async fn run(
        context: &mut WorkflowContext<Self>,
        start: CompressedPayload<Start>,
    ) -> WorkflowResult<CompressedPayload<StoredJournal>> {
        let journal = begin(context, or_fail(start.open())?).await?;
        context.state_mut(|flow| flow.journal = journal);
        let (id, queue) = (context.workflow_id().to_owned(), context.task_queue().to_owned());
        let state = || context.state(|flow| flow.journal.run.state());
        conduct(context).await?;
        if state().is_over() {
            or_fail(context.execute_activity(Activities::end, id.clone(), chore()).await)?;
        }
        // An edit may have come meanwhile.
        if !state().is_over() {
            let start = context
                .state(|flow| flow.journal.store(&queue, |stored| Start::Stored(Box::new(stored))));
            context.continue_as_new(or_fail(start)?, ContinueAsNewOptions::default())?;
        }
        let stored = or_fail(context.state(|flow| flow.journal.store(&queue, |stored| stored)))?;
        if state() == State::Failed {
            let cause = format!("`graphflow runs status {id}` says why");
            return Err(ApplicationFailure::builder(cause).details(stored).build().into());
        }
        Ok(stored)
    }

    #[update]
    pub async fn append(
        context: &mut WorkflowContext<Self>,
        payload: CompressedPayload<Proposal>,
    ) -> Appended {
        _ = context.wait_condition(|flow: &Self| flow.journal.last_number() > 0).await;
        let now = now(context);
        context.state_mut(|flow| {
            flow.updates += 1;
            flow.history_bytes += payload.bytes();
            match payload.open() {
                Ok(proposal) => flow.journal.append(proposal, payload.bytes(), now),
                Err(error) => Appended::Refused(format!("the worker cannot read it: {error}")),
            }
        })
    }

    #[query]
    pub fn entries(&self, _: &WorkflowContextView, after: u64) -> Entries {
        self.journal.since(after).map_err(|error| format!("the run's log cannot be shown: {error}"))
    }
}
