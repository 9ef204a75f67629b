//! Lets a reranker reorder the best symbols. Their files follow, and nothing is added or dropped.

use graphflow_snapshot::{Result, Snapshot, anchor};
use graphflow_text::shorten;

use super::{Explanation, Ranking, Share};
use crate::summary::Subject;

const MAX_PER_FILE: usize = 4;
const MAX_LINE_CHARS: usize = 140;
const QUOTED_LINES: usize = 3;

#[derive(Clone, Copy)]
pub struct Reranker<'j> {
    pub candidates: usize,
    /// Gets a few lines about each candidate, and gives the positions of the best, best first.
    pub order: &'j dyn Fn(&[String]) -> Vec<usize>,
}

pub(super) fn apply(snapshot: &Snapshot, ranking: &mut Ranking, reranker: Reranker) -> Result<()> {
    let mut places: Vec<usize> = Vec::new();
    for (at, hit) in ranking.symbols.iter().enumerate() {
        let beside =
            places.iter().filter(|&&at| ranking.symbols[at].symbol.file == hit.symbol.file);
        if places.len() < reranker.candidates && beside.count() < MAX_PER_FILE {
            places.push(at);
        }
    }
    if places.len() < 2 {
        return Ok(());
    }
    let cards = places.iter().map(|&at| card(snapshot, ranking, at)).collect::<Result<Vec<_>>>()?;
    let chosen = (reranker.order)(&cards).into_iter().filter_map(|at| places.get(at).copied());
    let chosen: Vec<usize> = chosen.collect();
    let files: Vec<_> = chosen.iter().map(|&at| ranking.symbols[at].symbol.file).collect();
    let files = files.iter().filter_map(|&id| ranking.files.iter().position(|hit| hit.file == id));
    let files: Vec<usize> = files.collect();
    promote(&mut ranking.symbols, &chosen, |hit| (&mut hit.score, &mut hit.explanation));
    promote(&mut ranking.files, &files, |hit| (&mut hit.score, &mut hit.explanation));
    Ok(())
}

/// Puts the hits at `first` before the rest. Each place keeps its score.
fn promote<Hit>(
    hits: &mut Vec<Hit>,
    first: &[usize],
    scored: fn(&mut Hit) -> (&mut f64, &mut Explanation),
) {
    let scores: Vec<f64> = hits.iter_mut().map(|hit| *scored(hit).0).collect();
    let mut left: Vec<Option<Hit>> = hits.drain(..).map(Some).collect();
    hits.extend(first.iter().copied().chain(0..scores.len()).filter_map(|at| left[at].take()));
    for (hit, new) in hits.iter_mut().zip(scores) {
        let (score, explanation) = scored(hit);
        let share = new - std::mem::replace(score, new);
        explanation.signals.extend((share != 0.0).then_some(Share {
            signal: "model",
            value: 1.0,
            share,
        }));
    }
}

/// Its anchor, its signature, what is said of it, and its lines with most of the question's words.
fn card(snapshot: &Snapshot, ranking: &Ranking, at: usize) -> Result<String> {
    let symbol = &ranking.symbols[at].symbol;
    let about = Subject::Symbol(symbol).summary(snapshot)?.unwrap_or_else(|| symbol.doc.clone());
    let mut card =
        vec![symbol.signature.clone(), about.lines().next().unwrap_or_default().to_owned()];
    if let Some(hit) = ranking.files.iter().find(|hit| hit.file == symbol.file) {
        let (text, terms) = (snapshot.lines(hit.file)?, hit.matches.terms_in(symbol.span));
        let mut lines: Vec<_> = terms.chunk_by(|a, b| a.0 == b.0).collect();
        lines.retain(|terms| terms[0].0 > symbol.line);
        lines.sort_by_key(|terms| std::cmp::Reverse(terms.len()));
        lines.truncate(QUOTED_LINES);
        lines.sort_by_key(|terms| terms[0].0);
        card.extend(lines.iter().filter_map(|terms| text.get(terms[0].0 as usize - 1).cloned()));
    }
    let lines = card.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    let lines: String =
        lines.map(|line| format!("\n  {}", shorten(line, MAX_LINE_CHARS))).collect();
    Ok(anchor::of_symbol(snapshot, symbol)? + &lines)
}
