//! Takes an agent's report, and checks a success before it counts.

use std::collections::BTreeSet;
use std::fmt;

use graphflow_error::{ErrorKind, Result};
use graphflow_host::Purpose;
use graphflow_learn::lessons::of_work;
use graphflow_learn_tasks::{Work, lessons};
use graphflow_monitor::{Monitor, notice};
use graphflow_plan::check::{Dismissal, Findings, PriorUse, RunContext, check};
use graphflow_plan::{Baseline, Placeholder, Step};
use graphflow_scheduler::{Error, Event, Milliseconds, Progress, Run, State};
use graphflow_secrets::{Syntax, mask};
use graphflow_snapshot::Snapshot;
use graphflow_state::{Lesson, Log, Memory, Observation};
use graphflow_text::shorten;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{RunOptions, Runs, storage};

pub(crate) const MAX_ERROR_CHARS: usize = 4_000;
const MAX_TITLE_CHARS: usize = 72;
pub(crate) const DISMISSAL_HINT: &str = "If a line is right as it is, give its `path:line` as `dismiss`, or answer `dismiss: path:line`.";
/// A lease is made to last this much longer than the checks can.
const CHECK_MARGIN: Milliseconds = 60_000;

#[derive(Debug, Default)]
pub struct Report {
    pub run: String,
    pub step: String,
    pub lease: String,
    pub success: bool,
    /// What went wrong, for the next try.
    pub error: Option<String>,
    /// What it gives to the nodes after it.
    pub output: Value,
    pub lessons: Vec<String>,
    /// For a program whose success says nothing: no change then counts as a failure.
    pub needs_change: bool,
    /// `path:line` or `path` of findings that are right as they are.
    pub dismiss: Vec<String>,
    /// Whether a refusal leaves the step with its agent, and costs no try.
    pub keeps_lease: bool,
}

/// An executor has no report of its own, so it dismisses in its answer.
pub(crate) fn dismissals_in(answer: &str) -> Vec<String> {
    answer
        .lines()
        .filter_map(|line| line.trim().strip_prefix("dismiss:"))
        .flat_map(|names| names.split(','))
        .map(|name| name.trim().to_owned())
        .collect()
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub accepted: bool,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    pub state: State,
    /// Whether the step is done.
    #[serde(skip)]
    pub is_done: bool,
    /// Whether the lease held the step, so that the report had any effect.
    #[serde(skip)]
    pub was_held: bool,
    /// Whether it was refused, and the step is still the agent's.
    #[serde(rename = "keepsLease", skip_serializing_if = "std::ops::Not::not")]
    pub keeps_lease: bool,
}

fn without_secrets(text: &str, limit: usize) -> String {
    shorten(mask(text, Syntax::Prose).trim(), limit)
}

/// Those that write files.
fn finished_steps(run: &Run) -> usize {
    run.nodes().filter(|(node, progress)| !node.writes.is_empty() && progress.is_settled()).count()
}

/// The files of a run's other steps.
struct OtherSteps {
    /// Whether a step of the same goal is still to be done.
    shares_goal: bool,
    /// What the accepted reports dismissed.
    dismissed: Vec<Dismissal>,
    begun: BTreeSet<String>,
    to_come: BTreeSet<String>,
}

impl OtherSteps {
    fn of(run: &Run, step: &str) -> OtherSteps {
        let files = |is_wanted: fn(&Progress) -> bool| {
            let others =
                run.nodes().filter(|(node, progress)| node.id != step && is_wanted(progress));
            others.flat_map(|(node, _)| node.writes.clone()).collect()
        };
        let goal = run.node(step).map(|(node, _)| Step::of(node).details.goal).unwrap_or_default();
        OtherSteps {
            shares_goal: !goal.is_empty()
                && run.nodes().any(|(node, progress)| {
                    node.id != step && !progress.is_settled() && node.metadata["goal"] == *goal
                }),
            dismissed: run
                .nodes()
                .filter(|(_, progress)| progress.is_done())
                .flat_map(|(_, progress)| {
                    Vec::deserialize(&progress.checks["dismissed"]).unwrap_or_default()
                })
                .collect(),
            begun: files(|progress| progress.was_claimed),
            to_come: files(|progress| !progress.is_settled()),
        }
    }
}

