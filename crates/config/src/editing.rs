//! The keys that a settings page may show and change. None holds a secret, an address or a command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use graphflow_error::{Context, Result, ensure, error};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::file::{self, SYNTAX, without_value};
use crate::keys::Config;
use crate::{PROJECT_FILE, USER_FILE, excludes_of, load, load_own};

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

/// Each key's value in effect. The layers' `exclude` lists add up, so only the edited file's is given.
pub fn editable(
    root: Option<&Path>,
    explicit: Option<&Path>,
) -> Result<BTreeMap<&'static str, Value>> {
    let config = serde_json::to_value(
        root.map_or_else(|| load_own(explicit), |root| load(root, explicit, None))?,
    )?;
    let value = |key: &str| key.split('.').fold(&config, |section, name| &section[name]).clone();
    let mut all =
        BTreeMap::from_iter(PROJECT_KEYS.into_iter().chain(USER_KEYS).map(|key| (key, value(key))));
    let edited = Some(file_of(root, explicit, EXCLUDE_KEY)?).filter(|file| file.exists());
    let layer = edited.as_deref().map(file::read).transpose()?.unwrap_or_default();
    all.insert(EXCLUDE_KEY, excludes_of(&layer).into());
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
