//! Lists a tree as git would, and keeps the reason for everything that it passes over.

mod filter;
mod record;
mod rules;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use graphflow_monitor::{Monitor, Phase};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::stamp::Stamp;
use crate::{Options, Reason, Result, report};
use filter::{Folder, PathFilter, TELLING_NAMES, Verdict};
pub(crate) use record::recall;
use rules::{Notes, Rules};

/// Folders of version control, and GraphFlow's own.
pub(crate) const INTERNAL: [&str; 5] = [".git", ".hg", ".svn", ".jj", ".graphflow"];

pub(crate) struct Entry {
    pub path: String,
    pub stamp: Stamp,
    /// Whether an include pattern asks for it.
    pub is_forced: bool,
}

#[derive(Default)]
pub(crate) struct Listing {
    pub files: BTreeMap<String, Entry>,
    /// A folder's path ends in `/`.
    pub skips: Arc<BTreeMap<String, Reason>>,
    /// The folders that were read, with `None` for those that were then passed over.
    folders: FxHashMap<PathBuf, Option<Folder>>,
    /// The paths of the `.gitignore` files.
    rule_files: Vec<String>,
    filter: PathFilter,
    notes: Notes,
}

/// What one folder holds.
struct Contents {
    folder: Folder,
    verdicts: std::result::Result<Vec<Verdict>, Reason>,
    notes: Notes,
}

/// `own_files` are the index's, which may lie inside the root.
pub(crate) fn walk(
    options: &Options,
    own_files: Vec<PathBuf>,
    monitor: &dyn Monitor,
    mut before_reading: impl FnMut(&Path),
) -> Result<Listing> {
    let root = &options.root;

    let (mut all, mut files, mut skips) = (Listing::default(), Vec::new(), BTreeMap::new());
    all.filter = PathFilter::new(options, own_files, &mut all.notes);
    let mut level = vec![Folder::root(root, Rules::above(root, &mut all.notes))];
    while !level.is_empty() {
        all.notes.check()?;
        report(monitor, Phase::Scanning, files.len(), 0)?;
        level.iter().for_each(|folder| before_reading(&folder.place));
        let read = std::mem::take(&mut level).into_par_iter().map(|one| list(&all.filter, one));
        for Contents { folder, verdicts, notes } in read.collect::<Vec<_>>() {
            all.notes.extend(notes);
            all.rule_files
                .extend(folder.has_gitignore.then(|| format!("{}.gitignore", folder.prefix)));
            if let Err(reason) = verdicts {
                skips.insert(folder.prefix.clone(), reason);
            }
            all.folders.insert(folder.place.clone(), verdicts.is_ok().then_some(folder));
            for verdict in verdicts.into_iter().flatten() {
                match verdict {
                    Verdict::File(entry) => files.push((entry.path.clone(), entry)),
                    Verdict::Folder(inner) => level.push(inner),
                    Verdict::Skip(path, reason) => _ = skips.insert(path, reason),
                }
            }
        }
    }
    all.notes.check()?;
    Ok(Listing { files: files.into_iter().collect(), skips: Arc::new(skips), ..all })
}

fn list(filter: &PathFilter, mut folder: Folder) -> Contents {
    let mut notes = Notes::default();
    let entries = std::fs::read_dir(&folder.place)
        .and_then(Iterator::collect::<std::io::Result<Vec<DirEntry>>>);
    let verdicts = entries.map_err(|_| Reason::Unreadable).and_then(|entries| {
        let names = composed(&folder.place, entries.iter().map(DirEntry::file_name).collect());
        filter.enter(&mut folder, &names, &mut notes)?;
        let verdicts = entries.iter().zip(&names).filter_map(|(entry, name)| {
            filter.consider(&folder, name, entry.file_type().ok()?, || entry.metadata())
        });
        Ok(verdicts.collect())
    });
    Contents { folder, verdicts, notes }
}

/// Where a file answers to both forms of an accent, as on macOS, it goes by the one that people
/// type, and that git and ignore rules have.
fn composed(folder: &Path, mut names: Vec<OsString>) -> Vec<OsString> {
    if names.iter().all(|name| name.to_str().is_none_or(is_nfc)) {
        return names;
    }
    let listed = FxHashSet::from_iter(names.iter().cloned());
    for name in &mut names {
        let usual = OsString::from(name.to_string_lossy().nfc().collect::<String>());
        if !listed.contains(&usual) && folder.join(&usual).symlink_metadata().is_ok() {
            *name = usual;
        }
    }
    names
}

impl Listing {
    pub fn warnings(&self) -> &[String] {
        &self.notes.warnings
    }

    pub fn has_folder(&self, place: &Path) -> bool {
        self.folders.contains_key(place)
    }

    /// Looks again at `touched` alone, and returns their paths from the root.
    ///
    /// Returns `None` if a folder or a rule has changed, and the tree must be walked again.
    pub fn revise(&mut self, touched: &FxHashSet<PathBuf>) -> Option<Vec<String>> {
        if !self.notes.still_hold() {
            return None;
        }
        let mut revised = Vec::new();
        for place in touched {
            let name = place
                .file_name()?
                .to_str()
                .filter(|name| !name.contains(char::is_control) && is_nfc(name))?;
            if TELLING_NAMES.contains(&name) || self.has_folder(place) {
                return None;
            }
            let Some(folder) = self.folders.get(place.parent()?)? else { continue };
            let (path, skips) =
                (format!("{}{name}", folder.prefix), Arc::make_mut(&mut self.skips));
            self.files.remove(&path);
            skips.remove(&path);
            skips.remove(&format!("{path}/"));
            let verdict = place.symlink_metadata().ok().and_then(|metadata| {
                self.filter.consider(folder, name.as_ref(), metadata.file_type(), || Ok(metadata))
            });
            match verdict {
                Some(Verdict::File(entry)) => _ = self.files.insert(path.clone(), entry),
                Some(Verdict::Skip(path, reason)) => _ = skips.insert(path, reason),
                Some(Verdict::Folder(_)) => return None,
                None => {}
            }
            revised.push(path);
        }
        Some(revised)
    }
}
