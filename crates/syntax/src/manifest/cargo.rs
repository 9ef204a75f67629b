//! `Cargo.toml`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Manifest, string};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dependency {
    /// The name that code uses.
    pub used_as: String,
    pub package: String,
    pub path: Option<String>,
    /// Whether the workspace gives the rest.
    pub is_inherited: bool,
}

fn dependencies<'t>(tables: impl IntoIterator<Item = &'t Value>) -> Vec<Dependency> {
    let all = tables.into_iter().filter_map(Value::as_object).flatten();
    all.map(|(name, spec)| Dependency {
        used_as: name.replace('-', "_"),
        package: string(&spec["package"]).unwrap_or(name.clone()),
        path: string(&spec["path"]),
        is_inherited: spec["workspace"] == true,
    })
    .collect()
}

pub(super) fn read(toml: &Value) -> Manifest {
    let values = |key: &str| toml[key].as_object().into_iter().flat_map(|table| table.values());
    let tables = values("target").chain([toml]).flat_map(|table| {
        ["dependencies", "dev-dependencies", "build-dependencies"].map(|kind| &table[kind])
    });
    let targets = ["bin", "test", "example", "bench"]
        .into_iter()
        .filter_map(|kind| toml[kind].as_array())
        .flatten();
    let package = string(&toml["package"]["name"]);
    Manifest::Cargo {
        library: string(&toml["lib"]["name"])
            .or(package.as_ref().map(|name| name.replace('-', "_"))),
        package,
        root: string(&toml["lib"]["path"]).unwrap_or("src/lib.rs".to_owned()),
        roots: targets
            .map(|target| &target["path"])
            .chain([&toml["package"]["build"]])
            .filter_map(string)
            .collect(),
        dependencies: dependencies(tables),
        shared: dependencies(
            [&toml["workspace"]["dependencies"]].into_iter().chain(values("patch")),
        ),
    }
}
