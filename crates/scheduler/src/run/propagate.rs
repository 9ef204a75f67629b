//! Moves nodes between phases, and works out what follows for those downstream.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::Value;

use super::frame::{At, Frame, Phase, Progress, Record};
use super::{Index, Run};
use crate::compile::{CompiledGraph, EdgeKind, Loop};
use crate::expression::{fill, is_template, text_of};
use crate::{Join, Milliseconds, OnLimit, Schedule};

impl Run {
    /// Keeps the index and the frames' counts true.
    fn set_phase(&mut self, at: At, phase: Phase, due: Option<Milliseconds>) {
        self.enter_in_index(at, false);
        let frame = &mut self.frames[at.0];
        let (progress, was_open) = (&mut frame.record.progress[at.1], frame.open > 0);
        frame.open =
            frame.open + usize::from(!phase.is_over()) - usize::from(!progress.phase.is_over());
        frame.broken =
            frame.broken + usize::from(phase.is_broken()) - usize::from(progress.phase.is_broken());
        (progress.phase, progress.due) = (phase, due);
        if let (Some(parent), true) = (frame.record.parent, was_open != (frame.open > 0)) {
            self.count_frame(parent, !was_open);
        }
        self.enter_in_index(at, true);
    }

    fn count_frame(&mut self, parent: At, is_opened: bool) {
        self.enter_in_index(parent, false);
        let count = &mut self.frames[parent.0].tallies[parent.1].open_frames;
        *count = if is_opened { *count + 1 } else { *count - 1 };
        self.enter_in_index(parent, true);
    }

    /// Adds a vertex as it is now, or takes it out.
    fn enter_in_index(&mut self, at: At, is_added: bool) {
        fn toggle<T: Ord>(set: &mut std::collections::BTreeSet<T>, entry: T, is_added: bool) {
            _ = if is_added { set.insert(entry) } else { set.remove(&entry) };
        }
        let frame = &self.frames[at.0];
        let (Some(node), progress) = (frame.nodes.get(at.1), &frame.record.progress[at.1]) else {
            return;
        };
        if progress.phase == Phase::Ready
            || (progress.phase == Phase::Expanded && frame.tallies[at.1].open_frames == 0)
        {
            let actor = self.actor(at);
            toggle(&mut self.index.queues[actor as usize], (Reverse(node.priority), at), is_added);
        }
        if let Some(due) = progress
            .due
            .filter(|_| progress.phase == Phase::Delayed || progress.phase.is_under_way())
        {
            toggle(&mut self.index.timers, (due, at), is_added);
        }
        if progress.lease().is_some() {
            toggle(&mut self.index.claimed, at, is_added);
            for path in &node.writes {
                _ = if is_added {
                    self.index.writers.insert(path.clone(), at)
                } else {
                    self.index.writers.remove(path)
                };
            }
        }
    }

    pub(super) fn open_frame(&mut self, compiled: Arc<CompiledGraph>, record: Record) {
        let (number, count) = (self.frames.len(), compiled.order.len());
        let frame =
            Frame::new(compiled, Record { progress: vec![Progress::default(); count], ..record });
        self.facts.starts += frame.nodes.len().max(1);
        self.index.positions.extend(
            frame.nodes.iter().enumerate().map(|(at, node)| (node.id.clone(), At(number, at))),
        );
        frame
            .record
            .parent
            .filter(|_| count > 0)
            .into_iter()
            .for_each(|parent| self.count_frame(parent, true));
        self.frames.push(frame);
        self.review(number, (0..count).collect());
    }

    /// Works everything out again from the frames' records.
    pub(super) fn rebuild(&mut self) {
        self.index = Index::default();
        for frame in &mut self.frames {
            frame
                .record
                .progress
                .iter_mut()
                .filter(|progress| progress.phase.is_derived() && self.facts.ending.is_none())
                .for_each(|progress| progress.phase = Phase::Pending);
            frame.follow_record();
        }
        for number in 0..self.frames.len() {
            for at in 0..self.frames[number].nodes.len() {
                self.index
                    .positions
                    .insert(self.frames[number].nodes[at].id.clone(), At(number, at));
                self.enter_in_index(At(number, at), true);
            }
            let frame = &self.frames[number];
            frame
                .record
                .parent
                .filter(|_| frame.open > 0)
                .into_iter()
                .for_each(|parent| self.count_frame(parent, true));
        }
        (0..self.frames.len()).for_each(|number| {
            self.review(number, (0..self.frames[number].tallies.len()).collect())
        });
    }

