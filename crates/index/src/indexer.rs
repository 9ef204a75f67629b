//! Brings an index up to date beside any number of other readers and writers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use graphflow_git::Repository;
use graphflow_graph::FileId;
use graphflow_monitor::{Monitor, Phase};
use graphflow_store::Error::Damaged;
use graphflow_store::{Location, Seal, Store, WriteLock};
use parking_lot::{Mutex, MutexGuard};

use crate::tree::Tree;
use crate::update::{self, Work};
use crate::{Error, Job, Mode, Options, Reason, Result, Watching, report, saved};

pub const FORMAT: i32 =
    include!(concat!(env!("OUT_DIR"), "/format")) ^ graphflow_syntax::OPTIONAL_GRAMMARS;
const MAX_IDLE: usize = 16;
const LOCK_POLL: Duration = Duration::from_millis(5);
const LONG_WAIT: Duration = Duration::from_secs(8);

/// What a process keeps between updates.
#[derive(Default)]
pub struct Indexer {
    tree: Mutex<Option<Tree>>,
    /// Connections outside any transaction, with their statements and pages.
    idle: Mutex<Vec<Store>>,
}

/// An index that is up to date, and what it took to get there.
pub struct Updated {
    /// In a read transaction, which sees every write that finished before the update began.
    pub store: Store,
    pub work: Work,
    /// What the walk passed over; a folder ends in `/`. The store has the files that were rejected
    /// for their content.
    pub skips: Arc<BTreeMap<String, Reason>>,
    pub warnings: Vec<String>,
    pub watching: Watching,
}

impl Updated {
    fn of(store: Store, work: Work, tree: Option<&Tree>) -> Updated {
        let (skips, warnings, watching) = tree.map_or_else(Default::default, |tree| {
            (tree.listing.skips.clone(), tree.listing.warnings().to_vec(), tree.watching())
        });
        Updated { store, work, skips, warnings, watching }
    }
}

impl Indexer {
    pub fn update(&self, job: &Job) -> Result<Updated> {
        let Job { location, monitor, options: Options { root, .. }, .. } = *job;
        root.read_dir().map_err(|cause| Error::Root { root: root.clone(), cause })?;
        if location.is_in_memory {
            return self.update_in_memory(job);
        } else if job.mode == Mode::Keep {
            let store = self.connect(job, None)?;
            if begin_read(&store, location)?.is_some() {
                return Ok(Updated::of(store, Work::default(), None));
            }
        }
        let mut slot = self.wait_for_tree(monitor)?;
        let (tree, store) = (Tree::of(&mut slot, job), self.connect(job, None)?);
        let surveyed = store.generation_in(FORMAT)?;
        tree.survey(job)?;
        if location.is_untidy()
            && let Ok(Some(lock)) = WriteLock::try_acquire(location)
        {
            tidy(&store, location, &lock);
        }
        if let Some(generation) = begin_read(&store, location)?
            && job.mode != Mode::Rebuild
            && job.scip.is_none()
            && tree.changes(&store)?.is_empty()
        {
            tree.agree(generation);
            return Ok(Updated::of(store, Work::default(), Some(tree)));
        }
        self.keep(store, location);

        let lock = acquire_lock(location, monitor)?;
        let mut store = self.connect(job, Some(&lock))?;
        let generation = store.generation_in(FORMAT)?;
        if generation != surveyed {
            // Another writer came first, and may have seen a later tree than the listing shows.
            tree.survey(job)?;
        }
        if generation.is_none() {
            store.start_log(location, &lock)?;
        }
        let written = location.logging(&lock, || {
            let is_fresh =
                job.mode == Mode::Rebuild || (generation.is_none() && !seed(&mut store, job));
            write(&mut store, tree, is_fresh, job)
        })?;
        if location.is_untidy() {
            tidy(&store, location, &lock);
        }
        let work = written?;
        tree.read.extend(&work.files);
        store.begin_read()?;
        tree.agree(store.generation()?);
        Ok(Updated::of(store, work, Some(tree)))
    }

    /// Replaces the index by a saved one, for the next update to start from. `false` if that has
    /// another format.
    pub fn start_from(&self, file: &Path, job: &Job) -> Result<bool> {
        let Some(saved) = saved::open(file)?.filter(|_| !job.location.is_in_memory) else {
            return Ok(false);
        };
        let lock = acquire_lock(job.location, job.monitor)?;
        let mut store = self.connect(job, Some(&lock))?;
        store.start_log(job.location, &lock)?;
        job.location.logging(&lock, || store.copy(&saved))??;
        tidy(&store, job.location, &lock);
        Ok(true)
    }

    /// The index is the idle connection, so the caller must give each back before it asks again.
    fn update_in_memory(&self, job: &Job) -> Result<Updated> {
        let (mut slot, kept) =
            (self.wait_for_tree(job.monitor)?, self.idle.lock().pop().filter(Store::is_in_memory));
        let (tree, is_fresh) =
            (Tree::of(&mut slot, job), kept.is_none() || job.mode == Mode::Rebuild);
        let (mut store, mut work) = (kept.map_or_else(Store::in_memory, Ok)?, Work::default());
        if is_fresh || job.mode != Mode::Keep {
            tree.survey(job)?;
            work = write(&mut store, tree, is_fresh, job)?;
            tree.read.extend(&work.files);
        }
        store.begin_read()?;
        Ok(Updated::of(store, work, Some(tree)))
    }

