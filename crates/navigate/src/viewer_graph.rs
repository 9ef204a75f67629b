//! The graph as far as a viewer has opened it, with the edges inside each closed node summed up.

use std::collections::{BTreeMap, BTreeSet};

use graphflow_graph::{EdgeKind, FileId, NodeId, Role, SymbolKey};
use graphflow_snapshot::{Result, Snapshot, anchor};
use graphflow_store::{FileLink, FileRow, StoredSymbol};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

const ROOT: &str = "./";
/// The largest of a node's children are shown, and the strongest links.
const MAX_CHILDREN: usize = 500;
const MAX_LINKS: usize = 8_000;

#[derive(Default, Serialize)]
pub struct ViewerGraph {
    /// Each after its parent.
    pub nodes: Vec<ViewerNode>,
    pub links: Vec<Link>,
    /// The position in `nodes` of what stands for each file, and for each symbol of an open one.
    #[serde(skip)]
    stands_for: FxHashMap<NodeId, usize>,
    #[serde(skip)]
    open_files: FxHashSet<FileId>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ViewerNode {
    /// An anchor.
    pub id: String,
    parent: Option<usize>,
    name: String,
    kind: String,
    role: Role,
    line: u32,
    /// Tests, docs and data count for less than source.
    weight: f64,
    can_open: bool,
    /// Children past the limit.
    hidden: usize,
    pub lessons: usize,
}

#[derive(Serialize)]
pub struct Link {
    from: usize,
    to: usize,
    relation: &'static str,
    weight: u32,
}

fn weight_of(file: &FileRow) -> f64 {
    f64::from(file.lines.max(1)) * if file.role == Role::Source { 1.0 } else { 0.12 }
}

impl ViewerGraph {
    /// It has no links yet.
    pub fn of(snapshot: &Snapshot, name: &str, open: &BTreeSet<String>) -> Result<ViewerGraph> {
        let mut graph = ViewerGraph::default();
        graph.nodes.push(folder(ROOT.to_owned(), None, name, &snapshot.catalog.files));
        let mut folders = vec![(0, "", &snapshot.catalog.files[..])];
        while let Some((at, prefix, files)) = folders.pop() {
            let head = |file: &FileRow| {
                file.path[prefix.len()..]
                    .find('/')
                    .map_or(file.path.len(), |slash| prefix.len() + slash + 1)
            };
            let mut children: Vec<(f64, &[FileRow])> = files
                .chunk_by(|a, b| a.path[..head(a)] == b.path[..head(b)])
                .map(|files| (files.iter().map(weight_of).sum(), files))
                .collect();
            children.sort_by(|a, b| b.0.total_cmp(&a.0));
            graph.nodes[at].hidden = children.len().saturating_sub(MAX_CHILDREN);
            for (_, files) in children.into_iter().take(MAX_CHILDREN) {
                let (id, own) = (&files[0].path[..head(&files[0])], graph.nodes.len());
                graph.stands_for.extend(files.iter().map(|file| (NodeId::from(file.id), own)));
                if id.ends_with('/') {
                    graph.nodes.push(folder(id.to_owned(), Some(at), &id[prefix.len()..], files));
                    folders.extend(open.contains(id).then_some((own, id, files)));
                } else {
                    graph.add_file(snapshot, at, &files[0], &id[prefix.len()..], open)?;
                }
            }
        }
        Ok(graph)
    }

    fn add_file(
        &mut self,
        snapshot: &Snapshot,
        parent: usize,
        file: &FileRow,
        name: &str,
        open: &BTreeSet<String>,
    ) -> Result<()> {
        let (own, can_open) = (self.nodes.len(), file.name_terms > 0);
        self.nodes.push(ViewerNode {
            kind: "file".to_owned(),
            can_open,
            ..folder(file.path.clone(), Some(parent), name, std::slice::from_ref(file))
        });
        if !open.contains(&file.path) {
            return Ok(());
        }
        self.open_files.insert(file.id);
        let (symbols, mut open_owners) =
            (snapshot.symbols(file.id)?, FxHashMap::from_iter([(SymbolKey::FILE, (own, 0))]));
        let owners: FxHashSet<SymbolKey> = symbols.iter().map(|symbol| symbol.parent).collect();
        for symbol in symbols.iter() {
            let owner =
                self.stands_for.get(&NodeId::new(file.id, symbol.parent)).copied().unwrap_or(own);
            self.stands_for.insert(symbol.id(), owner);
            let Some((parent, count)) = open_owners.get_mut(&symbol.parent) else { continue };
            *count += 1;
            if *count > MAX_CHILDREN {
                self.nodes[*parent].hidden += 1;
                continue;
            }
            let (node, at) = (
                symbol_node(snapshot, symbol, *parent, owners.contains(&symbol.key))?,
                self.nodes.len(),
            );
            open_owners.extend(open.contains(&node.id).then_some((symbol.key, (at, 0))));
            self.stands_for.insert(symbol.id(), at);
            self.nodes.push(node);
        }
        Ok(())
    }

