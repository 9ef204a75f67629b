//! The files that say where modules live, and which projects see one another.

mod cargo;
mod compile_commands;
mod go;
mod projects;
mod python;
mod script;
mod xcode;
mod zig;

use graphflow_graph::{COMPILE_COMMANDS, Family, RelPath};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use cargo::Dependency;
use compile_commands::CompileCommands;
pub use projects::Unit;
pub use script::TsConfig;

/// Paths are as written, relative to the manifest.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Manifest {
    /// `tsconfig.json`, `jsconfig.json` and their variants.
    TsConfig(TsConfig),
    /// `package.json`. `entries` maps `.`, `./subpath` and `#import` patterns to files, and
    /// `dependencies` the names that code uses to versions such as `^1` and `file:../other`.
    Npm {
        name: Option<String>,
        entries: Patterns,
        dependencies: Vec<(String, String)>,
        workspaces: Vec<String>,
    },
    /// The names that a bundler's config, or `build.zig`, gives to paths.
    Aliases(Patterns),
    /// `Cargo.toml`. `root` is the library's file, and `roots` those that other targets name.
    Cargo {
        package: Option<String>,
        library: Option<String>,
        root: String,
        roots: Vec<String>,
        dependencies: Vec<Dependency>,
        /// What a workspace's members can inherit, and its patches.
        shared: Vec<Dependency>,
    },
    /// `go.mod`, with the modules that it replaces by folders.
    Go {
        module: String,
        replaced: Vec<(String, String)>,
    },
    /// A Python project's, or a list of requirements. There are too many formats to read each, so
    /// whatever it depends on is somewhere among its `words`. A part of a path keeps its `/`.
    /// `roots` are the folders that it says its packages are in.
    Python {
        name: Option<String>,
        words: Vec<String>,
        roots: Vec<String>,
    },
    CompileCommands(CompileCommands),
    /// The projects of a language whose packages are not tied to folders.
    Build {
        family: Family,
        units: Vec<Unit>,
    },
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
        Some(match RelPath::new(path).name() {
            "package.json" => json(text).map(|json| script::npm(&json)),
            "Cargo.toml" => toml::from_str(text).map(|toml| cargo::read(&toml)).map_err(|error| {
                let line = error.span().map_or(0, |span| text[..span.start].matches('\n').count());
                format!("{} on line {}", error.message(), line + 1)
            }),
            "go.mod" => go::read(text).ok_or_else(|| "it names no module".to_owned()),
            COMPILE_COMMANDS => compile_commands::read(text),
            "build.zig" => Ok(zig::read(text)?),
            "project.pbxproj" => xcode::read(text),
            file @ ("pyproject.toml" | "setup.py" | "setup.cfg") => Ok(python::project(file, text)),
            name if name == "Pipfile"
                || (name.ends_with(".txt") && path.contains("requirements")) =>
            {
                Ok(python::requirements(text))
            }
            name if name.ends_with(".json") && script::is_tsconfig(name, text) => {
                json(text).map(|json| script::tsconfig(&json))
            }
            name if script::is_bundler_config(name) => Ok(script::aliases(text)?),
            _ => projects::read(path, text)?,
        })
    }
}

fn json(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).map_err(|error| error.to_string())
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

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("it is valid")
}

/// The first group that took part in each match.
fn captured<'t>(pattern: &Regex, text: &'t str) -> Vec<&'t str> {
    let groups =
        pattern.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    groups.map(|group| group.as_str()).collect()
}
