//! Does one node's work. It reads and writes no run's log, so any engine can use it.

mod agents;
mod model;
mod query;
mod toolbox;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use graphflow_flow::{Action, Assignment, Command, Event, MODEL, Server, Work};
use graphflow_index::{Monitor, Progress};
use graphflow_mcp_client::{Caller, Connections};
use graphflow_plan::Descriptor;
use graphflow_process::Launch;
use graphflow_text::{Syntax, mask_secrets};
use serde_json::Value;

use crate::Workspace;
use crate::models::Purse;
pub use agents::Executor;

/// What the nodes of a run share in one process.
#[derive(Default)]
pub(crate) struct Kit {
    servers: Connections,
    purse: Purse,
}

pub(crate) struct Worker<'w> {
    pub workspace: &'w Workspace,
    pub run: &'w str,
    pub work: &'w Work,
    pub kit: &'w Kit,
    pub started: Instant,
    pub timeout: Duration,
    pub must_stop: &'w (dyn Fn() -> bool + Sync),
    /// Takes the events that only tell of the work.
    pub remark: &'w (dyn Fn(Event) + Sync),
}

impl Monitor for Worker<'_> {
    fn progress(&self, _: Progress) {}

    fn is_cancelled(&self) -> bool {
        (self.must_stop)() || self.started.elapsed() > self.timeout
    }
}

pub(super) fn without_secrets(value: Value) -> Value {
    match value {
        Value::String(text) => mask_secrets(&text, Syntax::Loose).into(),
        Value::Array(items) => items.into_iter().map(without_secrets).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, field)| (name, without_secrets(field))).collect()
        }
        other => other,
    }
}

impl Worker<'_> {
    /// For all but tasks.
    pub fn use_tool(&self) -> Result<Value> {
        match &self.work.action {
            Action::Command(command) => self.command(command).map(Value::from),
            Action::Query { name, arguments } => self.query(name, arguments).map(|(data, _)| data),
            Action::Mcp { server, tool, arguments } => self
                .caller(server, |caller| caller.call(tool, arguments.clone()))
                .map(without_secrets),
            Action::Task(_) => bail!("a task is no tool"),
        }
    }

    /// Returns what the agent or the model answered.
    pub fn do_task(&self, task: &Assignment, step: &Descriptor, executor: &str) -> Result<String> {
        if executor == MODEL { self.ask_model(task, step) } else { self.ask_agent(executor, step) }
    }

    fn caller<T>(&self, server: &Server, call: impl FnOnce(&Caller) -> T) -> T {
        call(&Caller {
            connections: &self.kit.servers,
            server,
            folder: self.workspace.root(),
            must_stop: &|| self.is_cancelled(),
        })
    }

    fn launch(
        &self,
        Command { words, stdin, env }: &Command,
        max_output_bytes: Option<u64>,
    ) -> Result<graphflow_process::Finished> {
        let own = [("GRAPHFLOW_RUN_ID", self.run), ("GRAPHFLOW_STEP_ID", &self.work.node)];
        let variables = Vec::from_iter(
            own.into_iter().chain(env.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
        );
        let usual = Launch {
            words,
            folder: self.workspace.root(),
            input: stdin,
            variables: &variables,
            timeout: self.timeout,
            ..Launch::default()
        };
        let launch = Launch {
            max_output_bytes: max_output_bytes.unwrap_or(usual.max_output_bytes),
            needs_whole_output: max_output_bytes.is_some(),
            ..usual
        };
        graphflow_process::run(&launch, || (self.must_stop)())
    }

    fn command(&self, command: &Command) -> Result<String> {
        let finished = self.launch(command, Some(self.work.limits.output_bytes() as u64))?;
        match finished.failure() {
            Some(failure) => bail!(failure),
            None => {
                Ok(mask_secrets(finished.stdout.trim_end_matches('\n'), Syntax::Loose).into_owned())
            }
        }
    }
}
