//! A branch on a remote, through which several checkouts exchange their edits. The user asked for
//! it, so git runs with their config, credentials and hooks.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use graphflow_error::{Context, Error, ErrorKind, Result, UsageError, ensure, error};
use graphflow_process::{Ending, Finished, Launch};

const TIMEOUT: Duration = Duration::from_secs(600);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const TRAILER: &str = "GraphFlow-Step";
/// The mark of a clone that is given over to one run after another.
const CLONE_MARK: &str = "refs/worktree/graphflow/clone";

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

    /// Throws away all that a clone holds beside `commit`, but for ignored files.
    pub fn reset_to(&self, commit: &str) -> Result<()> {
        check_disposable(self.root)?;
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
        let index = self.copy_index()?;
        self.on_index(&index, &["add", "--all"], "")?;
        let tree = self.on_index(&index, &["write-tree"], "")?;
        let own = self.commit(&tree, &known, "Work in progress")?;
        let args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", &own, &tip];
        let merge = launch(self.root, None, &args, "")?;
        if matches!(merge.ending, Ending::Exited(status) if status.code() == Some(1)) {
            let paths = Vec::from_iter(merge.stdout.lines().skip(1)).join(", ");
            let conflict = error!("the edits here conflict with another step's in {paths}");
            return Err(Error::new(ErrorKind::Refused, conflict));
        }
        let merged = output("merge-tree, which needs git 2.38", merge)?;
        self.on_index(&index, &["read-tree", "-m", "-u", &tree, &merged], "")?;
        self.set_mark(&tip)
    }

    /// Commits the work tree's edits on top of the branch, and pushes them. With `paths`, only those.
    pub fn publish(&self, step: &str, title: &str, paths: Option<&[String]>) -> Result<()> {
        loop {
            let (known, tree) = (self.marked()?, self.tree_of(paths)?);
            if tree == git(self.root, &["rev-parse", &format!("{known}^{{tree}}")])? {
                return Ok(());
            }
            let commit = self.commit(&tree, &known, &format!("{title}\n\n{TRAILER}: {step}\n"))?;
            let Err(refusal) = self.push(&commit) else { return self.set_mark(&commit) };
            self.bring()?;
            // Only a push that another has overtaken is worth a second try.
            if self.marked()? == known {
                return Err(refusal);
            }
        }
    }

    fn tree_of(&self, paths: Option<&[String]>) -> Result<String> {
        let index = self.copy_index()?;
        match paths {
            None => _ = self.on_index(&index, &["add", "--all"], "")?,
            Some(paths) => {
                self.on_index(&index, &["read-tree", &self.mark], "")?;
                for paths in paths.chunks(100) {
                    let mut args = vec![
                        "ls-files",
                        "-z",
                        "--modified",
                        "--others",
                        "--exclude-standard",
                        "--",
                    ];
                    args.extend(paths.iter().map(String::as_str));
                    let edited = self.on_index(&index, &args, "")?;
                    self.on_index(
                        &index,
                        &["update-index", "--add", "--remove", "-z", "--stdin"],
                        &edited,
                    )?;
                }
            }
        }
        self.on_index(&index, &["write-tree"], "")
    }

    fn copy_index(&self) -> Result<ScratchIndex> {
        let real = self.root.join(git(self.root, &["rev-parse", "--git-path", "index"])?);
        let copy = || {
            let mut copy = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(self.root))?;
            let mut original = File::open(&real)?;
            std::io::copy(&mut original, &mut copy)?;
            // By this time, git knows which files may have changed with no change to their own.
            copy.as_file().set_modified(original.metadata()?.modified()?)?;
            std::io::Result::Ok(ScratchIndex { file: copy.into_temp_path() })
        };
        copy().context("cannot copy git's index")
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
