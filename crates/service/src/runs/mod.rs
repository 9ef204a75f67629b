//! Runs: plans that wait in `memory.db` while agents carry out their steps.

mod agents;
mod claims;
mod edits;
mod executor;
mod reports;
mod status;
mod storage;
mod verify;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use graphflow_flow::{Event, Run, Workflow};
use graphflow_index::Monitor;
use graphflow_memory::Memory;
use graphflow_plan::{Draft, OWN_PLANNER, Plan, Request, Step, check};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::learning::episodes;
use crate::workspace::Purpose;
use crate::{Planner, Workspace};
pub use claims::Claim;
pub use executor::{Executor, Follower};
pub use reports::{Report, Verdict};
pub use status::{RunList, RunStatus};
pub(crate) use storage::Connections;

#[derive(Debug, Default)]
pub struct RunRequest {
    pub task: String,
    pub drafts: Vec<Draft>,
    pub planner: Planner,
    /// The user's word that its tests may be run.
    pub verify: bool,
    pub executor: Option<Executor>,
    /// Whether one agent gets all of it, and one try. It starts whatever is unclear.
    pub is_whole: bool,
}

/// What a run was started with, as its workflow's metadata.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Terms {
    verify: bool,
    executor: Option<Executor>,
    /// The model whose steps it started with.
    model: Option<String>,
}

impl Terms {
    fn of(run: &Run) -> Terms {
        Terms::deserialize(&run.workflow().metadata).unwrap_or_default()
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

impl Workspace {
    /// Plans the task, and leaves its steps for agents to claim.
    pub fn start_run(&self, request: &RunRequest, monitor: &dyn Monitor) -> Result<RunStatus> {
        let RunRequest { task, drafts, planner, verify, executor, is_whole } = request;
        executor.iter().try_for_each(Executor::check)?;
        let drafts = self.inside_root(drafts);
        let planned = Request { task, drafts: &drafts, ..Request::default() };
        let advice = self.advice(&planned, *planner, monitor)?;
        let (mut plan, ranked) = self.with_current(Purpose::Run, monitor, |current| {
            let plan = self.on_project(current, |project| {
                self.best_plan(project, &planned, advice.as_ref())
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
        let (memory, id) = (self.memory()?, format!("run-{:010x}", fastrand::u64(..1 << 40)));
        let terms = Terms { verify: *verify, executor: executor.clone(), model };
        self.take_baselines(&memory, &id, &terms, &steps, monitor)?;
        memory.note_ranking(&id, &ranked.unwrap_or_default())?;
        let retries = if *is_whole { 0 } else { self.config()?.run_policy.max_attempts.get() - 1 };
        let workflow = Workflow {
            name: task.trim().to_owned(),
            nodes: steps.iter().map(|step| step.to_node(retries)).collect(),
            metadata: json!(terms),
        };
        Ok(RunStatus::of(&id, &memory.start(&id, workflow)?))
    }

    /// Notes what relies on the files of `steps`, and which of their tests pass, before any is begun.
    fn take_baselines(
        &self,
        memory: &Memory,
        id: &str,
        terms: &Terms,
        steps: &[Step],
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let paths: BTreeSet<String> = steps.iter().flat_map(|step| step.writes.clone()).collect();
        let found = self.with_project(Purpose::Run, monitor, |project| {
            Ok(check::reliances(project.view, &paths)?)
        })?;
        let keyed =
            found.into_iter().map(|(path, reliances)| (storage::reliances_key(&path), reliances));
        memory.keep_baselines(id, &Vec::from_iter(keyed))?;
        match self.verifier(memory, id, terms, monitor)? {
            Some(verifier) => verifier.take_baseline(steps),
            None => Ok(()),
        }
    }

    pub fn runs(&self) -> Result<RunList> {
        let Some(memory) = self.existing_memory()? else { return Ok(RunList::default()) };
        memory.ids()?.iter().map(|id| Ok((id.clone(), memory.run(id)?))).collect()
    }

    pub fn run_status(&self, id: &str) -> Result<RunStatus> {
        Ok(RunStatus::of(id, &self.memory_of(id)?.run(id)?))
    }

    /// Its executor, if it has one, ends the agents that it started.
    pub fn cancel_run(&self, id: &str) -> Result<RunStatus> {
        let is_cancelled = |run: &Run| run.state() == graphflow_flow::State::Cancelled;
        let run = self.memory_of(id)?.change(id, |run, _| {
            Vec::from_iter((!is_cancelled(run)).then_some(Event::Cancelled))
        })?;
        Ok(RunStatus::of(id, &run))
    }
}
