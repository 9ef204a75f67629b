//! The embedded engine: starts each ready node on a thread, and logs what comes of it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread::Scope;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use graphflow_flow::{Action, Assignment, Event, Lease, Milliseconds, Run};
use graphflow_index::Monitor;
use graphflow_memory::{Log, Memory, now};
use graphflow_process::CannotStart;
use serde_json::Value;

use super::crew::explain;
use super::work::{Executor, Kit, Worker};
use super::{Crew, Errand, Report, Terms, lease_token};
use crate::Workspace;

/// How soon another process's pause, edit or report is seen.
const POLL: Duration = Duration::from_millis(100);
/// How much longer than its time-out a node's lease lasts.
const LEASE_MARGIN: Milliseconds = 120_000;

/// Watches a run that is being carried out.
pub trait Follower: Monitor {
    fn tell(&self, _news: &str) {}
    /// A piece of a model's reply.
    fn stream(&self, _node: &str, _text: &str) {}
    /// How many nodes are over, and how many there are.
    fn count(&self, _over: usize, _total: usize) {}
}

impl Follower for crate::Silent {}

/// Work that was given to a thread.
struct Ticket {
    node: String,
    token: String,
}

/// What that thread gives back. `None` if it has logged its own result, or has none. An error means
/// that the run cannot go on here.
type Ending = Result<Option<Result<Value, String>>>;

pub(super) struct Runner<'r> {
    workspace: &'r Workspace,
    id: &'r str,
    follower: &'r dyn Follower,
    crew: Crew,
    kit: Kit,
}

/// By their tokens.
type Stops = BTreeMap<String, Arc<AtomicBool>>;

impl<'r> Runner<'r> {
    pub fn new(
        workspace: &'r Workspace,
        id: &'r str,
        run: &Run,
        follower: &'r dyn Follower,
    ) -> Self {
        Runner { workspace, id, follower, crew: Crew::of(run), kit: Kit::default() }
    }

    /// The caller holds the runner's lock.
    pub fn drive(&self, memory: &Memory, log: &mut Log) -> Result<()> {
        // Whoever held these leases held that lock too, and is gone.
        let release = |log: &mut Log| {
            memory.advance(log, |run, _| Ok(run.releases(|lease| lease.agent == Crew::NAME)))
        };
        release(log)?;
        let mut stops = Stops::new();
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
        stops: &mut Stops,
    ) -> Result<()> {
        let ((sender, endings), mut results, mut broken) =
            (channel::<(Ticket, Ending)>(), Vec::new(), None);
        loop {
            broken = broken.or(self.follower.is_cancelled().then(|| anyhow!("interrupted")));
            let room =
                if broken.is_none() { self.crew.jobs.saturating_sub(stops.len()) } else { 0 };
            let claimed = self.log_and_claim(memory, log, std::mem::take(&mut results), room)?;
            broken.take().map_or(Ok(()), Err)?;
            let run = &log.run;
            let hook = run.hook_work().filter(|_| !stops.contains_key(Crew::HOOK));
            let hook = hook.map(|work| {
                (Ticket { node: work.node.clone(), token: Crew::HOOK.to_owned() }, Ok(work))
            });
            let claimed = claimed
                .into_iter()
                .map(|ticket| (run.work(&ticket.node), ticket))
                .map(|(work, ticket)| (ticket, work));
            for (ticket, work) in claimed.chain(hook) {
                let (errand, stop) = (
                    work.map(|work| self.crew.errand(self.id, run, work)),
                    stops.entry(ticket.token.clone()).or_default().clone(),
                );
                self.start(threads, ticket, errand, stop, sender.clone());
            }
            stops
                .iter()
                .filter(|(token, _)| Crew::is_void(run, token))
                .for_each(|(_, stop)| stop.store(true, Ordering::Relaxed));
            let (over, total) = run.counts();
            self.follower.count(over, total);
            if stops.is_empty() && !self.crew.is_needed(run) {
                return Ok(());
            }
            let wait = run
                .due()
                .map_or(POLL, |due| POLL.min(Duration::from_millis(due.saturating_sub(now()))));
            for (ticket, ending) in endings.recv_timeout(wait).into_iter().chain(endings.try_iter())
            {
                stops.remove(&ticket.token);
                match ending {
                    Ok(result) => results.extend(result.map(|result| (ticket, result))),
                    Err(error) => broken = Some(error),
                }
            }
        }
    }

