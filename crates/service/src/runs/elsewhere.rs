//! A checkout's part in a run whose log another engine keeps. Baselines stay here, in `memory.db`.

use std::time::Instant;

use anyhow::{Result, ensure};
use graphflow_flow::{Action, Assignment, Event, Fields, Run, Workflow};
use graphflow_index::Monitor;
use graphflow_plan::{Descriptor, Step};
use graphflow_process::CannotStart;
use graphflow_secrets::{PLACEHOLDER, mask_json};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::crew::explain;
use super::work::{Executor, Kit, Worker};
use super::{Errand, Others, Report, Verdict, storage, workflows};
use crate::learning::lessons::{check_lessons, keep};
use crate::planning::Outline;
use crate::{Silent, Workspace};

#[derive(Serialize, Deserialize)]
pub struct Performed {
    pub result: Result<Value, String>,
    /// What was used, and warned of.
    pub remarks: Vec<Event>,
    /// Whether its agent cannot start, so that every try would fail alike.
    pub is_stuck: bool,
}

impl Performed {
    pub fn failure(cause: String) -> Performed {
        Performed { result: Err(cause), remarks: Vec::new(), is_stuck: false }
    }
}

impl Workspace {
    /// Returns what earlier runs of its name left.
    pub fn begin_elsewhere(&self, id: &str, workflow: &Workflow) -> Result<Fields> {
        let (memory, steps) = (self.memory()?, workflows::writing_steps(workflow));
        if !steps.is_empty() {
            self.note_reliances(&memory, id, &steps, &Silent)?;
        }
        Ok(memory.remembered(workflow)?)
    }

    /// `kept` is for the next run of that `name`.
    pub fn end_elsewhere(&self, id: &str, name: &str, kept: &Fields) -> Result<()> {
        Ok(self.memory()?.close(id, name, kept)?)
    }

    pub(super) fn brief_elsewhere(
        &self,
        id: &str,
        task: &Assignment,
        monitor: &dyn Monitor,
    ) -> Result<Descriptor> {
        let (descriptor, before) =
            self.descriptor(task, Outline { task: "", steps: &[] }, monitor)?;
        let memory = self.memory()?;
        self.note_late_reliances(&memory, id, task, monitor)?;
        memory.keep_baselines(id, &[(storage::snapshot_key(&descriptor.id), before)])?;
        Ok(descriptor)
    }

    /// A task's code is quoted here, so no log holds it.
    pub fn perform(
        &self,
        errand: &Errand,
        others: &Others,
        must_stop: &(dyn Fn() -> bool + Sync),
    ) -> Performed {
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
        let carry_out = |task: &Assignment| {
            let answer =
                worker.do_task(task, &self.brief_elsewhere(&errand.run, task, &worker)?)?;
            let needs_change = Executor::hides_failure(&errand.executor, task);
            let findings = self.findings(
                &self.memory()?,
                &errand.run,
                &Step::of(&task.node),
                others,
                needs_change,
                &worker,
            )?;
            findings
                .warnings
                .into_iter()
                .for_each(|text| remark(Event::Warned { node: task.node.id.clone(), text }));
            ensure!(findings.problems.is_empty(), "{}", findings.problems.join("\n"));
            Ok(answer.into())
        };
        let result = if let Action::Task(task) = &errand.work.action {
            carry_out(task)
        } else if errand.has_masked_input {
            Err(anyhow::anyhow!(
                "its input has {PLACEHOLDER} in place of a secret, since Temporal's history keeps none; pass that value in a file, or in the worker's environment"
            ))
        } else {
            worker.use_tool()
        };
        let is_stuck = matches!(errand.work.action, Action::Task(_))
            && result.as_ref().is_err_and(|error| error.is::<CannotStart>());
        Performed {
            is_stuck,
            result: result.map(mask_json).map_err(|error| explain(&error)),
            remarks: remarks.into_inner(),
        }
    }

    /// Checks an agent's report, and has `log` record its result. That gives the run as it then is.
    pub fn report_in(
        &self,
        run: &Run,
        report: Report,
        monitor: &dyn Monitor,
        log: impl FnOnce(Result<Value, String>) -> Result<Run>,
    ) -> Result<Verdict> {
        let Report { run: id, step, success, error, output, lessons, .. } = report;
        check_lessons(&lessons)?;
        let (memory, step, others) =
            (self.memory()?, Step::of(run.node(&step)?.0), Others::of(run, &step));
        let kept = keep(&memory, &lessons, Some([&id, &step.id]), &step.writes)?;
        if !kept.is_empty() {
            self.take_note(&memory, &id, run, &step, &kept, monitor)?;
        }
        let findings = success
            .then(|| self.findings(&memory, &id, &step, &others, false, monitor))
            .transpose()?
            .unwrap_or_default();
        let mut problems = findings.problems;
        let run = log(match success {
            true if problems.is_empty() => Ok(mask_json(output)),
            true => Err(problems.join("\n")),
            false => {
                Err(explain(&anyhow::anyhow!(error.unwrap_or("it did not say why".to_owned()))))
            }
        })?;
        let progress = run.node(&step.id)?.1;
        // Its output did not fit its schema.
        if success && problems.is_empty() && !progress.is_done() {
            problems.extend(progress.errors.last().cloned());
        }
        Ok(Verdict {
            accepted: problems.is_empty(),
            is_done: success && problems.is_empty(),
            problems,
            warnings: findings.warnings,
            state: run.state(),
            was_held: true,
        })
    }
}
