//! Reading what is known of each file.

use graphflow_graph::{FileId, Role, Tally};
use rusqlite::{Params, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::schema::Part;
use crate::{Catalog, Error, FileRow, Masking, Result, Store};

/// What the last update saw of a file.
#[derive(Debug)]
pub struct Known {
    /// `None` if the file was read too soon after a write for its metadata to be trusted.
    pub stamp: Option<i64>,
    /// Its id and content hash, or why it was left out.
    pub outcome: std::result::Result<(FileId, i64), String>,
}

const KNOWN: &str = "SELECT path, stamp, id, hash, NULL FROM files
    UNION ALL SELECT path, stamp, NULL, NULL, reason FROM rejected";

fn known(row: &Row) -> Result<(String, Known)> {
    let outcome = match row.get(4)? {
        None => Ok((FileId(row.get(2)?), row.get(3)?)),
        Some(reason) => Err(reason),
    };
    Ok((row.get(0)?, Known { stamp: row.get(1)?, outcome }))
}

pub(crate) fn code<T>(row: &Row, column: usize, from_repr: fn(u8) -> Option<T>) -> Result<T> {
    from_repr(row.get(column)?).ok_or_else(unknown_kind)
}

pub(crate) fn unknown_kind() -> Error {
    Error::Damaged("a row has an unknown kind".into())
}

pub(crate) fn blob<'r>(row: &'r Row, column: usize) -> Result<&'r [u8]> {
    row.get_ref(column)?.as_blob().map_err(|error| Error::Damaged(error.to_string()))
}

fn masking(row: &Row, column: usize) -> Result<Masking> {
    row.get::<_, Option<Vec<u8>>>(column)?.map_or(Ok(Masking::default()), |own| Store::decode(&own))
}

impl Store {
    pub fn catalog(&self) -> Result<Catalog> {
        Ok(Catalog::of(self.file_rows("ORDER BY path", [])?))
    }

    /// The same, given the catalog from before the files at `paths` changed.
    pub fn catalog_after(&self, earlier: &Catalog, paths: &FxHashSet<&str>) -> Result<Catalog> {
        let mut files = earlier.stored_rows();
        files.retain(|file| !paths.contains(&*file.path));
        for path in paths {
            files.extend(self.file_rows("WHERE path = ?", [path])?);
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Catalog::of(files))
    }

    fn file_rows(&self, clause: &str, params: impl Params) -> Result<Vec<FileRow>> {
        let sql = format!(
            "SELECT id, path, language, role, hash, lines, body_terms, name_terms, problem, masking FROM files {clause}"
        );
        self.rows(&sql, params, |row| {
            Ok(FileRow {
                id: FileId(row.get(0)?),
                path: row.get(1)?,
                language: row
                    .get_ref(2)?
                    .as_str()
                    .unwrap_or_default()
                    .parse()
                    .map_err(|_| Error::Damaged("a file has no known language".into()))?,
                role: code(row, 3, Role::from_repr)?,
                hash: row.get(4)?,
                lines: row.get(5)?,
                body_terms: row.get(6)?,
                name_terms: row.get(7)?,
                problem: row.get(8)?,
                masking: masking(row, 9)?,
            })
        })
    }

    pub fn known_files(&self) -> Result<FxHashMap<String, Known>> {
        Ok(self.rows(KNOWN, [], known)?.into_iter().collect())
    }

    pub fn known_among<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p String>,
    ) -> Result<FxHashMap<String, Known>> {
        let (sql, mut all) =
            (format!("SELECT * FROM ({KNOWN}) WHERE path = ?"), FxHashMap::default());
        for path in paths {
            all.extend(self.rows(&sql, [path], known)?);
        }
        Ok(all)
    }

    pub fn problem_and_masking(&self, file: FileId) -> Result<(Option<String>, Masking)> {
        let sql = "SELECT problem, masking FROM files WHERE id = ?";
        let mut found = self.rows(sql, [file.0], |row| Ok((row.get(0)?, masking(row, 1)?)))?;
        found.pop().ok_or_else(|| Error::Damaged("a row names no file".into()))
    }

    /// Paths with their reasons.
    pub fn rejected_files(&self) -> Result<Vec<(String, String)>> {
        self.rows("SELECT path, reason FROM rejected", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The compressed facts of a file. Decoding is apart, so that it needs no connection.
    pub fn encoded_facts(&self, file: FileId) -> Result<Vec<u8>> {
        let sql = "SELECT facts FROM facts WHERE file = ?";
        let mut found =
            self.rows_of((Part::Content, file), sql, [file.0], |row| Ok(row.get(0)?))?;
        found.pop().ok_or_else(|| Error::Damaged("a file has no facts".into()))
    }

    /// The files whose resolution looked up any of `keys`.
    pub fn dependents(&self, keys: &FxHashSet<u32>) -> Result<Vec<FileId>> {
        let mut files = FxHashSet::default();
        self.find_keys(Part::Derived, keys.iter().map(|&key| key.into()), |file, ()| {
            _ = files.insert(file)
        })?;
        Ok(files.into_iter().collect())
    }

    pub fn publishers(&self, key: u64) -> Result<Vec<FileId>> {
        let sql = "SELECT file FROM published WHERE key = ?";
        self.rows_across(Part::Content, sql, [key as i64], |file, _| Ok(file))
    }

    /// The file, the line and the specifier of each import that leads to no file of the project.
    pub fn unresolved_imports(&self) -> Result<Vec<(FileId, u32, String)>> {
        let sql =
            "SELECT file, unresolved_imports FROM resolutions WHERE length(unresolved_imports) > 1";
        let files = self.rows_across(Part::Derived, sql, [], |file, row| {
            let imports: Vec<(u32, String)> = Store::decode(blob(row, 1)?)?;
            Ok(imports.into_iter().map(move |(line, specifier)| (file, line, specifier)))
        })?;
        Ok(files.into_iter().flatten().collect())
    }

    /// Each resolved file's tally, and its warnings as lines.
    pub fn resolutions(&self) -> Result<Vec<(FileId, Tally, String)>> {
        self.rows_across(
            Part::Derived,
            "SELECT file, tally, warnings FROM resolutions",
            [],
            |file, row| Ok((file, Store::decode(blob(row, 1)?)?, row.get(2)?)),
        )
    }
}