impl Runs {
    pub fn report(&self, report: &Report, monitor: &dyn Monitor) -> Result<Verdict> {
        lessons::check_lessons(&report.lessons)?;
        let id = &report.run;
        let find = || {
            let memory = self.memory_of(id)?;
            let run = memory.run(id)?;
            graphflow_error::Result::<_>::Ok((
                Step::of(run.node(report.step.trim())?.0),
                run,
                memory,
            ))
        };
        // Lessons come first: they hold whether or not the run, the step or the lease does.
        let (step, run, memory) = find().map_err(|error| {
            match report.lessons.is_empty()
                || self.learning.add_lessons(&report.lessons, &[], monitor).is_err()
            {
                true => error,
                false => error.context("the lessons are saved, as from no step"),
            }
        })?;
        let kept = lessons::keep(&memory, &report.lessons, Some([id, &step.id]), &step.writes)?;
        let work =
            self.record_work(&memory, id, &run, &step, &kept, monitor).unwrap_or_else(|error| {
                notice(format!("what step {} changed is not known: {error:#}", step.id));
                Work::default()
            });
        match self.settle(&memory, report, &work, monitor) {
            Err(error) if error.kind() == ErrorKind::Refused => Ok(Verdict {
                accepted: false,
                problems: vec![error.to_string()],
                warnings: Vec::new(),
                state: memory.run(&report.run)?.state(),
                is_done: false,
                was_held: false,
                keeps_lease: false,
            }),
            settled => settled,
        }
    }

    /// Finds what the step changed, and ties its lessons to that.
    fn record_work(
        &self,
        memory: &Memory,
        id: &str,
        run: &Run,
        step: &Step,
        kept: &[Lesson],
        monitor: &dyn Monitor,
    ) -> Result<Work> {
        let before: Option<Baseline> = memory.baseline(id, &storage::baseline_key(&step.id))?;
        let others = OtherSteps::of(run, &step.id);
        let others_begun = others.begun.iter().collect();
        self.host.with_current(Purpose::Inspection, monitor, |current| {
            let work = before
                .as_ref()
                .map(|before| Work::of(self.host.root(), current, step, before, &others_begun));
            let (work, snapshot) = (work.transpose()?.unwrap_or_default(), &current.snapshot);
            let mut nodes = step.subjects(snapshot);
            if !work.nodes.is_empty() {
                nodes.retain(|node| node.symbol().is_some());
                nodes.extend(work.nodes.iter().cloned());
            }
            let removed = step.removed(snapshot);
            let nodes = if removed.is_empty() { of_work(snapshot, nodes) } else { Vec::new() };
            lessons::tie(snapshot, memory, kept, &nodes, &removed)?;
            Ok(work)
        })
    }

    fn settle(
        &self,
        memory: &Memory,
        report: &Report,
        work: &Work,
        monitor: &dyn Monitor,
    ) -> Result<Verdict> {
        let (id, node, token) = (&report.run, report.step.trim().to_owned(), report.lease.clone());
        let per_command =
            1_000 * Milliseconds::from(self.host.config()?.run_policy.verify_timeout_seconds.get());
        let run = memory.change(id, |run, now| {
            let commands: usize =
                run.nodes().map(|(node, _)| Step::of(node).details.verify.len()).sum();
            let expires = now + CHECK_MARGIN + per_command * commands as Milliseconds;
            vec![Event::Renewed { node: node.clone(), token: token.clone(), expires }]
        })?;
        let step = Step::of(run.node(&node)?.0);
        let seen = memory.observe(id, &node, |seen| work.note(seen))?;
        let exchange = RunOptions::of(&run).exchange;
        let title = without_secrets(&step.title(), MAX_TITLE_CHARS);
        match self.publish_edits(id, exchange.as_ref(), (&node, &title), &step.writes) {
            // A conflict must not keep an agent from giving up.
            Err(error) if !report.success && error.kind() == ErrorKind::Refused => {}
            published => published?,
        }
        let seen = exchange.map(|_| seen);
        // Reports take turns, so that the last of several sees the others done and runs their tests.
        let turn = self.host.lock_file(id, "report")?;
        turn.lock()?;
        loop {
            if let Some(verdict) = self.judge(memory, report, &step, seen.as_ref(), monitor)? {
                return Ok(verdict);
            }
        }
    }

