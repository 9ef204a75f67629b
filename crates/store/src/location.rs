//! Where an index lives, and the files that come with it.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::database::APPLICATION_ID;
use crate::{Error, Result, WriteLock};

pub(crate) const LOG: &str = "-wal";
pub(crate) const SEAL: &str = "-seal";
const VECTORS: &str = "-vectors";
const HISTORY: &str = "-history";
const EPISODES: &str = "-episodes";
const MIRROR: &str = "-mirror";
const WIRING: &str = "-wiring";
const TEAM: &str = "-team";
const JOURNAL: [&str; 3] = ["-applying", "-applied", "-apply.lock"];
const MARKERS: &str = "-sync";
const LAYERS: &str = "-layers";
const LISTING: &str = "-listing";

const SHARING_VIOLATION: i32 = 32;

const LEARNING_EXPORTS: [&str; 3] =
    ["learning-dataset.jsonl", "learning-events.jsonl", "learning-summary.json"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub file: PathBuf,
    /// Whether GraphFlow chose the place. Only then may it delete a file that it cannot recognise.
    pub is_default: bool,
    /// If so, nothing is ever written here.
    pub is_in_memory: bool,
}

impl Location {
    pub fn default_in(root: &Path) -> Location {
        // Windows and WSL see neither each other's locks nor the same stamps, so each has an index.
        let name =
            if graphflow_files::is_windows_drive(root) { "index-wsl.db" } else { "index.db" };
        Location { file: root.join(".graphflow").join(name), is_default: true, is_in_memory: false }
    }

    /// The database and all that comes with it.
    pub fn files(&self) -> Vec<PathBuf> {
        let companions = |name| {
            ["", LOG, "-shm", "-journal", ".lock"].map(|end| self.beside(&format!("{name}{end}")))
        };
        let databases = ["", VECTORS].into_iter().flat_map(companions);
        let memory = ["memory.db", "memory.db-journal", "memory.db.locks"];
        let named =
            memory.into_iter().chain(LEARNING_EXPORTS).map(|name| self.file.with_file_name(name));
        databases
            .chain(
                [SEAL, LAYERS, LISTING, MARKERS, HISTORY, EPISODES, MIRROR, TEAM, WIRING]
                    .map(|end| self.beside(end)),
            )
            .chain(self.journal())
            .chain(named)
            .collect()
    }

    /// The record of a change while `apply` writes it, that of the last one, and their lock.
    pub fn journal(&self) -> [PathBuf; 3] {
        JOURNAL.map(|end| self.beside(end))
    }

    /// The cache of vectors, which no rebuild touches.
    pub fn vectors(&self) -> PathBuf {
        self.beside(VECTORS)
    }

    /// The caches of what commits, and episodes, said and changed.
    pub fn history(&self) -> PathBuf {
        self.beside(HISTORY)
    }

    /// What the last walk of the tree depended on.
    pub fn listing(&self) -> PathBuf {
        self.beside(LISTING)
    }

    /// The cache of what frameworks do.
    pub fn wiring(&self) -> PathBuf {
        self.beside(WIRING)
    }

    /// When the team's store was last tried.
    pub fn team(&self) -> PathBuf {
        self.beside(TEAM)
    }

    pub fn episodes(&self) -> PathBuf {
        self.beside(EPISODES)
    }

    /// Notes the state that the JSON graph was written from.
    pub fn mirror(&self) -> PathBuf {
        self.beside(MIRROR)
    }

    /// The usual places of the dataset, the events and the summary.
    pub fn learning_exports(&self) -> [PathBuf; 3] {
        LEARNING_EXPORTS.map(|name| self.file.with_file_name(name))
    }

    /// Where runs and lessons are kept, unless git has a place for them.
    pub fn memory(&self) -> PathBuf {
        self.file.with_file_name("memory.db")
    }

    pub(crate) fn layers(&self) -> PathBuf {
        self.beside(LAYERS)
    }

    /// The folder where watchers put their markers.
    pub fn markers(&self) -> PathBuf {
        self.beside(MARKERS)
    }

    pub(crate) fn beside(&self, suffix: &str) -> PathBuf {
        let mut name = OsString::from(&self.file);
        name.push(suffix);
        name.into()
    }

    /// Changes when the file is written or replaced.
    pub fn version(&self) -> Option<SystemTime> {
        self.file.metadata().ok()?.modified().ok()
    }

    /// Changes when the file is replaced, as long as the old one is open.
    pub(crate) fn identity(&self) -> Option<file_id::FileId> {
        file_id::get_file_id(&self.file).ok()
    }

    /// Deletes a damaged index, unless another process has replaced that `version` of it.
    pub fn discard(&self, version: Option<SystemTime>, _: &WriteLock) -> Result<()> {
        if self.version() != version {
            return Ok(());
        }
        if !self.is_default && self.holds_something_else() {
            return Err(Error::NotAnIndex(self.file.clone()));
        }
        let paths = [LOG, "-shm", "", SEAL].map(|suffix| self.beside(suffix));
        for path in paths.iter().filter(|path| path.exists()) {
            std::fs::remove_file(path).map_err(|error| match error.raw_os_error() {
                Some(SHARING_VIOLATION) if cfg!(windows) => unwritable(path, "the index is damaged, and a running GraphFlow server has it open; ask again there, or stop it"),
                _ => unwritable(path, error),
            })?;
        }
        Ok(())
    }

    pub fn holds_something_else(&self) -> bool {
        let mut header = Vec::new();
        _ = std::fs::File::open(&self.file).and_then(|file| file.take(72).read_to_end(&mut header));
        !header.is_empty() && header.get(68..) != Some(&APPLICATION_ID.to_be_bytes())
    }

    pub fn make_folder(&self) -> Result<()> {
        let Some(folder) = self.file.parent() else { return Ok(()) };
        // A repository could ship these as links, to have a file elsewhere overwritten.
        let gitignore = folder.join(".gitignore");
        let chosen = [folder.to_owned(), gitignore.clone()].into_iter().filter(|_| self.is_default);
        if let Some(link) = self.files().into_iter().chain(chosen).find(|path| path.is_symlink()) {
            return Err(unwritable(&link, "it is a symbolic link"));
        }
        // The default folder is in the root, which must not be made again if it was just deleted.
        let made = std::fs::DirBuilder::new().recursive(!self.is_default).create(folder);
        made.or_else(
            |error| if folder.is_dir() { Ok(()) } else { Err(unwritable(folder, error)) },
        )?;
        if self.is_default && !gitignore.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            std::fs::write(&gitignore, "*\n").map_err(|error| unwritable(folder, error))?;
        }
        Ok(())
    }
}

pub(crate) fn unwritable(path: &Path, cause: impl ToString) -> Error {
    Error::Unwritable { path: path.to_owned(), cause: cause.to_string() }
}
