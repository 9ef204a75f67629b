//! What every engine needs to carry a run out, wherever its log is.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use graphflow_flow::{Action, Actor, Assignment, BRIDGE, Event, Milliseconds, Run, State, Work};
use graphflow_memory::now;
use graphflow_plan::Step;
use graphflow_plan::check::{Surroundings, check};
use graphflow_text::{Syntax, mask_secrets, shorten};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Terms;
use super::work::{Executor, Kit, Worker};
use crate::Workspace;
use crate::planning::Outline;
use crate::workspace::Purpose;

const USUAL_JOBS: usize = 3;
const MAX_JOBS: usize = 256;
const USUAL_TIMEOUT_SECONDS: u32 = 1_800;

/// Who starts a run's nodes, and how many at once.
pub struct Crew {
    /// It takes the tasks that would otherwise wait for an agent.
    executor: Option<Executor>,
    pub jobs: usize,
}

/// One try of one node, or a hook's command.
#[derive(Serialize, Deserialize)]
pub struct Errand {
    pub(super) run: String,
    pub work: Work,
    /// For a task.
    pub(super) executor: String,
    pub timeout: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Performed {
    pub result: Result<Value, String>,
    /// What was used, and warned of.
    pub remarks: Vec<Event>,
}

pub(super) fn explain(error: &anyhow::Error) -> String {
    shorten(&mask_secrets(&format!("{error:#}"), Syntax::Loose), super::reports::MAX_ERROR_CHARS)
}

impl Crew {
    /// The agent on its leases.
    pub const NAME: &str = "graphflow executor";
    /// In place of a lease's token.
    pub const HOOK: &str = "hook";

    pub fn of(run: &Run) -> Crew {
        let executor = Terms::of(run).executor;
        let given =
            executor.as_ref().and_then(|executor| executor.jobs).map(|jobs| jobs.get() as usize);
        Crew {
            jobs: given
                .or(run.workflow().limits.max_concurrency.map(usize::from))
                .unwrap_or(USUAL_JOBS)
                .min(MAX_JOBS),
            executor,
        }
    }

    pub fn actors(&self) -> &'static [Actor] {
        if self.executor.is_some() { &[Actor::Runner, Actor::Agent] } else { &[Actor::Runner] }
    }

    /// Whether the run can get further without an outside agent or a person.
    pub fn is_needed(&self, run: &Run) -> bool {
        let is_busy = run.leases().any(|(_, lease)| {
            lease.agent == Crew::NAME || (self.executor.is_some() && run.state() == State::Running)
        });
        !run.state().is_over()
            && (is_busy
                || run.ready(self.actors()).is_some()
                || run.is_delayed()
                || run.hook_work().is_some()
                || run.next(now()).is_some())
    }

    pub(super) fn timeout(&self, run: &Run, node: &str) -> Milliseconds {
        let own = run
            .node(node)
            .ok()
            .filter(|(_, progress)| !progress.is_done())
            .and_then(|(node, _)| Some(node.timeout.as_ref()?.milliseconds()));
        own.unwrap_or(
            1_000
                * Milliseconds::from(
                    self.executor
                        .as_ref()
                        .map_or(USUAL_TIMEOUT_SECONDS, |executor| executor.timeout_seconds.get()),
                ),
        )
    }

    pub fn errand(&self, id: &str, run: &Run, work: Work) -> Errand {
        let own = if let Action::Task(task) = &work.action {
            Some(&task.node.executor).filter(|name| !["", BRIDGE].contains(&name.as_str()))
        } else {
            None
        };
        let executor = own
            .or(self.executor.as_ref().map(|executor| &executor.command))
            .cloned()
            .unwrap_or_default();
        Errand {
            run: id.to_owned(),
            executor,
            timeout: Duration::from_millis(self.timeout(run, &work.node)),
            work,
        }
    }

    /// Whether the work under this token was taken away, and should stop.
    pub fn is_void(run: &Run, token: &str) -> bool {
        if token == Crew::HOOK {
            run.state().is_over()
        } else {
            run.leases().all(|(_, lease)| lease.token != token)
        }
    }

    /// `None` if the work is void.
    pub fn event_of(
        run: &Run,
        node: &str,
        token: &str,
        result: Result<Value, String>,
    ) -> Option<Event> {
        match result {
            _ if token == Crew::HOOK => (!run.state().is_over()).then(|| run.hooked(result)),
            Ok(output) => run.finish(node, token, output, Value::Null).ok(),
            Err(error) => run.fail(node, token, vec![error]).ok(),
        }
    }
}

impl Workspace {
    /// For a run whose log is elsewhere. A task's code is quoted here, so no log holds it.
    pub fn perform(&self, errand: &Errand, must_stop: &(dyn Fn() -> bool + Sync)) -> Performed {
        let remarks = Mutex::new(Vec::new());
        let remark = |event: Event| {
            remarks
                .lock()
                .extend(matches!(event, Event::Used { .. } | Event::Warned { .. }).then_some(event))
        };
        let worker = Worker {
            workspace: self,
            errand,
            kit: &Kit::default(),
            started: Instant::now(),
            must_stop,
            remark: &remark,
        };
        let result = if let Action::Task(task) = &errand.work.action {
            self.perform_task(&worker, task)
        } else {
            worker.use_tool()
        };
        Performed { result: result.map_err(|error| explain(&error)), remarks: remarks.into_inner() }
    }

    fn perform_task(&self, worker: &Worker, task: &Assignment) -> Result<Value> {
        let (descriptor, before) =
            self.descriptor(task, Outline { task: "", steps: &[] }, worker)?;
        let answer = worker.do_task(task, &descriptor)?;
        let alone = Surroundings {
            reliances: &[],
            others_begun: BTreeSet::new(),
            others_to_come: BTreeSet::new(),
        };
        let findings = self.with_project(Purpose::Inspection, worker, |project| {
            Ok(check(project.view, &Step::of(&task.node), &before, &alone)?)
        })?;
        if let Some(problem) = findings.problems.first() {
            bail!("{problem}");
        }
        ensure!(
            findings.has_changed || !Executor::hides_failure(&worker.errand.executor, task),
            "it changed none of its files"
        );
        Ok(super::work::without_secrets(answer.into()))
    }
}
