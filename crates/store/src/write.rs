//! Changing the index, inside a write transaction.

use std::collections::BTreeSet;

use graphflow_graph::{Edge, FileId, Language, NodeId, OpenUse, Role, Tally};
use rusqlite::{params, params_from_iter};

use crate::edges::Link;
use crate::inverted::Pending;
use crate::schema::Part;
use crate::symbols::{name_hash, node_range};
use crate::uses::row_range;
use crate::{EncodedSymbols, Masking, Result, Store};

/// One statement for many rows spares most of the cost of each.
const PAIRS_PER_INSERT: usize = 128;

/// Everything that comes from one file alone.
pub struct NewFile {
    pub language: Language,
    pub role: Role,
    pub hash: i64,
    pub lines: u32,
    pub problem: Option<String>,
    pub masking: Masking,
    pub symbols: EncodedSymbols,
    pub encoded_facts: Vec<u8>,
    pub encoded_sequence: Vec<u8>,
    pub terms: crate::search::Terms,
    pub published: Vec<u64>,
}

/// What resolving one file gave.
pub struct Derived {
    pub edges: EncodedEdges,
    pub open_uses: Vec<OpenUse>,
    pub tally: Tally,
    pub unresolved_imports: Vec<(u32, String)>,
    pub warnings: Vec<String>,
    pub lookups: Vec<u32>,
}

/// The edges that one file spells out, ready to be stored.
pub struct EncodedEdges {
    links: Vec<Link>,
    foreign_sources: BTreeSet<FileId>,
}

impl EncodedEdges {
    pub fn of(file: FileId, edges: &[Edge]) -> EncodedEdges {
        let sources = edges.iter().map(|edge| edge.source.file()).filter(|&source| source != file);
        EncodedEdges { links: Link::rows(file, edges), foreign_sources: sources.collect() }
    }
}

/// Rows that are keyed by a hash. Written as they come, each would land on another page.
#[derive(Default)]
pub(crate) struct Unsorted {
    names: Vec<[i64; 2]>,
    published: Vec<[i64; 2]>,
    terms: Pending<u64>,
    lookups: Pending<()>,
}

impl Store {
    /// Adds a file. `id` is the one that it had before [`Self::remove_file`], if it had one.
    /// Its names and terms can be looked up after [`Self::flush`].
    pub fn add_file(
        &self,
        id: Option<FileId>,
        path: &str,
        stamp: Option<i64>,
        file: &NewFile,
    ) -> Result<FileId> {
        let NewFile { language, role, hash, lines, problem, masking, terms, symbols, .. } = file;
        self.run(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id.map(|id| id.0),
                path,
                <&str>::from(*language),
                *role as u8,
                stamp,
                hash,
                lines,
                symbols.names.len(),
                terms.body_count,
                terms.name_count,
                problem,
                (*masking != Masking::default()).then(|| Store::encode(masking))
            ],
        )?;
        let id = FileId(self.db.last_insert_rowid() as u32);
        for part in Part::ALL {
            self.replace(part, id)?;
        }
        self.run("INSERT INTO facts VALUES (?, ?)", params![id.0, file.encoded_facts])?;
        self.run("INSERT INTO sequences VALUES (?, ?)", params![id.0, file.encoded_sequence])?;

