//! A workflow's questions to GraphFlow itself.

use anyhow::{Result, anyhow};
use graphflow_flow::Fields;
use graphflow_plan::Style;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Worker;
use crate::{NavigateRequest, Planner, PreviewRequest};

const USUAL_HITS: usize = 10;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Arguments {
    query: String,
    task: String,
    target: Option<String>,
    targets: Vec<String>,
    anchors: Vec<String>,
    diff: Option<String>,
    path: Option<String>,
    max_tokens: Option<usize>,
    limit: Option<usize>,
}

impl Worker<'_> {
    /// The command's JSON, with its `text`, and that text.
    pub(super) fn query(&self, name: &str, arguments: &Fields) -> Result<(Value, String)> {
        let Arguments { query, task, target, mut targets, anchors, diff, path, max_tokens, limit } =
            serde_json::from_value(arguments.clone().into())
                .map_err(|error| anyhow!("bad arguments: {error}"))?;
        let workspace = self.workspace;
        let (mut data, text) = match name {
            "context" => workspace
                .preview(
                    &PreviewRequest {
                        query,
                        max_tokens,
                        path,
                        anchors,
                        ..PreviewRequest::default()
                    },
                    self,
                )
                .map(|pack| (json!(pack), pack.text)),
            "search" => workspace
                .search(&query, path.as_deref(), limit.unwrap_or(USUAL_HITS), false, self)
                .map(|found| (json!(found), found.to_string())),
            "plan" => workspace
                .plan(&task, &[], Planner::Graph, self)
                .map(|plan| (json!(plan), plan.render(Style::Tree))),
            walk => {
                targets.extend(target);
                let relation =
                    walk.parse().map_err(|_| anyhow!("there is no relation `{walk}`"))?;
                workspace
                    .navigate(
                        &NavigateRequest { relation, targets, diff, path, max_tokens, offset: 0 },
                        self,
                    )
                    .map(|answer| (json!(answer), answer.text))
            }
        }?;
        data["text"] = text.as_str().into();
        Ok((data, text))
    }
}
