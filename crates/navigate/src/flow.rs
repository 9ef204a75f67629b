//! The chain of calls that a question about a flow asks for: from a page, through a route, into its handler.

use graphflow_frameworks::wiring;
use graphflow_graph::{Edge, EdgeKind, NodeId, Role};
use graphflow_snapshot::{Result, Snapshot, count_tokens};
use graphflow_text::terms;
use rustc_hash::FxHashSet;

use crate::node::Node;
use crate::{chain, edges, meanings};

const SIGNS: [&str; 10] = [
    " flow",
    "end to end",
    "end-to-end",
    "what happens",
    "all the way",
    "trace ",
    "walk me",
    "lifecycle",
    "流程",
    "链路",
];
const MAX_BEFORE: usize = 4;
const MAX_AFTER: usize = 8;

/// `None` unless the question asks about a flow, and two of its names or a route give one.
pub fn flow(snapshot: &Snapshot, question: &str, max_tokens: usize) -> Result<Option<String>> {
    let lower = format!(" {}", question.to_lowercase());
    let ends = question.split_once("from ").and_then(|(_, rest)| rest.split_once(" to "));
    if question.len() > 300
        || !(SIGNS.iter().any(|sign| lower.contains(sign))
            || (ends.is_some() && lower.contains(" how ")))
    {
        return Ok(None);
    }
    let named = |text: &str| -> Result<Option<Node>> {
        let words = text.split_whitespace().map(|word| word.trim_end_matches(['?', '.', ',']));
        let all = words
            .filter(|word| word.len() > 3)
            .map(|word| meanings(snapshot, word))
            .collect::<Result<Vec<_>>>()?;
        Ok(all
            .into_iter()
            .filter_map(|nodes| nodes.into_iter().next())
            .find(|node| node.symbol().is_some()))
    };
    let mut steps = Vec::new();
    if let Some((start, end)) = ends
        && let (Some(from), Some(to)) = (named(start)?, named(end)?)
    {
        steps = chain::edges_between(snapshot, &from, &to)?;
    }
    if steps.is_empty() {
        steps = through_route(snapshot, question)?;
    }
    let mut text = "## Flow, in order".to_owned();
    for (number, edge) in (1..).zip(&steps) {
        let (source, target) = (
            Node::load(snapshot, edge.source)?.anchor(snapshot)?,
            Node::load(snapshot, edge.target)?.anchor(snapshot)?,
        );
        let through = edge.origin.as_ref().map_or(String::new(), |origin| {
            format!(" [{}{}]", origin.note, if origin.is_possible { ", possible" } else { "" })
        });
        let line = format!("\n{number}. {source}:{} →{through} {target}", edge.line);
        if count_tokens(&text) + count_tokens(&line) > max_tokens {
            break;
        }
        text += &line;
    }
    Ok(text.contains('\n').then_some(text))
}

fn through_route(snapshot: &Snapshot, question: &str) -> Result<Vec<Edge>> {
    let (wiring, asked) = (
        wiring(snapshot)?,
        FxHashSet::from_iter(terms(
            &question
                .replace("log in", "login")
                .replace("logs in", "login")
                .replace("sign up", "signup")
                .replace("signs up", "signup"),
        )),
    );
    let mut best = None;
    for (at, route) in wiring.routes.iter().enumerate() {
        let Some(handler) = route.handler.as_ref().filter(|handler| handler.lines.is_none()) else {
            continue;
        };
        let name = Node::load(snapshot, handler.node)?.place(snapshot)?.name;
        let own = FxHashSet::from_iter(terms(&format!("{} {name}", route.label())));
        let fit = (
            own.intersection(&asked).count(),
            // "When a user logs in" means the action, and not the page with its form.
            graphflow_text::has_word(question, "when") && route.method != "GET",
            wiring.callers[at].len(),
            std::cmp::Reverse(own.len()),
        );
        best = best.max((fit.0 > 0).then_some((fit, std::cmp::Reverse(at), handler.node)));
    }
    let Some((.., handler)) = best else { return Ok(Vec::new()) };
    let topic = terms(&Node::load(snapshot, handler)?.place(snapshot)?.name);
    let mut steps: Vec<Edge> = Vec::new();
    while steps.len() < MAX_BEFORE {
        let mut users = Vec::new();
        for edge in edges::to(snapshot, steps.last().map_or(handler, |step| step.source))? {
            let is_new = steps.iter().all(|step| step.target != edge.source)
                && edge.source != edge.target
                && edge.kind != EdgeKind::Imports
                // The code that registers a handler is no step of a request.
                && !(steps.is_empty() && edge.kind == EdgeKind::References && edge.origin.is_none());
            let (file, node) =
                (snapshot.file(edge.written_in)?, Node::load(snapshot, edge.source)?);
            let shared = terms(&file.path).iter().filter(|term| topic.contains(*term)).count();
            users.extend((is_new && node.role(snapshot)? != Role::Test).then(|| {
                (
                    (
                        edge.kind,
                        edge.origin.is_none(),
                        std::cmp::Reverse(shared),
                        &file.path,
                        edge.line,
                    ),
                    edge,
                )
            }));
        }
        let Some((_, edge)) = users.into_iter().min() else { break };
        steps.push(edge);
    }
    steps.reverse();
    let (mut pending, mut seen, before) = (
        Vec::from_iter(calls_in(snapshot, handler)?.into_iter().map(|edge| (edge, 1))),
        FxHashSet::default(),
        steps.len(),
    );
    while let Some((edge, depth)) = pending.pop().filter(|_| steps.len() < before + MAX_AFTER) {
        if seen.insert(edge.target) {
            pending.extend(
                calls_in(snapshot, edge.target)?
                    .into_iter()
                    .filter(|_| depth < 2)
                    .map(|inner| (inner, depth + 1)),
            );
            steps.push(edge);
        }
    }
    Ok(steps)
}

/// The last first.
fn calls_in(snapshot: &Snapshot, function: NodeId) -> Result<Vec<Edge>> {
    let mut calls = edges::from(snapshot, function)?;
    calls.retain(|edge| {
        edge.kind == EdgeKind::Calls
            || (edge.origin.is_some()
                && !edge.origin.as_ref().is_some_and(|origin| origin.note.contains(" /")))
    });
    calls.sort_by_key(|edge| std::cmp::Reverse((edge.line, edge.name.clone())));
    Ok(calls)
}
