//! Where `memory.db` is, and the locks beside it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use graphflow_memory::{Error, Memory};
use parking_lot::Mutex;

use super::relocation::{self, Place};
use crate::config::Config;
use crate::{Workspace, notice};

const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
const QUESTIONS_TIMEOUT: Duration = Duration::from_millis(500);

pub(super) fn reliances_key(path: &str) -> String {
    format!("uses of {path}")
}

pub(super) fn snapshot_key(step: &str) -> String {
    format!("files before {step}")
}

/// What a process keeps open.
#[derive(Default)]
pub(crate) struct Connections {
    idle: Mutex<Option<Borrowed>>,
    /// With the `memory` transport, the database lasts as long as this does.
    anchor: Mutex<Option<Memory>>,
}

/// A connection, and the file as it was when that was opened.
pub(crate) struct Borrowed(pub Memory, (PathBuf, Option<SystemTime>));

impl Connections {
    pub fn keep(&self, memory: Borrowed) {
        *self.idle.lock() = Some(memory);
    }
}

impl Workspace {
    pub(crate) fn memory_place(&self, config: &Config) -> Result<Place> {
        let shared = Place::in_repositories(self.root()).next();
        let own = Place::beside(&self.location(config)?);
        Ok(shared.filter(|_| self.settings().store.is_none()).unwrap_or(own))
    }

    pub(crate) fn memory(&self) -> Result<Memory> {
        self.open_memory(&self.config()?, BUSY_TIMEOUT)
    }

    fn open_memory(&self, config: &Config, patience: Duration) -> Result<Memory> {
        let (Place { file, checkout }, location) =
            (self.memory_place(config)?, self.location(config)?);
        if location.is_in_memory {
            let name = format!("memory-{:p}", Arc::as_ptr(&self.shared));
            let (open, mut anchor) = (
                || Memory::in_process(&name, checkout.clone(), patience),
                self.shared.connections.anchor.lock(),
            );
            if anchor.is_none() {
                *anchor = Some(open()?);
            }
            return Ok(open()?);
        }
        if file == location.memory() {
            location.make_folder()?;
        }
        let folder = file.parent().unwrap_or(Path::new(""));
        ensure!(
            !folder.is_symlink() && !file.is_symlink(),
            "cannot write {}: it is a symbolic link",
            file.display()
        );
        let open = || {
            let mut memory = Memory::open(&file, checkout, patience)?;
            if file != location.memory() {
                relocation::gather(&mut memory, self.root(), &location)?;
            }
            anyhow::Ok(memory)
        };
        std::fs::create_dir_all(folder)
            .map_err(Into::into)
            .and_then(|()| open())
            .with_context(|| format!("cannot open {}", file.display()))
    }

    /// `None` if nothing is stored yet.
    fn memory_version(&self, config: &Config) -> Result<Option<(PathBuf, Option<SystemTime>)>> {
        if self.location(config)?.is_in_memory {
            return Ok(self.shared.connections.anchor.lock().is_some().then(Default::default));
        }
        let (file, location) = (self.memory_place(config)?.file, self.location(config)?);
        if file != location.memory()
            && !file.exists()
            && !Place::earlier(self.root(), &location).is_empty()
        {
            self.open_memory(config, BUSY_TIMEOUT)?;
        }
        Ok(file.metadata().ok().map(|metadata| (file, metadata.modified().ok())))
    }

    /// When the file last changed.
    pub(crate) fn memory_time(&self, config: &Config) -> Result<Option<SystemTime>> {
        Ok(self.memory_version(config)?.and_then(|(_, time)| time))
    }

    /// Makes no file where there is none.
    pub(crate) fn existing_memory(&self) -> Result<Option<Memory>> {
        self.memory_version(&self.config()?)?.map(|_| self.memory()).transpose()
    }

    /// For a question, which would rather do without than wait.
    pub(crate) fn memory_if_free(&self, config: &Config) -> Option<Borrowed> {
        let complain = |error| notice(format!("answering without summaries or lessons: {error:#}"));
        let version = self.memory_version(config).map_err(complain).ok()??;
        let idle = self.shared.connections.idle.lock().take().filter(|idle| idle.1 == version);
        let opened = idle.map_or_else(
            || anyhow::Ok(Borrowed(self.open_memory(config, QUESTIONS_TIMEOUT)?, version)),
            Ok,
        );
        opened.map_err(complain).ok()
    }

    pub(crate) fn memory_of(&self, run: &str) -> Result<Memory> {
        let is_id = run.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let unknown = || -> anyhow::Error {
            Error::UnknownRun(graphflow_text::shorten(run, 40).escape_debug().to_string()).into()
        };
        let memory = self.existing_memory()?.filter(|_| is_id).ok_or_else(unknown)?;
        ensure!(
            !self.settings().is_remote || !super::control::reaches_out(&memory.run(run)?),
            "{run} starts programs on the server, so it is closed to callers over HTTP"
        );
        Ok(memory)
    }

    pub(super) fn remove_lock_files(&self, run: &str) -> Result<()> {
        let folder = self.memory_place(&self.config()?)?.file.with_added_extension("locks");
        for role in ["runner", "report"].into_iter().filter(|_| !folder.is_symlink()) {
            _ = std::fs::remove_file(folder.join(format!("{run}.{role}.lock")));
        }
        Ok(())
    }

    /// A file to lock, so that one process at a time has this `role` in a run, or in other lasting work.
    pub(crate) fn lock_file(&self, run: &str, role: &str) -> Result<File> {
        let config = self.config()?;
        if self.location(&config)?.is_in_memory {
            return Ok(tempfile::tempfile()?);
        }
        let folder = self.memory_place(&config)?.file.with_added_extension("locks");
        let path = folder.join(format!("{run}.{role}.lock"));
        ensure!(
            !folder.is_symlink() && !path.is_symlink(),
            "cannot write {}: it is a symbolic link",
            path.display()
        );
        std::fs::create_dir_all(&folder)
            .and_then(|()| File::options().read(true).create(true).append(true).open(&path))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