        let mut insert = self.writing("INSERT INTO symbols VALUES (?, ?)")?;
        for (last, row) in &symbols.rows {
            insert.execute((NodeId::new(id, *last).0, row))?;
        }
        let Unsorted { names, published, terms: pending, .. } = &mut *self.unsorted.borrow_mut();
        pending.add((self, Part::Content), id, terms.entries.iter().copied())?;
        names
            .extend(symbols.names.iter().map(|&(hash, key)| [hash.into(), NodeId::new(id, key).0]));
        published.extend(file.published.iter().map(|&key| [key as i64, id.0.into()]));
        Ok(id)
    }

    /// Writes what was added since the last call, and is still in memory.
    pub fn flush(&self) -> Result<()> {
        let Unsorted { names, published, terms, lookups } = self.unsorted.take();
        terms.write(self, Part::Content)?;
        lookups.write(self, Part::Derived)?;
        for (table, mut pairs) in [("names", names), ("published", published)] {
            pairs.sort_unstable();
            let (full, rest) = pairs.split_at(pairs.len() - pairs.len() % PAIRS_PER_INSERT);
            for (pairs, count) in [(full, PAIRS_PER_INSERT), (rest, 1)] {
                if pairs.is_empty() {
                    continue;
                }
                let places = vec!["(?, ?)"; count].join(", ");
                let mut insert =
                    self.writing(&format!("INSERT OR FAIL INTO {table} VALUES {places}"))?;
                for some in pairs.chunks(count) {
                    insert.execute(params_from_iter(some.as_flattened()))?;
                }
            }
        }
        Ok(())
    }

    /// Removes a file and all that was derived from it. `published` are the keys it was added with.
    pub fn remove_file(
        &self,
        file: FileId,
        published: impl IntoIterator<Item = u64>,
    ) -> Result<()> {
        self.run("DELETE FROM files WHERE id = ?", [file.0])?;
        if !self.replace(Part::Content, file)? {
            for symbol in self.symbols_in(file)? {
                let sql = "DELETE FROM names WHERE hash = ? AND symbol = ?";
                self.run(sql, (name_hash(&symbol.name), symbol.id().0))?;
            }
            for key in published {
                self.run("DELETE FROM published WHERE key = ? AND file = ?", (key as i64, file.0))?;
            }
            self.run("DELETE FROM facts WHERE file = ?", [file.0])?;
            self.run("DELETE FROM sequences WHERE file = ?", [file.0])?;
            self.remove_keys(Part::Content, file)?;
            self.run("DELETE FROM symbols WHERE id BETWEEN ? AND ?", node_range(file))?;
            self.run("DELETE FROM mentions WHERE id BETWEEN ? AND ?", row_range(file))?;
        }
        self.remove_derived(file)
    }

    pub fn remove_derived(&self, file: FileId) -> Result<()> {
        self.large_files.take();
        if self.replace(Part::Derived, file)? {
            return Ok(());
        }
        self.remove_keys(Part::Derived, file)?;
        self.run("DELETE FROM links WHERE id BETWEEN ? AND ?", row_range(file))?;
        self.run("DELETE FROM foreign_sources WHERE written_in = ?", [file.0])?;
        self.run("DELETE FROM open_uses WHERE id BETWEEN ? AND ?", row_range(file))?;
        self.run("DELETE FROM resolutions WHERE file = ?", [file.0])
    }

    pub fn add_derived(&self, file: FileId, derived: &Derived) -> Result<()> {
        let EncodedEdges { links, foreign_sources } = &derived.edges;
        let mut insert = self.writing("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)")?;
        for (id, link) in (row_range(file)[0]..).zip(links) {
            let Link { first_target, last_key, key_mask, weight, edges } = link;
            insert.execute((id, first_target.0, last_key.0, key_mask, weight, edges))?;
        }
        for source in foreign_sources {
            self.run("INSERT INTO foreign_sources VALUES (?, ?)", [file.0, source.0])?;
        }
        self.add_uses(Part::Derived, file, &derived.open_uses)?;
        let lookups = derived.lookups.iter().map(|&key| (key.into(), ()));
        self.unsorted.borrow_mut().lookups.add((self, Part::Derived), file, lookups)?;
        self.run(
            "INSERT INTO resolutions VALUES (?, ?, ?, ?, ?)",
            params![
                file.0,
                links.iter().map(|link| link.weight).sum::<usize>(),
                Store::encode(&derived.tally),
                Store::encode(&derived.unresolved_imports),
                derived.warnings.join("\n")
            ],
        )
    }

    /// Notes that a file's metadata changed while its content did not.
    pub fn restamp(&self, file: FileId, stamp: Option<i64>) -> Result<()> {
        self.run("UPDATE files SET stamp = ? WHERE id = ?", params![stamp, file.0])
    }

    pub fn add_rejected(&self, path: &str, stamp: Option<i64>, reason: &str) -> Result<()> {
        self.run("INSERT INTO rejected VALUES (?, ?, ?)", params![path, stamp, reason])
    }

    pub fn remove_rejected(&self, path: &str) -> Result<()> {
        self.run("DELETE FROM rejected WHERE path = ?", [path])
    }
}
