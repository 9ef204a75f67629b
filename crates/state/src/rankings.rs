//! The learned changes to ranking, each of which can be undone.

use graphflow_scheduler::Milliseconds;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::{Memory, Result, now};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tuning {
    /// Times history's usual weight.
    pub history: f64,
    /// The weight of the files that similar episodes changed.
    pub episodes: f64,
    /// Later episodes have not been replayed, and do not count.
    pub last_episode: i64,
}

impl Default for Tuning {
    fn default() -> Self {
        Tuning { history: 1.0, episodes: 0.0, last_episode: 0 }
    }
}

pub struct Adoption {
    pub time: Milliseconds,
    pub is_undone: bool,
}

impl Memory {
    pub fn tuning(&self) -> Result<Tuning> {
        let sql =
            "SELECT tuning FROM rankings WHERE scope = ? AND NOT is_undone ORDER BY number DESC";
        let text: Option<String> =
            self.db.query_row(sql, [self.scope()], |row| row.get(0)).optional()?;
        Ok(text.map(|text| serde_json::from_str(&text)).transpose()?.unwrap_or_default())
    }

    pub fn last_adoption(&self) -> Result<Option<Adoption>> {
        let sql = "SELECT time, is_undone FROM rankings WHERE scope = ? ORDER BY number DESC";
        let read = |row: &rusqlite::Row| Ok(Adoption { time: row.get(0)?, is_undone: row.get(1)? });
        Ok(self.db.query_row(sql, [self.scope()], read).optional()?)
    }

    pub fn adopt(&self, tuning: &Tuning) -> Result<()> {
        let sql = "INSERT INTO rankings (scope, time, tuning, is_undone) VALUES (?, ?, ?, FALSE)";
        self.db.execute(sql, params![self.scope(), now(), serde_json::to_string(tuning)?])?;
        Ok(())
    }

    /// Returns whether there was anything to undo.
    pub fn undo_tuning(&self) -> Result<bool> {
        let sql = "UPDATE rankings SET is_undone = TRUE
            WHERE number = (SELECT max(number) FROM rankings WHERE scope = ? AND NOT is_undone)";
        Ok(self.db.execute(sql, [self.scope()])? > 0)
    }
}
