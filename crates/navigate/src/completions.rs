//! The definitions, files and folders that the start of a name can mean.

use std::collections::BTreeSet;

use graphflow_graph::Role;
use graphflow_snapshot::{Result, Snapshot};
use serde::Serialize;

use crate::node::{Node, Place};

/// Past this many names, their definitions are not even counted.
const MAX_NAMES: usize = 200;

/// Every symbol's name, in lower case and in order.
pub struct Names(Vec<String>);

impl Names {
    pub fn of(snapshot: &Snapshot) -> Result<Names> {
        let names =
            snapshot.store.symbol_names()?.into_iter().map(|name| name.to_ascii_lowercase());
        Ok(Names(BTreeSet::from_iter(names).into_iter().collect()))
    }

    fn starting_with(&self, start: &str) -> &[String] {
        let rest = &self.0[self.0.partition_point(|name| **name < *start)..];
        &rest[..rest.partition_point(|name| name.starts_with(start))]
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Completions {
    definitions: Vec<Place>,
    definition_count: usize,
    /// Whether there are more than were counted.
    is_cut: bool,
    paths: Vec<Place>,
    path_count: usize,
}

/// At most `limit` of each sort: whole names first, then source, then the shortest.
pub fn complete(
    snapshot: &Snapshot,
    names: &Names,
    typed: &str,
    limit: usize,
) -> Result<Completions> {
    let lower = typed.trim().to_ascii_lowercase();
    let (owner, start) = lower.rsplit_once(['.', ':', '#']).unwrap_or(("", &lower));
    let mut matching =
        Vec::from_iter(names.starting_with(start).iter().filter(|_| !start.is_empty()));
    matching.sort_by_key(|name| name.len());
    let mut symbols = Vec::new();
    for name in matching.iter().take(MAX_NAMES) {
        for symbol in snapshot.store.symbols_named(name)? {
            let path = &snapshot.file(symbol.file)?.path;
            let whole = format!("{path}#{}", symbol.qualified_name).to_ascii_lowercase();
            if whole.contains(owner.trim_end_matches(':')) {
                let is_aside = snapshot.role_of(&symbol)? != Role::Source;
                let is_spelled = typed.trim().ends_with(&symbol.name);
                symbols.push((
                    (
                        name.len() > start.len(),
                        is_aside,
                        !is_spelled,
                        name.len(),
                        path,
                        symbol.line,
                    ),
                    symbol,
                ));
            }
        }
    }
    symbols.sort_by_key(|(order, _)| *order);

    let files = snapshot.catalog.files.iter();
    let folders = BTreeSet::from_iter(files.clone().flat_map(|file| file.rel_path().ancestors()));
    let all = folders
        .into_iter()
        .map(|path| (path, None))
        .chain(files.map(|file| (&*file.path, Some(file.id))));
    let wanted = lower.trim_start_matches("./").trim_end_matches('/');
    let mut paths = Vec::from_iter(all.filter_map(|(path, file)| {
        // What is typed must reach into the last part, or a folder would bring all that is in it.
        let own = path.to_ascii_lowercase();
        let (at, name) = (own.rfind(wanted)?, own.rfind('/').map_or(0, |slash| slash + 1));
        let order = (at + wanted.len() < own.len(), at > name, path.len(), path);
        (at + wanted.len() > name).then_some((order, file))
    }));
    paths.sort();

    let definitions = symbols.iter().map(|(_, symbol)| Node::Symbol(symbol.clone()));
    let nodes =
        paths.iter().map(|((.., path), file)| file.map_or_else(|| Node::folder(path), Node::File));
    let places = |nodes: &mut dyn Iterator<Item = Node>| {
        nodes.take(limit).map(|node| node.place(snapshot)).collect::<Result<_>>()
    };
    Ok(Completions {
        definitions: places(&mut { definitions })?,
        definition_count: symbols.len(),
        is_cut: matching.len() > MAX_NAMES,
        paths: places(&mut { nodes })?,
        path_count: paths.len(),
    })
}

/// The anchor of what `name` means on that line of a file: what it uses there, or defines.
pub fn definition_at(
    snapshot: &Snapshot,
    path: &str,
    line: u32,
    name: &str,
) -> Result<Option<String>> {
    let Some(file) = snapshot.catalog.at(path) else { return Ok(None) };
    let symbols = snapshot.symbols(file.id)?;
    let defined = symbols.iter().find(|symbol| symbol.line == line && symbol.name == name);
    let mut used = snapshot.store.edges_written_in(file.id)?;
    used.retain(|edge| edge.line == line && edge.name == name && !edge.target.is_file());
    let targets = BTreeSet::from_iter(used.iter().map(|edge| edge.target));
    let nodes =
        targets.into_iter().map(|id| Node::load(snapshot, id)).collect::<Result<Vec<_>>>()?;
    // A call of a class also reaches its constructor, under another name.
    let mut nodes =
        nodes.into_iter().filter(|node| node.symbol().is_some_and(|symbol| symbol.name == name));
    let node = match (defined, nodes.next(), nodes.next()) {
        (Some(symbol), ..) => Some(Node::Symbol(symbol.clone())),
        (None, only, None) => only,
        _ => None,
    };
    node.map(|node| node.anchor(snapshot)).transpose()
}
