//! The project as the rules see it. It notes what is read, so that a result can be kept until that changes.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::hash::BuildHasher;

use bumpalo::Bump;
use graphflow_graph::{FileId, NodeId};
use graphflow_resolve::{Key, Project};
use graphflow_snapshot::{Error, Result, Snapshot};
use graphflow_store::{FileRow, Store, StoredSymbol};
use graphflow_syntax::Facts;
use graphflow_syntax::program::Program;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// Something that was read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Input {
    File(FileId),
    /// Whether a file has the path with this hash.
    Path(u32),
    Under(String),
    Stem(String),
    Publishers(u64),
    Named(String),
}

fn path_hash(path: &str) -> u32 {
    FxBuildHasher.hash_one(path) as u32
}

/// Tells whether inputs have changed.
pub(crate) struct Fingerprints<'s> {
    snapshot: &'s Snapshot<'s>,
    paths: FxHashMap<u32, u64>,
}

impl<'s> Fingerprints<'s> {
    pub fn new(snapshot: &'s Snapshot<'s>) -> Self {
        let mut paths = FxHashMap::<u32, u64>::default();
        for file in &snapshot.catalog.files {
            *paths.entry(path_hash(&file.path)).or_default() ^=
                FxBuildHasher.hash_one((file.id, &file.path));
        }
        Fingerprints { snapshot, paths }
    }

    pub fn of(&self, input: &Input) -> Result<u64> {
        let (catalog, store) = (&self.snapshot.catalog, self.snapshot.store);
        let listed = |files: Vec<&FileRow>| {
            FxBuildHasher
                .hash_one(Vec::from_iter(files.iter().map(|file| (file.id, &file.path, file.role))))
        };
        Ok(match input {
            Input::File(file) => catalog
                .get(*file)
                .map_or(0, |file| FxBuildHasher.hash_one((&file.path, file.hash, file.role))),
            Input::Path(hash) => self.paths.get(hash).copied().unwrap_or_default(),
            Input::Under(folder) => listed(catalog.under(folder).iter().collect()),
            Input::Stem(stem) => {
                listed(catalog.with_stem(stem).iter().map(|&at| &catalog.files[at]).collect())
            }
            Input::Publishers(key) => listed(
                BTreeSet::from_iter(store.publishers(*key)?)
                    .into_iter()
                    .filter_map(|file| catalog.get(file).ok())
                    .collect(),
            ),
            Input::Named(name) => {
                let symbols =
                    BTreeSet::from_iter(store.symbols_named(name)?.iter().map(|symbol| {
                        (symbol.id(), catalog.get(symbol.file).map_or(0, |file| file.hash))
                    }));
                FxBuildHasher.hash_one(symbols)
            }
        })
    }
}

#[derive(Default)]
struct Loaded {
    facts: OnceCell<Facts>,
    text: OnceCell<String>,
    program: OnceCell<Program>,
    line_starts: OnceCell<Vec<usize>>,
}

pub(crate) struct TrackedProject<'s> {
    snapshot: &'s Snapshot<'s>,
    /// By position in the catalog.
    loaded: Vec<OnceCell<Box<Loaded>>>,
    names: Bump,
    inputs: RefCell<FxHashSet<Input>>,
    /// Rules cannot fail, so the first failure waits here.
    failure: RefCell<Option<Error>>,
}

/// With each secret's bytes as `_`, so that offsets hold and no result can have one.
pub(crate) fn blanked_text(snapshot: &Snapshot, file: &FileRow) -> Result<String> {
    let mut text = snapshot.text(file.id)?;
    for bytes in file.masking.ranges() {
        let blank = text[bytes.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { '_' });
        text.replace_range(bytes.clone(), &String::from_iter(blank));
    }
    Ok(text)
}

impl<'s> TrackedProject<'s> {
    pub fn new(snapshot: &'s Snapshot<'s>) -> Self {
        let loaded = snapshot.catalog.files.iter().map(|_| OnceCell::new()).collect();
        TrackedProject {
            snapshot,
            loaded,
            names: Bump::new(),
            inputs: RefCell::default(),
            failure: RefCell::default(),
        }
    }

    /// What was read since this was last called.
    pub fn take_inputs(&self) -> Result<FxHashSet<Input>> {
        self.failure.take().map_or(Ok(self.inputs.take()), Err)
    }

