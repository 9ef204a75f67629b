//! Takes what a compiler's SCIP index says of each name, for the files that it still fits.

use std::path::Path;
use std::time::SystemTime;

use graphflow_graph::{EdgeKind, FileId, ProvenUse, RelPath, SymbolKey};
use graphflow_scip::{DEFINITION, Document, IMPORT, Index};
use graphflow_store::{Catalog, FileRow, Store, StoredSymbol};
use graphflow_text::{bare_name, decode, is_identifier_char};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::read::read_regular;
use crate::{Error, Result};

/// It is read whole.
const MAX_BYTES: u64 = 2 << 30;

/// What became of a SCIP index's documents.
#[derive(Debug, Default, Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScipReport {
    pub used_files: usize,
    /// Those that have changed since it was written.
    pub changed_files: Vec<String>,
    pub unknown_files: usize,
}

/// A name in a document, as the file spells it.
struct Site<'d> {
    line: u32,
    name: String,
    symbol: &'d str,
    roles: i32,
    is_call: bool,
}

/// Replaces what an earlier index proved. Returns the files to resolve again.
pub(crate) fn import(store: &Store, root: &Path, file: &Path) -> Result<(Vec<FileId>, ScipReport)> {
    let failed = |cause: String| Error::Input { file: file.to_owned(), cause };
    let (index, written) = load(file).map_err(failed)?;
    let (catalog, mut report) = (store.catalog()?, ScipReport::default());
    let folder = project_folder(&index, &catalog);
    let (mut fitting, mut defined) =
        (Vec::new(), FxHashMap::<_, Option<(&FileRow, SymbolKey)>>::default());
    // Some indexers give one symbol to all nested functions of a name.
    let mut ambiguous = FxHashSet::default();
    for document in &index.documents {
        let row =
            RelPath::new(folder).join(&document.relative_path).and_then(|path| catalog.at(&path));
        let sites = row.and_then(|row| sites(document, &root.join(&row.path), written));
        let symbols = row
            .filter(|_| sites.is_some())
            .map_or(Ok(Vec::new()), |row| store.symbols_in(row.id))?;
        for occurrence in document.occurrences.iter().filter(|one| one.roles & DEFINITION != 0) {
            defined.entry(key(&occurrence.symbol, row)).or_insert(None);
        }
        for site in sites.iter().flatten().filter(|site| site.roles & DEFINITION != 0) {
            let target = defined.entry(key(site.symbol, row)).or_insert(None);
            let found = row.zip(definition(&symbols, site));
            if let (Some((a, first)), Some((b, second))) = (*target, found)
                && (a.id, first) != (b.id, second)
            {
                ambiguous.insert(key(site.symbol, row));
            }
            *target = target.or(found);
        }
        match (row, sites) {
            (Some(row), Some(sites)) => fitting.push((row, sites, symbols)),
            (Some(row), None) => report.changed_files.push(row.path.clone()),
            (None, _) => report.unknown_files += 1,
        }
    }
    if fitting.is_empty() && report.changed_files.is_empty() {
        return Err(failed("it describes no file of this project".to_owned()));
    }
    let covered = FxHashSet::from_iter(fitting.iter().map(|(row, ..)| row.id));
    let own_packages = FxHashSet::from_iter(defined.keys().map(|(symbol, _)| package(symbol)));
    let mut files = store.forget_proven()?;
    for (row, sites, symbols) in &fitting {
        let mut uses = Vec::new();
        for site in sites.iter().filter(|site| site.roles & (DEFINITION | IMPORT) == 0) {
            let target = match defined.get(&key(site.symbol, Some(row))) {
                _ if ambiguous.contains(&key(site.symbol, Some(row))) => continue,
                // The indexer lost track of it, or reached it through an installed copy of the project.
                None if package(site.symbol).is_none()
                    || own_packages.contains(&package(site.symbol)) =>
                {
                    continue;
                }
                Some(Some((file, key))) => Some((file.path.clone(), *key)),
                // It is outside the project, unless it is in a part that the compiler did not see.
                None if store
                    .files_defining(&site.name, 100)?
                    .iter()
                    .all(|file| covered.contains(file)) =>
                {
                    None
                }
                _ => continue,
            };
            let owner = symbols.iter().rfind(|symbol| symbol.span.contains(site.line));
            let kind = if site.is_call { EdgeKind::Calls } else { EdgeKind::References };
            uses.push(ProvenUse {
                line: site.line,
                name: site.name.clone(),
                kind,
                owner: owner.map_or(SymbolKey::FILE, |owner| owner.key),
                target,
            });
        }
        uses.sort();
        uses.dedup();
        store.add_proven(row, &uses)?;
        files.push(row.id);
    }
    report.used_files = covered.len();
    Ok((files, report))
}

