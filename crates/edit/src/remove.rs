//! Removes definitions and files that nothing uses.

use std::ops::Range;

use graphflow_graph::{EdgeKind, Family, FileId, NodeId};
use graphflow_occurrences::{Codebase, Form, Query, Rank, Reason, Seed, Source};
use graphflow_syntax::document::Context;
use graphflow_text::listed;

use crate::imports::{ImportEdits, imports_of};
use crate::moves::path_leftovers;
use crate::patch::{Patch, whole_lines, with_comma};
use crate::{Error, Outcome, Result, check, refuse};

/// The lines of the definition whose name is at `at`, with the comments and attributes above it.
pub(crate) fn extent(source: &Source, at: usize) -> Result<Range<usize>> {
    let (line, statement) = (
        source.line_of(at),
        source.document.as_ref().and_then(|document| document.definition_at(at)),
    );
    let symbol = source
        .symbols
        .iter()
        .filter(|symbol| {
            symbol.span.contains(line)
                && source.text[at..].starts_with(graphflow_text::bare_name(&symbol.name))
        })
        .max_by_key(|symbol| symbol.span.start);
    let (Some(mut lines), Some(symbol)) =
        (statement.and_then(|bytes| whole_lines(source, bytes)), symbol)
    else {
        refuse!("the definition at {}:{line} shares its lines with other code", source.path);
    };
    let (first, last) = (source.line_of(lines.start), source.line_of(lines.end - 1));
    if source.symbols.iter().any(|other| {
        other.parent == symbol.parent
            && other.name != symbol.name
            && (first..=last).contains(&other.line)
            && !symbol.kind.is_callable()
    }) {
        refuse!("the statement at {}:{line} defines several names", source.path);
    }
    let mut start = if symbol.line == line { first.min(symbol.span.start) } else { first };
    while source.family() == Some(Family::Python)
        && start > 2
        && source.line(start - 1).trim_start().starts_with('#')
    {
        start -= 1;
    }
    lines.start = source.line_range(start).start;
    Ok(lines)
}

/// The lines of the top-level statement that starts on `line`, with the comments and attributes just above it.
pub(crate) fn statement_at(source: &Source, line: u32) -> Option<Range<usize>> {
    let statements = source.document.as_ref()?.statements();
    let mut at = statements.iter().position(|(_, bytes)| source.line_of(bytes.end - 1) >= line)?;
    let end = source.line_range(source.line_of(statements[at].1.end - 1)).end;
    while let Some((kind, above)) = at.checked_sub(1).map(|above| &statements[above])
        && (kind.contains("comment") || *kind == "attribute_item")
        && !source.text[above.clone()].starts_with("//!")
        && whole_lines(source, above.clone()).is_some_and(|lines| {
            lines.end == source.line_range(source.line_of(statements[at].1.start)).start
        })
    {
        at -= 1;
    }
    Some(source.line_range(source.line_of(statements[at].1.start)).start..end)
}

/// Deletes whole lines, with the blank ones that set them apart.
pub(crate) fn delete_lines(source: &Source, patch: &mut Patch, lines: Range<usize>) {
    let (before, after) = (&source.text[..lines.start], &source.text[lines.end..]);
    let (above, below) = (
        before.len() - before.trim_end_matches('\n').len(),
        after.len() - after.trim_start_matches('\n').len(),
    );
    let ends_block = after.trim_start().is_empty()
        || after.trim_start().starts_with('}')
        || below > above.saturating_sub(1) && above > 1;
    let is_alone = source.family() == Some(Family::Python)
        && source.document.as_ref().is_some_and(|document| {
            document.fills_block(
                &(lines.start + crate::patch::indent_at(source, lines.start).len()..lines.end),
            )
        });
    match () {
        () if is_alone => patch.replace(
            source,
            lines.clone(),
            format!("{}pass\n", crate::patch::indent_at(source, lines.start)),
        ),
        () if ends_block => patch.delete(source, lines.start - above.saturating_sub(1)..lines.end),
        () if above > 1 || before.is_empty() || before.trim_end().ends_with(['{', ':']) => {
            patch.delete(source, lines.start..lines.end + below)
        }
        () => patch.delete(source, lines),
    }
}

