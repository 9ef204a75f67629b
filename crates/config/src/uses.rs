//! The keys that say what language models are used for.

use std::num::{NonZeroU64, NonZeroUsize};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where one use gets its model, if not from its tier.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Connection {
    pub backend: Backend,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub api_key: Option<String>,
    /// It is sent only this section's own `apiKey`.
    pub base_url: Option<String>,
    /// For one request.
    pub timeout_ms: Option<NonZeroU64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// Whatever the tier has.
    #[default]
    Inherit,
    /// Never the offline model.
    Network,
    /// Only the offline model.
    Local,
}

/// One-line summaries of symbols, files and folders, written by the Economy tier.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct SemanticEnrichment {
    /// If false, summaries are neither written nor used.
    pub enabled: bool,
    /// Write the missing summaries after each index.
    pub auto_run_on_index: bool,
    pub mode: EnrichmentMode,
    /// How many requests are under way at once.
    pub batch_size: NonZeroUsize,
    /// A pause between batches.
    pub sleep_ms: u64,
    #[serde(flatten)]
    pub connection: Connection,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EnrichmentMode {
    /// Follow each index if `autoRunOnIndex` is set.
    PostIndex,
    /// The same as "post-index".
    Streaming,
    /// Never follow an index.
    Off,
}

impl Default for SemanticEnrichment {
    fn default() -> Self {
        SemanticEnrichment {
            enabled: true,
            auto_run_on_index: false,
            mode: EnrichmentMode::PostIndex,
            batch_size: const { NonZeroUsize::new(5).unwrap() },
            sleep_ms: 0,
            connection: Connection::default(),
        }
    }
}

impl SemanticEnrichment {
    pub fn follows_index(&self) -> bool {
        self.enabled && self.auto_run_on_index && self.mode != EnrichmentMode::Off
    }
}

/// The Economy tier reorders the best hits of a search or a pack, in one call.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Reranking {
    pub enabled: bool,
    /// How many symbols it is shown, up to 40.
    pub candidates: NonZeroUsize,
    #[serde(flatten)]
    pub connection: Connection,
}

impl Default for Reranking {
    fn default() -> Self {
        Reranking {
            enabled: false,
            candidates: const { NonZeroUsize::new(12).unwrap() },
            connection: Connection::default(),
        }
    }
}

/// The Smart tier proposes a plan's steps, and ideas.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct PlanningPolicy {
    /// By default, only if `tiers.smart` names a provider or a model.
    pub enabled: Option<bool>,
    #[serde(flatten)]
    pub connection: Connection,
}
