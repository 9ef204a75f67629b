//! Ranks files and symbols against a question.
//!
//! Cheap rankings of all files are fused by RRF to pick the candidates. Only those are read symbol
//! by symbol, and scored by the model. Ties go by path and line, never by id.

mod files;
mod gather;
mod graph;
mod leaders;
mod lexical;
mod matches;
mod members;
mod mentions;
mod messages;
mod model;
mod rerank;
mod roles;
mod signals;
mod symbols;
pub mod training;
mod traits;

use graphflow_graph::{FileId, Language, NodeId, Role};
use graphflow_snapshot::learned::LearnedBoost;
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::StoredSymbol;

use rustc_hash::FxHashMap;

use crate::meaning::Topic;
use crate::{Question, summary};
use files::Candidate;
use gather::{CandidatePool, FUSION_K};
use leaders::Leaders;
use members::Members;
use mentions::Mentions;
use signals::FileSignals;

pub(crate) use lexical::Vocabulary;
pub(crate) use matches::Matches;
pub(crate) use model::SHARPNESS;
pub use rerank::Reranker;
pub(crate) use roles::role_factor;
pub use signals::{Explanation, Share};
pub(crate) use symbols::{own_spans, spans_between};

/// Its own words find code better than vectors or summaries do. So those count this much where the
/// project has all of the question's words, and fully only where it has none.
const LEAST_NEED_OF_MEANING: f64 = 0.15;
/// Without it, history lifts a busy file over the one that a bug report points at.
const MAX_HEAD_START: f64 = 0.3;

/// Where to look, and for how many hits.
#[derive(Default, Clone, Copy)]
pub struct Scope<'s> {
    /// Only this file or folder.
    pub path: Option<&'s str>,
    /// Files and folders in hand, which rank higher with what they use.
    pub focus: &'s [String],
    /// The symbols whose vectors are nearest to the question's, nearest first, with their cosines.
    pub similar: &'s [(NodeId, f64)],
    pub reranker: Option<Reranker<'s>>,
    pub limit: usize,
}

pub struct FileHit {
    pub file: FileId,
    pub score: f64,
    pub explanation: Explanation,
    pub(crate) matches: Matches,
    /// For each line, the share of the question that it has words for.
    pub(crate) line_fits: Vec<f32>,
    pub(crate) best_symbol: Option<StoredSymbol>,
}

impl FileHit {
    /// Whether the question's own words speak for it, and not only related ones.
    pub fn is_literal(&self) -> bool {
        ["body", "names", "path", "mention", "named", "frame", "exact"]
            .iter()
            .any(|signal| self.has(signal))
    }

    pub(crate) fn has(&self, signal: &str) -> bool {
        self.explanation.signals.iter().any(|one| one.signal == signal)
    }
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

/// The signals for symbols that do not come from their own text.
struct Evidence<'q> {
    mentions: Mentions<'q>,
    behind: FxHashMap<NodeId, f64>,
    meaning: FxHashMap<NodeId, f64>,
    summary: FxHashMap<NodeId, f64>,
}

impl<'q> Evidence<'q> {
    /// Also adds it to the symbols' files in `pool`.
    fn find(
        snapshot: &Snapshot,
        question: &'q Question,
        vocabulary: &Vocabulary,
        scope: &Scope,
        pool: &mut CandidatePool,
    ) -> Result<Self> {
        let mentions = mentions::find(snapshot, question, vocabulary, pool)?;
        let behind = graph::behind(snapshot, mentions.weights())?;
        let unknown_share = traits::unknown_share(question, vocabulary);
        let need = LEAST_NEED_OF_MEANING + (1.0 - LEAST_NEED_OF_MEANING) * unknown_share;
        // Places alone would make a distant second nearly as good as the first.
        let nearness = |(place, &(symbol, cosine)): (usize, &(NodeId, f64))| {
            let share = (cosine / scope.similar[0].1).clamp(0.0, 1.0);
            (symbol, need * share.powi(2) * FUSION_K / (FUSION_K + place as f64))
        };
        let meaning: FxHashMap<_, _> = scope.similar.iter().enumerate().map(nearness).collect();
        let described = summary::described(snapshot, question)?.into_iter();
        let summary = described.map(|(node, strength)| (node, need * strength)).collect();
        let mut raise = |symbols: &FxHashMap<NodeId, f64>,
                         signal: fn(&mut FileSignals) -> &mut f64| {
            for (symbol, strength) in symbols {
                if let Some(position) = snapshot.catalog.position(symbol.file()) {
                    let signal = signal(pool.add(position));
                    *signal = signal.max(*strength);
                }
            }
        };
        raise(&behind, |file| &mut file.behind);
        raise(&meaning, |file| &mut file.meaning);
        raise(&summary, |file| &mut file.summary);
        Ok(Evidence { mentions, behind, meaning, summary })
    }
}

/// What a boost is multiplied by in a file of this kind, for a question that wants no other.
pub fn learned_share(role: Role) -> f64 {
    role_factor(role, None)
}

