//! The summaries in `memory.db`, as ranking and packs read them.

use graphflow_context::summary::{Match, Summaries};
use graphflow_memory::{Found, Memory};

use crate::config::Config;
use crate::notice;

pub(crate) struct Stored<'m>(&'m Memory);

fn or_notice<T>(read: Result<T, impl Into<anyhow::Error>>) -> Option<T> {
    read.map_err(|error| notice(format!("answering without summaries: {:#}", error.into()))).ok()
}

/// `None` if there are none, or they are turned off.
pub(crate) fn summaries<'m>(config: &Config, memory: &'m Memory) -> Option<Stored<'m>> {
    let is_on = config.graph_policy.semantic_enrichment.enabled;
    (is_on && or_notice(memory.has_summaries())?).then_some(Stored(memory))
}

impl Summaries for Stored<'_> {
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
