//! Finds what a name in a task means, and asks where that is not certain.

use std::collections::BTreeSet;

use graphflow_graph::{CONSTRUCTORS, EdgeKind, NodeId, Role};
use graphflow_navigate::{Found, Node, find};
use graphflow_occurrences::{Codebase, Query, Seed};
use graphflow_search::{Question, Scope, rank};
use graphflow_snapshot::{Snapshot, anchor};
use graphflow_store::StoredSymbol;
use graphflow_text::shorten;

use super::{AffectedFiles, Grounding, MAX_CANDIDATES, ask_about};
use crate::Result;

const RANKED_CANDIDATES: usize = 5;

pub(super) struct Finder<'f> {
    pub snapshot: &'f Snapshot<'f>,
    pub has_file: &'f dyn Fn(&str) -> bool,
    pub earlier: &'f [AffectedFiles],
    /// Whether a namesake in a test, or one that is data, also makes a name ambiguous.
    pub is_strict: bool,
}

impl Finder<'_> {
    /// The position of the earlier goal that brings `name` into being.
    pub fn introducer(&self, name: &str) -> Option<usize> {
        let last = name.rsplit(['.', ':', '#']).next();
        let is_it = |own: &String| own == name || Some(own.as_str()) == last;
        self.earlier.iter().rposition(|earlier| earlier.introduces.iter().any(is_it))
    }

    /// All that `name` can mean, within the files, folders or owners in `within`.
    pub fn all(&self, name: &str, within: &[String]) -> Result<Vec<Node>> {
        let snapshot = self.snapshot;
        let mut nodes = match (find(snapshot, name)?, self.introducer(name)) {
            (Found::Nodes(nodes), _) => nodes,
            (Found::Nothing { .. }, Some(at)) => {
                let changed = self.earlier[at].changed.iter().take(1);
                return Ok(changed
                    .map(|&id| Node::load(snapshot, id))
                    .collect::<graphflow_snapshot::Result<_>>()?);
            }
            (Found::Nothing { .. }, None) => Vec::new(),
        };
        nodes.retain(|node| {
            node.symbol()
                .is_none_or(|symbol| name.contains([':', '#']) || name.ends_with(&symbol.name))
        });
        for place in within {
            let Found::Nodes(places) = find(snapshot, place)? else {
                // "In the whole project" narrows nothing, but a path that is not there is a mistake.
                nodes.retain(|_| !place.contains(['/', '.', '_']));
                continue;
            };
            let is_in = |node: &Node, place: &Node| match (node.symbol(), place.symbol()) {
                (Some(symbol), Some(owner)) => {
                    symbol.qualified_name.rsplit(['.', ':']).skip(1).any(|part| part == owner.name)
                }
                _ => node
                    .files(snapshot)
                    .first()
                    .is_some_and(|file| place.files(snapshot).contains(file)),
            };
            nodes.retain(|node| places.iter().any(|place| is_in(node, place)));
        }
        Ok(nodes)
    }

    /// The one thing that `name` means, among those that `fit` if any do.
    pub fn one(&self, name: &str, within: &[String], fits: fn(&Node) -> bool) -> Grounding<Node> {
        Ok(self.several(name, within, fits, false)?.swap_remove(0))
    }

    /// The same with its overloads and overrides. If it `is_plural`, unrelated namesakes are meant too.
    pub fn several(
        &self,
        name: &str,
        within: &[String],
        fits: fn(&Node) -> bool,
        is_plural: bool,
    ) -> Grounding<Vec<Node>> {
        let (snapshot, mut nodes) = (self.snapshot, self.all(name, within)?);
        let is_source = |node: &Node| node.role(snapshot).is_ok_and(|role| role == Role::Source);
        // An assignment such as `self.total = …` or a test's namesake is seldom what is meant.
        let is_definition = |node: &Node| node.symbol().is_none_or(|symbol| !symbol.kind.is_data());
        let preferences: [&dyn Fn(&Node) -> bool; 3] = [&fits, &is_source, &is_definition];
        for prefer in preferences.into_iter().take(if self.is_strict || is_plural { 1 } else { 3 })
        {
            if nodes.iter().any(prefer) {
                nodes.retain(prefer);
            }
        }
        // The key of `{ total }` only passes the definition on.
        let is_own = |node: &Node| {
            node.symbol()
                .is_none_or(|symbol| !symbol.kind.is_data() || symbol.signature != symbol.name)
        };
        if nodes.iter().any(is_own) && nodes.iter().any(is_definition) {
            nodes.retain(is_own);
        }
        let Some(first) = nodes.first() else { return self.missing(name, within) };
        let family = first.symbol().map_or(Ok(Vec::new()), |symbol| family(snapshot, symbol))?;
        let is_kin = |node: &Node| node.symbol().is_some_and(|symbol| family.contains(symbol));
        if is_plural || nodes[1..].iter().all(is_kin) || self.keep_one_name(&nodes)? {
            return Ok(nodes);
        }
        let question = format!(
            "`{}` can mean {} things. Which one? Name it as below, or give its file.",
            shorten(name, 80),
            nodes.len()
        );
        let uses = |symbol: &StoredSymbol| {
            graphflow_occurrences::edges_to(snapshot, symbol.id()).map_or(0, |edges| edges.len())
        };
        nodes.sort_by_cached_key(|node| std::cmp::Reverse(node.symbol().map(uses)));
        ask_about(name, question, self.anchors(&nodes)?)
    }

    /// Whether they are one family by more than the index's edges, as a field and its redeclaration are.
    fn keep_one_name(&self, nodes: &[Node]) -> Result<bool> {
        let Some(first) = nodes[0].symbol().filter(|_| nodes.len() <= MAX_CANDIDATES) else {
            return Ok(false);
        };
        let query = Query {
            name: first.name.clone(),
            seeds: vec![Seed::Symbol(first.id())],
            is_quick: true,
            ..Query::default()
        };
        let family = Codebase::new(self.snapshot).survey(&query)?.family;
        Ok(nodes
            .iter()
            .all(|node| node.symbol().is_some_and(|symbol| family.contains(&symbol.id()))))
    }

    pub fn missing<T>(&self, name: &str, within: &[String]) -> Grounding<T> {
        let mut candidates = match find(self.snapshot, name)? {
            Found::Nodes(nodes) => self.anchors(&nodes)?,
            Found::Nothing { suggestions } => suggestions,
        };
        if candidates.is_empty() {
            candidates = self.ranked(name)?;
        }
        let place = within.iter().map(|place| format!(" in {place}")).collect::<String>();
        ask_about(
            name,
            format!("Nothing{place} is named `{}`. What is meant?", shorten(name, 80)),
            candidates,
        )
    }

    /// The anchors of the symbols that best match `text`.
    pub fn ranked(&self, text: &str) -> Result<Vec<String>> {
        let scope = Scope { limit: RANKED_CANDIDATES, ..Scope::default() };
        let hits = rank(self.snapshot, &Question::parse(text)?, &scope)?.symbols;
        hits.iter().map(|hit| Ok(anchor::of_symbol(self.snapshot, &hit.symbol)?)).collect()
    }

    pub fn anchors(&self, nodes: &[Node]) -> Result<Vec<String>> {
        nodes.iter().map(|node| Ok(node.anchor(self.snapshot)?)).collect()
    }
}

