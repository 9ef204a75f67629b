//! Java: a class moves with its file, and a static member to another class.

use graphflow_graph::{EdgeKind, FileId, Language, NodeId, RelPath, SymbolKind};
use graphflow_occurrences::{Codebase, Source};
use graphflow_resolve::{Project, Target};
use graphflow_syntax::document::{Import, ImportKind};
use graphflow_text::has_word;

use super::{Move, Moved};
use crate::imports::{imports_of, new_import};
use crate::{Outcome, Result, refuse};

fn package_now<'c>(codebase: &'c Codebase, file: FileId) -> &'c str {
    let facts = codebase.facts(file);
    facts.scopes.first().and_then(|scope| scope.package).map_or("", |name| &facts[name])
}

/// The package of a file that is, or will be, at `path`.
fn package_at(codebase: &Codebase, file: FileId, path: &str) -> Result<String> {
    let (old, own) = (codebase.path(file), package_now(codebase, file));
    let root = RelPath::new(old).folder().strip_suffix(&own.replace('.', "/")).unwrap_or_default();
    let folder = format!("{}/", RelPath::new(path).folder());
    match folder.strip_prefix(root).or(folder.split_once("/java/").map(|(_, rest)| rest)) {
        _ if RelPath::new(old).folder() == RelPath::new(path).folder() => Ok(own.to_owned()),
        Some(rest) => Ok(rest.trim_matches('/').replace('/', ".")),
        None => refuse!("{path} is in no source folder"),
    }
}

fn outermost(codebase: &Codebase, target: Target) -> Target {
    std::iter::successors(Some(target), |&inner| {
        codebase.def(inner).parent.map(|def| Target { def, ..target })
    })
    .last()
    .unwrap_or(target)
}

/// The words before a definition's name.
fn modifiers(codebase: &Codebase, target: Target) -> Result<String> {
    let def = codebase.def(target);
    let is_implicit = def.flags.hidden
        || def.kind == SymbolKind::Variant
        || def.parent.is_some_and(|parent| {
            codebase.facts(target.file)[parent].kind == SymbolKind::Interface
        });
    if is_implicit {
        return Ok("public".to_owned());
    }
    let (lines, symbol) = (
        codebase.snapshot.lines(target.file)?,
        codebase.snapshot.store.symbol(codebase.node(target))?,
    );
    let code = lines[symbol.span.start as usize - 1..symbol.line as usize]
        .iter()
        .filter(|line| !line.trim_start().starts_with(['/', '*']));
    let head = Vec::from_iter(code.map(String::as_str)).join(" ");
    Ok(if head.contains("record ") && def.kind == SymbolKind::Method {
        "public".to_owned()
    } else {
        head
    })
}

/// Refuses if the code at a place could not see `target` from another package.
fn check_access(
    codebase: &Codebase,
    source: &Source,
    at: usize,
    target: Target,
    is_call: bool,
) -> Result<()> {
    let facts = codebase.facts(target.file);
    let constructors = facts.def_ids().filter(|&def| {
        is_call
            && facts[def].parent == Some(target.def)
            && facts[def].name == facts[target.def].name
    });
    let mut constructors = Vec::from_iter(constructors.map(|def| Target { def, ..target }));
    // No other file calls a private constructor, unless there is no other.
    let is_private =
        |one: &Target| modifiers(codebase, *one).is_ok_and(|words| has_word(&words, "private"));
    if source.file != target.file && !constructors.iter().all(is_private) {
        constructors.retain(|one| !is_private(one));
    }
    for one in [target].into_iter().chain(constructors) {
        let words = modifiers(codebase, one)?;
        let is_inherited = has_word(&words, "protected")
            && has_word(&source.text, "extends")
            && (!source.text[..at].ends_with('.')
                || source.text[..at].ends_with("super.")
                || source.text[..at].ends_with("this."))
            && !is_call;
        if !has_word(&words, "public") && !is_inherited {
            refuse!(
                "{}:{} could no longer use `{}`, which is not public",
                source.path,
                source.line_of(at),
                codebase.name(one)
            );
        }
    }
    Ok(())
}

