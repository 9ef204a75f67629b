//! The two tiers of models.

use graphflow_config::{Config, TierKeys};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Smart,
    Economy,
}

impl Tier {
    pub fn keys(self, config: &Config) -> &TierKeys {
        match self {
            Tier::Smart => &config.tiers.smart,
            Tier::Economy => &config.tiers.economy,
        }
    }
}
