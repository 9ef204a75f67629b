//! Which providers a use of models may send code to, and in which order.

use std::path::Path;
use std::time::Duration;

use graphflow_config::{Backend, Config, Connection, TierKeys};
use graphflow_llm::chat::{RetryPolicy, Route};

use crate::providers::{KNOWN, OFFLINE, Provider, given};
use crate::tier::Tier;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Planning,
    Enrichment,
    Compression,
    Reranking,
}

#[derive(Default)]
pub(crate) struct Chain {
    pub routes: Vec<Route>,
    /// The provider that was named for it, if one was.
    pub chosen: Option<String>,
    /// The providers that could not be made into routes, each with how to mend that.
    pub unusable: Vec<(String, String)>,
}

impl Use {
    pub const ALL: [Use; 4] = [Use::Planning, Use::Enrichment, Use::Compression, Use::Reranking];

    /// About the most tokens that one call books, for its prompt and for its reply.
    pub fn usual_call(self) -> (u64, u64) {
        match self {
            Use::Planning => (2_500, 1_200),
            Use::Enrichment => (600, 64),
            Use::Compression | Use::Reranking => (1_700, 128),
        }
    }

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

    pub fn usual_timeout(self, retry_policy: RetryPolicy) -> Duration {
        Duration::from_secs(match (self, retry_policy) {
            (Use::Compression | Use::Reranking, _) => 5,
            // Some MCP clients time out after 30 seconds.
            (Use::Planning, RetryPolicy::Interactive) => 25,
            (Use::Planning, _) => 120,
            (Use::Enrichment, _) => 60,
        })
    }
}

impl Chain {
    pub fn why_empty(&self, tier: Tier) -> String {
        let reasons: Vec<String> =
            self.unusable.iter().map(|(name, problem)| format!("{name}: {problem}")).collect();
        let offline = match tier {
            Tier::Smart => "",
            Tier::Economy => "run `graphflow model download` for the offline one, or ",
        };
        match reasons.is_empty() {
            true => format!(
                "no model is set up; {offline}set tiers.{}.provider (see `graphflow route diagnose`)",
                tier.to_string().to_lowercase()
            ),
            false => format!("no model can be used. {}", reasons.join(". ")),
        }
    }
}

pub(crate) fn for_use(config: &Config, root: &Path, purpose: Use) -> Chain {
    chain(config, root, purpose.tier(), purpose.connection(config))
}

pub(crate) fn chain(config: &Config, root: &Path, tier: Tier, connection: &Connection) -> Chain {
    let (keys, is_local) = (tier.keys(config), connection.backend == Backend::Local);
    let chosen = if is_local { Some(OFFLINE.to_owned()) } else { chosen_by(connection, keys) };
    let mut names = Vec::from_iter(chosen.clone());
    let others = candidates(config, root, tier).into_iter().filter(|_| !is_local);
    names.extend(others.filter(|name| Some(name) != chosen.as_ref()));
    let (mut chain, mut stays_here) = (Chain { chosen, ..Chain::default() }, false);
    for (at, name) in names.into_iter().enumerate() {
        let is_tiers =
            given(&keys.provider).map_or(at == 0 && chain.chosen.is_none(), |own| own == name);
        let (mut provider, mut model) =
            (Provider::named(config, &name), given(&keys.model).filter(|_| is_tiers));
        if at == 0 && !is_local {
            provider = provider.through(connection);
        }
        if at == 0 && (!is_local || given(&connection.provider).is_none_or(|own| own == OFFLINE)) {
            model = given(&connection.model).or(model);
        }
        let route = provider.route(root, tier, model);
        // Who chose a model on this machine has not thereby agreed to any other.
        if at == 0 && config.routing_policy.provider_priority.is_empty() {
            stays_here = route.as_ref().map_or(!provider.is_hosted(), Route::is_here);
        }
        match route {
            Ok(route) if route.is_offline() && connection.backend == Backend::Network => {
                stays_here &= at > 0;
                continue;
            }
            Ok(route) if stays_here && !route.is_here() => continue,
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

/// An address or a key with no provider's name is OpenAI's, or in its format.
fn chosen_by(connection: &Connection, tier: &TierKeys) -> Option<String> {
    let as_openai = |value: &Option<String>| given(value).map(|_| "openai".to_owned());
    given(&connection.provider)
        .or(as_openai(&connection.base_url))
        .or(given(&tier.provider))
        .or(as_openai(&connection.api_key))
}

/// The providers that may take part, by priority.
fn candidates(config: &Config, root: &Path, tier: Tier) -> Vec<String> {
    let offline = Provider::named(config, OFFLINE).route(root, tier, None);
    let has_offline = offline.is_ok_and(|route| route.is_offline() && !route.lacks_its_model());
    let has_chosen = |purpose: &Use| {
        let connection = purpose.connection(config);
        connection.backend == Backend::Local
            || chosen_by(connection, purpose.tier().keys(config)).is_some()
    };
    let is_any_named = Use::ALL.iter().any(has_chosen)
        || !config.providers.is_empty()
        || !config.routing_policy.provider_priority.is_empty();
    // A key in the environment is often another program's. It is the last resort.
    let takes_stray_keys = !is_any_named && (tier == Tier::Smart || !has_offline);
    let takes_part = |name: &String| match Provider::named(config, name) {
        // It is too small to plan, unless the user says so.
        provider if provider.is_embedded() => {
            tier == Tier::Economy && (is_named(config, name) || has_offline)
        }
        provider => is_named(config, name) || (provider.is_set() && takes_stray_keys),
    };
    priority(config).into_iter().filter(takes_part).collect()
}

/// The configured order, or else the known providers and then any others.
pub(crate) fn priority(config: &Config) -> Vec<String> {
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
