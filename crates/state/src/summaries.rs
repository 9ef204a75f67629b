//! What models wrote about code, by the content that they were shown.

use rusqlite::{OptionalExtension, params};

use crate::{Memory, Result, any_of, now};

const MAX_CHARS: usize = 500;

pub struct Summary {
    /// Empty if the model's reply was of no use.
    pub text: String,
    pub model: String,
}

pub struct Found {
    pub key: i64,
    pub name: String,
    pub qualified_name: String,
    pub text: String,
    /// BM25; higher is better.
    pub score: f64,
}

/// A project without git can come with this file, and no line in it may pass for source.
fn cleaned(text: &str) -> String {
    graphflow_text::one_line(text, MAX_CHARS)
}

impl Memory {
    pub fn has_summaries(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT * FROM summaries WHERE name != '' AND text != '')";
        Ok(self.db.query_row(sql, [], |row| row.get(0))?)
    }

    pub fn summary(&self, key: i64) -> Result<Option<Summary>> {
        let mut select =
            self.db.prepare_cached("SELECT text, model FROM summaries WHERE key = ?")?;
        Ok(select
            .query_row([key], |row| {
                Ok(Summary { text: cleaned(&row.get::<_, String>(0)?), model: row.get(1)? })
            })
            .optional()?)
    }

    /// One with no `name` is never found by its words. An empty one replaces none that says something.
    pub fn keep_summary(
        &self,
        key: i64,
        [name, qualified_name]: [&str; 2],
        summary: &Summary,
    ) -> Result<()> {
        let (write, Summary { text, model }) = (self.write()?, summary);
        let verb = if text.is_empty() { "IGNORE" } else { "REPLACE" };
        write.execute(
            &format!("INSERT OR {verb} INTO summaries VALUES (?, ?, ?, ?, ?, ?)"),
            params![key, name, qualified_name, text, model, now()],
        )?;
        if !name.is_empty() && !text.is_empty() {
            write.execute(
                "INSERT OR REPLACE INTO summary_terms (rowid, terms) VALUES (?, ?)",
                params![key, graphflow_text::terms(text).join(" ")],
            )?;
        }
        Ok(write.commit()?)
    }

    /// Best first. The code that they describe may have changed or gone.
    pub fn summaries_with(&self, terms: &[&str], limit: usize) -> Result<Vec<Found>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let mut select = self.db.prepare_cached(
            "SELECT key, name, qualified_name, text, -rank FROM summary_terms JOIN summaries ON key = summary_terms.rowid
             WHERE summary_terms MATCH ? ORDER BY rank, key LIMIT ?",
        )?;
        let found = select.query_map(params![any_of(terms), limit], |row| {
            let (key, name, qualified_name, text, score): (_, _, _, String, _) = row.try_into()?;
            Ok(Found { key, name, qualified_name, text: cleaned(&text), score })
        })?;
        Ok(found.collect::<rusqlite::Result<_>>()?)
    }
}
