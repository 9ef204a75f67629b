//! Finds the vectors nearest to another: by a scan, or through a graph where one has been built.

use hnsw_rs::prelude::{Distance, Hnsw};
use rustc_hash::FxHashMap;

use crate::{Key, Vector};

/// Below this many vectors a scan is as quick as a graph, and exact.
const MIN_GRAPH_VECTORS: usize = 200;
const LINKS: usize = 24;
const LAYERS: usize = 16;
const BUILD_BREADTH: usize = 100;
const SEARCH_BREADTH: usize = 200;

/// Cosine, for vectors of unit length. Eight sums side by side let the compiler use SIMD.
fn similarity(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

struct Cosine;

impl Distance<f32> for Cosine {
    fn eval(&self, a: &[f32], b: &[f32]) -> f32 {
        (1.0 - similarity(a, b)).max(0.0)
    }
}

/// It cannot forget a vector, so it may lead to some that are gone.
pub(crate) struct Graph {
    links: Hnsw<'static, f32, Cosine>,
    keys: Vec<Key>,
    /// Those that a search for their own vector misses, as beside a crowd of look-alikes.
    strays: Vec<Key>,
}

impl Graph {
    pub fn of(vectors: &[(Key, Vector)]) -> Graph {
        let mut links = Hnsw::new(LINKS, vectors.len(), LAYERS, BUILD_BREADTH, Cosine);
        links.set_keeping_pruned(true);
        for (at, (_, vector)) in vectors.iter().enumerate() {
            links.insert_slice((vector, at));
        }
        let is_found = |at: usize| {
            links.search(&vectors[at].1, LINKS, LINKS).iter().any(|found| found.d_id == at)
        };
        let strays =
            (0..vectors.len()).filter(|&at| !is_found(at)).map(|at| vectors[at].0).collect();
        Graph { links, keys: vectors.iter().map(|(key, _)| *key).collect(), strays }
    }
}

#[derive(Default)]
pub(crate) struct Nearest {
    /// Those that the graph holds, and those that came after it, which are scanned.
    linked: FxHashMap<Key, Vector>,
    loose: FxHashMap<Key, Vector>,
    graph: Option<Graph>,
}

impl Nearest {
    pub fn contains(&self, key: Key) -> bool {
        self.linked.contains_key(&key) || self.loose.contains_key(&key)
    }

    pub fn width(&self) -> Option<usize> {
        self.linked.values().chain(self.loose.values()).next().map(|vector| vector.len())
    }

    pub fn insert(&mut self, key: Key, vector: Vector) {
        self.loose.insert(key, vector);
    }

    pub fn remove(&mut self, key: Key) {
        self.linked.remove(&key);
        self.loose.remove(&key);
    }

    /// What to build a new graph of, once there is too much to scan or the old one has too many
    /// dead ends. Building takes seconds, so it is done apart, while questions go on.
    pub fn due_for_graph(&self) -> Option<Vec<(Key, Vector)>> {
        let gone = self.graph.as_ref().map_or(0, |graph| graph.keys.len() - self.linked.len());
        let is_due = self.loose.len() + gone >= MIN_GRAPH_VECTORS.max(self.linked.len() / 4);
        is_due.then(|| {
            let all = self.linked.iter().chain(&self.loose);
            let mut all: Vec<_> = all.map(|(key, vector)| (*key, vector.clone())).collect();
            all.sort_by_key(|(key, _)| *key);
            all
        })
    }

    pub fn adopt(&mut self, graph: Graph) {
        self.loose.extend(self.linked.drain());
        self.linked.extend(graph.keys.iter().filter_map(|key| self.loose.remove_entry(key)));
        self.graph = Some(graph);
    }

    /// Nearest first, each with its similarity.
    pub fn to(&self, target: &[f32], count: usize) -> Vec<(Key, f32)> {
        let reached = self.graph.iter().flat_map(|graph| {
            let found = graph.links.search(target, 2 * count, SEARCH_BREADTH.max(2 * count));
            let keys = found.into_iter().map(|found| &graph.keys[found.d_id]).chain(&graph.strays);
            keys.filter_map(|key| self.linked.get_key_value(key))
        });
        let mut found: Vec<(Key, f32)> = reached
            .chain(&self.loose)
            .map(|(key, vector)| (*key, similarity(target, vector)))
            .collect();
        found.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        found.dedup_by_key(|(key, _)| *key);
        found.truncate(count);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Unit vectors in 20 loose clusters, as embeddings are.
    fn vectors(count: usize, seed: u64) -> Vec<Vector> {
        let mut random = fastrand::Rng::with_seed(seed);
        let vector = |at: usize| {
            let mut centre = fastrand::Rng::with_seed(at as u64 % 20);
            let parts: Vec<f32> = (0..36).map(|_| centre.f32() + random.f32() - 1.0).collect();
            let length = similarity(&parts, &parts).sqrt();
            parts.iter().map(|part| part / length).collect()
        };
        (0..count).map(vector).collect()
    }

    #[test]
    fn a_graph_is_due_from_200_vectors() {
        let mut nearest = Nearest::default();
        for (key, vector) in (0..).zip(vectors(200, 1)) {
            assert!(nearest.due_for_graph().is_none());
            nearest.insert(key, vector);
        }
        nearest.adopt(Graph::of(&nearest.due_for_graph().unwrap()));
        assert!(nearest.due_for_graph().is_none());
    }

    #[test]
    fn an_outlier_is_found_beside_a_crowd_of_look_alikes() {
        let mut nearest = Nearest::default();
        (0..300).for_each(|key| nearest.insert(key, [1.0, 0.0].into()));
        nearest.insert(300, [0.0, 1.0].into());
        nearest.adopt(Graph::of(&nearest.due_for_graph().unwrap()));
        assert_eq!(nearest.to(&[0.0, 1.0], 1), [(300, 1.0)]);
    }

    #[test]
    fn the_graph_finds_what_the_scan_does_while_vectors_come_and_go() {
        let (mut scanned, mut linked) = (Nearest::default(), Nearest::default());
        for (key, vector) in (0..).zip(vectors(1_200, 1)) {
            if key == 1_000 {
                linked.adopt(Graph::of(&linked.due_for_graph().unwrap()));
            }
            for nearest in [&mut scanned, &mut linked] {
                nearest.insert(key, vector.clone());
                nearest.remove(if key >= 1_000 { key % 1_000 * 3 } else { -1 });
            }
        }
        let mut shared = 0;
        for question in vectors(50, 2) {
            let (exact, found) = (scanned.to(&question, 10), linked.to(&question, 10));
            assert!(found.iter().all(|(key, _)| scanned.contains(*key)));
            shared += found.iter().filter(|hit| exact.contains(hit)).count();
        }
        assert!(shared >= 475, "{shared} of 500");
    }
}
