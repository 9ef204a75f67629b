//! Java.

use super::kit::*;

pub(crate) const READER: Reader = Reader { read, overloads: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier"
        | "type_identifier"
        | "integral_type"
        | "floating_point_type"
        | "boolean_type" => x.name(node),
        "field_access" => x.member(node.field("object"), node.field("field")),
        "scoped_type_identifier" | "scoped_identifier" => x.path(node.first(), node.last()),
        "method_reference" => x.member(node.first(), node.last().filter(|_| !node.has("new"))),
        "method_invocation" => {
            x.types(node.field("type_arguments").parts());
            let callee = x.method(node.field("object"), node.field("name")?);
            x.call_with(callee, node.field("arguments").parts())
        }
        "object_creation_expression" => {
            let created = x.call(node.field("type"), node.field("arguments").parts());
            anonymous_class(x, node.part("class_body"), node.field("type"));
            created
        }
        "generic_type" => x.generic(node.first(), node.last().parts()),
        "array_type" => x.applied("Array", [node.field("element")]),
        "array_access" => x.index(node.field("array"), node.field("index").into_iter().collect()),
        "cast_expression" => x.cast(node.field("value"), node.field("type")),
        "annotated_type" => {
            let mut parts = node.parts();
            let ty = parts.pop();
            parts.into_iter().for_each(|annotation| x.visit(annotation));
            x.forward(ty)
        }
        "parenthesized_expression" | "wildcard" => x.forward(node.last()),
        "catch_type" => x.union(node.parts()),
        "ternary_expression" => {
            x.visit(node.field("condition"));
            x.union(node.field("consequence").into_iter().chain(node.field("alternative")))
        }
        "this" => x.this(),
        "super" => x.parent(),
        "string_literal" => x.literal("String", &[]),
        "character_literal" => x.literal("char", &[]),
        "class_literal" => x.visit_children(node).and(x.literal("Class", &[])),
        "array_creation_expression" => {
            x.values(node.parts().split_off(1));
            let array = x.applied("Array", [node.field("type")])?;
            Some(Expr::Instance(x.add(array)))
        }
        "binary_expression" if node.has("+") && node.has("string_literal") => {
            x.visit_children(node).and(x.literal("String", &[]))
        }
        "decimal_integer_literal" if x.text(node).ends_with(['l', 'L']) => x.literal("long", &[]),
        "decimal_integer_literal" | "hex_integer_literal" => x.literal("int", &[]),
        "true" | "false" => x.literal("boolean", &[]),
        "null_literal" => x.literal(crate::facts::NULL, &[]),
        "void_type" => Some(Expr::Plain),
        "annotation" | "marker_annotation" => {
            let annotation = x.instance(node.field("name"));
            for key in
                node.field("arguments").parts().into_iter().filter_map(|pair| pair.field("key"))
            {
                x.member_of(annotation, x.text(key));
            }
            x.visit(node.field("arguments"));
            DONE
        }
        "element_value_pair" => x.forward(node.field("value")),
        "block"
        | "constructor_body"
        | "for_statement"
        | "catch_clause"
        | "try_with_resources_statement"
        | "switch_block" => x.block(node),
        // The variable of an `instanceof` pattern outlives only a negated test.
        "if_statement" if !x.text(node.field("condition")?).starts_with("(!") => {
            let outer = x.place;
            x.open_block();
            x.visit(node.field("condition"));
            x.visit(node.field("consequence"));
            x.place = outer;
            x.forward(node.field("alternative"))
        }
        "local_variable_declaration" => {
            x.visit(node.part("modifiers"));
            for declarator in node.fields("declarator") {
                x.declare_local(
                    declarator.field("name"),
                    written_type(x, node),
                    declarator.field("value"),
                );
            }
            DONE
        }
        "resource" => {
            x.declare_local(Some(node.field("name")?), written_type(x, node), node.field("value"))
        }
        "catch_formal_parameter" => {
            x.declare_local(node.field("name"), node.part("catch_type"), None)
        }
        "type_pattern" => x.declare_local(node.last(), node.first(), None),
        "instanceof_expression" => {
            x.visit(node.field("left"));
            x.visit(node.field("pattern"));
            x.declare_local(node.field("name"), node.field("right"), None)
        }
        "enhanced_for_statement" => x.for_each(
            node.field("name"),
            written_type(x, node),
            node.field("value"),
            node.field("body"),
        ),
        "switch_expression" if x.is_detailed() => {
            x.place.subject = x.value(node.field("condition"));
            x.visit(node.field("body"));
            DONE
        }
        // A case names a constant of the subject's enum with no import.
        "switch_label" if x.is_detailed() => {
            for label in node.parts() {
                if label.is("identifier") {
                    x.member_of(x.place.subject, x.text(label));
                }
                x.visit(label);
            }
            DONE
        }
        "lambda_expression" => Some(function(x, None, node)),
        "return_statement" => x.give_back(node.first()),
        _ => declaration(x, node),
    }
}

