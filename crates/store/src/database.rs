//! Opening the database, and its transactions.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, Params, Row};

use crate::{Error, Result, WriteLock};

/// `GFix`, in the file's header.
const APPLICATION_ID: i32 = 0x4746_6978;
const VECTORS: &str = "-vectors";
const MAX_WAL_BYTES: i64 = 8 << 20;
const CACHE_KIB: i64 = 16 << 10;

const INDEXES: &str = "
    CREATE INDEX IF NOT EXISTS symbols_by_name ON symbols (name COLLATE NOCASE);
    CREATE INDEX IF NOT EXISTS edges_by_source ON edges (source);
    CREATE INDEX IF NOT EXISTS edges_by_target ON edges (target);
    CREATE INDEX IF NOT EXISTS open_uses_by_name ON open_uses (name);";

/// Where an index lives.
#[derive(Debug, Clone)]
pub struct Location {
    pub file: PathBuf,
    /// Whether GraphFlow chose the place. Only then may it delete a file that it cannot recognise.
    pub is_default: bool,
}

impl Location {
    /// The database and the files that come with it.
    pub fn files(&self) -> Vec<PathBuf> {
        let companions = |name| {
            ["", "-wal", "-shm", "-journal", ".lock"]
                .map(|end| self.beside(&format!("{name}{end}")))
        };
        ["", VECTORS].into_iter().flat_map(companions).collect()
    }

    /// The cache of vectors, which no rebuild touches.
    pub fn vectors(&self) -> PathBuf {
        self.beside(VECTORS)
    }

    pub(crate) fn beside(&self, suffix: &str) -> PathBuf {
        let mut name = OsString::from(&self.file);
        name.push(suffix);
        name.into()
    }

    /// Changes when the file is written or replaced.
    pub fn version(&self) -> Option<SystemTime> {
        self.file.metadata().ok()?.modified().ok()
    }

    /// Deletes a damaged index, unless another process has replaced that `version` of it.
    pub fn discard(&self, version: Option<SystemTime>, _: &WriteLock) -> Result<()> {
        if self.version() != version {
            return Ok(());
        }
        for path in ["-wal", "-shm", ""]
            .map(|suffix| self.beside(suffix))
            .iter()
            .filter(|path| path.exists())
        {
            std::fs::remove_file(path).map_err(|error| unwritable(path, error))?;
        }
        Ok(())
    }

    pub(crate) fn make_folder(&self) -> Result<()> {
        let Some(folder) = self.file.parent() else { return Ok(()) };
        // A repository could ship these as links, to have a file elsewhere overwritten.
        let gitignore = folder.join(".gitignore");
        let chosen = [folder.to_owned(), gitignore.clone()].into_iter().filter(|_| self.is_default);
        if let Some(link) = self.files().into_iter().chain(chosen).find(|path| path.is_symlink()) {
            return Err(unwritable(&link, "it is a symbolic link"));
        }
        std::fs::create_dir_all(folder).map_err(|error| unwritable(folder, error))?;
        if self.is_default && !gitignore.exists() {
            std::fs::write(&gitignore, "*\n").map_err(|error| unwritable(folder, error))?;
        }
        Ok(())
    }
}

pub(crate) fn unwritable(path: &Path, cause: impl ToString) -> Error {
    Error::Unwritable { path: path.to_owned(), cause: cause.to_string() }
}

/// A connection. It is opened for one operation, so nobody keeps using a file that was replaced.
pub struct Store {
    pub(crate) db: Connection,
}

impl Store {
    pub fn open(location: &Location) -> Result<Store> {
        location.make_folder()?;
        let db =
            Connection::open(&location.file).map_err(|error| unwritable(&location.file, error))?;
        db.busy_timeout(Duration::from_secs(30))?;
        db.set_prepared_statement_cache_capacity(64);
        let store = Store { db };
        let sql = "SELECT application_id = ? OR schema_version = 0 FROM pragma_application_id, pragma_schema_version";
        let is_ours =
            store.db.query_row(sql, [APPLICATION_ID], |row| row.get(0)).map_err(Error::from);
        match is_ours {
            Ok(true) => {}
            Ok(false) if location.is_default => {
                return Err(Error::Damaged("it is another program's".into()));
            }
            Ok(false) => return Err(Error::NotAnIndex(location.file.clone())),
            Err(Error::Damaged(_)) if !location.is_default && !has_our_header(&location.file) => {
                return Err(Error::NotAnIndex(location.file.clone()));
            }
            Err(error) => return Err(error),
        }
        store.db.execute_batch(&format!(
            "PRAGMA trusted_schema = OFF; PRAGMA synchronous = NORMAL;
             PRAGMA journal_size_limit = {MAX_WAL_BYTES}; PRAGMA cache_size = -{CACHE_KIB};"
        ))?;
        Ok(store)
    }

    fn pragma(&self, name: &str) -> Result<i32> {
        Ok(self.db.pragma_query_value(None, name, |row| row.get(0))?)
    }

    /// Changes with each update.
    pub fn generation(&self) -> Result<i64> {
        Ok(self.db.query_row("SELECT generation FROM state", [], |row| row.get(0))?)
    }

    /// The generation, or `None` if the index is empty or has another format.
    pub fn generation_in(&self, format: i32) -> Result<Option<i64>> {
        (self.pragma("user_version")? == format).then(|| self.generation()).transpose()
    }

    /// From here on, all reads see one state of the index.
    pub fn begin_read(&self) -> Result<()> {
        self.db.execute_batch("BEGIN")?;
        self.pragma("schema_version").map(drop)
    }

    pub fn end_read(&self) -> Result<()> {
        Ok(self.db.execute_batch("COMMIT")?)
    }

    /// Nothing is visible to others, or kept, before [`Self::commit`].
    pub fn begin_write(&self, _: &WriteLock) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE")?)
    }

    /// Empties the index within the current write, so readers keep the old one until it commits.
    pub fn reset(&self, format: i32) -> Result<()> {
        // Virtual tables go first, and take their shadow tables along.
        let tables: Vec<String> = self.rows(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rootpage, name",
            [],
            |row| Ok(row.get(0)?),
        )?;
        for table in tables {
            self.db.execute_batch(&format!(
                "DROP TABLE IF EXISTS \"{}\"",
                table.replace('"', "\"\"")
            ))?;
        }
        self.db.execute_batch(include_str!("schema.sql"))?;
        // Starting from a random number keeps a rebuilt index from being taken for the old one.
        Ok(self.db.execute_batch(&format!(
            "INSERT INTO state VALUES (abs(random() / 2));
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {format};"
        ))?)
    }

    pub fn commit(&self) -> Result<()> {
        // After a reset, sorting the rows once is quicker than keeping indexes up on the way.
        self.db.execute_batch(INDEXES)?;
        Ok(self.db.execute_batch("UPDATE state SET generation = generation + 1; COMMIT")?)
    }

    pub(crate) fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.db.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(params, |row| read(row))?.collect()
    }
}

/// Whether a file that SQLite cannot read was an index once.
fn has_our_header(file: &Path) -> bool {
    let mut header = [0; 72];
    let read = std::fs::File::open(file)
        .and_then(|mut file| std::io::Read::read_exact(&mut file, &mut header));
    read.is_ok() && header[68..] == APPLICATION_ID.to_be_bytes()
}
