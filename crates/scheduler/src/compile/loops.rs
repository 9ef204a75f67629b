//! Finds the loops, and replaces their edges back by their ends.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{CompiledGraph, EdgeKind, Link};
use crate::{Item, MAX_DEPTH, OnLimit, Problem};

#[derive(Debug)]
pub(crate) struct Loop {
    pub head: usize,
    pub end: usize,
    /// The nodes on the ways from the head to an edge back, and the ends of the loops among them.
    pub body: Vec<usize>,
    pub back_edges: Vec<BackEdge>,
}

#[derive(Debug)]
pub(crate) struct BackEdge {
    pub tail: usize,
    pub max_rounds: u32,
    pub on_limit: OnLimit,
}

/// All that `starts` lead to, through vertices that are allowed.
fn reach(
    next: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
    is_allowed: impl Fn(usize) -> bool,
) -> FxHashSet<usize> {
    let (mut pending, mut seen) = (Vec::from_iter(starts), FxHashSet::default());
    while let Some(at) = pending.pop() {
        if is_allowed(at) && seen.insert(at) {
            pending.extend(&next[at]);
        }
    }
    seen
}

impl CompiledGraph {
    /// Returns the links that are left, and those that the loops add.
    pub(super) fn close_loops(&mut self, links: Vec<Link>) -> Result<Vec<Link>, Problem> {
        let (count, edges, usual) =
            (self.workflow.nodes.len(), &self.workflow.edges, self.workflow.limits.max_loop_rounds);
        let may_go_back = |link: &Link| {
            link.edge.is_some_and(|at| {
                edges[at].max_iterations.is_some()
                    || (usual.is_some() && link.to <= self.positions[&edges[at].from])
            })
        };
        let (candidates, mut links): (Vec<_>, Vec<_>) = links.into_iter().partition(may_go_back);
        let (mut heads, mut bodies) = (BTreeMap::<usize, Vec<Link>>::new(), Vec::new());
        candidates.into_iter().for_each(|link| heads.entry(link.to).or_default().push(link));
        if !heads.is_empty() {
            let (_, rank) = self.ranked(&links)?;
            let (mut before, mut after) = (vec![Vec::new(); count], vec![Vec::new(); count]);
            for link in &links {
                before[link.to].push(link.from);
                after[link.from].push(link.to);
            }
            for (head, candidates) in heads {
                let upstream = reach(&before, candidates.iter().map(|link| link.from), |at| {
                    rank[at] >= rank[head]
                });
                let body = reach(&after, [head], |at| upstream.contains(&at));
                let (back, forward): (Vec<_>, Vec<_>) =
                    candidates.into_iter().partition(|link| body.contains(&link.from));
                if let Some(at) = forward
                    .iter()
                    .filter_map(|link| link.edge)
                    .find(|&at| edges[at].max_iterations.is_some())
                {
                    return Err(self.problem(Item::Edge(at), "it has `maxIterations`, but closes no loop; that belongs on the edge back alone"));
                }
                links.extend(forward);
                bodies.extend((!back.is_empty()).then_some((head, body, back)));
            }
        }
        for link in links
            .iter()
            .filter(|link| link.kind == EdgeKind::Chosen)
            .chain(bodies.iter().flat_map(|(.., back)| back))
        {
            self.choices[link.from].extend(link.edge.map(|at| edges[at].clone()));
        }
        bodies.sort_by_key(|(head, body, _)| (Reverse(body.len()), *head));
        self.around = vec![Vec::new(); count + bodies.len()];
        for (number, (head, body, back)) in bodies.into_iter().enumerate() {
            let (outer, end, mut body) =
                (self.around[head].clone(), count + number, Vec::from_iter(body));
            if outer.len() == MAX_DEPTH || body.iter().any(|&at| self.around[at] != outer) {
                let message = format!(
                    "its loop overlaps another; loops must be apart, go back to the same node, or be nested at most {MAX_DEPTH} deep"
                );
                return Err(self.problem(Item::Node(head), message));
            }
            body.sort_unstable();
            body.iter().for_each(|&at| self.around[at].push(number));
            outer.iter().for_each(|&outer| self.loops[outer].body.push(end));
            self.around[end] = outer;
            let back_edges = back.iter().filter_map(|link| {
                let edge = &edges[link.edge?];
                Some(BackEdge {
                    tail: link.from,
                    max_rounds: edge.max_iterations.into_iter().chain(usual).min()?.get(),
                    on_limit: edge.on_limit,
                })
            });
            self.loops.push(Loop { head, end, body, back_edges: back_edges.collect() });
        }
        let waits = self.waits(&links);
        links.extend(waits.into_iter().map(|(from, to)| Link {
            from,
            to,
            kind: EdgeKind::Wait,
            edge: None,
        }));
        Ok(links)
    }

    /// They make each loop one unit to all that is outside it.
    fn waits(&self, links: &[Link]) -> Vec<(usize, usize)> {
        let members = self
            .around
            .iter()
            .enumerate()
            .filter_map(|(at, around)| Some((at, self.loops[*around.last()?].end)));
        let crossings = links.iter().filter_map(|&Link { from, to, .. }| {
            let shared =
                self.around[from].iter().zip(&self.around[to]).take_while(|(a, b)| a == b).count();
            let [left, entered] =
                [from, to].map(|at| self.around[at].get(shared).map(|&number| &self.loops[number]));
            let wait =
                (left.map_or(from, |left| left.end), entered.map_or(to, |entered| entered.head));
            (wait != (from, to)).then_some(wait)
        });
        members.chain(crossings).collect()
    }
}
