//! A file's terms in order, as hashes: enough to score any span or phrase without its text.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::terms::SPLITTER;
use crate::{Part, ProseReader};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TermHash([u8; 4]);

impl TermHash {
    pub fn of(term: &str) -> Self {
        TermKey::of(term).hash()
    }
}

/// Stands for a term among all those of a project, where a [`TermHash`] does so within a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TermKey(pub u64);

impl TermKey {
    pub fn of(term: &str) -> Self {
        TermKey(xxhash_rust::xxh3::xxh3_64(term.as_bytes()))
    }

    fn hash(self) -> TermHash {
        TermHash((self.0 as u32).to_le_bytes())
    }
}

#[derive(Default)]
pub struct Counted {
    pub count: u32,
    /// In the vocabulary.
    index: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TermSequence {
    vocabulary: Vec<TermHash>,
    /// Twice the index in `vocabulary`, plus 1 for [`Part::Whole`].
    #[serde(serialize_with = "write_codes", deserialize_with = "read_codes")]
    codes: Vec<u32>,
    /// For each line, twice its number of terms, plus 1 if it is prose.
    lines: Vec<u32>,
}

/// A term's first use always has the next index, so that is written as 0 and the others as one more.
fn write_codes<S: Serializer>(codes: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
    let mut next = 0;
    serializer.collect_seq(codes.iter().map(|&code| match code / 2 == next {
        true => {
            next += 1;
            code % 2
        }
        false => code + 2,
    }))
}

fn read_codes<'d, D: Deserializer<'d>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
    let (mut codes, mut next) = (Vec::<u32>::deserialize(deserializer)?, 0);
    for code in &mut codes {
        let is_new = *code < 2;
        *code = if is_new { *code + 2 * next } else { *code - 2 };
        next += u32::from(is_new);
    }
    Ok(codes)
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
    pub fn of(text: &str) -> (Self, FxHashMap<TermKey, Counted>) {
        let (mut sequence, mut reader) = (TermSequence::default(), ProseReader::default());
        // Source has about a new term in each hundred bytes.
        let mut counts =
            FxHashMap::with_capacity_and_hasher(text.len().min(1 << 16) / 64, Default::default());
        SPLITTER.with_borrow_mut(|splitter| {
            for line in crate::lines(text) {
                let before = sequence.codes.len();
                splitter.for_each_piece(line, |piece| {
                    let counted = counts.entry(piece.key).or_insert_with(|| {
                        sequence.vocabulary.push(piece.key.hash());
                        Counted { count: 0, index: sequence.vocabulary.len() as u32 - 1 }
                    });
                    counted.count += 1;
                    sequence.codes.push(2 * counted.index + u32::from(piece.part == Part::Whole));
                });
                let count = (sequence.codes.len() - before) as u32;
                sequence.lines.push(2 * count + u32::from(reader.is_prose(line)));
            }
        });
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
        let hashes =
            |line: &Line| line.tokens().map(|token| sequence.vocabulary[token.term]).collect();
        let lines: Vec<(bool, Vec<_>)> =
            sequence.lines().map(|line| (line.is_prose, hashes(&line))).collect();
        let [cart, total, whole] = ["cart", "total", "carttot"].map(TermHash::of);
        assert_eq!(lines, [(true, vec![cart]), (false, vec![]), (false, vec![cart, total, whole])]);
        assert_eq!(counts[&TermKey::of("cart")].count, 2);
    }
}
