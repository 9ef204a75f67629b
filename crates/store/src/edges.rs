//! Edges, many to a row: those that one file spells out to some nodes of one file.
//!
//! They come in the order of their ids, which differ between indexes: callers sort by path and line.

use std::collections::BTreeMap;
use std::sync::Arc;

use graphflow_graph::{Edge, EdgeKind, FileId, NodeId, SymbolKey};
use graphflow_text::content_hash;
use rusqlite::Row;
use rustc_hash::FxHashMap;

use crate::encoding::{append, take, text};
use crate::files::blob;
use crate::schema::Part;
use crate::symbols::node_range;
use crate::uses::row_range;
use crate::{Result, Store};

/// Past this many, a row's mask would match most keys.
const TARGETS_PER_ROW: usize = 16;
/// A file with more edges is decoded once, since going through all for each symbol would cost the square.
const MAX_SCANNED: u32 = 2_000;
const MAX_KEPT: usize = 200_000;

/// The edges of one kind from one file to another.
pub struct FileLink {
    pub from: FileId,
    pub to: FileId,
    pub kind: EdgeKind,
    pub count: u32,
    /// Whether they are imports of several files at once, which count once, for the first of those.
    pub is_of_package: bool,
}

#[derive(Debug, Default)]
pub struct Counts {
    pub symbols: u64,
    pub edges: u64,
}

/// The edges that large files spell out, in order.
#[derive(Default)]
pub(crate) struct LargeFiles {
    edges: FxHashMap<FileId, Arc<[Edge]>>,
    total: usize,
}

/// A row. Its bytes are, for each target and name, a [`Head`] and its [`Site`]s.
pub(crate) struct Link {
    pub first_target: NodeId,
    pub last_key: SymbolKey,
    pub key_mask: i64,
    pub weight: usize,
    pub edges: Vec<u8>,
}

/// The target's key, its name as it is written, and the number of sites.
type Head<'r> = (SymbolKey, &'r [u8], usize);
/// The source, which is only a key if it is in the same file, its line, and twice its kind, plus 1 if direct.
type Site = (u64, u32, u8);

impl Link {
    pub fn rows(file: FileId, edges: &[Edge]) -> Vec<Link> {
        let mut sorted = Vec::from_iter(edges);
        sorted.sort_unstable_by_key(|edge| (edge.target, &edge.name, edge.source, edge.line));
        let groups =
            Vec::from_iter(sorted.chunk_by(|a, b| a.target == b.target && a.name == b.name));
        let by_file = groups.chunk_by(|a, b| a[0].target.file() == b[0].target.file());
        by_file
            .flat_map(|all| all.chunks(TARGETS_PER_ROW))
            .map(|some| Link::of(file, some))
            .collect()
    }

    fn of(file: FileId, groups: &[&[&Edge]]) -> Link {
        let site = |&&Edge { source, line, kind, is_direct, .. }: &&Edge| -> Site {
            let source =
                if source.file() == file { source.key().0.into() } else { source.0 as u64 };
            (source, line, 2 * kind as u8 + u8::from(is_direct))
        };
        let edges = groups.iter().fold(Vec::new(), |bytes, group| {
            let head: Head = (group[0].target.key(), group[0].name.as_bytes(), group.len());
            group.iter().map(site).fold(append(bytes, head), append)
        });
        Link {
            first_target: groups[0][0].target,
            last_key: groups[groups.len() - 1][0].target.key(),
            key_mask: groups.iter().fold(0, |mask, group| mask | key_mask(group[0].target.key())),
            weight: groups.iter().map(|group| group.len()).sum(),
            edges,
        }
    }
}

/// Two bits of 63. A key is a hash already.
fn key_mask(key: SymbolKey) -> i64 {
    1 << (key.0 % 63) | 1 << (key.0 / 63 % 63)
}

/// An edge whose name is still in its row.
struct RawEdge<'r> {
    source: NodeId,
    target: NodeId,
    kind: EdgeKind,
    written_in: FileId,
    line: u32,
    name: &'r [u8],
    is_direct: bool,
}

impl RawEdge<'_> {
    fn edge(&self) -> Edge {
        let RawEdge { source, target, kind, written_in, line, name, is_direct } = *self;
        Edge { source, target, kind, written_in, line, name: text(name), is_direct, origin: None }
    }
}

const LINKS: &str = "SELECT id >> 32, first_target, edges FROM links";

/// `row` has the columns of [`LINKS`].
fn for_each_edge(row: &Row, mut visit: impl FnMut(RawEdge)) -> Result<()> {
    let (written_in, target_file) = (FileId(row.get(0)?), NodeId(row.get(1)?).file());
    let mut rest = blob(row, 2)?;
    while !rest.is_empty() {
        let (key, name, count): Head = take(&mut rest)?;
        for _ in 0..count {
            let (source, line, code): Site = take(&mut rest)?;
            let source = NodeId(source as i64);
            visit(RawEdge {
                source: if source.file().0 == 0 {
                    NodeId::new(written_in, source.key())
                } else {
                    source
                },
                target: NodeId::new(target_file, key),
                kind: EdgeKind::from_repr(code / 2).ok_or_else(crate::files::unknown_kind)?,
                written_in,
                line,
                name,
                is_direct: code % 2 == 1,
            });
        }
    }
    Ok(())
}

impl Store {
    pub fn edges_from(&self, source: NodeId) -> Result<Vec<Edge>> {
        self.edges_from_range(source.file(), [source.0; 2])
    }

