//! PHP: the types that docblocks give.

use super::super::doc_types::{Dialect, is_name, split, tags};
use super::super::kit::*;

const DOCBLOCK: Dialect = Dialect { named, array: "__Array" };

fn named(x: &mut Extractor, written: &str, mut args: Vec<ExprId>) -> Expr {
    match written.rsplit_once('\\') {
        _ if matches!(written, "self" | "static" | "$this") => x.this_type().unwrap_or_default(),
        _ if matches!(
            written,
            "array" | "list" | "iterable" | "non-empty-array" | "non-empty-list"
        ) =>
        {
            x.builtin("__Array", &[args.pop().unwrap_or_default()])
        }
        _ if matches!(written, "mixed" | "object") || !is_name(written, '\\') => Expr::Unknown,
        // A name such as `TValue` is one of a `@template`, and may be any class.
        _ if written.starts_with('T') && !written[1..].starts_with(char::is_lowercase) => {
            Expr::Unknown
        }
        None if written.starts_with(char::is_lowercase) => Expr::Plain,
        // Copies leave no sites, which only code has.
        Some((prefix, name)) => Expr::Path {
            of: super::namespace(x, &String::from(prefix)),
            name: x.draft.intern(name),
        },
        None => x.lookup(written),
    }
}

/// A value of the type that the first `@tag` of `comment` gives, for `variable` if that is not empty.
pub(super) fn typed(x: &mut Extractor, comment: &str, tag: &str, variable: &str) -> Option<ExprId> {
    let written = tags(comment).filter(|own| own.name == tag).find_map(|own| {
        let mut parts = split(own.rest, &[' ', '\t']);
        let (ty, name) = (parts.next()?, parts.next().filter(|name| name.starts_with('$')));
        (variable.is_empty() || name.is_none_or(|name| name == variable)).then_some(ty)
    })?;
    let is_telling = written.contains(char::is_uppercase)
        || ["$this", "self", "static"].iter().any(|own| written.contains(own));
    is_telling.then(|| DOCBLOCK.instance(x, written))
}

/// The type that the docblock of `node` gives, where the code has `written` none or a vague one.
pub(super) fn declared(
    x: &mut Extractor,
    node: Node,
    tag: &str,
    variable: &str,
    written: Option<Node>,
) -> Option<ExprId> {
    let is_vague = written.is_none_or(|ty| {
        matches!(x.text(ty).trim_start_matches('?'), "array" | "iterable" | "mixed" | "object")
    });
    is_vague.then(|| typed(x, x.comment_above(node), tag, variable))?
}
