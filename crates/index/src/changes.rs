//! Compares a listing with what the index last saw.

use std::fs::Metadata;
use std::hash::BuildHasher;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use graphflow_store::Known;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::walk::Entry;

/// A second write within one tick of the file system's clock leaves the metadata as it was.
const FINE_TICK: Duration = Duration::from_millis(50);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A file that is new, or whose metadata does not vouch for its content.
pub(crate) struct Suspect<'l> {
    pub entry: &'l Entry,
    pub known: Option<Known>,
}

pub(crate) struct Changes<'l> {
    pub suspects: Vec<Suspect<'l>>,
    pub removed: Vec<(String, Known)>,
}

impl<'l> Changes<'l> {
    pub fn between(files: &'l [Entry], mut known: FxHashMap<String, Known>) -> Self {
        let all = files.iter().map(|entry| Suspect { entry, known: known.remove(&entry.path) });
        let is_same = |file: &Suspect| {
            file.known.as_ref().is_some_and(|known| known.stamp == Some(stamp(file.entry)))
        };
        let suspects = all.filter(|file| !is_same(file)).collect();
        Changes { suspects, removed: known.into_iter().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.suspects.is_empty() && self.removed.is_empty()
    }
}

fn stamp(entry: &Entry) -> i64 {
    let metadata = &entry.metadata;
    FxBuildHasher.hash_one((
        metadata.len(),
        metadata.modified().ok(),
        last_change(metadata),
        entry.is_forced,
    )) as i64
}

/// The stamp to store for a file that is read from now on, unless it was written too recently.
pub(crate) fn settled_stamp(entry: &Entry) -> Option<i64> {
    let (changed, _) = last_change(&entry.metadata);
    let tick = if changed.subsec_nanos() == 0 { COARSE_TICK } else { FINE_TICK };
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
    (now.abs_diff(changed) > tick).then(|| stamp(entry))
}

/// The change time, which no program can set back, and the inode.
#[cfg(unix)]
fn last_change(metadata: &Metadata) -> (Duration, u64) {
    use std::os::unix::fs::MetadataExt;
    (Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32), metadata.ino())
}

#[cfg(not(unix))]
fn last_change(metadata: &Metadata) -> (Duration, u64) {
    (
        metadata
            .modified()
            .ok()
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
            .unwrap_or_default(),
        0,
    )
}
