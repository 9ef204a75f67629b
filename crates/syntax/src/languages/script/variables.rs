//! JavaScript and TypeScript: declarations, assignments and patterns.

use super::super::kit::*;
use super::jsdoc::JsDoc;
use super::{definitions, modules};

pub(super) fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "lexical_declaration" | "variable_declaration" => {
            if node.is("variable_declaration") {
                x.place.home = x.place.function.unwrap_or(x.place.home);
            }
            let kind = if node.has("const") { SymbolKind::Constant } else { SymbolKind::Variable };
            let (outer, declarators) = (x.place, node.parts());
            for &part in &declarators {
                declarator(x, part, if declarators.len() == 1 { node } else { part }, kind);
                x.place = outer;
            }
            DONE
        }
        "assignment_expression" => assignment(x, node),
        "for_in_statement" => {
            let (item, body) = (x.item(node.field("right")), node.field("body")?);
            let item = if node.has("of") { item } else { x.add(Expr::Plain) };
            let bind = if node.field("kind").is_some() { Bind::Local } else { Bind::Assigned };
            x.open_block();
            x.pattern(node.field("left"), Pattern::new(item, bind, body.start_byte()));
            x.visit(body);
            DONE
        }
        "catch_clause" => {
            x.open_block();
            x.pattern(node.field("parameter"), Pattern::new(ExprId::UNKNOWN, Bind::Local, 0));
            x.visit(node.field("body"));
            DONE
        }
        _ => None,
    }
}

pub(super) fn read_pattern<'t>(
    x: &mut Extractor<'t>,
    node: Node<'t>,
    pattern: Pattern,
) -> Option<Expr> {
    let property = |x: &mut Extractor<'t>, key: Node<'t>| {
        let member = x.member_of(pattern.value, unquote(x.text(key)));
        x.record(member, EdgeKind::References, key);
        pattern.of(member)
    };
    match node.kind() {
        "identifier" => bind(x, node, pattern),
        "shorthand_property_identifier_pattern" => {
            let pattern = property(x, node);
            bind(x, node, pattern)
        }
        "pair_pattern" => {
            let pattern = property(x, node.field("key")?);
            x.pattern(node.field("value"), pattern)
        }
        "object_pattern" => {
            node.parts().into_iter().for_each(|part| _ = x.pattern(part, pattern));
            DONE
        }
        "array_pattern" => x.tuple_pattern(node.parts(), pattern),
        "assignment_pattern" | "object_assignment_pattern" => {
            x.visit(node.field("right"));
            x.pattern(node.field("left"), pattern)
        }
        "member_expression"
        | "subscript_expression"
        | "non_null_expression"
        | "parenthesized_expression" => {
            x.visit(node);
            DONE
        }
        _ => None,
    }
}

fn bind<'t>(x: &mut Extractor<'t>, name: Node<'t>, pattern: Pattern) -> Option<Expr> {
    // What is assigned to may be no local.
    if pattern.bind == Bind::Assigned {
        x.note_lookup(x.text(name));
    }
    x.bind(name, pattern)
}

fn declarator<'t>(
    x: &mut Extractor<'t>,
    node: Node<'t>,
    extent: Node<'t>,
    kind: SymbolKind,
) -> Option<Expr> {
    let (name, ty, value) = (node.field("name")?, node.field("type"), node.field("value"));
    if let Some(imported) = value.and_then(|value| imported(x, value)) {
        return x.pattern(name, Pattern::new(imported, Bind::Alias, 0));
    }
    let together = value
        .filter(|value| value.is("await_expression"))
        .first()
        .and_then(|call| modules::promised_together(x, call));
    if let Some(all) = together.filter(|all| {
        name.is("array_pattern") && all.iter().all(|one| one.field("function").is("import"))
    }) {
        let modules = Vec::from_iter(
            all.into_iter().map(|one| modules::required(x, one).unwrap_or_default()),
        );
        let has_holes = x.text(name).replace(char::is_whitespace, "").contains(",,")
            || x.text(name)[1..].trim_start().starts_with(',');
        for (pattern, module) in name.parts().into_iter().zip(modules) {
            x.pattern(
                pattern,
                Pattern::new(if has_holes { ExprId::UNKNOWN } else { module }, Bind::Alias, 0),
            );
        }
        return DONE;
    }
    let documented = JsDoc::above(x, extent).declared(x);
    let declared = |x: &mut Extractor<'t>| {
        let own = x.declared(ty, value);
        documented.map_or(own, |documented| x.add(Expr::Either(documented, own)))
    };
    if let Some(kind) = value.and_then(definitions::kind_of_value).filter(|_| name.is("identifier"))
    {
        let def = x.define(kind, name, extent);
        let declared = x.instance(ty);
        // A declared type can give a function members.
        if ty.is_some() && kind == SymbolKind::Function {
            let base = x.add(Expr::TypeOf(declared));
            x.def(def).bases.push(base);
        }
        x.expect(declared);
        return definitions::fill(x, def, value?, extent);
    }
    let facts = &x.draft.facts;
    let in_namespace = x.place.owner.is_some_and(|owner| facts[owner].body == Some(x.place.home));
    let is_symbol = x.place.home == ScopeId::FILE || in_namespace;
    if is_symbol && name.is("identifier") {
        x.define_variable(kind, name, extent, declared);
        return DONE;
    }
    let bind = match ty {
        _ if is_symbol => Bind::Symbol(kind),
        None if documented.is_none() => Bind::Local,
        _ => Bind::Annotated,
    };
    let value = declared(x);
    x.pattern(name, Pattern::new(value, bind, node.end_byte()))
}

