//! What is worth a summary first.

use std::collections::{BTreeMap, BTreeSet};

use graphflow_graph::{NodeId, Role};
use graphflow_snapshot::{Result, Snapshot, anchor};
use graphflow_store::FileRow;
use rustc_hash::FxHashMap;

use crate::pack::centrality;

/// One file, and one folder, for about this many symbols.
const SYMBOLS_PER_FILE: usize = 4;
const SYMBOLS_PER_FOLDER: usize = 9;
/// What a symbol gets of its own file's rank for each doubling of its length.
const OWN_SHARE: f64 = 0.02;

/// The anchors of the source's functions, types, files and folders at or under `path`.
pub fn most_central_first(snapshot: &Snapshot, path: Option<&str>) -> Result<Vec<String>> {
    let is_source = |file: &&FileRow| file.role == Role::Source && file.body_terms > 0;
    let all: Vec<&FileRow> = snapshot.catalog.files.iter().filter(is_source).collect();
    let (ranks, mut used) = (centrality(snapshot, &all)?, FxHashMap::<NodeId, f64>::default());
    for (file, rank) in all.iter().zip(&ranks) {
        let edges = snapshot.store.edges_from_file(file.id)?;
        let targets: BTreeSet<NodeId> = edges.iter().map(|edge| edge.target).collect();
        for &target in &targets {
            *used.entry(target).or_default() += rank / (targets.len() as f64).sqrt();
        }
    }
    let wanted = path.map_or(Ok(&snapshot.catalog.files[..]), |path| snapshot.files_under(path))?;
    let is_one_file =
        path.is_some_and(|path| snapshot.catalog.at(path.trim_start_matches("./")).is_some());
    let (mut symbols, mut files, mut folders) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (file, &rank) in all.iter().zip(&ranks) {
        if wanted.binary_search_by(|own| own.path.cmp(&file.path)).is_err() {
            continue;
        }
        let own = snapshot.symbols(file.id)?;
        for symbol in own.iter().filter(|symbol| symbol.kind.is_callable() || symbol.kind.is_type())
        {
            if snapshot.role_of(symbol)? == Role::Source {
                let length = OWN_SHARE * f64::from(symbol.span.line_count() + 1).log2();
                let score = used.get(&symbol.id()).unwrap_or(&0.0) + rank * length;
                symbols.push((anchor::of_symbol(snapshot, symbol)?, score));
            }
        }
        files.extend((!own.is_empty()).then(|| (file.path.clone(), rank)));
        if !own.is_empty() && !file.folder().is_empty() && !is_one_file {
            *folders.entry(format!("{}/", file.folder())).or_insert(0.0) += rank;
        }
    }
    let kinds =
        [(symbols, 1), (files, SYMBOLS_PER_FILE), (Vec::from_iter(folders), SYMBOLS_PER_FOLDER)];
    let mut turns = Vec::new();
    for (mut anchors, stride) in kinds {
        anchors.sort_by(|a, b| b.1.total_cmp(&a.1));
        turns.extend(anchors.into_iter().zip(1..).map(|((id, _), place)| (place * stride, id)));
    }
    turns.sort_by_key(|&(turn, _)| turn);
    Ok(turns.into_iter().map(|(_, id)| id).collect())
}