    /// `None` if a step was finished in another checkout meanwhile, which the checks must see.
    fn judge(
        &self,
        memory: &Memory,
        report: &Report,
        step: &Step,
        seen: Option<&Observation>,
        monitor: &dyn Monitor,
    ) -> Result<Option<Verdict>> {
        let (id, node, token) = (&report.run, &step.id, &report.lease);
        let (run, mut findings, mut verified) = (memory.run(id)?, Findings::default(), Vec::new());
        if report.success {
            self.bring_edits(id, &run)?;
            findings =
                self.findings(memory, id, step, &OtherSteps::of(&run, node), report, monitor)?;
            if !step.is_advisory()
                && let Some(verifier) = self
                    .verifier(memory, id, &RunOptions::of(&run), monitor)?
                    .filter(|_| findings.problems.is_empty())
            {
                verified = verifier.close(&run, step, &mut findings)?;
            }
        }
        let Findings { mut problems, mut warnings, dismissed, .. } = findings;
        if let Some(seen) = seen.filter(|_| !self.host.settings().is_disposable) {
            let kept = seen.changed.iter().filter(|path| !step.writes.contains(path));
            warnings.extend(
                kept.map(|path| format!("{path} is not in `writes`, so the workers do not get it")),
            );
        }
        if report.keeps_lease
            && !problems.is_empty()
            && run.leases().any(|(own, lease)| own.id == *node && lease.token == *token)
        {
            let expires = graphflow_state::now() + self.lease_length(None)?;
            let run = memory.change(id, |_, _| {
                vec![Event::Renewed { node: node.clone(), token: token.clone(), expires }]
            })?;
            return Ok(Some(Verdict {
                accepted: false,
                problems,
                warnings,
                state: run.state(),
                is_done: false,
                was_held: true,
                keeps_lease: true,
            }));
        }
        let passes = report.success && problems.is_empty();
        let said =
            report.error.iter().chain(report.lessons.iter().filter(|_| report.error.is_none()));
        let mut errors: Vec<String> =
            said.map(|text| without_secrets(text, MAX_ERROR_CHARS)).collect();
        errors.retain(|error| !error.is_empty() && !report.success);
        errors.extend(problems.iter().cloned());
        errors.extend(
            errors.is_empty().then(|| "an earlier try failed, and did not say why".to_owned()),
        );
        let mut checks = json!({ "warnings": warnings, "verified": verified });
        if !dismissed.is_empty() {
            checks["dismissed"] = json!(dismissed);
        }
        if let Some(seen) = seen {
            checks["seen"] = json!(seen);
        }
        let (mut log, mut logged) = (Log::new(id), None);
        memory.advance(&mut log, |now, _| {
            logged = match passes {
                true if finished_steps(now) != finished_steps(&run) => None,
                true => Some(now.finish(node, token, report.output.clone(), checks.clone())?),
                false => Some(now.fail(node, token, errors.clone())?),
            };
            Ok(Vec::from_iter(logged.clone()))
        })?;
        let is_done = match logged {
            None => return Ok(None),
            // Its output did not fit its schema.
            Some(Event::Failed { errors, .. }) if passes => {
                problems = errors;
                false
            }
            Some(_) => passes,
        };
        let state = log.run.state();
        if state.is_over() && seen.is_some() && is_done {
            self.bring_all_edits(memory, id, &log.run)?;
        }
        Ok(Some(Verdict {
            accepted: problems.is_empty(),
            problems,
            warnings,
            state,
            is_done,
            was_held: true,
            keeps_lease: false,
        }))
    }

