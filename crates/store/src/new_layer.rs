//! Writing layers, and putting them under an index.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use crate::database::{APPLICATION_ID, uri};
use crate::location::unwritable;
use crate::merge::copy_rows;
use crate::schema::{self, Part};
use crate::seal::stamp;
use crate::{Density, Error, Layer, Location, Result, Store, WriteLock};

/// A layer's file, until it is whole. One that no index comes to name is swept away.
pub struct NewLayer {
    name: i64,
    pub file: PathBuf,
}

impl NewLayer {
    pub fn at(location: &Location, _: &WriteLock) -> Result<NewLayer> {
        let (folder, name) = (make_folder(location)?, fastrand::i64(0..));
        Ok(NewLayer { name, file: folder.join(Layer::file_name(name)) })
    }

    /// Starts it with the tables for files and their content.
    pub fn for_content(&self, format: i32, density: Density) -> Result<Store> {
        let store = Store::create_unlogged(&self.file, format, density)?;
        store.db.execute_batch(&["BEGIN;", schema::CATALOG, &Part::Content.schema()].concat())?;
        Ok(store)
    }

    /// Starts it with the tables for edges. It reads the rest from `content`.
    pub fn for_edges(&self, content: Layer, format: i32) -> Result<Store> {
        let density = Store::density_of(&content.open(self.file.parent().unwrap_or(&self.file))?)?;
        let store = Store::create_unlogged(&self.file, format, density)?;
        let content =
            uri(&self.file.with_file_name(Layer::file_name(content.name)), "immutable=1")?;
        store.db.execute("ATTACH ? AS content", [content])?;
        store.db.execute_batch(&["BEGIN;", &Part::Derived.schema()].concat())?;
        Ok(store)
    }

    /// Fills it from a file that [`Store::merge_into`] wrote.
    pub fn copy_from(&self, saved: &Path) -> Result<()> {
        let copy = || std::io::copy(&mut File::open(saved)?, &mut File::create_new(&self.file)?);
        copy().map(drop).map_err(|error| unwritable(&self.file, error))
    }

    /// Nothing may write its file after this.
    pub fn finish(self) -> Result<Layer> {
        let synced = File::options().write(true).open(&self.file).and_then(|file| file.sync_all());
        synced.map_err(|error| unwritable(&self.file, error))?;
        Ok(Layer { name: self.name, stamp: stamp(&self.file) })
    }
}

fn make_folder(location: &Location) -> Result<PathBuf> {
    let folder = location.layers();
    match std::fs::create_dir(&folder) {
        Err(error) if !folder.is_dir() => Err(unwritable(&folder, error)),
        _ => Ok(folder),
    }
}

impl Store {
    /// A file that nobody reads before it is whole needs no journal.
    pub(crate) fn create_unlogged(file: &Path, format: i32, density: Density) -> Result<Store> {
        // Rows of a few KiB leave less of a larger page empty, and a smaller one is quicker to read.
        let page_bytes = if density == Density::Loose { 8 << 10 } else { 32 << 10 };
        let db = Connection::open(file)?;
        db.execute_batch(&format!("PRAGMA page_size = {page_bytes}; PRAGMA journal_mode = OFF;"))?;
        db.execute_batch(&format!(
            "PRAGMA synchronous = OFF;
             PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {format};"
        ))?;
        Store::configured(db, None)
    }

    pub(crate) fn density_of(db: &Connection) -> Result<Density> {
        Ok(Density::for_files(db.query_row("SELECT count(*) FROM files", [], |row| row.get(0))?))
    }

    /// The format of a file that [`Self::merge_into`] wrote.
    pub fn format_of_saved(file: &Path) -> Result<i32> {
        let db = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let sql = "SELECT application_id = ? AND journal_mode != 'wal', user_version
            FROM pragma_application_id, pragma_journal_mode, pragma_user_version";
        let (is_saved, format) = db.query_row(sql, [APPLICATION_ID], |row| row.try_into())?;
        if is_saved { Ok(format) } else { Err(Error::NotAnIndex(file.to_owned())) }
    }

    /// Within a write, replaces all of the index by these layers. Without `derived` it has no edges.
    pub fn start_over(&self, format: i32, content: Layer, derived: Option<Layer>) -> Result<()> {
        self.reset(format)?;
        self.name_layers(content, derived)?;
        if let Some(open) = &self.layers.borrow().open[Part::Content as usize] {
            for table in schema::CATALOG_TABLES {
                copy_rows(&open.db, self, table)?;
            }
        }
        Ok(())
    }

    /// Within a write, drops the rows that `merged`, made from this very state, now holds.
    pub fn rebase(&self, merged: Layer) -> Result<()> {
        for (table, _) in Part::ALL.into_iter().flat_map(Part::tables) {
            self.run(&format!("DELETE FROM {table}"), [])?;
        }

        self.run("DELETE FROM replaced", [])?;
        self.name_layers(merged, Some(merged))
    }

    fn name_layers(&self, content: Layer, derived: Option<Layer>) -> Result<()> {
        self.run(
            "UPDATE state SET content = ?, content_stamp = ?, derived = ?, derived_stamp = ?",
            (
                content.name,
                content.stamp,
                derived.map(|one| one.name),
                derived.map(|one| one.stamp),
            ),
        )?;
        self.open_layers()
    }

    /// Gives `location` the layers that this is reading, so that a copy of this index works there.
    pub fn share_layers(&self, location: &Location, _: &WriteLock) -> Result<()> {
        let Some(own_folder) = &self.layer_folder else { return Ok(()) };
        let folder = make_folder(location)?;
        for layer in self.named_layers()?.into_iter().flatten() {
            let [from, to] = [own_folder, &folder].map(|at| at.join(Layer::file_name(layer.name)));
            if !layer.is_intact(&folder) {
                _ = std::fs::remove_file(&to);
                link_or_copy(&from, &to).map_err(|error| unwritable(&to, error))?;
            }
        }
        Ok(())
    }

    /// Deletes the layers that the index does not name. One that is in use on Windows goes next time.
    pub fn sweep_layers(&self, format: i32, _: &WriteLock) -> Result<()> {
        let Some(Ok(entries)) = self.layer_folder.as_ref().map(std::fs::read_dir) else {
            return Ok(());
        };
        let named = self.generation_in(format)?.map(|_| self.named_layers()).transpose()?;
        let kept: HashSet<OsString> = named
            .into_iter()
            .flatten()
            .flatten()
            .map(|one| Layer::file_name(one.name).into())
            .collect();
        for entry in entries.flatten().filter(|entry| !kept.contains(&entry.file_name())) {
            let name = entry.file_name();
            let number =
                name.to_str().and_then(|name| i64::from_str_radix(name.get(..16)?, 16).ok());
            if number.is_some_and(|number| name == *Layer::file_name(number)) {
                _ = std::fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

/// No link can cross file systems. The copy gets the time that the layer's stamp holds.
fn link_or_copy(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::hard_link(from, to).or_else(|_| {
        std::fs::copy(from, to)?;
        let copy = File::options().write(true).open(to)?;
        copy.set_modified(from.metadata()?.modified()?)?;
        copy.sync_all()
    })
}
