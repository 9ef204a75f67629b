//! Runs: plans that wait in `memory.db` while agents carry out their steps.
//! Internal to GraphFlow: no stable API.

mod applied;
mod attempts;
mod claims;
mod clones;
mod control;
mod dispatcher;
mod edits;
mod engine;
mod remote;
mod reports;
mod status;
mod storage;
mod upkeep;
mod verify;
mod work;
mod workflows;

use std::collections::BTreeSet;
use std::sync::Arc;

use graphflow_error::{Result, bail};
use graphflow_host::{Host, Purpose};
use graphflow_learn_tasks::{Learning, episodes};
use graphflow_llm_tasks::Models;
use graphflow_monitor::{Monitor, notice};
use graphflow_plan::{Draft, OWN_PLANNER, Plan, Request, Step, check, workflow};
use graphflow_planner::{Planner, PlannerChoice};
use graphflow_scheduler::{Fields, MODEL, Run, Workflow};
use graphflow_state::{ListedRun, Memory, REMOTE_PREFIX, is_remote_run};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use claims::Claim;
pub use dispatcher::{Attempt, Dispatcher};
pub use engine::RunObserver;
pub use remote::AttemptResult;
pub use reports::{Report, Verdict};
pub use status::{RunList, RunStatus};
pub use work::Executor;
pub use workflows::{WorkflowRequest, check_workflow, read_workflow};

#[derive(Clone)]
pub struct Runs {
    pub host: Arc<dyn Host>,
    pub planner: Planner,
    pub models: Models,
    pub learning: Learning,
    pub queries: Arc<dyn Queries>,
}

/// Answers a workflow's questions to GraphFlow itself.
pub trait Queries: Send + Sync {
    /// The command's JSON, with its `text`, and that text.
    fn answer(
        &self,
        name: &str,
        arguments: &Fields,
        monitor: &dyn Monitor,
    ) -> Result<(Value, String)>;
}

#[derive(Debug, Default)]
pub struct RunRequest {
    pub task: String,
    pub drafts: Vec<Draft>,
    pub planner: PlannerChoice,
    /// Whether the user allowed its tests to be run.
    pub verify: bool,
    pub executor: Option<Executor>,
    /// Whether one agent gets all of it, and one try. It starts whatever is unclear.
    pub is_whole: bool,
    /// Whether GraphFlow makes the proven edits of mechanical steps.
    pub apply: bool,
    /// The git remote through which workers' clones exchange their edits.
    pub remote: Option<String>,
}

/// What a run was started with, as its workflow's metadata.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RunOptions {
    verify: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    apply: bool,
    executor: Option<Executor>,
    /// The model whose steps it started with.
    model: Option<String>,
    /// Whether a user wrote it, and the metadata that it had.
    is_workflow: bool,
    #[serde(skip_serializing_if = "Value::is_null")]
    own: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    exchange: Option<clones::Exchange>,
}

impl RunOptions {
    fn of(run: &Run) -> RunOptions {
        RunOptions::within(run.workflow())
    }

    fn within(workflow: &Workflow) -> RunOptions {
        RunOptions::deserialize(&workflow.metadata).unwrap_or_default()
    }
}

/// A run must not begin, or go on, with part of its task left out.
fn answered(plan: Plan<Step>) -> Result<Vec<Step>> {
    if !plan.questions.is_empty() {
        let questions: Vec<String> = plan.questions.iter().map(ToString::to_string).collect();
        bail!("the task must be made clear first. {}", questions.join("\n"));
    }
    Ok(plan.steps)
}

impl Runs {
    /// It tells which engine has the run.
    fn new_id(&self) -> String {
        let prefix = if self.host.settings().starts_remotely { REMOTE_PREFIX } else { "run-" };
        format!("{prefix}{:010x}", fastrand::u64(..1 << 40))
    }

    /// Plans the task, and leaves its steps for agents to claim.
    pub fn start_run(&self, request: &RunRequest, monitor: &dyn Monitor) -> Result<RunStatus> {
        let RunRequest { task, drafts, planner, verify, executor, is_whole, apply, remote } =
            request;
        if *apply {
            self.planner.check_may_write()?;
        }
        executor.iter().try_for_each(Executor::check)?;
        let drafts = self.planner.inside_root(drafts);
        let planned = Request { task, drafts: &drafts, applies: *apply, ..Request::default() };
        let by_models = executor.as_ref().is_some_and(|executor| executor.command == MODEL);
        let planner = if by_models && *planner == PlannerChoice::Usual {
            PlannerChoice::Model
        } else {
            *planner
        };
        let advice = self.planner.advice(&planned, planner, monitor)?;
        let (mut plan, ranked) = self.host.with_current(Purpose::Run, monitor, |current| {
            let plan = self.planner.on_project(current, |project| {
                self.planner.best_plan(project, &planned, advice.as_ref())
            })?;
            Ok((
                plan,
                (!task.trim().is_empty()).then(|| episodes::ranked(current, task)).transpose()?,
            ))
        })?;
        if *is_whole {
            plan.questions.clear();
            plan.steps.extend(plan.steps.is_empty().then(|| Step::whole(task)));
        }
        let (model, steps) =
            (Some(plan.planner.clone()).filter(|name| name != OWN_PLANNER), answered(plan)?);
        let (memory, id) = (self.host.memory()?, self.new_id());
        let options = RunOptions {
            verify: *verify,
            apply: *apply,
            executor: executor.clone(),
            model,
            is_workflow: by_models,
            exchange: self.open_exchange(&id, remote.as_deref())?,
            ..RunOptions::default()
        };
        self.take_first_baselines(&memory, &id, &options, &steps, monitor)?;
        memory.note_ranking(&id, &ranked.unwrap_or_default())?;
        let retries =
            if *is_whole { 0 } else { self.host.config()?.run_policy.max_attempts.get() - 1 };
        let build = if by_models { workflow::with_validators } else { workflow::as_workflow };
        let workflow = Workflow { metadata: json!(options), ..build(task, &steps, retries) };
        Ok(RunStatus::of(&id, &memory.start(&id, workflow, Fields::new())?.run))
    }

