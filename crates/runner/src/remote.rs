//! A checkout's part in a run whose engine is elsewhere: doing a node for it, and waiting for it.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use graphflow_error::{ErrorKind, Result, ensure};
use graphflow_scheduler::{Action, Fields, Workflow};
use graphflow_secrets::{PLACEHOLDER, mask_json};
use graphflow_state::{Log, Memory};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::attempts::{Ending, Performer};
use crate::dispatcher::{Attempt, Dispatcher, explain};
use crate::engine::RunObserver;
use crate::{RunOptions, Runs, workflows};

const FIRST_POLL: Duration = Duration::from_millis(30);
const SLOWEST_POLL: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub enum AttemptResult {
    /// It has logged its own result, or was stopped.
    Nothing,
    Ended(Result<Value, String>),
    /// Every try would fail alike, such as when its agent cannot start.
    Stuck(String),
}

/// A line for those who watch, about one of the log's events.
fn news_of(event: &Value) -> Option<String> {
    let text = |pointer: &str| event.pointer(pointer)?.as_str()?.lines().next();
    let news = match text("/type")? {
        "claimed" => format!("started: by {}", text("/lease/agent")?),
        "succeeded" if text("/token").is_some() => "done".to_owned(),
        "failed" => format!("failed: {}", text("/errors/0")?),
        "warned" => format!("warning: {}", text("/text")?),
        _ => return None,
    };
    Some(format!("[{}] {news}", text("/node")?))
}

impl Runs {
    /// For a run that a schedule starts. Returns what earlier runs of its name left.
    pub fn begin_scheduled(
        &self,
        id: &str,
        workflow: &Workflow,
        observer: &dyn RunObserver,
    ) -> Result<Fields> {
        let (memory, steps) = (self.host.memory()?, workflows::writing_steps(workflow));
        self.take_first_baselines(&memory, id, &RunOptions::within(workflow), &steps, observer)?;
        Ok(memory.remembered(workflow)?)
    }

    /// A task's code is quoted here, so no log holds it.
    pub fn perform(
        &self,
        token: &str,
        attempt: &Attempt,
        stop: &AtomicBool,
        observer: &dyn RunObserver,
    ) -> AttemptResult {
        match self.try_to_perform(token, attempt, stop, observer) {
            Ok(None) => AttemptResult::Nothing,
            Ok(Some(result)) => AttemptResult::Ended(result.map(mask_json)),
            // A hook has no lease to give back.
            Err(error) if error.kind() == ErrorKind::Refused || token == Dispatcher::HOOK => {
                AttemptResult::Ended(Err(explain(&error)))
            }
            Err(error) => AttemptResult::Stuck(explain(&error)),
        }
    }

    fn try_to_perform(
        &self,
        token: &str,
        attempt: &Attempt,
        stop: &AtomicBool,
        observer: &dyn RunObserver,
    ) -> Ending {
        let (id, node, exchange) = (&attempt.run, &attempt.work.node, attempt.exchange.as_ref());
        let performer = Performer::new(self, id, observer);
        if let Action::Task(task) = &attempt.work.action {
            let run = self.host.memory()?.run(id)?;
            // A worker may have died just after its report.
            if Dispatcher::is_revoked(&run, token) {
                return Ok(None);
            }
            self.prepare_worker(id, exchange, Some((&run, task)), observer)?;
            return performer.take(token, attempt, stop);
        }
        if attempt.has_masked_input {
            return Ok(Some(Err(format!(
                "its input has {PLACEHOLDER} in place of a secret, since Temporal's history keeps none; pass that value in a file, or in the worker's environment"
            ))));
        }
        self.prepare_worker(id, exchange, None, observer)?;
        let result = performer.take(token, attempt, stop)?;
        if result.is_some() {
            self.publish_edits(id, exchange, (node, &format!("Run the node {node}")), &[])?;
        }
        Ok(result)
    }

    /// Returns when the run is over, or waits for an agent or a person. It outlasts a restart of the engine.
    pub(crate) fn follow(
        &self,
        memory: &Memory,
        log: &mut Log,
        observer: &dyn RunObserver,
    ) -> Result<()> {
        let (id, mut pause, mut is_waiting) = (&log.id.clone(), FIRST_POLL, false);
        let mut is_announced = false;
        let mut told = memory.events(id, 0)?.last().map_or(0, |(number, _)| *number);
        loop {
            match memory.catch_up(log).map_err(graphflow_error::Error::from) {
                Err(error) if error.kind() == ErrorKind::Unreachable => {
                    if !std::mem::replace(&mut is_waiting, true) {
                        observer.tell(&format!("{id} waits: {error:#}"));
                    }
                }
                caught_up => {
                    caught_up?;
                    is_waiting = false;
                    for (number, event) in memory.events(id, told)? {
                        (told, pause) = (number, FIRST_POLL);
                        news_of(&event).iter().for_each(|news| observer.tell(news));
                    }
                    let (over, total) = log.run.counts();
                    observer.count(over, total);
                    if !Dispatcher::of(&log.run).is_needed(&log.run) {
                        break;
                    }
                    if !std::mem::replace(&mut is_announced, true) {
                        observer.tell(&format!(
                            "{id} is on Temporal, and goes on without this command"
                        ));
                    }
                }
            }
            ensure!(
                !observer.is_cancelled(),
                "interrupted; {id} goes on, and `graphflow runs resume {id}` waits for it again"
            );
            std::thread::sleep(pause);
            pause = SLOWEST_POLL.min(pause * 3 / 2);
        }
        self.bring_all_edits(memory, id, &log.run)
    }
}
