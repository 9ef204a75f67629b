//! Symbols, several to a row in the order of their keys.

use graphflow_graph::{FileId, NodeId, Span, Symbol, SymbolKey, SymbolKind};
use rusqlite::Row;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::encoding::{append, items, pack, text, unpack};
use crate::files::blob;
use crate::schema::Part;
use crate::{Density, Error, Result, Store};

/// Reading one symbol goes through its whole row.
const PER_ROW: usize = 16;
/// A file with more is mostly a generated table, which compresses well and is seldom asked about.
const MAX_PLAIN: usize = 400;
const PER_COMPRESSED_ROW: usize = 128;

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

/// One file's symbols, ready to be stored.
pub struct EncodedSymbols {
    /// Each with the key of its last symbol.
    pub(crate) rows: Vec<(SymbolKey, Vec<u8>)>,
    pub(crate) names: Vec<(i32, SymbolKey)>,
}

impl EncodedSymbols {
    pub fn of(symbols: &[Symbol], density: Density) -> EncodedSymbols {
        let mut sorted = Vec::from_iter(symbols);
        sorted.sort_unstable_by_key(|symbol| symbol.key);
        let is_large = symbols.len() > if density == Density::Loose { MAX_PLAIN } else { PER_ROW };
        let rows = sorted.chunks(if is_large { PER_COMPRESSED_ROW } else { PER_ROW }).map(|some| {
            let last = some[some.len() - 1].key;
            let records = some.iter().map(|symbol| Record::of(symbol, last));
            (last, pack(records.fold(Vec::new(), append), is_large))
        });
        let names = symbols.iter().map(|symbol| (name_hash(&symbol.name), symbol.key));
        EncodedSymbols { rows: rows.collect(), names: names.collect() }
    }
}

/// Its texts stay bytes until they are wanted, since most records are only passed over.
#[derive(Serialize, Deserialize)]
struct Record<'r> {
    /// From its key to the row's last.
    distance: u32,
    parent: SymbolKey,
    kind: SymbolKind,
    name: &'r [u8],
    #[serde(borrow)]
    qualified_name: Around<'r>,
    #[serde(borrow)]
    signature: Around<'r>,
    start_line: u32,
    lines_to_end: i32,
    lines_to_name: i32,
    doc: &'r [u8],
}

/// A text that repeats the symbol's name: what stands before that and, if it has it, after.
#[derive(Serialize, Deserialize)]
struct Around<'r>(&'r [u8], #[serde(borrow)] Option<&'r [u8]>);

impl<'r> Around<'r> {
    fn of(text: &'r str, name: &str) -> Self {
        let parts = if text == name { Some(("", "")) } else { text.split_once(name) };
        parts.map_or(Around(text.as_bytes(), None), |(before, after)| {
            Around(before.as_bytes(), Some(after.as_bytes()))
        })
    }

    fn text(&self, name: &[u8]) -> String {
        text(self.1.map_or_else(|| self.0.to_vec(), |after| [self.0, name, after].concat()))
    }
}

impl<'r> Record<'r> {
    fn of(symbol: &'r Symbol, last: SymbolKey) -> Self {
        let Symbol { key, parent, kind, name, qualified_name, span, line, signature, doc } = symbol;
        Record {
            distance: last.0 - key.0,
            parent: *parent,
            kind: *kind,
            name: name.as_bytes(),
            qualified_name: Around::of(qualified_name, name),
            signature: Around::of(signature, name),
            start_line: span.start,
            lines_to_end: span.end.wrapping_sub(span.start).cast_signed(),
            lines_to_name: line.wrapping_sub(span.start).cast_signed(),
            doc: doc.as_bytes(),
        }
    }

    fn symbol(&self, id: NodeId) -> StoredSymbol {
        let start = self.start_line;
        let symbol = Symbol {
            key: id.key(),
            parent: self.parent,
            kind: self.kind,
            name: text(self.name),
            qualified_name: self.qualified_name.text(self.name),
            span: Span { start, end: start.wrapping_add_signed(self.lines_to_end) },
            line: start.wrapping_add_signed(self.lines_to_name),
            signature: self.signature.text(self.name),
            doc: text(self.doc),
        };
        StoredSymbol { file: id.file(), symbol }
    }
}

