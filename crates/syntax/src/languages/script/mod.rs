//! JavaScript and TypeScript: expressions and control flow.

mod definitions;
mod jsdoc;
mod modules;
mod types;
mod variables;

use super::kit::*;
use crate::facts::GUARDS;

pub(crate) const READER: Reader =
    Reader { read, read_pattern: variables::read_pattern, hoists: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "program" => {
            x.draft.facts.exports = x.draft.add_scope(None);
            jsdoc::type_aliases(x, node);
            x.visit_children(node)
        }
        "identifier" | "type_identifier" | "shorthand_property_identifier" => x.name(node),
        "member_expression" | "nested_identifier" => {
            x.member(node.field("object"), node.field("property"))
        }
        "subscript_expression" => {
            if let Some(key) =
                node.field("index").filter(|key| key.is("string") && x.is_detailed()).first()
            {
                let of = x.value(node.field("object"));
                let member = x.member_of(of, x.text(key));
                let item = x.add(Expr::Index { of, args: [].into() });
                return Some(Expr::Either(member, item));
            }
            x.index(node.field("object"), node.field("index").into_iter().collect())
        }
        "call_expression" | "new_expression" => call(x, node),
        "this" => x.this(),
        "super" => x.parent(),
        "parenthesized_expression" | "non_null_expression" => x.forward(node.first()),
        "satisfies_expression" => {
            let expected = x.instance(node.last());
            x.expect(expected);
            x.forward(node.first())
        }
        "as_expression" if node.has("const") => x.forward(node.first()),
        "as_expression" => x.cast(node.first(), node.last()),
        "type_assertion" => x.cast(node.last(), node.first().first()),
        "await_expression" => x.await_value(node.first()),
        "ternary_expression" => {
            let (outer, condition) = (x.place, node.field("condition")?);
            x.visit(condition);
            let otherwise = x.expecting(node.field("alternative"), x.expected());
            x.open_branch();
            narrow(x, condition);
            let then = x.expecting(node.field("consequence"), x.expected());
            x.place = outer;
            Some(Expr::Union([then, otherwise].into()))
        }
        "binary_expression" => match x.text(node.field("operator")?) {
            "||" | "??" => x.union(node.parts()),
            "&&" => {
                x.visit(node.field("left"));
                x.open_branch();
                narrow(x, node.field("left")?);
                Some(Expr::Value(x.expecting(node.field("right"), x.expected())))
            }
            _ => x.visit_children(node).and(Some(Expr::Plain)),
        },
        "string" => x.literal("String", &[]),
        "template_string" => x.visit_children(node).and(x.literal("String", &[])),
        "number" | "null" | "undefined" | "true" | "false" | "regex" => Some(Expr::Plain),
        "array" => x.collection("Array", node),
        "object" => definitions::object(x, node),
        "jsx_opening_element" | "jsx_self_closing_element" => element(x, node),
        "jsx_closing_element" => {
            if x.is_detailed() {
                component(x, node.field("name")?);
            }
            DONE
        }
        "jsx_expression" => x.forward(node.first()),
        "decorator" => {
            x.note_attribute(node);
            let decorator = node.first().filter(|decorator| !decorator.is("call_expression"))?;
            x.callee(decorator);
            DONE
        }
        "return_statement" => x.give_back(node.first()),
        "statement_block" | "for_statement" | "switch_body" => x.block(node),
        "if_statement" => {
            let (outer, condition) = (x.place, node.field("condition")?);
            x.visit(condition);
            x.open_branch();
            narrow(x, condition);
            x.visit(node.field("consequence"));
            x.place = outer;
            // An `else if` opens its own branch, so a long chain does not nest.
            if !node.field("alternative").has("if_statement") {
                x.open_branch();
            }
            x.visit(node.field("alternative"));
            DONE
        }
        "import_statement" => modules::import(x, node),
        "export_statement" => modules::export(x, node),
        _ => variables::read(x, node)
            .or_else(|| definitions::read(x, node))
            .or_else(|| types::read(x, node)),
    }
}

