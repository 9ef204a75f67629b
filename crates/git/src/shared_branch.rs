//! A branch on a remote, through which several checkouts exchange their edits. The user asked for
//! it, so git runs with their config, credentials and hooks.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use graphflow_error::{Context, Error, ErrorKind, Result, UsageError, ensure, error};
use graphflow_monitor::notice;
use graphflow_process::{Ending, Finished, Launch};

const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const TRAILER: &str = "GraphFlow-Step";
/// The mark of a clone that is given over to one run after another.
const CLONE_MARK: &str = "refs/worktree/graphflow/clone";

/// Its reflog keeps what a reset of such a clone has thrown away.
const DISCARDED: &str = "refs/worktree/graphflow/discarded";
/// A push that fails is tried again after each.
const PUSH_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

pub struct SharedBranch<'b> {
    root: &'b Path,
    remote: &'b str,
    name: String,
    /// A ref to the commit of the branch that the work tree was last brought up to.
    mark: String,
}

/// A commit of the branch.
pub struct StepCommit {
    pub step: String,
    pub parent: String,
}

/// A copy of git's index, so that what the user has staged stays as it is.
struct ScratchIndex {
    file: tempfile::TempPath,
}

fn launch(
    root: &Path,
    index: Option<&ScratchIndex>,
    args: &[&str],
    input: &str,
) -> Result<Finished> {
    let words = Vec::from_iter(
        ["git", "--literal-pathspecs"].iter().chain(args).map(|word| (*word).to_owned()),
    );
    let index = index.map(|index| index.file.to_string_lossy());
    let mut variables = vec![("GIT_TERMINAL_PROMPT", "0")];
    variables.extend(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "GraphFlow")));
    variables.extend(
        ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|name| (name, "graphflow@localhost")),
    );
    variables.extend(index.as_deref().map(|file| ("GIT_INDEX_FILE", file)));
    let launch = Launch {
        words: &words,
        folder: root,
        input,
        variables: &variables,
        timeout: TIMEOUT,
        max_output_bytes: MAX_OUTPUT_BYTES,
        needs_whole_output: true,
        ..Launch::default()
    };
    graphflow_process::run(&launch, || false)
}

fn output(command: &str, done: Finished) -> Result<String> {
    match done.failure() {
        None => Ok(done.stdout.trim_end().to_owned()),
        Some(failure) => {
            Err(error!("git {command}: {}", done.first_complaint().unwrap_or(failure)))
        }
    }
}

fn git(root: &Path, args: &[&str]) -> Result<String> {
    output(args[0], launch(root, None, args, "")?)
}

fn refuse<T>(reason: String) -> Result<T> {
    Err(Error::new(ErrorKind::Refused, Error::msg(reason)))
}

fn is_clean(root: &Path) -> Result<bool> {
    Ok(git(root, &["status", "--porcelain", "--untracked-files=normal"])?.is_empty())
}

/// Refuses a checkout that holds work of the user's, which a reset would lose.
pub fn check_disposable(root: &Path) -> Result<()> {
    let is_detached = git(root, &["branch", "--show-current"])?.is_empty();
    let is_taken = is_detached && git(root, &["rev-parse", "--verify", CLONE_MARK]).is_ok();
    ensure!(
        is_taken || is_clean(root)?,
        "{} has changes that are not committed, and a worker's clone is reset for each step",
        root.display()
    );
    Ok(())
}

impl<'b> SharedBranch<'b> {
    /// In a checkout of the user's. Its `HEAD`, branches and index are never changed.
    pub fn in_checkout(root: &'b Path, remote: &'b str, run: &str) -> Self {
        let name = format!("graphflow/{run}");
        SharedBranch { root, remote, mark: format!("refs/worktree/{name}"), name }
    }

    pub fn in_clone(root: &'b Path, remote: &'b str, run: &str) -> Self {
        SharedBranch { mark: CLONE_MARK.to_owned(), ..Self::in_checkout(root, remote, run) }
    }

    /// Starts the branch at `HEAD`, and returns that commit.
    pub fn create(&self) -> Result<String> {
        self.check_remote()?;
        ensure!(
            is_clean(self.root)?,
            "the clones would lack the changes that are not committed; commit or stash them"
        );
        let head = git(self.root, &["rev-parse", "--verify", "HEAD"])?;
        self.push(&head)?;
        self.set_mark(&head).map(|()| head)
    }

    /// Whether this checkout takes part.
    pub fn is_joined(&self) -> bool {
        self.marked().is_ok()
    }

