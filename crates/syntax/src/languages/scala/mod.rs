//! Scala: expressions, types and patterns.

mod declarations;

use super::kit::*;
use crate::facts::{IMPLIED, NULL};

pub(crate) const READER: Reader =
    Reader { read, read_pattern, overloads: true, indented: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" if x.text(node) == "this" => x.this(),
        "identifier" if x.text(node) == "super" => x.parent(),
        "identifier" | "type_identifier" | "operator_identifier" => x.name(node),
        "field_expression" => x.member(node.field("value"), node.field("field")),
        "stable_identifier" | "stable_type_identifier" => x.member(node.first(), node.last()),
        "generic_type" => x.generic(node.field("type"), node.field("type_arguments").parts()),
        "generic_function"
            if node
                .field("function")
                .field("field")
                .is_some_and(|name| x.text(name) == "asInstanceOf") =>
        {
            x.cast(node.field("function").field("value"), node.field("type_arguments").first())
        }
        "generic_function" => {
            x.generic(node.field("function"), node.field("type_arguments").parts())
        }
        "call_expression" => call(x, node),
        "infix_expression" => {
            let (name, right) = (node.field("operator")?, node.field("right")?);
            // Most signs are the operators of numbers.
            let written = if name.is("identifier") {
                x.text(name).to_owned()
            } else {
                format!("{IMPLIED}{}", x.text(name))
            };
            let (receiver, argument) = if written.ends_with(':') {
                (right, node.field("left")?)
            } else {
                (node.field("left")?, right)
            };
            let callee = Expr::Member { of: x.value(receiver), name: x.draft.intern(&written) };
            let callee = x.add(callee);
            x.record(callee, EdgeKind::Calls, name);
            x.call_with(
                callee,
                if argument.is("tuple_expression") { argument.parts() } else { vec![argument] },
            )
        }
        "instance_expression" => instance(x, node),
        "assignment_expression"
            if x.expected() != ExprId::UNKNOWN && node.field("left").is("identifier") =>
        {
            x.argument(node.field("left"), node.field("right"))
        }
        "parenthesized_expression" | "lazy_parameter_type" => x.forward(node.first()),
        "singleton_type" => {
            x.place.in_type = false;
            Some(Expr::Value(x.value(node.first())))
        }
        "annotated_type" => x.forward(node.first()),
        "tuple_type" if node.named_child_count() == 1 => x.forward(node.first()),
        "compound_type" | "infix_type" => {
            x.union(node.parts().into_iter().filter(|part| !part.is("operator_identifier")))
        }
        "function_type" => {
            x.function_type(node.field("parameter_types").parts(), node.field("return_type"))
        }
        "tuple_type" => Some(Expr::Tuple(x.types(node.parts()))),
        "tuple_expression" => Some(Expr::Tuple(x.values(node.parts()))),
        "ascription_expression" if node.field("type").is("repeated_parameter_type") => {
            x.visit_children(node)
        }
        "ascription_expression" => x.cast(node.first(), node.field("type")),
        "string" => x.literal("String", &[]),
        "interpolated_string_expression" => {
            x.visit_children(node.last()).and(x.literal("String", &[]))
        }
        "integer_literal" => x.literal("Int", &[]),
        "boolean_literal" => x.literal("Boolean", &[]),
        "null_literal" => x.literal(NULL, &[]),
        "wildcard" if !x.place.in_type => Some(Expr::Value(x.place.subject)),
        "block" | "indented_block" => {
            x.open_block();
            statements(x, node.named_children(&mut node.walk()).collect())
        }
        "if_expression" => {
            x.visit(node.field("condition"));
            x.union(node.field("consequence").into_iter().chain(node.field("alternative")))
        }
        "match_expression" => {
            x.place.subject = x.value(node.field("value"));
            x.union(node.field("body").parts())
        }
        "case_block" | "indented_cases" => {
            let mut signature = x.open_function(None);
            (signature.variadic, x.place.subject) = (true, x.passed_parameter(0));
            x.visit_children(node);
            Some(x.close_function(signature, ExprId::UNKNOWN, None))
        }
        "case_clause" => {
            x.open_block();
            x.pattern(node.field("pattern"), Pattern::new(x.place.subject, Bind::Local, 0));
            x.place.subject = ExprId::UNKNOWN;
            x.visit(node.part("guard"));
            statements(x, node.fields("body"))
        }
        "for_expression" => x.block(node),
        "enumerator" if node.named_child_count() > 1 => {
            let value = if node.has("<-") { x.item(node.last()) } else { x.value(node.last()) };
            x.pattern(node.first(), Pattern::new(value, Bind::Local, node.end_byte()))
        }
        "lambda_expression" | "colon_argument" => {
            let mut signature = x.open_function(None);
            let params = node.field("parameters").or(node.field("lambda_start"));
            for param in
                if params.is("bindings") { params.parts() } else { params.into_iter().collect() }
            {
                x.parameter(
                    &mut signature,
                    param.field("name").or(Some(param)),
                    param.field("type"),
                    None,
                );
            }
            signature.variadic = params.is_none();
            Some(x.close_function(signature, ExprId::UNKNOWN, node.last()))
        }
        "return_expression" => x.give_back(node.first()),
        _ => declarations::read(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "identifier"
            if !x.text(node).starts_with(char::is_uppercase) || pattern.bind != Bind::Local =>
        {
            x.bind(node, pattern)
        }
        "identifier" | "stable_identifier" => {
            x.visit(node);
            DONE
        }
        "typed_pattern" => {
            let value = x.instance(node.field("type"));
            x.pattern(node.field("pattern"), pattern.of(value))
        }
        "tuple_pattern" => x.tuple_pattern(node.parts(), pattern),
        "capture_pattern" => {
            let value =
                node.field("pattern").field("type").map_or(pattern.value, |ty| x.instance(ty));
            x.pattern(node.field("pattern"), pattern);
            x.bind(node.field("name")?, pattern.of(value))
        }
        "case_class_pattern" => {
            let class = x.ty(node.field("type"));
            for (position, part) in node.fields("pattern").into_iter().enumerate() {
                let field = x.draft.intern(&format!("_{}", position + 1));
                let value =
                    x.add(Expr::Destructure { value: pattern.value, pattern: class, field });
                x.pattern(part, pattern.of(value));
            }
            DONE
        }
        _ => None,
    }
}

