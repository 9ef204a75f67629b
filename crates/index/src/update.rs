//! The pipeline: list, read what changed, then resolve what those changes can reach.

use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use graphflow_graph::{EdgeKind, FileId, NodeId, OpenUse};
use graphflow_resolve::{Resolution, Surface, published_keys};
use graphflow_store::{Derived, Known, Location, Store, WriteLock};
use graphflow_syntax::{Facts, Language};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::changes::{Changes, Suspect, settled_stamp};
use crate::project::StoredProject;
use crate::read::{Outcome, read};
use crate::walk::{Listing, walk};
use crate::{Monitor, Options, Phase, Reason, Result, Skip, contained, report};

const FORMAT: i32 = include!(concat!(env!("OUT_DIR"), "/format"));
/// Files are worked on in batches of this many, so that only a few are in memory at once.
const BATCH: usize = 64;
/// Changes whenever any key does. A file that failed to resolve depends on it.
const ANY_KEY: u32 = 0;
const LOCK_POLL: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Refresh,
    Rebuild,
}

/// An index that is up to date, and what it took to get there.
pub struct Updated {
    /// In a read transaction, which sees every write that finished before the update began.
    pub store: Store,
    pub parsed_files: usize,
    pub removed_files: usize,
    pub resolved_files: usize,
    /// What the walk passed over. The store has the files that were rejected for their content.
    pub skips: Vec<Skip>,
    pub warnings: Vec<String>,
}

pub fn update(
    options: &Options,
    location: &Location,
    mode: Mode,
    monitor: &dyn Monitor,
) -> Result<Updated> {
    let started = Instant::now();
    let list = || walk(options, &location.files(), monitor);
    let store = Store::open(location)?;
    let mut listing = list()?;
    store.begin_read()?;
    let seen = store.generation_in(FORMAT)?;
    if mode == Mode::Refresh
        && seen.is_some()
        && Changes::between(&listing.files, store.known_files()?).is_empty()
    {
        return Ok(Update::new(store, false).finish(listing));
    }
    drop(store);

    let lock = acquire_lock(location, monitor)?;
    let store = Store::open(location)?;
    store.begin_write(&lock)?;
    let generation = store.generation_in(FORMAT)?;
    if generation != seen {
        // Another writer came first, and may have seen a later tree than the listing shows.
        listing = list()?;
    }
    let mut update = Update::new(store, mode == Mode::Rebuild || generation.is_none());
    if update.is_fresh {
        update.store.reset(FORMAT)?;
    }
    let changes = Changes::between(&listing.files, update.store.known_files()?);
    update.apply(changes, options, monitor)?;
    let parsed = started.elapsed();
    update.resolve(monitor)?;
    let resolving = started.elapsed() - parsed;
    update.store.commit()?;
    tracing::debug!(
        "updated in {:.0?}, of which {resolving:.0?} to resolve and store edges",
        started.elapsed()
    );
    update.store.begin_read()?;
    Ok(update.finish(listing))
}

pub fn acquire_lock(location: &Location, monitor: &dyn Monitor) -> Result<WriteLock> {
    loop {
        if let Some(lock) = WriteLock::try_acquire(location)? {
            return Ok(lock);
        }
        report(monitor, Phase::Waiting, 0, 0)?;
        std::thread::sleep(LOCK_POLL);
    }
}

struct Update {
    store: Store,
    /// Whether the index started empty, so that nothing can depend on what is added.
    is_fresh: bool,
    parsed: Vec<FileId>,
    removed_files: usize,
    resolved_files: usize,
    has_other_paths: bool,
    changed_keys: FxHashSet<u32>,
}

impl Update {
    fn new(store: Store, is_fresh: bool) -> Self {
        Update {
            store,
            is_fresh,
            parsed: Vec::new(),
            removed_files: 0,
            resolved_files: 0,
            has_other_paths: false,
            changed_keys: FxHashSet::default(),
        }
    }

    fn finish(self, Listing { skips, warnings, .. }: Listing) -> Updated {
        let Update { store, parsed, removed_files, resolved_files, .. } = self;
        Updated {
            store,
            parsed_files: parsed.len(),
            removed_files,
            resolved_files,
            skips,
            warnings,
        }
    }

    fn apply(
        &mut self,
        Changes { suspects, removed }: Changes,
        options: &Options,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        for (path, known) in &removed {
            self.forget(path, known, &Surface::default())?;
            self.removed_files += usize::from(known.outcome.is_ok());
        }
        self.has_other_paths = !removed.is_empty();
        let (with_surface, mut done) = (!self.is_fresh, 0);
        let prepare = |suspect: &Suspect| {
            (settled_stamp(suspect.entry), read(&options.root, suspect, with_surface))
        };
        pipeline(&suspects, prepare, |suspect, (stamp, outcome)| {
            self.write(suspect, stamp, outcome)?;
            done += 1;
            report(monitor, Phase::Parsing, done, suspects.len())
        })?;
        if self.has_other_paths {
            self.store.update_modules()?;
        }
        Ok(())
    }

