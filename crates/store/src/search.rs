//! The full-text index.

use std::fmt::Write;

use graphflow_graph::FileId;
use graphflow_text::TermSequence;

use crate::files::blob;
use crate::{Error, Result, Store};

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
    pub(crate) tokens: String,
    pub(crate) body_count: u32,
    pub(crate) name_count: u32,
}

impl FromIterator<(String, TermCounts)> for Terms {
    fn from_iter<I: IntoIterator<Item = (String, TermCounts)>>(counted: I) -> Self {
        let mut terms = Terms::default();
        for (term, TermCounts { body, names, path }) in counted {
            _ = write!(terms.tokens, "{term}:{body}:{names}:{path} ");
            terms.body_count += body;
            terms.name_count += names;
        }
        terms
    }
}

impl Store {
    /// The files that hold `term`. It is a bound value, so no text is ever read as FTS5 syntax.
    pub fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        let sql = "SELECT doc, term FROM postings WHERE term >= ?1 || ':' AND term <= ?1 || ';'";
        self.rows(sql, [term], |row| {
            let counts = row.get_ref(1)?.as_str().ok().and_then(|token| {
                let mut numbers = token.split(':').skip(1).map(|number| number.parse().ok());
                Some(TermCounts {
                    body: numbers.next()??,
                    names: numbers.next()??,
                    path: numbers.next()??,
                })
            });
            let counts = counts.ok_or_else(|| Error::Damaged("a posting has no counts".into()))?;
            Ok(Posting { file: FileId(row.get(0)?), counts })
        })
    }

    pub fn term_sequence(&self, file: FileId) -> Result<TermSequence> {
        let found = self.rows("SELECT terms FROM sequences WHERE file = ?", [file.0], |row| {
            Store::decode(blob(row, 0)?)
        })?;
        Ok(found.into_iter().next().unwrap_or_default())
    }
}
