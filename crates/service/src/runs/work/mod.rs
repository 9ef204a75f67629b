//! Does one node's work. It reads and writes no run's log, so any engine can use it.

mod agents;
mod model;
mod query;
mod toolbox;

use std::time::Instant;

use anyhow::{Result, bail};
use graphflow_flow::{Action, Assignment, Command, Event, MODEL, Server};
use graphflow_index::{Monitor, Progress};
use graphflow_mcp_client::{Caller, Connections};
use graphflow_plan::Descriptor;
use graphflow_process::Launch;
use graphflow_text::{Syntax, mask_secrets};
use serde_json::{Value, json};

use super::Errand;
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
    pub errand: &'w Errand,
    pub kit: &'w Kit,
    pub started: Instant,
    pub must_stop: &'w (dyn Fn() -> bool + Sync),
    /// Takes the events that only tell of the work.
    pub remark: &'w (dyn Fn(Event) + Sync),
}

impl Monitor for Worker<'_> {
    fn progress(&self, _: Progress) {}

    fn is_cancelled(&self) -> bool {
        (self.must_stop)() || self.started.elapsed() > self.errand.timeout
    }
}

/// JSON stays JSON, also inside a text.
pub fn without_secrets(value: Value) -> Value {
    let field = |(name, field): (String, Value)| {
        let line = json!({ &name: field.as_str() }).to_string();
        let masked = serde_json::from_str::<Value>(&mask_secrets(&line, Syntax::Loose))
            .ok()
            .filter(|_| field.is_string());
        let field = without_secrets(
            masked.and_then(|mut masked| Some(masked.get_mut(&name)?.take())).unwrap_or(field),
        );
        (name, field)
    };
    match value {
        Value::String(text) => match serde_json::from_str::<Value>(&text)
            .ok()
            .filter(|data| data.is_object() || data.is_array())
        {
            Some(data) => Some(without_secrets(data.clone()))
                .filter(|masked| *masked != data)
                .map_or(text, |masked| masked.to_string())
                .into(),
            None => mask_secrets(&text, Syntax::Loose).into(),
        },
        Value::Array(items) => items.into_iter().map(without_secrets).collect(),
        Value::Object(fields) => fields.into_iter().map(field).collect(),
        other => other,
    }
}

impl Worker<'_> {
    /// For all but tasks.
    pub fn use_tool(&self) -> Result<Value> {
        match &self.errand.work.action {
            Action::Command(command) => self.command(command),
            Action::Query { name, arguments } => self.query(name, arguments).map(|(data, _)| data),
            Action::Mcp { server, tool, arguments } => self
                .caller(server, |caller| caller.call(tool, arguments.clone()))
                .map(without_secrets),
            Action::Task(_) => bail!("a task is no tool"),
        }
    }

    /// Returns what the agent or the model answered.
    pub fn do_task(&self, task: &Assignment, step: &Descriptor) -> Result<String> {
        let executor = &self.errand.executor;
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
        let own = [
            ("GRAPHFLOW_RUN_ID", self.errand.run.as_str()),
            ("GRAPHFLOW_STEP_ID", &self.errand.work.node),
        ];
        let variables = Vec::from_iter(
            own.into_iter().chain(env.iter().map(|(name, value)| (name.as_str(), value.as_str()))),
        );
        let usual = Launch {
            words,
            folder: self.workspace.root(),
            input: stdin,
            variables: &variables,
            timeout: self.errand.timeout,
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
        let finished = self.launch(command, Some(self.errand.work.limits.output_bytes() as u64))?;
        match finished.failure() {
            Some(failure) => bail!(failure),
            None => Ok(without_secrets(finished.stdout.trim_end_matches('\n').into())),
        }
    }
}
