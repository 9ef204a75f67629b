//! A workflow's graph, for people and for graph networks.

use serde_json::{Value, json};
use strum::VariantArray;

use crate::compile::CompiledGraph;
use crate::{Edge, Join, Kind, OnError, Problem, Workflow};

pub struct Drawing {
    /// The nodes that can run together, by the longest chain before them.
    pub stages: Vec<Vec<String>>,
    pub mermaid: String,
    /// As PyTorch Geometric takes them.
    pub tensors: Value,
}

pub fn draw(workflow: &Workflow) -> Result<Drawing, Problem> {
    let compiled = CompiledGraph::new(workflow.clone())?;
    let (mut depths, mut stages) = (vec![0; compiled.order.len()], Vec::<Vec<String>>::new());
    for &at in &compiled.order {
        let is_node = |at: usize| usize::from(at < workflow.nodes.len());
        depths[at] = compiled.incoming[at]
            .iter()
            .map(|&(from, _)| depths[from] + is_node(from))
            .max()
            .unwrap_or_default();
    }
    for (node, &depth) in workflow.nodes.iter().zip(&depths) {
        stages.resize(stages.len().max(depth + 1), Vec::new());
        stages[depth].push(node.id.clone());
    }
    let mut edges = Vec::new();
    for node in &workflow.nodes {
        edges.extend(node.depends_on.iter().map(|from| Edge {
            from: from.clone(),
            to: node.id.clone(),
            ..Edge::default()
        }));
        if let OnError::Fallback(to) = &node.on_error {
            edges.push(Edge {
                from: node.id.clone(),
                to: to.clone(),
                label: "on error".to_owned(),
                ..Edge::default()
            });
        }
    }
    edges.extend(workflow.edges.iter().cloned());
    Ok(Drawing {
        stages,
        mermaid: mermaid(&compiled, &edges),
        tensors: tensors(&compiled, &edges, &depths),
    })
}

fn mermaid(compiled: &CompiledGraph, edges: &[Edge]) -> String {
    let text = graphflow_text::mermaid_text;
    let nodes = compiled.workflow.nodes.iter().enumerate().map(|(at, node)| {
        let (open, close) = match node.kind {
            Kind::Task => ("[", "]"),
            Kind::Tool => ("[/", "/]"),
            Kind::Set => ("{", "}"),
            Kind::Wait => ("([", "])"),
            Kind::Flow => ("[[", "]]"),
        };
        format!("\n  n{at}{open}\"{}\"{close}", text(&node.id))
    });
    let arrows = edges.iter().map(|edge| {
        let rounds =
            edge.max_iterations.map(|most| format!("at most {most} rounds")).unwrap_or_default();
        let words = Vec::from_iter(
            [&edge.label, &edge.when, &rounds]
                .into_iter()
                .filter(|words| !words.is_empty())
                .map(|words| text(words)),
        );
        let arrow = if words.is_empty() {
            "-->".to_owned()
        } else {
            format!("-.->|\"{}\"|", words.join(", "))
        };
        format!("\n  n{} {arrow} n{}", compiled.positions[&edge.from], compiled.positions[&edge.to])
    });
    format!("flowchart TD{}", nodes.chain(arrows).collect::<String>())
}

fn tensors(compiled: &CompiledGraph, edges: &[Edge], depths: &[usize]) -> Value {
    let Workflow { nodes, roles, .. } = &compiled.workflow;
    let kinds = Kind::VARIANTS.iter().map(|kind| format!("kind={kind}"));
    let names = kinds
        .chain(roles.keys().map(|role| format!("role={role}")))
        .chain(["join=any", "priority", "stage"].map(str::to_owned));
    let features = nodes.iter().zip(depths).map(|(node, &depth)| {
        let flags = Kind::VARIANTS
            .iter()
            .map(|kind| *kind == node.kind)
            .chain(roles.keys().map(|role| *role == node.role))
            .chain([node.join == Join::Any]);
        Vec::from_iter(flags.map(f64::from).chain([node.priority.into(), depth as f64]))
    });
    let (from, to): (Vec<usize>, Vec<usize>) = edges
        .iter()
        .map(|edge| (compiled.positions[&edge.from], compiled.positions[&edge.to]))
        .unzip();
    json!({
        "node_ids": Vec::from_iter(nodes.iter().map(|node| &node.id)),
        "feature_names": Vec::from_iter(names),
        "x": Vec::from_iter(features),
        "edge_index": [from, to],
        "edge_weight": Vec::from_iter(edges.iter().map(|edge| edge.weight.unwrap_or(1.0))),
    })
}
