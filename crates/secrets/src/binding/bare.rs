//! Values that have no quotes around them.

use super::expression::is_between_literals;
use super::{Bound, Site, blanks};
use crate::{Syntax, is_among, literal};

const MAX_VALUE_BYTES: usize = 8 << 10;

impl Site<'_> {
    /// The text of `<password>…</password>`.
    pub(super) fn element(&self) -> Vec<Bound> {
        let rest = self.rest();
        let end = rest.find('<').unwrap_or(rest.len());
        match rest[..end].find("]]>") {
            Some(end) => self.bound(end, true),
            None if rest[end..].starts_with("</") => self.bound(end, true),
            None => Vec::new(),
        }
    }

    /// After `=` or `:`. It `is_tight` if that is a `=` with no space around it.
    pub(super) fn assigned(&self, is_tight: bool) -> Vec<Bound> {
        if self.syntax == Syntax::Config && self.starts_line() {
            return self.rest_of_line();
        }
        // In `Server=db;Password=two words;`, only a semicolon ends it.
        if is_tight
            && self.before.ends_with(';')
            && let Some((value, _)) = self.rest().split_once([';', '\n', '"', '\''])
            && !value.trim_end_matches('=').contains('=')
        {
            return self.bound(value.len(), true);
        }
        let is_argument = self.before.ends_with('(') || self.before.ends_with(", ");
        self.word(is_tight && !is_argument)
    }

    /// `#define PASSWORD "…"`, `PASSWORD '…'` in SQL, `--password …`, `requirepass …`.
    pub(super) fn adjacent(&self) -> Vec<Bound> {
        let (text, rest) = (self.text, self.rest());
        match literal::at(text, self.start) {
            Some((range, _)) if is_between_literals(text, &range) => Vec::new(),
            Some((range, _)) => {
                let previous = self.before.split_whitespace().next_back().unwrap_or("-");
                let is_keyword =
                    self.name.is_upper_case(text) || is_among(previous, "with encrypted");
                let is_direct = (is_keyword || self.starts_line()) && !rest.starts_with('`');
                vec![Bound { range, is_direct }]
            }
            None => {
                let is_comment = self.before.trim_start().starts_with("# ");
                let is_setting = self.syntax == Syntax::Config
                    && !is_comment
                    && self.starts_line()
                    && !rest.lines().next().unwrap_or_default().trim_end().contains(' ');
                let is_option =
                    text[self.name.range.clone()].starts_with("--") && !rest.starts_with('-');
                self.word(is_setting || is_option)
            }
        }
    }

    /// The rest of the line, or the YAML block under it.
    pub(super) fn rest_of_line(&self) -> Vec<Bound> {
        let rest = self.rest();
        let line = rest.split('\n').next().unwrap_or_default();
        let value = line.split(" #").next().unwrap_or(line);
        let value = value.trim_end_matches([' ', '\t', '\r', ',', '\\']);
        if !matches!(value, "" | "|" | "|-" | "|+" | ">" | ">-" | ">+") {
            let is_structure =
                value.starts_with(['{', '[', ':', '"', '\'']) || value.ends_with('{');
            return if is_structure { Vec::new() } else { self.bound(value.len(), true) };
        }
        let is_inside = |line: &&str| blanks(line) > self.before.len();
        let is_scalar = |line: &&str| {
            !value.is_empty() || !(line.contains(": ") || line.trim_end().ends_with(':'))
        };
        let (mut start, mut found) = (self.start + line.len() + 1, Vec::new());
        for line in rest.split('\n').skip(1).take_while(is_inside).take_while(is_scalar) {
            let item = line.trim_start().strip_prefix("- ");
            let skipped = line.len() - item.unwrap_or(line.trim_start()).len();
            let range = start + skipped..start + line.len();
            found.push(Bound { range, is_direct: item.is_none() });
            start += line.len() + 1;
        }
        found
    }

    fn word(&self, is_direct: bool) -> Vec<Bound> {
        let rest = self.rest();
        let ends = |c: char| c.is_whitespace() || ";&\"'`,)<\\(".contains(c);
        let word = &rest[..rest.find(ends).unwrap_or(rest.len())];
        // GraphQL's `String!`
        let is_type =
            word.strip_suffix('!').is_some_and(|name| name.chars().all(char::is_alphabetic));
        if is_type || rest[word.len()..].starts_with('(') || word.contains('[') {
            return Vec::new();
        }
        // `${PASSWORD:-…}`
        let line = rest.lines().next().unwrap_or_default();
        match line.split_once('}').filter(|_| self.before.ends_with("${")) {
            Some((default, _)) if default.starts_with(['?', '+']) => Vec::new(),
            Some((default, _)) => {
                let start = self.start + usize::from(default.starts_with('-'));
                vec![Bound { range: start..self.start + default.len(), is_direct: true }]
            }
            None => self.bound(word.trim_end_matches(['.', ':']).len(), is_direct),
        }
    }

    fn rest(&self) -> &str {
        &self.text[self.start..self.text.floor_char_boundary(self.start + MAX_VALUE_BYTES)]
    }

    fn bound(&self, length: usize, is_direct: bool) -> Vec<Bound> {
        vec![Bound { range: self.start..self.start + length, is_direct }]
    }

    fn starts_line(&self) -> bool {
        let lead = self.before.trim_matches([' ', '\t', '-', '#', ';']);
        let is_quoted_key =
            matches!(lead, "\"" | "'") && self.text[self.name.range.end..].starts_with(['"', '\'']);
        lead.is_empty() || is_quoted_key || is_among(lead, "export ENV ARG set SET setx")
    }
}
