//! Tells whether anything but GraphFlow has written the database or its log.
//!
//! SQLite notices a damaged page only when it reads it, and not always then. But only the holder of
//! the writer's lock ever writes these files, so it can note the size and time that it left each with.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{Read, Write};
use std::path::Path;

use rustc_hash::FxBuildHasher;

use crate::location::{LOG, SEAL, unwritable};
use crate::{Location, Result, WriteLock};

/// Of the database, and of its log.
type FileStamps = [[u8; 8]; 2];
/// In place of the imprint of a file that is being written.
const OPEN: [u8; 8] = [0; 8];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seal {
    /// No writer has been here.
    Missing,
    /// A file is being written, or was when its writer died. SQLite recovers from that.
    Open,
    Intact,
    /// This is certain only under the writer's lock.
    Broken,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writes {
    Log,
    LogAndDatabase,
}

/// Changes when the file is written. It is never 0.
pub(crate) fn stamp(path: &Path) -> i64 {
    // Any reader makes an empty log.
    let file = path.symlink_metadata().ok().filter(|file| file.len() > 0);
    (FxBuildHasher.hash_one(file.map(|file| (file.len(), file.modified().ok()))) | 1) as i64
}

impl Location {
    pub fn seal(&self) -> Seal {
        let Some(noted) = self.noted() else { return Seal::Missing };
        let differs =
            noted.iter().zip(self.stamps()).any(|(noted, own)| ![OPEN, own].contains(noted));
        match (differs, noted.contains(&OPEN)) {
            (true, _) if self.noted() == Some(noted) => Seal::Broken,
            (false, false) => Seal::Intact,
            _ => Seal::Open,
        }
    }

    /// Runs `write` with the seal open. A broken seal stays broken.
    pub(crate) fn unsealed<T>(
        &self,
        _: &WriteLock,
        writes: Writes,
        write: impl FnOnce() -> T,
    ) -> Result<T> {
        if self.seal() == Seal::Broken {
            return Ok(write());
        }
        let kept = (writes == Writes::Log).then(|| self.stamps()[0]);
        self.note([kept.unwrap_or(OPEN), OPEN])?;
        let written = write();
        let [database, log] = self.stamps();
        self.note([kept.unwrap_or(database), log])?;
        Ok(written)
    }

    /// Runs a write transaction, which goes to the log alone.
    pub fn logging<T>(&self, lock: &WriteLock, write: impl FnOnce() -> T) -> Result<T> {
        self.unsealed(lock, Writes::Log, write)
    }

    fn stamps(&self) -> FileStamps {
        [&self.file, &self.beside(LOG)].map(|path| stamp(path).to_le_bytes())
    }

    fn noted(&self) -> Option<FileStamps> {
        let (path, mut noted) = (self.beside(SEAL), [OPEN; 2]);
        path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
        File::open(path).and_then(|mut file| file.read_exact(noted.as_flattened_mut())).ok()?;
        Some(noted)
    }

    /// In place, which also works on a full disk.
    fn note(&self, stamps: FileStamps) -> Result<()> {
        let path = self.beside(SEAL);
        let file = File::options().create(true).truncate(false).write(true).open(&path);
        file.and_then(|mut file| file.write_all(stamps.as_flattened()))
            .map_err(|error| unwritable(&path, error))
    }
}
