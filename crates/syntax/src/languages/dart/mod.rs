//! Dart. Imports are in the file's scope, and the library's own names in one inside it.

mod declarations;

use super::kit::*;
use crate::facts::NULL;
use declarations::{declaration, function};

pub(crate) const READER: Reader =
    Reader { read, read_pattern, infers_from_context: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" | "identifier_dollar_escaped" | "type_identifier" => x.name(node),
        "type" => match node.first()? {
            first if first.is("type_identifier") && x.text(first) == "dynamic" => DONE,
            first if first.is("type_identifier") => {
                let names =
                    node.parts().into_iter().filter(|part| part.is("type_identifier")).collect();
                x.qualified_type(names, node.part("type_arguments").parts())
            }
            other => x.forward(other),
        },
        "function_type" => {
            let params = node
                .part("parameter_type_list")
                .parts()
                .into_iter()
                .filter(|one| one.is("normal_parameter_type"));
            x.function_type(
                params.filter_map(|one| one.first().field("type").or(one.first())).collect(),
                node.part("type"),
            )
        }
        "void_type" => Some(Expr::Plain),
        "member_expression" | "null_aware_member_expression" | "cascade_member_expression" => {
            x.member(node.field("object"), node.field("property"))
        }
        "assignable_expression" if node.field("property").is_some() => {
            x.member(node.field("object"), node.field("property"))
        }
        "assignable_expression" if node.named_child_count() == 1 => x.forward(node.first()),
        "call_expression" => x.call(node.field("function"), node.field("arguments").parts()),
        "instantiation_expression" => {
            x.generic(node.field("function"), node.field("type_arguments").parts())
        }
        "new_expression" | "const_object_expression" | "constructor_invocation" => {
            construct(x, node)
        }
        "cascade" => {
            x.place.subject = x.value(node.first());
            node.parts().into_iter().skip(1).for_each(|section| x.visit(section));
            Some(Expr::Value(x.place.subject))
        }
        "cascade_selector" | "cascade_call_expression" if node.field("function").is_none() => {
            let name =
                node.field("property").or(node.part("identifier").filter(|_| !node.has("[")))?;
            let member = x.member_of(x.place.subject, x.text(name));
            let is_call = node.is("cascade_call_expression");
            x.record(member, if is_call { EdgeKind::Calls } else { EdgeKind::References }, name);
            if is_call {
                x.call_with(member, node.field("arguments").parts())
            } else {
                Some(Expr::Value(member))
            }
        }
        "named_argument" => {
            // Parameters are known by position only, so nothing is expected of it.
            x.visit(node.last());
            DONE
        }
        "parenthesized_expression"
        | "null_assertion_expression"
        | "function_body"
        | "function_expression_body" => x.forward(node.last()),
        "unary_expression" if node.has("await_expression") => x.await_value(node.first().last()),
        "index_expression" | "null_aware_index_expression" => {
            x.index(node.field("object"), node.fields("index"))
        }
        "type_cast_expression" => x.cast(node.first(), node.last().last()),
        "if_null_expression" => x.union(node.parts()),
        "conditional_expression" => {
            let (outer, condition) = (x.place, node.first()?);
            x.visit(condition);
            let otherwise = x.value(node.field("alternative"));
            x.open_branch();
            narrow(x, condition, false);
            let then = x.value(node.field("consequence"));
            x.place = outer;
            Some(Expr::Union([then, otherwise].into()))
        }
        "logical_and_expression" => {
            x.open_branch();
            narrow(x, node.first()?, false);
            x.visit_children(node)
        }
        "if_statement" => conditional(x, node),
        "assignment_expression" => {
            let (target, value) = (node.field("left")?, x.value(node.field("right")));
            x.visit(target);
            if target.named_child_count() == 1 && target.first().is("identifier") {
                x.bind(target.first()?, Pattern::new(value, Bind::Assigned, node.end_byte()));
            }
            Some(Expr::Value(value))
        }
        "this" => x.this(),
        "super" => x.parent(),
        "null_literal" => x.literal(NULL, &[]),
        "string_literal" => x.visit_children(node).and(x.literal("String", &[])),
        "list_literal" => match node.part("type_arguments") {
            Some(types) => {
                node.parts().into_iter().skip(1).for_each(|item| x.visit(item));
                let list = x.applied("List", [types.first()])?;
                Some(Expr::Instance(x.add(list)))
            }
            None => x.collection("List", node),
        },
        "for_statement" | "for_element" if node.has("in") => x.for_each(
            node.field("name").or(node.first()),
            node.part("type"),
            node.field("value"),
            node.field("body"),
        ),
        "block"
        | "for_statement"
        | "for_element"
        | "switch_statement_case"
        | "switch_expression_case"
        | "if_element" => x.block(node),
        "try_statement" => {
            let mut caught = None;
            x.open_block();
            for part in node.parts() {
                match part.kind() {
                    "type" => caught = Some(part),
                    "catch_clause" => {
                        let value = x.instance(caught.take());
                        x.pattern(
                            part.field("exception"),
                            Pattern::new(value, Bind::Local, part.start_byte()),
                        );
                    }
                    _ => {
                        x.ty(caught.take());
                        x.visit(part);
                    }
                }
            }
            DONE
        }
        "initialized_variable_declaration" => {
            for variable in [node]
                .into_iter()
                .chain(node.parts().into_iter().filter(|part| part.is("initialized_identifier")))
            {
                x.declare_local(variable.field("name"), node.part("type"), variable.field("value"));
            }
            DONE
        }
        "variable_pattern" => x.declare_local(node.field("name"), node.part("type"), None),
        "function_expression" => Some(function(x, None, node, node.field("body"))),
        "return_statement" => x.give_back(node.first()),
        "annotation" => {
            x.note_attribute(node);
            None
        }
        "label" | "library_name" | "part_of_directive" => DONE,
        _ => declaration(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    if node.is("identifier") { x.bind(node, pattern) } else { None }
}

/// `new Type.name(…)`, where the grammar may have taken `Type.name` for a type.
fn construct<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (ty, args) = (node.field("type")?, node.field("arguments").parts());
    let Some(name) = node.field("constructor") else { return x.call(Some(ty), args) };
    let (of, types) = (x.ty(ty), x.types(node.part("type_arguments").parts()));
    let class = x.add(Expr::Index { of, args: types });
    let constructor = x.member_of(class, x.text(name));
    x.record(constructor, EdgeKind::Calls, name);
    x.call_with(constructor, args)
}

/// After `value is Type`, or where `value is! Type` has left, the value is of that type.
fn narrow<'t>(x: &mut Extractor<'t>, mut condition: Node<'t>, is_negated: bool) -> Option<()> {
    if condition.is(if is_negated { "logical_or_expression" } else { "logical_and_expression" }) {
        condition = condition.first()?;
    }
    let (value, test) =
        (condition.first().filter(|value| value.is("identifier"))?, condition.part("type_test")?);
    if x.text(test.first()?).contains('!') == is_negated {
        let narrowed = x.instance(test.last());
        x.bind(value, Pattern::new(narrowed, Bind::Narrowed, condition.end_byte()));
    }
    Some(())
}

fn conditional<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (outer, condition, then) = (x.place, node.field("condition")?, node.field("consequence")?);
    x.open_block();
    narrow(x, condition, false);
    node.parts()
        .into_iter()
        .take_while(|&part| part != then)
        .chain([then])
        .for_each(|part| x.visit(part));
    x.place = outer;
    if x.leaves(if then.is("block") { then.last() } else { Some(then) }) {
        narrow(x, condition, true);
    }
    x.forward(node.field("alternative")).or(DONE)
}
