//! The index's edges together with those that frameworks make.

use graphflow_frameworks::{Link, Route, Site, wiring};
use graphflow_graph::{Edge, NodeId};
use graphflow_snapshot::{Result, Snapshot};

use crate::answer::Item;
use crate::target::at_line;

pub(crate) fn to(snapshot: &Snapshot, target: NodeId) -> Result<Vec<Edge>> {
    let mut edges = graphflow_occurrences::edges_to(snapshot, target)?;
    edges.extend(wiring(snapshot)?.links_to(target).map(Link::edge));
    Ok(edges)
}

pub(crate) fn from(snapshot: &Snapshot, source: NodeId) -> Result<Vec<Edge>> {
    let mut edges = graphflow_occurrences::edges_from(snapshot, source)?;
    edges.extend(wiring(snapshot)?.links_from(source).map(Link::edge));
    Ok(edges)
}

fn at(snapshot: &Snapshot, site: Site, origin: &str, note: String) -> Result<Item> {
    let item =
        Item::site(snapshot, &at_line(snapshot, snapshot.file(site.file)?, site.line)?, site.line)?;
    Ok(Item { origin: Some(origin.to_owned()), ..item.noted(note) })
}

pub(crate) fn declaration(snapshot: &Snapshot, route: &Route) -> Result<Item> {
    at(snapshot, route.site, &route.origin, format!("route {}", route.label()))
}

/// The lines that hand `node` to a framework, which then runs it.
pub(crate) fn registrations(snapshot: &Snapshot, node: NodeId) -> Result<Vec<Item>> {
    let wiring = wiring(snapshot)?;
    let routes = wiring.routes_of(node, None).map(|at| declaration(snapshot, &wiring.routes[at]));
    let entries = wiring.entries.iter().filter(|entry| entry.node == node);
    routes
        .chain(entries.map(|entry| {
            at(snapshot, entry.site, &entry.origin, format!("run as a {}", entry.role))
        }))
        .collect()
}
