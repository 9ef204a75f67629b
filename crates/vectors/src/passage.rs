//! The text that stands for a symbol when it is embedded.

use graphflow_graph::{Role, SymbolKey};
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::{shorten, words};

const MAX_DOC_CHARS: usize = 200;
const MAX_PASSAGE_CHARS: usize = 500;

pub(crate) fn has_passages(file: &FileRow) -> bool {
    file.role == Role::Source
}

/// One for each function and type. They hold no path or line, so a move costs nothing.
pub(crate) fn passages(snapshot: &Snapshot, file: &FileRow) -> Result<Vec<(SymbolKey, String)>> {
    let mut passages = Vec::new();
    for symbol in snapshot.symbols(file.id)?.iter() {
        if (symbol.kind.is_callable() || symbol.kind.is_type())
            && snapshot.role_of(symbol)? == Role::Source
        {
            passages.push((symbol.key, passage(symbol, &snapshot.lines(file.id)?)));
        }
    }
    Ok(passages)
}

/// Models of language read words better than code, so identifiers are split and punctuation goes.
fn passage(symbol: &StoredSymbol, lines: &[String]) -> String {
    let summary = shorten(symbol.doc.split("\n\n").next().unwrap_or_default(), MAX_DOC_CHARS);
    let mut text = format!("{}. {summary}", words(&symbol.qualified_name).join(" "));
    let mut said = words(&text);
    let body = lines.iter().take(symbol.span.end as usize).skip(symbol.line as usize - 1);
    for word in body.flat_map(|line| words(line)) {
        if text.len() >= MAX_PASSAGE_CHARS {
            break;
        }
        if !said.contains(&word) {
            text = format!("{text} {word}");
            said.push(word);
        }
    }
    text
}
