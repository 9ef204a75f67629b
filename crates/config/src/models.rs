//! The keys that say which language models there are, and what they may cost.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One provider. The names "openai", "anthropic", "bailian", "doubao", "openbmb", "ollama" and "llamacpp" are known; any other is an OpenAI-compatible server.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct ProviderKeys {
    /// Best written as "${NAME}". Otherwise the provider's usual variable, such as OPENAI_API_KEY.
    pub api_key: Option<String>,
    pub base_url: Option<String>,
    /// For a tier that names no model of this provider. For "openbmb", a name that `model download` takes.
    pub model: Option<String>,
    /// For one request, whatever it is for.
    pub timeout_ms: Option<NonZeroU64>,
    /// For one reply, whatever it is for. Raise it for a model that thinks first.
    pub max_tokens: Option<NonZeroU32>,
    pub temperature: Option<f64>,
    /// Such as "low" or "high". The default is "none", where the provider allows it.
    pub reasoning_effort: Option<String>,
    /// For "openbmb": who runs the model.
    pub mode: Option<Hosting>,
    /// For "openbmb": a GGUF file, instead of a downloaded model.
    pub model_path: Option<String>,
    /// For "openbmb": the full path of llama.cpp's `llama-server`, if it is not on PATH.
    pub command_path: Option<String>,
    /// For "openbmb": where to download the model from, instead of Hugging Face.
    pub model_url: Option<String>,
    pub model_sha256: Option<String>,
    /// For "openbmb": let `graph enrich` and graphflow_model_download fetch the model.
    pub auto_download_model: Option<bool>,
    /// For "openbmb": further models that graphflow_model_download may fetch.
    pub allowed_models: Vec<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Hosting {
    /// GraphFlow starts `llama-server` itself.
    Embedded,
    Ollama,
    /// The server at `baseUrl`.
    OpenaiCompat,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "an object")]
pub struct Tiers {
    /// Plans.
    pub smart: TierKeys,
    /// Writes summaries, compresses and reranks.
    pub economy: TierKeys,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "an object")]
pub struct TierKeys {
    /// Otherwise the first that is set up, by `routingPolicy.providerPriority`.
    pub provider: Option<String>,
    pub model: Option<String>,
}

/// Which provider takes over from one that fails.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct RoutingPolicy {
    /// If false, a tier uses its first provider alone.
    pub enable_dynamic_routing: bool,
    /// Pass over a provider with a `baseUrl` of its own and no key.
    pub require_api_key_for_healthy: bool,
    /// If there are any, only these take over, in this order.
    pub provider_priority: Vec<String>,
}

impl Default for RoutingPolicy {
    fn default() -> Self {
        RoutingPolicy {
            enable_dynamic_routing: true,
            require_api_key_for_healthy: false,
            provider_priority: Vec::new(),
        }
    }
}

/// No call is made that could pass one of these caps.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct BudgetPolicy {
    /// For one command or tool call.
    pub run_token_cap: u64,
    /// In US dollars.
    pub run_cost_cap: Option<f64>,
    /// For all of this user's projects together, in a UTC day.
    pub daily_token_cap: u64,
    pub daily_cost_cap: Option<f64>,
    /// By the model's name.
    pub prices: BTreeMap<String, PriceKeys>,
}

/// In US dollars for a million tokens.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "an object")]
pub struct PriceKeys {
    pub input: f64,
    pub output: f64,
}

impl Default for BudgetPolicy {
    fn default() -> Self {
        BudgetPolicy {
            run_token_cap: 200_000,
            run_cost_cap: None,
            daily_token_cap: 2_000_000,
            daily_cost_cap: None,
            prices: BTreeMap::new(),
        }
    }
}
