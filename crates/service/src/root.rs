//! Decides which folder is the project.

use std::path::{Path, PathBuf};

use graphflow_config::PROJECT_FILE;
use graphflow_error::{Context, Result, bail, ensure};
use graphflow_git::Repository;
use graphflow_store::Location;

use crate::wsl;

/// A root that the user named. It is obeyed, whatever it is.
pub fn explicit(path: &Path) -> Result<PathBuf> {
    wsl::refuse_from_windows(path)?;
    let root = match dunce::canonicalize(wsl::own_form(path)) {
        Ok(root) => root,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            bail!(
                "the folder {} does not exist; pass an existing folder as the root",
                path.display()
            )
        }
        Err(error) => return Err(error).with_context(|| format!("cannot open {}", path.display())),
    };
    ensure!(root.is_dir(), "{} is a file; pass the project's folder as the root", path.display());
    // A drive letter can stand for a distribution.
    wsl::refuse_from_windows(&root)?;
    Ok(root)
}

/// A root that a client named, which may be wherever it happened to start.
pub fn offered(path: &Path) -> Result<PathBuf> {
    let root = explicit(path)?;
    ensure!(
        !is_too_wide(&root),
        "{} is your home folder or above it, not a project; start in a project, or pass --root DIR",
        root.display()
    );
    Ok(root)
}

/// The project around the working directory: the closest work tree or folder with a config.
pub fn discover() -> Result<PathBuf> {
    around(&std::env::current_dir().context("the working directory is gone; pass --root DIR")?)
}

pub fn around(folder: &Path) -> Result<PathBuf> {
    let start = offered(folder)?;
    // An index counts only in the folder itself, so a stray one above captures nothing.
    if [Location::default_in(&start).file, start.join(".graphflow/index.db")]
        .iter()
        .any(|file| file.is_file())
    {
        return Ok(start);
    }
    let mut around = start.ancestors().take_while(|folder| !is_too_wide(folder));
    let marked = around
        .find(|folder| Repository::at(folder).is_some() || folder.join(PROJECT_FILE).is_file());
    Ok(marked.unwrap_or(&start).to_owned())
}

/// The root in the environment variable `name`, if it is set.
pub fn from_env(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn is_too_wide(folder: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}
