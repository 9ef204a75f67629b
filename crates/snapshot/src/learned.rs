//! What was learned from commits, episodes and lessons, as plain data.

use graphflow_graph::{FileId, Span};
use serde::Serialize;

use crate::{Result, Snapshot};

pub const NOTE_PREFIX: &str = "lesson:";
/// A smaller boost does not make a file a candidate.
pub const MIN_BOOST: f64 = 0.04;
const WHOLE: Span = Span { start: 1, end: u32::MAX };

/// A failure there does not fail the question.
pub trait LearnedSignals {
    /// The files that similar commits and episodes changed, by their positions in the catalog.
    fn boosts(&self, snapshot: &Snapshot, question: &str) -> Vec<(usize, LearnedBoost)>;
    /// The other files that often changed with any of `paths`, the surest first.
    fn co_changes(&self, snapshot: &Snapshot, paths: &[&str]) -> Vec<CoChange>;
    /// `names` bring back the notes about code that had them and is gone.
    fn notes(
        &self,
        snapshot: &Snapshot,
        touched: &[Touched],
        names: &[String],
        limit: usize,
    ) -> Result<Vec<Note>>;
    fn note(&self, snapshot: &Snapshot, id: &str) -> Result<Option<Note>>;
}

/// What history and episodes add to a source file's score. Its weights are learned, so it comes weighted.
#[derive(Debug, Clone, Copy, Default)]
pub struct LearnedBoost {
    pub history: f64,
    /// For the file that is first by its text, so that only strong history puts another before it.
    pub head_start: f64,
    pub episodes: f64,
}

impl LearnedBoost {
    pub fn total(&self) -> f64 {
        self.history + self.head_start + self.episodes
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct CoChange {
    pub path: String,
    /// It was in `together` of the latest `commits` to this file.
    pub with: String,
    pub together: usize,
    pub commits: usize,
}

/// Lines that a pack quotes or a step changes.
#[derive(Debug, Clone, Copy)]
pub struct Touched {
    pub file: FileId,
    pub span: Span,
}

impl Touched {
    pub fn whole(file: FileId) -> Touched {
        Touched { file, span: WHOLE }
    }

    pub fn is_whole(&self) -> bool {
        self.span == WHOLE
    }

    pub fn meets(&self, file: FileId, span: Span) -> bool {
        self.file == file && self.span.start <= span.end && span.start <= self.span.end
    }
}

/// A lesson, on one line.
#[derive(Debug, Clone)]
pub struct Note {
    pub id: String,
    pub text: String,
    /// An anchor.
    pub about: String,
    /// Why it may no longer hold, or nothing.
    pub caveat: &'static str,
}
