//! Past changes, commits or episodes, indexed by what was said of them and by the files that they wrote.

use std::collections::BTreeMap;

use graphflow_search::is_stop_word;
use graphflow_snapshot::learned::CoChange;
use graphflow_store::Catalog;
use graphflow_text::TermHash;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const MAX_TERMS: usize = 48;
const MAX_READ_BYTES: usize = 4_000;
/// What a term of the body counts beside one of the first line, and what a usual message adds up to.
const BODY_WEIGHT: f64 = 0.3;
const USUAL_LENGTH: f64 = 10.0;
/// Among few changes, a term that all of them have may still be a rare one.
const UNSEEN_CHANGES: usize = 10;
/// A change this many changes old counts half.
const HALF_LIFE: f64 = 1_000.0;
/// How many of the most similar changes vote, and how steeply a vote falls with likeness.
const VOTERS: usize = 20;
const SHARPNESS: i32 = 3;
/// A file's co-changes come from this many of its latest changes, and were in this many and this share.
const COMPANION_WINDOW: usize = 30;
const MIN_TOGETHER: usize = 2;
const MIN_COMPANION_SHARE: f64 = 0.25;
const MAX_COMPANION_SEEDS: usize = 200;

/// Distinct terms, each with whether it is in the first line.
pub type TaskTerms = Vec<(TermHash, bool)>;

pub(crate) struct Change {
    pub said: TaskTerms,
    pub files: Vec<String>,
}

/// Changes are numbered from the oldest. It is flat, so that loading it costs next to nothing.
#[derive(Default, Serialize, Deserialize)]
pub struct Changes {
    /// Both in order.
    paths: Vec<String>,
    terms: Vec<TermHash>,
    /// For each term, twice the number of each change that has it, plus 1 for its first line.
    holders: Lists,
    files_of_change: Lists,
    changes_of_file: Lists,
    lengths: Vec<f32>,
}

#[derive(Default, Serialize, Deserialize)]
struct Lists {
    ends: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    fn of(lists: impl IntoIterator<Item = Vec<u32>>) -> Lists {
        let mut all = Lists::default();
        for list in lists {
            all.items.extend(list);
            all.ends.push(all.items.len() as u32);
        }
        all
    }

    fn get(&self, at: usize) -> &[u32] {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.items[start as usize..self.ends[at] as usize]
    }

    fn has(&self, count: usize, items_below: usize) -> bool {
        self.ends.len() == count
            && self.ends.is_sorted()
            && self.ends.last().is_none_or(|&end| end as usize == self.items.len())
            && self.items.iter().all(|&item| (item as usize) < items_below)
    }
}

/// The terms of a message or a task, without those of trailers such as `Signed-off-by:`.
pub fn task_terms(text: &str) -> TaskTerms {
    let is_trailer = |line: &str| {
        line.split_once(": ").is_some_and(|(key, _)| key.contains('-') && !key.contains(' '))
    };
    let mut said = TaskTerms::new();
    for (at, line) in text[..text.floor_char_boundary(MAX_READ_BYTES)].trim().lines().enumerate() {
        if said.len() < MAX_TERMS && (at == 0 || !is_trailer(line)) {
            for term in graphflow_text::terms(line)
                .iter()
                .filter(|term| !is_stop_word(term))
                .map(|term| TermHash::of(term))
            {
                let is_new = said.len() < MAX_TERMS && said.iter().all(|(known, _)| *known != term);
                said.extend(is_new.then_some((term, at == 0)));
            }
        }
    }
    said
}

fn weight(is_in_title: bool) -> f64 {
    if is_in_title { 1.0 } else { BODY_WEIGHT }
}

impl Changes {
    /// `changes` are oldest first.
    pub(crate) fn of(changes: &[Change]) -> Changes {
        let (mut holders, mut writers) =
            (BTreeMap::<TermHash, Vec<u32>>::new(), BTreeMap::<&String, Vec<u32>>::new());
        for (number, change) in (0..).zip(changes) {
            change.said.iter().for_each(|&(term, is_in_title)| {
                holders.entry(term).or_default().push(2 * number + u32::from(is_in_title))
            });
            change.files.iter().for_each(|path| writers.entry(path).or_default().push(number));
        }
        writers.values_mut().for_each(Vec::dedup);
        let mut files_of_change = vec![Vec::new(); changes.len()];
        for (file, numbers) in (0..).zip(writers.values()) {
            numbers.iter().for_each(|&number| files_of_change[number as usize].push(file));
        }
        Changes {
            paths: writers.keys().map(|&path| path.clone()).collect(),
            terms: holders.keys().copied().collect(),
            holders: Lists::of(holders.into_values()),
            files_of_change: Lists::of(files_of_change),
            changes_of_file: Lists::of(writers.into_values()),
            lengths: changes
                .iter()
                .map(|change| change.said.iter().map(|term| weight(term.1) as f32).sum())
                .collect(),
        }
    }

