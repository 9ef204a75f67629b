//! The ignore rules in force in one folder.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use ignore::gitignore::Gitignore;

use super::git::{Repository, Tracked, read_rules};

type LazyTracked = LazyLock<Tracked, Box<dyn FnOnce() -> Tracked + Send>>;

#[derive(Clone, Default)]
pub(super) struct Rules {
    /// The weakest first.
    files: Vec<Arc<Gitignore>>,
    work_tree: Option<Arc<(std::path::PathBuf, LazyTracked)>>,
    /// Whether a folder above is ignored, which no rule below it can undo.
    pub inside_ignored: bool,
}

impl Rules {
    /// The rules that reach `root` from the work tree around it.
    pub fn above(root: &Path, warnings: &mut Vec<String>) -> Rules {
        let Some(repository) = root.ancestors().find_map(Repository::at) else {
            return Rules::default();
        };
        let mut folders: Vec<&Path> =
            root.ancestors().take_while(|folder| folder.starts_with(&repository.top)).collect();
        let mut rules = Rules::of(repository, warnings);
        while let (Some(folder), Some(next)) = (folders.pop(), folders.last()) {
            rules.add_gitignore(folder, warnings);
            // Whoever names an ignored folder as the root wants it indexed, as a project of its own.
            if rules.ignores(next, true) && !rules.is_tracked(root) {
                return Rules::default();
            }
        }
        rules
    }

    pub fn of(repository: Repository, warnings: &mut Vec<String>) -> Rules {
        let top = repository.top.clone();
        let files = repository
            .exclude_files()
            .into_iter()
            .filter_map(|file| read_rules(&top, &file, warnings));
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
