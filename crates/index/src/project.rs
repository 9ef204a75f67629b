//! The indexed files as the resolver sees them. Facts are loaded only when they are asked for.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use graphflow_graph::{FileId, ProvenUse};
use graphflow_resolve::{IncludeCache, Key, Project};
use graphflow_store::{Catalog, Error, FileRow, Result, Store};
use graphflow_syntax::Facts;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Options;

/// The facts that the last small update used, by [`version`]. The next edit mostly needs the same
/// headers or modules.
pub(crate) type RecentFacts = FxHashMap<u64, Arc<Facts>>;

fn version(file: &FileRow) -> u64 {
    FxBuildHasher.hash_one((&file.path, file.hash))
}

pub(crate) struct StoredProject<'s> {
    catalog: &'s Catalog,
    options: &'s Options,
    /// `None` where so few files are resolved that searching the catalog is quicker than filling this.
    ids: Option<FxHashMap<&'s str, FileId>>,
    includes: IncludeCache,
    store: Mutex<&'s mut Store>,
    facts: Vec<OnceLock<Arc<Facts>>>,
    recent: &'s RecentFacts,
    publishers: RwLock<FxHashMap<Key, Vec<FileId>>>,
    /// The resolver cannot fail, so the first failure of the store waits here.
    failure: Mutex<Option<Error>>,
}

impl<'s> StoredProject<'s> {
    pub fn new(
        catalog: &'s Catalog,
        options: &'s Options,
        store: &'s mut Store,
        recent: &'s RecentFacts,
        is_bulk: bool,
    ) -> Self {
        StoredProject {
            catalog,
            options,
            ids: is_bulk
                .then(|| catalog.files.iter().map(|file| (file.path.as_str(), file.id)).collect()),
            includes: IncludeCache::default(),
            recent,
            store: Mutex::new(store),
            facts: catalog.files.iter().map(|_| OnceLock::new()).collect(),
            publishers: RwLock::default(),
            failure: Mutex::default(),
        }
    }

    pub fn store(&self) -> MutexGuard<'_, &'s mut Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn check(&self) -> Result<()> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    pub fn proven(&self, file: FileId) -> Vec<ProvenUse> {
        let uses = self.store().proven(&self.catalog.files[self.position(file)]);
        self.or_default(uses)
    }

    fn or_default<T: Default>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
            T::default()
        })
    }

    fn with_publishers<T>(&self, key: Key, take: impl FnOnce(&[FileId]) -> T) -> T {
        if let Some(known) =
            self.publishers.read().unwrap_or_else(PoisonError::into_inner).get(&key)
        {
            return take(known);
        }
        let files = self.store().publishers(key.0);
        let mut files = self.or_default(files);
        files.retain(|&file| self.catalog.position(file).is_some());
        files.sort_by_key(|&file| self.position(file));
        let taken = take(&files);
        self.publishers.write().unwrap_or_else(PoisonError::into_inner).insert(key, files);
        taken
    }

    /// Those that were asked for.
    pub fn into_facts(self) -> RecentFacts {
        let loaded = self.catalog.files.iter().zip(self.facts);
        loaded.filter_map(|(file, facts)| Some((version(file), facts.into_inner()?))).collect()
    }

    fn position(&self, file: FileId) -> usize {
        self.catalog.position(file).expect("ids come from the catalog")
    }
}

impl Project for StoredProject<'_> {
    fn file_at(&self, path: &str) -> Option<FileId> {
        match &self.ids {
            Some(ids) => ids.get(path).copied(),
            None => self.catalog.at(path).map(|file| file.id),
        }
    }

    fn include_cache(&self) -> Option<&IncludeCache> {
        Some(&self.includes)
    }

    fn path(&self, file: FileId) -> &str {
        &self.catalog.files[self.position(file)].path
    }

    fn facts(&self, file: FileId) -> &Facts {
        self.facts[self.position(file)].get_or_init(|| {
            if let Some(kept) = self.recent.get(&version(&self.catalog.files[self.position(file)]))
            {
                return kept.clone();
            }
            let encoded = self.store().encoded_facts(file);
            Arc::new(self.or_default(encoded.and_then(|encoded| Store::decompress(&encoded))))
        })
    }

    fn repository(&self, path: &str) -> &str {
        self.options.repository_of(path)
    }

    fn publishers(&self, key: Key) -> Vec<FileId> {
        self.with_publishers(key, <[_]>::to_vec)
    }

    fn is_published(&self, key: Key) -> bool {
        self.with_publishers(key, |files| !files.is_empty())
    }
}
