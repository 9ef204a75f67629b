//! The `mcp-http` store, through which a team shares one graph and its lessons.
//!
//! A lesson travels as a Decision node that holds it whole, with an edge from one well-known node.
//! So any server of 1.0's protocol can keep them.

mod client;
mod identity;
mod server;

use graphflow_learn::lessons::exchange::{self, Shared};
use graphflow_legacy::Node;
use graphflow_memory::Lesson;
use serde_json::json;

pub use client::Synced;
pub(crate) use server::{OwnGraph, OwnIdentity};

const HUB: &str = "graphflow:lessons";
const HUB_RELATION: &str = "holds";
const LESSON_PREFIX: &str = "lesson:";

fn node_of(lesson: &Lesson) -> Node {
    Node {
        id: format!("{LESSON_PREFIX}{}", lesson.id),
        kind: "Decision".to_owned(),
        content: lesson.text.clone(),
        metadata: json!({ "lesson": exchange::line(lesson) }),
    }
}

/// One that is not sound is left out.
fn lessons_in<'n>(nodes: impl IntoIterator<Item = &'n Node>) -> Shared {
    nodes
        .into_iter()
        .filter_map(|node| exchange::read(node.metadata["lesson"].as_str()?).ok())
        .flatten()
        .collect()
}
