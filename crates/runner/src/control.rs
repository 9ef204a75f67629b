//! Sets a run going, pauses it, answers it, and reads its log.

use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use graphflow_config::{grant_key, is_key_granted};
use graphflow_error::{Result, UsageError, ensure};
use graphflow_host::Requester;
use graphflow_monitor::Silent;
use graphflow_plan::Step;
use graphflow_scheduler::{Actor, Edit, Event, Kind, Run, State, check_edits, parse_edits};
use graphflow_secrets::mask_json;
use graphflow_state::{Log, is_remote_run};
use serde_json::{Value, json};

use crate::dispatcher::Dispatcher;
use crate::engine::{RunObserver, Runner};
use crate::status::RunStatus;
use crate::work::agents::Executor;
use crate::{RunOptions, Runs};

const POLL: Duration = Duration::from_millis(100);
/// Some MCP clients time out after 30 seconds.
const MAX_CALL_WAIT: Duration = Duration::from_secs(15);

/// `text` is one edit or a list, in JSON or YAML.
fn read_edits(text: &str) -> Result<Vec<Edit>> {
    let edits = parse_edits(text).map_err(|problem| UsageError(problem.to_string()))?;
    ensure!(
        !edits.iter().any(|edit| matches!(edit, Edit::Describe { .. })),
        UsageError("`describe` is no edit".to_owned())
    );
    for node in edits.iter().flat_map(Edit::nodes) {
        Step::check(node)
            .map_err(|message| UsageError(format!("node `{}`: {message}", node.id)))?;
    }
    Ok(edits)
}

/// A lease's `token` is no secret, so only the fields that hold data are masked.
fn masked_event(mut event: Value) -> Value {
    for key in [
        "workflow",
        "input",
        "inputs",
        "output",
        "updates",
        "question",
        "errors",
        "edits",
        "reason",
        "checkpoint",
    ] {
        if let Some(field) = event.get_mut(key) {
            *field = mask_json(field.take());
        }
    }
    event
}

/// For a run that a tool call was trusted to start, and so could as well start again.
pub(crate) fn editing_key(id: &str) -> String {
    format!("edits of {id}")
}

pub(crate) fn starts_programs(run: &Run) -> bool {
    run.workflow().starts_programs() || RunOptions::of(run).executor.is_some()
}

impl Executor {
    /// The event that gives it the run's tasks.
    fn taking_over(&self, run: &Run) -> Event {
        let metadata = json!(RunOptions { executor: Some(self.clone()), ..RunOptions::of(run) });
        Event::Edited {
            edits: vec![Edit::Describe { name: run.workflow().name.clone(), metadata }],
        }
    }
}

impl Runs {
    /// Ends a pause, and goes on with the run's executor, or with `executor` from now on. It returns
    /// when the run is over, or waits for an agent or a person.
    pub fn resume(
        &self,
        id: &str,
        executor: Option<Executor>,
        observer: &dyn RunObserver,
    ) -> Result<RunStatus> {
        executor.iter().try_for_each(Executor::check)?;
        let mut log = Log::new(id);
        if is_remote_run(id) {
            // Its workers would start on the earlier executor as soon as the pause ended.
            self.memory_of(id)?.advance(&mut log, |run, _| {
                let given = executor.iter().filter(|_| !run.state().is_over());
                let mut events = Vec::from_iter(given.map(|executor| executor.taking_over(run)));
                events.extend((run.state() == State::Paused).then_some(Event::Resumed));
                Ok(events)
            })?;
            return self.drive(&mut log, None, observer).map(|_| RunStatus::of(id, &log.run));
        }
        let was_paused = self.unpause(id)?;
        let is_driven = self.drive(&mut log, executor, observer)?;
        ensure!(
            is_driven || was_paused,
            "{id} is being carried out by another process; see `graphflow runs status {id}`"
        );
        Ok(RunStatus::of(id, &log.run))
    }

