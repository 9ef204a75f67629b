//! What a process keeps from one question to the next.

use std::any::Any;
use std::sync::Arc;

use graphflow_store::{Catalog, Posting, StoredSymbol};
use graphflow_text::TermSequence;
use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use rustc_hash::FxHashMap;

/// Identifies one version of one file. What was read from it holds for as long as that does.
pub(crate) type Version = u64;
/// Identifies one state of an index.
pub(crate) type Generation = i64;

type Shared = Arc<dyn Any + Send + Sync>;

/// A syntax tree takes many times its text.
pub(crate) const MAX_PARSED_BYTES: usize = 5 << 20;
const MAX_SYMBOLS: u64 = 40_000;
const MAX_SEQUENCE_TERMS: u64 = 3_000_000;
const MAX_POSTINGS: u64 = 1_000_000;
const MAX_FINGERPRINT_VALUES: u64 = 200_000;
const MAX_FILES: usize = 2_000;

/// Its keys hold all that a value depends on, so nothing in it is ever stale.
pub struct QueryCache {
    /// The latest result of [`crate::Snapshot::derived`].
    pub(crate) derived: Mutex<Option<(Generation, Shared)>>,
    /// With the bytes of their text.
    pub(crate) parsed: Mutex<(usize, FxHashMap<Version, Shared>)>,
    pub(crate) catalog: Cache<Generation, Arc<Catalog>>,
    pub(crate) postings: Cache<(Generation, String), Arc<[Posting]>, ByLength>,
    pub(crate) symbols: Cache<Version, Arc<[StoredSymbol]>, ByLength>,
    pub(crate) sequences: Cache<Version, Arc<TermSequence>, ByLength>,
    pub(crate) tokens: Cache<Version, usize>,
    pub(crate) fingerprints: Cache<(Version, u64), Arc<[u32]>, ByLength>,
}

impl Default for QueryCache {
    fn default() -> Self {
        QueryCache {
            derived: Mutex::default(),
            parsed: Mutex::default(),
            catalog: Cache::new(1),
            postings: by_length(MAX_POSTINGS),
            symbols: by_length(MAX_SYMBOLS),
            sequences: by_length(MAX_SEQUENCE_TERMS),
            tokens: Cache::new(MAX_FILES),
            fingerprints: by_length(MAX_FINGERPRINT_VALUES),
        }
    }
}

impl QueryCache {
    /// Keeps only what is made from the whole index, and the counts of tokens.
    pub fn release(&self) {
        *self.parsed.lock() = Default::default();
        self.postings.clear();
        self.symbols.clear();
        self.sequences.clear();
        self.fingerprints.clear();
    }

    /// Spares the next question from reading the catalog that an update has just made.
    pub fn keep_catalog(&self, generation: Generation, catalog: Arc<Catalog>) {
        self.catalog.clear();
        self.catalog.insert(generation, catalog);
    }
}

fn by_length<K: Eq + std::hash::Hash, V: Clone>(capacity: u64) -> Cache<K, V, ByLength>
where
    ByLength: Weighter<K, V>,
{
    Cache::with_weighter(MAX_FILES, capacity, ByLength)
}

#[derive(Clone)]
pub(crate) struct ByLength;

/// What an entry costs when it is empty, in items.
const OVERHEAD: u64 = 8;

impl<K, T> Weighter<K, Arc<[T]>> for ByLength {
    fn weight(&self, _: &K, items: &Arc<[T]>) -> u64 {
        items.len() as u64 + OVERHEAD
    }
}

impl<K> Weighter<K, Arc<TermSequence>> for ByLength {
    fn weight(&self, _: &K, sequence: &Arc<TermSequence>) -> u64 {
        sequence.term_count() as u64 + OVERHEAD
    }
}
