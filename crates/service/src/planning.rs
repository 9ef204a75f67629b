//! Plans a task against the index as it is now.

use anyhow::Result;
use graphflow_index::Monitor;
use graphflow_plan::{Descriptor, Draft, Plan, Project, Request, Step};

use crate::workspace::{Current, Purpose};
use crate::{Planner, UsageError, Workspace, root};

/// How many earlier lessons come with a step.
pub(crate) const MAX_LESSONS: usize = 3;

impl Workspace {
    /// If there are `drafts`, they take the place of the task's goals.
    pub fn plan(
        &self,
        task: &str,
        drafts: &[Draft],
        planner: Planner,
        monitor: &dyn Monitor,
    ) -> Result<Plan<Descriptor>> {
        let (memory, drafts) = (self.existing_memory()?, self.inside_root(drafts));
        let request = Request { task, drafts: &drafts, ..Request::default() };
        let advice = self.advice(&request, planner, monitor)?;
        self.with_project(Purpose::Run, monitor, |project| {
            let plan = self.best_plan(project, &request, advice.as_ref())?;
            let describe = |step: &Step| {
                let lessons =
                    memory.as_ref().map(|memory| memory.lessons_about(&step.writes, MAX_LESSONS));
                Ok(step.describe(project, &[], lessons.transpose()?.unwrap_or_default())?)
            };
            let steps = plan.steps.iter().map(describe).collect::<Result<_>>()?;
            Ok(plan.with_steps(steps))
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
            !root::resolve(self.root(), path.as_ref())
                .is_some_and(|real| real.starts_with(self.root()))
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
        self.with_current(purpose, monitor, |Current { view, config, .. }| {
            work(&Project {
                view,
                has_file: &|path| self.root().join(path).symlink_metadata().is_ok(),
                test_command: &config.run_policy.test_command,
                max_tokens: config.graph_policy.max_context_tokens.get(),
            })
        })
    }
}
