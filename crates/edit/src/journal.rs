//! Writes a change to many files as one. A record of it is made first, so that a write which was
//! cut short is taken back, and the last one can be undone.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use graphflow_error::{Context, Result, bail, ensure};
use graphflow_text::content_hash;
use serde::{Deserialize, Serialize};

/// The ending of a file between two names that differ only in case.
const BETWEEN: &str = "graphflow-tmp";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Splice {
    pub at: usize,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub path: String,
    pub hash: i64,
}

/// It holds only the bytes that differ, so few secrets are copied.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileChange {
    /// `None` where there is no such file.
    pub(crate) before: Option<State>,
    pub(crate) after: Option<State>,
    pub(crate) splices: Vec<Splice>,
    /// The Unix mode of a file that is deleted.
    pub(crate) mode: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// A repository can ship a record, but not one made for the place that it is cloned to.
    root: (PathBuf, String),
    changes: Vec<FileChange>,
}

pub(crate) fn spliced(bytes: &[u8], splices: &[Splice]) -> Vec<u8> {
    let (mut result, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for splice in splices {
        result.extend(bytes.get(done..splice.at).unwrap_or_default());
        result.extend(&splice.new);
        done = splice.at + splice.old.len();
    }
    result.extend(bytes.get(done..).unwrap_or_default());
    result
}

impl FileChange {
    pub(crate) fn inverse(&self) -> FileChange {
        let mut growth = 0;
        let invert = |Splice { at, old, new }: &Splice| {
            let at = at.saturating_add_signed(growth);
            growth += new.len() as isize - old.len() as isize;
            Splice { at, old: new.clone(), new: old.clone() }
        };
        FileChange {
            before: self.after.clone(),
            after: self.before.clone(),
            splices: self.splices.iter().map(invert).collect(),
            mode: self.mode,
        }
    }

    /// Its paths before and after.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let moved = self
            .after
            .as_ref()
            .filter(|after| self.before.as_ref().is_none_or(|before| before.path != after.path));
        self.before.iter().chain(moved).map(|state| &state.path)
    }
}

pub struct Journal<'j> {
    pub root: &'j Path,
    /// Where the record of a change is while it is written, and afterwards.
    pub pending: PathBuf,
    pub last: PathBuf,
    pub lock: PathBuf,
}

