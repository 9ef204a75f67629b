//! Adds imports to files and drops them, in each file's own style.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use graphflow_graph::{Family, Language, RelPath};
use graphflow_occurrences::{Codebase, Source};
use graphflow_syntax::document::{Context, Import, ImportKind, SiteKind};
use graphflow_syntax::facts::Expr;
use graphflow_text::{has_word, is_among, word_offsets};

use crate::patch::{Patch, indent_at, whole_lines, with_comma};

/// Traits whose methods are used with no mention of their names.
const RUST_TRAITS: &str = "Write Read BufRead Seek FromStr Hash Hasher Error Borrow BorrowMut Deref DerefMut Display Debug Any Future Context";

pub(crate) fn imports_of(source: &Source) -> Vec<Import> {
    source
        .document
        .as_ref()
        .zip(source.family())
        .map(|(document, family)| document.imports(family, &source.text))
        .unwrap_or_default()
}

pub(crate) fn new_import(
    module: impl Into<String>,
    kind: ImportKind,
    name: &str,
    modifiers: &[&str],
) -> Import {
    let modifiers = modifiers.iter().map(|word| (*word).to_owned()).collect();
    Import {
        statement: 0..0,
        item: 0..0,
        module: module.into(),
        module_bytes: 0..0,
        kind,
        name: name.to_owned(),
        local: name.to_owned(),
        modifiers,
        is_top_level: true,
    }
}

/// The offsets at which code looks `name` up in the scopes of its file.
pub(crate) fn mentions(source: &Source, name: &str) -> Vec<usize> {
    let Some(document) = &source.document else { return Vec::new() };
    let looks_up = |&at: &usize| {
        match document.sites_at(at) {
        [] => matches!(document.context_at(at), Context::Code | Context::Macro) && !source.text[..at].ends_with('.') && !source.text[..at].ends_with("::") && !document.modules.iter().any(|module| module.contains(&at)),
        sites => sites.iter().any(|site| matches!(site.kind, SiteKind::Use(used) | SiteKind::Implied(used) if matches!(source.facts[source.facts.uses[used].expr], Expr::Name { .. }))),
    }
    };
    let in_markup = |&at: &usize| document.context_at(at) == Context::Markup;
    word_offsets(&source.text, graphflow_text::bare_name(name))
        .filter(|at| looks_up(at) || in_markup(at))
        .collect()
}

/// Whether it may be there for a trait's methods.
pub(crate) fn may_be_trait(source: &Source, import: &Import) -> bool {
    let is_unnamed =
        || mentions(source, &import.local).iter().all(|at| import.statement.contains(at));
    source.family() == Some(Family::Rust)
        && import.name.starts_with(char::is_uppercase)
        && !import.modifiers.iter().any(|word| word.starts_with("pub"))
        && (import.local == "_"
            || is_among(&import.name, RUST_TRAITS)
            || import.name.ends_with("Ext")
            || is_unnamed())
}

#[derive(Default)]
struct FileImports {
    dropped: Vec<Import>,
    /// Each with the statement that it goes beside.
    added: Vec<(Option<Range<usize>>, Import)>,
}

/// By the paths that the files have now.
#[derive(Default)]
pub(crate) struct ImportEdits(BTreeMap<String, FileImports>);

impl ImportEdits {
    pub fn add(&mut self, path: &str, import: Import) {
        self.0.entry(path.to_owned()).or_default().added.push((None, import));
    }

    pub fn drop(&mut self, path: &str, import: &Import) {
        self.0.entry(path.to_owned()).or_default().dropped.push(import.clone());
    }

    pub fn is_dropped(&self, path: &str, import: &Import) -> bool {
        self.0
            .get(path)
            .is_some_and(|own| own.dropped.iter().any(|other| other.item == import.item))
    }

    pub fn replace(&mut self, path: &str, old: &Import, new: Import) {
        self.drop(path, old);
        self.add_beside(path, old, new);
    }

    pub fn add_beside(&mut self, path: &str, old: &Import, new: Import) {
        self.0.entry(path.to_owned()).or_default().added.push((Some(old.statement.clone()), new));
    }