/// `row` is a file, an id and its symbols.
fn for_each_record(row: &Row, mut visit: impl FnMut(NodeId, Record)) -> Result<()> {
    let (last, bytes): (i64, _) = (row.get(1)?, unpack(blob(row, 2)?)?);
    for record in items::<Record>(&bytes) {
        let record = record?;
        visit(NodeId(last - i64::from(record.distance)), record);
    }
    Ok(())
}

/// The same for names that differ only in the case of ASCII letters.
pub(crate) fn name_hash(name: &str) -> i32 {
    graphflow_text::content_hash(name.to_ascii_lowercase().as_bytes()) as i32
}

pub(crate) fn node_range(file: FileId) -> [i64; 2] {
    [SymbolKey::FILE, SymbolKey::MAX].map(|key| NodeId::new(file, key).0)
}

impl Store {
    pub fn symbol(&self, id: NodeId) -> Result<StoredSymbol> {
        let sql = "SELECT 0, id, symbols FROM symbols WHERE id >= ? ORDER BY id LIMIT 1";
        let mut found = None;
        self.rows_of((Part::Content, id.file()), sql, [id.0], |row| {
            for_each_record(row, |own, record| {
                if own == id {
                    found = Some(record.symbol(id));
                }
            })
        })?;
        found.ok_or_else(|| Error::Damaged("an edge leads to no symbol".into()))
    }

    /// In source order, owners first.
    pub fn symbols_in(&self, file: FileId) -> Result<Vec<StoredSymbol>> {
        let sql = "SELECT 0, id, symbols FROM symbols WHERE id BETWEEN ? AND ?";
        let mut symbols = Vec::new();
        self.rows_of((Part::Content, file), sql, node_range(file), |row| {
            for_each_record(row, |id, record| symbols.push(record.symbol(id)))
        })?;
        symbols.sort_by_cached_key(|found| {
            (found.span.start, std::cmp::Reverse(found.span.end), found.qualified_name.len())
        });
        Ok(symbols)
    }

    /// Ignores the case of ASCII letters. They come in no useful order.
    pub fn symbols_named(&self, name: &str) -> Result<Vec<StoredSymbol>> {
        self.namesakes(name)?.collect()
    }

    /// The file of each of the first symbols with this name.
    pub fn files_defining(&self, name: &str, limit: usize) -> Result<Vec<FileId>> {
        self.namesakes(name)?.take(limit).map(|symbol| Ok(symbol?.file)).collect()
    }

    fn namesakes(&self, name: &str) -> Result<impl Iterator<Item = Result<StoredSymbol>>> {
        let sql = "SELECT symbol >> 20, symbol FROM names WHERE hash = ?";
        let ids =
            self.rows_across(Part::Content, sql, [name_hash(name)], |_, row| Ok(row.get(1)?))?;
        let symbols = ids.into_iter().map(|id| self.symbol(NodeId(id)));
        Ok(symbols.filter(move |symbol| {
            !symbol.as_ref().is_ok_and(|one| !one.name.eq_ignore_ascii_case(name))
        }))
    }

    /// Without the sections of documents.
    pub fn symbol_names(&self) -> Result<Vec<String>> {
        let mut names = FxHashSet::default();
        self.rows_across(
            Part::Content,
            "SELECT id >> 20, id, symbols FROM symbols",
            [],
            |_, row| {
                for_each_record(row, |_, Record { kind, name, .. }| {
                    if kind != SymbolKind::Section && !names.contains(name) {
                        names.insert(name.to_vec());
                    }
                })
            },
        )?;
        Ok(names.into_iter().map(text).collect())
    }

    pub fn symbol_counts(&self) -> Result<Vec<(FileId, u64)>> {
        let sql = "SELECT id, symbols FROM files WHERE symbols > 0";
        self.rows(sql, [], |row| Ok((FileId(row.get(0)?), row.get(1)?)))
    }
}
