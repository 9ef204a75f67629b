//! Finds the summaries that are missing, and stores each as it comes.

use std::fs::{File, TryLockError};
use std::time::Duration;

use graphflow_error::Result;
use graphflow_host::Purpose;
use graphflow_llm::chat::{Cause, Job, Prompt};
use graphflow_monitor::{Monitor, Phase, Progress};
use graphflow_search::summary::Passage;
use graphflow_state::{Memory, Summary};
use rustc_hash::FxHashSet;

use super::{INTERRUPTED, Replace};
use crate::Models;
use crate::enrich::report::EnrichReport;
use crate::prose::PromptKind;
use crate::routes::Use;

const SUMMARY: PromptKind = PromptKind {
    request: "In one sentence of at most 20 words, what is this for? Start with a verb.",
    max_tokens: 64,
    sentences: 1,
    max_chars: 200,
};
/// So many passages are read from one snapshot.
const SURVEYED_AT_ONCE: usize = 5_000;
/// After this many replies of no use in a row, the model is at fault rather than the code.
const MAX_USELESS: usize = 5;
const TURN_POLL: Duration = Duration::from_millis(20);

pub(super) struct Writer<'w> {
    pub models: &'w Models,
    pub memory: Memory,
    pub job: Job<'w>,
    pub monitor: &'w dyn Monitor,
    pub replace: Replace,
    pub is_automatic: bool,
    pub useless_in_a_row: usize,
    pub report: EnrichReport,
}

fn most_tokens(prompt: &Prompt) -> u64 {
    prompt.estimated_tokens() + u64::from(prompt.max_tokens)
}

impl Writer<'_> {
    /// Of those that still exist.
    fn passages<'a>(
        &self,
        anchors: &'a [String],
        purpose: Purpose,
    ) -> Result<Vec<(&'a String, Passage)>> {
        self.models.host.with_index(purpose, self.monitor, |current| {
            let found = anchors
                .iter()
                .map(|id| Ok(Passage::at(&current.snapshot, id)?.map(|passage| (id, passage))));
            found.filter_map(Result::transpose).collect()
        })
    }

    fn stays(&self, Summary { text, model }: &Summary) -> bool {
        !text.is_empty()
            && match self.replace {
                Replace::Nothing => true,
                Replace::OtherModels => self.job.first_choice().label() == *model,
                Replace::All => false,
            }
    }

    /// Those that lack a summary, one for each text. Any that failed before come last.
    pub fn survey(&mut self, anchors: &[String]) -> Result<Vec<String>> {
        let (mut pending, mut failed, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for chunk in anchors.chunks(SURVEYED_AT_ONCE) {
            let passages = self.passages(chunk, Purpose::Continuation)?.into_iter();
            for (id, passage) in passages.filter(|(_, passage)| seen.insert(passage.key)) {
                match self.memory.summary(passage.key)? {
                    Some(summary) if self.stays(&summary) => {
                        self.report.cached_count += 1;
                        continue;
                    }
                    // A refusal was free, but a useless reply would be paid for after each save.
                    Some(Summary { text, model }) if text.is_empty() => {
                        failed.extend((!self.is_automatic || model.is_empty()).then(|| id.clone()));
                    }
                    _ => pending.push(id.clone()),
                }
                self.report.remaining_count += 1;
                self.report.remaining_tokens += most_tokens(&SUMMARY.prompt(&passage.text));
            }
        }
        Ok([pending, failed].concat())
    }

    pub fn write_all(
        &mut self,
        anchors: &[String],
        batch_size: usize,
        pause: Duration,
    ) -> Result<()> {
        let mut done = 0;
        while done < anchors.len() && self.report.stopped.is_none() {
            let turn = self.models.host.lock_file("summaries", "write")?;
            self.monitor.progress(Progress { phase: Phase::Enriching, done, total: anchors.len() });
            // One call shows whether the provider works.
            let goes_alone = self.report.enriched_count == 0 || self.job.routes()[0].is_offline();
            let batch =
                &anchors[done..anchors.len().min(done + if goes_alone { 1 } else { batch_size })];
            if self.job.sleep(if done == 0 { Duration::ZERO } else { pause }).is_err()
                || !self.take(&turn)?
            {
                self.report.stop(INTERRUPTED);
            } else if self.is_automatic && !Use::Enrichment.is_on(&self.models.host.config()?) {
                self.report.stop("it was turned off");
            } else {
                // Reading the index anew keeps what was excluded meanwhile from being sent.
                self.write(self.passages(batch, Purpose::Question)?)?;
            }

            done += batch.len();
        }
        Ok(())
    }

    /// Processes take turns, so that none pays for what another is just writing. False if cancelled.
    fn take(&self, turn: &File) -> Result<bool> {
        loop {
            match turn.try_lock() {
                Err(TryLockError::WouldBlock) if self.job.sleep(TURN_POLL).is_ok() => {}
                Err(TryLockError::WouldBlock) => return Ok(false),
                locked => {
                    return locked.map(|()| true).map_err(graphflow_error::Error::other);
                }
            }
        }
    }

    fn write(&mut self, passages: Vec<(&String, Passage)>) -> Result<()> {
        let (mut missing, mut prompts) = (Vec::new(), Vec::new());
        for (id, passage) in passages {
            let prompt = SUMMARY.prompt(&passage.text);
            if self.memory.summary(passage.key)?.is_some_and(|summary| self.stays(&summary)) {
                self.report.count_done(None, most_tokens(&prompt));
            } else {
                missing.push((id, passage));
                prompts.push(prompt);
            }
        }
        let Writer { job, memory, report, useless_in_a_row, .. } = self;
        job.ask_all(&prompts, |at, reply| {
            let (id, Passage { key, name, qualified_name, text }) = &missing[at];
            let (summary, flaw) = match reply {
                Ok(reply) => {
                    let flaw = format!(
                        "{} wrote no summary; choose another model, or raise its `maxTokens`",
                        reply.by
                    );
                    (Summary { text: SUMMARY.read(&reply, text), model: reply.by }, flaw)
                }
                Err(failure) if failure.is_all(Cause::Request) => {
                    (Summary { text: String::new(), model: String::new() }, failure.to_string())
                }
                Err(failure) => {
                    report.stop_for(&failure);
                    return Ok(());
                }
            };
            memory.keep_summary(*key, [name, qualified_name], &summary)?;
            *useless_in_a_row = if summary.text.is_empty() { *useless_in_a_row + 1 } else { 0 };
            match *useless_in_a_row {
                0 => report.count_done(Some(summary.model), most_tokens(&prompts[at])),
                _ => report.count_failed(id, &flaw),
            }
            if *useless_in_a_row >= MAX_USELESS {
                report.stop(&flaw);
            }
            Ok(())
        })
    }
}
