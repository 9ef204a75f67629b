//! The summaries in `memory.db`, as ranking and packs read them.

use graphflow_config::Config;
use graphflow_monitor::or_notice;
use graphflow_snapshot::{Match, Summaries};
use graphflow_state::{Found, Memory};

pub struct Stored<'m>(&'m Memory);

/// `None` if there are none, or they are turned off.
pub fn summaries<'m>(config: &Config, memory: &'m Memory) -> Option<Stored<'m>> {
    let is_on = config.graph_policy.semantic_enrichment.enabled;
    (is_on && or_notice("summaries", memory.has_summaries())?).then_some(Stored(memory))
}

impl Summaries for Stored<'_> {
    fn text(&self, key: i64) -> Option<String> {
        Some(or_notice("summaries", self.0.summary(key))??.text).filter(|text| !text.is_empty())
    }

    fn matching(&self, options: &[&str], limit: usize) -> Vec<Match> {
        let found =
            or_notice("summaries", self.0.summaries_with(options, limit)).into_iter().flatten();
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
