//! The relations that are one step away.

use graphflow_graph::{CONSTRUCTORS, Edge, EdgeKind, FileId, NodeId, OpenUse, SymbolKind};
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::StoredSymbol;
use rustc_hash::FxHashSet;

use crate::answer::Item;
use crate::edges;
use crate::node::Node;
use crate::target::{can_mean, name_parts};

/// Puts facts before guesses and source before tests and docs, then goes by path and line.
pub(crate) fn ordered(mut items: Vec<Item>) -> Vec<Item> {
    fn key(item: &Item) -> impl Ord {
        (
            item.grade,
            item.depth,
            item.rank,
            item.role,
            &item.place.path,
            item.line,
            &item.place.id,
            &item.note,
        )
    }
    items.sort_by(|a, b| key(a).cmp(&key(b)));
    items.dedup_by(|a, b| (&a.place.id, a.line, a.grade) == (&b.place.id, b.line, b.grade));
    items
}

/// Where an edge is written. One that no line spells out is shown by its source's signature.
pub(crate) fn site(snapshot: &Snapshot, edge: &Edge) -> Result<Item> {
    let source = Node::load(snapshot, edge.source)?;
    if edge.line == 0 {
        return Item::definition(snapshot, &source);
    }
    let holder =
        if edge.written_in == edge.source.file() { source } else { Node::File(edge.written_in) };
    let item = Item::site(snapshot, &holder, edge.line)?;
    let Some(origin) = &edge.origin else { return Ok(item) };
    let item = Item {
        origin: Some(origin.rule.clone()).filter(|rule| !rule.is_empty()),
        ..item.noted(&origin.note)
    };
    Ok(if origin.is_possible { item.possible() } else { item })
}

/// The other symbols whose uses can end up in `symbol`, each with how: the methods that it
/// overrides, its prototype, and the class that it constructs.
pub fn entrances(
    snapshot: &Snapshot,
    symbol: &StoredSymbol,
) -> Result<Vec<(StoredSymbol, String)>> {
    let mut found: Vec<(StoredSymbol, String)> = Vec::new();
    let mut pending = if symbol.kind.is_callable() { vec![symbol.id()] } else { Vec::new() };
    while let Some(id) = pending.pop() {
        for edge in graphflow_occurrences::edges_from(snapshot, id)?
            .into_iter()
            .filter(|edge| matches!(edge.kind, EdgeKind::Overrides | EdgeKind::Implements))
        {
            if edge.target != symbol.id()
                && found.iter().all(|(known, _)| known.id() != edge.target)
            {
                let base = snapshot.store.symbol(edge.target)?;
                let note = if edge.kind == EdgeKind::Overrides {
                    format!("through {}", base.qualified_name)
                } else {
                    String::new()
                };
                pending.push(edge.target);
                found.push((base, note));
            }
        }
    }
    if let Node::Symbol(class) = Node::load(snapshot, NodeId::new(symbol.file, symbol.parent))?
        && class.kind.is_type()
        && (CONSTRUCTORS.contains(&symbol.name.as_str()) || symbol.name == class.name)
    {
        found.extend(classes_built_by(snapshot, class, &symbol.name)?);
    }
    Ok(found)
}

/// `class`, and the subclasses that have no `constructor` of their own.
fn classes_built_by(
    snapshot: &Snapshot,
    class: StoredSymbol,
    constructor: &str,
) -> Result<Vec<(StoredSymbol, String)>> {
    let is_inherited = constructor != class.name;
    let (mut classes, mut next) = (vec![(class, String::new())], 0);
    while let Some(id) = classes.get(next).map(|(class, _)| class.id()).filter(|_| is_inherited) {
        next += 1;
        for edge in snapshot
            .store
            .edges_to(id)?
            .iter()
            .filter(|edge| edge.kind == EdgeKind::Inherits && !edge.source.is_file())
        {
            let subclass = snapshot.store.symbol(edge.source)?;
            let has_own = snapshot
                .symbols(subclass.file)?
                .iter()
                .any(|member| member.parent == subclass.key && member.name == constructor);
            if !has_own && classes.iter().all(|(known, _)| known.id() != subclass.id()) {
                let note = format!("through {}", subclass.qualified_name);
                classes.push((subclass, note));
            }
        }
    }
    Ok(classes)
}

