//! What the latest commits said and changed, cached by commit. A commit that is no longer behind
//! HEAD is dropped, so a rewritten history leaves nothing behind.

mod log;
mod reader;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use graphflow_error::Result;
use graphflow_git::Git;
use graphflow_snapshot::Snapshot;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::changes::{Change, Changes};
use log::Commit;
pub use reader::{HistoryReader, HistoryReport};

const BATCH: usize = 250;

/// All that questions need. The cache has the commits after it, which only catching up reads.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// Identifies the HEAD and the settings that it was read for.
    pub stamp: i64,
    pub commits: usize,
    /// How many more a limit or a failure left unread.
    pub unread: usize,
    pub problem: Option<String>,
    /// The time that git was given.
    pub timeout: Duration,
    pub changes: Changes,
    /// Old paths, and what their files are called now.
    renamed: BTreeMap<String, String>,
}

pub struct HistoryRequest<'r> {
    pub root: &'r Path,
    /// Whether the root is the top of its work tree.
    pub is_top: bool,
    /// `None` if nothing may be written.
    pub cache: Option<&'r Path>,
    pub format: i32,
    pub stamp: i64,
    /// How far back it goes.
    pub max_commits: usize,
    /// The most that it does this time.
    pub max_new_commits: usize,
    pub timeout: Duration,
}

impl History {
    pub fn load(cache: &Path, format: i32) -> Option<History> {
        crate::cache::load(cache, format).filter(|history: &History| history.changes.is_sound())
    }

    /// It is never lost to a failure: what was read counts, and `problem` says why there is no more.
    pub fn catch_up(request: &HistoryRequest) -> (History, Result<()>) {
        let cached: Option<(History, Vec<Commit>)> =
            request.cache.and_then(|cache| crate::cache::load(cache, request.format));
        let cached = cached.into_iter().flat_map(|(_, commits)| commits);
        let mut known: FxHashMap<String, Commit> =
            cached.map(|commit| (commit.id.clone(), commit)).collect();
        let mut ids = Vec::new();
        let problem =
            read_new(request, &mut ids, &mut known).err().map(|error| format!("{error:#}"));
        let commits: Vec<Commit> = ids.iter().filter_map(|id| known.remove(id)).collect();
        let history = History {
            stamp: request.stamp,
            unread: ids.len() - commits.len(),
            problem,
            timeout: request.timeout,
            ..History::of(&commits)
        };
        let saved = request.cache.map_or(Ok(()), |cache| {
            crate::cache::save(cache, request.format, &(&history, commits))
        });
        (history, saved)
    }

    /// `commits` are newest first.
    fn of(commits: &[Commit]) -> History {
        let (mut renamed, mut changes) = (BTreeMap::<String, String>::new(), Vec::new());
        for commit in commits {
            let now = |path: &String| renamed.get(path).unwrap_or(path).clone();
            changes.push(Change {
                said: commit.said.clone(),
                files: commit.written.iter().map(now).collect(),
            });
            let moves: Vec<_> =
                commit.renamed.iter().map(|(old, new)| (old.clone(), now(new))).collect();
            renamed.extend(moves);
        }
        changes.retain(|change| !change.files.is_empty());
        changes.reverse();
        History {
            commits: commits.len(),
            changes: Changes::of(&changes),
            renamed,
            ..History::default()
        }
    }

    /// Where a file is now, as far as commits tell.
    pub fn present_path(&self, snapshot: &Snapshot, path: &str) -> String {
        let moved = self.renamed.get(path).filter(|_| snapshot.catalog.at(path).is_none());
        moved.map_or(path, String::as_str).to_owned()
    }
}

fn read_new(
    request: &HistoryRequest,
    ids: &mut Vec<String>,
    known: &mut FxHashMap<String, Commit>,
) -> Result<()> {
    let started = Instant::now();
    let git =
        || Git { root: request.root, timeout: request.timeout.saturating_sub(started.elapsed()) };
    *ids = log::latest(git(), request.max_commits, request.is_top)?;
    let new = ids.iter().filter(|id| !known.contains_key(*id)).map(String::as_str);
    for batch in Vec::from_iter(new.take(request.max_new_commits)).chunks(BATCH) {
        known
            .extend(log::read(git(), batch)?.into_iter().map(|commit| (commit.id.clone(), commit)));
    }
    Ok(())
}
