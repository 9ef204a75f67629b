//! Forms skills: files that goals with a word in common keep needing, and skills that keep
//! following one another.

use std::collections::{BTreeMap, BTreeSet};

use graphflow_state::Skill;
use graphflow_text::{content_hash, terms, words};

use super::goals::Goal;
use super::{Evidence, Policy, WINDOW, is_for};

/// A file belongs to a skill if this share of the successes changed it.
const USUAL: f64 = 0.6;
/// One file is a place, which ranking learns. Many are a sweep.
const FILES: std::ops::RangeInclusive<usize> = 2..=10;
const MAX_NAME_WORDS: usize = 5;

fn id_of(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let text: String = parts.into_iter().map(|part| format!("{}\n", part.as_ref())).collect();
    format!("skill-{:08x}", content_hash(text.as_bytes()) as u32)
}

/// The terms that lead to a set of files, and the goals that show it.
type Pattern<'h> = (BTreeSet<&'h str>, BTreeSet<usize>);

pub(super) fn simple(evidence: &Evidence, policy: &Policy) -> Vec<Skill> {
    let mut habits: BTreeMap<(&str, BTreeSet<&String>), Pattern> = BTreeMap::new();
    for (&(kind, term), all) in &evidence.by_term {
        let latest = all.iter().rev().take(WINDOW).copied();
        let successes: Vec<usize> = latest.filter(|&at| evidence.goals[at].has_succeeded).collect();
        if let Some((files, followers)) = usual_files(evidence.goals, &successes, policy) {
            let (terms, goals) = habits.entry((kind, files)).or_default();
            terms.insert(term);
            goals.extend(followers);
        }
    }
    let skill = |((kind, files), (terms, goals)): ((&str, BTreeSet<&String>), Pattern)| {
        let goals: Vec<&Goal> = goals.into_iter().map(|at| &evidence.goals[at]).collect();
        Skill {
            id: id_of([kind].into_iter().chain(files.iter().map(|file| file.as_str()))),
            name: name(goals[goals.len() - 1].text, &terms),
            kind: kind.to_owned(),
            terms: terms.into_iter().map(str::to_owned).collect(),
            files: in_usual_order(files, &goals),
            ..Skill::default()
        }
    };
    habits.into_iter().map(skill).collect()
}

/// The most files that enough of `successes` all changed, and those goals.
fn usual_files<'g>(
    goals: &'g [Goal],
    successes: &[usize],
    policy: &Policy,
) -> Option<(BTreeSet<&'g String>, Vec<usize>)> {
    let least = policy
        .min_co_occur
        .max(policy.min_success)
        .max((USUAL * successes.len() as f64).ceil() as usize);
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    successes
        .iter()
        .flat_map(|&at| &goals[at].files)
        .for_each(|file| *counts.entry(file).or_default() += 1);
    let mut files: Vec<&String> =
        counts.keys().copied().filter(|file| counts[file] >= least).collect();
    files.sort_by_key(|file| std::cmp::Reverse(counts[file]));
    while FILES.contains(&files.len()) {
        let has_all = |at: &usize| files.iter().all(|file| goals[*at].files.contains(file));
        let followers: Vec<usize> = successes.iter().copied().filter(has_all).collect();
        if followers.len() >= least {
            return Some((files.into_iter().collect(), followers));
        }
        files.pop();
    }
    None
}

fn in_usual_order(files: BTreeSet<&String>, goals: &[&Goal]) -> Vec<String> {
    let mut ordered: Vec<String> = files.iter().map(|&file| file.clone()).collect();
    let place = |goal: &Goal, file: &String| {
        goal.files.iter().filter(|other| files.contains(other)).position(|other| other == file)
    };
    ordered.sort_by_cached_key(|file| {
        goals.iter().filter_map(|goal| place(goal, file)).sum::<usize>()
    });
    ordered
}

/// The goal's verb, and its words that recur.
fn name(goal: &str, recurring: &BTreeSet<&str>) -> String {
    let mut name: Vec<String> = Vec::new();
    for (at, word) in words(goal).into_iter().enumerate() {
        let recurs = terms(&word).iter().any(|term| recurring.contains(term.as_str()));
        name.extend(
            ((at == 0 || recurs) && !name.contains(&word) && name.len() < MAX_NAME_WORDS)
                .then_some(word),
        );
    }
    name.join(" ")
}

/// Two skills, or three, whose goals succeed one after another in the same runs.
pub(super) fn combined(evidence: &Evidence, skills: &[Skill], policy: &Policy) -> Vec<Skill> {
    let mut chains: BTreeMap<Vec<usize>, usize> = BTreeMap::new();
    for run in evidence
        .goals
        .chunk_by(|a, b| a.episode.number == b.episode.number)
        .filter(|run| run.len() > 1)
    {
        let used = run.iter().filter(|goal| goal.has_succeeded).filter_map(|goal| {
            skills.iter().position(|skill| {
                is_for(skill, &goal.kind, &goal.terms)
                    && skill.files.iter().all(|file| goal.files.contains(file))
            })
        });
        let mut seen = BTreeSet::new();
        let used: Vec<usize> = used.filter(|at| seen.insert(*at)).collect();
        let triples = used.windows(3).filter(|_| policy.combines_three);
        used.windows(2)
            .chain(triples)
            .for_each(|chain| *chains.entry(chain.to_vec()).or_default() += 1);
    }
    let is_within_longer = |chain: &[usize], count: usize| {
        chains.iter().any(|(other, &runs)| {
            other.len() > 2 && runs == count && other.windows(2).any(|part| part == chain)
        })
    };
    let recurring = chains
        .iter()
        .filter(|&(chain, &count)| count >= policy.min_co_occur && !is_within_longer(chain, count));
    let skill = |chain: &Vec<usize>| {
        let (parts, mut seen) = (chain.iter().map(|&at| &skills[at]), BTreeSet::new());
        Skill {
            id: id_of(parts.clone().map(|part| &part.id)),
            name: Vec::from_iter(parts.clone().map(|part| part.name.as_str())).join(", then "),
            files: parts
                .clone()
                .flat_map(|part| &part.files)
                .filter(|file| seen.insert(*file))
                .cloned()
                .collect(),
            parts: parts.map(|part| part.id.clone()).collect(),
            ..skills[chain[0]].clone()
        }
    };
    recurring.map(|(chain, _)| skill(chain)).collect()
}
