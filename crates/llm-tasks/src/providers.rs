//! One provider's settings, from the config and the environment, as a route.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use graphflow_config::{Config, Connection, Hosting, ProviderKeys, models_folder};
use graphflow_error::{Context, Result, bail, ensure};
use graphflow_llm::chat::{Dialect, Offline, Price, Route, Target};
use graphflow_llm::download::{DEFAULT_MODEL, Gguf};
use graphflow_llm::parse_url;

use crate::tier::Tier;

pub(crate) const OFFLINE: &str = "openbmb";
const OLLAMA_URL: &str = "http://localhost:11434/v1";

pub(crate) struct Known {
    pub name: &'static str,
    dialect: Dialect,
    base_url: &'static str,
    /// Each starts the names of variables: `_API_KEY`, and `_BASE_URL`. None if it needs no key.
    variables: &'static [&'static str],
    /// Smart, then Economy.
    models: Option<[&'static str; 2]>,
}

/// In their order of priority.
pub(crate) const KNOWN: [Known; 7] = [
    Known {
        name: "openai",
        dialect: Dialect::OpenAi,
        base_url: "https://api.openai.com/v1",
        variables: &["OPENAI"],
        models: Some(["gpt-6-sol", "gpt-6-luna"]),
    },
    Known {
        name: "anthropic",
        dialect: Dialect::Anthropic,
        base_url: "https://api.anthropic.com/v1",
        variables: &["ANTHROPIC"],
        models: Some(["claude-sonnet-4-6", "claude-haiku-4-5"]),
    },
    Known {
        name: "bailian",
        dialect: Dialect::Bailian,
        base_url: "https://dashscope.aliyuncs.com/compatible-mode/v1",
        variables: &["BAILIAN", "DASHSCOPE"],
        models: Some(["qwen3.7-plus", "qwen3.6-flash"]),
    },
    Known {
        name: "doubao",
        dialect: Dialect::Doubao,
        base_url: "https://ark.cn-beijing.volces.com/api/v3",
        variables: &["DOUBAO", "ARK"],
        models: Some(["doubao-seed-2-1-pro-260628", "doubao-seed-2-1-turbo-260628"]),
    },
    Known {
        name: OFFLINE,
        dialect: Dialect::LlamaCpp,
        base_url: "",
        variables: &["GRAPHFLOW_OPENBMB"],
        models: Some([DEFAULT_MODEL; 2]),
    },
    Known {
        name: "ollama",
        dialect: Dialect::Ollama,
        base_url: OLLAMA_URL,
        variables: &[],
        models: None,
    },
    Known {
        name: "llamacpp",
        dialect: Dialect::LlamaCpp,
        base_url: "http://127.0.0.1:8080/v1",
        variables: &[],
        // The server has one model, and ignores its name.
        models: Some(["default"; 2]),
    },
];

const ANY_SERVER: Known =
    Known { name: "", dialect: Dialect::OpenAi, base_url: "", variables: &[], models: None };

/// List prices in US dollars for a million tokens, in and out.
const PRICES: [(&str, f64, f64); 6] = [
    ("gpt-6-sol", 2.0, 10.0),
    ("gpt-6-luna", 0.1, 0.5),
    ("gpt-4.1", 2.0, 8.0),
    ("gpt-4.1-mini", 0.4, 1.6),
    ("claude-sonnet-4-6", 3.0, 15.0),
    ("claude-haiku-4-5", 1.0, 5.0),
];

pub(crate) fn given(value: &Option<String>) -> Option<String> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned)
}

fn from_env<T: FromStr>(name: &str) -> Option<T> {
    let parsed = given(&std::env::var(name).ok())?.parse();
    parsed
        .map_err(|_| {
            graphflow_monitor::notice(format!("{name} has no effect: its value cannot be read"))
        })
        .ok()
}

/// A provider's keys, with what the environment adds to them.
pub(crate) struct Provider<'p> {
    pub name: &'p str,
    pub keys: ProviderKeys,
    known: &'static Known,
    config: &'p Config,
}

