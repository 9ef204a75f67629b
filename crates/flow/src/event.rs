//! All that can happen to a run.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Node, Workflow};

/// Since the Unix epoch.
pub type Milliseconds = u64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Event {
    Started {
        workflow: Workflow,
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
    Succeeded {
        node: String,
        token: String,
        output: Value,
    },
    Failed {
        node: String,
        token: String,
        errors: Vec<String>,
    },
    /// They take effect together or not at all.
    Edited {
        edits: Vec<Edit>,
    },
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub token: String,
    pub agent: String,
    pub expires: Milliseconds,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "edit", rename_all = "camelCase")]
pub enum Edit {
    Add {
        node: Node,
    },
    Replace {
        node: Node,
    },
    /// Those that depend on it go on without it.
    Skip {
        node: String,
        reason: String,
    },
    /// Makes a failed or skipped node ready again, with all its tries.
    Reset {
        node: String,
    },
    Describe {
        name: String,
        metadata: Value,
    },
}
