//! Changes to a run that has begun.

use std::sync::Arc;

use super::frame::{At, Frame, Phase, Progress};
use super::{Run, State, refuse};
use crate::compile::CompiledGraph;
use crate::{Edit, Error, Fields, Node, OnError, Result, Workflow};

impl Run {
    /// The run after `edits`.
    pub(crate) fn edited(&self, edits: &[Edit]) -> Result<Run> {
        let mut next = self.clone();
        // Those that change the graph are checked together, so they can come in any order.
        for group in edits.chunk_by(|a, b| changes_graph(a) && changes_graph(b)) {
            if next.facts.ending.is_some() {
                return refuse("the run has ended, so it takes no more edits".to_owned());
            } else if changes_graph(&group[0]) {
                let mut workflow = next.workflow().clone();
                group.iter().try_for_each(|edit| next.change_graph(&mut workflow, edit.clone()))?;
                next.reshape(workflow)?;
            } else {
                next.change_progress(&group[0])?;
            }
        }
        next.rebuild();
        Ok(next)
    }

    pub(super) fn edit(&mut self, edits: &[Edit]) -> Result<()> {
        self.edited(edits).map(|next| *self = next)
    }

    pub(crate) fn input(&self) -> &Fields {
        &self.frames[0].record.input
    }

    /// Gives its place in `workflow`, if it may be changed.
    fn changeable(&self, workflow: &Workflow, id: &str) -> Result<usize> {
        if self.position(id).is_ok() {
            let at = self.undone(id)?;
            match &self.progress(at).phase {
                _ if at.0 > 0 => {
                    return refuse(format!(
                        "step {id} belongs to an inner workflow, whose graph is fixed"
                    ));
                }
                Phase::Claimed(lease) => {
                    return refuse(format!(
                        "step {id} is claimed by {}; wait for its report",
                        lease.agent
                    ));
                }
                Phase::Expanded => {
                    return refuse(format!("step {id} is under way; reset or skip it first"));
                }
                _ => {}
            }
        }
        workflow
            .nodes
            .iter()
            .position(|node| node.id == id)
            .ok_or_else(|| Error::UnknownNode(id.to_owned()))
    }

    fn change_graph(&mut self, workflow: &mut Workflow, edit: Edit) -> Result<()> {
        if let Some(taken) =
            edit.nodes().iter().find(|node| self.facts.removed_ids.contains(&node.id))
        {
            return Err(Error::DuplicateNode(taken.id.clone()));
        }
        match edit {
            Edit::Add { node } => workflow.nodes.push(node),
            Edit::Replace { node } => {
                let at = self.changeable(workflow, &node.id)?;
                if let Ok(old) = self.position(&node.id) {
                    self.drop_inner(old);
                    if !self.progress(old).phase.is_over() {
                        let errors = self.progress(old).errors.clone();
                        let failures = self.progress(old).failures;
                        self.clear(old);
                        (self.progress_mut(old).errors, self.progress_mut(old).failures) =
                            (errors, failures);
                    }
                    self.progress_mut(old).files = None;
                }
                workflow.nodes[at] = node;
            }
            Edit::Remove { node: id } => {
                workflow.nodes.remove(self.changeable(workflow, &id)?);
                self.position(&id).into_iter().for_each(|old| self.drop_inner(old));
                for node in &mut workflow.nodes {
                    node.depends_on.retain(|other| *other != id);
                    if node.on_error == OnError::Fallback(id.clone()) {
                        node.on_error = OnError::Fail;
                    }
                }
                workflow.edges.retain(|edge| edge.from != id && edge.to != id);
                workflow
                    .hooks
                    .iter_mut()
                    .filter(|hook| hook.node == id)
                    .for_each(|hook| (hook.node, hook.max_times) = (String::new(), Some(0)));
                self.facts.removed_ids.insert(id);
            }
            Edit::AddEdge { edge } => workflow.edges.push(edge),
            Edit::RemoveEdge { from, to } => {
                let count = |workflow: &Workflow| {
                    workflow.edges.len()
                        + workflow.nodes.iter().map(|node| node.depends_on.len()).sum::<usize>()
                };
                let before = count(workflow);
                workflow.edges.retain(|edge| (&edge.from, &edge.to) != (&from, &to));
                workflow
                    .nodes
                    .iter_mut()
                    .filter(|node| node.id == to)
                    .for_each(|node| node.depends_on.retain(|id| *id != from));
                if count(workflow) == before {
                    return refuse(format!("there is no edge from `{from}` to `{to}`"));
                }
            }
            Edit::Output { output } => workflow.output = output,
            Edit::Describe { name, metadata } => {
                (workflow.name, workflow.metadata) = (name, metadata)
            }
            _ => {}
        }
        Ok(())
    }

    /// Each node keeps its progress, and each loop its rounds.
    fn reshape(&mut self, workflow: Workflow) -> Result<()> {
        let compiled = Arc::new(CompiledGraph::new(workflow)?);
        let Frame { compiled: old, mut record, .. } = std::mem::take(&mut self.frames[0]);
        let was_at = |node: &Node| old.positions.get(&node.id).copied();
        let ends = compiled.loops.iter().map(|one| {
            let head = was_at(&compiled.workflow.nodes[one.head])?;
            Some(old.loops.iter().find(|one| one.head == head)?.end)
        });
        let places = Vec::from_iter(compiled.workflow.nodes.iter().map(was_at).chain(ends));
        self.facts.starts += places.iter().filter(|place| place.is_none()).count();
        record.progress = places
            .iter()
            .map(|place| {
                place.map(|at| std::mem::take(&mut record.progress[at])).unwrap_or_default()
            })
            .collect();
        for (at, progress) in record.progress.iter().enumerate() {
            progress
                .inner
                .clone()
                .for_each(|number| self.frames[number].record.parent = Some(At(0, at)));
        }
        self.frames[0] = Frame::new(compiled, record);
        self.rebuild();
        Ok(())
    }

