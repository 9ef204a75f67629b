//! The edges of Go's commonest interfaces, which the index leaves for a question to find: storing
//! them would cost the number of such interfaces times the number of their types.

use graphflow_graph::{Edge, EdgeKind, Language, NodeId, SymbolKind};
use graphflow_snapshot::{Result, Snapshot};

use crate::Codebase;

/// The stored edges from `source`, and those that were left out.
pub fn edges_from(snapshot: &Snapshot, source: NodeId) -> Result<Vec<Edge>> {
    with_deferred(snapshot, source, snapshot.store.edges_from(source)?, |edge| {
        edge.source == source
    })
}

pub fn edges_to(snapshot: &Snapshot, target: NodeId) -> Result<Vec<Edge>> {
    with_deferred(snapshot, target, snapshot.store.edges_to(target)?, |edge| edge.target == target)
}

fn with_deferred(
    snapshot: &Snapshot,
    node: NodeId,
    mut edges: Vec<Edge>,
    is_wanted: impl Fn(&Edge) -> bool,
) -> Result<Vec<Edge>> {
    if node.is_file() || !snapshot.file(node.file()).is_ok_and(|file| file.language == Language::Go)
    {
        return Ok(edges);
    }
    let symbols = snapshot.symbols(node.file())?;
    let Some(symbol) = symbols.iter().find(|symbol| symbol.id() == node) else { return Ok(edges) };
    let mut deferred = match symbol.kind {
        SymbolKind::Interface => snapshot.store.open_uses_in(node.file())?,
        SymbolKind::Method => snapshot.store.open_uses_named(&symbol.name)?,
        _ => return Ok(edges),
    };
    deferred.retain(|used| {
        used.kind == EdgeKind::Overrides
            && (symbol.kind == SymbolKind::Method || used.source == node)
    });
    deferred.dedup_by_key(|used| used.source);
    let Some(first) = deferred.first() else { return Ok(edges) };
    let codebase = Codebase::new(snapshot);
    let Some((mut inspector, own)) =
        codebase.inspector(first.source.file()).zip(codebase.target(node))
    else {
        return Ok(edges);
    };
    let concrete =
        inspector.owner(own).filter(|&owner| codebase.def(owner).kind != SymbolKind::Interface);
    let mut found = Vec::new();
    for interface in deferred.iter().filter_map(|used| codebase.target(used.source)) {
        let types = match concrete {
            Some(ty) => vec![ty],
            None if own == interface || inspector.members(interface).contains(&own) => {
                inspector.candidates(interface)
            }
            None => continue,
        };
        for ty in types {
            for (method, wanted) in inspector.counterparts(ty, interface) {
                found.extend([
                    (ty, EdgeKind::Implements, interface),
                    (method, EdgeKind::Overrides, wanted),
                ]);
            }
        }
    }
    codebase.check()?;
    let found = found.into_iter().filter(|(source, _, target)| source != target).map(
        |(source, kind, target)| Edge {
            source: codebase.node(source),
            target: codebase.node(target),
            kind,
            written_in: target.file,
            line: 0,
            name: String::new(),
            is_direct: false,
            origin: None,
        },
    );
    edges.extend(found.filter(is_wanted));
    edges.sort();
    edges.dedup();
    Ok(edges)
}