    /// Drops the imports whose every use the patch takes away.
    fn drop_unused(&mut self, source: &Source, patch: &Patch, arriving: &str) {
        let (edits, imports) = (patch.edits_of(source), imports_of(source));
        for import in &imports {
            let is_export =
                import.modifiers.iter().any(|word| word == "export" || word.starts_with("pub"))
                    || RelPath::new(&source.path).name() == "__init__.py";
            let mut uses = mentions(source, &import.local);
            uses.retain(|at| {
                imports.iter().all(|other| {
                    !other.item.contains(at)
                        || (source.family() == Some(Family::Rust) && other.item != import.item)
                })
            });
            let is_gone = |at: &usize| {
                edits.iter().any(|edit| edit.bytes.contains(at))
                    || self
                        .0
                        .get(&source.path)
                        .is_some_and(|own| own.dropped.iter().any(|other| other.item.contains(at)))
            };
            let is_written = edits.iter().map(|edit| &*edit.text).chain([arriving]).any(|text| {
                word_offsets(text, &import.local)
                    .any(|at| !text[..at].ends_with('.') && !text[..at].ends_with("::"))
            });
            if !is_export
                && !uses.is_empty()
                && uses.iter().all(is_gone)
                && !is_written
                && !may_be_trait(source, import)
            {
                self.drop(&source.path, import);
            }
        }
    }

    /// `like` shows a new file how to write its imports. Returns those of the files that do not exist yet.
    pub fn finish(self, codebase: &Codebase, patch: &mut Patch, like: &Source) -> String {
        self.finish_beside(codebase, patch, like, "")
    }

    /// The same where `like` is about to get the text `arriving`.
    pub fn finish_beside(
        mut self,
        codebase: &Codebase,
        patch: &mut Patch,
        like: &Source,
        arriving: &str,
    ) -> String {
        let sources: BTreeMap<String, Arc<Source>> =
            codebase.sources().into_iter().map(|source| (source.path.clone(), source)).collect();
        for source in sources
            .values()
            .filter(|source| patch.files.get(&source.path).is_some_and(|own| !own.is_deleted))
        {
            self.drop_unused(source, patch, if source.file == like.file { arriving } else { "" });
        }
        let mut for_new_file = String::new();
        for (path, own) in self.0 {
            match sources.get(&path) {
                Some(source) => own.write(
                    source,
                    patch,
                    sources
                        .values()
                        .map(|other| &**other)
                        .find(|other| {
                            other.family() == source.family() && !imports_of(other).is_empty()
                        })
                        .filter(|_| imports_of(source).is_empty())
                        .unwrap_or(source),
                ),
                None => {
                    for_new_file += &render_all(
                        like,
                        Language::of(&path),
                        own.added.into_iter().map(|(_, import)| import).collect(),
                    )
                    .join("\n")
                }
            }
        }
        for_new_file
    }
}

fn is_same(a: &Import, b: &Import) -> bool {
    (&a.module, a.kind, &a.name, &a.local, a.has("export"))
        == (&b.module, b.kind, &b.name, &b.local, b.has("export"))
}

/// Whether one statement can hold both.
fn can_join(family: Option<Family>, a: &Import, b: &Import) -> bool {
    let shared = |import: &Import| {
        Vec::from_iter(import.modifiers.iter().filter(|word| *word != "inline type").cloned())
    };
    matches!(family, Some(Family::Python | Family::Script | Family::Rust))
        && a.kind == ImportKind::Name
        && b.kind == a.kind
        && a.module == b.module
        && !a.module.is_empty()
        && shared(a) == shared(b)
}

