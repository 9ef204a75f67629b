//! The ignore rules in force in one folder.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use ignore::gitignore::Gitignore;

use super::git::{Repository, Tracked, read_rules};
use crate::stamp::Stamp;

type LazyTracked = LazyLock<Tracked, Box<dyn FnOnce() -> Tracked + Send>>;

/// What came up while rules were read.
#[derive(Default)]
pub(super) struct Notes {
    pub warnings: Vec<String>,
    /// What the rules depend on outside the listed folders, as it was before it was read.
    inputs: Vec<(PathBuf, Option<i64>)>,
}

impl Notes {
    fn depend_on(&mut self, path: PathBuf) {
        let stamp = Stamp::at(&path);
        self.inputs.push((path, stamp));
    }

    pub fn still_hold(&self) -> bool {
        self.inputs.iter().all(|(path, stamp)| Stamp::at(path) == *stamp)
    }

    pub fn extend(&mut self, other: Notes) {
        self.warnings.extend(other.warnings);
        self.inputs.extend(other.inputs);
    }
}

#[derive(Clone, Default)]
pub(super) struct Rules {
    /// The weakest first.
    files: Vec<Arc<Gitignore>>,
    work_tree: Option<Arc<(PathBuf, LazyTracked)>>,
    /// Whether a folder above is ignored, which no rule below it can undo.
    pub inside_ignored: bool,
}

impl Rules {
    /// The rules that reach `root` from the work tree around it.
    pub fn above(root: &Path, notes: &mut Notes) -> Rules {
        notes.depend_on(root.to_owned());
        let mut around = root.ancestors().inspect(|folder| notes.depend_on(folder.join(".git")));
        let Some(repository) = around.find_map(Repository::at) else { return Rules::default() };
        let mut folders: Vec<&Path> =
            root.ancestors().take_while(|folder| folder.starts_with(&repository.top)).collect();
        let mut rules = Rules::of(repository, notes);
        while let (Some(folder), Some(next)) = (folders.pop(), folders.last()) {
            notes.depend_on(folder.join(".gitignore"));
            rules.add_gitignore(folder, &mut notes.warnings);
            // Whoever names an ignored folder as the root wants it indexed, as a project of its own.
            if rules.ignores(next, true) && !rules.is_tracked(root) {
                return Rules::default();
            }
        }
        rules
    }

    pub fn of(repository: Repository, notes: &mut Notes) -> Rules {
        repository.inputs().into_iter().for_each(|path| notes.depend_on(path));
        let top = repository.top.clone();
        let files = repository
            .exclude_files()
            .into_iter()
            .filter_map(|file| read_rules(&top, &file, &mut notes.warnings));
        let files = files.map(Arc::new).collect();
        let tracked: LazyTracked = LazyLock::new(Box::new(move || repository.tracked()));
        Rules { files, work_tree: Some(Arc::new((top, tracked))), inside_ignored: false }
    }

    pub fn add_gitignore(&mut self, folder: &Path, warnings: &mut Vec<String>) {
        self.files.extend(read_rules(folder, &folder.join(".gitignore"), warnings).map(Arc::new));
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.files.iter().rev().map(|rules| rules.matched(path, is_folder));
        self.inside_ignored
            || verdicts
                .find(|verdict| !verdict.is_none())
                .is_some_and(|verdict| verdict.is_ignore())
    }

    pub fn inside(self, ignored_folder: bool) -> Rules {
        Rules { inside_ignored: ignored_folder, ..self }
    }

    pub fn in_work_tree(&self) -> bool {
        self.work_tree.is_some()
    }

    pub fn is_tracked(&self, path: &Path) -> bool {
        self.work_tree.as_deref().is_some_and(|(top, tracked)| {
            path.strip_prefix(top).is_ok_and(|path| tracked.covers(path))
        })
    }
}
