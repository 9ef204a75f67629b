//! Hands out ready steps under leases.

use std::fmt;
use std::num::NonZeroU32;

use anyhow::Result;
use graphflow_context::count_tokens;
use graphflow_flow::{Event, Lease, Milliseconds, Run};
use graphflow_index::Monitor;
use graphflow_memory::Memory;
use graphflow_plan::{Descriptor, Snapshot, Step};
use serde::Serialize;

use super::{RunStatus, storage};
use crate::Workspace;
use crate::planning::Outline;
use crate::workspace::Purpose;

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

impl Workspace {
    fn lease_length(&self, seconds: Option<NonZeroU32>) -> Result<Milliseconds> {
        Ok(1_000
            * Milliseconds::from(seconds.unwrap_or(self.config()?.run_policy.lease_seconds).get()))
    }

    pub fn claim(
        &self,
        id: &str,
        agent: &str,
        seconds: Option<NonZeroU32>,
        monitor: &dyn Monitor,
    ) -> Result<Claim> {
        let (memory, length) = (self.memory_of(id)?, self.lease_length(seconds)?);
        let (token, agent) = (
            format!("lease-{:012x}", fastrand::u64(..1 << 48)),
            graphflow_text::shorten(agent, 80),
        );
        let run = memory.change(id, |run, now| {
            let lease = Lease { token: token.clone(), agent, expires: now + length };
            Vec::from_iter(run.ready().map(|node| Event::Claimed { node: node.id.clone(), lease }))
        })?;
        self.hand_over(&memory, id, &run, &token, monitor).inspect_err(|_| {
            _ = memory.change(id, |run, _| run.releases(|lease| lease.token == token));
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
        let claim = self.hand_over(&memory, id, &run, token, monitor)?;
        anyhow::ensure!(
            claim.step.is_some(),
            "that lease holds no step: it ran out, or was ended; claim a step again"
        );
        Ok(claim)
    }

    fn hand_over(
        &self,
        memory: &Memory,
        id: &str,
        run: &Run,
        token: &str,
        monitor: &dyn Monitor,
    ) -> Result<Claim> {
        let mut leases =
            run.nodes().filter_map(|(node, progress)| Some((node, progress, progress.lease()?)));
        let Some((node, progress, lease)) = leases.find(|(.., lease)| lease.token == token) else {
            return Ok(Claim {
                step: None,
                lease: None,
                expires: None,
                run: RunStatus::of(id, run),
            });
        };
        let (step, all) =
            (Step::of(node), Vec::from_iter(run.workflow().nodes.iter().map(Step::of)));
        let (descriptor, snapshot) = self.with_current(Purpose::Run, monitor, |current| {
            Ok((
                self.describe(
                    current,
                    &step,
                    Outline { task: &run.workflow().name, steps: &all },
                    &progress.errors,
                )?,
                Snapshot::take(&current.view, &step)?,
            ))
        })?;
        memory.atomically(|| {
            memory.keep_baselines(id, &[(storage::snapshot_key(&step.id), snapshot)])?;
            memory.observe(id, &step.id, |seen| {
                (seen.shown, seen.tokens) =
                    (descriptor.shown.clone(), count_tokens(&descriptor.context));
            })
        })?;
        Ok(Claim {
            step: Some(descriptor),
            lease: Some(token.to_owned()),
            expires: Some(lease.expires),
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
            None => write!(out, "No step is ready until another agent reports.\n{}", self.run),
        }
    }
}
