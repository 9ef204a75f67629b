//! How a run and its nodes stand. Every view of a run comes from here, so they all agree.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Run;
use super::advance::MEMORIES;
use super::frame::{At, Phase};
use crate::compile::{EdgeKind, memory_channel};
use crate::{Fields, Milliseconds, Usage};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, strum::Display)]
#[serde(tag = "state", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Status {
    Ready,
    /// By nodes that it depends on, or that are writing one of its files.
    Blocked {
        blocked_by: Vec<String>,
    },
    Delayed {
        until: Milliseconds,
    },
    Claimed {
        agent: String,
        expires: Milliseconds,
    },
    Asking {
        question: String,
    },
    /// The workflow that it started is.
    Running,
    Done,
    Failed,
    Skipped {
        reason: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum State {
    /// For an agent, a person, a time or a runner.
    Waiting,
    Running,
    Paused,
    Completed,
    Failed,
    Cancelled,
}

/// What a run has given so far.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    /// Null until it is completed.
    pub output: Value,
    pub channels: Fields,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// Why it ended early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The nodes, as they last ended.
    pub order: Vec<String>,
    pub duration_ms: Milliseconds,
    pub usage: Usage,
    pub usage_by_model: BTreeMap<String, Usage>,
}

impl State {
    pub fn is_over(self) -> bool {
        !matches!(self, State::Waiting | State::Running | State::Paused)
    }
}

impl Run {
    pub fn state(&self) -> State {
        let (own, is_hooked) = (&self.frames[0], self.facts.hooks.is_any_due());
        match &self.facts.ending {
            Some((state, _)) => *state,
            None if own.open == 0 && !is_hooked => {
                if own.broken == 0 {
                    State::Completed
                } else {
                    State::Failed
                }
            }
            None if self.facts.is_paused => State::Paused,
            None if self.index.claimed.is_empty() => State::Waiting,
            None => State::Running,
        }
    }

    fn places(&self) -> impl Iterator<Item = At> {
        self.frames
            .iter()
            .enumerate()
            .flat_map(|(number, frame)| (0..frame.nodes.len()).map(move |at| At(number, at)))
    }

    /// One for each of [`Run::nodes`].
    pub fn statuses(&self) -> Vec<Status> {
        let status = |at: At| match &self.progress(at).phase {
            Phase::Ready if !self.is_obstructed(at) => Status::Ready,
            Phase::Pending | Phase::Ready => Status::Blocked { blocked_by: self.blockers(at) },
            Phase::Delayed => Status::Delayed { until: self.progress(at).due.unwrap_or_default() },
            Phase::Claimed(lease) => {
                Status::Claimed { agent: lease.agent.clone(), expires: lease.expires }
            }
            Phase::Asking(question) => Status::Asking { question: question.clone() },
            Phase::Expanded => Status::Running,
            Phase::Done => Status::Done,
            Phase::Failed | Phase::Excused => Status::Failed,
            Phase::Skipped(reason) | Phase::Doomed(reason) => {
                Status::Skipped { reason: reason.clone() }
            }
            Phase::Bypassed => Status::Skipped { reason: "no edge to it was taken".to_owned() },
        };
        self.places().map(status).collect()
    }

    fn blockers(&self, at: At) -> Vec<String> {
        let (compiled, mut seen) = (&self.frames[at.0].compiled, BTreeSet::new());
        let awaited = compiled.incoming[at.1]
            .iter()
            .filter(|(from, _)| !self.progress(At(at.0, *from)).phase.is_over());
        let awaited = awaited.map(|&(from, _)| {
            At(
                at.0,
                from.checked_sub(compiled.workflow.nodes.len())
                    .map_or(from, |number| compiled.loops[number].back_edges[0].tail),
            )
        });
        let writing = self
            .instance(at)
            .writes
            .iter()
            .filter_map(|path| self.index.writers.get(path).copied());
        awaited
            .chain(writing)
            .filter(|at| seen.insert(*at))
            .map(|at| self.instance(at).id.clone())
            .collect()
    }

    /// For each of [`Run::nodes`], those with an edge to it. An inner workflow's first nodes follow the one that started it.
    pub fn predecessors(&self) -> Vec<Vec<String>> {
        let before = |at: At| {
            let (frame, mut seen) = (&self.frames[at.0], BTreeSet::new());
            let own = frame.compiled.incoming[at.1]
                .iter()
                .filter(|(from, kind)| *kind != EdgeKind::Wait && seen.insert(*from));
            let own = Vec::from_iter(own.map(|(from, _)| frame.nodes[*from].id.clone()));
            frame
                .record
                .parent
                .filter(|_| own.is_empty())
                .map_or(own, |parent| vec![self.instance(parent).id.clone()])
        };
        self.places().map(before).collect()
    }

    /// What made a frame fail.
    pub(super) fn errors_in(&self, number: usize) -> impl Iterator<Item = String> {
        let frame = &self.frames[number];
        frame.record.progress.iter().enumerate().filter(|_| frame.broken > 0).filter_map(
            |(at, progress)| match (&progress.phase, frame.nodes.get(at)) {
                (Phase::Failed, Some(node)) => Some(format!("{}: {}", node.id, progress.error()?)),
                (Phase::Doomed(cause), None) if frame.tallies[at].cause_of_doom.is_none() => {
                    Some(cause.clone())
                }
                _ => None,
            },
        )
    }

    pub fn outcome(&self) -> Outcome {
        let own = &self.frames[0];
        let (mut errors, mut ended) = (
            Vec::from_iter(self.errors_in(0)),
            Vec::from_iter(self.nodes().filter(|(_, progress)| progress.turn > 0)),
        );
        ended.sort_by_key(|(_, progress)| progress.turn);
        let output =
            if self.state() == State::Completed { self.output_of(0) } else { Ok(Value::Null) };
        let output =
            output.map_err(|error| errors.push(format!("output: {error}"))).unwrap_or_default();
        let names =
            own.channel_names().into_iter().filter(|name| !name.starts_with(&memory_channel("")));
        Outcome {
            output,
            channels: names.map(|name| (name.clone(), own.read(name, None))).collect(),
            errors,
            warnings: self.facts.warnings.clone(),
            reason: self.facts.ending.as_ref().map(|(_, reason)| reason.clone()),
            order: ended.into_iter().map(|(node, _)| node.id.clone()).collect(),
            duration_ms: self.facts.now.saturating_sub(self.facts.started),
            usage: self.usage(),
            usage_by_model: self.facts.usage.clone(),
        }
    }

    /// The channels that the next run starts with.
    pub fn remembered(&self) -> Fields {
        let kept = self.workflow().state.iter().filter(|(_, channel)| channel.remember);
        let value = |name: &String| match self.frames[0].read(name, None) {
            Value::Array(all) if name.starts_with(&memory_channel("")) => {
                all[all.len().saturating_sub(MEMORIES)..].into()
            }
            value => value,
        };
        kept.map(|(name, _)| (name.clone(), value(name)))
            .filter(|(_, value)| !value.is_null())
            .collect()
    }

    /// How many of its own nodes are over, and how many there are.
    pub fn counts(&self) -> (usize, usize) {
        let own = &self.frames[0];
        ((own.tallies.len() - own.open).min(own.nodes.len()), own.nodes.len())
    }
}
