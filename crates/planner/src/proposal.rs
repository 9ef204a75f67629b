//! Lets the Smart tier propose a plan. Whatever goes wrong here, the graph's own plan is given.

use graphflow_error::{Context, Result};
use graphflow_host::Purpose;
use graphflow_llm::chat::{Prompt, RetryPolicy};
use graphflow_llm_tasks::{JobOptions, Use};
use graphflow_monitor::{Monitor, notice};
use graphflow_plan::{Error, Plan, Project, Proposal, Request, Step, briefing};
use graphflow_text::one_line;

use crate::Planner;

const REPLY_TOKENS: u32 = 1_200;
const MAX_REFUSAL_CHARS: usize = 300;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PlannerChoice {
    /// As the config says.
    #[default]
    Usual,
    Graph,
    Model,
}

/// A model's proposal with its label, or why there is none.
pub type Advice = Result<(Proposal, String)>;

impl Planner {
    /// `None` if no model is to be asked. No snapshot of the index is held while it thinks.
    pub fn advice(
        &self,
        request: &Request,
        planner: PlannerChoice,
        monitor: &dyn Monitor,
    ) -> Result<Option<Advice>> {
        let config = self.host.config()?;
        let retry_policy = match planner {
            _ if !request.drafts.is_empty() => return Ok(None),
            PlannerChoice::Usual if Use::Planning.is_on(&config) => RetryPolicy::Interactive,
            PlannerChoice::Model => RetryPolicy::Persistent,
            PlannerChoice::Usual | PlannerChoice::Graph => return Ok(None),
        };
        let user = self.with_project(Purpose::Run, monitor, |project| {
            Ok(briefing(project, request.task, &self.planned(project, request)?)?)
        })?;
        let (system, schema) = (Proposal::INSTRUCTIONS, Some(Proposal::schema()));
        let options = JobOptions { purpose: Use::Planning, retry_policy, timeout: None, monitor };
        Ok(Some(self.models.job(&config, options).and_then(|job| {
            let reply = job.ask(&Prompt {
                system,
                user,
                max_tokens: REPLY_TOKENS,
                schema,
                ..Prompt::default()
            })?;
            let proposal =
                reply.json().with_context(|| format!("the reply of {} is no plan", reply.by))?;
            Ok((proposal, reply.by))
        })))
    }

    /// The advised plan if it passes the checks, and otherwise the graph's own.
    pub fn best_plan(
        &self,
        project: &Project,
        request: &Request,
        advice: Option<&Advice>,
    ) -> Result<Plan<Step>> {
        let own = self.planned(project, request)?;
        let (proposal, by) = match advice {
            None => return Ok(own),
            Some(Err(error)) => return Ok(unadvised(own, &format!("{error:#}"))),
            Some(Ok(advice)) => advice,
        };
        let ideas = proposal.ideas();
        let refusal = match proposal.grounded(project, request.task, &own) {
            Ok(mut plan) => match plan.steps.iter().try_for_each(|step| self.confine(step)) {
                Ok(()) => {
                    plan.reasons
                        .push(format!("{by} proposed the steps, and the graph grounded them."));
                    return Ok(Plan { planner: by.clone(), ideas, ..plan });
                }
                Err(error) => error.to_string(),
            },
            Err(error @ (Error::Invalid(_) | Error::Flow(_))) => error.to_string(),
            Err(error) => return Err(error.into()),
        };
        let cause =
            format!("the steps of {by} were refused: {}", one_line(&refusal, MAX_REFUSAL_CHARS));
        Ok(unadvised(Plan { ideas, ..own }, &cause))
    }
}

fn unadvised(mut plan: Plan<Step>, cause: &str) -> Plan<Step> {
    notice(format!("planning from the graph alone: {cause}"));
    plan.reasons.push(format!("This is the graph's own plan: {cause}."));
    plan
}
