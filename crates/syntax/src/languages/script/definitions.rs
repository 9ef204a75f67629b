//! JavaScript and TypeScript: functions, classes and their members.

use super::super::kit::*;
use super::jsdoc::JsDoc;
use super::types;
use crate::facts::CALL;

pub(super) fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            let more = node.is("function_signature");
            let def = x.define_overloaded(SymbolKind::Function, node.field("name")?, node, more);
            fill(x, def, node, node)
        }
        "function_expression" | "generator_function" => {
            x.set_this(ExprId::UNKNOWN);
            let Some(name) = node.field("name") else { return Some(function(x, None, node)) };
            x.open_block();
            let def = x.define(SymbolKind::Function, name, node);
            fill(x, def, node, node)
        }
        "arrow_function" | "function_type" | "constructor_type" => Some(function(x, None, node)),
        "class_declaration" | "abstract_class_declaration" => {
            let def = x.define(SymbolKind::Class, node.field("name")?, node);
            fill(x, def, node, node)
        }
        "class" => {
            x.open_block();
            let def = match node.field("name") {
                Some(name) => x.define(SymbolKind::Class, name, node),
                None => x.describe(SymbolKind::Class, "(class)", node, node),
            };
            fill(x, def, node, node)
        }
        "method_definition" | "method_signature" | "abstract_method_signature" => method(x, node),
        "call_signature" | "construct_signature" => {
            let def = x.define_hidden(SymbolKind::Method, CALL, node);
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        "public_field_definition" | "field_definition" | "property_signature" => field(x, node),
        _ => None,
    }
}

/// What a name becomes when it is given `value`, if that is a function or a class.
pub(super) fn kind_of_value(value: Node) -> Option<SymbolKind> {
    match value.kind() {
        "arrow_function" | "function_expression" | "generator_function" => {
            Some(SymbolKind::Function)
        }
        "class" => Some(SymbolKind::Class),
        _ => None,
    }
}

/// Reads the function or class `node` as the content of `def`, which `extent` declares.
pub(super) fn fill<'t>(
    x: &mut Extractor<'t>,
    def: DefId,
    node: Node<'t>,
    extent: Node<'t>,
) -> Option<Expr> {
    if node != extent {
        x.sign(def, extent, node.field("body"));
    }
    if x.def(def).kind == SymbolKind::Class {
        class(x, def, node);
        return Some(Expr::Def(def));
    }
    if x.def(def).kind == SymbolKind::Function && !node.is("arrow_function") {
        x.set_this(ExprId::UNKNOWN);
    }
    if let Some(own_name) = node.field("name").filter(|_| node != extent) {
        x.open_block();
        let target = x.add(Expr::Def(def));
        x.alias(x.text(own_name), target);
    }
    let function = function(x, Some(def), node);
    x.set_signature(def, function)
}

fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let (members, doc) =
        (x.place, if def.is_some() { JsDoc::above(x, node) } else { JsDoc::default() });
    let mut signature = x.open_function(def);
    types::parameters(x, node, def);
    if let Some(only) = node.field("parameter") {
        x.parameter(&mut signature, Some(only), None, None);
    }
    for param in node.field("parameters").parts() {
        let (pattern, ty) = (param.field("pattern").unwrap_or(param), param.field("type"));
        param.fields("decorator").into_iter().for_each(|decorator| x.visit(decorator));
        match pattern.kind() {
            "this" => {
                let this = x.instance(ty);
                x.place.this = this;
                x.place.class.take_if(|_| {
                    ty.is_some_and(|ty| ty.first().is("type_identifier")) && def.is_none()
                });
            }
            "rest_pattern" => {
                let value = x.instance(ty);
                x.pattern(pattern.first(), Pattern::new(value, Bind::Annotated, 0));
                signature.variadic = true;
            }
            _ if ty.is_none()
                && let name = pattern.field("left").unwrap_or(pattern)
                && let Some(value) = doc.parameter(x, x.text(name)) =>
            {
                x.visit(pattern.field("right").or(param.field("value")));
                x.pattern(name, Pattern::new(value, Bind::Annotated, 0));
                signature.push(value, true);
            }
            "assignment_pattern" => {
                x.parameter(&mut signature, pattern.field("left"), None, pattern.field("right"))
            }
            _ => x.parameter(&mut signature, Some(pattern), ty, param.field("value")),
        }
        if param.has("accessibility_modifier") || param.has("readonly") {
            let inner = std::mem::replace(&mut x.place, members);
            x.define_variable(SymbolKind::Field, pattern, param, |_| signature.last());
            x.place = inner;
        }
    }
    let returns = x.instance(node.field("return_type").or(node.field("type")));
    let returns = doc.returns(x).filter(|_| returns == ExprId::UNKNOWN).unwrap_or(returns);
    x.close_function(signature, returns, node.field("body"))
}

