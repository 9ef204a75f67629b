//! What the index holds, and what it left out and why.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use graphflow_graph::{EdgeKind, Tally};
use graphflow_host::Current;
use graphflow_index::{Mode, Watching};
use graphflow_learn::HistoryReport;
use graphflow_snapshot::Result;
use graphflow_text::counted;
use serde::Serialize;

/// How many paths for each reason, and how many problems, a summary names.
const SUMMARY_LIMIT: usize = 3;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct IndexReport {
    indexed_files: usize,
    indexed_symbols: u64,
    /// Asserted edges, other than contains.
    indexed_references: u64,
    parsed_files: usize,
    /// Those of `parsed_files` whose content had been parsed before, and was not again.
    reused_files: usize,
    removed_files: usize,
    resolved_files: usize,
    /// Those that were given a new vector.
    pub embedded_symbols: usize,
    /// Why some have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embedding_problem: Option<String>,
    /// Summaries that were written after it.
    pub enriched_count: usize,
    pub history: HistoryReport,
    cleared: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    scip: Option<graphflow_index::ScipReport>,
    milliseconds: u128,
    store_path: String,
    pub(crate) watcher: Watching,
    #[serde(flatten)]
    gaps: Gaps,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    root: String,
    store_path: String,
    watcher: Watching,
    node_count: u64,
    edge_count: u64,
    node_type_count: BTreeMap<&'static str, u64>,
    top_relations: Vec<RelationCount>,
    languages: Vec<LanguageCounts>,
    history: HistoryReport,
    /// The files whose edges come from a SCIP index.
    scip_files: usize,
    unresolved_import_count: usize,
    unresolved_imports: Vec<UnresolvedImport>,
    masked_count: usize,
    /// The files that have secrets.
    masked: Vec<Masked>,
    #[serde(flatten)]
    gaps: Gaps,
}

/// An import that names a place in the project where no file is.
#[derive(Debug, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnresolvedImport {
    path: String,
    line: u32,
    specifier: String,
}

impl UnresolvedImport {
    pub(crate) fn all(Current { snapshot, .. }: &Current) -> Result<Vec<UnresolvedImport>> {
        let mut all = Vec::new();
        for (file, line, specifier) in snapshot.store.unresolved_imports()? {
            all.push(UnresolvedImport { path: snapshot.file(file)?.path.clone(), line, specifier });
        }
        all.sort();
        Ok(all)
    }
}

impl fmt::Display for UnresolvedImport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}:{} {}",
            self.path,
            self.line,
            graphflow_text::one_line(&self.specifier, 120)
        )
    }
}

#[derive(Debug, Serialize)]
struct Masked {
    path: String,
    lines: Vec<u32>,
}

#[derive(Debug, Serialize)]
struct RelationCount {
    relation: EdgeKind,
    count: u64,
}

#[derive(Debug, Default, Serialize)]
struct LanguageCounts {
    language: String,
    files: u64,
    symbols: u64,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Gaps {
    skipped: Vec<Skipped>,
    problem_count: usize,
    /// Files that are indexed, but could be read or resolved only in part.
    problems: Vec<Problem>,
}

#[derive(Debug, Serialize)]
struct Skipped {
    reason: String,
    count: usize,
    /// A folder ends in `/`, and counts once.
    paths: Vec<String>,
}

#[derive(Debug, Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Problem {
    path: String,
    problem: String,
}

impl IndexReport {
    pub(crate) fn of(current: &Current, mode: Mode, took: Duration) -> Result<IndexReport> {
        let (counts, updated) = (current.snapshot.store.counts()?, current.updated);
        Ok(IndexReport {
            indexed_files: current.snapshot.catalog.files.len(),
            indexed_symbols: counts.symbols,
            indexed_references: counts.edges,
            parsed_files: updated.work.read,
            reused_files: updated.work.reused,
            removed_files: updated.work.removed,
            resolved_files: updated.work.resolved,
            embedded_symbols: 0,
            embedding_problem: None,
            enriched_count: 0,
            history: HistoryReport::default(),
            cleared: mode == Mode::Rebuild,
            scip: updated.work.scip.clone(),
            milliseconds: took.as_millis(),
            store_path: current.location.file.display().to_string(),
            watcher: updated.watching.clone(),
            gaps: Gaps::of(current, SUMMARY_LIMIT)?,
        })
    }

    pub(crate) fn did_work(&self) -> bool {
        self.parsed_files + self.removed_files > 0
    }

