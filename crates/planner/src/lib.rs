//! Plans a task against the index as it is now.
//! Internal to GraphFlow: no stable API.

mod apply;
mod hints;
mod proposal;

use std::sync::Arc;

use graphflow_error::{Result, UsageError};
use graphflow_host::{Current, Host, Purpose};
use graphflow_llm_tasks::Models;
use graphflow_monitor::Monitor;
use graphflow_plan::{Descriptor, Draft, Plan, Project, Request, Step};

pub use apply::{Applied, Review, digest, journal};
pub use graphflow_edit::Place;
pub use proposal::PlannerChoice;

#[derive(Clone)]
pub struct Planner {
    pub host: Arc<dyn Host>,
    pub models: Models,
}

/// A plan, as one of its steps needs to know it.
#[derive(Clone, Copy)]
pub struct Outline<'o> {
    pub task: &'o str,
    pub steps: &'o [Step],
}

impl Planner {
    /// If there are `drafts`, they take the place of the task's goals.
    pub fn plan(
        &self,
        task: &str,
        drafts: &[Draft],
        planner: PlannerChoice,
        monitor: &dyn Monitor,
    ) -> Result<Plan<Descriptor>> {
        let drafts = self.inside_root(drafts);
        let request = Request { task, drafts: &drafts, ..Request::default() };
        let advice = self.advice(&request, planner, monitor)?;
        self.host.with_current(Purpose::Run, monitor, |current| {
            let plan = self.on_project(current, |project| {
                self.best_plan(project, &request, advice.as_ref())
            })?;
            let describe = |step: &Step| {
                self.describe(current, step, Outline { task, steps: &plan.steps }, &[])
            };
            let steps = plan.steps.iter().map(describe).collect::<Result<_>>()?;
            Ok(plan.with_steps(steps))
        })
    }

    /// `errors` are those of its earlier tries.
    pub fn describe(
        &self,
        current: &Current,
        step: &Step,
        outline: Outline,
        errors: &[String],
    ) -> Result<Descriptor> {
        let past = current
            .learned
            .map(|learned| hints::hints_for(learned, &current.snapshot, step, outline))
            .transpose()?;
        self.on_project(current, |project| {
            Ok(step.describe(project, errors, past.unwrap_or_default())?)
        })
    }

    pub fn planned(&self, project: &Project, request: &Request) -> Result<Plan<Step>> {
        let plan = graphflow_plan::plan(project, request)?;
        plan.steps.iter().try_for_each(|step| self.confine(step))?;
        Ok(plan)
    }

    /// A path that is not indexed may lead out of the root through a link.
    pub fn confine(&self, step: &Step) -> Result<()> {
        self.confine_paths(step.writes.iter().chain(&step.details.reads))
    }

    fn confine_paths<'p>(&self, mut paths: impl Iterator<Item = &'p String>) -> Result<()> {
        let leaves = |path: &&String| {
            !graphflow_files::resolve(self.host.root(), path.as_ref())
                .is_some_and(|real| self.host.holds(&real))
        };
        match paths.find(leaves) {
            Some(path) => {
                Err(UsageError(format!("`{path}` is not a path inside the project")).into())
            }
            None => Ok(()),
        }
    }

    /// Agents often write a path from the top of the disk.
    pub fn inside_root(&self, drafts: &[Draft]) -> Vec<Draft> {
        let relative =
            |paths: &[String]| paths.iter().map(|path| self.host.relative(path)).collect();
        let inside = |draft: &Draft| Draft {
            writes: relative(&draft.writes),
            reads: relative(&draft.reads),
            ..draft.clone()
        };
        drafts.iter().map(inside).collect()
    }

    pub fn with_project<T>(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        work: impl Fn(&Project) -> Result<T>,
    ) -> Result<T> {
        self.host.with_current(purpose, monitor, |current| self.on_project(current, &work))
    }

    pub fn on_project<T>(
        &self,
        Current { snapshot, config, .. }: &Current,
        work: impl FnOnce(&Project) -> Result<T>,
    ) -> Result<T> {
        work(&Project {
            snapshot,
            has_file: &|path| {
                self.host.holds(&self.host.root().join(path))
                    && self.host.root().join(path).symlink_metadata().is_ok()
            },
            test_command: &config.run_policy.test_command,
            max_tokens: config.graph_policy.max_context_tokens.get(),
        })
    }
}
