//! The marked block in a rules file. How it is set apart tells how the file ended before.

use std::ops::Range;

use anyhow::{Result, bail};

use super::newline_of;

const START: &str = "<!-- graphflow:start -->";
const END: &str = "<!-- graphflow:end -->";
pub(super) const MDC_HEADER: &str = "---\ndescription: Find code with GraphFlow before searching or reading files\nalwaysApply: true\n---\n";

pub(super) fn block() -> String {
    format!("{START}\n{}{END}", include_str!("../rules.md"))
}

pub(super) fn find(text: &str) -> Result<Option<Range<usize>>> {
    let starts_line = |&(at, _): &(usize, &str)| {
        let fences = text[..at].lines().filter(|line| line.starts_with("```")).count();
        let is_in_fence = fences % 2 == 1 && text[at..].lines().any(|line| line.starts_with("```"));
        (at == 0 || text[..at].ends_with('\n')) && !is_in_fence
    };
    let [starts, ends] = [START, END]
        .map(|mark| Vec::from_iter(text.match_indices(mark).filter(starts_line).map(|(at, _)| at)));
    match (&starts[..], &ends[..]) {
        ([], []) => Ok(None),
        (&[start], &[end]) if start < end => Ok(Some(start..end + END.len())),
        _ => bail!("it does not have one `{START}` with one `{END}` after it"),
    }
}

pub(super) fn put(text: &str, needs_header: bool) -> Result<String> {
    let (newline, text) =
        (newline_of(text), if text.is_empty() && needs_header { MDC_HEADER } else { text });
    let block = block().replace('\n', newline);
    Ok(match find(text)? {
        Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
        None if text.is_empty() => block + newline,
        None if text.ends_with('\n') => [text, newline, &block, newline].concat(),
        None => [text, newline, newline, &block].concat(),
    })
}

pub(super) fn take(text: &str) -> Result<String> {
    let Some(block) = find(text)? else { return Ok(text.to_owned()) };
    let (newline, before, after) =
        (newline_of(&text[block.clone()]), &text[..block.start], &text[block.end..]);
    let without_blank_line =
        before.strip_suffix(newline).filter(|rest| rest.ends_with('\n')).unwrap_or(before);
    Ok(match after.strip_prefix(newline) {
        Some(after) => [without_blank_line, after].concat(),
        None => [without_blank_line.strip_suffix(newline).unwrap_or(before), after].concat(),
    })
}