    /// Removes what is known of a file, whose surface is now `surface`. Returns the id that it had.
    fn forget(&mut self, path: &str, known: &Known, surface: &Surface) -> Result<Option<FileId>> {
        let Ok((id, _)) = known.outcome else {
            self.store.remove_rejected(path)?;
            return Ok(None);
        };
        let facts: Facts = Store::decode(&self.store.encoded_facts(id)?)?;
        self.note_changes(&Surface::of(path, &facts), surface);
        self.store.remove_file(id, published_keys(path, &facts).into_iter().map(|key| key.0))?;
        Ok(Some(id))
    }

    fn note_changes(&mut self, old: &Surface, new: &Surface) {
        self.changed_keys.extend(old.changes(new).map(|key| key.short()));
    }

    fn write(
        &mut self,
        Suspect { entry, known }: &Suspect,
        stamp: Option<i64>,
        outcome: Outcome,
    ) -> Result<()> {
        let mut forget = |surface| {
            known.as_ref().map_or(Ok(None), |known| self.forget(&entry.path, known, surface))
        };
        match (&outcome, known) {
            (Outcome::Unchanged, Some(Known { outcome: Ok((id, _)), .. })) => {
                self.store.restamp(*id, stamp)?
            }
            (Outcome::Unchanged, _) => {}
            (Outcome::Rejected(reason), _) => {
                let was_indexed = forget(&Surface::default())?.is_some();
                self.removed_files += usize::from(was_indexed);
                self.has_other_paths |= was_indexed;
                // A failure to read may pass without the file changing.
                let stamp = stamp.filter(|_| *reason != Reason::Unreadable);
                self.store.add_rejected(&entry.path, stamp, &reason.to_string())?;
            }
            (Outcome::Read(content), _) => {
                let old_id = forget(&content.surface)?;
                if old_id.is_none() {
                    self.has_other_paths = true;
                    self.note_changes(&Surface::default(), &content.surface);
                }
                let id = self.store.add_file(old_id, &entry.path, stamp, &content.file)?;
                let mentions = content.mentions.iter().map(|mention| OpenUse {
                    source: NodeId::new(id, mention.section),
                    kind: EdgeKind::Mentions,
                    line: mention.line,
                    name: mention.name.clone(),
                });
                self.store.add_open_uses(id, &mentions.collect::<Vec<_>>())?;
                self.parsed.push(id);
            }
        }
        Ok(())
    }

    fn resolve(&mut self, monitor: &dyn Monitor) -> Result<()> {
        self.changed_keys.extend((!self.changed_keys.is_empty()).then_some(ANY_KEY));
        let dependents = self.store.dependents(&self.changed_keys)?;
        for &file in &dependents {
            self.store.remove_derived(file)?;
        }
        let catalog = self.store.catalog()?;
        let mut files = [dependents, self.parsed.clone()].concat();
        files.retain(|&file| {
            catalog.get(file).is_ok_and(|file| {
                Language::of(&file.path).is_some_and(|language| language.family.is_some())
            })
        });
        files.sort_unstable();
        self.resolved_files = files.len();
        let (project, mut done) = (StoredProject::new(&catalog, &mut self.store), 0);
        let failed = || Resolution {
            warnings: vec!["GraphFlow failed to resolve it".to_owned()],
            lookups: vec![ANY_KEY],
            ..Resolution::default()
        };
        let resolve = |&file: &FileId| {
            contained(|| graphflow_resolve::resolve(&project, file)).unwrap_or_else(failed)
        };
        pipeline(&files, resolve, |&file, found| {
            project.check()?;
            let (edges, open_uses, warnings, lookups) =
                (&found.edges, &found.open_uses, &found.warnings, &found.lookups);
            project.store().add_derived(
                file,
                &Derived { edges, open_uses, tally: found.tally, warnings, lookups },
            )?;
            done += 1;
            report(monitor, Phase::Resolving, done, files.len())
        })
    }
}

/// Runs `work` on all cores, while this thread hands the results to `write` in order.
fn pipeline<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut write: impl FnMut(&T, R) -> Result<()>,
) -> Result<()> {
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(2);
        let work = &work;
        scope.spawn(move || {
            items.chunks(BATCH).try_for_each(|batch| {
                sender.send(batch.par_iter().with_max_len(1).map(work).collect::<Vec<R>>()).ok()
            })
        });
        items
            .iter()
            .zip(receiver.into_iter().flatten())
            .try_for_each(|(item, result)| write(item, result))
    })
}