fn written_type<'t>(x: &Extractor<'t>, node: Node<'t>) -> Option<Node<'t>> {
    node.field("type").filter(|&ty| x.text(ty) != "var")
}

fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "program" => {
            x.join_package(node.part("package_declaration").last().map_or("", |name| x.text(name)));
            x.visit_children(node)
        }
        "package_declaration" => DONE,
        "import_declaration" => {
            x.import_dotted(x.text(node.first()?), None, node.has("asterisk"), node)
        }
        "class_declaration" | "record_declaration" => class(x, node, SymbolKind::Class),
        "interface_declaration" | "annotation_type_declaration" => {
            class(x, node, SymbolKind::Interface)
        }
        "enum_declaration" => class(x, node, SymbolKind::Enum),
        "enum_constant" => {
            x.place.owner = Some(x.define(SymbolKind::Variant, node.field("name")?, node));
            x.visit(node.field("arguments"));
            anonymous_class(x, node.field("body"), None);
            DONE
        }
        "field_declaration" | "constant_declaration" => {
            x.visit(node.part("modifiers"));
            for declarator in node.fields("declarator") {
                x.define_variable(SymbolKind::Field, declarator.field("name")?, node, |x| {
                    x.declared(node.field("type"), declarator.field("value"))
                });
            }
            DONE
        }
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "annotation_type_element_declaration" => {
            let def = x.define_method(x.place.class?, node.field("name")?, node);
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        _ => None,
    }
}

fn type_parameters<'t>(x: &mut Extractor<'t>, node: Node<'t>) {
    for parameter in node.field("type_parameters").parts() {
        if let Some(name) = parameter.part("type_identifier") {
            x.type_parameter(name, parameter.part("type_bound").parts());
        }
    }
}

fn class<'t>(x: &mut Extractor<'t>, node: Node<'t>, kind: SymbolKind) -> Option<Expr> {
    let def = x.define(kind, node.field("name")?, node);
    x.enter(def);
    x.visit(node.part("modifiers"));
    x.visit(node.field("permits"));
    type_parameters(x, node);
    let interfaces = node.field("interfaces").or(node.part("extends_interfaces")).first().parts();
    let interface_edge =
        if kind == SymbolKind::Interface { EdgeKind::Inherits } else { EdgeKind::Implements };
    node.field("superclass")
        .parts()
        .into_iter()
        .for_each(|base| x.base(def, base, EdgeKind::Inherits));
    interfaces.into_iter().for_each(|base| x.base(def, base, interface_edge));
    x.open_implicit_members(def);
    for component in node.field("parameters").parts() {
        let Some(name) = component.field("name") else { continue };
        // A record's component is a field, and the method that reads it.
        let value = x.instance(component.field("type"));
        let field = x.define_hidden(SymbolKind::Field, x.text(name), name);
        x.def(field).value = value;
        let accessor = x.define(SymbolKind::Method, name, component);
        let function = x.close_function(Signature::default(), value, None);
        x.set_signature(accessor, function);
    }
    x.visit_children(node.field("body"))
}

fn anonymous_class<'t>(x: &mut Extractor<'t>, body: Option<Node<'t>>, base: Option<Node<'t>>) {
    let Some(body) = body else { return };
    let (outer, def) = (x.place.class, x.anonymous_class(body));
    match (base, outer) {
        (Some(base), _) => x.base(def, base, EdgeKind::Inherits),
        (None, Some(enumeration)) => x.def(def).bases = vec![x.add(Expr::Def(enumeration))],
        (None, None) => {}
    }
    x.open_implicit_members(def);
    x.visit_children(body);
}

fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let mut signature = x.open_function(def);
    x.visit(node.part("modifiers"));
    x.visit(node.part("throws"));
    type_parameters(x, node);
    let list = node.field("parameters");
    for param in if list.is("identifier") { list.into_iter().collect() } else { list.parts() } {
        x.visit(param.part("modifiers"));
        match param.kind() {
            "spread_parameter" => {
                let item = param.parts().into_iter().find(|part| !part.is("modifiers"));
                x.rest_parameter(&mut signature, param.last().field("name"), item, "Array");
            }
            _ => x.parameter(
                &mut signature,
                param.field("name").or(Some(param)),
                written_type(x, param),
                None,
            ),
        }
    }
    let returns = x.instance(node.field("type"));
    x.close_function(signature, returns, node.field("body"))
}
