//! What the viewer and the editor extension ask. They ship with the binary, so this is internal.
//! No operation runs a command of the caller's.

use std::collections::BTreeSet;

use graphflow_planner::Place;
use graphflow_service::ViewerLayer;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Operation {
    #[serde(rename = "pulse")]
    IndexStatus,
    /// Answered at once, whatever else is being done.
    Progress,
    #[serde(rename = "scene")]
    ViewerGraph {
        open: BTreeSet<String>,
        #[serde(default)]
        reveal: String,
        layer: ViewerLayer,
    },
    Source {
        id: String,
    },
    Search {
        query: String,
    },
    Preview {
        query: String,
        max_tokens: Option<usize>,
    },
    Walk {
        relation: String,
        target: Option<String>,
        diff: Option<String>,
        #[serde(default)]
        is_whole: bool,
    },
    Complete {
        typed: String,
        limit: usize,
    },
    DefinitionAt {
        path: String,
        line: u32,
        name: String,
    },
    Routes,
    RouteFlow {
        label: String,
        declared_at: String,
    },
    Unused,
    Grep {
        pattern: String,
        is_fixed: bool,
        ignores_case: bool,
        is_structural: bool,
        is_whole: bool,
    },
    Plan {
        task: String,
        brainstorm: bool,
        /// Whether no model may be asked, since the user has only opened the plan's address.
        #[serde(default)]
        is_offline: bool,
    },
    /// With `seen`, the digest of the diff that was shown, it writes the files.
    Change {
        task: String,
        accepted: Vec<Place>,
        seen: Option<String>,
    },
    /// The change for an editor to make. It is not masked, and no page asks for it.
    Edits {
        task: String,
        accepted: Vec<Place>,
    },
    Undo {
        is_dry: bool,
    },
    Run {
        task: String,
    },
    Runs,
    RunStatus {
        id: String,
    },
    CancelRun {
        id: String,
    },
    PauseRun {
        id: String,
    },
    ResumeRun {
        id: String,
    },
    Answer {
        id: String,
        step: String,
        answer: String,
    },
    Events {
        id: String,
        after: i64,
    },
    Skills,
    Episodes,
    Lessons {
        about: Option<String>,
        #[serde(default)]
        words: String,
        limit: Option<usize>,
    },
    EditLesson {
        id: String,
        text: String,
        about: Vec<String>,
    },
    AddLesson {
        text: String,
        about: Vec<String>,
    },
    DeleteLesson {
        id: String,
    },
    Reflect,
    Index {
        rebuild: bool,
    },
    Inspect,
    Enrich,
    Diagnose,
    Settings,
    SaveSetting {
        key: String,
        value: Value,
    },
}
