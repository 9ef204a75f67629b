//! Kotlin's classes, functions and variables.

use super::super::kit::*;
use super::{TYPES, initial, type_in};

pub(super) fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "source_file" => {
            x.join_package(node.part("package_header").first().map_or("", |name| x.text(name)));
            x.visit_children(node)
        }
        "package_header" => DONE,
        "import" => x.import_dotted(
            x.text(node.first()?),
            node.parts().get(1).copied(),
            node.has("*"),
            node,
        ),
        "class_declaration" | "object_declaration" => {
            let kind = match node.has("enum_class_body") {
                true => SymbolKind::Enum,
                false if node.has("interface") => SymbolKind::Interface,
                false => SymbolKind::Class,
            };
            let def = x.define(kind, node.field("name")?, node);
            x.sign(def, node, node.part("class_body").or(node.part("enum_class_body")));
            x.enter(def);
            class(x, def, node)
        }
        "object_literal" => {
            let def = x.anonymous_class(node);
            class(x, def, node)
        }
        // Its members are reached through the class around it.
        "companion_object" => x.visit_children(node.part("class_body")),
        "enum_entry" => {
            x.define(SymbolKind::Variant, node.part("identifier")?, node);
            x.visit(node.part("value_arguments"));
            DONE
        }
        "function_declaration" => {
            let name = node.field("name")?;
            let is_member =
                extension(x, node, name) || (x.place.class.is_some() && x.place.function.is_none());
            let def = x.define(
                if is_member { SymbolKind::Method } else { SymbolKind::Function },
                name,
                node,
            );
            x.sign(def, node, node.part("function_body"));
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        "secondary_constructor"
        | "anonymous_initializer"
        | "anonymous_function"
        | "getter"
        | "setter" => Some(function(x, None, node)),
        "property_declaration" => property(x, node),
        "type_alias" => {
            let def = x.define(SymbolKind::TypeAlias, node.part("identifier")?, node);
            x.enter(def);
            type_parameters(x, node);
            x.def(def).value = x.ty(type_in(node));
            DONE
        }
        _ => None,
    }
}

/// Moves into an extension if a receiver type stands before `name`, and says whether one does.
fn extension<'t>(x: &mut Extractor<'t>, node: Node<'t>, name: Node<'t>) -> bool {
    let receiver = node
        .parts()
        .into_iter()
        .take_while(|&part| part != name)
        .find(|part| TYPES.contains(&part.kind()));
    let Some(receiver) = receiver else { return false };
    let written = x.text(receiver).split(['<', '?']).next().unwrap_or_default();
    let extension = x.define_extension(written.rsplit('.').next().unwrap_or(written), receiver);

    type_parameters(x, node);
    x.def(extension).value = x.ty(receiver);
    x.open_implicit_members(extension);
    true
}

fn type_parameters<'t>(x: &mut Extractor<'t>, node: Node<'t>) {
    for parameter in node.part("type_parameters").parts() {
        if let Some(name) = parameter.part("identifier") {
            x.type_parameter(name, type_in(parameter).into_iter().collect());
        }
    }
}

fn class<'t>(x: &mut Extractor<'t>, def: DefId, node: Node<'t>) -> Option<Expr> {
    type_parameters(x, node);
    let params = node.part("primary_constructor").part("class_parameters").parts();
    let is_field = |param: &Node| param.has("val") || param.has("var");
    for specifier in
        node.part("delegation_specifiers").parts().into_iter().filter_map(NodeExt::last)
    {
        x.base(
            def,
            if specifier.is("user_type") { specifier } else { specifier.first()? },
            EdgeKind::Inherits,
        );
    }
    x.open_implicit_members(def);
    // Only initializers see the constructor's other parameters.
    let members = x.place;
    x.open_block();
    for param in params.iter().filter(|param| !is_field(param)) {
        x.declare_local(param.part("identifier"), type_in(*param), initial(*param));
    }
    x.place.home = members.home;
    let initializers = x.place;
    for specifier in
        node.part("delegation_specifiers").parts().into_iter().filter_map(NodeExt::last)
    {
        x.visit(specifier.part("value_arguments"));
    }
    for param in params.into_iter().filter(is_field) {
        x.define_variable(SymbolKind::Field, param.part("identifier")?, param, |x| {
            x.declared(type_in(param), initial(param))
        });
    }
    let body = node.part("class_body").or(node.part("enum_class_body"));
    for member in
        body.iter().flat_map(|body| body.named_children(&mut body.walk()).collect::<Vec<_>>())
    {
        x.place = if member.is("property_declaration") || member.is("anonymous_initializer") {
            initializers
        } else {
            members
        };
        x.visit(member);
    }
    Some(Expr::This(def))
}

fn property<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let variable = node.part("variable_declaration").or(node.part("multi_variable_declaration"))?;
    x.visit(node.part("property_delegate"));
    if x.place.function.is_some() {
        return x.declare_local(Some(variable), type_in(variable), initial(node));
    }
    let is_member = extension(x, node, variable) || x.place.class.is_some();
    let kind = if is_member { SymbolKind::Field } else { SymbolKind::Variable };
    x.define_variable(kind, variable.part("identifier")?, node, |x| {
        x.visit(node.part("getter"));
        x.visit(node.part("setter"));
        x.declared(type_in(variable), initial(node))
    });
    DONE
}

fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let is_extension = def
        .and_then(|def| x.def(def).parent)
        .is_some_and(|parent| x.def(parent).kind == SymbolKind::Extension);
    let mut signature = x.open_function(def);
    if !is_extension {
        type_parameters(x, node);
    }
    let list = node.part("function_value_parameters");
    for param in list.parts().into_iter().filter(|param| param.is("parameter")) {
        let default = param
            .next_sibling()
            .filter(|next| next.is("="))
            .and_then(|equals| equals.next_named_sibling());
        if param.prev_named_sibling().is_some_and(|before| x.text(before) == "vararg") {
            x.rest_parameter(&mut signature, param.first(), type_in(param), "Array");
        } else {
            x.parameter(&mut signature, param.first(), type_in(param), default);
            x.label_parameter(&mut signature, param.first());
        }
    }
    x.declare_local(node.part("identifier").filter(|_| node.is("setter")), None, None);
    x.visit(node.part("constructor_delegation_call"));
    let returns = x.instance(
        type_in(node).filter(|ty| list.is_none_or(|list| ty.start_byte() > list.start_byte())),
    );
    x.close_function(signature, returns, node.part("function_body").or(node.part("block")))
}
