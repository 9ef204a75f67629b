//! Scores each symbol of one candidate file, from the file's stored term sequence.

use graphflow_graph::{Span, SymbolKind};
use graphflow_store::StoredSymbol;
use graphflow_text::{Part, TermHash, TermSequence, for_each_term};
use rustc_hash::FxHashSet;

use super::lexical::{Vocabulary, saturate};
use super::signals::SymbolSignals;
use crate::Question;

/// The usual length, in terms, of a function and of a name.
const USUAL_BODY: f64 = 120.0;
const USUAL_NAME: f64 = 3.0;

/// Where the question's terms and phrases are in one file. All lists are in line order.
#[derive(Debug, Default)]
pub(crate) struct Matches {
    /// A line, and a position in the [`Vocabulary`].
    pub terms: Vec<(u32, usize)>,
    /// A line, a phrase and its weight.
    phrases: Vec<(u32, [TermHash; 3], f64)>,
    /// The number of terms on each line.
    lengths: Vec<u32>,
}

impl Matches {
    pub(super) fn find(
        sequence: &TermSequence,
        question: &Question,
        vocabulary: &Vocabulary,
    ) -> Self {
        let hashes = sequence.vocabulary();
        let positions: Vec<Option<usize>> =
            hashes.iter().map(|hash| vocabulary.positions.get(hash).copied()).collect();
        let mut matches = Matches::default();
        let mut last_words: [Option<usize>; 3] = [None; 3];
        for token in sequence.tokens().filter(|token| token.term < hashes.len()) {
            matches.lengths.resize(token.line as usize + 1, 0);
            matches.lengths[token.line as usize] += 1;
            matches.terms.extend(positions[token.term].map(|position| (token.line, position)));
            if token.part == Part::Word {
                last_words = [last_words[1], last_words[2], Some(token.term)];
                let [Some(a), Some(b), Some(c)] = last_words else { continue };
                let weight: f64 = [a, b, c]
                    .iter()
                    .filter_map(|&term| Some(vocabulary.terms[positions[term]?].idf))
                    .sum();
                let phrase = [hashes[a], hashes[b], hashes[c]];
                if weight > 0.0 && question.phrases.contains(&phrase) {
                    matches.phrases.push((token.line, phrase, weight));
                }
            }
        }
        matches
    }

    /// The weight of the distinct phrases on the lines of `spans`.
    pub(crate) fn phrase_weight(&self, spans: &[Span]) -> f64 {
        let mut seen = FxHashSet::default();
        let found = spans.iter().flat_map(|&span| within(&self.phrases, span, |found| found.0));
        found.filter(|(_, phrase, _)| seen.insert(*phrase)).map(|(.., weight)| weight).sum()
    }

    pub(crate) fn terms_in(&self, span: Span) -> &[(u32, usize)] {
        within(&self.terms, span, |found| found.0)
    }
}

fn within<T>(by_line: &[T], span: Span, line: impl Fn(&T) -> u32) -> &[T] {
    let rest = &by_line[by_line.partition_point(|item| line(item) < span.start)..];
    &rest[..rest.partition_point(|item| line(item) <= span.end)]
}

/// The lines of `symbols[index]`, less those of the functions and types that a container holds.
pub(crate) fn own_spans(symbols: &[StoredSymbol], index: usize) -> Vec<Span> {
    let symbol = &symbols[index];
    if symbol.kind.is_callable() {
        return vec![symbol.span];
    }
    let inner = symbols[index + 1..].iter().take_while(|inner| inner.span.start <= symbol.span.end);
    spans_between(
        symbol.span,
        inner.filter(|inner| !inner.kind.is_data() && inner.line > symbol.line),
    )
}

/// The parts of `whole` that none of `taken`, in source order, covers.
pub(crate) fn spans_between<'s>(
    whole: Span,
    taken: impl Iterator<Item = &'s StoredSymbol>,
) -> Vec<Span> {
    let (mut spans, mut start) = (Vec::new(), whole.start);
    for symbol in taken {
        if symbol.span.start > start {
            spans.push(Span { start, end: symbol.span.start - 1 });
        }
        start = start.max(symbol.span.end + 1);
    }
    spans.extend((start <= whole.end).then_some(Span { start, end: whole.end }));
    spans
}

/// The text signals of each of `symbols`.
pub(super) fn score(
    symbols: &[StoredSymbol],
    matches: &Matches,
    vocabulary: &Vocabulary,
) -> Vec<SymbolSignals> {
    let mut counts = vec![0; vocabulary.terms.len()];
    let score_one = |(index, symbol): (usize, &StoredSymbol)| {
        let spans = own_spans(symbols, index);
        let lines = spans.iter().flat_map(|span| span.start..=span.end);
        let length: u32 = lines.filter_map(|line| matches.lengths.get(line as usize)).sum();
        let mut found = Vec::new();
        for &(_, term) in spans.iter().flat_map(|&span| matches.terms_in(span)) {
            found.extend((counts[term] == 0).then_some(term));
            counts[term] += 1;
        }
        let mut signals = SymbolSignals::default();
        if found.is_empty() {
            return signals;
        }
        for term in found {
            let frequency =
                saturate(std::mem::take(&mut counts[term]), f64::from(length) / USUAL_BODY);
            signals.body += vocabulary.terms[term].whole * frequency;
            signals.title += vocabulary.terms[term].title * frequency;
        }
        signals.name = score_name(&symbol.name, vocabulary);
        signals.owner = score_name(
            symbol.qualified_name.strip_suffix(&symbol.name).unwrap_or_default(),
            vocabulary,
        );
        signals.coverage = coverage(&symbol.qualified_name, vocabulary).powi(3);
        signals.phrases = matches.phrase_weight(&spans);
        signals.lines = f64::from(spans.iter().map(|span| span.line_count()).sum::<u32>()).ln_1p();
        signals.callable =
            f64::from(u8::from(symbol.kind.is_callable() || symbol.kind == SymbolKind::Section));
        signals
    };
    symbols.iter().enumerate().map(score_one).collect()
}

/// The share of the title's weight that is in a name.
fn coverage(name: &str, vocabulary: &Vocabulary) -> f64 {
    let mut found: Vec<usize> = Vec::new();
    for_each_term(name, |term, _| found.extend(vocabulary.positions.get(&TermHash::of(term))));
    found.sort_unstable();
    found.dedup();
    found.iter().map(|&position| vocabulary.terms[position].title).sum::<f64>()
        / vocabulary.title_weight.max(f64::MIN_POSITIVE)
}

/// BM25 of the question against a name.
fn score_name(name: &str, vocabulary: &Vocabulary) -> f64 {
    let (mut weight, mut length) = (0.0, 0.0);
    for_each_term(name, |term, _| {
        length += 1.0;
        weight += vocabulary
            .positions
            .get(&TermHash::of(term))
            .map_or(0.0, |&position| vocabulary.terms[position].whole);
    });
    weight * saturate(1, length / USUAL_NAME)
}
