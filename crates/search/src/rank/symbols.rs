//! Scores each symbol of one candidate file by its own text.

use graphflow_graph::{CONSTRUCTORS, Span, SymbolKind};
use graphflow_store::StoredSymbol;
use graphflow_text::{TermHash, for_each_term};

use super::lexical::{Vocabulary, saturate};
use super::matches::Matches;
use super::signals::SymbolSignals;
use crate::meaning::{Fit, Passages};

/// The usual length, in terms, of a function and of a name.
const USUAL_BODY: f64 = 120.0;
const USUAL_NAME: f64 = 3.0;

/// A longer function is a container for those that it holds, and is not credited with their text.
const MAX_WHOLE_FUNCTION_LINES: u32 = 80;
/// A symbol without any of the question's terms must have related words for this much of it.
const MIN_RELATED: f64 = 0.05;

/// Terms, by their positions in the vocabulary, with how often a symbol has each.
type TermCounts = Vec<(usize, u32)>;

/// The lines of `symbols[index]`, less those of the functions and types that a container holds.
pub(crate) fn own_spans(symbols: &[StoredSymbol], index: usize) -> Vec<Span> {
    let symbol = &symbols[index];
    if symbol.kind.is_callable() && symbol.span.end - symbol.span.start < MAX_WHOLE_FUNCTION_LINES {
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

/// The signals of `symbols[index]` that are the same for any question.
pub(super) fn shape(symbols: &[StoredSymbol], index: usize, matches: &Matches) -> SymbolSignals {
    let (symbol, size) = (&symbols[index], matches.size(&own_spans(symbols, index)));
    let is_named_as_owner =
        symbol.qualified_name.rsplit(['.', ':']).filter(|part| *part == symbol.name).count() > 1;
    let is_private = (symbol.name.starts_with(['_', '#']) && !symbol.name.ends_with("__"))
        || symbol.signature.starts_with("private ");
    SymbolSignals {
        lines: f64::from(size.code_lines).ln_1p() / 6.0,
        logic: f64::from(size.branches).ln_1p() / 4.5,
        documented: f64::from(!symbol.doc.is_empty()),
        private: f64::from(is_private),
        constructor: f64::from(is_named_as_owner || CONSTRUCTORS.contains(&&*symbol.name)),
        callable: f64::from(
            symbol.kind.is_callable()
                || matches!(symbol.kind, SymbolKind::Section | SymbolKind::Cell),
        ),
        class: f64::from(symbol.kind.is_type()),
        ..SymbolSignals::default()
    }
}

/// The text signals of those of `symbols` that match, each with its index.
/// `floor` is the least that their best passage may score.
/// `quotations` are the lines that hold the whole question.
pub(super) fn score(
    symbols: &[StoredSymbol],
    matches: &Matches,
    passages: &mut Passages,
    floor: f64,
    vocabulary: &Vocabulary,
    quotations: &[u32],
) -> Vec<(usize, SymbolSignals)> {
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

    let (topic, mut scored) = (passages.topic, Vec::new());
    let mut last_owner: Option<(&str, Name, Fit)> = None;
    for (index, ((symbol, spans), found)) in symbols.iter().zip(&spans).zip(found).enumerate() {
        let passage = passages.best(spans);
        if passage < floor || (found.is_empty() && passage < MIN_RELATED) {
            continue;
        }
        let owner = symbol.qualified_name.strip_suffix(&symbol.name).unwrap_or_default();
        last_owner.take_if(|(last, ..)| *last != owner);
        let (_, owner, owner_fit) = last_owner
            .get_or_insert_with(|| (owner, Name::read(owner, vocabulary), topic.fit(owner)));
        let (name, name_fit) = (Name::read(&symbol.name, vocabulary), topic.fit(&symbol.name));
        let fits = passages.fit(spans);
        let is_quoted = quotations.iter().any(|&line| spans.iter().any(|span| span.contains(line)));
        let mut signals = SymbolSignals {
            name: name.score(vocabulary).sqrt(),
            owner: owner.score(vocabulary),
            coverage: coverage([&name.asked[..], &owner.asked].concat(), vocabulary),
            related: fits.all.coverage(topic),
            related_name: name_fit.coverage(topic),
            related_owner: owner_fit.coverage(topic),
            related_code: fits.code.coverage(topic),
            related_doc: fits.prose.coverage(topic),
            name_fit: name_fit.precision(),
            passage,
            topic: fits.all.nearness(),
            name_topic: name_fit.nearness(),
            doc_topic: fits.prose.nearness(),
            proximity: matches.proximity(spans, vocabulary),
            phrases: matches.phrase_weight(spans),
            message: matches.message(spans),
            verbatim: f64::from(is_quoted),
            ..shape(symbols, index, matches)
        };
        let length = f64::from(matches.size(spans).terms) / USUAL_BODY;
        for (term, count) in found {
            let weighted = vocabulary.terms[term];
            let frequency = distinctions[term] * saturate(count, length);
            signals.body += weighted.whole * frequency;
            signals.prose += weighted.prose * frequency;
            signals.identifiers += weighted.identifier * frequency;
            signals.title += weighted.title;
            signals.rare = signals.rare.max(weighted.whole * distinctions[term]);
            signals.verbatim += f64::from(vocabulary.identifier == Some(term));
        }
        scored.push((index, signals));
    }
    scored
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
