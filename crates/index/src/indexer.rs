//! Brings an index up to date beside any number of other readers and writers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use graphflow_graph::FileId;
use graphflow_monitor::{Monitor, Phase};
use graphflow_store::Error::Damaged;
use graphflow_store::{Location, Seal, Store, WriteLock};
use parking_lot::{Mutex, MutexGuard};

use crate::tree::Tree;
use crate::update::Work;
use crate::writer::{Writer, apply_changes, build_in_memory, open_to_read};
use crate::{Edges, Error, Job, Mode, Options, Reason, Result, Watching, report, saved, walk};

pub const FORMAT: i32 =
    include!(concat!(env!("OUT_DIR"), "/format")) ^ graphflow_syntax::OPTIONAL_GRAMMARS;
const READERS_WAIT: Duration = Duration::from_secs(5);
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

    /// Begins to read what was just written from `tree`.
    fn after(store: Store, work: Work, tree: &mut Tree) -> Result<Updated> {
        store.begin_read(FORMAT)?;
        let generation = store.generation()?;
        tree.read.extend(&work.files);
        tree.agree(generation);
        if let Some(catalog) = &work.catalog {
            tree.catalog = Some((generation, catalog.clone()));
        }
        Ok(Updated::of(store, work, Some(tree)))
    }

    /// `false` while a large first index is being resolved, if the job allowed that.
    pub fn has_edges(&self) -> bool {
        self.store.unresolved_layer().is_none()
    }
}

