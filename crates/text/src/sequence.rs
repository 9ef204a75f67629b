//! A file's terms in order, as hashes: enough to score any span or phrase without its text.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Part, for_each_term};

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
    /// 0 ends a line. Otherwise twice the 1-based index in `vocabulary`, plus 1 for [`Part::Whole`].
    codes: Vec<u32>,
}

/// One occurrence of a term.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token {
    /// An index in [`TermSequence::vocabulary`].
    pub term: usize,
    pub part: Part,
    pub line: u32,
}

impl TermSequence {
    /// Splits `text`, and also returns how often each term occurs.
    pub fn of(text: &str) -> (Self, Vec<(String, u32)>) {
        let mut sequence = TermSequence::default();
        let mut counts: Vec<(String, u32)> = Vec::new();
        let mut indexes: FxHashMap<TermHash, usize> = FxHashMap::default();
        for line in text.lines() {
            for_each_term(line, |term, part| {
                let hash = TermHash::of(term);
                let index = *indexes.entry(hash).or_insert_with(|| {
                    sequence.vocabulary.push(hash);
                    counts.push((term.to_owned(), 0));
                    counts.len() - 1
                });
                counts[index].1 += 1;
                sequence.codes.push(2 * (index as u32 + 1) + u32::from(part == Part::Whole));
            });
            sequence.codes.push(0);
        }
        (sequence, counts)
    }

    pub fn vocabulary(&self) -> &[TermHash] {
        &self.vocabulary
    }

    pub fn tokens(&self) -> impl Iterator<Item = Token> {
        let mut line = 1;
        self.codes.iter().filter_map(move |&code| {
            line += u32::from(code == 0);
            let part = if code % 2 == 1 { Part::Whole } else { Part::Word };
            Some(Token { term: (code as usize / 2).checked_sub(1)?, part, line })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_keep_their_order_and_lines() {
        let (sequence, counts) = TermSequence::of("cart\n\ncart_total");
        let tokens: Vec<_> =
            sequence.tokens().map(|token| (counts[token.term].0.as_str(), token.line)).collect();
        assert_eq!(tokens, [("cart", 1), ("cart", 3), ("total", 3), ("carttot", 3)]);
        assert_eq!(counts[0].1, 2);
    }
}
