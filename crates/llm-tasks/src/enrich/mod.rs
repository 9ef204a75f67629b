//! Has the Economy tier write one-line summaries.

mod report;
mod writer;

use std::num::NonZeroUsize;
use std::time::Duration;

use graphflow_error::{Result, ensure};
use graphflow_host::Purpose;
use graphflow_llm::chat::RetryPolicy;
use graphflow_monitor::{Monitor, notice};
use graphflow_search::summary::most_central_first;

use crate::routes::Use;
use crate::{JobOptions, Models};
pub use report::EnrichReport;
use writer::Writer;

const MAX_BATCH: usize = 32;
const INTERRUPTED: &str = "it was interrupted";

#[derive(Debug, Default)]
pub struct EnrichRequest {
    /// The most summaries to write.
    pub limit: Option<usize>,
    pub path: Option<String>,
    pub replace: Replace,
    /// These three take the place of the config's.
    pub batch_size: Option<NonZeroUsize>,
    pub sleep_ms: Option<u64>,
    pub timeout_ms: Option<u64>,
}

/// Whose summaries are written again.
#[derive(Debug, Clone, Copy, Default)]
pub enum Replace {
    #[default]
    Nothing,
    OtherModels,
    All,
}

impl Models {
    pub fn enrich(&self, request: &EnrichRequest, monitor: &dyn Monitor) -> Result<EnrichReport> {
        ensure!(
            self.host.config()?.graph_policy.semantic_enrichment.enabled,
            "summaries are turned off by graphPolicy.semanticEnrichment.enabled"
        );
        self.download_if_allowed(monitor)?;
        self.enrich_with(request, RetryPolicy::Persistent, monitor)
    }

    /// If the user turned that on. Returns how many were written; a failure is only a warning.
    pub fn enrich_after_index(&self, monitor: &dyn Monitor) -> Result<usize> {
        if !Use::Enrichment.is_on(&self.host.config()?) {
            return Ok(0);
        }
        let now = self.host.with_index(Purpose::Continuation, monitor, |current| {
            Ok(current.snapshot.store.generation()?)
        })?;
        if self.cache.followed.lock().replace(now) == Some(now) {
            return Ok(0);
        }
        let (count, shortfall) =
            match self.enrich_with(&EnrichRequest::default(), RetryPolicy::Background, monitor) {
                Ok(report) => (report.enriched_count, report.shortfall().cloned()),
                Err(error) => (0, Some(format!("{error:#}"))),
            };
        shortfall.inspect(|cause| notice(format!("some summaries were not written: {cause}")));
        Ok(count)
    }

    fn enrich_with(
        &self,
        request: &EnrichRequest,
        retry_policy: RetryPolicy,
        monitor: &dyn Monitor,
    ) -> Result<EnrichReport> {
        let (config, timeout) =
            (self.host.config()?, request.timeout_ms.map(Duration::from_millis));
        let job = self.job(
            &config,
            JobOptions { purpose: Use::Enrichment, retry_policy, timeout, monitor },
        )?;
        let path = request.path.as_deref().map(|path| self.host.relative(path));
        let anchors = self.host.with_index(Purpose::Question, monitor, |current| {
            Ok(most_central_first(&current.snapshot, path.as_deref())?)
        })?;
        let mut writer = Writer {
            models: self,
            memory: self.host.memory()?,
            job,
            monitor,
            replace: request.replace,
            is_automatic: retry_policy == RetryPolicy::Background,
            useless_in_a_row: 0,
            report: EnrichReport::default(),
        };
        let (pending, policy) =
            (writer.survey(&anchors)?, &config.graph_policy.semantic_enrichment);
        writer.write_all(
            &pending[..pending.len().min(request.limit.unwrap_or(usize::MAX))],
            request.batch_size.unwrap_or(policy.batch_size).get().min(MAX_BATCH),
            Duration::from_millis(request.sleep_ms.unwrap_or(policy.sleep_ms)),
        )?;
        writer.report.usage = writer.job.spent();
        Ok(writer.report)
    }
}
