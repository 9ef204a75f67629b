//! Turns a task into steps that are grounded in the graph, and checks the work done for them.
//! It does not know who carries them out. Internal to GraphFlow: no stable API.

mod arrange;
mod baseline;
mod change;
pub mod check;
mod descriptor;
mod draft;
mod ground;
mod planner;
mod proposal;
mod render;
mod step;
mod task;
mod touch;
mod type_check;
mod verify;
pub mod workflow;

use graphflow_error::ErrorKind;
use graphflow_snapshot::Snapshot;
use graphflow_text::{counted, has_word as spells, listed};
use serde::Serialize;

pub use baseline::Baseline;
pub use baseline::Placeholder;
pub use change::{Change, ChangeKind};
pub use descriptor::{Descriptor, StepHints, schema};
pub use draft::{Draft, StepId};
pub use ground::refactorings;
pub use planner::{Request, plan};
pub use proposal::{Proposal, briefing};
pub use render::Style;
pub use step::Step;

/// The `planner` of a plan that no model proposed.
pub const OWN_PLANNER: &str = "graph";

/// What the planner can see of a project.
pub struct Project<'p> {
    pub snapshot: &'p Snapshot<'p>,
    /// Whether there is a file at this path from the root, indexed or not.
    pub has_file: &'p dyn Fn(&str) -> bool,
    /// The user's own command for the tests, if there is one.
    pub test_command: &'p [String],
    /// For each step's context.
    pub max_tokens: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Plan<S> {
    pub mode: Mode,
    pub reasons: Vec<String>,
    pub questions: Vec<OpenQuestion>,
    pub steps: Vec<S>,
    /// [`OWN_PLANNER`], or the provider and model whose steps these are.
    pub planner: String,
    /// A model's, and unchecked.
    pub ideas: Vec<String>,
}

impl<S> Plan<S> {
    pub fn with_steps<T>(self, steps: Vec<T>) -> Plan<T> {
        let Plan { mode, reasons, questions, planner, ideas, .. } = self;
        Plan { mode, reasons, questions, steps, planner, ideas }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Simple,
    Complex,
}

/// What must be answered before a goal can be planned.
#[derive(Debug, Clone, Default, Serialize)]
pub struct OpenQuestion {
    pub question: String,
    /// Anchors or names that the task could use instead.
    pub candidates: Vec<String>,
    /// The words of the task that a candidate would take the place of, if that is known.
    #[serde(skip)]
    pub subject: String,
    /// The candidates that are too many to print.
    #[serde(skip)]
    pub further: Vec<String>,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request is wrong, whatever the project.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Flow(#[from] graphflow_scheduler::Error),
    #[error(transparent)]
    Context(#[from] graphflow_snapshot::Error),
}

impl From<Error> for graphflow_error::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(_) => Self::new(ErrorKind::Usage, error),
            Error::Flow(cause) => cause.into(),
            Error::Context(cause) => cause.into(),
        }
    }
}

impl From<graphflow_store::Error> for Error {
    fn from(error: graphflow_store::Error) -> Self {
        Error::Context(error.into())
    }
}

pub fn kind_of(task: &str) -> task::Kind {
    task::Goal::of(task).kind
}
