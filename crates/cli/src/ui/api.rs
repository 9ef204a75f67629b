//! Carries an operation out, and gives its answer as data and as text.

use graphflow_error::{Result, error};
use graphflow_index::Mode;
use graphflow_llm_tasks::EnrichRequest;
use graphflow_monitor::Silent;
use graphflow_navigate::{Opened, Pattern};
use graphflow_plan::{OpenQuestion, Style};
use graphflow_planner::{Applied, PlannerChoice, Review, digest};
use graphflow_runner::RunRequest;
use graphflow_service::{ListRequest, NavigateRequest, PreviewRequest, Workspace};
use serde::Serialize;
use serde_json::{Value, json};

use super::Viewer;
use super::operation::Operation;

/// As many as a pack is made from.
const SEARCH_HITS: usize = 60;
const LISTED: usize = 200;

const ENRICHED: usize = 50;

fn both(data: &impl Serialize, text: impl ToString) -> Value {
    json!({ "data": data, "text": text.to_string() })
}

fn shown(data: impl Serialize + ToString) -> Value {
    both(&data, data.to_string())
}

/// For a list's first part, or for as much of it as any answer can hold.
fn budget(is_whole: bool) -> Option<usize> {
    Some(if is_whole { usize::MAX } else { 8_000 })
}

fn with_all_candidates(questions: &[OpenQuestion]) -> Value {
    let whole = |OpenQuestion { question, candidates, subject, further }: &OpenQuestion| {
        let question = question.split(" The first ").next();
        json!({ "question": question, "subject": subject, "candidates": Vec::from_iter(candidates.iter().chain(further)) })
    };
    questions.iter().map(whole).collect()
}

fn change(applied: &Applied) -> Value {
    let optional =
        applied.optional.iter().map(|(path, edit)| json!({ "path": path, "line": edit.start.0 }));
    let mut data = json!(applied);
    data["questions"] = with_all_candidates(&applied.questions);
    data["acceptable"] = optional.collect();
    data["digest"] = digest(&applied.diff).into();
    both(&data, applied)
}

impl Operation {
    pub fn run(self, Viewer { workspace, settings, job, .. }: &Viewer) -> Result<Value> {
        let (root, explicit) =
            (workspace.as_ref().ok().map(Workspace::config_root), settings.config.as_deref());
        let project = || workspace.as_ref().map_err(|error| error!("no project: {error:#}"));
        let all_rows = ListRequest { lists_all: true, ..ListRequest::default() };
        Ok(match self {
            Operation::IndexStatus => both(&project()?.index_status(&Silent)?, ""),
            Operation::Progress => both(&job.report(), ""),
            Operation::ViewerGraph { open, reveal, layer } => both(
                &project()?.viewer_graph(
                    Opened { ids: &open, revealed: &reveal },
                    layer,
                    &Silent,
                )?,
                "",
            ),
            Operation::Complete { typed, limit } => {
                both(&project()?.complete(&typed, limit, &Silent)?, "")
            }
            Operation::DefinitionAt { path, line, name } => {
                both(&project()?.definition_at(&path, line, &name, &Silent)?, "")
            }
            Operation::Routes => both(&project()?.routes(&all_rows, &Silent)?, ""),
            Operation::RouteFlow { label, declared_at } => {
                both(&project()?.route_flow(&label, &declared_at, &Silent)?, "")
            }
            Operation::Unused => both(&project()?.unused(&all_rows, &Silent)?, ""),
            Operation::Grep { pattern, is_fixed, ignores_case, is_structural, is_whole } => {
                let pattern = Pattern { text: pattern, is_fixed, ignores_case, is_structural };
                let request =
                    ListRequest { max_tokens: budget(is_whole), ..ListRequest::default() };
                both(&project()?.grep(&pattern, &request, &Silent)?, "")
            }
            Operation::Change { task, accepted, seen } => {
                let review = Review { accepted: &accepted, seen: seen.as_deref() };
                change(&project()?.planner().apply_reviewed(
                    &task,
                    &review,
                    seen.is_none(),
                    &Silent,
                )?)
            }
            Operation::Edits { task, accepted } => {
                let review = Review { accepted: &accepted, seen: None };
                let applied = project()?.planner().apply_reviewed(&task, &review, true, &Silent)?;
                let Applied { text_edits, optional, leftovers, questions, .. } = &applied;
                let questions = with_all_candidates(questions);
                both(
                    &json!({ "files": text_edits, "optional": optional, "leftovers": leftovers, "questions": questions }),
                    "",
                )
            }
            Operation::Undo { is_dry } => change(&project()?.planner().undo(is_dry)?),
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
            Operation::Walk { relation, target, diff, is_whole } => {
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
                        max_tokens: budget(is_whole),
                        offset: 0,
                    },
                    &Silent,
                )?;
                both(&answer, &answer.text)
            }
            Operation::Plan { task, brainstorm, is_offline } => {
                let choice = match (is_offline, brainstorm) {
                    (true, _) => PlannerChoice::Graph,
                    (false, true) => PlannerChoice::Model,
                    (false, false) => PlannerChoice::Usual,
                };
                let plan = project()?.planner().plan(&task, &[], choice, &Silent)?;
                let mut data = json!(plan);
                data["questions"] = with_all_candidates(&plan.questions);
                for (at, step) in plan.steps.iter().enumerate() {
                    data["steps"][at]["title"] = step.title.as_str().into();
                }
                both(&data, plan.render(Style::Tree))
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
            Operation::Skills => shown(project()?.skill_insights(usize::MAX, &Silent)?),
            Operation::Episodes => shown(project()?.learning().episodes(LISTED)?),
            Operation::Lessons { about, words, limit } => shown(project()?.learning().lessons(
                about.as_deref(),
                &words,
                limit.unwrap_or(LISTED),
                &Silent,
            )?),
            Operation::EditLesson { id, text, about } => {
                shown(project()?.learning().edit_lesson(&id, Some(&text), &about, &Silent)?.1)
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
                &job.start("Building the graph")?,
            )?),
            Operation::Inspect => shown(project()?.inspect(5, &Silent)?),
            Operation::Enrich => {
                let report = project()?.models().enrich(
                    &EnrichRequest { limit: Some(ENRICHED), ..EnrichRequest::default() },
                    &job.start("Writing summaries")?,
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
            Operation::SaveSetting { key, value } => {
                let file = graphflow_config::save(root, explicit, &key, value)?;
                let setting = graphflow_config::editable(root, explicit)?.remove(&*key);
                let text = match setting.and_then(|setting| setting.overridden_by) {
                    Some(other) => {
                        format!("No effect: {other} overrides what is now in {}.", file.display())
                    }
                    None => format!("Saved in {}.", file.display()),
                };
                both(&(), text)
            }
        })
    }
}
