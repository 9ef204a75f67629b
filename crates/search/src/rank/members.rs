//! Ranks the symbols of all candidate files against one another.

use std::sync::Arc;

use graphflow_graph::NodeId;
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::StoredSymbol;
use rustc_hash::FxHashMap;

use super::signals::{FileSignals, SymbolSignals, role_factor};
use super::{Candidate, Evidence, SymbolHit, best, graph};
use crate::Question;

const SEED_SYMBOLS: usize = 16;
/// The larger, the closer to the best a symbol must come to count for its file.
const SHARPNESS: f64 = 8.0;

struct Member<'m> {
    symbol: &'m StoredSymbol,
    /// Its file's index among the candidates.
    file: usize,
    factor: f64,
    signals: SymbolSignals,
}

/// The symbols that match at all, in path and line order, which settles ties.
pub(super) struct Members<'m>(Vec<Member<'m>>);

impl<'m> Members<'m> {
    /// Fills in all signals but those that come from the files' scores.
    pub fn score(
        snapshot: &Snapshot,
        question: &Question,
        evidence: &Evidence,
        files: &[Candidate],
        tables: &'m [Arc<[StoredSymbol]>],
    ) -> Result<Self> {
        let mention_of =
            |id: NodeId| evidence.mentions.symbols.get(&id).copied().unwrap_or_default();
        let mut members = Members(Vec::new());
        for (file, (candidate, symbols)) in files.iter().zip(tables).enumerate() {
            for (symbol, text) in symbols.iter().zip(&candidate.symbols) {
                let (own, owner) =
                    (mention_of(symbol.id()), mention_of(NodeId::new(symbol.file, symbol.parent)));
                let signals = SymbolSignals {
                    mention: own.weight.sqrt(),
                    title_mention: own.in_title.sqrt(),
                    exact: own.exact,
                    frame: evidence.mentions.frame_weight(symbol, symbols),
                    behind: evidence.behind.get(&symbol.id()).copied().unwrap_or_default(),
                    meaning: evidence.meaning.get(&symbol.id()).copied().unwrap_or_default(),
                    summary: evidence.summary.get(&symbol.id()).copied().unwrap_or_default(),
                    ..*text
                };
                if (SymbolSignals { lines: 0.0, callable: 0.0, ..signals }).score() > 0.0 {
                    members.0.push(Member {
                        symbol,
                        file,
                        factor: role_factor(snapshot.role_of(symbol)?, question.wanted_role),
                        signals: SymbolSignals {
                            owner_mention: owner.weight + owner.in_title,
                            ..signals
                        },
                    });
                }
            }
        }
        members.normalize();
        members.spread(snapshot, files)?;
        members.normalize();
        Ok(members)
    }

    /// Lets strong symbols speak for those that they are linked to, and those beside them.
    fn spread(&mut self, snapshot: &Snapshot, files: &[Candidate]) -> Result<()> {
        let file_scores: Vec<f64> = files.iter().map(Candidate::score).collect();
        let strengths: Vec<f64> =
            self.0.iter().map(|member| member.own_score() * file_scores[member.file]).collect();
        let seeds = best(0..strengths.len(), SEED_SYMBOLS, |at| strengths[at]).into_iter();
        let seeds: Vec<_> =
            seeds.map(|(at, score)| (self.0[at].symbol.id(), score.powi(2))).collect();
        let order: FxHashMap<_, _> =
            self.0.iter().enumerate().map(|(at, member)| (member.symbol.id(), at)).collect();
        for (at, rank) in graph::among_symbols(snapshot, &seeds, &order)? {
            self.0[at].signals.page_rank = rank.sqrt();
        }
        for second in 1..self.0.len() {
            if self.0[second - 1].file == self.0[second].file {
                for (to, from) in [(second - 1, second), (second, second - 1)] {
                    let signals = &mut self.0[to].signals;
                    signals.neighbour = signals.neighbour.max(strengths[from]);
                }
            }
        }
        Ok(())
    }

    /// Gives each file the signals that come from its symbols, and returns the best one of each.
    pub fn lift(&self, files: &mut [Candidate]) -> Vec<Option<&'m StoredSymbol>> {
        let (top, mut leaders) = (self.top_score(), vec![None; files.len()]);
        for member in &self.0 {
            let (strength, file) = (member.own_score() / top, &mut files[member.file]);
            file.signals.symbols += (SHARPNESS * strength).exp();
            if strength > file.signals.best_symbol {
                file.signals.best_symbol = strength;
                leaders[member.file] = Some(member.symbol);
            }
        }
        for (file, leader) in files.iter_mut().zip(&leaders) {
            let function = leader.filter(|leader| leader.kind.is_callable());
            let branches =
                function.map_or(0, |function| file.matches.size(&[function.span]).branches);
            file.signals.logic = f64::from(branches).ln_1p();
            file.signals.symbols = file.signals.symbols.ln_1p();
        }
        FileSignals::normalize(files.iter_mut().map(|file| (file.factor, &mut file.signals)));
        leaders
    }

    pub fn rank(mut self, files: &[Candidate], limit: usize) -> Vec<SymbolHit> {
        for members in self.0.chunk_by_mut(|a, b| a.file == b.file) {
            let top = members.iter().map(Member::own_score).fold(f64::MIN_POSITIVE, f64::max);
            let Candidate { signals, boost, .. } = files[members[0].file];
            let file = FileSignals { exact: 0.0, ..signals }.score() + boost.total();
            for member in members {
                member.signals.lead = (member.own_score() / top).powi(2);
                member.signals.file = file.powi(2);
            }
        }
        self.normalize();
        let hits = best(0..self.0.len(), limit, |at| self.0[at].own_score()).into_iter();
        hits.map(|(at, score)| SymbolHit {
            symbol: self.0[at].symbol.clone(),
            score,
            explanation: self.0[at].signals.explain(self.0[at].factor),
        })
        .collect()
    }

    fn top_score(&self) -> f64 {
        self.0.iter().map(Member::own_score).fold(f64::MIN_POSITIVE, f64::max)
    }

    fn normalize(&mut self) {
        SymbolSignals::normalize(
            self.0.iter_mut().map(|member| (member.factor, &mut member.signals)),
        );
    }
}

impl Member<'_> {
    fn own_score(&self) -> f64 {
        self.factor * self.signals.score()
    }
}
