//! What git knows of a tree. It is read from files: running git would obey the repository's config.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gix_ignore::glob::pattern::Case;

use crate::excludes::{ExcludeConfig, slashed};

/// A work tree.
pub struct Repository {
    pub top: PathBuf,
    git_folder: PathBuf,
}

/// The paths in git's index. They are part of the project even if a rule ignores them.
pub struct Tracked(BTreeSet<Vec<u8>>, Case);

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

    pub fn is_linked_worktree(&self) -> bool {
        self.git_folder.join("commondir").is_file()
    }

    pub fn exclude_config(&self) -> Result<ExcludeConfig, String> {
        let head = read_text(&self.git_folder.join("HEAD")).unwrap_or_default();
        let branch = head.strip_prefix("ref:").map(str::trim);
        ExcludeConfig::read(&self.top, &self.git_folder, &self.common_folder(), branch)
    }

    pub fn own_excludes(&self) -> PathBuf {
        self.common_folder().join("info/exclude")
    }

    /// The files whose change can change what is tracked, or which config holds.
    pub fn inputs(&self) -> [PathBuf; 2] {
        ["index", "HEAD"].map(|name| self.git_folder.join(name))
    }

    /// Whether `path` is tracked, or has tracked files below it.
    pub fn tracks(&self, path: &Path) -> bool {
        path.strip_prefix(&self.top).is_ok_and(|path| self.tracked(Case::Sensitive).covers(path))
    }

    fn common_folder(&self) -> PathBuf {
        let common = read_text(&self.git_folder.join("commondir")).unwrap_or_default();
        self.git_folder.join(common.trim())
    }

    /// The folder that all worktrees share, and a name for `root` among their folders.
    pub fn shared_place(&self, root: &Path) -> Option<(PathBuf, String)> {
        let common = dunce::canonicalize(self.common_folder()).ok()?;
        let worktree = self.git_folder.file_name().filter(|_| self.is_linked_worktree());
        let inside = root.strip_prefix(&self.top).ok()?.iter().map(|part| part.to_string_lossy());
        let name = format!(
            "{}:{}",
            worktree.unwrap_or_default().to_string_lossy(),
            Vec::from_iter(inside).join("/")
        );
        // A `.git` file could name any folder.
        (common.join("HEAD").is_file() && common.join("objects").is_dir()).then_some((common, name))
    }

    /// Changes when the commits behind HEAD may have, and seldom otherwise.
    pub fn head_stamp(&self) -> i64 {
        let (common, head) = (self.common_folder(), read_text(&self.git_folder.join("HEAD")));
        let name = head.as_deref().and_then(|head| head.strip_prefix("ref:")).map(str::trim);
        let branch = name
            .filter(|name| name.starts_with("refs/") && !name.contains(".."))
            .and_then(|name| read_text(&common.join(name)));
        let tables = [&self.git_folder, &common].map(|folder| folder.join("reftable/tables.list"));
        let packed =
            Some(common.join("packed-refs")).filter(|_| name.is_some() && branch.is_none());
        let others = tables.into_iter().chain(packed).chain([common.join("shallow")]);
        let versions: Vec<_> = others
            .map(|path| path.metadata().ok().map(|file| (file.len(), file.modified().ok())))
            .collect();
        graphflow_text::content_hash(format!("{head:?}{branch:?}{versions:?}").as_bytes())
    }

    /// The same folder in the repository's other worktrees.
    pub fn twins_of(folder: &Path) -> Vec<PathBuf> {
        let Some(own) = folder.ancestors().find_map(Repository::at) else { return Vec::new() };
        let common = own.common_folder();
        let linked = common.join("worktrees").read_dir().into_iter().flatten().flatten();
        let dot_gits = linked.filter_map(|entry| {
            Some(entry.path().join(read_text(&entry.path().join("gitdir"))?.trim()))
        });
        let real = |path: PathBuf| dunce::canonicalize(path).ok();
        let tops = dot_gits.chain([common.clone()]).filter_map(|dot_git| {
            let other = Repository::at(real(dot_git)?.parent()?)?;
            // An archive could ship any of these links, so each must be answered by one back.
            (real(other.common_folder()) == real(common.clone())).then_some(other.top)
        });
        let tops: Vec<PathBuf> = tops.collect();
        let inside = folder.strip_prefix(&own.top).ok().filter(|_| tops.contains(&own.top));
        let others = tops.iter().filter(|top| **top != own.top);
        others.filter_map(|top| Some(top.join(inside?))).collect()
    }

    pub fn tracked(&self, case: Case) -> Tracked {
        let path = Some(self.git_folder.join("index")).filter(|path| path.is_file());
        let read = |kind| {
            let options =
                gix_index::decode::Options { thread_limit: Some(1), ..Default::default() };
            gix_index::File::at(path.as_ref()?, kind, false, options).ok()
        };
        let Some(index) = read(gix_hash::Kind::Sha1).or_else(|| read(gix_hash::Kind::Sha256))
        else {
            return Tracked(BTreeSet::new(), case);
        };
        Tracked(
            index.entries().iter().map(|entry| folded(entry.path(&index).to_vec(), case)).collect(),
            case,
        )
    }
}

impl Tracked {
    /// Whether `path`, from the top of the work tree, is tracked or has tracked files below it.
    pub fn covers(&self, path: &Path) -> bool {
        let mut path = folded(slashed(path), self.1);
        self.0.contains(&path) || {
            path.push(b'/');
            self.0.range(path.clone()..).next().is_some_and(|next| next.starts_with(&path))
        }
    }
}

fn folded(mut path: Vec<u8>, case: Case) -> Vec<u8> {
    if case == Case::Fold {
        path.make_ascii_lowercase();
    }
    path
}

/// The text of a regular file.
fn read_text(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
    Some(graphflow_text::decode(&std::fs::read(path).ok()?))
}
