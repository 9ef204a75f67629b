//! One use of a workflow in a run: the run's own, or one that a node started.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::channels::{Channels, Write};
use crate::compile::{CompiledGraph, EdgeKind};
use crate::{Fields, Lease, Milliseconds, Node, OnError, Usage};

/// A frame, and a vertex in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct At(pub usize, pub usize);

/// Its other fields follow from `record` and `shape`.
#[derive(Debug, Clone, Default)]
pub(super) struct Frame {
    pub record: Record,
    pub compiled: Arc<CompiledGraph>,
    /// With ids that are the run's own, and `writes` filled in.
    pub nodes: Vec<Node>,
    pub tallies: Vec<Tally>,
    pub channels: Channels,
    /// How many vertices are not over, and how many ended badly.
    pub open: usize,
    pub broken: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub parent: Option<At>,
    pub prefix: String,
    pub input: Fields,
    /// One for each vertex. None, once the node that started it has been reset.
    pub progress: Vec<Progress>,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "crate::model::is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub(super) phase: Phase,
    pub failures: u32,
    /// Of every try that failed, the latest last.
    pub errors: Vec<String>,
    pub was_claimed: bool,
    pub output: Value,
    pub checks: Value,
    pub usage: Usage,
    pub started: Option<Milliseconds>,
    pub ended: Option<Milliseconds>,
    /// Its place among the nodes that have ended.
    pub(super) turn: usize,
    pub(super) routes: Vec<String>,
    /// What it set, in each round.
    pub(super) writes: Vec<Write>,
    /// Its files, as they were filled in.
    pub(super) files: Option<Vec<String>>,
    /// When its wait is over, or its time is up.
    pub(super) due: Option<Milliseconds>,
    pub(super) has_waited: bool,
    /// The frames that it started.
    pub(super) inner: Range<usize>,
    /// For a loop's end: how often it has gone back.
    pub(super) returns: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Phase {
    #[default]
    Pending,
    Delayed,
    Ready,
    Claimed(Lease),
    Asking(String),
    Expanded,
    Done,
    Failed,
    /// It failed, and its `onError` lets the run go on.
    Excused,
    Skipped(String),
    /// No edge to it was taken.
    Bypassed,
    /// Something that it needs has failed.
    Doomed(String),
}

/// How a vertex's incoming edges stand.
#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    pub undecided: usize,
    /// Those of `undecided` that even a join on any must wait for.
    pub awaited: usize,
    pub taken: usize,
    pub cause_of_doom: Option<String>,
    /// For a node that has started frames: how many are not over.
    pub open_frames: usize,
}

impl Phase {
    pub fn is_over(&self) -> bool {
        matches!(
            self,
            Phase::Done
                | Phase::Failed
                | Phase::Excused
                | Phase::Skipped(_)
                | Phase::Bypassed
                | Phase::Doomed(_)
        )
    }

    pub fn is_broken(&self) -> bool {
        matches!(self, Phase::Failed | Phase::Doomed(_))
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self, Phase::Claimed(_) | Phase::Asking(_) | Phase::Expanded)
    }

    /// Whether it follows from the phases upstream.
    pub fn is_derived(&self) -> bool {
        matches!(self, Phase::Delayed | Phase::Ready | Phase::Bypassed | Phase::Doomed(_))
    }
}

impl Progress {
    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }

    /// Whether those that depend on it may go on.
    pub fn is_settled(&self) -> bool {
        self.phase.is_over() && !self.phase.is_broken()
    }

    pub fn lease(&self) -> Option<&Lease> {
        if let Phase::Claimed(lease) = &self.phase { Some(lease) } else { None }
    }

    /// Why it failed, if it has for good.
    pub fn error(&self) -> Option<&String> {
        self.errors.last().filter(|_| matches!(self.phase, Phase::Failed | Phase::Excused))
    }
}

impl Frame {
    pub fn new(compiled: Arc<CompiledGraph>, record: Record) -> Frame {
        let instance =
            |node: &Node| Node { id: format!("{}{}", record.prefix, node.id), ..node.clone() };
        let nodes =
            compiled.workflow.nodes.iter().take(record.progress.len()).map(instance).collect();
        let mut frame = Frame { nodes, record, compiled, ..Frame::default() };
        frame.follow_record();
        frame
    }

    /// Works out again all that depends on `record`. Nodes are large, so they are not copied again.
    pub fn follow_record(&mut self) {
        let all = &self.record.progress;
        for ((node, own), progress) in
            self.nodes.iter_mut().zip(&self.compiled.workflow.nodes).zip(all)
        {
            node.writes.clone_from(progress.files.as_ref().unwrap_or(&own.writes));
        }
        self.open = all.iter().filter(|progress| !progress.phase.is_over()).count();
        self.broken = all.iter().filter(|progress| progress.phase.is_broken()).count();
        self.tallies = vec![Tally::default(); all.len()];
        self.channels = Channels::default();
        (0..self.nodes.len()).for_each(|at| self.note_writes(at));
    }

    pub fn recount(&mut self, at: usize) {
        self.tallies[at] = Tally { open_frames: self.tallies[at].open_frames, ..Tally::default() };
        for &(from, kind) in &self.compiled.clone().incoming[at] {
            self.tallies[at].undecided += 1;
            self.tallies[at].awaited += usize::from(kind == EdgeKind::Wait);
            if self.record.progress[from].phase.is_over() {
                self.count(from, at, kind);
            }
        }
    }

    /// Settles one edge, whose source is over.
    pub fn count(&mut self, from: usize, to: usize, kind: EdgeKind) {
        let (source, tally) = (&self.record.progress[from], &mut self.tallies[to]);
        tally.undecided -= 1;
        tally.awaited -= usize::from(kind == EdgeKind::Wait);
        let is_replaced =
            source.phase == Phase::Excused && self.nodes[from].on_error != OnError::Continue;
        let is_taken = match (&source.phase, kind) {
            (Phase::Failed, _) => {
                tally
                    .cause_of_doom
                    .get_or_insert_with(|| format!("step {} failed", self.nodes[from].id));
                false
            }
            (Phase::Doomed(cause), _) => {
                tally.cause_of_doom.get_or_insert_with(|| cause.clone());
                false
            }
            (Phase::Bypassed, _) | (_, EdgeKind::Wait) => false,
            (_, EdgeKind::Fallback) => is_replaced,
            (_, EdgeKind::Plain) => !is_replaced,
            (_, EdgeKind::Chosen) => source.routes.contains(&self.compiled.workflow.nodes[to].id),
        };
        tally.taken += usize::from(is_taken);
    }

    /// A node's own, or that of the fallback that took its place.
    pub fn output(&self, mut at: usize) -> &Value {
        while let (Phase::Excused, OnError::Fallback(id)) =
            (&self.record.progress[at].phase, &self.nodes[at].on_error)
        {
            at = self.compiled.positions[id];
        }
        &self.record.progress[at].output
    }

    /// How often each loop around a vertex has gone back, outermost first.
    pub fn returns(&self, at: usize) -> Vec<u32> {
        self.compiled.around[at]
            .iter()
            .map(|&number| self.record.progress[self.compiled.loops[number].end].returns)
            .collect()
    }
}
