//! The packages of a workspace, and the source behind their entry points.

use graphflow_syntax::Manifest;
use graphflow_text::is_among;

use super::super::kit::*;
use super::{expand, probe, probe_file, tsconfig};

/// Folders that a package's entry points are usually built into.
const OUTPUT_FOLDERS: &str = "dist lib build out esm cjs es mjs types commonjs module node browser esnext es2015 es2020 es2022 src";
/// Node.js prefers its own to any package.
const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster console constants crypto \
    dgram diagnostics_channel dns domain events fs http http2 https inspector \
    module net os path perf_hooks process punycode querystring readline repl \
    stream string_decoder sys timers tls trace_events tty url util v8 vm wasi \
    worker_threads zlib";

/// The `package.json` that `specifier` starts with the name of, and the rest as a subpath.
pub(super) fn workspace_package(
    r: &mut Resolver,
    from: FileId,
    specifier: &str,
) -> Option<(FileId, String)> {
    let name_parts = if specifier.starts_with('@') { 2 } else { 1 };
    let end =
        specifier.match_indices('/').nth(name_parts - 1).map_or(specifier.len(), |(at, _)| at);
    let (name, subpath) = specifier.split_at(end);
    let declared = r.folders_around(from).find_map(|folder| {
        let own = r.file_at(&RelPath::new(folder).join("package.json")?)?;
        let Manifest::Npm { dependencies, .. } = r.manifest(own)? else { return None };
        Some((folder, &*dependencies.iter().find(|(own, _)| own == name)?.1))
    });
    let protocol = declared.and_then(|(folder, version)| Some((folder, version.split_once(':')?)));
    let (name, at_path) = match protocol {
        Some((_, ("npm", package))) => {
            (package.rfind('@').filter(|at| *at > 0).map_or(package, |at| &package[..at]), None)
        }
        Some((own, ("file" | "link" | "portal", folder))) => {
            (name, RelPath::new(own).join(&format!("{folder}/package.json")))
        }
        _ => (name, None),
    };
    let manifest = at_path.and_then(|path| r.file_at(&path)).or_else(|| {
        let is_local = declared.is_some_and(|(_, version)| version.starts_with("workspace:"));
        let mut manifests = r.libraries(from, name);
        manifests.retain(|&manifest| match r.repository(manifest) == r.repository(from) {
            // A fixture only borrows the name of a package from the registry.
            true => {
                r.is_shipped(manifest)
                    || is_local
                    || is_member(r, manifest)
                    || (declared.is_none() && !r.is_shipped(from) && !is_among(name, NODE_MODULES))
            }
            false => protocol.is_some() || !is_among(name, NODE_MODULES),
        });
        // Examples repeat names, and lie deeper than the real package.
        manifests.into_iter().min_by_key(|&manifest| {
            r.path(manifest)[r.repository(manifest).len()..].matches('/').count()
        })
    })?;
    Some((manifest, format!(".{subpath}")))
}

/// Whether a `package.json` above it lists it among its workspaces.
fn is_member(r: &mut Resolver, manifest: FileId) -> bool {
    let own = RelPath::new(r.path(manifest)).folder();
    r.folders_around(manifest).skip(1).any(|folder| {
        let outer = RelPath::new(folder).join("package.json").and_then(|path| r.file_at(&path));
        let Some(Manifest::Npm { workspaces, .. }) = outer.and_then(|outer| r.manifest(outer))
        else {
            return false;
        };
        workspaces.iter().filter_map(|pattern| RelPath::new(folder).join(pattern)).any(|pattern| {
            let fits = pattern
                .split('/')
                .zip(own.split('/'))
                .all(|(wanted, part)| wanted == part || wanted.contains('*'));
            fits && (pattern.ends_with("**")
                || pattern.split('/').count() == own.split('/').count())
        })
    })
}

pub(super) fn through_package(r: &mut Resolver, from: FileId, specifier: &str) -> Option<FileId> {
    if specifier.starts_with('#') {
        let own = r.nearest_manifest(from, &["package.json"])?;
        return entry(r, own, specifier);
    }
    // SvelteKit declares this alias in a config that it generates.
    if let Some(rest) = specifier.strip_prefix("$lib") {
        let own = r.nearest_manifest(from, &["package.json"])?;
        return probe(r, RelPath::new(r.path(own)).folder(), &format!("src/lib{rest}"));
    }
    let (manifest, subpath) = workspace_package(r, from, specifier)?;
    entry(r, manifest, &subpath)
}

/// The source behind one of a package's entry points, which often name build output.
pub(super) fn entry(r: &mut Resolver, manifest: FileId, subpath: &str) -> Option<FileId> {
    let Manifest::Npm { entries, .. } = r.manifest(manifest)? else { return None };
    let (declared, folder) = (expand(entries, subpath), RelPath::new(r.path(manifest)).folder());
    let root = tsconfig::config_at(r, &format!("{folder}/tsconfig.json"))
        .and_then(|config| tsconfig::settings(r, config).root_dir);
    let roots = Vec::from_iter(root.into_iter().chain(RelPath::new(folder).join("src")));
    let mut places = Vec::new();
    for place in &declared {
        let mut rest = place.trim_start_matches("./");
        while let Some((_, inner)) =
            rest.split_once('/').filter(|(output, _)| is_among(output, OUTPUT_FOLDERS))
        {
            let source = [".d.ts", ".d.mts", ".d.cts", ".mjs", ".cjs"]
                .iter()
                .find_map(|ending| inner.strip_suffix(ending));
            places.extend(
                roots.iter().filter_map(|root| RelPath::new(root).join(source.unwrap_or(inner))),
            );
            rest = inner;
        }
    }
    let own = declared.iter().cloned().chain([format!("src/{subpath}"), subpath.to_owned()]);
    places.extend(own.filter_map(|place| RelPath::new(folder).join(&place)));
    places.iter().find_map(|place| {
        probe_file(r, place).or_else(|| probe_file(r, &RelPath::new(place).join("index")?))
    })
}