/// `symbol` and all that must keep its name and signature: what it overrides or implements, what
/// else does so, and its other versions in the same file.
pub(crate) fn family(snapshot: &Snapshot, symbol: &StoredSymbol) -> Result<Vec<StoredSymbol>> {
    let mut family = vec![symbol.clone()];
    let symbols = snapshot.symbols(symbol.file)?;
    family.extend(
        symbols
            .iter()
            .filter(|twin| twin.qualified_name == symbol.qualified_name && twin.key != symbol.key)
            .cloned(),
    );
    let (mut seen, mut next): (BTreeSet<NodeId>, usize) =
        (family.iter().map(StoredSymbol::id).collect(), 0);
    let is_bound = !symbol.kind.is_type() && !CONSTRUCTORS.contains(&symbol.name.as_str());
    while let Some(id) = family.get(next).map(StoredSymbol::id).filter(|_| is_bound) {
        next += 1;
        let edges = graphflow_occurrences::edges_from(snapshot, id)?
            .into_iter()
            .chain(graphflow_occurrences::edges_to(snapshot, id)?);
        for edge in
            edges.filter(|edge| matches!(edge.kind, EdgeKind::Overrides | EdgeKind::Implements))
        {
            for other in [edge.source, edge.target] {
                if !other.is_file() && seen.insert(other) {
                    family.push(snapshot.store.symbol(other)?);
                }
            }
        }
    }
    let mut placed = Vec::new();
    for member in family {
        let overrides = graphflow_occurrences::edges_from(snapshot, member.id())?
            .iter()
            .any(|edge| edge.kind == EdgeKind::Overrides);
        placed.push((
            (overrides, member != *symbol, snapshot.catalog.position(member.file), member.line),
            member,
        ));
    }
    placed.sort_by_key(|(place, _)| *place);
    Ok(placed.into_iter().map(|(_, member)| member).collect())
}

/// `path` as the index would write it, if it stays inside the root and out of git's own files.
pub(crate) fn safe_path(path: &str) -> Option<String> {
    let path = path.trim().replace('\\', "/");
    let parts: Vec<&str> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
    let is_plain = |part: &&str| {
        !["..", ".git", ".graphflow", "~"].contains(&&*part.to_lowercase())
            && !part.contains(|c: char| c == ':' || c.is_control())
    };
    (!path.starts_with('/') && !parts.is_empty() && parts.iter().all(is_plain))
        .then(|| parts.join("/"))
}
