//! Whether a ranking is sure enough to be offered to someone who did not ask for it.

use graphflow_snapshot::{Result, Snapshot};
use graphflow_text::{Part, for_each_term};

use crate::{Question, Ranking};

/// How far the best file must be ahead of the next.
const LEAD: f64 = 1.15;
const CONSIDERED_SYMBOLS: usize = 3;
const MIN_QUOTED_TERMS: usize = 4;

/// The best file stands out, and the question points at it with more than common words.
pub(super) fn is_sure(snapshot: &Snapshot, question: &Question, ranking: &Ranking) -> Result<bool> {
    let Some(best) = ranking.files.first() else { return Ok(false) };
    let has = |name: &str| {
        best.explanation.signals.iter().any(|one| one.signal == name && one.value >= 0.5)
    };
    let (path, names) = (&snapshot.file(best.file)?.path, question.code_names());
    // One plain word, such as "continue", is a name too.
    let names: Vec<&String> = names
        .iter()
        .filter(|name| !question.is_name || graphflow_text::words(name).len() > 1)
        .collect();
    let is_path_named = names.iter().any(|name| {
        name.contains('.')
            && (format!("/{path}").ends_with(&format!("/{name}"))
                || name.ends_with(&format!("/{path}")))
    });
    let own =
        ranking.symbols.iter().take(CONSIDERED_SYMBOLS).filter(|hit| hit.symbol.file == best.file);
    let is_symbol_named = own.into_iter().any(|hit| {
        let mut parts = hit.symbol.qualified_name.split(['.', ':']).filter(|part| !part.is_empty());
        parts.any(|part| {
            names.iter().any(|name| name.split('.').any(|said| said == part))
                || is_spelt_out(part, question)
        })
    });
    let is_quoted = has("verbatim") && question.terms.len() >= MIN_QUOTED_TERMS;
    let stands_out = ranking.files.get(1).is_none_or(|next| best.score >= LEAD * next.score);
    Ok(is_path_named
        || (stands_out && (is_symbol_named || has("frame") || has("message") || is_quoted)))
}

/// Whether the title has all the words of a name of several.
fn is_spelt_out(name: &str, question: &Question) -> bool {
    let (mut words, mut found) = (0, 0);
    for_each_term(name, |term, part| {
        words += usize::from(part == Part::Word);
        found += usize::from(
            part == Part::Word && question.terms.iter().any(|own| own.in_title && own.text == term),
        );
    });
    words > 1 && found == words
}