pub(crate) fn definitions(codebase: &mut Codebase, symbols: &[NodeId]) -> Result<Outcome> {
    let (mut outcome, mut surveys) = (Outcome::default(), Vec::new());
    for &symbol in symbols {
        let name = codebase.snapshot.store.symbol(symbol)?.symbol.name;
        let survey = codebase.survey(&Query {
            name,
            seeds: vec![Seed::Symbol(symbol)],
            ..Query::default()
        })?;
        if graphflow_occurrences::edges_from(codebase.snapshot, symbol)?
            .iter()
            .any(|edge| edge.kind == EdgeKind::Overrides)
        {
            refuse!(
                "`{}` overrides another method, whose callers may run it; remove that one, or edit it yourself",
                survey.subject.name
            );
        }
        outcome.leftovers.extend(crate::rename::outside_contracts(codebase, &survey)?);
        surveys.push(survey);
    }
    let mut removed: Vec<(FileId, Range<usize>)> = Vec::new();
    for one in
        surveys.iter().flat_map(|survey| &survey.proven).filter(|one| one.form == Form::Definition)
    {
        if !removed
            .iter()
            .any(|(file, lines)| *file == one.file && lines.contains(&one.bytes.start))
        {
            removed.push((one.file, extent(&codebase.source(one.file), one.bytes.start)?));
        }
    }
    let is_removed = |file: FileId, at: usize| {
        removed.iter().any(|(own, lines)| *own == file && lines.contains(&at))
    };
    let (mut imports, mut users) = (ImportEdits::default(), Vec::new());
    for one in surveys
        .iter()
        .flat_map(|survey| &survey.proven)
        .filter(|one| !is_removed(one.file, one.bytes.start))
    {
        if one.form == Form::Use(EdgeKind::Mentions) {
            outcome.leftovers.push(codebase.source(one.file).leftover(
                one.bytes.start,
                Reason::Comment,
                Rank::Possible,
            ));
            continue;
        }
        let (source, at) = (codebase.source(one.file), one.bytes.start);
        let is_listed_export = source.family() == Some(Family::Script)
            && source.document.as_ref().is_some_and(|document| document.is_export_item(at));
        match imports_of(&source).iter().find(|import| import.item.contains(&at)) {
            Some(import) => imports.drop(&source.path, import),
            // An entry of Python's `__all__`.
            None if source.context_at(at) == Some(Context::String)
                && one.form == Form::Use(EdgeKind::References)
                && source.family() == Some(Family::Python) =>
            {
                outcome.patch.delete(&source, with_comma(&source, at - 1..one.bytes.end + 1));
            }
            None if is_listed_export => {
                outcome.patch.delete(&source, with_comma(&source, one.bytes.clone()))
            }
            None => users.push(format!("{}:{}", source.path, one.line)),
        }
    }
    let name = &surveys[0].subject.name;
    if !users.is_empty() {
        users.dedup();
        refuse!("`{name}` is still used, at {}", listed(&users, 10));
    }
    let outside = surveys
        .iter()
        .flat_map(|survey| &survey.leftovers)
        .filter(|one| one.place.is_none_or(|(file, at)| !is_removed(file, at)));
    outcome.leftovers.extend(outside.cloned());
    if outcome.leftovers.iter().any(|one| one.rank == Rank::Likely) {
        return Err(Error::Refused(
            format!("`{name}` is probably still used, at the likely leftovers"),
            outcome.leftovers,
        ));
    }
    for (file, lines) in &removed {
        delete_lines(&codebase.source(*file), &mut outcome.patch, lines.clone());
    }
    imports.finish(codebase, &mut outcome.patch, &codebase.source(symbols[0].file()));
    check::all_resolve(codebase, &outcome.patch)?;
    outcome.unread = surveys.swap_remove(0).unread;
    Ok(outcome)
}

pub(crate) fn files(codebase: &mut Codebase, files: &[FileId]) -> Result<Outcome> {
    let (snapshot, mut outcome, mut users) = (codebase.snapshot, Outcome::default(), Vec::new());
    for &file in files {
        for node in snapshot.symbols(file)?.iter().map(|symbol| symbol.id()).chain([file.into()]) {
            // Go imports a package's every file, whatever it uses.
            let counts = |kind| {
                kind != EdgeKind::Imports
                    || snapshot
                        .file(file)
                        .is_ok_and(|row| row.language.family() != Some(Family::Go))
            };
            for edge in snapshot.store.edges_to(node)?.into_iter().filter(|edge| {
                edge.line > 0 && !files.contains(&edge.written_in) && counts(edge.kind)
            }) {
                users.push(format!("{}:{}", snapshot.file(edge.written_in)?.path, edge.line));
            }
        }
    }
    users.sort();
    users.dedup();
    if !users.is_empty() {
        refuse!("it is still used, at {}", listed(&users, 10));
    }
    codebase.load(files.iter().copied())?;
    for &file in files {
        outcome.patch.of(&codebase.source(file)).is_deleted = true;
    }
    outcome.leftovers = path_leftovers(codebase, files, &outcome.patch)?;
    if outcome
        .leftovers
        .iter()
        .any(|one| one.rank == Rank::Likely && one.reason != Reason::Document)
    {
        return Err(Error::Refused(
            "it is probably still used, at the likely leftovers".to_owned(),
            outcome.leftovers,
        ));
    }
    Ok(outcome)
}
