//! The graph for other programs. Only asserted edges are exported.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use graphflow_graph::{Edge, EdgeKind, NodeId, RelPath};
use graphflow_snapshot::{Error, Result, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use crate::node::{Node, Place};
use crate::target::{Found, find};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// JSON lines, one for each call.
    Calls,
    Json,
    Dot,
    Mermaid,
    Scip,
}

struct Graph {
    places: FxHashMap<NodeId, Place>,
    /// In path and line order.
    nodes: Vec<NodeId>,
    edges: Vec<Edge>,
}

/// The whole graph, or what is within `around.1` edges of the target `around.0`.
pub fn export(
    snapshot: &Snapshot,
    root: &Path,
    format: Format,
    around: Option<(&str, usize)>,
) -> Result<Vec<u8>> {
    if format == Format::Scip {
        return crate::scip::export(snapshot, root);
    }
    let nodes = match around {
        Some((target, depth)) => neighbourhood(snapshot, target, depth)?,
        None => Node::Folder(String::new()).contents(snapshot)?.into_iter().collect(),
    };
    let graph = Graph::load(snapshot, &nodes, format != Format::Calls)?;
    // A picture of every symbol would be a hairball.
    let shown = |id: NodeId| if around.is_some() { id } else { id.file().into() };
    Ok(match format {
        Format::Calls => graph.calls(),
        Format::Json => graph.json(snapshot)?,
        _ => graph.picture(format, shown),
    }
    .into_bytes())
}

fn neighbourhood(snapshot: &Snapshot, target: &str, depth: usize) -> Result<FxHashSet<NodeId>> {
    let Found::Nodes(found) = find(snapshot, target)? else {
        return Err(Error::UnknownAnchor(target.to_owned()));
    };
    let mut level =
        found.iter().map(|node| node.contents(snapshot)).collect::<Result<Vec<_>>>()?.concat();
    let mut nodes: FxHashSet<NodeId> = level.iter().copied().collect();
    for _ in 0..depth {
        for id in std::mem::take(&mut level) {
            let edges = crate::edges::from(snapshot, id)?
                .into_iter()
                .chain(crate::edges::to(snapshot, id)?);
            level.extend(
                edges
                    .flat_map(|edge| [edge.source, edge.target])
                    .filter(|&other| nodes.insert(other)),
            );
        }
    }
    Ok(nodes)
}

impl Graph {
    fn load(
        snapshot: &Snapshot,
        wanted: &FxHashSet<NodeId>,
        has_frameworks: bool,
    ) -> Result<Graph> {
        let mut linked: FxHashMap<_, Vec<Edge>> = FxHashMap::default();
        if has_frameworks {
            let wiring = graphflow_frameworks::wiring(snapshot)?;
            wiring
                .links
                .iter()
                .filter(|link| !link.is_possible)
                .for_each(|link| linked.entry(link.source.file()).or_default().push(link.edge()));
        }
        let files: FxHashSet<_> = wanted.iter().map(|id| id.file()).collect();
        let mut graph =
            Graph { places: FxHashMap::default(), nodes: Vec::new(), edges: Vec::new() };
        for file in snapshot.catalog.files.iter().filter(|file| files.contains(&file.id)) {
            let symbols = snapshot.symbols(file.id)?;
            let symbols = symbols.iter().map(|symbol| (symbol.id(), Node::Symbol(symbol.clone())));
            for (id, node) in [(file.id.into(), Node::File(file.id))]
                .into_iter()
                .chain(symbols)
                .filter(|(id, _)| wanted.contains(id))
            {
                graph.places.insert(id, node.place(snapshot)?);
                graph.nodes.push(id);
            }
            let edges = snapshot
                .store
                .edges_from_file(file.id)?
                .into_iter()
                .chain(linked.remove(&file.id).unwrap_or_default());
            graph.edges.extend(
                edges.filter(|edge| wanted.contains(&edge.source) && wanted.contains(&edge.target)),
            );
        }
        let order: FxHashMap<NodeId, usize> =
            graph.nodes.iter().enumerate().map(|(at, &id)| (id, at)).collect();
        graph
            .edges
            .retain(|edge| order.contains_key(&edge.source) && order.contains_key(&edge.target));
        graph.edges.sort_by_cached_key(|edge| {
            (
                snapshot.catalog.position(edge.source.file()),
                edge.line,
                edge.kind,
                edge.name.clone(),
                order[&edge.source],
                order[&edge.target],
            )
        });
        Ok(graph)
    }

