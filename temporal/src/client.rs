//! Reads and appends to the logs of runs on Temporal. Async stops here.

use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use futures::TryStreamExt;
use graphflow_error::{Error, ErrorKind, Result, bail, error};
use graphflow_scheduler::Event;
use graphflow_state::{Appended, Entry, RemoteLog, now};
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::errors::{
    WorkflowGetResultError, WorkflowQueryError, WorkflowStartError, WorkflowUpdateError,
};
use temporalio_client::{
    Client, ClientOptions, Connection, QueryRejectCondition, WorkflowHandle, WorkflowQueryOptions,
    WorkflowStartOptions,
};
use temporalio_common::error::IncomingError;
use temporalio_sdk::workflows::WorkflowImplementation;
use tokio::runtime::Runtime;

use crate::journal::{Journal, Proposal, StoredJournal};
use crate::masking::masked;
use crate::payload::CompressedPayload;
use crate::workflow::{Flow, Start};

const QUEUE_VARIABLE: &str = "GRAPHFLOW_TASK_QUEUE";
/// For what a worker must answer. It allows for one that has died, and for another's replay.
const MAX_WAIT: Duration = Duration::from_secs(20);
/// For a result that is there, unless another process has just made the run go on.
const RESULT_WAIT: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(500);
const MAX_LISTED_RUNS: usize = 200;

/// It connects at its first use. Temporal's own variables and `temporal.toml` say where the server is.
pub struct Engine {
    client: OnceLock<Client>,
    pub(crate) queue: String,
    /// Whether it waits for a server that is down, rather than give finished work up.
    is_patient: bool,
}

type Handle = WorkflowHandle<Client, <Flow as WorkflowImplementation>::Run>;

/// How an execution that is closed has left its run.
enum Closed {
    Stored(Box<StoredJournal>),
    /// By Temporal's own tools or limits, with no result.
    Ended(String),
    /// Ask again: it goes on.
    Reopened,
}

/// It is never dropped, since that may not happen on a server's async thread.
pub(crate) fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(Runtime::new);
    RUNTIME.as_ref().map_err(Error::msg)
}

fn unreachable(message: &str) -> Error {
    Error::new(ErrorKind::Unreachable, Error::msg(message))
}

fn silence() -> Error {
    unreachable("Temporal, or a worker, does not answer; start `graphflow worker`")
}

/// `None` if it takes longer.
fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Result<Option<T>> {
    Ok(runtime()?.block_on(async { tokio::time::timeout(limit, work).await.ok() }))
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "Temporal's task queue `{}`", self.queue)
    }
}

impl Engine {
    pub fn new(is_patient: bool) -> Engine {
        let queue = std::env::var(QUEUE_VARIABLE).unwrap_or("graphflow".to_owned());
        Engine { client: OnceLock::new(), queue, is_patient }
    }

