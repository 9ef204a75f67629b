//! Types that are written in comments: JSDoc, PHP's docblocks and LuaLS's annotations.

use super::kit::*;

/// Type arguments nested deeper than this are left out.
const MAX_DEPTH: u8 = 4;

/// How one language's comments name types.
pub(super) struct Dialect {
    /// The type that a name stands for, given its arguments.
    pub named: fn(&mut Extractor, &str, Vec<ExprId>) -> Expr,
    /// The standard type of `Item[]`.
    pub array: &'static str,
}

/// A line of a comment that starts with `@name`.
#[derive(Clone, Copy)]
pub(super) struct Tag<'t> {
    pub name: &'t str,
    pub rest: &'t str,
}

pub(super) fn tags(comment: &str) -> impl Iterator<Item = Tag<'_>> {
    comment.lines().filter_map(|line| {
        let tag = line.trim_start_matches([' ', '\t', '/', '*', '-']).strip_prefix('@')?;
        let (name, rest) = tag.split_once([' ', '\t'])?;
        Some(Tag { name, rest: rest.trim_end().trim_end_matches("*/").trim() })
    })
}

/// Splits `text` at each of `separators` that no bracket encloses.
pub(super) fn split<'t>(text: &'t str, separators: &[char]) -> impl Iterator<Item = &'t str> {
    let mut depth = 0;
    let parts = text.split(move |c| {
        depth += i32::from("<({[".contains(c)) - i32::from(">)}]".contains(c));
        depth <= 0 && separators.contains(&c)
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

impl Dialect {
    /// A value of the type that `written` names.
    pub fn instance(&self, x: &mut Extractor, written: &str) -> ExprId {
        let ty = self.ty(x, written, MAX_DEPTH);
        x.add(Expr::Instance(ty))
    }

    pub fn named_type(&self, x: &mut Extractor, written: &str) -> ExprId {
        self.ty(x, written, MAX_DEPTH)
    }

    fn ty(&self, x: &mut Extractor, written: &str, depth: u8) -> ExprId {
        let Some(depth) = depth.checked_sub(1) else { return ExprId::UNKNOWN };
        let mut each = Vec::new();
        for one in split(written, &['|']).take(8) {
            let one = one.trim_matches(['?', '!', '=']);
            let ty = if let Some(item) = one.strip_suffix("[]") {
                let item = self.ty(
                    x,
                    item.strip_prefix('(').and_then(|item| item.strip_suffix(')')).unwrap_or(item),
                    depth,
                );
                x.builtin(self.array, &[item])
            } else {
                let (name, args) =
                    one.strip_suffix('>').and_then(|one| one.split_once('<')).unwrap_or((one, ""));
                let args = split(args, &[',']).take(4).map(|arg| self.ty(x, arg, depth)).collect();
                (self.named)(x, name.trim_end_matches('.'), args)
            };
            each.push(x.add(ty));
        }
        if let [only] = each[..] { only } else { x.add(Expr::Union(each.into())) }
    }
}

pub(super) fn is_name(text: &str, separator: char) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == separator)
}
