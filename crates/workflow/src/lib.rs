//! Builds GraphFlow workflows in Rust, and runs them. This is GraphFlow's only public Rust API.
//!
//! Each method sets the key of its name in the workflow format, and `with` sets any other.
//! Nothing is checked until [`Workflow::check`] or [`Workflow::run`].

use std::path::Path;

use graphflow_host::Settings;
use graphflow_monitor::Silent;
use graphflow_runner::{WorkflowRequest, check_workflow};
use graphflow_service::{Workspace, root};

pub use serde_json::{Value, json};

pub type Error = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, Clone)]
#[must_use]
pub struct Workflow(Value);

#[derive(Debug, Clone)]
#[must_use]
pub struct Node(Value);

#[derive(Debug, Clone)]
#[must_use]
pub struct Edge(Value);

fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        other => *other = json!([item]),
    }
}

impl Workflow {
    pub fn new(name: &str) -> Self {
        Workflow(json!({ "name": name }))
    }

    pub fn node(mut self, node: Node) -> Self {
        push(&mut self.0["nodes"], node.0);
        self
    }

    pub fn edge(mut self, edge: Edge) -> Self {
        push(&mut self.0["edges"], edge.0);
        self
    }

    /// For `flow` nodes to call by its name.
    pub fn workflow(mut self, inner: Workflow) -> Self {
        let name = inner.0["name"].as_str().unwrap_or_default().to_owned();
        self.0["workflows"][name] = inner.0;
        self
    }

    /// Such as `state`, `roles`, `limits` or `output`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }

    /// As `graphflow run --workflow` reads it.
    pub fn to_json(&self) -> String {
        format!("{:#}", self.0)
    }

    pub fn check(&self) -> Result<(), Error> {
        Ok(check_workflow(&serde_json::from_value(self.0.clone())?, None)?)
    }

    /// As `graphflow run --json` in the folder `project`, which is also what it returns. `input` is an object.
    pub fn run(&self, project: &Path, input: Value) -> Result<Value, Error> {
        let (workflow, input): (graphflow_scheduler::Workflow, _) =
            (serde_json::from_value(self.0.clone())?, serde_json::from_value(input)?);
        check_workflow(&workflow, Some(&input))?;
        let workspace = Workspace::new(root::explicit(project)?, Settings::default());
        Ok(json!(workspace.runs().run_workflow(
            WorkflowRequest { workflow, input, ..WorkflowRequest::default() },
            &Silent
        )?))
    }
}

impl Node {
    pub fn task(id: &str, prompt: &str) -> Self {
        Node(json!({ "id": id, "kind": "task", "prompt": prompt }))
    }

    pub fn command(id: &str, words: &[&str]) -> Self {
        Node(json!({ "id": id, "kind": "tool", "command": words }))
    }

    pub fn query(id: &str, query: &str, arguments: Value) -> Self {
        Node(json!({ "id": id, "kind": "tool", "query": query, "arguments": arguments }))
    }

    /// A node of the kind `set`.
    pub fn compute(id: &str) -> Self {
        Node(json!({ "id": id, "kind": "set" }))
    }

    pub fn question(id: &str, question: &str) -> Self {
        Node(json!({ "id": id, "kind": "wait", "question": question }))
    }

    pub fn flow(id: &str, workflow: &str) -> Self {
        Node(json!({ "id": id, "kind": "flow", "flow": workflow }))
    }

    pub fn depends_on(mut self, id: &str) -> Self {
        push(&mut self.0["dependsOn"], id.into());
        self
    }

    pub fn set(mut self, channel: &str, expression: &str) -> Self {
        self.0["set"][channel] = expression.into();
        self
    }

    /// Such as `each`, `role`, `retry` or `timeout`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }
}

impl Edge {
    pub fn new(from: &str, to: &str) -> Self {
        Edge(json!({ "from": from, "to": to }))
    }

    pub fn when(self, expression: &str) -> Self {
        self.with("when", expression)
    }

    /// Such as `label` or `maxIterations`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }
}
