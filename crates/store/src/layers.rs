//! Reading an index through its layers.
//!
//! A layer is a database that is written once and never changed, so it needs no log or lock, and
//! worktrees share it by a hard link. The index itself holds only the rows that have changed since.

use std::path::Path;

use graphflow_graph::FileId;
use rusqlite::{Connection, OpenFlags, Params, Row};
use rustc_hash::FxHashSet;

use crate::database::{rows, uri};
use crate::schema::Part;
use crate::seal::stamp;
use crate::{Error, Result, Store};

/// The system's cache has the pages too, and shares them between processes.
const CACHED_PAGES: u32 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layer {
    pub(crate) name: i64,
    /// Of its file, as it was written.
    pub(crate) stamp: i64,
}

impl Layer {
    pub(crate) fn file_name(name: i64) -> String {
        format!("{name:016x}.db")
    }

    pub(crate) fn is_intact(self, folder: &Path) -> bool {
        stamp(&folder.join(Layer::file_name(self.name))) == self.stamp
    }

    pub(crate) fn open(self, folder: &Path) -> Result<Connection> {
        let uri = uri(&folder.join(Layer::file_name(self.name)), "immutable=1")?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(uri, flags)?;
        db.set_prepared_statement_cache_capacity(32);
        db.execute_batch(&format!(
            "PRAGMA trusted_schema = OFF; PRAGMA cache_size = {CACHED_PAGES}; BEGIN;"
        ))?;
        Ok(db)
    }
}

pub(crate) struct OpenLayer {
    pub layer: Layer,
    pub db: Connection,
    /// The files for which its rows no longer count.
    pub replaced: FxHashSet<FileId>,
}

/// The layers of the state that a connection is in.
#[derive(Default)]
pub(crate) struct Layers {
    /// The one for which `replaced` was read.
    pub generation: Option<i64>,
    /// By [`Part`].
    pub open: [Option<OpenLayer>; 2],
}

impl Store {
    /// The layers that the current state names, by [`Part`].
    pub(crate) fn named_layers(&self) -> Result<[Option<Layer>; 2]> {
        let sql = "SELECT content, content_stamp, derived, derived_stamp FROM state";
        Ok(self.db.prepare_cached(sql)?.query_row([], |row| {
            let layer = |column| {
                let (name, stamp): (Option<i64>, _) = (row.get(column)?, row.get(column + 1)?);
                Ok::<_, rusqlite::Error>(name.zip(stamp).map(|(name, stamp)| Layer { name, stamp }))
            };
            Ok([layer(0)?, layer(2)?])
        })?)
    }

    /// Makes the open layers those of the current state.
    pub(crate) fn open_layers(&self) -> Result<()> {
        let (named, generation) = (self.named_layers()?, self.generation()?);
        let mut layers = self.layers.borrow_mut();
        let is_known = layers.generation.take() == Some(generation);
        if !is_known {
            self.large_files.take();
        }
        for (part, named) in Part::ALL.into_iter().zip(named) {
            let slot = &mut layers.open[part as usize];
            let kept = slot.take().filter(|open| Some(open.layer) == named);
            let (Some(layer), Some(folder)) = (named, &self.layer_folder) else { continue };
            let changed = || Error::Damaged("a part of it was changed or deleted".into());
            if !layer.is_intact(folder) {
                return Err(changed());
            }
            *slot = Some(match kept {
                Some(kept) if is_known => kept,
                _ => {
                    let db = kept.map_or_else(|| layer.open(folder), |kept| Ok(kept.db));
                    let db = db
                        .map_err(|error| if layer.is_intact(folder) { error } else { changed() })?;
                    let sql = "SELECT file FROM replaced WHERE part = ?";
                    let replaced = self.rows(sql, [part as u8], |row| Ok(FileId(row.get(0)?)))?;
                    OpenLayer { layer, db, replaced: replaced.into_iter().collect() }
                }
            });
        }
        layers.generation = Some(generation);
        Ok(())
    }

    /// Notes that the layer's rows of `file` no longer count. Returns whether they did until now.
    pub(crate) fn replace(&self, part: Part, file: FileId) -> Result<bool> {
        let mut layers = self.layers.borrow_mut();
        let open = layers.open[part as usize].as_mut();
        let is_new = open.is_some_and(|open| open.replaced.insert(file));
        if is_new {
            self.run("INSERT INTO replaced VALUES (?, ?)", (part as u8, file.0))?;
        }
        Ok(is_new)
    }

    /// Runs a query for the rows of one file, where those are.
    pub(crate) fn rows_of<T>(
        &self,
        (part, file): (Part, FileId),
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        match &self.layers.borrow().open[part as usize] {
            Some(open) if !open.replaced.contains(&file) => rows(&open.db, sql, params, read),
            _ => self.rows(sql, params, read),
        }
    }

    /// Runs a query for the rows of any file. Its first column is that file.
    pub(crate) fn rows_across<T>(
        &self,
        part: Part,
        sql: &str,
        params: impl Params + Clone,
        mut read: impl FnMut(FileId, &Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        if let Some(open) = &self.layers.borrow().open[part as usize] {
            rows(&open.db, sql, params.clone(), |row| {
                let file = FileId(row.get(0)?);
                if !open.replaced.contains(&file) {
                    found.push(read(file, row)?);
                }
                Ok(())
            })?;
            if open.replaced.is_empty() {
                return Ok(found);
            }
        }
        found.extend(self.rows(sql, params, |row| read(FileId(row.get(0)?), row))?);
        Ok(found)
    }

    /// The layer with the files' text, if there is none with their edges yet.
    pub fn unresolved_layer(&self) -> Option<Layer> {
        match &self.layers.borrow().open {
            [Some(content), None] => Some(content.layer),
            _ => None,
        }
    }

    /// Whether so much has changed that new layers would make the index much smaller.
    pub fn is_worth_merging(&self, file_count: usize) -> bool {
        let layers = self.layers.borrow();
        2 * layers.open.iter().flatten().map(|open| open.replaced.len()).sum::<usize>() > file_count
    }
}
