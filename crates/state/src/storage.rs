//! Where a project's `memory.db` is, and the locks beside it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use graphflow_error::{Context, Result, ensure};
use graphflow_monitor::or_notice;
use graphflow_store::Location;
use parking_lot::Mutex;

use crate::relocation::{self, Place};
use crate::{Memory, RemoteLog};

const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
const QUESTIONS_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Storage<'s> {
    pub root: &'s Path,
    /// The index's. Without git, `memory.db` is beside it.
    pub location: Location,
    /// Whether `--store` keeps all writes out of the project.
    pub is_detached: bool,
    pub connections: &'s Connections,
    pub remote: Option<Arc<dyn RemoteLog>>,
}

/// What a process keeps open.
#[derive(Default)]
pub struct Connections {
    idle: Mutex<Option<CachedConnection>>,
    /// With the `memory` transport, the database lasts as long as this connection does.
    in_process: Mutex<Option<Memory>>,
}

/// The file, and when it last changed.
type Version = (PathBuf, Option<SystemTime>);

pub struct CachedConnection {
    pub memory: Memory,
    opened_at: Version,
}

impl Connections {
    pub fn keep(&self, connection: CachedConnection) {
        *self.idle.lock() = Some(connection);
    }
}

fn refuse_link(folder: &Path, file: &Path) -> Result<()> {
    ensure!(
        !folder.is_symlink() && !file.is_symlink(),
        "cannot write {}: it is a symbolic link",
        file.display()
    );
    Ok(())
}

impl Storage<'_> {
    fn place(&self) -> Place {
        let shared = Place::in_repositories(self.root).next().filter(|_| !self.is_detached);
        shared.unwrap_or_else(|| Place::beside(&self.location))
    }

    pub fn file(&self) -> PathBuf {
        self.place().file
    }

    pub fn open(&self) -> Result<Memory> {
        let mut memory = self.open_within(BUSY_TIMEOUT)?;
        memory.remote = self.remote.clone();
        Ok(memory)
    }

    fn open_within(&self, timeout: Duration) -> Result<Memory> {
        let (Place { file, checkout }, location) = (self.place(), &self.location);
        if location.is_in_memory {
            let name = format!("memory-{:p}", self.connections);
            let open = || Memory::in_process(&name, checkout.clone(), timeout);
            let mut first = self.connections.in_process.lock();
            if first.is_none() {
                *first = Some(open()?);
            }
            return Ok(open()?);
        }
        if file == location.memory() {
            location.make_folder()?;
        }
        let folder = file.parent().unwrap_or(Path::new(""));
        refuse_link(folder, &file)?;
        let open = || -> Result<Memory> {
            std::fs::create_dir_all(folder)?;
            let mut memory = Memory::open(&file, checkout, timeout)?;
            if file != location.memory() {
                relocation::gather(&mut memory, self.root, location)?;
            }
            Ok(memory)
        };
        open().with_context(|| format!("cannot open {}", file.display()))
    }

    /// `None` if nothing is stored yet.
    fn version(&self) -> Result<Option<Version>> {
        if self.location.is_in_memory {
            return Ok(self.connections.in_process.lock().is_some().then(Default::default));
        }
        let file = self.file();
        if file != self.location.memory()
            && !file.exists()
            && !Place::earlier(self.root, &self.location).is_empty()
        {
            self.open()?;
        }
        Ok(file.metadata().ok().map(|metadata| (file, metadata.modified().ok())))
    }

    pub fn modified(&self) -> Result<Option<SystemTime>> {
        Ok(self.version()?.and_then(|(_, time)| time))
    }

    /// Makes no file where there is none.
    pub fn open_existing(&self) -> Result<Option<Memory>> {
        self.version()?.map(|_| self.open()).transpose()
    }

    /// For a question, which goes without it rather than wait.
    pub fn open_if_free(&self) -> Option<CachedConnection> {
        let open = || -> Result<Option<CachedConnection>> {
            let Some(opened_at) = self.version()? else { return Ok(None) };
            let idle = self.connections.idle.lock().take();
            Ok(Some(match idle.filter(|idle| idle.opened_at == opened_at) {
                Some(idle) => idle,
                None => {
                    CachedConnection { memory: self.open_within(QUESTIONS_TIMEOUT)?, opened_at }
                }
            }))
        };
        or_notice("summaries or lessons", open())?
    }

    fn lock_path(&self, work: &str, role: &str) -> Result<(PathBuf, PathBuf)> {
        let folder = self.file().with_added_extension("locks");
        let path = folder.join(format!("{work}.{role}.lock"));
        refuse_link(&folder, &path).map(|()| (folder, path))
    }

    pub fn lock_file(&self, work: &str, role: &str) -> Result<File> {
        if self.location.is_in_memory {
            return Ok(tempfile::tempfile()?);
        }
        let (folder, path) = self.lock_path(work, role)?;
        std::fs::create_dir_all(&folder)
            .and_then(|()| File::options().read(true).create(true).append(true).open(&path))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn remove_lock_file(&self, work: &str, role: &str) {
        _ = self.lock_path(work, role).map(|(_, path)| std::fs::remove_file(path));
    }
}
