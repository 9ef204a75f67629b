//! How runs stand.

use std::fmt;

use graphflow_flow::{Run, State, Status};
use graphflow_plan::Step;
use graphflow_text::shorten;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize)]
pub struct RunList {
    runs: Vec<Summary>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub run_id: String,
    pub state: State,
    task: String,
    done_steps: usize,
    skipped_steps: usize,
    total_steps: usize,
}

#[derive(Debug, Serialize)]
pub struct RunStatus {
    #[serde(flatten)]
    pub summary: Summary,
    steps: Vec<StepStatus>,
    /// The model whose steps it started with.
    #[serde(skip_serializing_if = "Option::is_none")]
    planner: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct StepStatus {
    id: String,
    task: String,
    #[serde(flatten)]
    status: Status,
    depends_on: Vec<String>,
    writes: Vec<String>,
    failed_attempts: u32,
    retry_hints: Vec<String>,
    /// From the report that was accepted.
    warnings: Vec<String>,
}

impl Summary {
    fn of(id: &str, run: &Run) -> Summary {
        let first_step = || run.workflow().nodes.first().map(|node| Step::of(node).title());
        let title = run.workflow().name.lines().next().map(|line| shorten(line, 100));
        Summary {
            run_id: id.to_owned(),
            state: run.state(),
            task: title.or_else(first_step).unwrap_or_default(),
            done_steps: run.nodes().filter(|(_, progress)| progress.is_done()).count(),
            skipped_steps: run
                .nodes()
                .filter(|(_, progress)| progress.is_settled() && !progress.is_done())
                .count(),
            total_steps: run.nodes().count(),
        }
    }
}

impl RunStatus {
    pub(super) fn of(id: &str, run: &Run) -> RunStatus {
        let steps = run.nodes().zip(run.statuses()).map(|((node, progress), status)| StepStatus {
            id: node.id.clone(),
            task: Step::of(node).title(),
            status,
            depends_on: node.depends_on.clone(),
            writes: node.writes.clone(),
            failed_attempts: progress.failures,
            retry_hints: progress.errors.clone(),
            warnings: Vec::deserialize(&progress.output["warnings"]).unwrap_or_default(),
        });
        RunStatus {
            summary: Summary::of(id, run),
            steps: steps.collect(),
            planner: super::Terms::of(run).model,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.summary.state == State::Failed
    }
}

impl FromIterator<(String, Run)> for RunList {
    fn from_iter<I: IntoIterator<Item = (String, Run)>>(runs: I) -> Self {
        RunList { runs: runs.into_iter().map(|(id, run)| Summary::of(&id, &run)).collect() }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Summary { run_id, state, task, done_steps, skipped_steps, total_steps } = self;
        let skipped = if *skipped_steps > 0 {
            format!(" and {skipped_steps} skipped")
        } else {
            String::new()
        };
        write!(out, "{run_id} {state}, {done_steps} of {total_steps} steps done{skipped}: {task}")
    }
}

impl fmt::Display for RunList {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<String> = self.runs.iter().map(ToString::to_string).collect();
        write!(
            out,
            "{}",
            if lines.is_empty() { "There are no runs.".to_owned() } else { lines.join("\n") }
        )
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.summary)?;
        self.planner.iter().try_for_each(|model| write!(out, "\nPlanned by {model}."))?;
        for StepStatus { id, task, status, retry_hints, warnings, .. } in &self.steps {
            let detail = match status {
                Status::Blocked { blocked_by } => format!(" by {}", blocked_by.join(", ")),
                Status::Claimed { agent, .. } => format!(" by {agent}"),
                Status::Skipped { reason } => format!(" ({reason})"),
                _ => String::new(),
            };
            write!(out, "\n[{id}] {status}{detail}: {task}")?;
            warnings.iter().try_for_each(|warning| {
                write!(out, "\n    Warning: {}", warning.lines().next().unwrap_or_default())
            })?;
            if let Some(hint) = retry_hints.last().filter(|_| *status != Status::Done) {
                write!(out, "\n    {}", hint.lines().next().unwrap_or_default())?;
            }
        }
        Ok(())
    }
}
