use std::cell::RefCell;
use std::rc::Rc;

use graphflow_graph::{FileId, Role, SymbolKind};
use graphflow_store::{Catalog, FileRow, Store, StoredSymbol};
use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// Gives a file's text if it is still the one that was indexed.
type ReadFile<'v> = &'v dyn Fn(&FileRow) -> Option<String>;

/// One snapshot of the index, and the files that it describes.
pub struct View<'v> {
    pub store: &'v Store,
    pub catalog: Catalog,
    read: ReadFile<'v>,
    lines: RefCell<FxHashMap<FileId, Rc<[String]>>>,
    symbols: RefCell<FxHashMap<FileId, Rc<[StoredSymbol]>>>,
}

impl<'v> View<'v> {
    pub fn new(store: &'v Store, read: ReadFile<'v>) -> Result<Self> {
        Ok(View {
            store,
            catalog: store.catalog()?,
            read,
            lines: RefCell::default(),
            symbols: RefCell::default(),
        })
    }

    pub fn file(&self, id: FileId) -> Result<&FileRow> {
        Ok(self.catalog.get(id)?)
    }

    pub fn lines(&self, id: FileId) -> Result<Rc<[String]>> {
        cached(&self.lines, id, || {
            let file = self.file(id)?;
            let text = (self.read)(file).ok_or_else(|| Error::Stale(file.path.clone()))?;
            Ok(text.lines().map(str::to_owned).collect())
        })
    }

    /// In source order, owners first.
    pub fn symbols(&self, id: FileId) -> Result<Rc<[StoredSymbol]>> {
        cached(&self.symbols, id, || Ok(self.store.symbols_in(id)?.into()))
    }

    /// The files at or under a path as a user writes it. Only indexed files can ever be named.
    pub fn files_under(&self, path: &str) -> Result<&[FileRow]> {
        let relative = path.trim_start_matches("./").trim_end_matches('/');
        match self.catalog.under(if relative == "." { "" } else { relative }) {
            files if files.is_empty() || path.starts_with('/') => {
                Err(Error::UnknownPath(path.to_owned()))
            }
            files => Ok(files),
        }
    }

    /// The role of the symbol's file, except that Rust keeps tests beside their subject.
    pub fn role_of(&self, symbol: &StoredSymbol) -> Result<Role> {
        let is_module = symbol.kind == SymbolKind::Module;
        let mut owners = symbol.qualified_name.rsplit("::").skip(usize::from(!is_module));
        Ok(if owners.any(|owner| owner == "tests" || owner == "test") {
            Role::Test
        } else {
            self.file(symbol.file)?.role
        })
    }
}

fn cached<T: ?Sized>(
    cache: &RefCell<FxHashMap<FileId, Rc<T>>>,
    id: FileId,
    load: impl FnOnce() -> Result<Rc<T>>,
) -> Result<Rc<T>> {
    if let Some(known) = cache.borrow().get(&id) {
        return Ok(known.clone());
    }
    let loaded = load()?;
    cache.borrow_mut().insert(id, loaded.clone());
    Ok(loaded)
}
