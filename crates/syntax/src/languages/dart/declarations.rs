//! Dart's classes, functions and variables.

use super::super::kit::*;
use crate::facts::INCLUDES;

pub(super) fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "source_file" => {
            if node.parts().iter().any(|part| part.is("import_or_export")) {
                x.draft.facts.exports = x.open_block();
            }
            x.visit_children(node)
        }
        "import_specification" | "library_export" | "part_directive" => directive(x, node),
        "class_declaration" | "extension_type_declaration" => class(x, node, SymbolKind::Class),
        "mixin_declaration" => class(x, node, SymbolKind::Trait),
        "enum_declaration" => class(x, node, SymbolKind::Enum),
        "extension_declaration" => {
            let on = node.field("class")?;
            let name =
                on.parts().into_iter().rfind(|part| part.is("type_identifier")).unwrap_or(on);
            let def = x.define_extension(x.text(name), on);
            type_parameters(x, node);
            x.def(def).value = x.ty(on);
            x.open_implicit_members(def);
            x.visit_children(node.field("body"))
        }
        "enum_entry" => {
            x.place.owner = Some(x.define(SymbolKind::Variant, node.field("name")?, node));
            x.visit_children(node.part("arguments"))
        }
        "type_alias" => {
            let def = x.define(SymbolKind::TypeAlias, node.part("type_identifier")?, node);
            x.enter(def);
            type_parameters(x, node);
            x.def(def).value = x.ty(node.last().filter(|_| node.has("=")));
            DONE
        }
        "member_declaration" => {
            let inner = node.last()?;
            node.parts()
                .into_iter()
                .filter(|&part| part != inner)
                .for_each(|annotation| x.visit(annotation));
            member(x, inner, node)
        }
        "function_declaration"
        | "getter_declaration"
        | "setter_declaration"
        | "local_function_declaration"
        | "top_level_variable_declaration"
        | "external_function_declaration" => member(x, node, node),
        _ => None,
    }
}

fn directive<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let uri = node.field("uri")?;
    let module = x.import_module(unquote(x.text(uri.part("uri").unwrap_or(uri))), node);
    let scope = if node.is("import_specification") { ScopeId::FILE } else { x.place.home };
    let lists = Vec::from_iter(node.parts().into_iter().filter(|part| part.is("combinator")));
    match (node.field("alias"), lists.iter().find(|list| list.has("show"))) {
        (Some(prefix), _) => x.alias_in(scope, x.text(prefix), module),
        (None, Some(shown)) => {
            for name in shown.parts() {
                let member = x.member_of(module, x.text(name));
                x.import(member, name);
                x.alias_in(scope, x.text(name), member);
            }
        }
        // A name is hidden because another import has it, so that one goes first.
        (None, None) if lists.is_empty() => x.scope_mut(scope).globs.insert(0, module),
        (None, None) => x.scope_mut(scope).globs.push(module),
    }
    if node.is("part_directive") {
        x.alias_in(ScopeId::FILE, INCLUDES, module);
    }
    DONE
}

fn type_parameters<'t>(x: &mut Extractor<'t>, node: Node<'t>) {
    for parameter in node.part("type_parameters").parts() {
        if let Some(name) = parameter.field("name") {
            x.type_parameter(name, parameter.fields("bound"));
        }
    }
}

fn class<'t>(x: &mut Extractor<'t>, node: Node<'t>, kind: SymbolKind) -> Option<Expr> {
    let name = node.field("name")?;
    let def = x.define(kind, name.part("identifier").unwrap_or(name), node);
    x.enter(def);
    x.visit(node.part("annotation"));
    type_parameters(x, node);
    let superclass = node.field("superclass");
    // The last mixin is searched first, and all come before the superclass.
    let mixins = superclass.part("mixins").or(node.part("mixins")).parts().into_iter().rev();
    let constraints = node.parts().into_iter().filter(|part| part.is("type"));
    mixins
        .chain(superclass.field("type"))
        .chain(constraints)
        .for_each(|base| x.base(def, base, EdgeKind::Inherits));
    node.part("interfaces")
        .parts()
        .into_iter()
        .for_each(|base| x.base(def, base, EdgeKind::Implements));
    x.open_implicit_members(def);
    if let Some(held) = node.field("representation") {
        x.define_variable(SymbolKind::Field, held.field("name")?, held, |x| {
            x.instance(held.field("type"))
        });
    }
    x.visit_children(node.field("body"))
}

