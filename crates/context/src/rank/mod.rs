//! Ranks files and symbols against a question.
//!
//! Cheap rankings of all files are fused by RRF to pick the candidates. Only those are read symbol
//! by symbol, and scored by a weighted sum of signals. Ties go by path and line, never by id.

mod graph;
mod lexical;
mod members;
mod mentions;
mod signals;
mod symbols;

use graphflow_graph::{FileId, Role, Span};
use graphflow_store::StoredSymbol;
use rayon::prelude::*;

use crate::{Question, Result, View};
pub(crate) use lexical::Vocabulary;
use members::Members;
pub use signals::{Explanation, Share};
use signals::{FileSignals, SymbolSignals, role_factor};
pub(crate) use symbols::{Matches, own_spans, spans_between};

const CANDIDATE_FILES: usize = 40;
/// For a search that asks for more hits than there are candidates.
const MAX_CANDIDATE_FILES: usize = 1_000;
/// RRF's constant: the larger, the less a first place outweighs a tenth.
const FUSION_K: f64 = 10.0;
const SEED_FILES: usize = 12;

/// Where to look, and for how many hits.
#[derive(Debug, Default)]
pub struct Scope<'s> {
    /// Only this file or folder.
    pub path: Option<&'s str>,
    /// Files and folders in hand, which rank higher with what they use.
    pub focus: &'s [String],
    pub limit: usize,
}

pub struct FileHit {
    pub file: FileId,
    pub score: f64,
    pub explanation: Explanation,
    pub(crate) matches: Matches,
    pub(crate) best_symbol: Option<StoredSymbol>,
}

pub struct SymbolHit {
    pub symbol: StoredSymbol,
    pub score: f64,
    pub explanation: Explanation,
}

/// Both lists are best first, and at most as long as the scope's limit.
pub struct Ranking {
    pub files: Vec<FileHit>,
    pub symbols: Vec<SymbolHit>,
    pub(crate) vocabulary: Vocabulary,
}

struct Candidate {
    position: usize,
    factor: f64,
    signals: FileSignals,
    matches: Matches,
    symbols: Vec<SymbolSignals>,
}

impl Candidate {
    fn score(&self) -> f64 {
        self.factor * self.signals.score()
    }
}

pub fn rank(view: &View, question: &Question, scope: &Scope) -> Result<Ranking> {
    let (vocabulary, mut signals) = lexical::score_files(view, question)?;
    let mentions = mentions::find(view, question, &vocabulary, &mut signals)?;
    let positions = gather(view, question, scope, &mut signals)?;
    let mut candidates = examine(view, question, &vocabulary, &positions, &signals)?;
    FileSignals::normalize(
        candidates.iter_mut().map(|candidate| (candidate.factor, &mut candidate.signals)),
    );

    let tables = positions
        .iter()
        .map(|&at| view.symbols(view.catalog.files[at].id))
        .collect::<Result<Vec<_>>>()?;
    let members = Members::score(view, question, &mentions, &candidates, &tables)?;
    let leaders = members.leaders(candidates.len());
    for (candidate, leader) in candidates.iter_mut().zip(&leaders) {
        let signals = &mut candidate.signals;
        signals.best_symbol = leader.map_or(0.0, |(_, strength)| strength);
        // Plain text has no symbols, and counts as one.
        if view.catalog.files[candidate.position].language == "text" {
            (signals.best_symbol, signals.best_body, signals.best_title) =
                (signals.body, signals.body, signals.title);
        }
    }
    let symbols = members.rank(&candidates, scope.limit);
    let mut files: Vec<_> = candidates.into_iter().zip(leaders).collect();
    files.sort_by(|(a, _), (b, _)| {
        b.score().total_cmp(&a.score()).then(a.position.cmp(&b.position))
    });
    let files = files.into_iter().take(scope.limit).map(|(candidate, leader)| FileHit {
        file: view.catalog.files[candidate.position].id,
        score: candidate.score(),
        explanation: candidate.signals.explain(candidate.factor),
        matches: candidate.matches,
        best_symbol: leader.map(|(symbol, _)| symbol.clone()),
    });
    Ok(Ranking { files: files.collect(), symbols, vocabulary })
}

