//! Answers the store's methods: from this project's index and lessons, and then from what was sent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use graphflow_compat_v1::{Edge, Graph, Node};
use graphflow_error::{Result, UsageError, bail};
use graphflow_host::Purpose;
use graphflow_monitor::Silent;
use graphflow_secrets::{Syntax, mask};
use graphflow_state::Memory;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::identity::{Identity, PROJECT};
use crate::{HUB, HUB_RELATION, LESSON_PREFIX, Team, lessons_in, node_of};

const MAX_FOUND: usize = 200;
const MAX_WORDS: usize = 16;
const MAX_IDS: usize = 1_000;

/// The index in the store's shapes, for one generation.
pub(crate) type OwnGraph = Mutex<Option<(i64, Arc<IndexedGraph>)>>;

/// Every client asks for it before each exchange, and finding it walks the whole history.
pub(crate) type OwnIdentity = Mutex<Option<(Instant, Identity)>>;
const IDENTITY_LIFETIME: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct IndexedGraph {
    nodes: BTreeMap<String, Node>,
    /// For an id, and whether they lead from it: the other ends, and the relations.
    edges: FxHashMap<(String, bool), Vec<(String, String)>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    query: String,
    #[serde(alias = "nodeIds")]
    ids: Vec<String>,
    relations: Option<Vec<String>>,
    direction: Option<String>,
}

struct Store<'s> {
    memory: &'s Memory,
    own: Arc<IndexedGraph>,
}

impl Team {
    /// `method` is what follows `graph.`.
    pub fn serve_store(&self, method: &str, params: Value) -> Result<Value> {
        let Params { nodes, edges, query, ids, relations, direction } =
            serde_json::from_value(params)
                .map_err(|_| UsageError(format!("the params do not fit graph.{method}")))?;
        graphflow_error::ensure!(
            ids.len() <= MAX_IDS,
            UsageError(format!("give at most {MAX_IDS} ids"))
        );
        let memory = &self.host.memory()?;
        let store = || {
            graphflow_error::Result::<_>::Ok(Store {
                memory,
                own: if ids == [HUB] { Arc::default() } else { self.own_graph()? },
            })
        };
        match method {
            "upsert_nodes" => {
                self.learning.take_lessons(lessons_in(&nodes))?;
                let row = |node: Node| {
                    let node =
                        Node { content: mask(&node.content, Syntax::Code).into_owned(), ..node };
                    [node.id.clone(), node.content.to_lowercase(), json!(node).to_string()]
                };
                memory.keep_team_nodes(&Vec::from_iter(
                    nodes
                        .into_iter()
                        .filter(|node| {
                            ![HUB, PROJECT].contains(&&*node.id)
                                && node.metadata["lesson"].is_null()
                        })
                        .map(row),
                ))?;
            }
            "upsert_edges" => memory.keep_team_edges(&Vec::from_iter(
                edges
                    .into_iter()
                    .filter(|edge| edge.from != HUB)
                    .map(|edge| [edge.from, edge.to, edge.relation]),
            ))?,
            "query_subgraph" => return Ok(json!({ "nodes": store()?.matching(&query)? })),
            "get_nodes" if ids == [PROJECT] => {
                return Ok(json!({ "nodes": [self.own_identity()?.node()] }));
            }
            "get_nodes" => return Ok(json!({ "nodes": store()?.nodes(&ids)? })),
            "get_neighbors" => {
                return Ok(
                    json!({ "neighbors": store()?.neighbours(&ids, relations.as_deref(), direction.as_deref())? }),
                );
            }
            _ => bail!(UsageError("there is no such method".to_owned())),
        }
        Ok(json!({}))
    }

    fn own_identity(&self) -> Result<Identity> {
        let mut kept = self.cache.own_identity.lock();
        match kept.as_ref().filter(|(since, _)| since.elapsed() < IDENTITY_LIFETIME) {
            Some((_, identity)) => Ok(identity.clone()),
            None => Ok(kept.insert((Instant::now(), self.identity()?)).1.clone()),
        }
    }

