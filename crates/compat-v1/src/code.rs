//! The index, as 1.0's nodes and edges.

use std::collections::BTreeSet;
use std::path::Path;

use graphflow_graph::{EdgeKind, ExportRule, NodeId, SymbolKey, SymbolKind};
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::{FileRow, StoredSymbol};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::{Edge, Graph, Node, ids};

impl Graph {
    pub fn of(snapshot: &Snapshot, root: &Path) -> Result<Graph> {
        let (mut nodes, mut edges) = (Vec::new(), BTreeSet::new());
        let (mut symbol_ids, mut modules) =
            (FxHashMap::<NodeId, String>::default(), BTreeSet::new());
        let mut link = |from: &str, relation: &str, to: &str| {
            edges.insert([from, to, relation].map(str::to_owned));
        };
        for file in &snapshot.catalog.files {
            let (path, all, mut namesakes) =
                (&file.path, snapshot.symbols(file.id)?, FxHashMap::<&str, usize>::default());
            let (mut symbols, mut exports) = (Vec::new(), Vec::new());
            for symbol in all.iter().filter(|symbol| symbol.kind != SymbolKind::Section) {
                let name = match *namesakes
                    .entry(&symbol.qualified_name)
                    .and_modify(|count| *count += 1)
                    .or_insert(1)
                {
                    1 => symbol.qualified_name.clone(),
                    count => format!("{}~{count}", symbol.qualified_name),
                };
                let (id, exported) =
                    (ids::of_symbol(path, &name), is_exported(snapshot, file, symbol)?);
                link(&ids::of_file(path), "defines", &id);
                symbol_ids.insert(symbol.id(), id.clone());
                exports.extend(exported.then_some(symbol.name.as_str()));
                symbols.push(symbol_node(id, path, symbol, exported));
            }
            let content = if exports.is_empty() {
                path.clone()
            } else {
                format!("{path} # exports: {}", exports.join(", "))
            };
            let size = root.join(path).metadata().map_or(0, |file| file.len());
            let metadata = json!({ "path": path, "language": file.language.to_string(), "exports": exports, "symbolCount": symbols.len(), "sizeBytes": size });
            nodes.push(Node { id: ids::of_file(path), kind: "File".to_owned(), content, metadata });
            let module = Node {
                id: ids::of_module(path),
                kind: "Module".to_owned(),
                content: ids::stem(path).to_owned(),
                metadata: Value::Null,
            };
            link(&ids::of_file(path), "depends_on", &module.id);
            nodes.extend(modules.insert(module.id.clone()).then_some(module));
            nodes.extend(symbols);
        }
        for file in &snapshot.catalog.files {
            for edge in snapshot.store.edges_from_file(file.id)? {
                let other = &snapshot.file(edge.target.file())?.path;
                if edge.kind == EdgeKind::Imports && *other != file.path {
                    link(&ids::of_module(&file.path), "imports", &ids::of_module(other));
                }
                let Some(target) = symbol_ids.get(&edge.target) else { continue };
                if *other != file.path {
                    link(&ids::of_file(&file.path), "references", target);
                }
                match (edge.kind, symbol_ids.get(&edge.source)) {
                    (EdgeKind::Calls, Some(source)) => link(source, "calls", target),
                    (EdgeKind::Inherits | EdgeKind::Implements, Some(source)) => {
                        link(source, "inherits", target)
                    }
                    _ => {}
                }
            }
        }
        Ok(Graph {
            nodes,
            edges: edges
                .into_iter()
                .map(|[from, to, relation]| Edge { from, to, relation, rest: Default::default() })
                .collect(),
        })
    }
}

fn symbol_node(id: String, path: &str, symbol: &StoredSymbol, exported: bool) -> Node {
    let (kind, name, line) = (symbol.kind.to_string(), &symbol.name, symbol.line);
    Node {
        id,
        kind: "Symbol".to_owned(),
        content: format!(
            "{kind} {name}{} @{path}:{line}",
            if exported { " (exported)" } else { "" }
        ),
        metadata: json!({ "name": name, "kind": kind, "exported": exported, "line": line, "file": path, "signature": symbol.signature }),
    }
}

/// By how it is declared. A separate list of exports is not read.
fn is_exported(snapshot: &Snapshot, file: &FileRow, symbol: &StoredSymbol) -> Result<bool> {
    let line_starts_with = |word: &str| {
        Ok(snapshot
            .lines(file.id)?
            .get(symbol.line as usize - 1)
            .is_some_and(|line| line.trim_start().starts_with(word)))
    };
    match file.language.conventions().exports {
        _ if symbol.parent != SymbolKey::FILE => Ok(false),
        ExportRule::Keyword(word) => line_starts_with(word),
        ExportRule::Capitalized => Ok(symbol.name.starts_with(char::is_uppercase)),
        ExportRule::ByDefault => {
            Ok(!symbol.name.starts_with('_') && !symbol.signature.starts_with("static"))
        }
    }
}