impl Journal<'_> {
    /// Takes back a change that was cut short. Returns whether there was one.
    pub fn recover(&self) -> Result<bool> {
        if !self.pending.exists() {
            return Ok(false);
        }
        let _lock = self.lock()?;
        self.roll_back()
    }

    pub fn write(&self, changes: &[FileChange]) -> Result<()> {
        let _lock = self.lock()?;
        self.roll_back()?;
        self.commit(changes.to_vec())?;
        Ok(fs::rename(&self.pending, &self.last)?)
    }

    /// Returns what it changed, or with `is_dry` would change, with each file's new content.
    pub fn undo(&self, is_dry: bool) -> Result<Vec<(FileChange, Vec<u8>)>> {
        let _lock = self.lock()?;
        self.roll_back()?;
        let changes = Vec::from_iter(
            self.read(&self.last)
                .context("there is no change to undo")?
                .iter()
                .map(FileChange::inverse),
        );
        let contents =
            changes.iter().map(|change| self.check(change)).collect::<Result<Vec<_>>>()?;
        if !is_dry {
            self.commit(changes.clone())?;
            fs::remove_file(&self.pending).and_then(|()| fs::remove_file(&self.last))?;
        }
        Ok(changes.into_iter().zip(contents).collect())
    }

    fn lock(&self) -> Result<File> {
        let file = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(&self.lock)
            .with_context(|| format!("cannot write {}", self.lock.display()))?;
        file.lock()?;
        Ok(file)
    }

    fn identity(&self) -> (PathBuf, String) {
        (self.root.to_owned(), format!("{:?}", file_id::get_file_id(self.root).ok()))
    }

    fn read(&self, path: &Path) -> Option<Vec<FileChange>> {
        let record: Record =
            postcard::from_bytes(&fs::read(path).ok().filter(|_| !path.is_symlink())?).ok()?;
        (record.root == self.identity()).then_some(record.changes)
    }

    /// The place of a path that stays inside the root, and passes through no link.
    fn place(&self, path: &str) -> Result<PathBuf> {
        let is_plain = path
            .split('/')
            .all(|part| !["", ".", "..", ".git", ".graphflow"].contains(&&*part.to_lowercase()));
        ensure!(
            graphflow_files::compose(path) == path,
            "{path} has accents as separate characters; type the name anew"
        );
        let spelled = self.root.join(path);
        match graphflow_files::resolve(self.root, path.as_ref()).filter(|_| is_plain) {
            Some(place) if place == spelled => Ok(place),
            Some(place) if differs_in_case(&place, &spelled) => bail!(
                "this disk takes {path} for {}; use that spelling, or go through another name",
                place.strip_prefix(self.root).unwrap_or(&place).display()
            ),
            _ => bail!("{path} is not a plain path inside the project"),
        }
    }

    /// The new place of a file whose name only changes case, on a disk that takes both for one.
    fn recased(&self, change: &FileChange) -> Option<PathBuf> {
        let from = self.place(&change.before.as_ref()?.path).ok()?;
        let to = self.root.join(&change.after.as_ref()?.path);
        let is_recased = from.parent() == to.parent() && differs_in_case(&from, &to);
        let id = |path| file_id::get_file_id(path).ok();
        (is_recased && !to.is_symlink() && id(&from)? == id(&to)?).then_some(to)
    }

    fn content(&self, state: &State) -> Option<Vec<u8>> {
        fs::read(self.place(&state.path).ok()?)
            .ok()
            .filter(|bytes| content_hash(bytes) == state.hash)
    }

    /// Fails unless the files are as `change` expects. Returns the new content.
    fn check(&self, change: &FileChange) -> Result<Vec<u8>> {
        let mut old = Vec::new();
        if let Some(before) = &change.before {
            old = self.content(before).with_context(|| {
                format!("{} has changed since; nothing was written", before.path)
            })?;
            ensure!(
                !self.place(&before.path)?.metadata()?.permissions().readonly(),
                "{} is read-only; nothing was written",
                before.path
            );
        }
        if let Some(path) = change.paths().nth(usize::from(change.before.is_some()))
            && self.recased(change).is_none()
        {
            ensure!(
                self.place(path)?.symlink_metadata().is_err(),
                "{path} exists already; nothing was written"
            );
        }
        Ok(spliced(&old, &change.splices))
    }

    fn commit(&self, mut changes: Vec<FileChange>) -> Result<()> {
        for change in &mut changes {
            self.check(change)?;
            change.mode = change.mode.or(change
                .before
                .as_ref()
                .and_then(|before| mode_of(&self.root.join(&before.path))));
        }
        let record = Record { root: self.identity(), changes };
        // A temporary file is its owner's alone.
        let mut file = tempfile::NamedTempFile::new_in(self.pending.parent().unwrap_or(self.root))?;
        file.write_all(&postcard::to_stdvec(&record).map_err(graphflow_error::Error::other)?)?;
        file.as_file().sync_all()?;
        file.persist(&self.pending).map_err(|error| error.error)?;
        for change in &record.changes {
            if let Err(error) = self.check(change).and_then(|content| self.make(change, &content)) {
                self.roll_back()?;
                bail!("{error:#}; all files are as they were");
            }
        }
        Ok(())
    }

    /// A file that moves is renamed first, so that it keeps its mode and owner.
    fn make(&self, change: &FileChange, content: &[u8]) -> Result<()> {
        let [from, to] = [&change.before, &change.after]
            .map(|state| state.as_ref().map(|state| self.place(&state.path)).transpose());
        let (from, to) = (from?, self.recased(change).map_or(to, |to| Ok(Some(to)))?);
        let done = || {
            let Some(to) = &to else { return from.iter().try_for_each(fs::remove_file) };
            fs::create_dir_all(to.parent().unwrap_or(self.root))?;
            from.iter().filter(|from| *from != to).try_for_each(|from| rename(from, to))?;
            if from.is_none() || !change.splices.is_empty() {
                graphflow_files::write(to, content)?;
            }
            change.mode.filter(|_| from.is_none()).map_or(Ok(()), |mode| set_mode(to, mode))
        };
        done().with_context(|| {
            format!("cannot write {}", change.paths().last().map_or("", String::as_str))
        })?;
        // Only an empty folder can be removed.
        let emptied = from
            .iter()
            .filter(|from| Some(*from) != to.as_ref())
            .flat_map(|from| from.ancestors().skip(1));
        _ = emptied.take_while(|folder| *folder != self.root).try_for_each(fs::remove_dir);
        Ok(())
    }

    /// A file that someone has edited since stays as it is.
    fn roll_back(&self) -> Result<bool> {
        let changes = self.read(&self.pending).unwrap_or_default();
        for change in changes.iter().rev() {
            // It was on its way to a name in other case.
            if let Some(old) = &change.before
                && let between = (State { path: format!("{}.{BETWEEN}", old.path), hash: old.hash })
                && self.content(&between).is_some()
                && self.root.join(&old.path).symlink_metadata().is_err()
            {
                fs::rename(self.place(&between.path)?, self.place(&old.path)?)?;
            }
            let mut back = change.inverse();
            // It was renamed, and not yet written.
            if let (Some(now), Some(old)) = (&mut back.before, &back.after)
                && now.path != old.path
                && self.content(&State { path: now.path.clone(), hash: old.hash }).is_some()
            {
                (now.hash, back.splices) = (old.hash, Vec::new());
            }
            if let Ok(content) = self.check(&back) {
                self.make(&back, &content)?;
            }
        }
        if self.pending.symlink_metadata().is_ok() {
            fs::remove_file(&self.pending)?;
        }
        Ok(!changes.is_empty())
    }
}

