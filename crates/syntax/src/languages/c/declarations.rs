//! C and C++: functions, variables, types and namespaces.

use super::super::kit::*;
use super::declarators::{self, Declarator, written_type};
use super::{is_cpp, name_of, owner_path, segments};
use crate::facts::CONVERTS;

pub(super) fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "template_declaration" => {
            x.note_attribute(node.field("parameters")?);
            declaration(x, node.last()?, node.field("parameters"))
                .or_else(|| x.forward(node.last()))
        }
        "namespace_definition" => {
            match node.field("name").filter(|_| !node.has("inline")) {
                Some(name) => {
                    x.place.owner = Some(x.describe(SymbolKind::Module, x.text(name), name, node));
                    segments(name).into_iter().for_each(|part| x.open_package(x.text(part)));
                }
                None => x.place.file_local = !node.has("inline"),
            }
            x.visit_children(node.field("body"))
        }
        "using_declaration" => {
            let (path, target) = (node.last()?, x.ty(node.last()));
            match node.has("namespace") {
                true => x.glob(target),
                // `using Base::Base` and `using Base::method` add nothing that inheriting does not.
                false if x.place.function.is_none() && x.place.class.is_some() => {}
                false => x.alias(x.text(segments(path).pop()?), target),
            }
            DONE
        }
        "namespace_alias_definition" => {
            let target = x.ty(node.last());
            x.alias(x.text(node.field("name")?), target);
            DONE
        }
        _ => declaration(x, node, None),
    }
}

fn declaration<'t>(
    x: &mut Extractor<'t>,
    node: Node<'t>,
    template: Option<Node<'t>>,
) -> Option<Expr> {
    match node.kind() {
        "function_definition" | "declaration" | "field_declaration" => {
            let outer = x.place;
            let declared = node.fields("declarator");
            let ty = written_type(node).filter(|_| {
                declared.first().is_none_or(|&first| Declarator::of(first).function.is_none())
            });
            let ty = ty.map(|ty| x.instance(ty));
            for declarator in declared {
                match Declarator::of(declarator) {
                    // In a body, `Type name(argument);` only looks like a prototype.
                    Declarator { name, function: Some(_) }
                        if outer.function.is_some() && !node.is("function_definition") =>
                    {
                        let value = x.instance(written_type(node));
                        if node.field("type").is("type_identifier")
                            || node.field("type").is("qualified_identifier")
                        {
                            x.pattern(name, Pattern::new(value, Bind::Local, node.end_byte()));
                            if is_cpp(x)
                                && declarator.is("function_declarator")
                                && !declarator.field("parameters").parts().is_empty()
                            {
                                x.callee(written_type(node));
                            }
                        }
                    }
                    Declarator { name, function: Some(parts) } => {
                        _ = function(x, node, name, parts, template)
                    }
                    Declarator { name, function: None } => variable(x, node, declarator, name, ty),
                }
                x.place = outer;
            }
            if node.is("function_definition") && ty.is_some() {
                x.visit(node.field("body"));
            }
            DONE
        }
        "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
            match (node.field("name"), node.field("body")) {
                (name, None) => x.forward(name),
                (Some(name), Some(_)) => record(x, node, node, name, template),
                (None, Some(body)) if node.is("enum_specifier") => enumerators(x, body, None),
                (None, Some(body)) => {
                    let members = x.open_hidden_members();
                    x.place.function = None;
                    x.visit_children(body);
                    Some(Expr::Scope(members))
                }
            }
        }
        "type_definition" => type_definition(x, node),
        "alias_declaration" => {
            let def = x.define(SymbolKind::TypeAlias, node.field("name")?, node);
            x.enter(def);
            type_parameters(x, template);
            x.def(def).value = x.ty(node.field("type"));
            DONE
        }
        _ => None,
    }
}

fn type_parameters<'t>(x: &mut Extractor<'t>, template: Option<Node<'t>>) {
    for parameter in template.parts() {
        if let Some(name) = parameter.field("declarator").or(parameter.part("type_identifier")) {
            x.type_parameter(name, Vec::new());
        }
    }
}

fn has_storage(x: &Extractor, node: Node, class: &str) -> bool {
    node.parts().into_iter().any(|part| part.is("storage_class_specifier") && x.text(part) == class)
}

fn variable<'t>(
    x: &mut Extractor<'t>,
    node: Node<'t>,
    declarator: Node<'t>,
    name: Node<'t>,
    ty: Option<ExprId>,
) {
    let initial = declarator.field("value").or(node.field("value")).or(node.field("default_value"));
    let value = |x: &mut Extractor<'t>| {
        let initial = x.value(initial);
        ty.map_or(initial, |ty| declarators::as_declared(x, ty, declarator))
    };
    if x.place.function.is_some() {
        let is_object = declarator == name
            || (declarator.field("declarator") == Some(name) && initial.is("initializer_list"));
        if initial.is("argument_list") {
            x.callee(written_type(node));
        } else if is_object && is_cpp(x) && initial.is_none_or(|list| list.is("initializer_list")) {
            x.type_as(
                written_type(node).filter(|ty| !ty.kind().ends_with("_specifier")),
                EdgeKind::Calls,
            );
        }
        let value = value(x);
        x.pattern(name, Pattern::new(value, Bind::Local, name.end_byte()));
    } else if name.is("identifier") || name.is("field_identifier") {
        let kind =
            if name.is("field_identifier") { SymbolKind::Field } else { SymbolKind::Variable };
        let def = x.define(kind, name, node);
        x.def(def).flags.file_local = is_file_local(x, has_storage(x, node, "static"));
        x.def(def).flags.declaration = has_storage(x, node, "extern");
        x.place.owner = Some(def);
        x.def(def).value = value(x);
    } else {
        value(x);
    }
}

