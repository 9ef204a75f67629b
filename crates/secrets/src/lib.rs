//! Finds credentials in text, by the name that a value is bound to, its shape and its entropy.
//! It knows no grammar: a caller that has a syntax tree narrows the result to literals and comments.
//! Internal to GraphFlow: no stable API.

mod binding;
mod entropy;
mod json;
mod literal;
mod name;
mod nearby;
mod shape;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;
use std::ops::Range;

use graphflow_text::is_among;
use regex::bytes::{Regex, RegexBuilder};

pub use json::mask_json;
pub use literal::is_in_literal;

/// What is shown in a secret's place.
pub const PLACEHOLDER: &str = "REDACTED";

/// Decides where a value without quotes ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Source code. A statement can go on in the next line.
    Code,
    /// Documents, shell and programs' output, where such a value is one word.
    Prose,
    /// Such a value is the rest of its line, or the block under it.
    Config,
}

/// The byte ranges of the secrets, in order. They do not overlap, and none holds a line break.
pub fn find(text: &str, syntax: Syntax) -> Vec<Range<usize>> {
    let mut found = shape::find(text);
    found.extend(nearby::after_users(text));
    for name in name::find(text, syntax) {
        found.extend(nearby::around(text, &name, syntax));
        let values = binding::values_of(text, &name, syntax).into_iter();
        found.extend(values.filter_map(|bound| value::secret_in(text, &name, bound)));
    }
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, first| {
        let overlaps = next.start <= first.end;
        first.end = first.end.max(if overlaps { next.end } else { 0 });
        overlaps
    });
    found.into_iter().flat_map(|range| lines_of(text, range)).collect()
}

pub fn mask(text: &str, syntax: Syntax) -> Cow<'_, str> {
    replace(text, find(text, syntax))
}

/// Puts the placeholder in each of `secrets`, which are in order and do not overlap.
pub fn replace(text: &str, secrets: impl IntoIterator<Item = Range<usize>>) -> Cow<'_, str> {
    let (mut masked, mut done) = (String::new(), 0);
    for secret in secrets {
        masked.extend([&text[done..secret.start], PLACEHOLDER]);
        done = secret.end;
    }
    if masked.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[done..]) }
}

/// Whether `text` has the placeholder as masking leaves it. Programs that scrub their own logs
/// write `[REDACTED]` or `REDACTED_VALUE`, which masking does not.
pub fn has_placeholder(text: &str) -> bool {
    text.contains(PLACEHOLDER)
        && text.match_indices(PLACEHOLDER).any(|(at, _)| {
            let before = text[..at].chars().next_back().unwrap_or(' ');
            let after = text[at + PLACEHOLDER.len()..].chars().next().unwrap_or(' ');
            let is_wrapped = matches!((before, after), ('[', ']') | ('<', '>') | ('*', '*'));
            !is_wrapped && before != '_' && after != '_' && !after.is_alphanumeric()
        })
}

/// The part of `range` in each line, without the white space around it.
fn lines_of(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    let lines = text[range].split_inclusive('\n').map(move |line| {
        let trimmed = start + line.len() - line.trim_start().len()..start + line.trim_end().len();
        start += line.len();
        trimmed
    });
    lines.filter(|line| line.start < line.end)
}

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is valid")
}

/// At most `limit` bytes of the line before `offset`.
fn line_before(text: &str, offset: usize, limit: usize) -> &str {
    let before = &text[text.ceil_char_boundary(offset.saturating_sub(limit))..offset];
    before.rsplit('\n').next().unwrap_or(before)
}
