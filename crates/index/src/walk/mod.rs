//! Lists a tree as git would, and keeps the reason for everything that it passes over.

pub(crate) mod git;
mod rules;

use std::fs::{DirEntry, Metadata};
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use rayon::prelude::*;

use crate::skip::{self, Reason, Skip};
use crate::{Error, Monitor, Options, Phase, Result, report};
use git::Repository;
use rules::Rules;

/// Folders of version control, and GraphFlow's own.
const INTERNAL: [&str; 5] = [".git", ".hg", ".svn", ".jj", ".graphflow"];

pub(crate) struct Entry {
    pub path: String,
    pub metadata: Metadata,
    /// Whether an include pattern asks for it.
    pub is_forced: bool,
}

#[derive(Default)]
pub(crate) struct Listing {
    /// Ordered by path.
    pub files: Vec<Entry>,
    pub skips: Vec<Skip>,
    pub warnings: Vec<String>,
    folders: Vec<Folder>,
}

struct Folder {
    /// Empty for the root, otherwise ending in `/`.
    prefix: String,
    rules: Rules,
    is_forced: bool,
}

struct Walker<'w> {
    options: &'w Options,
    include: Gitignore,
    exclude: Gitignore,
    own_files: &'w [PathBuf],
}

/// `own_files` are the index's, which may lie inside the root.
pub(crate) fn walk(
    options: &Options,
    own_files: &[PathBuf],
    monitor: &dyn Monitor,
) -> Result<Listing> {
    let root = &options.root;
    std::fs::read_dir(root).map_err(|cause| Error::Root { root: root.clone(), cause })?;
    let mut all = Listing::default();
    let [include, exclude] = [&options.include, &options.exclude].map(|patterns| {
        git::compile(root, patterns.iter().cloned(), |_, error| {
            all.warnings.push(format!("config pattern ignored: {error}"))
        })
    });
    let walker = Walker { options, include, exclude, own_files };
    let mut level = vec![Folder {
        prefix: String::new(),
        rules: Rules::above(root, &mut all.warnings),
        is_forced: false,
    }];
    while !level.is_empty() {
        report(monitor, Phase::Scanning, all.files.len(), 0)?;
        for listing in std::mem::take(&mut level)
            .into_par_iter()
            .map(|folder| walker.list(folder))
            .collect::<Vec<_>>()
        {
            all.files.extend(listing.files);
            all.skips.extend(listing.skips);
            all.warnings.extend(listing.warnings);
            level.extend(listing.folders);
        }
    }
    all.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(all)
}