    /// Leaves the branch on the remote.
    pub fn leave(&self) -> Result<()> {
        [self.mark.clone(), self.fetched_ref()]
            .iter()
            .try_for_each(|name| git(self.root, &["update-ref", "-d", name]).map(drop))
    }

    /// Returns its latest commit.
    pub fn fetch(&self) -> Result<String> {
        self.check_remote()?;
        let refspec = format!("+refs/heads/{}:{}", self.name, self.fetched_ref());
        git(
            self.root,
            &[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--",
                self.remote,
                &refspec,
            ],
        )?;
        git(self.root, &["rev-parse", "--verify", &self.fetched_ref()])
    }

    /// The commits after `base`, oldest first.
    pub fn commits(&self, base: &str, tip: &str) -> Result<Vec<StepCommit>> {
        let format = format!("--format=%P%x00%(trailers:key={TRAILER},valueonly,separator=)");
        let range = format!("{base}..{tip}");
        let log = git(
            self.root,
            &["log", "--reverse", "--no-show-signature", &format, "--end-of-options", &range, "--"],
        )?;
        let rows = log.lines().filter_map(|line| line.split_once('\0'));
        Ok(rows
            .map(|(parent, step)| StepCommit { step: step.to_owned(), parent: parent.to_owned() })
            .collect())
    }

    /// Makes a clone hold `commit`, and beside it only ignored files.
    pub fn reset_to(&self, commit: &str) -> Result<()> {
        check_disposable(self.root)?;
        if let Ok(known) = self.marked() {
            let tree = self.whole_tree()?.1;
            if tree != self.tree_at(&known)? && !is_clean(self.root)? {
                let saved = self.commit(&tree, &known, "Edits that were never published")?;
                git(self.root, &["update-ref", "--create-reflog", DISCARDED, &saved])?;
                notice(format!(
                    "edits that no step published were put aside; see `git log -g {DISCARDED}`"
                ));
            }
        }
        self.set_mark(commit)?;
        git(self.root, &["checkout", "--quiet", "--force", "--detach", &self.mark])?;
        git(self.root, &["clean", "--quiet", "--force", "-d"]).map(drop)
    }

    /// Merges the others' edits into the work tree. A conflict changes nothing, and is of the kind
    /// [`ErrorKind::Refused`].
    pub fn bring(&self) -> Result<()> {
        let (known, tip) = (self.marked()?, self.fetch()?);
        if known == tip {
            return Ok(());
        }
        let (index, tree) = self.whole_tree()?;
        let own = self.commit(&tree, &known, "Work in progress")?;
        let args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", &own, &tip];
        let merge = launch(self.root, None, &args, "")?;
        if matches!(merge.ending, Ending::Exited(status) if status.code() == Some(1)) {
            let paths = Vec::from_iter(merge.stdout.lines().skip(1)).join(", ");
            let remedy = match self.mark == CLONE_MARK {
                true => String::new(),
                false => format!(
                    "; take the run's version with `git restore --source {}`, claim or renew the step, and edit it again",
                    self.fetched_ref()
                ),
            };
            return refuse(format!(
                "the edits here conflict with another step's in {paths}{remedy}"
            ));
        }
        let merged = output("merge-tree, which needs git 2.38", merge)?;
        // Git would overwrite an ignored file without a word.
        let top = self.root.join(git(self.root, &["rev-parse", "--show-cdup"])?);
        let added = git(
            self.root,
            &["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", &tree, &merged],
        )?;
        if let Some(path) = added.split_terminator('\0').find(|path| top.join(path).is_file()) {
            return refuse(format!(
                "a step has made {path}, where an ignored file is; move that away"
            ));
        }
        self.on_index(&index, &["read-tree", "-m", "-u", &tree, &merged], "")?;
        self.set_mark(&tip)
    }

    /// Those of `paths` that the run has changed since `base`, and that are as before again.
    pub fn reverted(&self, base: &str, paths: &[String]) -> Result<Vec<String>> {
        let changed_in = |tree: &str| {
            let args = [
                "diff-tree",
                "-r",
                "-z",
                "--name-only",
                "--relative",
                "--end-of-options",
                base,
                tree,
            ];
            git(self.root, &args)
        };
        let (by_run, here) = (changed_in(&self.marked()?)?, changed_in(&self.whole_tree()?.1)?);
        let has = |list: &str, path: &str| list.split('\0').any(|one| one == path);
        Ok(paths.iter().filter(|path| has(&by_run, path) && !has(&here, path)).cloned().collect())
    }

