//! Which model each use would get, why, and how to mend what is wrong.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use graphflow_config::{Backend, Config, Connection};
use graphflow_error::Result;
use graphflow_llm::chat::{Caps, Route, Router, Usage};
use serde::Serialize;

use crate::providers::{OFFLINE, Provider};
use crate::routes::{self, Chain, Use};
use crate::tier::Tier;
use crate::{Models, caps};

const PROBE_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    dynamic_routing: bool,
    health: BTreeMap<String, bool>,
    priority: Vec<String>,
    providers: Vec<Health>,
    planner: Choice,
    worker: Choice,
    validator: Choice,
    enrichment: Choice,
    compression: Choice,
    reranking: Choice,
    used_today: Usage,
    daily_token_cap: u64,
    daily_cost_cap: Option<f64>,
}

#[derive(Serialize)]
struct Health {
    name: String,
    state: State,
    /// Where it is, or what is wrong and how to mend it.
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum State {
    Ready,
    Failing,
    /// Nothing would be sent to it.
    Unused,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Choice {
    /// Whether it happens without being asked for each time.
    enabled: bool,
    tier: Tier,
    backend: Backend,
    provider: Option<String>,
    model: Option<String>,
    embedded: bool,
    fallback_applied: bool,
    reason: String,
}

/// What is wrong with each route, by its place and label.
type Problems = BTreeMap<(String, String), Option<String>>;

fn key(route: &Route) -> (String, String) {
    (route.place(), route.label())
}

impl Models {
    /// With `probe`, each provider that would be used is asked for its list of models.
    pub fn diagnose(&self, probe: bool) -> Result<Diagnosis> {
        let (config, router) = (self.host.config()?, &self.cache.router);
        let uses = Use::ALL;
        let chains = uses.map(|purpose| routes::for_use(&config, self.host.root(), purpose));
        let economy =
            routes::chain(&config, self.host.root(), Tier::Economy, &Connection::default());
        let all: Vec<&Chain> = chains.iter().chain([&economy]).collect();
        let routes: BTreeMap<_, _> =
            all.iter().flat_map(|chain| &chain.routes).map(|route| (key(route), route)).collect();
        let (caps, used_today) = (caps(&config), router.used_today().unwrap_or_default());
        let problems: Problems = std::thread::scope(|scope| {
            let probes = routes
                .iter()
                .map(|(key, route)| (key, scope.spawn(|| problem(router, route, probe))));
            let probes: Vec<_> = probes.collect();
            probes
                .into_iter()
                .map(|(key, probe)| (key.clone(), probe.join().ok().flatten()))
                .collect()
        });
        let (priority, mut names) = (routes::priority(&config), routes::priority(&config));
        for chosen in all.iter().filter_map(|chain| chain.chosen.clone()) {
            names.extend((!names.contains(&chosen)).then_some(chosen));
        }
        let providers: Vec<Health> =
            names.iter().map(|name| self.health(&config, name, &all, &problems)).collect();
        let [planner, enrichment, compression, reranking] = std::array::from_fn(|at| Choice {
            enabled: uses[at].is_on(&config),
            backend: uses[at].connection(&config).backend,
            ..Choice::of(&chains[at], uses[at], &problems, &caps, used_today)
        });
        let worker = Choice::of(&economy, Use::Enrichment, &problems, &caps, used_today);
        Ok(Diagnosis {
            dynamic_routing: config.routing_policy.enable_dynamic_routing,
            health: providers
                .iter()
                .map(|one| (one.name.clone(), one.state == State::Ready))
                .collect(),
            priority,
            providers,
            planner,
            validator: worker.clone(),
            worker,
            enrichment,
            compression,
            reranking,
            used_today,
            daily_token_cap: config.budget_policy.daily_token_cap,
            daily_cost_cap: config.budget_policy.daily_cost_cap,
        })
    }

    fn health(
        &self,
        config: &Config,
        name: &str,
        chains: &[&Chain],
        problems: &Problems,
    ) -> Health {
        let routes: Vec<&Route> = chains
            .iter()
            .flat_map(|chain| &chain.routes)
            .filter(|route| route.provider == name)
            .collect();
        let unusable = chains.iter().flat_map(|chain| &chain.unusable).find(|(own, _)| own == name);
        let problem = routes.iter().find_map(|route| {
            let (place, problem) = (route.place(), problems[&key(route)].as_ref()?);
            Some(if route.is_offline() { problem.clone() } else { format!("{place}: {problem}") })
        });
        let (state, detail) = match (
            problem.or(unusable.map(|(_, problem)| problem.clone())),
            routes.first(),
        ) {
            (Some(problem), _) => (State::Failing, problem),
            (None, Some(route)) => (State::Ready, route.place()),
            (None, None) => (
                State::Unused,
                match Provider::named(config, name).route(self.host.root(), Tier::Economy, None) {
                    Err(problem) => format!("{problem:#}"),
                    Ok(route) if name == OFFLINE && route.lacks_its_model() => {
                        "the offline model; `graphflow model download` fetches it".to_owned()
                    }
                    Ok(_) => format!(
                        "to use it, set tiers.economy.provider or tiers.smart.provider to \"{name}\""
                    ),
                },
            ),
        };
        Health { name: name.to_owned(), state, detail }
    }
}

fn problem(router: &Router, route: &Route, probe: bool) -> Option<String> {
    let listed =
        if probe || route.is_offline() { router.probe(route, PROBE_TIMEOUT) } else { Ok(None) };
    let listed = match router.used_today().and(listed) {
        Ok(listed) => listed,
        Err(fault) => return Some(fault.message),
    };
    // Others leave aliases out of their lists.
    let (model, latest) = (&route.model, format!("{}:latest", route.model));
    if route.provider == "ollama"
        && listed.is_some_and(|all| !all.contains(model) && !all.contains(&latest))
    {
        return Some(format!("it does not have that model; run `ollama pull {model}`"));
    }
    let cooldown = router.cooldown(route)?;
    Some(format!(
        "it rests for {} s more, after this: {}",
        cooldown.left.as_secs() + 1,
        cooldown.message
    ))
}

impl Choice {
    fn of(chain: &Chain, purpose: Use, problems: &Problems, caps: &Caps, today: Usage) -> Choice {
        let at = chain.routes.iter().position(|route| problems[&key(route)].is_none());
        let route = at.map(|at| &chain.routes[at]);
        let first = chain.chosen.as_ref().or(chain.routes.first().map(|route| &route.provider));
        let fallback_applied = route.is_some_and(|route| Some(&route.provider) != first);
        let (input, output) = purpose.usual_call();
        let refusal = route.and_then(|route| {
            caps.refusal(Usage::default(), today, Usage::of_call(input, output, route.price))
        });
        let reason = match (route, first) {
            _ if let Some(refusal) = refusal => format!("not now, since {refusal}"),
            (None, None) if chain.unusable.is_empty() => "no provider is set up for it".to_owned(),
            (None, _) if chain.routes.is_empty() => chain.why_empty(purpose.tier()),
            (None, _) => "its providers are failing; see below".to_owned(),
            (Some(_), Some(first)) if fallback_applied => {
                format!("{first} is failing, and it is next in priority")
            }
            _ if chain.chosen.is_some() => "the config names it".to_owned(),
            _ => "it is the first provider that is set up".to_owned(),
        };
        Choice {
            enabled: route.is_some(),
            tier: purpose.tier(),
            backend: Backend::Inherit,
            provider: route.map(|route| route.provider.clone()),
            model: route.map(|route| route.model.clone()),
            embedded: route.is_some_and(Route::is_offline),
            fallback_applied,
            reason,
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let uses = [
            ("planning", &self.planner, "only with `plan --brainstorm`, or planningPolicy.enabled"),
            (
                "summaries",
                &self.enrichment,
                "only with `graph enrich`, or graphPolicy.semanticEnrichment.autoRunOnIndex",
            ),
            ("compression", &self.compression, "off; see graphPolicy.compression.enabled"),
            ("reranking", &self.reranking, "off; see graphPolicy.reranking.enabled"),
        ];
        writeln!(out, "Uses")?;
        for (name, Choice { enabled, tier, provider, model, reason, .. }, when_off) in uses {
            let label = provider
                .as_ref()
                .zip(model.as_ref())
                .map(|(provider, model)| format!("{provider}/{model}"));
            writeln!(
                out,
                "  {name:12} {} ({tier} tier): {reason}",
                label.as_deref().unwrap_or("no model")
            )?;
            if !enabled {
                writeln!(out, "  {:12} {when_off}", "")?;
            }
        }
        let order = if self.dynamic_routing { "in order of priority" } else { "with no fallback" };
        writeln!(out, "\nProviders, {order}")?;
        for Health { name, state, detail } in &self.providers {
            writeln!(out, "  {name:12} {state}: {detail}")?;
        }
        let cost_cap = self.daily_cost_cap.map_or(String::new(), |cap| format!(" and ${cap}"));
        write!(
            out,
            "\nToday: {}. The daily cap is {} tokens{cost_cap}.",
            self.used_today, self.daily_token_cap
        )
    }
}
