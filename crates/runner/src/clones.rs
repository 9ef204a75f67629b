//! Runs whose workers each have a clone. Their edits meet on a branch, and each is checked against
//! the same files as if all had one checkout.

use std::fs::File;

use graphflow_error::{Result, UsageError, bail, ensure};
use graphflow_git::SharedBranch;
use graphflow_monitor::{Monitor, notice};
use graphflow_plan::Step;
use graphflow_planner::Outline;
use graphflow_scheduler::{Assignment, Kind, Run};
use graphflow_state::{Memory, is_remote_run};
use graphflow_text::content_hash;
use serde::{Deserialize, Serialize};

use crate::{RunOptions, Runs, storage};

/// A run stores this.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Exchange {
    /// The name that every checkout has for it.
    remote: String,
    /// The commit that the run began on.
    base: String,
}

impl Runs {
    fn branch<'r>(&'r self, id: &str, remote: &'r str) -> SharedBranch<'r> {
        match self.host.settings().is_disposable {
            true => SharedBranch::in_clone(self.host.root(), remote, id),
            false => SharedBranch::in_checkout(self.host.root(), remote, id),
        }
    }

    pub(crate) fn open_exchange(&self, id: &str, remote: Option<&str>) -> Result<Option<Exchange>> {
        let Some(remote) = remote else { return Ok(None) };
        ensure!(is_remote_run(id), UsageError("--remote needs --engine temporal".to_owned()));
        ensure!(!self.host.is_multi_repo(), UsageError("--remote takes one repository".to_owned()));
        Ok(Some(Exchange { base: self.branch(id, remote).create()?, remote: remote.to_owned() }))
    }

    /// Refuses a clone that holds work of the user's, or has a worker. It is this one's while the file is open.
    pub fn occupy_clone(&self) -> Result<File> {
        let root = self.host.root();
        let name = format!("clone-{:x}", content_hash(root.as_os_str().as_encoded_bytes()));
        let lock = self.host.lock_file(&name, "worker")?;
        ensure!(
            lock.try_lock().is_ok(),
            "{} has a worker already; give each its own clone",
            root.display()
        );
        graphflow_git::check_disposable(root).map(|()| lock)
    }

    pub(crate) fn leave_exchange(&self, id: &str, run: &Run) -> Result<()> {
        RunOptions::of(run).exchange.map_or(Ok(()), |one| self.branch(id, &one.remote).leave())
    }

    fn with_branch(
        &self,
        id: &str,
        exchange: Option<&Exchange>,
        work: impl FnOnce(&SharedBranch) -> Result<()>,
    ) -> Result<()> {
        let Some(exchange) = exchange else { return Ok(()) };
        let branch = self.branch(id, &exchange.remote);
        ensure!(
            branch.is_joined(),
            "the edits of {id} go through git, so only the checkout that started it, or a `graphflow worker --clone`, can do its steps"
        );
        self.planner.check_may_write()?;
        let turn = self.host.lock_file(id, "git")?;
        turn.lock()?;
        work(&branch)
    }

    pub(crate) fn bring_edits(&self, id: &str, run: &Run) -> Result<()> {
        self.with_branch(id, RunOptions::of(run).exchange.as_ref(), |branch| branch.bring())
    }

    /// Before a step is handed to an agent here.
    pub(crate) fn bring_edits_for(&self, id: &str, run: &Run, writes: &[String]) -> Result<()> {
        let Some(exchange) = RunOptions::of(run).exchange else { return Ok(()) };
        self.with_branch(id, Some(&exchange), |branch| {
            branch.bring()?;
            let reverted = branch.reverted(&exchange.base, writes)?.join(", ");
            ensure!(
                reverted.is_empty(),
                "the run's earlier edits are gone from {reverted}; put them back, as with `git stash pop`"
            );
            Ok(())
        })
    }

