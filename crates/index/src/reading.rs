//! What parsing one version of a file gave. It is kept for a while after the file has changed.

use graphflow_graph::{EdgeKind, FileId, Symbol};
use graphflow_store::{Result, Store};
use graphflow_syntax::{Facts, Mention, Parsed, Problem};
use serde::{Deserialize, Serialize};

use crate::contained;

#[derive(Serialize, Deserialize)]
pub(crate) struct Reading {
    pub symbols: Vec<Symbol>,
    pub facts: Facts,
    pub mentions: Vec<Mention>,
    pub problem: Option<String>,
}

impl Reading {
    pub fn of(path: &str, text: &str) -> Reading {
        let Parsed { symbols, facts, mentions, problem } = contained(|| {
            graphflow_syntax::parse(path, text)
        })
        .unwrap_or_else(|| Parsed { problem: Some(Problem::Internal), ..Parsed::default() });
        Reading { symbols, facts, mentions, problem: problem.map(|problem| problem.to_string()) }
    }

    /// Keeps, and returns, the reading of an indexed file that is about to be removed.
    pub fn retire(store: &Store, file: FileId, path: &str, hash: i64) -> Result<Reading> {
        let uses = store.open_uses_in(file)?.into_iter();
        let mentions = uses.filter(|used| used.kind == EdgeKind::Mentions).map(|used| Mention {
            section: used.source.key(),
            line: used.line,
            name: used.name,
        });
        let reading = Reading {
            symbols: store.symbols_in(file)?.into_iter().map(|stored| stored.symbol).collect(),
            facts: Store::decode(&store.encoded_facts(file)?)?,
            mentions: mentions.collect(),
            problem: store.problem(file)?,
        };
        store.retire(path, hash, &Store::encode(&reading))?;
        Ok(reading)
    }

    /// Whatever fails here, the file can still be parsed.
    pub fn revive(store: &Store, path: &str, hash: i64) -> Option<Reading> {
        Store::decode(&store.revive(path, hash).ok()??).ok()
    }
}