    /// Whether it can be used, having come from a file.
    pub fn is_sound(&self) -> bool {
        let (changes, files) = (self.lengths.len(), self.paths.len());
        self.holders.has(self.terms.len(), 2 * changes)
            && self.files_of_change.has(changes, files)
            && self.changes_of_file.has(files, changes)
    }

    fn file(&self, path: &str) -> Option<usize> {
        self.paths.binary_search_by(|own| own.as_str().cmp(path)).ok()
    }

    /// The files of the changes that are most like `said`, among the first `before`. One that a
    /// single, close change wrote gets about 1, and more if several did.
    pub fn votes(&self, said: &TaskTerms, before: usize) -> Vec<(&str, f64)> {
        let count = before.min(self.lengths.len());
        let (mut likeness, mut whole) = (vec![0.0; count], 0.0);
        for &(term, is_in_title) in said {
            let all = self.terms.binary_search(&term).map_or(&[][..], |at| self.holders.get(at));
            let holders = all.iter().take_while(|&&holder| (holder as usize) < 2 * count);
            let worth = weight(is_in_title)
                * ((count + UNSEEN_CHANGES) as f64 / (holders.clone().count() as f64 + 0.5)).ln();
            holders.for_each(|&holder| {
                likeness[holder as usize / 2] += worth * weight(holder % 2 == 1)
            });
            whole += worth;
        }
        let scored = likeness.iter().enumerate().filter(|(_, shared)| **shared > 0.0).map(
            |(number, shared)| {
                let length = f64::from(self.lengths[number]) / USUAL_LENGTH;
                (shared / (1.0 + length) / (1.0 + (count - number) as f64 / HALF_LIFE), number)
            },
        );
        let (mut voters, order) = (Vec::from_iter(scored), |a: &(f64, usize), b: &(f64, usize)| {
            b.0.total_cmp(&a.0).then(b.1.cmp(&a.1))
        });
        if voters.len() > VOTERS {
            voters.select_nth_unstable_by(VOTERS, order);
            voters.truncate(VOTERS);
        }
        voters.sort_by(order);
        let (mut votes, mut total, mut closest) = (BTreeMap::<u32, f64>::new(), 0.0, 0.0_f64);
        for &(score, number) in &voters {
            let (vote, files) =
                ((score / voters[0].0).powi(SHARPNESS), self.files_of_change.get(number));
            files.iter().for_each(|&file| {
                *votes.entry(file).or_default() += vote / (files.len() as f64).powf(0.25)
            });
            (total, closest) = (total + vote, closest.max(likeness[number] / whole));
        }
        // The closest may share only a word or two, and then says little.
        let scale = (closest / total).sqrt();
        votes
            .into_iter()
            .map(|(file, vote)| (self.paths[file as usize].as_str(), scale * vote))
            .collect()
    }

    /// The other indexed files that often changed with any of `paths`, the surest first.
    pub fn co_changes(&self, catalog: &Catalog, paths: &[&str]) -> Vec<CoChange> {
        let sureness = |one: &CoChange| one.together as f64 / (one.commits + 2) as f64;
        let mut found = Vec::new();
        for (seed, file) in paths
            .iter()
            .filter_map(|&path| Some((path, self.file(path)?)))
            .take(MAX_COMPANION_SEEDS)
        {
            let all = self.changes_of_file.get(file);
            let (latest, mut counts) = (
                &all[all.len().saturating_sub(COMPANION_WINDOW)..],
                FxHashMap::<u32, usize>::default(),
            );
            latest
                .iter()
                .flat_map(|&number| self.files_of_change.get(number as usize))
                .for_each(|&other| *counts.entry(other).or_default() += 1);
            for (other, together) in
                counts.into_iter().filter(|(_, together)| *together >= MIN_TOGETHER)
            {
                let path = &self.paths[other as usize];
                let one = CoChange {
                    path: path.clone(),
                    with: seed.to_owned(),
                    together,
                    commits: latest.len(),
                };
                found.extend(
                    (sureness(&one) >= MIN_COMPANION_SHARE
                        && !paths.contains(&path.as_str())
                        && catalog.at(path).is_some())
                    .then_some(one),
                );
            }
        }
        found.sort_by(|a, b| {
            sureness(b)
                .total_cmp(&sureness(a))
                .then_with(|| (&a.path, &a.with).cmp(&(&b.path, &b.with)))
        });
        let mut seen = std::collections::BTreeSet::new();
        found.retain(|one| seen.insert(one.path.clone()));
        found
    }
}
