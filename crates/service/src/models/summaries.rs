//! The summaries in `memory.db`, as ranking and packs read them.

use graphflow_context::summary::{Match, Summaries};
use graphflow_memory::{Found, Memory};

use crate::config::Config;
use crate::{Workspace, notice};

pub(crate) struct Stored(Memory);

fn or_notice<T>(read: Result<T, impl Into<anyhow::Error>>) -> Option<T> {
    read.map_err(|error| notice(format!("answering without summaries: {:#}", error.into()))).ok()
}

impl Workspace {
    /// `None` if there are none, or they are turned off.
    pub(crate) fn summaries(&self, config: &Config) -> Option<Stored> {
        let is_on = config.graph_policy.semantic_enrichment.enabled;
        let memory = is_on.then(|| or_notice(self.memory_if_free()))???;
        or_notice(memory.has_summaries())?.then_some(Stored(memory))
    }
}

impl Summaries for Stored {
    fn text(&self, key: i64) -> Option<String> {
        Some(or_notice(self.0.summary(key))??.text).filter(|text| !text.is_empty())
    }

    fn matching(&self, terms: &[&str], limit: usize) -> Vec<Match> {
        let found = or_notice(self.0.summaries_with(terms, limit)).into_iter().flatten();
        found
            .map(|Found { key, name, qualified_name, text, score }| Match {
                key,
                name,
                qualified_name,
                text,
                score,
            })
            .collect()
    }
}
