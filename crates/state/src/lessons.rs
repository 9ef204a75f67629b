//! What agents and people found worth knowing for later work. These types are also the lines of an
//! exported file. Add fields with defaults; rename and remove none.

use graphflow_scheduler::Milliseconds;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use crate::{Memory, Result};

/// Code that shares most of its sketch nearly always shares one of this many first values.
const KEYED_VALUES: usize = 4;
/// Lessons that repeat one another are passed over, up to this many for each that is wanted.
const MAX_REPEATS: usize = 40;
const MAX_STRANGERS: usize = 8;
const SELECT: &str = "SELECT id, time, updated, text, run, step, about, merged_into FROM lessons
    WHERE coalesce(scope, ?1) = ?1";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lesson {
    pub id: String,
    /// Empty once it is deleted.
    pub text: String,
    pub time: Milliseconds,
    pub updated: Milliseconds,
    #[serde(skip)]
    pub run: Option<String>,
    #[serde(skip)]
    pub step: Option<String>,
    /// The older lesson that says the same, and stands for it in lists.
    #[serde(skip)]
    pub merged_into: Option<String>,
    pub about: Vec<Subject>,
}

/// A symbol, a file or a folder, as it was when a lesson was tied to it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Subject {
    /// A folder's ends in `/`.
    pub path: String,
    /// A symbol's, with its owners.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub print: Option<Fingerprint>,
    /// What it was last seen to have become, so that small edits do not add up to a stranger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<Box<Subject>>,
}

/// What tells that code has changed, and finds it under another name or path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fingerprint {
    pub hash: u32,
    pub lines: u32,
    /// The lowest hashes of its pairs of words, in order.
    pub sketch: Vec<u32>,
    /// Its rarest search terms.
    pub terms: Vec<String>,
    /// The names and hashes of code that already looked like it, and so is not what it became.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub twins: Vec<String>,
}

/// What a lesson is looked up by.
#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
pub enum Key<'k> {
    #[strum(to_string = "at {0}")]
    Anchor(&'k str),
    /// The file of a symbol.
    #[strum(to_string = "in {0}")]
    File(&'k str),
    /// A symbol's name without its owners.
    #[strum(to_string = "as {0}")]
    Name(&'k str),
    #[strum(to_string = "like {0}")]
    Likeness(u32),
}

impl Key<'_> {
    pub fn of_sketch(sketch: &[u32]) -> impl Iterator<Item = Key<'_>> {
        sketch.iter().take(KEYED_VALUES).map(|&value| Key::Likeness(value))
    }
}

impl Subject {
    pub fn anchor(&self) -> String {
        if self.name.is_empty() {
            self.path.clone()
        } else {
            format!("{}#{}", self.path, self.name)
        }
    }

    pub fn short_name(&self) -> &str {
        let last = self.name.rsplit(['.', ':']).next().unwrap_or_default();
        last.rsplit_once('~').map_or(last, |(name, _)| name)
    }

    /// As it was tied, and as it was last seen.
    pub fn versions(&self) -> impl Iterator<Item = &Subject> {
        [self].into_iter().chain(self.latest.as_deref())
    }

    pub fn has(&self, key: Key) -> bool {
        self.versions().any(|version| match key {
            Key::Anchor(anchor) => version.anchor() == anchor,
            Key::File(path) => version.path == path,
            Key::Name(name) => version.short_name() == name,
            Key::Likeness(value) => version.print.iter().any(|print| print.sketch.contains(&value)),
        })
    }

    fn keys(&self) -> Vec<String> {
        let anchor = self.anchor();
        let mut keys = vec![Key::Anchor(&anchor)];
        if !self.name.is_empty() {
            keys.extend([Key::File(&self.path), Key::Name(self.short_name())]);
        }
        keys.extend(self.print.iter().flat_map(|print| Key::of_sketch(&print.sketch)));
        keys.iter().map(Key::to_string).collect()
    }
}

impl Lesson {
    pub fn is_deleted(&self) -> bool {
        self.text.is_empty()
    }

    pub fn is_listed(&self) -> bool {
        !self.is_deleted() && self.merged_into.is_none()
    }

