//! The commands about workflow files.

use std::path::{Path, PathBuf};

use graphflow_error::{Context, Result, UsageError};
use graphflow_runner::{WorkflowRequest, read_workflow};
use graphflow_scheduler::{Fields, draw, schema as workflow_schema, to_yaml};
use serde_json::json;

use super::runs::{executor, read_task};
use super::{Invocation, read_query};
use crate::args::runs::{self as args, Drawing, Engine, Workflow};

fn read_input(input: Option<String>) -> Result<Option<Fields>> {
    let parse = |text: String| {
        Ok(serde_json::from_str(&read_query(text)?)
            .map_err(|error| UsageError(format!("--input must be a JSON object: {error}")))?)
    };
    input.map(parse).transpose()
}

impl Invocation {
    pub(super) fn workflow_request(
        &self,
        file: &Path,
        input: Option<String>,
        given: args::Executor,
    ) -> Result<WorkflowRequest> {
        let input = read_input(input)?.unwrap_or_default();
        let workflow = read_workflow(file, Some(self.workspace()?.root()), Some(&input))?;
        Ok(WorkflowRequest {
            workflow,
            input,
            executor: executor(given),
            ..WorkflowRequest::default()
        })
    }

    pub(super) fn workflow(&self, command: Workflow) -> Result<()> {
        let root = self.config_root().ok();
        match command {
            Workflow::Schema => self.print(workflow_schema()),
            Workflow::Check { file, input } => {
                let workflow = read_workflow(&file, root.as_deref(), read_input(input)?.as_ref())?;
                let (nodes, starts_programs) = (workflow.nodes.len(), workflow.starts_programs());
                let remark = if starts_programs { " It starts programs or models." } else { "" };
                self.answer(&json!({ "valid": true, "name": workflow.name, "nodes": nodes, "needsTrust": starts_programs }), format_args!("{} is sound.{remark}", file.display()))
            }
            Workflow::Show { file, format } => {
                let drawing = draw(&read_workflow(&file, root.as_deref(), None)?)
                    .map_err(graphflow_error::Error::other)?;
                let lines = drawing
                    .stages
                    .iter()
                    .zip(1..)
                    .map(|(ids, number)| format!("{number}. {}", ids.join(", ")));
                match format {
                    Drawing::Stages => self.answer(
                        &json!({ "stages": drawing.stages }),
                        Vec::from_iter(lines).join("\n"),
                    ),
                    Drawing::Mermaid => {
                        self.answer(&json!({ "mermaid": drawing.mermaid }), &drawing.mermaid)
                    }
                    Drawing::Tensors => self.print(drawing.tensors),
                }
            }
            Workflow::Schedule { file, input, executor } => {
                let request = self.workflow_request(&file, input, executor)?;
                if self.global.engine == Engine::Temporal {
                    return self.schedule_on_temporal(request);
                }
                self.bar.stop_gently_on_signals()?;
                self.workspace()?
                    .runs()
                    .run_on_schedule(&request, &self.bar, |status| self.answer(&status, &status))
            }
        }
    }

    pub(super) fn trust_workflows(&self, files: &[PathBuf]) -> Result<()> {
        let workspace = self.workspace()?;
        files.iter().try_for_each(|file| workspace.runs().trust_workflow(file))?;
        let names = Vec::from_iter(files.iter().map(|file| file.display().to_string()));
        self.answer(
            &json!({ "trusted": names }),
            format_args!("Trusted, until they change: {}", names.join(", ")),
        )
    }

    pub(super) fn save_plan(&self, task: args::Task, path: &Path) -> Result<()> {
        let (planner, (task, drafts)) = (task.planner(), read_task(task)?);
        let workflow =
            self.workspace()?.runs().plan_workflow(&task, &drafts, planner, &self.bar)?;
        let text = if path.extension().is_some_and(|ending| ending == "json") {
            format!("{:#}\n", json!(workflow))
        } else {
            to_yaml(&workflow).map_err(graphflow_error::Error::other)?
        };
        graphflow_files::create(path, text)
            .with_context(|| format!("cannot write {}", path.display()))?;
        self.answer(
            &json!({ "path": path }),
            format_args!("Wrote {0}. Run it with: graphflow run --workflow {0}", path.display()),
        )
    }
}
