//! C and C++: expressions, types and the preprocessor.

mod declarations;
mod declarators;
mod macros;
mod markers;
#[cfg(feature = "objective-c")]
pub(crate) mod objective_c;

use super::kit::*;
use crate::facts::{IMPLIED, INCLUDES, NULL, POINTEE};

pub(crate) const READER: Reader = Reader {
    read,
    read_pattern,
    prepare: markers::prepare,
    separator: "::",
    overloads: true,
    ..Reader::PLAIN
};

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "translation_unit" => {
            x.join_package("");
            x.visit_children(node)
        }
        "identifier" | "type_identifier" | "namespace_identifier" => x.name(node),
        "qualified_identifier" | "nested_namespace_specifier" => qualified(x, node),
        "field_expression" => {
            let field = node.field("field")?;
            let (mut of, name) =
                (x.value(node.field("argument")), field.field("name").unwrap_or(field));
            if node.has("->") {
                let pointee = pointee(x, of);
                of = x.add(pointee);
            }
            let member = Expr::Member { of, name: x.draft.intern(&name_of(x, name)) };
            x.used(member, name)
        }
        // Qt's name a method of the argument before them.
        "call_expression"
            if matches!(x.text(node.field("function")?), "SIGNAL" | "SLOT")
                && !node.prev_named_sibling().is("this") =>
        {
            DONE
        }
        // The grammar has no rule for `a.operator+(b)`.
        "call_expression" if let Some(name) = node.part("ERROR").part("operator_name") => {
            let mut of = x.value(node.field("function"));
            if node.part("ERROR").has("->") {
                let pointee = pointee(x, of);
                of = x.add(pointee);
            }
            let callee = Expr::Member { of, name: x.draft.intern(&name_of(x, name)) };
            let callee = x.add(callee);
            x.record(callee, EdgeKind::Calls, name);
            x.call_with(callee, node.field("arguments").parts())
        }
        "call_expression" => {
            let (function, args) = (node.field("function")?, node.field("arguments").parts());
            // `(*pointer)(…)` calls what `pointer(…)` does.
            let pointer = function
                .first()
                .filter(|inner| function.is("parenthesized_expression") && inner.has("*"));
            let function = pointer.field("argument").unwrap_or(function);
            match function.field("name").filter(|_| function.is("template_function")) {
                Some(name) if x.text(name).ends_with("_cast") => {
                    x.cast(args.first().copied(), function.field("arguments").first())
                }
                _ if function.is("identifier")
                    && pointer.is_none()
                    && is_cpp(x)
                    && x.is_local(x.text(function)) =>
                {
                    let object = x.value(function);
                    let operator = operator(x, object, "()", function, args)?;
                    let (operator, pointer) =
                        (x.add(operator), x.add(Expr::Call { callee: object, args: [].into() }));
                    Some(Expr::Either(operator, pointer))
                }
                _ => x.call(Some(function), args),
            }
        }
        "new_expression" => {
            let created = x.call(node.field("type"), node.field("arguments").parts())?;
            Some(Expr::Pointer(x.add(created)))
        }
        "binary_expression" | "assignment_expression"
            if is_cpp(x) && !node.has("=") && !node.has("&&") && !node.has("||") =>
        {
            let (left, sign) = (node.field("left")?, node.field("operator")?);
            // A number has no operators of the project's.
            (!left.kind().ends_with("_literal")).then_some(())?;
            let left = x.value(left);
            operator(x, left, x.text(sign), sign, node.field("right").into_iter().collect())
        }
        "template_function" | "template_type" => {
            x.generic(node.field("name"), node.field("arguments").parts())
        }
        "cast_expression" | "compound_literal_expression" => {
            x.cast(node.field("value"), node.field("type"))
        }
        "pointer_expression" if node.has("*") => {
            let of = x.value(node.last());
            Some(pointee(x, of))
        }
        "pointer_expression" => Some(Expr::Pointer(x.value(node.last()))),
        "parenthesized_expression" | "dependent_type" => x.forward(node.last()),
        "type_descriptor" if node.has("abstract_pointer_declarator") && is_cpp(x) => {
            let target = x.instance(node.field("type"));
            Some(Expr::TypeOf(x.add(Expr::Pointer(target))))
        }
        "type_descriptor" => x.forward(node.field("type")),
        "subscript_expression" => {
            // A C array or pointer is typed as its element; only a class has a real index.
            let of = x.value(node.field("argument"));
            match node.field("indices") {
                Some(indices) => _ = operator(x, of, "[]", indices, indices.parts()),
                None => x.visit(node.last()),
            }
            let item = x.add(Expr::Index { of, args: [].into() });
            Some(Expr::Either(item, of))
        }
        "conditional_expression" => {
            x.visit(node.field("condition"));
            x.union(node.field("consequence").into_iter().chain(node.field("alternative")))
        }
        "this" => x.this(),
        "primitive_type" | "sized_type_specifier" => Some(x.builtin(x.text(node), &[])),
        "number_literal" => {
            x.literal(if x.text(node).contains('.') { "double" } else { "int" }, &[])
        }
        "string_literal" | "char_literal" => x.literal("char", &[]),
        "true" | "false" => x.literal("bool", &[]),
        "null" => x.literal(NULL, &[]),
        "compound_statement" | "for_statement" | "while_statement" | "switch_statement" => {
            x.block(node)
        }
        // A long `else if` chain is not nested, unless its conditions declare something.
        "if_statement"
            if node.field("condition").has("init_statement")
                || node.field("condition").has("declaration") =>
        {
            x.block(node)
        }
        "for_range_loop" => x.for_each(
            node.field("declarator"),
            declarators::written_type(node),
            node.field("right"),
            node.field("body"),
        ),
        "catch_clause" => {
            x.open_block();
            declarators::parameters(x, &mut Signature::default(), node.field("parameters"));
            x.visit(node.field("body"));
            DONE
        }
        "lambda_expression" => {
            let mut signature = x.open_function(None);
            declarators::parameters(
                x,
                &mut signature,
                node.field("declarator").field("parameters"),
            );
            Some(x.close_function(signature, ExprId::UNKNOWN, node.field("body")))
        }
        "return_statement" => x.give_back(node.first()),
        "preproc_include" => {
            let header = x.import_module(x.text(node.field("path")?).trim_matches('"'), node);
            x.alias_in(ScopeId::FILE, INCLUDES, header);
            DONE
        }
        "preproc_def" | "preproc_function_def" => macros::define(x, node),
        "friend_declaration" if !node.has("function_definition") => DONE,
        _ => declarations::read(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "identifier" => x.bind(node, pattern),
        "pointer_declarator" | "array_declarator" if is_cpp(x) => {
            let pointer = x.add(Expr::Pointer(pattern.value));
            x.pattern(declarators::inner(node), pattern.of(pointer))
        }
        "structured_binding_declarator" => x.tuple_pattern(node.parts(), pattern),
        _ => x.pattern(declarators::inner(node), pattern),
    }
}

