//! What every engine needs to carry a run out, wherever its log is.

use std::time::Duration;

use graphflow_scheduler::{Action, Actor, BRIDGE, Event, Milliseconds, Node, Run, State, Work};
use graphflow_secrets::{Syntax, has_placeholder, mask};
use graphflow_state::now;
use graphflow_text::shorten;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::RunOptions;
use crate::clones::Exchange;
use crate::work::agents::Executor;

const USUAL_JOBS: usize = 3;
const MAX_JOBS: usize = 256;
const USUAL_TIMEOUT_SECONDS: u32 = 1_800;

/// Who starts a run's nodes, and how many at once.
pub struct Dispatcher {
    /// It takes the tasks that would otherwise wait for an agent.
    executor: Option<Executor>,
    pub jobs: usize,
    exchange: Option<Exchange>,
}

/// One try of one node, or a hook's command.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub(crate) run: String,
    pub work: Work,
    /// For a task.
    pub(crate) executor: String,
    pub timeout: Duration,
    /// Whether a command or a tool gets a placeholder that its node does not spell out.
    pub(crate) has_masked_input: bool,
    pub(crate) exchange: Option<Exchange>,
}

pub(crate) fn explain(error: &graphflow_error::Error) -> String {
    shorten(&mask(&format!("{error:#}"), Syntax::Prose), super::reports::MAX_ERROR_CHARS)
}

impl Dispatcher {
    /// The agent on its leases.
    pub const NAME: &str = "graphflow executor";
    /// In place of a lease's token.
    pub const HOOK: &str = "hook";

    pub fn of(run: &Run) -> Dispatcher {
        let RunOptions { executor, exchange, .. } = RunOptions::of(run);
        let given =
            executor.as_ref().and_then(|executor| executor.jobs).map(|jobs| jobs.get() as usize);
        Dispatcher {
            jobs: given
                .or(run.workflow().limits.max_concurrency.map(usize::from))
                .unwrap_or(USUAL_JOBS)
                .min(MAX_JOBS),
            executor,
            exchange,
        }
    }

    pub fn actors(&self) -> &'static [Actor] {
        if self.executor.is_some() { &[Actor::Runner, Actor::Agent] } else { &[Actor::Runner] }
    }

    /// Whether the run can get further without an outside agent or a person.
    pub fn is_needed(&self, run: &Run) -> bool {
        let is_busy = run.leases().any(|(_, lease)| {
            lease.agent == Dispatcher::NAME
                || (self.executor.is_some() && run.state() == State::Running)
        });
        !run.state().is_over()
            && (is_busy
                || run.ready(self.actors()).is_some()
                || run.is_delayed()
                || run.hook_work().is_some()
                || run.next(now()).is_some())
    }

    /// `own` is a node's. A hook has none.
    pub(crate) fn timeout(&self, own: Option<&Node>) -> Milliseconds {
        let own = own.and_then(|node| Some(node.timeout.as_ref()?.milliseconds()));
        own.unwrap_or(
            1_000
                * Milliseconds::from(
                    self.executor
                        .as_ref()
                        .map_or(USUAL_TIMEOUT_SECONDS, |executor| executor.timeout_seconds.get()),
                ),
        )
    }

    pub fn attempt(&self, id: &str, run: &Run, work: Work) -> Attempt {
        let own = if let Action::Task(task) = &work.action {
            Some(&task.node.executor).filter(|name| !["", BRIDGE].contains(&name.as_str()))
        } else {
            None
        };
        let executor = own
            .or(self.executor.as_ref().map(|executor| &executor.command))
            .cloned()
            .unwrap_or_default();
        let held = run.node(&work.node).ok().filter(|(_, progress)| progress.lease().is_some());
        let is_tool = matches!(work.action, Action::Command(_) | Action::Mcp { .. });
        let is_own = |(node, _): (&Node, _)| has_placeholder(&json!(node).to_string());
        Attempt {
            run: id.to_owned(),
            has_masked_input: is_tool
                && has_placeholder(&json!(work.action).to_string())
                && !held.is_none_or(is_own),
            executor,
            timeout: Duration::from_millis(self.timeout(held.map(|(node, _)| node))),
            work,
            exchange: self.exchange.clone(),
        }
    }

    /// Whether the work under this token was taken away, and should stop.
    pub fn is_revoked(run: &Run, token: &str) -> bool {
        if token == Dispatcher::HOOK {
            run.state().is_over()
        } else {
            run.leases().all(|(_, lease)| lease.token != token)
        }
    }

    /// `None` if the work is void.
    pub fn event_of(
        run: &Run,
        node: &str,
        token: &str,
        result: Result<Value, String>,
    ) -> Option<Event> {
        match result {
            _ if token == Dispatcher::HOOK => (!run.state().is_over()).then(|| run.hooked(result)),
            Ok(output) => run.finish(node, token, output, Value::Null).ok(),
            Err(error) => run.fail(node, token, vec![error]).ok(),
        }
    }
}