    /// The placeholders in the project. A step may also write a file that is not indexed, such as `.env`.
    pub(crate) fn placeholders(&self, snapshot: &Snapshot, step: &Step) -> Vec<Placeholder> {
        let indexed = snapshot
            .catalog
            .files
            .iter()
            .map(|file| (&file.path, file.masking.placeholders.clone()));
        let others =
            step.writes.iter().filter(|path| snapshot.catalog.at(path).is_none()).filter_map(
                |path| {
                    let file = graphflow_files::resolve(self.host.root(), path.as_ref())
                        .filter(|file| self.host.holds(file))?;
                    Some((path, graphflow_index::placeholders_in(&file)))
                },
            );
        let each = |(path, lines): (&String, Vec<(u32, u32)>)| {
            Vec::from_iter(lines.into_iter().map(|(line, hash)| Placeholder {
                path: path.clone(),
                line,
                hash,
            }))
        };
        indexed.chain(others).flat_map(each).collect()
    }

    fn findings(
        &self,
        memory: &Memory,
        id: &str,
        step: &Step,
        others: &OtherSteps,
        report: &Report,
        monitor: &dyn Monitor,
    ) -> Result<Findings> {
        let (mut prior_uses, mut files) = (Vec::<PriorUse>::new(), Vec::new());
        let (accounting, dismiss) =
            (
                memory.baseline(id, &storage::accounting_key(step))?,
                Vec::from_iter(report.dismiss.iter().map(|name| {
                    self.host.relative(name.trim()).trim_start_matches("./").to_owned()
                })),
            );
        for path in others.begun.iter().chain(&step.writes).collect::<BTreeSet<_>>() {
            files.extend(memory.baseline(id, &storage::file_key(path))?);
            prior_uses.extend(
                memory.baseline::<Vec<_>>(id, &storage::prior_uses_key(path))?.unwrap_or_default(),
            );
        }
        let before: Option<Baseline> = memory.baseline(id, &storage::baseline_key(&step.id))?;
        let around = RunContext {
            prior_uses: &prior_uses,
            others_begun: others.begun.iter().collect(),
            others_to_come: others.to_come.iter().collect(),
            closes_goal: !others.shares_goal,
            files: &files,
            accounting: accounting.as_ref(),
            dismiss: &dismiss,
            dismissed: &others.dismissed,
        };
        let mut findings =
            self.planner.with_project(Purpose::Inspection, monitor, |project| match &before {
                Some(before) => {
                    let mut findings = check(project.snapshot, step, before, &around)?;
                    let now = self.placeholders(project.snapshot, step);
                    findings.problems.extend(before.pasted_placeholders(
                        now,
                        step,
                        &around.others_begun,
                    ));
                    Ok(findings)
                }
                None => Err(Error::Refused(format!(
                    "the run has ended, or step {} was never handed over",
                    step.id
                ))
                .into()),
            })?;
        if findings.can_be_dismissed() {
            findings.problems.push(DISMISSAL_HINT.to_owned());
        } else if findings.problems.is_empty() && !findings.dismissed.is_empty() {
            findings.warnings.push(format!("dismissed: {}", dismiss.join(", ")));
        }
        if report.needs_change && !findings.has_changed {
            findings.problems.append(&mut findings.warnings);
        }
        if step.is_advisory() {
            findings.warnings.clear();
        }
        Ok(findings)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let outcome = match (self.is_done, self.accepted) {
            (true, _) => "Accepted.",
            (false, true) => "Noted as failed.",
            (false, false) => "Refused:",
        };
        write!(out, "{outcome}")?;
        self.problems.iter().try_for_each(|problem| write!(out, "\n- {problem}"))?;
        self.warnings.iter().try_for_each(|warning| write!(out, "\nWarning: {warning}"))
    }
}
