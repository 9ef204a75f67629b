//! Tells whether anything but GraphFlow has written the database file.
//!
//! SQLite notices a damaged page only when it reads it, and not always then. But only the holder of
//! the writer's lock ever writes the file, so it can note the size and time that it left.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{Read, Write};

use rustc_hash::FxBuildHasher;

use crate::location::{SEAL, unwritable};
use crate::{Location, Result, WriteLock};

const OPEN: [u8; 8] = [0; 8];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seal {
    /// No writer has been here.
    Missing,
    /// The file is being written, or was when its writer died. SQLite recovers from that.
    Open,
    Intact,
    /// This is certain only under the writer's lock.
    Broken,
}

impl Location {
    pub fn seal(&self) -> Seal {
        let (path, mut noted) = (self.beside(SEAL), OPEN);
        if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Seal::Missing;
        }
        match File::open(path).and_then(|mut file| file.read_exact(&mut noted)) {
            Err(_) => Seal::Missing,
            Ok(()) if noted == OPEN => Seal::Open,
            Ok(()) if noted == self.imprint() => Seal::Intact,
            Ok(()) => Seal::Broken,
        }
    }

    /// Runs `write`, which may change the file. A broken seal stays broken.
    pub(crate) fn unsealed<T>(
        &self,
        _: &WriteLock,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self.seal() == Seal::Broken {
            return write();
        }
        self.note(OPEN)?;
        let written = write();
        self.note(self.imprint())?;
        written
    }

    fn imprint(&self) -> [u8; 8] {
        let state = self.file.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        (FxBuildHasher.hash_one(state) | 1).to_le_bytes()
    }

    /// In place, which also works on a full disk.
    fn note(&self, bytes: [u8; 8]) -> Result<()> {
        let path = self.beside(SEAL);
        let file = File::options().create(true).truncate(false).write(true).open(&path);
        file.and_then(|mut file| file.write_all(&bytes)).map_err(|error| unwritable(&path, error))
    }
}
