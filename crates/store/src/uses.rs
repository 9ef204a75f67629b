//! The uses of names whose targets are not known, and the names that documents mention.

use graphflow_graph::{EdgeKind, FileId, NodeId, OpenUse};
use rusqlite::Row;

use crate::files::code;
use crate::schema::Part;
use crate::{Result, Store};

/// The ids of the rows that were derived from `file`.
pub(crate) fn row_range(file: FileId) -> [i64; 2] {
    [0, u32::MAX].map(|row| i64::from(file.0) << 32 | i64::from(row))
}

fn table(part: Part) -> &'static str {
    match part {
        Part::Content => "mentions",
        Part::Derived => "open_uses",
    }
}

fn select(part: Part, condition: &str) -> String {
    format!(
        "SELECT id >> 32, source, kind, line, name, qualifier FROM {} WHERE {condition}",
        table(part)
    )
}

fn open_use(row: &Row) -> Result<OpenUse> {
    let (name, qualifier): (String, String) = (row.get(4)?, row.get(5)?);
    let name = if qualifier.is_empty() { name } else { format!("{qualifier}.{name}") };
    Ok(OpenUse {
        source: NodeId(row.get(1)?),
        kind: code(row, 2, EdgeKind::from_repr)?,
        line: row.get(3)?,
        name,
    })
}

impl Store {
    pub fn add_mentions(&self, file: FileId, mentions: &[OpenUse]) -> Result<()> {
        self.add_uses(Part::Content, file, mentions)
    }

    pub(crate) fn add_uses(&self, part: Part, file: FileId, uses: &[OpenUse]) -> Result<()> {
        if uses.is_empty() {
            return Ok(());
        }
        let mut insert =
            self.writing(&format!("INSERT INTO {} VALUES (?, ?, ?, ?, ?, ?)", table(part)))?;
        for (id, used) in (row_range(file)[0]..).zip(uses) {
            let (qualifier, name) = used.name.rsplit_once('.').unwrap_or(("", &used.name));
            insert.execute((id, used.source.0, used.kind as u8, used.line, name, qualifier))?;
        }
        Ok(())
    }

    /// The uses whose last name is `name`.
    pub fn open_uses_named(&self, name: &str) -> Result<Vec<OpenUse>> {
        let [mentions, uses] = Part::ALL.map(|part| {
            self.rows_across(part, &select(part, "name = ?"), [name], |_, row| open_use(row))
        });
        Ok(uses?.into_iter().chain(mentions?).collect())
    }

    pub fn open_uses_in(&self, file: FileId) -> Result<Vec<OpenUse>> {
        let [mentions, uses] = Part::ALL.map(|part| {
            self.rows_of(
                (part, file),
                &select(part, "id BETWEEN ? AND ?"),
                row_range(file),
                open_use,
            )
        });
        Ok(uses?.into_iter().chain(mentions?).collect())
    }
}