    pub(super) fn begin(&mut self, at: At, phase: Phase) {
        let now = self.facts.now;
        self.progress_mut(at).started.get_or_insert(now);
        let is_timed =
            !matches!(phase, Phase::Claimed(crate::Lease { expires: crate::Lease::NEVER, .. }));
        let limit = self.instance(at).timeout.as_ref().filter(|_| is_timed);
        self.set_phase(at, phase, limit.map(|limit| now + limit.milliseconds()));
    }

    pub(super) fn queue_again(&mut self, at: At, not_before: Option<Milliseconds>) {
        self.progress_mut(at).has_waited = true;
        self.set_phase(at, Phase::Pending, not_before);
        self.settle(at.0, vec![at.1]);
    }

    /// Nothing follows from it until the run is rebuilt.
    pub(super) fn put(&mut self, at: At, phase: Phase) {
        self.set_phase(at, phase, None);
    }

    pub(super) fn end(&mut self, at: At, phase: Phase) {
        self.facts.turns += 1;
        let (turn, now) = (self.facts.turns, self.facts.now);
        let progress = self.progress_mut(at);
        (progress.turn, progress.ended) = (turn, Some(now));
        let mut affected = Vec::new();
        self.announce(at, phase, &mut affected);
        self.settle(at.0, affected);
    }

    fn announce(&mut self, at: At, phase: Phase, affected: &mut Vec<usize>) {
        self.set_phase(at, phase, None);
        let frame = &mut self.frames[at.0];
        for &(to, kind) in &frame.compiled.clone().outgoing[at.1] {
            frame.count(at.1, to, kind);
            affected.push(to);
        }
    }

    pub(super) fn release_ends(&mut self) {
        std::mem::take(&mut self.index.held_ends)
            .into_iter()
            .for_each(|At(number, end)| self.settle(number, vec![end]));
    }

    fn review(&mut self, number: usize, vertices: Vec<usize>) {
        vertices.iter().for_each(|&at| self.frames[number].recount(at));
        self.settle(number, vertices);
    }

    fn settle(&mut self, number: usize, mut affected: Vec<usize>) {
        let compiled = self.frames[number].compiled.clone();
        while let Some(vertex) = affected.pop() {
            let (at, tally) = (At(number, vertex), self.frames[number].tallies[vertex].clone());
            if self.progress(at).phase != Phase::Pending {
                continue;
            }
            let node = compiled.workflow.nodes.get(vertex);
            let is_enough = node.is_some_and(|node| node.join == Join::Any)
                && tally.taken > 0
                && tally.awaited == 0;
            let is_hopeless = node.is_some_and(|node| node.join == Join::All);
            match (node, tally.cause_of_doom) {
                _ if is_enough => self.enqueue(at),
                (_, Some(cause)) if is_hopeless || tally.undecided == 0 => {
                    self.announce(at, Phase::Doomed(cause), &mut affected)
                }
                _ if tally.undecided > 0 => {}
                // Hooks are about the round that has just ended.
                (None, _) if self.facts.hooks.is_any_due() => self.index.held_ends.push(at),
                (None, _) => self.end_round(
                    at,
                    &compiled.loops[vertex - compiled.workflow.nodes.len()],
                    &mut affected,
                ),
                _ if tally.taken > 0
                    || compiled.incoming[vertex]
                        .iter()
                        .all(|(_, kind)| *kind == EdgeKind::Wait) =>
                {
                    self.enqueue(at)
                }
                _ => self.announce(at, Phase::Bypassed, &mut affected),
            }
        }
    }

