//! Ties a lesson to code, and finds that code again after edits, renames and moves.

use std::collections::BTreeSet;

use graphflow_context::anchor::{self, Anchored};
use graphflow_context::{Result, View};
use graphflow_graph::FileId;
use graphflow_memory::{Print, Subject};
use graphflow_navigate::Node;
use serde::Serialize;

use super::print::{hash, likeness, sketch, with_text};

/// How alike code must be to be the same, by how many of its name and its folder or file it kept.
const ENOUGH_LIKENESS: [f64; 3] = [0.7, 0.55, 0.3];
/// The longest terms are likely to be the rarest, and only they are counted.
const COUNTED_TERMS: usize = 10;
const KEPT_TERMS: usize = 3;
/// A name or a term that is in more files than this leads nowhere.
const MAX_HOMES: usize = 24;
const MAX_TWINS: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Current,
    Changed,
    Gone,
}

/// Where a subject is now. `node` is `None` if it is gone.
pub struct Whereabouts {
    pub node: Option<Node>,
    pub state: State,
}

fn place_of(view: &View, node: &Node) -> Result<Subject> {
    let (path, name) = match node {
        Node::Symbol(symbol) => {
            (view.file(symbol.file)?.path.clone(), anchor::fragment(view, symbol)?)
        }
        _ => (node.anchor(view)?, String::new()),
    };
    Ok(Subject { path, name, print: None })
}

pub fn tie(view: &View, node: &Node) -> Result<Subject> {
    let mut subject = place_of(view, node)?;
    let (hash, sketch, terms) = (hash(view, node)?, sketch(view, node)?, rare_terms(view, node)?);
    let mut print = Print { hash, sketch, terms, twins: Vec::new() };
    let others = look_alikes(view, &subject, &print)?.into_iter().map(|alike| alike.label);
    print.twins = others.filter(|label| *label != subject.path).collect();
    if print.twins.len() > MAX_TWINS {
        // Such common code is known by its name alone.
        (print.sketch, print.twins) = Default::default();
    }
    subject.print = Some(print);
    Ok(subject)
}

pub fn locate(view: &View, subject: &Subject) -> Result<Whereabouts> {
    let node = match (in_place(view, subject), &subject.print) {
        (None, Some(print)) => successor(view, subject, print)?,
        (node, _) => node,
    };
    let state = match (&node, &subject.print) {
        (None, _) => State::Gone,
        (Some(node), Some(print)) if hash(view, node)? != print.hash => State::Changed,
        _ => State::Current,
    };
    Ok(Whereabouts { node, state })
}

/// The subject as its code is now, so that small edits do not add up to a stranger. It still
/// counts as changed if it has.
pub fn follow(view: &View, subject: &Subject) -> Result<Subject> {
    let Some(node) = locate(view, subject)?.node else { return Ok(subject.clone()) };
    let is_as_it_was = place_of(view, &node)?.anchor() == subject.anchor()
        && subject.print.as_ref().map(|print| &print.sketch) == Some(&sketch(view, &node)?);
    if is_as_it_was {
        return Ok(subject.clone());
    }
    let mut followed = tie(view, &node)?;
    if let Some((new, old)) = followed.print.as_mut().zip(subject.print.as_ref()) {
        new.hash = old.hash;
    }
    Ok(followed)
}

fn in_place(view: &View, subject: &Subject) -> Option<Node> {
    match anchor::resolve(view, &subject.anchor()).ok()? {
        Anchored::Symbol(symbol) => Some(Node::Symbol(symbol)),
        Anchored::Lines(file, _) => Some(Node::File(file.id)),
        Anchored::Folder(_) => Some(Node::folder(&subject.path)),
    }
}

/// The one piece of code that is most like it, and was not there before.
fn successor(view: &View, subject: &Subject, print: &Print) -> Result<Option<Node>> {
    let mut found = look_alikes(view, subject, print)?;
    found.retain(|alike| !print.twins.contains(&alike.label));
    found.sort_by(|a, b| a.merit.total_cmp(&b.merit));
    let best = found.pop().filter(|best| found.last().is_none_or(|next| next.merit < best.merit));
    Ok(best.map(|best| best.node))
}

struct LookAlike {
    node: Node,
    /// Its name, or its path if it has the subject's name. Neither changes when both are moved.
    label: String,
    merit: f64,
}

fn look_alikes(view: &View, subject: &Subject, print: &Print) -> Result<Vec<LookAlike>> {
    let mut found = Vec::new();
    for node in candidates(view, subject, print)? {
        let place = place_of(view, &node)?;
        let ((home, name), (own_home, own_name)) = (home_and_name(&place), home_and_name(subject));
        let kept = 2 * usize::from(name == own_name) + usize::from(home == own_home);
        let likeness = likeness(&print.sketch, &sketch(view, &node)?);
        if likeness >= ENOUGH_LIKENESS[kept.min(2)] {
            let is_namesake = place.name == subject.name;
            let merit = likeness + 0.1 * (kept + usize::from(is_namesake)) as f64;
            found.push(LookAlike {
                node,
                label: if is_namesake { place.path } else { place.name },
                merit,
            });
        }
    }
    Ok(found)
}

fn home_and_name(subject: &Subject) -> (&str, &str) {
    let path = subject.path.trim_end_matches('/');
    match subject.short_name() {
        "" => path.rsplit_once('/').unwrap_or(("", path)),
        name => (path, name),
    }
}

/// The code of the subject's sort in the files that it may be in.
fn candidates(view: &View, subject: &Subject, print: &Print) -> Result<Vec<Node>> {
    let name = home_and_name(subject).1;
    let mut leads: Vec<Vec<FileId>> = vec![match subject.name.is_empty() {
        true => {
            let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            view.catalog.with_stem(stem).iter().map(|&at| view.catalog.files[at].id).collect()
        }
        false => view.store.symbols_named(name)?.iter().map(|symbol| symbol.file).collect(),
    }];
    for term in print.terms.iter().take(KEPT_TERMS) {
        leads.push(view.postings(term)?.iter().map(|posting| posting.file).collect());
    }
    let homes = leads.into_iter().filter(|files| files.len() <= MAX_HOMES).flatten();
    let homes: BTreeSet<FileId> =
        homes.chain(view.catalog.at(&subject.path).map(|file| file.id)).collect();
    let (mut nodes, mut folders) = (Vec::new(), BTreeSet::new());
    for file in homes {
        if subject.path.ends_with('/') {
            let path = &view.file(file)?.path;
            folders.extend(path.match_indices('/').map(|(end, _)| &path[..end]));
        } else if subject.name.is_empty() {
            nodes.push(Node::File(file));
        } else {
            nodes.extend(view.symbols(file)?.iter().cloned().map(Node::Symbol));
        }
    }
    nodes.extend(folders.into_iter().map(Node::folder));
    Ok(nodes)
}

fn rare_terms(view: &View, node: &Node) -> Result<Vec<String>> {
    let mut terms = with_text(view, node, |lines, name| {
        let own = graphflow_text::terms(name);
        let all: BTreeSet<String> = lines.flat_map(graphflow_text::terms).collect();
        Vec::from_iter(all.into_iter().filter(|term| !own.contains(term)))
    })?;
    terms.sort_by_key(|term| std::cmp::Reverse(term.len()));
    let counted =
        terms.into_iter().take(COUNTED_TERMS).map(|term| Ok((view.postings(&term)?.len(), term)));
    let mut counted = counted.collect::<Result<Vec<_>>>()?;
    counted.sort_by_key(|(files, _)| *files);
    Ok(counted.into_iter().take(KEPT_TERMS).map(|(_, term)| term).collect())
}
