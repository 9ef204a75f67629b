//! Anchor ids: `folder/`, `path`, `path#Qualified.name` and `path#L10-40`.
//!
//! A symbol's id holds no position, so it survives edits. Namesakes in a file get `~2`, `~3`.

use graphflow_graph::Span;
use graphflow_store::{FileRow, StoredSymbol};

use crate::{Error, Result, Snapshot};

pub enum Anchored<'v> {
    Folder(&'v [FileRow]),
    Lines(&'v FileRow, Span),
    Symbol(StoredSymbol),
}

pub fn of_symbol(snapshot: &Snapshot, symbol: &StoredSymbol) -> Result<String> {
    Ok(format!("{}#{}", snapshot.file(symbol.file)?.path, fragment(snapshot, symbol)?))
}

pub fn of_lines(path: &str, span: Span) -> String {
    format!("{path}#L{}-{}", span.start, span.end)
}

/// The part of a symbol's id after the `#`.
pub fn fragment(snapshot: &Snapshot, symbol: &StoredSymbol) -> Result<String> {
    let symbols = snapshot.symbols(symbol.file)?;
    let mut namesakes =
        symbols.iter().filter(|other| other.qualified_name == symbol.qualified_name);
    Ok(match namesakes.position(|other| other.key == symbol.key) {
        None | Some(0) => symbol.qualified_name.clone(),
        Some(earlier) => format!("{}~{}", symbol.qualified_name, earlier + 1),
    })
}

pub fn resolve<'v>(snapshot: &'v Snapshot, id: &str) -> Result<Anchored<'v>> {
    let id = id.trim().trim_start_matches("./");
    if let Some(file) = snapshot.catalog.at(id) {
        return Ok(Anchored::Lines(file, Span { start: 1, end: file.lines.max(1) }));
    }
    // A path can hold a `#` too.
    for (at, _) in id.match_indices('#') {
        let (Some(file), fragment) = (snapshot.catalog.at(&id[..at]), &id[at + 1..]) else {
            continue;
        };
        let numbered = fragment
            .rsplit_once('~')
            .and_then(|(name, number)| Some((name, number.parse::<usize>().ok()?)));
        let (name, number) = numbered.unwrap_or((fragment, 1));
        let symbols = snapshot.symbols(file.id)?;
        if let Some(symbol) = symbols
            .iter()
            .filter(|symbol| symbol.qualified_name == name)
            .nth(number.saturating_sub(1))
        {
            return Ok(Anchored::Symbol(symbol.clone()));
        }
        if let Some(span) = line_range(fragment, file.lines) {
            return Ok(Anchored::Lines(file, span));
        }
    }
    snapshot
        .files_under(id)
        .map(Anchored::Folder)
        .map_err(|_| Error::UnknownAnchor(graphflow_text::shorten(id, 200)))
}

fn line_range(fragment: &str, line_count: u32) -> Option<Span> {
    let range = fragment.strip_prefix('L')?;
    let (start, end) = range.split_once('-').unwrap_or((range, range));
    let span = Span {
        start: start.parse().ok()?,
        end: line_count.min(end.trim_start_matches('L').parse().ok()?),
    };
    (1..=span.end).contains(&span.start).then_some(span)
}
