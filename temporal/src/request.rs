//! What the command line asks of a run.

use graphflow_scheduler::{Actor, Edit, Event, Lease, Milliseconds, Run, State, check_edits};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A change from outside, which comes as an update.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Pause,
    Resume,
    Cancel,
    Answer { step: Option<String>, answer: Value },
    Edit(Vec<Edit>),
    Claim { token: String, agent: String, length: Milliseconds },
    Renew { token: String, length: Milliseconds },
    Report { step: String, token: String, result: Result<Value, String> },
}

impl Request {
    pub(crate) fn events(
        self,
        run: &Run,
        now: Milliseconds,
    ) -> graphflow_scheduler::Result<Vec<Event>> {
        Ok(Vec::from_iter(match self {
            Request::Pause => Some(Event::Paused),
            Request::Resume => (run.state() == State::Paused).then_some(Event::Resumed),
            Request::Cancel => Some(Event::Cancelled),
            Request::Answer { step, answer } => Some(run.answer(step.as_deref(), answer)?),
            Request::Edit(edits) => {
                Some(check_edits(run, &edits).map(|()| Event::Edited { edits })?)
            }
            Request::Claim { token, agent, length } => {
                run.ready(&[Actor::Agent]).map(|node| Event::Claimed {
                    node: node.id.clone(),
                    lease: Lease { token, agent, expires: now + length },
                })
            }
            Request::Renew { token, length } => {
                run.leases().find(|(_, lease)| lease.token == token).map(|(node, _)| {
                    Event::Renewed { node: node.id.clone(), token, expires: now + length }
                })
            }
            Request::Report { step, token, result: Ok(output) } => {
                Some(run.finish(&step, &token, output, Value::Null)?)
            }
            Request::Report { step, token, result: Err(error) } => {
                Some(run.fail(&step, &token, vec![error])?)
            }
        }))
    }
}
