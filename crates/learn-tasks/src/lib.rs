//! The commands for lessons, episodes and skills.
//! Internal to GraphFlow: no stable API.

pub mod episodes;
pub mod lessons;
mod listing;
mod nightly;
mod sharing;
mod skills;

use std::sync::Arc;

use graphflow_error::Result;
use graphflow_host::Host;
use graphflow_learn::{HistoryReader, HistoryReport, LearningCache};
use graphflow_llm_tasks::Models;

pub use episodes::Work;
pub use lessons::{check_lessons, keep, tie};
pub use listing::LessonList;
pub use skills::SkillInsights;

#[derive(Clone)]
pub struct Learning {
    pub host: Arc<dyn Host>,
    pub models: Models,
    pub cache: Arc<LearningCache>,
}

impl Learning {
    /// Reads all of git's history that is unread.
    pub fn read_history(&self) -> Result<HistoryReport> {
        let config = self.host.config()?;
        let reader = HistoryReader {
            root: self.host.root(),
            config: &config,
            location: &self.host.location(&config)?,
            cache: &self.cache,
            is_resident: self.host.is_resident(),
        };
        Ok(reader.read_all())
    }
}