pub(super) fn move_files(change: &mut Move, moves: &[(FileId, String)]) -> Result<()> {
    let codebase = change.codebase;
    for (file, to) in moves.iter().filter(|(_, to)| to.ends_with(".java")) {
        let (source, package) = (codebase.source(*file), package_at(codebase, *file, to)?);
        if RelPath::new(to).name() != RelPath::new(&source.path).name() {
            refuse!("a Java file has its class's name; rename the class instead");
        }
        let statements = source.document.iter().flat_map(|document| document.statements());
        match statements.into_iter().find(|(kind, _)| *kind == "package_declaration") {
            Some((_, bytes)) => change.patch.replace(&source, bytes, format!("package {package};")),
            None => change.patch.insert(&source, 0, format!("package {package};\n\n")),
        }
        for symbol in codebase.snapshot.symbols(*file)?.iter() {
            let edges = codebase
                .snapshot
                .store
                .edges_from(symbol.id())?
                .into_iter()
                .chain(codebase.snapshot.store.edges_to(symbol.id())?);
            for edge in edges.filter(|edge| {
                edge.kind == EdgeKind::Overrides
                    && [edge.source, edge.target]
                        .iter()
                        .any(|end| moves.iter().all(|(file, _)| *file != end.file()))
            }) {
                let words = codebase
                    .target(edge.target)
                    .map(|base| modifiers(codebase, base))
                    .transpose()?
                    .unwrap_or_default();
                if !has_word(&words, "public") && !has_word(&words, "protected") {
                    refuse!(
                        "`{}` could no longer be overridden across packages, since it is not public",
                        symbol.qualified_name
                    );
                }
            }
        }
    }
    let after = |file: FileId| {
        moves
            .iter()
            .find(|(own, _)| *own == file)
            .map_or(Ok(package_now(codebase, file).to_owned()), |(_, to)| {
                package_at(codebase, file, to)
            })
    };
    for source in codebase.sources().iter().filter(|source| source.language() == Language::Java) {
        let (here, imports) = (after(source.file)?, imports_of(source));
        for link in change.links(source) {
            let (at, name, old, there) = (
                link.bytes.start,
                &source.text[link.bytes.clone()],
                package_now(codebase, link.target.file),
                after(link.target.file)?,
            );
            if here != there && old == package_now(codebase, source.file) {
                check_access(
                    codebase,
                    source,
                    at,
                    link.target,
                    link.used.kind == EdgeKind::Calls && codebase.def(link.target).kind.is_type(),
                )?;
            }
            let own_import =
                imports.iter().find(|import| import.name == name && !import.has("static"));
            if codebase.def(link.target).parent.is_some() {
                continue;
            } else if let Some(import) =
                own_import.filter(|import| import.statement.contains(&at) && here == there)
            {
                change.imports.drop(&source.path, import);
            } else if !old.is_empty() && source.text[..at].ends_with(&format!("{old}.")) {
                change.patch.replace(source, at - old.len() - 1..at - 1, there);
            } else if link.is_bare
                && here != there
                && own_import.is_none()
                && (there != old || here != package_now(codebase, source.file))
            {
                change.imports.add(&source.path, new_import(there, ImportKind::Name, name, &[]));
            }
        }
        let is_emptied = |import: &&Import| {
            let folder = moves
                .iter()
                .find(|(file, _)| package_now(codebase, *file) == import.module)
                .map(|(file, _)| RelPath::new(codebase.path(*file)).folder());
            import.kind == ImportKind::Glob
                && folder.is_some_and(|folder| {
                    codebase.snapshot.catalog.under(folder).iter().all(|file| {
                        file.folder() != folder || moves.iter().any(|(own, _)| *own == file.id)
                    })
                })
        };
        imports
            .iter()
            .filter(is_emptied)
            .for_each(|import| change.imports.drop(&source.path, import));
    }
    Ok(())
}

