//! Ranks the symbols of all candidate files against one another.

use std::rc::Rc;

use graphflow_graph::NodeId;
use graphflow_store::StoredSymbol;
use rustc_hash::FxHashMap;

use super::mentions::Mentions;
use super::signals::{FileSignals, SymbolSignals, role_factor};
use super::{Candidate, SymbolHit, best, graph};
use crate::{Question, Result, View};

const SEED_SYMBOLS: usize = 16;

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
        view: &View,
        question: &Question,
        mentions: &Mentions,
        files: &[Candidate],
        tables: &'m [Rc<[StoredSymbol]>],
    ) -> Result<Self> {
        let mention_of = |id: NodeId| mentions.symbols.get(&id).copied().unwrap_or_default();
        let mut members = Members(Vec::new());
        for (file, (candidate, symbols)) in files.iter().zip(tables).enumerate() {
            for (symbol, text) in symbols.iter().zip(&candidate.symbols) {
                let (own, owner) =
                    (mention_of(symbol.id()), mention_of(NodeId::new(symbol.file, symbol.parent)));
                let frame = mentions.frame_weight(symbol);
                let signals = SymbolSignals {
                    mention: own.weight,
                    title_mention: own.in_title,
                    exact: own.exact,
                    frame,
                    ..*text
                };
                if signals.score() > 0.0 {
                    let signals =
                        SymbolSignals { owner_mention: owner.weight + owner.in_title, ..signals };
                    members.0.push(Member {
                        symbol,
                        file,
                        factor: role_factor(view.role_of(symbol)?, question.wanted_role),
                        signals,
                    });
                }
            }
        }
        members.normalize();
        let seeds = members.best(SEED_SYMBOLS, |member| {
            member.factor * member.signals.score() * files[member.file].score()
        });
        let seeds: Vec<_> =
            seeds.into_iter().map(|(member, score)| (member.symbol.id(), score.powi(2))).collect();
        let order: FxHashMap<_, _> =
            members.0.iter().enumerate().map(|(at, member)| (member.symbol.id(), at)).collect();
        for (at, rank) in graph::among_symbols(view, &seeds, &order)? {
            members.0[at].signals.page_rank = rank;
        }
        members.normalize();
        Ok(members)
    }

    /// For each file, its best symbol and that one's strength beside the best of all.
    pub fn leaders(&self, file_count: usize) -> Vec<Option<(&'m StoredSymbol, f64)>> {
        let top = self.0.iter().map(Member::own_score).fold(f64::MIN_POSITIVE, f64::max);
        let mut leaders: Vec<Option<(&StoredSymbol, f64)>> = vec![None; file_count];
        for member in &self.0 {
            let strength = member.own_score() / top;
            if leaders[member.file].is_none_or(|(_, best)| strength > best) {
                leaders[member.file] = Some((member.symbol, strength));
            }
        }
        leaders
    }

    pub fn rank(mut self, files: &[Candidate], limit: usize) -> Vec<SymbolHit> {
        let top = self.0.iter().map(Member::own_score).fold(f64::MIN_POSITIVE, f64::max);
        for member in &mut self.0 {
            let file = &files[member.file].signals;
            member.signals.lead = (member.own_score() / top / file.best_symbol).powi(2);
            member.signals.file = FileSignals { exact: 0.0, ..*file }.score();
        }
        self.normalize();
        let hits = self.best(limit, |member| member.factor * member.signals.score()).into_iter();
        hits.map(|(member, score)| SymbolHit {
            symbol: member.symbol.clone(),
            score,
            explanation: member.signals.explain(member.factor),
        })
        .collect()
    }

    fn normalize(&mut self) {
        SymbolSignals::normalize(
            self.0.iter_mut().map(|member| (member.factor, &mut member.signals)),
        );
    }

    fn best(&self, count: usize, score: impl Fn(&Member) -> f64) -> Vec<(&Member<'m>, f64)> {
        let all: Vec<usize> = (0..self.0.len()).collect();
        best(&all, count, |at| score(&self.0[at]))
            .into_iter()
            .map(|(at, score)| (&self.0[at], score))
            .collect()
    }
}

impl Member<'_> {
    fn own_score(&self) -> f64 {
        self.factor * self.signals.score()
    }
}