/// Whether an edge to a symbol of kind `target` can run it.
fn can_call(edge: &Edge, target: SymbolKind) -> bool {
    edge.kind == EdgeKind::Calls || (edge.kind == EdgeKind::References && target.is_callable())
}

fn value_note(edge: &Edge, target: SymbolKind) -> &'static str {
    if edge.kind == EdgeKind::References && target != SymbolKind::Property {
        "as a value"
    } else {
        ""
    }
}

/// The symbols that a node stands for. For a file or a folder, only uses from outside it count.
fn subjects(snapshot: &Snapshot, node: &Node) -> Result<(Vec<StoredSymbol>, Vec<FileId>)> {
    if let Node::Symbol(symbol) = node {
        return Ok((vec![symbol.clone()], Vec::new()));
    }
    let mut files = node.files(snapshot);
    files.sort_unstable();
    let symbols = files
        .iter()
        .map(|&file| Ok(snapshot.symbols(file)?.to_vec()))
        .collect::<Result<Vec<_>>>()?;
    Ok((symbols.concat(), files))
}

pub(crate) fn callers(snapshot: &Snapshot, node: &Node) -> Result<Vec<Item>> {
    let (symbols, inside) = subjects(snapshot, node)?;
    let mut items = Vec::new();
    for symbol in symbols {
        let entrances = entrances(snapshot, &symbol)?;
        let registrations = edges::registrations(snapshot, symbol.id())?;
        items.extend(registrations.into_iter().filter(|_| inside.is_empty()));
        for (entrance, how) in [(symbol.clone(), String::new())].into_iter().chain(entrances) {
            for edge in edges::to(snapshot, entrance.id())? {
                let dispatches = how.is_empty() || !edge.is_direct;
                if can_call(&edge, entrance.kind)
                    && dispatches
                    && inside.binary_search(&edge.source.file()).is_err()
                {
                    let own = edge
                        .origin
                        .as_ref()
                        .map_or(value_note(&edge, entrance.kind), |origin| &origin.note);
                    let notes = [how.as_str(), own];
                    items.push(
                        site(snapshot, &edge)?.noted(
                            notes
                                .into_iter()
                                .filter(|note| !note.is_empty())
                                .collect::<Vec<_>>()
                                .join(", "),
                        ),
                    );
                }
            }
        }
    }
    Ok(ordered(items))
}

/// Calls of the symbol's name, in its language, whose receiver is not known.
pub(crate) fn possible_callers(snapshot: &Snapshot, symbol: &StoredSymbol) -> Result<Vec<Item>> {
    let family = |file: FileId| Result::Ok(snapshot.file(file)?.language.family());
    let mut items = Vec::new();
    for used in snapshot.store.open_uses_named(&symbol.name)? {
        if used.kind == EdgeKind::Calls && family(used.source.file())? == family(symbol.file)? {
            items.push(open_site(snapshot, &used)?.possible());
        }
    }
    Ok(items)
}

fn open_site(snapshot: &Snapshot, used: &OpenUse) -> Result<Item> {
    Item::site(snapshot, &Node::load(snapshot, used.source)?, used.line)
}

