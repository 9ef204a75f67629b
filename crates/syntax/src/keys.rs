//! Gives each definition of a file a key that edits elsewhere in the file leave alone.

use graphflow_graph::{SymbolKey, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Half of the keys, so that a free one is always near.
pub(crate) const MAX_DEFINITIONS: usize = SymbolKey::MAX.0 as usize / 2;

#[derive(Default)]
pub(crate) struct Keys {
    namesakes: FxHashMap<u64, u64>,
    taken: FxHashSet<SymbolKey>,
}

impl Keys {
    /// For further definitions of a file that has these already.
    pub fn beside(taken: impl Iterator<Item = SymbolKey>) -> Keys {
        Keys { taken: taken.collect(), ..Keys::default() }
    }

    pub fn next(&mut self, qualified_name: &str, kind: SymbolKind) -> SymbolKey {
        let name = xxh3_64_with_seed(qualified_name.as_bytes(), kind as u64);
        let earlier = self.namesakes.entry(name).or_default();
        *earlier += 1;
        let hash = xxh3_64_with_seed(&name.to_le_bytes(), *earlier) as u32;
        (0..)
            .map(|step| SymbolKey(hash.wrapping_add(step) & SymbolKey::MAX.0))
            .find(|&key| key != SymbolKey::FILE && self.taken.insert(key))
            .expect("at most half of the keys are taken")
    }
}
