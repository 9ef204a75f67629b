//! What agents found worth knowing for later work.

use rusqlite::params;

use crate::{Memory, Result, now};

pub struct Lesson<'l> {
    pub text: &'l str,
    pub run: Option<&'l str>,
    pub step: Option<&'l str>,
    pub paths: &'l [String],
}

impl Memory {
    pub fn add_lesson(&self, Lesson { text, run, step, paths }: &Lesson) -> Result<()> {
        let sql = "INSERT INTO lessons (time, text, run, step, paths) VALUES (?, ?, ?, ?, ?)";
        self.db.execute(sql, params![now(), text, run, step, serde_json::to_string(paths)?])?;
        Ok(())
    }

    /// The latest lessons about any of `paths`.
    pub fn lessons_about(&self, paths: &[String], limit: usize) -> Result<Vec<String>> {
        let mut select = self.db.prepare_cached(
            "SELECT text FROM lessons, json_each(paths) WHERE value IN (SELECT value FROM json_each(?))
             GROUP BY text ORDER BY max(number) DESC LIMIT ?",
        )?;
        let texts =
            select.query_map(params![serde_json::to_string(paths)?, limit], |row| row.get(0))?;
        Ok(texts.collect::<rusqlite::Result<_>>()?)
    }
}
