//! The `mcp-http` store, through which a team shares one graph and its lessons.
//!
//! A lesson travels as a Decision node that holds it whole, with an edge from one well-known node.
//! So any server of 1.0's protocol can keep them.
//! Internal to GraphFlow: no stable API.

mod client;
mod identity;
mod repositories;
mod server;

use std::path::PathBuf;
use std::sync::Arc;

use graphflow_compat_v1::Node;
use graphflow_host::Host;
use graphflow_learn::lessons::exchange::{self, Shared};
use graphflow_learn_tasks::Learning;
use graphflow_state::Lesson;
use serde_json::json;

pub use client::Synced;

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

pub struct Team {
    pub host: Arc<dyn Host>,
    /// The folder whose config names the store.
    pub config_root: PathBuf,
    pub learning: Learning,
    /// The repositories of a project that has several, each with its path from the root.
    pub members: Vec<(String, Team)>,
    pub cache: Arc<TeamCache>,
}

/// What a process keeps between operations.
#[derive(Default)]
pub struct TeamCache {
    own_graph: server::OwnGraph,
    own_identity: server::OwnIdentity,
    exchanged: repositories::Exchanged,
}
