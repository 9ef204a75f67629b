//! One step of a plan, as a run stores it. Add fields with defaults; rename and remove none.

use std::collections::BTreeMap;

pub use graphflow_flow::Tier;
use graphflow_flow::{Node, Retry, literal, unliteral};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::task::Kind;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Step {
    pub id: String,
    pub task: String,
    pub depends_on: Vec<String>,
    pub writes: Vec<String>,
    pub details: Details,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Details {
    /// The words of the goal that it serves. The steps of one change share them.
    pub goal: String,
    pub kind: Kind,
    /// What sets it apart from the other steps of its goal.
    pub part: String,
    pub reads: Vec<String>,
    pub verify: Vec<String>,
    pub tier: Tier,
    /// Anchors of what the goal is about, as it is and as it will be.
    pub targets: Vec<String>,
    /// The name on the lines in `sites`, which finds them again when they have moved.
    pub name: String,
    /// The lines to change, and for the files in `reads` the lines to look at.
    pub sites: BTreeMap<String, Vec<Site>>,
    /// Whether a person or an agent wrote or edited it, so that replanning must keep it.
    pub is_custom: bool,
}

/// A line's number, and a hash of its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site(pub u32, pub u32);

pub(crate) fn fingerprint(text: &str) -> u32 {
    graphflow_text::content_hash(text.trim().as_bytes()) as u32
}

impl Step {
    /// For a task that the graph can say nothing about.
    pub fn whole(task: &str) -> Step {
        let details =
            Details { goal: task.to_owned(), kind: crate::kind_of(task), ..Details::default() };
        Step { id: "1".to_owned(), task: task.to_owned(), details, ..Step::default() }
    }

    /// Whether no planner wrote it and it names no file, so that it need not change any.
    pub fn is_advisory(&self) -> bool {
        self.details.goal.is_empty() && self.writes.is_empty()
    }

    /// Whether its files come from the graph's edges, rather than from a search.
    pub(crate) fn is_exact(&self) -> bool {
        !self.details.name.is_empty()
    }

    pub fn to_node(&self, retries: u32) -> Node {
        Node {
            id: self.id.clone(),
            prompt: literal(&self.task),
            depends_on: self.depends_on.clone(),
            retry: Retry { count: retries, backoff: None },
            writes: self.writes.iter().map(|path| literal(path)).collect(),
            metadata: json!(self.details),
            ..Node::default()
        }
    }

    /// A node that no planner wrote has no details.
    pub fn of(node: &Node) -> Step {
        Step {
            id: node.id.clone(),
            task: unliteral(&node.prompt),
            depends_on: node.depends_on.clone(),
            writes: node.writes.iter().map(|path| unliteral(path)).collect(),
            details: Details::deserialize(&node.metadata).unwrap_or_default(),
        }
    }
}
