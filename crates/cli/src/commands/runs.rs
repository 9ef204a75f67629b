//! The commands that plan, and that carry plans out.

use std::path::Path;
use std::time::Duration;

use graphflow_error::{Context, Result, UsageError, ensure};
use graphflow_host::Requester;
use graphflow_plan::{Draft, schema as descriptor_schema};
use graphflow_runner::{Executor, Report, RunRequest, RunStatus, Verdict, WorkflowRequest};
use graphflow_search::MAX_QUESTION_BYTES;
use graphflow_text::counted;
use serde_json::json;

use super::{Invocation, read_query, read_text};
use crate::args::change::Apply;
use crate::args::runs::{self as args, Runs, Scope, Task};

pub(super) fn read_task(Task { task, steps, change, .. }: Task) -> Result<(String, Vec<Draft>)> {
    let task = change.change().map(|change| change.task()).transpose()?.or(task);
    let Some(path) = steps else { return Ok((read_query(task.unwrap_or_default())?, Vec::new())) };
    let name = path.display();
    let text = match path == Path::new("-") {
        true => read_text(std::io::stdin()),
        false => std::fs::File::open(&path).and_then(read_text),
    };
    let text = text.with_context(|| format!("cannot read the steps in {name}"))?;
    ensure!(
        text.len() <= MAX_QUESTION_BYTES,
        UsageError(format!("the steps in {name} are over 1 MB"))
    );
    let drafts = serde_json::from_str(&text)
        .map_err(|error| UsageError(format!("{name} is no list of steps: {error}")))?;
    Ok((read_query(task.unwrap_or_default())?, drafts))
}

pub(super) fn executor(
    args::Executor { executor, jobs, timeout }: args::Executor,
) -> Option<Executor> {
    executor.map(|command| Executor { command, jobs, timeout_seconds: timeout })
}

fn edits_text(given: String) -> Result<String> {
    match given.starts_with(['[', '{']) || given == "-" {
        true => read_query(given),
        false => std::fs::File::open(&given)
            .and_then(read_text)
            .with_context(|| format!("cannot read the edits in {given}")),
    }
}

fn draft(task: String, Scope { after, writes }: Scope) -> Draft {
    Draft { task, depends_on: after, writes, ..Draft::default() }
}

impl Invocation {
    pub(super) fn plan(&self, args::Plan { task, format, schema, save }: args::Plan) -> Result<()> {
        if schema {
            return self.print(descriptor_schema());
        }
        if let Some(path) = save {
            return self.save_plan(task, &path);
        }
        let (planner, (task, drafts)) = (task.planner(), read_task(task)?);
        let plan = self.workspace()?.planner().plan(&task, &drafts, planner, &self.bar)?;
        self.answer(&plan, plan.render(format))
    }

    pub(super) fn apply(&self, Apply { task, dry_run, undo, change }: Apply) -> Result<()> {
        let planner = self.workspace()?.planner();
        let applied = match change.change() {
            _ if undo => planner.undo(dry_run),
            Some(change) => planner.apply(&change.task()?, dry_run, &self.bar),
            None => planner.apply(&read_query(task.unwrap_or_default())?, dry_run, &self.bar),
        }?;
        self.answer(&applied, &applied)?;
        ensure!(applied.questions.is_empty(), "nothing was changed");
        Ok(())
    }

    pub(super) fn run(&self, run: args::Run) -> Result<()> {
        if let Some(file) = &run.workflow {
            let request = WorkflowRequest {
                verify: run.verify,
                remote: run.remote,
                ..self.workflow_request(file, run.input, run.executor)?
            };

            self.bar.stop_gently_on_signals()?;
            return self.conclude(&self.workspace()?.runs().run_workflow(request, &self.bar)?);
        }
        let planner = run.task.planner();
        let ((task, drafts), workspace) = (read_task(run.task)?, self.workspace()?);
        let request = RunRequest {
            task,
            drafts,
            planner,
            verify: run.verify,
            executor: executor(run.executor),
            is_whole: false,
            apply: run.apply,
            remote: run.remote,
        };
        self.bar.stop_gently_on_signals()?;
        let started = workspace.runs().start_run(&request, &self.bar)?;
        if request.apply && request.executor.is_none() {
            workspace.runs().apply_ready_steps(&started.summary.run_id, &self.bar)?;
        }
        self.conclude(&workspace.runs().see_through(&started.summary.run_id, &self.bar)?)
    }