fn load(file: &Path) -> std::result::Result<(Index, SystemTime), String> {
    let metadata = file.metadata().map_err(|error| error.to_string())?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err("it must be a file of at most 2 GiB".to_owned());
    }
    let bytes = std::fs::read(file).map_err(|error| error.to_string())?;
    let index =
        Index::from_bytes(&bytes).map_err(|error| format!("it is no SCIP index ({error})"))?;
    Ok((index, metadata.modified().map_err(|error| error.to_string())?))
}

/// The folder that most of the documents' paths start from. An indexer may have run in any.
fn project_folder<'c>(index: &Index, catalog: &'c Catalog) -> &'c str {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for document in &index.documents {
        let path = document.relative_path.replace('\\', "/");
        for &at in catalog.with_stem(RelPath::new(&path).stem()) {
            let folder = catalog.files[at]
                .path
                .strip_suffix(&path)
                .filter(|folder| folder.is_empty() || folder.ends_with('/'));
            folder
                .into_iter()
                .for_each(|folder| *counts.entry(folder.trim_end_matches('/')).or_default() += 1);
        }
    }
    let named =
        index.metadata.as_ref().map_or("", |metadata| metadata.project_root.trim_end_matches('/'));
    let best = counts.into_iter().max_by_key(|&(folder, count)| {
        (count, !folder.is_empty() && named.ends_with(folder), std::cmp::Reverse(folder))
    });
    best.map_or("", |(folder, _)| folder)
}

/// A symbol is `scheme manager package version path`, or `local id`. An installed copy of a package
/// may spell its name in another way.
fn package(symbol: &str) -> Option<String> {
    symbol.split(' ').nth(2).map(|name| name.to_lowercase().replace('_', "-"))
}

/// A local symbol is one only within its document.
fn key<'s>(symbol: &'s str, row: Option<&FileRow>) -> (&'s str, Option<FileId>) {
    (symbol, row.filter(|_| symbol.starts_with("local ")).map(|row| row.id))
}

/// The names that `document` has in the file at `place`. `None` if the file has changed: it is newer,
/// or a range no longer falls on a name.
fn sites<'d>(document: &'d Document, place: &Path, written: SystemTime) -> Option<Vec<Site<'d>>> {
    let text = decode(&read_regular(place)?);
    let is_same = match document.text.is_empty() {
        true => place.metadata().ok()?.modified().ok()? <= written,
        false => decode(document.text.as_bytes()) == text,
    };
    let (lines, mut sites, mut misfits) = (Vec::from_iter(text.lines()), Vec::new(), 0);
    for (occurrence, (number, columns)) in
        document.occurrences.iter().filter_map(|one| Some((one, one.place()?)))
    {
        let line = lines.get(number).copied().unwrap_or_default();
        let Some(bytes) = document.bytes(line, columns) else {
            misfits += 1;
            continue;
        };
        let (before, name, after) =
            (&line[..bytes.start], &line[bytes.clone()], &line[bytes.end..]);
        let is_cut = (before.ends_with(is_identifier_char) && name.starts_with(is_identifier_char))
            || (after.starts_with(is_identifier_char) && name.ends_with(is_identifier_char));
        misfits += usize::from(is_cut);
        if !is_cut && bare_name(name).chars().all(is_identifier_char) {
            let (symbol, roles, is_call) =
                (&*occurrence.symbol, occurrence.roles, after.starts_with('('));
            sites.push(Site {
                line: number as u32 + 1,
                name: name.to_owned(),
                symbol,
                roles,
                is_call,
            });
        }
    }
    // Indexers put a few ranges beside their names, as in macros.
    (is_same && misfits * 50 <= document.occurrences.len()).then_some(sites)
}

/// The symbol that `site` is the name of. Overloads can be one symbol.
fn definition(symbols: &[StoredSymbol], site: &Site) -> Option<SymbolKey> {
    let named = symbols.iter().filter(|symbol| bare_name(&symbol.name) == bare_name(&site.name));
    let own = named.clone().find(|symbol| symbol.line == site.line);
    let is_overload = |symbol: &&StoredSymbol| {
        symbol.kind.is_callable() && symbol.span.contains(site.line) && site.symbol.ends_with(").")
    };
    own.or(named.into_iter().rfind(is_overload)).map(|symbol| symbol.key)
}
