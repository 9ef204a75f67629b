//! The Temporal workflow. It must replay alike, so it has only the scheduler and Temporal's clock.

use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use graphflow_flow::{
    Actor, Edit, Event, Fields, Lease, Milliseconds, Run, Snapshot, State, Workflow, check_edits,
};
use graphflow_service::{Crew, Errand, Performed};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityOptions, ApplicationFailure, ContinueAsNewOptions, SyncWorkflowContext,
    WorkflowCancellationToken, WorkflowContext, WorkflowContextView, WorkflowResult,
};

use crate::parcel::Parcel;
use crate::worker::Activities;

/// After so many events, it goes on as a new workflow with an empty history.
const MAX_HISTORY: u32 = 1_000;
/// A worker that is silent for this long is taken for dead, and another gets its node.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);
const ACTIVITY_MARGIN: Duration = Duration::from_secs(60);
/// Temporal, not a lease, sees to a worker that dies.
const NEVER: Milliseconds = 1 << 52;

#[derive(Serialize, Deserialize)]
pub enum Start {
    New(Box<Workflow>, Fields),
    Continued(Box<Snapshot>),
}

/// A change from outside, which comes as an update.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Pause,
    Resume,
    Cancel,
    Answer { step: Option<String>, answer: Value },
    Edit(Vec<Edit>),
    Claim { token: String, agent: String, length: Milliseconds },
    Renew { token: String, length: Milliseconds },
    Report { step: String, token: String, result: Result<Value, String> },
}

#[workflow]
pub struct Flow {
    run: Result<Run, String>,
    updates: u64,
}

type Pending<'c, T> = Pin<Box<dyn Future<Output = T> + 'c>>;

struct Activity<'c> {
    node: String,
    token: String,
    cancellation: WorkflowCancellationToken,
    result: Pending<'c, Performed>,
}

fn milliseconds(time: Option<SystemTime>) -> Milliseconds {
    time.and_then(|time| time.duration_since(UNIX_EPOCH).ok())
        .map_or(0, |since| since.as_millis() as Milliseconds)
}

fn failure(cause: impl std::fmt::Display) -> ApplicationFailure {
    ApplicationFailure::new(format!("{cause:#}"))
}

/// Applies the events that `decide` gives, and all that follows from them by itself.
fn advance(
    run: &mut Run,
    now: Milliseconds,
    decide: impl FnOnce(&Run) -> graphflow_flow::Result<Vec<Event>>,
) -> graphflow_flow::Result<()> {
    run.releases(|lease| lease.expires <= now)
        .iter()
        .try_for_each(|event| run.apply(event, now))?;
    decide(run)?.iter().try_for_each(|event| run.apply(event, now))?;
    while let Some(event) = run.next(now) {
        run.apply(&event, now)?;
    }
    Ok(())
}

impl Request {
    fn events(self, run: &Run, now: Milliseconds) -> graphflow_flow::Result<Vec<Event>> {
        Ok(Vec::from_iter(match self {
            Request::Pause => Some(Event::Paused),
            Request::Resume => (run.state() == State::Paused).then_some(Event::Resumed),
            Request::Cancel => Some(Event::Cancelled),
            Request::Answer { step, answer } => Some(run.answer(step.as_deref(), answer)?),
            Request::Edit(edits) => {
                Some(check_edits(run, &edits).map(|()| Event::Edited { edits })?)
            }
            Request::Claim { token, agent, length } => {
                run.ready(&[Actor::Agent]).map(|node| Event::Claimed {
                    node: node.id.clone(),
                    lease: Lease { token, agent, expires: now + length },
                })
            }
            Request::Renew { token, length } => {
                run.leases().find(|(_, lease)| lease.token == token).map(|(node, _)| {
                    Event::Renewed { node: node.id.clone(), token, expires: now + length }
                })
            }
            Request::Report { step, token, result: Ok(output) } => {
                Some(run.finish(&step, &token, output, Value::Null)?)
            }
            Request::Report { step, token, result: Err(error) } => {
                Some(run.fail(&step, &token, vec![error])?)
            }
        }))
    }
}

impl Flow {
    /// Claims what can start, beside the `busy` tokens. Each comes with its node and its token.
    fn errands(
        run: &mut Run,
        id: &str,
        busy: &[&str],
        count: &mut u64,
        now: Milliseconds,
    ) -> graphflow_flow::Result<Vec<(String, Errand)>> {
        let (crew, mut errands) = (Crew::of(run), Vec::new());
        while let Some(node) = run
            .ready(crew.actors())
            .filter(|_| busy.len() + errands.len() < crew.jobs)
            .map(|node| node.id.clone())
        {
            *count += 1;
            let token = format!("activity-{count}");
            let lease =
                Lease { token: token.clone(), agent: Crew::NAME.to_owned(), expires: NEVER };
            run.apply(&Event::Claimed { node: node.clone(), lease }, now)?;
            match run.work(&node) {
                Ok(work) => errands.push((token, crew.errand(id, run, work))),
                Err(error) => {
                    advance(run, now, |run| Ok(vec![run.fail(&node, &token, vec![error])?]))?
                }
            }
        }
        errands.extend(
            run.hook_work()
                .filter(|_| !busy.contains(&Crew::HOOK))
                .map(|work| (Crew::HOOK.to_owned(), crew.errand(id, run, work))),
        );
        Ok(errands)
    }

