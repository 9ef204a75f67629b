//! All that one route joins: its callers, its handler, what that calls, and the tables and
//! templates that those reach.

use std::collections::VecDeque;

use graphflow_frameworks::{Handler, Link, Wiring, wiring};
use graphflow_graph::{Edge, EdgeKind, NodeId, Role};
use graphflow_snapshot::{Result, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::answer::{Group, Item};
use crate::node::{Node, Place};
use crate::relations::site;
use crate::routes::place_of;
use crate::{edges, impact};

const CALLER_STEPS: usize = 4;
const CALL_STEPS: usize = 4;
/// In each direction.
const MAX_REACHED: usize = 150;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RouteFlow {
    /// The nearest come last.
    callers: Vec<Item>,
    middleware: Vec<Place>,
    handler: Option<Place>,
    /// As a tree: each follows its caller, one deeper.
    calls: Vec<Item>,
    /// The models. Each has its table's name as its note.
    tables: Vec<Item>,
    templates: Vec<Item>,
    tests: Vec<Item>,
    /// Whether calls go on past the limits of steps or of nodes.
    is_cut: bool,
}

/// `label` is a route's method and path, and `declared_at` its `path:line`, since two can share a label.
pub fn route_flow(
    snapshot: &Snapshot,
    label: &str,
    declared_at: &str,
) -> Result<Option<RouteFlow>> {
    let wiring = wiring(snapshot)?;
    let file = declared_at.rsplit_once(':').and_then(|(path, _)| snapshot.catalog.at(path));
    let same = wiring.routes.iter().enumerate().filter(|(_, route)| route.label() == label);
    // An edit may have moved its line.
    let distance = |route: &graphflow_frameworks::Route| {
        let is_in_file = file.is_some_and(|file| file.id == route.site.file);
        (!is_in_file, !declared_at.ends_with(&format!(":{}", route.site.line)))
    };
    let Some((at, route)) = same.min_by_key(|(_, route)| distance(route)) else { return Ok(None) };
    let requests = Vec::from_iter(wiring.callers[at].iter().map(Link::edge));
    let tests = impact::of_users(
        snapshot,
        Group::titled(String::new(), Vec::new()),
        requests.clone(),
        true,
    )?;
    let place = |&node: &NodeId| Node::load(snapshot, node)?.place(snapshot);
    let mut flow = RouteFlow {
        middleware: route.middleware.iter().map(place).collect::<Result<_>>()?,
        handler: route.handler.as_ref().map(|handler| place_of(snapshot, handler)).transpose()?,
        tests: tests.results,
        is_cut: tests.is_cut,
        ..RouteFlow::default()
    };
    flow.add_callers(snapshot, requests)?;
    if let Some(handler) = &route.handler {
        flow.add_calls(snapshot, &wiring, handler)?;
    }
    Ok(Some(flow))
}

impl RouteFlow {
    fn add_callers(&mut self, snapshot: &Snapshot, requests: Vec<Edge>) -> Result<()> {
        let (mut pending, mut seen) =
            (VecDeque::from_iter(requests.into_iter().map(|edge| (edge, 1))), FxHashSet::default());
        while let Some((edge, depth)) = pending.pop_front() {
            let item = Item { depth: Some(depth), ..site(snapshot, &edge)? };
            if item.role == Role::Test
                || edge.kind == EdgeKind::Imports
                || !seen.insert(edge.source)
            {
                continue;
            } else if self.callers.len() == MAX_REACHED {
                self.is_cut = true;
                break;
            }
            self.callers.push(item);
            if depth < CALLER_STEPS && !edge.source.is_file() {
                pending.extend(
                    edges::to(snapshot, edge.source)?.into_iter().map(|edge| (edge, depth + 1)),
                );
            }
        }
        self.callers
            .sort_by_cached_key(|item| (std::cmp::Reverse(item.depth), item.place.id.clone()));
        Ok(())
    }

    fn add_calls(&mut self, snapshot: &Snapshot, wiring: &Wiring, handler: &Handler) -> Result<()> {
        let tables = wiring
            .offers
            .iter()
            .filter_map(|(key, node)| Some((*node, key.strip_prefix("table ")?)));
        let tables: FxHashMap<NodeId, &str> = tables.collect();
        // Breadth first, so that each is found by its shortest way.
        let (mut found, mut seen) =
            (Vec::<(Option<usize>, Item)>::new(), FxHashSet::from_iter([handler.node]));
        let (mut pending, mut listed) =
            (VecDeque::from([(handler.node, None, 1)]), FxHashSet::default());
        while let Some((node, caller, depth)) = pending.pop_front() {
            for edge in uses(snapshot, node, handler.lines.filter(|_| caller.is_none()))? {
                let target = Node::load(snapshot, edge.target)?;
                let (note, is_possible) = edge
                    .origin
                    .as_ref()
                    .map_or(("", false), |origin| (&origin.note, origin.is_possible));
                let item =
                    Item { depth: Some(depth), ..Item::definition(snapshot, &target)?.noted(note) };
                let item = if is_possible { item.possible() } else { item };
                let owner = target.symbol().map(|symbol| NodeId::new(symbol.file, symbol.parent));
                let model = [Some(edge.target), owner]
                    .into_iter()
                    .flatten()
                    .find_map(|id| tables.get_key_value(&id));
                if let Some((&model, table)) = model.filter(|(model, _)| listed.insert(**model)) {
                    self.tables.push(
                        Item::definition(snapshot, &Node::load(snapshot, model)?)?.noted(*table),
                    );
                }
                let runs = matches!(edge.kind, EdgeKind::Calls | EdgeKind::Overrides)
                    || (edge.origin.is_some()
                        && target.symbol().is_some_and(|symbol| symbol.kind.is_callable()));
                if note == "renders" {
                    self.templates.extend(listed.insert(edge.target).then(|| item.noted("")));
                } else if runs && item.role != Role::Test && !seen.contains(&edge.target) {
                    if depth > CALL_STEPS || found.len() == MAX_REACHED {
                        self.is_cut = true;
                        continue;
                    }
                    seen.insert(edge.target);
                    pending.push_back((edge.target, Some(found.len()), depth + 1));
                    found.push((caller, item));
                }
            }
        }
        let inner =
            |caller| Vec::from_iter((0..found.len()).rev().filter(|&at| found[at].0 == caller));
        let mut pending = inner(None);
        while let Some(at) = pending.pop() {
            self.calls.push(found[at].1.clone());
            pending.extend(inner(Some(at)));
        }
        Ok(())
    }
}

/// What `node` uses within `lines`, in order, and then the methods that override it.
fn uses(snapshot: &Snapshot, node: NodeId, lines: Option<(u32, u32)>) -> Result<Vec<Edge>> {
    let mut all = edges::from(snapshot, node)?;
    all.retain(|edge| {
        matches!(edge.kind, EdgeKind::Calls | EdgeKind::References)
            && lines.is_none_or(|(start, end)| (start..=end).contains(&edge.line))
    });
    all.sort_by_cached_key(|edge| (edge.line, edge.name.clone()));
    let mut overrides = edges::to(snapshot, node)?;
    overrides.retain(|edge| edge.kind == EdgeKind::Overrides);
    overrides
        .sort_by_key(|edge| (snapshot.catalog.position(edge.source.file()), edge.source.key()));
    all.extend(overrides.into_iter().map(|edge| Edge {
        source: edge.target,
        target: edge.source,
        ..edge
    }));
    Ok(all)
}
