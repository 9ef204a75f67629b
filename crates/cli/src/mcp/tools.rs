//! The tools: their schemas, and what each does. Doc comments on arguments are what models read.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use graphflow_service::{Mode, Monitor, NavigateRequest, PreviewRequest, Relation, Workspace};
use rmcp::model::{JsonObject, MetaObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::VariantNames;

use super::{Access, compat, models, runs, workflows};
use crate::compat::Request;

pub(super) const PREVIEW: &str = "graphflow_preview_context";
pub(super) const NAVIGATE: &str = "graphflow_navigate";
pub(super) const PLAN: &str = "graphflow_plan";
pub(super) const RUN: &str = "graphflow_run";
pub(super) const REPORT: &str = "graphflow_report_outcome";
pub(super) const INDEX: &str = "graphflow_index";
pub(super) const INSPECT: &str = "graphflow_inspect_graph";
pub(super) const REBUILD: &str = "graphflow_rebuild";
const ENRICH: &str = "graphflow_enrich_graph";
const SKILLS: &str = "graphflow_skill_insights";
const DIAGNOSE: &str = "graphflow_diagnose";
const DOWNLOAD: &str = "graphflow_model_download";
const RUNS: &str = "graphflow_runs";
const LISTED_PATHS: usize = 5;
const LISTED_SKILLS: usize = 12;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Preview {
    /// A name, a few words, or a whole bug report or stack trace.
    query: Option<String>,
    /// Default 1500.
    #[serde(alias = "max_tokens")]
    max_tokens: Option<usize>,
    /// Search only this file or folder.
    path: Option<String>,
    /// Files in hand, to rank higher.
    focus: Option<Vec<String>>,
    /// Anchors or paths already read.
    exclude: Option<Vec<String>>,
    /// Instead of a query: `path#name`, `path#L10-40` or paths to quote whole.
    anchors: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Navigate {
    #[schemars(extend("enum" = Relation::VARIANTS))]
    relation: String,
    /// A name, `Owner.name`, `path#name`, a path or `path:line`. For `path`: `A -> B`.
    target: Option<String>,
    /// For impact or tests, instead of a target: a git ref. HEAD for uncommitted changes.
    diff: Option<String>,
    /// Keep only results in this file or folder.
    path: Option<String>,
    /// Default 1500.
    #[serde(alias = "max_tokens")]
    max_tokens: Option<usize>,
    /// For the next page.
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Common {
    #[schemars(extend("enum" = ["text", "json"]))]
    format: Option<String>,
    /// Only if the server says that it has no project.
    root_dir: Option<PathBuf>,
    #[schemars(skip)]
    config_path: Option<PathBuf>,
    #[schemars(skip)]
    repo: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Skills {
    /// Default 12.
    limit: Option<usize>,
}

/// What a server must allow to offer a tool, in either dialect.
pub(super) fn access_for(name: &str) -> Access {
    match name {
        PREVIEW | NAVIGATE | PLAN | INDEX | INSPECT | SKILLS | compat::CONTEXT => Access::ReadOnly,
        RUN | REPORT | REBUILD => Access::Remote,
        _ => Access::Full,
    }
}

pub(super) fn list(all_tools: bool) -> Vec<Tool> {
    let always_load =
        || MetaObject(JsonObject::from_iter([("anthropic/alwaysLoad".to_owned(), json!(true))]));
    let writes = |is_idempotent| {
        ToolAnnotations::new()
            .read_only(false)
            .destructive(false)
            .idempotent(is_idempotent)
            .open_world(false)
    };
    let mut tools = vec![
        tool::<Preview>(
            PREVIEW,
            "Returns the source that answers a question about this repository, with paths and line numbers. Use it \
             before grep or reading files: it needs no exact string, ranks the results, and costs fewer tokens.",
        )
        .with_meta(always_load()),
        tool::<Navigate>(
            NAVIGATE,
            "Walks the code graph. Unlike grep it follows imports, types and overrides, so namesakes are told apart. \
             Use it before changing a symbol, to find its callers, what may break and which tests to run.",
        )
        .with_meta(always_load()),
        tool::<runs::Plan>(
            PLAN,
            "Plans a change from the code graph: ordered steps, every file that each must write, and the tests to run. \
             Use it for a rename, a new signature, a move or any change across files.",
        ),
        tool::<runs::Run>(RUN, "Plans a task and gives you its first step, with the source that it needs. You do the editing.")
            .annotate(writes(false)),
        tool::<runs::Outcome>(REPORT, "Reports a step. Checks the work for syntax errors and leftover uses, and gives you the next step.")
            .annotate(writes(false)),
        tool::<Common>(INDEX, "Waits until the index is current. Other tools refresh it themselves, so this is seldom needed."),
        tool::<Common>(INSPECT, "Counts files, symbols and edges by language, and says which files were skipped and why."),
    ];
    if all_tools {
        tools.extend([
            tool::<Common>(REBUILD, "Builds the index again from nothing. No source file is touched.")
                .annotate(writes(true)),
            tool::<models::Enrich>(ENRICH, "Has the user's Economy model write one-line summaries, which improve search. It is sent the code, and may cost money. Call again to go on.")
                .annotate(writes(false).open_world(true)),
            tool::<Skills>(SKILLS, "Lists the ways of working that recurred and succeeded in past runs, with their files and evidence."),
            tool::<Common>(DIAGNOSE, "Says which language models would be used and why, and how to mend a provider that fails.")
                .annotate(ToolAnnotations::new().read_only(true).open_world(true)),
            tool::<workflows::Steer>(RUNS, "Starts a workflow file, and follows, pauses, resumes, answers, edits or cancels a run. Take its tasks with graphflow_run.")
                .annotate(writes(false).open_world(true)),
            tool::<models::Download>(DOWNLOAD, "Downloads an offline model, if the user's own config allows that one.")
                .annotate(writes(true).open_world(true)),
        ]);
    }
    tools
}

pub(super) fn tool<Arguments: JsonSchema>(name: &'static str, description: &'static str) -> Tool {
    let [own, common] = [schemars::schema_for!(Arguments), schemars::schema_for!(Common)]
        .map(|schema| schema.to_value());
    let described =
        [&own, &common].into_iter().filter_map(|schema| schema["properties"].as_object()).flatten();
    let properties: JsonObject =
        described.map(|(name, property)| (name.clone(), plain(property))).collect();
    let mut schema = JsonObject::from_iter([
        ("type".to_owned(), json!("object")),
        ("properties".to_owned(), properties.into()),
    ]);
    schema.extend(own.get("required").map(|required| ("required".to_owned(), required.clone())));
    // The index is only a cache, so refreshing it counts as reading.
    Tool::new(name, description, schema)
        .annotate(ToolAnnotations::new().read_only(true).open_world(false))
}

/// Keeps only the keywords that every client accepts, and one type: leaving an argument out means null.
fn plain(property: &Value) -> Value {
    let kept = ["type", "items", "enum", "description"].into_iter().filter_map(|keyword| {
        let value = property.get(keyword)?;
        Some((keyword, value.get(0).filter(|_| keyword == "type").unwrap_or(value).clone()))
    });
    kept.collect()
}

enum Operation {
    Preview(PreviewRequest),
    Navigate(NavigateRequest),
    Plan(runs::Plan),
    Run(runs::Run),
    Report(runs::Outcome),
    Index(Mode),
    Inspect,
    Steer(workflows::Steer),
    Enrich(models::Enrich),
    Skills(Skills),
    Diagnose,
    Download(models::Download),
    Compat(Request),
}

pub(super) struct Call {
    pub root_dir: Option<PathBuf>,
    pub repo: Option<String>,
    config_path: Option<PathBuf>,
    operation: Operation,
    wants_json: bool,
}

pub(super) fn read<T: DeserializeOwned>(arguments: &Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        anyhow!("bad arguments: {}", graphflow_text::shorten(&error.to_string(), 300))
    })
}

impl Call {
    /// `None` if there is no such tool. One that is not listed can still be called.
    pub fn parse(name: &str, arguments: &Value) -> Option<Result<Call>> {
        let operation = match name {
            PREVIEW => read(arguments).map(preview),
            NAVIGATE => read(arguments).and_then(navigate),
            PLAN => read(arguments).map(Operation::Plan),
            RUN => read(arguments).map(Operation::Run),
            REPORT => read(arguments).map(Operation::Report),
            INDEX => Ok(Operation::Index(Mode::Refresh)),
            REBUILD => Ok(Operation::Index(Mode::Rebuild)),
            INSPECT => Ok(Operation::Inspect),
            ENRICH => read(arguments).map(Operation::Enrich),
            SKILLS => read(arguments).map(Operation::Skills),
            RUNS => read(arguments).map(Operation::Steer),
            DIAGNOSE => Ok(Operation::Diagnose),
            DOWNLOAD => read(arguments).map(Operation::Download),
            _ => return None,
        };
        Some(operation.and_then(|operation| Call::of(operation, arguments)))
    }

    /// The same for 1.0's tools, which answer in JSON.
    pub fn parse_compat(name: &str, arguments: &Value) -> Option<Result<Call>> {
        let call = match compat::request(name, arguments) {
            Some(request) => {
                request.and_then(|request| Call::of(Operation::Compat(request), arguments))
            }
            None => Call::parse(name, arguments)?,
        };
        Some(call.map(|call| Call { wants_json: arguments["format"] != "text", ..call }))
    }

    fn of(operation: Operation, arguments: &Value) -> Result<Call> {
        let Common { format, root_dir, config_path, repo } = read(arguments)?;
        anyhow::ensure!(
            matches!(format.as_deref(), None | Some("text" | "json")),
            "`format` must be text or json"
        );
        let [root_dir, config_path] =
            [root_dir, config_path].map(|path| path.filter(|path| !path.as_os_str().is_empty()));
        Ok(Call {
            root_dir,
            repo: given(repo),
            config_path,
            operation,
            wants_json: format.as_deref() == Some("json"),
        })
    }

    /// A call that changes a run, or costs money, must never go on after its caller was told to ask again.
    pub fn waits_for_index(&self) -> bool {
        !matches!(
            self.operation,
            Operation::Preview(_)
                | Operation::Navigate(_)
                | Operation::Plan(_)
                | Operation::Inspect
                | Operation::Compat(Request::Preview(_) | Request::Plan(_))
        )
    }

    pub fn run(&self, workspace: &Workspace, monitor: &dyn Monitor) -> Result<String> {
        let called = self
            .config_path
            .as_deref()
            .map(|path| workspace.with_called_config(path))
            .transpose()?;
        let workspace = called.as_ref().unwrap_or(workspace);
        let Reply { json, text } = match &self.operation {
            Operation::Compat(request) => {
                request.answer(workspace, monitor).and_then(|result| Reply::of(&result, &result))
            }
            Operation::Preview(request) => {
                workspace.preview(request, monitor).and_then(|pack| Reply::of(&pack, &pack.text))
            }
            Operation::Navigate(request) => workspace
                .navigate(request, monitor)
                .and_then(|answer| Reply::of(&answer, &answer.text)),
            Operation::Plan(plan) => plan.call(workspace, monitor),
            Operation::Run(run) => run.call(workspace, monitor),
            Operation::Report(outcome) => outcome.call(workspace, monitor),
            Operation::Steer(steer) => steer.call(workspace),
            Operation::Enrich(enrich) => enrich.call(workspace, monitor),
            Operation::Download(download) => download.call(workspace, monitor),
            Operation::Skills(Skills { limit }) => workspace
                .skill_insights(limit.unwrap_or(LISTED_SKILLS), monitor)
                .and_then(|found| Reply::of(&found, &found)),
            Operation::Diagnose => {
                workspace.diagnose(true).and_then(|found| Reply::of(&found, &found))
            }
            Operation::Index(mode) => {
                workspace.index_all(*mode, monitor).and_then(|report| Reply::of(&report, &report))
            }
            Operation::Inspect => {
                workspace.inspect(LISTED_PATHS, monitor).and_then(|found| Reply::of(&found, &found))
            }
        }?;
        Ok(if self.wants_json { json } else { text })
    }
}

/// An answer in both formats.
pub(super) struct Reply {
    json: String,
    text: String,
}

impl Reply {
    pub fn of(data: &impl Serialize, text: impl ToString) -> Result<Reply> {
        Ok(Reply { json: serde_json::to_string(data)?, text: text.to_string() })
    }
}

/// Models often send an empty string for an argument that they do not mean.
pub(super) fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

fn preview(Preview { query, max_tokens, path, focus, exclude, anchors }: Preview) -> Operation {
    let [focus, exclude, anchors] = [focus, exclude, anchors].map(Option::unwrap_or_default);
    Operation::Preview(PreviewRequest {
        query: query.unwrap_or_default(),
        max_tokens,
        path: given(path),
        focus,
        exclude,
        anchors,
    })
}

fn navigate(
    Navigate { relation, target, diff, path, max_tokens, offset }: Navigate,
) -> Result<Operation> {
    let relation = relation
        .parse()
        .map_err(|_| anyhow!("`relation` must be one of: {}", Relation::VARIANTS.join(", ")))?;
    let separator = if relation == Relation::Path { "->" } else { ", " };
    let targets = given(target)
        .iter()
        .flat_map(|target| target.split(separator))
        .map(|target| target.trim().to_owned())
        .collect();
    let offset = offset.unwrap_or_default();
    Ok(Operation::Navigate(NavigateRequest {
        relation,
        targets,
        diff: given(diff),
        path: given(path),
        max_tokens,
        offset,
    }))
}