    fn start_activity(
        context: &WorkflowContext<Self>,
        token: String,
        errand: Errand,
    ) -> Activity<'_> {
        let (cancellation, node) = (WorkflowCancellationToken::new(), errand.work.node.clone());
        let options =
            ActivityOptions::with_start_to_close_timeout(errand.timeout + ACTIVITY_MARGIN)
                .heartbeat_timeout(HEARTBEAT_TIMEOUT)
                .cancellation_token(cancellation.clone())
                .summary(node.clone())
                .build();
        let started = Parcel::of(&errand)
            .map(|errand| context.execute_activity(Activities::perform, errand, options));
        let result = async move {
            let done = async { started?.await.map_err(|error| anyhow::anyhow!("{error}"))?.open() };
            done.await.unwrap_or_else(|error: anyhow::Error| Performed {
                result: Err(format!("{error:#}")),
                remarks: Vec::new(),
            })
        };
        Activity { node, token, cancellation, result: Box::pin(result) }
    }

    fn with_run<T>(
        context: &WorkflowContext<Self>,
        work: impl FnOnce(&mut Run, Milliseconds) -> graphflow_flow::Result<T>,
    ) -> WorkflowResult<T> {
        let now = milliseconds(context.workflow_time());
        let done = context.state_mut(|flow| {
            work(flow.run.as_mut().map_err(|error| error.clone())?, now)
                .map_err(|error| error.to_string())
        });
        Ok(done.map_err(failure)?)
    }
}

#[workflow_methods]
impl Flow {
    #[init]
    fn new(context: &WorkflowContextView, start: Parcel<Start>) -> Self {
        let open = || match start.open()? {
            Start::Continued(snapshot) => Ok(Run::restore(*snapshot)?),
            Start::New(workflow, input) => {
                let mut run = Run::default();
                run.apply(&Event::Started { workflow, input }, milliseconds(context.start_time()))?;
                anyhow::Ok(run)
            }
        };
        Flow { run: open().map_err(|error| format!("{error:#}")), updates: 0 }
    }

    #[run(name = "GraphFlow")]
    pub async fn run(context: &mut WorkflowContext<Self>) -> WorkflowResult<Parcel<Snapshot>> {
        let (context, mut activities, mut count) = (&*context, Vec::<Activity>::new(), 0);
        let mut timer: Option<(Milliseconds, Pending<()>)> = None;
        loop {
            let is_tired =
                context.history_length() > MAX_HISTORY || context.continue_as_new_suggested();
            let busy = Vec::from_iter(activities.iter().map(|activity| activity.token.as_str()));
            let (errands, is_over, due) = Self::with_run(context, |run, now| {
                advance(run, now, |_| Ok(Vec::new()))?;
                let errands = if is_tired {
                    Vec::new()
                } else {
                    Self::errands(run, context.workflow_id(), &busy, &mut count, now)?
                };
                activities
                    .iter()
                    .filter(|activity| Crew::is_void(run, &activity.token))
                    .for_each(|activity| activity.cancellation.cancel());
                Ok((errands, run.state().is_over(), run.due()))
            })?;
            activities.extend(
                errands
                    .into_iter()
                    .map(|(token, errand)| Self::start_activity(context, token, errand)),
            );
            if activities.is_empty() && (is_over || is_tired) {
                let snapshot = Self::with_run(context, |run, _| Ok(run.snapshot()))?;
                if is_over {
                    return Ok(Parcel::of(&snapshot).map_err(failure)?);
                }
                context.continue_as_new(
                    Parcel::of(&Start::Continued(Box::new(snapshot))).map_err(failure)?,
                    ContinueAsNewOptions::default(),
                )?;
            }
            // One that comes early does no harm, and cancelling it would lengthen the history.
            if let Some(due) = due.filter(|due| timer.as_ref().is_none_or(|(set, _)| due < set)) {
                let rung = context.timer(Duration::from_millis(
                    due.saturating_sub(milliseconds(context.workflow_time())).max(1),
                ));
                timer = Some((due, Box::pin(async move { _ = rung.await })));
            }
            let seen = context.state(|flow| flow.updates);
            let mut updated =
                std::pin::pin!(context.wait_condition(move |flow: &Self| flow.updates != seen));
            let ended = std::future::poll_fn(|waker| {
                for at in 0..activities.len() {
                    if let Poll::Ready(performed) = activities[at].result.as_mut().poll(waker) {
                        return Poll::Ready(Ok(Some((activities.remove(at), performed))));
                    }
                }
                match timer.take_if(|(_, rung)| rung.as_mut().poll(waker).is_ready()) {
                    Some(_) => Poll::Ready(Ok(None)),
                    None => updated.as_mut().poll(waker).map_ok(|()| None),
                }
            });
            if let Some((Activity { node, token, .. }, Performed { result, remarks })) =
                ended.await?
            {
                Self::with_run(context, |run, now| {
                    remarks.iter().try_for_each(|remark| run.apply(remark, now))?;
                    advance(run, now, |run| {
                        Ok(Vec::from_iter(Crew::event_of(run, &node, &token, result)))
                    })
                })?;
            }
        }
    }

    /// Gives why it was refused, if it was.
    #[update]
    pub fn change(
        &mut self,
        context: &mut SyncWorkflowContext<Self>,
        request: Request,
    ) -> Option<String> {
        let now = milliseconds(context.workflow_time());
        self.updates += 1;
        match &mut self.run {
            Ok(run) => advance(run, now, |run| request.events(run, now))
                .err()
                .map(|error| error.to_string()),
            Err(error) => Some(error.clone()),
        }
    }

    #[query]
    pub fn snapshot(&self, _: &WorkflowContextView) -> Option<Parcel<Snapshot>> {
        Parcel::of(&self.run.as_ref().ok()?.snapshot()).ok()
    }
}
