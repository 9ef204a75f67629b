//! Lets a model put skills into a sentence. It decides nothing about them.

use graphflow_config::Config;
use graphflow_error::Result;
use graphflow_llm::chat::RetryPolicy;
use graphflow_monitor::{Monitor, notice};
use graphflow_state::{Memory, Skill};

use crate::prose::PromptKind;
use crate::routes::Use;
use crate::{JobOptions, Models};

const SKILL_DESCRIPTION: PromptKind = PromptKind {
    request: "In one sentence, how is such a task done in this project?",
    max_tokens: 64,
    sentences: 1,
    max_chars: 200,
};
const MAX_DESCRIBED: usize = 20;

impl Models {
    /// The best of those that have no description yet.
    pub fn describe_skills(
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
                JobOptions {
                    purpose: Use::Enrichment,
                    retry_policy: RetryPolicy::Persistent,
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
                skills[at].description = Some(
                    SKILL_DESCRIPTION.read(&job.ask(&SKILL_DESCRIPTION.prompt(&facts))?, &facts),
                )
                .filter(|text| !text.is_empty());
                memory.replace_skills(&skills)?;
            }
            Ok(())
        };
        describe().unwrap_or_else(|error| notice(format!("skills are not described: {error:#}")));
    }
}
