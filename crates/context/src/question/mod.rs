//! Reads a name, a few words or a whole bug report into what can be looked for.

mod mentions;

use std::sync::LazyLock;

use graphflow_graph::Role;
use graphflow_text::{Part, TermHash, for_each_term, terms};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Result};
pub(crate) use mentions::{Name, Place};

pub const MAX_QUESTION_BYTES: usize = 1 << 20;
/// A pasted log has thousands of distinct terms; the first ones say what it is about.
const MAX_TERMS: usize = 400;
const MAX_TITLE_BYTES: usize = 400;
/// A title this short is a request in itself, rather than the subject of a report.
const MAX_REQUEST_TERMS: usize = 12;

static STOP_WORDS: LazyLock<FxHashSet<String>> =
    LazyLock::new(|| terms(include_str!("stop-words.txt")).into_iter().collect());

/// An issue template's hidden instructions, and the host part of links.
static BOILERPLATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s:<!--.*?-->)|https?://[\w.-]+|(?m:^\s*[-*] \[[ xX]\] I .*$)"));

fn pattern(source: &str) -> Regex {
    // Unicode classes take milliseconds to compile, so `\w` is ASCII plus everything beyond it.
    let source = source
        .replace(r"\w", r"[0-9A-Za-z_\x{c0}-\x{1fff}\x{3040}-\x{d7ff}]")
        .replace(r"\d", "[0-9]");
    Regex::new(&source).expect("the pattern is valid")
}

#[derive(Debug)]
pub(crate) struct Term {
    pub text: String,
    pub hash: TermHash,
    pub count: u32,
    pub in_title: bool,
}

#[derive(Debug)]
pub struct Question {
    pub(crate) terms: Vec<Term>,
    /// Its runs of three words, stop words included.
    pub(crate) phrases: FxHashSet<[TermHash; 3]>,
    pub(crate) names: Vec<Name>,
    pub(crate) places: Vec<Place>,
    /// Set when the whole question is one name, such as `Cart.total`.
    pub(crate) is_name: bool,
    /// Set when it is about the project as a whole.
    pub(crate) asks_for_layout: bool,
    /// The kind of file that it asks for, if that is not source.
    pub(crate) wanted_role: Option<Role>,
}

impl Question {
    pub fn parse(text: &str) -> Result<Question> {
        if text.len() > MAX_QUESTION_BYTES {
            return Err(Error::QuestionTooLong);
        }
        if text.trim().is_empty() {
            return Err(Error::EmptyQuestion);
        }
        let cleaned = BOILERPLATE.replace_all(text, " ");
        let text = Some(cleaned.trim()).filter(|text| !text.is_empty()).unwrap_or(text.trim());
        let title = text.lines().next().unwrap_or(text);
        let title = &title[..title.floor_char_boundary(MAX_TITLE_BYTES)];
        let is_name = mentions::is_name(text);
        let (terms, phrases) = read_terms(title, &text[title.len()..], is_name);
        Ok(Question {
            asks_for_layout: !is_name && asks_for_layout(&terms),
            terms,
            phrases,
            names: mentions::names(text, title.len(), is_name),
            places: mentions::places(text),
            is_name,
            wanted_role: if title == text && !is_name { wanted_role(title) } else { None },
        })
    }
}

fn read_terms(title: &str, body: &str, is_name: bool) -> (Vec<Term>, FxHashSet<[TermHash; 3]>) {
    let mut terms: Vec<Term> = Vec::new();
    let mut positions: FxHashMap<TermHash, usize> = FxHashMap::default();
    let mut words = Vec::new();
    for (text, in_title) in [(title, true), (body, false)] {
        for_each_term(text, |term, part| {
            let hash = TermHash::of(term);
            if terms.len() < MAX_TERMS && !positions.contains_key(&hash) {
                positions.insert(hash, terms.len());
                terms.push(Term { text: term.to_owned(), hash, count: 0, in_title });
            }
            if let Some(&position) = positions.get(&hash) {
                terms[position].count += 1;
            }
            words.extend((part == Part::Word).then_some(hash));
        });
    }
    if !is_name && terms.iter().any(|term| !STOP_WORDS.contains(&term.text)) {
        terms.retain(|term| !STOP_WORDS.contains(&term.text));
    }
    (terms, words.windows(3).map(|run| [run[0], run[1], run[2]]).collect())
}

/// Whether the question has a word for a layout, a word for the whole, and no subject besides.
fn asks_for_layout(asked: &[Term]) -> bool {
    let [layout, whole, filler] = [
        "layout laid structure organized organised organization architecture overview map tour",
        "project repo repository codebase code",
        "give show explain describe base main high level module folder overall",
    ]
    .map(terms);
    let has = |words: &[String]| asked.iter().any(|term| words.contains(&term.text));
    has(&layout)
        && has(&whole)
        && asked
            .iter()
            .all(|term| [&layout, &whole, &filler].iter().any(|words| words.contains(&term.text)))
}

fn wanted_role(request: &str) -> Option<Role> {
    let words: Vec<String> = request.split_whitespace().map(str::to_lowercase).collect();
    let asks_for = |nouns: &[&str]| {
        words.iter().enumerate().any(|(at, word)| {
            let leads_on = words.get(at + 1).is_none_or(|next| {
                ["for", "of", "on", "about", "that", "cover"].contains(&next.as_str())
            });
            nouns.contains(&word.trim_end_matches(['?', '.'])) && (leads_on || at == 0)
        })
    };
    let roles: [(Role, &[&str]); 3] = [
        (Role::Test, &["test", "tests", "tested", "specs"]),
        (Role::Docs, &["docs", "documentation", "documented", "readme", "guide", "changelog"]),
        (Role::Example, &["example", "examples"]),
    ];
    roles
        .into_iter()
        .find(|(_, nouns)| words.len() <= MAX_REQUEST_TERMS && asks_for(nouns))
        .map(|(role, _)| role)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms_of(text: &str) -> Vec<String> {
        Question::parse(text).unwrap().terms.into_iter().map(|term| term.text).collect()
    }

    #[test]
    fn filler_and_templates_are_dropped() {
        assert_eq!(
            terms_of("How is the token checked?\n<!-- describe your problem -->"),
            ["token", "check"]
        );
    }

    #[test]
    fn a_question_of_only_filler_keeps_it() {
        assert_eq!(terms_of("is not"), ["is", "not"]);
    }

    #[test]
    fn only_a_request_for_tests_wants_tests() {
        let wanted = |text| Question::parse(text).unwrap().wanted_role;
        assert_eq!(wanted("tests for the cart"), Some(Role::Test));
        assert_eq!(wanted("where is the cart documented?"), Some(Role::Docs));
        assert_eq!(wanted("the test client drops cookies"), None);
    }
}
