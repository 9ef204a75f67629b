//! The full-text index.

use graphflow_graph::FileId;
use graphflow_text::{TermKey, TermSequence};

use crate::encoding::pack;
use crate::files::blob;
use crate::schema::Part;
use crate::{Density, Result, Store};

/// Questions read many sequences, and small ones shrink little.
const MAX_PLAIN_SEQUENCE_BYTES: usize = 8 << 10;

/// How often a term is in a file's text, in its symbols' names and in its path.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TermCounts {
    pub body: u32,
    pub names: u32,
    pub path: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct Posting {
    pub file: FileId,
    pub counts: TermCounts,
}

/// One file's terms, ready to be stored.
#[derive(Default)]
pub struct Terms {
    /// Each term's key, and its counts as one number.
    pub(crate) entries: Vec<(u64, u64)>,
    pub(crate) body_count: u32,
    pub(crate) name_count: u32,
}

impl TermCounts {
    /// No file is large enough to fill a field. The usual count comes last, so the number is small.
    fn packed(self) -> u64 {
        u64::from(self.path) << 48 | u64::from(self.names) << 24 | u64::from(self.body)
    }

    fn of(packed: u64) -> TermCounts {
        let [body, names, path] = [0, 24, 48].map(|shift| (packed >> shift) as u32 % (1 << 24));
        TermCounts { body, names, path }
    }
}

impl FromIterator<(TermKey, TermCounts)> for Terms {
    fn from_iter<I: IntoIterator<Item = (TermKey, TermCounts)>>(counted: I) -> Self {
        let mut terms = Terms::default();
        for (key, counts) in counted {
            terms.entries.push((key.0, counts.packed()));
            terms.body_count += counts.body;
            terms.name_count += counts.names;
        }
        terms
    }
}

impl Store {
    /// The files that hold `term`.
    pub fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        let mut postings = Vec::new();
        self.find_keys(Part::Content, [TermKey::of(term).0], |file, packed| {
            postings.push(Posting { file, counts: TermCounts::of(packed) })
        })?;
        Ok(postings)
    }

    pub fn encode_sequence(sequence: &TermSequence, density: Density) -> Vec<u8> {
        let bytes = Store::encode(sequence);
        let is_large = density == Density::Tight || bytes.len() > MAX_PLAIN_SEQUENCE_BYTES;
        pack(bytes, is_large)
    }

    pub fn term_sequence(&self, file: FileId) -> Result<TermSequence> {
        let sql = "SELECT terms FROM sequences WHERE file = ?";
        let found = self.rows_of((Part::Content, file), sql, [file.0], |row| {
            Store::decompress(blob(row, 0)?)
        })?;
        Ok(found.into_iter().next().unwrap_or_default())
    }
}