    /// The edges from a file and from all of its symbols.
    pub fn edges_from_file(&self, file: FileId) -> Result<Vec<Edge>> {
        self.edges_from_range(file, node_range(file))
    }

    fn edges_from_range(&self, file: FileId, sources: [i64; 2]) -> Result<Vec<Edge>> {
        let sql = "SELECT written_in FROM foreign_sources WHERE source = ?";
        let mut edges = self.written_in(file, sources)?;
        for other in self.rows_across(Part::Derived, sql, [file.0], |other, _| Ok(other))? {
            edges.extend(self.written_in(other, sources)?);
        }
        Ok(edges)
    }

    /// The edges that the lines of `file` spell out.
    pub fn edges_written_in(&self, file: FileId) -> Result<Vec<Edge>> {
        self.written_in(file, [0, i64::MAX])
    }

    /// Those whose sources are within `first` and `last`.
    fn written_in(&self, file: FileId, [first, last]: [i64; 2]) -> Result<Vec<Edge>> {
        let decode = |sources: std::ops::RangeInclusive<i64>| {
            let (sql, mut edges) = (format!("{LINKS} WHERE id BETWEEN ? AND ?"), Vec::new());
            self.rows_of((Part::Derived, file), &sql, row_range(file), |row| {
                for_each_edge(row, |raw| {
                    edges.extend(sources.contains(&raw.source.0).then(|| raw.edge()))
                })
            })?;
            edges.sort_unstable();
            Result::Ok(edges)
        };
        let mut large = self.large_files.borrow_mut();
        if !large.edges.contains_key(&file) {
            let sql = "SELECT 1 FROM resolutions WHERE file = ? AND edges > ?";
            if self
                .rows_of((Part::Derived, file), sql, [file.0, MAX_SCANNED], |_| Ok(()))?
                .is_empty()
            {
                return decode(first..=last);
            } else if large.total > MAX_KEPT {
                *large = LargeFiles::default();
            }
            let all = decode(0..=i64::MAX)?;
            large.total += all.len();
            large.edges.insert(file, all.into());
        }
        let all = &large.edges[&file];
        let rest = &all[all.partition_point(|edge| edge.source.0 < first)..];
        Ok(rest[..rest.partition_point(|edge| edge.source.0 <= last)].to_vec())
    }

    pub fn edges_to(&self, target: NodeId) -> Result<Vec<Edge>> {
        let sql = format!(
            "{LINKS} WHERE first_target BETWEEN ?1 AND ?2 AND last_key >= ?3 AND key_mask & ?4 = ?4"
        );
        let (start, key) = (NodeId::from(target.file()), target.key());
        let mut edges = Vec::new();
        self.rows_across(
            Part::Derived,
            &sql,
            (start.0, target.0, key.0, key_mask(key)),
            |_, row| {
                for_each_edge(row, |raw| edges.extend((raw.target == target).then(|| raw.edge())))
            },
        )?;
        edges.sort_unstable();
        Ok(edges)
    }

    /// The files that `file` has edges to, each with the number of edges.
    pub fn links_from(&self, file: FileId) -> Result<Vec<(FileId, u32)>> {
        let sql = "SELECT first_target, weight FROM links WHERE id BETWEEN ? AND ?";
        let rows: Vec<(_, u32)> =
            self.rows_of((Part::Derived, file), sql, row_range(file), |row| {
                Ok((NodeId(row.get(0)?).file(), row.get(1)?))
            })?;
        let by_target = rows.chunk_by(|a, b| a.0 == b.0).filter(|same| same[0].0 != file);
        Ok(by_target.map(|same| (same[0].0, same.iter().map(|row| row.1).sum())).collect())
    }

    pub fn links_by_kind(&self) -> Result<Vec<FileLink>> {
        let (mut counts, mut imports) = (FxHashMap::<_, u32>::default(), FxHashMap::default());
        self.rows_across(Part::Derived, LINKS, [], |_, row| {
            for_each_edge(row, |RawEdge { source, target, kind, line, name, .. }| {
                let (from, to) = (source.file(), target.file());
                if kind == EdgeKind::Imports && target.is_file() {
                    let statement = imports.entry((from, line, content_hash(name)));
                    statement
                        .and_modify(|(_, is_of_package)| *is_of_package = true)
                        .or_insert((to, false));
                } else if kind != EdgeKind::Imports && from != to {
                    *counts.entry((from, to, kind, false)).or_default() += 1;
                }
            })
        })?;
        for ((from, ..), (to, is_of_package)) in imports {
            *counts.entry((from, to, EdgeKind::Imports, is_of_package)).or_default() += 1;
        }
        let link = |((from, to, kind, is_of_package), count)| FileLink {
            from,
            to,
            kind,
            count,
            is_of_package,
        };
        Ok(counts.into_iter().map(link).collect())
    }

    pub fn counts(&self) -> Result<Counts> {
        let sql = "SELECT file, edges FROM resolutions";
        let edges: Vec<u64> = self.rows_across(Part::Derived, sql, [], |_, row| Ok(row.get(1)?))?;
        let symbols = self.symbol_counts()?.iter().map(|(_, count)| count).sum();
        Ok(Counts { symbols, edges: edges.iter().sum() })
    }

    pub fn edge_counts(&self) -> Result<Vec<(EdgeKind, u64)>> {
        let mut counts = BTreeMap::new();
        self.rows_across(Part::Derived, LINKS, [], |_, row| {
            for_each_edge(row, |raw| *counts.entry(raw.kind).or_default() += 1)
        })?;
        Ok(counts.into_iter().collect())
    }
}