impl FileImports {
    fn write(self, source: &Source, patch: &mut Patch, like: &Source) {
        let (all, family, language) = (imports_of(source), source.family(), source.language());
        let is_dropped = |import: &Import| {
            self.dropped
                .iter()
                .any(|other| other.item == import.item && other.local == import.local)
        };
        let kept = Vec::from_iter(all.iter().filter(|import| !is_dropped(import)));
        let mut beside: BTreeMap<Option<usize>, Vec<Import>> = BTreeMap::new();
        for (at, (place, import)) in self.added.iter().enumerate() {
            // One at the top of the file, and of a type alone, serves no use of a value.
            let serves = |other: &Import| {
                other.is_top_level
                    && (is_same(other, import)
                        || (place.is_none()
                            && other.local == import.local
                            && import.kind == ImportKind::Name
                            && !other.has("export")
                            && !import.has("export")
                            && !import.has("pub")))
            };
            let is_replaced = place.is_none()
                && self.added.iter().any(|(beside, other)| beside.is_some() && serves(other));
            if is_replaced
                || kept.iter().any(|other| serves(other) && import.is_top_level)
                || self.added[..at]
                    .iter()
                    .any(|(before, other)| is_same(other, import) && before == place)
            {
                continue;
            }
            match kept.iter().rfind(|other| {
                family != Some(Family::Rust)
                    && other.is_top_level
                    && import.is_top_level
                    && can_join(family, other, import)
            }) {
                Some(other) => patch.insert(
                    source,
                    other.item.end,
                    format!("{}{}", separator(source, &other.item), item_text(family, import)),
                ),
                None => beside
                    .entry(place.as_ref().map(|statement| statement.start))
                    .or_default()
                    .push(import.clone()),
            }
        }
        let group = all.iter().rfind(|import| {
            family == Some(Family::Go) && source.text[import.statement.clone()].ends_with(')')
        });
        if let Some((group, added)) = group.and_then(|group| Some((group, beside.remove(&None)?))) {
            for import in &added {
                let is_standard =
                    |one: &Import| !one.module.split('/').next().unwrap_or_default().contains('.');
                // It joins the import that it has most in common with.
                let shared = |other: &Import| {
                    other
                        .module
                        .split('/')
                        .zip(import.module.split('/'))
                        .take_while(|(a, b)| a == b)
                        .count()
                };
                let alike = kept.iter().filter(|other| {
                    other.statement == group.statement && is_standard(other) == is_standard(import)
                });
                let most = alike.clone().map(|other| shared(other)).max();
                let closest = Vec::from_iter(
                    alike.filter(|other| is_standard(import) || Some(shared(other)) == most),
                );
                let first = kept.iter().find(|other| other.statement == group.statement);
                let (line, before, after) = match (
                    closest.iter().find(|other| other.module > import.module),
                    closest.last(),
                    first,
                ) {
                    (Some(next), ..) => (source.line_of(next.item.start), "", ""),
                    (None, Some(last), _) => (source.line_of(last.item.start) + 1, "", ""),
                    (None, None, Some(first)) if is_standard(import) => {
                        (source.line_of(first.item.start), "", "\n")
                    }
                    _ => (
                        source.line_of(group.statement.end - 1),
                        if first.is_some() { "\n" } else { "" },
                        "",
                    ),
                };
                patch.insert_lines(
                    source,
                    source.line_range(line).start,
                    format!("{before}\t{}\n{after}", item_text(family, import)),
                );
            }
            beside.insert(Some(group.statement.start), Vec::new());
        }
        // New imports take the place of a statement that goes.
        let vacant = all
            .chunk_by(|a, b| a.statement == b.statement)
            .rfind(|same| same[0].is_top_level && same.iter().all(is_dropped));
        if let Some((same, added)) = vacant.and_then(|same| Some((same, beside.remove(&None)?))) {
            beside.entry(Some(same[0].statement.start)).or_default().extend(added);
        }
        let gone = all
            .chunk_by(|a, b| a.statement == b.statement)
            .filter(|same| same.iter().all(is_dropped));
        let gone = Vec::from_iter(
            gone.map(|same| same[0].statement.clone())
                .filter(|one| !beside.contains_key(&Some(one.start))),
        );
        for same in all.chunk_by(|a, b| a.statement == b.statement) {
            let (statement, indent) = (
                same[0].statement.clone(),
                format!("\n{}", indent_at(source, same[0].statement.start)),
            );
            let has_additions = beside.contains_key(&Some(statement.start));
            let lines = render_all(
                like,
                language,
                beside.remove(&Some(statement.start)).unwrap_or_default(),
            );
            match (
                same.iter().all(is_dropped) && (!has_additions || !lines.is_empty()),
                lines.is_empty(),
            ) {
                (true, true) if empties_block(source, &statement, &gone) => {
                    patch.replace(source, statement, "pass")
                }
                (true, true) => drop_statement(source, patch, statement),
                (true, false) => patch.replace(source, statement, lines.join(&indent)),
                (false, _) => {
                    drop_items(source, patch, same, is_dropped);
                    patch.insert(
                        source,
                        statement.end,
                        String::from_iter(lines.iter().map(|line| format!("{indent}{line}"))),
                    );
                }
            }
        }
        if let Some(added) = beside.remove(&None) {
            let (at, is_first) = insertion_point(source, &all);
            let (lines, gap) =
                (render_all(like, language, added).join("\n"), if is_first { "\n" } else { "" });
            let lead = if at > 0 && !source.text[..at].ends_with('\n') { "\n" } else { "" };
            patch.insert_lines(
                source,
                at,
                if at == 0 { format!("{lines}\n{gap}") } else { format!("{lead}{gap}{lines}\n") },
            );
        }
    }
}

