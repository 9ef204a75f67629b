//! The graph as far as a viewer has opened it, with the edges inside each closed node summed up.

mod children;
mod links;

use std::collections::{BTreeMap, BTreeSet};

use graphflow_graph::{FileId, NodeId, Role, SymbolKey};
use graphflow_snapshot::{Result, Snapshot, anchor};
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::is_identifier_char;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use children::{Child, children};
use links::Link;

const ROOT: &str = "./";
/// The largest of a node's children are shown.
const MAX_CHILDREN: usize = 500;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ViewerGraph {
    /// Each after its parent.
    pub nodes: Vec<ViewerNode>,
    links: Vec<Link>,
    /// The weakest, past the limit.
    hidden_links: usize,
    /// The position in `nodes` of what stands for each file, and for each symbol of an open one.
    #[serde(skip)]
    stands_for: FxHashMap<NodeId, usize>,
    #[serde(skip)]
    open_files: FxHashSet<FileId>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ViewerNode {
    /// An anchor, but for a group of loose files.
    pub id: String,
    parent: Option<usize>,
    name: String,
    kind: String,
    role: Role,
    line: u32,
    files: usize,
    /// Tests, docs and data count for less than source.
    weight: f64,
    can_open: bool,
    /// Children past the limit.
    hidden: usize,
    pub lessons: usize,
}

/// What a viewer has opened.
#[derive(Clone, Copy)]
pub struct Opened<'o> {
    pub ids: &'o BTreeSet<String>,
    /// An anchor that is to be seen, so that all around it is open too.
    pub revealed: &'o str,
}

impl Opened<'_> {
    fn is_around(&self, id: &str) -> bool {
        let rest = self.revealed.strip_prefix(id);
        rest.is_some_and(|rest| id.ends_with('/') || !rest.starts_with(is_identifier_char))
    }

    fn has(&self, id: &str) -> bool {
        self.ids.contains(id) || (self.is_around(id) && self.revealed != id)
    }

    fn is_in(&self, file: &FileRow) -> bool {
        let rest = self.revealed.strip_prefix(&file.path);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    }
}

fn weight_of(file: &FileRow) -> f64 {
    f64::from(file.lines.max(1)) * if file.role == Role::Source { 1.0 } else { 0.12 }
}

impl ViewerGraph {
    /// It has no links yet.
    pub fn of(snapshot: &Snapshot, name: &str, opened: Opened) -> Result<ViewerGraph> {
        let (mut graph, all) = (ViewerGraph::default(), Vec::from_iter(&snapshot.catalog.files));
        graph.nodes.push(node(ROOT.to_owned(), None, (name, "folder"), &all));
        let mut pending = vec![(0, children("", all))];
        while let Some((at, mut inner)) = pending.pop() {
            let is_wanted = |child: &Child| opened.is_around(&child.id);
            inner.sort_by_cached_key(|child| {
                let weight: f64 = child.files.iter().copied().map(weight_of).sum();
                (!is_wanted(child), std::cmp::Reverse(weight as u64))
            });
            for child in inner.split_off(inner.len().min(MAX_CHILDREN)) {
                graph.nodes[at].hidden += 1;
                graph.stands_for.extend(child.files.iter().map(|file| (NodeId::from(file.id), at)));
            }
            for Child { id, name, kind, files } in inner {
                let own = graph.nodes.len();
                graph.stands_for.extend(files.iter().map(|file| (NodeId::from(file.id), own)));
                graph.nodes.push(node(id.clone(), Some(at), (&name, kind), &files));
                let holds_revealed = || files.iter().any(|file| opened.is_in(file));
                match kind {
                    "folder" if opened.has(&id) => pending.push((own, children(&id, files))),
                    "files" if opened.ids.contains(&id) || holds_revealed() => {
                        pending.push((own, files.into_iter().map(Child::file).collect()));
                    }
                    "file" => {
                        graph.nodes[own].can_open = files[0].name_terms > 0;
                        if opened.ids.contains(&id) || (holds_revealed() && opened.revealed != id) {
                            graph.add_symbols(snapshot, own, files[0].id, opened)?;
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(graph)
    }

    fn add_symbols(
        &mut self,
        snapshot: &Snapshot,
        own: usize,
        file: FileId,
        opened: Opened,
    ) -> Result<()> {
        self.open_files.insert(file);
        let (symbols, mut open_owners) =
            (snapshot.symbols(file)?, FxHashMap::from_iter([(SymbolKey::FILE, (own, 0))]));
        let owners: FxHashSet<SymbolKey> = symbols.iter().map(|symbol| symbol.parent).collect();
        for symbol in symbols.iter() {
            let owner =
                self.stands_for.get(&NodeId::new(file, symbol.parent)).copied().unwrap_or(own);
            self.stands_for.insert(symbol.id(), owner);
            let Some((parent, count)) = open_owners.get_mut(&symbol.parent) else { continue };
            *count += 1;
            if *count > MAX_CHILDREN && !opened.revealed.contains(&symbol.qualified_name) {
                self.nodes[*parent].hidden += 1;
                continue;
            }
            let (node, at) = (
                symbol_node(snapshot, symbol, *parent, owners.contains(&symbol.key))?,
                self.nodes.len(),
            );
            open_owners.extend(opened.has(&node.id).then_some((symbol.key, (at, 0))));
            self.stands_for.insert(symbol.id(), at);
            self.nodes.push(node);
        }
        Ok(())
    }

    /// The position of the node that a symbol or a file is, or is in.
    pub fn position(&self, id: NodeId) -> Option<usize> {
        self.stands_for.get(&id).or(self.stands_for.get(&id.file().into())).copied()
    }
}

fn node(
    id: String,
    parent: Option<usize>,
    (name, kind): (&str, &str),
    files: &[&FileRow],
) -> ViewerNode {
    let mut lines_by_role: BTreeMap<Role, u32> = BTreeMap::new();
    files.iter().for_each(|file| {
        *lines_by_role.entry(file.role).or_default() +=
            file.lines * if file.role == Role::Source { 3 } else { 1 }
    });
    ViewerNode {
        id,
        parent,
        name: name.to_owned(),
        kind: kind.to_owned(),
        role: lines_by_role
            .into_iter()
            .max_by_key(|(_, lines)| *lines)
            .map_or(Role::Source, |(role, _)| role),
        line: 1,
        files: files.len(),
        weight: files.iter().copied().map(weight_of).sum(),
        can_open: true,
        hidden: 0,
        lessons: 0,
    }
}

fn symbol_node(
    snapshot: &Snapshot,
    symbol: &StoredSymbol,
    parent: usize,
    can_open: bool,
) -> Result<ViewerNode> {
    let id = anchor::of_symbol(snapshot, symbol)?;
    Ok(ViewerNode {
        role: snapshot.role_of(symbol)?,
        line: symbol.line,
        weight: f64::from(symbol.span.line_count()),
        can_open,
        ..node(id, Some(parent), (&symbol.name, &symbol.kind.to_string()), &[])
    })
}
