//! Keeps this checkout and the team's store alike. Answers never come from the store, and all that
//! it lacks is found by comparing, so nothing is lost while it is down.

use std::time::{Duration, SystemTime};

use graphflow_compat_v1::{Graph, Node};
use graphflow_config::{Config, Transport};
use graphflow_error::{Context, Result, bail, ensure, error};
use graphflow_host::Purpose;
use graphflow_index::FORMAT;
use graphflow_learn::cache;
use graphflow_monitor::{Monitor, notice};
use graphflow_scheduler::Milliseconds;
use graphflow_secrets::{Syntax, mask};
use graphflow_state::now;
use graphflow_text::one_line;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::identity::{Identity, PROJECT};
use crate::{HUB, HUB_RELATION, Team, lessons_in, node_of};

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
struct SyncState {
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
        let url = graphflow_llm::parse_url(&policy.mcp_endpoint)
            .context("graphPolicy.mcpEndpoint is wrong")?;
        let mut reply =
            graphflow_llm::post_json(&url, &policy.mcp_api_key, &request, self.timeout)?;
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

impl Team {
    pub fn has_team(&self, config: &Config) -> bool {
        config.graph_policy.transport() == Transport::McpHttp
            && !self.host.is_multi_repo()
            && !self.host.settings().is_remote
    }

    /// Lessons both ways, and the whole graph, with the store of each repository that has one.
    pub fn sync(&self, monitor: &dyn Monitor) -> Result<Synced> {
        let (mut all, mut has_any) = (Synced::default(), false);
        self.exchange_with_repositories();
        for one in self.members.iter().map(|(_, member)| member).chain([self]) {
            let config = one.host.config()?;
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
        self.with_state(config, |last| {
            last.graph.take_if(|_| resends_graph);
            let synced = self.sync_lessons(&remote, last)?;
            self.send_graph(&remote, last, monitor).map(|()| synced)
        })
    }

    /// After the user has had the project indexed.
    pub fn sync_if_set(&self, monitor: &dyn Monitor) -> Result<()> {
        let config = self.host.config()?;
        self.sync_if_due_with(&config);
        if self.has_team(&config) && !self.last_state(&config)?.has_failed {
            _ = self.sync_whole(&config, false, monitor).inspect_err(mention);
        }
        Ok(())
    }

    /// Lessons alone, if any may be new on either side. A failure is only a notice.
    pub fn sync_if_due(&self) {
        _ = self.host.config().map(|config| self.sync_if_due_with(&config));
    }

    pub fn sync_if_due_with(&self, config: &Config) {
        self.exchange_with_repositories();
        self.members.iter().for_each(|(_, member)| member.sync_if_due());
        self.exchange_with_repositories();
        let sync = || {
            let last = self.last_state(config)?;
            if now().abs_diff(last.time) > INTERVAL
                || (!last.has_failed && last.memory != self.host.storage(config)?.modified()?)
            {
                self.with_state(config, |last| {
                    self.sync_lessons(&Remote { config, timeout: UNASKED_TIMEOUT }, last)
                })?;
            }
            graphflow_error::Result::<_>::Ok(())
        };
        if self.has_team(config) {
            _ = sync().inspect_err(mention);
        }
    }

    fn last_state(&self, config: &Config) -> Result<SyncState> {
        Ok(cache::load(&self.host.location(config)?.team(), FORMAT).unwrap_or_default())
    }

    fn with_state<T>(
        &self,
        config: &Config,
        work: impl FnOnce(&mut SyncState) -> Result<T>,
    ) -> Result<T> {
        let (location, mut state) = (
            self.host.location(config)?,
            SyncState {
                time: now(),
                memory: self.host.storage(config)?.modified()?,
                ..self.last_state(config)?
            },
        );
        let done = work(&mut state);
        location.make_folder()?;
        cache::save(&location.team(), FORMAT, &SyncState { has_failed: done.is_err(), ..state })?;
        done.context("the team's store failed")
    }

    /// Fails unless the store is this project's. One that names no project yet is given this one's.
    fn verify(&self, remote: &Remote, state: &mut SyncState, has_own_lessons: bool) -> Result<()> {
        let endpoint = &remote.config.graph_policy.mcp_endpoint;
        let is_named_here = || {
            graphflow_config::names_own_store(
                &self.config_root,
                self.host.settings().config.as_deref(),
                endpoint,
            )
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
                graphflow_error::Result::<_>::Ok(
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
        if state.verified.is_none() || state.verified != theirs.lasting_part() {
            ensure!(
                self.identity()?.is_same_project(&theirs, is_named_here()?),
                "it belongs to another project, so nothing was exchanged; {advice}"
            );
            state.verified = theirs.lasting_part();
        }
        Ok(())
    }

    fn sync_lessons(&self, remote: &Remote, state: &mut SyncState) -> Result<Synced> {
        let found = remote.call(
            "get_neighbors",
            json!({ "nodeIds": [HUB], "relations": [HUB_RELATION], "direction": "out" }),
        )?;
        let neighbours =
            found["neighbors"].as_array().ok_or_else(|| error!("its reply has no `neighbors`"))?;
        let theirs = lessons_in(&Vec::from_iter(
            neighbours.iter().filter_map(|one| Node::deserialize(&one["node"]).ok()),
        ));
        let own = self.learning.all_lessons()?;
        self.verify(remote, state, own.iter().any(|lesson| theirs.contains_key(&lesson.id)))?;
        let newer = own.iter().filter(|lesson| {
            theirs
                .get(&lesson.id)
                .map_or(!lesson.is_deleted(), |other| other.updated < lesson.updated)
        });
        let nodes = Vec::from_iter(newer.map(node_of));
        // A store that takes nothing may still give.
        let received = self.learning.take_lessons(theirs)?.len();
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
        state: &mut SyncState,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let endpoint = format!(
            "{:x}",
            graphflow_text::content_hash(remote.config.graph_policy.mcp_endpoint.as_bytes())
        );
        let changed = self.host.with_index(Purpose::Inspection, monitor, |current| {
            let version = Some((endpoint.clone(), current.snapshot.store.generation()?));
            Ok((version != state.graph)
                .then(|| Graph::of(&current.snapshot, self.host.root()))
                .transpose()?
                .zip(version))
        })?;
        if let Some((graph, version)) = changed {
            let graph = graph.with_learned(
                &Graph::default(),
                &self
                    .host
                    .existing_memory()?
                    .map(|memory| memory.skills(false))
                    .transpose()?
                    .unwrap_or_default(),
            );
            remote.upsert("nodes", graph.nodes.iter().map(|node| json!(node)))?;
            remote.upsert("edges", graph.edges.iter().map(|edge| json!(edge)))?;
            state.graph = Some(version);
        }
        Ok(())
    }
}

fn mention(error: &graphflow_error::Error) {
    notice(format!("{error:#}. Lessons stay here, and are sent when it takes them"));
}
