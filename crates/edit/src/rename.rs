//! Renames a definition, a parameter or a variable.

use std::collections::BTreeSet;

use graphflow_graph::{CONSTRUCTORS, Family, FileId, NodeId, RelPath, SymbolKey, SymbolKind};
use graphflow_occurrences::{Codebase, Form, Leftover, Query, Rank, Reason, Seed, Survey};
use graphflow_resolve::Project;
use graphflow_text::{bare_name, has_word, is_among};

use crate::names::{is_exported, is_identifier, is_keyword};
use crate::patch::Patch;
use crate::{Outcome, Result, check, refuse};

/// Methods by which Go's standard library recognises a type.
const GO_INTERFACE_METHODS: &str = "String Error Unwrap Is As Read Write Close Seek ReadFrom WriteTo WriteString Len Less Swap Push Pop ServeHTTP RoundTrip Header WriteHeader Flush Hijack Format Scan Value MarshalJSON UnmarshalJSON MarshalText UnmarshalText MarshalYAML UnmarshalYAML Lock Unlock Deadline Done Err Open Stat Set";

/// The parameter of `function`, and of all that override it.
pub fn parameter_seeds(
    codebase: &mut Codebase,
    function: NodeId,
) -> graphflow_snapshot::Result<Vec<Seed>> {
    let name = codebase.snapshot.store.symbol(function)?.symbol.name;
    let survey = codebase.survey(&Query {
        name,
        seeds: vec![Seed::Symbol(function)],
        is_quick: true,
        ..Query::default()
    })?;
    Ok([function]
        .into_iter()
        .chain(survey.family.into_iter().filter(|other| *other != function))
        .map(Seed::Parameter)
        .collect())
}

pub(crate) fn rename(
    codebase: &mut Codebase,
    name: &str,
    seeds: &[Seed],
    to: &str,
) -> Result<Outcome> {
    let survey = codebase.survey(&Query {
        name: name.to_owned(),
        seeds: seeds.to_vec(),
        takes_links: true,
        ..Query::default()
    })?;
    let Some(family) = survey.subject.family().filter(|_| !survey.proven.is_empty()) else {
        refuse!("`{name}` is not defined in code that can be edited");
    };
    // These marks say what sort of thing it is, and stay unless the new name has its own.
    let kept: &[char] = if family == Family::Php { &['$'] } else { &['#', '@', '='] };
    let (old, new) = (name.trim_matches(kept), to.trim_matches(kept));
    let is_property = family == Family::Script && survey.subject.is_member;
    if old == new {
        refuse!("`{name}` has that name already");
    } else if !is_identifier(family, new) || (is_keyword(family, new) && !is_property) {
        refuse!("`{to}` cannot be a name in {}", survey.subject.language);
    }
    let mut leftovers = survey.leftovers.clone();
    leftovers.extend(check_contracts(codebase, &survey, family, new)?);
    let column =
        survey.proven.iter().find(|one| survey.table.is_some() && one.form == Form::Definition);
    leftovers.extend(column.map(|one| {
        codebase.source(one.file).leftover(one.bytes.start, Reason::Column, Rank::Likely)
    }));

    let (prefix, suffix) = old.split_once(bare_name(old)).unwrap_or_default();
    let (mut patch, mut renamed) = (Patch::default(), Vec::new());
    for one in &survey.proven {
        let source = codebase.source(one.file);
        if one.form == Form::Property {
            match property_of(new) {
                Some(property) => patch.replace(&source, one.bytes.clone(), property),
                None => {
                    leftovers.push(source.leftover(one.bytes.start, Reason::Derived, Rank::Likely))
                }
            }
            continue;
        }
        let is_marked = source.text[..one.bytes.start].ends_with(prefix)
            && source.text[one.bytes.end..].starts_with(suffix);
        let bytes = if is_marked {
            one.bytes.start - prefix.len()..one.bytes.end + suffix.len()
        } else {
            one.bytes.clone()
        };
        let (bytes, lead, tail) = match one.form {
            Form::ShorthandKey(start) => (start..start, String::new(), ": "),
            Form::ShorthandValue(_) => (bytes, format!("{old}: "), ""),
            _ => (bytes, String::new(), ""),
        };
        renamed.push((one.file, bytes.start, lead.len()));
        patch.replace(&source, bytes, format!("{lead}{new}{tail}"));
    }
    leftovers.retain(|leftover| {
        !import_overload_too(codebase, &mut patch, leftover, (old, new), &mut renamed)
    });
    rename_files(codebase, &survey, &mut patch, new);
    // A name that nothing spells can neither clash nor capture, and one word for another keeps the syntax.
    let is_plain = survey
        .proven
        .iter()
        .all(|one| !matches!(one.form, Form::ShorthandKey(_) | Form::ShorthandValue(_)))
        && patch.files.values().all(|own| own.moves_to.is_none());
    if !is_plain || bare_name(new) != new || is_keyword(family, new) || codebase.is_spelled(new)? {
        check_clashes(codebase, &patch, &survey, &renamed, &name.replace(old, new))?;
    }
    Ok(Outcome { patch, leftovers, unread: survey.unread })
}

