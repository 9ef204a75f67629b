//! Has the Economy tier write the summaries that are missing. Each is stored as it comes.

use std::fmt;
use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Result, ensure};
use graphflow_context::summary::{Passage, most_central_first};
use graphflow_index::{Monitor, Phase, Progress};
use graphflow_memory::{Memory, Summary};
use graphflow_models::chat::{Cause, Failure, Job, Patience, Prompt, Usage};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Terms;
use super::routes::Use;
use super::summaries::prose;
use crate::workspace::Purpose;
use crate::{Workspace, notice};

const INSTRUCTIONS: &str = "You describe source code for a search index. Say in one plain English sentence of \
at most 20 words what the code is for, starting with a verb. Do not repeat its name. Reply with the sentence only.";
const REPLY_TOKENS: u32 = 64;
const MAX_SUMMARY_CHARS: usize = 200;
const MAX_BATCH: usize = 32;
/// So many passages are read from one snapshot.
const SURVEYED_AT_ONCE: usize = 5_000;
/// After this many replies of no use in a row, the model is at fault rather than the code.
const MAX_USELESS: usize = 5;

#[derive(Debug, Default)]
pub struct EnrichRequest {
    /// The most summaries to write.
    pub limit: Option<usize>,
    pub path: Option<String>,
    /// Also replace what other models wrote.
    pub redo: bool,
    /// These three take the place of the config's.
    pub batch_size: Option<NonZeroUsize>,
    pub sleep_ms: Option<u64>,
    pub timeout_ms: Option<u64>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EnrichReport {
    pub enriched_count: usize,
    /// Those that had a summary already.
    cached_count: usize,
    /// Those for which the model gave nothing of use. They are among the remaining.
    failed_count: usize,
    remaining_count: usize,
    models: Vec<String>,
    usage: Usage,
    /// Why it ended early.
    stopped: Option<String>,
    /// Whether that was a failure, rather than a cap or the user's wish.
    #[serde(skip)]
    has_failed: bool,
}

struct Enrichment<'e> {
    workspace: &'e Workspace,
    memory: Memory,
    job: Job<'e>,
    monitor: &'e dyn Monitor,
    /// The model whose summaries alone count, if others' are to be replaced.
    only_by: Option<String>,
    is_automatic: bool,
    useless_in_a_row: usize,
    report: EnrichReport,
}

impl Workspace {
    pub fn enrich(&self, request: &EnrichRequest, monitor: &dyn Monitor) -> Result<EnrichReport> {
        ensure!(
            self.config()?.graph_policy.semantic_enrichment.enabled,
            "summaries are turned off by graphPolicy.semanticEnrichment.enabled"
        );
        self.download_if_allowed(monitor)?;
        self.enrich_with(request, Patience::Insistent, monitor)
    }

    /// If the user turned that on. Returns how many were written; a failure is only a warning.
    pub fn enrich_after_index(&self, monitor: &dyn Monitor) -> Result<usize> {
        if !Use::Enrichment.is_on(&self.config()?) {
            return Ok(0);
        }
        let now = self.with_index(Purpose::Continuation, monitor, |current| {
            Ok(current.view.store.generation()?)
        })?;
        if self.shared.models.followed.lock().replace(now) == Some(now) {
            return Ok(0);
        }
        let done = self.enrich_with(&EnrichRequest::default(), Patience::Background, monitor);
        let (count, stopped) = match done {
            Ok(report) => (report.enriched_count, report.stopped),
            Err(error) => (0, Some(format!("{error:#}"))),
        };
        stopped.inspect(|cause| notice(format!("some summaries were not written: {cause}")));
        Ok(count)
    }

    fn enrich_with(
        &self,
        request: &EnrichRequest,
        patience: Patience,
        monitor: &dyn Monitor,
    ) -> Result<EnrichReport> {
        let (config, timeout) = (self.config()?, request.timeout_ms.map(Duration::from_millis));
        let job =
            self.job(&config, Terms { purpose: Use::Enrichment, patience, timeout, monitor })?;
        let path = request.path.as_deref().map(|path| self.relative(path));
        let anchors = self.with_index(Purpose::Question, monitor, |current| {
            Ok(most_central_first(&current.view, path.as_deref())?)
        })?;
        let mut enrichment = Enrichment {
            workspace: self,
            memory: self.memory()?,
            only_by: request.redo.then(|| job.routes()[0].label()),
            job,
            monitor,
            is_automatic: patience == Patience::Background,
            useless_in_a_row: 0,
            report: EnrichReport::default(),
        };
        let pending = enrichment.survey(anchors)?;
        let policy = &config.graph_policy.semantic_enrichment;
        enrichment.write_all(
            &pending[..pending.len().min(request.limit.unwrap_or(usize::MAX))],
            request.batch_size.unwrap_or(policy.batch_size).get().min(MAX_BATCH),
            Duration::from_millis(request.sleep_ms.unwrap_or(policy.sleep_ms)),
        )?;
        Ok(EnrichReport { usage: enrichment.job.spent(), ..enrichment.report })
    }
}

