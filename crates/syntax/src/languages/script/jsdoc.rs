//! JavaScript: the types that JSDoc gives. TypeScript's files take none from it.

use super::super::doc_types::{Dialect, is_name, split, tags};
use super::super::kit::*;

const JSDOC: Dialect = Dialect { named, array: "Array" };

fn named(x: &mut Extractor, written: &str, args: Vec<ExprId>) -> Expr {
    let imported = written.strip_prefix("import(").and_then(|rest| rest.split_once(')'));
    let (mut of, path) = match (written, imported) {
        ("null" | "undefined" | "void" | "number" | "boolean", _) => return Expr::Plain,
        ("string", _) => return x.builtin("String", &[]),
        ("any" | "unknown" | "object" | "Object" | "Function", _) => return Expr::Unknown,
        (_, Some((specifier, rest))) => {
            let module = Expr::Module(x.draft.intern(unquote(specifier)));
            let module = x.add(module);
            let whole = Expr::Member { of: module, name: x.draft.intern("=") };
            let whole = x.add(whole);
            (if rest.is_empty() { x.add(Expr::Either(whole, module)) } else { module }, rest)
        }
        _ if is_name(written, '.') => {
            let (first, rest) = written.split_once('.').unwrap_or((written, ""));
            let first = x.lookup(first);
            (x.add(first), rest)
        }
        _ => return Expr::Unknown,
    };
    for name in path.split('.').filter(|name| !name.is_empty()) {
        let member = Expr::Member { of, name: x.draft.intern(name) };
        of = x.add(member);
    }
    Expr::Index { of, args: args.into() }
}

/// The comment above what is being defined.
#[derive(Clone, Copy, Default)]
pub(super) struct JsDoc<'t>(&'t str);

impl<'t> JsDoc<'t> {
    pub fn above(x: &Extractor<'t>, node: Node) -> JsDoc<'t> {
        JsDoc(if is_typed(x) { "" } else { x.comment_above(node) })
    }

    /// Each of these tags' type, with the word after it.
    fn typed(self, names: &[&str]) -> impl Iterator<Item = (&'t str, &'t str)> {
        tags(self.0).filter(|tag| names.contains(&tag.name)).filter_map(|tag| {
            let mut parts = split(tag.rest, &[' ']);
            let ty = parts.next()?.strip_prefix('{')?.strip_suffix('}')?;
            let name = parts.next().unwrap_or_default().trim_matches(['[', ']']);
            Some((ty, name.split('=').next()?))
        })
    }

    pub fn parameter(self, x: &mut Extractor, name: &str) -> Option<ExprId> {
        let (ty, _) = self.typed(&["param", "arg"]).find(|(_, own)| *own == name)?;
        Some(JSDOC.instance(x, ty))
    }

    pub fn returns(self, x: &mut Extractor) -> Option<ExprId> {
        self.value(x, &["returns", "return"])
    }

    pub fn declared(self, x: &mut Extractor) -> Option<ExprId> {
        self.value(x, &["type"])
    }

    /// `None` for a type such as `Object`, which says less than the code does.
    fn value(self, x: &mut Extractor, names: &[&str]) -> Option<ExprId> {
        let is_telling = |ty: &&str| {
            ty.contains(char::is_uppercase)
                && !ty.starts_with(['{', '('])
                && !ty.starts_with("Object")
                && *ty != "Function"
        };
        Some(JSDOC.instance(x, self.typed(names).next().map(|(ty, _)| ty).filter(is_telling)?))
    }
}

/// Binds the names that a file's `@typedef` comments give to other types.
pub(super) fn type_aliases<'t>(x: &mut Extractor<'t>, program: Node<'t>) {
    if is_typed(x) {
        return;
    }
    for comment in program.children(&mut program.walk()).filter(Node::is_extra) {
        for (ty, name) in
            JsDoc(x.text(comment)).typed(&["typedef"]).filter(|(ty, _)| ty.starts_with("import("))
        {
            let (name, ty) = (x.draft.intern(name), JSDOC.named_type(x, ty));
            x.draft.bind(ScopeId::FILE, name, ty);
        }
    }
}

fn is_typed(x: &Extractor) -> bool {
    ["ts", "tsx", "mts", "cts"].contains(&RelPath::new(x.path).extension())
}