/// `size` for `getSize`.
fn property_of(getter: &str) -> Option<String> {
    let rest = getter
        .strip_prefix("get")
        .or(getter.strip_prefix("is"))
        .filter(|rest| rest.starts_with(char::is_uppercase))?;
    let (first, rest) = rest.split_at(rest.ceil_char_boundary(1));
    Some(first.to_lowercase() + rest)
}

/// Refuses to rename what the language or outside code knows by name, and lists what it may.
fn check_contracts(
    codebase: &Codebase,
    survey: &Survey,
    family: Family,
    new: &str,
) -> Result<Vec<Leftover>> {
    let (name, mut leftovers) = (&survey.subject.name, Vec::new());
    let is_special = name.starts_with("__") && (name.ends_with("__") || family == Family::Php)
        || (survey.subject.is_member
            && CONSTRUCTORS.contains(&&**name)
            && (name != "init" || family == Family::Swift)
            && (name != "initialize" || family == Family::Ruby));
    if survey.subject.local_to.is_none()
        && (is_special
            || (name == "main"
                && !survey.subject.is_member
                && matches!(family, Family::Go | Family::Rust | Family::C)))
    {
        refuse!("the language calls `{name}` by that name");
    }
    leftovers.extend(outside_contracts(codebase, survey)?);
    let home = RelPath::new(&survey.subject.path).folder();
    let mut users = survey.proven.iter().map(|one| (codebase.path(one.file), one.line));
    if let Some((path, line)) = users
        .find(|(path, _)| RelPath::new(path).folder() != home)
        .filter(|_| family == Family::Go && !is_exported(new))
    {
        refuse!("`{new}` would not be exported, and {path}:{line} uses it from another package");
    }
    Ok(leftovers)
}

/// Refuses if a member of the family overrides code outside the project, and lists those that may.
pub(crate) fn outside_contracts(codebase: &Codebase, survey: &Survey) -> Result<Vec<Leftover>> {
    let (name, mut leftovers) = (&survey.subject.name, Vec::new());
    for target in survey
        .family
        .iter()
        .filter_map(|&node| codebase.target(node))
        .filter(|_| survey.subject.is_member || survey.subject.family() == Some(Family::Elixir))
    {
        let (Some(source), Some(mut inspector)) =
            (codebase.loaded(target.file), codebase.inspector(target.file))
        else {
            continue;
        };
        let (Some(at), def) = (source.offset_of(target.def), codebase.def(target)) else {
            continue;
        };
        let start = source
            .document
            .as_ref()
            .and_then(|document| document.definition_at(at))
            .map_or(at, |bytes| bytes.start);
        let says_override = ["Override", "override"]
            .iter()
            .any(|word| has_word(&source.text[start.min(at)..at], word));
        let parent = def.parent.map(|def| graphflow_resolve::Target { def, ..target });
        let has_base = parent.is_some_and(|parent| !inspector.inherited(parent, name).is_empty());
        let is_unused = survey.proven.iter().all(|one| one.form == Form::Definition);
        if source.family() == Some(Family::Elixir) {
            // The module that it uses, or whose behaviour it has, may call it by name.
            let takes_callbacks =
                ["use", "@behaviour"].iter().any(|word| source.text.contains(&format!(" {word} ")));
            let is_marked = source.line(def.line.max(2) - 1).trim_start().starts_with("@impl");
            if def.kind.is_callable() && (is_marked || (is_unused && takes_callbacks)) {
                leftovers.push(source.leftover(at, Reason::OutsideBase, Rank::Likely));
            }
        } else if inspector.implements_outside(target) || (says_override && !has_base) {
            refuse!("{}:{} overrides a `{name}` from outside the project", source.path, def.line);
        } else if source.family() == Some(Family::Go)
            && def.kind == SymbolKind::Method
            && is_among(name, GO_INTERFACE_METHODS)
        {
            leftovers.push(source.leftover(at, Reason::OutsideBase, Rank::Likely));
        } else if def.kind == SymbolKind::Method
            && !has_base
            && matches!(source.family(), Some(Family::Python | Family::Ruby | Family::Php))
        {
            // A method that the project never calls is there for its base.
            leftovers.extend(
                (is_unused && parent.is_some_and(|parent| inspector.has_outside_base(parent)))
                    .then(|| source.leftover(at, Reason::OutsideBase, Rank::Possible)),
            );
        }
    }
    Ok(leftovers)
}

