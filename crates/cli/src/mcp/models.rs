//! The tools that are about models. Doc comments on arguments are what models read.

use std::num::NonZeroUsize;

use graphflow_error::{Context, Result};
use graphflow_host::Requester;
use graphflow_llm_tasks::{DownloadRequest, EnrichRequest, Replace};
use graphflow_monitor::Monitor;
use graphflow_service::Workspace;
use schemars::JsonSchema;
use serde::Deserialize;

use super::types::{Reply, given};

/// Few enough to end before a client gives up on the call.
const USUAL_LIMIT: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Enrich {
    /// The most summaries to write. Default 50.
    limit: Option<usize>,
    /// Only this file or folder.
    path: Option<String>,
    /// Requests at once.
    batch_size: Option<usize>,
    /// A pause between batches.
    sleep_ms: Option<u64>,
    /// For one request.
    timeout_ms: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Download {
    /// Default: the offline model in the user's config.
    model: Option<String>,
    /// Only the one in the user's config.
    url: Option<String>,
    sha256: Option<String>,
    /// Only in the user's models folder.
    target_path: Option<String>,
    /// Fetch it though it is there.
    force: Option<bool>,
}

impl Enrich {
    pub fn call(&self, workspace: &Workspace, monitor: &dyn Monitor) -> Result<Reply> {
        let request = EnrichRequest {
            limit: Some(self.limit.unwrap_or(USUAL_LIMIT)),
            path: given(self.path.clone()),
            replace: Replace::Nothing,
            batch_size: self.batch_size.and_then(NonZeroUsize::new),
            sleep_ms: self.sleep_ms,
            timeout_ms: self.timeout_ms.filter(|&ms| ms > 0),
        };
        let report = workspace.models().enrich(&request, monitor)?;
        report.check().with_context(|| format!("{report}\nStopped"))?;
        Reply::of(&report, &report)
    }
}

impl Download {
    pub fn call(&self, workspace: &Workspace, monitor: &dyn Monitor) -> Result<Reply> {
        let request = DownloadRequest {
            model: self.model.clone(),
            url: self.url.clone(),
            sha256: self.sha256.clone(),
            target_path: self.target_path.clone(),
            force: self.force.unwrap_or_default(),
        };
        let download = request.run(workspace.settings(), Requester::Agent, monitor)?;
        Reply::of(&download, &download)
    }
}
