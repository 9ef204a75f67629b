//! Keeps a vector for each function and type, and finds the ones nearest to a question.
//! It knows nothing of ranking. Internal to GraphFlow: no stable API.

mod cache;
mod index;
mod nearest;
mod passage;
mod provider;
mod search;

pub use search::{VectorCache, VectorSearch};

/// A hash of the model and the passage.
type Key = i64;
type Vector = std::sync::Arc<[f32]>;
