//! JavaScript and TypeScript: relative paths, `tsconfig.json` and workspace packages.

use graphflow_graph::Language;
use graphflow_syntax::{Manifest, Patterns};

use super::kit::*;

pub(super) struct Script;

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "js", "jsx", "mts", "cts", "mjs", "cjs", "d.ts"];
/// Folders that a package's entry points are usually built into, from `src`.
const OUTPUT_FOLDERS: [&str; 5] = ["dist", "lib", "build", "out", "esm"];
/// Node.js prefers its own to any package.
const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster console constants crypto \
    dgram diagnostics_channel dns domain events fs http http2 https inspector \
    module net os path perf_hooks process punycode querystring readline repl \
    stream string_decoder sys timers tls trace_events tty url util v8 vm wasi \
    worker_threads zlib";

impl Rules for Script {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            separate_statics: true,
            extensions: true,
            constructor: "constructor",
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("script.ts")
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        let is_relative = specifier.starts_with('.');
        let found = if is_relative {
            probe(r, RelPath::new(r.path(from)).folder(), specifier)
        } else {
            through_tsconfig(r, from, specifier).or_else(|| through_package(r, from, specifier))
        };
        // Images and the like are not indexed, so their absence says nothing.
        let is_asset = RelPath::new(specifier).name().contains('.')
            && !specifier.ends_with('.')
            && Language::of(specifier) == Language::Text;
        let is_internal =
            is_relative || ["@/", "~/", "#"].iter().any(|alias| specifier.starts_with(alias));
        match found {
            Some(file) => r.exports(file),
            None if is_internal && !is_asset => Ty::Missing,
            None => Ty::Foreign(""),
        }
    }

    fn lets_glob_see(&self, _: &mut Resolver, _: FileId, name: &str) -> bool {
        name != "default" && name != "="
    }
}

/// The file that `relative` means, with or without its extension, or as a folder.
fn probe(r: &mut Resolver, folder: &str, relative: &str) -> Option<FileId> {
    let place = RelPath::new(folder).join(relative)?;
    let is_folder = relative.ends_with(['/', '.']);
    probe_file(r, &place)
        .filter(|_| !is_folder)
        .or_else(|| probe_file(r, &RelPath::new(&place).join("index")?))
        .or_else(|| {
            let manifest = r.file_at(&RelPath::new(&place).join("package.json")?)?;
            entry(r, manifest, ".")
        })
}

fn probe_file(r: &mut Resolver, place: &str) -> Option<FileId> {
    // TypeScript sources are imported by the name that they compile to.
    let (base, sources): (&str, &[&str]) = match place.rsplit_once('.') {
        Some((base, "js")) => (base, &["ts", "tsx", "js", "jsx", "d.ts"]),
        Some((base, "jsx")) => (base, &["tsx", "jsx"]),
        Some((base, "mjs")) => (base, &["mts", "mjs"]),
        Some((base, "cjs")) => (base, &["cts", "cjs"]),
        _ => (place, &EXTENSIONS),
    };
    sources
        .iter()
        .find_map(|extension| r.file_at(&format!("{base}.{extension}")))
        .or_else(|| r.file_at(place))
}

/// The places that the most specific matching pattern gives for `specifier`.
fn expand(patterns: &Patterns, specifier: &str) -> Vec<String> {
    let matches =
        patterns.iter().rev().filter_map(|(pattern, places)| match pattern.split_once('*') {
            Some((before, after)) => {
                Some((before.len(), specifier.strip_prefix(before)?.strip_suffix(after)?, places))
            }
            None => (pattern == specifier).then_some((usize::MAX, "", places)),
        });
    let best = matches.max_by_key(|(specificity, ..)| *specificity);
    best.iter()
        .flat_map(|(_, star, places)| places.iter().map(|place| place.replace('*', star)))
        .collect()
}

/// A config's `paths` and `baseUrl`, with what it inherits. Folders are relative to the root.
#[derive(Default)]
struct Mapping<'p> {
    paths: Option<(&'p Patterns, &'p str)>,
    base: Option<String>,
}

fn through_tsconfig(r: &mut Resolver, from: FileId, specifier: &str) -> Option<FileId> {
    let nearest = r.nearest_manifest(from, &["tsconfig.json", "jsconfig.json"])?;
    let Manifest::TsConfig { references, .. } = r.manifest(nearest)? else { return None };
    // A solution file leaves its settings to the configs beside it.
    let folder = RelPath::new(r.path(nearest)).folder();
    let beside = references
        .iter()
        .filter_map(|path| RelPath::new(folder).join(path))
        .filter(|path| RelPath::new(path).folder() == folder);
    let configs: Vec<FileId> =
        [nearest].into_iter().chain(beside.filter_map(|path| r.file_at(&path))).collect();
    configs.into_iter().find_map(|config| {
        let Mapping { paths, base } = mapping(r, config);
        let mapped = paths.and_then(|(patterns, folder)| {
            expand(patterns, specifier)
                .iter()
                .find_map(|place| probe(r, base.as_deref().unwrap_or(folder), place))
        });
        mapped.or_else(|| probe(r, &base?, specifier))
    })
}

