//! Reads one config file: JSON, with comments and trailing commas.

use std::fmt::Display;
use std::path::Path;

use graphflow_error::{Context, Result, ensure, error};
use graphflow_monitor::notice;
use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::inert;
use crate::keys::Config;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// JSON with comments and trailing commas, and nothing looser.
pub const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Fails with the line of the first fault.
pub(crate) fn read(path: &Path) -> Result<Value> {
    let name = path.display();
    let metadata = path.metadata().with_context(|| format!("cannot read the config {name}"))?;
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_CONFIG_BYTES,
        "the config {name} must be a file of at most 1 MB"
    );
    let text = std::fs::read(path).and_then(|bytes| graphflow_text::decode_exactly(&bytes));
    let text = text.with_context(|| format!("cannot read the config {name}"))?;
    let Some(mut value) = parse::<Option<Value>>(path, &text)? else { return Ok(json!({})) };
    // Serde would also read a section from a list, where the trust check does not look.
    let is_keyed = |section: &Value| section.is_object() || section.is_null();
    let sections = ["graphPolicy", "embeddingPolicy", "runPolicy", "learningPolicy"];
    ensure!(
        value.is_object() && sections.iter().all(|name| is_keyed(&value[name])),
        "{name}:1: the config and its sections must be JSON objects"
    );
    let config: Config = parse(path, &text)?;
    inert::set_aside(&name, &mut value);
    let unknown = unknown_keys(&value, &serde_json::to_value(config)?);
    // Files that were meant to be shut out must not be quoted for a slip in the key's name.
    let is_exclude = |key: &&String| {
        let last = key.rsplit('.').next().unwrap_or(key).to_lowercase();
        (last.starts_with("exclud") || strsim::damerau_levenshtein(&last, "exclude") <= 1)
            && key.matches('.').count() <= 1
    };
    if let Some(key) = unknown.iter().find(is_exclude) {
        graphflow_error::bail!(
            "{name}: there is no key {key}; files are shut out by graphPolicy.exclude"
        );
    }
    if !unknown.is_empty() {
        notice(format!("{name}: these keys have no effect: {}", unknown.join(", ")));
    }
    Ok(value)
}

fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    jsonc_parser::parse_to_serde_value(text, &SYNTAX).map_err(|error| {
        error!("{}:{}: {}", path.display(), error.line_display(), without_value(error.kind()))
    })
}

/// Serde repeats a string that is in the wrong place, and that may be a key.
pub(crate) fn without_value(error: &impl Display) -> String {
    let plain = [
        ("a nonzero usize", "a whole number above 0"),
        ("usize", "a whole number"),
        ("u64", "a whole number"),
        ("u32", "a whole number"),
    ];
    let message = plain.iter().fold(error.to_string(), |message, (name, words)| {
        message.replace(&format!("expected {name}"), &format!("expected {words}"))
    });
    match (message.split_once(['"', '`']), message.rsplit_once(", expected ")) {
        (Some((start, _)), Some((before, expected))) if before.len() > start.len() => {
            format!("{}, expected {expected}", start.trim_end())
        }
        _ => message,
    }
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
