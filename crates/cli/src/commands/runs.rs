//! The commands that plan, and that carry plans out.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use graphflow_service::{
    Draft, Executor, MAX_QUESTION_BYTES, Report, RunRequest, RunStatus, UsageError, Workspace,
    descriptor_schema, preload_tokenizer,
};

use super::{Invocation, read_query, read_text};
use crate::args::runs::{self as args, Runs, Scope, Task};

fn read_task(Task { task, steps, .. }: Task) -> Result<(String, Vec<Draft>)> {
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

fn executor(args::Executor { executor, jobs, timeout }: args::Executor) -> Option<Executor> {
    executor.map(|command| Executor { command, jobs, timeout_seconds: timeout })
}

fn draft(task: String, Scope { after, writes }: Scope) -> Draft {
    Draft { task, depends_on: after, writes, ..Draft::default() }
}

impl Invocation {
    pub(super) fn plan(&self, args::Plan { task, format, schema }: args::Plan) -> Result<()> {
        if schema {
            return self.print(descriptor_schema());
        }
        preload_tokenizer();
        let (planner, (task, drafts)) = (task.planner(), read_task(task)?);
        let plan = self.workspace()?.plan(&task, &drafts, planner, &self.bar)?;
        self.answer(&plan, plan.render(format))
    }

    pub(super) fn run(&self, run: args::Run) -> Result<()> {
        let planner = run.task.planner();
        let ((task, drafts), workspace) = (read_task(run.task)?, self.workspace()?);
        let request = RunRequest {
            task,
            drafts,
            planner,
            verify: run.verify,
            executor: executor(run.executor),
            is_whole: false,
        };
        self.bar.stop_gently_on_signals()?;
        let started = workspace.start_run(&request, &self.bar)?;
        self.carry_out(&workspace, &started.summary.run_id, None)
    }

    fn carry_out(
        &self,
        workspace: &Workspace,
        run: &str,
        executor: Option<Executor>,
    ) -> Result<()> {
        let status = workspace.resume(run, executor, &self.bar)?;
        self.answer(&status, &status)?;
        ensure!(
            !status.has_failed(),
            "{run} failed; `graphflow runs retry`, `edit` or `skip` lets it go on"
        );
        Ok(())
    }

    pub(super) fn runs(&self, command: Runs) -> Result<()> {
        let (workspace, bar) = (self.workspace()?, &self.bar);
        let status: RunStatus = match command {
            Runs::List => return workspace.runs().and_then(|runs| self.answer(&runs, &runs)),
            Runs::Claim { run, agent, lease_seconds } => {
                preload_tokenizer();
                return workspace
                    .claim(&run, &agent, lease_seconds, bar)
                    .and_then(|claim| self.answer(&claim, &claim));
            }
            Runs::Renew { run, lease, lease_seconds } => {
                return workspace
                    .renew(&run, &lease, lease_seconds, bar)
                    .and_then(|claim| self.answer(&claim, &claim));
            }
            Runs::Report { run, step, lease, ok, error, lesson, .. } => {
                bar.stop_gently_on_signals()?;
                let report = Report {
                    run,
                    step,
                    lease,
                    success: ok,
                    error,
                    lessons: lesson,
                    needs_change: false,
                };
                let verdict = workspace.report(&report, bar)?;
                self.answer(&verdict, &verdict)?;
                ensure!(verdict.accepted, "the report was refused; claim the step again to go on");
                return Ok(());
            }
            Runs::Resume { run, executor: given } => {
                bar.stop_gently_on_signals()?;
                return self.carry_out(&workspace, &run, executor(given));
            }
            Runs::Status { run } => workspace.run_status(&run)?,
            Runs::Cancel { run } => workspace.cancel_run(&run)?,
            Runs::Add { run, task, scope } => {
                workspace.edit_run(&run, &[draft(read_query(task)?, scope)], bar)?
            }
            Runs::Edit { run, step, task, scope } => workspace.edit_run(
                &run,
                &[Draft { id: Some(step), ..draft(task.unwrap_or_default(), scope) }],
                bar,
            )?,
            Runs::Skip { run, step } => workspace.edit_run(
                &run,
                &[Draft { id: Some(step), skip: true, ..Draft::default() }],
                bar,
            )?,
            Runs::Replan { run, task } => {
                workspace.replan(&run, task.map(read_query).transpose()?.as_deref(), bar)?
            }
        };
        self.answer(&status, &status)
    }
}
