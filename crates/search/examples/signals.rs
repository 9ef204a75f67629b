//! Prints the signals of each question's candidates, for `tools/ranking` to train on.
//!
//! Its argument is an index. It reads a case a line, `{"query", "also", "gold": ["PATH:LINE"]}`, and
//! prints the signals' names, and then a line for each case. A value is a byte, in hexadecimal.

use std::collections::BTreeSet;
use std::error::Error;
use std::io;

use graphflow_graph::{FileId, NodeId};
use graphflow_search::training::{FILE_SIGNALS, SYMBOL_SIGNALS, TRAITS, candidates};
use graphflow_search::{Explanation, Question};
use graphflow_snapshot::{Disk, QueryCache, Reader, Skipped, Snapshot};
use graphflow_store::{FileRow, Location, Store, StoredSymbol};
use serde::Deserialize;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct Case {
    query: String,
    #[serde(default)]
    also: Vec<String>,
    gold: Vec<String>,
}

fn main() -> Result<()> {
    let file = std::path::absolute(std::env::args().nth(1).ok_or("give the index's path")?)?;
    let store = Store::open_to_read(&Location { file, is_default: false, is_in_memory: false })?;
    store.begin_read(store.format()?)?;
    let cache = QueryCache::default();
    let snapshot = Snapshot::new(&store, &cache, &NoFiles)?;
    println!("{}", json!({ "files": FILE_SIGNALS, "symbols": SYMBOL_SIGNALS, "traits": TRAITS }));
    for line in io::stdin().lines() {
        println!("{}", describe(&snapshot, &serde_json::from_str(&line?)?)?);
    }
    Ok(())
}

fn describe(snapshot: &Snapshot, case: &Case) -> Result<Value> {
    let (gold_files, gold_symbols) = gold(snapshot, &case.gold)?;
    let question = Question::parse(&case.query)?.with_guesses(&case.also);
    let (mut ranking, traits) = candidates(snapshot, &question)?;
    // The kind of file is a rule, and is not learned.
    ranking.files.retain(|hit| hit.explanation.role_factor == 1.0);
    let place = |file: FileId| ranking.files.iter().position(|hit| hit.file == file);
    let files = ranking
        .files
        .iter()
        .map(|hit| json!([gold_files.contains(&hit.file), values(&hit.explanation, FILE_SIGNALS)]));
    let symbols = ranking.symbols.iter().filter(|hit| hit.explanation.role_factor == 1.0);
    let symbols = symbols.filter_map(|hit| {
        let is_gold = gold_symbols.contains(&hit.symbol.id());
        Some(json!([is_gold, values(&hit.explanation, SYMBOL_SIGNALS), place(hit.symbol.file)?]))
    });
    Ok(json!({
        "traits": traits,
        "gold": [gold_files.len(), gold_symbols.len()],
        "files": Vec::from_iter(files),
        "symbols": Vec::from_iter(symbols),
    }))
}

/// The file of each line, and the innermost function around it, or else the innermost type.
fn gold(snapshot: &Snapshot, lines: &[String]) -> Result<(BTreeSet<FileId>, BTreeSet<NodeId>)> {
    let (mut files, mut found) = (BTreeSet::new(), Vec::new());
    for (path, line) in lines.iter().filter_map(|place| place.rsplit_once(':')) {
        let (Some(file), line) = (snapshot.catalog.at(path), line.parse()?) else { continue };
        let all = snapshot.symbols(file.id)?;
        let mut around = all.iter().rev().filter(|symbol| symbol.span.contains(line));
        let function = around.clone().find(|symbol| symbol.kind.is_callable());
        files.insert(file.id);
        found.extend(function.or(around.find(|symbol| symbol.kind.is_type())).cloned());
    }
    let holds_gold = |outer: &StoredSymbol| {
        found.iter().any(|inner| inner.file == outer.file && inner.parent == outer.key)
    };
    let innermost = found.iter().filter(|symbol| symbol.kind.is_callable() || !holds_gold(symbol));
    Ok((files, innermost.map(StoredSymbol::id).collect()))
}

fn values(why: &Explanation, names: &[&str]) -> String {
    const DIGITS: &[u8] = b"0123456789abcdef";
    let value =
        |name: &&str| why.signals.iter().find(|one| one.signal == *name).map(|one| one.value);
    let bytes = names.iter().map(|name| (255.0 * value(name).unwrap_or(0.0)).round() as usize);
    bytes.flat_map(|byte| [byte / 16, byte % 16]).map(|digit| char::from(DIGITS[digit])).collect()
}

/// Ranking reads nothing but the index.
struct NoFiles;

impl Disk for NoFiles {
    fn quotable(&self, _: &FileRow) -> Option<String> {
        None
    }

    fn bytes(&self, _: &str) -> Option<Vec<u8>> {
        None
    }

    fn reader(&self) -> Reader<'_> {
        Box::new(|_| None)
    }

    fn skipped(&self) -> graphflow_snapshot::Result<Vec<Skipped>> {
        Ok(Vec::new())
    }

    fn repository(&self, _: &str) -> &str {
        ""
    }

    fn saved_wiring(&self) -> Option<Vec<u8>> {
        None
    }

    fn save_wiring(&self, _: &[u8]) {}
}
