//! The commands for runs that are on Temporal.

use anyhow::{Result, bail, ensure};
use graphflow_service::{RunStatus, UsageError, WorkflowRequest, lease_token, read_edits};
use graphflow_temporal::{Engine, Request};
use serde_json::json;

use super::runs::edits_text;
use super::{Invocation, read_query};
use crate::args::runs::Runs;

impl Invocation {
    pub(super) fn work_for_temporal(&self) -> Result<()> {
        Engine::connect()?.work(self.workspace()?.stay_resident(), &self.bar)
    }

    pub(super) fn start_on_temporal(
        &self,
        request: WorkflowRequest,
        is_scheduled: bool,
    ) -> Result<()> {
        let ((workflow, input), engine) =
            (self.workspace()?.prepared(request)?, Engine::connect()?);
        if is_scheduled {
            let id = engine.schedule(workflow, input)?;
            return self.answer(
                &json!({ "scheduleId": id }),
                format_args!("Temporal's schedule {id} starts it from now on."),
            );
        }
        let id = engine.start(workflow, input)?;
        graphflow_service::Follower::tell(
            &self.bar,
            &format!("{id} has started, and goes on without this command"),
        );
        self.wait_on_temporal(&engine, &id)
    }

    fn wait_on_temporal(&self, engine: &Engine, id: &str) -> Result<()> {
        let run = engine.wait(id, &self.bar)?;
        self.workspace()?.remember(&run)?;
        self.conclude(&RunStatus::of(id, &run))
    }

    pub(super) fn steer_on_temporal(&self, id: &str, command: Runs) -> Result<()> {
        let (engine, workspace) = (Engine::connect()?, self.workspace()?);
        let hand_over = |token: &str| {
            workspace
                .claim_in(id, &engine.run(id)?, token, &self.bar)
                .and_then(|claim| self.answer(&claim, &claim))
        };
        match command {
            Runs::Status { .. } => {}
            Runs::Pause { .. } => engine.change(id, Request::Pause)?,
            Runs::Cancel { .. } => engine.change(id, Request::Cancel)?,
            Runs::Edit { edits: Some(edits), .. } => {
                engine.change(id, Request::Edit(read_edits(&edits_text(edits)?)?))?
            }
            Runs::Resume { executor, .. } if executor.executor.is_none() => {
                if !engine.run(id)?.state().is_over() {
                    engine.change(id, Request::Resume)?;
                }
                return self.wait_on_temporal(&engine, id);
            }
            Runs::Answer { answer, step, .. } => {
                engine.change(
                    id,
                    Request::Answer {
                        step,
                        answer: read_query(answer)?.trim_end_matches('\n').into(),
                    },
                )?;
                return self.wait_on_temporal(&engine, id);
            }
            Runs::Claim { agent, lease_seconds, .. } => {
                let token = lease_token();
                if !engine.run(id)?.state().is_over() {
                    engine.change(
                        id,
                        Request::Claim {
                            token: token.clone(),
                            agent,
                            length: workspace.lease_length(lease_seconds)?,
                        },
                    )?;
                }
                return hand_over(&token);
            }
            Runs::Renew { lease, lease_seconds, .. } => {
                engine.change(
                    id,
                    Request::Renew {
                        token: lease.clone(),
                        length: workspace.lease_length(lease_seconds)?,
                    },
                )?;
                return hand_over(&lease);
            }
            Runs::Report { step, lease, ok, error, output, lesson, .. } => {
                (!lesson.is_empty())
                    .then(|| workspace.add_lessons(&lesson, &[], &self.bar))
                    .transpose()?;
                let masked = |text: String| {
                    graphflow_text::mask_secrets(&text, graphflow_text::Syntax::Loose).into_owned()
                };
                let result = if ok {
                    Ok(output.map(read_query).transpose()?.map(masked).into())
                } else {
                    Err(error.map_or("it did not say why".to_owned(), masked))
                };
                let mut problems = Vec::from_iter(
                    engine
                        .change(id, Request::Report { step: step.clone(), token: lease, result })
                        .err()
                        .map(|error| format!("{error:#}")),
                );
                let run = engine.run(id)?;
                let refused = run
                    .node(&step)
                    .ok()
                    .filter(|(_, progress)| ok && problems.is_empty() && !progress.is_done());
                problems.extend(refused.and_then(|(_, progress)| progress.errors.last().cloned()));
                let text = problems
                    .first()
                    .map_or("Accepted.".to_owned(), |problem| format!("Refused: {problem}"));
                self.answer(&json!({ "accepted": problems.is_empty(), "problems": problems, "warnings": [], "state": run.state() }), text)?;
                ensure!(
                    problems.is_empty(),
                    "the report was refused; claim the step again to go on"
                );
                return Ok(());
            }
            _ => bail!(UsageError(format!(
                "on Temporal, change a run with `runs edit {id} --edits`, and read its log with `temporal workflow show -w {id}`"
            ))),
        }
        let status = RunStatus::of(id, &engine.run(id)?);
        self.answer(&status, &status)
    }
}
