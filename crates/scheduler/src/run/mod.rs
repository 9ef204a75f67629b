//! A run's state, and how each event changes it. There is no clock, no I/O and no thread here.
//!
//! An event costs time for the edges that it settles, not for the size of the run. Only an edit
//! goes over all of it.

mod advance;
mod channels;
mod edits;
mod frame;
mod hooks;
mod propagate;
#[cfg(test)]
mod properties;
mod results;
mod scope;
mod status;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::compile::CompiledGraph;
use crate::{
    Error, Event, Fields, Kind, Lease, Milliseconds, Node, OnError, Result, Trigger, Usage,
    Workflow,
};
pub use frame::Progress;
use frame::{At, Frame, Phase, Record};
pub use status::{Outcome, State, Status};

const MAX_DOUBLINGS: u32 = 10;
const MAX_WARNINGS: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct Run {
    /// The first is the run's own workflow.
    frames: Vec<Frame>,
    facts: Facts,
    index: Index,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Facts {
    started: Milliseconds,
    /// Of the latest event.
    now: Milliseconds,
    is_paused: bool,
    /// How and why it ended early.
    ending: Option<(State, String)>,
    /// Nodes that have been made or made to run again, and those that have ended.
    starts: usize,
    turns: usize,
    /// Of the inputs, outputs and values in its log.
    #[serde(default)]
    bytes: usize,
    usage: BTreeMap<String, Usage>,
    warnings: Vec<String>,
    hooks: hooks::Hooks,
    removed_ids: BTreeSet<String>,
}

/// It follows from the frames.
#[derive(Debug, Clone, Default)]
struct Index {
    positions: FxHashMap<String, At>,
    /// The ready nodes of each [`Actor`].
    queues: [BTreeSet<(Reverse<i32>, At)>; 3],
    timers: BTreeSet<(Milliseconds, At)>,
    claimed: BTreeSet<At>,
    writers: FxHashMap<String, At>,
    /// The ends of loops that wait for hooks.
    held_ends: Vec<At>,
}

/// Who starts a node that is ready.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    /// It has no effect outside the run.
    Scheduler,
    Runner,
    /// Whoever claims it.
    Agent,
}

/// A run without its log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    workflow: Workflow,
    records: Vec<Record>,
    facts: Facts,
}

fn refuse<T>(reason: String) -> Result<T> {
    Err(Error::Refused(reason))
}

impl Run {
    /// An event that is refused changes nothing.
    pub fn apply(&mut self, event: &Event, time: Milliseconds) -> Result<()> {
        let is_remark = matches!(
            event,
            Event::Used { .. }
                | Event::Streamed { .. }
                | Event::Called { .. }
                | Event::Warned { .. }
                | Event::Restored { .. }
        );
        match &self.facts.ending {
            Some((State::Cancelled, _)) if !is_remark => {
                return refuse("the run was cancelled".to_owned());
            }
            Some((_, reason)) if !is_remark => {
                return refuse(format!("the run has ended: {reason}"));
            }
            _ => {}
        }
        let before = std::mem::replace(&mut self.facts.now, time);
        self.change(event).inspect_err(|_| self.facts.now = before)?;
        self.facts.bytes += event.data_bytes();
        Ok(())
    }

