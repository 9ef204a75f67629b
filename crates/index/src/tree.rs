//! The files on disk, as a process knows them from one question to the next.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use graphflow_graph::FileId;
use graphflow_store::{Catalog, Location, Store};

use crate::changes::Changes;
use crate::project::RecentFacts;
use crate::walk::{Listing, walk};
use crate::watch::{self, Touched, Watcher};
use crate::{Job, Mode, Options, Result, Watching};

pub(crate) struct Tree {
    options: Options,
    location: Location,
    pub listing: Listing,
    /// Whether the listing is whole, and the watcher has every change since.
    is_followed: bool,
    watcher: Option<Watcher>,
    /// The files that were indexed from it, until they are asked for.
    pub read: BTreeSet<FileId>,
    /// The last one that an update made, with its generation.
    pub catalog: Option<(i64, Arc<Catalog>)>,
    pub facts: RecentFacts,
    problem: Option<Problem>,
    /// A generation of the index, and the only paths in which that can differ from the listing.
    agreed: Option<(i64, BTreeSet<String>)>,
}

struct Problem {
    cause: String,
    /// A watcher that failed on the way through the tree is too costly to try again.
    is_final: bool,
}

impl Tree {
    /// The tree in `slot`, if that is the job's. Otherwise a new one takes its place.
    pub fn of<'t>(slot: &'t mut Option<Tree>, job: &Job) -> &'t mut Tree {
        slot.take_if(|tree| tree.options != *job.options || tree.location != *job.location);
        slot.get_or_insert_with(|| Tree {
            options: job.options.clone(),
            location: job.location.clone(),
            listing: Listing::default(),
            is_followed: false,
            watcher: None,
            read: BTreeSet::new(),
            catalog: None,
            facts: RecentFacts::default(),
            problem: None,
            agreed: None,
        })
    }

    /// Makes the listing show every write that has finished.
    pub fn survey(&mut self, job: &Job) -> Result<()> {
        let was_followed = std::mem::take(&mut self.is_followed) && job.mode == Mode::Follow;
        match self.watcher.as_mut().filter(|_| job.on_change.is_some()).map(Watcher::take) {
            Some(Touched::Only(paths)) if was_followed => {
                if let Some(revised) = self.listing.revise(&paths) {
                    self.agreed.iter_mut().for_each(|(_, paths)| paths.extend(revised.clone()));
                    self.is_followed = true;
                    return Ok(());
                }
            }
            Some(Touched::Only(_) | Touched::Anything) => {}
            Some(Touched::Lost) | None => self.watcher = None,
        }
        if let (None, Some(on_change)) = (&self.watcher, job.on_change) {
            self.start_watcher(on_change);
        }
        self.sweep(job)
    }

    fn start_watcher(&mut self, on_change: &SyncSender<()>) {
        if self.problem.as_ref().is_some_and(|problem| problem.is_final) {
            return;
        }
        let start = || {
            let started = Watcher::start(&self.options.root, &self.location, on_change.clone());
            let mut watcher = started.map_err(|error| watch::describe(&error))?;
            match watcher.take() {
                Touched::Lost => Err("no marker can be written beside the index".to_owned()),
                _ => Ok(watcher),
            }
        };
        // On a busy machine, the first marker can be late.
        let started = start().or_else(|_| start());
        (self.watcher, self.problem) = match started {
            Ok(watcher) => (Some(watcher), None),
            Err(cause) => (None, Some(Problem { cause, is_final: false })),
        };
    }

    fn sweep(&mut self, job: &Job) -> Result<()> {
        self.agreed = None;
        self.listing = walk(&self.options, self.location.files(), job.monitor, |folder| {
            if let Some(Err(error)) = self.watcher.as_mut().map(|watcher| watcher.add(folder)) {
                self.problem = Some(Problem { cause: watch::describe(&error), is_final: true });
                self.watcher = None;
            }
        })?;
        if let Some(watcher) = &mut self.watcher {
            watcher.retain(|folder| self.listing.has_folder(folder));
            self.is_followed = true;
        }
        Ok(())
    }

    /// Where the listing and `store` may differ.
    pub fn changes(&self, store: &Store) -> Result<Changes<'_>> {
        let files = &self.listing.files;
        Ok(match &self.agreed {
            Some((generation, paths)) if *generation == store.generation()? => {
                let listed = paths.iter().filter_map(|path| files.get(path));
                Changes::between(listed, store.known_among(paths)?)
            }
            _ => Changes::between(files.values(), store.known_files()?),
        })
    }

    /// Every file, for an index that has none.
    pub fn all_files(&self) -> Changes<'_> {
        Changes::between(self.listing.files.values(), Default::default())
    }

    /// Notes that this generation of the index equals the listing.
    pub fn agree(&mut self, generation: i64) {
        self.agreed = Some((generation, BTreeSet::new()));
    }

    pub fn watching(&self) -> Watching {
        match (&self.watcher, &self.problem) {
            (Some(watcher), _) => Watching::On { folders: watcher.folder_count() },
            (None, Some(problem)) => Watching::Failed { cause: problem.cause.clone() },
            (None, None) => Watching::Off,
        }
    }
}
