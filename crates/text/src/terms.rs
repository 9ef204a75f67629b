//! Splits code and prose into the terms that both the index and questions are made of.

use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are hashes or encoded data, which nobody searches for.
const MAX_WORD_BYTES: usize = 80;
const MAX_CACHED_WORDS: usize = 100_000;

/// How a term relates to the word that it came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// A plain word, or one word of an identifier.
    Word,
    /// All the words of an identifier, run together: `getqueryset`.
    Whole,
}

type Split = Box<[(Box<str>, Part)]>;

thread_local! {
    // Code repeats its words, and stemming is most of the cost of splitting.
    static SPLITS: RefCell<FxHashMap<Box<str>, Split>> = RefCell::default();
}

/// The terms of `text`, in order.
pub fn terms(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for_each_term(text, |term, _| found.push(term.to_owned()));
    found
}

/// Calls `emit` with each term of `text`, in order: lower case, stemmed and without accents.
/// Terms hold only letters and digits. `emit` must not split text itself.
pub fn for_each_term(text: &str, mut emit: impl FnMut(&str, Part)) {
    SPLITS.with_borrow_mut(|splits| {
        if splits.len() > MAX_CACHED_WORDS {
            splits.clear();
        }
        for word in text.split(|c: char| !is_word_char(c)).filter(|word| word.len() > 1) {
            let mut emit_all = |split: &Split| split.iter().for_each(|(t, part)| emit(t, *part));
            match splits.get(word) {
                Some(split) => emit_all(split),
                None => emit_all(splits.entry(word.into()).or_insert(split_word(word))),
            }
        }
    });
}

/// The words of `text` in lower case, with identifiers split but nothing stemmed.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in text.split(|c: char| !is_word_char(c)).filter(|word| word.len() <= MAX_WORD_BYTES) {
        for_each_word(&Vec::from_iter(word.chars()), |letters| {
            words.push(String::from_iter(letters).to_lowercase())
        });
    }
    words
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || (!c.is_ascii() && is_combining_mark(c))
}

/// Scripts that put no spaces between words, or attach particles to them.
pub fn is_cjk(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
        || matches!(c, '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3134f}')
}

fn split_word(word: &str) -> Split {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let letters: Vec<char> = if word.is_ascii() {
        word.chars().collect()
    } else {
        word.nfkd().filter(|c| !is_accent(c)).nfc().filter(|&c| is_word_char(c)).collect()
    };
    let mut split = Vec::new();
    for run in letters.chunk_by(|&a, &b| is_cjk(a) == is_cjk(b)) {
        if is_cjk(run[0]) {
            let pairs = run.windows(run.len().min(2));
            split.extend(pairs.map(|pair| (String::from_iter(pair).into(), Part::Word)));
        } else if run.len() <= MAX_WORD_BYTES {
            split_identifier(run, &mut split);
        }
    }
    split.into()
}

fn split_identifier(letters: &[char], split: &mut Vec<(Box<str>, Part)>) {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut push = |letters: &[char], part| {
        let lower: String = letters.iter().flat_map(|c| c.to_lowercase()).collect();
        let lower = lower.replace('_', "");
        let is_data = lower.len() > 5 && lower.bytes().all(|byte| byte.is_ascii_digit());
        if lower.len() > 1 && !is_data {
            split.push((stemmer.stem(&lower).into(), part));
        }
    };
    let mut word_count = 0;
    for_each_word(letters, |word| {
        push(word, Part::Word);
        word_count += 1;
    });
    if word_count > 1 {
        push(letters, Part::Whole);
    }
}

fn for_each_word(identifier: &[char], mut emit: impl FnMut(&[char])) {
    for piece in identifier.split(|&c| c == '_').filter(|piece| !piece.is_empty()) {
        let mut start = 0;
        for end in (1..=piece.len()).filter(|&at| at == piece.len() || starts_word(piece, at)) {
            emit(&piece[start..end]);
            start = end;
        }
    }
}

/// Whether a new word starts at `at`: `parse|HTTP|Header|2`, but `URLs` is one word.
fn starts_word(piece: &[char], at: usize) -> bool {
    let (before, here) = (piece[at - 1], piece[at]);
    let leads_lower_case = match piece[at + 1..] {
        [] | ['s'] => false,
        [next, ..] => next.is_lowercase(),
    };
    before.is_numeric() != here.is_numeric()
        || (here.is_uppercase() && (!before.is_uppercase() || leads_lower_case))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &str) {
        assert_eq!(terms(text).join(" "), expected);
    }

    #[test]
    fn identifiers_split_in_every_case_style() {
        check("parseHTTPHeader", "pars http header parsehttphead");
        check("_check_token", "check token checktoken");
        check("CHECK_TOKEN", "check token checktoken");
        check("URLs utf8", "url utf utf8");
    }

    #[test]
    fn punctuation_is_never_part_of_a_term() {
        check(r#"it's "a::bc" x-yz NOT why?"#, "it bc yz not whi");
    }

    #[test]
    fn accents_fold_in_both_normal_forms() {
        check("résumé re\u{301}sume\u{301} resume", "resum resum resum");
    }

    #[test]
    fn chinese_splits_into_pairs() {
        check("计算总价", "计算 算总 总价");
        check("get价", "get 价");
    }
}
