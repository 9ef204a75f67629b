//! Reads commits from git, with plumbing commands, which no `log.*` setting changes.

use graphflow_error::Result;
use graphflow_git::Git;
use serde::{Deserialize, Serialize};

use crate::changes::{TaskTerms, task_terms};

const DIFF: [&str; 11] = [
    "diff-tree",
    "--stdin",
    "-r",
    "-z",
    "--always",
    "--name-status",
    "--relative",
    "--no-ext-diff",
    "--no-textconv",
    "--encoding=UTF-8",
    "--format=%H %B",
];
/// The most added and deleted files of one commit that are compared to find edited renames.
const RENAME_LIMIT: &str = "-l100";
/// A sweep over more files than this says nothing of which belong together.
const MAX_FILES: usize = 30;

/// It keeps hashes of the message's words, never the message.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Commit {
    pub id: String,
    pub said: TaskTerms,
    pub written: Vec<String>,
    /// Old and new paths.
    pub renamed: Vec<(String, String)>,
}

fn is_id(word: &str) -> bool {
    [40, 64].contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Newest first. The first commit, which in a shallow clone is any, seems to add every file.
pub(super) fn latest(git: Git, count: usize, is_top: bool) -> Result<Vec<String>> {
    let count = format!("--max-count={count}");
    let args =
        ["rev-list", "--min-parents=1", "--no-merges", &count, "--ignore-missing", "HEAD", "--"];
    let within: &[&str] = if is_top { &[] } else { &["."] };
    let ids = git.run(&[&args, within].concat(), "")?;
    Ok(ids.lines().filter(|id| is_id(id)).map(str::to_owned).collect())
}

pub(super) fn read(git: Git, ids: &[&str]) -> Result<Vec<Commit>> {
    let input = ids.join("\n") + "\n";
    let diff = |renames: &[&str]| git.run(&[&DIFF, renames].concat(), &input);
    // A partial clone lacks the old contents that finding renames needs.
    Ok(parse(&diff(&["-M", RENAME_LIMIT]).or_else(|_| diff(&["--no-renames"]))?))
}

fn parse(output: &str) -> Vec<Commit> {
    let (mut commits, mut fields) = (Vec::<Commit>::new(), output.split('\0'));
    while let Some(field) = fields.next().map(str::trim_start) {
        if let Some((id, message)) = field.split_once(' ').filter(|(id, _)| is_id(id)) {
            commits.push(Commit {
                id: id.to_owned(),
                said: task_terms(message),
                ..Commit::default()
            });
        } else if let Some(commit) = commits.last_mut().filter(|_| !field.is_empty()) {
            let mut path = || fields.next().unwrap_or_default().to_owned();
            match (field, path()) {
                ("D", _) => {}
                ("R100", old) => commit.renamed.push((old, path())),
                (_, old) if field.starts_with('R') => {
                    let new = path();
                    commit.written.push(new.clone());
                    commit.renamed.push((old, new));
                }
                (_, written) => commit.written.push(written),
            }
        }
    }
    for commit in commits.iter_mut().filter(|commit| commit.written.len() > MAX_FILES) {
        commit.written = Vec::new();
    }
    commits
}
