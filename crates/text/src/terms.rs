//! Splits code and prose into the terms that both the index and questions are made of.

use std::cell::RefCell;
use std::rc::Rc;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::TermKey;

/// Longer words are hashes or encoded data, which nobody searches for.
const MAX_WORD_BYTES: usize = 80;
const MAX_CACHED_WORDS: usize = 100_000;
/// The last letters of all that the stemmer takes off or changes.
const SUFFIX_ENDS: [char; 12] = ['s', 'e', 'd', 't', 'r', 'n', 'g', 'l', 'y', 'i', 'c', 'm'];

/// How a term relates to the word that it came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// A plain word, or one word of an identifier.
    Word,
    /// All the words of an identifier, run together: `getqueryset`.
    Whole,
}

/// A term, as one word gives it.
pub(crate) struct Piece {
    pub term: Rc<str>,
    pub key: TermKey,
    pub part: Part,
}

/// Code repeats its words, and their words still more. Stemming is most of the cost of splitting.
#[derive(Default)]
pub(crate) struct Splitter {
    words: FxHashMap<Box<str>, Box<[Piece]>>,
    stems: Stems,
}

/// By the word in lower case.
type Stems = FxHashMap<Box<str>, Rc<str>>;

thread_local! {
    pub(crate) static SPLITTER: RefCell<Splitter> = RefCell::default();
}

impl Splitter {
    pub fn for_each_piece(&mut self, text: &str, mut emit: impl FnMut(&Piece)) {
        if self.words.len() > MAX_CACHED_WORDS {
            *self = Splitter::default();
        }
        for word in Words(text).filter(|word| word.len() > 1) {
            match self.words.get(word) {
                Some(pieces) => pieces.iter().for_each(&mut emit),
                None => {
                    let pieces = split_word(word, &mut self.stems);
                    pieces.iter().for_each(&mut emit);
                    self.words.insert(word.into(), pieces);
                }
            }
        }
    }
}

/// The runs of letters, digits and `_` in a text.
struct Words<'t>(&'t str);

impl<'t> Iterator for Words<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        let rest = &self.0[run_length(self.0, false)..];
        let word;
        (word, self.0) = rest.split_at(run_length(rest, true));
        Some(word).filter(|word| !word.is_empty())
    }
}

/// How many bytes at the start of `text` are those of a word, or of none. ASCII needs no decoding.
fn run_length(text: &str, of_word: bool) -> usize {
    static IS_WORD: [Option<bool>; 256] = {
        let (mut table, mut byte) = ([None; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = Some(byte.is_ascii_alphanumeric() || byte == b'_');
            byte += 1;
        }
        table
    };
    let class = |byte: u8| IS_WORD[usize::from(byte)];
    let Some(end) = text.bytes().position(|byte| class(byte) != Some(of_word)) else {
        return text.len();
    };
    match class(text.as_bytes()[end]) {
        Some(_) => end,
        None => {
            text[end..].find(|c| is_word_char(c) != of_word).map_or(text.len(), |more| end + more)
        }
    }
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
    SPLITTER.with_borrow_mut(|splitter| {
        splitter.for_each_piece(text, |piece| emit(&piece.term, piece.part))
    });
}

/// As [`for_each_term`], with their keys.
pub fn for_each_key(text: &str, mut emit: impl FnMut(TermKey)) {
    SPLITTER.with_borrow_mut(|splitter| splitter.for_each_piece(text, |piece| emit(piece.key)));
}

/// Empties this thread's cache.
pub fn forget_words() {
    SPLITTER.take();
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

fn split_word(word: &str, stems: &mut Stems) -> Box<[Piece]> {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let letters: Vec<char> = if word.is_ascii() {
        word.chars().collect()
    } else {
        word.nfkd().filter(|c| !is_accent(c)).nfc().filter(|&c| is_word_char(c)).collect()
    };
    let mut split = Vec::new();
    let mut push = |term: Rc<str>, part| split.push(Piece { key: TermKey::of(&term), term, part });
    for run in letters.chunk_by(|&a, &b| is_cjk(a) == is_cjk(b)) {
        if is_cjk(run[0]) {
            let pairs = run.windows(run.len().min(2));
            pairs.for_each(|pair| push(String::from_iter(pair).into(), Part::Word));
        } else if run.len() <= MAX_WORD_BYTES {
            split_identifier(run, stems, &mut push);
        }
    }
    split.into()
}

fn split_identifier(letters: &[char], stems: &mut Stems, mut emit: impl FnMut(Rc<str>, Part)) {
    let (stemmer, mut lower) =
        (Stemmer::create(Algorithm::English), String::with_capacity(letters.len()));
    let mut push = |letters: &[char], part| {
        lower.clear();
        for &c in letters.iter().filter(|&&c| c != '_') {
            if c.is_ascii() {
                lower.push(c.to_ascii_lowercase())
            } else {
                lower.extend(c.to_lowercase())
            }
        }
        if lower.len() < 2 || (lower.len() > 5 && lower.bytes().all(|byte| byte.is_ascii_digit())) {
            return;
        }
        let stem = || Rc::from(stemmer.stem(&lower));
        let term = match stems.get(&*lower) {
            Some(known) => known.clone(),
            None if !lower.ends_with(SUFFIX_ENDS) => Rc::from(&*lower),
            None if part == Part::Whole => stem(),
            None => stems.entry((*lower).into()).or_insert_with(stem).clone(),
        };
        emit(term, part);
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
    fn a_word_with_no_suffix_s_last_letter_is_its_own_stem() {
        let (stemmer, letters) = (Stemmer::create(Algorithm::English), || 'a'..='z');
        for last in letters().chain(['1', 'é']).filter(|last| !SUFFIX_ENDS.contains(last)) {
            for (a, b) in letters().flat_map(|a| letters().map(move |b| (a, b))) {
                let word = format!("relay{a}{b}{last}");
                assert_eq!(stemmer.stem(&word), word);
            }
        }
    }

    #[test]
    fn chinese_splits_into_pairs() {
        check("计算总价", "计算 算总 总价");
        check("get价", "get 价");
    }
}
