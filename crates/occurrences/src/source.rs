//! One file's real text, with its facts.

use std::ops::Range;

use graphflow_graph::{Family, FileId, Language, Symbol};
use graphflow_syntax::document::{Context, Document, SiteKind};
use graphflow_syntax::facts::DefId;
use graphflow_syntax::{Facts, Parsed, Problem};
use graphflow_text::{bare_name, word_offsets};
use rustc_hash::FxHashMap;

/// Its `text` has secrets, so quotes come from [`Source::quote`].
pub struct Source {
    pub file: FileId,
    pub path: String,
    pub text: String,
    pub facts: Facts,
    /// These three are empty unless it was parsed for editing.
    pub symbols: Vec<Symbol>,
    pub document: Option<Document>,
    pub problem: Option<Problem>,
    pub secrets: Vec<Range<usize>>,
    pub(crate) is_parsed: bool,
    line_starts: Vec<usize>,
}

const MAX_QUOTE_BYTES: usize = 160;

impl Source {
    pub(crate) fn new(
        file: FileId,
        path: String,
        text: String,
        parsed: Parsed,
        is_parsed: bool,
    ) -> Source {
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let Parsed { symbols, facts, problem, secrets, document, .. } = parsed;
        Source {
            file,
            path,
            text,
            facts,
            symbols,
            document,
            problem,
            secrets,
            is_parsed,
            line_starts,
        }
    }

    pub fn family(&self) -> Option<Family> {
        self.language().family()
    }

    pub fn language(&self) -> Language {
        self.facts.language
    }

    pub fn line_of(&self, at: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= at) as u32
    }

    /// With its line break.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start = |line: u32| {
            self.line_starts
                .get((line as usize).wrapping_sub(1))
                .copied()
                .unwrap_or(self.text.len())
        };
        start(line)..start(line + 1)
    }

    pub fn line(&self, line: u32) -> &str {
        self.text[self.line_range(line)].trim_end_matches('\n')
    }

    /// The line around `at`, with its secrets masked. Of a long one, only the part around `at`.
    pub fn quote(&self, at: usize) -> String {
        let line = self.line_range(self.line_of(at));
        let start = self.text.floor_char_boundary(line.start.max(at.saturating_sub(
            if line.len() > MAX_QUOTE_BYTES { MAX_QUOTE_BYTES / 2 } else { MAX_QUOTE_BYTES },
        )));
        let end = self.text.floor_char_boundary(line.end.min(start + MAX_QUOTE_BYTES));
        let secrets = &self.secrets[self.secrets.partition_point(|secret| secret.end <= start)..];
        let inside = secrets
            .iter()
            .take_while(|secret| secret.start < end)
            .map(|secret| secret.start.max(start) - start..secret.end.min(end) - start);
        graphflow_secrets::replace(&self.text[start..end], inside)
            .replace(|c: char| c.is_control(), " ")
            .trim()
            .to_owned()
    }

    pub fn context_at(&self, at: usize) -> Option<Context> {
        Some(self.document.as_ref()?.context_at(at))
    }

    /// Where the name of a definition is written first.
    pub fn offset_of(&self, def: DefId) -> Option<usize> {
        let sites = &self.document.as_ref()?.sites;
        sites
            .iter()
            .find(|site| site.kind == SiteKind::Definition(def))
            .map(|site| site.bytes.start)
    }

    /// For a file that was not parsed again: the uses and definitions of `word` on each line that has it once.
    pub(crate) fn sites_by_line(&self, word: &str) -> FxHashMap<u32, Vec<SiteKind>> {
        let (facts, mut sites) = (&self.facts, FxHashMap::<u32, Vec<SiteKind>>::default());
        let is_word: Vec<bool> = facts.names.iter().map(|name| bare_name(name) == word).collect();
        for (position, used) in facts.uses.iter().enumerate() {
            if facts[used.expr].name().is_some_and(|name| is_word[name.index()]) {
                sites.entry(used.line).or_default().push(SiteKind::Use(position));
            }
        }
        for def in facts.def_ids().filter(|&def| {
            is_word[facts[def].name.index()]
                && !facts[def].flags.hidden
                && !facts[def].flags.implied
        }) {
            sites.entry(facts[def].line).or_default().push(SiteKind::Definition(def));
        }
        sites.retain(|&line, _| word_offsets(self.line(line), word).nth(1).is_none());
        sites
    }
}
