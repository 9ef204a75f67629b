//! Which providers a use of models may send code to, and in which order.

use std::path::Path;
use std::time::Duration;

use graphflow_models::chat::{Patience, Route, Target};

use super::providers::{KNOWN, OFFLINE, Provider, given};
use crate::config::{Backend, Config, Connection, TierKeys};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tier {
    Smart,
    Economy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Planning,
    Enrichment,
    Compression,
    Reranking,
}

#[derive(Default)]
pub(super) struct Chain {
    pub routes: Vec<Route>,
    /// The provider that was named for it, if one was.
    pub chosen: Option<String>,
    /// The providers that could not be made into routes, each with how to mend that.
    pub unusable: Vec<(String, String)>,
}

impl Tier {
    fn keys(self, config: &Config) -> &TierKeys {
        match self {
            Tier::Smart => &config.tiers.smart,
            Tier::Economy => &config.tiers.economy,
        }
    }
}

impl Use {
    pub fn tier(self) -> Tier {
        if self == Use::Planning { Tier::Smart } else { Tier::Economy }
    }

    pub fn connection(self, config: &Config) -> &Connection {
        let graph = &config.graph_policy;
        match self {
            Use::Planning => &config.planning_policy.connection,
            Use::Enrichment => &graph.semantic_enrichment.connection,
            Use::Compression => &graph.compression.connection,
            Use::Reranking => &graph.reranking.connection,
        }
    }

    /// Whether it happens without being asked for each time.
    pub fn is_on(self, config: &Config) -> bool {
        let (graph, smart) = (&config.graph_policy, &config.tiers.smart);
        match self {
            Use::Planning => config
                .planning_policy
                .enabled
                .unwrap_or(given(&smart.provider).or(given(&smart.model)).is_some()),
            Use::Enrichment => graph.semantic_enrichment.follows_index(),
            Use::Compression => graph.compression.enabled,
            Use::Reranking => graph.reranking.enabled,
        }
    }

    pub fn configured_timeout(self, config: &Config) -> Option<Duration> {
        self.connection(config).timeout_ms.map(|ms| Duration::from_millis(ms.get()))
    }

    pub fn usual_timeout(self, patience: Patience) -> Duration {
        Duration::from_secs(match (self, patience) {
            (Use::Compression | Use::Reranking, _) => 5,
            // The least patient MCP clients give a call 30 seconds.
            (Use::Planning, Patience::Hurried) => 25,
            (Use::Planning, _) => 120,
            (Use::Enrichment, _) => 60,
        })
    }
}

impl Chain {
    pub fn why_empty(&self) -> String {
        let reasons: Vec<String> =
            self.unusable.iter().map(|(name, problem)| format!("{name}: {problem}")).collect();
        match reasons.is_empty() {
            true => "no model is set up; run `graphflow model download` for the offline one, or name a provider in `tiers` (see `graphflow route diagnose`)".to_owned(),
            false => format!("no model can be used. {}", reasons.join(". ")),
        }
    }
}

pub(super) fn for_use(config: &Config, root: &Path, purpose: Use) -> Chain {
    chain(config, root, purpose.tier(), purpose.connection(config))
}

pub(super) fn chain(config: &Config, root: &Path, tier: Tier, connection: &Connection) -> Chain {
    let keys = tier.keys(config);
    let own = given(&connection.provider).or(given(&connection.base_url).map(|_| "openai".into()));
    let chosen = match connection.backend {
        Backend::Local => Some(OFFLINE.to_owned()),
        _ => own.or(given(&keys.provider)),
    };
    let mut names = Vec::from_iter(chosen.clone());
    let has_offline = || {
        let route = Provider::named(config, OFFLINE).route(root, tier, None);
        matches!(route.map(|route| route.target), Ok(Target::Offline(own)) if own.model.is_file())
    };
    let is_any_named = priority(config).iter().any(|name| is_named(config, name));
    let candidates = priority(config).into_iter().filter(|name| {
        let provider = Provider::named(config, name);
        if provider.is_embedded() {
            // It is too small to plan, unless the user says so.
            tier == Tier::Economy && (is_named(config, name) || has_offline())
        } else {
            // A key in the environment is often another program's. It is the last resort.
            is_named(config, name)
                || (provider.is_set() && !is_any_named && (tier == Tier::Smart || !has_offline()))
        }
    });
    if connection.backend != Backend::Local {
        names.extend(candidates.filter(|name| Some(name) != chosen.as_ref()));
    }
    let mut chain = Chain { chosen, ..Chain::default() };
    for (at, name) in names.into_iter().enumerate() {
        let is_tiers =
            given(&keys.provider).map_or(at == 0 && chain.chosen.is_none(), |own| own == name);
        let (mut provider, mut model) =
            (Provider::named(config, &name), given(&keys.model).filter(|_| is_tiers));
        if at == 0 {
            (provider, model) = (provider.through(connection), given(&connection.model).or(model));
        }
        match provider.route(root, tier, model) {
            Ok(route) if route.is_offline() && connection.backend == Backend::Network => continue,
            Ok(route) => chain.routes.push(route),
            Err(problem) => chain.unusable.push((name.clone(), format!("{problem:#}"))),
        }
        let is_settled = chain.chosen.is_some() || !chain.routes.is_empty();
        if is_settled && !config.routing_policy.enable_dynamic_routing {
            break;
        }
    }
    chain
}

/// The configured order, or else the known providers and then any others.
pub(super) fn priority(config: &Config) -> Vec<String> {
    let listed = &config.routing_policy.provider_priority;
    let usual =
        KNOWN.iter().map(|known| known.name.to_owned()).chain(config.providers.keys().cloned());
    let all: Vec<String> = if listed.is_empty() { usual.collect() } else { listed.clone() };
    let first = all.iter().enumerate().filter(|(at, name)| !all[..*at].contains(name));
    first.map(|(_, name)| name.clone()).collect()
}

/// Whether the config speaks of it.
fn is_named(config: &Config, name: &str) -> bool {
    config.providers.contains_key(name)
        || config.routing_policy.provider_priority.iter().any(|own| own == name)
        || [Tier::Smart, Tier::Economy]
            .iter()
            .any(|tier| tier.keys(config).provider.as_deref() == Some(name))
}
