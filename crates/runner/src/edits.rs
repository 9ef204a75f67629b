//! Changes a run that has begun. No edit loses finished work, and each is logged whole or not at all.

use graphflow_error::{Result, UsageError, ensure};
use graphflow_host::Purpose;
use graphflow_monitor::Monitor;
use graphflow_plan::{Draft, Request, Step};
use graphflow_scheduler::{Edit, Error, Event, Kind, Node, Run, Status, check_edits, literal};
use graphflow_state::{Memory, now};
use serde_json::json;

use crate::status::RunStatus;
use crate::{RunOptions, Runs, answered};

/// Why a step was skipped, when others took its place.
const REPLANNED: &str = "replanned";

fn ids(run: &Run) -> Vec<String> {
    run.nodes().map(|(node, _)| node.id.clone()).collect()
}

/// As the workflow has it.
fn written<'r>(run: &'r Run, id: &str) -> Result<&'r Node> {
    Ok(run
        .workflow()
        .nodes
        .iter()
        .find(|node| node.id == id)
        .ok_or_else(|| Error::UnknownNode(id.to_owned()))?)
}

/// For a node that has more to it than a step: it keeps all that the draft does not give.
fn changed(run: &Run, id: &str, draft: &Draft) -> Result<Vec<Edit>> {
    let mut edits = vec![Edit::Retry { node: id.to_owned() }];
    if !draft.task.is_empty() || draft.depends_on.is_some() || !draft.writes.is_empty() {
        let mut node = written(run, id)?.clone();
        node.prompt = if draft.task.is_empty() { node.prompt } else { literal(&draft.task) };
        node.writes = if draft.writes.is_empty() {
            node.writes
        } else {
            draft.writes.iter().map(|path| literal(path)).collect()
        };
        node.depends_on = draft
            .depends_on
            .as_ref()
            .map_or(node.depends_on, |ids| ids.iter().map(|id| id.0.clone()).collect());
        edits.insert(0, Edit::Replace { node });
    }
    check_edits(run, &edits)?;
    Ok(edits)
}

impl Runs {
    /// A draft with a step's id edits or skips that step, and gives a failed one its tries again.
    /// Any other is added.
    pub fn edit_run(&self, id: &str, drafts: &[Draft], monitor: &dyn Monitor) -> Result<RunStatus> {
        let memory = self.memory_of(id)?;
        let turn = self.host.lock_file(id, "edit")?;
        turn.lock()?;
        let (run, drafts) = (memory.run(id)?, self.planner.inside_root(drafts));
        if !drafts.iter().all(|draft| draft.skip) {
            self.bring_edits(id, &run)?;
        }
        let position = |draft: &Draft| Some(run.node(&draft.id.as_ref()?.0).ok()?.0);
        let new: Vec<Draft> =
            drafts.iter().filter(|draft| position(draft).is_none()).cloned().collect();
        if let Some(unknown) = new
            .iter()
            .filter(|draft| draft.skip || draft.task.is_empty())
            .find_map(|draft| draft.id.clone())
        {
            return Err(graphflow_scheduler::Error::UnknownNode(unknown.0).into());
        }
        let kept: Vec<Step> = run
            .nodes()
            .filter(|(_, progress)| !progress.is_settled())
            .map(|(node, _)| Step::of(node))
            .collect();
        let (edits, steps) = self.planner.with_project(Purpose::Run, monitor, |project| {
            let (mut edits, mut steps) = (Vec::new(), Vec::new());
            for (draft, node) in drafts.iter().filter_map(|draft| Some((draft, position(draft)?))) {
                if draft.skip {
                    edits.push(Edit::Skip {
                        node: node.id.clone(),
                        reason: "on request".to_owned(),
                    });
                    continue;
                }
                if RunOptions::of(&run).is_workflow {
                    edits.extend(changed(&run, &node.id, draft)?);
                    continue;
                }
                let step = Step::of(node).edited(project, draft)?;
                self.planner.confine(&step)?;
                edits.extend([
                    Edit::Replace { node: step.to_node(node.retry.count) },
                    Edit::Retry { node: node.id.clone() },
                ]);
                steps.push(step);
            }
            if !new.is_empty() {
                let request = Request {
                    applies: RunOptions::of(&run).apply,
                    drafts: &new,
                    kept: &kept,
                    used_ids: &ids(&run),
                    ..Request::default()
                };
                let added = answered(self.planner.planned(project, &request)?)?;
                edits.extend(self.additions(&added)?);
                steps.extend(added);
            }
            Ok((edits, steps))
        })?;
        self.log_edits(&memory, id, &run, edits, &steps, monitor)
    }

