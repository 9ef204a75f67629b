//! Workflows, and the pure scheduler that runs them.
//! It does not know how plans are made. Internal to GraphFlow: no stable API.
//!
//! The model and the events are stored as JSON. Add fields with defaults; rename and remove none.

mod arguments;
mod check;
mod compile;
mod event;
mod expression;
mod load;
mod model;
mod order;
mod reducer;
mod run;
mod schedule;
mod show;
mod structured;
mod work;

use graphflow_error::ErrorKind;

pub use arguments::{PROMPT, PROMPT_FILE, SAFE_FORM, check_executor};
pub use check::{NodeCheck, ROLE_TOOLS, check, check_edits, check_nodes};
pub use event::{Edit, Event, Lease, Milliseconds, Usage};
pub use expression::{literal, unliteral};
pub use load::{MAX_FILE_BYTES, Source, load, parse_edits, to_yaml};
pub use model::*;
pub use order::order;
pub use run::{Actor, Checkpoint, Outcome, Progress, Run, State, Status};
pub use schedule::{Schedule, is_named_zone, system_zone};
pub use show::{Drawing, draw};
pub use work::{Action, Assignment, Command, Work};

pub type Result<T> = std::result::Result<T, Error>;
/// Named values.
pub type Fields = serde_json::Map<String, serde_json::Value>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the steps wait for one another: {}; take one of these dependencies away", .0.join(" → "))]
    Cycle(Vec<String>),
    #[error("there is no step `{0}`")]
    UnknownNode(String),
    #[error("the id `{0}` is taken; ids are never used twice")]
    DuplicateNode(String),
    #[error("there are over {MAX_NODES} steps; split the task")]
    TooManyNodes,
    #[error(transparent)]
    Invalid(#[from] Problem),
    /// The event does not fit the state that the run is in.
    #[error("{0}")]
    Refused(String),
}

impl From<Error> for graphflow_error::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(_) => Self::new(ErrorKind::Refused, error),
            _ => Self::other(error),
        }
    }
}

/// A fault in a workflow, and where it is.
#[derive(Debug, Default, thiserror::Error)]
#[error("{}{message}", within.iter().map(|name| format!("in `{name}`: ")).collect::<String>())]
pub struct Problem {
    /// The names that lead to the inner workflow that has it.
    within: Vec<String>,
    item: Option<Item>,
    message: String,
}

#[derive(Debug, Clone, Copy)]
enum Item {
    Node(usize),
    Edge(usize),
    Hook(usize),
}

impl Problem {
    fn new(message: impl Into<String>) -> Problem {
        Problem { message: message.into(), ..Problem::default() }
    }

    fn at(workflow: &Workflow, item: Item, message: impl std::fmt::Display) -> Problem {
        let name = match item {
            Item::Node(at) => format!("node `{}`", workflow.nodes[at].id),
            Item::Edge(at) => {
                format!("edge {} → {}", workflow.edges[at].from, workflow.edges[at].to)
            }
            Item::Hook(at) => format!("hook {}", at + 1),
        };
        Problem { within: Vec::new(), item: Some(item), message: format!("{name}: {message}") }
    }

    fn inside(mut self, name: &str) -> Problem {
        self.within.insert(0, name.to_owned());
        self
    }
}

/// Says that there is no such thing, and which of `known` may be meant.
fn unknown<'k>(what: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    const LISTED: usize = 12;
    let (name, known) = (graphflow_text::one_line(name, 80), Vec::from_iter(known));
    let likeness = |other: &&str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(closest) if likeness(closest) > 0.8 => {
            format!("there is no {what} `{name}`; did you mean `{closest}`?")
        }
        Some(_) if known.len() <= LISTED => {
            format!("there is no {what} `{name}`; there are: {}", known.join(", "))
        }
        _ => format!("there is no {what} `{name}`"),
    }
}