fn call<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    if let Some(module) = modules::required(x, node) {
        let is_promise = node.field("function").is("import") && !x.place.in_type;
        return if is_promise {
            x.literal("Promise", &[module])
        } else {
            Some(Expr::Value(module))
        };
    }
    if let Some(all) = modules::promised_together(x, node) {
        x.callee(node.field("function"));
        let each = all
            .into_iter()
            .map(|one| x.await_value(Some(one)).map_or(ExprId::UNKNOWN, |value| x.add(value)));
        let tuple = Expr::Tuple(each.collect());
        let tuple = x.add(tuple);
        return x.literal("Promise", &[tuple]);
    }
    let arguments = node.field("arguments");
    let args =
        if arguments.is("arguments") { arguments.parts() } else { arguments.into_iter().collect() };
    let function = node.field("function").or(node.field("constructor"))?;
    // The grammar reads `await f<T>()` as a call of `await f`.
    let awaited = function.first().filter(|_| function.is("await_expression"));
    let mut callee = x.callee(awaited.unwrap_or(function));
    if let Some(types) = node.field("type_arguments") {
        let args = x.types(types.parts());
        callee = x.add(Expr::Index { of: callee, args });
    }
    let call = x.call_with(callee, args)?;
    if awaited.is_none() {
        return Some(call);
    }
    let call = x.add(call);
    x.awaited(call)
}

/// `<Card/>` calls `Card`; `<div/>` names an HTML element.
fn element<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let callee = component(x, node.field("name")?);
    let props = x.hint(Expr::Argument { callee, call: ExprId::UNKNOWN, index: 0 });
    for attribute in node.fields("attribute") {
        match attribute.parts()[..] {
            [name, ref value @ ..] if attribute.is("jsx_attribute") && x.is_detailed() => {
                let prop = x.member_of(props, x.text(name));
                x.expecting(value.first().copied(), prop);
            }
            _ => x.visit(attribute),
        }
    }
    DONE
}

fn component<'t>(x: &mut Extractor<'t>, name: Node<'t>) -> ExprId {
    if !name.is("identifier") || x.text(name).starts_with(char::is_uppercase) {
        x.callee(name)
    } else {
        x.add(Expr::Plain)
    }
}

/// After `value instanceof Class` or a type guard, the value is of that class.
fn narrow<'t>(x: &mut Extractor<'t>, condition: Node<'t>) {
    let mut tests = vec![condition];
    // A long `&&` chain asks this of each of its links, so each looks only a little way back.
    for _ in 0..8 {
        let Some(test) = tests.pop() else { return };
        match (test.field("operator").map(|operator| operator.kind()), test.field("left")) {
            (None, _) if test.is("parenthesized_expression") => tests.extend(test.first()),
            (None, _) if let Some(value) = guarded(x, test) => {
                let (guard, before) = (x.callee(test.field("function")), x.value(value));
                let result = x.add(Expr::Call { callee: guard, args: [].into() });
                let proven = x.member_of(result, GUARDS);
                let narrowed = x.add(Expr::Either(proven, before));
                x.bind(value, Pattern::new(narrowed, Bind::Narrowed, condition.end_byte()));
            }
            (Some("&&"), _) => tests.extend(test.parts()),
            (Some("instanceof"), Some(value)) if value.is("identifier") => {
                let narrowed = x.instance(test.field("right"));
                x.bind(value, Pattern::new(narrowed, Bind::Narrowed, condition.end_byte()));
            }
            _ => {}
        }
    }
}

/// The local in `isCart(value)`, if `test` is named as type guards are.
fn guarded<'t>(x: &mut Extractor<'t>, test: Node<'t>) -> Option<Node<'t>> {
    let name = test
        .field("function")
        .filter(|name| name.is("identifier") && x.text(*name).starts_with("is"));
    name.and(test.field("arguments").first())
        .filter(|&value| value.is("identifier") && x.is_local(x.text(value)))
}
