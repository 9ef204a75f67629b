//! Ways of working that recur and succeed. Add fields with defaults; rename and remove none.

use graphflow_scheduler::Milliseconds;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::{Memory, Result};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Skill {
    pub id: String,
    pub name: String,
    /// A model's words for it.
    pub description: Option<String>,
    /// It is for goals of this kind that have any of these search terms.
    pub kind: String,
    pub terms: Vec<String>,
    /// In the order in which they are changed. A `*` stands for a new file's name.
    pub files: Vec<String>,
    /// The ids of the skills that it combines.
    pub parts: Vec<String>,
    /// From 0 to 1: the chance that such a goal succeeds by changing these files.
    pub score: f64,
    pub uses: usize,
    pub successes: usize,
    pub last_outcome: Use,
    pub updated_at: Milliseconds,
    /// Newest first.
    pub evidence: Vec<Evidence>,
    /// Why it is no longer a hint.
    pub retired: Option<String>,
    /// From GraphFlow 1.0, which kept only a name and a score on its own scale.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Evidence {
    pub run_id: String,
    pub task: String,
    pub outcome: Use,
}

/// How a goal went that a skill is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Use {
    #[default]
    Pass,
    Fail,
    /// It succeeded without some of the skill's files.
    Bypassed,
}

impl Memory {
    /// Best first, and the retired last.
    pub fn skills(&self, with_retired: bool) -> Result<Vec<Skill>> {
        let sql = "SELECT skill FROM skills WHERE scope = ? AND is_retired <= ? ORDER BY rowid";
        let read = |row: &rusqlite::Row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?);
        self.db
            .prepare_cached(sql)?
            .query_and_then(params![self.scope(), with_retired], read)?
            .collect()
    }

    pub fn replace_skills(&self, skills: &[Skill]) -> Result<()> {
        self.atomically(|| {
            self.db.execute("DELETE FROM skills WHERE scope = ?", [self.scope()])?;
            for skill in skills {
                let row = params![
                    self.scope(),
                    skill.id,
                    skill.retired.is_some(),
                    serde_json::to_string(skill)?
                ];
                self.db.execute("INSERT INTO skills VALUES (?, ?, ?, ?)", row)?;
            }
            Ok(())
        })
    }
}
