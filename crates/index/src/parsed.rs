//! What parsing one version of a file gave. It is kept for a while after the file has changed.

use graphflow_graph::{EdgeKind, FileId, Symbol};
use graphflow_secrets::has_placeholder;
use graphflow_store::{Masking, Result, Secret, Store};
use graphflow_syntax::{Facts, Mention, Parsed, Problem};
use serde::{Deserialize, Serialize};

use crate::contained;

#[derive(Serialize, Deserialize)]
pub(crate) struct ParsedFile {
    pub symbols: Vec<Symbol>,
    pub facts: Facts,
    pub mentions: Vec<Mention>,
    pub problem: Option<String>,
    pub masking: Masking,
}

impl ParsedFile {
    /// The text `is_lossy` if it was decoded from invalid bytes.
    pub fn of(path: &str, text: &str, is_lossy: bool) -> ParsedFile {
        let Parsed { symbols, facts, mentions, problem, secrets, .. } =
            contained(|| graphflow_syntax::parse(path, text))
                .unwrap_or_else(|| Parsed::plain(path, text, Some(Problem::Internal)));
        let (mut line, mut counted) = (1, 0);
        let secrets = secrets.into_iter().map(|bytes| {
            line += text[counted..bytes.start].matches('\n').count() as u32;
            counted = bytes.start;
            Secret { bytes, line }
        });
        let masking =
            Masking { secrets: secrets.collect(), placeholders: placeholders(text), is_lossy };
        let problem = problem.map(|problem| problem.to_string());
        ParsedFile { symbols, facts, mentions, problem, masking }
    }

    /// Keeps, and returns, the reading of an indexed file that is about to be removed.
    pub fn retire(store: &Store, file: FileId, path: &str, hash: i64) -> Result<ParsedFile> {
        let uses = store.open_uses_in(file)?.into_iter();
        let mentions = uses.filter(|used| used.kind == EdgeKind::Mentions).map(|used| Mention {
            section: used.source.key(),
            line: used.line,
            name: used.name,
        });
        let (problem, masking) = store.problem_and_masking(file)?;
        let reading = ParsedFile {
            symbols: store.symbols_in(file)?.into_iter().map(|stored| stored.symbol).collect(),
            facts: Store::decompress(&store.encoded_facts(file)?)?,
            mentions: mentions.collect(),
            problem,
            masking,
        };
        store.retire(path, hash, &Store::compress(&reading))?;
        Ok(reading)
    }

    /// Whatever fails here, the file can still be parsed.
    pub fn revive(store: &Store, path: &str, hash: i64) -> Option<ParsedFile> {
        Store::decompress(&store.revive(path, hash).ok()??).ok()
    }
}

/// The lines that have the placeholder, each with a hash of its text.
pub fn placeholders(text: &str) -> Vec<(u32, u32)> {
    if !has_placeholder(text) {
        return Vec::new();
    }
    let lines = (1..).zip(text.lines()).filter(|(_, line)| has_placeholder(line));
    let hash = |line: &str| graphflow_text::content_hash(line.trim().as_bytes()) as u32;
    lines.map(|(number, line)| (number, hash(line))).collect()
}