    /// For a run that has come to rest.
    pub(crate) fn bring_all_edits(&self, memory: &Memory, id: &str, run: &Run) -> Result<()> {
        if let Some(exchange) = RunOptions::of(run).exchange
            && self.branch(id, &exchange.remote).is_joined()
        {
            self.with_branch(id, Some(&exchange), |branch| branch.bring())?;
            memory.keep_baselines(id, &[(storage::brought_key(run), true)])?;
        }
        Ok(())
    }

    /// Says so if a run has ended while no command here was waiting for it.
    pub(crate) fn mention_missing_edits(&self, memory: &Memory, id: &str, run: &Run) -> Result<()> {
        if run.state().is_over()
            && let Some(exchange) = RunOptions::of(run).exchange
            && !self.host.settings().is_disposable
            && !storage::has(memory, id, &storage::brought_key(run))?
        {
            notice(match self.branch(id, &exchange.remote).is_joined() {
                true => format!(
                    "this checkout may lack the run's edits; `graphflow runs resume {id}` brings them"
                ),
                false => format!("the run's edits are on the branch graphflow/{id}"),
            });
        }
        Ok(())
    }

    pub(crate) fn publish_edits(
        &self,
        id: &str,
        exchange: Option<&Exchange>,
        (step, title): (&str, &str),
        writes: &[String],
    ) -> Result<()> {
        self.with_branch(id, exchange, |branch| branch.publish(step, title, writes))
    }

    /// Gives a worker the run's files as they are now, and the baselines that `task` is checked against.
    pub(crate) fn prepare_worker(
        &self,
        id: &str,
        exchange: Option<&Exchange>,
        task: Option<(&Run, &Assignment)>,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let memory = self.host.memory()?;
        let (exchange, branch) = match (exchange, self.host.settings().is_disposable) {
            (Some(exchange), true) => (exchange, self.branch(id, &exchange.remote)),
            (Some(_), false) => bail!("its edits go through git, so each worker needs `--clone`"),
            (None, true) => bail!("a worker has a clone of its own, so the run needs `--remote`"),
            (None, false) => {
                return task.map_or(Ok(()), |(run, _)| self.join(&memory, id, run, monitor));
            }
        };
        let tip = branch.fetch()?;
        if let Some((run, task)) = task {
            if !storage::has(&memory, id, storage::JOINED_KEY)? {
                branch.reset_to(&exchange.base)?;
                self.join(&memory, id, run, monitor)?;
            }
            // Another clone may have begun this change, or tried this step.
            let (step, commits) = (Step::of(&task.node), branch.commits(&exchange.base, &tip)?);
            let goal_of = |id: &str| run.node(id).ok().map(|(node, _)| Step::of(node).details.goal);
            let first =
                commits.iter().find(|one| goal_of(&one.step).as_ref() == Some(&step.details.goal));
            if let Some(first) = first.filter(|_| step.is_exact())
                && !storage::has(&memory, id, &storage::accounting_key(&step))?
            {
                branch.reset_to(&first.parent)?;
                self.record_accounting(&memory, id, &step, monitor)?;
            }
            let key = storage::baseline_key(&step.id);
            if let Some(first) = commits.iter().find(|one| one.step == step.id)
                && !storage::has(&memory, id, &key)?
            {
                branch.reset_to(&first.parent)?;
                let (_, before) =
                    self.descriptor(task, Outline { task: "", steps: &[] }, monitor)?;
                memory.keep_baselines(id, &[(key, before)])?;
            }
        }
        branch.reset_to(&tip)
    }

    /// Takes the baselines of a run that began somewhere else.
    fn join(&self, memory: &Memory, id: &str, run: &Run, monitor: &dyn Monitor) -> Result<()> {
        if storage::has(memory, id, storage::JOINED_KEY)? {
            return Ok(());
        }
        let tasks = run.workflow().nodes.iter().filter(|node| node.kind == Kind::Task);
        let steps = Vec::from_iter(tasks.map(Step::of));
        self.take_first_baselines(memory, id, &RunOptions::of(run), &steps, monitor)
    }
}
