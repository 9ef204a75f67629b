//! One file's text to facts. It knows no other file. Internal to GraphFlow: no stable API.

mod extract;
pub mod facts;
mod keys;
mod language;
mod languages;
mod manifest;
mod markdown;

use graphflow_graph::{Symbol, SymbolKey};

pub use facts::Facts;
pub use language::{Family, Language};
pub use manifest::{Manifest, Patterns};

/// What was read from one file. Broken source still yields whatever parsed.
#[derive(Debug, Default)]
pub struct Parsed {
    /// In source order, owners first.
    pub symbols: Vec<Symbol>,
    pub facts: Facts,
    pub mentions: Vec<Mention>,
    pub problem: Option<Problem>,
}

/// A name that a document writes in backticks, with `.` between its parts.
#[derive(Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mention {
    pub section: SymbolKey,
    pub line: u32,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("syntax error at line {0}")]
    Syntax(u32),
    #[error("nested more than {} scopes deep at line {}", extract::MAX_SCOPE_DEPTH, .0)]
    TooDeep(u32),
    #[error("more than {} definitions", keys::MAX_DEFINITIONS)]
    TooManyDefinitions,
    #[error("too slow to parse; indexed as plain text")]
    TooSlow,
    #[error("GraphFlow failed to read it; indexed as plain text")]
    Internal,
    #[error("not a valid manifest: {0}")]
    Manifest(String),
}

/// Reads `text`, the content of the file at the root-relative `path`.
pub fn parse(path: &str, text: &str) -> Parsed {
    let mut parsed =
        Language::of(path).map_or_else(Parsed::default, |language| (language.read)(path, text));
    match Manifest::parse(path, text) {
        Some(Ok(manifest)) => parsed.facts.manifest = Some(manifest),
        Some(Err(cause)) => parsed.problem = Some(Problem::Manifest(cause)),
        None => {}
    }
    parsed
}