/// What `require("…")`, `require("…").name` or `await import("…")` gives.
fn imported<'t>(x: &mut Extractor<'t>, value: Node<'t>) -> Option<ExprId> {
    let is_cast = value.is("as_expression") && value.last().is("type_query");
    let value = if is_cast {
        value.first().first().filter(|inner| inner.is("await_expression"))?
    } else {
        value
    };
    match value.kind() {
        "await_expression" => modules::required(x, value.first()?),
        _ if value.field("function").is("import") => None,
        "member_expression" => {
            let module = modules::required(x, value.field("object")?)?;
            Some(x.member_of(module, x.text(value.field("property")?)))
        }
        _ => modules::required(x, value),
    }
}

fn assignment<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (target, right) = (node.field("left")?, node.field("right")?);
    if let Some(exported) = modules::assign_export(x, target, right, node) {
        return Some(exported);
    }
    let (object, property) = (target.field("object"), target.field("property"));
    let is_named_member =
        property.is_some() && (object.is("identifier") || object.is("member_expression"));
    if is_named_member && definitions::kind_of_value(right) == Some(SymbolKind::Function) {
        return assigned_method(x, target, right, node);
    }
    if target.is("object_pattern") {
        let value = x.value(right);
        x.pattern(target, Pattern::new(value, Bind::Assigned, node.end_byte()));
        return Some(Expr::Value(value));
    }
    let assigned = x.value(target);
    let value = x.expecting(right, assigned);
    match property {
        Some(field) if object.is("this") && !x.place.is_static => {
            let documented = JsDoc::above(x, node).declared(x);
            x.assign_field(field, node, documented.unwrap_or(value), documented.is_some())
        }
        None if target.is("identifier") => {
            _ = x.bind(target, Pattern::new(value, Bind::Assigned, node.end_byte()))
        }
        _ => {}
    }
    Some(Expr::Value(value))
}

/// `Type.prototype.name = function …` or `Type.name = function …`
fn assigned_method<'t>(
    x: &mut Extractor<'t>,
    target: Node<'t>,
    function: Node<'t>,
    node: Node<'t>,
) -> Option<Expr> {
    let (mut owner, name) = (target.field("object")?, target.field("property")?);
    let on_prototype =
        owner.field("property").is_some_and(|property| x.text(property) == "prototype");
    if on_prototype {
        owner = owner.field("object")?;
    }
    let (outer, ty) = (x.place, x.value(owner));
    let mut expected = ExprId::UNKNOWN;
    if x.is_detailed() {
        let receiver = if on_prototype { x.add(Expr::Instance(ty)) } else { ty };
        expected = x.member_of(receiver, x.text(name));
    }
    x.expect(expected);
    let extension = x.define_extension(x.text(owner.field("property").unwrap_or(owner)), owner);
    x.def(extension).value = ty;
    x.open_members(extension);
    let def = x.define(SymbolKind::Method, name, node);
    (x.def(def).flags.is_static, x.place.is_static) = (!on_prototype, !on_prototype);
    if function.is("arrow_function") {
        (x.place.class, x.place.is_static) = (outer.class, outer.is_static);
    }
    definitions::fill(x, def, function, node)
}
