//! Exports lessons to a file that a team commits, and imports them from one.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use graphflow_error::{Context, Result, ensure};
use graphflow_host::Purpose;
use graphflow_learn::lessons::exchange::{self, Shared};
use graphflow_monitor::Monitor;
use graphflow_state::Lesson;
use serde::Serialize;

use crate::Learning;
use crate::nightly::follow_lessons;

const USUAL_FILE: &str = "graphflow.lessons.jsonl";
const MAX_BYTES: u64 = 64 << 20;

#[derive(Serialize)]
pub struct Exchange {
    pub path: PathBuf,
    /// The lessons in the file after an export, or those that an import added, changed or deleted.
    pub count: usize,
}

fn read(path: &Path) -> Result<Shared> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is over {} MB", MAX_BYTES >> 20);
    exchange::read(&graphflow_text::decode_exactly(&bytes)?)
}

impl Learning {
    fn lessons_file(&self, named: Option<&Path>) -> Result<PathBuf> {
        ensure!(
            named.is_some() || !self.host.is_multi_repo(),
            "name the file, or give only one repository"
        );
        let usual = self.host.root().join(USUAL_FILE);
        ensure!(
            named.is_some() || !usual.is_symlink(),
            "{USUAL_FILE} is a symbolic link; name the file to use"
        );
        Ok(named.map_or(Ok(usual), std::path::absolute)?)
    }

    /// A file that holds anything but lessons is left alone.
    pub fn export_lessons(&self, file: Option<&Path>) -> Result<Exchange> {
        let path = self.lessons_file(file)?;
        ensure!(
            path.is_file() || !path.exists(),
            "{} is not a regular file; name one",
            path.display()
        );
        let shared = path
            .exists()
            .then(|| read(&path))
            .transpose()
            .with_context(|| format!("cannot add to {}", path.display()))?;
        let (text, count) = exchange::exported(self.all_lessons()?, shared.unwrap_or_default());
        graphflow_files::write(&path, text)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Exchange { path, count })
    }

    /// All of the file, or none of it.
    pub fn import_lessons(&self, file: Option<&Path>, monitor: &dyn Monitor) -> Result<Exchange> {
        let path = self.lessons_file(file)?;
        let shared = read(&path).with_context(|| format!("cannot import {}", path.display()))?;
        let ids = BTreeSet::from_iter(shared.keys().cloned());
        let count = self.take_lessons(shared)?.len();
        // Also those that an import which was interrupted has stored, and not yet tied to their code.
        let mut untied = self.all_lessons()?;
        untied.retain(|lesson| {
            ids.contains(&lesson.id) && lesson.about.iter().any(|subject| subject.print.is_none())
        });
        if !untied.is_empty() {
            self.host.with_current(Purpose::Inspection, monitor, |current| {
                follow_lessons(&current.snapshot, &self.host.memory()?, untied.clone())
            })?;
        }
        Ok(Exchange { path, count })
    }

    pub fn all_lessons(&self) -> Result<Vec<Lesson>> {
        Ok(self
            .host
            .existing_memory()?
            .map(|memory| memory.lessons())
            .transpose()?
            .unwrap_or_default())
    }

    /// Keeps those that are new or newer, and returns them.
    pub fn take_lessons(&self, shared: Shared) -> Result<Vec<Lesson>> {
        if shared.is_empty() {
            return Ok(Vec::new());
        }
        let memory = self.host.memory()?;
        memory.atomically(|| {
            let own = memory.lessons()?;
            let taken = exchange::imported(&own, shared);
            // What was merged into a lesson that has changed may no longer say the same.
            let ids = BTreeSet::from_iter(taken.iter().map(|lesson| &lesson.id));
            let freed = own
                .into_iter()
                .filter(|lesson| lesson.merged_into.as_ref().is_some_and(|id| ids.contains(id)));
            memory.keep_lessons(&Vec::from_iter(
                freed.map(|lesson| Lesson { merged_into: None, ..lesson }),
            ))?;
            memory.keep_lessons(&taken)?;
            Ok(taken)
        })
    }
}
