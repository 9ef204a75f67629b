//! Fetches models into the user's models folder, and nowhere else.

mod file;
mod gguf;
mod hub;

use std::path::PathBuf;

use serde::Serialize;

pub use gguf::{DEFAULT_MODEL, Gguf};
#[cfg(feature = "local-model")]
pub(crate) use hub::{POOLING, TOKENIZER};
pub use hub::{embedding_model, is_model_name, weights_in};

/// Gets the bytes so far and their total, and says whether to go on.
pub type Progress<'p> = &'p dyn Fn(u64, u64) -> bool;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Download {
    pub model: String,
    pub target_path: PathBuf,
    pub bytes: u64,
    /// Whether it was there already.
    pub skipped: bool,
    /// Whether its SHA-256 was compared with a known one.
    pub verified: bool,
    /// Whether it went on from an earlier, broken download.
    pub resumed: bool,
}

impl std::fmt::Display for Download {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let state = if self.skipped { "is already in" } else { "is now in" };
        let check = match (self.verified, self.skipped) {
            (true, _) => "checksum verified",
            (false, true) => "--force fetches it again",
            (false, false) => "NOT verified, since its source gave no checksum; see --sha256",
        };
        let (model, place) = (&self.model, self.target_path.display());
        write!(out, "{model} {state} {place} ({} MB; {check})", self.bytes.div_ceil(1_000_000))
    }
}
