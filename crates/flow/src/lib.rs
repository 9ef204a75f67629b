//! Workflows, and the pure scheduler that runs them.
//! It does not know how plans are made. Internal to GraphFlow: no stable API.
//!
//! The model and the events are stored as JSON. Add fields with defaults; rename and remove none.

mod event;
mod model;
mod scheduler;

pub use event::{Edit, Event, Lease, Milliseconds};
pub use model::{Kind, MAX_NODES, Node, Retry, Workflow, order};
pub use scheduler::{Progress, Run, State, Status};

pub type Result<T> = std::result::Result<T, Error>;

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
    /// The event does not fit the state that the run is in.
    #[error("{0}")]
    Refused(String),
}
