//! Deletes runs, and checks and restores `memory.db`.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use graphflow_error::{Result, ensure};
use graphflow_state::{is_remote_run, now};
use serde::Serialize;

use crate::Runs;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restoration {
    path: PathBuf,
    /// `None` if there was no backup, and the file starts empty.
    backup_age_seconds: Option<u64>,
    damaged_path: Option<PathBuf>,
}

impl Runs {
    /// If one is unknown or is being carried out, none is deleted.
    pub fn delete_runs(&self, ids: &[String]) -> Result<()> {
        let Some(first) = ids.first() else { return Ok(()) };
        let memory = self.memory_of(first)?;

        let is_open_remotely =
            |id: &str| is_remote_run(id) && memory.run(id).is_ok_and(|run| !run.state().is_over());
        let mut remote_runs = Vec::new();
        for id in ids {
            self.memory_of(id)?;
            let lock = self.host.lock_file(id, "runner")?;
            ensure!(
                lock.try_lock().is_ok() && !is_open_remotely(id),
                "{id} is being carried out; end it first, with `graphflow runs cancel {id}`"
            );
            if is_remote_run(id) {
                remote_runs.push((id, memory.stored_log(id)?.run));
            }
        }
        memory.delete_runs(ids)?;
        remote_runs.iter().try_for_each(|(id, run)| self.leave_exchange(id, run))?;

        let storage = self.host.storage(&self.host.config()?)?;
        for id in ids {
            ["runner", "report", "edit", "git"]
                .iter()
                .for_each(|role| storage.remove_lock_file(id, role));
            for key in [id, &crate::control::editing_key(id)] {
                graphflow_config::revoke_key(self.host.root(), key);
            }
        }
        Ok(())
    }

    /// Deletes the runs that ended at least `age` ago, but for the newest `kept` of them.
    pub fn prune_runs(&self, age: Duration, kept: usize, is_dry: bool) -> Result<Vec<String>> {
        let Some(memory) = self.host.existing_memory()? else { return Ok(Vec::new()) };
        let ended = memory.runs()?.into_iter().filter(|run| run.summary.state.is_over());
        let old = ended
            .skip(kept)
            .filter(|run| u128::from(now().saturating_sub(run.time)) >= age.as_millis());
        let ids = Vec::from_iter(old.map(|run| run.id));
        if !is_dry {
            self.delete_runs(&ids)?;
        }
        Ok(ids)
    }

    pub fn check_memory(&self) -> Result<()> {
        Ok(self.host.existing_memory()?.map_or(Ok(()), |memory| memory.check())?)
    }

    pub fn restore_memory(&self) -> Result<Restoration> {
        let path = self.host.storage(&self.host.config()?)?.file();
        let restored = graphflow_state::restore(&path)?;
        let age = restored.time.map(|time| time.elapsed().unwrap_or_default().as_secs());
        ensure!(
            age.is_some() || restored.damaged.is_some(),
            "there is no {}, and no backup of it",
            path.display()
        );
        Ok(Restoration { path, backup_age_seconds: age, damaged_path: restored.damaged })
    }
}

impl fmt::Display for Restoration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let path = self.path.display();
        match self.backup_age_seconds {
            Some(age) => write!(
                out,
                "Restored {path} from a backup made {} ago.",
                graphflow_text::counted(age / 60, "minute")
            )?,
            None => write!(out, "There is no sound backup, so {path} starts empty.")?,
        }
        self.damaged_path
            .iter()
            .try_for_each(|kept| write!(out, " The damaged file is {}.", kept.display()))
    }
}
