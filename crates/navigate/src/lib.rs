//! Walks the graph for callers, callees, impact and the like, and exports it.
//! It knows neither git nor MCP. Internal to GraphFlow: no stable API.

mod accounting;
mod answer;
mod chain;
mod completions;
mod edges;
mod export;
mod flow;
mod grep;
mod impact;
mod listing;
mod node;
mod outside;
mod reach;
mod relations;
mod route_flow;
mod routes;
mod scip;
mod target;
mod unused;
mod viewer_graph;

use graphflow_graph::SymbolKind;
use graphflow_snapshot::anchor::{self, Anchored};
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::FileRow;

pub use answer::{Answer, Page};
use answer::{Group, Item};
pub use completions::{Completions, Names, complete, definition_at};
pub use export::{Format, export};
pub use flow::flow;
pub use grep::{Matches, Pattern, grep};
pub use impact::{Change, tests_reaching};
pub use node::Node;
pub use outside::locate;
pub use relations::entrances;
pub use route_flow::{RouteFlow, route_flow};
pub use routes::{Routes, routes};
pub use target::{Found, find, line_target, meanings};
pub use unused::{Unused, unused};
pub use viewer_graph::{Opened, ViewerGraph};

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

pub fn navigate(snapshot: &Snapshot, walk: &Walk) -> Result<Answer> {
    let mut answer = Answer::new(walk.relation, walk.targets.join(", "));
    let is_range =
        |target: &String| matches!(anchor::resolve(snapshot, target), Ok(Anchored::Lines(..)));
    if walk.relation == Relation::Source && walk.targets.iter().all(is_range) {
        return answer.source(snapshot, walk.targets, walk.page);
    }
    if let [target] = walk.targets
        && walk.relation != Relation::Path
    {
        let found = routes::find(snapshot, target)?;
        if walk.relation == Relation::Source
            && let Some(anchors) = routes::anchors(snapshot, &found)?
        {
            return answer.source(snapshot, &anchors, walk.page);
        }
        let groups = found
            .iter()
            .map(|&at| routes::group(snapshot, walk.relation, at))
            .collect::<Result<Option<Vec<_>>>>()?;
        if let Some(groups) = groups.filter(|groups| !groups.is_empty()) {
            answer.set_ambiguous(groups.len() > 1);
            return answer.page(snapshot, keep_under(snapshot, groups, walk.path)?, walk.page);
        }
    }
    let mut each: Vec<Vec<Node>> = Vec::new();
    for target in walk.targets {
        let needs_one = matches!(walk.relation, Relation::Path | Relation::Source);
        let most = if needs_one { 1 } else { MAX_GROUPS };
        let mut found = target::find(snapshot, target)?;
        // Where only the candidates would be listed, they are the results that `path` filters.
        if let (Found::Nodes(nodes), Some(path)) = (&mut found, walk.path)
            && nodes.len() > most
        {
            let files = snapshot.files_under(path)?;
            nodes.retain(|node| files.iter().any(|file| node.files(snapshot) == [file.id]));
        }
        match found {
            Found::Nodes(nodes) if nodes.is_empty() => {
                return Ok(answer.not_found(target, Vec::new(), walk.page));
            }
            Found::Nothing { suggestions } => {
                if let (Relation::Callers | Relation::References, 1, Some((owners, name))) =
                    (walk.relation, walk.targets.len(), target::owners(snapshot, target)?)
                {
                    let groups = owners
                        .iter()
                        .filter_map(|owner| {
                            accounting::inherited(snapshot, walk.relation, owner, name).transpose()
                        })
                        .collect::<Result<Vec<_>>>()?;
                    if groups.iter().any(|group| !group.results.is_empty()) {
                        return answer.page(
                            snapshot,
                            keep_under(snapshot, groups, walk.path)?,
                            walk.page,
                        );
                    }
                }
                if walk.targets.len() == 1
                    && walk.relation != Relation::Source
                    && let Some(group) = outside::group(
                        snapshot,
                        walk.relation,
                        target.trim().trim_matches(['`', '@']).trim_end_matches("()"),
                    )?
                {
                    return answer.page(
                        snapshot,
                        keep_under(snapshot, vec![group], walk.path)?,
                        walk.page,
                    );
                }
                return Ok(answer.not_found(target, suggestions, walk.page));
            }
            Found::Nodes(nodes) if nodes.len() > most => {
                return answer.candidates(snapshot, target, &nodes, walk.page);
            }
            Found::Nodes(nodes) => each.push(nodes),
        }
    }
    answer.set_ambiguous(each.iter().any(|nodes| nodes.len() > 1));
    let nodes: Vec<Node> = each.into_iter().flatten().collect();
    let groups = match (walk.relation, &nodes[..]) {
        (Relation::Source, _) => {
            let ids = nodes
                .iter()
                .map(|node| Ok(node.place(snapshot)?.id))
                .collect::<Result<Vec<_>>>()?;
            answer.definitions = nodes
                .iter()
                .map(|node| Group::new(snapshot, node, Vec::new()))
                .collect::<Result<_>>()?;
            return answer.source(snapshot, &ids, walk.page);
        }
        (Relation::Path, [from, to]) => {
            vec![Group::new(snapshot, from, chain::between(snapshot, from, to)?)?]
        }
        _ => {
            nodes.iter().map(|node| group(snapshot, walk.relation, node)).collect::<Result<_>>()?
        }
    };
    answer.page(snapshot, keep_under(snapshot, groups, walk.path)?, walk.page)
}

