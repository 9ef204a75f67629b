//! Which of 1.0's results, and which of its lines, each command has.

use std::path::PathBuf;

use graphflow_compat_v1::lines::{self, Line};
use graphflow_compat_v1::{Request, USUAL_EDGE_LIMIT, USUAL_NODE_LIMIT};
use graphflow_error::Result;
use graphflow_index::Mode;

use super::{Invocation, read_query};
use crate::args::learning::{Learn, Skill};
use crate::args::models::{Model, Route};
use crate::args::runs::{Executor, Plan, Run, Task};
use crate::args::{Command, Context, Graph, Index};

/// For the commands whose JSON has all of 1.0's fields anyway.
pub(super) fn line_of(command: &Command) -> Option<Line> {
    match command {
        Command::Graph(Graph::Enrich(_)) => Some(lines::ENRICH),
        Command::Skill(Skill::Insights { .. }) => Some(lines::SKILLS),
        Command::Route(Route::Diagnose { .. }) => Some(lines::DIAGNOSE),
        Command::Learn(Learn::Nightly { .. }) => Some(lines::NIGHTLY),
        Command::Model(Model::Download { .. }) => Some(lines::DOWNLOAD),
        _ => None,
    }
}

/// For the others, with the root if the command names one. Flags that 1.0 lacks get today's answer.
pub(super) fn request_of(command: &Command) -> Result<Option<(Request, Line, Option<PathBuf>)>> {
    let index = |rebuild: bool, path: &Option<PathBuf>| match rebuild {
        true => (Request::Index(Mode::Rebuild), lines::REBUILD, path.clone()),
        false => (Request::Index(Mode::Refresh), lines::INDEX, path.clone()),
    };
    Ok(Some(match command {
        Command::Context(Context::Preview {
            query: Some(query),
            max_tokens: None,
            path: None,
            focus,
            exclude,
            anchors,
            also,
        }) if also.len() + focus.len() + exclude.len() + anchors.len() == 0 => {
            (Request::Preview(read_query(query.clone())?), lines::PREVIEW, None)
        }
        Command::Plan(Plan {
            task: Task { task: Some(task), steps: None, .. },
            save: None,
            ..
        }) => (Request::Plan(read_query(task.clone())?), lines::PLAN, None),
        Command::Run(Run {
            task: Task { task: Some(task), steps: None, .. },
            verify: false,
            executor: Executor { executor: None, .. },
            ..
        }) => (Request::Run(read_query(task.clone())?), lines::RUN, None),
        Command::Index(Index {
            path,
            rebuild,
            watch: false,
            scip: None,
            from: None,
            save: None,
        })
        | Command::Graph(Graph::Index(Index {
            path,
            rebuild,
            watch: false,
            scip: None,
            from: None,
            save: None,
        })) => index(*rebuild, path),
        Command::Graph(Graph::Rebuild { path }) => index(true, path),
        Command::Graph(Graph::Inspect { .. }) => (
            Request::Inspect { nodes: USUAL_NODE_LIMIT, edges: USUAL_EDGE_LIMIT },
            lines::INSPECT,
            None,
        ),
        _ => return Ok(None),
    }))
}

impl Invocation {
    pub(super) fn answer_as_before(
        mut self,
        (request, line, root): (Request, Line, Option<PathBuf>),
    ) -> Result<()> {
        self.line = Some(line);
        self.answer(&request.answer(&self.workspace_at(root)?.compat(), &self.bar)?, "")
    }
}
