//! The keys and variables of GraphFlow 1.0 that ask for something which this one does not do.

use graphflow_monitor::notice;
use serde_json::Value;

/// A key, the value that describes what is done anyway, and why no other has any effect.
const KEYS: [(&str, &str, &str); 4] = [
    ("graphPolicy.enableNearLosslessMode", "true", "every anchor can always be expanded"),
    (
        "graphPolicy.compression.enableGraphCompression",
        "true",
        "packs are always ranked by the graph",
    ),
    ("providers.openbmb.engine", "command", "the offline model always runs in llama-server"),
    ("embeddingPolicy.vectorStorePath", "", "vectors are kept beside the index"),
];
const VARIABLES: [(&str, &[&str], &str); 3] = [
    ("GRAPHFLOW_MINICPM_ENGINE", &["command"], "the offline model always runs in llama-server"),
    (
        "GRAPHFLOW_OPENBMB_STRICT",
        &["1", "true"],
        "a model that fails is always reported, and its reply is never made up",
    ),
    (
        "GRAPHFLOW_MCP_STDIO",
        &["1", "true"],
        "`graphflow mcp` and `graphflow-mcp` always serve stdio, and log to stderr",
    ),
];

/// Takes them out of `config`, with a notice for each that would have changed anything.
pub(crate) fn set_aside(file: impl std::fmt::Display, config: &mut Value) {
    for (key, usual, why) in KEYS {
        let (section, name) = key.rsplit_once('.').unwrap_or_default();
        let section = config.pointer_mut(&format!("/{}", section.replace('.', "/")));
        let value = section.and_then(|section| section.as_object_mut()?.shift_remove(name));
        if value
            .is_some_and(|value| !value.is_null() && value.to_string().trim_matches('"') != usual)
        {
            notice(format!("{file}: {key} has no effect: {why}"));
        }
    }
}

pub fn mention_inert_variables() {
    for (name, usual, why) in VARIABLES {
        if std::env::var(name)
            .is_ok_and(|value| !value.is_empty() && !usual.contains(&value.as_str()))
        {
            notice(format!("{name} has no effect: {why}"));
        }
    }
}
