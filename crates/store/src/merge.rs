//! Writes an index and its layers as one file, which can be a layer itself.

use std::path::Path;

use graphflow_graph::FileId;
use rusqlite::{Connection, params_from_iter};
use rustc_hash::FxHashSet;

use crate::database::rows;
use crate::schema::{self, Part};
use crate::{Result, Store};

impl Store {
    /// Writes the current state to `file`, which is new or empty.
    pub fn merge_into(&self, file: &Path, format: i32) -> Result<()> {
        let merged = Store::create_unlogged(file, format, Store::density_of(&self.db)?)?;
        merged.db.execute_batch(&["BEGIN;", schema::CATALOG].concat())?;
        schema::CATALOG_TABLES
            .into_iter()
            .try_for_each(|table| copy_rows(&self.db, &merged, table))?;
        for (part, layer) in Part::ALL.into_iter().zip(&self.layers.borrow().open) {
            merged.db.execute_batch(&part.schema())?;
            if let Some(layer) = layer {
                for &table in part.tables() {
                    copy_other_rows(&layer.db, &merged, table, &layer.replaced)?;
                }
                layer.replaced.iter().try_for_each(|&file| merged.remove_keys(part, file))?;
            }
            part.tables().iter().try_for_each(|(table, _)| copy_rows(&self.db, &merged, table))?;
        }
        merged.commit_edges()
    }
}

pub(crate) fn copy_rows(from: &Connection, to: &Store, table: &str) -> Result<()> {
    copy_other_rows(from, to, (table, "0"), &FxHashSet::default())
}

/// `file` is the expression for a row's file.
fn copy_other_rows(
    from: &Connection,
    to: &Store,
    (table, file): (&str, &str),
    left_out: &FxHashSet<FileId>,
) -> Result<()> {
    let select = format!("SELECT {file}, * FROM {table}");
    let columns = 1..from.prepare_cached(&select)?.column_count();
    let places = vec!["?"; columns.len()].join(", ");
    let mut insert = to.writing(&format!("INSERT INTO {table} VALUES ({places})"))?;
    rows(from, &select, [], |row| {
        if !left_out.contains(&FileId(row.get(0)?)) {
            let values = columns.clone().map(|at| row.get_ref_unwrap(at));
            insert.execute(params_from_iter(values))?;
        }
        Ok(())
    })
    .map(drop)
}