/// What `changes` may break, or the tests that reach them.
pub fn navigate_changes(snapshot: &Snapshot, walk: &Walk, changes: &[Change]) -> Result<Answer> {
    let groups = vec![impact::of_changes(snapshot, changes, walk.relation == Relation::Tests)?];
    Answer::new(walk.relation, "the diff".to_owned()).page(
        snapshot,
        keep_under(snapshot, groups, walk.path)?,
        walk.page,
    )
}

fn group(snapshot: &Snapshot, relation: Relation, node: &Node) -> Result<Group> {
    let items: Vec<Item> = match relation {
        Relation::Callers | Relation::References
            if let Node::Symbol(symbol) = node
                && symbol.kind != SymbolKind::Section =>
        {
            let items = if relation == Relation::Callers {
                relations::callers(snapshot, node)
            } else {
                relations::references(snapshot, node)
            }?;
            return accounting::group(snapshot, relation, symbol, items);
        }
        Relation::Callers => relations::callers(snapshot, node)?,
        Relation::Callees => relations::callees(snapshot, node)?,
        Relation::References => relations::references(snapshot, node)?,
        Relation::Implementations => relations::implementations(snapshot, node)?,
        Relation::Importers => relations::importers(snapshot, node)?,
        Relation::Outline => relations::outline(snapshot, node)?,
        Relation::Impact | Relation::Tests => {
            return impact::of_node(snapshot, node, relation == Relation::Tests);
        }
        Relation::Path | Relation::Source => Vec::new(),
    };
    Group::new(snapshot, node, items)
}

fn keep_under(
    snapshot: &Snapshot,
    mut groups: Vec<Group>,
    path: Option<&str>,
) -> Result<Vec<Group>> {
    if let Some(path) = path {
        let files: &[FileRow] = snapshot.files_under(path)?;
        let is_kept =
            |item: &Item| files.binary_search_by(|file| file.path.cmp(&item.place.path)).is_ok();
        for group in &mut groups {
            group.results.retain(is_kept);
            group.tests.retain(is_kept);
            group
                .unlikely
                .retain(|one| files.binary_search_by(|file| file.path.cmp(&one.path)).is_ok());
            group
                .co_changes
                .retain(|one| files.binary_search_by(|file| file.path.cmp(&one.path)).is_ok());
        }
    }
    Ok(groups)
}
