//! Lua: the types that `---@` comments declare. Their names are global.

use super::super::doc_types::{Dialect, Tag, is_name, split, tags};
use super::super::kit::*;

const LUALS: Dialect = Dialect { named, array: "__Array" };

fn named(x: &mut Extractor, written: &str, mut args: Vec<ExprId>) -> Expr {
    match written {
        "table" if !args.is_empty() => x.builtin("__Array", &[args.pop().unwrap_or_default()]),
        "self" => x.this_type().unwrap_or_default(),
        "nil" | "string" | "number" | "integer" | "boolean" => Expr::Plain,
        _ if matches!(written, "any" | "table" | "T") || !is_name(written, '.') => Expr::Unknown,
        _ => Expr::Path { of: x.dotted(""), name: x.draft.intern(&type_binding(written)) },
    }
}

/// Types are apart from variables.
fn type_binding(name: &str) -> String {
    format!("@{name}")
}

/// The comments above a statement.
#[derive(Clone, Copy, Default)]
pub(super) struct Annotations<'t>(&'t str);

impl<'t> Annotations<'t> {
    pub fn above(x: &Extractor<'t>, node: Node) -> Annotations<'t> {
        Annotations(x.comment_above(node))
    }

    fn words(self, name: &str) -> impl Iterator<Item = impl Iterator<Item = &'t str>> {
        tags(self.0).filter(move |tag| tag.name == name).map(|tag| split(tag.rest, &[' ', ',']))
    }

    pub fn has_type(self) -> bool {
        self.words("type").next().is_some()
    }

    pub fn declared(self, x: &mut Extractor<'t>, value: Option<Node<'t>>) -> ExprId {
        let (value, written) =
            (x.value(value), self.words("type").find_map(|mut words| words.next()));
        written.map_or(value, |written| {
            let declared = LUALS.instance(x, written);
            x.add(Expr::Either(declared, value))
        })
    }

    pub fn parameter(self, x: &mut Extractor, name: &str) -> Option<ExprId> {
        let written = self.words("param").find_map(|mut words| {
            words.next().filter(|own| own.trim_end_matches('?') == name).and(words.next())
        })?;
        Some(LUALS.instance(x, written))
    }

    pub fn returns(self, x: &mut Extractor) -> Option<ExprId> {
        let written = self
            .words("return")
            .next()?
            .next()
            .filter(|written| !matches!(*written, "table" | "any"))?;
        Some(LUALS.instance(x, written))
    }

    /// Gives the table `def` to the class that is declared right above it, and that class's fields to the table.
    pub fn make_class(self, x: &mut Extractor, def: DefId) -> Option<()> {
        let (name, _) = tags(self.0).filter_map(class_of).last()?;
        let class = x.find_def(&type_binding(name))?;
        let [table, declared] = [def, class].map(|one| x.add(Expr::Def(one)));
        super::members_of(x, def);
        x.def(class).bases.insert(0, table);
        x.def(def).bases.push(declared);
        x.def(def).kind = SymbolKind::Class;
        Some(())
    }
}

/// The name and the bases in `@class (exact) Name: Base`.
fn class_of(tag: Tag<'_>) -> Option<(&str, &str)> {
    let rest = (tag.name == "class").then_some(tag.rest)?.trim_start_matches("(exact)");
    let (name, bases) = rest.split_once(':').unwrap_or((rest, ""));
    Some((name.split_whitespace().next()?, bases))
}

/// Defines each `@class` and `@alias` of a file.
pub(super) fn declare_types<'t>(x: &mut Extractor<'t>, chunk: Node<'t>) {
    let (outer, mut class) = (x.place, None);
    for comment in chunk.children(&mut chunk.walk()).filter(Node::is_extra) {
        let Some(tag) = tags(x.text(comment)).next() else { continue };
        let mut words = split(tag.rest, &[' '])
            .skip_while(|word| matches!(*word, "public" | "private" | "protected" | "package"));
        let define = |x: &mut Extractor, kind, name: &str| {
            let def = x.describe(kind, name, comment, comment);
            let target = x.add(Expr::Def(def));
            x.alias(&type_binding(name), target);
            def
        };
        match (class_of(tag), tag.name, words.next(), words.next()) {
            (Some((name, bases)), ..) => {
                let def = define(x, SymbolKind::Interface, name);
                x.def(def).bases =
                    split(bases, &[',']).map(|base| LUALS.named_type(x, base)).collect();
                x.def(def).body = Some(x.draft.add_scope(None));
                class = Some(def);
            }
            (_, "alias", Some(name), Some(written)) => {
                let def = define(x, SymbolKind::TypeAlias, name);
                x.def(def).value = LUALS.named_type(x, written);
            }
            (_, "field", Some(name), Some(written)) if let Some(class) = class => {
                (x.place.home, x.place.owner) =
                    (x.def(class).body.unwrap_or_default(), Some(class));
                x.outline(class).span.end = comment.line();
                let def =
                    x.define_as(SymbolKind::Field, name.trim_end_matches('?'), comment, comment);
                x.def(def).value = LUALS.instance(x, written);
                x.place = outer;
            }
            _ => {}
        }
    }
}