/// A header may be either, and is read as C++.
fn is_cpp(x: &Extractor) -> bool {
    !x.path.ends_with(".c") && !x.path.ends_with(".m")
}

/// An operator's name has no spaces, however it is written.
fn name_of<'t>(x: &Extractor<'t>, name: Node) -> std::borrow::Cow<'t, str> {
    let written = x.text(name);
    if name.is("operator_name") && written.contains(' ') {
        written.replace(' ', "").into()
    } else {
        written.into()
    }
}

/// A use of the operator `sign`, which is a call if `operand` is of a class that has it.
fn operator<'t>(
    x: &mut Extractor<'t>,
    operand: ExprId,
    sign: &str,
    at: Node,
    args: Vec<Node<'t>>,
) -> Option<Expr> {
    let callee =
        Expr::Member { of: operand, name: x.draft.intern(&format!("{IMPLIED}operator{sign}")) };
    let callee = x.add(callee);
    x.record(callee, EdgeKind::Calls, at);
    x.call_with(callee, args)
}

/// What a pointer, plain or smart, points to.
fn pointee(x: &mut Extractor, pointer: ExprId) -> Expr {
    Expr::Unwrap { of: pointer, name: x.draft.intern(POINTEE) }
}

/// The parts of `a::b::c`, which the grammar nests to the right.
fn segments(node: Node) -> Vec<Node> {
    let is_qualified =
        |node: &Node| node.is("qualified_identifier") || node.is("nested_namespace_specifier");
    let mut parts = vec![node];
    while let Some(rest) = parts.pop_if(|last| is_qualified(last)) {
        parts.extend(rest.parts());
    }
    parts
}

fn qualified<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let mut parts = segments(node);
    let last = parts.pop()?;
    let of = owner_path(x, &parts);
    let name = last.field("name").unwrap_or(last);
    let path = Expr::Path { of, name: x.draft.intern(&name_of(x, name)) };
    x.used_with_arguments(path, name, last.field("arguments").parts())
}

/// The namespace or type that `parts` lead to; the global namespace if there are none.
fn owner_path<'t>(x: &mut Extractor<'t>, parts: &[Node<'t>]) -> ExprId {
    let Some((&first, rest)) = parts.split_first() else {
        let global = x.draft.intern("");
        return x.add(Expr::Package(global));
    };
    let first = x.ty(first);
    rest.iter().fold(first, |of, &part| {
        let name = x.draft.intern(x.text(part.field("name").unwrap_or(part)));
        let path = x.add(Expr::Path { of, name });
        x.record(path, EdgeKind::References, part);
        path
    })
}
