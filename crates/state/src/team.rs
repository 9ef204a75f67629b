//! The nodes and edges that a team's clients have sent to this store.

use rusqlite::params;

use crate::{Memory, Result};

impl Memory {
    /// Each is an id, its searchable text and its JSON.
    pub fn keep_team_nodes(&self, nodes: &[[String; 3]]) -> Result<()> {
        self.atomically(|| {
            let mut insert =
                self.db.prepare("INSERT OR REPLACE INTO team_nodes VALUES (?, ?, ?, ?)")?;
            nodes.iter().try_for_each(|[id, content, node]| {
                Ok(insert.execute([self.scope(), id, content, node]).map(drop)?)
            })
        })
    }

    /// Each is a source, a target and a relation.
    pub fn keep_team_edges(&self, edges: &[[String; 3]]) -> Result<()> {
        self.atomically(|| {
            let mut insert =
                self.db.prepare("INSERT OR IGNORE INTO team_edges VALUES (?, ?, ?, ?)")?;
            edges.iter().try_for_each(|[from, to, relation]| {
                Ok(insert.execute([self.scope(), from, to, relation]).map(drop)?)
            })
        })
    }

    pub fn team_node(&self, id: &str) -> Result<Option<String>> {
        let mut select =
            self.db.prepare_cached("SELECT node FROM team_nodes WHERE scope = ? AND id = ?")?;
        Ok(select.query_map([self.scope(), id], |row| row.get(0))?.next().transpose()?)
    }

    /// `word` is in lower case.
    pub fn team_nodes_with(&self, word: &str, limit: usize) -> Result<Vec<String>> {
        let mut select = self.db.prepare_cached(
            "SELECT id FROM team_nodes WHERE scope = ? AND instr(content, ?) LIMIT ?",
        )?;
        Ok(select
            .query_map(params![self.scope(), word, limit], |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?)
    }

    /// The other end of each edge from `id`, or else to it, and its relation.
    pub fn team_neighbours(&self, id: &str, is_outgoing: bool) -> Result<Vec<(String, String)>> {
        let mut select = self.db.prepare_cached(match is_outgoing {
            true => "SELECT target, relation FROM team_edges WHERE scope = ? AND source = ?",
            false => "SELECT source, relation FROM team_edges WHERE scope = ? AND target = ?",
        })?;
        Ok(select
            .query_map([self.scope(), id], |row| row.try_into())?
            .collect::<rusqlite::Result<_>>()?)
    }
}
