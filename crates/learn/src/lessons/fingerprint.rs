//! Fingerprints of code that its name, its place and its depth of indentation do not change.
//! Lessons store them, so the hashing must stay as it is.

use std::collections::BTreeSet;

use graphflow_graph::FileId;
use graphflow_navigate::Node;
use graphflow_snapshot::{Result, Snapshot};
use graphflow_text::content_hash;

const SKETCH_VALUES: usize = 32;
/// The start of longer code stands for it.
const SKETCHED_LINES: usize = 200;

/// What more symbols of one file have in common tells none of them from the others.
const MAX_SHARERS: usize = 32;

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn hash_of(text: &str) -> u32 {
    content_hash(text.as_bytes()) as u32
}

/// Gives `read` the lines of a symbol or a file, or the paths in a folder, with the symbol's name.
pub(super) fn with_text<T>(
    snapshot: &Snapshot,
    node: &Node,
    read: impl FnOnce(&mut dyn Iterator<Item = &str>, &str) -> T,
) -> Result<T> {
    Ok(match node {
        Node::Folder(path) => {
            read(&mut snapshot.catalog.under(path).iter().map(|file| &file.path[path.len()..]), "")
        }
        Node::File(file) => read(&mut snapshot.lines(*file)?.iter().map(String::as_str), ""),
        Node::Symbol(symbol) => {
            let (lines, span) = (snapshot.lines(symbol.file)?, symbol.span);
            let own =
                lines.iter().take(span.end as usize).skip(span.start.saturating_sub(1) as usize);
            read(&mut own.map(String::as_str), &symbol.name)
        }
    })
}

fn remembered(
    snapshot: &Snapshot,
    node: &Node,
    what: &str,
    make: impl FnOnce() -> Result<Vec<u32>>,
) -> Result<Vec<u32>> {
    match node {
        Node::Folder(_) => make(),
        Node::File(file) => Ok(snapshot.fingerprint(*file, what, make)?.to_vec()),
        Node::Symbol(symbol) => {
            Ok(snapshot.fingerprint(symbol.file, (what, symbol.key), make)?.to_vec())
        }
    }
}

/// A folder never counts as changed.
pub(super) fn hash(snapshot: &Snapshot, node: &Node) -> Result<u32> {
    if let Node::Folder(_) = node {
        return Ok(0);
    }
    Ok(remembered(snapshot, node, "hash", || Ok(vec![hash_of_text(snapshot, node)?]))?[0])
}

fn hash_of_text(snapshot: &Snapshot, node: &Node) -> Result<u32> {
    with_text(snapshot, node, |lines, name| {
        let (mut text, mut margin) = (String::new(), None);
        for line in lines.map(str::trim_end).filter(|line| !line.is_empty()) {
            let margin = *margin.get_or_insert(&line[..line.len() - line.trim_start().len()]);
            for piece in
                line.strip_prefix(margin).unwrap_or(line).split_inclusive(|c| !is_in_word(c))
            {
                let (word, mark) = piece.split_at(piece.trim_end_matches(|c| !is_in_word(c)).len());
                text.extend([if word == name { "" } else { word }, mark]);
            }
            text.push('\n');
        }
        hash_of(&text)
    })
}

pub(super) fn sketch(snapshot: &Snapshot, node: &Node) -> Result<Vec<u32>> {
    remembered(snapshot, node, "sketch", || sketch_of_text(snapshot, node))
}

fn sketch_of_text(snapshot: &Snapshot, node: &Node) -> Result<Vec<u32>> {
    with_text(snapshot, node, |lines, name| {
        let words = lines.take(SKETCHED_LINES).flat_map(|line| line.split(|c| !is_in_word(c)));
        let words = words.filter(|word| !word.is_empty());
        let hashes: Vec<u32> =
            words.map(|word| hash_of(if word == name { "" } else { word })).collect();
        let mut pairs: Vec<u32> =
            hashes.windows(2).map(|pair| pair[0].rotate_left(13) ^ pair[1]).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs.truncate(SKETCH_VALUES);
        pairs
    })
}

/// The symbols of a file that share something uncommon with this name or sketch. Comparing with
/// every symbol would be quadratic in a file of look-alike code.
pub(super) fn symbols_like(
    snapshot: &Snapshot,
    file: FileId,
    name: &str,
    values: &[u32],
) -> Result<Vec<Node>> {
    let symbols = snapshot.symbols(file)?;
    let table = snapshot.fingerprint(file, "symbols by value", || {
        let mut rows = Vec::new();
        for (at, symbol) in symbols.iter().enumerate() {
            let values = sketch(snapshot, &Node::Symbol(symbol.clone()))?;
            rows.extend(
                values.into_iter().chain([hash_of(&symbol.name)]).map(|value| [value, at as u32]),
            );
        }
        rows.sort_unstable();
        Ok(rows.into_flattened())
    })?;
    let (rows, mut found) = (table.as_chunks::<2>().0, BTreeSet::new());
    for &value in values.iter().chain(&[hash_of(name)]) {
        let rest = &rows[rows.partition_point(|row| row[0] < value)..];
        let sharers = &rest[..rest.partition_point(|row| row[0] == value)];
        if sharers.len() <= MAX_SHARERS {
            found.extend(sharers.iter().map(|row| row[1] as usize));
        }
    }
    Ok(found.into_iter().map(|at| Node::Symbol(symbols[at].clone())).collect())
}

/// About the share of their pairs of words that two texts have in common.
pub(super) fn likeness(a: &[u32], b: &[u32]) -> f64 {
    let (mut a, mut b, mut seen, mut shared) = (a, b, 0, 0);
    while let Some(&lowest) =
        a.first().into_iter().chain(b.first()).min().filter(|_| seen < SKETCH_VALUES)
    {
        let [in_a, in_b] = [&mut a, &mut b]
            .map(|own| own.strip_prefix(&[lowest]).map(|rest| *own = rest).is_some());
        (seen, shared) = (seen + 1, shared + u32::from(in_a && in_b));
    }
    f64::from(shared) / seen.max(1) as f64
}