/// Java imports all overloads of a name at once. Returns whether `leftover` was such an import.
fn import_overload_too(
    codebase: &Codebase,
    patch: &mut Patch,
    leftover: &Leftover,
    (old, new): (&str, &str),
    renamed: &mut Vec<(FileId, usize, usize)>,
) -> bool {
    let Some((file, at)) = leftover.place.filter(|_| {
        leftover.reason == Reason::Ambiguous && leftover.code.starts_with("import static ")
    }) else {
        return false;
    };
    let source = codebase.source(file);
    if patch.files.contains_key(&source.path) {
        let line = source.line_range(leftover.line);
        patch.insert(
            &source,
            line.start,
            [&source.text[line.start..at], new, &source.text[at + old.len()..line.end]].concat(),
        );
        renamed.push((file, line.start, at - line.start));
    }
    true
}

/// Some languages tie a file's name to its type's.
fn rename_files(codebase: &Codebase, survey: &Survey, patch: &mut Patch, new: &str) {
    for target in survey.family.iter().filter_map(|&node| codebase.target(node)) {
        let (Some(source), def) = (codebase.loaded(target.file), codebase.def(target)) else {
            continue;
        };
        let path = RelPath::new(&source.path);
        let is_tied = matches!(source.family(), Some(Family::Jvm | Family::CSharp | Family::Php))
            && def.kind.is_type()
            && source.facts.symbol_key(def.parent) == SymbolKey::FILE;
        if is_tied && path.stem() == survey.subject.name {
            patch.of(source).moves_to =
                RelPath::new(path.folder()).join(&format!("{new}.{}", path.extension()));
        }
    }
}

/// Afterwards, the new name must mean the symbol exactly where it was written. `renamed` has the
/// start of each edit, and how far into its text the name is.
fn check_clashes(
    codebase: &Codebase,
    patch: &Patch,
    before: &Survey,
    renamed: &[(FileId, usize, usize)],
    new: &str,
) -> Result<()> {
    let mut after = patch.applied_to(codebase);
    check::syntax(codebase, &after)?;
    let mut expected = BTreeSet::new();
    for (path, own) in &patch.files {
        let (Some(file), mut growth) = (own.file, 0) else { continue };
        let starts: std::collections::BTreeMap<usize, usize> = renamed
            .iter()
            .filter(|(own, ..)| *own == file)
            .map(|&(_, start, lead)| (start, lead))
            .collect();
        for edit in own.edits() {
            let lead = starts.get(&edit.bytes.start).copied().unwrap_or_default();
            expected.insert((
                file,
                edit.bytes.start.saturating_add_signed(growth)
                    + lead
                    + edit.text[lead..].find(bare_name(new)).unwrap_or_default(),
            ));
            growth += edit.text.len() as isize - edit.bytes.len() as isize;
        }
        if own.moves_to.as_ref().is_some_and(|to| codebase.file_at(to).is_some()) {
            refuse!(
                "{path} would have to become {}, which exists",
                own.moves_to.as_deref().unwrap_or_default()
            );
        }
    }
    let is_plain = |&&(file, at): &&(FileId, usize)| {
        after
            .source(file)
            .document
            .as_ref()
            .is_some_and(|document| document.shorthand_at(at).is_none())
    };
    let seeds =
        expected.iter().filter(is_plain).map(|&(file, at)| Seed::Offset(file, at)).collect();
    let subject = Some(graphflow_occurrences::Subject {
        name: new.to_owned(),
        is_unique: false,
        ..before.subject.clone()
    });
    let survey =
        after.survey(&Query { name: new.to_owned(), seeds, subject, ..Query::default() })?;

    let mut strangers = Vec::from_iter(
        survey.proven.iter().filter(|one| !expected.contains(&(one.file, one.bytes.start))),
    );
    strangers.sort_by_key(|one| one.form != Form::Definition);
    let is_clash = |one: &&Leftover| {
        matches!(one.reason, Reason::Ambiguous | Reason::SecondBinding)
            && one.place.is_some_and(|place| !expected.contains(&place))
    };
    let clash = strangers.first().map(|one| (one.file, one.line)).or(survey
        .leftovers
        .iter()
        .filter(is_clash)
        .find_map(|one| Some((one.place?.0, one.line))));
    if let Some((file, line)) = clash {
        refuse!(
            "`{new}` is taken: it would clash with, or capture, the `{new}` at {}:{line}",
            codebase.path(file)
        );
    }
    Ok(())
}
