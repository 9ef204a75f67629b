//! The graph as a SCIP index: each definition, and each place that has an asserted edge.

use std::collections::BTreeMap;
use std::path::Path;

use graphflow_graph::{EdgeKind, FileId, NodeId, SymbolKey, SymbolKind};
use graphflow_scip::{
    DEFINITION, Document, IMPORT, Index, Metadata, Occurrence, Relationship, SymbolInformation,
    Tool, UTF8, escaped,
};
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::{bare_name, word_offsets};
use rustc_hash::FxHashMap;

pub(crate) fn export(snapshot: &Snapshot, root: &Path) -> Result<Vec<u8>> {
    let root = url::Url::from_directory_path(root).map(String::from).unwrap_or_default();
    let code = Vec::from_iter(
        snapshot.catalog.files.iter().filter(|file| file.language.family().is_some()),
    );
    let mut names = FxHashMap::default();
    for file in &code {
        name_symbols(file, &snapshot.symbols(file.id)?, &mut names);
    }
    let documents =
        code.into_iter().map(|file| document(snapshot, file, &names)).collect::<Result<_>>()?;
    let tool = Tool { name: "graphflow".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() };
    Ok(Index {
        metadata: Some(Metadata { tool: Some(tool), project_root: root, text_encoding: UTF8 }),
        documents,
    }
    .to_bytes())
}

/// Each symbol is named after its file and its owners. Namesakes are numbered.
fn name_symbols(file: &FileRow, symbols: &[StoredSymbol], names: &mut FxHashMap<NodeId, String>) {
    let module = format!(
        "graphflow . . . {}",
        String::from_iter(file.path.split('/').map(|part| escaped(part) + "/"))
    );
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for symbol in symbols {
        let owner = match names
            .get(&NodeId::new(file.id, symbol.parent))
            .filter(|_| symbol.parent != SymbolKey::FILE)
        {
            Some(owner) => owner.clone(),
            // An extension's members stand apart from their type.
            None => match symbol
                .qualified_name
                .strip_suffix(&symbol.name)
                .map(|owner| owner.trim_end_matches(['.', ':']))
            {
                Some(owner) if !owner.is_empty() => format!("{module}{}#", escaped(owner)),
                _ => module.clone(),
            },
        };
        let count = counts
            .entry(format!("{owner}{} {}", symbol.name, symbol.kind.is_callable()))
            .or_default();
        let number = if *count == 0 { String::new() } else { format!("+{count}") };
        *count += 1;
        let own = match symbol.kind {
            kind if kind.is_callable() => format!("{}({number}).", escaped(&symbol.name)),
            SymbolKind::Module => escaped(&format!("{}{number}", symbol.name)) + "/",
            kind if kind.is_data() => escaped(&format!("{}{number}", symbol.name)) + ".",
            _ => escaped(&format!("{}{number}", symbol.name)) + "#",
        };
        names.insert(symbol.id(), owner + &own);
    }
}

fn document(
    snapshot: &Snapshot,
    file: &FileRow,
    names: &FxHashMap<NodeId, String>,
) -> Result<Document> {
    let (text, symbols) = (snapshot.text(file.id)?, snapshot.symbols(file.id)?);
    let lines = Vec::from_iter(text.lines());
    let line =
        |number: u32| lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default();
    // By line and name, what is there: each definition first.
    let mut places: BTreeMap<(u32, &str), Vec<(NodeId, i32)>> = BTreeMap::new();
    for symbol in symbols.iter() {
        places
            .entry((symbol.line, bare_name(&symbol.name)))
            .or_default()
            .push((symbol.id(), DEFINITION));
    }
    let edges = snapshot.store.edges_written_in(file.id)?;
    for edge in edges.iter().filter(|edge| edge.line > 0 && names.contains_key(&edge.target)) {
        let here = places.entry((edge.line, bare_name(&edge.name))).or_default();
        if !here.contains(&(edge.target, 0)) {
            here.push((edge.target, if edge.kind == EdgeKind::Imports { IMPORT } else { 0 }));
        }
    }
    let mut occurrences = Vec::new();
    for ((number, name), here) in places {
        // The index keeps no columns, so a line that spells a name several times gives only its first.
        let mut columns = word_offsets(line(number), name);
        let mut column = columns.next();
        for (node, roles) in here {
            let Some(start) = column else { break };
            let range = vec![number as i32 - 1, start as i32, (start + name.len()) as i32];
            let span = symbols
                .iter()
                .find(|symbol| roles == DEFINITION && symbol.id() == node)
                .map(|symbol| symbol.span);
            let enclosing_range = span.map_or(Vec::new(), |span| {
                vec![span.start as i32 - 1, 0, span.end as i32 - 1, line(span.end).len() as i32]
            });
            occurrences.push(Occurrence {
                range,
                symbol: names[&node].clone(),
                roles,
                enclosing_range,
                line_range: None,
            });
            column = if roles == DEFINITION { columns.next() } else { column };
        }
    }
    occurrences.sort_by(|a, b| a.range.cmp(&b.range));
    Ok(Document {
        relative_path: file.path.clone(),
        occurrences,
        symbols: information(snapshot, file.id, &symbols, names)?,
        language: file.language.to_string(),
        text: String::new(),
        position_encoding: UTF8,
    })
}

fn information(
    snapshot: &Snapshot,
    file: FileId,
    symbols: &[StoredSymbol],
    names: &FxHashMap<NodeId, String>,
) -> Result<Vec<SymbolInformation>> {
    let mut bases: FxHashMap<NodeId, Vec<Relationship>> = FxHashMap::default();
    for edge in snapshot.store.edges_from_file(file)? {
        if let (EdgeKind::Inherits | EdgeKind::Implements | EdgeKind::Overrides, Some(base)) =
            (edge.kind, names.get(&edge.target))
        {
            let is_reference = edge.kind == EdgeKind::Overrides;
            bases.entry(edge.source).or_default().push(Relationship {
                symbol: base.clone(),
                is_reference,
                is_implementation: true,
            });
        }
    }
    let described = symbols.iter().map(|symbol| {
        let mut relationships = bases.remove(&symbol.id()).unwrap_or_default();
        relationships.sort_by(|a, b| a.symbol.cmp(&b.symbol));
        SymbolInformation {
            symbol: names[&symbol.id()].clone(),
            documentation: [format!("```\n{}\n```", symbol.signature), symbol.doc.clone()]
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect(),
            relationships,
            display_name: symbol.name.clone(),
        }
    });
    Ok(described.collect())
}
