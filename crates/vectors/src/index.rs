//! The vectors of one project, kept in step with its index.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use graphflow_error::{Context, Result, ensure};
use graphflow_graph::{NodeId, SymbolKey};
use graphflow_llm::{Embedder, Provider, Purpose};
use graphflow_snapshot::Snapshot;
use graphflow_text::content_hash;
use rustc_hash::FxHashMap;

use crate::cache::{Cache, Embedded};
use crate::nearest::{Graph, Nearest};
use crate::{Key, Vector, passage};

/// Passages are read in batches of about this many, so that no snapshot is held for long.
const BATCH_PASSAGES: usize = 256;
const PASSAGES_PER_REQUEST: usize = 32;

pub struct VectorIndex {
    embedder: Embedder,
    identity: String,
    cache: PathBuf,
    state: RwLock<State>,
}

#[derive(Default)]
struct State {
    files: FxHashMap<String, Embedded>,
    /// The symbols that each vector stands for.
    owners: FxHashMap<Key, Vec<(String, SymbolKey)>>,
    nearest: Nearest,
}

/// Files whose vectors are out of date, with their passages.
pub struct Batch {
    changed: Vec<Changed>,
    removed: Vec<String>,
    /// The files that are out of date, these included.
    pub pending_files: usize,
}

struct Changed {
    path: String,
    hash: i64,
    passages: Vec<(SymbolKey, String)>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.removed.is_empty()
    }
}

impl VectorIndex {
    /// Loads the model, and the vectors that are in the file `cache` for it.
    pub fn open(provider: &Provider, cache: PathBuf) -> Result<VectorIndex> {
        let (embedder, identity) = (provider.load()?, provider.identity());
        let index = VectorIndex { embedder, identity, cache, state: RwLock::default() };
        let cache = index.cache()?;
        for (path, file) in cache.files()? {
            index.state_mut().set_file(&cache, &path, Some(file))?;
        }
        drop(cache);
        Ok(index)
    }

    pub fn is_empty(&self) -> bool {
        self.state().owners.is_empty()
    }

    pub fn next_batch(&self, snapshot: &Snapshot) -> graphflow_snapshot::Result<Batch> {
        let state = self.state();
        let is_wanted =
            |path: &&String| snapshot.catalog.at(path).is_some_and(passage::has_passages);
        let removed = state.files.keys().filter(|path| !is_wanted(path)).cloned().collect();
        let pending = snapshot.catalog.files.iter().filter(|file| {
            passage::has_passages(file)
                && state.files.get(&file.path).is_none_or(|known| known.hash != file.hash)
        });
        let mut batch =
            Batch { changed: Vec::new(), removed, pending_files: pending.clone().count() };
        let mut count = 0;
        for file in pending {
            let passages = passage::passages(snapshot, file)?;
            count += passages.len();
            batch.changed.push(Changed { path: file.path.clone(), hash: file.hash, passages });
            if count >= BATCH_PASSAGES {
                break;
            }
        }
        Ok(batch)
    }

    /// Embeds the passages that were never embedded before, and returns their number.
    pub fn embed(&self, batch: Batch) -> Result<usize> {
        // Processes take turns, so that none pays for what another is just embedding.
        let turn = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(self.cache.with_added_extension("lock"))?;
        turn.lock()?;
        let (cache, mut missing) = (self.cache()?, FxHashMap::default());
        for (_, text) in batch.changed.iter().flat_map(|file| &file.passages) {
            if cache.vector(self.key(text))?.is_none() {
                missing.insert(self.key(text), text.as_str());
            }
        }
        let (keys, texts): (Vec<Key>, Vec<&str>) = missing.into_iter().unzip();
        for (keys, texts) in
            keys.chunks(PASSAGES_PER_REQUEST).zip(texts.chunks(PASSAGES_PER_REQUEST))
        {
            for (&key, vector) in keys.iter().zip(self.embedder.embed(texts, Purpose::Passage)?) {
                cache.add_vector(key, &vector)?;
            }
        }
        let changed = batch.changed.iter().map(|Changed { path, hash, passages }| {
            let passages =
                passages.iter().map(|(symbol, text)| (*symbol, self.key(text))).collect();
            (path, Some(Embedded { hash: *hash, passages }))
        });
        for (path, file) in changed.chain(batch.removed.iter().map(|path| (path, None))) {
            cache.set_file(path, file.as_ref())?;
            self.state_mut().set_file(&cache, path, file)?;
        }
        Ok(keys.len())
    }

    /// For when all is embedded.
    pub fn prune(&self) -> Result<()> {
        let used = self.state().owners.keys().copied().collect();
        Ok(self.cache()?.prune(&used)?)
    }

    /// Makes later searches quicker. It costs many scans, so it is for a process that stays.
    pub fn link(&self) {
        let due = self.state().nearest.due_for_graph();
        if let Some(graph) = due.map(|vectors| Graph::of(&vectors)) {
            self.state_mut().nearest.adopt(graph);
        }
    }

    pub fn embed_question(&self, text: &str) -> Result<Vector> {
        Ok(self.embedder.embed(&[text], Purpose::Question)?.concat().into())
    }

    /// The symbols of the `count` nearest vectors, with their similarities. A symbol that was
    /// edited is found by its old vector until it has a new one; one that is gone is not found.
    pub fn nearest(
        &self,
        snapshot: &Snapshot,
        question: &[f32],
        count: usize,
    ) -> Result<Vec<(NodeId, f64)>> {
        let (state, mut found) = (self.state(), Vec::new());
        ensure!(
            state.nearest.width().is_none_or(|width| width == question.len()),
            "the model's vectors have changed their length; delete {}",
            self.cache.display()
        );
        for (key, similarity) in state.nearest.to(question, count) {
            let mut owners: Vec<_> = state.owners[&key].iter().collect();
            owners.sort();
            for (path, symbol) in owners.into_iter().take(count) {
                let Some(file) = snapshot.catalog.at(path) else { continue };
                if snapshot.symbols(file.id)?.iter().any(|present| present.key == *symbol) {
                    found.push((NodeId::new(file.id, *symbol), f64::from(similarity)));
                }
            }
        }
        Ok(found)
    }

    fn key(&self, passage: &str) -> Key {
        content_hash(format!("{}\n{passage}", self.identity).as_bytes())
    }

    fn cache(&self) -> Result<Cache<'_>> {
        Cache::open(&self.cache, &self.identity).with_context(|| {
            format!("cannot open {}; delete it if it is damaged", self.cache.display())
        })
    }

    fn state(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn state_mut(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn set_file(&mut self, cache: &Cache, path: &str, file: Option<Embedded>) -> Result<()> {
        // New owners come first, so that a vector which stays is not taken out of the graph.
        for &(symbol, key) in file.iter().flat_map(|file| &file.passages) {
            if !self.nearest.contains(key) {
                cache.vector(key)?.into_iter().for_each(|vector| self.nearest.insert(key, vector));
            }
            self.owners.entry(key).or_default().push((path.to_owned(), symbol));
        }
        let old = match file {
            Some(file) => self.files.insert(path.to_owned(), file),
            None => self.files.remove(path),
        };
        for (symbol, key) in old.into_iter().flat_map(|old| old.passages) {
            let owners = self.owners.entry(key).or_default();
            if let Some(at) = owners.iter().position(|owner| owner.0 == path && owner.1 == symbol) {
                owners.swap_remove(at);
            }
            if owners.is_empty() {
                self.owners.remove(&key);
                self.nearest.remove(key);
            }
        }
        Ok(())
    }
}