    /// One write to the disk for all that has ended, and up to `room` nodes that can then start.
    fn log_and_claim(
        &self,
        memory: &Memory,
        log: &mut Log,
        results: Vec<(Ticket, Result<Value, String>)>,
        room: usize,
    ) -> Result<Vec<Ticket>> {
        memory.catch_up(log)?;
        let is_due = log.run.next(now()).is_some()
            || log.run.leases().any(|(_, lease)| lease.expires <= now());
        if results.is_empty()
            && !is_due
            && (room == 0 || log.run.ready(self.crew.actors()).is_none())
        {
            return Ok(Vec::new());
        }
        memory.atomically(|| {
            let mut claimed = Vec::new();
            memory.advance(log, |_, _| Ok(Vec::new()))?;
            for (Ticket { node, token }, result) in results {
                memory.advance(log, |run, _| {
                    Ok(Vec::from_iter(Crew::event_of(run, &node, &token, result)))
                })?;
            }
            while claimed.len() < room && log.run.ready(self.crew.actors()).is_some() {
                memory.advance(log, |run, now| {
                    let Some(node) = run.ready(self.crew.actors()) else { return Ok(Vec::new()) };
                    let lease = Lease {
                        token: lease_token(),
                        agent: Crew::NAME.to_owned(),
                        expires: now + self.crew.timeout(Some(node)) + LEASE_MARGIN,
                    };
                    claimed.push(Ticket { node: node.id.clone(), token: lease.token.clone() });
                    Ok(vec![Event::Claimed { node: node.id.clone(), lease }])
                })?;
            }
            claimed.retain(|ticket| !Crew::is_void(&log.run, &ticket.token));
            Ok(claimed)
        })
    }

    fn start<'s>(
        &'s self,
        threads: &'s Scope<'s, '_>,
        ticket: Ticket,
        errand: Result<Errand, String>,
        stop: Arc<AtomicBool>,
        endings: Sender<(Ticket, Ending)>,
    ) {
        threads.spawn(move || {
            let take = || {
                errand.map_or_else(
                    |error| Ok(Some(Err(error))),
                    |errand| self.take(&ticket, &errand, &stop),
                )
            };
            let ending = std::panic::catch_unwind(std::panic::AssertUnwindSafe(take));
            _ = endings.send((
                ticket,
                ending.unwrap_or_else(|_| Err(anyhow!("a node failed on an internal error"))),
            ));
        });
    }

    fn take(&self, Ticket { node, token }: &Ticket, errand: &Errand, stop: &AtomicBool) -> Ending {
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
            errand,
            kit: &self.kit,
            started: Instant::now(),
            must_stop: &must_stop,
            remark: &remark,
        };
        if let Action::Task(task) = &errand.work.action {
            return self.carry_out(&worker, task, token);
        }
        let result = worker.use_tool().map_err(|error| explain(&error));
        // What has finished must not run again, though the runner is told to stop.
        let result = Some(result).filter(|result| result.is_ok() || !must_stop());
        let news = result.as_ref().map_or("stopped", |result| {
            result
                .as_ref()
                .map_or_else(|error| error.lines().next().unwrap_or_default(), |_| "done")
        });
        let whose = if token == Crew::HOOK { "its hook, " } else { "" };
        self.follower.tell(&format!(
            "[{node}] {whose}after {:.1} s: {news}",
            worker.started.elapsed().as_secs_f32()
        ));
        Ok(result)
    }

    fn carry_out(&self, worker: &Worker, task: &Assignment, token: &str) -> Ending {
        let (workspace, id, memory) = (self.workspace, &task.node.id, self.workspace.memory()?);
        let run = memory.run(self.id)?;
        let step = match workspace.brief(&memory, self.id, &run, task, self.follower) {
            Err(error) if crate::is_usage_error(&error) => return Ok(Some(Err(explain(&error)))),
            step => step?,
        };
        self.follower.tell(&format!("[{id}] started: {}", step.title));
        let answer = match worker.do_task(task, &step) {
            Err(_) if (worker.must_stop)() => {
                self.follower.tell(&format!("[{id}] stopped"));
                return Ok(None);
            }
            // Every try would fail alike, so none is spent.
            Err(error) if error.is::<CannotStart>() => return Err(error),
            answer => answer,
        };
        let report = Report {
            run: self.id.to_owned(),
            step: id.clone(),
            lease: token.to_owned(),
            success: answer.is_ok(),
            error: answer.as_ref().err().map(explain),
            output: answer.ok().filter(|_| Terms::of(&run).is_workflow).into(),
            lessons: Vec::new(),
            needs_change: Executor::hides_failure(&worker.errand.executor, task),
        };
        let verdict = workspace.report(&report, self.follower)?;
        let cause = report.error.iter().flat_map(|error| error.lines().next()).collect::<String>();
        self.follower.tell(
            format!("[{id}] after {} s: {verdict} {cause}", worker.started.elapsed().as_secs())
                .trim_end(),
        );
        Ok(None)
    }
}
