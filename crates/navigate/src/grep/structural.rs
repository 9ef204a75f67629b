//! Patterns in ast-grep's syntax: code in which `$A` is any one node and `$$$` any number.

use std::borrow::Cow;

use ast_grep_core::Language as _;
use ast_grep_core::matcher::{Pattern, PatternBuilder, PatternError};
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc, TSLanguage};
use graphflow_graph::{Family, Language};
use graphflow_syntax::Parser;

/// One extension for each grammar.
const EXTENSIONS: &str = "py js ts tsx rs go c cpp java kt cs swift rb php sh";

#[derive(Clone)]
struct Grammar {
    language: TSLanguage,
    family: Option<Family>,
}

impl Grammar {
    fn of(path: &str) -> Option<Grammar> {
        Some(Grammar {
            language: Parser::of(path, Language::of(path))?.grammar?(),
            family: Language::of(path).family(),
        })
    }

    fn pattern(&self, text: &str) -> Option<Pattern> {
        let family = self.family?;
        // Some grammars read a call as one only inside a function, and PHP's reads bare text as HTML.
        let around = match family {
            Family::Go if text.ends_with(')') => Some(("func _() {\n", "\n}")),
            Family::C if text.ends_with(')') => Some(("void _() {\n", ";\n}")),
            Family::Php => Some(("<?php ", ";")),
            _ => None,
        };
        let inside = around.and_then(|(before, after)| {
            let (whole, own) = (format!("{before}{text}{after}"), self.pre_process_pattern(text));
            let tree = self.ast_grep(self.pre_process_pattern(&whole));
            let node = tree.root().dfs().filter(|node| node.text() == own).last()?;
            Pattern::contextual(&whole, &node.kind(), self.clone())
                .ok()
                .filter(|_| self.parses(&whole))
        });
        let is_code =
            family != Family::Php && (self.parses(text) || self.parses(&format!("{text};")));
        let bare = Pattern::try_new(text, self.clone()).ok().filter(|_| is_code);
        inside.into_iter().chain(bare).find(|pattern| !pattern.has_error())
    }

    fn parses(&self, text: &str) -> bool {
        let tree = self.ast_grep(self.pre_process_pattern(text));
        !tree.root().dfs().any(|node| node.is_error() || (node.is_missing() && node.kind() != ";"))
    }
}

impl ast_grep_core::Language for Grammar {
    /// `$` cannot start a name in most languages.
    fn expando_char(&self) -> char {
        match self.family {
            Some(Family::Script | Family::Shell) => '$',
            Some(Family::C) => '𐀀',
            _ => 'µ',
        }
    }

    fn pre_process_pattern<'q>(&self, query: &'q str) -> Cow<'q, str> {
        let is_variable = |at: usize| {
            query[at..]
                .trim_start_matches('$')
                .starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
                || query[at.saturating_sub(2)..].match_indices("$$$").any(|(start, _)| start <= 2)
        };
        query
            .char_indices()
            .map(|(at, c)| {
                if c == '$' && query.is_char_boundary(at.saturating_sub(2)) && is_variable(at) {
                    self.expando_char()
                } else {
                    c
                }
            })
            .collect::<String>()
            .into()
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.language.id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.language.field_id_for_name(field).map(|id| id.get())
    }

    fn build_pattern(&self, builder: &PatternBuilder) -> Result<Pattern, PatternError> {
        builder.build(|source| StrDoc::try_new(source, self.clone()))
    }
}

impl LanguageExt for Grammar {
    fn get_ts_language(&self) -> TSLanguage {
        self.language.clone()
    }
}

/// The pattern in each language that can read it.
pub(super) struct Matcher(Vec<(Grammar, Pattern)>);

impl Matcher {
    pub fn of(text: &str) -> Result<Matcher, String> {
        let grammars =
            EXTENSIONS.split(' ').filter_map(|extension| Grammar::of(&format!("a.{extension}")));
        let all = Vec::from_iter(
            grammars
                .filter_map(|grammar| Some((grammar.pattern(text.trim())?, grammar)))
                .map(|(pattern, grammar)| (grammar, pattern)),
        );
        if all.is_empty() {
            Err("the pattern is not one expression or statement in any language; write it as code, such as `fetch($URL, $$$)`".to_owned())
        } else {
            Ok(Matcher(all))
        }
    }

    /// The lines on which matches start, from 0.
    pub fn lines(&self, path: &str, text: &str) -> Vec<usize> {
        let own = Grammar::of(path);
        let found = self
            .0
            .iter()
            .find(|(grammar, _)| own.as_ref().is_some_and(|own| own.language == grammar.language));
        let Some((grammar, pattern)) =
            found.filter(|(_, pattern)| text.contains(&*pattern.fixed_string()))
        else {
            return Vec::new();
        };
        let mut lines = Vec::from_iter(
            grammar.ast_grep(text).root().find_all(pattern).map(|found| found.start_pos().line()),
        );
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}
