//! Zig. A file is a struct, and types are values. A pointer, an optional or a slice is typed as
//! what it holds.

use super::kit::*;

pub(crate) const READER: Reader = Reader { read, infers_from_context: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" => x.name(node),
        "field_expression" => match (node.field("object"), node.field("member")?) {
            // `.name` is a member of whatever type is expected there.
            (None, name) => {
                let member = Expr::Member { of: x.expected(), name: x.draft.intern(x.text(name)) };
                x.used(member, name)
            }
            (object, name) => x.member(object, Some(name)),
        },
        "call_expression" => {
            let callee = x.callee_expecting(node.field("function"), x.expected());
            x.call_with(callee, node.parts().split_off(1))
        }
        "builtin_function" => builtin(x, node),
        "builtin_type" if matches!(x.text(node), "anytype" | "type") => DONE,
        "builtin_type" | "integer" | "string" | "boolean" => Some(Expr::Plain),
        "pointer_type"
        | "nullable_type"
        | "slice_type"
        | "array_type"
        | "error_union_type"
        | "try_expression"
        | "parenthesized_expression"
        | "unary_expression"
        | "comptime_expression" => {
            let mut parts = node.parts();
            let last = parts.pop();
            parts.into_iter().for_each(|part| x.visit(part));
            x.forward(last)
        }
        "dereference_expression" | "null_coercion_expression" => x.forward(node.first()),
        "index_expression" => Some(Expr::Value(*x.values(node.parts()).first()?)),
        "catch_expression" => {
            let value = x.expecting(node.first(), x.expected());
            capture(x, node.part("payload"), &[]);
            x.visit(node.last());
            Some(Expr::Value(value))
        }
        "binary_expression" if node.has("orelse") => x.union(node.parts()),
        "struct_initializer" => {
            let made = x.instance(node.first());
            initializer(x, made, node.last())
        }
        "anonymous_struct_initializer" => initializer(x, x.expected(), node.last()),
        "if_statement" | "if_expression" | "while_statement" | "while_expression"
        | "for_statement" | "for_expression" | "else_clause" | "switch_case"
        | "errdefer_statement" => {
            let (outer, parts) = (x.place, node.parts());
            let split = parts.iter().position(|part| part.is("payload")).unwrap_or(0);
            let mut values = x.values(parts[..split].iter().copied()).into_vec();
            values.truncate(if node.is("switch_case") { 0 } else { usize::MAX });
            capture(x, parts.get(split).copied().filter(|part| part.is("payload")), &values);
            let rest = parts[split..].iter().copied().filter(|part| !part.is("payload"));
            let is_condition = |part: &Node| split == 0 && Some(*part) == node.field("condition");
            rest.clone().filter(is_condition).for_each(|condition| x.visit(condition));
            let value = x.union(rest.filter(|part| !is_condition(part)));
            x.place = outer;
            value
        }
        "block" => x.block(node),
        "expression_statement" => x.forward(node.first()),
        "assignment_expression" => {
            let target = x.value(node.field("left"));
            x.expecting(node.field("right"), target);
            DONE
        }
        "return_expression" => x.give_back(node.first()),
        "block_label" | "break_label" | "error_set_declaration" | "error_type" => DONE,
        _ => declaration(x, node),
    }
}

fn builtin<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match (x.text(node.first()?), &node.last().parts()[..]) {
        ("@import", &[path]) => {
            Some(Expr::Either(x.import_module(unquote(x.text(path)), node), ExprId::UNKNOWN))
        }
        ("@This", _) if x.place.class.is_some() => x.this_type(),
        ("@This", _) => Some(Expr::Scope(ScopeId::FILE)),
        ("@as", &[ty, value]) => x.cast(Some(value), Some(ty)),
        ("@TypeOf", &[value]) => {
            x.place.in_type = false;
            Some(Expr::TypeOf(x.value(value)))
        }
        _ => None,
    }
}

/// Opens a block with the names of `|a, b|`.
fn capture<'t>(x: &mut Extractor<'t>, payload: Option<Node<'t>>, values: &[ExprId]) {
    if payload.is_some() {
        x.open_block();
    }
    for (position, name) in payload.parts().into_iter().enumerate() {
        x.bind(
            name,
            Pattern::new(values.get(position).copied().unwrap_or_default(), Bind::Local, 0),
        );
    }
}

fn initializer<'t>(x: &mut Extractor<'t>, made: ExprId, list: Option<Node<'t>>) -> Option<Expr> {
    for item in list.parts() {
        match item.field("left").field("member").filter(|_| item.is("assignment_expression")) {
            Some(name) => {
                let field = x.member_of(made, x.text(name));
                x.record(field, EdgeKind::References, name);
                x.expecting(item.field("right"), field);
            }
            None => x.visit(item),
        }
    }
    Some(Expr::Value(made))
}

