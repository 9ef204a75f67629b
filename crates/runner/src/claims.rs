//! Hands out ready steps under leases.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;

use graphflow_error::{ErrorKind, Result, UsageError};
use graphflow_host::Purpose;
use graphflow_monitor::Monitor;
use graphflow_plan::{Baseline, Descriptor, Step};
use graphflow_planner::Outline;
use graphflow_scheduler::{Action, Actor, Assignment, Event, Lease, Milliseconds, Run};
use graphflow_secrets::{PLACEHOLDER, Syntax, mask};
use graphflow_snapshot::count_tokens;
use graphflow_state::{Memory, is_remote_run};
use serde::Serialize;

use crate::status::RunStatus;
use crate::{Report, RunOptions, Runs, storage};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    /// `None` if no step is ready, or the run is over.
    pub step: Option<Descriptor>,
    pub lease: Option<String>,
    /// In milliseconds since the Unix epoch.
    expires: Option<Milliseconds>,
    #[serde(flatten)]
    pub run: RunStatus,
}

/// Of the question that finds a task's code.
const MAX_QUESTION_CHARS: usize = 50_000;

pub(crate) fn lease_token() -> String {
    format!("lease-{:012x}", fastrand::u64(..1 << 48))
}

impl Runs {
    pub(crate) fn lease_length(&self, seconds: Option<NonZeroU32>) -> Result<Milliseconds> {
        Ok(1_000
            * Milliseconds::from(
                seconds.unwrap_or(self.host.config()?.run_policy.lease_seconds).get(),
            ))
    }

    /// The steps that GraphFlow finishes itself are passed over.
    pub fn claim(
        &self,
        id: &str,
        agent: &str,
        seconds: Option<NonZeroU32>,
        monitor: &dyn Monitor,
    ) -> Result<Claim> {
        loop {
            let mut claim = self.claim_next(id, agent, seconds, monitor)?;
            let Some((step, lease)) =
                claim.step.as_mut().filter(|step| step.is_applied).zip(claim.lease.clone())
            else {
                return Ok(claim);
            };
            let verdict = self.report(
                &Report {
                    run: id.to_owned(),
                    step: step.id.clone(),
                    lease,
                    success: true,
                    keeps_lease: true,
                    ..Report::default()
                },
                monitor,
            )?;
            if !verdict.accepted {
                step.retry_hints.extend(verdict.problems);
                return Ok(claim);
            }
        }
    }

    fn claim_next(
        &self,
        id: &str,
        agent: &str,
        seconds: Option<NonZeroU32>,
        monitor: &dyn Monitor,
    ) -> Result<Claim> {
        let (memory, length) = (self.memory_of(id)?, self.lease_length(seconds)?);
        let (token, agent) = (lease_token(), graphflow_text::shorten(agent, 80));
        let run = memory.change(id, |run, now| {
            let lease = Lease { token: token.clone(), agent: agent.clone(), expires: now + length };
            Vec::from_iter(
                run.ready(&[Actor::Agent])
                    .map(|node| Event::Claimed { node: node.id.clone(), lease }),
            )
        })?;
        self.hand_over(&memory, id, &run, &token, monitor).inspect_err(|error| {
            // A task that is at fault itself would be first in line for ever.
            _ = memory.change(id, |run, _| {
                match run.leases().find(|(_, lease)| lease.token == token) {
                    Some((node, _)) if error.kind() == ErrorKind::Usage => {
                        run.fail(&node.id, &token, vec![error.to_string()]).into_iter().collect()
                    }
                    _ => run.releases(|lease| lease.token == token),
                }
            });
        })
    }

    /// Makes a lease last from now on, and gives its step again.
    pub fn renew(
        &self,
        id: &str,
        token: &str,
        seconds: Option<NonZeroU32>,
        monitor: &dyn Monitor,
    ) -> Result<Claim> {
        let (memory, length) = (self.memory_of(id)?, self.lease_length(seconds)?);
        let run = memory.change(id, |run, now| {
            let held = run
                .nodes()
                .find(|(_, progress)| progress.lease().is_some_and(|lease| lease.token == token));
            let renew = |node: String| Event::Renewed {
                node,
                token: token.to_owned(),
                expires: now + length,
            };
            Vec::from_iter(held.map(|(node, _)| renew(node.id.clone())))
        })?;
        self.hand_over(&memory, id, &run, token, monitor)?.renewed()
    }

    fn hand_over(
        &self,
        memory: &Memory,
        id: &str,
        run: &Run,
        token: &str,
        monitor: &dyn Monitor,
    ) -> Result<Claim> {
        if run.state().is_over() {
            self.bring_all_edits(memory, id, run)?;
        }
        Claim::of(id, run, token, |task| {
            self.bring_edits_for(id, run, &task.node.writes)?;
            self.describe_task(memory, id, run, task, monitor)
        })
    }

