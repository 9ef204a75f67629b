//! Python's projects and lists of requirements.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use graphflow_graph::RelPath;
use regex::Regex;
use serde_json::Value;

use super::{Manifest, captured, pattern, string, strings};

pub(super) fn requirements(text: &str) -> Manifest {
    Manifest::Python { name: None, words: words(text), roots: Vec::new() }
}

pub(super) fn project(file: &str, text: &str) -> Manifest {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?m)(?:^name\s*=\s*|(?s:setup\(.*?)\bname\s*=\s*["'])([\w.-]+)"#)
    });
    static ROOT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)package_dir\s*=\s*(?:\{\s*["']{2}\s*:\s*["']|=\s*)([\w./-]+)|^where\s*=\s*([\w./-]+)|_packages\(\s*(?:where\s*=\s*)?["']([\w./-]+)"#,
        )
    });
    let (name, mut roots) = if file == "pyproject.toml" {
        let toml: Value = toml::from_str(text).unwrap_or_default();
        (
            string(&toml["project"]["name"]).or(string(&toml["tool"]["poetry"]["name"])),
            roots(&toml["tool"]),
        )
    } else {
        let name = captured(&NAME, text).first().map(|name| (*name).to_owned());
        (name, captured(&ROOT, text).into_iter().map(str::to_owned).collect())
    };
    roots.retain(|root| {
        !matches!(root.trim_start_matches("./").trim_end_matches('/'), "" | "." | "src" | "lib")
    });
    Manifest::Python {
        name: Some(Manifest::for_pip(&name.unwrap_or_default())),
        words: words(text),
        roots,
    }
}

/// Where each build back end and checker is told that the packages are.
fn roots(tool: &Value) -> Vec<String> {
    let (setuptools, hatch) = (&tool["setuptools"], &tool["hatch"]["build"]);
    let poetry =
        tool["poetry"]["packages"].as_array().into_iter().flatten().map(|package| &package["from"]);
    let folders = [
        &setuptools["packages"]["find"]["where"],
        &setuptools["package-dir"][""],
        &hatch["sources"],
        &hatch["targets"]["wheel"]["sources"],
        &tool["maturin"]["python-source"],
        &tool["pdm"]["build"]["package-dir"],
        &tool["uv"]["build-backend"]["module-root"],
        &tool["pytest"]["pythonpath"],
        &tool["pytest"]["ini_options"]["pythonpath"],
        &tool["pyright"]["extraPaths"],
    ];
    let packages = [
        &hatch["packages"],
        &hatch["targets"]["wheel"]["packages"],
        &tool["scikit-build"]["wheel"]["packages"],
    ];
    let packages = packages
        .into_iter()
        .flat_map(strings)
        .map(|package| RelPath::new(package.trim_end_matches('/')).folder().to_owned());
    folders.into_iter().chain(poetry).flat_map(strings).chain(packages).collect()
}

fn words(text: &str) -> Vec<String> {
    static REMARK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)(^|\s)#.*|\b(description|keywords)\s*=.*"));
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"/?[a-z][a-z0-9-]*"));
    let text = Manifest::for_pip(&REMARK.replace_all(text, " ").replace(".git", " "));
    let words = BTreeSet::from_iter(WORD.find_iter(&text).map(|word| word.as_str()));
    words.into_iter().map(str::to_owned).collect()
}
