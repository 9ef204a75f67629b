//! Sums edges up between the nodes that are shown.

use std::collections::BTreeMap;

use graphflow_frameworks::wiring;
use graphflow_graph::{EdgeKind, FileId, Language, NodeId, Role};
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::FileLink;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::ViewerGraph;

/// The strongest are shown.
const MAX_LINKS: usize = 8_000;

#[derive(Serialize)]
pub(super) struct Link {
    from: usize,
    to: usize,
    relation: &'static str,
    weight: u32,
}

impl ViewerGraph {
    /// `between_files` has all edges, by their files.
    pub fn link_code(&mut self, snapshot: &Snapshot, between_files: &[FileLink]) -> Result<()> {
        let is_closed = |file: FileId| !self.open_files.contains(&file);
        let mut edges = Vec::new();
        for &FileLink { from, to, kind, count, is_of_package } in between_files {
            if kind == EdgeKind::Imports || (is_closed(from) && is_closed(to)) {
                let target = self.position(to.into());
                let target =
                    if is_of_package { target.map(|at| self.folder_at(at)) } else { target };
                edges.push((from.into(), to, target, kind, count));
            }
        }
        for &file in &self.open_files {
            let mut own = snapshot.store.edges_from_file(file)?;
            for symbol in snapshot.symbols(file)?.iter() {
                let inward = snapshot.store.edges_to(symbol.id())?.into_iter();
                own.extend(inward.filter(|edge| is_closed(edge.source.file())));
            }
            let own = own.into_iter().filter(|edge| edge.kind != EdgeKind::Imports);
            edges.extend(own.map(|edge| {
                (edge.source, edge.target.file(), self.position(edge.target), edge.kind, 1)
            }));
        }
        let is_go =
            |file: FileId| snapshot.file(file).is_ok_and(|file| file.language == Language::Go);
        let is_test = |file: FileId| snapshot.file(file).is_ok_and(|file| file.role == Role::Test);
        // What a folder's tests and mocks use is not what the folder relies on.
        let is_of_tests =
            |source: NodeId, at: usize| is_test(source.file()) && self.nodes[at].role != Role::Test;
        let links = edges.into_iter().filter_map(
            |(source, target_file, to, kind, count): (NodeId, _, _, _, _)| {
                let from = self.position(source)?;
                let relation = match kind {
                    _ if is_of_tests(source, from) => "in tests",
                    // A Go type fits an interface without knowing of it, even one that only a test declares.
                    EdgeKind::Implements | EdgeKind::Overrides
                        if is_go(source.file()) && source.file() != target_file =>
                    {
                        return None;
                    }
                    EdgeKind::Inherits | EdgeKind::Implements | EdgeKind::Overrides => "inherits",
                    EdgeKind::Calls => "calls",
                    EdgeKind::Imports => "imports",
                    _ => "references",
                };
                Some((from, to?, relation, count))
            },
        );
        let wiring = wiring(snapshot)?;
        let requests = FxHashSet::from_iter(wiring.callers.iter().flatten());
        let wired = wiring.links.iter().filter(|link| !link.is_possible).filter_map(|link| {
            let from = self.position(link.source)?;
            let relation = match requests.contains(link) {
                _ if is_of_tests(link.source, from) => "in tests",
                true => "requests",
                false => "references",
            };
            Some((from, self.position(link.target)?, relation, 1))
        });
        self.sum_up(links.chain(wired).collect());
        Ok(())
    }

    /// The node itself if it is closed around its files, or else what holds it.
    fn folder_at(&self, at: usize) -> usize {
        self.nodes[at].parent.filter(|_| self.nodes[at].kind == "file").unwrap_or(at)
    }

    pub fn link(&mut self, edges: impl IntoIterator<Item = (NodeId, NodeId, &'static str, u32)>) {
        let placed = edges.into_iter().filter_map(|(from, to, relation, count)| {
            Some((self.position(from)?, self.position(to)?, relation, count))
        });
        self.sum_up(placed.collect());
    }

    fn sum_up(&mut self, links: Vec<(usize, usize, &'static str, u32)>) {
        let mut sums: BTreeMap<(usize, usize, &str), u32> = BTreeMap::new();
        for (from, to, relation, count) in links.into_iter().filter(|link| link.0 != link.1) {
            *sums.entry((from, to, relation)).or_default() += count;
        }
        let link = |((from, to, relation), weight)| Link { from, to, relation, weight };
        self.links = sums.into_iter().map(link).collect();
        self.links.sort_by_key(|link| std::cmp::Reverse(link.weight));
        self.hidden_links = self.links.len().saturating_sub(MAX_LINKS);
        self.links.truncate(MAX_LINKS);
    }
}
