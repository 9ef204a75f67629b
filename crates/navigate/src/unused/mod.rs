//! The definitions that nothing reaches. It goes by names and not by edges, so that a use which
//! did not resolve, or stands in a string or a template, still keeps a definition.

mod entries;

use graphflow_frameworks::wiring;
use graphflow_graph::NodeId;
use graphflow_occurrences::{Codebase, Unread};
use graphflow_snapshot::{Access, Result, Snapshot};
use graphflow_store::StoredSymbol;
use graphflow_text::{bare_name, counted, decode, is_identifier_char};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::node::{Node, Place};
use crate::{Page, listing};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unused {
    symbols: Vec<Place>,
    total: usize,
    unread: Vec<Unread>,
    next_offset: Option<usize>,
    pub text: String,
}

#[derive(Default)]
struct Mentions {
    candidates: Vec<StoredSymbol>,
    by_name: FxHashMap<String, Vec<usize>>,
    /// PHP's, whose letter case does not matter, in lower case.
    in_any_case: FxHashMap<String, Vec<usize>>,
    /// For each candidate, the candidates that its text names.
    named_by: Vec<FxHashSet<usize>>,
    live: FxHashSet<usize>,
    /// The starts and the ends of names that code may put together, as `"on_" + event` does.
    fragments: FxHashSet<String>,
}

impl Mentions {
    /// `owner` is the innermost candidate around the line.
    fn read(&mut self, line: &str, owner: Option<usize>) {
        for word in
            line.split(|c: char| !is_identifier_char(c) || c == '$').filter(|word| !word.is_empty())
        {
            let any_case = (!self.in_any_case.is_empty())
                .then(|| self.in_any_case.get(&word.to_lowercase()))
                .flatten();
            let named = self.by_name.get(word).into_iter().chain(any_case).flatten();
            owner.map_or(&mut self.live, |owner| &mut self.named_by[owner]).extend(named);
            let at = word.as_ptr() as usize - line.as_ptr() as usize;
            let (before, after) = (&line[..at], &line[at + word.len()..]);
            let starts = word.len() > 1
                && before.ends_with(['"', '\'', '`', ':'])
                && ["{", "${", "#{", "%", "\" +", "' +", "\" .", "' ."]
                    .iter()
                    .any(|next| after.starts_with(next));
            let ends = word.len() > 2
                && ["}", "+ \"", "+ '", "%"].iter().any(|last| before.ends_with(last));
            self.fragments.extend(
                (starts || (word.len() > 2 && word.ends_with('_') && !word.starts_with('_')))
                    .then(|| format!("^{word}")),
            );
            self.fragments.extend(ends.then(|| {
                format!(
                    "{}$",
                    if before.ends_with('%') { &word[word.ceil_char_boundary(1)..] } else { word }
                )
            }));
        }
    }

    fn has_fragment(&self, name: &str) -> bool {
        name.char_indices().skip(1).any(|(at, _)| {
            self.fragments.contains(&format!("^{}", &name[..at]))
                || self.fragments.contains(&format!("{}$", &name[at..]))
        })
    }
}

pub fn unused(snapshot: &Snapshot, path: Option<&str>, page: Page) -> Result<Unused> {
    let (wiring, codebase) = (wiring(snapshot)?, Codebase::new(snapshot));
    let handlers = wiring.routes.iter().flat_map(|route| {
        route.handler.iter().map(|handler| handler.node).chain(route.middleware.iter().copied())
    });
    let others = wiring
        .links
        .iter()
        .map(|link| link.target)
        .chain(wiring.entries.iter().map(|entry| entry.node))
        .chain(wiring.offers.iter().map(|(_, node)| *node));
    let wired: FxHashSet<NodeId> = handlers.chain(others).collect();

    let mut mentions = Mentions::default();
    for file in &snapshot.catalog.files {
        let own = entries::candidates(&codebase, &wiring, file)?;
        mentions.candidates.extend(own.into_iter().filter(|symbol| !wired.contains(&symbol.id())));
    }
    codebase.check()?;
    for (at, symbol) in mentions.candidates.iter().enumerate() {
        let name = bare_name(&symbol.name);
        match snapshot.file(symbol.file)?.language {
            graphflow_graph::Language::Php => mentions.in_any_case.entry(name.to_lowercase()),
            _ => mentions.by_name.entry(name.to_owned()),
        }
        .or_default()
        .push(at);
    }
    mentions.named_by = vec![FxHashSet::default(); mentions.candidates.len()];
    let (mut next, mut unread) = (0, Vec::new());
    for file in &snapshot.catalog.files {
        let mut owners = vec![None; file.lines as usize + 2];
        while let Some(symbol) =
            mentions.candidates.get(next).filter(|symbol| symbol.file == file.id)
        {
            owners[symbol.span.start as usize..=symbol.span.end.min(file.lines) as usize]
                .fill(Some(next));
            next += 1;
        }
        snapshot
            .text(file.id)?
            .lines()
            .zip(&owners[1..])
            .for_each(|(line, owner)| mentions.read(line, *owner));
    }
    for skipped in
        snapshot.disk.skipped()?.into_iter().filter(|skipped| skipped.access != Access::Data)
    {
        match snapshot.disk.bytes(&skipped.path).filter(|_| skipped.access != Access::Closed) {
            Some(bytes) => decode(&bytes).lines().for_each(|line| mentions.read(line, None)),
            None => unread.push(Unread { path: skipped.path, reason: skipped.reason }),
        }
    }

    let is_live = |at: &usize| {
        mentions.live.contains(at) || mentions.has_fragment(&mentions.candidates[*at].name)
    };
    let mut pending = Vec::from_iter((0..mentions.candidates.len()).filter(is_live));
    let mut live = FxHashSet::from_iter(pending.iter().copied());
    while let Some(at) = pending.pop() {
        pending.extend(mentions.named_by[at].iter().filter(|&&named| live.insert(named)));
    }
    let (files, mut places) = (snapshot.files_under(path.unwrap_or_default()), Vec::<Place>::new());
    let files = if path.is_some() { files? } else { files.unwrap_or_default() };
    for (_, symbol) in mentions.candidates.iter().enumerate().filter(|(at, _)| !live.contains(at)) {
        let place = Node::Symbol(symbol.clone()).place(snapshot)?;
        let is_inside_last = places
            .last()
            .is_some_and(|last| last.path == place.path && place.end_line <= last.end_line);
        places.extend(
            (!is_inside_last && files.binary_search_by(|file| file.path.cmp(&place.path)).is_ok())
                .then_some(place),
        );
    }

    let title = format!(
        "## {} that nothing uses\nWhat a library exports, or a framework or reflection may call, is not listed. Some are used only by others here.{}",
        counted(places.len(), "definition"),
        graphflow_occurrences::sum_up(&[], &unread)
    );
    let listing = listing::list(title, places.len(), page, |at| {
        let Place { path, name, kind, start_line, end_line, .. } = &places[at];
        (path.clone(), format!(" {start_line}-{end_line} {kind} {name}"))
    });
    Ok(Unused {
        total: places.len(),
        symbols: listing.keep(places, page),
        unread,
        next_offset: listing.next_offset,
        text: listing.text,
    })
}
