//! Resolves links in paths, and writes a file whole or not at all. Internal to GraphFlow: no stable API.

mod mounts;

use std::fs::File;
use std::io::{Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
pub use mounts::{is_shared, is_windows_drive};
use unicode_normalization::UnicodeNormalization;

/// Whether this system's disks usually take names that differ in letter case for the same.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// A path as the index and git spell it. On macOS, `é` as one character or as two names one file.
pub fn compose(path: &str) -> String {
    if cfg!(target_os = "macos") { path.nfc().collect() } else { path.to_owned() }
}

/// The rest of `path` after `root`, which it may spell in other case, or reach through a link.
pub fn inside<'p>(root: &Path, path: &'p Path) -> Option<&'p Path> {
    path.strip_prefix(root).ok().or_else(|| {
        // To look at a UNC path would sign in to its host.
        let is_local =
            path.is_absolute() && !(cfg!(windows) && path.to_str()?.starts_with(['/', '\\']));
        let mut around = path.ancestors().filter(|_| is_local);
        let top =
            around.find(|folder| dunce::canonicalize(folder).is_ok_and(|real| real == root))?;
        path.strip_prefix(top).ok()
    })
}

/// Where `path` leads from `root`, with links followed as far as it exists.
pub fn resolve(root: &Path, path: &Path) -> Option<PathBuf> {
    let joined = root.join(path);
    let existing = joined.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let rest =
        joined.strip_prefix(existing).ok().filter(|rest| rest.iter().all(|part| part != ".."))?;
    let mut real = dunce::canonicalize(existing).ok()?;
    // On Windows a long path keeps its `\\?\`, and would not seem to be inside a root that has none.
    if cfg!(windows)
        && let Ok(verbatim) = root.canonicalize()
        && let Ok(inside) = real.strip_prefix(verbatim)
    {
        real = dunce::canonicalize(root).ok()?.join(inside);
    }
    if cfg!(target_os = "macos")
        && let Ok(Some(inside)) = real.strip_prefix(root).map(Path::to_str)
    {
        real = root.join(compose(inside));
    }
    Some(real.iter().chain(rest).collect())
}

/// Replaces or creates the file. It keeps its mode and owner, and a link to it stays a link.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| file.write_all(content.as_ref()))
}

/// Fails if there is such a file.
pub fn create(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    match path.symlink_metadata() {
        Ok(_) => Err(Error::new(ErrorKind::AlreadyExists, "it already exists")),
        Err(_) => write(path, content),
    }
}

/// As [`write`], for content that `fill` streams.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let target =
        if path.is_symlink() { dunce::canonicalize(path)? } else { std::path::absolute(path)? };
    // A rename would replace even a file that may not be written.
    if target.metadata().is_ok_and(|old| old.permissions().readonly()) {
        return Err(Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let mut file = AtomicWriteFile::open(target)?;
    fill(file.as_file_mut())?;
    file.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.py");
        create(&path, "old").unwrap();
        let half = |file: &mut File| file.write_all(b"ne").and(Err(Error::other("disk full")));
        write_with(&path, half).unwrap_err();
        create(&path, "new").unwrap_err();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[cfg(windows)]
    #[test]
    fn a_path_that_needs_its_verbatim_prefix_is_still_inside_the_root() {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        // Like a long path, a reserved name keeps the prefix.
        let file = root.canonicalize().unwrap().join("aux.py");
        std::fs::write(&file, "").unwrap();
        assert_eq!(resolve(&root, &file), Some(root.join("aux.py")));
    }

    #[cfg(unix)]
    #[test]
    fn modes_and_links_stay() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let [script, link] = ["run.sh", "link"].map(|name| folder.path().join(name));
        write(&script, "old").unwrap();
        std::fs::set_permissions(&script, PermissionsExt::from_mode(0o750)).unwrap();
        symlink(&script, &link).unwrap();
        write(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(std::fs::read_to_string(&script).unwrap(), "new");
        assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    }
}
