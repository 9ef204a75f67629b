//! A workflow's graph, with its ids resolved and no cycle left in it.
//!
//! Its vertices are the nodes, and then one *end* for each loop. Edges back are kept with their
//! loop; its end waits for its whole body, and whatever follows the loop waits for its end.

mod delegation;
mod loops;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use serde_json::json;

use crate::order::sorted;
use crate::{
    Channel, Edge, Item, Kind, MAX_DEPTH, MAX_EDGES, MAX_NODES, Node, OnError, Problem, Recall,
    Reducer, Role, Workflow, unknown,
};
pub(crate) use loops::Loop;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EdgeKind {
    Plain,
    /// Taken if its target is among the node's routes.
    Chosen,
    /// Taken if the node fails.
    Fallback,
    /// Never taken, only waited for.
    Wait,
}

#[derive(Debug, Default)]
pub(crate) struct CompiledGraph {
    /// With what it inherits from the workflow that calls it.
    pub workflow: Workflow,
    pub positions: FxHashMap<String, usize>,
    pub incoming: Vec<Vec<(usize, EdgeKind)>>,
    pub outgoing: Vec<Vec<(usize, EdgeKind)>>,
    /// For each node, its edges that have a condition or a label, or go back.
    pub choices: Vec<Vec<Edge>>,
    pub order: Vec<usize>,
    pub rank: Vec<usize>,
    pub loops: Vec<Loop>,
    /// For each vertex, the loops that it is in, outermost first.
    pub around: Vec<Vec<usize>>,
    /// The workflows of the nodes that run one.
    pub inner: FxHashMap<usize, Arc<CompiledGraph>>,
    ancestors: OnceLock<Vec<FixedBitSet>>,
}

/// An edge, with its ends' positions.
struct Link {
    from: usize,
    to: usize,
    kind: EdgeKind,
    /// In the workflow's `edges`.
    edge: Option<usize>,
}

pub(crate) fn memory_channel(role: &str) -> String {
    format!("memory of {role}")
}

impl CompiledGraph {
    pub fn new(mut workflow: Workflow) -> Result<CompiledGraph, Problem> {
        for (name, role) in workflow.roles.iter().filter(|(_, role)| role.memory != Recall::None) {
            let channel = Channel {
                reducer: Reducer::Append,
                default: json!([]),
                hidden: true,
                remember: role.memory == Recall::Lasting,
            };
            workflow.state.insert(memory_channel(name), channel);
        }
        CompiledGraph::within(workflow, 0, &mut { MAX_NODES })
    }

    /// `room` is how many more nodes there may be.
    fn within(
        workflow: Workflow,
        depth: usize,
        room: &mut usize,
    ) -> Result<CompiledGraph, Problem> {
        let count = workflow.nodes.len();
        *room = room.checked_sub(count).ok_or_else(|| {
            Problem::new(format!(
                "there are over {MAX_NODES} nodes; use a `flow` with `each`, or split the work"
            ))
        })?;
        if depth > MAX_DEPTH {
            return Err(Problem::new(format!(
                "workflows and sub-roles are nested over {MAX_DEPTH} deep"
            )));
        }
        let mut compiled = CompiledGraph {
            workflow,
            choices: vec![Vec::new(); count],
            ..CompiledGraph::default()
        };
        for (at, node) in compiled.workflow.nodes.iter().enumerate() {
            if compiled.positions.insert(node.id.clone(), at).is_some() {
                return Err(
                    compiled.problem(Item::Node(at), "its id is taken; ids are never used twice")
                );
            }
        }
        let links = compiled.links()?;
        let links = compiled.close_loops(links)?;
        (compiled.incoming, compiled.outgoing) =
            (vec![Vec::new(); compiled.around.len()], vec![Vec::new(); compiled.around.len()]);
        for Link { from, to, kind, .. } in &links {
            compiled.incoming[*to].push((*from, *kind));
            compiled.outgoing[*from].push((*to, *kind));
        }
        (compiled.order, compiled.rank) = compiled.ranked(&links)?;
        compiled.add_inner(depth, room)?;
        Ok(compiled)
    }

    fn problem(&self, item: Item, message: impl std::fmt::Display) -> Problem {
        Problem::at(&self.workflow, item, message)
    }

    fn position(&self, id: &str, item: Item) -> Result<usize, Problem> {
        let known = self.workflow.nodes.iter().map(|node| node.id.as_str());
        self.positions
            .get(id)
            .copied()
            .ok_or_else(|| self.problem(item, unknown("node", id, known)))
    }

