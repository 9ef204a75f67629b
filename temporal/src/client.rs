//! Starts runs on Temporal, changes them and waits for them. Async stops here.

use std::time::Duration;

use graphflow_error::{Context, Result, UsageError, bail, error};
use graphflow_runner::{Dispatcher, RunObserver};
use graphflow_scheduler::{Fields, Run, Schedule, Workflow, is_named_zone};
use graphflow_service::Workspace;
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowUpdateError};
use temporalio_client::schedules::{
    CreateScheduleOptions, ScheduleAction, ScheduleError, ScheduleSpec,
};
use temporalio_client::tonic::Code;
use temporalio_client::{Client, ClientOptions, Connection, WorkflowHandle, WorkflowStartOptions};
use temporalio_common::error::IncomingError;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use crate::Request;
use crate::payload::CompressedPayload;
use crate::workflow::{Flow, QueryResult, Start};

const QUEUE_VARIABLE: &str = "GRAPHFLOW_TASK_QUEUE";
const POLL: Duration = Duration::from_millis(300);
/// For what a worker must answer.
const MAX_WAIT: Duration = Duration::from_secs(30);

pub struct Engine {
    runtime: Runtime,
    client: Client,
    queue: String,
}

fn new_id() -> String {
    format!("temporal-{:010x}", fastrand::u64(..1 << 40))
}

impl Engine {
    /// Temporal's own variables and `temporal.toml` say where the server is.
    pub fn connect() -> Result<Engine> {
        let runtime = Runtime::new()?;
        let (connection, options) =
            ClientOptions::load_from_config(LoadClientConfigProfileOptions::default())
                .map_err(|error| error!("Temporal's config is wrong: {error}"))?;
        let connection = runtime.block_on(Connection::connect(connection)).map_err(|_| error!("cannot reach Temporal; start it with `temporal server start-dev`, or set TEMPORAL_ADDRESS"))?;
        let queue = std::env::var(QUEUE_VARIABLE).unwrap_or("graphflow".to_owned());
        Ok(Engine {
            client: Client::new(connection, options).map_err(graphflow_error::Error::other)?,
            runtime,
            queue,
        })
    }

    /// It stays until the process ends.
    pub fn work(self, workspace: Workspace, observer: &dyn RunObserver) -> Result<()> {
        observer.tell(&format!(
            "working in {} for the task queue `{}`",
            workspace.root().display(),
            self.queue
        ));
        self.runtime.block_on(crate::worker::serve(self.client, &self.queue, workspace))
    }

    /// Returns the run's id.
    pub fn start(&self, workflow: Workflow, input: Fields) -> Result<String> {
        let (id, start) =
            (new_id(), CompressedPayload::of(&Start::New(Box::new(workflow), input))?);
        self.runtime
            .block_on(self.client.start_workflow(
                Flow::run,
                start,
                WorkflowStartOptions::new(&self.queue, &id).build(),
            ))
            .map_err(graphflow_error::Error::other)?;
        Ok(id)
    }

