//! Go: packages, and the qualifiers that crossing them takes.

use std::collections::BTreeSet;

use graphflow_graph::{EdgeKind, Family, FileId, RelPath, SymbolKind};
use graphflow_occurrences::{Codebase, Source};
use graphflow_resolve::Project;
use graphflow_syntax::Manifest;
use graphflow_syntax::document::{Import, ImportKind};

use super::{Move, Moved};
use crate::imports::{imports_of, new_import};
use crate::names::is_exported;
use crate::patch::Patch;
use crate::{Outcome, Result, refuse};

fn folder(path: &str) -> &str {
    RelPath::new(path).folder()
}

pub(super) fn import_path(codebase: &Codebase, package: &str) -> Option<String> {
    [package].into_iter().chain(RelPath::new(package).ancestors()).find_map(|root| {
        let Some(Manifest::Go { module, .. }) =
            &codebase.facts(codebase.file_at(&RelPath::new(root).join("go.mod")?)?).manifest
        else {
            return None;
        };
        Some(
            format!("{module}/{}", package[root.len()..].trim_start_matches('/'))
                .trim_end_matches('/')
                .to_owned(),
        )
    })
}

fn clause(text: &str) -> Option<std::ops::Range<usize>> {
    let start = if text.starts_with("package ") { 8 } else { text.find("\npackage ")? + 9 };
    Some(
        start
            ..text.len()
                - text[start..].trim_start_matches(graphflow_text::is_identifier_char).len(),
    )
}

fn package_name(codebase: &Codebase, package: &str) -> String {
    let files = codebase.snapshot.catalog.under(package).iter().filter(|file| {
        file.folder() == package && file.path.ends_with(".go") && !file.path.ends_with("_test.go")
    });
    let known = files
        .filter_map(|file| codebase.snapshot.text(file.id).ok())
        .find_map(|text| Some(text[clause(&text)?].to_owned()));
    known.unwrap_or_else(|| RelPath::new(package).name().replace(['-', '.'], ""))
}

fn is_external_test(source: &Source) -> bool {
    clause(&source.text).is_some_and(|name| source.text[name].ends_with("_test"))
}

/// Qualifies, or stops qualifying, each use whose definition is in another package than before.
fn requalify(change: &mut Move) -> Result<()> {
    let codebase = change.codebase;
    for source in codebase.sources().iter().filter(|source| source.family() == Some(Family::Go)) {
        for link in change.links(source) {
            let (at, def, name) =
                (link.bytes.start, codebase.def(link.target), &source.text[link.bytes.clone()]);
            let (here, there) = (
                change.patch.destination(source.file, &source.path, at).to_owned(),
                change.home_after(link.target),
            );
            if folder(&here) == folder(&source.path)
                && folder(&there) == folder(codebase.path(link.target.file))
            {
                continue;
            }
            let is_together = folder(&here) == folder(&there)
                && (!is_external_test(source)
                    || codebase.loaded(link.target.file).is_some_and(is_external_test));
            let is_receiver = link
                .used
                .owner
                .is_some_and(|owner| source.facts[owner].kind == SymbolKind::Extension);
            if !is_together && (!is_exported(name) || is_receiver) {
                let why = if is_receiver {
                    "a method must be in its type's package"
                } else {
                    "it is not exported"
                };
                refuse!(
                    "{}:{} could no longer use `{name}`, since {why}",
                    source.path,
                    source.line_of(at)
                );
            }
            let qualified = source
                .document
                .as_ref()
                .and_then(|document| document.qualified_at(at))
                .filter(|_| !link.is_bare);
            if def.parent.is_some()
                || (!link.is_bare && qualified.is_none())
                || (!is_together
                    && !link.is_bare
                    && folder(&there) == folder(codebase.path(link.target.file)))
            {
                continue;
            }
            let (package, Some(path)) =
                (package_name(codebase, folder(&there)), import_path(codebase, folder(&there)))
            else {
                refuse!("{there} is in no Go module")
            };
            let holder = change.holder(source, at).to_owned();
            let known = codebase
                .file_at(&holder)
                .and_then(|file| codebase.loaded(file))
                .into_iter()
                .flat_map(imports_of)
                .find(|import| import.module == path);
            let alias = known.map_or(package, |import| import.local);
            change.patch.replace(
                source,
                qualified.map_or(at, |whole| whole.start)..at,
                if is_together { String::new() } else { format!("{alias}.") },
            );
            if !is_together && alias == "main" {
                refuse!("{holder} would have to import the package main");
            } else if !is_together {
                let modifiers: &[&str] = if RelPath::new(&path).name() == alias
                    || path.contains(&format!("/{alias}/v"))
                {
                    &[]
                } else {
                    &["as"]
                };
                change.imports.add(
                    &holder,
                    Import { local: alias, ..new_import(path, ImportKind::Module, "", modifiers) },
                );
            }
        }
    }
    Ok(())
}