fn mapping<'p>(r: &mut Resolver<'p>, config: FileId) -> Mapping<'p> {
    let mut mapping = Mapping::default();
    let (mut pending, mut seen) = (vec![config], Vec::new());
    while let Some(file) = pending.pop() {
        seen.push(file);
        let Some(Manifest::TsConfig { extends, base_url, paths, .. }) = r.manifest(file) else {
            continue;
        };
        let folder = RelPath::new(r.path(file)).folder();
        mapping.paths = mapping.paths.or(paths.as_ref().map(|paths| (paths, folder)));
        mapping.base = mapping.base.or_else(|| RelPath::new(folder).join(base_url.as_ref()?));
        for base in extends {
            match extended(r, file, base) {
                Some(base) if base == config => {
                    r.warnings.push(format!("{} extends itself", r.path(config)))
                }
                Some(base) if !seen.contains(&base) => pending.push(base),
                _ => {}
            }
        }
    }
    mapping
}

fn extended(r: &mut Resolver, config: FileId, specifier: &str) -> Option<FileId> {
    let place = if specifier.starts_with('.') {
        RelPath::new(RelPath::new(r.path(config)).folder()).join(specifier)?
    } else {
        let (manifest, subpath) = workspace_package(r, config, specifier)?;
        RelPath::new(RelPath::new(r.path(manifest)).folder()).join(&subpath)?
    };
    ["", ".json", "/tsconfig.json"].iter().find_map(|ending| r.file_at(&format!("{place}{ending}")))
}

/// The `package.json` that `specifier` starts with the name of, and the rest as a subpath.
fn workspace_package(r: &mut Resolver, from: FileId, specifier: &str) -> Option<(FileId, String)> {
    let name_parts = if specifier.starts_with('@') { 2 } else { 1 };
    let end =
        specifier.match_indices('/').nth(name_parts - 1).map_or(specifier.len(), |(at, _)| at);
    let (name, subpath) = specifier.split_at(end);
    let alias = r.folders_around(from).find_map(|folder| {
        let own = r.file_at(&RelPath::new(folder).join("package.json")?)?;
        let Manifest::Npm { aliases, .. } = r.manifest(own)? else { return None };
        Some((own, aliases.iter().find(|(alias, _)| alias == name)?.1.split_once(':')?))
    });
    let (name, at_path) = match alias {
        Some((_, ("npm", package))) => {
            (package.rfind('@').filter(|at| *at > 0).map_or(package, |at| &package[..at]), None)
        }
        Some((own, (_, folder))) => (
            name,
            RelPath::new(RelPath::new(r.path(own)).folder())
                .join(&format!("{folder}/package.json")),
        ),
        None => (name, None),
    };
    let manifest = at_path.and_then(|path| r.file_at(&path)).or_else(|| {
        // Fixtures and examples repeat names, and lie deeper than the real package.
        let depth = |r: &Resolver, manifest| {
            r.path(manifest)[r.repository(manifest).len()..].matches('/').count()
        };
        let mut manifests = r.libraries(from, name);
        manifests.retain(|&manifest| {
            r.repository(manifest) == r.repository(from)
                || alias.is_some()
                || !NODE_MODULES.split(' ').any(|own| own == name)
        });
        manifests.into_iter().min_by_key(|&manifest| depth(r, manifest))
    })?;
    Some((manifest, format!(".{subpath}")))
}

fn through_package(r: &mut Resolver, from: FileId, specifier: &str) -> Option<FileId> {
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
fn entry(r: &mut Resolver, manifest: FileId, subpath: &str) -> Option<FileId> {
    let Manifest::Npm { entries, .. } = r.manifest(manifest)? else { return None };
    let declared = expand(entries, subpath);
    let sources = declared.iter().filter_map(|place| {
        let (output, rest) = place.trim_start_matches("./").split_once('/')?;
        OUTPUT_FOLDERS.contains(&output).then(|| format!("src/{}", rest.trim_end_matches(".d.ts")))
    });
    let places = sources
        .chain(declared.iter().cloned())
        .chain([format!("src/{subpath}"), subpath.to_owned()]);
    let folder = RelPath::new(r.path(manifest)).folder();
    places.filter_map(|place| RelPath::new(folder).join(&place)).find_map(|place| {
        probe_file(r, &place).or_else(|| probe_file(r, &RelPath::new(&place).join("index")?))
    })
}
