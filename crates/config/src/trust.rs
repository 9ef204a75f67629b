//! A repository's config may tune indexing and ranking. Anything more needs the user's trust.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use graphflow_error::{Context, Result};
use graphflow_monitor::notice;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{project_layers, user_folder, variable};

/// Keys whose values are files to write, and the endings that those may have. Any other name could
/// be a source file.
const PATH_KEYS: [(&str, &[&str]); 4] = [
    ("graphStorePath", &[".db", ".sqlite", ".sqlite3", "graph.json"]),
    ("exportPath", &["learning-dataset.jsonl"]),
    ("eventsPath", &["learning-events.jsonl"]),
    ("summaryPath", &["learning-summary.json"]),
];
/// Keys whose values are endpoints or commands.
const REACHING_KEYS: [&str; 5] = ["baseUrl", "mcpEndpoint", "modelUrl", "commandPath", "command"];

/// Sections that decide where code is sent, or what that may cost.
const MODEL_SECTIONS: [&str; 4] = ["providers", "tiers", "routingPolicy", "budgetPolicy"];
/// Sections for one use of models, which a repository may only turn off.
const MODEL_USES: [&str; 5] = [
    "planningPolicy",
    "learningPolicy.skillEvolution",
    "graphPolicy.semanticEnrichment",
    "graphPolicy.reranking",
    "graphPolicy.compression",
];
/// The keys in those that have nothing to do with models.
const PLAIN_KEYS: [&str; 6] = [
    "enableAdaptiveBudget",
    "enableRepoMapFallback",
    "enableHnsw",
    "minCoOccur",
    "minSuccess",
    "enableTripleFusion",
];

/// The values that need trust, by their dotted keys.
type Withheld = BTreeMap<String, Value>;

pub(crate) fn withhold_unless_trusted(root: &Path, config: &mut Value) {
    let mut safe = config.clone();
    let withheld = withhold(root, &mut safe);
    let is_trusted = || {
        record_path(root, "").and_then(|path| std::fs::read_to_string(path).ok())
            == Some(record(root, &withheld))
    };
    if !withheld.is_empty() && !is_trusted() {
        let keys: Vec<String> = withheld.keys().map(|key| key.escape_debug().to_string()).collect();
        notice(format!(
            "the project's config is not trusted, so {} is ignored; read it, then run `graphflow trust`",
            keys.join(", ")
        ));
        *config = safe;
    }
}

/// Trusts the project's config as it is now. Returns the keys that this lets take effect.
pub fn grant(root: &Path) -> Result<Vec<String>> {
    let withheld = withhold(root, &mut project_layers(root)?);
    keep(record_path(root, ""), &record(root, &withheld))?;
    Ok(withheld.into_keys().collect())
}

/// Records the user's trust in something in a project: a run's id, or all of a workflow.
pub fn grant_key(root: &Path, key: &str) -> Result<()> {
    keep(record_path(root, &format!("\0{key}")), "")
}

pub fn revoke_key(root: &Path, key: &str) {
    _ = record_path(root, &format!("\0{key}")).map(std::fs::remove_file);
}

pub fn is_key_granted(root: &Path, key: &str) -> bool {
    record_path(root, &format!("\0{key}")).is_some_and(|path| path.exists())
}

