//! Reflects on the episodes. Each part is one short transaction, and none depends on how often it
//! has run, so it can be killed, repeated or run beside a server.

use std::fmt;
use std::path::{Path, PathBuf};

use graphflow_config::{Cadence, Config};
use graphflow_error::{Context, Result, ensure};
use graphflow_host::{Current, Purpose};
use graphflow_learn::gate::{self, Decision, Verdict};
use graphflow_learn::{MAX_EPISODES, cache, lessons, skills};
use graphflow_monitor::Monitor;
use graphflow_scheduler::Milliseconds;
use graphflow_snapshot::Snapshot;
use graphflow_state::{Episode, Lesson, Memory, Outcome, Tuning, now};
use graphflow_text::counted;
use serde::Serialize;
use serde_json::json;

use crate::Learning;
use crate::episodes::{ABANDONED_AFTER, EpisodeWithLessons};

/// Less an hour, so that a job at a fixed time is never a moment early.
const WEEK: Milliseconds = (7 * 24 - 1) * 60 * 60 * 1_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reflection {
    /// The episodes.
    events: usize,
    pass_rate: f64,
    /// Of the context that an episode's steps were given.
    avg_tokens: usize,
    #[serde(flatten)]
    verdict: Verdict,
    lessons: usize,
    merged_lessons: usize,
    skills: usize,
    retired_skills: usize,
    dataset: PathBuf,
    events_path: PathBuf,
    summary_path: PathBuf,
}

impl Learning {
    /// With `retrain`, the ranking may change whatever the cadence, and after an undo.
    pub fn learn_nightly(&self, retrain: bool, monitor: &dyn Monitor) -> Result<Reflection> {
        let (config, memory) = (self.host.config()?, self.host.memory()?);
        ensure!(
            !self.host.location(&config)?.is_in_memory,
            "the `memory` transport keeps no runs to learn from; use `sqlite`"
        );
        let ([dataset, events_path, summary_path], turn) =
            (self.export_paths(&config)?, self.host.lock_file("learn", "nightly")?);
        let evolution = config.learning_policy.skill_evolution.with_environment()?;
        turn.lock()?;
        self.host.with_current(Purpose::Inspection, monitor, |_| Ok(()))?;
        self.read_history()?;
        memory.record_missing_episodes(ABANDONED_AFTER)?;
        let episodes = memory.episodes(i64::MAX, MAX_EPISODES)?;
        let (verdict, merged_lessons) = self.host.with_current(
            Purpose::Run,
            monitor,
            |current @ Current { snapshot, learned, .. }| {
                let Some(learned) = learned else {
                    let reason = "learningPolicy.enableFlywheel is false".to_owned();
                    return Ok((
                        Verdict { canary: Decision::Skipped, reason, ranking: memory.tuning()? },
                        0,
                    ));
                };
                follow_lessons(snapshot, &memory, memory.lessons()?)?;
                if evolution.enabled && config.skill_policy.enable_skill_flywheel {
                    let policy = skills::Policy {
                        min_success: evolution.min_success.get(),
                        min_co_occur: evolution.min_co_occur.get(),
                        combines_three: evolution.enable_triple_fusion,
                    };
                    let present = |path: &str| learned.history.present_path(snapshot, path);
                    memory.replace_skills(&skills::reflect(
                        snapshot,
                        &episodes,
                        &memory.skills(true)?,
                        &policy,
                        &skills::Reader {
                            present_path: &present,
                            kind_of: &|task| graphflow_plan::kind_of(task).to_string(),
                        },
                    ))?;
                }
                let verdict = train(current, &memory, &episodes, retrain)?;
                if verdict.ranking.episodes > 0.0 {
                    learned.experience(snapshot, &memory, verdict.ranking)?;
                }
                Ok((verdict, merge_lessons(&memory)?))
            },
        )?;
        if let Some(model) =
            evolution.model.as_ref().filter(|_| config.learning_policy.enable_flywheel)
        {
            self.models.describe_skills(&config, model, &memory, monitor);
        }
        let (skills, count) = (memory.skills(true)?, episodes.len());
        let passed =
            episodes.iter().filter(|episode| episode.outcome == Outcome::Completed).count();
        let reflection = Reflection {
            events: count,
            pass_rate: passed as f64 / count.max(1) as f64,
            avg_tokens: episodes.iter().map(tokens).sum::<usize>() / count.max(1),
            verdict,
            lessons: memory.lessons()?.iter().filter(|lesson| lesson.is_listed()).count(),
            merged_lessons,
            skills: skills.iter().filter(|skill| skill.retired.is_none()).count(),
            retired_skills: skills.iter().filter(|skill| skill.retired.is_some()).count(),
            dataset,
            events_path,
            summary_path,
        };
        export(&memory, episodes, &reflection)?;
        Ok(reflection)
    }

