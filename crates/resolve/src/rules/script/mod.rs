//! JavaScript and TypeScript: relative paths, `tsconfig.json` and workspace packages.

mod packages;
mod tsconfig;

use graphflow_graph::Language;
use graphflow_syntax::{Manifest, Patterns};

use super::kit::*;
use packages::{entry, through_package};

pub(super) struct Script;

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "js", "jsx", "mts", "cts", "mjs", "cjs", "d.ts"];

impl Rules for Script {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            separate_statics: true,
            extensions: true,
            publishes_exports: true,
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
        let mapped = (!is_relative).then(|| tsconfig::mapped(r, from, specifier)).flatten();
        let found = if is_relative {
            probe(r, RelPath::new(r.path(from)).folder(), specifier)
                .or_else(|| tsconfig::merged(r, from, specifier))
        } else {
            mapped
                .flatten()
                .or_else(|| through_aliases(r, from, specifier))
                .or_else(|| through_package(r, from, specifier))
        };
        // Images and the like are not indexed, so their absence says nothing.
        let is_asset = RelPath::new(specifier).name().contains('.')
            && !specifier.ends_with('.')
            && Language::of(specifier) == Language::Text;
        let is_internal = is_relative
            || mapped.is_some()
            || ["@/", "~/", "#"].iter().any(|alias| specifier.starts_with(alias));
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

fn through_aliases(r: &mut Resolver, from: FileId, specifier: &str) -> Option<FileId> {
    r.folders_around(from).find_map(|folder| {
        r.publishers(Topic::Folder, folder).into_iter().find_map(|config| {
            let Manifest::Aliases(aliases) = r.manifest(config)? else { return None };
            expand(aliases, specifier).iter().find_map(|place| probe(r, folder, place))
        })
    })
}
