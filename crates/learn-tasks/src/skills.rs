//! Shows skills with their evidence.

use std::fmt;

use graphflow_config::Transport;
use graphflow_error::Result;
use graphflow_state::Skill;
use graphflow_text::one_line;
use serde::Serialize;

use crate::Learning;

const MAX_LINE_CHARS: usize = 1_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SkillInsights {
    source: &'static str,
    transport: Transport,
    store_path: String,
    /// With those past the limit.
    count: usize,
    skills: Vec<Skill>,
}

impl Learning {
    /// Best first, and the retired last.
    pub fn skill_insights(&self, limit: usize, transport: Transport) -> Result<SkillInsights> {
        let mut skills = self
            .host
            .existing_memory()?
            .map(|memory| memory.skills(true))
            .transpose()?
            .unwrap_or_default();
        let (count, store_path) =
            (skills.len(), self.host.storage(&self.host.config()?)?.file().display().to_string());
        skills.truncate(limit);
        Ok(SkillInsights { source: "episodes", transport, store_path, count, skills })
    }
}

impl fmt::Display for SkillInsights {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.count == 0 {
            return write!(
                out,
                "No skills yet. `graphflow learn nightly` forms them from runs that recur and succeed."
            );
        }
        let mut blocks = Vec::new();
        for skill @ Skill { id, name, score, successes, uses, .. } in &self.skills {
            if skill.imported {
                blocks.push(one_line(
                    &format!(
                        "{name} ({id}): from GraphFlow 1.0, with score {score} in {uses} uses"
                    ),
                    MAX_LINE_CHARS,
                ));
                continue;
            }
            let mut lines = vec![format!(
                "{name} ({id}): score {score:.2}, held in {successes} of {uses} runs"
            )];
            lines.extend(skill.retired.iter().map(|reason| format!("retired: {reason}")));
            lines.extend(skill.description.iter().map(|words| format!("≈ {words}")));
            lines.push(format!("changes, in this order: {}", skill.files.join(", ")));
            lines.extend(
                skill
                    .evidence
                    .iter()
                    .map(|one| format!("{} {}: \"{}\"", one.run_id, one.outcome, one.task)),
            );
            blocks.push(
                Vec::from_iter(lines.iter().map(|line| one_line(line, MAX_LINE_CHARS)))
                    .join("\n    "),
            );
        }
        blocks.extend(
            (self.count > self.skills.len())
                .then(|| format!("{} more; raise the limit.", self.count - self.skills.len())),
        );
        write!(out, "{}", blocks.join("\n\n"))
    }
}
