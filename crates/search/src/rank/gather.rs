//! Picks the few files that are worth reading symbol by symbol.

use std::collections::BTreeMap;
use std::ops::Range;

use graphflow_graph::Role;
use graphflow_snapshot::learned::{LearnedBoost, MIN_BOOST};
use graphflow_snapshot::{Result, Snapshot};
use rustc_hash::FxHashMap;

use super::leaders::Leaders;
use super::lexical::TextScores;
use super::signals::FileSignals;
use super::{Scope, best, graph, roles};
use crate::Question;

pub(super) const CANDIDATE_FILES: usize = 60;
const CANDIDATE_FILES_FOR_NAME: usize = 30;
/// For a search that asks for more hits than there are candidates.
const MAX_CANDIDATE_FILES: usize = 1_000;
/// RRF's constant: the larger, the less a first place outweighs a tenth.
pub(super) const FUSION_K: f64 = 10.0;
const SEED_FILES: usize = 12;
/// What a file gets for being used by one in hand.
const USED_IN_HAND: f64 = 0.4;
/// This many of the files with the highest learned boost are candidates whatever their text.
const LEANED_FILES: usize = 8;

/// The files that anything speaks for, by their positions in the catalog.
pub(super) struct CandidatePool {
    text: Vec<TextScores>,
    files: BTreeMap<usize, FileSignals>,
}

impl CandidatePool {
    pub fn new(text: Vec<TextScores>) -> CandidatePool {
        CandidatePool { text, files: BTreeMap::new() }
    }

    pub fn add(&mut self, position: usize) -> &mut FileSignals {
        let TextScores {
            body,
            prose,
            title,
            identifiers,
            names,
            path,
            verbatim,
            synonyms,
            synonym_names,
        } = self.text[position];
        let signals = FileSignals {
            body,
            prose,
            title,
            identifiers,
            names,
            path,
            verbatim,
            synonyms,
            synonym_names,
            ..FileSignals::default()
        };
        self.files.entry(position).or_insert(signals)
    }

    /// Adds the graph's signals, fuses all rankings, and returns the best files in path order.
    pub fn choose(
        mut self,
        snapshot: &Snapshot,
        question: &Question,
        scope: &Scope,
        boosts: &FxHashMap<usize, LearnedBoost>,
    ) -> Result<Vec<(usize, FileSignals)>> {
        let files = &snapshot.catalog.files;
        let allowed =
            scope.path.map_or(Ok(0..files.len()), |path| positions_under(snapshot, path))?;
        let usual = if question.is_name { CANDIDATE_FILES_FOR_NAME } else { CANDIDATE_FILES };
        let count = usual.max(scope.limit.min(MAX_CANDIDATE_FILES));
        let factor = |at: usize| roles::factor(&files[at], files[at].role, question);
        let (mut by_text, mut tests) =
            ([(); 7].map(|()| Leaders::new(2 * count)), Leaders::new(SEED_FILES));
        for at in allowed.clone() {
            let TextScores {
                body,
                title,
                names,
                path,
                verbatim,
                synonyms,
                synonym_names,
                prose,
                ..
            } = self.text[at];
            // No factor is over 1, so most files need none.
            for (leaders, score) in by_text.iter_mut().zip([
                body,
                title,
                names,
                path,
                verbatim,
                synonyms,
                synonym_names,
            ]) {
                if leaders.admits(score) {
                    leaders.offer(at, factor(at) * score);
                }
            }
            if tests.admits(prose) && files[at].role == Role::Test {
                tests.offer(at, prose);
            }
        }
        by_text.into_iter().flat_map(Leaders::finish).for_each(|(at, _)| _ = self.add(at));
        let (tests, scaled) = (tests.finish(), self.scaled(factor));
        let source = scaled
            .keys()
            .copied()
            .filter(|at| allowed.contains(at) && files[*at].role == Role::Source);
        let source = best(source, SEED_FILES, |at| scaled[&at].score());
        let steep = |seeds: Vec<(usize, f64)>| {
            seeds.into_iter().map(|(at, score)| (at, score.powi(3))).collect()
        };
        self.spread(snapshot, steep(source), |file, rank| file.page_rank = rank.sqrt())?;
        self.spread(snapshot, steep(tests), |file, rank| file.tested = rank.sqrt())?;
        self.focus(snapshot, scope.focus)?;
        self.files.retain(|at, _| allowed.contains(at));
        let boost = |at: usize| factor(at) * boosts[&at].total() - MIN_BOOST;
        let leaned =
            best(boosts.keys().copied().filter(|at| allowed.contains(at)), LEANED_FILES, boost);
        leaned.iter().for_each(|&(at, _)| _ = self.add(at));

        let scaled = self.scaled(factor);
        let rankings: [fn(&FileSignals) -> f64; 8] = [
            |file| file.body,
            |file| file.title,
            |file| file.names + file.path,
            |file| file.names + file.path + file.synonym_names + file.synonyms,
            |file| file.mention + file.named + file.frame + file.focus,
            |file| file.page_rank + file.tested + file.behind,
            |file| file.meaning + file.summary,
            FileSignals::score,
        ];
        let mut fused: BTreeMap<usize, f64> =
            scaled.iter().map(|(&at, file)| (at, 2.0 * file.exact + file.verbatim)).collect();
        leaned.iter().for_each(|(at, _)| *fused.entry(*at).or_default() += 1.0);
        for ranking in rankings {
            let ranked =
                best(scaled.keys().copied(), 2 * count, |at| factor(at) * ranking(&scaled[&at]));
            for (place, (at, _)) in ranked.into_iter().enumerate() {
                *fused.entry(at).or_default() += 1.0 / (FUSION_K + place as f64);
            }
        }
        let mut chosen = best(scaled.keys().copied(), count, |at| factor(at) * fused[&at]);
        chosen.sort_by_key(|&(at, _)| at);
        Ok(chosen.into_iter().map(|(at, _)| (at, scaled[&at])).collect())
    }

    fn scaled(&self, factor: impl Fn(usize) -> f64) -> BTreeMap<usize, FileSignals> {
        let mut scaled = self.files.clone();
        FileSignals::normalize(scaled.iter_mut().map(|(&at, signals)| (factor(at), signals)));
        scaled
    }

    /// Hands `note` the rank that flows from `seeds` into each file that matches at all.
    fn spread(
        &mut self,
        snapshot: &Snapshot,
        seeds: Vec<(usize, f64)>,
        note: fn(&mut FileSignals, f64),
    ) -> Result<()> {
        for (at, rank) in graph::among_files(snapshot, &seeds)? {
            if self.text[at].body > 0.0 || self.files.contains_key(&at) {
                note(self.add(at), rank);
            }
        }
        Ok(())
    }

    fn focus(&mut self, snapshot: &Snapshot, paths: &[String]) -> Result<()> {
        let ranges = paths.iter().map(|path| positions_under(snapshot, path));
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        let in_hand: BTreeMap<usize, f64> =
            ranges.into_iter().flatten().map(|at| (at, 1.0)).collect();
        self.spread(snapshot, Vec::from_iter(in_hand.clone()), |file, _| {
            file.focus = USED_IN_HAND
        })?;
        for at in in_hand.into_keys() {
            if self.text[at].body > 0.0 || self.files.contains_key(&at) {
                self.add(at).focus = 1.0;
            }
        }
        Ok(())
    }
}

fn positions_under(snapshot: &Snapshot, path: &str) -> Result<Range<usize>> {
    let files = snapshot.files_under(path)?;
    let start = snapshot.catalog.position(files[0].id).unwrap_or_default();
    Ok(start..start + files.len())
}
