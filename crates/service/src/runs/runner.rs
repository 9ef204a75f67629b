//! The embedded engine: starts each ready node on a thread, and logs what comes of it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread::Scope;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use graphflow_flow::{Action, Actor, Assignment, Event, Lease, Milliseconds, Run, State, Work};
use graphflow_index::Monitor;
use graphflow_memory::{Log, Memory, now};
use graphflow_text::{Syntax, mask_secrets, shorten};
use serde_json::Value;

use super::work::{Executor, Kit, Worker};
use super::{Report, Terms};
use crate::Workspace;

/// The agent's name on the leases of a runner.
pub(super) const RUNNER: &str = "graphflow executor";
/// How soon another process's pause, edit or report is seen.
const POLL: Duration = Duration::from_millis(100);
/// How much longer than its time-out a node's lease lasts.
const LEASE_MARGIN: Milliseconds = 120_000;
const MAX_JOBS: usize = 256;
/// In place of a lease's token.
const HOOK: &str = "hook";

/// Watches a run that is being carried out.
pub trait Follower: Monitor {
    fn tell(&self, _news: &str) {}
    /// A piece of a model's reply.
    fn stream(&self, _node: &str, _text: &str) {}
    /// How many nodes are over, and how many there are.
    fn count(&self, _over: usize, _total: usize) {}
}

impl Follower for crate::Silent {}

/// What a thread gives back.
enum Ending {
    Result(Result<Value, String>),
    /// It has logged its own result, or has none.
    Reported,
    /// The run cannot go on here.
    Broken(anyhow::Error),
}

pub(super) struct Runner<'r> {
    workspace: &'r Workspace,
    id: &'r str,
    follower: &'r dyn Follower,
    /// It takes the tasks that would otherwise wait for an agent.
    executor: Option<Executor>,
    kit: Kit,
}

impl<'r> Runner<'r> {
    pub fn new(
        workspace: &'r Workspace,
        id: &'r str,
        run: &Run,
        follower: &'r dyn Follower,
    ) -> Self {
        Runner { workspace, id, follower, executor: Terms::of(run).executor, kit: Kit::default() }
    }