    /// Plans `task`, or the run's own again, against the present graph. Goals that have begun, and
    /// steps that were written or edited by hand, stay as they are.
    pub fn replan(&self, id: &str, task: Option<&str>, monitor: &dyn Monitor) -> Result<RunStatus> {
        let memory = self.memory_of(id)?;
        let turn = self.host.lock_file(id, "edit")?;
        turn.lock()?;
        let run = memory.run(id)?;
        self.bring_edits(id, &run)?;
        let is_workflow = RunOptions::of(&run).is_workflow;
        ensure!(
            task.is_some() || !is_workflow,
            UsageError("this run is a workflow's; give a task to plan".to_owned())
        );
        let task = task.unwrap_or(&run.workflow().name);
        ensure!(
            !task.trim().is_empty(),
            UsageError("this run was made of drafts alone; give a task to plan".to_owned())
        );
        let is_replaced =
            |status: &Status| matches!(status, Status::Skipped { reason } if reason == REPLANNED);
        let live = run
            .nodes()
            .zip(run.statuses())
            .take(run.workflow().nodes.len())
            .filter(|((node, _), status)| node.kind == Kind::Task && !is_replaced(status));
        let live: Vec<_> = live.map(|((node, progress), _)| (Step::of(node), progress)).collect();
        let touched = live.iter().filter(|(step, progress)| {
            progress.lease().is_some()
                || progress.is_settled()
                || step.details.is_custom
                || step.details.goal.is_empty()
        });
        let goals: Vec<&String> = touched.map(|(step, _)| &step.details.goal).collect();
        let (kept, dropped): (Vec<Step>, Vec<Step>) = live
            .iter()
            .map(|(step, _)| step.clone())
            .partition(|step| goals.contains(&&step.details.goal));
        let request = Request {
            applies: RunOptions::of(&run).apply,
            task,
            drafts: &[],
            kept: &kept,
            used_ids: &ids(&run),
        };
        let added = answered(self.planner.with_project(Purpose::Run, monitor, |project| {
            self.planner.planned(project, &request)
        })?)?;
        let mut edits = self.additions(&added)?;
        // Whatever waited for a dropped step now waits for the steps that take its place.
        for step in kept.iter().filter(|step| {
            run.nodes().any(|(node, progress)| {
                node.id == step.id && progress.lease().is_none() && !progress.is_settled()
            })
        }) {
            let awaited = dropped.iter().filter(|old| step.depends_on.contains(&old.id));
            let heirs = awaited.flat_map(|old| {
                added.iter().rfind(|new| {
                    new.details.goal == old.details.goal && !new.depends_on.contains(&step.id)
                })
            });
            let mut node = written(&run, &step.id)?.clone();
            node.depends_on.extend(heirs.map(|heir| heir.id.clone()));
            edits.extend((node.depends_on != step.depends_on).then_some(Edit::Replace { node }));
        }
        for Step { id, .. } in dropped {
            // Replacing it by itself is refused if an agent has claimed it meanwhile.
            let node = written(&run, &id)?.clone();
            edits.extend([
                Edit::Replace { node },
                Edit::Skip { node: id, reason: REPLANNED.to_owned() },
            ]);
        }
        edits.push(Edit::Describe {
            name: if is_workflow { &run.workflow().name } else { task.trim() }.to_owned(),
            metadata: json!(RunOptions::of(&run)),
        });
        self.log_edits(&memory, id, &run, edits, &added, monitor)
    }

    fn additions(&self, steps: &[Step]) -> Result<Vec<Edit>> {
        let retries = self.host.config()?.run_policy.max_attempts.get() - 1;
        Ok(steps.iter().map(|step| Edit::Add { node: step.to_node(retries) }).collect())
    }

    /// `steps` are those that the edits add or change.
    fn log_edits(
        &self,
        memory: &Memory,
        id: &str,
        run: &Run,
        edits: Vec<Edit>,
        steps: &[Step],
        monitor: &dyn Monitor,
    ) -> Result<RunStatus> {
        let event = Event::Edited { edits };
        run.clone().apply(&event, now())?;
        self.take_baselines(memory, id, &RunOptions::of(run), steps, monitor)?;
        Ok(RunStatus::of(id, &memory.change(id, |_, _| vec![event.clone()])?))
    }
}
