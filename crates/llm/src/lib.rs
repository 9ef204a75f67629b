//! Asks language models, turns text into vectors, and fetches models. It knows nothing of the graph.
//! Internal to GraphFlow: no stable API.

pub mod chat;
pub mod download;
mod endpoint;
mod hash;
mod http;
#[cfg(feature = "local-model")]
mod local;

use std::path::PathBuf;

use anyhow::{Result, ensure};

pub use endpoint::Endpoint;
pub use http::{confined_to, parse_url, post_json};

/// Where vectors come from.
#[derive(Clone, PartialEq, Eq)]
pub enum Provider {
    /// Hashed pieces of words: no model, and no meaning, but near spellings are near.
    Hash,
    /// An ONNX model in this folder, run in process.
    Local(PathBuf),
    Endpoint(Endpoint),
}

/// Passages are embedded in the background, and must leave the machine free for questions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Question,
    Passage,
}

trait Model: Send + Sync {
    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>>;
}

pub struct Embedder(Box<dyn Model>);

impl Provider {
    /// Vectors can be compared only if this is the same. It holds no key.
    pub fn identity(&self) -> String {
        match self {
            Provider::Hash => "hash".to_owned(),
            Provider::Local(folder) => {
                let weights = download::weights_in(folder).and_then(|path| path.metadata().ok());
                format!("{} {:?}", folder.display(), weights.map(|weights| weights.len()))
            }
            Provider::Endpoint(endpoint) => format!("{} {}", endpoint.base_url, endpoint.model),
        }
    }

    pub fn load(&self) -> Result<Embedder> {
        Ok(Embedder(match self {
            Provider::Hash => Box::new(hash::Hashed),
            #[cfg(feature = "local-model")]
            Provider::Local(folder) => Box::new(local::Local::load(folder)?),
            #[cfg(not(feature = "local-model"))]
            Provider::Local(_) => {
                anyhow::bail!(
                    "this build runs no local model; install with `--features local-model`"
                )
            }
            Provider::Endpoint(endpoint) => Box::new(endpoint.connect()?),
        }))
    }
}

impl Embedder {
    /// One vector of unit length for each text, or of zeros for a text that says nothing.
    pub fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        let mut vectors = self.0.embed(texts, purpose)?;
        ensure!(
            vectors.len() == texts.len(),
            "the model gave {} vectors for {} texts",
            vectors.len(),
            texts.len()
        );
        for vector in &mut vectors {
            let length = vector.iter().map(|part| part * part).sum::<f32>().sqrt();
            ensure!(!vector.is_empty() && length.is_finite(), "the model gave an invalid vector");
            vector.iter_mut().for_each(|part| *part /= length.max(f32::MIN_POSITIVE));
        }
        Ok(vectors)
    }
}
