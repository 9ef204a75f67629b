//! Changing the index, inside a write transaction.

use std::collections::BTreeMap;

use graphflow_graph::{Edge, FileId, Language, NodeId, OpenUse, Role, Symbol, Tally};
use rusqlite::params;

use crate::encoding::{name_hash, without_name};
use crate::graph::{node_range, row_range};
use crate::{Masking, Result, Store};

/// Everything that comes from one file alone.
pub struct NewFile {
    pub language: Language,
    pub role: Role,
    pub hash: i64,
    pub lines: u32,
    pub problem: Option<String>,
    pub masking: Masking,
    pub symbols: Vec<Symbol>,
    pub encoded_facts: Vec<u8>,
    pub encoded_sequence: Vec<u8>,
    pub terms: crate::search::Terms,
    pub published: Vec<u64>,
}

/// What resolving one file gave.
pub struct Derived<'d> {
    pub edges: &'d [Edge],
    pub open_uses: &'d [OpenUse],
    pub tally: Tally,
    pub unresolved_imports: &'d [(u32, String)],
    pub warnings: &'d [String],
    pub lookups: &'d [u32],
}

impl Store {
    /// Adds a file. `id` is the one that it had before [`Self::remove_file`], if it had one.
    pub fn add_file(
        &self,
        id: Option<FileId>,
        path: &str,
        stamp: Option<i64>,
        file: &NewFile,
    ) -> Result<FileId> {
        let NewFile { language, role, hash, lines, problem, masking, terms, .. } = file;
        self.run(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id.map(|id| id.0),
                path,
                <&str>::from(*language),
                *role as u8,
                stamp,
                hash,
                lines,
                terms.body_count,
                terms.name_count,
                problem,
                (*masking != Masking::default()).then(|| Store::encode(masking))
            ],
        )?;
        let id = FileId(self.db.last_insert_rowid() as u32);
        self.run("INSERT INTO facts VALUES (?, ?)", params![id.0, file.encoded_facts])?;
        self.run("INSERT INTO sequences VALUES (?, ?)", params![id.0, file.encoded_sequence])?;
        self.run("INSERT INTO terms (rowid, tokens) VALUES (?, ?)", params![id.0, terms.tokens])?;
        for &key in &file.published {
            self.run("INSERT INTO published VALUES (?, ?)", params![key as i64, id.0])?;
        }
        let mut symbols: Vec<&Symbol> = file.symbols.iter().collect();
        symbols.sort_by_key(|symbol| symbol.key);
        let mut insert =
            self.writing("INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        for Symbol { key, parent, kind, name, qualified_name, span, line, signature, doc } in
            symbols
        {
            let [qualified_name, signature] =
                [qualified_name, signature].map(|text| without_name(text, name));
            let [length, offset] =
                [span.end, *line].map(|line| i64::from(line) - i64::from(span.start));
            insert.execute(params![
                NodeId::new(id, *key).0,
                parent.0,
                *kind as u8,
                name,
                name_hash(name),
                qualified_name.0,
                qualified_name.1,
                span.start,
                length,
                offset,
                signature.0,
                signature.1,
                doc
            ])?;
        }
        Ok(id)
    }

    /// Removes a file and all that was derived from it. `published` are the keys it was added with.
    pub fn remove_file(
        &self,
        file: FileId,
        published: impl IntoIterator<Item = u64>,
    ) -> Result<()> {
        self.run("DELETE FROM files WHERE id = ?", [file.0])?;
        self.run("DELETE FROM facts WHERE file = ?", [file.0])?;
        self.run("DELETE FROM sequences WHERE file = ?", [file.0])?;
        self.run("DELETE FROM terms WHERE rowid = ?", [file.0])?;
        self.run("DELETE FROM symbols WHERE id BETWEEN ? AND ?", node_range(file))?;
        for key in published {
            self.run(
                "DELETE FROM published WHERE key = ? AND file = ?",
                params![key as i64, file.0],
            )?;
        }
        self.remove_derived(file)
    }

    pub fn remove_derived(&self, file: FileId) -> Result<()> {
        self.run(
            "DELETE FROM edges WHERE source BETWEEN ? AND ? AND written_in = 0",
            node_range(file),
        )?;
        self.run("DELETE FROM edges WHERE written_in = ? AND written_in != 0", [file.0])?;
        self.remove_lookups(file)?;
        self.run("DELETE FROM open_uses WHERE id BETWEEN ? AND ?", row_range(file))?;
        self.run("DELETE FROM links WHERE source = ?", [file.0])?;
        self.run("DELETE FROM resolutions WHERE file = ?", [file.0])
    }

    pub fn add_derived(&self, file: FileId, derived: &Derived) -> Result<()> {
        let mut links: BTreeMap<FileId, u32> = BTreeMap::new();
        let mut insert = self.writing("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        for (number, edge) in (0..).zip(derived.edges) {
            insert.execute(params![
                edge.source.0,
                if edge.source.file() == file { 0 } else { file.0 },
                number,
                edge.target.0,
                edge.kind as u8,
                edge.line,
                edge.name,
                edge.is_direct
            ])?;
            *links.entry(edge.target.file()).or_default() += 1;
        }
        links.remove(&file);
        for (target, weight) in links {
            self.run("INSERT INTO links VALUES (?, ?, ?)", [file.0, target.0, weight])?;
        }
        self.add_open_uses(file, derived.open_uses)?;
        self.add_lookups(file, derived.lookups)?;
        let (tally, warnings) = (Store::encode(&derived.tally), derived.warnings.join("\n"));
        self.run(
            "INSERT INTO resolutions VALUES (?, ?, ?, ?)",
            params![file.0, tally, Store::encode(&derived.unresolved_imports), warnings],
        )
    }

    pub fn add_open_uses(&self, file: FileId, uses: &[OpenUse]) -> Result<()> {
        let mut insert = self.writing("INSERT INTO open_uses VALUES (?, ?, ?, ?, ?, ?)")?;
        for (id, used) in (row_range(file)[0]..).zip(uses) {
            let (qualifier, name) = used.name.rsplit_once('.').unwrap_or(("", &used.name));
            insert.execute(params![
                id,
                used.source.0,
                used.kind as u8,
                used.line,
                name,
                qualifier
            ])?;
        }
        Ok(())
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
