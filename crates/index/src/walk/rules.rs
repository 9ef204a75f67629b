//! The ignore rules in force in one folder.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use graphflow_git::{Case, IgnoreFile, Repository, Tracked};

use crate::stamp::Stamp;

type LazyTracked = LazyLock<Tracked, Box<dyn FnOnce() -> Tracked + Send>>;

/// What came up while rules were read.
#[derive(Default)]
pub(super) struct Notes {
    pub warnings: Vec<String>,
    /// Rules that cannot be read, without which no file may be indexed.
    pub failures: Vec<String>,
    /// What the rules depend on outside the listed folders, as it was before it was read.
    pub inputs: Vec<(PathBuf, Option<i64>)>,
}

impl Notes {
    fn depend_on(&mut self, path: PathBuf) {
        let stamp = Stamp::at(&path);
        self.inputs.push((path, stamp));
    }

    fn depend_on_target(&mut self, path: PathBuf) {
        if path.is_symlink() {
            dunce::canonicalize(&path).into_iter().for_each(|target| self.depend_on(target));
        }
        self.depend_on(path);
    }

    pub fn check(&self) -> crate::Result<()> {
        self.failures.first().map_or(Ok(()), |cause| Err(crate::Error::Rules(cause.clone())))
    }

    pub fn still_hold(&self) -> bool {
        self.inputs.iter().all(|(path, stamp)| Stamp::at(path) == *stamp)
    }

    pub fn extend(&mut self, other: Notes) {
        self.warnings.extend(other.warnings);
        self.failures.extend(other.failures);
        self.inputs.extend(other.inputs);
    }
}

#[derive(Clone, Default)]
pub(super) struct Rules {
    /// The weakest first.
    files: Vec<Arc<IgnoreFile>>,
    case: Case,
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
        let config = match repository.exclude_config() {
            Ok(config) => config,
            Err(cause) => {
                notes.failures.push(cause);
                return Rules::default();
            }
        };
        config.sources.into_iter().for_each(|path| notes.depend_on_target(path));
        let (top, case, mut files) = (repository.top.clone(), config.case, Vec::new());
        // Git follows a link to these two, and none to a `.gitignore`.
        for file in config.excludes_file.into_iter().chain([repository.own_excludes()]) {
            notes.depend_on_target(file.clone());
            let real = dunce::canonicalize(&file).unwrap_or(file);
            files.extend(IgnoreFile::read(&top, &real, &mut notes.warnings).map(Arc::new));
        }
        let tracked: LazyTracked = LazyLock::new(Box::new(move || repository.tracked(case)));
        Rules { files, case, work_tree: Some(Arc::new((top, tracked))), inside_ignored: false }
    }

    pub fn add_gitignore(&mut self, folder: &Path, warnings: &mut Vec<String>) {
        self.files
            .extend(IgnoreFile::read(folder, &folder.join(".gitignore"), warnings).map(Arc::new));
    }

    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let verdict =
            || self.files.iter().rev().find_map(|file| file.ignores(path, is_folder, self.case));
        self.inside_ignored || verdict() == Some(true)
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
