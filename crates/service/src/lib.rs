//! Config, and one typed method for each operation. It knows nothing of any wire format.
//! Internal to GraphFlow: no stable API.

mod background;
pub mod config;
mod current;
mod diff;
mod joint;
mod learning;
mod legacy;
mod models;
mod planning;
mod questions;
mod reports;
pub mod root;
mod runs;
mod search;
mod stores;
mod team;
mod vectors;
mod viewing;
mod workspace;

use graphflow_text::counted;

pub use background::Silent;
pub use graphflow_context::{
    Anchor, Layer, MAX_QUESTION_BYTES, Pack, count_tokens, preload_tokenizer,
};
pub use graphflow_flow::{Edit, Fields, draw, schema as workflow_schema, to_yaml};
pub use graphflow_index::{Mode, Monitor, Phase, Progress};
pub use graphflow_navigate::{Answer, Format, Relation};
pub use graphflow_plan::{Descriptor, Draft, Plan, StepId, Style, schema as descriptor_schema};
pub use graphflow_secrets::mask_json;
pub use models::{
    Asker, Diagnosis, DownloadRequest, EnrichReport, EnrichRequest, Planner, Replace,
};
pub use questions::{NavigateRequest, PreviewRequest};
pub use reports::{IndexReport, Inspection};
pub use runs::{
    Claim, Crew, Errand, Executor, Follower, Others, Performed, Report, RunRequest, RunStatus,
    Verdict, WorkflowRequest, check_workflow, lease_token, read_edits, read_workflow,
};
pub use search::SearchResult;
pub use team::Synced;
pub use viewing::SceneLayer;
pub use workspace::{Settings, Workspace};

/// A request that is wrong whatever the state of the project.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// Whether the caller must change the request, rather than mend something.
pub fn is_usage_error(error: &anyhow::Error) -> bool {
    use graphflow_context::Error::{EmptyQuestion, QuestionTooLong};
    error.is::<UsageError>()
        || matches!(error.downcast_ref(), Some(graphflow_plan::Error::Invalid(_)))
        || matches!(error.downcast_ref(), Some(EmptyQuestion | QuestionTooLong))
}

/// Warns once for each message, however many questions a server answers.
fn notice(message: String) {
    use std::collections::BTreeSet;
    use std::sync::{Mutex, PoisonError};
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(message.clone()) {
        tracing::warn!("{message}");
    }
}