    fn links(&self) -> Result<Vec<Link>, Problem> {
        let (Workflow { nodes, edges, .. }, mut links) = (&self.workflow, Vec::new());
        for (to, node) in nodes.iter().enumerate() {
            for id in &node.depends_on {
                links.push(Link {
                    from: self.position(id, Item::Node(to))?,
                    to,
                    kind: EdgeKind::Plain,
                    edge: None,
                });
            }
        }
        for (at, edge) in edges.iter().enumerate() {
            let kind = if edge.when.is_empty() && edge.label.is_empty() {
                EdgeKind::Plain
            } else {
                EdgeKind::Chosen
            };
            links.push(Link {
                from: self.position(&edge.from, Item::Edge(at))?,
                to: self.position(&edge.to, Item::Edge(at))?,
                kind,
                edge: Some(at),
            });
        }
        let (mut is_reached, mut stand_in) = (vec![false; nodes.len()], vec![None; nodes.len()]);
        links.iter().for_each(|link| is_reached[link.to] = true);
        for (at, node) in nodes.iter().enumerate() {
            let OnError::Fallback(id) = &node.on_error else { continue };
            let fallback = self.position(id, Item::Node(at))?;
            if std::mem::replace(&mut is_reached[fallback], true) {
                let message = format!(
                    "its fallback `{id}` stands in for it alone, and can depend on nothing else; to share one, use `onError: continue` and an edge with `when: error`"
                );
                return Err(self.problem(Item::Node(at), message));
            }
            stand_in[at] = Some(fallback);
        }
        let mut at = 0;
        while let Some(link) = links.get(at) {
            if links.len() > MAX_EDGES {
                return Err(Problem::new(format!("there are over {MAX_EDGES} edges")));
            }
            links.extend(stand_in[link.from].map(|from| Link { from, ..*link }));
            at += 1;
        }
        links.extend((0..).zip(stand_in).filter_map(|(from, to)| {
            Some(Link { from, to: to?, kind: EdgeKind::Fallback, edge: None })
        }));
        Ok(links)
    }

    /// The vertices in order, and each one's place in that.
    fn ranked(&self, links: &[Link]) -> Result<(Vec<usize>, Vec<usize>), Problem> {
        let mut before = vec![Vec::new(); self.workflow.nodes.len() + self.loops.len()];
        links.iter().for_each(|link| before[link.to].push(link.from));
        let order = sorted(&before).map_err(|cycle| {
            let nodes = Vec::from_iter(cycle.iter().rev().filter_map(|&at| Some(self.workflow.nodes.get(at)?.id.as_str())));
            let fix = if self.loops.is_empty() { "take one of these dependencies away, or make the way back an edge with `maxIterations`" } else { "a loop starts after all that leads into it, and ends before all that it leads to" };
            let first = cycle.iter().copied().min().unwrap_or_default();
            self.problem(Item::Node(first), format!("these wait for one another: {}; {fix}", graphflow_text::shorten(&nodes.join(" → "), 400)))
        })?;
        let mut rank = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &at)| rank[at] = place);
        Ok((order, rank))
    }

    fn add_inner(&mut self, depth: usize, room: &mut usize) -> Result<(), Problem> {
        let (own, mut called) = (&self.workflow, BTreeMap::new());
        for (at, node) in own.nodes.iter().enumerate() {
            let inner = if node.kind == Kind::Flow {
                let known = own.workflows.keys().map(String::as_str);
                let workflow = own.workflows.get(&node.flow).ok_or_else(|| {
                    self.problem(Item::Node(at), unknown("workflow", &node.flow, known))
                })?;
                if !called.contains_key(&node.flow) {
                    let compiled =
                        CompiledGraph::within(self.handed_down(workflow.clone()), depth + 1, room);
                    called.insert(
                        &node.flow,
                        Arc::new(compiled.map_err(|problem| problem.inside(&node.flow))?),
                    );
                }
                called[&node.flow].clone()
            } else if let Some(role) = self.role(node).filter(|role| !role.sub_roles.is_empty()) {
                let compiled =
                    delegation::workflow(own, node, role).map_err(Problem::new).and_then(|team| {
                        CompiledGraph::within(self.handed_down(team), depth + 1, room)
                    });
                Arc::new(compiled.map_err(|problem| self.problem(Item::Node(at), problem))?)
            } else {
                continue;
            };
            self.inner.insert(at, inner);
        }
        Ok(())
    }

    fn handed_down(&self, mut inner: Workflow) -> Workflow {
        fn inherit<T: Clone>(own: &mut BTreeMap<String, T>, outer: &BTreeMap<String, T>) {
            outer.iter().for_each(|(name, value)| {
                _ = own.entry(name.clone()).or_insert_with(|| value.clone())
            });
        }
        let outer = &self.workflow;
        inherit(&mut inner.roles, &outer.roles);
        inherit(&mut inner.servers, &outer.servers);
        inherit(&mut inner.tools, &outer.tools);
        inner.limits.max_loop_rounds =
            inner.limits.max_loop_rounds.or(outer.limits.max_loop_rounds);
        if inner.executor.is_empty() {
            inner.executor.clone_from(&outer.executor);
        }
        inner
    }

    pub fn role(&self, node: &Node) -> Option<&Role> {
        self.workflow.roles.get(&node.role)
    }

    /// Empty if nobody is named.
    pub fn executor<'s>(&'s self, node: &'s Node) -> &'s str {
        let named = [
            Some(&node.executor),
            self.role(node).map(|role| &role.executor),
            Some(&self.workflow.executor),
        ];
        named.into_iter().flatten().find(|name| !name.is_empty()).map_or("", String::as_str)
    }

    pub fn channel(&self, name: &str) -> &Channel {
        static UNDECLARED: Channel = Channel {
            reducer: Reducer::Replace,
            default: serde_json::Value::Null,
            hidden: false,
            remember: false,
        };
        self.workflow.state.get(name).unwrap_or(&UNDECLARED)
    }

    /// The vertex itself, and all that it waits for.
    pub fn upstream(&self, at: usize) -> &FixedBitSet {
        let all = self.ancestors.get_or_init(|| {
            let mut all = vec![FixedBitSet::new(); self.order.len()];
            for &at in &self.order {
                let mut own = FixedBitSet::new();
                self.incoming[at].iter().for_each(|(from, _)| own.union_with(&all[*from]));
                own.grow_and_insert(at);
                all[at] = own;
            }
            all
        });
        &all[at]
    }
}
