//! The pipeline: read what changed, then resolve what those changes can reach.

use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::Instant;

use graphflow_graph::{EdgeKind, FileId, NodeId, OpenUse};
use graphflow_monitor::Phase;
use graphflow_resolve::{Resolution, Surface, published_keys};
use graphflow_store::{Catalog, Derived, Known, Store};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::changes::{Changes, DirtyFile};
use crate::parsed::ParsedFile;
use crate::project::StoredProject;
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

/// Applies `changes` within a write. If the index `is_fresh`, nothing can depend on what is added.
/// `earlier` is its catalog, if that is at hand.
pub(crate) fn run(
    changes: Changes,
    store: &mut Store,
    earlier: Option<&Catalog>,
    is_fresh: bool,
    job: &Job,
) -> Result<Work> {
    let (started, mut update) = (Instant::now(), Update::default());
    update.apply(&changes, store, is_fresh, job)?;
    update.work.files.clone_from(&update.added);
    let reading = started.elapsed();
    let (proven, report) =
        job.scip.map(|file| scip::import(store, &job.options.root, file)).transpose()?.unzip();
    update.work.scip = report;
    if update.work.read + update.work.removed > 0 || proven.is_some() {
        let catalog = match earlier {
            Some(earlier) => store.catalog_after(earlier, &changes.paths().collect())?,
            None => store.catalog()?,
        };
        update.resolve(store, &catalog, proven.unwrap_or_default(), job)?;
        update.work.catalog = Some(Arc::new(catalog));
        store.trim_retired()?;
        store.next_generation()?;
    }
    tracing::debug!("read in {reading:.0?}, resolved in {:.0?}", started.elapsed() - reading);
    Ok(update.work)
}

#[derive(Default)]
struct Update {
    work: Work,
    added: Vec<FileId>,
    changed_keys: FxHashSet<u32>,
}

impl Update {
    fn apply(
        &mut self,
        Changes { dirty_files, removed }: &Changes,
        store: &mut Store,
        is_fresh: bool,
        job: &Job,
    ) -> Result<()> {
        for (path, known) in removed {
            self.remove(store, path, known)?;
        }
        let (store, mut done) = (Mutex::new(store), 0);
        let revive = |path: &str, hash| ParsedFile::revive(&store.lock(), path, hash);
        let prepare = |dirty: &DirtyFile| {
            let stamp = dirty.entry.stamp.if_settled();
            (stamp, read(job.options, dirty, (!is_fresh).then_some(&revive)))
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

        Ok(())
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
                store.add_open_uses(id, &mentions.collect::<Vec<_>>())?;
                self.added.push(id);
                self.work.read += 1;
                self.work.reused += usize::from(content.is_reused);
            }
        }
        Ok(())
    }

    /// Also resolves the `others` again.
    fn resolve(
        &mut self,
        store: &mut Store,
        catalog: &Catalog,
        others: Vec<FileId>,
        job: &Job,
    ) -> Result<()> {
        let Job { options, monitor, .. } = *job;
        self.changed_keys.extend((!self.changed_keys.is_empty()).then_some(ANY_KEY));
        let (mut dependents, added) = (
            [store.dependents(&self.changed_keys)?, others].concat(),
            FxHashSet::from_iter(&self.added),
        );
        dependents.retain(|file| !added.contains(file));
        for &file in &dependents {
            store.remove_derived(file)?;
        }
        let proven = FxHashSet::from_iter(store.proven_files()?);
        let mut files = [dependents, self.added.clone()].concat();
        files.retain(|&file| catalog.get(file).is_ok_and(|file| file.language.family().is_some()));
        files.sort_unstable();
        files.dedup();
        let failed = || Resolution {
            warnings: vec!["GraphFlow failed to resolve it".to_owned()],
            lookups: vec![ANY_KEY],
            ..Resolution::default()
        };
        for some in files.chunks(RESOLVED_TOGETHER) {
            let project = StoredProject::new(catalog, options, store, some.len() > FEW_FILES);
            let resolve = |&file: &FileId| {
                let uses = if proven.contains(&file) { project.proven(file) } else { Vec::new() };
                contained(|| graphflow_resolve::resolve(&project, file, &uses))
                    .unwrap_or_else(failed)
            };
            pipeline(some, resolve, |&file, found| {
                project.check()?;
                let (edges, open_uses, warnings, lookups) =
                    (&found.edges, &found.open_uses, &found.warnings, &found.lookups);
                project.store().add_derived(
                    file,
                    &Derived {
                        edges,
                        open_uses,
                        tally: found.tally,
                        unresolved_imports: &found.unresolved_imports,
                        warnings,
                        lookups,
                    },
                )?;
                self.work.resolved += 1;
                report(monitor, Phase::Resolving, self.work.resolved, files.len())
            })?;
            store.batch_lookups()?;
        }
        Ok(())
    }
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