    /// Returns the id of Temporal's schedule.
    pub fn schedule(&self, workflow: Workflow, input: Fields) -> Result<String> {
        let spec = match Schedule::parse(&workflow.schedule) {
            Ok(Schedule::After(length)) => {
                ScheduleSpec::from_interval(Duration::from_millis(length))
            }
            Ok(Schedule::Cron(_)) if !is_named_zone(&workflow.time_zone) => {
                bail!(UsageError(format!(
                    "Temporal does not know the time zone `{}`; give the workflow a `timeZone` such as Asia/Shanghai",
                    workflow.time_zone
                )))
            }
            Ok(cron @ Schedule::Cron(_)) => ScheduleSpec::builder()
                .cron_strings(cron.explicit_patterns().map_err(UsageError)?)
                .timezone_name(workflow.time_zone.clone())
                .build(),
            _ => bail!(UsageError(
                "the workflow needs a `schedule` that recurs, such as daily@09:00".to_owned()
            )),
        };
        let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "-");
        let id = format!("temporal-{}-{}", plain(&self.queue), plain(&workflow.name));
        let start = CompressedPayload::of(&Start::New(Box::new(workflow), input))?;
        let options = CreateScheduleOptions::builder()
            .action(ScheduleAction::start_workflow(Flow::run, start, &self.queue, &id))
            .spec(spec)
            .build();
        match self.runtime.block_on(self.client.create_schedule(&id, options)) {
            Err(ScheduleError::Rpc(status)) if status.code() == Code::AlreadyExists => {
                bail!("it is scheduled already; `temporal schedule delete -s {id}` ends that")
            }
            made => Ok(made.map(|_| id).map_err(graphflow_error::Error::other)?),
        }
    }

    fn handle(
        &self,
        id: &str,
    ) -> WorkflowHandle<Client, <Flow as temporalio_sdk::workflows::WorkflowImplementation>::Run>
    {
        self.client.get_workflow_handle(id)
    }

    pub fn change(&self, id: &str, request: Request) -> Result<()> {
        let handle = self.handle(id);
        let changed = self.runtime.block_on(async {
            timeout(MAX_WAIT, handle.execute_update(Flow::change, request, Default::default()))
                .await
        });
        match changed {
            Ok(Ok(refusal)) => refusal.map_or(Ok(()), |refusal| bail!(refusal)),
            Ok(Err(WorkflowUpdateError::NotFound(_))) => bail!("{id} is {}", self.run(id)?.state()),
            Ok(Err(error)) => bail!("cannot change {id}: {error}"),
            Err(_) => bail!(
                "no worker has answered; start `graphflow worker`, which may still make this change"
            ),
        }
    }

    /// One that is over needs no worker.
    pub fn run(&self, id: &str) -> Result<Run> {
        self.look(id)?.context("Temporal, or a worker, does not answer; start `graphflow worker`")
    }

    /// `None` if nobody answers.
    fn look(&self, id: &str) -> Result<Option<Run>> {
        let handle = self.handle(id);
        let asked = async {
            loop {
                tokio::time::sleep(POLL).await;
                match timeout(MAX_WAIT, handle.query(Flow::snapshot, (), Default::default())).await
                {
                    Ok(Ok(QueryResult::Run(snapshot))) => return Ok(Some(snapshot)),
                    Ok(Ok(QueryResult::Broken(cause))) => bail!(cause),
                    Ok(Ok(QueryResult::Unsettled)) => {}
                    _ => return Ok(None),
                }
            }
        };
        let ended = async {
            match handle.get_result(Default::default()).await {
                Ok(snapshot) => Ok(Some(snapshot)),
                Err(WorkflowGetResultError::Rpc(_)) => Ok(None),
                Err(WorkflowGetResultError::NotFound(_)) => bail!("Temporal has no run `{id}`"),
                Err(error) => {
                    if let WorkflowGetResultError::Failed(failure) = &error
                        && let IncomingError::Application(failure) = &**failure
                        && let Ok(Some(snapshot)) = failure.details()
                    {
                        return Ok(Some(snapshot));
                    }
                    bail!("Temporal has no result of {id}: {error}")
                }
            }
        };
        let snapshot = self.runtime.block_on(async {
            tokio::select! { snapshot = ended => snapshot, snapshot = asked => snapshot }
        })?;
        snapshot.map(|snapshot| Ok(Run::restore(snapshot.open()?)?)).transpose()
    }

    /// Returns when the run is over, or waits for an agent or a person. It outlasts a restart of the server.
    pub fn wait(&self, id: &str, observer: &dyn RunObserver) -> Result<Run> {
        loop {
            match self.look(id)? {
                Some(run) if !Dispatcher::of(&run).is_needed(&run) => return Ok(run),
                Some(run) => observer.count(run.counts().0, run.counts().1),
                None => {
                    observer.tell(&format!("{id} waits for Temporal, or for `graphflow worker`"));
                    std::thread::sleep(10 * POLL);
                }
            }
        }
    }
}
