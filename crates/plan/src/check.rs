//! Holds reported work against the graph, and against how things stood before it.
//! A run stores these baselines. Add fields with defaults; rename and remove none.

use std::collections::{BTreeMap, BTreeSet};

use graphflow_graph::{FileId, NodeId, SymbolKind};
use graphflow_snapshot::Snapshot;
use graphflow_snapshot::anchor::{self, Anchored};
use graphflow_store::{FileRow, Store};
use graphflow_syntax::Facts;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::baseline::{Baseline, Difference};
use crate::step::{Details, fingerprint};
use crate::task::Kind;
use crate::{Result, Step, counted, listed, spells};

const MAX_FINDINGS: usize = 20;

/// That a file used a definition, or imported a file, before the run touched that.
#[derive(Debug, Serialize, Deserialize)]
pub struct PriorUse {
    user: String,
    /// An anchor.
    target: String,
    name: String,
    /// Hashes of the user's lines on which that name meant nothing of the project's even then.
    strangers: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct Findings {
    /// They refuse the report.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    pub has_changed: bool,
    /// The lines that have a finding.
    flagged: FxHashSet<(String, u32)>,
}

/// The lines on which a file's code uses each name without that leading anywhere.
fn loose_uses(snapshot: &Snapshot, file: FileId) -> Result<FxHashMap<String, BTreeSet<u32>>> {
    let facts: Facts = Store::decode(&snapshot.store.encoded_facts(file)?)?;
    let edges = snapshot.store.edges_written_in(file)?;
    let resolved: FxHashSet<(u32, &str)> =
        edges.iter().map(|edge| (edge.line, edge.name.as_str())).collect();
    let mut loose: FxHashMap<String, BTreeSet<u32>> = FxHashMap::default();
    for used in &facts.uses {
        let name = facts[used.expr].name().map_or("", |name| facts[name].trim_end_matches('!'));
        if !resolved.contains(&(used.line, name)) {
            loose.entry(name.to_owned()).or_default().insert(used.line);
        }
    }
    Ok(loose)
}

fn line_hash(text: &[String], line: u32) -> u32 {
    text.get((line as usize).wrapping_sub(1)).map_or(0, |text| fingerprint(text))
}

/// For each of `paths`, all that relies on it.
pub fn prior_uses(
    snapshot: &Snapshot,
    paths: &BTreeSet<String>,
) -> Result<Vec<(String, Vec<PriorUse>)>> {
    let mut by_user: BTreeMap<FileId, BTreeSet<(&String, String, String)>> = BTreeMap::new();
    for (path, file) in paths.iter().filter_map(|path| Some((path, snapshot.catalog.at(path)?))) {
        let mut targets = vec![(NodeId::from(file.id), path.clone())];
        targets.extend(
            snapshot
                .symbols(file.id)?
                .iter()
                .map(|symbol| (symbol.id(), format!("{path}#{}", symbol.qualified_name))),
        );
        for (id, target) in targets {
            for edge in
                snapshot.store.edges_to(id)?.into_iter().filter(|edge| !edge.name.is_empty())
            {
                by_user.entry(edge.written_in).or_default().insert((
                    path,
                    target.clone(),
                    edge.name,
                ));
            }
        }
    }
    let mut all: BTreeMap<&String, Vec<PriorUse>> =
        paths.iter().map(|path| (path, Vec::new())).collect();
    for (user, uses) in by_user {
        let loose = loose_uses(snapshot, user)?;
        for (path, target, name) in uses {
            let lines = loose.get(&name).into_iter().flatten();
            let strangers = lines
                .map(|&line| Ok(line_hash(&snapshot.lines(user)?, line)))
                .collect::<Result<_>>()?;
            all.entry(path).or_default().push(PriorUse {
                user: snapshot.file(user)?.path.clone(),
                target,
                name,
                strangers,
            });
        }
    }
    Ok(all.into_iter().map(|(path, prior_uses)| (path.clone(), prior_uses)).collect())
}

/// What else the run is about, beside the step that is checked.
pub struct RunContext<'s> {
    pub prior_uses: &'s [PriorUse],
    /// The files of the other steps that have begun, and of those that are not done.
    pub others_begun: BTreeSet<&'s String>,
    pub others_to_come: BTreeSet<&'s String>,
}

pub fn check(
    snapshot: &Snapshot,
    step: &Step,
    before: &Baseline,
    around: &RunContext,
) -> Result<Findings> {
    let mut findings = Findings::default();
    for file in step
        .writes
        .iter()
        .filter(|path| !before.broken.contains(path))
        .filter_map(|path| snapshot.catalog.at(path))
    {
        findings.problems.extend(syntax_error(file));
    }
    changes(snapshot, step, before, around, &mut findings);
    leftovers(snapshot, step, around, &mut findings)?;
    old_name(snapshot, step, around, &mut findings)?;
    for list in [&mut findings.problems, &mut findings.warnings] {
        let mut seen = FxHashSet::default();
        list.retain(|finding| seen.insert(finding.clone()));
        if list.len() > MAX_FINDINGS {
            let more = list.split_off(MAX_FINDINGS).len();
            list.push(format!("and {more} more"));
        }
    }
    Ok(findings)
}

fn syntax_error(file: &FileRow) -> Option<String> {
    let problem = file.problem.as_ref()?;
    match problem.strip_prefix("syntax error at line ") {
        Some(line) => Some(format!("{}:{line}: a new syntax error", file.path)),
        None => problem.starts_with("not a valid").then(|| format!("{}: {problem}", file.path)),
    }
}

