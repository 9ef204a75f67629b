//! Stands in for `temporal` in a build without it.

use graphflow_error::{Result, bail};
use graphflow_runner::WorkflowRequest;

use super::Invocation;
use crate::args::runs::Runs;

impl Invocation {
    pub(super) fn work_for_temporal(&self) -> Result<()> {
        bail!("this build has no Temporal engine; install with `--features temporal`")
    }

    pub(super) fn start_on_temporal(&self, _: WorkflowRequest, _: bool) -> Result<()> {
        self.work_for_temporal()
    }

    pub(super) fn steer_on_temporal(&self, _: &str, _: Runs) -> Result<()> {
        self.work_for_temporal()
    }
}
