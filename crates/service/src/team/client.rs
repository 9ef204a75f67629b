//! Keeps this checkout and the team's store alike. Answers never come from the store, and all that
//! it lacks is found by comparing, so nothing is lost while it is down.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use graphflow_flow::Milliseconds;
use graphflow_index::{FORMAT, Monitor};
use graphflow_learn::cache;
use graphflow_legacy::{Graph, Node};
use graphflow_memory::now;
use graphflow_secrets::{Syntax, mask};
use graphflow_text::one_line;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::identity::{Identity, PROJECT};
use super::{HUB, HUB_RELATION, lessons_in, node_of};
use crate::config::{self, Config, Transport};
use crate::current::Purpose;
use crate::{Workspace, notice};

/// Between two looks for others' lessons, and after a failure.
const INTERVAL: Milliseconds = 30_000;
const UNASKED_TIMEOUT: Duration = Duration::from_secs(2);
const ASKED_TIMEOUT: Duration = Duration::from_secs(60);
/// Well under what a server takes in one request.
const BATCH_BYTES: usize = 1 << 20;

#[derive(Default, Serialize)]
pub struct Synced {
    pub sent: usize,
    pub received: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct Attempt {
    time: Milliseconds,
    has_failed: bool,
    /// When `memory.db` had last changed.
    memory: Option<SystemTime>,
    /// The endpoint and the generation of the index that was last sent.
    graph: Option<(String, i64)>,
    /// The store's identity, once it is known to be this project's.
    verified: Option<u32>,
}

struct Remote<'r> {
    config: &'r Config,
    timeout: Duration,
}

impl Remote<'_> {
    fn call(&self, method: &str, params: Value) -> Result<Value> {
        let (policy, request) = (
            &self.config.graph_policy,
            json!({ "jsonrpc": "2.0", "id": 1, "method": format!("graph.{method}"), "params": params }),
        );
        let url = graphflow_models::parse_url(&policy.mcp_endpoint)
            .context("graphPolicy.mcpEndpoint is wrong")?;
        let mut reply =
            graphflow_models::post_json(&url, &policy.mcp_api_key, &request, self.timeout)?;
        if !reply["error"].is_null() {
            let cause = reply["error"]["message"].as_str().unwrap_or_default();
            let is_safe = policy.mcp_api_key.is_empty() || !cause.contains(&policy.mcp_api_key);
            bail!(
                "it refused graph.{method}: {}",
                one_line(&mask(if is_safe { cause } else { "REDACTED" }, Syntax::Prose), 200)
            );
        }
        Ok(reply["result"].take())
    }

    /// `kind` is `nodes` or `edges`.
    fn upsert(&self, kind: &str, items: impl IntoIterator<Item = Value>) -> Result<()> {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            let mut bytes = 0;
            let batch = std::iter::from_fn(|| {
                items
                    .next_if(|_| bytes < BATCH_BYTES)
                    .inspect(|item| bytes += item.to_string().len())
            });
            self.call(&format!("upsert_{kind}"), json!({ kind: Vec::from_iter(batch) }))?;
        }
        Ok(())
    }
}

impl Workspace {
    pub(crate) fn has_team(&self, config: &Config) -> bool {
        config.graph_policy.transport() == Transport::McpHttp
            && !self.is_joint()
            && !self.settings().is_remote
    }

    /// Lessons both ways, and the whole graph, with the store of each repository that has one.
    pub fn sync(&self, monitor: &dyn Monitor) -> Result<Synced> {
        let (mut all, mut has_any) = (Synced::default(), false);
        self.exchange_with_repositories();
        for one in self.repositories().iter().map(|(_, member)| member).chain([self]) {
            let config = one.config()?;
            if one.has_team(&config) {
                let Synced { sent, received } = one.sync_whole(&config, true, monitor)?;
                (all, has_any) =
                    (Synced { sent: all.sent + sent, received: all.received + received }, true);
            }
        }
        ensure!(
            has_any,
            "there is no team's store; set graphPolicy.transport to mcp-http, with mcpEndpoint"
        );
        Ok(all)
    }

    fn sync_whole(
        &self,
        config: &Config,
        resends_graph: bool,
        monitor: &dyn Monitor,
    ) -> Result<Synced> {
        let remote = Remote { config, timeout: ASKED_TIMEOUT };
        self.attempt(config, |last| {
            last.graph.take_if(|_| resends_graph);
            let synced = self.sync_lessons(&remote, last)?;
            self.send_graph(&remote, last, monitor).map(|()| synced)
        })
    }

    /// After the user has had the project indexed.
    pub(crate) fn sync_if_set(&self, monitor: &dyn Monitor) -> Result<()> {
        let config = self.config()?;
        self.sync_if_due_with(&config);
        if self.has_team(&config) && !self.last_attempt(&config)?.has_failed {
            _ = self.sync_whole(&config, false, monitor).inspect_err(mention);
        }
        Ok(())
    }

    /// Lessons alone, if any may be new on either side. A failure is only a notice.
    pub fn sync_if_due(&self) {
        _ = self.config().map(|config| self.sync_if_due_with(&config));
    }

    pub(crate) fn sync_if_due_with(&self, config: &Config) {
        self.exchange_with_repositories();
        self.repositories().iter().for_each(|(_, member)| member.sync_if_due());
        self.exchange_with_repositories();
        let sync = || {
            let last = self.last_attempt(config)?;
            if now().abs_diff(last.time) > INTERVAL
                || (!last.has_failed && last.memory != self.memory_time(config)?)
            {
                self.attempt(config, |last| {
                    self.sync_lessons(&Remote { config, timeout: UNASKED_TIMEOUT }, last)
                })?;
            }
            anyhow::Ok(())
        };
        if self.has_team(config) {
            _ = sync().inspect_err(mention);
        }
    }

