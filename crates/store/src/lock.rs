use std::fs::{File, TryLockError};

use crate::location::unwritable;
use crate::{Location, Result};

/// The right to write an index. The system takes it back when its process ends, however it ends.
pub struct WriteLock {
    _file: File,
}

impl WriteLock {
    /// `None` while another thread or process holds it.
    pub fn try_acquire(location: &Location) -> Result<Option<WriteLock>> {
        location.make_folder()?;
        let path = location.beside(".lock");
        // Windows locks no file that is open only for appending.
        let file = File::options()
            .read(true)
            .create(true)
            .append(true)
            .open(&path)
            .map_err(|error| unwritable(&path, error))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(WriteLock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(unwritable(&path, error)),
        }
    }
}
