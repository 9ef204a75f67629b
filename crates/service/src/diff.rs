//! What has changed in a work tree, from git.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use graphflow_graph::Span;
use graphflow_index::MAX_FILE_BYTES;
use graphflow_learn::Git;
use graphflow_navigate::Change;

use crate::UsageError;

const DIFF: [&str; 6] =
    ["diff", "--relative", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules"];
const MAX_CHANGED_FILES: usize = 2_000;

/// The changes since the branch left `revision`, uncommitted and untracked ones included.
pub(crate) fn since(root: &Path, revision: &str) -> Result<Vec<Change>> {
    ensure!(!revision.starts_with('-'), UsageError(format!("`{revision}` is not a git revision")));
    let base = git(root, &["merge-base", revision, "HEAD"]).with_context(|| {
        format!("cannot compare with `{revision}`; give a commit or a branch of this repository")
    })?;
    let base = base.trim();
    let guards = Git { root, timeout: Duration::MAX }.filters_off()?;
    let diff = Vec::from_iter(guards.iter().map(String::as_str).chain(DIFF));
    let tracked = git(root, &[&diff[..], &["--name-only", "-z", base]].concat())?;
    let untracked = git(root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
    let count = tracked.matches('\0').count();
    ensure!(
        count <= MAX_CHANGED_FILES,
        "{count} files differ from `{revision}`, over the limit of {MAX_CHANGED_FILES}; give a closer revision"
    );
    let mut changes = Vec::new();
    for path in tracked.split_terminator('\0') {
        let patch = git(
            root,
            &[
                &diff[..],
                &["--no-color", "--unified=0", "--inter-hunk-context=0", base, "--", path],
            ]
            .concat(),
        )?;
        // A file that is new has no old text.
        let old_text = git(root, &["cat-file", "blob", &format!("{base}:./{path}")]).ok();
        let old_text =
            old_text.filter(|text| text.len() as u64 <= MAX_FILE_BYTES).unwrap_or_default();
        changes.push(Change {
            path: path.to_owned(),
            lines: patch.lines().filter_map(new_lines).collect(),
            old_text,
            is_deleted: root.join(path).symlink_metadata().is_err(),
        });
    }
    let whole = |path: &str| Change {
        path: path.to_owned(),
        lines: vec![Span { start: 1, end: u32::MAX }],
        ..Change::default()
    };
    changes.extend(untracked.split_terminator('\0').map(whole));
    Ok(changes)
}

/// The new side of `@@ -10,2 +12,3 @@`. A pure removal touches the lines on both sides of it.
fn new_lines(header: &str) -> Option<Span> {
    let range = header.strip_prefix("@@ -")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let (start, count) = (start.parse::<u32>().ok()?.max(1), count.parse::<u32>().ok()?);
    Some(Span { start, end: start + count.checked_sub(1).unwrap_or(1) })
}

fn git(root: &Path, args: &[&str]) -> Result<String> {
    Git { root, timeout: Duration::MAX }.run(args, "")
}