/// A function, a constructor or some variables. `extent` takes in their annotations.
fn member<'t>(x: &mut Extractor<'t>, node: Node<'t>, extent: Node<'t>) -> Option<Expr> {
    let is_member = x.place.class.is_some() && x.place.function.is_none();
    let signature_in = |outer: Node<'t>| {
        outer.parts().into_iter().find(|part| part.kind().ends_with("_signature"))
    };
    let Some(outer) = signature_in(node) else {
        for variable in node.last().parts() {
            let kind = if is_member { SymbolKind::Field } else { SymbolKind::Variable };
            x.define_variable(kind, variable.field("name")?, extent, |x| {
                x.declared(node.part("type"), variable.field("value"))
            });
        }
        return DONE;
    };
    let signature = if outer.is("method_signature") { signature_in(outer)? } else { outer };
    let names = signature.fields("name");
    let name = names.last().copied().or(signature.field("operator")).or(signature.part("[]"))?;
    let is_constructor = signature.kind().contains("constructor");
    let def = match signature.kind() {
        _ if is_constructor && names.len() == 1 => {
            x.describe(SymbolKind::Method, x.text(name), name, extent)
        }
        "getter_signature" => x.define(SymbolKind::Property, name, extent),
        "setter_signature" => x.describe(SymbolKind::Property, x.text(name), name, extent),
        _ => x.define(
            if is_member { SymbolKind::Method } else { SymbolKind::Function },
            name,
            extent,
        ),
    };
    x.sign(def, node, node.part("function_body"));
    x.def(def).flags.is_static = is_constructor || node.has("static") || outer.has("static");
    if is_constructor {
        x.note_lookup(x.text(names[0]));
    }
    let function = function(x, Some(def), signature, node.part("function_body"));
    [outer, node]
        .into_iter()
        .for_each(|holder| x.visit(holder.part("initializers").or(holder.part("redirection"))));
    x.ty(signature.field("target"));
    x.set_signature(def, function)
}

pub(super) fn function<'t>(
    x: &mut Extractor<'t>,
    def: Option<DefId>,
    node: Node<'t>,
    body: Option<Node<'t>>,
) -> Expr {
    let mut signature = x.open_function(def);
    type_parameters(x, node);
    let list = node.part("formal_parameter_list").parts();
    let optional = list.iter().filter(|group| group.is("optional_formal_parameters"));
    optional
        .clone()
        .flat_map(|group| group.fields("default_value"))
        .for_each(|default| x.visit(default));
    for param in list
        .iter()
        .copied()
        .chain(optional.flat_map(|group| group.parts()))
        .filter(|one| one.is("formal_parameter"))
    {
        match param.last().filter(|inner| inner.kind().ends_with("_formal_parameter")).field("name")
        {
            // `this.size` sets the field of that name.
            Some(field) => {
                let this = x.this().unwrap_or_default();
                let this = x.add(this);
                let value = x.member_of(this, x.text(field));
                x.record(value, EdgeKind::References, field);
                signature.push(value, true);
            }
            None => {
                let ty = param.part("type").filter(|_| !param.has("formal_parameter_list"));
                x.parameter(
                    &mut signature,
                    param.field("name").or(param.part("identifier")),
                    ty,
                    None,
                );
            }
        }
    }
    let returns = match x.place.class.filter(|_| node.kind().contains("constructor")) {
        Some(class) => {
            let (of, args) = (x.add(Expr::Def(class)), x.def(class).generics.clone().into());
            let own = x.add(Expr::Index { of, args });
            x.add(Expr::Instance(own))
        }
        None => x.instance(node.field("return_type")),
    };
    x.close_function(signature, returns, body)
}
