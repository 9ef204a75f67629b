//! Connects coding agents to GraphFlow, takes that back, and checks that they can start it.
//! It knows nothing of the index. Internal to GraphFlow: no stable API.

mod client;
mod doctor;
mod edit;
mod install;
mod program;
mod receipt;

use std::path::PathBuf;

pub use client::Client;
pub use doctor::{DoctorReport, OwnProblems, checkup};
pub use install::{Changes, Request};

const NAME: &str = "graphflow";

/// The project and the user that clients are set up for.
pub struct Site {
    /// `None` outside any project.
    pub root: Option<PathBuf>,
    pub home: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Project,
    User,
}