pub(super) fn move_members(
    mut change: Move,
    moved: &Moved,
    owner: Option<NodeId>,
) -> Result<Outcome> {
    let (codebase, from) = (change.codebase, &moved.from);
    let class = moved.target.as_ref().and_then(|target| {
        target.symbols.iter().find(|symbol| {
            owner.map_or(symbol.name == RelPath::new(&target.path).stem(), |owner| {
                owner.key() == symbol.key
            })
        })
    });
    let (Some(target), Some(class)) = (
        &moved.target,
        class.filter(|class| class.kind.is_type() && class.name == class.qualified_name),
    ) else {
        refuse!("a member moves to a top-level class that exists");
    };
    for member in moved
        .surveys
        .iter()
        .flat_map(|survey| &survey.family)
        .filter_map(|&node| codebase.target(node))
    {
        if !has_word(&modifiers(codebase, member)?, "static") || codebase.def(member).kind.is_type()
        {
            refuse!(
                "`{}` is no static method or field, so moving it needs thought",
                codebase.name(member)
            );
        }
    }
    change.carry_imports(moved)?;
    for source in codebase.sources().iter().filter(|source| source.language() == Language::Java) {
        let imports = imports_of(source);
        for link in change.links(source) {
            let (at, name, def) =
                (link.bytes.start, &source.text[link.bytes.clone()], codebase.def(link.target));
            let (holder, is_moved) = (
                change.holder(source, at).to_owned(),
                change.home_after(link.target) != codebase.path(link.target.file),
            );
            if is_moved == moved.holds(source.file, at) {
                continue;
            }
            let top = outermost(codebase, link.target);
            let (home, class_name) =
                if is_moved { (target.file, &*class.name) } else { (top.file, codebase.name(top)) };
            let (here, there) = (
                package_now(codebase, if holder == moved.to { target.file } else { source.file }),
                package_now(codebase, home),
            );
            if codebase.path(home) != holder
                && (here != there
                    || has_word(&modifiers(codebase, link.target)?, "private")
                    || ((def.parent.is_some() || link.target.file == source.file)
                        && def.kind.is_type()
                        && link.used.kind == EdgeKind::Calls))
            {
                check_access(
                    codebase,
                    source,
                    at,
                    link.target,
                    link.used.kind == EdgeKind::Calls && def.kind.is_type(),
                )?;
            }
            if let Some(class) = codebase
                .target(NodeId::new(target.file, class.key))
                .filter(|_| is_moved && here != there)
            {
                check_access(codebase, source, at, class, false)?;
            }
            let is_imported = imports.iter().find(|import| {
                import.name == name && (is_moved || import.module != there || def.parent.is_none())
            });
            let qualifier = if codebase.path(home) == holder {
                String::new()
            } else {
                format!("{class_name}.")
            };
            match (
                is_imported,
                source.document.as_ref().and_then(|document| document.qualified_at(at)),
            ) {
                (Some(import), _) if import.statement.contains(&at) => change.imports.replace(
                    &source.path,
                    import,
                    Import { module: format!("{there}.{class_name}"), ..import.clone() },
                ),
                (Some(_), None) => continue,
                (_, Some(whole)) if is_moved => {
                    change.patch.replace(source, whole.start..at, &qualifier)
                }
                _ if link.is_bare && def.parent.is_some() => {
                    change.patch.insert(source, at, &qualifier)
                }
                _ if link.is_bare => {}
                _ => continue,
            }
            if here != there && is_imported.is_none_or(|import| !import.statement.contains(&at)) {
                change.imports.add(&holder, new_import(there, ImportKind::Name, class_name, &[]));
            }
        }
    }
    imports_of(from)
        .into_iter()
        .filter(|import| {
            import.kind == ImportKind::Glob
                && !import.has("static")
                && import.module.starts_with("java")
        })
        .for_each(|glob| change.imports.add(&moved.to, glob));
    change.finish(moved, "", "", Some(target.line_range(class.span.end).start))
}
