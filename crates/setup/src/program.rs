//! The path by which a client can start this program tomorrow, with any PATH.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{NAME, Site};

fn own_path() -> Result<PathBuf> {
    std::env::current_exe()
        .and_then(dunce::canonicalize)
        .context("cannot tell where this program is; pass --command")
}

pub(crate) fn is_this_program(path: &Path) -> bool {
    dunce::canonicalize(path).is_ok_and(|path| own_path().is_ok_and(|own| own == path))
}

/// Returns it, and whether [`keep_copy`] must first put the program there.
pub(crate) fn lasting_path(site: &Site) -> Result<(PathBuf, bool)> {
    let own = own_path()?;
    // npx empties its cache, and an editor deletes an extension's older versions.
    if own.iter().any(|folder| {
        folder == "_npx" || folder.to_string_lossy().starts_with("graphflow.graphflow-")
    }) {
        return Ok((
            site.home.join(".graphflow/bin").join(own.file_name().unwrap_or_default()),
            true,
        ));
    }
    // A package manager's link outlives the version that it points to.
    Ok((
        which::which(NAME)
            .ok()
            .filter(|link| link.is_absolute() && is_this_program(link))
            .unwrap_or(own),
        false,
    ))
}

pub(crate) fn keep_copy(to: &Path) -> Result<()> {
    let copy = || {
        let folder = to.parent().unwrap_or(to);
        std::fs::create_dir_all(folder)?;
        let mut own = std::fs::File::open(own_path()?)?;
        anyhow::Ok(graphflow_files::write_with(to, |copy| {
            std::io::copy(&mut own, copy)?;
            copy.set_permissions(own.metadata()?.permissions())
        })?)
    };
    copy().with_context(|| format!("cannot copy this program to {}", to.display()))
}
