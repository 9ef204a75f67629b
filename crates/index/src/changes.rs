//! Compares a listing with what the index last saw.

use graphflow_store::Known;
use rustc_hash::FxHashMap;

use crate::walk::Entry;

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
    pub fn between(
        files: impl Iterator<Item = &'l Entry>,
        mut known: FxHashMap<String, Known>,
    ) -> Self {
        let all = files.map(|entry| Suspect { entry, known: known.remove(&entry.path) });
        let is_same = |file: &Suspect| {
            file.known.as_ref().is_some_and(|known| known.stamp == Some(file.entry.stamp.value))
        };
        let suspects = all.filter(|file| !is_same(file)).collect();
        Changes { suspects, removed: known.into_iter().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.suspects.is_empty() && self.removed.is_empty()
    }
}
