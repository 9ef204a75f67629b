//! An Xcode project's targets, with their sources and what they link.

use graphflow_graph::{Family, RelPath};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Manifest, Unit, strings};

pub(super) fn read(text: &str) -> Result<Manifest, String> {
    let project: Value =
        plist::from_reader_ascii(text.as_bytes()).map_err(|error| error.to_string())?;
    let (objects, paths) = (&project["objects"], paths(&project));
    let linked = |object: &Value, key: &str| {
        Vec::from_iter(strings(&object[key]).iter().map(|id| &objects[id]))
    };
    let targets = objects
        .as_object()
        .into_iter()
        .flat_map(|all| all.values())
        .filter(|object| object["isa"] == "PBXNativeTarget");
    let units = targets.map(|target| {
        let files =
            linked(target, "buildPhases").into_iter().flat_map(|phase| linked(phase, "files"));
        let ids = files
            .flat_map(|file| strings(&file["fileRef"]))
            .chain(strings(&target["fileSystemSynchronizedGroups"]));
        let (frameworks, mut sources): (Vec<String>, Vec<String>) = ids
            .filter_map(|id| paths.get(&*id).cloned())
            .partition(|path| path.ends_with(".framework"));
        sources.sort_unstable();
        let others = linked(target, "dependencies")
            .into_iter()
            .flat_map(|dependency| linked(dependency, "target"));
        let names = others.chain(linked(target, "packageProductDependencies")).flat_map(names);
        Unit {
            names: self::names(target).collect(),
            dependencies: names
                .chain(frameworks.iter().map(|path| Unit::name(RelPath::new(path).stem())))
                .collect(),
            sources,
            // Targets can also share the files of a synchronized folder, one by one.
            is_complete: target["fileSystemSynchronizedGroups"].is_null(),
            ..Unit::default()
        }
    });
    Ok(Manifest::Build { family: Family::Swift, units: units.collect() })
}

fn names(object: &Value) -> impl Iterator<Item = String> {
    ["name", "productName"].into_iter().filter_map(|key| object[key].as_str()).map(Unit::name)
}

/// The path of each file and group, from the folder that holds the project.
fn paths(project: &Value) -> FxHashMap<&str, String> {
    let objects = &project["objects"];
    let top = project["rootObject"].as_str().and_then(|id| objects[id]["mainGroup"].as_str());
    let (mut paths, mut pending) =
        (FxHashMap::default(), Vec::from_iter(top.map(|id| (id, String::new()))));
    while let Some((id, outer)) = pending.pop() {
        let object = &objects[id];
        let outer = if object["sourceTree"] == "<group>" { &*outer } else { "" };
        let parts = [outer, object["path"].as_str().unwrap_or_default()];
        let path = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/");
        if path.len() < 1 << 12 && paths.insert(id, path.clone()).is_none() {
            let children =
                object["children"].as_array().into_iter().flatten().filter_map(Value::as_str);
            pending.extend(children.map(|child| (child, path.clone())));
        }
    }
    paths
}
