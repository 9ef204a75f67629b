//! Reading symbols and edges. Rows come in no useful order: callers sort by path and line.

use graphflow_graph::{
    Edge, EdgeKind, FileId, NodeId, OpenUse, Span, Symbol, SymbolKey, SymbolKind,
};
use rusqlite::Row;

use crate::encoding::{name_hash, with_name};
use crate::files::code;
use crate::{Error, Result, Store};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredSymbol {
    pub file: FileId,
    pub symbol: Symbol,
}

impl StoredSymbol {
    pub fn id(&self) -> NodeId {
        NodeId::new(self.file, self.symbol.key)
    }
}

impl std::ops::Deref for StoredSymbol {
    type Target = Symbol;

    fn deref(&self) -> &Symbol {
        &self.symbol
    }
}

/// The edges of one kind from one file to another.
pub struct FileLink {
    pub from: FileId,
    pub to: FileId,
    pub kind: EdgeKind,
    pub count: u32,
}

#[derive(Debug, Default)]
pub struct Counts {
    pub symbols: u64,
    pub edges: u64,
}

pub(crate) fn node_range(file: FileId) -> [i64; 2] {
    [SymbolKey::FILE, SymbolKey::MAX].map(|key| NodeId::new(file, key).0)
}

/// The ids of the rows that were derived from `file`.
pub(crate) fn row_range(file: FileId) -> [i64; 2] {
    [0, u32::MAX].map(|row| i64::from(file.0) << 32 | i64::from(row))
}

fn symbol(row: &Row) -> Result<StoredSymbol> {
    let (id, name, start): (_, String, u32) = (NodeId(row.get(0)?), row.get(3)?, row.get(7)?);
    let text = |column| {
        let rest =
            row.get_ref(column)?.as_str().map_err(|error| Error::Damaged(error.to_string()))?;
        with_name(rest, row.get(column + 1)?, &name)
    };
    let symbol = Symbol {
        key: id.key(),
        parent: SymbolKey(row.get(1)?),
        kind: code(row, 2, SymbolKind::from_repr)?,
        qualified_name: text(5)?,
        span: Span { start, end: start.wrapping_add_signed(row.get(8)?) },
        line: start.wrapping_add_signed(row.get(9)?),
        signature: text(10)?,
        doc: row.get(12)?,
        name,
    };
    Ok(StoredSymbol { file: id.file(), symbol })
}

fn edge(row: &Row) -> Result<Edge> {
    let source = NodeId(row.get(0)?);
    Ok(Edge {
        source,
        target: NodeId(row.get(3)?),
        kind: code(row, 4, EdgeKind::from_repr)?,
        written_in: Some(FileId(row.get(1)?)).filter(|file| file.0 != 0).unwrap_or(source.file()),
        line: row.get(5)?,
        name: row.get(6)?,
        is_direct: row.get(7)?,
        origin: None,
    })
}

fn open_use(row: &Row) -> Result<OpenUse> {
    let (name, qualifier): (String, String) = (row.get(4)?, row.get(5)?);
    let name = if qualifier.is_empty() { name } else { format!("{qualifier}.{name}") };
    Ok(OpenUse {
        source: NodeId(row.get(1)?),
        kind: code(row, 2, EdgeKind::from_repr)?,
        line: row.get(3)?,
        name,
    })
}

impl Store {
    pub fn symbol(&self, id: NodeId) -> Result<StoredSymbol> {
        let found = self.rows("SELECT * FROM symbols WHERE id = ?", [id.0], symbol)?.pop();
        found.ok_or_else(|| Error::Damaged("an edge leads to no symbol".into()))
    }

    /// In source order, owners first.
    pub fn symbols_in(&self, file: FileId) -> Result<Vec<StoredSymbol>> {
        let mut symbols =
            self.rows("SELECT * FROM symbols WHERE id BETWEEN ? AND ?", node_range(file), symbol)?;
        symbols.sort_by_key(|found| {
            (found.span.start, std::cmp::Reverse(found.span.end), found.qualified_name.len())
        });
        Ok(symbols)
    }

