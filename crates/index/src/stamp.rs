//! A file's metadata, boiled down to what vouches for its content.

use std::fs::Metadata;
use std::hash::BuildHasher;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::FxBuildHasher;

/// A second write within one tick of the file system's clock leaves the metadata as it was.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub value: i64,
    changed: Duration,
}

impl Stamp {
    /// A file that an include pattern asks for is read by other rules, so that counts too.
    pub fn of(metadata: &Metadata, is_forced: bool) -> Stamp {
        let (changed, inode) = last_change(metadata);
        let all = (metadata.len(), metadata.modified().ok(), changed, inode, is_forced);
        Stamp { value: FxBuildHasher.hash_one(all) as i64, changed }
    }

    /// Changes when a file is written, and when a file or a folder comes, goes or is replaced.
    pub fn at(path: &Path) -> Option<i64> {
        let metadata = path.metadata().ok()?;
        let inode = last_change(&metadata).1 as i64;
        Some(if metadata.is_dir() { inode } else { Stamp::of(&metadata, false).value })
    }

    /// The value to store for a file that is read from now on, unless it was written too recently.
    pub fn if_settled(self) -> Option<i64> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
        (now.abs_diff(self.changed) > self.tick()).then_some(self.value)
    }

    /// Whether the last write was surely before that time.
    pub fn is_before(self, time: SystemTime) -> bool {
        time.duration_since(UNIX_EPOCH).is_ok_and(|time| self.changed + self.tick() < time)
    }

    fn tick(self) -> Duration {
        if self.changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK }
    }
}

/// The change time, which no program can set back, and the inode.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> (Duration, u64) {
    use std::os::unix::fs::MetadataExt;
    (Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32), metadata.ino())
}

/// The time of the last write, and that of the file's creation, which tells a replaced file.
#[cfg(windows)]
fn last_change(metadata: &Metadata) -> (Duration, u64) {
    use std::os::windows::fs::MetadataExt;
    let written = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    (written.unwrap_or_default(), metadata.creation_time())
}
