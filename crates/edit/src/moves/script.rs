//! JavaScript and TypeScript: specifiers and exports.

use std::collections::BTreeMap;

use graphflow_graph::{Family, Language, RelPath};
use graphflow_occurrences::Source;
use graphflow_resolve::Project;

use super::modules::is_public;
use super::{Move, Moved};
use crate::imports::imports_of;
use crate::{Result, refuse};

pub(super) fn is_commonjs(source: &Source) -> bool {
    source.text.contains("exports")
        && !source.text.contains("export ")
        && (source.text.contains("module.exports") || source.text.contains("exports."))
}

/// One of the file's relative specifiers, which shows whether it writes extensions.
pub(super) fn style_of(source: &Source) -> String {
    let own = imports_of(source)
        .into_iter()
        .map(|import| import.module)
        .find(|module| module.starts_with('.'));
    let is_plain_module = source.language() == Language::JavaScript
        && !is_commonjs(source)
        && !source.text.contains("require(");
    own.unwrap_or_else(|| if is_plain_module { "./a.js".to_owned() } else { String::new() })
}

pub(super) fn relative(user: &str, path: &str) -> String {
    let (from, to) = (
        Vec::from_iter(RelPath::new(user).folder().split('/').filter(|part| !part.is_empty())),
        Vec::from_iter(path.split('/')),
    );
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = if from.len() == shared { vec!["."] } else { vec![".."; from.len() - shared] };
    [up, to[shared..].to_vec()].concat().join("/")
}

/// `path` with the ending that `like` has.
fn with_ending(path: &str, like: &str) -> String {
    let (own, written) = (RelPath::new(path), RelPath::new(like).extension());
    let is_script =
        |path: &str| matches!(Language::of(path), Language::JavaScript | Language::TypeScript);
    match () {
        () if !is_script(path) => path.to_owned(),
        () if is_script(like) && written.contains("js") => format!(
            "{}.{}",
            own.without_extension(),
            own.extension().replace("tsx", "js").replace("ts", "js")
        ),
        () if is_script(like) => path.to_owned(),
        () if own.stem() == "index" && RelPath::new(like).name() != "index" => {
            own.folder().to_owned()
        }
        () => own.without_extension().trim_end_matches(".d").to_owned(),
    }
}

pub(super) fn specifier(user: &str, path: &str, like: &str) -> String {
    relative(user, &with_ending(path, like)).trim_end_matches('/').to_owned()
}

/// The specifier for `new`, where `written` was that for `old`. An alias such as `@/` is kept if it reaches there.
pub(super) fn respecified(user: &str, written: &str, old: &str, new: &str) -> String {
    let (old_place, new_place) = (with_ending(old, written), with_ending(new, written));
    let shared = written
        .rsplit('/')
        .zip(old_place.rsplit('/'))
        .take_while(|(a, b)| a == b)
        .map(|(part, _)| part.len() + 1)
        .sum::<usize>()
        .saturating_sub(1);
    let (alias, folder) =
        (&written[..written.len() - shared], &old_place[..old_place.len() - shared]);
    match new_place.strip_prefix(folder).filter(|_| shared > 0 && !written.starts_with('.')) {
        Some(rest) => format!("{alias}{rest}"),
        None => specifier(user, new, written),
    }
}

pub(super) fn move_files(change: &mut Move) {
    let codebase = change.codebase;
    for source in codebase.sources().iter().filter(|source| source.family() == Some(Family::Script))
    {
        let (user, Some(mut inspector)) = (
            change.patch.destination(source.file, &source.path, 0).to_owned(),
            codebase.inspector(source.file),
        ) else {
            continue;
        };
        for bytes in source.document.iter().flat_map(|document| &document.modules) {
            let written = &source.text[bytes.clone()];
            let old = inspector.module(written).map(|file| (file, codebase.path(file)));
            let new = old
                .map(|(file, path)| (path, change.patch.destination(file, path, 0).to_owned()))
                .filter(|(old, new)| old != new);
            let place = RelPath::new(RelPath::new(&source.path).folder())
                .join(written)
                .filter(|_| written.starts_with('.') && user != source.path);
            if let Some(specifier) = new
                .map(|(old, new)| respecified(&user, written, old, &new))
                .or(place.map(|place| relative(&user, &place)))
            {
                change.patch.replace(source, bytes.clone(), specifier);
            }
        }
    }
}

/// Exports what moves, and what it needs of its old file. Returns the text that follows it in the new one.
pub(super) fn export_moved(
    change: &mut Move,
    moved: &Moved,
    needed: &BTreeMap<String, bool>,
    is_used_at_home: bool,
) -> Result<String> {
    let (from, names) =
        (&moved.from, Vec::from_iter(moved.surveys.iter().map(|survey| &survey.subject.name)));
    if is_commonjs(from) {
        let export = |name: &String| format!("module.exports.{name} = {name};\n");
        let missing =
            String::from_iter(needed.keys().filter(|name| !is_public(from, name)).map(export));
        change.patch.insert_lines(
            from,
            from.text.len(),
            if from.text.ends_with('\n') || missing.is_empty() {
                missing
            } else {
                format!("\n{missing}")
            },
        );
        return Ok(format!("\n{}", String::from_iter(names.into_iter().map(export))));
    }
    let is_used_outside =
        moved.surveys.iter().flat_map(|survey| &survey.proven).any(|one| one.file != from.file);
    let wanted = needed.keys().filter(|name| !is_public(from, name)).chain(
        names.into_iter().filter(|_| is_used_at_home || is_used_outside || moved.target.is_none()),
    );
    for name in wanted {
        for symbol in from.symbols.iter().filter(|symbol| symbol.qualified_name == *name) {
            for at in change
                .codebase
                .definition_offsets(graphflow_graph::NodeId::new(from.file, symbol.key))
            {
                let Some(statement) =
                    from.document.as_ref().and_then(|document| document.definition_at(at))
                else {
                    continue;
                };
                match &from.text[statement.start..at] {
                    head if head.contains("export default")
                        && !needed.contains_key(name)
                        && is_used_at_home =>
                    {
                        refuse!("`{name}` is a default export that its own file uses")
                    }
                    head if graphflow_text::has_word(head, "export") => {}
                    _ => change.patch.insert(from, statement.start, "export "),
                }
            }
        }
    }
    Ok(String::new())
}

#[test]
fn specifiers_keep_their_style() {
    assert_eq!(respecified("src/a/x.ts", "../b/y", "src/b/y.ts", "src/a/z/index.ts"), "./z");
    assert_eq!(respecified("src/a/x.ts", "./y.js", "src/a/y.ts", "lib/y.ts"), "../../lib/y.js");
    assert_eq!(respecified("src/a/x.ts", "@/b/y", "src/b/y.ts", "src/c/y.ts"), "@/c/y");
    assert_eq!(respecified("src/a/x.ts", "@/b/y", "src/b/y.ts", "tools/y.ts"), "../../tools/y");
}