    /// Ignores the case of ASCII letters.
    pub fn symbols_named(&self, name: &str) -> Result<Vec<StoredSymbol>> {
        let query = "SELECT * FROM symbols WHERE name_hash = ? AND name = ? COLLATE NOCASE";
        self.rows(query, (name_hash(name), name), symbol)
    }

    /// The file of each of the first symbols with this name.
    pub fn files_defining(&self, name: &str, limit: usize) -> Result<Vec<FileId>> {
        let query =
            "SELECT id FROM symbols WHERE name_hash = ? AND name = ? COLLATE NOCASE LIMIT ?";
        self.rows(
            query,
            (name_hash(name), name, limit as i64),
            |row| Ok(NodeId(row.get(0)?).file()),
        )
    }

    pub fn symbol_names(&self) -> Result<Vec<String>> {
        self.rows(
            "SELECT DISTINCT name FROM symbols WHERE kind != ?",
            [SymbolKind::Section as u8],
            |row| Ok(row.get(0)?),
        )
    }

    pub fn edges_from(&self, source: NodeId) -> Result<Vec<Edge>> {
        self.rows("SELECT * FROM edges WHERE source = ?", [source.0], edge)
    }

    pub fn edges_to(&self, target: NodeId) -> Result<Vec<Edge>> {
        self.rows("SELECT * FROM edges WHERE target = ?", [target.0], edge)
    }

    /// The edges from a file and from all of its symbols.
    pub fn edges_from_file(&self, file: FileId) -> Result<Vec<Edge>> {
        self.rows("SELECT * FROM edges WHERE source BETWEEN ? AND ?", node_range(file), edge)
    }

    /// The edges that the lines of `file` spell out.
    pub fn edges_written_in(&self, file: FileId) -> Result<Vec<Edge>> {
        let [first, last] = node_range(file);
        let sql = "SELECT * FROM edges WHERE source BETWEEN ? AND ? AND written_in = 0
            UNION ALL SELECT * FROM edges WHERE written_in = ? AND written_in != 0";
        self.rows(sql, [first, last, file.0.into()], edge)
    }

    /// The uses whose last name is `name`.
    pub fn open_uses_named(&self, name: &str) -> Result<Vec<OpenUse>> {
        self.rows("SELECT * FROM open_uses WHERE name = ?", [name], open_use)
    }

    pub fn open_uses_in(&self, file: FileId) -> Result<Vec<OpenUse>> {
        self.rows("SELECT * FROM open_uses WHERE id BETWEEN ? AND ?", row_range(file), open_use)
    }

    /// The files that `file` has edges to, each with the number of edges.
    pub fn links_from(&self, file: FileId) -> Result<Vec<(FileId, u32)>> {
        self.rows("SELECT target, weight FROM links WHERE source = ?", [file.0], |row| {
            Ok((FileId(row.get(0)?), row.get(1)?))
        })
    }

    pub fn links_by_kind(&self) -> Result<Vec<FileLink>> {
        let sql = "SELECT source >> ?1 AS a, target >> ?1 AS b, kind, count(*) FROM edges WHERE a != b GROUP BY a, b, kind";
        self.rows(sql, [SymbolKey::BITS], |row| {
            Ok(FileLink {
                from: FileId(row.get(0)?),
                to: FileId(row.get(1)?),
                kind: code(row, 2, EdgeKind::from_repr)?,
                count: row.get(3)?,
            })
        })
    }

    pub fn counts(&self) -> Result<Counts> {
        let count = |table: &str| {
            self.db.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))
        };
        Ok(Counts { symbols: count("symbols")?, edges: count("edges")? })
    }

    pub fn edge_counts(&self) -> Result<Vec<(EdgeKind, u64)>> {
        self.rows("SELECT kind, count(*) FROM edges GROUP BY kind", [], |row| {
            Ok((code(row, 0, EdgeKind::from_repr)?, row.get(1)?))
        })
    }

    pub fn symbol_counts(&self) -> Result<Vec<(FileId, u64)>> {
        let sql = "SELECT id >> ?1, count(*) FROM symbols GROUP BY id >> ?1";
        self.rows(sql, [SymbolKey::BITS], |row| Ok((FileId(row.get(0)?), row.get(1)?)))
    }
}
