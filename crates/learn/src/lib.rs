//! What GraphFlow learns: lessons, skills, and what history and episodes say of files. It knows no
//! front end. Internal to GraphFlow: no stable API.

pub mod cache;
mod changes;
pub mod gate;
pub mod hints;
mod history;
pub mod lessons;
mod signals;
pub mod skills;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use graphflow_state::Tuning;
use parking_lot::Mutex;

pub use changes::{Changes, task_terms};
pub use history::{History, HistoryReader, HistoryReport, HistoryRequest};
pub use signals::{Learned, MAX_EPISODES};

/// What a process keeps between operations.
#[derive(Default)]
pub struct LearningCache {
    pub(crate) history: Mutex<Option<Arc<History>>>,
    /// Set if this process gave the first answer, and so leaves the history to another.
    pub(crate) has_put_off_history: AtomicBool,
    pub(crate) experience: Mutex<Option<(Tuning, Arc<Changes>)>>,
}