pub(crate) fn callees(snapshot: &Snapshot, node: &Node) -> Result<Vec<Item>> {
    let sources: FxHashSet<NodeId> = node.contents(snapshot)?.into_iter().collect();
    let (mut items, mut seen) = (Vec::new(), FxHashSet::default());
    for file in node.files(snapshot) {
        let mut edges = snapshot.store.edges_from_file(file)?;
        let wiring = graphflow_frameworks::wiring(snapshot)?;
        let linked = wiring
            .links
            .iter()
            .filter(|link| link.source.file() == file && sources.contains(&link.source));
        for link in linked.filter(|link| seen.insert(link.target)) {
            let item = Item::definition(snapshot, &Node::load(snapshot, link.target)?)?
                .noted(format!("line {} {}", link.site.line, link.note).trim_end());
            items.push(Item {
                origin: Some(link.origin.clone()),
                ..if link.is_possible { item.possible() } else { item }
            });
        }
        edges.sort_by_key(|edge| (edge.line, edge.kind));
        for edge in
            edges.iter().filter(|edge| sources.contains(&edge.source) && !edge.target.is_file())
        {
            let target = snapshot.store.symbol(edge.target)?;
            if can_call(edge, target.kind) && seen.insert(edge.target) {
                let note = format!("line {} {}", edge.line, value_note(edge, target.kind));
                items.push(
                    Item::definition(snapshot, &Node::Symbol(target))?.noted(note.trim_end()),
                );
            }
        }
        for used in
            snapshot.store.open_uses_in(file)?.iter().filter(|used| sources.contains(&used.source))
        {
            if used.kind == EdgeKind::Calls
                && snapshot
                    .store
                    .symbols_named(&used.name)?
                    .iter()
                    .any(|symbol| symbol.name == used.name)
            {
                items.push(
                    open_site(snapshot, used)?.possible().noted(format!("some {}", used.name)),
                );
            }
        }
    }
    Ok(ordered(items))
}

pub(crate) fn references(snapshot: &Snapshot, node: &Node) -> Result<Vec<Item>> {
    let (symbols, inside) = subjects(snapshot, node)?;
    let mut items = Vec::new();
    for symbol in &symbols {
        for edge in edges::to(snapshot, symbol.id())?
            .iter()
            .filter(|edge| inside.binary_search(&edge.written_in).is_err())
        {
            let is_plain =
                matches!(edge.kind, EdgeKind::Calls | EdgeKind::References | EdgeKind::Imports);
            let item = site(snapshot, edge)?;
            items.push(if is_plain { item } else { item.noted(edge.kind.to_string()) });
        }
    }
    if let Node::Symbol(symbol) = node {
        items.extend(mentions(snapshot, symbol)?);
        items.extend(edges::registrations(snapshot, symbol.id())?);
    } else {
        items.extend(importers(snapshot, node)?);
    }
    Ok(ordered(items))
}

/// Documents that name the symbol. A name that fits several symbols makes only a possible link.
pub(crate) fn mentions(snapshot: &Snapshot, symbol: &StoredSymbol) -> Result<Vec<Item>> {
    let namesakes = snapshot.store.symbols_named(&symbol.name)?;
    let fits = |used: &OpenUse, symbol: &StoredSymbol| {
        symbol.kind != SymbolKind::Section
            && snapshot
                .file(symbol.file)
                .is_ok_and(|file| can_mean(&name_parts(&used.name), symbol, &file.path))
    };
    let mut items = Vec::new();
    for used in snapshot
        .store
        .open_uses_named(&symbol.name)?
        .iter()
        .filter(|used| used.kind == EdgeKind::Mentions && fits(used, symbol))
    {
        let item = open_site(snapshot, used)?.noted("mentions");
        items.push(if namesakes.iter().filter(|other| fits(used, other)).count() == 1 {
            item
        } else {
            item.possible()
        });
    }
    Ok(items)
}

