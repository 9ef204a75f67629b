//! Finds the passwords that no name is bound to: arguments by position, and cells under a heading.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::name::{Name, Role};
use crate::value::is_unmistakable_password;
use crate::{Syntax, is_among, line_before, literal, pattern};

/// How far from a name, in its statement, a password can stand.
const REACH_BYTES: usize = 160;
const MAX_ROWS: usize = 200;

/// The argument after a user's name, or after an address and a user's name.
static AFTER_USER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?: ["'] (?: root|admin|postgres|sa ) | (?: :host= | jdbc: ) [^"'\n]+ ["'] ,\ ? ["'] \w+ )
        ["'] ,\ ? ["'] ([^\s"']+) ["']"#,
    )
});

pub(crate) fn after_users(text: &str) -> impl Iterator<Item = Range<usize>> {
    let found = AFTER_USER.captures_iter(text.as_bytes()).filter_map(|found| found.get(1));
    found.map(|value| value.range()).filter(|range| is_unmistakable_password(&text[range.clone()]))
}

pub(crate) fn around(text: &str, name: &Name, syntax: Syntax) -> Vec<Range<usize>> {
    let is_about_access = name.words.iter().any(|word| is_among(word, "auth keystore"));
    if !is_about_access && !matches!(name.role, Role::Password | Role::Key) {
        return Vec::new();
    }
    let mut found = literals(text, name);
    if syntax != Syntax::Code {
        found.extend(column(text, name));
    }
    found.retain(|range| is_unmistakable_password(&text[range.clone()]));
    found
}

/// Those of the name's line, and of the next if that holds its values.
fn literals(text: &str, name: &Name) -> Vec<Range<usize>> {
    let mut at = name.range.start - line_before(text, name.range.start, REACH_BYTES).len();
    let rest = &text[name.range.end..text.floor_char_boundary(name.range.end + REACH_BYTES)];
    let mut lines = rest.split_inclusive('\n');
    let own = lines.next().unwrap_or_default();
    let next = lines.next().filter(|line| {
        let line = line.trim_start().to_lowercase();
        line.starts_with("values") || line.starts_with("\"value\"")
    });
    let (end, mut found) = (name.range.end + own.len() + next.map_or(0, str::len), Vec::new());
    while let Some(quote) = text.get(at..end).and_then(|rest| rest.find(['"', '\''])) {
        let Some((inside, after)) = literal::at(text, at + quote) else { break };
        found.push(inside);
        at = after;
    }
    found
}

/// The cells under the name, if that heads a column of a Markdown or CSV table.
fn column(text: &str, name: &Name) -> Vec<Range<usize>> {
    let before = line_before(text, name.range.start, REACH_BYTES);
    let Some(separator) = before.trim_end().chars().next_back().filter(|c| "|,;".contains(*c))
    else {
        return Vec::new();
    };
    let (index, mut start) = (before.matches(separator).count(), name.range.end);
    let rest = &text[start..text.floor_char_boundary(start + MAX_ROWS * REACH_BYTES)];
    let mut found = Vec::new();
    for (number, row) in rest.split_inclusive('\n').take(MAX_ROWS).enumerate() {
        let mut cells = row.split_inclusive(separator);
        let offset: usize = cells.by_ref().take(index).map(str::len).sum();
        match cells.next() {
            _ if number == 0 => {}
            Some(cell) => {
                let inside = cell.trim_start_matches([' ', '`', '"']);
                let value = inside.trim_end_matches([separator, ' ', '`', '"', '\r', '\n']);
                let first = start + offset + cell.len() - inside.len();
                found.push(first..first + value.len());
            }
            None => break,
        }
        start += row.len();
    }
    found
}
