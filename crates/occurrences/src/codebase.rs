//! The project as the resolver sees it, with some files parsed for editing, or as they would be after an edit.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use graphflow_graph::{FileId, NodeId};
use graphflow_resolve::{Inspector, Key, Project, Target, published_keys};
use graphflow_snapshot::{Error, Result, Snapshot};
use graphflow_store::Store;
use graphflow_syntax::facts::Def;
use graphflow_syntax::{Facts, Parsed, Problem, parse_for_editing};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Source;

pub struct Codebase<'s> {
    pub snapshot: &'s Snapshot<'s>,
    sources: BTreeMap<FileId, Arc<Source>>,
    /// By position in the catalog.
    stored: Vec<OnceCell<Box<Facts>>>,
    /// The files that differ from the index, each with the keys that it now publishes.
    revised: BTreeMap<FileId, Vec<Key>>,
    /// The paths that differ from the catalog's.
    paths: FxHashMap<String, Option<FileId>>,
    /// The resolver cannot fail, so the first failure of the store waits here.
    failure: RefCell<Option<Error>>,
}

/// A file as it would be after an edit.
pub struct Revision {
    /// `None` for a new file.
    pub file: Option<FileId>,
    /// Its path and text, or `None` if it is deleted.
    pub content: Option<(String, String)>,
}

fn parse_all(files: Vec<(FileId, String, String)>) -> Vec<Source> {
    let parse = |(file, path, text): (FileId, String, String)| {
        let parsed = std::panic::catch_unwind(|| parse_for_editing(&path, &text));
        let parsed =
            parsed.unwrap_or_else(|_| Parsed::plain(&path, &text, Some(Problem::Internal)));
        Source::new(file, path, text, parsed, true)
    };
    files.into_par_iter().with_max_len(1).map(parse).collect()
}

impl<'s> Codebase<'s> {
    pub fn new(snapshot: &'s Snapshot<'s>) -> Self {
        Codebase {
            snapshot,
            sources: BTreeMap::new(),
            stored: snapshot.catalog.files.iter().map(|_| OnceCell::new()).collect(),
            revised: BTreeMap::new(),
            paths: FxHashMap::default(),
            failure: RefCell::default(),
        }
    }