pub(super) fn move_definitions(mut change: Move, moved: &Moved) -> Result<Outcome> {
    let (codebase, from) = (change.codebase, &moved.from);
    let is_constrained = |source: &Source| {
        source.text.lines().find(|line| line.starts_with("//go:build")).map(str::to_owned)
    };
    if moved.ranges.iter().any(|range| {
        from.text[range.clone()]
            .lines()
            .find(|line| !line.trim_start().starts_with("//"))
            .is_some_and(|line| line.starts_with('\t'))
    }) {
        refuse!("it is one of a group, whose order may matter");
    } else if from.path.ends_with("_test.go") != moved.to.ends_with("_test.go")
        || moved
            .target
            .as_ref()
            .is_some_and(|target| is_constrained(target) != is_constrained(from))
    {
        refuse!("{} and {} are not built together", from.path, moved.to);
    }
    change.carry_imports(moved)?;
    requalify(&mut change)?;
    let name = if folder(&from.path) == folder(&moved.to) {
        clause(&from.text).map_or(String::new(), |name| from.text[name].to_owned())
    } else {
        package_name(codebase, folder(&moved.to))
    };
    let constraint = is_constrained(from).map_or(String::new(), |line| format!("{line}\n\n"));
    let outcome = change.finish(moved, &format!("{constraint}package {name}\n\n"), "", None)?;
    check_cycles(codebase, &outcome.patch)?;
    Ok(outcome)
}

pub(super) fn move_files(change: &mut Move, moves: &[(FileId, String)]) -> Result<()> {
    for (file, to) in moves.iter().filter(|(file, to)| {
        to.ends_with(".go") && folder(to) != folder(change.codebase.path(*file))
    }) {
        let source = change.codebase.source(*file);
        let Some(name) = clause(&source.text).filter(|name| source.text[name.clone()] != *"main")
        else {
            continue;
        };
        change.patch.replace(
            &source,
            name,
            package_name(change.codebase, folder(to))
                + if is_external_test(&source) { "_test" } else { "" },
        );
    }
    requalify(change)
}

/// Go allows no cycle among packages.
pub(super) fn check_cycles(before: &Codebase, patch: &Patch) -> Result<()> {
    let (after, catalog) = (patch.applied_to(before), &before.snapshot.catalog);
    let revised = Vec::from_iter(after.revised().map(|file| after.source(file)));
    let folders = BTreeSet::from_iter(
        catalog
            .files
            .iter()
            .filter(|file| file.path.ends_with(".go"))
            .map(|file| file.folder())
            .chain(revised.iter().map(|source| folder(&source.path))),
    );
    let paths = Vec::from_iter(
        folders.iter().filter_map(|&package| Some((import_path(&after, package)?, package))),
    );
    let imported = |package: &str| {
        let mut found = BTreeSet::new();
        for source in revised
            .iter()
            .filter(|source| folder(&source.path) == package && !is_external_test(source))
        {
            found.extend(
                imports_of(source)
                    .iter()
                    .filter_map(|import| paths.iter().find(|(path, _)| *path == import.module))
                    .map(|(_, package)| *package),
            );
        }
        let is_in_package = |id: FileId| {
            after
                .facts(id)
                .scopes
                .first()
                .and_then(|scope| scope.package)
                .is_some_and(|name| !after.facts(id)[name].ends_with("_test"))
        };
        for file in catalog.under(package).iter().filter(|file| {
            file.folder() == package
                && !patch.files.contains_key(&file.path)
                && is_in_package(file.id)
        }) {
            let edges = before
                .snapshot
                .store
                .edges_from(file.id.into())?
                .into_iter()
                .filter(|edge| edge.kind == EdgeKind::Imports);
            found.extend(
                edges
                    .filter_map(|edge| catalog.get(edge.target.file()).ok())
                    .map(|file| file.folder()),
            );
        }
        Result::Ok(found)
    };
    for start in BTreeSet::from_iter(revised.iter().map(|source| folder(&source.path))) {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(package) = pending.pop() {
            let next = imported(package)?;
            if next.contains(start) {
                refuse!("the packages ./{start} and ./{package} would be in an import cycle");
            }
            pending.extend(next.into_iter().filter(|next| reached.insert(*next)));
        }
    }
    Ok(())
}
