//! What an operation tells its caller while it works: progress and notices.
//! Internal to GraphFlow: no stable API.

mod notices;

pub use notices::{notice, or_notice, with_notices};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    Scanning,
    /// Another writer holds the index.
    Waiting,
    Parsing,
    Resolving,
    Embedding,
    Enriching,
    Fetching,
}

impl Phase {
    /// What its progress is counted in.
    pub fn unit(self) -> &'static str {
        match self {
            Phase::Enriching => "summaries",
            Phase::Fetching => "MiB",
            _ => "files",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub phase: Phase,
    pub done: usize,
    pub total: usize,
}

/// Follows an operation, and can stop it.
pub trait Monitor: Sync {
    fn progress(&self, progress: Progress);

    /// The index is current, and the question itself begins.
    fn finished(&self) {}

    fn is_cancelled(&self) -> bool {
        false
    }
}

pub struct Silent;

impl Monitor for Silent {
    fn progress(&self, _: Progress) {}
}