fn keep(path: Option<PathBuf>, record: &str) -> Result<()> {
    let path = path.context("there is no home folder to keep the record in; set HOME")?;
    let written = std::fs::create_dir_all(path.parent().unwrap_or(&path))
        .and_then(|()| graphflow_files::write(&path, record));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Outside the project, so that no repository can ship its own.
fn record_path(root: &Path, key: &str) -> Option<PathBuf> {
    let name = format!(
        "{:x}",
        Sha256::digest([root.as_os_str().as_encoded_bytes(), key.as_bytes()].concat())
    );
    Some(user_folder().ok()?.join("trusted").join(name))
}

/// The digest makes trust lapse when a value changes, and keeps the values themselves off the disk.
fn record(root: &Path, withheld: &Withheld) -> String {
    let values = Value::from_iter(withheld.clone()).to_string();
    format!("{:x} {}\n", Sha256::digest(values), root.display())
}

/// Takes the values that need trust out of `config`.
fn withhold(root: &Path, config: &mut Value) -> Withheld {
    let mut withheld = Withheld::new();
    let mut pending = vec![(String::new(), config)];
    while let Some((prefix, value)) = pending.pop() {
        let Value::Object(fields) = value else { continue };
        let runs_a_model = prefix == "embeddingPolicy."
            && fields.get("provider").is_none_or(|name| name != "hash");
        fields.retain(|key, value| {
            let is_safe = !(needs_trust(root, key, value)
                || steers_models(&prefix, key, value)
                || (runs_a_model && starts_a_model(key, value)));
            if !is_safe {
                withheld.insert(format!("{prefix}{key}"), value.clone());
            }
            is_safe
        });
        pending.extend(fields.iter_mut().map(|(key, value)| (format!("{prefix}{key}."), value)));
    }
    withheld
}

/// Even a default would override the user's own choice, for everyone who clones the project.
pub(crate) fn remove_model_keys(prefix: &str, config: &mut Value) {
    let Value::Object(fields) = config else { return };
    fields.retain(|key, value| {
        remove_model_keys(&format!("{prefix}{key}."), value);
        let is_empty = value.as_object().is_some_and(|fields| fields.is_empty());
        !is_empty
            && (value.is_object() && !MODEL_SECTIONS.contains(&key.as_str())
                || !steers_models(prefix, key, &Value::Bool(true)))
    });
}

fn steers_models(prefix: &str, key: &str, value: &Value) -> bool {
    let path = format!("{prefix}{key}");
    let turns_off = ["enabled", "autoRunOnIndex"].contains(&key) && *value == false;
    let is_plain = PLAIN_KEYS.contains(&key) || path == "learningPolicy.skillEvolution.enabled";
    // Serde would also read a section from a list.
    !value.is_null()
        && (MODEL_SECTIONS.contains(&&*path)
            || (MODEL_USES.contains(&&*path) && !value.is_object())
            || (MODEL_USES.contains(&prefix.trim_end_matches('.')) && !turns_off && !is_plain))
}

/// A model is code to run, or a server that is sent the project.
fn starts_a_model(key: &str, value: &Value) -> bool {
    matches!(
        (key, value),
        ("enabled", Value::Bool(true)) | ("provider" | "model" | "apiKey", Value::String(_))
    )
}

fn needs_trust(root: &Path, key: &str, value: &Value) -> bool {
    let stays_inside = |path: &str, endings: &[&str]| {
        let is_own = |real: &PathBuf| {
            path.is_empty() || endings.iter().any(|end| real.to_string_lossy().ends_with(end))
        };
        let inside = graphflow_files::resolve(root, Path::new(path)).filter(is_own);
        inside.is_some_and(|path| {
            path.strip_prefix(root)
                .is_ok_and(|path| path.iter().all(|part| !part.eq_ignore_ascii_case(".git")))
        })
    };
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().any(|value| variable(value).is_some())
        || (key == "workspaceRoot"
            && value.as_str().is_some_and(|path| {
                graphflow_files::resolve(root, Path::new(path)).is_none_or(|other| other != root)
            }))
        || (key == "runVerify" && *value == true)
        || (key == "testCommand" && !values.is_empty())
        || (REACHING_KEYS.contains(&key)
            && !value.is_null()
            && (key != "mcpEndpoint" || *value != ""))
        || (key == "transport" && *value == "mcp-http")
        || PATH_KEYS.iter().any(|(own, endings)| {
            *own == key && value.as_str().is_some_and(|path| !stays_inside(path, endings))
        })
}