    fn or_default<T: Default>(&self, result: std::result::Result<T, impl Into<Error>>) -> T {
        result.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error.into());
            T::default()
        })
    }

    pub fn row(&self, file: FileId) -> &'s FileRow {
        &self.snapshot.catalog.files[self.position(file)]
    }

    fn position(&self, file: FileId) -> usize {
        self.snapshot.catalog.position(file).expect("ids come from the catalog")
    }

    fn loaded(&self, file: FileId) -> &Loaded {
        self.inputs.borrow_mut().insert(Input::File(file));
        self.loaded[self.position(file)].get_or_init(Box::default)
    }

    pub fn hold(&self, file: FileId, text: String, program: Option<Program>) {
        let loaded = self.loaded[self.position(file)].get_or_init(Box::default);
        _ = (loaded.text.set(text), program.map(|program| loaded.program.set(program)));
    }

    pub fn text(&self, file: FileId) -> &str {
        self.loaded(file)
            .text
            .get_or_init(|| self.or_default(blanked_text(self.snapshot, self.row(file))))
    }

    pub fn program(&self, file: FileId) -> &Program {
        self.loaded(file).program.get_or_init(|| Program::of(self.path(file), self.text(file)))
    }

    pub fn line_of(&self, file: FileId, at: usize) -> u32 {
        let ends = || self.text(file).match_indices('\n').map(|(at, _)| at + 1).collect();
        1 + self.loaded(file).line_starts.get_or_init(ends).partition_point(|&start| start <= at)
            as u32
    }

    pub fn under(&self, folder: &str) -> &'s [FileRow] {
        self.inputs.borrow_mut().insert(Input::Under(folder.to_owned()));
        self.snapshot.catalog.under(folder)
    }

    /// The files whose name is `stem` and an extension.
    pub fn with_stem(&self, stem: &str) -> impl Iterator<Item = &'s FileRow> {
        self.inputs.borrow_mut().insert(Input::Stem(stem.to_owned()));
        let catalog = &self.snapshot.catalog;
        catalog.with_stem(stem).iter().map(|&at| &catalog.files[at])
    }

    /// The resolver borrows the names that it is asked for.
    pub fn keep(&self, name: &str) -> &str {
        self.names.alloc_str(name)
    }

    /// In the order of their paths.
    pub fn symbols_named(&self, name: &str) -> Vec<StoredSymbol> {
        self.inputs.borrow_mut().insert(Input::Named(name.to_owned()));
        let mut symbols = self.or_default(self.snapshot.store.symbols_named(name));
        symbols.retain(|symbol| symbol.name == name);
        symbols.sort_by_key(|symbol| (self.position(symbol.file), symbol.line));
        symbols
    }

    /// The innermost symbol around a line, or the file.
    pub fn node_at(&self, file: FileId, line: u32) -> NodeId {
        self.loaded(file);
        let symbols = self.or_default(self.snapshot.symbols(file));
        let before = &symbols[..symbols.partition_point(|symbol| symbol.span.start <= line)];
        before
            .iter()
            .rev()
            .find(|symbol| symbol.span.contains(line))
            .map_or(file.into(), StoredSymbol::id)
    }
}

impl Project for TrackedProject<'_> {
    fn file_at(&self, path: &str) -> Option<FileId> {
        self.inputs.borrow_mut().insert(Input::Path(path_hash(path)));
        self.snapshot.catalog.at(path).map(|file| file.id)
    }

    fn path(&self, file: FileId) -> &str {
        &self.row(file).path
    }

    fn facts(&self, file: FileId) -> &Facts {
        let read = || {
            self.snapshot.store.encoded_facts(file).and_then(|encoded| Store::decompress(&encoded))
        };
        self.loaded(file).facts.get_or_init(|| self.or_default(read()))
    }

    fn repository(&self, path: &str) -> &str {
        self.snapshot.disk.repository(path)
    }

    fn publishers(&self, key: Key) -> Vec<FileId> {
        self.inputs.borrow_mut().insert(Input::Publishers(key.0));
        let mut files = self.or_default(self.snapshot.store.publishers(key.0));
        files.retain(|&file| self.snapshot.catalog.position(file).is_some());
        files.sort_by_key(|&file| self.position(file));
        files
    }
}