/// Whether it starts a Python block in which every statement is `gone`.
fn empties_block(source: &Source, first: &Range<usize>, gone: &[Range<usize>]) -> bool {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let depth = |line: &str| line.len() - line.trim_start().len();
    let (start, own) = (
        source.line_range(source.line_of(first.start)).start,
        indent_at(source, first.start).len(),
    );
    let is_first =
        source.text[..start].lines().rfind(is_code).is_some_and(|line| depth(line) < own);
    let lines = source.text[start..].split_inclusive('\n').scan(start, |at, line| {
        Some((std::mem::replace(at, *at + line.len()) + depth(line), line))
    });
    let mut staying =
        lines.filter(|(at, line)| is_code(line) && !gone.iter().any(|one| one.contains(at)));
    source.family() == Some(Family::Python)
        && is_first
        && staying.next().is_none_or(|(_, line)| depth(line) < own)
}

fn drop_statement(source: &Source, patch: &mut Patch, statement: Range<usize>) {
    let is_alone = source.family() == Some(Family::Python)
        && source.document.as_ref().is_some_and(|document| document.fills_block(&statement));
    if is_alone {
        return patch.replace(source, statement, "pass");
    }
    let mut lines = whole_lines(source, statement.clone()).unwrap_or(statement);
    if lines.start == 0 || source.text[..lines.start].ends_with("\n\n") {
        lines.end += usize::from(source.text[lines.end..].starts_with('\n'));
    }
    patch.delete(source, lines);
}

fn drop_items(
    source: &Source,
    patch: &mut Patch,
    same: &[Import],
    is_dropped: impl Fn(&Import) -> bool,
) {
    let are_adjacent = |a: &Import, b: &Import| {
        is_dropped(a)
            && is_dropped(b)
            && source.text[a.item.end.min(b.item.start)..b.item.start].trim() == ","
    };
    for run in same.chunk_by(are_adjacent).filter(|run| is_dropped(&run[0])) {
        let mut bytes = run[0].item.start..run[run.len() - 1].item.end;
        // In Rust, an inner list that is emptied goes with its path.
        let (before, after) = (
            source.text[..bytes.start].trim_end(),
            source.text[bytes.end..].trim_start_matches([',', ' ', '\n']),
        );
        if let Some(path) = before.strip_suffix("::{").filter(|_| after.starts_with('}')) {
            bytes = path
                .trim_end_matches(|c| c == ':' || graphflow_text::is_identifier_char(c))
                .len()..source.text.len() - after.len() + 1;
        }
        patch.delete(source, with_comma(source, bytes));
    }
}

/// What parts an item from the next, in a list that is laid out as this one is.
pub(crate) fn separator(source: &Source, item: &Range<usize>) -> String {
    let indent = indent_at(source, item.start);
    if source.line_range(source.line_of(item.start)).start + indent.len() == item.start {
        format!(",\n{indent}")
    } else {
        ", ".to_owned()
    }
}

/// After the imports at the top, or else after the file's heading. Also whether there were none.
pub(crate) fn insertion_point(source: &Source, imports: &[Import]) -> (usize, bool) {
    let (mut end, mut is_first) = (
        source.document.as_ref().and_then(|document| document.script_start()).unwrap_or_default(),
        true,
    );
    for (kind, bytes) in source.document.iter().flat_map(|document| document.statements()) {
        let (text, next_line) = (
            &source.text[bytes.clone()],
            source.line_range(source.line_of(bytes.end.saturating_sub(1))).end,
        );
        let is_import = imports.iter().any(|import| import.statement.contains(&bytes.start));
        let is_comment = kind.contains("comment") || kind == "hash_bang_line";
        let is_heading = kind.starts_with("package")
            || kind == "inner_attribute_item"
            || text.starts_with("//!")
            || text.starts_with("#!")
            || (kind == "expression_statement"
                && text.trim_start_matches('r').starts_with(['"', '\'']));
        if is_import
            || is_heading
            || (is_comment && is_first && source.text[next_line..].starts_with('\n'))
        {
            (end, is_first) = (next_line, is_first && !is_import);
        } else if !is_comment
            && kind != "attribute_item"
            && !(kind == "mod_item" && text.ends_with(';'))
        {
            break;
        }
    }
    (end, is_first)
}

