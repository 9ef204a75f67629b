//! Reads the config's layers into one checked value.

mod editing;
mod embedding;
mod keys;
mod learning;
mod legacy;
mod models;
mod running;
mod trust;
mod uses;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{notice, root};
pub use editing::{editable, save};
pub use keys::{Config, Transport};
pub(crate) use learning::Cadence;
pub use legacy::mention_inert_variables;
pub(crate) use models::{Hosting, ProviderKeys, TierKeys};
pub use trust::grant as trust;
pub(crate) use trust::{grant_key, is_key_granted};
pub(crate) use uses::{Backend, Connection};

pub const PROJECT_FILE: &str = "graphflow.config.json";
const LOCAL_FILE: &str = ".graphflow/config.json";
const USER_FILE: &str = ".graphflow.config.json";
const EXCLUDE: &str = "/graphPolicy/exclude";
const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// Files that were read, as one value.
#[derive(Default)]
struct Layers {
    value: Value,
    broken: Option<String>,
}

/// `explicit` is read alone, and must be sound. Any other broken file is passed over, with a notice.
/// One that a tool call named takes the place of the project's, and is trusted as little.
pub(crate) fn load(root: &Path, explicit: Option<&Path>, called: Option<&Path>) -> Result<Config> {
    let mut layers = own_layer(explicit)?;
    if explicit.is_none() || called.is_some() {
        let mut project = Layers::default();
        match called {
            Some(path) => project.add(path),
            None => project = project_layers(root),
        }
        trust::withhold_unless_trusted(root, &mut project.value);
        // What the user shut out stays out, whatever a repository says. The last pattern wins.
        if let (Some(Value::Array(own)), Some(Value::Array(theirs))) =
            (layers.value.pointer(EXCLUDE), project.value.pointer_mut(EXCLUDE))
        {
            theirs.extend(own.iter().cloned());
        }
        merge(&mut layers.value, project.value);
        layers.broken = layers.broken.or(project.broken);
    }
    layers.resolved()
}

/// The file that a tool call names, unless it is read anyway.
pub(crate) fn called_file(
    root: &Path,
    explicit: Option<&Path>,
    path: &Path,
) -> Result<Option<PathBuf>> {
    let real = |path: &Path| root::resolve(root, path);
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
pub(crate) fn load_own(explicit: Option<&Path>) -> Result<Config> {
    own_layer(explicit)?.resolved()
}

fn own_layer(explicit: Option<&Path>) -> Result<Layers> {
    let mut layers = Layers::default();
    match (explicit, std::env::home_dir()) {
        (Some(path), _) => layers.value = read(path)?,
        (None, Some(home)) => layers.add(&home.join(USER_FILE)),
        (None, None) => {}
    }
    Ok(layers)
}

impl Layers {
    fn add(&mut self, path: &Path) {
        match path.exists().then(|| read(path)) {
            None => {}
            Some(Ok(value)) => merge(&mut self.value, value),
            Some(Err(error)) => {
                notice(format!("{error:#}; its settings are left at their defaults"));
                self.broken = Some(format!("{error:#}"));
                // A slip in another key must not expose the files that the user shut out.
                let exclude = parse(path).ok().and_then(|(_, value)| {
                    Vec::<String>::deserialize(value.pointer(EXCLUDE)?).ok()
                });
                let kept = exclude.map(|exclude| json!({ "graphPolicy": { "exclude": exclude } }));
                merge(&mut self.value, kept.unwrap_or_default());
            }
        }
    }

    fn resolved(mut self) -> Result<Config> {
        expand_variables(&mut self.value);
        let config = Option::<Config>::deserialize(self.value)
            .map_err(|error| anyhow!("in the config: {}", without_value(&error)))?;
        let mut config = Config { broken_layer: self.broken, ..config.unwrap_or_default() };
        let policy = &mut config.graph_policy;
        if !policy.enable_auto_build {
            (policy.auto_index_on_save, policy.auto_index_on_preview, policy.auto_index_on_run) =
                Default::default();
        }
        Ok(config)
    }
}

/// Where the user's models, trust and use of models are kept.
pub(crate) fn user_folder() -> Result<PathBuf> {
    Ok(std::env::home_dir().context("there is no home folder; set HOME")?.join(".graphflow"))
}

pub(crate) fn models_folder() -> Result<PathBuf> {
    Ok(user_folder()?.join("models"))
}

/// The layers that a repository can ship.
fn project_layers(root: &Path) -> Layers {
    let mut merged = Layers::default();
    for name in [PROJECT_FILE, LOCAL_FILE] {
        match root::resolve(root, Path::new(name)) {
            Some(path) if path.starts_with(root) => merged.add(&path),
            _ if root.join(name).is_file() => {
                notice(format!("{name} is a link out of the project, and is not read"))
            }
            _ => {}
        }
    }
    merged
}

/// The text, and the JSON in it.
fn parse(path: &Path) -> Result<(String, Value)> {
    let name = path.display();
    let metadata = path.metadata().with_context(|| format!("cannot read the config {name}"))?;
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_CONFIG_BYTES,
        "the config {name} must be a file of at most 1 MB"
    );
    let text = graphflow_text::decode(
        &std::fs::read(path).with_context(|| format!("cannot read the config {name}"))?,
    );
    let value = serde_json::from_str(&text).map_err(|error| located(path, error))?;
    Ok((text, value))
}

fn located(path: &Path, error: serde_json::Error) -> anyhow::Error {
    anyhow!("{}:{}: {}", path.display(), error.line().max(1), without_value(&error))
}

/// Serde repeats a string that is in the wrong place, and that may be a key.
fn without_value(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match (message.split_once(['"', '`']), message.rsplit_once(", expected ")) {
        (Some((start, _)), Some((before, expected))) if before.len() > start.len() => {
            format!("{}, expected {expected}", start.trim_end())
        }
        _ => message,
    }
}

fn read(path: &Path) -> Result<Value> {
    let (name, (text, mut value)) = (path.display(), parse(path)?);
    // Serde would also read a section from a list, where the trust check does not look.
    let is_keyed = |section: &Value| section.is_object() || section.is_null();
    ensure!(
        value.is_object()
            && ["graphPolicy", "embeddingPolicy", "runPolicy", "learningPolicy"]
                .iter()
                .all(|name| is_keyed(&value[name])),
        "{name}:1: the config and its sections must be JSON objects"
    );
    let config = serde_json::from_str::<Config>(&text).map_err(|error| located(path, error))?;
    legacy::set_aside(&name, &mut value);
    let unknown = unknown_keys(&value, &serde_json::to_value(config)?);
    if !unknown.is_empty() {
        notice(format!("{name}: these keys have no effect: {}", unknown.join(", ")));
    }
    Ok(value)
}

fn unknown_keys(given: &Value, known: &Value) -> Vec<String> {
    let fields = given.as_object().into_iter().flatten().filter(|(key, _)| *key != "$schema");
    let unknown = fields.flat_map(|(key, value)| match known.get(key) {
        Some(known) => {
            unknown_keys(value, known).into_iter().map(|inner| format!("{key}.{inner}")).collect()
        }
        None => vec![key.escape_debug().to_string()],
    });
    unknown.collect()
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
    let mut file = match std::fs::File::create_new(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
            bail!("{} already exists; edit it, or delete it first", path.display())
        }
        file => file.with_context(|| format!("cannot write {}", path.display()))?,
    };
    let mut defaults = serde_json::to_value(Config::default())?;
    if explicit.is_none() {
        trust::remove_model_keys("", &mut defaults);
    }
    writeln!(file, "{defaults:#}")?;
    Ok(path)
}
