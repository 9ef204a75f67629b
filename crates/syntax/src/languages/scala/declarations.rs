//! Scala: packages, imports, types and their members.

use super::super::kit::*;

pub(super) fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "compilation_unit" => {
            x.join_package("");
            for part in node.named_children(&mut node.walk()) {
                match part
                    .field("name")
                    .filter(|_| part.is("package_clause") && part.field("body").is_none())
                {
                    Some(name) => x.open_package(x.text(name)),
                    None => x.visit(part),
                }
            }
            DONE
        }
        "package_clause" | "package_object" => {
            x.open_package(x.text(node.field("name")?));
            x.visit_children(node.field("body"))
        }
        "import_declaration" | "export_declaration" => import(x, node),
        "class_definition" | "object_definition" | "full_enum_case" => {
            class(x, node, SymbolKind::Class)
        }
        "trait_definition" => class(x, node, SymbolKind::Trait),
        "enum_definition" => class(x, node, SymbolKind::Enum),
        "simple_enum_case" => {
            x.define(SymbolKind::Variant, node.field("name")?, node);
            DONE
        }
        "function_definition" | "function_declaration" => {
            let name = node.field("name")?;
            let takes_arguments = lists(node).iter().any(|&list| !is_implicit(list));
            let kind = match x.place.class.filter(|_| x.place.function.is_none()) {
                Some(_) if takes_arguments => SymbolKind::Method,
                _ if takes_arguments => SymbolKind::Function,
                _ => SymbolKind::Property,
            };
            let def = if x.text(name) == "this" {
                x.describe(kind, "this", name, node)
            } else {
                x.define(kind, name, node)
            };
            let function = function(x, def, node);
            x.set_signature(def, function)
        }
        "val_definition" | "var_definition" | "val_declaration" | "var_declaration" => {
            let (name, ty, value) = (
                node.field("pattern").or(node.field("name"))?,
                node.field("type"),
                node.field("value"),
            );
            if x.place.function.is_some() || !name.is("identifier") {
                let value = x.declared(ty, value);
                return x.pattern(
                    name,
                    Pattern::new(
                        value,
                        if name.is("identifier") { Bind::Annotated } else { Bind::Local },
                        0,
                    ),
                );
            }
            x.define_variable(SymbolKind::Variable, name, node, |x| {
                x.open_function(None);
                x.declared(ty, value)
            });
            DONE
        }
        "given_definition" => given(x, node),
        "type_definition" => {
            let def = x.define(SymbolKind::TypeAlias, node.field("name")?, node);
            x.enter(def);
            type_parameters(x, node);
            x.def(def).value = x.ty(node.field("type").or(node.part("upper_bound").field("type")));
            DONE
        }
        "extension_definition" => {
            let receiver = lists(node).into_iter().find(|&list| !is_implicit(list)).first()?;
            let def = extend(x, receiver.field("type")?, node);
            let this = x.add(Expr::This(def));
            x.pattern(receiver.field("name"), Pattern::new(this, Bind::Annotated, 0));
            // Its methods can call one another by name, but not the receiver's.
            let outer = x.place;
            x.open_members(def);
            x.place.scope = x.place.home;
            x.place.class = outer.class.or(x.place.class);
            node.fields("body").into_iter().for_each(|member| x.visit(member));
            DONE
        }
        "self_type" => {
            let (class, this) = (x.place.class?, x.this()?);
            node.parts()
                .into_iter()
                .filter(|part| !part.is("identifier"))
                .for_each(|required| x.base(class, required, EdgeKind::References));
            let this = x.add(this);
            x.alias(&String::from(x.text(node.part("identifier")?)), this);
            DONE
        }
        "annotation" => {
            x.note_attribute(node);
            None
        }
        _ => None,
    }
}

/// `import a.b.{C, D => E, _}, f.*`, whose paths may start from any name in scope.
fn import<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let parts = Vec::from_iter(
        node.children(&mut node.walk()).filter(|part| part.is_named() || part.is(",")),
    );
    for clause in parts.split(|part| part.is(",")) {
        let [first, middle @ .., last] = clause else { continue };
        let start = if x.text(*first) == "_root_" {
            Expr::Package(x.draft.intern(""))
        } else {
            x.lookup(x.text(*first))
        };
        let start = if x.is_local(x.text(*first)) { x.value(*first) } else { x.add(start) };
        let of = middle.iter().fold(start, |of, &name| x.member_of(of, x.text(name)));
        for selector in if last.is("namespace_selectors") { last.parts() } else { vec![*last] } {
            let name = selector.field("name").unwrap_or(selector);
            if selector.is("namespace_wildcard") {
                x.import(of, selector);
                x.glob(of);
            } else if !selector.field("alias").is("wildcard") {
                let target = x.member_of(of, x.text(name));
                x.import(target, name);
                x.alias(x.text(selector.field("alias").unwrap_or(name)), target);
            }
        }
    }
    DONE
}

fn lists(node: Node) -> Vec<Node> {
    node.parts()
        .into_iter()
        .filter(|part| part.is("parameters") || part.is("class_parameters"))
        .collect()
}

fn is_implicit(list: Node) -> bool {
    list.has("implicit") || list.has("using")
}

