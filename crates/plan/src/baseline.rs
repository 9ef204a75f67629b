//! The files as they were when a step was first claimed, and what has changed since.
//! A run stores this. Add fields with defaults; rename and remove none.

use std::collections::BTreeSet;

use graphflow_navigate::Node;
use graphflow_secrets::{PLACEHOLDER, Syntax, find, has_placeholder};
use graphflow_snapshot::Snapshot;
use graphflow_store::{FileRow, StoredSymbol};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::step::fingerprint;
use crate::{Result, Step};

const MAX_PASTED: usize = 20;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// A hash of each path, and of its content.
    files: Vec<(u32, u32)>,
    /// Those of the step's files that did not parse, and those that existed.
    pub(crate) broken: Vec<String>,
    present: Vec<String>,
    /// A hash of each symbol's text in those files.
    symbols: Vec<u32>,
    /// A hash of each line that had the placeholder, with one of its path. `None` if nothing was
    /// masked, or the task asks for that word.
    placeholders: Option<Vec<(u32, u32)>>,
}

/// A line on which a file itself has the word that masks secrets.
pub struct Placeholder {
    pub path: String,
    pub line: u32,
    /// Of the line's text.
    pub hash: u32,
}

/// What a step's agent may have done. Files that other steps have begun are theirs.
pub struct Difference<'d> {
    pub own: Vec<&'d FileRow>,
    pub outside: Vec<&'d FileRow>,
    /// Those of both that are new.
    pub created: Vec<&'d String>,
    pub deleted: Vec<&'d String>,
    pub(crate) deleted_outside: usize,
}

fn symbol_hashes(snapshot: &Snapshot, file: &FileRow) -> Result<Vec<(StoredSymbol, u32)>> {
    let (symbols, lines) = (snapshot.symbols(file.id)?, snapshot.lines(file.id)?);
    let hash = |symbol: &StoredSymbol| {
        let own = lines.get(symbol.span.start as usize - 1..symbol.span.end as usize);
        fingerprint(&own.unwrap_or_default().concat())
    };
    Ok(symbols.iter().map(|symbol| (symbol.clone(), hash(symbol))).collect())
}

impl Baseline {
    /// `prompt` is the step's, before it is masked.
    pub fn take(
        snapshot: &Snapshot,
        step: &Step,
        placeholders: Vec<Placeholder>,
        prompt: &str,
    ) -> Result<Baseline> {
        let is_masked = snapshot.catalog.files.iter().any(|file| !file.masking.secrets.is_empty())
            || !find(prompt, Syntax::Prose).is_empty();
        let placeholders = placeholders.iter().map(|one| (one.hash, fingerprint(&one.path)));
        let own = || step.writes.iter().filter_map(|path| snapshot.catalog.at(path));
        let symbols =
            own().map(|file| symbol_hashes(snapshot, file)).collect::<Result<Vec<_>>>()?;
        Ok(Baseline {
            placeholders: (is_masked && !has_placeholder(&step.details.goal))
                .then(|| placeholders.collect()),
            files: snapshot
                .catalog
                .files
                .iter()
                .map(|file| (fingerprint(&file.path), file.hash as u32))
                .collect(),
            broken: own()
                .filter(|file| file.problem.is_some())
                .map(|file| file.path.clone())
                .collect(),
            present: own().map(|file| file.path.clone()).collect(),
            symbols: symbols.into_iter().flatten().map(|(_, hash)| hash).collect(),
        })
    }

    /// A problem for each of the placeholders that are there `now`, and that the step brought in.
    /// A line that had one before may be edited or moved.
    pub fn pasted_placeholders(
        &self,
        now: Vec<Placeholder>,
        step: &Step,
        others_begun: &BTreeSet<&String>,
    ) -> Vec<String> {
        let Some(before) = &self.placeholders else { return Vec::new() };
        let known = FxHashSet::from_iter(before.iter().map(|(hash, _)| *hash));
        let is_pasted = |one: &&Placeholder| {
            let had = || before.iter().filter(|(_, path)| *path == fingerprint(&one.path)).count();
            !known.contains(&one.hash)
                && (step.writes.contains(&one.path) || !others_begun.contains(&one.path))
                && now.iter().filter(|other| other.path == one.path).count() > had()
        };
        let problem = |Placeholder { path, line, .. }: &Placeholder| {
            format!(
                "{path}:{line}: {PLACEHOLDER} only masks a secret in quotes; put the real value back, from the file or from git"
            )
        };
        now.iter().filter(is_pasted).take(MAX_PASTED).map(problem).collect()
    }

    pub fn difference<'d>(
        &'d self,
        snapshot: &'d Snapshot,
        step: &Step,
        others_begun: &BTreeSet<&String>,
    ) -> Difference<'d> {
        let mut old: FxHashMap<u32, u32> = self.files.iter().copied().collect();
        let (mut own, mut outside, mut created) = (Vec::new(), Vec::new(), Vec::new());
        for file in &snapshot.catalog.files {
            let (before, is_own) =
                (old.remove(&fingerprint(&file.path)), || step.writes.contains(&file.path));
            if before != Some(file.hash as u32) && (is_own() || !others_begun.contains(&file.path))
            {
                created.extend(before.is_none().then_some(&file.path));
                if is_own() { own.push(file) } else { outside.push(file) }
            }
        }
        step.writes
            .iter()
            .chain(others_begun.iter().copied())
            .for_each(|path| _ = old.remove(&fingerprint(path)));
        let deleted =
            self.present.iter().filter(|path| snapshot.catalog.at(path).is_none()).collect();
        Difference { own, outside, created, deleted, deleted_outside: old.len() }
    }

    /// The innermost symbols of one of the step's files that changed, or else the file.
    pub fn changed_in(&self, snapshot: &Snapshot, file: &FileRow) -> Result<Vec<Node>> {
        let old: FxHashSet<&u32> = self.symbols.iter().collect();
        let mut changed: Vec<StoredSymbol> = Vec::new();
        for (symbol, _) in
            symbol_hashes(snapshot, file)?.into_iter().filter(|(_, hash)| !old.contains(hash))
        {
            let is_inside = |outer: &StoredSymbol| outer.span.covers(symbol.span);
            if !changed.last().is_some_and(|outer| outer.kind.is_callable() && is_inside(outer)) {
                changed.pop_if(|outer| is_inside(outer));
                changed.push(symbol);
            }
        }
        Ok(match self.present.contains(&file.path) && !changed.is_empty() {
            true => changed.into_iter().map(Node::Symbol).collect(),
            false => vec![Node::File(file.id)],
        })
    }
}