    fn read(row: &Row) -> Result<Lesson> {
        let (id, time, updated, text, run, step, about, merged_into) = row.try_into()?;
        let about = serde_json::from_str(String::as_str(&about))?;
        Ok(Lesson { id, time, updated, text, run, step, about, merged_into })
    }
}

impl Memory {
    /// Adds them, or replaces those with their ids.
    pub fn keep_lessons(&self, lessons: &[Lesson]) -> Result<()> {
        self.is_backup_wanted.set(true);
        self.atomically(|| lessons.iter().try_for_each(|lesson| self.keep_lesson(lesson)))
    }

    fn keep_lesson(&self, lesson: &Lesson) -> Result<()> {
        let Lesson { id, time, updated, text, run, step, about, merged_into } = lesson;
        let mut replace = self.db.prepare_cached(
            "INSERT OR REPLACE INTO lessons VALUES (
                 (SELECT number FROM lessons WHERE id = ?1 AND coalesce(scope, ?2) = ?2),
                 ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
        )?;
        let subjects = serde_json::to_string(about)?;
        let row = params![id, self.scope(), time, updated, text, run, step, subjects, merged_into];
        let number = replace.insert(row)?;
        self.db.prepare_cached("DELETE FROM lesson_keys WHERE lesson = ?")?.execute([number])?;
        let mut insert =
            self.db.prepare_cached("INSERT OR IGNORE INTO lesson_keys VALUES (?, ?)")?;
        let versions = about.iter().filter(|_| !lesson.is_deleted()).flat_map(Subject::versions);
        for key in versions.flat_map(Subject::keys) {
            insert.execute(params![key, number])?;
        }
        Ok(())
    }

    fn lessons_where(&self, rest: &str, values: impl rusqlite::Params) -> Result<Vec<Lesson>> {
        self.db
            .prepare_cached(&format!("{SELECT} {rest}"))?
            .query_and_then(values, Lesson::read)?
            .collect()
    }

    /// Newest first, with the deleted and the merged.
    pub fn lessons(&self) -> Result<Vec<Lesson>> {
        self.lessons_where("ORDER BY time DESC, number DESC", [self.scope()])
    }

    pub fn lesson(&self, id: &str) -> Result<Option<Lesson>> {
        Ok(self.lessons_where("AND id = ?2", [self.scope(), id])?.pop())
    }

    pub fn lessons_of_run(&self, run: &str) -> Result<Vec<Lesson>> {
        self.lessons_where("AND run = ?2 AND text != '' ORDER BY number", [self.scope(), run])
    }

    /// Changes when a lesson is added, edited or deleted.
    pub fn lessons_version(&self) -> Result<(i64, f64)> {
        Ok(self.db.query_row(
            "SELECT count(*), total(updated % 1000000007) FROM lessons",
            [],
            |row| row.try_into(),
        )?)
    }

    pub fn has_tied_lessons(&self) -> Result<bool> {
        Ok(self.db.query_row("SELECT EXISTS (SELECT * FROM lesson_keys)", [], |row| row.get(0))?)
    }

    /// The latest different ones that have `key`, each with only the subjects that `is_wanted`.
    pub fn lessons_by(
        &self,
        key: Key,
        limit: usize,
        is_wanted: impl Fn(&Subject) -> bool,
    ) -> Result<Vec<Lesson>> {
        let mut select = self.db.prepare_cached(
            "SELECT id, time, updated, text, run, step, about, merged_into FROM lesson_keys CROSS JOIN lessons ON number = lesson
             WHERE key = ?2 AND coalesce(scope, ?1) = ?1 ORDER BY lesson DESC",
        )?;
        let (mut found, mut strangers) = (Vec::<Lesson>::new(), 0);
        for lesson in select
            .query_and_then([self.scope(), &key.to_string()], Lesson::read)?
            .take(limit * MAX_REPEATS)
        {
            let mut lesson = lesson?;
            lesson.about.retain(&is_wanted);
            let is_repeat = |other: &Lesson| {
                other.text == lesson.text
                    || (other.merged_into.is_some() && other.merged_into == lesson.merged_into)
            };
            if lesson.about.is_empty() {
                strangers += 1;
            } else if !found.iter().any(is_repeat) {
                found.push(lesson);
            }
            if found.len() == limit || strangers == MAX_STRANGERS {
                break;
            }
        }
        Ok(found)
    }
}