    fn change(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Started { workflow, input } => {
                let compiled = Arc::new(CompiledGraph::new((**workflow).clone())?);
                self.facts.started = self.facts.now;
                self.open_frame(compiled, Record { input: input.clone(), ..Record::default() });
            }
            Event::Claimed { node, lease } => {
                let at = self.position(node)?;
                if self.progress(at).phase != Phase::Ready
                    || self.actor(at) == Actor::Scheduler
                    || !self.has_room()
                    || self.is_obstructed(at)
                {
                    return refuse(format!("step {node} is not ready"));
                }
                self.progress_mut(at).was_claimed = true;
                self.begin(at, Phase::Claimed(lease.clone()));
            }
            Event::Renewed { node, token, expires } => {
                let at = self.leased(node, token)?;
                if let Phase::Claimed(lease) = &mut self.progress_mut(at).phase {
                    lease.expires = lease.expires.max(*expires);
                }
            }
            Event::Released { node, token } => self.queue_again(self.leased(node, token)?, None),
            Event::Woke { node } => self.queue_again(self.in_phase(node, Phase::Delayed)?, None),
            Event::Asked { node, question } => {
                self.begin(self.in_phase(node, Phase::Ready)?, Phase::Asking(question.clone()))
            }
            Event::Expanded { node, inputs } => {
                self.expand(self.in_phase(node, Phase::Ready)?, inputs)?
            }
            Event::Succeeded { node, token, output, updates, routes, checks } => {
                let at = self.held(node, token)?;
                let progress = self.progress_mut(at);
                (progress.output, progress.routes, progress.checks) =
                    (output.clone(), routes.clone(), checks.clone());
                self.frames[at.0].write(at.1, updates.clone());
                self.trigger(at, Trigger::Done);
                self.end(at, Phase::Done);
            }
            Event::Failed { node, token, errors, routes } => {
                self.count_failure(self.held(node, token)?, errors, routes)
            }
            Event::Used { node, model, usage } => {
                *self.facts.usage.entry(model.clone()).or_default() += *usage;
                self.position(node)
                    .into_iter()
                    .for_each(|at| self.progress_mut(at).usage += *usage);
            }
            Event::Warned { node, text } if self.facts.warnings.len() < MAX_WARNINGS => {
                self.facts.warnings.push(format!("{node}: {text}"))
            }
            Event::Warned { .. } | Event::Streamed { .. } | Event::Called { .. } => {}
            Event::Edited { edits } => self.edit(edits)?,
            Event::Hooked { edits } => self.take_hook(edits)?,
            Event::Paused if self.state().is_over() => {
                return refuse(format!("the run is {}", self.state()));
            }
            Event::Paused | Event::Resumed => self.facts.is_paused = *event == Event::Paused,
            Event::Aborted { reason } => self.stop(State::Failed, reason),
            Event::Cancelled if self.state() == State::Completed => {
                return refuse("the run is completed".to_owned());
            }
            Event::Cancelled => self.stop(State::Cancelled, "the run was cancelled"),
            Event::Restored { checkpoint } => match Checkpoint::deserialize(checkpoint) {
                Ok(checkpoint) => *self = Run::restore(checkpoint)?,
                Err(error) => return refuse(format!("its checkpoint cannot be read: {error}")),
            },
        }
        Ok(())
    }

    fn count_failure(&mut self, at: At, errors: &[String], routes: &[String]) {
        let (Node { retry, on_error, .. }, now) =
            (self.frames[at.0].nodes[at.1].clone(), self.facts.now);
        let progress = self.progress_mut(at);
        progress.failures += 1;
        progress.errors.retain(|error| !errors.contains(error));
        progress.errors.extend(errors.iter().cloned());
        let failures = progress.failures;
        if failures <= retry.count {
            self.facts.starts += 1;
            self.drop_inner(at);
            return self.queue_again(
                at,
                retry
                    .backoff
                    .map(|first| now + (first.milliseconds() << (failures - 1).min(MAX_DOUBLINGS))),
            );
        }
        progress.routes = routes.to_vec();
        self.abandon_inner(at, "the node that started it has failed");
        self.trigger(at, Trigger::Failed);
        self.end(at, if on_error == OnError::Fail { Phase::Failed } else { Phase::Excused });
    }

    fn expand(&mut self, at: At, inputs: &[Fields]) -> Result<()> {
        let Node { id, each, .. } = self.frames[at.0].nodes[at.1].clone();
        let Some(compiled) = self.frames[at.0].compiled.inner.get(&at.1).cloned() else {
            return refuse(format!("step {id} runs no workflow"));
        };
        self.progress_mut(at).inner = self.frames.len()..self.frames.len() + inputs.len();
        self.begin(at, Phase::Expanded);
        for (number, input) in inputs.iter().enumerate() {
            let prefix = if each.is_empty() { format!("{id}/") } else { format!("{id}/{number}/") };
            self.open_frame(
                compiled.clone(),
                Record { parent: Some(at), prefix, input: input.clone(), progress: Vec::new() },
            );
        }
        Ok(())
    }

    fn stop(&mut self, state: State, reason: &str) {
        self.abandon(0, reason);
        self.facts.hooks.forget_due();
        self.facts.ending = Some((state, reason.to_owned()));
    }

    fn position(&self, id: &str) -> Result<At> {
        self.index.positions.get(id).copied().ok_or_else(|| Error::UnknownNode(id.to_owned()))
    }

    fn progress(&self, At(frame, at): At) -> &Progress {
        &self.frames[frame].record.progress[at]
    }

    fn progress_mut(&mut self, At(frame, at): At) -> &mut Progress {
        &mut self.frames[frame].record.progress[at]
    }

    fn instance(&self, At(frame, at): At) -> &Node {
        &self.frames[frame].nodes[at]
    }

    fn in_phase(&self, id: &str, phase: Phase) -> Result<At> {
        let at = self.position(id)?;
        if self.progress(at).phase == phase {
            Ok(at)
        } else {
            refuse(format!("step {id} is not ready"))
        }
    }

    fn undone(&self, id: &str) -> Result<At> {
        let at = self.position(id)?;
        if self.progress(at).is_done() {
            refuse(format!("step {id} is already done"))
        } else {
            Ok(at)
        }
    }

    fn leased(&self, id: &str, token: &str) -> Result<At> {
        let at = self.undone(id)?;
        if self.progress(at).lease().is_some_and(|lease| lease.token == token) {
            return Ok(at);
        }
        refuse(format!(
            "that lease does not hold step {id}: it ran out, or was ended; claim a step again"
        ))
    }

    /// What nobody claims needs no lease.
    fn held(&self, id: &str, token: &str) -> Result<At> {
        let at = self.undone(id)?;
        let is_active =
            matches!(self.progress(at).phase, Phase::Ready | Phase::Asking(_) | Phase::Expanded);
        if token.is_empty() && is_active && self.actor(at) == Actor::Scheduler {
            Ok(at)
        } else {
            self.leased(id, token)
        }
    }

    fn actor(&self, at: At) -> Actor {
        let (compiled, node) = (&self.frames[at.0].compiled, self.instance(at));
        match node.kind {
            Kind::Task if compiled.inner.contains_key(&at.1) => Actor::Scheduler,
            Kind::Task if ["", crate::BRIDGE].contains(&compiled.executor(node)) => Actor::Agent,
            Kind::Task | Kind::Tool => Actor::Runner,
            Kind::Set | Kind::Wait | Kind::Flow => Actor::Scheduler,
        }
    }

    fn has_room(&self) -> bool {
        let is_full = self
            .workflow()
            .limits
            .max_concurrency
            .is_some_and(|most| self.index.claimed.len() >= most.get());
        !is_full && !self.facts.is_paused && !self.facts.hooks.is_any_due()
    }

    fn is_obstructed(&self, at: At) -> bool {
        self.instance(at).writes.iter().any(|path| self.index.writers.contains_key(path))
    }

    /// Whether no edit can make it go on.
    pub fn is_final(&self) -> bool {
        self.facts.ending.is_some()
    }

    pub fn workflow(&self) -> &Workflow {
        &self.frames[0].compiled.workflow
    }

    pub fn node(&self, id: &str) -> Result<(&Node, &Progress)> {
        self.position(id).map(|at| (self.instance(at), self.progress(at)))
    }

    /// The run's own, and then those of the workflows that they started.
    pub fn nodes(&self) -> impl Iterator<Item = (&Node, &Progress)> + Clone {
        self.frames.iter().flat_map(|frame| frame.nodes.iter().zip(&frame.record.progress))
    }

    pub fn leases(&self) -> impl Iterator<Item = (&Node, &Lease)> {
        self.index
            .claimed
            .iter()
            .filter_map(|&at| Some((self.instance(at), self.progress(at).lease()?)))
    }

    /// The events that end the leases for which `is_void` holds.
    pub fn releases(&self, is_void: impl Fn(&Lease) -> bool) -> Vec<Event> {
        let void = self.leases().filter(|(_, lease)| is_void(lease));
        void.map(|(node, lease)| Event::Released {
            node: node.id.clone(),
            token: lease.token.clone(),
        })
        .collect()
    }

    /// The node for one of `actors` to claim next.
    pub fn ready(&self, actors: &[Actor]) -> Option<&Node> {
        let first = |actor: &Actor| {
            self.index.queues[*actor as usize].iter().find(|(_, at)| !self.is_obstructed(*at))
        };
        actors
            .iter()
            .filter(|_| self.has_room())
            .filter_map(first)
            .min()
            .map(|(_, at)| self.instance(*at))
    }

    pub fn snapshot(&self) -> Checkpoint {
        Checkpoint {
            workflow: self.workflow().clone(),
            records: self.frames.iter().map(|frame| frame.record.clone()).collect(),
            facts: self.facts.clone(),
        }
    }

    pub fn restore(Checkpoint { workflow, records, facts }: Checkpoint) -> Result<Run> {
        let (mut run, own) =
            (Run { facts, ..Run::default() }, Arc::new(CompiledGraph::new(workflow)?));
        for record in records {
            let compiled = match record.parent {
                _ if record.progress.is_empty() && !run.frames.is_empty() => Arc::default(),
                Some(At(frame, at)) => run.frames[frame].compiled.inner[&at].clone(),
                None => own.clone(),
            };
            run.frames.push(Frame::new(compiled, record));
        }
        run.rebuild();
        Ok(run)
    }
}