fn function<'t>(
    x: &mut Extractor<'t>,
    node: Node<'t>,
    name: Node<'t>,
    parts: Node<'t>,
    template: Option<Node<'t>>,
) -> Option<Expr> {
    let mut owners = segments(name);
    let name = owners.pop()?;
    let name = name.field("name").unwrap_or(name);
    let mut template = template;
    if let Some(&owner) = owners.last() {
        let extension = x.define_extension(x.text(owner.field("name").unwrap_or(owner)), node);
        type_parameters(x, template.take());
        x.def(extension).value = owner_path(x, &owners);
        x.open_implicit_members(extension);
    }
    let is_member = x.place.class.is_some() && x.place.function.is_none();
    let def = match x.place.class.filter(|_| is_member) {
        _ if name.is("operator_name") => {
            let kind = if is_member { SymbolKind::Method } else { SymbolKind::Function };
            x.define_as(kind, &name_of(x, name), name, node)
        }
        Some(class) => x.define_method(class, name, node),
        None => x.define(SymbolKind::Function, name, node),
    };
    let is_constructor = is_member && node.field("type").is_none() && name.is("identifier");
    if is_constructor
        && !node.has("explicit_function_specifier")
        && !parts.field("parameters").parts().is_empty()
    {
        x.alias(CONVERTS, ExprId::UNKNOWN);
    }
    let body = node.field("body");
    x.def(def).flags.declaration = !node.is("function_definition");
    x.def(def).flags.file_local = is_file_local(x, !is_member && has_storage(x, node, "static"));
    let mut signature = x.open_function(Some(def));
    type_parameters(x, template);
    declarators::parameters(x, &mut signature, parts.field("parameters"));
    x.visit(node.part("field_initializer_list"));
    let returns = x.instance(written_type(node).or(parts.part("trailing_return_type").first()));
    let returns = node
        .field("declarator")
        .map_or(returns, |whole| declarators::as_declared(x, returns, whole));
    let function = x.close_function(signature, returns, body);
    x.set_signature(def, function)
}

/// A struct, class, union or enum with a body. `extent` is its `typedef`, if that names it.
fn record<'t>(
    x: &mut Extractor<'t>,
    node: Node<'t>,
    extent: Node<'t>,
    name: Node<'t>,
    template: Option<Node<'t>>,
) -> Option<Expr> {
    let kind = match node.kind() {
        "class_specifier" => SymbolKind::Class,
        "enum_specifier" => SymbolKind::Enum,
        _ => SymbolKind::Struct,
    };
    let name = segments(name).pop()?;
    let def = match name.field("name") {
        // A specialisation must not hide the template itself.
        Some(general) => x.describe(kind, x.text(general), name, extent),
        None => x.define(kind, name, extent),
    };
    let outer = x.place.home;
    x.place.in_type = false;
    x.enter(def);
    type_parameters(x, template);
    for base in node
        .part("base_class_clause")
        .parts()
        .into_iter()
        .filter(|base| !base.is("access_specifier"))
    {
        x.base(def, base, EdgeKind::Inherits);
    }
    x.open_implicit_members(def);
    if kind == SymbolKind::Enum {
        let is_scoped = node.has("class") || node.has("struct");
        enumerators(x, node.field("body")?, (!is_scoped).then_some(outer));
    } else {
        x.visit_children(node.field("body"));
    }
    Some(Expr::Def(def))
}

/// Those of a plain enum are also visible in the scope around it, `outer`.
fn enumerators<'t>(x: &mut Extractor<'t>, body: Node<'t>, outer: Option<ScopeId>) -> Option<Expr> {
    for enumerator in body.parts().into_iter().filter(|part| part.is("enumerator")) {
        let name = enumerator.field("name")?;
        let def = x.define(SymbolKind::Variant, name, enumerator);
        if let Some(outer) = outer {
            let target = x.add(Expr::Def(def));
            x.alias_in(outer, x.text(name), target);
        }
        x.visit(enumerator.field("value"));
    }
    Some(Expr::Plain)
}

fn type_definition<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (outer, ty) = (x.place, node.field("type")?);
    let is_pointer = node.field("declarator").is_some_and(declarators::is_pointer);
    let mut names: Vec<Node> =
        node.fields("declarator").into_iter().map(|d| Declarator::of(d).name).collect();
    let tag = ty.field("name").filter(|_| ty.kind().ends_with("_specifier")).map(|tag| x.text(tag));
    let target = match ty.field("body") {
        Some(_) => {
            let name = ty.field("name").or_else(|| (!names.is_empty()).then(|| names.remove(0)))?;
            let def = record(x, ty, node, name, None)?;
            x.place = outer;
            x.add(def)
        }
        None => x.ty(ty),
    };
    let target = if is_pointer && is_cpp(x) {
        let pointee = x.add(Expr::Instance(target));
        let pointer = x.add(Expr::Pointer(pointee));
        x.add(Expr::TypeOf(pointer))
    } else {
        target
    };
    // `typedef struct node node` adds no name.
    for name in names.into_iter().filter(|&name| Some(x.text(name)) != tag).collect::<Vec<_>>() {
        let def = x.define(SymbolKind::TypeAlias, name, node);
        x.def(def).value = target;
    }
    DONE
}

/// What a header keeps to itself is still a part of each file that includes it.
fn is_file_local(x: &Extractor, is_static: bool) -> bool {
    (is_static || x.place.file_local)
        && graphflow_text::is_among(RelPath::new(x.path).extension(), "c cc cpp cxx m mm")
}
