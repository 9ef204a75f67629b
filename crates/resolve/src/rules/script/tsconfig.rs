//! The paths that `tsconfig.json` maps.

use graphflow_syntax::{Manifest, Patterns, TsConfig};

use super::super::kit::*;
use super::packages::workspace_package;
use super::{expand, probe};

/// A config's settings, with what it inherits. Folders are relative to the root.
#[derive(Default)]
pub(super) struct Settings<'p> {
    /// What `${configDir}` stands for.
    folder: &'p str,
    paths: Option<(&'p Patterns, &'p str)>,
    base: Option<String>,
    pub root_dir: Option<String>,
    root_dirs: Vec<String>,
}

impl Settings<'_> {
    /// The place that a config in `folder` means by `written`.
    fn place(&self, folder: &str, written: &str) -> Option<String> {
        match written.strip_prefix("${configDir}") {
            Some(rest) => RelPath::new(self.folder).join(rest.trim_start_matches('/')),
            None => RelPath::new(folder).join(written),
        }
    }
}

fn config<'p>(r: &mut Resolver<'p>, file: FileId) -> Option<&'p TsConfig> {
    if let Manifest::TsConfig(config) = r.manifest(file)? { Some(config) } else { None }
}

/// The nearest config, and those that it leaves its settings to as a solution file.
fn configs(r: &mut Resolver, from: FileId) -> Vec<FileId> {
    let Some(nearest) = r.nearest_manifest(from, &["tsconfig.json", "jsconfig.json"]) else {
        return Vec::new();
    };
    let (folder, mut all) = (RelPath::new(r.path(nearest)).folder(), vec![nearest]);
    for written in config(r, nearest).into_iter().flat_map(|own| &own.references) {
        let Some(file) = RelPath::new(folder).join(written).and_then(|place| config_at(r, &place))
        else {
            continue;
        };
        let home = RelPath::new(r.path(file)).folder();
        let includes = |pattern: &String| {
            let start = RelPath::new(home).join(pattern.split('*').next().unwrap_or(pattern));
            start.is_some_and(|start| RelPath::new(r.path(from)).is_within(&start))
        };
        if r.facts(file)
            .manifest
            .iter()
            .any(|own| matches!(own, Manifest::TsConfig(own) if own.include.iter().any(includes)))
        {
            all.insert(0, file);
        } else if home == folder {
            all.push(file);
        }
    }
    all
}

/// `Some(None)` if a pattern other than `*` maps `specifier`, but to no file.
pub(super) fn mapped(r: &mut Resolver, from: FileId, specifier: &str) -> Option<Option<FileId>> {
    let mut is_mapped = false;
    let found = configs(r, from).into_iter().find_map(|file| {
        let settings = settings(r, file);
        let mapped = settings.paths.and_then(|(patterns, folder)| {
            let places = expand(patterns, specifier);
            is_mapped |= !places.is_empty()
                && patterns.iter().all(|(pattern, _)| pattern != "*")
                && !places.iter().any(|place| place.contains("node_modules"));
            let folder = settings.base.as_deref().unwrap_or(folder);
            places.iter().find_map(|place| probe(r, "", &settings.place(folder, place)?))
        });
        mapped.or_else(|| probe(r, &settings.base?, specifier))
    });
    (is_mapped || found.is_some()).then_some(found)
}

/// A relative import, in another of the folders that `rootDirs` merges.
pub(super) fn merged(r: &mut Resolver, from: FileId, specifier: &str) -> Option<FileId> {
    let place = RelPath::new(RelPath::new(r.path(from)).folder()).join(specifier)?;
    configs(r, from).into_iter().find_map(|file| {
        let roots = settings(r, file).root_dirs;
        let own = roots
            .iter()
            .filter(|root| RelPath::new(&place).is_within(root))
            .max_by_key(|root| root.len())?;
        roots.iter().find_map(|root| probe(r, root, place[own.len()..].trim_start_matches('/')))
    })
}

pub(super) fn settings<'p>(r: &mut Resolver<'p>, start: FileId) -> Settings<'p> {
    let mut all = Settings { folder: RelPath::new(r.path(start)).folder(), ..Settings::default() };
    let (mut pending, mut seen) = (vec![start], Vec::new());
    while let Some(file) = pending.pop() {
        seen.push(file);
        let Some(own) = config(r, file) else { continue };
        let folder = RelPath::new(r.path(file)).folder();
        let [base, root_dir] =
            [&own.base_url, &own.root_dir].map(|written| all.place(folder, written.as_ref()?));
        (all.base, all.root_dir) = (all.base.or(base), all.root_dir.or(root_dir));
        all.paths = all.paths.or(own.paths.as_ref().map(|paths| (paths, folder)));
        if all.root_dirs.is_empty() {
            all.root_dirs =
                own.root_dirs.iter().filter_map(|root| all.place(folder, root)).collect();
        }
        for base in &own.extends {
            match extended(r, file, base) {
                Some(base) if base == start => {
                    r.warnings.push(format!("{} extends itself", r.path(start)))
                }
                Some(base) if !seen.contains(&base) => pending.push(base),
                _ => {}
            }
        }
    }
    all
}

fn extended(r: &mut Resolver, config: FileId, specifier: &str) -> Option<FileId> {
    let place = if specifier.starts_with('.') {
        RelPath::new(RelPath::new(r.path(config)).folder()).join(specifier)?
    } else {
        let (manifest, subpath) = workspace_package(r, config, specifier)?;
        RelPath::new(RelPath::new(r.path(manifest)).folder()).join(&subpath)?
    };
    config_at(r, &place)
}

pub(super) fn config_at(r: &mut Resolver, place: &str) -> Option<FileId> {
    let file = ["", ".json", "/tsconfig.json"]
        .iter()
        .find_map(|ending| r.file_at(format!("{place}{ending}").trim_start_matches('/')))?;
    config(r, file).map(|_| file)
}
