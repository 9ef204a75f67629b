//! How a file's quotes differ from the file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Masking {
    /// In order.
    pub secrets: Vec<Secret>,
    /// The lines on which the file itself has the placeholder, each with a hash of its text.
    pub placeholders: Vec<(u32, u32)>,
    /// Whether it has bytes that are not UTF-8, which are quoted as U+FFFD.
    pub is_lossy: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret {
    /// In the decoded text.
    pub bytes: Range<usize>,
    pub line: u32,
}

impl Masking {
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.secrets.iter().map(|secret| secret.bytes.clone())
    }

    /// The lines that hold a secret, in order.
    pub fn lines(&self) -> impl Iterator<Item = u32> {
        self.secrets.chunk_by(|a, b| a.line == b.line).map(|same| same[0].line)
    }
}
