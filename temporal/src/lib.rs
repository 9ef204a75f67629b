//! Runs workflows on Temporal: the same scheduler inside a Temporal workflow, with each node's work
//! as an activity. Internal to GraphFlow: no stable API.

mod client;
mod driver;
mod payload;
mod request;
mod worker;
mod workflow;

pub use client::Engine;
pub use request::Request;
