//! What the viewer and the editor extension ask. They ship with the binary, so this is internal.
//! No operation runs a command of the caller's.

use std::collections::BTreeSet;

use graphflow_error::{Result, error};
use graphflow_index::Mode;
use graphflow_llm_tasks::EnrichRequest;
use graphflow_monitor::Silent;
use graphflow_plan::Style;
use graphflow_planner::PlannerChoice;
use graphflow_runner::RunRequest;
use graphflow_service::{NavigateRequest, PreviewRequest, ViewerLayer, Workspace};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Viewer;

const SEARCH_HITS: usize = 40;
const LISTED: usize = 200;
const WALK_TOKENS: usize = 8_000;
const ENRICHED: usize = 50;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Operation {
    #[serde(rename = "pulse")]
    IndexStatus,
    #[serde(rename = "scene")]
    ViewerGraph {
        open: BTreeSet<String>,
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
    },
    Plan {
        task: String,
        brainstorm: bool,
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

fn both(data: &impl Serialize, text: impl ToString) -> Value {
    json!({ "data": data, "text": text.to_string() })
}

fn shown(data: impl Serialize + ToString) -> Value {
    both(&data, data.to_string())
}

impl Operation {
    pub fn run(self, Viewer { workspace, settings, .. }: &Viewer) -> Result<Value> {
        let (root, explicit) =
            (workspace.as_ref().ok().map(Workspace::config_root), settings.config.as_deref());
        let project = || workspace.as_ref().map_err(|error| error!("no project: {error:#}"));
        Ok(match self {
            Operation::IndexStatus => both(&project()?.index_status(&Silent)?, ""),
            Operation::ViewerGraph { open, layer } => {
                both(&project()?.viewer_graph(&open, layer, &Silent)?, "")
            }
            Operation::Source { id } => both(&project()?.source(&id, &Silent)?, ""),
            Operation::Search { query } => {
                shown(project()?.search(&query, &[], None, SEARCH_HITS, true, &Silent)?)
            }
            Operation::Preview { query, max_tokens } => {
                let pack = project()?.preview(
                    &PreviewRequest { query, max_tokens, ..PreviewRequest::default() },
                    &Silent,
                )?;
                both(
                    &json!({ "pack": pack, "passages": Vec::from_iter(pack.anchors.iter().map(|anchor| &anchor.passage)) }),
                    &pack.text,
                )
            }
            Operation::Walk { relation, target, diff } => {
                let (relation, targets) = (
                    relation.parse().map_err(graphflow_error::Error::other)?,
                    Vec::from_iter(target),
                );
                let answer = project()?.navigate(
                    &NavigateRequest {
                        relation,
                        targets,
                        diff,
                        path: None,
                        max_tokens: Some(WALK_TOKENS),
                        offset: 0,
                    },
                    &Silent,
                )?;
                both(&answer, &answer.text)
            }
            Operation::Plan { task, brainstorm } => {
                let plan = project()?.planner().plan(
                    &task,
                    &[],
                    if brainstorm { PlannerChoice::Model } else { PlannerChoice::Usual },
                    &Silent,
                )?;
                both(&plan, plan.render(Style::Tree))
            }
            Operation::Run { task } => shown(
                project()?
                    .runs()
                    .start_run(&RunRequest { task, ..RunRequest::default() }, &Silent)?,
            ),
            Operation::Runs => shown(project()?.runs().list()?),
            Operation::RunStatus { id } => shown(project()?.runs().run_status(&id)?),
            Operation::CancelRun { id } => shown(project()?.runs().cancel_run(&id)?),
            Operation::PauseRun { id } => shown(project()?.runs().pause_run(&id)?),
            Operation::ResumeRun { id } => shown(
                project()?
                    .runs()
                    .unpause(&id)
                    .and_then(|_| project()?.runs().resume_in_background(&id))?,
            ),
            Operation::Answer { id, step, answer } => shown(
                project()?
                    .runs()
                    .answer(&id, Some(&step), answer.into())
                    .and_then(|()| project()?.runs().resume_in_background(&id))?,
            ),
            Operation::Events { id, after } => {
                let mut events = Vec::new();
                project()?.runs().events(&id, after, None, |event| {
                    events.push(json!({ "number": event["number"], "type": event["type"], "node": event["node"], "text": event["text"] }));
                    Ok(())
                })?;
                both(&events, "")
            }
            Operation::Skills => shown(project()?.skill_insights(LISTED, &Silent)?),
            Operation::Episodes => shown(project()?.learning().episodes(LISTED)?),
            Operation::Lessons { about } => {
                shown(project()?.learning().lessons(about.as_deref(), LISTED, &Silent)?)
            }
            Operation::AddLesson { text, about } => {
                shown(project()?.learning().add_lessons(&[text], &about, &Silent)?)
            }
            Operation::DeleteLesson { id } => {
                both(&project()?.learning().delete_lessons(&[id])?, "Deleted.")
            }
            Operation::Reflect => shown(project()?.learning().learn_nightly(false, &Silent)?),
            Operation::Index { rebuild } => shown(project()?.index_all(
                if rebuild { Mode::Rebuild } else { Mode::Refresh },
                None,
                &Silent,
            )?),
            Operation::Inspect => shown(project()?.inspect(5, &Silent)?),
            Operation::Enrich => {
                let report = project()?.models().enrich(
                    &EnrichRequest { limit: Some(ENRICHED), ..EnrichRequest::default() },
                    &Silent,
                )?;
                report.check().map(|()| shown(report))?
            }
            Operation::Diagnose => shown(
                project()
                    .cloned()
                    .unwrap_or_else(|_| Workspace::new(".".into(), settings.clone()))
                    .models()
                    .diagnose(true)?,
            ),
            Operation::Settings => both(&graphflow_config::editable(root, explicit)?, ""),
            Operation::SaveSetting { key, value } => both(
                &(),
                format!(
                    "Saved in {}.",
                    graphflow_config::save(root, explicit, &key, value)?.display()
                ),
            ),
        })
    }
}