    /// The project as it would be. A file that moves keeps its id.
    pub fn with(&self, revisions: Vec<Revision>) -> Codebase<'s> {
        let mut after = Codebase { sources: self.sources.clone(), ..Codebase::new(self.snapshot) };
        let mut last_id =
            self.snapshot.catalog.files.iter().map(|file| file.id.0).max().unwrap_or_default();
        after.paths.extend(
            revisions.iter().filter_map(|one| Some((self.path(one.file?).to_owned(), None))),
        );
        let mut texts = Vec::new();
        for Revision { file, content } in revisions {
            last_id += 1;
            let file = file.unwrap_or(FileId(last_id));
            after.sources.remove(&file);
            after.revised.insert(file, Vec::new());
            texts.extend(content.map(|(path, text)| (file, path, text)));
        }
        for source in parse_all(texts) {
            after.paths.insert(source.path.clone(), Some(source.file));
            after.revised.insert(source.file, published_keys(&source.path, &source.facts));
            after.sources.insert(source.file, Arc::new(source));
        }
        after
    }

    pub fn revised(&self) -> impl Iterator<Item = FileId> {
        self.revised.keys().copied().filter(|file| self.sources.contains_key(file))
    }

    pub(crate) fn is_revised(&self, file: FileId) -> bool {
        self.revised.contains_key(&file)
    }

    /// A file that was loaded.
    pub fn source(&self, file: FileId) -> Arc<Source> {
        self.sources[&file].clone()
    }

    pub fn loaded(&self, file: FileId) -> Option<&Source> {
        self.sources.get(&file).map(|source| &**source)
    }

    /// In the order of their paths.
    pub fn sources(&self) -> Vec<Arc<Source>> {
        let mut all = Vec::from_iter(self.sources.values().cloned());
        all.sort_by(|a, b| a.path.cmp(&b.path));
        all
    }

    /// Parses these files for editing. A [`Target`] from before no longer holds.
    pub fn load(&mut self, files: impl IntoIterator<Item = FileId>) -> Result<()> {
        let mut texts = Vec::new();
        for file in BTreeSet::from_iter(files) {
            match self.sources.get(&file) {
                Some(source) if source.is_parsed => {}
                _ if let Some(kept) = self.snapshot.parsed(file)? => {
                    self.sources.insert(file, kept);
                }
                Some(source) => texts.push((file, source.path.clone(), source.text.clone())),
                None => texts.push((file, self.path(file).to_owned(), self.snapshot.text(file)?)),
            }
        }
        for source in parse_all(texts).into_iter().map(Arc::new) {
            self.snapshot.keep_parsed(source.file, source.clone(), source.text.len())?;
            self.sources.insert(source.file, source);
        }
        Ok(())
    }

    /// Keeps the text of a file, with no facts but those of the index.
    pub(crate) fn hold(&mut self, file: FileId, text: String, with_facts: bool) -> Result<()> {
        let row = self.snapshot.file(file)?;
        let is_code = row.language.family().is_some();
        let facts = if with_facts || !is_code {
            Store::decompress(&self.snapshot.store.encoded_facts(file)?)?
        } else {
            Facts { language: row.language, ..Facts::default() }
        };
        let secrets = row.masking.ranges().collect();
        let source = Source::new(
            file,
            row.path.clone(),
            text,
            Parsed { facts, secrets, ..Parsed::default() },
            false,
        );
        self.sources.insert(file, Arc::new(source));
        Ok(())
    }

    pub fn inspector(&self, file: FileId) -> Option<Inspector<'_>> {
        Inspector::new(self, file)
    }

    pub fn def(&self, target: Target) -> &Def {
        &self.facts(target.file)[target.def]
    }

    pub fn name(&self, target: Target) -> &str {
        &self.facts(target.file)[self.def(target).name]
    }

    pub fn node(&self, target: Target) -> NodeId {
        NodeId::new(target.file, self.def(target).key)
    }

    pub fn target(&self, node: NodeId) -> Option<Target> {
        let facts = self.facts(node.file());
        facts
            .def_ids()
            .find(|&def| facts[def].key == node.key())
            .map(|def| Target { file: node.file(), def })
    }

    /// Fails if the store did while something was resolved.
    pub fn check(&self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    fn or_default<T: Default>(&self, result: graphflow_store::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error.into());
            T::default()
        })
    }
}

impl Project for Codebase<'_> {
    fn file_at(&self, path: &str) -> Option<FileId> {
        self.paths
            .get(path)
            .copied()
            .unwrap_or_else(|| self.snapshot.catalog.at(path).map(|file| file.id))
    }

    fn path(&self, file: FileId) -> &str {
        match self.sources.get(&file) {
            Some(source) => &source.path,
            None => self.snapshot.catalog.get(file).map_or("", |file| &file.path),
        }
    }

    fn facts(&self, file: FileId) -> &Facts {
        if let Some(source) = self.sources.get(&file) {
            return &source.facts;
        }
        let position = self.snapshot.catalog.position(file).expect("ids come from the catalog");
        self.stored[position].get_or_init(|| {
            self.or_default(
                self.snapshot
                    .store
                    .encoded_facts(file)
                    .and_then(|encoded| Store::decompress(&encoded)),
            )
        })
    }

    fn repository(&self, path: &str) -> &str {
        self.snapshot.disk.repository(path)
    }

    fn publishers(&self, key: Key) -> Vec<FileId> {
        let mut files = self.or_default(self.snapshot.store.publishers(key.0));
        files.retain(|&file| {
            !self.is_revised(file) && self.snapshot.catalog.position(file).is_some()
        });
        files.extend(
            self.revised
                .iter()
                .filter(|(_, keys)| keys.binary_search(&key).is_ok())
                .map(|(file, _)| file),
        );
        files.sort_by_key(|&file| self.path(file));
        files
    }
}
