//! C#.

use super::kit::*;
use crate::facts::GLOBAL_USINGS;

pub(crate) const READER: Reader = Reader { read, read_pattern, overloads: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" | "predefined_type" => x.name(node),
        "generic_name" => x.generic(node.first(), node.last().parts()),
        "qualified_name" => {
            let of = x.ty(node.field("qualifier"));
            member(x, of, node.field("name")?)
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
        "invocation_expression" => x.call(node.field("function"), node.field("arguments").parts()),
        "object_creation_expression" => {
            let created = x.instance_called(node.field("type")?, node.field("arguments").parts());
            initializer(x, created, node.field("initializer"))
        }
        "implicit_object_creation_expression" => {
            x.visit(node.part("argument_list"));
            initializer(x, x.expected(), node.part("initializer_expression"))
        }
        "argument"
        | "attribute_argument"
        | "parenthesized_expression"
        | "arrow_expression_clause" => x.forward(node.last()),
        "postfix_unary_expression" | "nullable_type" | "ref_type" => x.forward(node.first()),
        "array_type" => x.applied("List", [node.field("type")]),
        "element_access_expression" => {
            x.index(node.field("expression"), node.field("subscript").parts())
        }
        "cast_expression" => x.cast(node.field("value"), node.field("type")),
        "as_expression" => x.cast(node.field("left"), node.field("right")),
        "await_expression" => x.await_value(node.first()),
        "binary_expression" if node.has("??") => x.union(node.parts()),
        "this" | "this_expression" => x.this(),
        "base" | "base_expression" => x.parent(),
        "string_literal" | "verbatim_string_literal" => x.literal("string", &[]),
        "integer_literal" => x.literal("int", &[]),
        "boolean_literal" => x.literal("bool", &[]),
        "null_literal" => Some(Expr::Plain),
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
        "declaration_expression" | "declaration_pattern" | "catch_declaration" => {
            x.declare_local(node.field("name"), written_type(node), None)
        }
        "foreach_statement" => x.for_each(
            node.field("left"),
            written_type(node),
            node.field("right"),
            node.field("body"),
        ),
        "lambda_expression" | "anonymous_method_expression" => Some(function(x, None, node)),
        "return_statement" => x.give_back(node.first()),
        _ => declaration(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "tuple_pattern" => x.tuple_pattern(node.parts(), pattern),
        _ => x.bind(node, pattern),
    }
}

fn member<'t>(x: &mut Extractor<'t>, of: ExprId, name: Node<'t>) -> Option<Expr> {
    let (name, args) = if name.is("generic_name") {
        (name.first()?, name.last().parts())
    } else {
        (name, Vec::new())
    };
    let member = Expr::Member { of, name: x.draft.intern(x.text(name)) };
    x.used_with_arguments(member, name, args)
}

/// `new Cart { Total = 1 }` sets the new object's members.
fn initializer<'t>(x: &mut Extractor<'t>, created: ExprId, list: Option<Node<'t>>) -> Option<Expr> {
    for item in list.parts() {
        if let Some(name) = item
            .field("left")
            .filter(|name| name.is("identifier") && item.is("assignment_expression"))
        {
            let member = x.member_of(created, x.text(name));
            x.record(member, EdgeKind::References, name);
            x.expecting(item.field("right"), member);
        } else {
            x.visit(item);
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

fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "compilation_unit" => {
            x.join_package("");
            x.visit_children(node)
        }
        "using_directive" => using(x, node),
        "namespace_declaration" | "file_scoped_namespace_declaration" => {
            let name = node.field("name")?;
            x.text(name).split('.').for_each(|part| x.open_package(part.trim()));
            node.named_children(&mut node.walk())
                .filter(|&part| part != name)
                .for_each(|part| x.visit(part));
            DONE
        }
        "class_declaration" | "record_declaration" => class(x, node, SymbolKind::Class),
        "struct_declaration" => class(x, node, SymbolKind::Struct),
        "interface_declaration" => class(x, node, SymbolKind::Interface),
        "enum_declaration" => class(x, node, SymbolKind::Enum),
        "enum_member_declaration" => {
            x.define(SymbolKind::Variant, node.field("name")?, node);
            DONE
        }
        "field_declaration" | "event_field_declaration" => {
            let variables = node.part("variable_declaration")?;
            for declarator in declarators(variables) {
                x.define_variable(SymbolKind::Field, declarator.field("name")?, node, |x| {
                    x.declared(variables.field("type"), initial(declarator))
                });
            }
            DONE
        }
        "property_declaration" | "event_declaration" | "indexer_declaration" => {
            let def = match node.field("name") {
                Some(name) => x.define(SymbolKind::Property, name, node),
                None => x.define_as(SymbolKind::Method, "this[]", node, node),
            };
            x.sign(def, node, node.field("accessors").or(node.field("value")));
            let mut signature = x.open_function(Some(def));
            parameters(x, &mut signature, node.field("parameters"));
            let value = x.instance(node.field("type"));
            x.local("value", Pattern::new(value, Bind::Annotated, 0));
            x.visit(node.field("accessors"));
            let getter = x.close_function(signature, value, node.field("value"));
            x.set_signature(def, getter)
        }
        "method_declaration"
        | "constructor_declaration"
        | "local_function_statement"
        | "delegate_declaration" => {
            let name = node.field("name")?;
            let def = match (node.kind(), x.place.class) {
                ("delegate_declaration", _) => x.define(SymbolKind::TypeAlias, name, node),
                ("local_function_statement", _) | (_, None) => {
                    x.define(SymbolKind::Function, name, node)
                }
                (_, Some(class)) => x.define_method(class, name, node),
            };
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        "operator_declaration" | "conversion_operator_declaration" => Some(function(x, None, node)),
        _ => None,
    }
}

fn using<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let written = node.last()?;
    let target = x.dotted(x.text(written));
    x.import(target, written);
    match node.field("name").filter(|&name| name != written) {
        Some(name) => x.alias(x.text(name), target),
        None if node.has("global") => x.alias(GLOBAL_USINGS, target),
        None => x.glob(target),
    }
    DONE
}

