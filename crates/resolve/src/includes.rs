//! What C's files include. Thousands of them include the same headers, so this alone is shared
//! between the files that are resolved together.

use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::{PoisonError, RwLock};

use graphflow_graph::{FileId, Language, RelPath};
use graphflow_syntax::Manifest;
use graphflow_syntax::facts::{Expr, INCLUDES, ScopeId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::keys::Topic;
use crate::resolver::Resolver;

/// It holds for one state of a project. The key is a header, and all else that its includes depend on.
#[derive(Default)]
pub struct IncludeCache(RwLock<FxHashMap<(FileId, u64), Includes>>);

struct Includes {
    headers: Vec<FileId>,
    /// What was looked up to find them, which counts for each file that asks.
    lookups: Vec<u32>,
}

impl<'p> Resolver<'p> {
    /// `file` and everything that it includes, at any depth.
    pub fn included(&mut self, file: FileId) -> Rc<FxHashSet<FileId>> {
        if let Some(known) = self.included.get(&file) {
            return known.clone();
        }
        let folders = self.include_path();
        let setting = FxBuildHasher.hash_one((&folders, self.repository(self.file)));
        let (mut all, mut pending) = (FxHashSet::from_iter([file]), vec![file]);
        // A file records no lookup of itself, so its own result is not for others.
        let (cache, own) = (self.include_cache(), self.file);
        loop {
            // Taking the lock for each header would keep the cores waiting for one another.
            if let Some(known) =
                cache.map(|cache| cache.0.read().unwrap_or_else(PoisonError::into_inner))
            {
                let find = |file: &FileId| known.get(&(*file, setting)).filter(|_| *file != own);
                while let Some(includes) = pending.last().and_then(find) {
                    pending.pop();
                    self.lookups.extend(&includes.lookups);
                    pending.extend(includes.headers.iter().filter(|&&header| all.insert(header)));
                }
            }
            let Some(file) = pending.pop() else { break };
            let includes = self.includes_of(file, &folders);
            self.lookups.extend(&includes.lookups);
            pending.extend(includes.headers.iter().filter(|&&header| all.insert(header)));
            if let Some(cache) = cache.filter(|_| file != own) {
                cache
                    .0
                    .write()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert((file, setting), includes);
            }
        }
        self.included.entry(file).or_insert(Rc::new(all)).clone()
    }

    fn includes_of(&mut self, file: FileId, folders: &[&str]) -> Includes {
        let (facts, outer) = (self.facts(file), std::mem::take(&mut self.lookups));
        let written = self.bindings(file, ScopeId::FILE, INCLUDES).iter();
        let headers = written.filter_map(|include| match facts[include.target] {
            Expr::Module(specifier) => self.header(file, &facts[specifier], folders),
            _ => None,
        });
        let headers = headers.collect();
        Includes {
            headers,
            lookups: std::mem::replace(&mut self.lookups, outer).into_iter().collect(),
        }
    }

    /// Where the compiler's `folders` are unknown, the usual places stand in for them.
    pub fn header(&mut self, from: FileId, specifier: &str, folders: &[&str]) -> Option<FileId> {
        let (header, is_quoted) = (specifier.trim_matches(['<', '>']), !specifier.starts_with('<'));
        let mut files = self.publishers(Topic::FileName, RelPath::new(header).name());
        let layouts: &[&str] = if is_quoted { &["", "include", "src"] } else { &["include"] };
        let places = self.folders_around(from).flat_map(|folder| {
            layouts.iter().filter_map(move |layout| {
                RelPath::new(&RelPath::new(folder).join(layout)?).join(header)
            })
        });
        let beside =
            RelPath::new(RelPath::new(self.path(from)).folder()).join(header).filter(|_| is_quoted);
        let usual = beside
            .into_iter()
            .chain(folders.iter().filter_map(|folder| RelPath::new(folder).join(header)))
            .chain(places)
            .take_while(|_| !files.is_empty())
            .find_map(|place| files.iter().copied().find(|&file| self.path(file) == place));
        // `<string.h>` is the system's, even if some folder of the project has one too.
        files.retain(|&file| {
            let path = self.path(file);
            let is_framework = self.facts(from).language == Language::ObjectiveC
                && RelPath::new(path)
                    .ancestors()
                    .any(|folder| RelPath::new(folder).name() == RelPath::new(header).folder());
            let ends_so = path
                .strip_suffix(header)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
            (is_framework || ends_so) && (is_quoted || header.contains('/'))
        });
        usual.or(if let [only] = files[..] { Some(only) } else { None })
    }

    /// The folders that the file being resolved is compiled with, where a build has listed them.
    pub fn include_path(&mut self) -> Vec<&'p str> {
        let path = self.path(self.file);
        let each =
            self.publishers(Topic::Folder, "").into_iter().map(|file| match self.manifest(file) {
                Some(Manifest::CompileCommands(commands)) => commands.include_path(path),
                _ => Vec::new(),
            });
        each.into_iter().find(|folders| !folders.is_empty()).unwrap_or_default()
    }
}
