//! Runs workflows on Temporal: the same scheduler inside a Temporal workflow, which keeps the run's
//! log, with each node's work as an activity. Internal to GraphFlow: no stable API.

mod client;
mod driver;
mod journal;
mod masking;
mod payload;
mod schedules;
mod worker;
mod workflow;

pub use client::Engine;