    pub(super) fn conclude(&self, status: &RunStatus) -> Result<()> {
        self.answer(status, status)?;
        let way_on = if status.outcome.reason.is_none() {
            "; `graphflow runs retry`, `skip` or `edit`, and then `resume`, lets it go on"
        } else {
            ""
        };
        ensure!(!status.has_failed(), "{} failed{way_on}", status.summary.run_id);
        Ok(())
    }

    fn pronounce(&self, verdict: &Verdict) -> Result<()> {
        self.answer(verdict, verdict)?;
        ensure!(verdict.accepted, "the report was refused; claim the step again to go on");
        Ok(())
    }

    pub(super) fn runs(&self, command: Runs) -> Result<()> {
        let (workspace, bar) = (self.workspace()?, &self.bar);
        let status: RunStatus = match command {
            Runs::List => {
                return workspace.runs().list().and_then(|runs| self.answer(&runs, &runs));
            }
            Runs::Delete { mut runs } => {
                runs.sort();
                runs.dedup();
                workspace.runs().delete_runs(&runs)?;
                return self.answer(
                    &json!({ "deleted": runs }),
                    format_args!("Deleted {}.", counted(runs.len(), "run")),
                );
            }
            Runs::Prune { older_than, keep, dry_run } => {
                let age = Duration::from_hours(24 * u64::from(older_than));
                let runs = workspace.runs().prune_runs(age, keep, dry_run)?;
                let verb = if dry_run { "Would delete" } else { "Deleted" };
                let heading = format!(
                    "{verb} {} that ended {} ago or more.",
                    counted(runs.len(), "run"),
                    counted(older_than, "day")
                );
                let text = [&[heading], &runs[..]].concat().join("\n");
                return self.answer(&json!({ "deleted": runs, "dryRun": dry_run }), text);
            }
            Runs::Claim { run, agent, lease_seconds } => {
                return workspace
                    .runs()
                    .claim(&run, &agent, lease_seconds, bar)
                    .and_then(|claim| self.answer(&claim, &claim));
            }
            Runs::Renew { run, lease, lease_seconds } => {
                return workspace
                    .runs()
                    .renew(&run, &lease, lease_seconds, bar)
                    .and_then(|claim| self.answer(&claim, &claim));
            }
            Runs::Report { run, step, lease, ok, error, output, lesson, dismiss, .. } => {
                bar.stop_gently_on_signals()?;
                let report = Report {
                    run,
                    step,
                    lease,
                    success: ok,
                    error,
                    output: output.map(read_query).transpose()?.into(),
                    lessons: lesson,
                    dismiss,
                    ..Report::default()
                };
                let mut verdict = workspace.runs().report(&report, bar)?;
                verdict.state = workspace.runs().continue_run(&report.run, bar)?.summary.state;
                return self.pronounce(&verdict);
            }
            Runs::Resume { run, executor: given } => {
                bar.stop_gently_on_signals()?;
                return self.conclude(&workspace.runs().resume(&run, executor(given), bar)?);
            }
            Runs::Status { run } => workspace.runs().run_status(&run)?,
            Runs::Pause { run } => workspace.runs().pause_run(&run)?,
            Runs::Answer { run, answer, step } => {
                bar.stop_gently_on_signals()?;
                workspace.runs().answer(
                    &run,
                    step.as_deref(),
                    read_query(answer)?.trim_end_matches('\n').into(),
                )?;
                return self.conclude(&workspace.runs().continue_run(&run, bar)?);
            }
            Runs::Events { run, follow, after } => {
                return workspace
                    .runs()
                    .events(&run, after, follow.then_some(bar), |event| self.print(event));
            }
            Runs::Edit { run, edits: Some(edits), .. } => {
                workspace.runs().apply_edits(&run, &edits_text(edits)?, Requester::User)?
            }
            Runs::Cancel { run } => workspace.runs().cancel_run(&run)?,
            Runs::Add { run, task, scope } => {
                workspace.runs().edit_run(&run, &[draft(read_query(task)?, scope)], bar)?
            }
            Runs::Edit { run, step, task, scope, .. } => workspace.runs().edit_run(
                &run,
                &[Draft { id: step, ..draft(task.unwrap_or_default(), scope) }],
                bar,
            )?,
            Runs::Skip { run, step } => workspace.runs().edit_run(
                &run,
                &[Draft { id: Some(step), skip: true, ..Draft::default() }],
                bar,
            )?,
            Runs::Replan { run, task } => {
                workspace.runs().replan(&run, task.map(read_query).transpose()?.as_deref(), bar)?
            }
        };
        self.answer(&status, &status)
    }
}