    pub(crate) fn client(&self) -> Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let (connection, options) =
            ClientOptions::load_from_config(LoadClientConfigProfileOptions::default())
                .map_err(|error| error!("Temporal's config is wrong: {error}"))?;
        let advice = "cannot reach Temporal; start it with `temporal server start-dev`, or set TEMPORAL_ADDRESS";
        let connection = within(MAX_WAIT, Connection::connect(connection))?;
        let connection = connection.and_then(Result::ok).ok_or_else(|| unreachable(advice))?;
        let client = Client::new(connection, options).map_err(Error::other)?;
        Ok(self.client.get_or_init(|| client))
    }

    fn handle(&self, id: &str) -> Result<Handle> {
        Ok(self.client()?.get_workflow_handle(id))
    }

    /// False if the run has an open execution already.
    fn execute(&self, id: &str, queue: &str, journal: &Journal) -> Result<bool> {
        let start = journal.store(queue, |stored| Start::Stored(Box::new(stored)))?;
        let options = WorkflowStartOptions::new(queue, id).build();
        match within(MAX_WAIT, self.client()?.start_workflow(Flow::run, start, options))? {
            Some(Ok(_)) => Ok(true),
            Some(Err(WorkflowStartError::AlreadyStarted { .. })) => Ok(false),
            Some(Err(error)) => bail!("Temporal cannot start {id}: {error}"),
            None => Err(silence()),
        }
    }

    /// It needs no worker.
    fn closed(&self, id: &str) -> Result<Closed> {
        let stored: CompressedPayload<StoredJournal> =
            match within(RESULT_WAIT, self.handle(id)?.get_result(Default::default()))? {
                None => return Ok(Closed::Reopened),
                Some(Ok(stored)) => stored,
                Some(Err(WorkflowGetResultError::Rpc(_))) => return Err(silence()),
                Some(Err(WorkflowGetResultError::NotFound(_))) => {
                    bail!("Temporal no longer has {id}")
                }
                Some(Err(error)) => match &error {
                    WorkflowGetResultError::Failed(failure)
                        if let IncomingError::Application(failure) = &**failure
                            && let Ok(Some(stored)) = failure.details() =>
                    {
                        stored
                    }
                    _ => return Ok(Closed::Ended(format!("Temporal ended it: {error}"))),
                },
            };
        let stored = stored
            .open()
            .map_err(|error| error.context(format!("the result of {id} cannot be read")))?;
        Ok(Closed::Stored(Box::new(stored)))
    }

    fn try_to_read(&self, id: &str, after: u64) -> Result<Option<Vec<Entry>>> {
        loop {
            let options = WorkflowQueryOptions::builder()
                .reject_condition(QueryRejectCondition::NotOpen)
                .build();
            let entries =
                match within(MAX_WAIT, self.handle(id)?.query(Flow::entries, after, options))? {
                    Some(Ok(entries)) => entries.map_err(Error::msg)?,
                    Some(Err(WorkflowQueryError::NotFound(_))) => return Ok(None),
                    Some(Err(WorkflowQueryError::Rejected { .. })) => match self.closed(id)? {
                        Closed::Stored(stored) => stored.open()?.since(after)?,
                        Closed::Ended(reason) if after == 0 => {
                            bail!("{id} cannot be read. {reason}")
                        }
                        Closed::Ended(reason) => {
                            let event = Event::Aborted { reason };
                            return Ok(Some(vec![Entry { number: after + 1, time: now(), event }]));
                        }
                        Closed::Reopened => continue,
                    },
                    _ => return Err(silence()),
                };
            return entries.open().map(Some);
        }
    }

    fn try_to_append(&self, id: &str, proposal: &Proposal) -> Result<Appended> {
        let Ok(payload) = CompressedPayload::of(proposal) else {
            return Ok(Appended::Refused(
                "it is over the 2 MB that Temporal takes; keep large outputs in files".to_owned(),
            ));
        };
        let bytes = payload.bytes();
        match within(
            MAX_WAIT,
            self.handle(id)?.execute_update(Flow::append, payload, Default::default()),
        )? {
            Some(Ok(appended)) => return Ok(appended),
            Some(Err(WorkflowUpdateError::NotFound(_))) => {}
            Some(Err(WorkflowUpdateError::Rpc(_))) | None => {
                return Err(silence().context("the change may still be made"));
            }
            Some(Err(error)) => bail!("cannot change {id}: {error}"),
        }
        // A run that is edited after its end goes on in a new execution.
        let stored = match self.closed(id)? {
            Closed::Stored(stored) => stored,
            Closed::Ended(reason) => return Ok(Appended::Refused(reason)),
            Closed::Reopened => return Ok(Appended::Stale),
        };
        let (queue, mut journal) = (stored.queue.clone(), stored.open()?);
        match journal.append(proposal.clone(), bytes, now()) {
            Appended::Logged if !self.execute(id, &queue, &journal)? => Ok(Appended::Stale),
            appended => Ok(appended),
        }
    }

    /// Whether to try again after that error.
    fn waits_out(&self, error: &Error) -> bool {
        let waits = self.is_patient && error.kind() == ErrorKind::Unreachable;
        if waits {
            std::thread::sleep(RETRY_PAUSE);
        }
        waits
    }
}

impl RemoteLog for Engine {
    fn start(&self, id: &str, started: Event) -> Result<Vec<Entry>> {
        let mut journal = Journal::default();
        journal.apply(masked(started)?, now())?;
        if !self.execute(id, &self.queue, &journal)? {
            bail!("Temporal has a run {id} already");
        }
        journal.since(0)?.open()
    }

    fn read(&self, id: &str, after: u64) -> Result<Option<Vec<Entry>>> {
        loop {
            match self.try_to_read(id, after) {
                Err(error) if self.waits_out(&error) => {}
                read => return read,
            }
        }
    }

    fn append(&self, id: &str, seen: u64, events: Vec<Event>) -> Result<Appended> {
        let events = events.into_iter().map(masked).collect::<Result<_>>()?;
        match self.try_to_append(id, &Proposal { seen, events }) {
            // Whether it was logged shows when the log is read again.
            Err(error) if self.waits_out(&error) => Ok(Appended::Stale),
            appended => appended,
        }
    }

    fn list(&self) -> Result<Vec<String>> {
        let queue = self.queue.replace('\\', r"\\").replace('\'', r"\'");
        let query = format!(
            "WorkflowType = 'GraphFlow' AND TaskQueue = '{queue}' AND ExecutionStatus != 'ContinuedAsNew'"
        );
        let options =
            temporalio_client::WorkflowListOptions::builder().limit(MAX_LISTED_RUNS).build();
        let listing = self.client()?.list_workflows(query, options).try_collect::<Vec<_>>();
        let mut found = within(MAX_WAIT, listing)?.ok_or_else(silence)?.map_err(Error::other)?;
        if found.len() == MAX_LISTED_RUNS {
            graphflow_monitor::notice(format!(
                "only Temporal's latest {MAX_LISTED_RUNS} runs are fetched"
            ));
        }
        found.sort_by_key(|execution| execution.start_time());
        Ok(Vec::from_iter(found.iter().map(|execution| execution.id().to_owned())))
    }
}