    fn enqueue(&mut self, at: At) {
        let (node, progress) = (self.instance(at), self.progress(at));
        let scheduled = || {
            Schedule::parse(&node.schedule).ok()?.next(self.facts.now, &self.workflow().time_zone)
        };
        let due = progress
            .due
            .or_else(|| (!progress.has_waited && !node.schedule.is_empty()).then(scheduled)?);
        // One that cannot be filled in fails the node, when it starts.
        if let Some(files) =
            node.writes.iter().any(|path| is_template(path)).then(|| self.files(at).ok()).flatten()
        {
            self.frames[at.0].nodes[at.1].writes.clone_from(&files);
            self.progress_mut(at).files = Some(files);
        }
        self.set_phase(at, if due.is_some() { Phase::Delayed } else { Phase::Ready }, due);
    }

    /// A template can give a list of paths.
    pub(super) fn files(&self, At(number, at): At) -> Result<Vec<String>, String> {
        let (frame, mut files) = (&self.frames[number], Vec::new());
        for path in &frame.compiled.workflow.nodes[at].writes {
            match fill(&Value::from(path.as_str()), &|paths| {
                frame.scope(Some(at)).variables(paths)
            })? {
                Value::Array(paths) => files.extend(paths.iter().map(text_of)),
                path => files.push(text_of(&path)),
            }
        }
        Ok(files.iter().map(|path| path.trim_start_matches("./").to_owned()).collect())
    }

    fn end_round(&mut self, end: At, one: &Loop, affected: &mut Vec<usize>) {
        let (compiled, round) =
            (self.frames[end.0].compiled.clone(), self.progress(end).returns + 1);
        let head = &compiled.workflow.nodes[one.head].id;
        let wanted = Vec::from_iter(
            one.back_edges
                .iter()
                .filter(|way| self.progress(At(end.0, way.tail)).routes.contains(head)),
        );
        if wanted.iter().all(|way| round >= way.max_rounds) {
            let is_cut = wanted.iter().any(|way| way.on_limit == OnLimit::Fail);
            let cause = format!(
                "the loop back to {} did not end within {round} rounds",
                self.instance(At(end.0, one.head)).id
            );
            return self.announce(
                end,
                if is_cut { Phase::Doomed(cause) } else { Phase::Bypassed },
                affected,
            );
        }
        self.progress_mut(end).returns = round;
        one.body.iter().for_each(|&at| self.clear(At(end.0, at)));
        let mut touched = Vec::from_iter(
            one.body
                .iter()
                .flat_map(|&at| compiled.outgoing[at].iter().map(|(to, _)| *to).chain([at])),
        );
        touched.sort_unstable();
        touched.dedup();
        touched.iter().for_each(|&at| self.frames[end.0].recount(at));
        affected.extend(touched);
    }

    /// Makes a vertex as new, but for what it has set and used.
    pub(super) fn clear(&mut self, at: At) {
        self.drop_inner(at);
        self.set_phase(at, Phase::Pending, None);
        self.facts.starts += 1;
        let frame = &mut self.frames[at.0];
        let progress = &mut frame.record.progress[at.1];
        *progress = Progress {
            writes: std::mem::take(&mut progress.writes),
            usage: progress.usage,
            was_claimed: progress.was_claimed,
            ..Progress::default()
        };
        if let Some(node) = frame.nodes.get_mut(at.1) {
            node.writes.clone_from(&frame.compiled.workflow.nodes[at.1].writes);
        }
    }

    /// Skips all that is not over in a frame.
    pub(super) fn abandon(&mut self, number: usize, reason: &str) {
        for at in (0..self.frames[number].tallies.len()).map(|at| At(number, at)) {
            if !self.progress(at).phase.is_over() {
                self.abandon_inner(at, reason);
                self.set_phase(at, Phase::Skipped(reason.to_owned()), None);
            }
        }
    }

    pub(super) fn abandon_inner(&mut self, at: At, reason: &str) {
        self.progress(at).inner.clone().for_each(|number| self.abandon(number, reason));
    }

    /// Forgets the frames that a node started, so that it can start others.
    pub(super) fn drop_inner(&mut self, at: At) {
        for number in std::mem::take(&mut self.progress_mut(at).inner) {
            self.abandon(number, "");
            (0..self.frames[number].nodes.len())
                .for_each(|inner| self.drop_inner(At(number, inner)));
            std::mem::take(&mut self.frames[number])
                .nodes
                .iter()
                .for_each(|node| _ = self.index.positions.remove(&node.id));
        }
    }
}