impl Indexer {
    pub fn update(&self, job: &Job) -> Result<Updated> {
        let Job { location, monitor, options: Options { root, .. }, .. } = *job;
        root.read_dir().map_err(|cause| Error::Root { root: root.clone(), cause })?;
        if location.is_in_memory {
            return self.update_in_memory(job);
        } else if job.edges != Edges::Needed
            && let Some(early) = self.without_edges(job)?
        {
            return Ok(early);
        } else if let Some(current) = self.as_it_is(job)? {
            return Ok(current);
        }
        let (mut slot, started) = (self.wait_for_tree(monitor)?, SystemTime::now());
        let (tree, store) = (Tree::of(&mut slot, job), self.connect(job, None)?);
        let surveyed = store.generation_in(FORMAT)?;
        tree.survey(job)?;
        if location.is_untidy()
            && let Ok(Some(lock)) = WriteLock::try_acquire(location)
        {
            tidy(&store, location, &lock);
        }
        if let Some(generation) = begin_read(&store, location)?
            && store.unresolved_layer().is_none()
            && job.mode != Mode::Rebuild
            && job.scip.is_none()
            && tree.changes(&store)?.is_empty()
        {
            tree.agree(generation);
            if job.mode == Mode::Follow && job.on_change.is_none() {
                tree.listing.record(job, generation, started);
            }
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
        let written = location
            .logging(&lock, || Writer { store: &mut store, lock: &lock, job }.update(tree))?;
        if location.is_untidy() || written.as_ref().is_ok_and(Work::is_bulk) {
            tidy(&store, location, &lock);
        }
        Updated::after(store, written?, tree)
    }

    /// The index, if the job takes it as it is, or if the last command's walk still holds.
    fn as_it_is(&self, job: &Job) -> Result<Option<Updated>> {
        let may_recall =
            job.mode == Mode::Follow && job.on_change.is_none() && !job.location.is_untidy();
        if job.mode != Mode::Keep && !may_recall {
            return Ok(None);
        }
        let store = self.connect(job, None)?;
        let skips = match begin_read(&store, job.location)?
            .filter(|_| store.unresolved_layer().is_none())
        {
            Some(generation) if may_recall => walk::recall(job, generation),
            whole => whole.map(|_| BTreeMap::new()),
        };
        let Some(skips) = skips else {
            self.keep(store, job.location);
            return Ok(None);
        };
        Ok(Some(Updated { skips: Arc::new(skips), ..Updated::of(store, Work::default(), None) }))
    }

    /// The text of a first index whose edges are still to come, if the files have not changed since.
    /// It waits for a writer that is reading them.
    fn without_edges(&self, job: &Job) -> Result<Option<Updated>> {
        let location = job.location;
        let is_busy =
            || self.tree.is_locked() || matches!(WriteLock::try_acquire(location), Ok(None));
        loop {
            let store = self.connect(job, None)?;
            let exists = begin_read(&store, location)?.is_some();
            if store.unresolved_layer().is_some() && (job.edges == Edges::Deferred || is_busy()) {
                // The writer may be this process, and hold its tree.
                let (mut slot, job) = (None, &Job { on_change: None, ..*job });
                let tree = Tree::of(&mut slot, job);
                tree.survey(job)?;
                let is_current = tree.changes(&store)?.is_empty();
                return Ok(is_current.then(|| Updated::of(store, Work::default(), Some(tree))));
            }
            self.keep(store, location);
            if exists || !is_busy() {
                return Ok(None);
            }
            report(job.monitor, Phase::Waiting, 0, 0)?;
            std::thread::sleep(LOCK_POLL);
        }
    }

    /// Replaces the index by a saved one, for the next update to start from. `false` if that has
    /// another format.
    pub fn start_from(&self, file: &Path, job: &Job) -> Result<bool> {
        if !saved::is_usable(file)? || job.location.is_in_memory {
            return Ok(false);
        }
        let lock = acquire_lock(job.location, job.monitor)?;
        let mut store = self.connect(job, Some(&lock))?;
        store.start_log(job.location, &lock)?;
        job.location
            .logging(&lock, || Writer { store: &mut store, lock: &lock, job }.start_from(file))??;
        tidy(&store, job.location, &lock);
        Ok(true)
    }

    /// The index is the idle connection, so the caller must give each back before it asks again.
    fn update_in_memory(&self, job: &Job) -> Result<Updated> {
        let (mut slot, kept) =
            (self.wait_for_tree(job.monitor)?, self.idle.lock().pop().filter(Store::is_in_memory));
        let (tree, is_fresh) =
            (Tree::of(&mut slot, job), kept.is_none() || job.mode == Mode::Rebuild);
        let mut store = kept.map_or_else(Store::in_memory, Ok)?;
        if !is_fresh && job.mode == Mode::Keep {
            store.begin_read(FORMAT)?;
            return Ok(Updated::of(store, Work::default(), Some(tree)));
        }
        tree.survey(job)?;
        let work = match is_fresh {
            true => build_in_memory(&mut store, tree, job)?,
            false => apply_changes(&mut store, tree, job)?,
        };
        Updated::after(store, work, tree)
    }

    /// For an index that cannot be written: updates a copy in memory. `None` if there is no index.
    pub fn update_copy(&self, job: &Job) -> Result<Option<Updated>> {
        let Some(stored) = open_to_read(job.location) else { return Ok(None) };
        let (mut store, mut slot) = (Store::in_memory()?, self.wait_for_tree(job.monitor)?);
        store.copy(&stored)?;
        let tree = Tree::of(&mut slot, job);
        tree.survey(job)?;
        let work = apply_changes(&mut store, tree, job)?;
        Ok(Some(Updated::of(store, work, Some(tree))))
    }

    /// The files that were indexed since the last call.
    pub fn take_read_files(&self) -> BTreeSet<FileId> {
        self.tree.lock().as_mut().map(|tree| std::mem::take(&mut tree.read)).unwrap_or_default()
    }

    /// Drops the kept facts, and closes the idle connections. An index in memory is its connection, and stays.
    pub fn release(&self) {
        self.idle.lock().retain(Store::is_in_memory);
        if let Some(tree) = self.tree.try_lock().as_deref_mut().and_then(Option::as_mut) {
            tree.facts = Default::default();
        }
    }

    /// As [`Location::discard`]. Windows deletes no open file, so there it lets other readers finish.
    pub fn discard(
        &self,
        location: &Location,
        version: Option<SystemTime>,
        lock: &WriteLock,
    ) -> Result<()> {
        let started = Instant::now();
        loop {
            self.idle.lock().clear();
            match location.discard(version, lock) {
                Err(_) if cfg!(windows) && started.elapsed() < READERS_WAIT => {
                    std::thread::sleep(LOCK_POLL)
                }
                done => return Ok(done?),
            }
        }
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
                drop(idle);
                return self.connect(job, Some(&acquire_lock(location, job.monitor)?));
            }
            (Seal::Broken, Some(lock)) => {
                drop(idle);
                let version = location.version();
                self.discard(location, version, lock)?;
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
    let generation = store.begin_read(FORMAT)?;
    if !store.is_at(location) || (generation.is_some() && location.seal() == Seal::Missing) {
        return Err(Damaged("it was replaced".into()).into());
    }
    Ok(generation)
}

/// A log that cannot be emptied, on a full disk for one, still holds all that was committed.
fn tidy(store: &Store, location: &Location, lock: &WriteLock) {
    if let Err(error) = store.tidy(location, lock) {
        tracing::debug!("the log stays as it is: {error}");
    }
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
