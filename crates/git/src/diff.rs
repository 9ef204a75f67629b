//! What has changed in a work tree, from git.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use graphflow_error::{Context, Result, UsageError, ensure};

use crate::{Git, Repository};

/// Submodules are compared one by one, since git would run their filters.
const DIFF: [&str; 7] = [
    "diff",
    "--relative",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--text",
    "--ignore-submodules",
];
const HUNKS: [&str; 3] = ["--no-color", "--unified=0", "--inter-hunk-context=0"];
const MAX_CHANGED_FILES: usize = 2_000;
const MAX_OLD_TEXT_BYTES: usize = 16 << 20;
const SUBMODULE_MODE: &str = "160000";

#[derive(Default)]
pub struct Change {
    pub path: String,
    /// The lines of the present file that are new, or beside removed ones.
    pub lines: Vec<RangeInclusive<u32>>,
    pub old_text: String,
    pub is_deleted: bool,
    /// Whether git lacks the earlier text, so that all of it counts as changed.
    pub is_unknown: bool,
}

/// The changes since the branch left `revision`, uncommitted and untracked ones included.
pub fn changes_since(root: &Path, revision: &str) -> Result<Vec<Change>> {
    ensure!(!revision.starts_with('-'), UsageError(format!("`{revision}` is not a git revision")));
    let base = git(root, &["merge-base", revision, "HEAD"]).with_context(|| {
        format!("cannot compare with `{revision}`; give a commit or a branch of this repository")
    })?;
    let (mut changes, mut pending) =
        (Vec::new(), vec![(String::new(), Some(base.trim().to_owned()))]);
    while let Some((prefix, base)) = pending.pop() {
        let tree = WorkTree::read(&root.join(&prefix), base.as_deref())?;
        let count = changes.len() + tree.changed.len();
        ensure!(
            count <= MAX_CHANGED_FILES,
            "{count} files differ from `{revision}`, over the limit of {MAX_CHANGED_FILES}; give a closer revision"
        );
        let own = tree.changed.iter().map(|path| tree.change(path));
        let own = own.chain(tree.untracked.iter().map(|path| whole(path)));
        changes.extend(
            own.map(|change| Change { path: format!("{prefix}{}", change.path), ..change }),
        );
        pending.extend(
            tree.submodules.iter().map(|path| (format!("{prefix}{path}/"), tree.object_at(path))),
        );
    }
    Ok(changes)
}

/// One repository, held against a commit.
struct WorkTree {
    root: std::path::PathBuf,
    /// `None` for a submodule that is new, or lacks that commit.
    base: Option<String>,
    /// The options that turn its filters off.
    guards: Vec<String>,
    changed: BTreeSet<String>,
    untracked: Vec<String>,
    /// Those that are checked out.
    submodules: Vec<String>,
}

impl WorkTree {
    fn read(root: &Path, base: Option<&str>) -> Result<WorkTree> {
        let paths =
            |listing: String| Vec::from_iter(listing.split_terminator('\0').map(str::to_owned));
        let base = base.filter(|base| git(root, &["cat-file", "-e", base]).is_ok());
        let mut tree = WorkTree {
            root: root.to_owned(),
            base: base.map(str::to_owned),
            guards: Git { root, timeout: Duration::MAX }.filters_off()?,
            changed: BTreeSet::new(),
            untracked: paths(git(root, &["ls-files", "--others", "--exclude-standard", "-z"])?),
            submodules: Vec::new(),
        };
        if let Some(base) = base {
            // Naming files takes no blob, which a partial clone may lack, unless git checks stale stamps.
            let listing = tree.diff(&["--name-only", "-z", base]).or_else(|_| {
                tree.guarded(&[
                    "diff-index",
                    "--relative",
                    "--ignore-submodules",
                    "--name-only",
                    "-z",
                    base,
                ])
            });
            let advice = "git cannot compare with that commit; in a partial clone, run `git diff` with it once, which fetches what is missing";
            tree.changed.extend(paths(listing.context(advice)?));
        }
        // Each entry is `TAG MODE OBJECT STAGE<tab>PATH`.
        for entry in paths(git(root, &["ls-files", "-v", "--stage", "-z"])?) {
            let Some((facts, path)) = entry.split_once('\t') else { continue };
            let is_hidden = facts.starts_with(|tag: char| tag == 'S' || tag.is_lowercase());
            if facts.split(' ').nth(1) == Some(SUBMODULE_MODE) {
                let folder = root.join(path);
                let is_real = dunce::canonicalize(&folder).is_ok_and(|real| real == folder);
                tree.submodules.extend(
                    (is_real && Repository::at(&folder).is_some()).then(|| path.to_owned()),
                );
            } else if base.is_none() || (is_hidden && tree.differs_unseen(path)) {
                tree.changed.insert(path.to_owned());
            }
        }
        Ok(tree)
    }

    fn guarded(&self, args: &[&str]) -> Result<String> {
        git(
            &self.root,
            &Vec::from_iter(self.guards.iter().map(String::as_str).chain(args.iter().copied())),
        )
    }

    fn diff(&self, args: &[&str]) -> Result<String> {
        self.guarded(&[&DIFF, args].concat())
    }

    fn object_at(&self, path: &str) -> Option<String> {
        let found = git(
            &self.root,
            &["rev-parse", "--verify", &format!("{}:./{path}", self.base.as_ref()?)],
        );
        Some(found.ok()?.trim().to_owned())
    }

    /// For a file that git was told not to look at, with `assume-unchanged` or `skip-worktree`.
    fn differs_unseen(&self, path: &str) -> bool {
        let hash = || Some(self.guarded(&["hash-object", "--", path]).ok()?.trim().to_owned());
        self.root.join(path).symlink_metadata().is_ok_and(|own| own.is_file())
            && hash() != self.object_at(path)
    }

    /// Where git cannot say which lines changed, all count.
    fn change(&self, path: &str) -> Change {
        let Some(base) = &self.base else { return Change { is_unknown: true, ..whole(path) } };
        let patch = self.diff(&[&HUNKS[..], &[base, "--", path]].concat());
        let old_text = git(&self.root, &["cat-file", "blob", &format!("{base}:./{path}")]);
        let old_text = old_text.ok().filter(|text| text.len() <= MAX_OLD_TEXT_BYTES);
        let lines = match patch.as_deref() {
            Ok("") | Err(_) => whole(path).lines,
            Ok(patch) => patch.lines().filter_map(new_lines).collect(),
        };
        Change {
            path: path.to_owned(),
            lines,
            old_text: old_text.unwrap_or_default(),
            is_deleted: self.root.join(path).symlink_metadata().is_err(),
            is_unknown: patch.is_err(),
        }
    }
}

fn whole(path: &str) -> Change {
    Change { path: path.to_owned(), lines: vec![1..=u32::MAX], ..Change::default() }
}

/// The new side of `@@ -10,2 +12,3 @@`. A pure removal touches the lines on both sides of it.
fn new_lines(header: &str) -> Option<RangeInclusive<u32>> {
    let range = header.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let (start, count) = (start.parse::<u32>().ok()?.max(1), count.parse::<u32>().ok()?);
    Some(start..=start + count.checked_sub(1).unwrap_or(1))
}

fn git(root: &Path, args: &[&str]) -> Result<String> {
    Git { root, timeout: Duration::MAX }.run(args, "")
}
