//! Plans a task against the index as it is now.

use anyhow::Result;
use graphflow_index::Monitor;
use graphflow_plan::{Descriptor, Draft, Plan, Project, Request, Step};

use crate::current::{Current, Purpose};
use crate::{Planner, UsageError, Workspace, root};

/// A plan, as one of its steps needs to know it.
#[derive(Clone, Copy)]
pub(crate) struct Outline<'o> {
    pub task: &'o str,
    pub steps: &'o [Step],
}

impl Workspace {
    /// If there are `drafts`, they take the place of the task's goals.
    pub fn plan(
        &self,
        task: &str,
        drafts: &[Draft],
        planner: Planner,
        monitor: &dyn Monitor,
    ) -> Result<Plan<Descriptor>> {
        let drafts = self.inside_root(drafts);
        let request = Request { task, drafts: &drafts, ..Request::default() };
        let advice = self.advice(&request, planner, monitor)?;
        self.with_current(Purpose::Run, monitor, |current| {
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
    pub(crate) fn describe(
        &self,
        current: &Current,
        step: &Step,
        outline: Outline,
        errors: &[String],
    ) -> Result<Descriptor> {
        let past = current
            .learned
            .map(|learned| learned.recollect(&current.view, step, outline))
            .transpose()?;
        self.on_project(current, |project| {
            Ok(step.describe(project, errors, past.unwrap_or_default())?)
        })
    }

    pub(crate) fn planned(&self, project: &Project, request: &Request) -> Result<Plan<Step>> {
        let plan = graphflow_plan::plan(project, request)?;
        plan.steps.iter().try_for_each(|step| self.confine(step))?;
        Ok(plan)
    }

    /// A path that is not indexed may lead out of the root through a link.
    pub(crate) fn confine(&self, step: &Step) -> Result<()> {
        let leaves = |path: &&String| {
            !root::resolve(self.root(), path.as_ref()).is_some_and(|real| self.holds(&real))
        };
        match step.writes.iter().chain(&step.details.reads).find(leaves) {
            Some(path) => {
                Err(UsageError(format!("`{path}` is not a path inside the project")).into())
            }
            None => Ok(()),
        }
    }

    /// Agents often write a path from the top of the disk.
    pub(crate) fn inside_root(&self, drafts: &[Draft]) -> Vec<Draft> {
        let relative = |paths: &[String]| paths.iter().map(|path| self.relative(path)).collect();
        let inside = |draft: &Draft| Draft {
            writes: relative(&draft.writes),
            reads: relative(&draft.reads),
            ..draft.clone()
        };
        drafts.iter().map(inside).collect()
    }

    pub(crate) fn with_project<T>(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        work: impl Fn(&Project) -> Result<T>,
    ) -> Result<T> {
        self.with_current(purpose, monitor, |current| self.on_project(current, &work))
    }

    pub(crate) fn on_project<T>(
        &self,
        Current { view, config, .. }: &Current,
        work: impl FnOnce(&Project) -> Result<T>,
    ) -> Result<T> {
        work(&Project {
            view,
            has_file: &|path| {
                self.holds(&self.root().join(path))
                    && self.root().join(path).symlink_metadata().is_ok()
            },
            test_command: &config.run_policy.test_command,
            max_tokens: config.graph_policy.max_context_tokens.get(),
        })
    }
}
