//! Vectors on disk, by the content that they stand for. They outlive any rebuild of the index.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use graphflow_graph::SymbolKey;
use graphflow_store::Store;
use rusqlite::{Connection, OptionalExtension, params};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Key, Vector};

/// Vectors that no file uses are kept, for other branches, until there are this many.
const MAX_SPARE_VECTORS: usize = 50_000;

const SCHEMA: &str = "
    PRAGMA trusted_schema = OFF; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS files (
        provider TEXT, path TEXT, hash INTEGER NOT NULL, passages BLOB NOT NULL,
        PRIMARY KEY (provider, path)
    ) WITHOUT ROWID;";

/// The passages of one version of a file.
#[derive(Clone)]
pub(crate) struct Embedded {
    pub hash: i64,
    pub passages: Vec<(SymbolKey, Key)>,
}

pub(crate) struct Cache<'c> {
    db: Connection,
    provider: &'c str,
}

impl<'c> Cache<'c> {
    pub fn open(file: &Path, provider: &'c str) -> Result<Self> {
        let db = Connection::open(file)?;
        db.busy_timeout(Duration::from_secs(5))?;
        db.execute_batch(SCHEMA)?;
        Ok(Cache { db, provider })
    }

    pub fn files(&self) -> Result<FxHashMap<String, Embedded>> {
        let mut query =
            self.db.prepare("SELECT path, hash, passages FROM files WHERE provider = ?")?;
        let files = query.query_and_then([self.provider], |row| {
            let passages = Store::decode(row.get_ref(2)?.as_blob()?)?;
            Ok((row.get(0)?, Embedded { hash: row.get(1)?, passages }))
        });
        files?.collect()
    }

    pub fn vector(&self, key: Key) -> Result<Option<Vector>> {
        let mut query = self.db.prepare_cached("SELECT vector FROM vectors WHERE key = ?")?;
        let bytes: Option<Vec<u8>> = query.query_row([key], |row| row.get(0)).optional()?;
        Ok(bytes.map(|bytes| {
            bytes.as_chunks().0.iter().map(|&part| f32::from_le_bytes(part)).collect()
        }))
    }

    pub fn add_vector(&self, key: Key, vector: &[f32]) -> Result<()> {
        let bytes: Vec<u8> = vector.iter().flat_map(|part| part.to_le_bytes()).collect();
        self.db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", params![key, bytes])?;
        Ok(())
    }

    pub fn set_file(&self, path: &str, file: Option<&Embedded>) -> Result<()> {
        match file {
            Some(Embedded { hash, passages }) => self.db.execute(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)",
                params![self.provider, path, hash, Store::encode(passages)],
            ),
            None => self.db.execute(
                "DELETE FROM files WHERE provider = ? AND path = ?",
                [self.provider, path],
            ),
        }?;
        Ok(())
    }

    /// Drops all but the vectors in `used`, if too many others have piled up.
    pub fn prune(&self, used: &FxHashSet<Key>) -> Result<()> {
        let mut query = self.db.prepare("SELECT key FROM vectors")?;
        let mut spare = query.query_map([], |row| row.get(0))?.collect::<Result<Vec<Key>, _>>()?;
        spare.retain(|key| !used.contains(key));
        if spare.len() > MAX_SPARE_VECTORS.max(used.len()) {
            let transaction = self.db.unchecked_transaction()?;
            transaction.execute("DELETE FROM files WHERE provider != ?", [self.provider])?;
            for key in spare {
                transaction.execute("DELETE FROM vectors WHERE key = ?", [key])?;
            }
            transaction.commit()?;
        }
        Ok(())
    }
}
