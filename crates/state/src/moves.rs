//! Keeps what was stored when a project moves, or gets a repository of its own.

use std::path::Path;
use std::time::Duration;

use rusqlite::{OptionalExtension, named_params};

use crate::{Memory, Result};

/// They copy one checkout from the attached file `old`. Row numbers go on from the highest here.
const COPIES: [&str; 12] = [
    "INSERT INTO events SELECT NULL, run, time, event FROM old.events WHERE run IN
       (SELECT id FROM old.runs WHERE checkout = :old_checkout EXCEPT SELECT id FROM main.runs)
     ORDER BY number",
    "INSERT OR IGNORE INTO baselines SELECT * FROM old.baselines
     WHERE run IN (SELECT id FROM old.runs WHERE checkout = :old_checkout)",
    "INSERT OR IGNORE INTO runs SELECT NULL, id, iif(checkout = :old_checkout, :checkout, checkout), summary
     FROM old.runs WHERE checkout = :old_checkout OR id IN (SELECT run FROM old.episodes WHERE scope = :old_scope)
     ORDER BY number",
    // A ranking counts episodes by their numbers, so it holds only where those stay.
    "INSERT INTO rankings SELECT NULL, :scope, time, tuning, is_undone FROM old.rankings
     WHERE scope = :old_scope AND :last_episode = 0 ORDER BY number",
    "INSERT OR IGNORE INTO episodes SELECT number + :last_episode, run, :scope, episode FROM old.episodes
     WHERE scope = :old_scope",
    "INSERT INTO episode_terms (rowid, terms) SELECT rowid + :last_episode, terms FROM old.episode_terms
     WHERE rowid + :last_episode IN (SELECT number FROM main.episodes)",
    "INSERT OR IGNORE INTO skills SELECT :scope, id, is_retired, skill FROM old.skills WHERE scope = :old_scope",
    "INSERT OR IGNORE INTO remembered SELECT :scope, workflow, channels FROM old.remembered
     WHERE scope = :old_scope",
    "INSERT INTO summary_terms (rowid, terms) SELECT rowid, terms FROM old.summary_terms
     WHERE rowid NOT IN (SELECT key FROM main.summaries)",
    "INSERT OR IGNORE INTO summaries SELECT * FROM old.summaries",
    "INSERT OR IGNORE INTO team_nodes SELECT :scope, id, content, node FROM old.team_nodes WHERE scope = :old_scope",
"INSERT OR IGNORE INTO team_edges SELECT :scope, source, target, relation FROM old.team_edges
     WHERE scope = :old_scope",
];

impl Memory {
    pub(crate) fn follow_alias(&mut self) -> Result<()> {
        let sql = "SELECT scope FROM scope_aliases WHERE alias = ?";
        let scope = self.db.query_row(sql, [self.scope()], |row| row.get::<_, String>(0));
        if let (Some(scope), Some((worktree, _))) =
            (scope.optional()?, self.checkout.split_once(':'))
        {
            self.checkout = format!("{worktree}:{scope}");
        }
        Ok(())
    }

    /// The folders of the repository that have lessons or runs, unless this one has any itself.
    /// Each comes with its scope.
    pub fn other_folders_if_empty(&self) -> Result<Vec<(String, String)>> {
        let mut own = self.db.prepare_cached(
            "SELECT 1 FROM lessons WHERE scope = ? UNION ALL SELECT 1 FROM runs WHERE checkout = ?",
        )?;
        if own.exists([self.scope(), &self.checkout])? {
            return Ok(Vec::new());
        }
        let mut select = self.db.prepare_cached(
            "SELECT scope, scope FROM lessons WHERE scope NOT NULL UNION SELECT alias, scope FROM scope_aliases
             UNION SELECT substr(checkout, instr(checkout, ':') + 1), substr(checkout, instr(checkout, ':') + 1)
               FROM runs WHERE instr(checkout, ':')",
        )?;
        Ok(select.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
    }

    /// The files that the lessons of `scope` are about.
    pub fn lesson_paths(&self, scope: &str) -> Result<Vec<String>> {
        let mut select = self.db.prepare(
            "SELECT DISTINCT value ->> 'path' FROM lessons, json_each(about) WHERE scope = ?",
        )?;
        Ok(select.query_map([scope], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// From now on this folder shares `scope`, so branches on either side of a move see the same.
    pub fn adopt_scope(&mut self, scope: &str) -> Result<()> {
        self.db
            .execute("INSERT OR IGNORE INTO scope_aliases VALUES (?, ?)", [self.scope(), scope])?;
        self.follow_alias()
    }

    /// Copies in what `checkout` stored in another file, once for each `mark`.
    pub fn absorb(&self, file: &Path, checkout: String, mark: &str) -> Result<()> {
        let is_done =
            || self.db.prepare_cached("SELECT 1 FROM absorbed WHERE source = ?")?.exists([mark]);
        if is_done()? {
            return Ok(());
        }
        let old = Memory::open(file, checkout, Duration::from_secs(60))?;
        let lessons = old.lessons()?;
        self.db.execute("ATTACH ? AS old", [file.to_string_lossy()])?;
        let copied = self.atomically(|| {
            if is_done()? {
                return Ok(());
            }
            self.db.pragma_update(None, "defer_foreign_keys", true)?;
            for lesson in lessons.into_iter().rev() {
                if self.lesson(&lesson.id)?.is_none_or(|own| own.updated < lesson.updated) {
                    self.keep_lessons(&[lesson])?;
                }
            }
            let last_episode: i64 =
                self.db.query_row("SELECT coalesce(max(number), 0) FROM episodes", [], |row| {
                    row.get(0)
                })?;
            let values = named_params! {
                ":checkout": self.checkout, ":scope": self.scope(), ":last_episode": last_episode,
                ":old_checkout": old.checkout, ":old_scope": old.scope(),
            };
            for sql in COPIES {
                let used =
                    Vec::from_iter(values.iter().copied().filter(|(name, _)| sql.contains(name)));
                self.db.execute(sql, &used[..])?;
            }
            Ok(self.db.execute("INSERT INTO absorbed VALUES (?)", [mark]).map(drop)?)
        });
        self.db.execute("DETACH old", [])?;
        copied
    }
}
