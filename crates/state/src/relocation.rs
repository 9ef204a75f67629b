//! Finds what a project stored before it was moved, or before its first `git init`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use graphflow_error::{Context, Result};
use graphflow_git::{Git, Repository};
use graphflow_store::Location;

use crate::Memory;

const GIT_TIMEOUT: Duration = Duration::from_secs(10);

/// A `memory.db`, and what tells one checkout from the others that share it.
pub struct Place {
    pub file: PathBuf,
    pub checkout: String,
}

impl Place {
    pub fn beside(index: &Location) -> Place {
        let name = index.file.file_name().unwrap_or_default();
        Place { file: index.memory(), checkout: name.to_string_lossy().into_owned() }
    }

    /// One for each repository around `root`, the innermost first.
    pub fn in_repositories(root: &Path) -> impl Iterator<Item = Place> {
        let places = root.ancestors().filter_map(|top| Repository::at(top)?.shared_place(root));
        places
            .map(|(folder, checkout)| Place { file: folder.join("graphflow/memory.db"), checkout })
    }

    /// The files that `root` used, if it did, before the innermost repository was made.
    pub fn earlier(root: &Path, index: &Location) -> Vec<Place> {
        let is_own = |place: &Place| {
            // A repository could ship one, and nothing is imported unasked.
            let is_shipped = || {
                let repository = root.ancestors().find_map(Repository::at);
                repository.is_some_and(|repository| repository.tracks(&place.file))
            };
            dunce::canonicalize(&place.file).is_ok_and(|real| real == place.file) && !is_shipped()
        };
        let mut all = Place::in_repositories(root);
        let Some(own) = all.next() else { return Vec::new() };
        all.chain([Place::beside(index)])
            .filter(|place| place.file != own.file)
            .filter(is_own)
            .collect()
    }
}

pub(crate) fn gather(memory: &mut Memory, root: &Path, index: &Location) -> Result<()> {
    for Place { file, checkout } in Place::earlier(root, index) {
        let is_beside = file == index.memory();
        // A file beside the index is set aside once it is read, so a later one is new.
        let version = file.metadata().ok().filter(|_| is_beside).map(|own| own.modified().ok());
        let mark = format!("{} {checkout} {version:?}", file.display());
        memory.absorb(&file, checkout, &mark).with_context(|| {
            format!("cannot take over {}; mend it, or move it away", file.display())
        })?;
        if is_beside
            && let Err(error) = std::fs::rename(&file, file.with_extension("before-git.db"))
        {
            tracing::debug!("{} stays: {error}", file.display());
        }
    }
    let Some(top) = root.ancestors().find_map(Repository::at).map(|own| own.top) else {
        return Ok(());
    };
    if top != root {
        for (folder, scope) in memory.other_folders_if_empty()? {
            if is_vacant(&top.join(&folder))
                && was_moved(&top, &folder, root, &memory.lesson_paths(&scope)?)
            {
                return Ok(memory.adopt_scope(&scope)?);
            }
        }
    }
    Ok(())
}

/// A checkout leaves ignored files behind, the index among them.
fn is_vacant(folder: &Path) -> bool {
    let tracked = folder.ancestors().find_map(Repository::at);
    !folder.exists() || tracked.is_some_and(|repository| !repository.tracks(folder))
}

/// Whether `root` appeared as `folder` went, and has most of its files. For a folder that was never
/// committed, only the files that it has `lessons_about` are known.
fn was_moved(top: &Path, folder: &str, root: &Path, lessons_about: &[String]) -> bool {
    let git = |args: &[&str]| Git { root: top, timeout: GIT_TIMEOUT }.run(args, "").ok();
    let own = root.strip_prefix(top).unwrap_or(root).to_string_lossy().replace('\\', "/");
    let files_in = |commit: &str, folder: &str| {
        git(&["ls-tree", "-r", "-z", "--name-only", &format!("{commit}:{folder}")])
    };
    let is_here = |path: &&str| root.join(path).symlink_metadata().is_ok();
    let mostly_here = |files: &str| {
        2 * files.split_terminator('\0').filter(is_here).count() > files.matches('\0').count()
    };
    if let Some(files) = files_in("HEAD", folder) {
        return files_in("HEAD", &own).is_none() && mostly_here(&files);
    }
    match git(&["rev-list", "-1", "HEAD", "--", folder]).filter(|commit| !commit.is_empty()) {
        Some(removal) => {
            let (removal, before) = (removal.trim(), format!("{}^", removal.trim()));
            files_in(removal, &own).is_some()
                && files_in(&before, &own).is_none()
                && files_in(&before, folder).is_some_and(|files| mostly_here(&files))
        }
        None => {
            !top.join(folder).exists()
                && !lessons_about.is_empty()
                && lessons_about.iter().all(|path| is_here(&path.as_str()))
        }
    }
}
