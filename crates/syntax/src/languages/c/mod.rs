//! C and C++: expressions, types and the preprocessor.

mod declarations;
mod declarators;
pub(crate) mod markers;

use super::kit::*;
use crate::facts::INCLUDES;

pub(crate) const READER: Reader =
    Reader { read, read_pattern, separator: "::", overloads: true, ..Reader::PLAIN };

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
            let member = Expr::Member { of, name: x.draft.intern(x.text(name)) };
            x.used(member, name)
        }
        "call_expression" => {
            let (function, args) = (node.field("function")?, node.field("arguments").parts());
            match function.field("name").filter(|_| function.is("template_function")) {
                Some(name) if x.text(name).ends_with("_cast") => {
                    x.cast(args.first().copied(), function.field("arguments").first())
                }
                _ => x.call(Some(function), args),
            }
        }
        "new_expression" => x.call(node.field("type"), node.field("arguments").parts()),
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
        "pointer_expression" | "parenthesized_expression" | "dependent_type" => {
            x.forward(node.last())
        }
        "type_descriptor" => x.forward(node.field("type")),
        "subscript_expression" => {
            x.visit(node.last());
            // An array or a pointer is typed as its element; only a class has a real index.
            let of = x.value(node.field("argument"));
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
        "null" => Some(Expr::Plain),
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
        "preproc_def" | "preproc_function_def" => {
            let is_guard = node.is("preproc_def") && node.field("value").is_none();
            // The preprocessor knows no scopes.
            (x.place.home, x.place.owner) = (ScopeId::FILE, None);
            if !is_guard {
                let kind =
                    if node.is("preproc_def") { SymbolKind::Constant } else { SymbolKind::Macro };
                let def = x.define(kind, node.field("name")?, node);
                x.sign(def, node, node.field("value").filter(|_| kind == SymbolKind::Macro));
            }
            DONE
        }
        "friend_declaration" if !node.has("function_definition") => DONE,
        _ => declarations::read(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "identifier" => x.bind(node, pattern),
        "structured_binding_declarator" => x.tuple_pattern(node.parts(), pattern),
        _ => x.pattern(declarators::inner(node), pattern),
    }
}

/// What a smart pointer holds. A plain pointer is already typed as its target.
fn pointee(x: &mut Extractor, pointer: ExprId) -> Expr {
    Expr::Unwrap { of: pointer, name: x.draft.intern("__pointee") }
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
    let path = Expr::Path { of, name: x.draft.intern(x.text(name)) };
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