/// The last one is the value.
fn statements<'t>(x: &mut Extractor<'t>, all: Vec<Node<'t>>) -> Option<Expr> {
    let last =
        all.iter().rposition(|statement| !statement.is_extra() && !statement.is("end_marker"));
    for (position, statement) in all.into_iter().enumerate() {
        if Some(position) == last {
            x.forward(statement);
        } else {
            x.visit(statement);
        }
    }
    DONE
}

fn call<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (function, list) = (node.field("function")?, node.field("arguments")?);
    if list.has("using") {
        let callee = x.callee(function);
        x.visit_children(list);
        return Some(Expr::Value(callee));
    }
    let named =
        function.field("function").filter(|_| function.is("generic_function")).unwrap_or(function);
    let (name, args) = (
        named.field("field").unwrap_or(named),
        if list.is("arguments") { list.parts() } else { vec![list] },
    );
    let callee = if name.is("identifier") && x.text(name).starts_with(char::is_uppercase) {
        // The resolver finds the object's `apply`, or else the class of that name.
        let made = Expr::Member {
            of: x.value(function),
            name: x.draft.intern(&format!("{IMPLIED}{}", x.text(name))),
        };
        let made = x.add(made);
        x.record(made, EdgeKind::Calls, name);
        made
    } else {
        x.callee(function)
    };
    // `_` stands for the parameter of the lambda that it makes of its argument.
    let first = x.add(Expr::Argument { callee, call: ExprId::UNKNOWN, index: 0 });
    x.place.subject = if args.len() == 1 {
        x.add(Expr::Parameter { function: first, index: 0 })
    } else {
        ExprId::UNKNOWN
    };
    x.call_with(callee, args)
}

fn instance<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let ty = node.first().filter(|ty| !ty.is("template_body"));
    let made = x.type_as(ty, EdgeKind::Calls);
    node.fields("arguments").into_iter().for_each(|list| x.visit(list));
    if let Some(body) = node.part("template_body") {
        let def = x.anonymous_class(body);
        ty.into_iter().for_each(|ty| x.base(def, ty, EdgeKind::Inherits));
        x.open_implicit_members(def);
        x.visit_children(body);
    }
    Some(Expr::Instance(made))
}