/// The `count` best of `items`, best first, without those that score nothing.
fn best(items: &[usize], count: usize, score: impl Fn(usize) -> f64) -> Vec<(usize, f64)> {
    let mut scored: Vec<_> =
        items.iter().map(|&item| (item, score(item))).filter(|(_, score)| *score > 0.0).collect();
    let order = |a: &(usize, f64), b: &(usize, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if scored.len() > count {
        scored.select_nth_unstable_by(count, order);
        scored.truncate(count);
    }
    scored.sort_by(order);
    scored
}

/// Adds the graph signals, and returns the catalog positions of the files worth a closer look.
fn gather(
    view: &View,
    question: &Question,
    scope: &Scope,
    signals: &mut [FileSignals],
) -> Result<Vec<usize>> {
    let files = &view.catalog.files;
    let allowed = scope.path.map_or(Ok(&files[..]), |path| view.files_under(path))?;
    let mut hits: Vec<usize> =
        allowed.iter().filter_map(|file| view.catalog.position(file.id)).collect();
    hits.retain(|&position| signals[position].score() > 0.0);
    let factor = |position: usize| role_factor(files[position].role, question.wanted_role);
    FileSignals::normalize(
        signals.iter_mut().enumerate().map(|(position, signals)| (factor(position), signals)),
    );

    let seeds =
        |role: Role| {
            let seeds = best(&hits, SEED_FILES, |at| {
                if files[at].role == role { signals[at].score() } else { 0.0 }
            });
            seeds.into_iter().map(|(position, score)| (position, score.powi(3))).collect::<Vec<_>>()
        };
    let (from_source, from_tests) = (
        graph::among_files(view, &seeds(Role::Source))?,
        graph::among_files(view, &seeds(Role::Test))?,
    );
    for &position in &hits {
        (signals[position].page_rank, signals[position].tested) =
            (from_source[position], from_tests[position]);
    }

    if !scope.focus.is_empty() {
        let in_hand =
            scope.focus.iter().map(|path| view.files_under(path)).collect::<Result<Vec<_>>>()?;
        let in_hand = in_hand
            .into_iter()
            .flatten()
            .filter_map(|file| Some((view.catalog.position(file.id)?, 1.0)));
        let mut in_hand: Vec<_> = in_hand.collect();
        in_hand.sort_by_key(|&(position, _)| position);
        in_hand.dedup();
        let used = graph::among_files(view, &in_hand)?;
        hits.iter().filter(|&&at| used[at] > 0.0).for_each(|&at| signals[at].focus = 0.4);
        in_hand.iter().for_each(|&(at, weight)| signals[at].focus = weight);
    }

    let count = CANDIDATE_FILES.max(scope.limit.min(MAX_CANDIDATE_FILES));
    let rankings: [fn(&FileSignals) -> f64; 6] = [
        |file| file.body,
        |file| file.title,
        |file| file.names + file.path + file.title_path,
        |file| file.mention + file.title_mention + file.named + file.frame + file.focus,
        |file| file.page_rank + file.tested,
        |file| FileSignals { page_rank: 0.0, tested: 0.0, ..*file }.score(),
    ];
    let mut fused = vec![0.0; files.len()];
    for ranking in rankings {
        for (place, (position, _)) in
            best(&hits, 2 * count, |at| factor(at) * ranking(&signals[at])).into_iter().enumerate()
        {
            fused[position] += factor(position) / (FUSION_K + place as f64);
        }
    }
    let chosen = best(&hits, count, |at| fused[at] + factor(at) * signals[at].exact);
    let mut positions: Vec<usize> = chosen.into_iter().map(|(position, _)| position).collect();
    positions.sort_unstable();
    Ok(positions)
}

fn examine(
    view: &View,
    question: &Question,
    vocabulary: &Vocabulary,
    positions: &[usize],
    signals: &[FileSignals],
) -> Result<Vec<Candidate>> {
    let files = &view.catalog.files;
    let symbols =
        positions.iter().map(|&at| view.symbols(files[at].id)).collect::<Result<Vec<_>>>()?;
    let loaded = positions
        .iter()
        .zip(&symbols)
        .map(|(&at, symbols)| Ok((at, &**symbols, view.store.term_sequence(files[at].id)?)));
    let examined =
        loaded.collect::<Result<Vec<_>>>()?.into_par_iter().map(|(position, symbols, sequence)| {
            let matches = Matches::find(&sequence, question, vocabulary);
            let symbols = symbols::score(symbols, &matches, vocabulary);
            let strongest =
                |signal: fn(&SymbolSignals) -> f64| symbols.iter().map(signal).fold(0.0, f64::max);
            let signals = FileSignals {
                best_name: strongest(|symbol| symbol.name),
                best_body: strongest(|symbol| symbol.body),
                best_title: strongest(|symbol| symbol.title),
                phrases: matches.phrase_weight(&[Span { start: 1, end: u32::MAX }]),
                size: f64::from(files[position].body_terms).ln_1p(),
                ..signals[position]
            };
            Candidate {
                position,
                factor: role_factor(files[position].role, question.wanted_role),
                signals,
                matches,
                symbols,
            }
        });
    Ok(examined.collect())
}
