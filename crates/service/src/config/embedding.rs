//! The `embeddingPolicy` section, and the provider that it comes to.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use graphflow_models::{Endpoint, Provider, download};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::models_folder;

const LOCAL_MODEL: &str = "Xenova/all-MiniLM-L6-v2";
const OPENAI_MODEL: &str = "text-embedding-3-small";
const OPENAI_URL: &str = "https://api.openai.com/v1";

/// Search by meaning, beside search by words. It is off unless a provider is named or it is enabled.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct EmbeddingPolicy {
    /// If true with no provider named, the provider is "local".
    pub enabled: Option<bool>,
    pub provider: Option<ProviderName>,
    /// For "local", a downloaded `owner/model` or a folder. For "openai", the endpoint's name for it.
    pub model: Option<String>,
    /// For "openai". Otherwise OPENAI_BASE_URL, or OpenAI's own.
    pub base_url: Option<String>,
    /// For "openai". Otherwise OPENAI_API_KEY, unless `baseUrl` is set.
    pub api_key: Option<String>,
    /// How many of the nearest symbols join the candidates.
    pub top_k: NonZeroUsize,
    /// Symbols whose cosine with the question is lower are not near.
    pub min_similarity: f64,
    /// A question whose own vector takes longer than this is answered without it.
    pub timeout_ms: u64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProviderName {
    /// A model that runs in process.
    Local,
    /// An OpenAI-compatible endpoint, which is sent the project's code.
    Openai,
    /// Hashed pieces of words, with no model.
    Hash,
}

impl Default for EmbeddingPolicy {
    fn default() -> Self {
        EmbeddingPolicy {
            enabled: None,
            provider: None,
            model: None,
            base_url: None,
            api_key: None,
            top_k: const { NonZeroUsize::new(30).unwrap() },
            min_similarity: 0.25,
            timeout_ms: 1_000,
        }
    }
}

impl EmbeddingPolicy {
    /// `None` if vectors are off.
    pub(crate) fn provider(&self, root: &Path) -> Result<Option<Provider>> {
        if !self.enabled.unwrap_or(self.provider.is_some()) {
            return Ok(None);
        }
        let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
        let from_env = |name: &str| given(&std::env::var(name).ok());
        Ok(Some(match self.provider.unwrap_or(ProviderName::Local) {
            ProviderName::Hash => Provider::Hash,
            ProviderName::Local => Provider::Local(model_folder(
                given(&self.model).as_deref().unwrap_or(LOCAL_MODEL),
                root,
            )?),
            ProviderName::Openai => {
                // OpenAI's key is not for a server that only this section names.
                let usual_key =
                    from_env("OPENAI_API_KEY").filter(|_| given(&self.base_url).is_none());
                let api_key = given(&self.api_key).or(usual_key).unwrap_or_default();
                let base_url = given(&self.base_url).or_else(|| from_env("OPENAI_BASE_URL"));
                ensure!(
                    base_url.is_some() || !api_key.is_empty(),
                    "set embeddingPolicy.apiKey or OPENAI_API_KEY, or embeddingPolicy.baseUrl"
                );
                Provider::Endpoint(Endpoint {
                    base_url: base_url.unwrap_or(OPENAI_URL.to_owned()),
                    model: given(&self.model).unwrap_or(OPENAI_MODEL.to_owned()),
                    api_key,
                })
            }
        }))
    }
}

fn model_folder(model: &str, root: &Path) -> Result<PathBuf> {
    if !download::is_model_name(model) {
        return Ok(root.join(model));
    }
    let folder = models_folder()?.join(model);
    ensure!(
        download::weights_in(&folder).is_some(),
        "the model is not here yet; run `graphflow model download {model}`"
    );
    Ok(folder)
}
