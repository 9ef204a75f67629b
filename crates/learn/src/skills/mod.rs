//! Skills are made anew from the episodes each time, so reflecting twice changes nothing.

mod form;
mod goals;

use std::collections::{BTreeMap, BTreeSet};

use graphflow_snapshot::Snapshot;
use graphflow_state::{Episode, Skill, Use};

use goals::Goal;

/// Only this many of the latest goals count, so that a skill can change.
const WINDOW: usize = 20;
/// What a use weighs beside the one after it.
const FADE: f64 = 0.9;
const MIN_SCORE: f64 = 0.4;
const MAX_MISSES_IN_A_ROW: usize = 3;
const SHOWN_EVIDENCE: usize = 5;
/// Of the active, and of the retired.
const MAX_SKILLS: usize = 200;

pub struct Policy {
    pub min_success: usize,
    pub min_co_occur: usize,
    pub combines_three: bool,
}

/// What only the caller knows.
pub struct Reader<'r> {
    pub present_path: &'r dyn Fn(&str) -> String,
    pub kind_of: &'r dyn Fn(&str) -> String,
}

struct Evidence<'e> {
    /// Oldest first.
    goals: &'e [Goal<'e>],
    /// Their positions, by kind and term.
    by_term: BTreeMap<(&'e str, &'e str), Vec<usize>>,
}

/// Best first, and the retired last.
pub fn reflect(
    snapshot: &Snapshot,
    episodes: &[Episode],
    earlier: &[Skill],
    policy: &Policy,
    reader: &Reader,
) -> Vec<Skill> {
    let goals: Vec<Goal> = episodes.iter().flat_map(|episode| goals::of(episode, reader)).collect();
    let mut evidence = Evidence { goals: &goals, by_term: BTreeMap::new() };
    for (at, goal) in goals.iter().enumerate() {
        goal.terms
            .iter()
            .for_each(|term| evidence.by_term.entry((&goal.kind, term)).or_default().push(at));
    }
    let judge = |skills: Vec<Skill>| -> Vec<Skill> {
        let mut judged: Vec<Skill> =
            skills.into_iter().map(|skill| judged(snapshot, &evidence, skill)).collect();
        judged.retain(|skill| skill.retired.is_none());
        judged.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.id.cmp(&b.id)));
        judged.truncate(MAX_SKILLS);
        judged
    };
    let simple = judge(form::simple(&evidence, policy));
    let mut skills = judge([form::combined(&evidence, &simple, policy), simple].concat());
    for skill in &mut skills {
        skill.description =
            earlier.iter().find(|old| old.id == skill.id).and_then(|old| old.description.clone());
    }
    skills.extend(earlier.iter().filter(|old| old.imported).cloned());
    let dropped = earlier.iter().filter(|old| skills.iter().all(|skill| skill.id != old.id));
    let mut retired: Vec<Skill> = dropped
        .map(|old| {
            let judged = judged(snapshot, &evidence, old.clone());
            let heir = skills
                .iter()
                .find(|skill| skill.parts.is_empty() && is_for(skill, &old.kind, &old.terms));
            let reason = heir.map_or("it no longer recurs".to_owned(), |heir| {
                format!("{} took its place", heir.id)
            });
            Skill {
                retired: old.retired.clone().or(judged.retired.clone()).or(Some(reason)),
                ..judged
            }
        })
        .collect();
    retired.sort_by(|a, b| b.updated_at.cmp(&a.updated_at).then(a.id.cmp(&b.id)));
    skills.extend(retired.into_iter().take(MAX_SKILLS));
    skills
}

fn is_for(skill: &Skill, kind: &str, terms: &[String]) -> bool {
    skill.kind == kind && skill.terms.iter().any(|term| terms.contains(term))
}

/// The first of its files, or of its new files' folders, that the project lacks.
fn missing<'s>(snapshot: &Snapshot, skill: &'s Skill) -> Option<&'s str> {
    let places = skill.files.iter().map(|file| file.split('*').next().unwrap_or_default());
    places.into_iter().find(|place| snapshot.catalog.under(place).is_empty())
}

/// The skill with its record on the latest goals that it is for.
fn judged(snapshot: &Snapshot, evidence: &Evidence, skill: Skill) -> Skill {
    let all = skill.terms.iter().filter_map(|term| evidence.by_term.get(&(&*skill.kind, &**term)));
    let latest: BTreeSet<usize> =
        all.flat_map(|goals| goals.iter().rev().take(WINDOW)).copied().collect();
    let outcome = |goal: &Goal| {
        let changed = if skill.parts.is_empty() { &goal.files } else { &goal.run_files };
        match (goal.has_succeeded, skill.files.iter().all(|file| changed.contains(file))) {
            (true, true) => Use::Pass,
            (true, false) => Use::Bypassed,
            (false, _) => Use::Fail,
        }
    };
    let goals = latest.into_iter().rev().take(WINDOW).map(|at| &evidence.goals[at]);
    let uses: Vec<(&Goal, Use)> = goals.map(|goal| (goal, outcome(goal))).collect();
    // It starts from one pass and one miss, so that two runs are no proof.
    let (mut passed, mut total) = (1.0, 2.0);
    for (age, (_, outcome)) in (0..).zip(&uses) {
        passed += f64::from(*outcome == Use::Pass) * FADE.powi(age);
        total += FADE.powi(age);
    }
    let misses = uses.iter().take_while(|(_, outcome)| *outcome != Use::Pass).count();
    let retired = match missing(snapshot, &skill) {
        Some(place) => Some(format!("{place} is gone")),
        None if misses >= MAX_MISSES_IN_A_ROW => {
            Some(format!("its last {misses} goals failed or did without it"))
        }
        None => (passed / total < MIN_SCORE).then(|| "it seldom works".to_owned()),
    };
    let shown =
        uses.iter().take(SHOWN_EVIDENCE).map(|&(goal, outcome)| graphflow_state::Evidence {
            run_id: goal.episode.run_id.clone(),
            task: goal.text.to_owned(),
            outcome,
        });
    Skill {
        score: (1_000.0 * passed / total).round() / 1_000.0,
        uses: uses.len(),
        successes: uses.iter().filter(|(_, outcome)| *outcome == Use::Pass).count(),
        last_outcome: uses.first().map_or(skill.last_outcome, |(_, outcome)| *outcome),
        updated_at: uses.first().map_or(skill.updated_at, |(goal, _)| goal.episode.time),
        evidence: shown.collect(),
        retired,
        ..skill
    }
}

/// Those of `skills` that are for a goal, the closest and best first.
pub fn for_goal<'s>(
    snapshot: &Snapshot,
    skills: &'s [Skill],
    kind: &str,
    text: &str,
) -> Vec<&'s Skill> {
    let terms = goals::terms_of(text);
    let mut found: Vec<&Skill> = skills
        .iter()
        .filter(|skill| is_for(skill, kind, &terms) && missing(snapshot, skill).is_none())
        .collect();
    let merit = |skill: &Skill| {
        skill.score * skill.terms.iter().filter(|term| terms.contains(term)).count() as f64
    };
    found.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    found
}
