//! Opening the database, and its transactions.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{CachedStatement, Connection, OpenFlags, Params, Row};

use crate::edges::LargeFiles;
use crate::layers::Layers;
use crate::location::{LOG, unwritable};
use crate::schema::{self, Part};
use crate::seal::Writes;
use crate::write::Unsorted;
use crate::{Error, Location, Result, Seal, WriteLock};

/// `GFix`, in the file's header.
pub(crate) const APPLICATION_ID: i32 = 0x4746_6978;
/// A longer log is moved into the database. Each process that starts alone reads all of it.
const MAX_LOG_BYTES: u64 = 1 << 20;
const CACHE_KIB: i64 = 16 << 10;
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// How long emptying a log waits for its readers, for each MiB of it.
const WAIT_PER_MIB: Duration = Duration::from_millis(10);

/// A connection.
pub struct Store {
    pub(crate) db: Connection,
    /// The file that was opened. A copy in memory has none.
    identity: Option<file_id::FileId>,
    /// Its log, as it was when the connection was last used.
    log: Option<file_id::FileId>,
    pub(crate) layer_folder: Option<PathBuf>,
    pub(crate) layers: RefCell<Layers>,
    pub(crate) large_files: RefCell<LargeFiles>,
    pub(crate) unsorted: RefCell<Unsorted>,
}

impl Store {
    pub fn open(location: &Location) -> Result<Store> {
        location.make_folder()?;
        let before = location.identity();
        let db =
            Connection::open(&location.file).map_err(|error| unwritable(&location.file, error))?;
        Store::at(location, db, before.or_else(|| location.identity()))
    }

    /// Opens an index that exists without writing a byte, not even to SQLite's shared memory.
    pub fn open_to_read(location: &Location) -> Result<Store> {
        let uri = uri(&location.file, "readonly_shm=1")?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NOFOLLOW;
        Store::at(location, Connection::open_with_flags(uri, flags)?, None)
    }

    pub fn in_memory() -> Result<Store> {
        Store::configured(Connection::open_in_memory()?, None)
    }

    fn at(location: &Location, db: Connection, identity: Option<file_id::FileId>) -> Result<Store> {
        let store =
            Store { layer_folder: Some(location.layers()), ..Store::configured(db, identity)? };
        let sql = "SELECT application_id = ? OR schema_version = 0 FROM pragma_application_id, pragma_schema_version";
        match store.db.query_row(sql, [APPLICATION_ID], |row| row.get(0))? {
            true => Ok(store),
            false if location.is_default => Err(Error::Damaged("it is another program's".into())),
            false => Err(Error::NotAnIndex(location.file.clone())),
        }
    }

