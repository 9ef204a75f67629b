//! Does one node's work. It reads and writes no run's log.

pub mod agents;
mod model;
mod toolbox;

use std::time::Instant;

use graphflow_error::{Result, bail, ensure};
use graphflow_llm_tasks::RunBudget;
use graphflow_mcp_client::{Caller, Connections};
use graphflow_monitor::{Monitor, Progress};
use graphflow_plan::Descriptor;
use graphflow_process::Launch;
use graphflow_scheduler::{Action, Assignment, Command, Event, Fields, MODEL, SAFE_FORM, Server};
use serde_json::Value;

use crate::Runs;
use crate::dispatcher::Attempt;
pub use agents::Executor;

/// What the nodes of a run share in one process.
#[derive(Default)]
pub(crate) struct SharedResources {
    servers: Connections,
    budget: RunBudget,
}

pub(crate) struct Worker<'w> {
    pub runs: &'w Runs,
    pub attempt: &'w Attempt,
    pub resources: &'w SharedResources,
    pub started: Instant,
    pub must_stop: &'w (dyn Fn() -> bool + Sync),
    /// Takes the events that only report progress.
    pub remark: &'w (dyn Fn(Event) + Sync),
}

impl Monitor for Worker<'_> {
    fn progress(&self, _: Progress) {}

    fn is_cancelled(&self) -> bool {
        (self.must_stop)() || self.started.elapsed() > self.attempt.timeout
    }
}

impl Worker<'_> {
    /// For all but tasks.
    pub fn use_tool(&self) -> Result<Value> {
        match &self.attempt.work.action {
            Action::Command(command) => self.command(command),
            Action::Query { name, arguments } => self.query(name, arguments).map(|(data, _)| data),
            Action::Mcp { server, tool, arguments } => {
                Ok(self.caller(server, |caller| caller.call(tool, arguments.clone()))?)
            }
            Action::Task(_) => bail!("a task is no tool"),
        }
    }

    /// Returns what the agent or the model answered.
    pub fn do_task(&self, task: &Assignment, step: &Descriptor) -> Result<String> {
        let executor = &self.attempt.executor;
        if executor == MODEL { self.ask_model(task, step) } else { self.ask_agent(executor, step) }
    }

    fn query(&self, name: &str, arguments: &Fields) -> Result<(Value, String)> {
        self.runs.queries.answer(name, arguments, self)
    }

    fn caller<T>(&self, server: &Server, call: impl FnOnce(&Caller) -> T) -> T {
        call(&Caller {
            connections: &self.resources.servers,
            server,
            folder: self.runs.host.root(),
            must_stop: &|| self.is_cancelled(),
        })
    }

    fn launch(
        &self,
        Command { words, stdin, env, unproven }: &Command,
        max_output_bytes: Option<u64>,
    ) -> Result<graphflow_process::Finished> {
        for value in unproven {
            ensure!(
                !graphflow_process::is_program(value, self.runs.host.root()),
                "the value `{value}` names a program, which `{}` may run; {SAFE_FORM}",
                words[0]
            );
        }
        let own = [
            ("GRAPHFLOW_RUN_ID", self.attempt.run.as_str()),
            ("GRAPHFLOW_STEP_ID", &self.attempt.work.node),
        ];
        let variables = Vec::from_iter(
            own.into_iter().chain(env.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
        );
        let usual = Launch {
            words,
            folder: self.runs.host.root(),
            input: stdin,
            variables: &variables,
            timeout: self.attempt.timeout,
            ..Launch::default()
        };
        let launch = Launch {
            max_output_bytes: max_output_bytes.unwrap_or(usual.max_output_bytes),
            needs_whole_output: max_output_bytes.is_some(),
            ..usual
        };
        graphflow_process::run(&launch, || (self.must_stop)())
    }

    fn command(&self, command: &Command) -> Result<Value> {
        let finished =
            self.launch(command, Some(self.attempt.work.limits.output_bytes() as u64))?;
        match finished.failure() {
            Some(failure) => bail!(failure),
            None => Ok(finished.exact_stdout()?.trim_end_matches(['\r', '\n']).into()),
        }
    }
}