impl Enrichment<'_> {
    fn passages(&self, anchors: &[String], purpose: Purpose) -> Result<Vec<Option<Passage>>> {
        self.workspace.with_index(purpose, self.monitor, |current| {
            Ok(anchors.iter().map(|id| Passage::at(&current.view, id)).collect::<Result<_, _>>()?)
        })
    }

    fn counts(&self, summary: &Summary) -> bool {
        !summary.text.is_empty() && self.only_by.as_ref().is_none_or(|own| *own == summary.model)
    }

    /// Those that lack a summary, one for each text. Any that failed before come last, if at all.
    fn survey(&mut self, anchors: Vec<String>) -> Result<Vec<String>> {
        let (mut pending, mut failed, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for chunk in anchors.chunks(SURVEYED_AT_ONCE) {
            for (id, passage) in chunk.iter().zip(self.passages(chunk, Purpose::Continuation)?) {
                let Some(passage) = passage.filter(|passage| seen.insert(passage.key)) else {
                    continue;
                };
                match self.memory.summary(passage.key)? {
                    Some(summary) if self.counts(&summary) => self.report.cached_count += 1,
                    Some(summary) if summary.text.is_empty() => failed.push(id.clone()),
                    _ => pending.push(id.clone()),
                }
            }
        }
        self.report.remaining_count = pending.len() + failed.len();
        pending.extend(failed.into_iter().filter(|_| !self.is_automatic));
        Ok(pending)
    }

    fn write_all(&mut self, anchors: &[String], batch_size: usize, pause: Duration) -> Result<()> {
        let (turn, mut done) = (self.workspace.lock_file("summaries", "write")?, 0);
        while done < anchors.len() && self.report.stopped.is_none() {
            self.monitor.progress(Progress { phase: Phase::Enriching, done, total: anchors.len() });
            // One call shows whether the provider works. The offline model takes one at a time.
            let goes_alone = self.report.enriched_count == 0 || self.job.routes()[0].is_offline();
            let batch =
                &anchors[done..anchors.len().min(done + if goes_alone { 1 } else { batch_size })];
            let config = self.workspace.config()?;
            if self.job.sleep(if done == 0 { Duration::ZERO } else { pause }).is_err() {
                self.report.stopped = Some("it was cancelled".to_owned());
            } else if self.is_automatic && !Use::Enrichment.is_on(&config) {
                self.report.stopped = Some("it was turned off".to_owned());
            } else {
                // Reading the index anew keeps what was excluded meanwhile from being sent.
                let passages = self.passages(batch, Purpose::Question)?;
                // Processes take turns, so that none pays for what another is just writing.
                turn.lock()?;
                self.write(passages.into_iter().flatten().collect())?;
                turn.unlock()?;
            }
            done += batch.len();
        }
        Ok(())
    }

    fn write(&mut self, passages: Vec<Passage>) -> Result<()> {
        let mut missing = Vec::new();
        for passage in passages {
            match self.memory.summary(passage.key)?.filter(|summary| self.counts(summary)) {
                Some(_) => self.report.count_cached(),
                None => missing.push(passage),
            }
        }
        let Enrichment { job, memory, report, useless_in_a_row, .. } = self;
        let prompts = missing.iter().map(|passage| Prompt {
            system: INSTRUCTIONS,
            user: passage.text.clone(),
            max_tokens: REPLY_TOKENS,
            schema: None,
        });
        job.ask_all(&Vec::from_iter(prompts), |at, reply| {
            let (summary, flaw) = match reply {
                Ok(reply) => {
                    let flaw = format!(
                        "{} writes no summaries; choose another model, or raise its `maxTokens`",
                        reply.by
                    );
                    (Summary { text: prose(&reply, 1, MAX_SUMMARY_CHARS), model: reply.by }, flaw)
                }
                Err(failure) if failure.has(Cause::Request) => {
                    (Summary { text: String::new(), model: String::new() }, failure.to_string())
                }
                Err(failure) => {
                    report.stop(&failure);
                    return Ok(());
                }
            };
            let Passage { key, name, lines, .. } = &missing[at];
            memory.keep_summary(*key, name, *lines, &summary)?;
            *useless_in_a_row = if summary.text.is_empty() { *useless_in_a_row + 1 } else { 0 };
            report.count(summary);
            if *useless_in_a_row >= MAX_USELESS {
                (report.stopped, report.has_failed) = (Some(flaw), true);
            }
            Ok(())
        })
    }
}

impl EnrichReport {
    fn count_cached(&mut self) {
        self.cached_count += 1;
        self.remaining_count -= 1;
    }

    fn count(&mut self, Summary { text, model }: Summary) {
        if text.is_empty() {
            self.failed_count += 1;
            return;
        }
        self.enriched_count += 1;
        self.remaining_count -= 1;
        if !self.models.contains(&model) {
            self.models.push(model);
        }
    }

    fn stop(&mut self, failure: &Failure) {
        self.has_failed = !failure.has(Cause::OverBudget) && !failure.has(Cause::Cancelled);
        self.stopped = Some(failure.to_string());
    }

    /// Fails if a provider did, or if all that it wrote was of no use.
    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.has_failed
                && (self.enriched_count + self.cached_count > 0 || self.failed_count == 0),
            "{}. What was written is kept; run it again to go on",
            self.stopped.as_deref().unwrap_or("the model wrote nothing of use")
        );
        Ok(())
    }
}

impl fmt::Display for EnrichReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let EnrichReport { enriched_count, cached_count, remaining_count, failed_count, .. } = self;
        write!(out, "Summaries: {enriched_count} written")?;
        if !self.models.is_empty() {
            write!(out, " by {}", self.models.join(" and "))?;
        }
        write!(out, ", {cached_count} already there, {remaining_count} to go")?;
        if *failed_count > 0 {
            write!(out, " ({failed_count} got no usable reply)")?;
        }
        write!(out, ".\nUsed {}.", self.usage)?;
        match self.stopped.as_ref().filter(|_| !self.has_failed) {
            Some(cause) => write!(out, "\nStopped: {cause}. Run it again to go on."),
            None => Ok(()),
        }
    }
}