    /// One line, without what was skipped.
    pub fn headline(&self) -> String {
        let (files, symbols) =
            (counted(self.indexed_files, "file"), counted(self.indexed_symbols, "symbol"));
        let (edges, seconds) =
            (counted(self.indexed_references, "edge"), self.milliseconds as f64 / 1000.0);
        let work = match (self.parsed_files, self.removed_files) {
            (0, 0) => "nothing changed".to_owned(),
            (parsed, 0) => format!("{parsed} read"),
            (parsed, removed) => format!("{parsed} read, {removed} removed"),
        };
        format!("Indexed {files}, {symbols} and {edges} in {seconds:.2} s ({work}).")
    }
}

impl Inspection {
    pub(crate) fn of(
        current: &Current,
        root: &Path,
        history: HistoryReport,
        limit: usize,
    ) -> Result<Inspection> {
        let (snapshot, store) = (&current.snapshot, current.snapshot.store);
        let mut languages: BTreeMap<&str, LanguageCounts> = BTreeMap::new();
        for file in &snapshot.catalog.files {
            languages.entry(file.language.into()).or_default().files += 1;
        }
        for (file, count) in store.symbol_counts()? {
            languages.entry(snapshot.file(file)?.language.into()).or_default().symbols += count;
        }
        for (file, tally, _) in store.resolutions()? {
            languages.entry(snapshot.file(file)?.language.into()).or_default().tally += tally;
        }
        let mut languages: Vec<_> = languages
            .into_iter()
            .map(|(name, counts)| LanguageCounts { language: name.to_owned(), ..counts })
            .collect();
        languages.sort_by_key(|counts| std::cmp::Reverse(counts.files));

        let counts = store.counts()?;
        let node_type_count = BTreeMap::from([
            ("File", snapshot.catalog.files.len() as u64),
            ("Module", snapshot.catalog.folder_count()),
            ("Symbol", counts.symbols),
        ]);
        let node_count: u64 = node_type_count.values().sum();
        // Every node but the root module has one owner.
        let contains = (EdgeKind::Contains, node_count.saturating_sub(1));
        let relations = [contains].into_iter().chain(store.edge_counts()?);
        let mut top_relations: Vec<_> =
            relations.map(|(relation, count)| RelationCount { relation, count }).collect();
        top_relations.sort_by_key(|one| std::cmp::Reverse(one.count));
        let masked = snapshot.catalog.files.iter().filter(|file| !file.masking.secrets.is_empty());
        let lines_of = |file: &graphflow_store::FileRow| Masked {
            path: file.path.clone(),
            lines: file.masking.lines().collect(),
        };
        let imports = UnresolvedImport::all(current)?;
        Ok(Inspection {
            scip_files: store.proven_files()?.len(),
            unresolved_import_count: imports.len(),
            unresolved_imports: imports.into_iter().take(limit).collect(),
            masked_count: masked.clone().count(),
            masked: masked.take(limit).map(lines_of).collect(),
            root: root.display().to_string(),
            store_path: current.location.file.display().to_string(),
            watcher: current.updated.watching.clone(),
            node_count,
            edge_count: top_relations.iter().map(|one| one.count).sum(),
            node_type_count,
            top_relations,
            languages,
            history,
            gaps: Gaps::of(current, limit)?,
        })
    }
}

impl Gaps {
    fn of(Current { snapshot, updated, .. }: &Current, limit: usize) -> Result<Gaps> {
        let mut by_reason: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let passed_over =
            updated.skips.iter().map(|(path, reason)| (path.clone(), reason.to_string()));
        for (path, reason) in passed_over.chain(snapshot.store.rejected_files()?) {
            by_reason.entry(reason).or_default().push(path);
        }
        let skipped = by_reason.into_iter().map(|(reason, mut paths)| {
            paths.sort();
            Skipped { reason, count: paths.len(), paths: paths.into_iter().take(limit).collect() }
        });
        let mut problems: Vec<Problem> = (snapshot.catalog.files.iter())
            .filter_map(|file| {
                Some(Problem { path: file.path.clone(), problem: file.problem.clone()? })
            })
            .collect();
        let lossy = snapshot.catalog.files.iter().filter(|file| file.masking.is_lossy);
        problems.extend(lossy.map(|file| Problem {
            path: file.path.clone(),
            problem: "not UTF-8, so \u{fffd} stands for some of its bytes".to_owned(),
        }));
        for (file, _, warnings) in snapshot.store.resolutions()? {
            let path = &snapshot.file(file)?.path;
            problems.extend(
                warnings
                    .lines()
                    .map(|problem| Problem { path: path.clone(), problem: problem.to_owned() }),
            );
        }
        problems.sort();
        Ok(Gaps {
            skipped: skipped.collect(),
            problem_count: problems.len(),
            problems: problems.into_iter().take(limit).collect(),
        })
    }
}