fn rename(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::rename(from, to)?;
    let Some(folder) = to.parent().filter(|_| differs_in_case(from, to)) else { return Ok(()) };
    // Some systems do nothing where both names are one file's.
    if folder.read_dir()?.flatten().any(|entry| entry.path() == from) {
        let between = from.with_added_extension(BETWEEN);
        // Unlike a rename, this replaces no file.
        File::create_new(&between)?;
        fs::rename(from, &between)?;
        fs::rename(&between, to)?;
    }
    Ok(())
}

fn differs_in_case(one: &Path, other: &Path) -> bool {
    let folded = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
    one != other && folded(one) == folded(other)
}

#[cfg(unix)]
fn mode_of(path: &Path) -> Option<u32> {
    Some(std::os::unix::fs::PermissionsExt::mode(&path.metadata().ok()?.permissions()))
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> std::io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode & 0o777))
}

#[cfg(not(unix))]
fn mode_of(_: &Path) -> Option<u32> {
    None
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> std::io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(before: Option<(&str, &str)>, after: Option<(&str, &str)>) -> FileChange {
        let state = |side: Option<(&str, &str)>| {
            side.map(|(path, text)| State {
                path: path.into(),
                hash: content_hash(text.as_bytes()),
            })
        };
        let text = |side: Option<(&str, &str)>| side.map_or(Vec::new(), |(_, text)| text.into());
        FileChange {
            before: state(before),
            after: state(after),
            splices: vec![Splice { at: 0, old: text(before), new: text(after) }],
            mode: None,
        }
    }

    fn listing(root: &Path) -> Vec<Option<String>> {
        ["a", "b", "c", "d/b", "e"].map(|path| fs::read_to_string(root.join(path)).ok()).into()
    }

    fn start<'j>(root: &'j Path, store: &Path) -> (Journal<'j>, Vec<FileChange>) {
        ["a", "b", "c"].iter().for_each(|name| fs::write(root.join(name), name).unwrap());
        let changes = vec![
            change(Some(("a", "a")), Some(("a", "A"))),
            change(Some(("b", "b")), Some(("d/b", "B"))),
            change(Some(("c", "c")), None),
            change(None, Some(("e", "E"))),
        ];
        (
            Journal {
                root,
                pending: store.join("pending"),
                last: store.join("last"),
                lock: store.join("lock"),
            },
            changes,
        )
    }

    #[test]
    fn a_write_that_is_cut_short_anywhere_is_taken_back() {
        for done in 0..=6 {
            let (folder, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            let root = graphflow_files::resolve(folder.path(), "".as_ref()).unwrap();
            let (journal, changes) = start(&root, store.path());
            let before = listing(&root);
            fs::write(
                &journal.pending,
                postcard::to_stdvec(&Record { root: journal.identity(), changes: changes.clone() })
                    .unwrap(),
            )
            .unwrap();
            for change in changes.iter().take(done % 5) {
                journal.make(change, &journal.check(change).unwrap()).unwrap();
            }
            if done == 5 {
                fs::create_dir(root.join("d"))
                    .and_then(|()| fs::rename(root.join("b"), root.join("d/b")))
                    .unwrap();
            }
            if done == 6 {
                fs::rename(root.join("b"), root.join(format!("b.{BETWEEN}"))).unwrap();
            }
            assert!(journal.recover().unwrap());
            assert_eq!((listing(&root), root.join("d").exists()), (before, false), "after {done}");
        }
    }

    #[test]
    fn a_file_that_changed_stops_a_write_and_an_undo() {
        let (folder, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let root = graphflow_files::resolve(folder.path(), "".as_ref()).unwrap();
        let (journal, changes) = start(&root, store.path());
        fs::write(root.join("c"), "mine").unwrap();
        let before = listing(&root);
        assert!(journal.write(&changes).unwrap_err().to_string().starts_with("c has changed"));
        assert_eq!(listing(&root), before);

        fs::write(root.join("c"), "c").unwrap();
        let before = listing(&root);
        journal.write(&changes).unwrap();
        fs::write(root.join("e"), "mine").unwrap();
        assert!(journal.undo(false).unwrap_err().to_string().starts_with("e has changed"));
        fs::write(root.join("e"), "E").unwrap();
        journal.undo(false).unwrap();
        assert_eq!(listing(&root), before);
    }

    #[test]
    fn a_record_from_another_place_is_not_followed() {
        let (folder, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (journal, _) = start(folder.path(), store.path());
        let record = Record {
            root: (folder.path().to_owned(), String::new()),
            changes: vec![change(Some(("planted", "x")), None)],
        };
        fs::write(&journal.pending, postcard::to_stdvec(&record).unwrap()).unwrap();
        assert!(!journal.recover().unwrap() && !folder.path().join("planted").exists());
    }
}
