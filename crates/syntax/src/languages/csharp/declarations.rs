//! C#: namespaces, types and their members.

use super::super::kit::*;
use super::{arity, declarators, initial, written_type};
use crate::facts::{CONVERTS, GLOBAL_USINGS, with_arity};

/// The member that a class's constructors are bound to. Their own name would hide the class.
pub(super) const CONSTRUCTOR: &str = ".ctor";

pub(super) fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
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
            let kind = match (node.kind(), x.place.class) {
                ("delegate_declaration", _) => SymbolKind::TypeAlias,
                ("local_function_statement", _) | (_, None) => SymbolKind::Function,
                _ => SymbolKind::Method,
            };
            let def = define(x, kind, name, node);
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        "operator_declaration" | "conversion_operator_declaration" => {
            if node.has("implicit") {
                x.alias(CONVERTS, ExprId::UNKNOWN);
            }
            Some(function(x, None, node))
        }
        "attribute" => {
            // `[Route]` names `RouteAttribute`, unless a class has just that name.
            let name = node.field("name").filter(|name| name.is("identifier"))?;
            let long = x.lookup(&format!("{}Attribute", x.text(name)));
            let (long, outer) = (x.add(long), std::mem::replace(&mut x.place.in_type, true));
            x.record(long, EdgeKind::References, name);
            x.place.in_type = outer;
            x.visit_children(node)
        }
        _ => None,
    }
}

/// A type is known by its name and arity. A method also goes by its name alone, with its type
/// arguments inferred.
fn define(x: &mut Extractor, kind: SymbolKind, name: Node, node: Node) -> DefId {
    let (written, arity) = (x.text(name), arity(node.part("type_parameter_list")));
    let def = x.describe(kind, written, name, node);
    let target = x.add(Expr::Def(def));
    if node.is("constructor_declaration") {
        x.alias(CONSTRUCTOR, target);
    } else {
        x.alias(&with_arity(written, arity), target);
    }
    if arity > 0 && kind.is_callable() {
        x.alias(written, target);
    }
    def
}

fn has_modifier(x: &Extractor, node: Node, modifier: &str) -> bool {
    node.parts().into_iter().any(|part| part.is("modifier") && x.text(part) == modifier)
}

fn using<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let written = node.last()?;
    let target = match x.text(written) {
        path if path.contains(['<', '(', '[']) => x.ty(written),
        path => x.dotted(path.trim_start_matches("global::")),
    };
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
    let def = define(x, kind, node.field("name")?, node);
    x.def(def).flags.is_partial = has_modifier(x, node, "partial");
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

pub(super) fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let mut signature = x.open_function(def);
    type_parameters(x, node);
    let list = node.field("parameters");
    parameters(x, &mut signature, list);
    signature.variadic |= node.is("anonymous_method_expression") && list.is_none();
    if let (Some(def), Some(first)) = (def, list.first()) {
        x.def(def).flags.takes_receiver = has_modifier(x, first, "this");
    }
    x.visit(node.part("constructor_initializer"));
    let returns = x.instance(node.field("returns").or(node.field("type")));
    x.close_function(signature, returns, node.field("body").or(node.part("block")))
}

fn parameters<'t>(x: &mut Extractor<'t>, signature: &mut Signature, list: Option<Node<'t>>) {
    if list.is("implicit_parameter") {
        return x.parameter(signature, list, None, None);
    }
    for param in list.parts().into_iter().filter(|param| param.is("parameter")) {
        x.parameter(signature, param.field("name"), written_type(param), initial(param));
        if signature.last() != ExprId::UNKNOWN {
            x.label_parameter(signature, param.field("name"));
        }
    }
    // The grammar writes a `params` parameter straight into the list.
    if let Some(name) = list.field("name") {
        (signature.variadic, signature.rest) = (true, x.instance(list.field("type")));
        x.pattern(name, Pattern::new(signature.rest, Bind::Annotated, 0));
    }
}
