//! PageRank, personalised on the best text hits.

use std::hash::Hash;

use graphflow_graph::{EdgeKind, NodeId, personalized_pagerank};
use rustc_hash::FxHashMap;

use crate::{Result, View};

/// What a caller gets from a strong callee, beside the other way round.
const BACKWARD: f64 = 0.3;

/// The rank that flows into each file from the others, in the catalog's order.
///
/// `seeds` are catalog positions with their weights.
pub(super) fn among_files(view: &View, seeds: &[(usize, f64)]) -> Result<Vec<f64>> {
    let mut edges = Vec::new();
    for &(from, _) in seeds {
        let links = view.store.links_from(view.catalog.files[from].id)?.into_iter();
        edges.extend(links.filter_map(|(to, count)| {
            Some((from, view.catalog.position(to)?, f64::from(count).sqrt()))
        }));
    }
    let mut inflows = vec![0.0; view.catalog.files.len()];
    edges.sort_by_key(|&(from, to, _)| (from, to));
    inflow(seeds, &edges).into_iter().for_each(|(position, rank)| inflows[position] = rank);
    Ok(inflows)
}

/// The rank that flows into each symbol from `seeds`, among those for which `order` gives a place.
pub(super) fn among_symbols(
    view: &View,
    seeds: &[(NodeId, f64)],
    order: &FxHashMap<NodeId, usize>,
) -> Result<FxHashMap<usize, f64>> {
    let mut edges = Vec::new();
    for &(seed, _) in seeds {
        let outward =
            view.store.edges_from(seed)?.into_iter().map(|edge| (edge.kind, edge.target, 1.0));
        let inward =
            view.store.edges_to(seed)?.into_iter().map(|edge| (edge.kind, edge.source, BACKWARD));
        let followed = outward
            .chain(inward)
            .filter(|&(kind, other, _)| kind != EdgeKind::Imports && other != seed);
        edges.extend(followed.filter_map(|(_, other, weight)| {
            Some((*order.get(&seed)?, *order.get(&other)?, weight))
        }));
    }
    edges.sort_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(b.2.total_cmp(&a.2)));
    edges.dedup_by_key(|&mut (from, to, _)| (from, to));
    let seeds: Vec<_> =
        seeds.iter().filter_map(|(seed, weight)| Some((*order.get(seed)?, *weight))).collect();
    Ok(inflow(&seeds, &edges))
}

/// PageRank without the part that a node has for being a seed, so that it is a signal of its own.
fn inflow<N: Copy + Eq + Hash>(seeds: &[(N, f64)], edges: &[(N, N, f64)]) -> FxHashMap<N, f64> {
    let mut numbers: FxHashMap<N, usize> = FxHashMap::default();
    for node in seeds.iter().map(|seed| seed.0).chain(edges.iter().map(|edge| edge.1)) {
        let next = numbers.len();
        numbers.entry(node).or_insert(next);
    }
    let numbered: Vec<_> =
        edges.iter().map(|(from, to, weight)| (numbers[from], numbers[to], *weight)).collect();
    let (mut weights, mut outgoing) = (vec![0.0; numbers.len()], vec![0.0; numbers.len()]);
    seeds.iter().for_each(|(seed, weight)| weights[numbers[seed]] = *weight);
    numbered.iter().for_each(|&(from, _, weight)| outgoing[from] += weight);
    let ranks = personalized_pagerank(&weights, &numbered);
    let mut inflows = FxHashMap::default();
    for (&(_, to, _), &(from, _, weight)) in edges.iter().zip(&numbered) {
        *inflows.entry(to).or_default() += ranks[from] * weight / outgoing[from];
    }
    inflows
}
