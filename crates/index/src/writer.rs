//! What the holder of the writer's lock does: it builds layers, or borrows them, and applies changes.

use std::path::Path;
use std::time::Instant;

use graphflow_git::Repository;
use graphflow_store::{Density, Layer, Location, NewLayer, Seal, Store, WriteLock};

use crate::tree::Tree;
use crate::update::{self, Work};
use crate::{Edges, FORMAT, Job, Mode, Result};

/// A first index of this many files can be searched before it has edges. In a smaller one, they
/// come too soon for a worse answer to be worth it.
const MIN_FILES_TO_ANSWER_EARLY: usize = 10_000;

pub(crate) struct Writer<'w> {
    pub store: &'w mut Store,
    pub lock: &'w WriteLock,
    pub job: &'w Job<'w>,
}

impl Writer<'_> {
    pub fn update(&mut self, tree: &mut Tree) -> Result<Work> {
        let exists = self.store.generation_in(FORMAT)?.is_some();
        let done = match self.job.mode == Mode::Rebuild || !(exists || self.seed()) {
            true => self.build(tree, !exists),
            false => self.catch_up(tree),
        };
        let swept = self.store.sweep_layers(FORMAT, self.lock);
        done.and_then(|work| Ok(swept.map(|()| work)?))
    }

    /// Replaces the index by a saved one.
    pub fn start_from(&mut self, saved: &Path) -> Result<()> {
        let layer = NewLayer::at(self.job.location, self.lock)?;
        layer.copy_from(saved)?;
        let layer = layer.finish()?;
        self.start_over(layer, Some(layer))?;
        Ok(self.store.sweep_layers(FORMAT, self.lock)?)
    }

    fn build(&mut self, tree: &Tree, is_first: bool) -> Result<Work> {
        let (started, layer) = (Instant::now(), NewLayer::at(self.job.location, self.lock)?);
        let mut store = layer.for_content(FORMAT, Density::for_files(tree.listing.files.len()))?;
        let mut work = update::read_all(tree.all_files(), &mut store, self.job)?;
        store.commit()?;
        drop(store);
        let content = layer.finish()?;
        if is_first && work.read >= MIN_FILES_TO_ANSWER_EARLY {
            self.start_over(content, None)?;
            if self.job.edges == Edges::Deferred {
                return Ok(work);
            }
        }
        tracing::debug!("read in {:.0?}", started.elapsed());
        self.resolve(content, &mut work)?;
        Ok(work)
    }

    fn resolve(&mut self, content: Layer, work: &mut Work) -> Result<()> {
        let (started, layer) = (Instant::now(), NewLayer::at(self.job.location, self.lock)?);
        let mut store = layer.for_edges(content, FORMAT)?;
        update::resolve_all(&mut store, work, self.job)?;
        store.commit_edges()?;
        drop(store);
        tracing::debug!("resolved in {:.0?}", started.elapsed());
        self.start_over(content, Some(layer.finish()?))
    }

    fn start_over(&mut self, content: Layer, derived: Option<Layer>) -> Result<()> {
        write(self.store, |store| Ok(store.start_over(FORMAT, content, derived)?))
    }

    fn catch_up(&mut self, tree: &mut Tree) -> Result<Work> {
        self.store.begin_read(FORMAT)?;
        let (unresolved, mut first) = (self.store.unresolved_layer(), Work::default());
        self.store.end_read()?;
        if let Some(content) = unresolved {
            self.resolve(content, &mut first)?;
        }
        let mut work = apply_changes(self.store, tree, self.job)?;
        work.resolved += first.resolved;
        // After a small edit, the answer should not wait for this.
        if let Some(catalog) = work.catalog.as_ref().filter(|_| work.is_bulk())
            && self.store.is_worth_merging(catalog.files.len())
            && let Err(error) = self.merge()
        {
            tracing::warn!("the index could not be made smaller: {error}");
        }
        Ok(work)
    }

    fn merge(&mut self) -> Result<()> {
        let layer = NewLayer::at(self.job.location, self.lock)?;
        write(self.store, |store| {
            store.merge_into(&layer.file, FORMAT)?;
            Ok(store.rebase(layer.finish()?)?)
        })
    }

    /// Starts a worktree's index on another's layers, so that only what differs is parsed and stored.
    fn seed(&mut self) -> bool {
        let Job { options, location, .. } = *self.job;
        let others =
            Repository::twins_of(&options.root).into_iter().filter(|_| location.is_default);
        let mut others = Vec::from_iter(others.map(|root| Location::default_in(&root)));
        others.sort_by_cached_key(|other| std::cmp::Reverse(other.version()));
        let Some(other) = others.iter().find_map(open_to_read) else { return false };
        let mut copy = || {
            other.share_layers(location, self.lock)?;
            self.store.copy(&other)?;
            write(self.store, |store| Ok(store.forget_retired()?))
        };
        copy()
            .inspect_err(|error| tracing::debug!("no other worktree's index is used: {error}"))
            .is_ok()
    }
}

/// Runs `change` as one transaction.
fn write<T>(store: &mut Store, change: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
    let run = || {
        store.begin_write(FORMAT)?;
        let result = change(store)?;
        store.commit()?;
        Ok(result)
    };
    run().inspect_err(|_| store.roll_back())
}

pub(crate) fn apply_changes(store: &mut Store, tree: &mut Tree, job: &Job) -> Result<Work> {
    let mut facts = std::mem::take(&mut tree.facts);
    let work = write(store, |store| {
        let generation = store.generation()?;
        let earlier = tree.catalog.as_ref().filter(|(own, _)| *own == generation);
        update::run(
            tree.changes(store)?,
            store,
            earlier.map(|(_, catalog)| &**catalog),
            &mut facts,
            job,
        )
    })?;
    tree.facts = facts;
    Ok(work)
}

/// An index in memory has no layers.
pub(crate) fn build_in_memory(store: &mut Store, tree: &Tree, job: &Job) -> Result<Work> {
    write(store, |store| {
        store.reset(FORMAT)?;
        let mut work = update::read_all(tree.all_files(), store, job)?;
        update::resolve_all(store, &mut work, job)?;
        Ok(work)
    })
}

/// A whole index, in a read transaction.
pub(crate) fn open_to_read(location: &Location) -> Option<Store> {
    let is_sound = matches!(location.seal(), Seal::Intact | Seal::Open);
    let store = is_sound.then(|| Store::open_to_read(location))?.ok()?;
    store.begin_read(FORMAT).ok()??;
    store.unresolved_layer().is_none().then_some(store)
}
