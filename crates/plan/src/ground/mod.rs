//! Finds the files and lines that a goal takes.

mod change;
mod layers;
mod located;
mod mechanical;
mod moves;
mod refactoring;
mod targets;
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use graphflow_graph::NodeId;

use crate::task::Goal;
use crate::{OpenQuestion, Project, Result};
pub use refactoring::refactorings;
pub(crate) use targets::{family, safe_path};
pub(crate) use tests::{is_runnable, reaching};

#[derive(Debug, Clone, Default)]
pub(crate) struct AffectedFiles {
    /// What must change.
    pub writes: BTreeMap<String, Edit>,
    /// What merely might, or helps to understand it, with any lines to look at.
    pub reads: BTreeMap<String, BTreeSet<u32>>,
    /// What the goal is about, as anchors and as nodes.
    pub targets: Vec<String>,
    pub changed: Vec<NodeId>,
    /// The name that stands on the lines to change.
    pub name: String,
    /// The parameter that is renamed.
    pub parameter: String,
    /// Whether an override is removed, which leaves its callers as they are.
    pub is_override: bool,
    /// Names that exist only once this goal is done.
    pub introduces: Vec<String>,
    /// The earlier goals that it builds on, by their positions.
    pub builds_on: Vec<usize>,
    /// What the agent must know about some of its files.
    pub notes: Vec<String>,
    /// How its files were found.
    pub reason: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Edit {
    pub layer: Layer,
    pub lines: BTreeSet<u32>,
}

/// Each layer of a change is done before the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layer {
    /// With the files that export it again.
    Definition,
    Implementations,
    Uses,
}

/// Why a goal has no footprint.
pub(crate) enum GroundingError {
    Ask(OpenQuestion),
    Fail(crate::Error),
}

impl<E: Into<crate::Error>> From<E> for GroundingError {
    fn from(error: E) -> Self {
        GroundingError::Fail(error.into())
    }
}

type Grounding<T> = std::result::Result<T, GroundingError>;

const MAX_CANDIDATES: usize = 12;

fn ask<T>(question: String, candidates: Vec<String>) -> Grounding<T> {
    ask_about("", question, candidates)
}

/// `subject` is what the task says in place of one of `candidates`.
fn ask_about<T>(subject: &str, mut question: String, mut candidates: Vec<String>) -> Grounding<T> {
    let further = candidates.split_off(candidates.len().min(MAX_CANDIDATES));
    if !further.is_empty() {
        question +=
            &format!(" The first {MAX_CANDIDATES} of {} follow.", MAX_CANDIDATES + further.len());
    }
    Err(GroundingError::Ask(OpenQuestion {
        question,
        candidates,
        subject: subject.to_owned(),
        further,
    }))
}

/// `earlier` has the footprints of the goals before this one.
pub(crate) fn ground(
    project: &Project,
    goal: &Goal,
    earlier: &[AffectedFiles],
) -> Result<std::result::Result<AffectedFiles, OpenQuestion>> {
    let finder = targets::Finder {
        snapshot: project.snapshot,
        has_file: project.has_file,
        earlier,
        is_strict: false,
    };
    let exact =
        if goal.kind.is_mechanical() { mechanical::ground(&finder, goal) } else { Ok(None) };
    let found = match exact {
        Ok(None) if goal.seems_mechanical() => ask(
            "This looks like a rename, and was not understood. Say \"rename `a` to `b`\"."
                .to_owned(),
            Vec::new(),
        ),
        // The title of a report may begin with any word.
        Err(GroundingError::Ask(_)) if goal.is_report => located::ground(&finder, goal),
        Ok(None) => located::ground(&finder, goal),
        exact => exact.map(Option::unwrap_or_default),
    };
    match found {
        Ok(mut footprint) => {
            footprint.reads.retain(|path, _| !footprint.writes.contains_key(path));
            let named =
                goal.roles.names.iter().map(|(word, _)| &word.text).chain(&goal.roles.subjects);
            footprint.builds_on.extend(named.filter_map(|name| finder.introducer(name)));
            Ok(Ok(footprint))
        }
        Err(GroundingError::Ask(question)) => Ok(Err(question)),
        Err(GroundingError::Fail(error)) => Err(error),
    }
}

impl AffectedFiles {
    /// A line of 0 stands for none.
    pub fn write(&mut self, path: &str, layer: Layer, line: u32) {
        let edit =
            self.writes.entry(path.to_owned()).or_insert(Edit { layer, lines: BTreeSet::new() });
        edit.layer = edit.layer.min(layer);
        edit.lines.extend((line > 0).then_some(line));
    }

    pub fn read(&mut self, path: &str, line: u32) {
        self.reads.entry(path.to_owned()).or_default().extend((line > 0).then_some(line));
    }
}