    /// Commits the edits of a step that `writes` these files on top of the branch, and pushes them.
    /// A checkout of the user's gives only those files, since its other edits are theirs.
    pub fn publish(&self, step: &str, title: &str, writes: &[String]) -> Result<()> {
        let mut pauses = PUSH_PAUSES.into_iter();
        loop {
            let known = self.marked()?;
            let tree = if self.mark == CLONE_MARK {
                self.clone_tree(writes)
            } else {
                self.tree_with(writes)
            }?;
            if tree == self.tree_at(&known)? {
                return Ok(());
            }
            let commit = self.commit(&tree, &known, &format!("{title}\n\n{TRAILER}: {step}\n"))?;
            let Err(refusal) = self.push(&commit) else { return self.set_mark(&commit) };
            match self.bring() {
                Err(conflict) if conflict.kind() == ErrorKind::Refused => return Err(conflict),
                // Another push came first.
                Ok(()) if self.marked()? != known => {}
                _ => std::thread::sleep(pauses.next().ok_or(refusal)?),
            }
        }
    }

    fn tree_at(&self, commit: &str) -> Result<String> {
        git(self.root, &["rev-parse", &format!("{commit}^{{tree}}")])
    }

    /// All of the work tree. A file of the branch stays in it, even if git would now ignore it.
    fn whole_tree(&self) -> Result<(ScratchIndex, String)> {
        let index = self.scratch_index()?;
        self.on_index(&index, &["add", "--all"], "")?;
        let tree = self.on_index(&index, &["write-tree"], "")?;
        Ok((index, tree))
    }

    fn clone_tree(&self, writes: &[String]) -> Result<String> {
        let (index, tree) = self.whole_tree()?;
        let listed = self.on_index(&index, &["ls-files", "-z"], "")?;
        let is_left_out = |path: &&String| {
            self.root.join(path).is_file() && !listed.split('\0').any(|one| one == *path)
        };
        match writes.iter().find(is_left_out) {
            Some(path) => refuse(format!(
                "{path} is ignored, or in a submodule, so it cannot leave this clone"
            )),
            None => Ok(tree),
        }
    }

    fn tree_with(&self, paths: &[String]) -> Result<String> {
        let index = self.scratch_index()?;
        for paths in paths.chunks(100) {
            let mut args =
                vec!["ls-files", "-z", "--modified", "--others", "--exclude-standard", "--"];
            args.extend(paths.iter().map(String::as_str));
            let edited = self.on_index(&index, &args, "")?;
            self.on_index(
                &index,
                &["update-index", "--add", "--remove", "-z", "--stdin"],
                &edited,
            )?;
        }
        self.on_index(&index, &["write-tree"], "")
    }

    /// It holds the marked commit.
    fn scratch_index(&self) -> Result<ScratchIndex> {
        let real = self.root.join(git(self.root, &["rev-parse", "--git-path", "index"])?);
        let copy = || {
            let mut copy = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(self.root))?;
            let mut original = File::open(&real)?;
            std::io::copy(&mut original, &mut copy)?;
            // By this time, git knows which files may have changed with no change to their own.
            copy.as_file().set_modified(original.metadata()?.modified()?)?;
            std::io::Result::Ok(ScratchIndex { file: copy.into_temp_path() })
        };
        let index = copy().context("cannot copy git's index")?;
        self.on_index(&index, &["read-tree", "--reset", &self.mark], "").map(|_| index)
    }

    fn on_index(&self, index: &ScratchIndex, args: &[&str], input: &str) -> Result<String> {
        output(args[0], launch(self.root, Some(index), args, input)?)
    }

    fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String> {
        output(
            "commit-tree",
            launch(self.root, None, &["commit-tree", tree, "-p", parent], message)?,
        )
    }

    fn push(&self, commit: &str) -> Result<()> {
        let refspec = format!("{commit}:refs/heads/{}", self.name);
        git(self.root, &["push", "--quiet", "--no-follow-tags", "--", self.remote, &refspec])
            .map(drop)
    }

    /// A run's log names the remote, and must not be able to name any address.
    fn check_remote(&self) -> Result<()> {
        let is_known = git(self.root, &["remote"])?.lines().any(|name| name == self.remote);
        ensure!(
            is_known,
            UsageError(format!("{} has no git remote `{}`", self.root.display(), self.remote))
        );
        Ok(())
    }

    fn fetched_ref(&self) -> String {
        format!("{}-fetched", self.mark)
    }

    fn marked(&self) -> Result<String> {
        git(self.root, &["rev-parse", "--verify", &self.mark])
    }

    fn set_mark(&self, commit: &str) -> Result<()> {
        git(self.root, &["update-ref", "--", &self.mark, commit]).map(drop)
    }
}