impl<'p> Provider<'p> {
    pub fn named(config: &'p Config, name: &'p str) -> Provider<'p> {
        let known = KNOWN.iter().find(|known| known.name == name).unwrap_or(&ANY_SERVER);
        let mut keys = config.providers.get(name).cloned().unwrap_or_default();
        let usual = |end: &str| {
            known.variables.iter().find_map(|start| from_env(&format!("{start}_{end}")))
        };
        keys.api_key = given(&keys.api_key).or_else(|| usual("API_KEY"));
        keys.base_url = given(&keys.base_url).or_else(|| usual("BASE_URL"));
        if name == OFFLINE {
            let compression = &config.graph_policy.compression;
            let text =
                |own: &Option<String>, variable: &str| given(own).or_else(|| from_env(variable));
            keys = ProviderKeys {
                mode: keys.mode.or_else(|| from_env("GRAPHFLOW_OPENBMB_MODE")),
                timeout_ms: keys.timeout_ms.or_else(|| from_env("GRAPHFLOW_OPENBMB_TIMEOUT_MS")),
                max_tokens: keys.max_tokens.or_else(|| from_env("GRAPHFLOW_OPENBMB_MAX_TOKENS")),
                temperature: keys.temperature.or_else(|| from_env("GRAPHFLOW_OPENBMB_TEMPERATURE")),
                model_path: text(&keys.model_path, "GRAPHFLOW_OPENBMB_MODEL_PATH")
                    .or(given(&compression.embedded_model_path)),
                command_path: text(&keys.command_path, "GRAPHFLOW_MINICPM_COMMAND"),
                model_url: text(&keys.model_url, "GRAPHFLOW_MINICPM_MODEL_URL"),
                model_sha256: text(&keys.model_sha256, "GRAPHFLOW_MINICPM_MODEL_SHA256"),
                auto_download_model: keys
                    .auto_download_model
                    .or(compression.auto_download_embedded)
                    .or(from_env("GRAPHFLOW_OPENBMB_AUTO_DOWNLOAD")
                        .map(|on: String| on == "1" || on == "true")),
                ..keys
            };
        }
        Provider { name, keys, known, config }
    }

    /// With a use's own address and key. A key that is meant for another address stays behind.
    pub fn through(mut self, connection: &Connection) -> Self {
        if let Some(base_url) = given(&connection.base_url) {
            (self.keys.base_url, self.keys.api_key, self.keys.mode) = (Some(base_url), None, None);
        }
        self.keys.api_key = given(&connection.api_key).or(self.keys.api_key);
        self
    }

    pub fn is_embedded(&self) -> bool {
        self.name == OFFLINE
            && self.keys.mode.map_or(self.keys.base_url.is_none(), |mode| mode == Hosting::Embedded)
    }

    /// Whether the environment or the config gives it a key or an address.
    pub fn is_set(&self) -> bool {
        self.keys.api_key.is_some() || self.keys.base_url.is_some()
    }

    /// Whether it is a company's service, rather than a server of the user's or a misspelt name.
    pub fn is_hosted(&self) -> bool {
        self.known.base_url.starts_with("https:")
    }

    /// The offline model `name`, or else the one that the config chooses.
    pub fn gguf(&self, name: Option<String>) -> Gguf {
        let of_tier = Some(&self.config.tiers.economy)
            .filter(|tier| tier.provider.as_deref() == Some(OFFLINE))
            .and_then(|tier| given(&tier.model));
        let own = of_tier.or(given(&self.keys.model)).unwrap_or(DEFAULT_MODEL.to_owned());
        match name {
            Some(name) if name != own => Gguf { name, url: None, sha256: None },
            _ => Gguf {
                name: own,
                url: self.keys.model_url.clone(),
                sha256: self.keys.model_sha256.clone(),
            },
        }
    }

    /// Fails with how to set it up.
    pub fn route(&self, root: &Path, tier: Tier, model: Option<String>) -> Result<Route> {
        let name = self.name;
        let model_key = match given(&self.keys.model).filter(|_| model.is_none()) {
            Some(_) => format!("providers.{name}.model"),
            None if model.is_some() && model != given(&tier.keys(self.config).model) => {
                "the `model` of this use or node".to_owned()
            }
            None if model.is_some() => format!("tiers.{}.model", tier.to_string().to_lowercase()),
            None => format!(
                "tiers.{}.model, or providers.{name}.model",
                tier.to_string().to_lowercase()
            ),
        };
        let (model, target) = if self.is_embedded() {
            self.offline(root, model)?
        } else {
            let usual = self.known.models.map(|models| models[tier as usize].to_owned());
            let target = self.served()?;
            let model = model.or(given(&self.keys.model)).or(usual);
            (model.with_context(|| format!("it has no model; set providers.{name}.model"))?, target)
        };
        let listed =
            self.config.budget_policy.prices.get(&model).map(|own| (own.input, own.output));
        let usual = PRICES.iter().find(|(name, ..)| *name == model).map(|&(_, a, b)| (a, b));
        let price = listed.or(usual);
        let route = Route {
            provider: name.to_owned(),
            model,
            target,
            dialect: if self.keys.mode == Some(Hosting::Ollama) {
                Dialect::Ollama
            } else {
                self.known.dialect
            },
            price: price
                .map(|(input, output)| Price { input: input.max(0.0), output: output.max(0.0) }),
            timeout: self.keys.timeout_ms.map(|ms| Duration::from_millis(ms.get())),
            max_tokens: self.keys.max_tokens.map(Into::into),
            temperature: self.keys.temperature,
            reasoning_effort: given(&self.keys.reasoning_effort),
            model_key,
        };
        Ok(Route { price: route.price.or(route.is_here().then(Price::default)), ..route })
    }

    fn served(&self) -> Result<Target> {
        let (name, ProviderKeys { api_key, base_url, mode, .. }) = (self.name, &self.keys);
        let usual = if *mode == Some(Hosting::Ollama) { OLLAMA_URL } else { self.known.base_url };
        let needs_key = base_url.is_none() && self.is_hosted();
        let variable = self.known.variables.first().map(|start| format!("{start}_API_KEY or "));
        ensure!(
            api_key.is_some()
                || !(needs_key || self.config.routing_policy.require_api_key_for_healthy),
            "it has no key; set {}providers.{name}.apiKey",
            variable.unwrap_or_default()
        );
        let mut base_url = match base_url.as_deref().unwrap_or(usual) {
            "" => bail!(
                "it has no address; set providers.{name}.baseUrl, or check the name's spelling"
            ),
            text => parse_url(text).context("cannot use its `baseUrl`")?,
        };
        // Anthropic's own SDK, and Ollama's, are given the address without its version.
        let omits_version =
            ["anthropic", "ollama"].contains(&name) || *mode == Some(Hosting::Ollama);
        if omits_version && !base_url.path().trim_end_matches('/').ends_with("/v1") {
            base_url.set_path(&format!("{}/v1", base_url.path().trim_end_matches('/')));
        }
        Ok(Target::Served { base_url, api_key: api_key.clone().unwrap_or_default() })
    }

    fn offline(&self, root: &Path, model: Option<String>) -> Result<(String, Target)> {
        let gguf = self.gguf(model);
        let program = match &self.keys.command_path {
            // From the root, it would be a program of whichever repository is open.
            Some(path) if path.contains(std::path::is_separator) => {
                Some(user_path(Path::new(""), path)).filter(|path| path.is_absolute()).context(
                    "providers.openbmb.commandPath must be a full path, or start with ~/",
                )?
            }
            name => name.as_deref().unwrap_or("llama-server").into(),
        };
        let (name, model, how_to_fetch) = match &self.keys.model_path {
            Some(path) => {
                let file = user_path(root, path);
                let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                (
                    name,
                    file,
                    "put a GGUF there, or leave `modelPath` and `embeddedModelPath` out".to_owned(),
                )
            }
            None => {
                let how = format!("run `graphflow model download {}`", gguf.name);
                (gguf.name.clone(), gguf.path_in(&models_folder()?)?, how)
            }
        };
        Ok((name, Target::Offline(Offline { program, model, how_to_fetch })))
    }
}

/// From the home folder if it starts with `~/`, and otherwise from the root.
pub(crate) fn user_path(root: &Path, path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => root.join(path),
    }
}
