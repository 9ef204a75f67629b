//! Reads users' workflows, and starts their runs.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use graphflow_config::{grant_key, is_key_granted};
use graphflow_error::{Context, Result, UsageError, ensure};
use graphflow_plan::Step;
use graphflow_scheduler::{
    Fields, Kind, MAX_FILE_BYTES, Schedule, Source, Workflow, check, check_nodes, load, system_zone,
};
use graphflow_state::{Log, now};
use serde_json::json;

use crate::engine::RunObserver;
use crate::status::RunStatus;
use crate::work::agents::Executor;
use crate::{RunOptions, Runs};

#[derive(Debug, Clone, Default)]
pub struct WorkflowRequest {
    pub workflow: Workflow,
    pub input: Fields,
    pub verify: bool,
    pub executor: Option<Executor>,
    /// The git remote through which workers' clones exchange their edits.
    pub remote: Option<String>,
}

impl WorkflowRequest {
    /// The workflow and the input as a run has them.
    pub fn prepared(self) -> Result<(Workflow, Fields)> {
        let WorkflowRequest { mut workflow, input, verify, executor, .. } = self;
        executor.iter().try_for_each(Executor::check)?;
        let own = std::mem::take(&mut workflow.metadata);
        workflow.metadata =
            json!(RunOptions { verify, executor, is_workflow: true, own, ..RunOptions::default() });
        if workflow.time_zone.is_empty() {
            workflow.time_zone = system_zone();
        }
        Ok((workflow, input))
    }
}

pub(crate) fn writing_steps(workflow: &Workflow) -> Vec<Step> {
    workflow
        .nodes
        .iter()
        .filter(|node| node.kind == Kind::Task && !node.writes.is_empty())
        .map(Step::of)
        .collect()
}

fn source(path: &Path, shown: String) -> Result<Source> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {shown}"))?;
    ensure!(bytes.len() <= MAX_FILE_BYTES, UsageError(format!("{shown} is over 8 MB")));
    let text = graphflow_text::decode_exactly(&bytes)
        .map_err(|error| UsageError(format!("{shown}: {error}")))?;
    Ok(Source { path: shown, text })
}

/// The files that it calls must be in `root`, or in its own folder. With `input`, that is checked too.
pub fn read_workflow(file: &Path, root: Option<&Path>, input: Option<&Fields>) -> Result<Workflow> {
    let first = source(file, file.display().to_string())?;
    let real = dunce::canonicalize(file).unwrap_or_default();
    let open = |caller: &Source, name: &str| {
        let path = Path::new(&caller.path).with_file_name(name);
        let is_near = |called: &std::path::PathBuf| {
            [root, real.parent()].into_iter().flatten().any(|folder| called.starts_with(folder))
        };
        let called = dunce::canonicalize(&path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let called = Some(called)
            .filter(|called| is_near(called) && called.is_file())
            .ok_or(format!("{name} is no file in the project, or in the workflow's folder"))?;
        source(&called, path.display().to_string()).map_err(|error| format!("{error:#}"))
    };
    let mut workflow = load(first, &open, input, Step::check)
        .map_err(|problem| UsageError(problem.to_string()))?;
    if workflow.name.is_empty() {
        workflow.name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(workflow)
}

impl Runs {
    /// Until it, or a file that it calls, changes.
    pub fn trust_workflow(&self, file: &Path) -> Result<()> {
        grant_key(
            self.host.root(),
            &json!(read_workflow(file, Some(self.host.root()), None)?).to_string(),
        )
    }

    /// For a tool call. The file must be in the project, and trusted if it can start anything.
    pub fn start_called_workflow(&self, file: &str, input: Fields) -> Result<RunStatus> {
        let path = graphflow_files::resolve(self.host.root(), Path::new(file))
            .filter(|path| self.host.holds(path) && path.is_file());
        let workflow = read_workflow(
            &path.context("`workflow` must be a file inside the project")?,
            Some(self.host.root()),
            Some(&input),
        )?;
        ensure!(
            !workflow.starts_programs()
                || is_key_granted(self.host.root(), &json!(workflow).to_string()),
            "this workflow starts programs or models, so the user must start it, or first run `graphflow trust {file}`"
        );
        let log = self.open_run(
            WorkflowRequest { workflow, input, ..WorkflowRequest::default() },
            &graphflow_monitor::Silent,
        )?;
        log.run
            .workflow()
            .starts_programs()
            .then(|| grant_key(self.host.root(), &super::control::editing_key(&log.id)))
            .transpose()?;
        self.resume_in_background(&log.id)
    }

    /// Returns when the run is over, or waits for an agent or a person. `read_workflow` has checked it.
    pub fn run_workflow(
        &self,
        request: WorkflowRequest,
        observer: &dyn RunObserver,
    ) -> Result<RunStatus> {
        let mut log = self.open_run(request, observer)?;
        self.drive(&mut log, None, observer)?;
        Ok(RunStatus::of(&log.id, &log.run))
    }

    /// Runs it at each time of its `schedule`, until it is interrupted. A time that passes during a run is left out.
    pub fn run_on_schedule(
        &self,
        request: &WorkflowRequest,
        observer: &dyn RunObserver,
        mut take: impl FnMut(RunStatus) -> Result<()>,
    ) -> Result<()> {
        let Workflow { schedule, time_zone, .. } = &request.workflow;
        let schedule = Schedule::parse(schedule).map_err(|_| {
            UsageError(
                "the workflow has no `schedule`; give it one, such as daily@09:00".to_owned(),
            )
        })?;
        let zone = if time_zone.is_empty() { system_zone() } else { time_zone.clone() };
        while let Some(due) = schedule.next(now(), &zone).filter(|due| *due >= now()) {
            observer.tell(&format!(
                "the next run starts in {} s",
                due.saturating_sub(now()).div_ceil(1_000)
            ));
            while let Some(left) = due.checked_sub(now()) {
                if observer.is_cancelled() {
                    return Ok(());
                }
                std::thread::sleep(Duration::from_millis(left.clamp(1, 200)));
            }
            take(self.run_workflow(request.clone(), observer)?)?;
        }
        Ok(())
    }

    fn open_run(&self, request: WorkflowRequest, observer: &dyn RunObserver) -> Result<Log> {
        let (remote, memory, id) = (request.remote.clone(), self.host.memory()?, self.new_id());
        let (mut workflow, input) = request.prepared()?;
        let exchange = self.open_exchange(&id, remote.as_deref())?;
        let options = RunOptions { exchange, ..RunOptions::within(&workflow) };
        workflow.metadata = json!(options);
        self.take_first_baselines(&memory, &id, &options, &writing_steps(&workflow), observer)?;
        let mut start = memory.remembered(&workflow)?;
        start.extend(input);
        let log = memory.start(&id, workflow, start)?;
        self.permit(&id, &log.run);
        Ok(log)
    }
}

/// For a workflow that no file holds.
pub fn check_workflow(workflow: &Workflow, input: Option<&Fields>) -> Result<()> {
    let checked = check(workflow, input).and_then(|()| check_nodes(workflow, Step::check));
    Ok(checked.map_err(|problem| UsageError(problem.to_string()))?)
}
