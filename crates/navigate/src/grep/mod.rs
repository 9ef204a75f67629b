//! Every line that matches a pattern, under the symbol that holds it.

mod structural;

use graphflow_graph::Role;
use graphflow_occurrences::{Unread, sum_up};
use graphflow_snapshot::{Access, Error, Snapshot};
use graphflow_store::FileRow;
use graphflow_text::{content_hash, counted, decode};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use rayon::prelude::*;
use serde::Serialize;

use crate::target::owners_by_line;
use crate::{Page, listing};

const MAX_CODE_BYTES: usize = 200;

#[derive(Debug, Default)]
pub struct Pattern {
    pub text: String,
    pub is_fixed: bool,
    pub ignores_case: bool,
    pub is_structural: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum GrepError {
    #[error("{0}")]
    Pattern(String),
    #[error(transparent)]
    Snapshot(#[from] Error),
}

impl From<GrepError> for graphflow_error::Error {
    fn from(error: GrepError) -> Self {
        match error {
            GrepError::Pattern(message) => graphflow_error::UsageError(message).into(),
            GrepError::Snapshot(cause) => cause.into(),
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Matches {
    matches: Vec<Match>,
    /// Lines, on all pages.
    total: usize,
    file_count: usize,
    unread: Vec<Unread>,
    next_offset: Option<usize>,
    pub text: String,
}

#[derive(Debug, Serialize)]
struct Match {
    path: String,
    line: u32,
    code: String,
    /// The qualified name of the innermost one.
    symbol: Option<String>,
}

enum Matcher {
    Text(RegexMatcher),
    Syntax(structural::Matcher),
}

/// Each matching line's number, and its text around the first match.
type Lines = Vec<(u32, String)>;

impl Matcher {
    fn of(pattern: &Pattern) -> Result<Matcher, GrepError> {
        if pattern.is_structural {
            return structural::Matcher::of(&pattern.text)
                .map(Matcher::Syntax)
                .map_err(GrepError::Pattern);
        }
        let built = RegexMatcherBuilder::new()
            .fixed_strings(pattern.is_fixed)
            .case_insensitive(pattern.ignores_case)
            .multi_line(true)
            .crlf(true)
            .build(&pattern.text);
        let explain = |error: grep_regex::Error| {
            format!(
                "not a regular expression: {}; for plain text, use `fixed`",
                error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")
            )
        };
        built.map(Matcher::Text).map_err(|error| GrepError::Pattern(explain(error)))
    }

    fn lines(&self, path: &str, bytes: &[u8], limit: usize) -> Lines {
        let Matcher::Text(matcher) = self else { return self.syntax_lines(path, bytes) };
        let mut found = Vec::new();
        let sink = sinks::Lossy(|number, line| {
            let at = grep_matcher::Matcher::find(matcher, line.as_bytes())
                .ok()
                .flatten()
                .map_or(0, |found| found.start());
            found.push((number as u32, excerpt(line, at)));
            Ok(found.len() < limit)
        });
        let mut searcher = SearcherBuilder::new();
        searcher
            .line_terminator(grep_matcher::LineTerminator::crlf())
            .binary_detection(BinaryDetection::none());
        searcher
            .build()
            .search_slice(matcher, bytes, sink)
            .expect("neither a slice nor this sink can fail");
        found
    }

    fn syntax_lines(&self, path: &str, bytes: &[u8]) -> Lines {
        let (Matcher::Syntax(matcher), text) = (self, decode(bytes)) else { return Vec::new() };
        let lines = Vec::from_iter(text.lines());
        matcher
            .lines(path, &text)
            .into_iter()
            .map(|line| (line as u32 + 1, excerpt(lines.get(line).unwrap_or(&""), 0)))
            .collect()
    }
}

fn excerpt(line: &str, at: usize) -> String {
    let start = if line.trim().len() > MAX_CODE_BYTES {
        line.floor_char_boundary(at.saturating_sub(MAX_CODE_BYTES / 2))
    } else {
        0
    };
    let kept = graphflow_text::shorten(line[start..].trim(), MAX_CODE_BYTES)
        .replace(|c: char| c.is_control() && c != '\t', " ");
    if start > 0 { format!("…{kept}") } else { kept }
}

/// Secrets are masked before the search that counts, so no pattern can test for one.
fn search(
    matcher: &Matcher,
    path: &str,
    row: Option<&FileRow>,
    bytes: &[u8],
) -> Result<Lines, Error> {
    let is_text = matches!(matcher, Matcher::Text(_));
    if (is_text && matcher.lines(path, bytes, 1).is_empty())
        || (row.is_none() && bytes.iter().take(8_000).filter(|&&byte| byte == 0).count() > 8)
    {
        return Ok(Vec::new());
    }
    let text = decode(bytes);
    let secrets = match row {
        Some(row) if row.hash != content_hash(bytes) => return Err(Error::Stale(path.to_owned())),
        Some(row) => row.masking.ranges().collect(),
        None => graphflow_syntax::Parsed::plain(path, &text, None).secrets,
    };
    Ok(matcher.lines(path, graphflow_secrets::replace(&text, secrets).as_bytes(), usize::MAX))
}

pub fn grep(
    snapshot: &Snapshot,
    pattern: &Pattern,
    under: Option<&str>,
    page: Page,
) -> Result<Matches, GrepError> {
    let (matcher, under) = (
        Matcher::of(pattern)?,
        under.unwrap_or_default().trim_start_matches("./").trim_end_matches('/'),
    );
    let is_under = |path: &str| {
        under.is_empty()
            || under == "."
            || path.strip_prefix(under).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let skipped =
        Vec::from_iter(snapshot.disk.skipped()?.into_iter().filter(|one| is_under(&one.path)));
    let (closed, open): (Vec<_>, Vec<_>) =
        skipped.into_iter().partition(|one| matches!(one.access, Access::Secret | Access::Closed));
    let mut files = Vec::from_iter(
        snapshot
            .catalog
            .files
            .iter()
            .filter(|file| {
                is_under(&file.path) && !file.path.ends_with(graphflow_graph::COMPILE_COMMANDS)
            })
            .map(|file| (file.path.as_str(), Some(file))),
    );
    files.extend(open.iter().map(|one| (one.path.as_str(), None)));
    if files.is_empty() && closed.is_empty() && !under.is_empty() {
        return Err(Error::UnknownPath(under.to_owned()).into());
    }
    files.sort_by_key(|&(path, row)| (row.is_none(), row.map(|row| row.role), path));

    let read = snapshot.disk.reader();
    let results: Vec<_> = files
        .par_iter()
        .map(|&(path, row)| read(path).map(|bytes| search(&matcher, path, row, &bytes)))
        .collect();
    let mut unread =
        Vec::from_iter(closed.into_iter().map(|one| Unread { path: one.path, reason: one.reason }));
    let (mut matches, mut file_count, mut in_tests) = (Vec::new(), 0, 0);
    for (&(path, row), lines) in files.iter().zip(results) {
        let Some(lines) = lines.transpose()? else {
            unread.push(Unread {
                path: path.to_owned(),
                reason: "too large or unreadable".to_owned(),
            });
            continue;
        };
        if pattern.is_structural
            && row.is_some_and(|row| row.language.family().is_some())
            && graphflow_syntax::Parser::of(path, graphflow_graph::Language::of(path))
                .is_none_or(|parser| parser.grammar.is_none())
        {
            unread.push(Unread {
                path: path.to_owned(),
                reason: "no one grammar reads it".to_owned(),
            });
        }
        file_count += usize::from(!lines.is_empty());
        in_tests += if row.is_some_and(|row| row.role == Role::Test) { lines.len() } else { 0 };
        let symbols = row
            .filter(|_| !lines.is_empty())
            .map(|row| snapshot.symbols(row.id))
            .transpose()?
            .unwrap_or_default();
        let owners = owners_by_line(
            &symbols,
            row.filter(|_| !symbols.is_empty()).map_or(0, |row| row.lines),
        );
        let symbol =
            |line: u32| Some(symbols[(*owners.get(line as usize)?)?].qualified_name.clone());
        matches.extend(lines.into_iter().map(|(line, code)| Match {
            path: path.to_owned(),
            line,
            code,
            symbol: symbol(line),
        }));
    }

    let tests = if in_tests > 0 { format!(", {in_tests} of them in tests") } else { String::new() };
    let title = format!(
        "## {} in {}{tests}{}",
        counted(matches.len(), "line"),
        counted(file_count, "file"),
        sum_up(&[], &unread)
    );
    let listing = listing::list(title, matches.len(), page, |at| {
        let Match { path, line, code, symbol } = &matches[at];
        let is_new =
            at == page.offset || (&matches[at - 1].path, &matches[at - 1].symbol) != (path, symbol);
        match symbol {
            Some(symbol) if is_new => (path.clone(), format!(" #{symbol}\n  {line}: {code}")),
            Some(_) => (path.clone(), format!("  {line}: {code}")),
            None => (path.clone(), format!(" {line}: {code}")),
        }
    });
    Ok(Matches {
        total: matches.len(),
        matches: listing.keep(matches, page),
        file_count,
        unread,
        next_offset: listing.next_offset,
        text: listing.text,
    })
}