    /// For an index that cannot be written: updates a copy in memory. `None` if there is no index.
    pub fn update_copy(&self, job: &Job) -> Result<Option<Updated>> {
        let Some(stored) = open_to_read(job.location) else { return Ok(None) };
        let (mut store, mut slot) = (Store::in_memory()?, self.wait_for_tree(job.monitor)?);
        store.copy(&stored)?;
        let tree = Tree::of(&mut slot, job);
        tree.survey(job)?;
        let work = write(&mut store, tree, false, job)?;
        Ok(Some(Updated::of(store, work, Some(tree))))
    }

    /// The files that were indexed since the last call.
    pub fn take_read_files(&self) -> BTreeSet<FileId> {
        self.tree.lock().as_mut().map(|tree| std::mem::take(&mut tree.read)).unwrap_or_default()
    }

    /// Takes back a connection whose reading is done.
    pub fn keep(&self, mut store: Store, location: &Location) {
        if store.rest(location).is_ok() {
            let mut idle = self.idle.lock();
            idle.truncate(MAX_IDLE - 1);
            idle.push(store);
        }
    }

    fn wait_for_tree(&self, monitor: &dyn Monitor) -> Result<MutexGuard<'_, Option<Tree>>> {
        loop {
            if let Some(tree) = self.tree.try_lock_for(LOCK_POLL) {
                return Ok(tree);
            }
            report(monitor, Phase::Waiting, 0, 0)?;
        }
    }

    /// A connection to the file that is there now, which only GraphFlow has written.
    fn connect(&self, job: &Job, lock: Option<&WriteLock>) -> Result<Store> {
        let (location, idle) = (job.location, self.idle.lock().pop());
        match (location.seal(), lock) {
            (Seal::Broken, None) => {
                return self.connect(job, Some(&acquire_lock(location, job.monitor)?));
            }
            (Seal::Broken, Some(lock)) => {
                drop(idle);
                self.idle.lock().clear();
                let version = location.version();
                location.discard(version, lock)?;
                if version.is_some() {
                    tracing::warn!("the index was changed by another program; rebuilding it");
                }
            }
            _ => {
                if let Some(store) = idle.filter(|store| store.can_wake(location)) {
                    return Ok(store);
                }
                // The others are no newer.
                self.idle.lock().clear();
            }
        }
        Ok(Store::open(location)?)
    }
}

/// Returns the generation, if there is an index.
fn begin_read(store: &Store, location: &Location) -> Result<Option<i64>> {
    store.begin_read()?;
    let generation = store.generation_in(FORMAT)?;
    if !store.is_at(location) || (generation.is_some() && location.seal() == Seal::Missing) {
        return Err(Damaged("it was replaced".into()).into());
    }
    Ok(generation)
}

fn write(store: &mut Store, tree: &mut Tree, is_fresh: bool, job: &Job) -> Result<Work> {
    store.begin_write()?;
    let mut run = || {
        if is_fresh {
            store.reset(FORMAT)?;
        }
        let generation = store.generation()?;
        let earlier = tree.catalog.as_ref().filter(|(own, _)| *own == generation);
        let earlier = earlier.map(|(_, catalog)| &**catalog);
        let work = update::run(tree.changes(store)?, store, earlier, is_fresh, job)?;
        if let Some(catalog) = &work.catalog {
            tree.catalog = Some((store.generation()?, catalog.clone()));
        }
        store.commit()?;
        Ok(work)
    };
    run().inspect_err(|_| store.roll_back())
}

/// A log that cannot be emptied, on a full disk for one, still holds all that was committed.
fn tidy(store: &Store, location: &Location, lock: &WriteLock) {
    if let Err(error) = store.tidy(location, lock) {
        tracing::debug!("the log stays as it is: {error}");
    }
}

fn open_to_read(location: &Location) -> Option<Store> {
    let is_sound = matches!(location.seal(), Seal::Intact | Seal::Open);
    let store = is_sound.then(|| Store::open_to_read(location))?.ok()?;
    store.begin_read().ok()?;
    store.generation_in(FORMAT).ok()?.map(|_| store)
}

/// Starts a worktree's index as a copy of another's, so that only what differs is parsed.
fn seed(store: &mut Store, job: &Job) -> bool {
    let others = Repository::twins_of(&job.options.root).into_iter();
    let mut others: Vec<_> = others
        .filter(|_| job.location.is_default)
        .map(|root| Location::default_in(&root))
        .collect();
    others.sort_by_cached_key(|other| std::cmp::Reverse(other.version()));
    others.iter().find_map(open_to_read).is_some_and(|other| store.copy(&other).is_ok())
}

pub fn acquire_lock(location: &Location, monitor: &dyn Monitor) -> Result<WriteLock> {
    let mut to_mention = Some(Instant::now());
    loop {
        if to_mention.take_if(|since| since.elapsed() > LONG_WAIT).is_some() {
            tracing::warn!(
                "waiting for another process that is writing {}; if it is suspended, resume or end it",
                location.file.display()
            );
        }
        if let Some(lock) = WriteLock::try_acquire(location)? {
            return Ok(lock);
        }
        report(monitor, Phase::Waiting, 0, 0)?;
        std::thread::sleep(LOCK_POLL);
    }
}
