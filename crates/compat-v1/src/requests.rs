//! GraphFlow 1.0's results. Those that are not here are subsets of today's.

use std::collections::BTreeMap;

use graphflow_error::{Result, UsageError, ensure};
use graphflow_index::Mode;
use graphflow_monitor::Monitor;
use graphflow_plan::{Descriptor, Plan};
use graphflow_planner::PlannerChoice;
use graphflow_text::shorten;
use serde_json::{Value, json};

use crate::{Compat, Node, pack};

pub const USUAL_NODE_LIMIT: usize = 96;
pub const USUAL_EDGE_LIMIT: usize = 160;
const PREVIEW_CHARS: usize = 160;
/// Each step's source is added to a descriptor while it is shorter than this.
const MAX_CONTEXT_BYTES: usize = 24_000;

pub enum Request {
    Preview(String),
    Anchor(String),
    Plan(String),
    Run(String),
    Report { episode: String, success: bool, lessons: Vec<String> },
    Index(Mode),
    Inspect { nodes: usize, edges: usize },
}

impl Request {
    pub fn answer(&self, compat: &Compat, monitor: &dyn Monitor) -> Result<Value> {
        match self {
            Request::Preview(query) => pack::preview(compat, query, monitor),
            Request::Anchor(id) => pack::anchor(compat, id, monitor),
            Request::Plan(task) => {
                let plan = compat.planner.plan(task, &[], PlannerChoice::Usual, monitor)?;
                Ok(json!({ "mode": plan.mode, "ideas": ideas(&plan), "nodes": nodes(task, &plan) }))
            }
            Request::Run(task) => run(compat, task, monitor),
            Request::Report { episode, success, lessons } => {
                ensure!(
                    !episode.trim().is_empty(),
                    UsageError("`episodeId` is empty; give the one from graphflow_run".to_owned())
                );
                let verdict = compat.report_whole(episode, *success, lessons.clone(), monitor)?;
                let outcome = if json!(verdict.state) == "completed" || verdict.is_done {
                    "pass"
                } else {
                    "fail"
                };
                let reason = if verdict.was_held {
                    verdict.problems.join("; ")
                } else {
                    "it was reported before".to_owned()
                };
                Ok(
                    json!({ "ok": verdict.was_held, "episodeId": episode, "outcome": outcome, "reason": reason }),
                )
            }
            Request::Index(mode) => index(compat, *mode, monitor),
            Request::Inspect { nodes, edges } => inspect(compat, *nodes, *edges, monitor),
        }
    }
}

fn ideas(plan: &Plan<Descriptor>) -> Vec<String> {
    let questions =
        plan.questions.iter().map(|open| graphflow_text::one_line(&open.to_string(), usize::MAX));
    questions.chain(plan.reasons.iter().chain(&plan.ideas).cloned()).collect()
}

/// A plan of 1.0 always has a node.
fn nodes(task: &str, plan: &Plan<Descriptor>) -> Vec<Value> {
    let node = |step: &Descriptor| {
        let files = if step.writes.is_empty() {
            String::new()
        } else {
            format!(" ({})", step.writes.join(", "))
        };
        json!({ "id": step.id, "description": format!("{}{files}", step.title), "dependencies": step.depends_on })
    };
    match &plan.steps[..] {
        [] => vec![json!({ "id": "1", "description": task.trim(), "dependencies": [] })],
        steps => steps.iter().map(node).collect(),
    }
}

fn run(compat: &Compat, task: &str, monitor: &dyn Monitor) -> Result<Value> {
    let plan = compat.planner.plan(task, &[], PlannerChoice::Graph, monitor)?;
    let (episode, nodes) = (compat.delegate(task, monitor)?, nodes(task, &plan));
    let mut parts =
        Vec::from_iter((json!(plan.mode) == "complex").then(|| format!("plan={}", json!(nodes))));
    parts.extend(plan.questions.iter().map(ToString::to_string));
    for step in &plan.steps {
        parts.extend((parts.concat().len() < MAX_CONTEXT_BYTES).then(|| step.to_string()));
    }
    Ok(json!({
        "status": "HUMAN_REVIEW_REQUIRED",
        "attempts": 0,
        "feedback": format!("[DELEGATED] Carry the task out, then call graphflow_report_outcome with episodeId {episode}."),
        "executionDescriptor": { "action": "execute", "task": task, "context": parts.join("\n\n"), "retryHints": [] },
        "episodeId": episode,
    }))
}

fn index(compat: &Compat, mode: Mode, monitor: &dyn Monitor) -> Result<Value> {
    let changed = compat.engine.update_index(mode, monitor)?;
    let [files, symbols, references] = compat.counts_in(&changed, monitor)?;
    let mut result = json!({ "indexedFiles": files, "indexedSymbols": symbols, "indexedReferences": references });
    if mode == Mode::Rebuild {
        (result["cleared"], result["storePath"]) = (json!(true), json!(compat.engine.store()?.1));
    }
    Ok(result)
}

fn counted<'n>(names: impl Iterator<Item = &'n String>) -> BTreeMap<&'n String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

fn inspect(
    compat: &Compat,
    node_limit: usize,
    edge_limit: usize,
    monitor: &dyn Monitor,
) -> Result<Value> {
    let (graph, (transport, store)) = (compat.legacy_graph(monitor)?, compat.engine.store()?);
    let mut relations = Vec::from_iter(counted(graph.edges.iter().map(|edge| &edge.relation)));
    relations.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let sample = |Node { id, kind, content, metadata }: &Node| {
        let (path, preview) =
            (metadata.get("file").or(metadata.get("path")), shorten(content, PREVIEW_CHARS));
        let label = metadata.get("name").or(path).cloned().unwrap_or_else(|| json!(preview));
        json!({ "id": id, "type": kind, "contentPreview": preview, "displayLabel": label, "sourcePath": path, "sourceLine": metadata["line"] })
    };
    let nodes = &graph.nodes[..node_limit.min(graph.nodes.len())];
    let shown: std::collections::BTreeSet<&String> = nodes.iter().map(|node| &node.id).collect();
    let (within, others): (Vec<_>, Vec<_>) =
        graph.edges.iter().partition(|edge| shown.contains(&edge.from) && shown.contains(&edge.to));
    Ok(json!({
        "transport": transport,
        "storePath": store,
        "nodeCount": graph.nodes.len(),
        "edgeCount": graph.edges.len(),
        "nodeTypeCount": counted(graph.nodes.iter().map(|node| &node.kind)),
        "topRelations": Vec::from_iter(relations.iter().map(|(relation, count)| json!({ "relation": relation, "count": count }))),
        "sampleNodes": Vec::from_iter(nodes.iter().map(sample)),
        "sampleEdges": Vec::from_iter(within.into_iter().chain(others).take(edge_limit)),
    }))
}