    /// The plan as a workflow, to edit and run.
    pub fn plan_workflow(
        &self,
        task: &str,
        drafts: &[Draft],
        planner: PlannerChoice,
        monitor: &dyn Monitor,
    ) -> Result<Workflow> {
        let drafts = self.planner.inside_root(drafts);
        let request = Request { task, drafts: &drafts, ..Request::default() };
        let advice = self.planner.advice(&request, planner, monitor)?;
        let plan = self.planner.with_project(Purpose::Run, monitor, |project| {
            self.planner.best_plan(project, &request, advice.as_ref())
        })?;
        Ok(workflow::as_workflow(
            task,
            &answered(plan)?,
            self.host.config()?.run_policy.max_attempts.get() - 1,
        ))
    }

    /// Once for each checkout that takes part in a run.
    fn take_first_baselines(
        &self,
        memory: &Memory,
        id: &str,
        options: &RunOptions,
        steps: &[Step],
        monitor: &dyn Monitor,
    ) -> Result<()> {
        if !steps.is_empty() {
            self.take_baselines(memory, id, options, steps, monitor)?;
        }
        if is_remote_run(id) {
            memory.keep_baselines(id, &[(storage::JOINED_KEY.to_owned(), true)])?;
        }
        Ok(())
    }

    /// Notes what relies on the files of `steps`, and which of their tests pass, before any is begun.
    fn take_baselines(
        &self,
        memory: &Memory,
        id: &str,
        options: &RunOptions,
        steps: &[Step],
        monitor: &dyn Monitor,
    ) -> Result<()> {
        self.record_prior_uses(memory, id, steps, monitor)?;
        match self.verifier(memory, id, options, monitor)? {
            Some(verifier) => verifier.take_baseline(steps),
            None => Ok(()),
        }
    }

    fn record_prior_uses(
        &self,
        memory: &Memory,
        id: &str,
        steps: &[Step],
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let paths: BTreeSet<String> = steps.iter().flat_map(|step| step.writes.clone()).collect();
        let (found, files) = self.planner.with_project(Purpose::Run, monitor, |project| {
            Ok((
                check::prior_uses(project.snapshot, &paths)?,
                check::FileBaseline::take(project.snapshot, &paths)?,
            ))
        })?;
        memory.keep_baselines(
            id,
            &Vec::from_iter(files.into_iter().map(|(path, file)| (storage::file_key(&path), file))),
        )?;
        steps.iter().try_for_each(|step| self.record_accounting(memory, id, step, monitor))?;
        let keyed = found
            .into_iter()
            .map(|(path, prior_uses)| (storage::prior_uses_key(&path), prior_uses));
        memory.keep_baselines(id, &Vec::from_iter(keyed))?;
        Ok(())
    }

    /// Notes every place that spells the name which a step changes, unless that was done.
    pub(crate) fn record_accounting(
        &self,
        memory: &Memory,
        id: &str,
        step: &Step,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let key = storage::accounting_key(step);
        if step.is_exact() && memory.baseline::<check::Accounting>(id, &key)?.is_none() {
            let taken = self.planner.with_project(Purpose::Continuation, monitor, |project| {
                Ok(check::Accounting::take(project.snapshot, step)?)
            })?;
            memory
                .keep_baselines(id, &Vec::from_iter(taken.map(|accounting| (key, accounting))))?;
        }
        Ok(())
    }

    /// With Temporal as the engine, also the runs of its task queue that others have started.
    pub fn list(&self) -> Result<RunList> {
        if self.host.settings().starts_remotely {
            self.host.memory()?.copy_remote_runs()?;
        }
        let Some(memory) = self.host.existing_memory()? else { return Ok(RunList::default()) };
        let runs = memory.runs()?;
        let is_open = |run: &&ListedRun| is_remote_run(&run.id) && !run.summary.state.is_over();
        let open = Vec::from_iter(runs.iter().filter(is_open));
        if open.is_empty() || self.host.settings().starts_remotely {
            return Ok(RunList::of(runs));
        }
        if let Err(error) = open.iter().try_for_each(|run| memory.run(&run.id).map(drop)) {
            notice(format!("runs on Temporal are shown as they were last seen: {error}"));
        }
        Ok(RunList::of(memory.runs()?))
    }

    pub fn run_status(&self, id: &str) -> Result<RunStatus> {
        let memory = self.memory_of(id)?;
        let run = memory.run(id)?;
        self.mention_missing_edits(&memory, id, &run)?;
        Ok(RunStatus::of(id, &run))
    }
}
