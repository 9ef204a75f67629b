//! The keys that a settings page may show and change. None holds a secret, an address or a command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use graphflow_error::{Context, Result, ensure, error};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::file::{self, SYNTAX, without_value};
use crate::keys::Config;
use crate::{LOCAL_FILE, PROJECT_FILE, USER_FILE, excludes_of, load, load_own, variable};

/// They are saved with the project, if there is one.
const PROJECT_KEYS: [&str; 5] = [
    "graphPolicy.maxContextTokens",
    "graphPolicy.exclude",
    "graphPolicy.autoIndexOnSave",
    "learningPolicy.enableFlywheel",
    "learningPolicy.maxCommits",
];
const USER_KEYS: [&str; 8] = [
    "tiers.smart.provider",
    "tiers.smart.model",
    "tiers.economy.provider",
    "tiers.economy.model",
    "embeddingPolicy.provider",
    "graphPolicy.reranking.enabled",
    "graphPolicy.compression.enabled",
    "budgetPolicy.dailyTokenCap",
];

const EXCLUDE_KEY: &str = "graphPolicy.exclude";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Setting {
    /// The one in effect. The layers' `exclude` lists add up, so only the edited file's is given.
    value: Value,
    /// What decides it in place of the file that it is saved in.
    pub overridden_by: Option<String>,
}

fn at<'v>(layer: &'v Value, key: &str) -> &'v Value {
    key.split('.').fold(layer, |section, name| &section[name])
}

fn layer(file: &Path) -> Result<Value> {
    if file.exists() { file::read(file) } else { Ok(Value::Null) }
}

pub fn editable(
    root: Option<&Path>,
    explicit: Option<&Path>,
) -> Result<BTreeMap<&'static str, Setting>> {
    let config = root.map_or_else(|| load_own(explicit), |root| load(root, explicit, None))?;
    let (builds, config) = (config.graph_policy.enable_auto_build, serde_json::to_value(config)?);
    let mut layers = Vec::new();
    if let Some(root) = root.filter(|_| explicit.is_none()) {
        for name in [LOCAL_FILE, PROJECT_FILE] {
            layers.push((name, layer(&root.join(name))?));
        }
    }
    let mut all = BTreeMap::new();
    for key in PROJECT_KEYS.into_iter().chain(USER_KEYS) {
        let (edited, value) = (layer(&file_of(root, explicit, key)?)?, at(&config, key).clone());
        let mut above = layers.iter().take(if PROJECT_KEYS.contains(&key) { 1 } else { 2 });
        let setter = above.find(|(_, layer)| !value.is_null() && *at(layer, key) == value);
        let saved = at(&edited, key);
        let overridden_by = match setter {
            _ if key == EXCLUDE_KEY => None,
            _ if key == "graphPolicy.autoIndexOnSave" && !builds => {
                Some("graphPolicy.enableAutoBuild")
            }
            Some((name, _)) => Some(*name),
            None if saved.is_null() || *saved == value || variable(saved).is_some() => None,
            None => Some("another config file"),
        };
        let value = if key == EXCLUDE_KEY { excludes_of(&edited).into() } else { value };
        all.insert(key, Setting { value, overridden_by: overridden_by.map(str::to_owned) });
    }
    Ok(all)
}

fn file_of(root: Option<&Path>, explicit: Option<&Path>, key: &str) -> Result<PathBuf> {
    Ok(match (explicit, root.filter(|_| PROJECT_KEYS.contains(&key))) {
        (Some(file), _) => file.to_owned(),
        (None, Some(root)) => graphflow_files::resolve(root, Path::new(PROJECT_FILE))
            .filter(|file| file.starts_with(root))
            .context("the project's config is a link out of it")?,
        (None, None) => {
            std::env::home_dir().context("there is no home folder; set HOME")?.join(USER_FILE)
        }
    })
}

fn as_input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(on) => CstInputValue::Bool(on),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(as_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.into_iter().map(|(name, field)| (name, as_input(field))).collect(),
        ),
    }
}

/// Changes one key, and returns the file that it is in. Its comments stay. A broken file is left alone.
pub fn save(
    root: Option<&Path>,
    explicit: Option<&Path>,
    key: &str,
    value: Value,
) -> Result<PathBuf> {
    ensure!(
        PROJECT_KEYS.contains(&key) || USER_KEYS.contains(&key),
        "that key can be changed only in a config file"
    );
    let path = file_of(root, explicit, key)?;
    let alone = key.rsplit('.').fold(value.clone(), |inner, name| json!({ name: inner }));
    Config::deserialize(&alone)
        .map_err(|error| error!("{key} was not saved: {}", without_value(&error)))?;
    let mut text = "{}\n".to_owned();
    if path.exists() {
        file::read(&path)?;
        text = graphflow_text::decode(&std::fs::read(&path)?);
    }
    let (document, (sections, name)) = (
        CstRootNode::parse(&text, &SYNTAX).map_err(graphflow_error::Error::other)?,
        key.rsplit_once('.').unwrap_or_default(),
    );
    let section = sections
        .split('.')
        .fold(document.object_value_or_set(), |outer, name| outer.object_value_or_set(name));
    match section.get(name) {
        Some(old) => old.set_value(as_input(value)),
        None => _ = section.append(name, as_input(value)),
    }
    graphflow_files::write(&path, document.to_string())
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
