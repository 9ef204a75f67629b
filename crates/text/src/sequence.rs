//! A file's terms in order, as hashes: enough to score any span or phrase without its text.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Part, ProseReader, for_each_term};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TermHash([u8; 4]);

impl TermHash {
    pub fn of(term: &str) -> Self {
        TermHash((xxhash_rust::xxh3::xxh3_64(term.as_bytes()) as u32).to_le_bytes())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TermSequence {
    vocabulary: Vec<TermHash>,
    /// Twice the index in `vocabulary`, plus 1 for [`Part::Whole`].
    codes: Vec<u32>,
    /// For each line, twice its number of terms, plus 1 if it is prose.
    lines: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'s> {
    /// Whether it is a comment or a docstring.
    pub is_prose: bool,
    codes: &'s [u32],
}

impl Line<'_> {
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = Token> {
        self.codes.iter().map(|&code| Token {
            term: code as usize / 2,
            part: if code % 2 == 1 { Part::Whole } else { Part::Word },
        })
    }
}

/// One occurrence of a term.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token {
    /// An index in [`TermSequence::vocabulary`].
    pub term: usize,
    pub part: Part,
}

impl TermSequence {
    /// Splits `text`, and also returns how often each term occurs.
    pub fn of(text: &str) -> (Self, Vec<(String, u32)>) {
        let mut sequence = TermSequence::default();
        let mut counts: Vec<(String, u32)> = Vec::new();
        let mut indexes: FxHashMap<TermHash, usize> = FxHashMap::default();
        let mut reader = ProseReader::default();
        for line in text.lines() {
            let before = sequence.codes.len();
            for_each_term(line, |term, part| {
                let hash = TermHash::of(term);
                let index = *indexes.entry(hash).or_insert_with(|| {
                    sequence.vocabulary.push(hash);
                    counts.push((term.to_owned(), 0));
                    counts.len() - 1
                });
                counts[index].1 += 1;
                sequence.codes.push(2 * index as u32 + u32::from(part == Part::Whole));
            });
            let count = (sequence.codes.len() - before) as u32;
            sequence.lines.push(2 * count + u32::from(reader.is_prose(line)));
        }
        (sequence, counts)
    }

    pub fn term_count(&self) -> usize {
        self.codes.len()
    }

    pub fn vocabulary(&self) -> &[TermHash] {
        &self.vocabulary
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut rest = &self.codes[..];
        self.lines.iter().map_while(move |&line| {
            Some(Line { is_prose: line % 2 == 1, codes: rest.split_off(..line as usize / 2)? })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_keep_their_order_and_lines() {
        let (sequence, counts) = TermSequence::of("# cart\n\ncart_total");
        let words = |line: &Line| line.tokens().map(|token| &*counts[token.term].0).collect();
        let lines: Vec<(bool, Vec<&str>)> =
            sequence.lines().map(|line| (line.is_prose, words(&line))).collect();
        assert_eq!(
            lines,
            [(true, vec!["cart"]), (false, vec![]), (false, vec!["cart", "total", "carttot"])]
        );
        assert_eq!(counts[0].1, 2);
    }
}
