//! What a graph from 1.0 has learned. No index can rebuild that, so it is taken in and also kept.

use std::collections::BTreeSet;

use graphflow_state::{Skill, Use};
use graphflow_text::one_line;
use serde_json::{Value, json};

use crate::{Graph, Node};

const CODE_KINDS: [&str; 3] = ["File", "Module", "Symbol"];
/// Marks a node that is only a copy of what `memory.db` has.
const MIRRORED: &str = "mirrored";
const MAX_NAME_CHARS: usize = 200;

pub struct Decision<'d> {
    pub id: &'d str,
    pub text: &'d str,
    /// The ids of the files and symbols that edges join it to.
    pub about: Vec<&'d str>,
}

impl Node {
    fn is_learned(&self) -> bool {
        !CODE_KINDS.contains(&self.kind.as_str()) && self.metadata[MIRRORED] != true
    }
}

impl Graph {
    fn learned<'g>(&'g self, kind: &'g str) -> impl Iterator<Item = &'g Node> {
        self.nodes.iter().filter(move |node| node.is_learned() && node.kind == kind)
    }

    pub fn skills(&self) -> Vec<Skill> {
        let skill = |node: &Node| {
            let state: Value = serde_json::from_str(&node.content).unwrap_or_default();
            Skill {
                id: one_line(&node.id, MAX_NAME_CHARS),
                name: one_line(
                    state["name"].as_str().unwrap_or(node.id.trim_start_matches("skill:")),
                    MAX_NAME_CHARS,
                ),
                score: state["score"].as_f64().unwrap_or_default(),
                uses: state["uses"].as_u64().unwrap_or_default() as usize,
                last_outcome: if state["lastOutcome"] == "fail" { Use::Fail } else { Use::Pass },
                updated_at: state["updatedAt"].as_u64().unwrap_or_default(),
                imported: true,
                ..Skill::default()
            }
        };
        self.learned("Skill").map(skill).collect()
    }

    pub fn decisions(&self) -> Vec<Decision<'_>> {
        let mut all: std::collections::BTreeMap<&str, Decision> = self
            .learned("Decision")
            .map(|node| {
                (
                    node.id.as_str(),
                    Decision { id: &node.id, text: &node.content, about: Vec::new() },
                )
            })
            .collect();
        for (own, other) in
            self.edges.iter().flat_map(|edge| [(&edge.from, &edge.to), (&edge.to, &edge.from)])
        {
            if let Some(decision) = all
                .get_mut(own.as_str())
                .filter(|_| other.starts_with("file:") || other.starts_with("symbol:"))
            {
                decision.about.push(other);
            }
        }
        all.into_values().collect()
    }

    /// Adds what `old` has learned with its edges, and the `skills` that it lacks.
    pub fn with_learned(mut self, old: &Graph, skills: &[Skill]) -> Graph {
        let learned: Vec<&Node> = old.nodes.iter().filter(|node| node.is_learned()).collect();
        let ids: BTreeSet<&String> = learned.iter().map(|node| &node.id).collect();
        self.edges.extend(
            old.edges
                .iter()
                .filter(|edge| ids.contains(&edge.from) || ids.contains(&edge.to))
                .cloned(),
        );
        self.nodes.extend(learned.into_iter().cloned());
        for Skill { id, name, score, uses, last_outcome, updated_at, .. } in
            skills.iter().filter(|skill| !ids.contains(&skill.id))
        {
            let id =
                format!("skill:{}", id.trim_start_matches("skill").trim_start_matches([':', '-']));
            let content = json!({ "id": id, "name": name, "score": score, "uses": uses, "lastOutcome": last_outcome, "updatedAt": updated_at });
            self.nodes.push(Node {
                id,
                kind: "Skill".to_owned(),
                content: content.to_string(),
                metadata: json!({ MIRRORED: true }),
            });
        }
        self
    }
}
