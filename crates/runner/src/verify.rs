//! Runs a step's tests, where the user has allowed that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use graphflow_error::{Result, bail};
use graphflow_monitor::Monitor;
use graphflow_plan::Step;
use graphflow_plan::check::Findings;
use graphflow_process::{Ending, Launch};
use graphflow_scheduler::Run;
use graphflow_state::Memory;

use crate::{RunOptions, Runs};

pub(crate) struct Verifier<'v> {
    memory: &'v Memory,
    run: &'v str,
    root: &'v Path,
    timeout: Duration,
    monitor: &'v dyn Monitor,
}

impl Runs {
    /// `None` unless the user has allowed tests to be run.
    pub(crate) fn verifier<'v>(
        &'v self,
        memory: &'v Memory,
        run: &'v str,
        options: &RunOptions,
        monitor: &'v dyn Monitor,
    ) -> Result<Option<Verifier<'v>>> {
        let policy = self.host.config()?.run_policy;
        let timeout = Duration::from_secs(policy.verify_timeout_seconds.get().into());
        Ok(((options.verify || policy.run_verify) && !self.host.settings().is_remote)
            .then_some(Verifier { memory, run, root: self.host.root(), timeout, monitor }))
    }
}

fn key(command: &str) -> String {
    format!("failure of {command}")
}

impl Verifier<'_> {
    /// How the command failed, if it did.
    fn failure(&self, command: &str) -> Result<Option<String>> {
        let words = shlex::split(command).unwrap_or_default();
        let launch =
            Launch { words: &words, folder: self.root, timeout: self.timeout, ..Launch::default() };
        match graphflow_process::run(&launch, || self.monitor.is_cancelled()) {
            Ok(finished) if finished.ending == Ending::Stopped => bail!("cancelled"),
            Ok(finished) => Ok(finished.failure()),
            Err(error) => Ok(Some(format!("{error:#}"))),
        }
    }

    pub fn take_baseline(&self, steps: &[Step]) -> Result<()> {
        let written = steps.iter().flat_map(|step| &step.writes);
        let new_files: Vec<&String> =
            written.filter(|path| !self.root.join(path).exists()).collect();
        for command in steps.iter().flat_map(|step| &step.details.verify).collect::<BTreeSet<_>>() {
            // A test file that the run is to write cannot pass yet, and that excuses nothing.
            let is_new =
                |word: &String| new_files.iter().any(|path| Path::new(path).ends_with(word));
            let is_premature = shlex::split(command).unwrap_or_default().iter().any(is_new);
            if !is_premature && self.memory.baseline::<bool>(self.run, &key(command))?.is_none() {
                self.memory.keep_baselines(
                    self.run,
                    &[(key(command), self.failure(command)?.is_some())],
                )?;
            }
        }
        Ok(())
    }

    /// Runs the commands of `step`, and any that earlier steps had to leave. Returns the steps whose
    /// commands were run.
    pub fn close(&self, run: &Run, step: &Step, findings: &mut Findings) -> Result<Vec<String>> {
        let outputs =
            run.nodes().filter_map(|(_, progress)| progress.checks["verified"].as_array());
        let verified: BTreeSet<&str> = outputs.flatten().filter_map(|id| id.as_str()).collect();
        // For each change, whether it has begun and whether it has steps to come.
        let (mut changes, mut due) = (BTreeMap::<String, (bool, bool)>::new(), Vec::new());
        for (node, progress) in run.nodes() {
            let (other, is_this) = (Step::of(node), node.id == step.id);
            if other.is_advisory() {
                continue;
            }
            let change = changes.entry(other.details.goal.clone()).or_default();
            *change =
                (change.0 || progress.was_claimed, change.1 || !(is_this || progress.is_settled()));
            if (is_this || progress.is_done()) && !verified.contains(other.id.as_str()) {
                due.push(other);
            }
        }
        if changes.values().any(|&(has_begun, has_more)| has_begun && has_more) {
            let deferred = "its tests are run when the other changes that are under way are whole";
            findings
                .warnings
                .extend((!step.details.verify.is_empty()).then(|| deferred.to_owned()));
            return Ok(Vec::new());
        }
        for command in due.iter().flat_map(|step| &step.details.verify).collect::<BTreeSet<_>>() {
            match (self.failure(command)?, self.memory.baseline(self.run, &key(command))?) {
                (None, _) => {}
                (Some(failure), Some(true)) => findings
                    .warnings
                    .push(format!("`{command}` fails, as it did before the run: {failure}")),
                (Some(failure), _) => {
                    findings.problems.push(format!("`{command}` newly fails: {failure}"))
                }
            }
        }
        Ok(due.into_iter().map(|step| step.id).collect())
    }
}
