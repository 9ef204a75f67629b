//! The shortest chain of uses from one place to another.

use graphflow_graph::{Edge, EdgeKind, NodeId};
use graphflow_snapshot::{Result, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::answer::Item;
use crate::node::Node;
use crate::relations::site;

/// Each step is the line that leads on. Empty if there is no chain.
pub(crate) fn between(snapshot: &Snapshot, from: &Node, to: &Node) -> Result<Vec<Item>> {
    shortest(snapshot, from, to)?.iter().map(|(edge, next)| step(snapshot, edge, *next)).collect()
}

pub(crate) fn edges_between(snapshot: &Snapshot, from: &Node, to: &Node) -> Result<Vec<Edge>> {
    let forward = |(edge, next): (Edge, NodeId)| {
        if next == edge.source { Edge { source: edge.target, target: next, ..edge } } else { edge }
    };
    Ok(shortest(snapshot, from, to)?.into_iter().map(forward).collect())
}

fn shortest(snapshot: &Snapshot, from: &Node, to: &Node) -> Result<Vec<(Edge, NodeId)>> {
    let (start, goals) =
        (from.contents(snapshot)?, to.contents(snapshot)?.into_iter().collect::<FxHashSet<_>>());
    // A chain of calls explains more than a shorter one of imports and types.
    let all = [
        EdgeKind::Calls,
        EdgeKind::References,
        EdgeKind::Imports,
        EdgeKind::Inherits,
        EdgeKind::Implements,
        EdgeKind::Overrides,
    ];
    for kinds in [&all[..1], &all[..2], &all] {
        if let Some(edges) = search(snapshot, &start, &goals, kinds)? {
            return Ok(edges);
        }
    }
    Ok(Vec::new())
}

fn step(snapshot: &Snapshot, edge: &Edge, next: NodeId) -> Result<Item> {
    let name = Node::load(snapshot, next)?.place(snapshot)?.name;
    if next == edge.source {
        return Ok(Item::definition(snapshot, &Node::load(snapshot, edge.target)?)?
            .noted(format!("overridden by {name}")));
    }
    let through = edge
        .origin
        .as_ref()
        .filter(|origin| !origin.note.is_empty())
        .map_or(String::new(), |origin| format!(", {}", origin.note));
    Ok(site(snapshot, edge)?.noted(format!("{} {name}{through}", edge.kind)))
}

/// The edges of the chain, each with the node that it leads to.
fn search(
    snapshot: &Snapshot,
    start: &[NodeId],
    goals: &FxHashSet<NodeId>,
    kinds: &[EdgeKind],
) -> Result<Option<Vec<(Edge, NodeId)>>> {
    let mut came_by: FxHashMap<NodeId, Option<(Edge, NodeId)>> =
        start.iter().map(|&id| (id, None)).collect();
    let mut queue: std::collections::VecDeque<NodeId> = start.iter().copied().collect();
    while let Some(id) = queue.pop_front() {
        let onward =
            crate::edges::from(snapshot, id)?.into_iter().filter(|edge| kinds.contains(&edge.kind));
        let overrides = graphflow_occurrences::edges_to(snapshot, id)?
            .into_iter()
            .filter(|edge| edge.kind == EdgeKind::Overrides);
        let mut steps: Vec<(NodeId, Edge)> = onward
            .map(|edge| (edge.target, edge))
            .chain(overrides.map(|edge| (edge.source, edge)))
            .collect();
        steps.sort_by_key(|(next, edge)| {
            (edge.line, edge.kind, snapshot.catalog.position(next.file()), next.key())
        });
        for (next, edge) in steps {
            if came_by.contains_key(&next) {
                continue;
            }
            came_by.insert(next, Some((edge, id)));
            if goals.contains(&next) {
                let (mut chain, mut at) = (Vec::new(), next);
                while let Some(Some((edge, before))) = came_by.remove(&at) {
                    chain.push((edge, std::mem::replace(&mut at, before)));
                }
                chain.reverse();
                return Ok(Some(chain));
            }
            queue.push_back(next);
        }
    }
    Ok(None)
}