pub fn rank(snapshot: &Snapshot, question: &Question, scope: &Scope) -> Result<Ranking> {
    // A name has one right answer, so it is not reranked.
    let Some(reranker) = scope.reranker.filter(|_| !question.is_name) else {
        return by_signals(snapshot, question, scope, scope.limit);
    };
    let limit = scope.limit.max(gather::CANDIDATE_FILES);
    let mut ranking = by_signals(snapshot, question, &Scope { limit, ..*scope }, limit)?;
    rerank::apply(snapshot, &mut ranking, reranker)?;
    ranking.files.truncate(scope.limit);
    ranking.symbols.truncate(scope.limit);
    Ok(ranking)
}

fn by_signals(
    snapshot: &Snapshot,
    question: &Question,
    scope: &Scope,
    symbol_limit: usize,
) -> Result<Ranking> {
    let (vocabulary, mut text) = lexical::score_files(snapshot, question)?;
    let topic = Topic::of(question, &vocabulary);
    lexical::add_synonyms(snapshot, &topic.synonyms, &mut text)?;
    let mut pool = CandidatePool::new(text);
    let evidence = Evidence::find(snapshot, question, &vocabulary, scope, &mut pool)?;
    // Name lookups ignore history.
    let learned = snapshot.learned.filter(|_| !question.is_name);
    let boosts = FxHashMap::from_iter(
        learned.into_iter().flat_map(|learned| learned.boosts(snapshot, question.text())),
    );
    let chosen = pool.choose(snapshot, question, scope, &boosts)?;
    let tables = chosen.iter().map(|&(at, _)| snapshot.symbols(snapshot.catalog.files[at].id));
    let tables = tables.collect::<Result<Vec<_>>>()?;
    let mut candidates =
        files::examine(snapshot, question, (&vocabulary, &topic), &chosen, &tables)?;
    let mut members =
        Members::score(snapshot, question, &evidence, &candidates, &tables, symbol_limit)?;
    let leaders = members.lift(&mut candidates);
    members.add_leads();
    // The model was trained on sentences, and a name needs none.
    let traits = Some(traits::of(question, &vocabulary)).filter(|_| !question.is_name);
    let mut explanations = Vec::new();
    for candidate in &mut candidates {
        // Plain text has no symbols, and counts as one.
        if snapshot.catalog.files[candidate.position].language == Language::Text {
            let signals = &mut candidate.signals;
            (signals.best_symbol, signals.symbols) = (signals.body, signals.body);
        }
        let explanation = candidate.signals.explain(candidate.factor, traits.as_ref());
        candidate.own_score = explanation.total() / candidate.factor;
        explanations.push(explanation);
    }
    // An exact name speaks for its own symbol, and not for the others in its file.
    let exact = |file: &Candidate| {
        FileSignals { exact: file.signals.exact, ..FileSignals::default() }.score()
    };
    let mut scores = Vec::from_iter(candidates.iter().map(|file| file.own_score - exact(file)));
    let mut symbols = members.rank(&scores, traits.as_ref(), symbol_limit);
    if traits.is_some() {
        files::blend(snapshot, &mut candidates, &mut explanations, &symbols);
    }
    if !boosts.is_empty() {
        add_boosts(&mut candidates, &boosts);
        scores.iter_mut().zip(&candidates).for_each(|(score, file)| *score += file.boost.total());
        symbols = members.rank(&scores, traits.as_ref(), symbol_limit);
    }
    symbols.truncate(symbol_limit);
    let mut files: Vec<_> =
        candidates.into_iter().zip(leaders.into_iter().zip(explanations)).collect();
    files.sort_by(|(a, _), (b, _)| {
        b.score().total_cmp(&a.score()).then(a.position.cmp(&b.position))
    });
    let files = files.into_iter().take(scope.limit).map(|(candidate, (leader, why))| FileHit {
        file: snapshot.catalog.files[candidate.position].id,
        score: candidate.score(),
        explanation: why.with(candidate.boost),
        line_fits: candidate.line_fits,
        matches: candidate.matches,
        best_symbol: leader.cloned(),
    });
    Ok(Ranking { files: files.collect(), symbols, vocabulary })
}

fn add_boosts(candidates: &mut [Candidate], boosts: &FxHashMap<usize, LearnedBoost>) {
    let first = best(0..candidates.len(), 1, |at| candidates[at].score());
    for candidate in &mut *candidates {
        candidate.boost = boosts.get(&candidate.position).copied().unwrap_or_default();
    }
    let strongest = candidates.iter().map(|one| one.factor * one.boost.history).fold(0.0, f64::max);
    for (at, _) in first {
        let Candidate { factor, boost, .. } = &mut candidates[at];
        boost.head_start = (strongest.min(MAX_HEAD_START) / *factor - boost.history).max(0.0);
    }
}

/// The `count` best of `items`, best first, without those that score nothing.
fn best(
    items: impl Iterator<Item = usize>,
    count: usize,
    score: impl Fn(usize) -> f64,
) -> Vec<(usize, f64)> {
    let mut leaders = Leaders::new(count);
    items.for_each(|item| leaders.offer(item, score(item)));
    leaders.finish()
}
