/// The chance, at each step, that the walk follows an edge rather than return to a seed.
const DAMPING: f64 = 0.6;
/// After this many rounds under 1% of the mass is still to be placed.
const ROUNDS: usize = 10;

/// PageRank over nodes `0..seeds.len()` that restarts in proportion to `seeds`.
///
/// `edges` are `(from, to, weight)`. The ranks sum to 1, or are all 0 when the seeds are.
pub fn personalized_pagerank(seeds: &[f64], edges: &[(usize, usize, f64)]) -> Vec<f64> {
    let total: f64 = seeds.iter().sum();
    if total <= 0.0 {
        return vec![0.0; seeds.len()];
    }
    let mut outgoing = vec![0.0; seeds.len()];
    for &(from, _, weight) in edges {
        outgoing[from] += weight;
    }
    let mut ranks: Vec<f64> = seeds.iter().map(|seed| seed / total).collect();
    for _ in 0..ROUNDS {
        let mut next = vec![0.0; seeds.len()];
        for &(from, to, weight) in edges {
            next[to] += DAMPING * ranks[from] * weight / outgoing[from];
        }
        // What no edge carried, dead ends included, goes back to the seeds.
        let restart = 1.0 - next.iter().sum::<f64>();
        for (rank, seed) in next.iter_mut().zip(seeds) {
            *rank += restart * seed / total;
        }
        ranks = next;
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rank_fades_with_distance_and_ignores_unreached_hubs() {
        let edges = [(0, 1, 1.0), (1, 2, 1.0), (4, 3, 1.0), (5, 3, 1.0)];
        let ranks = personalized_pagerank(&[1.0, 0.0, 0.0, 0.0, 0.0, 0.0], &edges);
        assert!(ranks[0] > ranks[1] && ranks[1] > ranks[2] && ranks[2] > 0.0);
        assert_eq!(ranks[3], 0.0);
        assert!((ranks.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }

    #[test]
    fn edges_share_rank_by_weight() {
        let ranks = personalized_pagerank(&[1.0, 0.0, 0.0], &[(0, 1, 3.0), (0, 2, 1.0)]);
        assert!((ranks[1] / ranks[2] - 3.0).abs() < 1e-9);
    }

    #[test]
    fn no_seeds_give_no_rank() {
        assert_eq!(personalized_pagerank(&[0.0, 0.0], &[(0, 1, 1.0)]), [0.0, 0.0]);
    }
}