impl Walker<'_> {
    fn list(&self, mut folder: Folder) -> Listing {
        let mut listing = Listing::default();
        let place = self.options.root.join(&folder.prefix);
        let entries =
            std::fs::read_dir(&place).and_then(Iterator::collect::<std::io::Result<Vec<DirEntry>>>);
        let admitted = entries.map_err(|_| Reason::Unreadable).and_then(|entries| {
            self.enter(&mut folder, &place, &entries, &mut listing.warnings)?;
            Ok(entries)
        });
        match admitted {
            Ok(entries) => {
                entries.iter().for_each(|entry| self.consider(&folder, entry, &mut listing))
            }
            Err(reason) => listing.skips.push(Skip { reason, path: folder.prefix }),
        }
        listing
    }

    /// Judges a folder by what is in it, and takes on its rules.
    fn enter(
        &self,
        folder: &mut Folder,
        place: &Path,
        entries: &[DirEntry],
        warnings: &mut Vec<String>,
    ) -> std::result::Result<(), Reason> {
        let names: Vec<_> = entries.iter().map(DirEntry::file_name).collect();
        let has = |name: &str| names.iter().any(|own| own == name);
        if !folder.prefix.is_empty() {
            let is_wanted = || {
                folder.is_forced
                    || self.leads_to_include(&folder.prefix)
                    || folder.rules.is_tracked(place)
            };
            if let Some(repository) = has(".git").then(|| Repository::at(place)).flatten() {
                // A submodule is tracked. Outside git, the root is a folder of repositories.
                if (folder.rules.in_work_tree() || repository.is_linked_worktree()) && !is_wanted()
                {
                    return Err(Reason::OtherRepository);
                }
                folder.rules = Rules::of(repository, warnings);
            } else if has("pyvenv.cfg")
                || has("CACHEDIR.TAG")
                || place.ends_with("node_modules")
                || place.ends_with("__pycache__")
            {
                if !is_wanted() {
                    return Err(Reason::Dependencies);
                }
                folder.rules.inside_ignored = true;
            }
        }
        if has(".gitignore") {
            folder.rules.add_gitignore(place, warnings);
        }
        Ok(())
    }

    fn consider(&self, folder: &Folder, entry: &DirEntry, listing: &mut Listing) {
        let (name, place) = (entry.file_name(), entry.path());
        if INTERNAL.iter().any(|internal| name == *internal) || self.own_files.contains(&place) {
            return;
        }
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let path = format!(
            "{}{}{}",
            folder.prefix,
            name.to_string_lossy(),
            if is_folder { "/" } else { "" }
        );
        let included = self.include.matched(&place, is_folder);
        let is_forced = included.is_ignore() || (folder.is_forced && included.is_none());
        let is_ignored = folder.rules.ignores(&place, is_folder);
        let is_wanted = || {
            is_forced
                || folder.rules.is_tracked(&place)
                || (is_folder && self.leads_to_include(&path))
        };
        let reason = if name.to_str().is_none_or(|name| name.contains(char::is_control)) {
            Reason::BadName
        } else if self.exclude.matched(&place, is_folder).is_ignore() {
            Reason::Excluded
        } else if is_ignored && !is_wanted() {
            Reason::Ignored
        } else if is_folder {
            let rules = folder.rules.clone().inside(is_ignored);
            return listing.folders.push(Folder { prefix: path, rules, is_forced });
        } else {
            match self.admit(entry, &path, is_forced) {
                Ok(metadata) => return listing.files.push(Entry { path, metadata, is_forced }),
                Err(reason) => reason,
            }
        };
        listing.skips.push(Skip { reason, path: path.replace(char::is_control, "\u{fffd}") });
    }

    fn admit(
        &self,
        entry: &DirEntry,
        path: &str,
        is_forced: bool,
    ) -> std::result::Result<Metadata, Reason> {
        let kind = entry.file_type().map_err(|_| Reason::Unreadable)?;
        let endings = &self.options.extensions;
        let reason = match () {
            () if kind.is_symlink() => Some(Reason::Link),
            () if !kind.is_file() => Some(Reason::Special),
            () if skip::is_secret(&entry.file_name().to_string_lossy()) => Some(Reason::Secret),
            () if is_forced => None,
            () if !endings.is_empty() && !endings.iter().any(|ending| path.ends_with(ending)) => {
                Some(Reason::Excluded)
            }
            () => skip::by_name(path),
        };
        reason.map_or(Ok(()), Err)?;
        let metadata = entry.metadata().map_err(|_| Reason::Unreadable)?;
        let limit = if is_forced { crate::MAX_FILE_BYTES } else { self.options.max_file_bytes };
        if metadata.len() > limit { Err(Reason::TooLarge) } else { Ok(metadata) }
    }

    /// Whether an include pattern spells out a path through this folder. `*.ts` alone does not.
    fn leads_to_include(&self, prefix: &str) -> bool {
        self.options.include.iter().any(|pattern| {
            let pattern = pattern.trim_start_matches('/');
            let literal = pattern.split(['*', '?', '[', '{']).next().unwrap_or(pattern);
            literal.starts_with(prefix) || (literal.ends_with('/') && prefix.starts_with(literal))
        })
    }
}
