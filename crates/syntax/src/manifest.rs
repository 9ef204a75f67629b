//! The files that say where modules live.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use graphflow_graph::RelPath;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Paths are as written, relative to the manifest.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Manifest {
    /// `tsconfig.json`, `jsconfig.json` and their variants.
    TsConfig {
        extends: Vec<String>,
        references: Vec<String>,
        base_url: Option<String>,
        paths: Option<Patterns>,
    },
    /// `package.json`. `entries` maps `.`, `./subpath` and `#import` patterns to files, and `aliases` the
    /// names that code uses to versions such as `npm:other@1` and `file:../other`.
    Npm { name: Option<String>, entries: Patterns, aliases: Vec<(String, String)> },
    /// `Cargo.toml`. `dependencies` maps the name that code uses to the package's.
    Cargo {
        package: Option<String>,
        library: Option<String>,
        root: String,
        dependencies: Vec<(String, String)>,
    },
    /// `go.mod`
    Go { module: String },
    /// A Python project's, or a list of requirements. There are too many formats to read each, so
    /// whatever it depends on is somewhere among its `words`. A part of a path keeps its `/`.
    Python { name: Option<String>, words: Vec<String> },
}

/// Patterns with at most one `*`, each with the places to try in order.
pub type Patterns = Vec<(String, Vec<String>)>;

impl Manifest {
    /// A Python project's name, as pip compares it.
    pub fn for_pip(name: &str) -> String {
        name.to_lowercase().replace(['_', '.'], "-")
    }

    /// `None` if `path` is no manifest.
    pub(crate) fn parse(path: &str, text: &str) -> Option<Result<Manifest, String>> {
        let json = || {
            jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default())
                .map_err(|error| error.to_string())
        };
        Some(match RelPath::new(path).name() {
            "package.json" => json().map(|json| npm(&json)),
            "Cargo.toml" => toml::from_str(text).map(|toml| cargo(&toml)).map_err(|error| {
                let line = error.span().map_or(0, |span| text[..span.start].matches('\n').count());
                format!("{} on line {}", error.message(), line + 1)
            }),
            "go.mod" => go(text).ok_or_else(|| "it names no module".to_owned()),
            file @ ("pyproject.toml" | "setup.py" | "setup.cfg") => {
                Ok(python(text, Some(python_project_name(file, text).unwrap_or_default())))
            }
            name if name == "Pipfile"
                || (name.ends_with(".txt") && path.contains("requirements")) =>
            {
                Ok(python(text, None))
            }
            name if name.ends_with(".json") && is_tsconfig(name, text) => {
                json().map(|json| tsconfig(&json))
            }
            _ => return None,
        })
    }
}

/// `extends` can name any JSON file.
fn is_tsconfig(name: &str, text: &str) -> bool {
    name.starts_with("tsconfig")
        || name.starts_with("jsconfig")
        || text.contains("\"compilerOptions\"")
}

fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// Every string in `value`, however it is nested under conditions or in lists.
fn strings(value: &Value) -> Vec<String> {
    let mut found = Vec::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items.iter().rev()),
            Value::Object(fields) => pending.extend(fields.values().rev()),
            _ => found.extend(string(value)),
        }
    }
    found
}

fn patterns(value: &Value) -> Option<Patterns> {
    Some(
        value
            .as_object()?
            .iter()
            .map(|(pattern, places)| (pattern.clone(), strings(places)))
            .collect(),
    )
}

fn tsconfig(json: &Value) -> Manifest {
    Manifest::TsConfig {
        extends: strings(&json["extends"]),
        references: strings(&json["references"]),
        base_url: string(&json["compilerOptions"]["baseUrl"]),
        paths: patterns(&json["compilerOptions"]["paths"]),
    }
}

fn npm(json: &Value) -> Manifest {
    let mut entries = patterns(&json["exports"]).unwrap_or_default();
    entries.retain(|(subpath, _)| subpath.starts_with('.'));
    let exported = if entries.is_empty() { &json["exports"] } else { &json["exports"]["."] };
    let main = [&json["source"], exported, &json["module"], &json["main"], &json["types"]];
    entries.insert(0, (".".to_owned(), main.into_iter().flat_map(strings).collect()));
    entries.extend(patterns(&json["imports"]).unwrap_or_default());
    let tables = ["dependencies", "devDependencies", "optionalDependencies"]
        .map(|kind| patterns(&json[kind]));
    let versions = tables
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|(name, mut version)| Some((name, version.pop()?)));
    let aliases = versions.filter(|(_, version)| {
        ["npm:", "file:", "link:"].iter().any(|kind| version.starts_with(kind))
    });
    Manifest::Npm { name: string(&json["name"]), entries, aliases: aliases.collect() }
}

fn cargo(toml: &Value) -> Manifest {
    let targets = toml["target"].as_object().into_iter().flat_map(|targets| targets.values());
    let tables = targets.chain([toml]).flat_map(|table| {
        ["dependencies", "dev-dependencies", "build-dependencies"]
            .map(|kind| table[kind].as_object())
    });
    let dependencies = tables.flatten().flatten().map(|(name, spec)| {
        (name.replace('-', "_"), string(&spec["package"]).unwrap_or(name.clone()))
    });
    let package = string(&toml["package"]["name"]);
    Manifest::Cargo {
        library: string(&toml["lib"]["name"])
            .or(package.as_ref().map(|name| name.replace('-', "_"))),
        package,
        root: string(&toml["lib"]["path"]).unwrap_or("src/lib.rs".to_owned()),
        dependencies: dependencies.collect(),
    }
}

/// `name` is `None` for a list of requirements.
fn python(text: &str, name: Option<String>) -> Manifest {
    static REMARK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)(^|\s)#.*|\b(description|keywords)\s*=.*"));
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"/?[a-z][a-z0-9-]*"));
    let text = Manifest::for_pip(&REMARK.replace_all(text, " ").replace(".git", " "));
    let words = BTreeSet::from_iter(WORD.find_iter(&text).map(|word| word.as_str()));
    Manifest::Python {
        name: name.as_deref().map(Manifest::for_pip),
        words: words.into_iter().map(str::to_owned).collect(),
    }
}

fn python_project_name(file: &str, text: &str) -> Option<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?m)(?:^name\s*=\s*|(?s:setup\(.*?)\bname\s*=\s*["'])([\w.-]+)"#)
    });
    if file != "pyproject.toml" {
        return NAME.captures(text).map(|found| found[1].to_owned());
    }
    let toml: Value = toml::from_str(text).ok()?;
    string(&toml["project"]["name"]).or(string(&toml["tool"]["poetry"]["name"]))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("it is valid")
}

fn go(text: &str) -> Option<Manifest> {
    let line = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    Some(Manifest::Go { module: line.split_whitespace().next()?.trim_matches('"').to_owned() })
}