    fn actors(&self) -> &'static [Actor] {
        if self.executor.is_some() { &[Actor::Runner, Actor::Agent] } else { &[Actor::Runner] }
    }

    /// Whether the run can get further without an outside agent or a person.
    pub fn is_needed(&self, run: &Run) -> bool {
        let is_busy = run.leases().any(|(_, lease)| {
            lease.agent == RUNNER || (self.executor.is_some() && run.state() == State::Running)
        });
        !run.state().is_over()
            && (is_busy
                || run.has_work_for(self.actors())
                || run.is_delayed()
                || run.hook_work().is_some()
                || run.next(now()).is_some())
    }

    /// The caller holds the runner's lock.
    pub fn drive(&self, memory: &Memory, log: &mut Log) -> Result<()> {
        // Whoever held these leases held that lock too, and is gone.
        let release = |log: &mut Log| {
            memory.advance(log, |run, _| Ok(run.releases(|lease| lease.agent == RUNNER)))
        };
        release(log)?;
        let mut stops = BTreeMap::new();
        let driven = std::thread::scope(|threads| {
            let driven = self.turns(memory, log, threads, &mut stops);
            stops.values().for_each(|stop| stop.store(true, Ordering::Relaxed));
            driven
        });
        release(log)?;
        driven.with_context(|| {
            format!("{0} is waiting; `graphflow runs resume {0}` goes on", self.id)
        })
    }

    fn turns<'s>(
        &'s self,
        memory: &Memory,
        log: &mut Log,
        threads: &'s Scope<'s, '_>,
        stops: &mut BTreeMap<String, Arc<AtomicBool>>,
    ) -> Result<()> {
        let ((sender, endings), mut results, mut broken) =
            (channel(), Vec::<(String, String, Result<Value, String>)>::new(), None);
        loop {
            memory.catch_up(log)?;
            let mut claimed = Vec::new();
            let goes_on = broken.is_none() && !self.follower.is_cancelled();
            let room = if goes_on { self.jobs(&log.run).saturating_sub(stops.len()) } else { 0 };
            let is_due = |run: &Run| {
                run.next(now()).is_some() || run.leases().any(|(_, lease)| lease.expires <= now())
            };
            if !results.is_empty()
                || is_due(&log.run)
                || (room > 0 && log.run.ready(self.actors()).is_some())
            {
                // One write to the disk for all that has ended, and all that can then start.
                memory.atomically(|| {
                    memory.advance(log, |_, _| Ok(Vec::new()))?;
                    for (node, token, result) in results.drain(..) {
                        memory.advance(log, |run, _| {
                            Ok(event_of(run, &node, &token, result).into_iter().collect())
                        })?;
                    }
                    while let Some(node) = log
                        .run
                        .ready(self.actors())
                        .filter(|_| claimed.len() < room)
                        .map(|node| node.id.clone())
                    {
                        let lease = Lease {
                            token: super::claims::new_token(),
                            agent: RUNNER.to_owned(),
                            expires: now() + self.timeout(&log.run, &node) + LEASE_MARGIN,
                        };
                        memory.advance(log, |run, _| {
                            Ok(Vec::from_iter(
                                run.ready(self.actors()).filter(|ready| ready.id == node).map(
                                    |_| Event::Claimed { node: node.clone(), lease: lease.clone() },
                                ),
                            ))
                        })?;
                        claimed.push((node, lease.token));
                    }
                    anyhow::Ok(())
                })?;
            }
            if !goes_on {
                return Err(broken.unwrap_or(anyhow!("interrupted")));
            }
            let run = &log.run;
            let is_held = |token: &str| run.leases().any(|(_, lease)| lease.token == token);
            let hook = run
                .hook_work()
                .filter(|_| !stops.contains_key(HOOK))
                .map(|work| (work.node.clone(), HOOK.to_owned(), Ok(work)));
            for (node, token, work) in claimed
                .into_iter()
                .filter(|(_, token)| is_held(token))
                .map(|(node, token)| (node.clone(), token, run.work(&node)))
                .chain(hook)
            {
                let stop = stops.entry(token.clone()).or_default().clone();
                let timeout = Duration::from_millis(if token == HOOK {
                    Executor::USUAL_TIMEOUT
                } else {
                    self.timeout(run, &node)
                });
                self.start(threads, Turn { node, token, work, timeout, stop }, sender.clone());
            }
            let is_void =
                |token: &str| if token == HOOK { run.state().is_over() } else { !is_held(token) };
            stops
                .iter()
                .filter(|(token, _)| is_void(token))
                .for_each(|(_, stop)| stop.store(true, Ordering::Relaxed));
            let (over, total) = run.counts();
            self.follower.count(over, total);
            if stops.is_empty() && !self.is_needed(run) {
                return Ok(());
            }
            let wait = run
                .due()
                .map_or(POLL, |due| POLL.min(Duration::from_millis(due.saturating_sub(now()))));
            for (node, token, ending) in
                endings.recv_timeout(wait).into_iter().chain(endings.try_iter())
            {
                stops.remove(&token);
                match ending {
                    Ending::Result(result) => results.push((node, token, result)),
                    Ending::Reported => {}
                    Ending::Broken(error) => broken = Some(error),
                }
            }
        }
    }

    fn jobs(&self, run: &Run) -> usize {
        let given = self
            .executor
            .as_ref()
            .and_then(|executor| executor.jobs)
            .map(|jobs| jobs.get() as usize);
        given
            .or(run.workflow().limits.max_concurrency.map(usize::from))
            .unwrap_or(Executor::USUAL_JOBS)
            .min(MAX_JOBS)
    }

    fn timeout(&self, run: &Run, node: &str) -> Milliseconds {
        let own =
            run.node(node).ok().and_then(|(node, _)| Some(node.timeout.as_ref()?.milliseconds()));
        own.unwrap_or(self.executor.as_ref().map_or(Executor::USUAL_TIMEOUT, |executor| {
            1_000 * Milliseconds::from(executor.timeout_seconds.get())
        }))
    }

    fn start<'s>(
        &'s self,
        threads: &'s Scope<'s, '_>,
        turn: Turn,
        endings: Sender<(String, String, Ending)>,
    ) {
        threads.spawn(move || {
            let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.take(&turn)));
            let ending = done
                .unwrap_or_else(|_| Err(anyhow!("a node failed on an internal error")))
                .unwrap_or_else(Ending::Broken);
            _ = endings.send((turn.node, turn.token, ending));
        });
    }

    fn take(&self, Turn { node, token, work, timeout, stop }: &Turn) -> Result<Ending> {
        let work = match work {
            Ok(work) => work,
            Err(error) => return Ok(Ending::Result(Err(error.clone()))),
        };
        let must_stop = || stop.load(Ordering::Relaxed) || self.follower.is_cancelled();
        let remark = |event: Event| {
            match &event {
                Event::Streamed { text, .. } => self.follower.stream(node, text),
                Event::Called { tool, arguments, .. } => {
                    self.follower.tell(&format!("[{node}] {tool} {arguments}"))
                }
                Event::Warned { text, .. } => {
                    self.follower.tell(&format!("[{node}] warning: {text}"))
                }
                _ => {}
            }
            _ = self
                .workspace
                .memory()
                .and_then(|memory| Ok(memory.remark(self.id, &event)?))
                .inspect_err(|error| tracing::warn!("{error:#}"));
        };
        let worker = Worker {
            workspace: self.workspace,
            run: self.id,
            work,
            kit: &self.kit,
            started: Instant::now(),
            timeout: *timeout,
            must_stop: &must_stop,
            remark: &remark,
        };
        if let Action::Task(task) = &work.action {
            return self.carry_out(&worker, task, token);
        }
        let result = worker.use_tool().map_err(|error| explain(&error));
        let news = match &result {
            _ if must_stop() => "stopped",
            Ok(_) => "done",
            Err(error) => error.lines().next().unwrap_or_default(),
        };
        self.follower.tell(&format!(
            "[{node}] {}after {:.1} s: {news}",
            if token == HOOK { "its hook, " } else { "" },
            worker.started.elapsed().as_secs_f32()
        ));
        Ok(if must_stop() { Ending::Reported } else { Ending::Result(result) })
    }

    fn carry_out(&self, worker: &Worker, task: &Assignment, token: &str) -> Result<Ending> {
        let (workspace, id, memory) = (self.workspace, &task.node.id, self.workspace.memory()?);
        let run = memory.run(self.id)?;
        let step = match workspace.brief(&memory, self.id, &run, task, self.follower) {
            Err(error) if crate::is_usage_error(&error) => {
                return Ok(Ending::Result(Err(explain(&error))));
            }
            step => step?,
        };
        let own = Some(task.node.executor.as_str())
            .filter(|name| !["", graphflow_flow::BRIDGE].contains(name));
        let executor = own
            .or(self.executor.as_ref().map(|executor| executor.command.as_str()))
            .unwrap_or_default();
        self.follower.tell(&format!("[{id}] started: {}", step.title));
        let answer = worker.do_task(task, &step, executor);
        if (worker.must_stop)() {
            self.follower.tell(&format!("[{id}] stopped"));
            return Ok(Ending::Reported);
        }
        // Every try would fail alike, so none is spent.
        ensure!(
            !answer.as_ref().is_err_and(|error| error.is::<graphflow_process::CannotStart>()),
            "{}",
            answer.as_ref().map_or_else(explain, String::clone)
        );
        let report = Report {
            run: self.id.to_owned(),
            step: id.clone(),
            lease: token.to_owned(),
            success: answer.is_ok(),
            error: answer.as_ref().err().map(explain),
            output: answer.ok().filter(|_| Terms::of(&run).is_workflow).into(),
            lessons: Vec::new(),
            needs_change: Executor::hides_failure(executor, task),
        };
        let verdict = workspace.report(&report, self.follower)?;
        let cause = report.error.iter().flat_map(|error| error.lines().next()).collect::<String>();
        self.follower.tell(
            format!("[{id}] after {} s: {verdict} {cause}", worker.started.elapsed().as_secs())
                .trim_end(),
        );
        Ok(Ending::Reported)
    }
}

/// One node's try, or a hook's command.
struct Turn {
    node: String,
    token: String,
    work: Result<Work, String>,
    timeout: Duration,
    stop: Arc<AtomicBool>,
}

pub(super) fn explain(error: &anyhow::Error) -> String {
    shorten(&mask_secrets(&format!("{error:#}"), Syntax::Loose), super::reports::MAX_ERROR_CHARS)
}

/// `None` if its node was taken away meanwhile.
fn event_of(run: &Run, node: &str, token: &str, result: Result<Value, String>) -> Option<Event> {
    match result {
        _ if token == HOOK => (!run.state().is_over()).then(|| run.hooked(result)),
        Ok(output) => run.finish(node, token, output, Value::Null).ok(),
        Err(error) => run.fail(node, token, vec![error]).ok(),
    }
}
