//! C#: expressions, types and patterns.

mod declarations;

use super::kit::*;
use crate::facts::{NEW, NULL, with_arity};

pub(crate) const READER: Reader = Reader {
    read,
    read_pattern,
    prepare: super::preprocessor::prepare,
    overloads: true,
    infers_from_context: true,
    ..Reader::PLAIN
};

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" => x.name(node),
        "predefined_type" => Some(x.builtin(standard_name(x.text(node)), &[])),
        "generic_name" => generic_name(x, node),
        "qualified_name" => {
            let of = x.ty(node.field("qualifier"));
            member(x, of, node.field("name")?)
        }
        "alias_qualified_name" => {
            let top = x.dotted("");
            member(x, top, node.field("name")?)
        }
        "member_access_expression" => {
            let of = x.value(node.field("expression"));
            member(x, of, node.field("name")?)
        }
        // In `a?.b()`, the grammar puts `.b` deep inside the right side, so `a` is handed down.
        "conditional_access_expression" => {
            x.place.subject = x.value(node.field("condition"));
            x.forward(node.last())
        }
        "member_binding_expression" => member(x, x.place.subject, node.field("name")?),
        "invocation_expression" if x.text(node.field("function")?) == "nameof" => {
            x.visit_children(node.field("arguments")).and(x.literal("String", &[]))
        }
        "invocation_expression" => x.call(node.field("function"), node.field("arguments").parts()),
        "object_creation_expression" => {
            let ty = x.type_as(node.field("type")?, EdgeKind::Calls);
            let created = x.add(Expr::Instance(ty));
            construct(x, created, node.field("arguments"), node.field("initializer"))
        }
        "implicit_object_creation_expression" => {
            let ty = x.member_of(x.expected(), NEW);
            x.record(ty, EdgeKind::Calls, node.child(0)?);
            construct(
                x,
                x.expected(),
                node.part("argument_list"),
                node.part("initializer_expression"),
            )
        }
        "argument" => x.argument(node.field("name"), node.last()),
        "attribute_argument"
        | "parenthesized_expression"
        | "arrow_expression_clause"
        | "checked_expression"
        | "ref_expression" => x.forward(node.last()),
        "postfix_unary_expression" | "nullable_type" | "ref_type" | "scoped_type" => {
            x.forward(node.first())
        }
        "tuple_element" => x.forward(node.field("type")),
        "tuple_type" => Some(Expr::Tuple(x.types(node.parts()))),
        "tuple_expression" => Some(Expr::Tuple(x.values(node.parts()))),
        "array_type" => {
            x.visit(node.field("rank"));
            x.applied("Array`1", [node.field("type")])
        }
        "array_creation_expression" => {
            x.cast(node.part("initializer_expression"), node.field("type"))
        }
        "implicit_array_creation_expression" => x.collection("Array`1", node.last()?),
        "collection_expression" => {
            let item = x.add(Expr::Item(x.expected()));
            node.parts()
                .into_iter()
                .for_each(|element| _ = x.expecting(element.first().first(), item));
            x.literal("__Collection`1", &[])
        }
        "element_access_expression" => {
            x.index(node.field("expression"), node.field("subscript").parts())
        }
        "cast_expression" => x.cast(node.field("value"), node.field("type")),
        "as_expression" => x.cast(node.field("left"), node.field("right")),
        "default_expression" => x.cast(None, Some(node.field("type")?)),
        "typeof_expression" => {
            x.ty(node.field("type"));
            x.literal("Type", &[])
        }
        "with_expression" => Some(Expr::Value(*x.values(node.parts()).first()?)),
        "await_expression" => x.await_value(node.first()),
        "binary_expression" => operator(x, node),
        "conditional_expression" => {
            x.visit(node.field("condition"));
            x.union(node.field("consequence").into_iter().chain(node.field("alternative")))
        }
        "assignment_expression" => {
            let target = x.value(node.field("left"));
            x.expecting(node.field("right"), target);
            Some(Expr::Value(target))
        }
        "this" | "this_expression" => x.this(),
        "base" | "base_expression" => x.parent(),
        "interpolated_string_expression" => x.visit_children(node).and(x.literal("String", &[])),
        "string_literal" | "verbatim_string_literal" | "raw_string_literal" => {
            x.literal("String", &[])
        }
        "character_literal" => x.literal("Char", &[]),
        "boolean_literal" => x.literal("Boolean", &[]),
        "null_literal" => x.literal(NULL, &[]),
        "integer_literal" if x.text(node).ends_with(['l', 'L']) => x.literal("Int64", &[]),
        "integer_literal" => x.literal("__Integer", &[]),
        "real_literal" if x.text(node).ends_with(|c: char| c.is_ascii_digit()) => {
            x.literal("Double", &[])
        }
        "block"
        | "for_statement"
        | "using_statement"
        | "catch_clause"
        | "switch_section"
        | "switch_expression_arm" => x.block(node),
        "variable_declaration" => {
            for declarator in declarators(node) {
                x.declare_local(declarator.first(), written_type(node), initial(declarator));
            }
            DONE
        }
        "declaration_expression" if written_type(node).is_none() => {
            let name = node.field("name").or(node.last());
            let value = if name.is("identifier") { x.expected() } else { ExprId::UNKNOWN };
            x.pattern(name, Pattern::new(value, Bind::Local, node.end_byte()))
        }
        "declaration_expression"
        | "declaration_pattern"
        | "catch_declaration"
        | "recursive_pattern" => {
            x.visit(node.part("property_pattern_clause"));
            let value = x.instance(written_type(node));
            x.pattern(node.field("name"), Pattern::new(value, Bind::Annotated, node.end_byte()));
            Some(Expr::Value(value))
        }
        "from_clause" => {
            let item = x.item(node.last());
            x.pattern(node.field("name"), Pattern::new(item, Bind::Local, node.end_byte()))
        }
        "foreach_statement" => x.for_each(
            node.field("left"),
            written_type(node),
            node.field("right"),
            node.field("body"),
        ),
        "lambda_expression" | "anonymous_method_expression" => {
            Some(declarations::function(x, None, node))
        }
        "return_statement" => x.give_back(node.first()),
        _ => declarations::read(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "tuple_pattern" | "parenthesized_variable_designation" => {
            x.tuple_pattern(node.parts(), pattern)
        }
        _ => x.bind(node, pattern),
    }
}

