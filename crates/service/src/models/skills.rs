//! Lets a model put skills into a sentence. It decides nothing about them.

use anyhow::Result;
use graphflow_index::Monitor;
use graphflow_memory::{Memory, Skill};
use graphflow_models::chat::Patience;

use super::Terms;
use super::prose::Genre;
use super::routes::Use;
use crate::config::Config;
use crate::{Workspace, notice};

const HABIT: Genre = Genre {
    request: "In one sentence, how is such a task done in this project?",
    max_tokens: 64,
    sentences: 1,
    max_chars: 200,
};
const MAX_DESCRIBED: usize = 20;

impl Workspace {
    /// The best of those that have no description yet.
    pub(crate) fn describe_skills(
        &self,
        config: &Config,
        model: &str,
        memory: &Memory,
        monitor: &dyn Monitor,
    ) {
        let mut config = config.clone();
        config.graph_policy.semantic_enrichment.connection.model = Some(model.to_owned());
        let describe = || -> Result<()> {
            let mut skills = memory.skills(true)?;
            let job = self.job(
                &config,
                Terms {
                    purpose: Use::Enrichment,
                    patience: Patience::Insistent,
                    timeout: None,
                    monitor,
                },
            )?;
            let is_new = |skill: &Skill| {
                skill.retired.is_none() && !skill.imported && skill.description.is_none()
            };
            for at in Vec::from_iter(
                (0..skills.len()).filter(|&at| is_new(&skills[at])).take(MAX_DESCRIBED),
            ) {
                let tasks: String =
                    skills[at].evidence.iter().map(|one| format!("Task: {}\n", one.task)).collect();
                let facts =
                    format!("{tasks}Files changed, in order: {}", skills[at].files.join(", "));
                skills[at].description = Some(HABIT.read(&job.ask(&HABIT.prompt(&facts))?, &facts))
                    .filter(|text| !text.is_empty());
                memory.replace_skills(&skills)?;
            }
            Ok(())
        };
        describe().unwrap_or_else(|error| notice(format!("skills are not described: {error:#}")));
    }
}
