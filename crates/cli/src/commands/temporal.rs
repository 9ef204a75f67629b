//! What only Temporal has: workers and schedules.

use std::sync::Arc;

use graphflow_error::Result;
use graphflow_host::Settings;
use graphflow_runner::WorkflowRequest;
use graphflow_state::RemoteLog;
use graphflow_temporal::Engine;
use serde_json::json;

use super::Invocation;
use crate::terminal::Bar;

pub(super) fn remote_log() -> Option<Arc<dyn RemoteLog>> {
    Some(Arc::new(Engine::new(false)))
}

impl Invocation {
    pub(super) fn work_for_temporal(&self, is_clone: bool) -> Result<()> {
        let engine = Arc::new(Engine::new(true));
        let settings = Settings {
            remote_log: Some(engine.clone()),
            is_disposable: is_clone,
            ..self.settings()
        };
        let runs = self.workspace()?.with_settings(settings).stay_resident().runs();
        let _lock = is_clone.then(|| runs.occupy_clone()).transpose()?;
        engine.work(runs, Box::new(Bar::new()))
    }

    pub(super) fn schedule_on_temporal(&self, request: WorkflowRequest) -> Result<()> {
        let (workflow, input) = request.prepared()?;
        let id = Engine::new(false).schedule(workflow, input)?;
        self.answer(
            &json!({ "scheduleId": id }),
            format_args!("Temporal's schedule {id} starts it from now on."),
        )
    }
}
