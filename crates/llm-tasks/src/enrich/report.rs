//! What an enrichment did, and what it left.

use std::fmt;

use graphflow_error::{Result, bail};
use graphflow_llm::chat::{Cause, Failure, Usage};
use serde::Serialize;

const LISTED_PROBLEMS: usize = 3;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EnrichReport {
    pub enriched_count: usize,
    /// Those that had a summary already.
    pub(super) cached_count: usize,
    /// Those for which the model gave nothing of use. They are among the remaining.
    failed_count: usize,
    pub(super) remaining_count: usize,
    /// About the most that the remaining would take.
    pub(super) remaining_tokens: u64,
    models: Vec<String>,
    pub(super) usage: Usage,
    /// The first few of the failed, each with why.
    problems: Vec<String>,
    /// Why it ended early.
    pub(super) stopped: Option<String>,
    /// Whether a cap ended it, which is no failure.
    #[serde(skip)]
    is_capped: bool,
}

impl EnrichReport {
    /// `by` is `None` if another process wrote it.
    pub(super) fn count_done(&mut self, by: Option<String>, tokens: u64) {
        self.remaining_count = self.remaining_count.saturating_sub(1);
        self.remaining_tokens = self.remaining_tokens.saturating_sub(tokens);
        self.cached_count += usize::from(by.is_none());
        self.enriched_count += usize::from(by.is_some());
        self.models.extend(by.filter(|model| !self.models.contains(model)));
    }

    pub(super) fn count_failed(&mut self, anchor: &str, cause: &str) {
        self.failed_count += 1;
        if self.problems.len() < LISTED_PROBLEMS {
            self.problems.push(format!("{anchor}: {cause}"));
        }
    }

    pub(super) fn stop(&mut self, cause: &str) {
        (self.stopped, self.is_capped) = (Some(cause.to_owned()), false);
    }

    pub(super) fn stop_for(&mut self, failure: &Failure) {
        self.stop(&if failure.has(Cause::Cancelled) {
            super::INTERRUPTED.to_owned()
        } else {
            failure.to_string()
        });
        self.is_capped = failure.has(Cause::OverBudget);
    }

    /// Why not all that was asked for was written.
    pub(super) fn shortfall(&self) -> Option<&String> {
        self.stopped.as_ref().or(self.problems.first())
    }

    /// Fails if it was stopped by anything but a cap, or wrote nothing for a bad reason.
    pub fn check(&self) -> Result<()> {
        match self.shortfall() {
            Some(cause)
                if !self.is_capped && (self.stopped.is_some() || self.enriched_count == 0) =>
            {
                bail!("{cause}")
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for EnrichReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let EnrichReport { enriched_count, cached_count, remaining_count, .. } = self;
        if enriched_count + cached_count + remaining_count == 0 {
            return write!(
                out,
                "There is no source to summarise there. Tests, docs and vendored code get no summaries."
            );
        }
        write!(out, "Summaries: {enriched_count} written")?;
        if !self.models.is_empty() {
            write!(out, " by {}", self.models.join(" and "))?;
        }
        write!(
            out,
            ", {cached_count} already there, {remaining_count} to go.\nUsed {}.",
            self.usage
        )?;
        if *remaining_count > 0 {
            write!(
                out,
                " The rest would take up to {} tokens; the same command goes on.",
                self.remaining_tokens
            )?;
        }
        if self.failed_count > 0 {
            write!(
                out,
                "\n{} got no usable reply:\n  {}",
                self.failed_count,
                self.problems.join("\n  ")
            )?;
        }
        self.stopped
            .iter()
            .filter(|_| self.is_capped)
            .try_for_each(|cause| write!(out, "\nStopped: {cause}."))
    }
}