    /// Carries a new run as far as it goes without an agent or a person.
    pub fn see_through(&self, id: &str, observer: &dyn RunObserver) -> Result<RunStatus> {
        let mut log = Log::new(id);
        self.drive(&mut log, None, observer).map(|_| RunStatus::of(id, &log.run))
    }

    /// Whether it was paused.
    pub fn unpause(&self, id: &str) -> Result<bool> {
        let mut was_paused = false;
        self.memory_of(id)?.change(id, |run, _| {
            was_paused = run.state() == State::Paused;
            Vec::from_iter(was_paused.then_some(Event::Resumed))
        })?;
        Ok(was_paused)
    }

    /// Does what a workflow's run can now do, unless another process is at it.
    pub fn continue_run(&self, id: &str, observer: &dyn RunObserver) -> Result<RunStatus> {
        let mut log = Log::new(id);
        self.memory_of(id)?.catch_up(&mut log)?;
        if RunOptions::of(&log.run).is_workflow {
            self.drive(&mut log, None, observer)?;
        }
        Ok(RunStatus::of(id, &log.run))
    }

    /// The same for a tool call or a page: in the background, and only if the user let this run start programs.
    pub fn resume_in_background(&self, id: &str) -> Result<RunStatus> {
        let (memory, mut log, started) = (self.memory_of(id)?, Log::new(id), Instant::now());
        memory.catch_up(&mut log)?;
        if RunOptions::of(&log.run).is_workflow
            && (!starts_programs(&log.run) || is_key_granted(self.host.root(), id))
        {
            let ((sender, ended), runs, own_id) = (channel::<()>(), self.clone(), id.to_owned());
            std::thread::spawn(move || {
                _ = runs
                    .continue_run(&own_id, &Silent)
                    .inspect_err(|error| tracing::warn!("{error:#}"));
                drop(sender);
            });
            let is_busy = |run: &Run| {
                run.leases().any(|(_, lease)| lease.agent == Dispatcher::NAME)
                    || run.ready(&[Actor::Runner]).is_some()
                    || run.hook_work().is_some()
            };
            loop {
                let has_ended = ended.recv_timeout(POLL)
                    == Err(std::sync::mpsc::RecvTimeoutError::Disconnected);
                memory.catch_up(&mut log)?;
                if has_ended
                    || !is_busy(&log.run)
                    || log.run.ready(&[Actor::Agent]).is_some()
                    || started.elapsed() > MAX_CALL_WAIT
                {
                    break;
                }
            }
        }
        Ok(RunStatus::of(id, &log.run))
    }

    /// False if another process is the run's runner.
    pub(crate) fn drive(
        &self,
        log: &mut Log,
        mut executor: Option<Executor>,
        observer: &dyn RunObserver,
    ) -> Result<bool> {
        let id = &log.id.clone();
        let memory = self.memory_of(id)?;
        if is_remote_run(id) {
            return self.follow(&memory, log, observer).map(|()| true);
        }
        // Whoever changed the run while the lock was held has left it to this process.
        loop {
            memory.catch_up(log)?;
            if log.run.state().is_over()
                || (executor.is_none() && !Dispatcher::of(&log.run).is_needed(&log.run))
            {
                return Ok(true);
            }
            let lock = self.host.lock_file(id, "runner")?;
            if lock.try_lock().is_err() {
                return Ok(false);
            }
            if let Some(executor) = executor.take() {
                memory.advance(log, |run, _| Ok(vec![executor.taking_over(run)]))?;
            }
            if let Some(executor) = RunOptions::of(&log.run).executor {
                observer.tell(&format!("{id}: each step goes to `{}`", executor.command));
            }
            Runner::new(self, id, &log.run, observer).drive(&memory, log)?;
        }
    }

    /// Lets tool calls carry the run on, though it starts programs.
    pub(crate) fn permit(&self, id: &str, run: &Run) {
        if starts_programs(run) {
            _ = grant_key(self.host.root(), id).inspect_err(|error| {
                tracing::warn!("only `graphflow runs resume` can carry {id} on: {error:#}")
            });
        }
    }

