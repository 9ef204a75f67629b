//! The tool that starts workflows and steers runs. Doc comments on arguments are what models read.

use graphflow_error::{Context, Result, bail};
use graphflow_host::Requester;
use graphflow_scheduler::Fields;
use graphflow_service::Workspace;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::types::{Reply, given};

const ACTIONS: [&str; 9] =
    ["start", "list", "status", "pause", "resume", "cancel", "answer", "edit", "events"];
const MAX_EVENTS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Steer {
    #[schemars(extend("enum" = ACTIONS))]
    action: String,
    run_id: Option<String>,
    /// For start: its file, from the root.
    workflow: Option<String>,
    /// For start.
    input: Option<Fields>,
    /// For answer: what the user said.
    #[schemars(with = "Option<String>")]
    answer: Option<Value>,
    /// For answer, if several questions are open.
    step: Option<String>,
    /// For edit: each is {edit, node, ...}, where edit is skip, force, retry, reset, add, replace, remove, recover, addEdge, removeEdge, output or stop.
    edits: Option<Vec<Fields>>,
    /// For events: the last number that you have seen.
    after: Option<i64>,
}

impl Steer {
    pub fn call(&self, workspace: &Workspace) -> Result<Reply> {
        let id = || given(self.run_id.clone()).context("give `runId`");
        let status = match self.action.as_str() {
            "list" => return workspace.runs().list().and_then(|runs| Reply::of(&runs, &runs)),
            "start" => workspace.runs().start_called_workflow(
                &given(self.workflow.clone()).context("give `workflow`")?,
                self.input.clone().unwrap_or_default(),
            )?,
            "status" => workspace.runs().run_status(&id()?)?,
            "pause" => workspace.runs().pause_run(&id()?)?,
            "cancel" => workspace.runs().cancel_run(&id()?)?,
            "resume" => workspace
                .runs()
                .unpause(&id()?)
                .and_then(|_| workspace.runs().resume_in_background(&id()?))?,
            "answer" => {
                workspace.runs().answer(
                    &id()?,
                    given(self.step.clone()).as_deref(),
                    self.answer.clone().context("give `answer`")?,
                )?;
                workspace.runs().resume_in_background(&id()?)?
            }
            "edit" => {
                workspace.runs().apply_edits(
                    &id()?,
                    &json!(self.edits.as_ref().context("give `edits`")?).to_string(),
                    Requester::Agent,
                )?;
                workspace.runs().resume_in_background(&id()?)?
            }
            "events" => {
                let mut events = Vec::new();
                workspace.runs().events(&id()?, self.after.unwrap_or_default(), None, |event| {
                    events.extend((events.len() < MAX_EVENTS).then_some(event));
                    Ok(())
                })?;
                let lines = Vec::from_iter(
                    events.iter().map(|event| graphflow_text::shorten(&event.to_string(), 400)),
                );
                return Reply::of(&json!({ "events": events }), lines.join("\n"));
            }
            _ => bail!("`action` must be one of: {}", ACTIONS.join(", ")),
        };
        Reply::of(&status, &status)
    }
}
