//! What is learned, and how it reaches answers. Every other operation is whole without it.

pub(crate) mod episodes;
mod history;
pub(crate) mod lessons;
mod listing;
mod nightly;
mod past;
mod sharing;
mod skills;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use graphflow_learn::{Changes, History};
use graphflow_memory::Tuning;
use parking_lot::Mutex;

pub use history::HistoryReport;
pub(crate) use past::Learned;

/// What a process keeps between operations.
#[derive(Default)]
pub(crate) struct Learning {
    history: Mutex<Option<Arc<History>>>,
    /// Set if this process gave the first answer, and so leaves the history to another.
    has_put_off_history: AtomicBool,
    experience: Mutex<Option<(Tuning, Arc<Changes>)>>,
}

fn or_notice<T>(what: &str, read: Result<T, impl Into<anyhow::Error>>) -> Option<T> {
    read.map_err(|error| crate::notice(format!("answering without {what}: {:#}", error.into())))
        .ok()
}
