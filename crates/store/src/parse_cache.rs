//! What was parsed from earlier versions of files, for when a branch brings them back.

use rusqlite::{OptionalExtension, params};

use crate::{Result, Store};

/// Past this, the oldest versions go.
const MAX_RETIRED_BYTES: i64 = 32 << 20;

impl Store {
    pub fn retire(&self, path: &str, hash: i64, parsed: &[u8]) -> Result<()> {
        self.run(
            "INSERT INTO retired SELECT ifnull(max(total_bytes), 0) + length(?3), ?1, ?2, ?3 FROM retired",
            params![path, hash, parsed],
        )
    }

    /// Removes a version from the cache, and returns it.
    pub fn revive(&self, path: &str, hash: i64) -> Result<Option<Vec<u8>>> {
        let sql = "DELETE FROM retired WHERE path = ? AND hash = ? RETURNING parsed";
        let mut take = self.writing(sql)?;
        Ok(take.query_row(params![path, hash], |row| row.get(0)).optional()?)
    }

    pub fn forget_retired(&self) -> Result<()> {
        self.run("DELETE FROM retired", [])
    }

    pub fn trim_retired(&self) -> Result<()> {
        self.run(
            "DELETE FROM retired WHERE total_bytes < (SELECT max(total_bytes) FROM retired) - ?",
            [MAX_RETIRED_BYTES],
        )
    }
}