    fn calls(&self) -> String {
        let mut lines = String::new();
        for edge in self.edges.iter().filter(|edge| edge.kind == EdgeKind::Calls) {
            let (source, target) = (&self.places[&edge.source], &self.places[&edge.target]);
            let call = json!({
                "path": source.path, "line": edge.line, "name": edge.name, "targetPath": target.path,
                "targetName": target.name, "targetStartLine": target.start_line, "targetEndLine": target.end_line,
            });
            _ = writeln!(lines, "{call}");
        }
        lines
    }

    fn json(&self, snapshot: &Snapshot) -> Result<String> {
        let mut modules: BTreeMap<String, Place> = BTreeMap::new();
        let mut contains: BTreeSet<(String, String)> = BTreeSet::new();
        let mut nodes = Vec::new();
        for &id in &self.nodes {
            let place = &self.places[&id];
            let mut node = json!(place);
            if let Node::Symbol(symbol) = Node::load(snapshot, id)? {
                (node["signature"], node["doc"]) = (json!(symbol.signature), json!(symbol.doc));
                contains.extend(
                    self.places
                        .get(&NodeId::new(symbol.file, symbol.parent))
                        .map(|owner| (owner.id.clone(), place.id.clone())),
                );
            } else {
                let mut inner = place.id.clone();
                for folder in RelPath::new(&place.path).ancestors() {
                    let module = Node::Folder(folder.to_owned()).place(snapshot)?;
                    contains.insert((
                        module.id.clone(),
                        std::mem::replace(&mut inner, module.id.clone()),
                    ));
                    modules.insert(module.id.clone(), module);
                }
            }
            nodes.push(node.to_string());
        }
        let contains = contains
            .iter()
            .map(|(from, to)| json!({ "from": from, "to": to, "kind": EdgeKind::Contains }));
        let others = self.edges.iter().map(|edge| {
            let line = (edge.line > 0 && edge.written_in == edge.source.file()).then_some(edge.line);
            let mut row = json!({ "from": self.places[&edge.source].id, "to": self.places[&edge.target].id, "kind": edge.kind, "line": line });
            edge.origin.iter().for_each(|origin| row["origin"] = origin.rule.as_str().into());
            row
        });
        let nodes: Vec<String> =
            modules.values().map(|module| json!(module).to_string()).chain(nodes).collect();
        let edges: Vec<String> = contains.chain(others).map(|edge| edge.to_string()).collect();
        Ok(format!(
            "{{\"nodes\":[\n{}\n],\"edges\":[\n{}\n]}}\n",
            nodes.join(",\n"),
            edges.join(",\n")
        ))
    }

    fn picture(&self, format: Format, shown: impl Fn(NodeId) -> NodeId) -> String {
        let nodes: Vec<NodeId> = self.nodes.iter().copied().filter(|&id| shown(id) == id).collect();
        let numbers: FxHashMap<NodeId, usize> =
            nodes.iter().enumerate().map(|(at, &id)| (id, at)).collect();
        let arrows = self
            .edges
            .iter()
            .map(|edge| (numbers[&shown(edge.source)], numbers[&shown(edge.target)], edge.kind));
        let arrows: BTreeSet<_> = arrows.filter(|(from, to, _)| from != to).collect();
        let is_dot = format == Format::Dot;
        let mut out = String::from(if is_dot {
            "digraph graphflow {\n  rankdir=LR;\n  node [shape=box];\n"
        } else {
            "flowchart LR\n"
        });
        for (number, id) in nodes.iter().enumerate() {
            let label = &self.places[id].id;
            _ = match is_dot {
                true => writeln!(
                    out,
                    "  n{number} [label=\"{}\"];",
                    label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
                ),
                false => writeln!(out, "  n{number}[\"{}\"]", graphflow_text::mermaid_text(label)),
            };
        }
        for (from, to, kind) in arrows {
            _ = match is_dot {
                true => writeln!(out, "  n{from} -> n{to} [label=\"{kind}\"];"),
                false => writeln!(out, "  n{from} -->|{kind}| n{to}"),
            };
        }
        out + if is_dot { "}\n" } else { "" }
    }
}