    fn change_progress(&mut self, edit: &Edit) -> Result<()> {
        match edit {
            Edit::Skip { node, reason } => {
                let at = self.reopened(self.undone(node)?)?;
                self.abandon_inner(at, reason);
                self.put(at, Phase::Skipped(reason.clone()));
            }
            Edit::Force { node, output } => {
                let at = self.reopened(self.undone(node)?)?;
                let success = self.consequences(at, output.clone()).or_else(refuse)?;
                self.abandon_inner(at, "the node that started it was forced");
                self.put(at, Phase::Done);
                self.frames[at.0].write(at.1, success.updates);
                (self.progress_mut(at).output, self.progress_mut(at).routes) =
                    (success.output, success.routes);
            }
            Edit::Retry { node } => {
                let at = self.reopened(self.undone(node)?)?;
                let errors = self.progress(at).errors.clone();
                self.clear(at);
                self.progress_mut(at).errors = errors;
            }
            Edit::Reset { node } => {
                let at = self.reopened(self.position(node)?)?;
                self.reset(at);
            }
            Edit::Recover { node, steps } => {
                let (mut workflow, mut steps) = (self.workflow().clone(), steps.clone());
                let at = self.changeable(&workflow, node)?;
                let mut last = None;
                for step in &mut steps {
                    // A hook can bring the same steps again.
                    let is_free = |id: &String| {
                        self.position(id).is_err() && !self.facts.removed_ids.contains(id)
                    };
                    step.id = [step.id.clone()]
                        .into_iter()
                        .chain((2..).map(|number| format!("{}-{number}", step.id)))
                        .find(is_free)
                        .unwrap_or_default();
                    step.depends_on.extend(last.replace(step.id.clone()));
                }
                if let Some((first, last)) = steps.first_mut().zip(last) {
                    self.take_place_of(&mut workflow, at, first);
                    workflow.nodes[at].depends_on = vec![last];
                }
                workflow.nodes.extend(steps);
                self.change_progress(&Edit::Retry { node: node.clone() })?;
                self.reshape(workflow)?;
            }
            Edit::Stop { .. } if self.state() == State::Completed => {}
            Edit::Stop { reason } => {
                self.rebuild();
                self.stop(State::Completed, reason);
            }
            _ => {}
        }
        Ok(())
    }

    /// Leads all that led to the node at `at` to `first`, but for a loop's way back.
    fn take_place_of(&mut self, workflow: &mut Workflow, at: usize, first: &mut Node) {
        let (node, compiled) = (&mut workflow.nodes[at], self.frames[0].compiled.clone());
        first.depends_on.append(&mut node.depends_on);
        first.join = std::mem::take(&mut node.join);
        let leads_in = |from: &String| {
            compiled.incoming[at].iter().any(|(own, _)| *own == compiled.positions[from])
        };
        workflow
            .edges
            .iter_mut()
            .filter(|edge| edge.to == node.id && leads_in(&edge.from))
            .for_each(|edge| edge.to.clone_from(&first.id));
        for &(from, _) in &compiled.incoming[at] {
            self.progress_mut(At(0, from))
                .routes
                .iter_mut()
                .filter(|to| **to == node.id)
                .for_each(|to| to.clone_from(&first.id));
        }
    }

    /// A node in a flow that has failed lets that flow go on.
    fn reopened(&mut self, at: At) -> Result<At> {
        if let Some(parent) = self.frames[at.0]
            .record
            .parent
            .filter(|&parent| self.progress(parent).phase != Phase::Expanded)
        {
            if self.progress(parent).phase != Phase::Failed {
                return refuse(format!(
                    "step {} has ended; reset that instead",
                    self.instance(parent).id
                ));
            }
            self.reopened(parent)?;
            self.progress_mut(parent).failures = 0;
            self.begin(parent, Phase::Expanded);
        }
        Ok(at)
    }

    fn reset(&mut self, At(number, start): At) {
        let compiled = self.frames[number].compiled.clone();
        let is_reset = |at: usize| compiled.upstream(at).contains(start);
        for at in (0..compiled.order.len()).filter(|&at| is_reset(at)) {
            // A loop whose head is not reset keeps its rounds, and what they set.
            let kept = compiled.around[at]
                .iter()
                .take_while(|&&number| !is_reset(compiled.loops[number].head))
                .count();
            let current = self.frames[number].returns(at);
            let goes_on = compiled.loops.iter().any(|one| one.end == at && !is_reset(one.head));
            let Progress { returns, .. } = *self.progress(At(number, at));
            self.clear(At(number, at));
            let progress = self.progress_mut(At(number, at));
            progress.writes.retain(|write| !write.returns.starts_with(&current[..kept]));
            progress.returns = if goes_on { returns } else { 0 };
        }
        self.rebuild();
    }
}

fn changes_graph(edit: &Edit) -> bool {
    !matches!(
        edit,
        Edit::Skip { .. }
            | Edit::Force { .. }
            | Edit::Retry { .. }
            | Edit::Reset { .. }
            | Edit::Recover { .. }
            | Edit::Stop { .. }
    )
}