    /// Quotes a task's source, and notes how its files are before it begins.
    pub(crate) fn describe_task(
        &self,
        memory: &Memory,
        id: &str,
        run: &Run,
        task: &Assignment,
        monitor: &dyn Monitor,
    ) -> Result<Descriptor> {
        let planned = run
            .nodes()
            .filter(|(node, _)| !node.metadata.is_null())
            .map(|(node, _)| Step::of(node));
        let (mut descriptor, baseline) = self.descriptor(
            task,
            Outline { task: &run.workflow().name, steps: &Vec::from_iter(planned) },
            monitor,
        )?;
        if RunOptions::of(run).is_workflow || is_remote_run(id) {
            self.record_late_prior_uses(memory, id, task, monitor)?;
        }
        memory.atomically(|| {
            memory.keep_baselines(id, &[(storage::baseline_key(&descriptor.id), baseline)])?;
            memory.observe(id, &descriptor.id, |seen| {
                (seen.shown, seen.tokens) =
                    (descriptor.shown.clone(), count_tokens(&descriptor.context))
            })
        })?;
        // A change of what an earlier one brought can be noted only now.
        let step = Step::of(&task.node);
        if !step.depends_on.is_empty()
            && run.nodes().all(|(node, progress)| {
                node.id == step.id
                    || !progress.was_claimed
                    || Step::of(node).details.goal != step.details.goal
            })
        {
            self.record_accounting(memory, id, &step, monitor)?;
        }
        if step.details.is_applied {
            self.apply_step(memory, id, &step, &mut descriptor, monitor)?;
        }
        Ok(descriptor)
    }

    /// For a task that an edit or an inner workflow brought. What was noted earlier stands.
    fn record_late_prior_uses(
        &self,
        memory: &Memory,
        id: &str,
        task: &Assignment,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        if task.node.writes.is_empty() {
            return Ok(());
        }
        self.record_prior_uses(memory, id, &[Step::of(&task.node)], monitor)
    }

    pub(crate) fn descriptor(
        &self,
        task: &Assignment,
        outline: Outline,
        monitor: &dyn Monitor,
    ) -> Result<(Descriptor, Baseline)> {
        let question = task.question.as_deref().filter(|question| !question.trim().is_empty());
        let step = Step {
            task: graphflow_text::shorten(question.unwrap_or(&task.node.id), MAX_QUESTION_CHARS),
            ..Step::of(&task.node)
        };
        self.planner.confine(&step)?;
        let (mut descriptor, baseline) =
            self.host.with_current(Purpose::Run, monitor, |current| {
                Ok((
                    self.planner.describe(current, &step, outline, &task.errors)?,
                    Baseline::take(
                        &current.snapshot,
                        &step,
                        self.placeholders(&current.snapshot, &step),
                        &task.prompt,
                    )?,
                ))
            })?;
        if question.is_none() {
            (descriptor.context, descriptor.shown) = Default::default();
        }
        let mut parts = vec![task.request().trim_end().to_owned()];
        parts.extend(
            (!task.instructions.is_empty())
                .then(|| format!("Your role: {}", task.instructions.trim())),
        );
        parts.extend((!task.node.schema.is_null()).then(|| {
            format!("Your output must be JSON that fits this schema: {}", task.node.schema)
        }));
        descriptor.title =
            Step { task: mask(&task.prompt, Syntax::Prose).into_owned(), ..step }.title();
        descriptor.task = masked_task(&parts.join("\n\n"));
        descriptor.tier = task.node.tier.unwrap_or(descriptor.tier);
        Ok((descriptor, baseline))
    }
}

/// A prompt can hold what earlier nodes gave.
fn masked_task(task: &str) -> String {
    match mask(task, Syntax::Prose) {
        Cow::Borrowed(same) => same.to_owned(),
        Cow::Owned(masked) => format!("{masked}\n\n[{PLACEHOLDER} masks a secret; never copy it]"),
    }
}

impl Claim {
    fn renewed(self) -> Result<Claim> {
        graphflow_error::ensure!(
            self.step.is_some(),
            "that lease holds no step: it ran out, or was ended; claim a step again"
        );
        Ok(self)
    }

    fn of(
        id: &str,
        run: &Run,
        token: &str,
        describe: impl FnOnce(&Assignment) -> Result<Descriptor>,
    ) -> Result<Claim> {
        let held = run.leases().find(|(_, lease)| lease.token == token);
        let step = held.map(|(node, _)| match run.work(&node.id).map(|work| work.action) {
            Ok(Action::Task(task)) => describe(&task),
            Ok(_) => graphflow_error::bail!("step {} is no task", node.id),
            Err(error) => Err(UsageError(format!("step {} failed: {error}", node.id)).into()),
        });
        Ok(Claim {
            step: step.transpose()?,
            lease: held.map(|_| token.to_owned()),
            expires: held.map(|(_, lease)| lease.expires),
            run: RunStatus::of(id, run),
        })
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.step.as_ref().zip(self.lease.as_ref()) {
            Some((step, lease)) => write!(
                out,
                "{}\nYou have step {}, with lease {lease}.\n\n{step}",
                self.run.summary, step.id
            ),
            None if self.run.summary.state.is_over() => write!(out, "{}", self.run),
            None => write!(out, "No step is ready for you yet.\n{}", self.run),
        }
    }
}
