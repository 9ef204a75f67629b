//! Carries a run out by starting an agent's command line for each ready step.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use graphflow_flow::{Edit, Event, State};
use graphflow_index::Monitor;
use graphflow_memory::Memory;
use graphflow_plan::Descriptor;
use graphflow_process::{Ending, Launch};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Report, RunStatus, Terms, agents};
use crate::{UsageError, Workspace};

/// The agent's name on the leases of a runner.
const RUNNER: &str = "graphflow executor";
const POLL: Duration = Duration::from_millis(200);
/// How much longer than its time-out a step's lease lasts.
const LEASE_MARGIN_SECONDS: u32 = 120;
/// One argument can be no longer than 128 KiB on Linux.
const MAX_ARGUMENT_CHARS: usize = 30_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Executor {
    /// An agent's name, or a command line.
    pub command: String,
    pub jobs: NonZeroU32,
    pub timeout_seconds: NonZeroU32,
}

/// Watches a run that is being carried out.
pub trait Follower: Monitor {
    fn tell(&self, news: &str);
}

impl Executor {
    fn words(&self) -> Result<Vec<String>> {
        let line = agents::command_line(&self.command);
        // There, a backslash is part of a path.
        let line = if cfg!(windows) { &line.replace('\\', "/") } else { line };
        let words = shlex::split(line).filter(|words| !words.is_empty());
        Ok(words.ok_or(UsageError(
            "the executor is empty, or has a quote that is not closed".to_owned(),
        ))?)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.words().map(drop)
    }
}

impl Workspace {
    /// Goes on with the run's executor, or with `executor` from now on. A run that has none waits for
    /// agents to claim its steps, so this returns at once.
    pub fn resume(
        &self,
        id: &str,
        executor: Option<Executor>,
        follower: &dyn Follower,
    ) -> Result<RunStatus> {
        let memory = self.memory_of(id)?;
        let run = memory.run(id)?;
        let Some(executor) =
            executor.or(Terms::of(&run).executor).filter(|_| !run.state().is_over())
        else {
            return Ok(RunStatus::of(id, &run));
        };
        executor.check()?;
        let lock = self.lock_file(id, "runner")?;
        ensure!(
            lock.try_lock().is_ok(),
            "{id} is being carried out by another process; see `graphflow runs status {id}`"
        );
        // Whoever held these leases held that lock too, and is gone.
        let release = || memory.change(id, |run, _| run.releases(|lease| lease.agent == RUNNER));
        release()?;
        memory.change(id, |run, _| {
            let metadata = json!(Terms { executor: Some(executor.clone()), ..Terms::of(run) });
            let is_new = metadata != run.workflow().metadata;
            let edits = vec![Edit::Describe { name: run.workflow().name.clone(), metadata }];
            Vec::from_iter(is_new.then_some(Event::Edited { edits }))
        })?;
        follower.tell(&format!("{id}: each step goes to `{}`", executor.command));
        let runner = Runner {
            workspace: self,
            id,
            executor: &executor,
            follower,
            has_failed: AtomicBool::new(false),
        };
        let worked = std::thread::scope(|scope| {
            let work =
                || runner.work().inspect_err(|_| runner.has_failed.store(true, Ordering::Relaxed));
            let jobs = (executor.jobs.get() as usize).min(run.nodes().count());
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().ok().context("a worker failed on an internal error")?
            })
        });
        let run = release()?;
        worked.with_context(|| format!("{id} is waiting; `graphflow runs resume {id}` goes on"))?;
        Ok(RunStatus::of(id, &run))
    }
}

struct Runner<'r> {
    workspace: &'r Workspace,
    id: &'r str,
    executor: &'r Executor,
    follower: &'r dyn Follower,
    has_failed: AtomicBool,
}

impl Runner<'_> {
    fn work(&self) -> Result<()> {
        let (workspace, memory) = (self.workspace, self.workspace.memory()?);
        let seconds = self.executor.timeout_seconds.saturating_add(LEASE_MARGIN_SECONDS);
        while !self.has_failed.load(Ordering::Relaxed) {
            ensure!(!self.follower.is_cancelled(), "interrupted");
            let claim = workspace.claim(self.id, RUNNER, Some(seconds), self.follower)?;
            match claim.step.zip(claim.lease) {
                Some((step, lease)) => self.carry_out(&memory, &step, lease)?,
                None if claim.run.summary.state.is_over() => break,
                None => std::thread::sleep(POLL),
            }
        }
        Ok(())
    }

    fn carry_out(&self, memory: &Memory, step: &Descriptor, lease: String) -> Result<()> {
        self.follower.tell(&format!("[{}] started: {}", step.id, step.title));
        let prompt = format!(
            "Carry out this one step of a larger plan. Other agents are editing other files, so change only what it needs, and do not commit.\n\n{step}\n"
        );
        let (folder, started) = (tempfile::tempdir()?, Instant::now());
        let [prompt_file, step_file] = ["prompt.txt", "step.json"]
            .map(|name| folder.path().join(name).to_string_lossy().into_owned());
        std::fs::write(&prompt_file, &prompt)
            .and_then(|()| std::fs::write(&step_file, json!(step).to_string()))?;
        let fill = |word: String| match word.as_str() {
            agents::PROMPT => graphflow_text::shorten(&prompt, MAX_ARGUMENT_CHARS),
            agents::PROMPT_FILE => prompt_file.clone(),
            _ => word,
        };
        let words: Vec<String> = self.executor.words()?.into_iter().map(fill).collect();
        let has_it_as_argument = agents::command_line(&self.executor.command).contains("{prompt");
        let launch = Launch {
            words: &words,
            folder: self.workspace.root(),
            input: if has_it_as_argument { "" } else { &prompt },
            variables: &[
                ("GRAPHFLOW_RUN_ID", self.id),
                ("GRAPHFLOW_STEP_ID", &step.id),
                ("GRAPHFLOW_STEP_FILE", &step_file),
            ],
            timeout: Duration::from_secs(self.executor.timeout_seconds.get().into()),
            ..Launch::default()
        };
        let is_taken_away = || {
            memory.run(self.id).is_ok_and(|run| {
                run.state() == State::Cancelled
                    || !run
                        .nodes()
                        .any(|(_, progress)| progress.lease().is_some_and(|own| own.token == lease))
            })
        };
        let mut last_look = Instant::now();
        let finished = graphflow_process::run(&launch, || {
            let is_due = last_look.elapsed() > POLL;
            last_look = if is_due { Instant::now() } else { last_look };
            self.follower.is_cancelled() || (is_due && is_taken_away())
        })?;
        if finished.ending == Ending::Stopped {
            self.follower.tell(&format!("[{}] stopped", step.id));
            return Ok(());
        }
        let error = agents::error_in(&finished.stdout).or_else(|| finished.failure());
        let report = Report {
            run: self.id.to_owned(),
            step: step.id.clone(),
            lease,
            success: error.is_none(),
            error,
            lessons: Vec::new(),
            needs_change: agents::needs_change(&self.executor.command),
        };
        let verdict = self.workspace.report(&report, self.follower)?;
        let cause = report.error.iter().flat_map(|error| error.lines().next());
        let cause =
            graphflow_text::mask_secrets(&cause.collect::<String>(), graphflow_text::Syntax::Loose)
                .into_owned();
        self.follower.tell(
            format!("[{}] after {} s: {verdict} {cause}", step.id, started.elapsed().as_secs())
                .trim_end(),
        );
        Ok(())
    }
}