fn container_kind(node: Node) -> Option<SymbolKind> {
    match node.kind() {
        "struct_declaration" | "union_declaration" | "opaque_declaration" => {
            Some(SymbolKind::Struct)
        }
        "enum_declaration" => Some(SymbolKind::Enum),
        _ => None,
    }
}

fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        _ if container_kind(node).is_some() => {
            // That of a generic function has the function's type parameters.
            let (owner, generics) = (
                x.place.owner,
                x.place.owner.map_or(Vec::new(), |owner| x.def(owner).generics.clone()),
            );
            let def = x.anonymous_class(node);
            x.def(def).generics.clone_from(&generics);
            x.place.owner = owner;
            members(x, def, node);
            Some(Expr::Index { of: x.add(Expr::Def(def)), args: generics.into() })
        }
        "container_field" => {
            let (name, ty) = (node.field("name")?, node.field("type"));
            let value = node.last().filter(|_| node.has("="));
            let kind = if ty.is_some() { SymbolKind::Field } else { SymbolKind::Variant };
            x.define_variable(kind, name, node, |x| x.declared(ty, value));
            DONE
        }
        "variable_declaration" => variable(x, node),
        "function_declaration" => {
            let is_member = x.place.class.is_some() && x.place.function.is_none();
            let def = x.define(
                if is_member { SymbolKind::Method } else { SymbolKind::Function },
                node.field("name")?,
                node,
            );
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        "function_signature" => Some(function(x, None, node)),
        "test_declaration" => {
            let title = node
                .first()
                .filter(|title| !title.is("block"))
                .map_or("", |title| unquote(x.text(title)));
            let def =
                x.describe(SymbolKind::Function, format!("test {title}").trim_end(), node, node);
            x.sign(def, node, node.last());
            x.open_function(Some(def));
            x.forward(node.last())
        }
        "using_namespace_declaration" => {
            let all = x.value(node.first());
            x.glob(all);
            DONE
        }
        _ => None,
    }
}

fn members<'t>(x: &mut Extractor<'t>, def: DefId, node: Node<'t>) -> Option<Expr> {
    x.place.in_type = false;
    x.open_implicit_members(def);
    x.visit_children(node)
}

fn variable<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (name, ty, value) =
        (node.first()?, node.field("type"), node.last().filter(|_| node.has("=")));
    if !node.has("const") && !node.has("var") {
        // The grammar writes an assignment in this way too.
        let target = x.value(name);
        node.parts().into_iter().skip(1).for_each(|part| _ = x.expecting(part, target));
        return DONE;
    }
    if let Some((value, kind)) = value.zip(value.and_then(container_kind)) {
        let def = x.define(kind, name, node);
        x.enter(def);
        return members(x, def, value);
    }
    let head = std::iter::successors(value, |outer| {
        outer.field("object").filter(|_| outer.is("field_expression"))
    })
    .last();
    let is_import = head.is("builtin_function")
        && head.first().is_some_and(|builtin| matches!(x.text(builtin), "@import" | "@This"));
    if ty.is_none()
        && node.has("const")
        && (is_import || (head.is("identifier") && x.place.function.is_none()))
    {
        let target = x.value(value);
        x.alias(x.text(name), target);
    } else if x.place.function.is_none() {
        let kind = if node.has("const") { SymbolKind::Constant } else { SymbolKind::Variable };
        x.define_variable(kind, name, node, |x| x.declared(ty, value));
    } else if node.has(",") {
        let names =
            node.parts().into_iter().filter(|&part| part.is("identifier") && Some(part) != value);
        names.for_each(|name| _ = x.declare_local(Some(name), None, None));
        x.visit(value);
    } else if x.text(name).starts_with(char::is_uppercase) {
        // A type is looked up among definitions, where a local would not be found.
        let def = x.define_hidden(SymbolKind::Constant, x.text(name), name);
        x.def(def).value = x.declared(ty, value);
    } else {
        x.declare_local(Some(name), ty, value);
    }
    DONE
}

fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let class =
        x.place.class.map_or("", |class| &x.draft.facts[x.draft.facts[class].name]).to_owned();
    let mut signature = x.open_function(def);
    for (position, param) in node.part("parameters").parts().into_iter().enumerate() {
        let (name, ty) = (param.field("name"), param.field("type"));
        let written = ty.map_or("", |ty| x.text(ty)).rsplit(['*', ' ']).next().unwrap_or_default();
        if let (Some(name), "type") = (name, written) {
            let parameter = x.type_parameter(name, Vec::new());
            signature.push(x.add(Expr::Def(parameter)), false);
        } else if position == 0
            && (written == class
                || written == "Self"
                || name.is_some_and(|name| x.text(name) == "self"))
        {
            // The receiver is seldom among the arguments.
            x.declare_local(name, ty, None);
        } else {
            x.parameter(&mut signature, name, ty, None);
        }
    }
    let returns = x.instance(node.field("type").filter(|&ty| x.text(ty) != "type"));
    x.close_function(signature, returns, node.field("body"))
}