    fn own_graph(&self) -> Result<Arc<IndexedGraph>> {
        self.host.with_current(Purpose::Inspection, &Silent, |current| {
            let (generation, mut kept) =
                (current.snapshot.store.generation()?, self.cache.own_graph.lock());
            if let Some((_, linked)) = kept.as_ref().filter(|(own, _)| *own == generation) {
                return Ok(linked.clone());
            }
            let graph = Graph::of(&current.snapshot, self.host.root())?;
            let mut linked = IndexedGraph {
                nodes: graph.nodes.into_iter().map(|node| (node.id.clone(), node)).collect(),
                ..IndexedGraph::default()
            };
            for Edge { from, to, relation, .. } in graph.edges {
                linked
                    .edges
                    .entry((from.clone(), true))
                    .or_default()
                    .push((to.clone(), relation.clone()));
                linked.edges.entry((to, false)).or_default().push((from, relation));
            }
            Ok(kept.insert((generation, Arc::new(linked))).1.clone())
        })
    }
}

impl Store<'_> {
    fn node(&self, id: &str) -> Result<Option<Node>> {
        let lesson =
            id.strip_prefix(LESSON_PREFIX).map(|id| self.memory.lesson(id)).transpose()?.flatten();
        match lesson.as_ref().map(node_of).or_else(|| self.own.nodes.get(id).cloned()) {
            Some(node) => Ok(Some(node)),
            None => Ok(self
                .memory
                .team_node(id)?
                .map(|node| serde_json::from_str(&node))
                .transpose()?),
        }
    }

    fn nodes<'i>(&self, ids: impl IntoIterator<Item = &'i String>) -> Result<Vec<Node>> {
        ids.into_iter().filter_map(|id| self.node(id).transpose()).collect()
    }

    /// Those with the most of its words first. An empty query matches any.
    fn matching(&self, query: &str) -> Result<Vec<Node>> {
        let (query, lessons) = (
            query.to_lowercase(),
            Vec::from_iter(
                self.memory.lessons()?.iter().filter(|lesson| lesson.is_listed()).map(node_of),
            ),
        );
        let words = BTreeSet::from_iter(query.trim().split(' ').take(MAX_WORDS));
        let score = |node: &Node| {
            let content = node.content.to_lowercase();
            words.iter().filter(|word| content.contains(**word)).count()
        };
        let sent = words
            .iter()
            .map(|word| self.memory.team_nodes_with(word, MAX_FOUND))
            .collect::<Result<Vec<_>, _>>()?;
        let sent = self.nodes(BTreeSet::from_iter(
            sent.iter().flatten().filter(|id| !self.own.nodes.contains_key(*id)),
        ))?;
        let mut found = Vec::from_iter(
            lessons
                .iter()
                .chain(self.own.nodes.values())
                .chain(&sent)
                .map(|node| (score(node), node))
                .filter(|(score, _)| *score > 0),
        );
        found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        Ok(found.into_iter().take(MAX_FOUND).map(|(_, node)| node.clone()).collect())
    }

    fn neighbours(
        &self,
        ids: &[String],
        relations: Option<&[String]>,
        direction: Option<&str>,
    ) -> Result<Vec<Value>> {
        if ids == [HUB] {
            return Ok(self
                .memory
                .lessons()?
                .iter()
                .map(|lesson| json!({ "node": node_of(lesson), "via": HUB_RELATION }))
                .collect());
        }
        let mut found = BTreeSet::new();
        for (id, is_outgoing) in ids
            .iter()
            .flat_map(|id| [(id, true), (id, false)])
            .filter(|(_, is_outgoing)| direction != Some(if *is_outgoing { "in" } else { "out" }))
        {
            found.extend(
                self.own.edges.get(&(id.clone(), is_outgoing)).cloned().unwrap_or_default(),
            );
            // Between two nodes that this index has, it knows better than an older copy.
            let is_news = |(other, _): &(String, String)| {
                !(self.own.nodes.contains_key(id) && self.own.nodes.contains_key(other))
            };
            found.extend(self.memory.team_neighbours(id, is_outgoing)?.into_iter().filter(is_news));
        }
        let wanted = found.into_iter().filter(|(_, relation)| {
            relations.is_none_or(|relations| relations.is_empty() || relations.contains(relation))
        });
        wanted
            .filter_map(|(id, via)| {
                self.node(&id).map(|node| Some(json!({ "node": node?, "via": via }))).transpose()
            })
            .collect()
    }
}