fn type_parameters<'t>(x: &mut Extractor<'t>, node: Node<'t>) {
    let parts = node.part("type_parameters").parts();
    for (position, &part) in parts.iter().enumerate() {
        let name = part.field("name").or(Some(part)).filter(|name| name.is("identifier"));
        let bound = part
            .part("upper_bound")
            .or(parts.get(position + 1).copied().filter(|next| next.is("upper_bound")));
        if let Some(name) = name {
            x.type_parameter(name, bound.fields("type"));
        }
    }
}

/// Moves into an extension of the type `on`, whose type parameters `node` declares.
fn extend<'t>(x: &mut Extractor<'t>, on: Node<'t>, node: Node<'t>) -> DefId {
    let written = x.text(on).split('[').next().unwrap_or_default();
    let def = x.define_extension(written.rsplit('.').next().unwrap_or(written), on);
    type_parameters(x, node);
    x.def(def).value = x.ty(on);
    def
}

fn class<'t>(x: &mut Extractor<'t>, node: Node<'t>, kind: SymbolKind) -> Option<Expr> {
    let (outer, def) = (x.place, x.define(kind, node.field("name")?, node));
    x.def(def).flags.is_static = node.is("object_definition");
    let params = Vec::from_iter(lists(node).into_iter().flat_map(NodeExt::parts));
    // An implicit class gives its members to the type that it wraps.
    let wrapped =
        params.first().copied().field("type").filter(|_| node.part("modifiers").has("implicit"));
    let extension = wrapped.map(|wrapped| extend(x, wrapped, node));
    x.place = outer;
    x.enter(def);
    x.visit(node.part("annotation"));
    type_parameters(x, node);
    let clause = node.field("extend");
    // The last trait is searched first.
    clause.fields("type").into_iter().rev().for_each(|base| x.base(def, base, EdgeKind::Inherits));
    if let (true, None, Some(enumeration)) = (node.is("full_enum_case"), clause, outer.class) {
        x.def(def).bases = vec![x.add(Expr::Def(enumeration))];
    }
    x.open_implicit_members(def);
    if let Some(extension) = extension {
        x.def(extension).body = x.def(def).body;
    }
    let (mut constructor, own) = (Signature::default(), lists(node).first().copied().parts().len());
    for (position, param) in params.into_iter().enumerate() {
        let Some(name) = param.field("name") else { continue };
        x.define_variable(SymbolKind::Variable, name, param, |x| {
            x.declared(param.field("type"), param.field("default_value"))
        });
        if node.has("case") || node.is("full_enum_case") {
            let field = x.lookup(x.text(name));
            let field = x.add(field);
            x.alias(&format!("_{}", position + 1), field);
            constructor.variadic |= param.field("type").is("repeated_parameter_type");
            if position < own && !constructor.variadic {
                constructor.push(field, param.field("default_value").is_some());
                x.label_parameter(&mut constructor, Some(name));
            }
        }
    }
    if node.has("case") && node.is("class_definition") {
        let apply = x.close_function(constructor, ExprId::UNKNOWN, None);
        x.def(def).value = x.add(apply);
    }
    clause.fields("arguments").into_iter().for_each(|list| x.visit(list));
    x.visit_children(node.field("body"))
}

fn given<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (ty, body) = (node.field("return_type")?, node.field("body"));
    let written = x.text(ty).split('[').next().unwrap_or_default();
    let name =
        node.field("name").map_or(format!("given_{written}"), |name| x.text(name).to_owned());
    if !body.is_some_and(|body| body.kind().ends_with("template_body")) {
        let def = x.define_as(SymbolKind::Property, &name, node, node);
        let getter = function(x, def, node);
        return x.set_signature(def, getter);
    }
    let def = x.define_as(SymbolKind::Class, &name, node, node);
    x.def(def).flags.is_static = true;
    x.enter(def);
    type_parameters(x, node);
    x.base(def, ty, EdgeKind::Inherits);
    x.open_implicit_members(def);
    x.visit_children(body)
}

/// Each further list of parameters belongs to a function that the one before returns.
fn function<'t>(x: &mut Extractor<'t>, def: DefId, node: Node<'t>) -> Expr {
    x.open_function(Some(def));
    x.visit(node.part("annotation"));
    type_parameters(x, node);
    let mut signatures = Vec::new();
    for list in lists(node) {
        let mut signature = Signature::default();
        for param in list.parts().into_iter().filter(|param| param.is("parameter")) {
            let (name, ty) = (param.field("name"), param.field("type"));
            if ty.is("repeated_parameter_type") {
                x.rest_parameter(&mut signature, name, ty.field("type"), "Seq");
            } else {
                x.parameter(&mut signature, name, ty, param.field("default_value"));
                x.label_parameter(&mut signature, name);
            }
        }
        signatures.extend((!is_implicit(list)).then_some(signature));
    }
    let returns = x.instance(node.field("return_type"));
    let innermost =
        x.close_function(signatures.pop().unwrap_or_default(), returns, node.field("body"));
    signatures.into_iter().rev().fold(innermost, |inner, signature| {
        let inner = x.add(inner);
        x.close_function(signature, inner, None)
    })
}
