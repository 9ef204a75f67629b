//! Reads a tool call's arguments, and has the service answer it.

use std::path::PathBuf;

use graphflow_compat_v1::Request;
use graphflow_error::{Result, error};
use graphflow_index::Mode;
use graphflow_monitor::{Monitor, with_notices};
use graphflow_navigate::{Pattern, Relation};
use graphflow_service::{ListRequest, NavigateRequest, PreviewRequest, Workspace};
use serde_json::Value;

use super::tools::{
    APPLY, Common, DIAGNOSE, DOWNLOAD, ENRICH, GREP, Grep, INDEX, INSPECT, NAVIGATE, Navigate,
    PLAN, PREVIEW, Preview, REBUILD, REPORT, RUN, RUNS, SKILLS, Skills, relations,
};
use super::types::{Reply, given, read};
use super::{models, runs, workflows};

const LISTED_PATHS: usize = 5;
const LISTED_SKILLS: usize = 12;

enum Operation {
    Preview(PreviewRequest),
    Navigate(NavigateRequest),
    Routes(ListRequest),
    Unused(ListRequest),
    Grep(Pattern, ListRequest),
    Plan(runs::Plan),
    Apply(runs::Apply),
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
    pub run_id: Option<String>,
    /// Of its arguments.
    pub bytes: usize,
    config_path: Option<PathBuf>,
    operation: Operation,
    wants_json: bool,
}

impl Call {
    /// `None` if there is no such tool. One that is not listed can still be called.
    pub fn parse(name: &str, arguments: &Value) -> Option<Result<Call>> {
        let operation = match name {
            PREVIEW => read(arguments).map(preview),
            NAVIGATE => read(arguments).and_then(navigate),
            GREP => read(arguments).map(grep),
            PLAN => read(arguments).map(Operation::Plan),
            APPLY => read(arguments).map(Operation::Apply),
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
        let call = match graphflow_compat_v1::tools::request(name, arguments) {
            Some(request) => {
                request.and_then(|request| Call::of(Operation::Compat(request), arguments))
            }
            None => Call::parse(name, arguments)?,
        };
        Some(call.map(|call| Call { wants_json: arguments["format"] != "text", ..call }))
    }

    fn of(operation: Operation, arguments: &Value) -> Result<Call> {
        let Common { format, root_dir, config_path, repo } = read(arguments)?;
        graphflow_error::ensure!(
            matches!(format.as_deref(), None | Some("text" | "json")),
            "`format` must be text or json"
        );
        let [root_dir, config_path] =
            [root_dir, config_path].map(|path| path.filter(|path| !path.as_os_str().is_empty()));
        Ok(Call {
            root_dir,
            repo: given(repo),
            bytes: arguments.to_string().len(),
            run_id: arguments["runId"].as_str().map(|id| id.trim().to_owned()),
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
                | Operation::Routes(_)
                | Operation::Unused(_)
                | Operation::Grep(..)
                | Operation::Plan(_)
                | Operation::Inspect
                | Operation::Compat(Request::Preview(_) | Request::Plan(_))
        )
    }

    /// The answer, with its notices.
    pub fn run(&self, workspace: &Workspace, monitor: &dyn Monitor) -> Result<String> {
        let (reply, mut notices) = with_notices(|| self.reply(workspace, monitor));
        // 1.0's answers have no place for them.
        notices.retain(|_| !workspace.settings().is_compat);
        let Reply { json, text } = reply?.with_notices(&notices);
        Ok(if self.wants_json { json.to_string() } else { text })
    }

    fn reply(&self, workspace: &Workspace, monitor: &dyn Monitor) -> Result<Reply> {
        let called = self
            .config_path
            .as_deref()
            .map(|path| workspace.with_called_config(path))
            .transpose()?;
        let workspace = called.as_ref().unwrap_or(workspace);
        match &self.operation {
            Operation::Compat(request) => request
                .answer(&workspace.compat(), monitor)
                .and_then(|result| Reply::of(&result, &result)),
            Operation::Preview(request) => {
                workspace.preview(request, monitor).and_then(|pack| Reply::of(&pack, &pack.text))
            }
            Operation::Navigate(request) => workspace
                .navigate(request, monitor)
                .and_then(|answer| Reply::of(&answer, &answer.text)),
            Operation::Routes(request) => {
                workspace.routes(request, monitor).and_then(|found| Reply::of(&found, &found.text))
            }
            Operation::Unused(request) => {
                workspace.unused(request, monitor).and_then(|found| Reply::of(&found, &found.text))
            }
            Operation::Grep(pattern, request) => workspace
                .grep(pattern, request, monitor)
                .and_then(|found| Reply::of(&found, &found.text)),
            Operation::Plan(plan) => plan.call(workspace, monitor),
            Operation::Apply(apply) => apply.call(workspace, monitor),
            Operation::Run(run) => run.call(workspace, monitor),
            Operation::Report(outcome) => outcome.call(workspace, monitor),
            Operation::Steer(steer) => steer.call(workspace),
            Operation::Enrich(enrich) => enrich.call(workspace, monitor),
            Operation::Download(download) => download.call(workspace, monitor),
            Operation::Skills(Skills { limit }) => workspace
                .skill_insights(limit.unwrap_or(LISTED_SKILLS), monitor)
                .and_then(|found| Reply::of(&found, &found)),
            Operation::Diagnose => {
                workspace.models().diagnose(true).and_then(|found| Reply::of(&found, &found))
            }
            Operation::Index(mode) => workspace
                .index_all(*mode, None, monitor)
                .and_then(|report| Reply::of(&report, &report)),
            Operation::Inspect => {
                workspace.inspect(LISTED_PATHS, monitor).and_then(|found| Reply::of(&found, &found))
            }
        }
    }
}

fn preview(
    Preview { query, also, max_tokens, path, focus, exclude, anchors }: Preview,
) -> Operation {
    let [also, focus, exclude, anchors] =
        [also, focus, exclude, anchors].map(Option::unwrap_or_default);
    Operation::Preview(PreviewRequest {
        query: query.unwrap_or_default(),
        also,
        max_tokens,
        path: given(path),
        focus,
        exclude,
        anchors,
    })
}

fn grep(
    Grep { pattern, fixed, ignore_case, structural, path, max_tokens, offset }: Grep,
) -> Operation {
    let [is_fixed, ignores_case, is_structural] =
        [fixed, ignore_case, structural].map(Option::unwrap_or_default);
    let list = ListRequest {
        path: given(path),
        max_tokens,
        offset: offset.unwrap_or_default(),
        lists_all: false,
    };
    Operation::Grep(Pattern { text: pattern, is_fixed, ignores_case, is_structural }, list)
}

fn navigate(
    Navigate { relation, target, diff, path, max_tokens, offset }: Navigate,
) -> Result<Operation> {
    let list = || ListRequest {
        path: given(path.clone()).or(given(target.clone())),
        max_tokens,
        offset: offset.unwrap_or_default(),
        lists_all: false,
    };
    let relation = match relation.as_str() {
        "routes" => return Ok(Operation::Routes(list())),
        "unused" => return Ok(Operation::Unused(list())),
        walk => walk
            .parse()
            .map_err(|_| error!("`relation` must be one of: {}", relations().join(", ")))?,
    };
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