fn type_parameters<'t>(x: &mut Extractor<'t>, node: Node<'t>) {
    let clauses: Vec<Node> = node
        .parts()
        .into_iter()
        .filter(|part| part.is("type_parameter_constraints_clause"))
        .collect();
    for name in node
        .part("type_parameter_list")
        .parts()
        .into_iter()
        .filter_map(|parameter| parameter.field("name"))
    {
        let clause = clauses
            .iter()
            .find(|clause| clause.first().is_some_and(|bounded| x.text(bounded) == x.text(name)));
        x.type_parameter(
            name,
            clause.copied().parts().into_iter().filter_map(|bound| bound.field("type")).collect(),
        );
    }
}

fn class<'t>(x: &mut Extractor<'t>, node: Node<'t>, kind: SymbolKind) -> Option<Expr> {
    let def = x.define(kind, node.field("name")?, node);
    x.enter(def);
    type_parameters(x, node);
    for base in node.part("base_list").parts().into_iter().filter(|base| !base.is("argument_list"))
    {
        x.base(
            def,
            base.field("type").filter(|_| base.is("primary_constructor_base_type")).unwrap_or(base),
            EdgeKind::Inherits,
        );
    }
    x.open_implicit_members(def);
    for param in node.part("parameter_list").parts() {
        if let Some(name) = param.field("name") {
            x.define_variable(SymbolKind::Field, name, param, |x| x.instance(param.field("type")));
        }
    }
    x.visit_children(node.field("body"))
}

fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let mut signature = x.open_function(def);
    type_parameters(x, node);
    let list = node.field("parameters");
    parameters(x, &mut signature, list);
    let receiver = list.first().filter(|&first| x.text(first).starts_with("this ")).field("type");
    if let (Some(def), Some(receiver)) = (def, receiver) {
        extend(x, def, receiver);
        // It is called both with and without its first argument.
        signature = signature.without_first();
        signature.variadic = true;
    }
    x.visit(node.part("constructor_initializer"));
    let returns = x.instance(node.field("returns").or(node.field("type")));
    x.close_function(signature, returns, node.field("body").or(node.part("block")))
}

/// Makes the extension method `def` a member of the type `receiver`.
fn extend<'t>(x: &mut Extractor<'t>, def: DefId, receiver: Node<'t>) {
    let (inside, name) = (x.place, x.text(receiver).split(['<', '?']).next().unwrap_or_default());
    let extension = x.define_extension(name.rsplit('.').next().unwrap_or(name), receiver);
    x.def(extension).value = x.ty(receiver);
    x.open_members(extension);
    let (name, method) = (x.def(def).name, x.add(Expr::Def(def)));
    x.draft.bind(x.place.home, name, method);
    x.place = inside;
}

fn parameters<'t>(x: &mut Extractor<'t>, signature: &mut Signature, list: Option<Node<'t>>) {
    if list.is("implicit_parameter") {
        return x.parameter(signature, list, None, None);
    }
    for param in list.parts().into_iter().filter(|param| param.is("parameter")) {
        x.parameter(signature, param.field("name"), written_type(param), initial(param));
    }
    // The grammar writes a `params` parameter straight into the list.
    if let Some(name) = list.field("name") {
        x.declare_local(Some(name), list.field("type"), None);
        signature.variadic = true;
    }
}
