//! Walks the graph for callers, callees, impact and the like, and exports it.
//! It knows neither git nor MCP. Internal to GraphFlow: no stable API.

mod answer;
mod export;
mod impact;
mod node;
mod relations;
mod route;
mod scene;
mod target;

use graphflow_context::anchor::{self, Anchored};
use graphflow_context::{Result, View};
use graphflow_store::FileRow;

pub use answer::{Answer, Page};
use answer::{Group, Item};
pub use export::{Format, export};
pub use impact::{Change, tests_reaching};
pub use node::Node;
pub use relations::entrances;
pub use scene::Scene;
pub use target::{Found, find, meanings};

/// With more namesakes than this, an answer lists only them.
const MAX_GROUPS: usize = 6;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Relation {
    Callers,
    Callees,
    References,
    Implementations,
    Importers,
    Impact,
    Tests,
    Outline,
    Path,
    Source,
}

#[derive(Debug)]
pub struct Walk<'w> {
    pub relation: Relation,
    /// Names, qualified names, paths, `path:line` or anchor ids. `path` takes a start and an end.
    pub targets: &'w [String],
    /// Keeps only the results in this file or folder.
    pub path: Option<&'w str>,
    pub page: Page,
}

pub fn navigate(view: &View, walk: &Walk) -> Result<Answer> {
    let mut answer = Answer::new(walk.relation, walk.targets.join(", "));
    let is_range =
        |target: &String| matches!(anchor::resolve(view, target), Ok(Anchored::Lines(..)));
    if walk.relation == Relation::Source && walk.targets.iter().all(is_range) {
        return answer.source(view, walk.targets, walk.page);
    }
    let mut each: Vec<Vec<Node>> = Vec::new();
    for target in walk.targets {
        let needs_one = matches!(walk.relation, Relation::Path | Relation::Source);
        let most = if needs_one { 1 } else { MAX_GROUPS };
        let mut found = target::find(view, target)?;
        // Where only the candidates would be listed, they are the results that `path` filters.
        if let (Found::Nodes(nodes), Some(path)) = (&mut found, walk.path)
            && nodes.len() > most
        {
            let files = view.files_under(path)?;
            nodes.retain(|node| files.iter().any(|file| node.files(view) == [file.id]));
        }
        match found {
            Found::Nodes(nodes) if nodes.is_empty() => {
                return Ok(answer.not_found(target, Vec::new(), walk.page));
            }
            Found::Nothing { suggestions } => {
                return Ok(answer.not_found(target, suggestions, walk.page));
            }
            Found::Nodes(nodes) if nodes.len() > most => {
                return answer.candidates(view, target, &nodes, walk.page);
            }
            Found::Nodes(nodes) => each.push(nodes),
        }
    }
    answer.set_ambiguous(each.iter().any(|nodes| nodes.len() > 1));
    let nodes: Vec<Node> = each.into_iter().flatten().collect();
    let groups = match (walk.relation, &nodes[..]) {
        (Relation::Source, _) => {
            let ids =
                nodes.iter().map(|node| Ok(node.place(view)?.id)).collect::<Result<Vec<_>>>()?;
            answer.definitions = nodes
                .iter()
                .map(|node| Group::new(view, node, Vec::new()))
                .collect::<Result<_>>()?;
            return answer.source(view, &ids, walk.page);
        }
        (Relation::Path, [from, to]) => {
            vec![Group::new(view, from, route::between(view, from, to)?)?]
        }
        _ => nodes.iter().map(|node| group(view, walk.relation, node)).collect::<Result<_>>()?,
    };
    answer.page(view, keep_under(view, groups, walk.path)?, walk.page)
}

/// What `changes` may break, or the tests that reach them.
pub fn navigate_changes(view: &View, walk: &Walk, changes: &[Change]) -> Result<Answer> {
    let groups = vec![impact::of_changes(view, changes, walk.relation == Relation::Tests)?];
    Answer::new(walk.relation, "the diff".to_owned()).page(
        view,
        keep_under(view, groups, walk.path)?,
        walk.page,
    )
}

fn group(view: &View, relation: Relation, node: &Node) -> Result<Group> {
    let items: Vec<Item> = match relation {
        Relation::Callers => relations::callers(view, node)?,
        Relation::Callees => relations::callees(view, node)?,
        Relation::References => relations::references(view, node)?,
        Relation::Implementations => relations::implementations(view, node)?,
        Relation::Importers => relations::importers(view, node)?,
        Relation::Outline => relations::outline(view, node)?,
        Relation::Impact | Relation::Tests => {
            return impact::of_node(view, node, relation == Relation::Tests);
        }
        Relation::Path | Relation::Source => Vec::new(),
    };
    Group::new(view, node, items)
}

fn keep_under(view: &View, mut groups: Vec<Group>, path: Option<&str>) -> Result<Vec<Group>> {
    if let Some(path) = path {
        let files: &[FileRow] = view.files_under(path)?;
        let is_kept =
            |item: &Item| files.binary_search_by(|file| file.path.cmp(&item.place.path)).is_ok();
        for group in &mut groups {
            group.results.retain(is_kept);
            group.tests.retain(is_kept);
            group
                .co_changes
                .retain(|one| files.binary_search_by(|file| file.path.cmp(&one.path)).is_ok());
        }
    }
    Ok(groups)
}
