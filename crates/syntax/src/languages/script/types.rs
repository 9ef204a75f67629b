//! TypeScript: types, and the declarations that make them.

use super::super::kit::*;
use crate::facts::{GUARDS, ITEM};

pub(super) fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "type_annotation"
        | "type_predicate_annotation"
        | "parenthesized_type"
        | "readonly_type"
        | "optional_type"
        | "constraint" => x.forward(node.first()),
        "required_parameter" | "optional_parameter" => x.forward(node.field("type")),
        "predefined_type" => Some(match x.text(node) {
            "any" | "unknown" | "object" => Expr::Unknown,
            "string" => x.builtin("String", &[]),
            _ => Expr::Plain,
        }),
        "literal_type" => Some(Expr::Plain),
        "template_literal_type" => x.visit_children(node).and(Some(Expr::Plain)),
        "conditional_type" => {
            x.types([node.field("left")?, node.field("right")?]);
            x.union([node.field("consequence")?, node.field("alternative")?])
        }
        "this_type" => x.this_type(),
        "nested_type_identifier" => x.path(node.field("module"), node.field("name")),
        "generic_type" => {
            let args = node.field("type_arguments").parts();
            let generic = x.generic(node.field("name"), args.clone());
            if let (Some(Expr::Index { args: types, .. }), "Pick" | "Omit", &[_, keys]) =
                (&generic, x.text(node.field("name")?), &args[..])
            {
                note_keys(x, types[0], keys);
            }
            generic
        }
        "array_type" => x.applied("Array", [node.first()]),
        "tuple_type" => Some(Expr::Tuple(x.types(node.parts()))),
        "union_type" | "intersection_type" => x.union(node.parts()),
        "type_query" if node.first().is("call_expression") => {
            Some(Expr::TypeOf(x.value(node.first())))
        }
        "type_query" => {
            x.place.in_type = false;
            Some(Expr::TypeOf(x.value(node.first())))
        }
        "lookup_type" => {
            let key = node.last().first().filter(|key| key.is("string"))?;
            let of = x.instance(node.first());
            Some(Expr::TypeOf(x.member_of(of, unquote(x.text(key)))))
        }
        "type_predicate" => {
            x.note_lookup(x.text(node.field("name")?));
            let (proven, result) = (x.instance(node.field("type")), x.draft.add_scope(None));
            let name = x.draft.intern(GUARDS);
            x.draft.bind(result, name, proven);
            Some(Expr::Scope(result))
        }
        "object_type" => {
            let members = x.open_hidden_members();
            x.visit_children(node);
            Some(Expr::Scope(members))
        }
        "index_signature" => {
            let def = x.define_hidden(SymbolKind::Field, ITEM, node);
            x.def(def).value = x.instance(node.field("type"));
            DONE
        }
        "interface_declaration" => {
            let def = declare(x, SymbolKind::Interface, node)?;
            for base in node.part("extends_type_clause").parts() {
                x.base(def, base, EdgeKind::Inherits);
            }
            x.open_members(def);
            x.visit_children(node.field("body"))
        }
        "type_alias_declaration" => {
            let def = declare(x, SymbolKind::TypeAlias, node)?;
            x.def(def).value = x.ty(node.field("value"));
            DONE
        }
        "enum_declaration" => {
            let def = declare(x, SymbolKind::Enum, node)?;
            x.open_members(def);
            for member in node.field("body").parts() {
                x.define(SymbolKind::Variant, member.field("name").unwrap_or(member), member);
                x.visit(member.field("value"));
            }
            DONE
        }
        "internal_module" | "module" => {
            let name = node.field("name")?;
            let def = x.define_as(SymbolKind::Module, unquote(x.text(name)), name, node);
            x.enter(def);
            x.def(def).body = Some(x.place.home);
            x.visit_children(node.field("body"))
        }
        _ => None,
    }
}

/// Notes that the strings in the type `keys`, as in `'a' | 'b'`, name members of `ty`.
fn note_keys<'t>(x: &mut Extractor<'t>, ty: ExprId, keys: Node<'t>) {
    let (of, mut pending) =
        (x.hint(Expr::Instance(ty)), Vec::from_iter(x.is_detailed().then_some(keys)));
    while let Some(key) = pending.pop() {
        match key.kind() {
            "string_fragment" => _ = x.member_of(of, x.text(key)),
            "union_type" | "literal_type" | "string" => pending.extend(key.parts()),
            _ => {}
        }
    }
}

fn declare<'t>(x: &mut Extractor<'t>, kind: SymbolKind, node: Node<'t>) -> Option<DefId> {
    let def = x.define(kind, node.field("name")?, node);
    x.enter(def);
    parameters(x, node, Some(def));
    Some(def)
}

/// The type parameters of `node`, which is `def` or a lambda.
pub(super) fn parameters<'t>(x: &mut Extractor<'t>, node: Node<'t>, def: Option<DefId>) {
    let outer = std::mem::replace(&mut x.place.owner, def);
    for parameter in node.field("type_parameters").parts() {
        if let Some(name) = parameter.field("name") {
            let def = x.type_parameter(name, parameter.field("constraint").into_iter().collect());
            x.def(def).value = x.ty(parameter.field("value").first());
        }
    }
    x.place.owner = outer;
}
