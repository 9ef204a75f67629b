//! What a workflow is made of.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result};

pub const MAX_NODES: usize = 10_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Workflow {
    pub name: String,
    pub nodes: Vec<Node>,
    /// For whoever wrote the workflow. The scheduler does not read it.
    pub metadata: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub id: String,
    #[serde(flatten)]
    pub kind: Kind,
    #[serde(default)]
    pub depends_on: Vec<String>,
    #[serde(default)]
    pub retry: Retry,
    /// No two nodes that write the same file are under way at once.
    #[serde(default)]
    pub writes: Vec<String>,
    #[serde(default)]
    pub metadata: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Kind {
    /// Carried out by whoever claims it.
    Task { prompt: String },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Retry {
    /// How often a node that failed is ready again.
    pub count: u32,
}

/// The positions of `nodes`, each after those that it depends on and otherwise as given.
///
/// Each is an id with the ids that it depends on. A repeated id, an unknown one or a cycle fails.
pub fn order<'n>(
    nodes: impl IntoIterator<Item = (&'n String, &'n Vec<String>)>,
) -> Result<Vec<usize>> {
    let nodes: Vec<_> = nodes.into_iter().collect();
    if nodes.len() > MAX_NODES {
        return Err(Error::TooManyNodes);
    }
    let mut positions = FxHashMap::default();
    if let Some((_, (id, _))) =
        nodes.iter().enumerate().find(|(at, (id, _))| positions.insert(*id, *at).is_some())
    {
        return Err(Error::DuplicateNode((*id).clone()));
    }
    let (mut ordered, mut is_placed) = (Vec::new(), vec![None; nodes.len()]);
    for start in 0..nodes.len() {
        // The path of a depth-first walk, with what each node on it has yet to visit.
        let mut path =
            Vec::from_iter(is_placed[start].is_none().then(|| (start, nodes[start].1.iter())));
        while let Some((at, rest)) = path.last_mut() {
            let (at, next) = (*at, rest.next());
            is_placed[at] = Some(next.is_none());
            let Some(id) = next else {
                ordered.push(at);
                path.pop();
                continue;
            };
            let next = *positions.get(id).ok_or_else(|| Error::UnknownNode(id.clone()))?;
            match is_placed[next] {
                None => path.push((next, nodes[next].1.iter())),
                Some(true) => {}
                Some(false) => {
                    let cycle = path.iter().map(|(at, _)| *at).skip_while(|&at| at != next);
                    return Err(Error::Cycle(
                        cycle.chain([next]).map(|at| nodes[at].0.clone()).collect(),
                    ));
                }
            }
        }
    }
    Ok(ordered)
}
