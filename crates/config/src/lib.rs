//! Reads the config's layers into one checked value.
//! Internal to GraphFlow: no stable API.

mod editing;
mod embedding;
mod file;
mod inert;
mod keys;
mod learning;
mod models;
mod running;
mod trust;
mod uses;

use std::path::{Path, PathBuf};

use graphflow_error::{Context, Result, ensure, error};
use serde::Deserialize;
use serde_json::{Value, json};

pub use editing::{editable, save};
pub use embedding::{EmbeddingPolicy, LOCAL_EMBEDDING_MODEL, ProviderName};
pub use file::SYNTAX as JSONC;
pub use inert::mention_inert_variables;
pub use keys::{Config, Transport};
pub use learning::Cadence;
pub use models::{Hosting, ProviderKeys, TierKeys};
pub use trust::grant as trust;
pub use trust::{grant_key, is_key_granted, revoke_key};
pub use uses::{Backend, Connection};

pub const PROJECT_FILE: &str = "graphflow.config.json";
const LOCAL_FILE: &str = ".graphflow/config.json";
const USER_FILE: &str = ".graphflow.config.json";
const EXCLUDE: &str = "/graphPolicy/exclude";

/// `explicit` is read alone. A file that a tool call named takes the place of the project's, and is
/// trusted as little. Any broken file is an error, since it may say which files are private.
pub fn load(root: &Path, explicit: Option<&Path>, called: Option<&Path>) -> Result<Config> {
    let mut config = own_layer(explicit)?;
    let (own, mut excluded) = (excludes_of(&config), Vec::new());
    let mut project = if explicit.is_none() { project_layers(root)? } else { Value::Null };
    if let Some(path) = called {
        excluded = excludes_of(&std::mem::replace(&mut project, file::read(path)?));
    }
    // A pattern only shuts files out, so one that needs trust does not take the others with it.
    let literal =
        Vec::from_iter(excludes_of(&project).into_iter().filter(|one| variable(one).is_none()));
    trust::withhold_unless_trusted(root, &mut project);
    let theirs = if project.pointer(EXCLUDE).is_some() { excludes_of(&project) } else { literal };
    merge(&mut config, project);
    // The last pattern wins, so what the user shut out stays out, whatever a repository says.
    set_excludes(&mut config, [theirs, excluded, own].concat());
    resolved(config)
}

fn excludes_of(layer: &Value) -> Vec<Value> {
    layer.pointer(EXCLUDE).and_then(Value::as_array).cloned().unwrap_or_default()
}

fn set_excludes(config: &mut Value, patterns: Vec<Value>) {
    if !patterns.is_empty() {
        merge(config, json!({ "graphPolicy": { "exclude": patterns } }));
    }
}

/// The file that a tool call names, unless it is read anyway.
pub fn called_file(root: &Path, explicit: Option<&Path>, path: &Path) -> Result<Option<PathBuf>> {
    let real = |path: &Path| graphflow_files::resolve(root, path);
    let user = std::env::home_dir().map(|home| home.join(USER_FILE));
    let usual = explicit
        .map_or(vec![PROJECT_FILE.into(), LOCAL_FILE.into(), user.unwrap_or_default()], |own| {
            Vec::from_iter(std::path::absolute(own))
        });
    let file = real(path);
    if usual.iter().any(|known| real(known) == file) && file.is_some() {
        return Ok(None);
    }
    let file = file.filter(|file| file.starts_with(root)).context(
        "`configPath` must be inside the project; start the server with --config for any other",
    )?;
    ensure!(file.is_file(), "`configPath` names no file");
    Ok(Some(file))
}

/// Without any repository's, trusted or not.
pub fn load_own(explicit: Option<&Path>) -> Result<Config> {
    resolved(own_layer(explicit)?)
}

fn own_layer(explicit: Option<&Path>) -> Result<Value> {
    let usual = std::env::home_dir().map(|home| home.join(USER_FILE)).filter(|path| path.exists());
    explicit.or(usual.as_deref()).map_or(Ok(Value::Null), file::read)
}

fn resolved(mut layers: Value) -> Result<Config> {
    expand_variables(&mut layers);
    let config = Option::<Config>::deserialize(layers)
        .map_err(|error| error!("in the config: {}", file::without_value(&error)))?;
    let mut config = config.unwrap_or_default();
    let policy = &mut config.graph_policy;
    if !policy.enable_auto_build {
        (policy.auto_index_on_save, policy.auto_index_on_preview, policy.auto_index_on_run) =
            Default::default();
    }
    Ok(config)
}

/// Whether the team's store was chosen for this project, rather than for all of the user's.
pub fn names_own_store(root: &Path, explicit: Option<&Path>, endpoint: &str) -> Result<bool> {
    let mut layers = project_layers(root)?;
    expand_variables(&mut layers);
    Ok(explicit.is_some() || layers["graphPolicy"]["mcpEndpoint"] == endpoint)
}

/// Where the user's models, trust and use of models are kept.
pub fn user_folder() -> Result<PathBuf> {
    Ok(std::env::home_dir().context("there is no home folder; set HOME")?.join(".graphflow"))
}

pub fn models_folder() -> Result<PathBuf> {
    Ok(user_folder()?.join("models"))
}

/// The layers that a repository can ship.
fn project_layers(root: &Path) -> Result<Value> {
    let (mut merged, mut excluded) = (Value::Null, Vec::new());
    for name in [PROJECT_FILE, LOCAL_FILE].into_iter().filter(|name| root.join(name).exists()) {
        let path =
            graphflow_files::resolve(root, Path::new(name)).filter(|path| path.starts_with(root));
        let layer = file::read(&path.with_context(|| {
            format!(
                "{name} is a link out of the project; copy that file here, or name it with --config"
            )
        })?)?;
        excluded.extend(excludes_of(&layer));
        merge(&mut merged, layer);
    }
    set_excludes(&mut merged, excluded);
    Ok(merged)
}

/// Objects merge key by key. Anything else but null replaces what was there.
fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (_, Value::Null) => {}
        (base, over) => *base = over,
    }
}

/// `NAME`, for a value that is wholly `${NAME}`.
fn variable(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix("${")?.strip_suffix('}')
}

fn expand_variables(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(expand_variables),
        Value::Array(items) => items.iter_mut().for_each(expand_variables),
        _ => {
            if let Some(name) = variable(value) {
                *value = std::env::var(name).unwrap_or_default().into();
            }
        }
    }
}

pub fn schema() -> String {
    format!("{:#}", schemars::schema_for!(Config).as_value())
}

/// Writes the defaults to `explicit`, or those that are not about models to the project's config. An existing file is left alone.
pub fn init(root: &Path, explicit: Option<&Path>) -> Result<PathBuf> {
    let path = explicit.map_or_else(|| root.join(PROJECT_FILE), Path::to_owned);
    ensure!(
        path.symlink_metadata().is_err(),
        "{} already exists; edit it, or delete it first",
        path.display()
    );
    let mut defaults = serde_json::to_value(Config::default())?;
    if explicit.is_none() {
        trust::remove_model_keys("", &mut defaults);
    }
    graphflow_files::create(&path, format!("{defaults:#}\n"))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}
