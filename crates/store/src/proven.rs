//! The uses that a compiler has resolved. They hold while their file is as it was.

use graphflow_graph::{FileId, ProvenUse};
use rusqlite::params;

use crate::files::blob;
use crate::{FileRow, Result, Store};

impl Store {
    pub fn add_proven(&self, file: &FileRow, uses: &[ProvenUse]) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO proven VALUES (?, ?, ?)",
            params![file.path, file.hash, Store::encode(&uses)],
        )
    }

    /// In the order of their lines and names.
    pub fn proven(&self, file: &FileRow) -> Result<Vec<ProvenUse>> {
        let sql = "SELECT uses FROM proven WHERE path = ? AND hash = ?";
        Ok(self
            .rows(sql, params![file.path, file.hash], |row| Store::decode(blob(row, 0)?))?
            .pop()
            .unwrap_or_default())
    }

    pub fn proven_files(&self) -> Result<Vec<FileId>> {
        self.rows("SELECT id FROM proven JOIN files USING (path, hash)", [], |row| {
            Ok(FileId(row.get(0)?))
        })
    }

    /// Returns the files that had any.
    pub fn forget_proven(&self) -> Result<Vec<FileId>> {
        let files = self.proven_files()?;
        self.run("DELETE FROM proven", [])?;
        Ok(files)
    }
}
