//! `package.json`, `tsconfig.json` and bundlers' configs.

use std::sync::LazyLock;

use graphflow_text::is_among;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Manifest, Patterns, captured, pattern, string, strings};

/// Only this much of a bundler's config, from `alias` on, is read.
const MAX_ALIAS_BYTES: usize = 8 << 10;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TsConfig {
    pub extends: Vec<String>,
    pub references: Vec<String>,
    pub include: Vec<String>,
    pub base_url: Option<String>,
    pub paths: Option<Patterns>,
    pub root_dir: Option<String>,
    pub root_dirs: Vec<String>,
}

/// `extends` can name any JSON file.
pub(super) fn is_tsconfig(name: &str, text: &str) -> bool {
    name.starts_with("tsconfig")
        || name.starts_with("jsconfig")
        || text.contains("\"compilerOptions\"")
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

pub(super) fn tsconfig(json: &Value) -> Manifest {
    let options = &json["compilerOptions"];
    Manifest::TsConfig(TsConfig {
        extends: strings(&json["extends"]),
        references: strings(&json["references"]),
        include: strings(&json["include"]),
        base_url: string(&options["baseUrl"]),
        paths: patterns(&options["paths"]),
        root_dir: string(&options["rootDir"]),
        root_dirs: strings(&options["rootDirs"]),
    })
}

pub(super) fn npm(json: &Value) -> Manifest {
    let mut entries = patterns(&json["exports"]).unwrap_or_default();
    entries.retain(|(subpath, _)| subpath.starts_with('.'));
    let exported = if entries.is_empty() { &json["exports"] } else { &json["exports"]["."] };
    let main = [&json["source"], exported, &json["module"], &json["main"], &json["types"]];
    entries.insert(0, (".".to_owned(), main.into_iter().flat_map(strings).collect()));
    entries.extend(patterns(&json["imports"]).unwrap_or_default());
    let tables = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
    let versions = tables.into_iter().filter_map(|kind| patterns(&json[kind])).flatten();
    let dependencies =
        versions.filter_map(|(name, mut version)| Some((name, version.pop()?))).collect();
    Manifest::Npm {
        name: string(&json["name"]),
        entries,
        dependencies,
        workspaces: strings(&json["workspaces"]),
    }
}

pub(super) fn is_bundler_config(name: &str) -> bool {
    let tools = "vite vitest webpack rspack rsbuild rollup svelte astro nuxt next vue babel craco";
    name == ".babelrc"
        || name.split_once('.').is_some_and(|(tool, rest)| {
            is_among(tool, tools) && rest.contains("conf") && !rest.ends_with(".md")
        })
}

/// A config is a program, so only aliases whose paths are written as literals are read: as in
/// `'@': resolve(__dirname, 'src')`, or `{ find: '@', replacement: '/src' }`.
pub(super) fn aliases(text: &str) -> Option<Manifest> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\balias["']?\s*[:=]\s*[\[{]"#));
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)(?:find\s*:\s*["']([^"']+)["']\s*,\s*replacement|["']([^"'\n]+)["']|([\w$]+))\s*:\s*((?:[^,()\n]|\((?:[^()]|\([^()]*\))*\))+)"#,
        )
    });
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"["'`](?:\$\{[^}]*\})?([^"'`]*)["'`]"#));
    let mut all = Patterns::new();
    for start in START.find_iter(text) {
        let (rest, mut depth) = (&text[start.end()..], 1);
        let end = rest.bytes().take(MAX_ALIAS_BYTES).position(|byte| {
            depth +=
                i32::from(matches!(byte, b'{' | b'[')) - i32::from(matches!(byte, b'}' | b']'));
            depth == 0
        });
        for entry in ENTRY.captures_iter(&rest[..end.unwrap_or(0)]) {
            let name = entry
                .get(1)
                .or(entry.get(2))
                .or(entry.get(3))?
                .as_str()
                .trim_end_matches(['*', '/']);
            let place = captured(&LITERAL, &entry[4]).join("/");
            let place = place.trim_start_matches('/').trim_end_matches(['*', '/']);
            if !place.is_empty() {
                all.push((name.trim_end_matches('$').to_owned(), vec![place.to_owned()]));
                all.push((format!("{name}/*"), vec![format!("{place}/*")]));
            }
        }
    }
    (!all.is_empty()).then_some(Manifest::Aliases(all))
}
