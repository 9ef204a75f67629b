//! GraphFlow 1.0's results. Those that are not here are subsets of today's.

mod context;
pub mod lines;

use std::collections::BTreeMap;
use std::ffi::OsString;

use anyhow::{Result, ensure};
use clap::Parser;
use graphflow_legacy::Node;
use graphflow_service::{Descriptor, Mode, Monitor, Plan, Planner, UsageError, Workspace};
use graphflow_text::shorten;
use serde_json::{Value, json};

use crate::args::{Args, Command, runs};

pub const USUAL_NODE_LIMIT: usize = 96;
pub const USUAL_EDGE_LIMIT: usize = 160;
const PREVIEW_CHARS: usize = 160;
/// Each step's source is added to a descriptor while it is shorter than this.
const MAX_CONTEXT_BYTES: usize = 24_000;

/// A query or a task may be several words without quotes.
pub fn parse(mut words: Vec<OsString>) -> Result<Args, clap::Error> {
    let is_plain = |word: &OsString| !word.as_encoded_bytes().starts_with(b"-");
    let takes_text = |words: &[OsString]| {
        Args::try_parse_from(words).is_ok_and(|args| match args.command {
            Command::Plan(runs::Plan { task, .. }) | Command::Run(runs::Run { task, .. }) => {
                task.task.is_some()
            }
            command => matches!(command, Command::Context(_)),
        })
    };
    if let Some(end) = (2..words.len()).find(|&end| takes_text(&words[..end])) {
        let count = words[end..].iter().take_while(|word| is_plain(word)).count();
        words[end - 1] = words[end - 1..end + count].join(" ".as_ref());
        words.drain(end..end + count);
    }
    Args::try_parse_from(words)
}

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
    pub fn answer(&self, workspace: &Workspace, monitor: &dyn Monitor) -> Result<Value> {
        match self {
            Request::Preview(query) => context::preview(workspace, query, monitor),
            Request::Anchor(id) => context::anchor(workspace, id, monitor),
            Request::Plan(task) => {
                let plan = workspace.plan(task, &[], Planner::Usual, monitor)?;
                Ok(json!({ "mode": plan.mode, "ideas": ideas(&plan), "nodes": nodes(task, &plan) }))
            }
            Request::Run(task) => run(workspace, task, monitor),
            Request::Report { episode, success, lessons } => {
                ensure!(
                    !episode.trim().is_empty(),
                    UsageError("`episodeId` is empty; give the one from graphflow_run".to_owned())
                );
                let verdict =
                    workspace.report_whole(episode, *success, lessons.clone(), monitor)?;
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
            Request::Index(mode) => index(workspace, *mode, monitor),
            Request::Inspect { nodes, edges } => inspect(workspace, *nodes, *edges, monitor),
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

fn run(workspace: &Workspace, task: &str, monitor: &dyn Monitor) -> Result<Value> {
    let plan = workspace.plan(task, &[], Planner::Graph, monitor)?;
    let (episode, nodes) = (workspace.delegate(task, monitor)?, nodes(task, &plan));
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

fn index(workspace: &Workspace, mode: Mode, monitor: &dyn Monitor) -> Result<Value> {
    workspace.index_all(mode, monitor)?;
    let [files, symbols, references] = workspace.take_changed_counts(monitor)?;
    let mut result = json!({ "indexedFiles": files, "indexedSymbols": symbols, "indexedReferences": references });
    if mode == Mode::Rebuild {
        (result["cleared"], result["storePath"]) = (json!(true), json!(workspace.store()?.1));
    }
    Ok(result)
}

fn counted<'n>(names: impl Iterator<Item = &'n String>) -> BTreeMap<&'n String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

fn inspect(
    workspace: &Workspace,
    node_limit: usize,
    edge_limit: usize,
    monitor: &dyn Monitor,
) -> Result<Value> {
    let (graph, (transport, store)) = (workspace.legacy_graph(monitor)?, workspace.store()?);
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
