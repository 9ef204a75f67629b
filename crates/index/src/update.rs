//! The pipeline: read what changed, then resolve what those changes can reach.

use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use graphflow_graph::{EdgeKind, FileId, NodeId, OpenUse};
use graphflow_monitor::Phase;
use graphflow_resolve::{Resolution, Surface, published_keys};
use graphflow_store::{Catalog, Density, Derived, EncodedEdges, Known, Store};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::changes::{Changes, DirtyFile};
use crate::parsed::ParsedFile;
use crate::project::{RecentFacts, StoredProject};
use crate::read::{Outcome, read};
use crate::{Job, Reason, Result, ScipReport, contained, report, scip};

/// How many files' results may be in memory before they are written.
const MAX_WAITING: usize = 128;
/// The facts that resolving loaded are dropped after this many files.
const RESOLVED_TOGETHER: usize = 4_096;
/// Changes whenever any key does. A file that failed to resolve depends on it.
const ANY_KEY: u32 = 0;
/// An update of no more files than this keeps their text, and prepares nothing for bulk.
const FEW_FILES: usize = 32;

/// How many files an update dealt with.
#[derive(Default)]
pub struct Work {
    pub read: usize,
    /// Those of `read` whose content had been parsed before.
    pub reused: usize,
    /// Those of `read` that were indexed.
    pub files: Vec<FileId>,
    pub removed: usize,
    pub resolved: usize,
    pub scip: Option<ScipReport>,
    /// The new one, if the update needed it.
    pub catalog: Option<Arc<Catalog>>,
    /// By path. A file that is being written all the time can be quoted only from here.
    pub texts: FxHashMap<String, String>,
}

impl Work {
    pub(crate) fn is_bulk(&self) -> bool {
        self.read + self.removed + self.resolved > FEW_FILES
    }
}

/// Applies `changes` within a write. `earlier` is the index's catalog, if that is at hand.
pub(crate) fn run(
    changes: Changes,
    store: &mut Store,
    earlier: Option<&Catalog>,
    recent: &mut RecentFacts,
    job: &Job,
) -> Result<Work> {
    let mut update = Update::default();
    let proven = update.read(&changes, store, false, job)?;
    let Update { mut work, mut changed_keys } = update;
    if work.read + work.removed == 0 && work.scip.is_none() {
        return Ok(work);
    }
    let catalog = match earlier {
        Some(earlier) => store.catalog_after(earlier, &changes.paths().collect())?,
        None => store.catalog()?,
    };
    changed_keys.extend((!changed_keys.is_empty()).then_some(ANY_KEY));
    let mut dependents = [store.dependents(&changed_keys)?, proven].concat();
    let added = FxHashSet::from_iter(&work.files);
    dependents.retain(|file| !added.contains(file));
    dependents.iter().try_for_each(|&file| store.remove_derived(file))?;
    work.resolved =
        resolve([dependents, work.files.clone()].concat(), store, &catalog, recent, job)?;
    work.catalog = Some(Arc::new(catalog));
    store.trim_retired()?;
    store.next_generation()?;
    Ok(work)
}

/// Reads every file into a store that has none yet.
pub(crate) fn read_all(files: Changes, store: &mut Store, job: &Job) -> Result<Work> {
    let mut update = Update::default();
    update.read(&files, store, true, job)?;
    Ok(update.work)
}

/// Resolves every file of a store that has no edges yet.
pub(crate) fn resolve_all(store: &mut Store, work: &mut Work, job: &Job) -> Result<()> {
    let catalog = store.catalog()?;
    let files = catalog.files.iter().map(|file| file.id).collect();
    work.resolved = resolve(files, store, &catalog, &mut RecentFacts::default(), job)?;
    work.catalog = Some(Arc::new(catalog));
    Ok(())
}

#[derive(Default)]
struct Update {
    work: Work,
    changed_keys: FxHashSet<u32>,
}

impl Update {
    /// If the store `is_fresh`, nothing can depend on what is added. Returns the files of which
    /// the job's SCIP index has changed what is proven.
    fn read(
        &mut self,
        Changes { dirty_files, removed }: &Changes,
        store: &mut Store,
        is_fresh: bool,
        job: &Job,
    ) -> Result<Vec<FileId>> {
        for (path, known) in removed {
            self.remove(store, path, known)?;
        }
        let (store, mut done) = (Mutex::new(store), 0);
        let density = Density::for_files(dirty_files.len());
        let revive = |path: &str, hash| ParsedFile::revive(&store.lock(), path, hash);
        let prepare = |dirty: &DirtyFile| {
            let stamp = dirty.entry.stamp.if_settled();
            (stamp, read(job.options, dirty, density, (!is_fresh).then_some(&revive)))
        };
        pipeline(dirty_files, prepare, |dirty, (stamp, outcome)| {
            if let Outcome::Read(content) = &outcome
                && dirty_files.len() <= FEW_FILES
            {
                self.work.texts.insert(dirty.entry.path.clone(), content.text.clone());
            }
            self.write(&store.lock(), dirty, stamp, outcome)?;
            done += 1;
            report(job.monitor, Phase::Parsing, done, dirty_files.len())
        })?;
        let store = store.into_inner();
        store.flush()?;
        let imported = job.scip.map(|file| scip::import(store, &job.options.root, file));
        let (proven, report) = imported.transpose()?.unzip();
        self.work.scip = report;
        Ok(proven.unwrap_or_default())
    }

