//! What a workflow is made of. Doc comments are what editors show.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Fields;
pub use crate::reducer::Reducer;
pub use crate::schedule::Span;

/// In one workflow, with those that it calls. A `flow` takes as many items.
pub const MAX_NODES: usize = 10_000;
pub const MAX_EDGES: usize = 100_000;
/// In one run, counting each round of a loop and each item of a `flow`.
pub const MAX_STARTS: usize = 100_000;
/// Of workflows in workflows, and of loops in loops.
pub const MAX_DEPTH: usize = 8;
pub const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// For what an expression gives, and for all that is appended to or merged into one channel.
pub const MAX_VALUE_BYTES: usize = 8 << 20;
/// For all the inputs, outputs and values of one run.
pub const MAX_RUN_BYTES: usize = 64 << 20;
/// The executor that leaves a task for an outside agent to claim.
pub const BRIDGE: &str = "bridge";
/// The executor that gives a task to a language model.
pub const MODEL: &str = "model";

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn schema() -> String {
    format!("{:#}", schemars::schema_for!(Workflow).as_value())
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Workflow {
    #[serde(rename = "$schema")]
    pub schema: String,
    pub name: String,
    pub description: String,
    /// Channels, by name. One that a node sets need not be declared.
    pub state: BTreeMap<String, Channel>,
    pub roles: BTreeMap<String, Role>,
    /// Who carries out the tasks that name nobody: bridge, model, an agent's name or a command line.
    pub executor: String,
    /// MCP servers, by name.
    pub servers: BTreeMap<String, Server>,
    /// Commands that roles may call, by name.
    pub tools: BTreeMap<String, Tool>,
    pub limits: Limits,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub hooks: Vec<Hook>,
    /// A node's id, or an expression.
    pub output: String,
    /// Workflows that `flow` nodes call by name.
    pub workflows: BTreeMap<String, Workflow>,
    /// When `workflow schedule` starts it: daily@09:00, cron:0 9 * * 1 or after:1h.
    pub schedule: String,
    /// For schedules, such as Europe/Berlin. The default is the machine's.
    pub time_zone: String,
    /// For whoever wrote the workflow. The scheduler does not read it.
    pub metadata: Value,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Channel {
    pub reducer: Reducer,
    /// Its value until it is set, or given as input.
    pub default: Value,
    /// Keeps it out of prompts.
    pub hidden: bool,
    /// Starts with the value that the last completed run of this name left.
    pub remember: bool,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend("required" = ["id"]))]
pub struct Node {
    pub id: String,
    pub kind: Kind,
    pub depends_on: Vec<String>,
    pub join: Join,
    /// Of those that are ready, the highest starts first.
    pub priority: i32,
    /// When it may start, once it is ready: after:5s, at:2030-01-31T09:00Z, daily@09:00 or cron:0 9 * * 1.
    pub schedule: String,
    /// For one try.
    pub timeout: Option<Span>,
    pub retry: Retry,
    pub on_error: OnError,
    /// Templates of paths. No two nodes that write the same file are under way at once.
    pub writes: Vec<String>,
    /// An expression for each channel that it sets when it succeeds. They can read `output`.
    pub set: Fields,
    /// An expression for the label, or labels, of the edges to take. The default is its output, or that's `route`.
    pub route: String,
    /// A JSON Schema. Its output is read as JSON, and must fit.
    pub schema: Value,

    /// task: a template.
    pub prompt: String,
    /// task: a template for the question that finds its code, or false for no code. The default is the prompt.
    pub context: Option<Context>,
    /// task: one of `roles`.
    pub role: String,
    /// task: in place of its role's.
    pub executor: String,
    /// task: in place of its role's.
    pub tier: Option<Tier>,
    /// task: in place of its role's.
    pub model: String,

    /// tool: a program, and a template for each argument. There is no shell.
    pub command: Vec<String>,
    /// tool: a script for `sh`. It is no template: give it values through `args` or `env`.
    pub shell: String,
    /// tool: an expression for a list of further arguments.
    pub args: String,
    /// tool: templates of environment variables.
    pub env: BTreeMap<String, String>,
    /// tool: a template.
    pub stdin: String,
    /// tool: what to ask GraphFlow: context, search, plan, or a walk such as callers or impact.
    pub query: String,
    /// tool: `SERVER/TOOL`.
    pub mcp: String,
    /// tool: templates, for a query or an MCP tool. One that is a single expression keeps its type.
    pub arguments: Fields,

    /// wait: a template of what to ask a person. Without it, the node waits for its `schedule`.
    pub question: String,

    /// flow: one of `workflows`, or a file's path from this one's folder.
    pub flow: String,
    /// flow: an expression for a list. The workflow runs for each `item`, with its `index`.
    pub each: String,
    /// flow: an expression for each of its inputs.
    pub input: Fields,

    pub metadata: Value,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Kind {
    /// A prompt with code, for an agent or a model.
    #[default]
    Task,
    /// A command, a question to GraphFlow, or an MCP server's tool.
    Tool,
    /// Computes state. With labelled edges it is a router.
    Set,
    /// Waits for a person, or a time.
    Wait,
    /// Runs another workflow.
    Flow,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Join {
    /// When every incoming edge is settled, and one was taken.
    #[default]
    All,
    /// At the first that is taken.
    Any,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a template, or false")]
pub enum Context {
    IsWanted(bool),
    Question(String),
}

/// How able a model the step needs.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    #[default]
    Smart,
    Economy,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Retry {
    /// How often a node that failed is tried again.
    pub count: u32,
    /// The wait before the second try. It doubles each time.
    pub backoff: Option<Span>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum OnError {
    /// Its dependants are skipped, and the run fails.
    #[default]
    Fail,
    /// Its edges are followed, and their conditions can read `error`.
    Continue,
    /// That node runs in its place, and has its edges.
    Fallback(String),
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend("required" = ["from", "to"]))]
pub struct Edge {
    pub from: String,
    pub to: String,
    /// An expression that must hold.
    pub when: String,
    /// Taken if the node's route is this. `default` is taken if no other label is.
    pub label: String,
    /// For the export as tensors. The default is 1.
    pub weight: Option<f64>,
    /// Makes it the edge back of a loop, which has at most this many rounds.
    pub max_iterations: Option<NonZeroU32>,
    /// What happens if the last round would go back again.
    pub on_limit: OnLimit,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum OnLimit {
    #[default]
    Fail,
    Continue,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Role {
    pub instructions: String,
    /// bridge, model, an agent's name or a command line.
    pub executor: String,
    pub tier: Option<Tier>,
    /// A model's name, or `PROVIDER:MODEL`.
    pub model: String,
    /// What its model may call: context, navigate, read, edit, one of `tools`, or `SERVER/TOOL`.
    pub tools: Option<Vec<String>>,
    /// Whether its prompts hold its own earlier answers.
    pub memory: Recall,
    /// Roles that get each of its tasks first. It then works from their answers.
    pub sub_roles: Vec<String>,
    pub delegation: Delegation,
    /// As a sub-role: the others whose answers it needs.
    pub depends_on: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Recall {
    #[default]
    None,
    /// From this run.
    Run,
    /// From earlier runs too.
    Lasting,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Delegation {
    #[default]
    Parallel,
    Sequential,
    /// As their `dependsOn` allow.
    Dependencies,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Server {
    /// The program that serves over stdio, and its arguments.
    pub command: Vec<String>,
    /// Or the address of one that serves Streamable HTTP.
    pub url: String,
    /// The environment variable that holds its bearer token.
    pub token_variable: String,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Tool {
    pub description: String,
    /// A program, and templates that can read the parameters.
    pub command: Vec<String>,
    /// What each parameter means. All are text.
    pub parameters: BTreeMap<String, String>,
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    /// Tasks and tools that are under way at once.
    pub max_concurrency: Option<NonZeroUsize>,
    /// For the whole run.
    pub timeout: Option<Span>,
    pub max_tokens: Option<u64>,
    /// In US dollars.
    pub max_cost: Option<f64>,
    /// For all that a model is sent at once.
    pub max_context_tokens: Option<usize>,
    /// The share of that which gives a warning. The default is 0.8.
    pub context_warning: Option<f64>,
    /// For one reply. The default is 4096.
    pub max_reply_tokens: Option<NonZeroU32>,
    /// For one task. The default is 20.
    pub max_tool_rounds: Option<u32>,
    /// For each loop. With it, an edge back to an earlier node needs no limit of its own.
    pub max_loop_rounds: Option<NonZeroU32>,
    /// For a node's output, and what it sets. The default, and the most, is 1048576.
    pub max_output_bytes: Option<usize>,
}

/// Changes the run when a node ends. Nothing starts meanwhile.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Hook {
    pub on: Trigger,
    /// Only this node. The default is any.
    pub node: String,
    /// An expression that must hold. It can read `node`, `output`, `error` and `usage`.
    pub when: String,
    /// An edit with no `node` is about the one that ended.
    pub edits: Vec<crate::Edit>,
    /// A program that reads the same facts as JSON, and prints a JSON list of edits.
    pub command: Vec<String>,
    /// How often it may change the run. The default is 10.
    pub max_times: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Trigger {
    #[default]
    Done,
    Failed,
}

impl Limits {
    pub fn output_bytes(&self) -> usize {
        self.max_output_bytes.map_or(MAX_OUTPUT_BYTES, |own| own.min(MAX_OUTPUT_BYTES))
    }
}

impl Workflow {
    /// Whether a value from an earlier run still has a channel that takes it.
    pub fn remembers(&self, channel: &str, value: &Value) -> bool {
        let is_roles = |(name, role): (&String, &Role)| {
            role.memory == Recall::Lasting && crate::compile::memory_channel(name) == channel
        };
        self.roles.iter().any(is_roles)
            || self
                .state
                .get(channel)
                .is_some_and(|own| own.remember && own.reducer.check(channel, value).is_ok())
    }

    /// Whether it can start a program, or send code to a model or a server.
    pub fn starts_programs(&self) -> bool {
        let is_started = |executor: &String| !["", BRIDGE].contains(&executor.as_str());
        let hooked = self.hooks.iter().flat_map(|hook| &hook.edits).flat_map(crate::Edit::nodes);
        self.nodes.iter().chain(hooked).any(|node| {
            is_started(&node.executor) || (node.kind == Kind::Tool && node.query.is_empty())
        }) || is_started(&self.executor)
            || self.roles.values().any(|role| is_started(&role.executor))
            || self.hooks.iter().any(|hook| !hook.command.is_empty())
            || self.workflows.values().any(Workflow::starts_programs)
    }
}
