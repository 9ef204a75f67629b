//! 1.0's tools and arguments. A call with arguments that 1.0 lacks gets today's answer, in JSON.

use graphflow_compat_v1::{Request, USUAL_EDGE_LIMIT, USUAL_NODE_LIMIT};
use graphflow_error::{Result, bail};
use graphflow_index::Mode;
use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::tools::{self, CONTEXT, tool};
use super::types::{given, read};

const NEWER_ARGUMENTS: [&str; 9] =
    ["maxTokens", "path", "focus", "exclude", "anchors", "steps", "runId", "lease", "step"];

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Context {
    query: Option<String>,
    /// The query in English, which is searched for too.
    english_query: Option<String>,
    /// Instead of a query: an anchor to give the source of.
    anchor_id: Option<String>,
}

#[derive(Deserialize)]
struct Task {
    task: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    episode_id: String,
    success: bool,
    lessons: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Limits {
    node_limit: Option<usize>,
    edge_limit: Option<usize>,
}

pub(super) fn list(all_tools: bool) -> Vec<Tool> {
    let mut all = tools::list(all_tools);
    all.push(tool::<Context>(
        CONTEXT,
        "Returns the source that answers a query, or that of one anchor.",
    ));
    for tool in &mut all {
        let added: &[(&str, &str)] = match &*tool.name {
            tools::INSPECT => {
                &[("nodeLimit", "integer"), ("edgeLimit", "integer"), ("configPath", "string")]
            }
            tools::REPORT => &[("episodeId", "string"), ("configPath", "string")],
            _ => &[("configPath", "string")],
        };
        let schema = std::sync::Arc::make_mut(&mut tool.input_schema);
        added.iter().for_each(|(name, kind)| schema["properties"][name] = json!({ "type": kind }));
        match &*tool.name {
            tools::RUN => tool.description = Some("Plans a task and hands it to you whole, with the source that it needs and an episodeId.".into()),
            tools::REPORT => tool.description = Some("Reports how the task of an episodeId went, with success and any lessons.".into()),
            _ => {}
        }
    }
    all
}

pub(super) fn request(name: &str, arguments: &Value) -> Option<Result<Request>> {
    if NEWER_ARGUMENTS.iter().any(|name| !arguments[name].is_null()) && name != CONTEXT {
        return None;
    }
    Some(match name {
        tools::PREVIEW | CONTEXT => read(arguments).and_then(context),
        tools::PLAN => read(arguments).map(|Task { task }| Request::Plan(task)),
        tools::RUN => read(arguments).map(|Task { task }| Request::Run(task)),
        tools::REPORT if !arguments["episodeId"].is_null() => {
            read(arguments).map(|Outcome { episode_id, success, lessons }| Request::Report {
                episode: episode_id,
                success,
                lessons: lessons.unwrap_or_default(),
            })
        }
        tools::INDEX => Ok(Request::Index(Mode::Refresh)),
        tools::REBUILD => Ok(Request::Index(Mode::Rebuild)),
        tools::INSPECT => {
            read(arguments).map(|Limits { node_limit, edge_limit }| Request::Inspect {
                nodes: node_limit.unwrap_or(USUAL_NODE_LIMIT),
                edges: edge_limit.unwrap_or(USUAL_EDGE_LIMIT),
            })
        }
        _ => return None,
    })
}

fn context(Context { query, english_query, anchor_id }: Context) -> Result<Request> {
    let queries: Vec<String> = [query, english_query].into_iter().filter_map(given).collect();
    match given(anchor_id) {
        Some(id) => Ok(Request::Anchor(id)),
        None if queries.is_empty() => bail!("the query is empty; give `query`"),
        None => Ok(Request::Preview(queries.join(" "))),
    }
}
