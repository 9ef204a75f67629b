//! Stands in for `temporal` in a build without it.

use std::sync::Arc;

use graphflow_error::{Result, bail};
use graphflow_runner::WorkflowRequest;
use graphflow_state::RemoteLog;

use super::Invocation;

pub(super) fn remote_log() -> Option<Arc<dyn RemoteLog>> {
    None
}

impl Invocation {
    pub(super) fn work_for_temporal(&self, _: bool) -> Result<()> {
        bail!("this build has no Temporal engine; install with `--features temporal`")
    }

    pub(super) fn schedule_on_temporal(&self, _: WorkflowRequest) -> Result<()> {
        self.work_for_temporal(false)
    }
}