    /// Goes back to the ranking before the last adopted change, and returns it.
    pub fn undo_ranking(&self) -> Result<Tuning> {
        const NOTHING: &str =
            "no learned change to the ranking is in use, so there is none to undo";
        let (memory, turn) = (
            self.host.existing_memory()?.context(NOTHING)?,
            self.host.lock_file("learn", "nightly")?,
        );
        turn.lock()?;
        ensure!(memory.undo_tuning()?, NOTHING);
        Ok(memory.tuning()?)
    }

    fn export_paths(&self, config: &Config) -> Result<[PathBuf; 3]> {
        let (policy, location) = (&config.learning_policy, self.host.location(config)?);
        let mut paths = location.learning_exports();
        for (path, named) in
            paths.iter_mut().zip([&policy.export_path, &policy.events_path, &policy.summary_path])
        {
            if !named.is_empty() {
                *path = graphflow_files::resolve(self.host.root(), Path::new(named))
                    .with_context(|| format!("cannot write {named}; choose another file"))?;
            }
        }
        Ok(paths)
    }
}

fn tokens(episode: &Episode) -> usize {
    episode.steps.iter().map(|step| step.seen.tokens).sum()
}

/// One that is edited meanwhile is left as it is.
pub(crate) fn follow_lessons(snapshot: &Snapshot, memory: &Memory, all: Vec<Lesson>) -> Result<()> {
    let mut moved = Vec::new();
    for lesson in all {
        let about = lesson
            .about
            .iter()
            .map(|subject| lessons::follow(snapshot, subject))
            .collect::<Result<Vec<_>, _>>()?;
        moved.extend((about != lesson.about).then_some((lesson, about)));
    }
    memory.atomically(|| {
        for (lesson, about) in moved {
            if memory.lesson(&lesson.id)?.as_ref() == Some(&lesson) {
                memory.keep_lessons(&[Lesson { about, ..lesson }])?;
            }
        }
        Ok(())
    })
}

fn merge_lessons(memory: &Memory) -> Result<usize> {
    memory.atomically(|| {
        let changed = lessons::merged(&memory.lessons()?);
        memory.keep_lessons(&changed)?;
        Ok(changed.iter().filter(|lesson| !lesson.is_listed()).count())
    })
}

fn train(
    Current { snapshot, config, .. }: &Current,
    memory: &Memory,
    episodes: &[Episode],
    retrain: bool,
) -> Result<Verdict> {
    let (policy, ranking) = (&config.learning_policy, memory.tuning()?);
    let reason = match memory.last_adoption()?.filter(|_| !retrain) {
        Some(last) if last.is_undone => "the last change was undone; --retrain allows another",
        Some(last) if policy.training_cadence == Cadence::Weekly && now() < last.time + WEEK => {
            "the last change is less than a week old"
        }
        _ => {
            let verdict = gate::evaluate(snapshot, episodes, ranking, policy.canary_ratio);
            if verdict.canary == Decision::Adopted {
                memory.adopt(&verdict.ranking)?;
            }
            return Ok(verdict);
        }
    };
    Ok(Verdict { canary: Decision::Skipped, reason: reason.to_owned(), ranking })
}

fn export(memory: &Memory, episodes: Vec<Episode>, reflection: &Reflection) -> Result<()> {
    let (mut dataset, mut events) = (String::new(), String::new());
    for episode in episodes {
        let Episode { run_id, time, outcome, steps, .. } = &episode;
        let failures: u32 = steps.iter().map(|step| step.failures).sum();
        let event = json!({ "runId": run_id, "time": time, "outcome": outcome, "failures": failures, "tokens": tokens(&episode) });
        events += &format!("{event}\n");
        dataset += &(serde_json::to_string(&EpisodeWithLessons::of(memory, episode)?)? + "\n");
    }
    let summary = serde_json::to_string_pretty(reflection)? + "\n";
    for (path, text) in [
        (&reflection.dataset, dataset),
        (&reflection.events_path, events),
        (&reflection.summary_path, summary),
    ] {
        std::fs::create_dir_all(path.parent().unwrap_or(path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        cache::replace(path, text.as_bytes())?;
    }
    Ok(())
}

impl fmt::Display for Reflection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (rate, Verdict { canary, reason, .. }) = (100.0 * self.pass_rate, &self.verdict);
        writeln!(
            out,
            "{}: {rate:.0}% completed, with a mean of {} tokens of context.",
            counted(self.events, "episode"),
            self.avg_tokens
        )?;
        writeln!(
            out,
            "{}, after merging {}.",
            counted(self.lessons, "lesson"),
            self.merged_lessons
        )?;
        writeln!(out, "{}, and {} retired.", counted(self.skills, "skill"), self.retired_skills)?;
        writeln!(out, "Ranking: {canary}; {reason}.")?;
        write!(out, "Dataset: {}\nSummary: {}", self.dataset.display(), self.summary_path.display())
    }
}