impl fmt::Display for IndexReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.headline())?;
        if let Some(scip) = &self.scip {
            write!(out, " Took the SCIP index's word for {}.", counted(scip.used_files, "file"))?;
            if let Some(first) = scip.changed_files.first() {
                write!(
                    out,
                    " Left out {} changed since, such as {first}.",
                    counted(scip.changed_files.len(), "file")
                )?;
            }
        }
        if self.embedded_symbols > 0 {
            write!(out, " Embedded {}.", counted(self.embedded_symbols, "symbol"))?;
        }
        if self.enriched_count > 0 {
            write!(out, " New summaries: {}.", self.enriched_count)?;
        }
        write!(out, "{}", self.history)?;
        self.gaps.write(out, self.indexed_files == 0)
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let nodes: Vec<String> = self
            .node_type_count
            .iter()
            .map(|(kind, &count)| counted(count, &kind.to_lowercase()))
            .collect();
        let edges: Vec<String> = self
            .top_relations
            .iter()
            .map(|one| format!("{} {}", one.count, one.relation))
            .collect();
        write!(
            out,
            "Root: {}\nIndex: {}\nNodes: {}\nEdges: {}",
            self.root,
            self.store_path,
            nodes.join(", "),
            edges.join(", ")
        )?;
        for LanguageCounts { language, files, symbols, tally } in &self.languages {
            write!(
                out,
                "\n  {language}: {}, {}",
                counted(*files, "file"),
                counted(*symbols, "symbol")
            )?;
            let calls = tally.asserted_calls + tally.external_calls + tally.unknown_calls;
            if calls > 0 {
                let [asserted, external, unknown] =
                    [tally.asserted_calls, tally.external_calls, tally.unknown_calls]
                        .map(|count| 100.0 * f64::from(count) / f64::from(calls));
                write!(
                    out,
                    "; {}: {asserted:.0}% resolved, {external:.0}% external, {unknown:.0}% unknown",
                    counted(calls, "call")
                )?;
            }
            if tally.unresolved_imports > 0 {
                write!(out, "; {}", counted(tally.unresolved_imports, "unresolved import"))?;
            }
        }
        if self.unresolved_import_count > 0 {
            write!(out, "\nImports that lead to no file, so calls through them are not found:")?;
            self.unresolved_imports.iter().try_for_each(|import| write!(out, "\n  {import}"))?;
            let more = self.unresolved_import_count - self.unresolved_imports.len();
            if more > 0 {
                write!(out, " and {more} more")?;
            }
        }
        if self.scip_files > 0 {
            write!(out, "\nA SCIP index gives the edges of {}.", counted(self.scip_files, "file"))?;
        }
        if self.masked_count > 0 {
            write!(
                out,
                "\nSecrets are masked in {}; --json lists their lines.",
                counted(self.masked_count, "file")
            )?;
        }
        match &self.watcher {
            Watching::Off => {}
            Watching::On { folders } => write!(out, "\nWatching {}.", counted(*folders, "folder"))?,
            Watching::Failed { cause } => {
                write!(out, "\nNot watching ({cause}), so each question lists the files.")?
            }
        }
        write!(out, "{}", self.history)?;
        self.gaps.write(out, self.languages.is_empty())
    }
}

impl Gaps {
    fn write(&self, out: &mut fmt::Formatter, is_index_empty: bool) -> fmt::Result {
        let more = |count: usize, shown: usize| {
            if count > shown { format!(" and {} more", count - shown) } else { String::new() }
        };
        match (is_index_empty, self.skipped.is_empty()) {
            (true, true) => write!(out, "\nThe index is empty because the folder has no files.")?,
            (true, false) => write!(out, "\nThe index is empty because everything was skipped.")?,
            (false, _) => {}
        }
        if !self.skipped.is_empty() {
            write!(
                out,
                "\nSkipped (`graphPolicy.include` in graphflow.config.json brings files in):"
            )?;
        }
        for Skipped { reason, count, paths } in &self.skipped {
            write!(out, "\n  {count} {reason}: {}{}", paths.join(", "), more(*count, paths.len()))?;
        }
        if self.problem_count > 0 {
            write!(out, "\nRead only in part:")?;
            self.problems
                .iter()
                .try_for_each(|Problem { path, problem }| write!(out, "\n  {path}: {problem}"))?;
            write!(out, "{}", more(self.problem_count, self.problems.len()))?;
        }
        Ok(())
    }
}
