//! The embedded engine: starts each ready node on a thread, and logs what comes of it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread::Scope;
use std::time::Duration;

use graphflow_error::{Context, Result, error};
use graphflow_monitor::Monitor;
use graphflow_scheduler::{Event, Lease, Milliseconds, Run};
use graphflow_state::{Log, Memory, now};
use serde_json::Value;

use crate::Runs;
use crate::attempts::{Ending, Performer};
use crate::claims::lease_token;
use crate::dispatcher::{Attempt, Dispatcher};

/// How soon another process's pause, edit or report is seen.
const POLL: Duration = Duration::from_millis(100);
/// How much longer than its time-out a node's lease lasts.
const LEASE_MARGIN: Milliseconds = 120_000;

/// Watches a run that is being carried out.
pub trait RunObserver: Monitor {
    fn tell(&self, _news: &str) {}
    /// A piece of a model's reply.
    fn stream(&self, _node: &str, _text: &str) {}
    /// How many nodes are over, and how many there are.
    fn count(&self, _over: usize, _total: usize) {}
}

impl RunObserver for graphflow_monitor::Silent {}

/// Work that was given to a thread.
struct RunningNode {
    node: String,
    token: String,
}

pub(crate) struct Runner<'r> {
    id: &'r str,
    observer: &'r dyn RunObserver,
    dispatcher: Dispatcher,
    performer: Performer<'r>,
}

/// By their tokens.
type Stops = BTreeMap<String, Arc<AtomicBool>>;

impl<'r> Runner<'r> {
    pub fn new(runs: &'r Runs, id: &'r str, run: &Run, observer: &'r dyn RunObserver) -> Self {
        Runner {
            id,
            observer,
            dispatcher: Dispatcher::of(run),
            performer: Performer::new(runs, id, observer),
        }
    }

    /// The caller holds the runner's lock.
    pub fn drive(&self, memory: &Memory, log: &mut Log) -> Result<()> {
        // Whoever held these leases held that lock too, and is gone.
        let release = |log: &mut Log| {
            memory.advance(log, |run, _| Ok(run.releases(|lease| lease.agent == Dispatcher::NAME)))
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
            (channel::<(RunningNode, Ending)>(), Vec::new(), None);
        loop {
            broken = broken.or(self.observer.is_cancelled().then(|| error!("interrupted")));
            let room =
                if broken.is_none() { self.dispatcher.jobs.saturating_sub(stops.len()) } else { 0 };
            let claimed = self.log_and_claim(memory, log, std::mem::take(&mut results), room)?;
            broken.take().map_or(Ok(()), Err)?;
            let run = &log.run;
            let hook = run.hook_work().filter(|_| !stops.contains_key(Dispatcher::HOOK));
            let hook = hook.map(|work| {
                (
                    RunningNode { node: work.node.clone(), token: Dispatcher::HOOK.to_owned() },
                    Ok(work),
                )
            });
            let claimed = claimed
                .into_iter()
                .map(|ticket| (run.work(&ticket.node), ticket))
                .map(|(work, ticket)| (ticket, work));
            for (ticket, work) in claimed.chain(hook) {
                let (attempt, stop) = (
                    work.map(|work| self.dispatcher.attempt(self.id, run, work)),
                    stops.entry(ticket.token.clone()).or_default().clone(),
                );
                self.start(threads, ticket, attempt, stop, sender.clone());
            }
            stops
                .iter()
                .filter(|(token, _)| Dispatcher::is_revoked(run, token))
                .for_each(|(_, stop)| stop.store(true, Ordering::Relaxed));
            let (over, total) = run.counts();
            self.observer.count(over, total);
            if stops.is_empty() && !self.dispatcher.is_needed(run) {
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
        results: Vec<(RunningNode, Result<Value, String>)>,
        room: usize,
    ) -> Result<Vec<RunningNode>> {
        memory.catch_up(log)?;
        let is_due = log.run.next(now()).is_some()
            || log.run.leases().any(|(_, lease)| lease.expires <= now());
        if results.is_empty()
            && !is_due
            && (room == 0 || log.run.ready(self.dispatcher.actors()).is_none())
        {
            return Ok(Vec::new());
        }
        memory.atomically(|| {
            let mut claimed = Vec::new();
            memory.advance(log, |_, _| Ok(Vec::new()))?;
            for (RunningNode { node, token }, result) in results {
                memory.advance(log, |run, _| {
                    Ok(Vec::from_iter(Dispatcher::event_of(run, &node, &token, result.clone())))
                })?;
            }
            while claimed.len() < room && log.run.ready(self.dispatcher.actors()).is_some() {
                memory.advance(log, |run, now| {
                    let Some(node) = run.ready(self.dispatcher.actors()) else {
                        return Ok(Vec::new());
                    };
                    let lease = Lease {
                        token: lease_token(),
                        agent: Dispatcher::NAME.to_owned(),
                        expires: now + self.dispatcher.timeout(Some(node)) + LEASE_MARGIN,
                    };
                    claimed.push(RunningNode { node: node.id.clone(), token: lease.token.clone() });
                    Ok(vec![Event::Claimed { node: node.id.clone(), lease }])
                })?;
            }
            claimed.retain(|ticket| !Dispatcher::is_revoked(&log.run, &ticket.token));
            Ok(claimed)
        })
    }

    fn start<'s>(
        &'s self,
        threads: &'s Scope<'s, '_>,
        ticket: RunningNode,
        attempt: Result<Attempt, String>,
        stop: Arc<AtomicBool>,
        endings: Sender<(RunningNode, Ending)>,
    ) {
        threads.spawn(move || {
            let take = || {
                attempt.map_or_else(
                    |error| Ok(Some(Err(error))),
                    |attempt| self.performer.take(&ticket.token, &attempt, &stop),
                )
            };
            let ending = std::panic::catch_unwind(std::panic::AssertUnwindSafe(take));
            _ = endings.send((
                ticket,
                ending.unwrap_or_else(|_| Err(error!("a node failed on an internal error"))),
            ));
        });
    }
}
