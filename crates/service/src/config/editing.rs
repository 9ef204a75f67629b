//! The keys that a settings page may show and change. None holds a secret, an address or a command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Config, PROJECT_FILE, USER_FILE, load, load_own, parse, without_value};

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

/// Each key's value in effect.
pub fn editable(
    root: Option<&Path>,
    explicit: Option<&Path>,
) -> Result<BTreeMap<&'static str, Value>> {
    let config = serde_json::to_value(
        root.map_or_else(|| load_own(explicit), |root| load(root, explicit, None))?,
    )?;
    let value = |key: &str| key.split('.').fold(&config, |section, name| &section[name]).clone();
    Ok(PROJECT_KEYS.into_iter().chain(USER_KEYS).map(|key| (key, value(key))).collect())
}

/// Changes one key, and returns the file that it is in. A broken file is left alone.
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
    let file = match (explicit, root.filter(|_| PROJECT_KEYS.contains(&key))) {
        (Some(file), _) => file.to_owned(),
        (None, Some(root)) => crate::root::resolve(root, Path::new(PROJECT_FILE))
            .filter(|file| file.starts_with(root))
            .context("the project's config is a link out of it")?,
        (None, None) => {
            std::env::home_dir().context("there is no home folder; set HOME")?.join(USER_FILE)
        }
    };
    let mut config = if file.exists() { parse(&file)?.1 } else { json!({}) };
    let place = key.split('.').try_fold(&mut config, |section, name| {
        (section.is_object() || section.is_null()).then(|| &mut section[name])
    });
    *place.with_context(|| {
        format!("{} has a section that is not an object; mend it", file.display())
    })? = value;
    Config::deserialize(&config)
        .map_err(|error| anyhow!("{key} was not saved: {}", without_value(&error)))?;
    std::fs::write(&file, format!("{config:#}\n"))
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}