pub(crate) fn implementations(snapshot: &Snapshot, node: &Node) -> Result<Vec<Item>> {
    let mut pending: Vec<(NodeId, String)> =
        subjects(snapshot, node)?.0.iter().map(|symbol| (symbol.id(), String::new())).collect();
    let (mut items, mut seen) =
        (Vec::new(), pending.iter().map(|(id, _)| *id).collect::<FxHashSet<_>>());
    while !pending.is_empty() {
        let mut level = Vec::new();
        for (id, through) in pending {
            for edge in graphflow_occurrences::edges_to(snapshot, id)? {
                let is_subtype = matches!(
                    edge.kind,
                    EdgeKind::Inherits | EdgeKind::Implements | EdgeKind::Overrides
                );
                if is_subtype && !seen.contains(&edge.source) {
                    let item = if edge.source.is_file() {
                        site(snapshot, &edge)?
                    } else {
                        Item::definition(snapshot, &Node::load(snapshot, edge.source)?)?
                    };
                    level.extend(
                        (!edge.source.is_file())
                            .then(|| (edge.source, format!("through {}", item.place.name))),
                    );
                    items.push(item.noted(&through));
                }
            }
        }
        level.retain(|(id, _)| seen.insert(*id));
        pending = level;
    }
    Ok(ordered(items))
}

pub(crate) fn importers(snapshot: &Snapshot, node: &Node) -> Result<Vec<Item>> {
    let inside = node.files(snapshot);
    let targets = if let Node::Symbol(symbol) = node {
        vec![symbol.id()]
    } else {
        inside.iter().map(|&file| file.into()).collect()
    };
    let mut items = Vec::new();
    for target in targets {
        for edge in edges::to(snapshot, target)? {
            let is_rendered = edge.origin.is_some() && target.is_file();
            if (edge.kind == EdgeKind::Imports || is_rendered)
                && !inside.contains(&edge.source.file())
            {
                items.push(site(snapshot, &edge)?);
            }
        }
    }
    Ok(ordered(items))
}

/// Signatures, never bodies. Of a folder, only what each file defines at its top level.
pub(crate) fn outline(snapshot: &Snapshot, node: &Node) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    let mut files = node.files(snapshot);
    files.sort_by_key(|&file| snapshot.file(file).ok().map(|file| file.role));
    for file in files {
        let symbols = snapshot.symbols(file)?;
        let is_listed = |symbol: &&StoredSymbol| match node {
            Node::Symbol(outer) => {
                let owner = |name: &str| {
                    name.strip_suffix(&symbol.name)
                        .map(|owner| owner.trim_end_matches(['.', ':']).to_owned())
                };
                symbol.key == outer.key
                    || symbol.parent == outer.key
                    || owner(&symbol.qualified_name).as_ref() == Some(&outer.qualified_name)
            }
            Node::File(_) => true,
            Node::Folder(_) => symbol.name == symbol.qualified_name && !symbol.kind.is_data(),
        };
        let before = items.len();
        for symbol in symbols.iter().filter(is_listed) {
            let item = Item::definition(snapshot, &Node::Symbol(symbol.clone()))?;
            let decorators = if matches!(node, Node::Folder(_)) {
                String::new()
            } else {
                decorators(snapshot, symbol)?
            };
            items.push(item.noted(decorators));
        }
        if items.len() == before && matches!(node, Node::Folder(_)) {
            items.push(Item::definition(snapshot, &Node::File(file))?);
        }
    }
    Ok(items)
}

/// The decorators and attributes above a symbol that its signature does not show.
fn decorators(snapshot: &Snapshot, symbol: &StoredSymbol) -> Result<String> {
    if symbol.span.start == symbol.line {
        return Ok(String::new());
    }
    let lines = snapshot.lines(symbol.file)?;
    let above = lines
        .iter()
        .take(symbol.line as usize - 1)
        .skip(symbol.span.start as usize - 1)
        .map(|line| line.trim());
    let is_comment = |line: &&str| !line.starts_with("#[") && line.starts_with(['#', '/', '*']);
    let code = above
        .filter(|line| !is_comment(line))
        .skip_while(|line| !line.starts_with(['@', '#', '[']));
    let text = graphflow_text::one_line(&Vec::from_iter(code).join(" "), 120).replace("( ", "(");
    Ok(if symbol.signature.starts_with(['@', '#', '[']) { String::new() } else { text })
}
