//! One try of one node, from its start to its report. Every engine has it done here.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use graphflow_error::{ErrorKind, Result};
use graphflow_scheduler::{Action, Assignment, Event};
use serde_json::Value;

use crate::dispatcher::{Attempt, Dispatcher, explain};
use crate::engine::RunObserver;
use crate::reports::{Report, dismissals_in};
use crate::work::agents::Executor;
use crate::work::{SharedResources, Worker};
use crate::{RunOptions, Runs};

/// `None` if it has logged its own result, or has none. An error means that the run cannot go on here.
pub(crate) type Ending = Result<Option<Result<Value, String>>>;

pub(crate) struct Performer<'p> {
    runs: &'p Runs,
    id: &'p str,
    observer: &'p dyn RunObserver,
    resources: SharedResources,
}

impl<'p> Performer<'p> {
    pub fn new(runs: &'p Runs, id: &'p str, observer: &'p dyn RunObserver) -> Self {
        Performer { runs, id, observer, resources: SharedResources::default() }
    }

    pub fn take(&self, token: &str, attempt: &Attempt, stop: &AtomicBool) -> Ending {
        let node = &attempt.work.node;
        let must_stop = || stop.load(Ordering::Relaxed) || self.observer.is_cancelled();
        let remark = |event: Event| {
            match &event {
                Event::Streamed { text, .. } => self.observer.stream(node, text),
                Event::Called { tool, arguments, .. } => {
                    self.observer.tell(&format!("[{node}] {tool} {arguments}"))
                }
                Event::Warned { text, .. } => {
                    self.observer.tell(&format!("[{node}] warning: {text}"))
                }
                _ => {}
            }
            _ = self
                .runs
                .host
                .memory()
                .and_then(|memory| Ok(memory.remark(self.id, &event)?))
                .inspect_err(|error| tracing::warn!("{error:#}"));
        };
        let worker = Worker {
            runs: self.runs,
            attempt,
            resources: &self.resources,
            started: Instant::now(),
            must_stop: &must_stop,
            remark: &remark,
        };
        if let Action::Task(task) = &attempt.work.action {
            return self.carry_out(&worker, task, token);
        }
        let result = worker.use_tool().map_err(|error| explain(&error));
        // What has finished must not run again, though the runner is told to stop.
        let result = Some(result).filter(|result| result.is_ok() || !must_stop());
        let news = result.as_ref().map_or("stopped", |result| {
            result
                .as_ref()
                .map_or_else(|error| error.lines().next().unwrap_or_default(), |_| "done")
        });
        let whose = if token == Dispatcher::HOOK { "its hook, " } else { "" };
        self.observer.tell(&format!(
            "[{node}] {whose}after {:.1} s: {news}",
            worker.started.elapsed().as_secs_f32()
        ));
        Ok(result)
    }

    fn carry_out(&self, worker: &Worker, task: &Assignment, token: &str) -> Ending {
        let (runs, id, memory) = (self.runs, &task.node.id, self.runs.host.memory()?);
        let run = memory.run(self.id)?;
        let step = match runs.describe_task(&memory, self.id, &run, task, self.observer) {
            Err(error) if error.kind() == ErrorKind::Usage => {
                return Ok(Some(Err(explain(&error))));
            }
            step => step?,
        };
        self.observer.tell(&format!("[{id}] started: {}", step.title));
        let answer =
            match if step.is_applied { Ok(String::new()) } else { worker.do_task(task, &step) } {
                Err(_) if (worker.must_stop)() => {
                    self.observer.tell(&format!("[{id}] stopped"));
                    return Ok(None);
                }
                // Every try would fail alike, so none is spent.
                Err(error) if error.kind() == ErrorKind::CannotStart => return Err(error),
                answer => answer,
            };
        let report = Report {
            run: self.id.to_owned(),
            step: id.clone(),
            lease: token.to_owned(),
            success: answer.is_ok(),
            error: answer.as_ref().err().map(explain),
            dismiss: answer.as_deref().map(dismissals_in).unwrap_or_default(),
            keeps_lease: false,
            output: answer.ok().filter(|_| RunOptions::of(&run).is_workflow).into(),
            lessons: Vec::new(),
            needs_change: Executor::hides_failure(&worker.attempt.executor, task),
        };
        let verdict = runs.report(&report, self.observer)?;
        let cause = report.error.iter().flat_map(|error| error.lines().next()).collect::<String>();
        self.observer.tell(
            format!("[{id}] after {} s: {verdict} {cause}", worker.started.elapsed().as_secs())
                .trim_end(),
        );
        // A report that was not logged must not leave the lease in place.
        Ok((!verdict.was_held).then(|| Err(verdict.problems.join("\n"))))
    }
}