    /// What is under way may finish. Nothing starts.
    pub fn pause_run(&self, id: &str) -> Result<RunStatus> {
        Ok(RunStatus::of(id, &self.memory_of(id)?.change(id, |_, _| vec![Event::Paused])?))
    }

    /// Its runner, if it has one, ends the programs that it started.
    pub fn cancel_run(&self, id: &str) -> Result<RunStatus> {
        let cancel = |run: &Run, _| {
            Vec::from_iter((run.state() != State::Cancelled).then_some(Event::Cancelled))
        };
        Ok(RunStatus::of(id, &self.memory_of(id)?.change(id, cancel)?))
    }

    /// `step` can be left out if one question is open.
    pub fn answer(&self, id: &str, step: Option<&str>, answer: Value) -> Result<()> {
        let (memory, mut log) = (self.memory_of(id)?, Log::new(id));
        // A question whose time is up stays closed, though the answer is refused.
        memory.advance(&mut log, |_, _| Ok(Vec::new()))?;
        Ok(memory.advance(&mut log, |run, _| Ok(vec![run.answer(step, answer.clone())?]))?)
    }

    /// Refuses a tool call's new steps for a run whose tasks start programs.
    pub fn check_open_to_steps(&self, id: &str) -> Result<()> {
        ensure!(
            !starts_programs(&self.memory_of(id)?.run(id)?),
            "{id} starts programs, so only the user can add or change its steps, with `graphflow runs edit`"
        );
        Ok(())
    }

    pub fn apply_edits(&self, id: &str, text: &str, requester: Requester) -> Result<RunStatus> {
        let edits = read_edits(text)?;
        let (memory, mut log) = (self.memory_of(id)?, Log::new(id));
        memory.catch_up(&mut log)?;
        let has_agents = starts_programs(&log.run);
        let is_harmless = |node: &graphflow_scheduler::Node| match node.kind {
            Kind::Set | Kind::Wait => true,
            Kind::Tool => !node.query.is_empty(),
            Kind::Task | Kind::Flow => !has_agents && node.executor.is_empty(),
        };
        ensure!(
            requester == Requester::User || edits.iter().flat_map(Edit::nodes).all(is_harmless),
            "only the user can add a node that may start a program or a model, with `graphflow runs edit {id} --edits FILE`"
        );
        let only_stops = edits.iter().all(|edit| {
            matches!(edit, Edit::Skip { .. } | Edit::Stop { .. } | Edit::Output { .. })
        });
        ensure!(
            requester == Requester::User
                || !has_agents
                || only_stops
                || is_key_granted(self.host.root(), &editing_key(id)),
            "the user started {id}, so a tool call can only skip or stop; they can use `graphflow runs edit`"
        );
        let is_users =
            requester == Requester::User && edits.iter().any(|edit| !edit.nodes().is_empty());
        memory.advance(&mut log, |run, _| {
            check_edits(run, &edits).map(|()| vec![Event::Edited { edits: edits.clone() }])
        })?;
        if is_users && !has_agents {
            self.permit(id, &log.run);
        }
        Ok(RunStatus::of(id, &log.run))
    }

    /// Hands over each event with a `number` over `after`. With a `follower`, it stays until the run is over.
    pub fn events(
        &self,
        id: &str,
        mut after: i64,
        observer: Option<&dyn RunObserver>,
        mut take: impl FnMut(Value) -> Result<()>,
    ) -> Result<()> {
        let (memory, mut log) = (self.memory_of(id)?, Log::new(id));
        loop {
            memory.catch_up(&mut log)?;
            for (number, event) in memory.events(id, after)? {
                after = number;
                take(masked_event(event))?;
            }
            if log.run.state().is_over() || observer.is_none_or(|observer| observer.is_cancelled())
            {
                return Ok(());
            }
            std::thread::sleep(POLL);
        }
    }
}
