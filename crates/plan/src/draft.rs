//! Steps that the calling agent, or a person, wrote.

use graphflow_graph::EdgeKind;
use graphflow_snapshot::Snapshot;
use serde::Deserialize;

use crate::ground::{AffectedFiles, Layer, safe_path};
use crate::{Error, Result};

const MAX_ID_CHARS: usize = 64;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Draft {
    /// Without one, it gets the next free number.
    pub id: Option<StepId>,
    pub task: String,
    pub depends_on: Option<Vec<StepId>>,
    /// Beside those that the graph shows must change.
    pub writes: Vec<String>,
    pub reads: Vec<String>,
    /// For a step of a run: go on without it.
    pub skip: bool,
}

/// `3` and `"3"` are the same id.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct StepId(pub String);

impl TryFrom<serde_json::Value> for StepId {
    type Error = Error;

    fn try_from(value: serde_json::Value) -> Result<StepId> {
        value.as_str().map_or(value.to_string(), str::to_owned).parse()
    }
}

impl std::str::FromStr for StepId {
    type Err = Error;

    fn from_str(id: &str) -> Result<StepId> {
        let is_plain = id.trim().chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if is_plain && (1..=MAX_ID_CHARS).contains(&id.trim().chars().count()) {
            return Ok(StepId(id.trim().to_owned()));
        }
        Err(Error::Invalid(format!(
            "a step's id is up to {MAX_ID_CHARS} letters, digits, `-`, `_` and `.`"
        )))
    }
}

/// Each path as the index writes it. A folder stands for its files.
pub(crate) fn paths(snapshot: &Snapshot, given: &[String]) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for path in given {
        let outside = || {
            Error::Invalid(format!("`{}` is not a path inside the project", path.escape_debug()))
        };
        let path = safe_path(path).ok_or_else(outside)?;
        match snapshot.catalog.under(&path) {
            [] => paths.push(path),
            files => paths.extend(files.iter().map(|file| file.path.clone())),
        }
    }
    Ok(paths)
}

impl Draft {
    /// Its author knows better than a search, but not better than the graph's edges.
    pub(crate) fn amend(&self, snapshot: &Snapshot, footprint: &mut AffectedFiles) -> Result<()> {
        let writes = paths(snapshot, &self.writes)?;
        let is_exact = !footprint.name.is_empty();
        if !writes.is_empty() && !is_exact {
            std::mem::take(&mut footprint.writes).keys().for_each(|path| footprint.read(path, 0));
            footprint.reason = "its files are those that the draft gave".to_owned();
            footprint.changed.retain(|id| {
                snapshot.file(id.file()).is_ok_and(|file| writes.contains(&file.path))
            });
            if footprint.changed.is_empty() {
                for file in writes.iter().filter_map(|path| snapshot.catalog.at(path)) {
                    footprint
                        .changed
                        .extend(graphflow_navigate::Node::File(file.id).contents(snapshot)?);
                }
            }
        }
        writes.iter().for_each(|path| footprint.write(path, Layer::Uses, 0));
        paths(snapshot, &self.reads)?.iter().for_each(|path| footprint.read(path, 0));
        footprint.reads.retain(|path, _| !footprint.writes.contains_key(path));
        Ok(())
    }
}

/// Whether a file that `user` writes imports one that `definer` writes.
pub(crate) fn imports_from(
    snapshot: &Snapshot,
    user: &AffectedFiles,
    definer: &AffectedFiles,
) -> Result<bool> {
    for file in user.writes.keys().filter_map(|path| snapshot.catalog.at(path)) {
        for edge in snapshot.store.edges_from(file.id.into())? {
            if edge.kind == EdgeKind::Imports
                && definer.writes.contains_key(&snapshot.file(edge.target.file())?.path)
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