    fn remove(&mut self, store: &Store, path: &str, known: &Known) -> Result<()> {
        if self.forget(store, path, known, &Surface::default())?.is_some() {
            self.work.removed += 1;
        }
        Ok(())
    }

    /// Removes what is known of a file, whose surface is now `surface`. Returns the id that it had.
    fn forget(
        &mut self,
        store: &Store,
        path: &str,
        known: &Known,
        surface: &Surface,
    ) -> Result<Option<FileId>> {
        let Ok((id, hash)) = known.outcome else {
            store.remove_rejected(path)?;
            return Ok(None);
        };
        let facts = ParsedFile::retire(store, id, path, hash)?.facts;
        self.note_changes(&Surface::of(path, &facts), surface);
        store.remove_file(id, published_keys(path, &facts).into_iter().map(|key| key.0))?;
        Ok(Some(id))
    }

    fn note_changes(&mut self, old: &Surface, new: &Surface) {
        self.changed_keys.extend(old.changes(new).map(|key| key.short()));
    }

    fn write(
        &mut self,
        store: &Store,
        DirtyFile { entry, known }: &DirtyFile,
        stamp: Option<i64>,
        outcome: Outcome,
    ) -> Result<()> {
        match (outcome, known) {
            (Outcome::Unchanged, Some(Known { outcome: Ok((id, _)), .. })) => {
                store.restamp(*id, stamp)?
            }
            (Outcome::Unchanged, _) => {}
            (Outcome::Rejected(reason), _) => {
                known.iter().try_for_each(|known| self.remove(store, &entry.path, known))?;
                // A failure to read may pass without the file changing.
                let stamp = stamp.filter(|_| reason != Reason::Unreadable);
                store.add_rejected(&entry.path, stamp, &reason.to_string())?;
            }
            (Outcome::Read(content), _) => {
                let forget = |known| self.forget(store, &entry.path, known, &content.surface);
                let old_id = known.as_ref().map_or(Ok(None), forget)?;
                if old_id.is_none() {
                    self.note_changes(&Surface::default(), &content.surface);
                }
                let id = store.add_file(old_id, &entry.path, stamp, &content.file)?;
                let mentions = content.mentions.into_iter().map(|mention| OpenUse {
                    source: NodeId::new(id, mention.section),
                    kind: EdgeKind::Mentions,
                    line: mention.line,
                    name: mention.name,
                });
                store.add_mentions(id, &mentions.collect::<Vec<_>>())?;
                self.work.files.push(id);
                self.work.read += 1;
                self.work.reused += usize::from(content.is_reused);
            }
        }
        Ok(())
    }
}

/// Returns how many of `files` are code.
fn resolve(
    mut files: Vec<FileId>,
    store: &mut Store,
    catalog: &Catalog,
    recent: &mut RecentFacts,
    job: &Job,
) -> Result<usize> {
    let (proven, mut done) = (FxHashSet::from_iter(store.proven_files()?), 0);
    files.retain(|&file| catalog.get(file).is_ok_and(|file| file.language.family().is_some()));
    files.sort_unstable();
    files.dedup();
    let failed = || Resolution {
        warnings: vec!["GraphFlow failed to resolve it".to_owned()],
        lookups: vec![ANY_KEY],
        ..Resolution::default()
    };
    for some in files.chunks(RESOLVED_TOGETHER) {
        let is_bulk = some.len() > FEW_FILES;
        let project = StoredProject::new(catalog, job.options, store, recent, is_bulk);
        let resolve = |&file: &FileId| {
            let uses = if proven.contains(&file) { project.proven(file) } else { Vec::new() };
            let Resolution { edges, open_uses, tally, unresolved_imports, warnings, lookups } =
                contained(|| graphflow_resolve::resolve(&project, file, &uses))
                    .unwrap_or_else(failed);
            let edges = EncodedEdges::of(file, &edges);
            Derived { edges, open_uses, tally, unresolved_imports, warnings, lookups }
        };
        pipeline(some, resolve, |&file, derived| {
            project.check()?;
            project.store().add_derived(file, &derived)?;
            done += 1;
            report(job.monitor, Phase::Resolving, done, files.len())
        })?;
        if !is_bulk {
            *recent = project.into_facts();
        }
    }
    store.flush()?;
    Ok(done)
}

/// Runs `work` on all cores, while this thread hands the results to `write` as they come.
fn pipeline<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut write: impl FnMut(&T, R) -> Result<()>,
) -> Result<()> {
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(MAX_WAITING);
        let work = &work;
        scope.spawn(move || {
            // A bridge takes the items in order, which keeps the rows of each table nearly so.
            items.iter().par_bridge().try_for_each(|item| sender.send((item, work(item))).ok())
        });
        receiver.into_iter().try_for_each(|(item, result)| write(item, result))
    })
}