fn class<'t>(x: &mut Extractor<'t>, def: DefId, node: Node<'t>) {
    x.enter(def);
    node.fields("decorator").into_iter().for_each(|decorator| x.visit(decorator));
    types::parameters(x, node, Some(def));
    for clause in node.part("class_heritage").parts() {
        match clause.kind() {
            "implements_clause" => {
                clause.parts().into_iter().for_each(|base| x.base(def, base, EdgeKind::Implements))
            }
            _ => {
                let of = x.type_as(clause.field("value").unwrap_or(clause), EdgeKind::Inherits);
                let args = x.types(clause.field("type_arguments").parts());
                let base = x.add(Expr::Index { of, args });
                x.def(def).bases.push(base);
            }
        }
    }
    x.open_members(def);
    x.visit_children(node.field("body"));
}

fn member_name<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Node<'t>> {
    let name = node.field("name").or(node.field("property")).or(node.field("key"))?;
    if name.is("computed_property_name") {
        x.visit(name);
    }
    if name.is("string") { name.first() } else { Some(name) }
}

fn method<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let name = member_name(x, node)?;
    let is_static = node.has("static");
    x.draft.overload.take_if(|&mut def| x.draft.facts[def].flags.is_static != is_static);
    let def = if node.has("set") {
        x.describe(SymbolKind::Property, x.text(name), name, node)
    } else {
        let kind = if node.has("get") { SymbolKind::Property } else { SymbolKind::Method };
        x.define_overloaded(kind, name, node, node.field("body").is_none())
    };
    (x.def(def).flags.is_static, x.place.is_static) = (is_static, is_static);
    node.fields("decorator").into_iter().for_each(|decorator| x.visit(decorator));
    fill(x, def, node, node)
}

fn field<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (name, value) = (member_name(x, node)?, node.field("value"));
    let is_method = value.and_then(kind_of_value) == Some(SymbolKind::Function);
    let def = x.define(if is_method { SymbolKind::Method } else { SymbolKind::Field }, name, node);
    x.place.is_static = node.has("static");
    x.def(def).flags.is_static = x.place.is_static;
    x.place.owner = Some(def);
    node.fields("decorator").into_iter().for_each(|decorator| x.visit(decorator));
    if is_method {
        let declared = x.instance(node.field("type"));
        x.expect(declared);
        return fill(x, def, value?, node);
    }
    let own = x.declared(node.field("type"), value);
    x.def(def).value = JsDoc::above(x, node).declared(x).unwrap_or(own);
    DONE
}

/// An object literal. Its functions are symbols; its other properties only carry their values.
pub(super) fn object<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (members, whole) = (x.open_hidden_members(), x.expected());
    let is_exports = std::mem::take(&mut x.place.is_exports);
    let inside = x.place;
    let this = if x.is_detailed() {
        let own = x.add(Expr::Scope(members));
        x.add(Expr::Either(whole, own))
    } else {
        ExprId::UNKNOWN
    };
    let mut keys = Vec::new();
    for part in node.named_children(&mut node.walk()) {
        let name = if part.is("shorthand_property_identifier") {
            Some(part)
        } else {
            member_name(x, part)
        };
        let value = part.field("value");
        let expected = match name {
            Some(name) if whole != ExprId::UNKNOWN && !x.is_detailed() => {
                x.member_of(whole, x.text(name))
            }
            Some(name) if whole != ExprId::UNKNOWN => {
                let (member, any) =
                    (x.member_of(whole, x.text(name)), x.member_of(whole, "__value"));
                x.add(Expr::Union([member, any].into()))
            }
            _ => ExprId::UNKNOWN,
        };
        keys.extend(name.filter(|_| whole == ExprId::UNKNOWN && x.is_detailed()));
        x.expect(expected);
        match (part.kind(), name, value) {
            _ if part.is_extra() => x.note_comment(part),
            ("method_definition", ..) => {
                x.set_this(this);
                method(x, part);
            }
            ("shorthand_property_identifier", ..) => {
                let target = x.value(part);
                x.place.is_exports = is_exports;
                x.key(part, target);
            }
            ("pair", Some(name), Some(value))
                if kind_of_value(value) == Some(SymbolKind::Function) =>
            {
                if !value.is("arrow_function") {
                    x.set_this(this);
                }
                let def = x.define(SymbolKind::Method, name, part);
                fill(x, def, value, part);
            }
            ("pair", Some(name), Some(value)) if name.is("computed_property_name") => {
                x.visit(value)
            }
            ("pair", Some(name), Some(value)) if value.is("string") || value.is("number") => {
                x.key(name, ExprId::UNKNOWN)
            }
            ("pair", Some(name), Some(value)) => {
                let target = x.expecting(value, expected);
                x.place.is_exports = is_exports;
                x.key(name, target);
            }
            ("spread_element", ..) => {
                let spread = x.expecting(part.first(), whole);
                // What is spread over a default must have its name.
                keys.iter().for_each(|&key| _ = x.member_of(spread, x.text(key)));
                x.glob(spread);
            }
            _ => x.visit(part),
        }
        x.place = inside;
    }
    Some(Expr::Scope(members))
}
