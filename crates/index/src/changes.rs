//! Compares a listing with what the index last saw.

use graphflow_store::Known;
use rustc_hash::FxHashMap;

use crate::walk::Entry;

/// A file that is new, or whose metadata does not vouch for its content.
pub(crate) struct DirtyFile<'l> {
    pub entry: &'l Entry,
    pub known: Option<Known>,
}

pub(crate) struct Changes<'l> {
    pub dirty_files: Vec<DirtyFile<'l>>,
    pub removed: Vec<(String, Known)>,
}

impl<'l> Changes<'l> {
    pub fn between(
        files: impl Iterator<Item = &'l Entry>,
        mut known: FxHashMap<String, Known>,
    ) -> Self {
        let all = files.map(|entry| DirtyFile { entry, known: known.remove(&entry.path) });
        let is_same = |file: &DirtyFile| {
            file.known.as_ref().is_some_and(|known| known.stamp == Some(file.entry.stamp.value))
        };
        let dirty_files = all.filter(|file| !is_same(file)).collect();
        Changes { dirty_files, removed: known.into_iter().collect() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let dirty = self.dirty_files.iter().map(|file| &*file.entry.path);
        dirty.chain(self.removed.iter().map(|(path, _)| &**path))
    }

    pub fn is_empty(&self) -> bool {
        self.dirty_files.is_empty() && self.removed.is_empty()
    }
}