    /// The position of the node that a symbol or a file is, or is in.
    pub fn position(&self, id: NodeId) -> Option<usize> {
        self.stands_for.get(&id).or(self.stands_for.get(&id.file().into())).copied()
    }

    /// `between_files` has all edges, by their files.
    pub fn link_code(&mut self, snapshot: &Snapshot, between_files: &[FileLink]) -> Result<()> {
        let is_closed = |file: FileId| !self.open_files.contains(&file);
        let closed = between_files.iter().filter(|link| is_closed(link.from) && is_closed(link.to));
        let mut edges: Vec<_> =
            closed.map(|link| (link.from.into(), link.to.into(), link.kind, link.count)).collect();
        for &file in &self.open_files {
            let mut own = snapshot.store.edges_from_file(file)?;
            for id in snapshot.symbols(file)?.iter().map(StoredSymbol::id).chain([file.into()]) {
                own.extend(
                    snapshot
                        .store
                        .edges_to(id)?
                        .into_iter()
                        .filter(|edge| is_closed(edge.source.file())),
                );
            }
            edges.extend(own.into_iter().map(|edge| (edge.source, edge.target, edge.kind, 1)));
        }
        let relation = |kind| match kind {
            EdgeKind::Calls => "calls",
            EdgeKind::Imports => "imports",
            EdgeKind::Inherits | EdgeKind::Implements | EdgeKind::Overrides => "inherits",
            _ => "references",
        };
        self.link(
            edges.into_iter().map(|(from, to, kind, count)| (from, to, relation(kind), count)),
        );
        Ok(())
    }

    pub fn link(&mut self, edges: impl IntoIterator<Item = (NodeId, NodeId, &'static str, u32)>) {
        let mut sums: BTreeMap<(usize, usize, &str), u32> = BTreeMap::new();
        for (from, to, relation, count) in edges {
            if let Some((from, to)) =
                self.position(from).zip(self.position(to)).filter(|(from, to)| from != to)
            {
                *sums.entry((from, to, relation)).or_default() += count;
            }
        }
        self.links = sums
            .into_iter()
            .map(|((from, to, relation), weight)| Link { from, to, relation, weight })
            .collect();
        self.links.sort_by_key(|link| std::cmp::Reverse(link.weight));
        self.links.truncate(MAX_LINKS);
    }
}

fn folder(id: String, parent: Option<usize>, name: &str, files: &[FileRow]) -> ViewerNode {
    let mut lines_by_role: BTreeMap<Role, u32> = BTreeMap::new();
    files.iter().for_each(|file| {
        *lines_by_role.entry(file.role).or_default() +=
            file.lines * if file.role == Role::Source { 3 } else { 1 }
    });
    ViewerNode {
        id,
        parent,
        name: name.to_owned(),
        kind: "folder".to_owned(),
        role: lines_by_role
            .into_iter()
            .max_by_key(|(_, lines)| *lines)
            .map_or(Role::Source, |(role, _)| role),
        line: 1,
        weight: files.iter().map(weight_of).sum(),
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
    Ok(ViewerNode {
        kind: symbol.kind.to_string(),
        role: snapshot.role_of(symbol)?,
        line: symbol.line,
        weight: f64::from(symbol.span.end - symbol.span.start + 1),
        can_open,
        ..folder(anchor::of_symbol(snapshot, symbol)?, Some(parent), &symbol.name, &[])
    })
}
