//! Semantic compression: a model's few words in place of long or look-alike source.

use graphflow_graph::Span;
use graphflow_store::StoredSymbol;
use graphflow_text::{shorten, terms};
use rustc_hash::FxHashSet;

use super::sheet::{Block, Sheet};
use super::{Anchor, Layer};
use crate::summary::MARK;
use crate::{Result, View, count_tokens};

const HEADING: &str = "\n## In a model's words, not source\n";
/// Only this many of the best hits are looked at, and at most this many notes are asked for.
pub(super) const CONSIDERED: usize = 8;
const MAX_NOTES: usize = 3;
const MAX_CLUSTER: usize = 4;
/// The share of their terms that look-alikes have in common.
const ALIKE: f64 = 0.6;
/// Source under this is about as short as a note on it.
const MIN_TOKENS: usize = 120;
/// A hit that needs more than this share of the budget for source is long.
const LONG_SHARE: f64 = 0.4;
/// The most of that budget that notes take.
const NOTES_SHARE: f64 = 0.4;
const SHOWN_CHARS: usize = 6_000;

/// Gives a note for each, or for none.
pub type Writer<'w> = &'w dyn Fn(&[Rewrite]) -> Option<Vec<String>>;

pub enum Rewrite {
    Shorten(String),
    /// Several definitions that look alike.
    Compare(String),
}

/// A symbol that is to be quoted, and the tokens that it takes whole.
pub(super) type Candidate<'c> = (&'c StoredSymbol, usize);

/// Blocks that stand for some of `candidates`, never for the first, in at most `quota` anchors.
pub(super) fn notes(
    sheet: &Sheet,
    candidates: &[Candidate],
    budget: usize,
    mut quota: usize,
    write: Writer,
) -> Result<Vec<Block>> {
    let texts = candidates.iter().map(|(symbol, _)| source(sheet.view, symbol));
    let texts = texts.collect::<Result<Vec<_>>>()?;
    let is_long = |at: usize| candidates[at].1 as f64 > LONG_SHARE * budget as f64;
    let mut groups = clusters(candidates, &texts);
    groups.retain(|group| {
        let replaced = replaced(group);
        (group.len() > 1 || replaced.iter().any(|&at| is_long(at)))
            && replaced.iter().map(|&at| candidates[at].1).sum::<usize>() >= MIN_TOKENS
    });
    groups.truncate(MAX_NOTES);
    let rewrites = groups.iter().map(|group| {
        let shown = group.iter().map(|&at| shorten(&texts[at], SHOWN_CHARS / group.len()));
        let shown = shown.collect::<Vec<_>>().join("\n\n");
        if group.len() > 1 { Rewrite::Compare(shown) } else { Rewrite::Shorten(shown) }
    });
    let rewrites: Vec<Rewrite> = rewrites.collect();
    let written = if rewrites.is_empty() { None } else { write(&rewrites) };
    let (mut blocks, mut room) = (Vec::new(), (NOTES_SHARE * budget as f64) as usize);
    for (group, note) in groups.iter().zip(written.unwrap_or_default()) {
        let mut text = if blocks.is_empty() { HEADING.to_owned() } else { String::new() };
        let mut anchors = Vec::new();
        for &at in replaced(group) {
            let anchor = sheet.anchor(candidates[at].0, Layer::L2)?;
            text += &format!("{} ({}-{})\n", anchor.id, anchor.start_line, anchor.end_line);
            anchors.push(Anchor { rewritten: true, ..anchor });
        }
        let like = match group.len() {
            1 => String::new(),
            _ => format!("Like {}. ", candidates[group[0]].0.qualified_name),
        };
        let block =
            Block { is_cut: true, ..Block::new(format!("{text} {MARK} {like}{note}\n"), anchors) };
        let source_tokens = replaced(group).iter().map(|&at| candidates[at].1).sum();
        if block.tokens <= room
            && block.anchors.len() <= quota
            && count_tokens(&note) < source_tokens
        {
            quota -= block.anchors.len();
            room -= block.tokens;
            blocks.push(block);
        }
    }
    Ok(blocks)
}

/// The first of a cluster is still quoted, and so is the best hit.
fn replaced(group: &[usize]) -> &[usize] {
    if group.len() > 1 || group[0] == 0 { &group[1..] } else { group }
}

fn source(view: &View, symbol: &StoredSymbol) -> Result<String> {
    let (lines, Span { start, end }) = (view.lines(symbol.file)?, symbol.span);
    let own = lines.get(start as usize - 1..lines.len().min(end as usize)).unwrap_or_default();
    Ok(format!("{}:\n{}", symbol.qualified_name, own.join("\n")))
}

/// Each candidate is in one, with the best that it looks like.
fn clusters(candidates: &[Candidate], texts: &[String]) -> Vec<Vec<usize>> {
    let words: Vec<FxHashSet<String>> =
        texts.iter().map(|text| terms(text).into_iter().collect()).collect();
    let are_alike = |a: usize, b: usize| {
        let (one, other) = (candidates[a].0, candidates[b].0);
        let is_nested = one.file == other.file
            && (one.span.contains(other.line) || other.span.contains(one.line));
        let shared = words[a].intersection(&words[b]).count() as f64;
        !is_nested && shared >= ALIKE * words[a].union(&words[b]).count() as f64
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for at in 0..candidates.len() {
        match groups.iter_mut().find(|group| group.len() < MAX_CLUSTER && are_alike(group[0], at)) {
            Some(group) => group.push(at),
            None => groups.push(vec![at]),
        }
    }
    groups
}