fn standard_name(keyword: &str) -> &str {
    match keyword {
        "string" => "String",
        "object" => "Object",
        "bool" => "Boolean",
        "byte" => "Byte",
        "char" => "Char",
        "short" => "Int16",
        "ushort" => "UInt16",
        "int" => "Int32",
        "uint" => "UInt32",
        "long" => "Int64",
        "ulong" => "UInt64",
        "float" => "Single",
        "double" => "Double",
        "decimal" => "Decimal",
        other => other,
    }
}

/// The number of type arguments in `<A, B>` or in `<,>`.
fn arity(arguments: Option<Node>) -> usize {
    arguments
        .map_or(0, |list| 1 + list.children(&mut list.walk()).filter(|part| part.is(",")).count())
}

fn generic_name<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (name, mut args) = (node.first()?, node.last().parts());
    match x.text(name) {
        "Func" if x.place.in_type => {
            let returns = args.pop();
            x.function_type(args, returns)
        }
        "Action" if x.place.in_type => {
            let mut signature = Signature::default();
            args.into_iter().for_each(|arg| signature.push(x.instance(arg), false));
            let void = x.builtin("void", &[]);
            let void = x.add(void);
            Some(x.close_function(signature, void, None))
        }
        written => {
            let generic = x.lookup(&with_arity(written, arity(node.last())));
            x.used_with_arguments(generic, name, args)
        }
    }
}

fn member<'t>(x: &mut Extractor<'t>, of: ExprId, name: Node<'t>) -> Option<Expr> {
    let (name, args) =
        if name.is("generic_name") { (name.first()?, name.last()) } else { (name, None) };
    let member = Expr::Member { of, name: x.draft.intern(&with_arity(x.text(name), arity(args))) };
    x.used_with_arguments(member, name, args.parts())
}

fn operator<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let is_text = |side: Node| side.kind().contains("string");
    match node.field("operator")?.kind() {
        "??" => x.union(node.parts()),
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => {
            x.visit_children(node).and(x.literal("Boolean", &[]))
        }
        "+" if node.parts().into_iter().any(is_text) => {
            x.visit_children(node).and(x.literal("String", &[]))
        }
        _ => None,
    }
}

/// Reads the arguments of `new`, and the members that `{ Total = 1 }` sets.
fn construct<'t>(
    x: &mut Extractor<'t>,
    created: ExprId,
    arguments: Option<Node<'t>>,
    list: Option<Node<'t>>,
) -> Option<Expr> {
    let constructor = Expr::Member { of: created, name: x.draft.intern(declarations::CONSTRUCTOR) };
    let constructor = x.add(constructor);
    x.call_with(constructor, arguments.parts());
    for item in list.parts() {
        if let Some(name) = item
            .field("left")
            .filter(|name| name.is("identifier") && item.is("assignment_expression"))
        {
            let member = x.member_of(created, x.text(name));
            x.record(member, EdgeKind::References, name);
            x.expecting(item.field("right"), member);
        } else {
            let expected = x.add(Expr::Item(created));
            x.expecting(item, expected);
        }
    }
    Some(Expr::Value(created))
}

fn written_type(node: Node) -> Option<Node> {
    node.field("type").filter(|ty| !ty.is("implicit_type"))
}

fn declarators(declaration: Node) -> impl Iterator<Item = Node> {
    declaration.parts().into_iter().filter(|part| part.is("variable_declarator"))
}

fn initial(node: Node) -> Option<Node> {
    node.last().filter(|_| node.has("="))
}