    pub(crate) fn configured(db: Connection, identity: Option<file_id::FileId>) -> Result<Store> {
        db.busy_timeout(BUSY_TIMEOUT)?;
        db.set_prepared_statement_cache_capacity(64);
        // Only `tidy` moves the log into the file, so that the seal holds.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.execute_batch(&format!(
            "PRAGMA trusted_schema = OFF; PRAGMA synchronous = NORMAL; PRAGMA threads = 2;
             PRAGMA wal_autocheckpoint = 0; PRAGMA cache_size = -{CACHE_KIB};"
        ))?;
        Ok(Store {
            db,
            identity,
            log: None,
            layer_folder: None,
            layers: RefCell::default(),
            large_files: RefCell::default(),
            unsorted: RefCell::default(),
        })
    }

    pub fn is_in_memory(&self) -> bool {
        self.db.path() == Some("")
    }

    /// Whether `location` still holds the file that this opened.
    pub fn is_at(&self, location: &Location) -> bool {
        self.identity.is_some() && self.identity == location.identity()
    }

    /// Ends a read, so that the connection can be kept.
    pub fn rest(&mut self, location: &Location) -> Result<()> {
        self.log = file_id::get_file_id(location.beside(LOG)).ok();
        self.end_read()
    }

    /// Whether a connection that was kept still has the files that every other process sees.
    pub fn can_wake(&self, location: &Location) -> bool {
        self.is_at(location) && self.log == file_id::get_file_id(location.beside(LOG)).ok()
    }

    fn pragma(&self, name: &str) -> Result<i32> {
        Ok(self.db.prepare_cached(&format!("PRAGMA {name}"))?.query_row([], |row| row.get(0))?)
    }

    /// A random number that stands for the index's content.
    pub fn generation(&self) -> Result<i64> {
        let mut select = self.db.prepare_cached("SELECT generation FROM state")?;
        Ok(select.query_row([], |row| row.get(0))?)
    }

    /// The generation, or `None` if the index is empty or has another format.
    pub fn generation_in(&self, format: i32) -> Result<Option<i64>> {
        (self.format()? == format).then(|| self.generation()).transpose()
    }

    pub fn next_generation(&self) -> Result<()> {
        self.run("UPDATE state SET generation = random()", [])?;
        self.layers.borrow_mut().generation = Some(self.generation()?);
        Ok(())
    }

    /// From here on, all reads see one state of the index. Returns [`Self::generation_in`].
    pub fn begin_read(&self, format: i32) -> Result<Option<i64>> {
        let mut failed = None;
        loop {
            self.db.execute_batch("BEGIN")?;
            let Some(generation) = self.generation_in(format)? else {
                self.layers.take();
                return Ok(None);
            };
            // A writer may have replaced the layers since this state began, and deleted these.
            match self.open_layers() {
                Ok(()) => return Ok(Some(generation)),
                Err(error) if failed == Some(self.named_layers()?) => return Err(error),
                Err(_) => failed = Some(self.named_layers()?),
            }
            self.db.execute_batch("COMMIT")?;
        }
    }

    pub fn end_read(&self) -> Result<()> {
        Ok(self.db.execute_batch("COMMIT")?)
    }

    /// The format that the index says it has.
    pub fn format(&self) -> Result<i32> {
        self.pragma("user_version")
    }

    /// Gives a new file its log, which lets others read while it is written.
    pub fn start_log(&self, location: &Location, lock: &WriteLock) -> Result<()> {
        // On Windows a deleted journal can linger, and a reader would then roll the new file back.
        if cfg!(windows) && location.file.metadata().is_ok_and(|file| file.len() == 0) {
            self.db.pragma_update(None, "journal_mode", "MEMORY")?;
        }
        let sql = "PRAGMA journal_mode = WAL";
        let switch = || {
            // The file shrinks when its rows move to a layer.
            self.db.execute_batch("PRAGMA auto_vacuum = FULL")?;
            self.db.query_row(sql, [], |row| row.get::<_, String>(0))
        };
        match location.unsealed(lock, Writes::LogAndDatabase, switch)??.as_str() {
            "wal" => Ok(()),
            _ => Err(unwritable(&location.file, "its file system cannot share SQLite's log")),
        }
    }

    /// Nothing is visible to others, or kept, before [`Self::commit`].
    pub fn begin_write(&self, format: i32) -> Result<()> {
        self.db.execute_batch("BEGIN IMMEDIATE")?;
        self.generation_in(format)?.map_or(Ok(()), |_| self.open_layers())
    }

    /// Empties the index within the current write, so readers keep the old one until it commits.
    pub fn reset(&self, format: i32) -> Result<()> {
        // An earlier format's virtual tables go first, and take their shadow tables along.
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
        self.layers.take();
        self.large_files.take();
        let parts = [
            schema::STATE,
            schema::CATALOG,
            &Part::Content.schema(),
            &Part::Derived.schema(),
            schema::DERIVED_INDEXES,
        ];
        self.db.execute_batch(&parts.concat())?;
        Ok(self.db.execute_batch(&format!(
            "INSERT INTO state (generation) VALUES (random());
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {format};"
        ))?)
    }

    pub fn commit(&self) -> Result<()> {
        Ok(self.db.execute_batch("COMMIT")?)
    }

    /// As [`Self::commit`], for a new layer that holds edges.
    pub fn commit_edges(&self) -> Result<()> {
        self.db.execute_batch(schema::DERIVED_INDEXES)?;
        self.commit()
    }

    /// SQLite has done so itself after some failures.
    pub fn roll_back(&self) {
        _ = self.db.execute_batch("ROLLBACK");
        self.layers.take();
        self.unsorted.take();
    }

    /// Replaces all of this index by `other`, in one step. In memory, it then reads the same layers;
    /// on disk, [`Self::share_layers`] must have been called.
    pub fn copy(&mut self, other: &Store) -> Result<()> {
        if self.is_in_memory() {
            self.layer_folder.clone_from(&other.layer_folder);
        }
        copy_database(&other.db, &mut self.db)
    }

    /// Moves the log into the file and empties it. If readers are too slow, the next call does it.
    pub fn tidy(&self, location: &Location, lock: &WriteLock) -> Result<()> {
        let mebibytes = u32::try_from(location.log_bytes() >> 20).unwrap_or(u32::MAX);
        self.db.busy_timeout((WAIT_PER_MIB * mebibytes).min(BUSY_TIMEOUT))?;
        let empty = || self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        let emptied = location.unsealed(lock, Writes::LogAndDatabase, empty);
        self.db.busy_timeout(BUSY_TIMEOUT)?;
        Ok(emptied??)
    }

    pub(crate) fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.writing(sql)?.execute(params)?;
        Ok(())
    }

    /// A failure on another thread can end the transaction, and then each write would commit itself.
    pub(crate) fn writing(&self, sql: &str) -> Result<CachedStatement<'_>> {
        if self.db.is_autocommit() {
            return Err(Error::Refused("the write was rolled back".into()));
        }
        Ok(self.db.prepare_cached(sql)?)
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        rows(&self.db, sql, params, read)
    }
}

pub(crate) fn rows<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    mut read: impl FnMut(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    db.prepare_cached(sql)?.query_and_then(params, |row| read(row))?.collect()
}

pub(crate) fn copy_database(from: &Connection, to: &mut Connection) -> Result<()> {
    match Backup::new(from, to)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(Error::Busy),
    }
}

pub(crate) fn uri(file: &Path, query: &str) -> Result<String> {
    let mut uri =
        url::Url::from_file_path(file).map_err(|()| Error::NotAnIndex(file.to_owned()))?;
    uri.set_query(Some(query));
    Ok(uri.into())
}

impl Location {
    /// Whether there is work for [`Store::tidy`], such as what a killed writer left.
    pub fn is_untidy(&self) -> bool {
        self.log_bytes() > MAX_LOG_BYTES || self.seal() == Seal::Open
    }

    fn log_bytes(&self) -> u64 {
        self.beside(LOG).metadata().map_or(0, |metadata| metadata.len())
    }
}
