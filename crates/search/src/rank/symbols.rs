//! Scores each symbol of one candidate file by its own text.

use graphflow_graph::{Span, SymbolKind};
use graphflow_store::StoredSymbol;
use graphflow_text::{TermHash, for_each_term};

use super::lexical::{Vocabulary, saturate};
use super::matches::Matches;
use super::signals::SymbolSignals;

/// The usual length, in terms, of a function and of a name.
const USUAL_BODY: f64 = 120.0;
const USUAL_NAME: f64 = 3.0;
/// A new method goes into a class, so that is a likelier answer than a constant.
const CLASS_SHARE: f64 = 0.25;

/// Terms, by their positions in the vocabulary, with how often a symbol has each.
type TermCounts = Vec<(usize, u32)>;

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

/// The text signals of each of `symbols`. `quotations` are the lines that hold the whole question.
pub(super) fn score(
    symbols: &[StoredSymbol],
    matches: &Matches,
    vocabulary: &Vocabulary,
    quotations: &[u32],
) -> Vec<SymbolSignals> {
    let spans: Vec<Vec<Span>> = (0..symbols.len()).map(|index| own_spans(symbols, index)).collect();
    let (mut counts, mut holders) =
        (vec![0; vocabulary.terms.len()], vec![0; vocabulary.terms.len()]);
    let count_terms = |(symbol, spans): (&StoredSymbol, &Vec<Span>)| {
        let mut found = Vec::new();
        for &(_, term) in spans.iter().flat_map(|&span| matches.terms_in(span)) {
            found.extend((counts[term] == 0).then_some((term, 0)));
            counts[term] += 1;
        }
        for (term, count) in &mut found {
            *count = std::mem::take(&mut counts[*term]);
            holders[*term] += u32::from(symbol.kind.is_callable());
        }
        found
    };
    let found: Vec<TermCounts> = symbols.iter().zip(&spans).map(count_terms).collect();
    // A term that all of a file's functions have says nothing about which of them is meant.
    let total = symbols.len() as f64;
    let distinction = |holders: u32| (total / f64::from(holders.max(1))).ln_1p() / total.ln_1p();
    let distinctions: Vec<f64> = holders.into_iter().map(distinction).collect();

    let score_one = |((symbol, spans), found): ((&StoredSymbol, &Vec<Span>), TermCounts)| {
        let size = matches.size(spans);
        let mut signals = SymbolSignals {
            lines: f64::from(size.code_lines).ln_1p(),
            verbatim: f64::from(
                quotations.iter().any(|&line| spans.iter().any(|span| span.contains(line))),
            ),
            callable: match symbol.kind {
                kind if kind.is_callable() || kind == SymbolKind::Section => 1.0,
                kind if kind.is_type() => CLASS_SHARE,
                _ => 0.0,
            },
            ..SymbolSignals::default()
        };
        if found.is_empty() {
            return signals;
        }
        for (term, count) in found {
            let frequency = saturate(count, f64::from(size.terms) / USUAL_BODY);
            signals.body += vocabulary.terms[term].whole * distinctions[term] * frequency;
            signals.title += vocabulary.terms[term].title;
            signals.verbatim += f64::from(vocabulary.identifier == Some(term));
        }
        let owner = symbol.qualified_name.strip_suffix(&symbol.name).unwrap_or_default();
        let (name, owner) = (Name::read(&symbol.name, vocabulary), Name::read(owner, vocabulary));
        (signals.name, signals.owner) = (name.score(vocabulary).sqrt(), owner.score(vocabulary));
        signals.coverage = coverage([name.asked, owner.asked].concat(), vocabulary);
        (signals.phrases, signals.message) = (matches.phrase_weight(spans), matches.message(spans));
        signals
    };
    symbols.iter().zip(&spans).zip(found).map(score_one).collect()
}

struct Name {
    length: f64,
    /// Its terms that the question has, as positions in the vocabulary.
    asked: Vec<usize>,
}

impl Name {
    fn read(text: &str, vocabulary: &Vocabulary) -> Name {
        let mut name = Name { length: 0.0, asked: Vec::new() };
        for_each_term(text, |term, _| {
            name.length += 1.0;
            name.asked.extend(vocabulary.positions.get(&TermHash::of(term)));
        });
        name
    }

    fn score(&self, vocabulary: &Vocabulary) -> f64 {
        let weight: f64 = self.asked.iter().map(|&term| vocabulary.terms[term].whole).sum();
        weight * saturate(1, self.length / USUAL_NAME)
    }
}

/// Grows steeply with the share of the title's weight that is in `terms`.
fn coverage(mut terms: Vec<usize>, vocabulary: &Vocabulary) -> f64 {
    terms.sort_unstable();
    terms.dedup();
    let weight: f64 = terms.into_iter().map(|term| vocabulary.terms[term].title).sum();
    (weight / vocabulary.title_weight.max(f64::MIN_POSITIVE)).powi(2)
}