fn changes(
    snapshot: &Snapshot,
    step: &Step,
    before: &Baseline,
    around: &RunContext,
    findings: &mut Findings,
) {
    let Difference { own, outside, deleted, deleted_outside, .. } =
        before.difference(snapshot, step, &around.others_begun);
    let outside: Vec<&String> = outside.iter().map(|file| &file.path).collect();
    findings.has_changed = own.len() + outside.len() + deleted.len() + deleted_outside > 0;
    if !findings.has_changed {
        findings
            .warnings
            .push("no change: no indexed file differs from when the step was claimed".to_owned());
    }
    if !outside.is_empty() && !step.writes.is_empty() {
        findings.warnings.push(format!("changed outside `writes`: {}", listed(&outside, 10)));
    }
    if deleted_outside > 0 {
        findings
            .warnings
            .push(format!("{} outside `writes` went", counted(deleted_outside, "file")));
    }
}

fn is_gone(snapshot: &Snapshot, target: &str) -> bool {
    !matches!(anchor::resolve(snapshot, target), Ok(Anchored::Symbol(_) | Anchored::Lines(..)))
}

/// Finds the uses of what the run has removed or renamed.
fn leftovers(
    snapshot: &Snapshot,
    step: &Step,
    around: &RunContext,
    findings: &mut Findings,
) -> Result<()> {
    let mut flagged = FxHashSet::default();
    for PriorUse { user, target, name, strangers } in around.prior_uses {
        let (is_own, is_cause) = (
            step.writes.contains(user),
            step.writes.iter().any(|path| target.split('#').next() == Some(path)),
        );
        let is_uncovered = is_cause && !around.others_to_come.contains(user);
        let Some(file) = snapshot
            .catalog
            .at(user)
            .filter(|_| (is_own || is_uncovered) && is_gone(snapshot, target))
        else {
            continue;
        };
        let (lines, text) = (
            loose_uses(snapshot, file.id)?.remove(name).unwrap_or_default(),
            snapshot.lines(file.id)?,
        );
        // A namesake on a foreign object was loose before, and may have been edited since.
        let new = lines.iter().filter(|&&line| {
            lines.len() > strangers.len() && !strangers.contains(&line_hash(&text, line))
        });
        for line in new.filter(|&&line| flagged.insert((user, line))) {
            let finding = format!("{user}:{line}: still refers to `{name}`, but {target} is gone");
            match is_own {
                true => findings.problems.push(finding),
                false => findings
                    .warnings
                    .push(format!("{finding}, and no step is left to write that file")),
            }
        }
    }
    findings.flagged = flagged.into_iter().map(|(path, line)| (path.clone(), line)).collect();
    Ok(())
}

/// Finds the old name of a rename or a removal where no edge could show it.
fn old_name(
    snapshot: &Snapshot,
    step: &Step,
    around: &RunContext,
    findings: &mut Findings,
) -> Result<()> {
    let Details { name, targets, sites, kind, .. } = &step.details;
    let Some(target) = targets
        .first()
        .filter(|target| matches!(kind, Kind::Rename | Kind::Remove) && target.contains('#'))
    else {
        return Ok(());
    };
    // The rename of a parameter keeps its function's name.
    let new = targets
        .get(1)
        .and_then(|new| new.rsplit(['#', '.', ':']).next())
        .filter(|_| *kind == Kind::Rename);
    if name.is_empty() || (*kind == Kind::Rename && new.is_none()) {
        return Ok(());
    }
    for (file, sites) in
        step.writes.iter().filter_map(|path| snapshot.catalog.at(path).zip(sites.get(path)))
    {
        let (path, text, symbols) =
            (&file.path, snapshot.lines(file.id)?, snapshot.symbols(file.id)?);
        let is_untouched = |(line, text): &(u32, &String)| {
            spells(text, name)
                && sites.iter().any(|site| site.1 == fingerprint(text))
                && !findings.flagged.contains(&(path.clone(), *line))
        };
        let untouched: Vec<u32> =
            (1..).zip(text.iter()).filter(is_untouched).map(|(line, _)| line).collect();
        for &line in &untouched {
            // In a document, a comment or a string, the old name may well be meant.
            match is_gone(snapshot, target)
                && symbols.iter().any(|symbol| {
                    symbol.line == line
                        && symbol.name == *name
                        && symbol.kind != SymbolKind::Section
                }) {
                true => findings
                    .problems
                    .push(format!("{path}:{line}: still declares `{name}`, but {target} is gone")),
                false => findings.warnings.push(format!("{path}:{line}: still says `{name}`")),
            }
        }
        if let Some(new) = new.filter(|new| {
            findings.has_changed && !text.iter().any(|line| spells(line, new) || spells(line, name))
        }) {
            findings.warnings.push(format!("{path}: has neither `{name}` nor `{new}` now"));
        }
    }
    // A file that was written after the run began is in no baseline.
    let is_defined = snapshot
        .store
        .symbols_named(name)?
        .iter()
        .any(|symbol| symbol.name == *name && symbol.kind != SymbolKind::Section);
    let terms = graphflow_text::terms(name);
    for posting in snapshot.store.postings(
        terms.last().filter(|_| terms.len() > 1 && !is_defined).map_or("", String::as_str),
    )? {
        let path = &snapshot.file(posting.file)?.path;
        if !around.others_to_come.contains(path)
            && around.prior_uses.iter().all(|prior_use| prior_use.user != *path)
        {
            let lines = loose_uses(snapshot, posting.file)?.remove(name).unwrap_or_default();
            findings.warnings.extend(
                lines.iter().map(|line| format!("{path}:{line}: may still refer to `{name}`")),
            );
        }
    }
    Ok(())
}
