//! The `learningPolicy` and `skillPolicy` sections.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is learned from runs and from git's history.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct LearningPolicy {
    /// If false, no answer uses history, episodes, lessons or skills. They are still kept.
    pub enable_flywheel: bool,
    /// How many of the latest commits are read, up to 50,000. 0 turns history off.
    pub max_commits: usize,
    /// How often `learn nightly` may change the ranking.
    pub training_cadence: Cadence,
    /// The percentage of episodes, the latest, that are held out to veto a change to the ranking. At most 50.
    pub canary_ratio: usize,
    /// Where `learn nightly` writes its dataset, events and summary, from the root. Empty for beside the index.
    pub export_path: String,
    pub events_path: String,
    pub summary_path: String,
    pub skill_evolution: SkillEvolution,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cadence {
    /// Each time that it is run.
    Nightly,
    /// A week after the last change.
    Weekly,
}

/// How `learn nightly` forms skills.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct SkillEvolution {
    /// If false, the skills stay as they are.
    pub enabled: bool,
    /// A model of the Economy tier that describes each new skill. It is sent tasks and paths.
    pub model: Option<String>,
    /// How often files must change together, or skills follow one another.
    pub min_co_occur: NonZeroUsize,
    /// How many successes a skill needs.
    pub min_success: NonZeroUsize,
    /// Combine three skills as well as two.
    pub enable_triple_fusion: bool,
}

/// How skills are used.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct SkillPolicy {
    /// If false, skills are neither formed nor given as hints.
    pub enable_skill_flywheel: bool,
    /// For each goal of a plan.
    pub max_skill_hints: usize,
}

impl Default for LearningPolicy {
    fn default() -> Self {
        LearningPolicy {
            enable_flywheel: true,
            max_commits: 5_000,
            training_cadence: Cadence::Nightly,
            canary_ratio: 10,
            export_path: String::new(),
            events_path: String::new(),
            summary_path: String::new(),
            skill_evolution: SkillEvolution::default(),
        }
    }
}

impl Default for SkillEvolution {
    fn default() -> Self {
        let twice = const { NonZeroUsize::new(2).unwrap() };
        SkillEvolution {
            enabled: true,
            model: None,
            min_co_occur: twice,
            min_success: twice,
            enable_triple_fusion: true,
        }
    }
}

impl Default for SkillPolicy {
    fn default() -> Self {
        SkillPolicy { enable_skill_flywheel: true, max_skill_hints: 3 }
    }
}

impl SkillEvolution {
    /// With what the `GRAPHFLOW_SKILL_` variables say in place of its own values.
    pub fn with_environment(&self) -> graphflow_error::Result<SkillEvolution> {
        fn read<T: std::str::FromStr>(
            name: &str,
            expected: &str,
        ) -> graphflow_error::Result<Option<T>> {
            let value = std::env::var(format!("GRAPHFLOW_SKILL_{name}"))
                .ok()
                .filter(|value| !value.is_empty());
            value
                .map(|value| {
                    value.parse().map_err(|_| {
                        graphflow_error::error!("GRAPHFLOW_SKILL_{name} must be {expected}")
                    })
                })
                .transpose()
        }
        let is_on = |value: String| !["0", "false"].contains(&value.as_str());
        Ok(SkillEvolution {
            enabled: self.enabled,
            model: read("EVOLVE_MODEL", "a name")?.or(self.model.clone()),
            min_co_occur: read("EVOLVE_MIN_COOCCUR", "1 or more")?.unwrap_or(self.min_co_occur),
            min_success: read("EVOLVE_MIN_SUCCESS", "1 or more")?.unwrap_or(self.min_success),
            enable_triple_fusion: read("TRIPLE_FUSION", "0 or 1")?
                .map_or(self.enable_triple_fusion, is_on),
        })
    }
}