    fn last_attempt(&self, config: &Config) -> Result<Attempt> {
        Ok(cache::load(&self.location(config)?.team(), FORMAT).unwrap_or_default())
    }

    fn attempt<T>(
        &self,
        config: &Config,
        work: impl FnOnce(&mut Attempt) -> Result<T>,
    ) -> Result<T> {
        let (location, mut attempt) = (
            self.location(config)?,
            Attempt {
                time: now(),
                memory: self.memory_time(config)?,
                ..self.last_attempt(config)?
            },
        );
        let done = work(&mut attempt);
        location.make_folder()?;
        cache::save(&location.team(), FORMAT, &Attempt { has_failed: done.is_err(), ..attempt })?;
        done.context("the team's store failed")
    }

    /// Fails unless the store is this project's. One that names no project yet is given this one's.
    fn verify(&self, remote: &Remote, attempt: &mut Attempt, has_own_lessons: bool) -> Result<()> {
        let endpoint = &remote.config.graph_policy.mcp_endpoint;
        let is_named_here = || {
            config::names_own_store(self.config_root(), self.settings().config.as_deref(), endpoint)
        };
        let advice =
            "set graphPolicy.transport and mcpEndpoint in that project's own config, not in yours";
        // Not every server of 1.0's protocol has this method.
        let found = remote.call("get_nodes", json!({ "ids": [PROJECT] })).or_else(|error| {
            if is_named_here()? && format!("{error}").starts_with("it refused") {
                Ok(Value::Null)
            } else {
                Err(error)
            }
        })?;
        let Ok(theirs) = Identity::deserialize(&found["nodes"][0]["metadata"]["identity"]) else {
            let is_empty = || {
                anyhow::Ok(
                    remote.call("query_subgraph", json!({ "query": "" }))?["nodes"][0].is_null(),
                )
            };
            ensure!(
                has_own_lessons || is_named_here()? || is_empty()?,
                "it does not say whose it is, so nothing was exchanged; {advice}"
            );
            // A store that takes nothing may still give.
            _ = remote.upsert("nodes", [json!(self.identity()?.node())]);
            return Ok(());
        };
        if attempt.verified.is_none() || attempt.verified != theirs.lasting_part() {
            ensure!(
                self.identity()?.is_same_project(&theirs, is_named_here()?),
                "it belongs to another project, so nothing was exchanged; {advice}"
            );
            attempt.verified = theirs.lasting_part();
        }
        Ok(())
    }

    fn sync_lessons(&self, remote: &Remote, attempt: &mut Attempt) -> Result<Synced> {
        let found = remote.call(
            "get_neighbors",
            json!({ "nodeIds": [HUB], "relations": [HUB_RELATION], "direction": "out" }),
        )?;
        let neighbours =
            found["neighbors"].as_array().ok_or_else(|| anyhow!("its reply has no `neighbors`"))?;
        let theirs = lessons_in(&Vec::from_iter(
            neighbours.iter().filter_map(|one| Node::deserialize(&one["node"]).ok()),
        ));
        let own = self.all_lessons()?;
        self.verify(remote, attempt, own.iter().any(|lesson| theirs.contains_key(&lesson.id)))?;
        let newer = own.iter().filter(|lesson| {
            theirs
                .get(&lesson.id)
                .map_or(!lesson.is_deleted(), |other| other.updated < lesson.updated)
        });
        let nodes = Vec::from_iter(newer.map(node_of));
        // A store that takes nothing may still give.
        let received = self.take_lessons(theirs)?.len();
        let hub =
            (!nodes.is_empty()).then(|| json!({ "id": HUB, "type": "Decision", "content": "" }));
        remote.upsert("nodes", hub.into_iter().chain(nodes.iter().map(|node| json!(node))))?;
        remote.upsert(
            "edges",
            nodes
                .iter()
                .map(|node| json!({ "from": HUB, "to": node.id, "relation": HUB_RELATION })),
        )?;
        Ok(Synced { sent: nodes.len(), received })
    }

    fn send_graph(
        &self,
        remote: &Remote,
        attempt: &mut Attempt,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let endpoint = format!(
            "{:x}",
            graphflow_text::content_hash(remote.config.graph_policy.mcp_endpoint.as_bytes())
        );
        let changed = self.with_index(Purpose::Inspection, monitor, |current| {
            let version = Some((endpoint.clone(), current.view.store.generation()?));
            Ok((version != attempt.graph)
                .then(|| Graph::of(&current.view, self.root()))
                .transpose()?
                .zip(version))
        })?;
        if let Some((graph, version)) = changed {
            let graph = graph.with_learned(
                &Graph::default(),
                &self
                    .existing_memory()?
                    .map(|memory| memory.skills(false))
                    .transpose()?
                    .unwrap_or_default(),
            );
            remote.upsert("nodes", graph.nodes.iter().map(|node| json!(node)))?;
            remote.upsert("edges", graph.edges.iter().map(|edge| json!(edge)))?;
            attempt.graph = Some(version);
        }
        Ok(())
    }
}

fn mention(error: &anyhow::Error) {
    notice(format!("{error:#}. Lessons stay here, and are sent when it takes them"));
}
