//! Finds a run in `memory.db`, and names its baselines there.

use graphflow_error::{Result, ensure};
use graphflow_plan::Step;
use graphflow_scheduler::Run;
use graphflow_state::{Error, Memory, is_remote_run};
use serde::de::IgnoredAny;

use crate::Runs;
use crate::control::starts_programs;

/// It is there once this checkout has taken a remote run's first baselines.
pub(crate) const JOINED_KEY: &str = "joined";

pub(crate) fn has(memory: &Memory, run: &str, key: &str) -> Result<bool> {
    Ok(memory.baseline::<IgnoredAny>(run, key)?.is_some())
}

pub(crate) fn brought_key(run: &Run) -> String {
    format!("edits brought after {} nodes", run.counts().0)
}

pub(crate) fn prior_uses_key(path: &str) -> String {
    format!("uses of {path}")
}

pub(crate) fn file_key(path: &str) -> String {
    format!("resolved in {path}")
}

/// The steps of one change share it.
pub(crate) fn accounting_key(step: &Step) -> String {
    format!("occurrences for {} {:?}", step.details.goal, step.details.targets)
}

pub(crate) fn applied_key(step: &str) -> String {
    format!("applied in {step}")
}

pub(crate) fn baseline_key(step: &str) -> String {
    format!("files before {step}")
}

impl Runs {
    pub fn memory_of(&self, run: &str) -> Result<Memory> {
        let is_id = run.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let unknown =
            || Error::UnknownRun(graphflow_text::shorten(run, 40).escape_debug().to_string());
        let memory = match is_id && is_remote_run(run) {
            true => self.host.memory()?,
            false => self.host.existing_memory()?.filter(|_| is_id).ok_or_else(unknown)?,
        };
        ensure!(
            !self.host.settings().is_remote || !starts_programs(&memory.run(run)?),
            "{run} starts programs on the server, so it is closed to callers over HTTP"
        );
        Ok(memory)
    }
}
