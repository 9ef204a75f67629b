//! Reads string literals without a grammar.

use std::ops::Range;

use crate::line_before;

/// A longer literal is data. Any secret in it is found by its own shape.
const MAX_LITERAL_BYTES: usize = 8 << 10;

/// The inside of the literal that opens at `start`, and where the literal ends. The quotes of one
/// that is inside another are escaped.
pub(crate) fn at(text: &str, start: usize) -> Option<(Range<usize>, usize)> {
    let quotes = ["\"\"\"", "'''", "\\\"", "\\'", "\"", "'", "`"];
    let quote = quotes.into_iter().find(|quote| text[start..].starts_with(quote))?;
    let (bytes, first) = (text.as_bytes(), start + quote.len());
    let mut at = first;
    while at < bytes.len().min(first + MAX_LITERAL_BYTES) {
        let is_doubled = quote == "'" && at > first && bytes[at..].starts_with(b"''");
        match bytes[at] {
            _ if is_doubled => at += 2,
            _ if bytes[at..].starts_with(quote.as_bytes()) => {
                return Some((first..at, at + quote.len()));
            }
            b'\n' if quote.len() < 3 => return None,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    None
}

/// Whether `offset` is between quotes or in a comment, going by its line alone.
pub fn is_in_literal(text: &str, offset: usize) -> bool {
    let (before, mut open) = (line_before(text, offset, MAX_LITERAL_BYTES), None);
    let mut letters = before.char_indices();
    while let Some((at, letter)) = letters.next() {
        match (open, letter) {
            (Some(_), '\\') => _ = letters.next(),
            (Some(quote), _) if quote == letter => open = None,
            (None, '"' | '\'' | '`') => open = Some(letter),
            (None, _) if ["//", "/*", "-- ", "# "].iter().any(|m| before[at..].starts_with(m)) => {
                return true;
            }
            _ => {}
        }
    }
    // A line of nothing but the secret is part of a longer literal.
    open.is_some() || before.trim_start().is_empty() || before.trim_start().starts_with("* ")
}
