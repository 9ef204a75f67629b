//! All that can happen to a run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::expression::size_of;
use crate::{Edge, Fields, Node, Workflow};

/// Since the Unix epoch.
pub type Milliseconds = u64;

/// What expressions decided is in the events, so a replay does not depend on them.
#[serde_with::apply(
    Fields => #[serde(default, skip_serializing_if = "Fields::is_empty")],
    Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
    Value => #[serde(default, skip_serializing_if = "Value::is_null")],
)]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Event {
    Started {
        workflow: Box<Workflow>,
        input: Fields,
    },
    Claimed {
        node: String,
        lease: Lease,
    },
    Renewed {
        node: String,
        token: String,
        expires: Milliseconds,
    },
    /// Its lease ran out, or its holder is gone. That does not count as a try.
    Released {
        node: String,
        token: String,
    },
    /// Its schedule, or the wait before another try, is over.
    Woke {
        node: String,
    },
    Asked {
        node: String,
        question: String,
    },
    /// Its workflow starts once for each of `inputs`.
    Expanded {
        node: String,
        inputs: Vec<Fields>,
    },
    Succeeded {
        node: String,
        /// Empty for what nobody claims.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        token: String,
        output: Value,
        updates: Fields,
        /// The targets of the conditional edges that it takes.
        routes: Vec<String>,
        /// What the checks of its work found.
        checks: Value,
    },
    Failed {
        node: String,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        token: String,
        errors: Vec<String>,
        routes: Vec<String>,
    },
    Used {
        node: String,
        model: String,
        usage: Usage,
    },
    /// A piece of a model's reply.
    Streamed {
        node: String,
        text: String,
    },
    Called {
        node: String,
        tool: String,
        arguments: String,
    },
    Warned {
        node: String,
        text: String,
    },
    /// They take effect together or not at all.
    Edited {
        edits: Vec<Edit>,
    },
    /// The first hook that was due has had its turn.
    Hooked {
        edits: Vec<Edit>,
    },
    Paused,
    Resumed,
    /// A limit, or a broken hook, ends it as failed.
    Aborted {
        reason: String,
    },
    Cancelled,
    /// A checkpoint, in place of events that a copy of a log has missed.
    Restored {
        checkpoint: Value,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub token: String,
    pub agent: String,
    pub expires: Milliseconds,
}

impl Lease {
    /// The expiry of a lease whose holder keeps the node's time-out itself, from when it begins.
    pub const NEVER: Milliseconds = 1 << 52;
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars, for the models whose price is known.
    pub cost: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "edit", rename_all = "camelCase", deny_unknown_fields)]
pub enum Edit {
    Add {
        node: Node,
    },
    Replace {
        node: Node,
    },
    /// With its edges.
    Remove {
        #[serde(default)]
        node: String,
    },
    /// Those that depend on it go on without it.
    Skip {
        #[serde(default)]
        node: String,
        #[serde(default = "on_request")]
        reason: String,
    },
    /// It counts as done, with this output.
    Force {
        #[serde(default)]
        node: String,
        #[serde(default)]
        output: Value,
    },
    /// Makes a failed or skipped node ready again, with all its tries.
    Retry {
        #[serde(default)]
        node: String,
    },
    /// It runs again, and so does all that is downstream of it.
    Reset {
        #[serde(default)]
        node: String,
    },
    /// Runs `steps` one after another, and then tries the node again.
    Recover {
        #[serde(default)]
        node: String,
        steps: Vec<Node>,
    },
    AddEdge {
        edge: Edge,
    },
    /// Also takes `from` out of the other's `dependsOn`.
    RemoveEdge {
        from: String,
        to: String,
    },
    /// A node's id, or an expression.
    Output {
        output: String,
    },
    /// Ends the run as completed.
    Stop {
        reason: String,
    },
    #[schemars(skip)]
    Describe {
        name: String,
        metadata: Value,
    },
}

fn on_request() -> String {
    "on request".to_owned()
}

impl Event {
    /// The size of the values that it brings into a run.
    pub(crate) fn data_bytes(&self) -> usize {
        let of = |fields: &Fields| fields.values().map(size_of).sum::<usize>();
        match self {
            Event::Started { input, .. } => of(input),
            Event::Expanded { inputs, .. } => inputs.iter().map(of).sum(),
            Event::Succeeded { output, updates, .. } => size_of(output) + of(updates),
            Event::Asked { question: text, .. } | Event::Streamed { text, .. } => text.len(),
            _ => 0,
        }
    }
}

impl Edit {
    /// The nodes that it brings.
    pub fn nodes(&self) -> &[Node] {
        match self {
            Edit::Add { node } | Edit::Replace { node } => std::slice::from_ref(node),
            Edit::Recover { steps, .. } => steps,
            _ => &[],
        }
    }

    /// The id of the existing node that it is about.
    pub(crate) fn subject(&mut self) -> Option<&mut String> {
        match self {
            Edit::Remove { node }
            | Edit::Skip { node, .. }
            | Edit::Force { node, .. }
            | Edit::Retry { node }
            | Edit::Reset { node }
            | Edit::Recover { node, .. } => Some(node),
            _ => None,
        }
    }
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Usage) {
        self.calls += other.calls;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cost += other.cost;
    }
}