fn item_text(family: Option<Family>, import: &Import) -> String {
    let Import { name, local, module, .. } = import;
    match family {
        Some(Family::Go) if import.has("as") => format!("{local} \"{module}\""),
        Some(Family::Go) => format!("\"{module}\""),
        _ if import.kind == ImportKind::Glob => "*".to_owned(),
        _ => {
            let alias = if name == local && !import.has("as") {
                String::new()
            } else {
                format!("{}{local}", if import.has("require") { ": " } else { " as " })
            };
            format!("{}{name}{alias}", if import.has("inline type") { "type " } else { "" })
        }
    }
}

pub(crate) fn render_all(like: &Source, language: Language, imports: Vec<Import>) -> Vec<String> {
    let family = language.family();
    let mut statements: Vec<Vec<Import>> = Vec::new();
    for import in imports {
        match statements.iter_mut().find(|same| {
            can_join(family, &same[0], &import)
                || is_same(&same[0], &import)
                || family == Some(Family::Go)
        }) {
            Some(same) if same.iter().any(|other| is_same(other, &import)) => {}
            Some(same) => same.push(import),
            None => statements.push(vec![import]),
        }
    }
    statements.sort_by_key(|same| same[0].module != "__future__");
    statements.iter_mut().map(|same| render(like, family, same)).collect()
}

fn render(like: &Source, family: Option<Family>, same: &mut [Import]) -> String {
    same.sort_by_key(|import| {
        if family == Some(Family::Go) { import.module.clone() } else { String::new() }
    });
    let items = Vec::from_iter(same.iter().map(|import| item_text(family, import)));
    let (first @ Import { module, local, kind, .. }, list) = (&same[0], items.join(", "));
    match family {
        Some(Family::Python) if *kind == ImportKind::Module => format!(
            "import {module}{}",
            if first.has("as") { format!(" as {local}") } else { String::new() }
        ),
        Some(Family::Python) => format!("from {module} import {list}"),
        Some(Family::Go) if items.len() == 1 => format!("import {list}"),
        Some(Family::Go) => format!("import (\n\t{}\n)", items.join("\n\t")),
        Some(Family::Jvm) => {
            format!("import {}{module}.{list};", if first.has("static") { "static " } else { "" })
        }
        Some(Family::Rust) => {
            let lead =
                String::from_iter(first.modifiers.iter().map(|word| {
                    format!("{word}{}", if word.starts_with('#') { "\n" } else { " " })
                }));
            format!(
                "{lead}use {module}{}{};",
                if module.is_empty() { "" } else { "::" },
                if items.len() > 1 { format!("{{{list}}}") } else { list }
            )
        }
        _ => {
            let sample = imports_of(like)
                .first()
                .map(|import| &like.text[import.statement.clone()])
                .unwrap_or(like.text.trim_end());
            let quote = if sample.contains('\'') { '\'' } else { '"' };
            let end = if sample.contains(';') { ";" } else { "" };
            let what = match kind {
                ImportKind::Name => format!("{{ {list} }}"),
                ImportKind::Glob => list,
                ImportKind::Module if !first.has("require") => format!("* as {local}"),
                _ => local.clone(),
            };
            match first.has("require") {
                true => format!("const {what} = require({quote}{module}{quote}){end}"),
                false => format!(
                    "{} {}{what} from {quote}{module}{quote}{end}",
                    if first.has("export") { "export" } else { "import" },
                    if first.has("type") { "type " } else { "" }
                ),
            }
        }
    }
}

/// Whether the file's own scope has the name.
pub(crate) fn binds(source: &Source, name: &str) -> bool {
    has_word(&source.text, name)
        && !source.facts.bindings_of(graphflow_syntax::facts::ScopeId::FILE, name).is_empty()
}
