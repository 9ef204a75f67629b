//! What git knows of a tree. It is read from files: running git would obey the repository's config.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// A work tree.
pub struct Repository {
    pub top: PathBuf,
    git_folder: PathBuf,
}

/// The paths in git's index. They are part of the project even if a rule ignores them.
#[derive(Default)]
pub(super) struct Tracked(BTreeSet<Vec<u8>>);

impl Repository {
    /// The work tree whose top is `folder`.
    pub fn at(folder: &Path) -> Option<Repository> {
        let dot_git = folder.join(".git");
        let git_folder = match read_text(&dot_git) {
            Some(link) => folder.join(link.strip_prefix("gitdir:")?.trim()),
            None => Some(dot_git).filter(|dot_git| dot_git.is_dir())?,
        };
        Some(Repository { top: folder.to_owned(), git_folder })
    }

    pub(super) fn is_linked_worktree(&self) -> bool {
        self.git_folder.join("commondir").is_file()
    }

    /// The user's global rules, then `.git/info/exclude`.
    pub(super) fn exclude_files(&self) -> Vec<PathBuf> {
        let common = read_text(&self.git_folder.join("commondir")).unwrap_or_default();
        let global =
            ignore::gitignore::gitconfig_excludes_path().and_then(|path| path.canonicalize().ok());
        global
            .into_iter()
            .chain([self.git_folder.join(common.trim()).join("info/exclude")])
            .collect()
    }

    pub(super) fn tracked(&self) -> Tracked {
        let path = Some(self.git_folder.join("index")).filter(|path| path.is_file());
        let read = |kind| {
            let options =
                gix_index::decode::Options { thread_limit: Some(1), ..Default::default() };
            gix_index::File::at(path.as_ref()?, kind, false, options).ok()
        };
        let Some(index) = read(gix_hash::Kind::Sha1).or_else(|| read(gix_hash::Kind::Sha256))
        else {
            return Tracked::default();
        };
        Tracked(index.entries().iter().map(|entry| entry.path(&index).to_vec()).collect())
    }
}

impl Tracked {
    /// Whether `path`, from the top of the work tree, is tracked or has tracked files below it.
    pub fn covers(&self, path: &Path) -> bool {
        let parts: Vec<&[u8]> = path.iter().map(|part| part.as_encoded_bytes()).collect();
        let mut path = parts.join(&b'/');
        self.0.contains(&path) || {
            path.push(b'/');
            self.0.range(path.clone()..).next().is_some_and(|next| next.starts_with(&path))
        }
    }
}

/// The text of a regular file. Like git, this follows no link to an ignore file.
fn read_text(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
    Some(graphflow_text::decode(&std::fs::read(path).ok()?))
}

/// The rules in `file`, which apply below `folder`. A bad line is reported and passed over.
pub(super) fn read_rules(
    folder: &Path,
    file: &Path,
    warnings: &mut Vec<String>,
) -> Option<Gitignore> {
    let text = read_text(file)?;
    // Git has no `{a,b}` alternatives.
    let lines = text.lines().map(|line| {
        line.replace("\\{", "{").replace("\\}", "}").replace('{', "[{]").replace('}', "[}]")
    });
    Some(compile(folder, lines, |line, error| {
        warnings.push(format!("{}:{line}: rule ignored: {error}", file.display()))
    }))
}

pub(super) fn compile(
    folder: &Path,
    lines: impl Iterator<Item = String>,
    mut warn: impl FnMut(usize, ignore::Error),
) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    builder.allow_unclosed_class(false);
    for (index, line) in lines.enumerate() {
        if let Err(error) = builder.add_line(None, &line) {
            warn(index + 1, error);
        }
    }
    builder.build().unwrap_or_else(|error| {
        warn(1, error);
        Gitignore::empty()
    })
}
