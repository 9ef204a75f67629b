//! Dart. Imports are in the file's scope, and the library's own names in one inside it.

use super::kit::*;
use crate::facts::{INCLUDES, NULL};

pub(crate) const READER: Reader =
    Reader { read, read_pattern, infers_from_context: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" | "identifier_dollar_escaped" | "type_identifier" => x.name(node),
        "type" => match node.first()? {
            first if first.is("type_identifier") && x.text(first) == "dynamic" => DONE,
            first if first.is("type_identifier") => {
                let names =
                    node.parts().into_iter().filter(|part| part.is("type_identifier")).collect();
                x.qualified_type(names, node.part("type_arguments").parts())
            }
            other => x.forward(other),
        },
        "function_type" => {
            let params = node
                .part("parameter_type_list")
                .parts()
                .into_iter()
                .filter(|one| one.is("normal_parameter_type"));
            x.function_type(
                params.filter_map(|one| one.first().field("type").or(one.first())).collect(),
                node.part("type"),
            )
        }
        "void_type" => Some(Expr::Plain),
        "member_expression" | "null_aware_member_expression" | "cascade_member_expression" => {
            x.member(node.field("object"), node.field("property"))
        }
        "assignable_expression" if node.field("property").is_some() => {
            x.member(node.field("object"), node.field("property"))
        }
        "assignable_expression" if node.named_child_count() == 1 => x.forward(node.first()),
        "call_expression" => x.call(node.field("function"), node.field("arguments").parts()),
        "instantiation_expression" => {
            x.generic(node.field("function"), node.field("type_arguments").parts())
        }
        "new_expression" | "const_object_expression" | "constructor_invocation" => {
            construct(x, node)
        }
        "cascade" => {
            x.place.subject = x.value(node.first());
            node.parts().into_iter().skip(1).for_each(|section| x.visit(section));
            Some(Expr::Value(x.place.subject))
        }
        "cascade_selector" | "cascade_call_expression" if node.field("function").is_none() => {
            let name =
                node.field("property").or(node.part("identifier").filter(|_| !node.has("[")))?;
            let member = x.member_of(x.place.subject, x.text(name));
            let is_call = node.is("cascade_call_expression");
            x.record(member, if is_call { EdgeKind::Calls } else { EdgeKind::References }, name);
            if is_call {
                x.call_with(member, node.field("arguments").parts())
            } else {
                Some(Expr::Value(member))
            }
        }
        "named_argument" => {
            // Parameters are known by position only, so nothing is expected of it.
            x.visit(node.last());
            DONE
        }
        "parenthesized_expression"
        | "null_assertion_expression"
        | "function_body"
        | "function_expression_body" => x.forward(node.last()),
        "unary_expression" if node.has("await_expression") => x.await_value(node.first().last()),
        "index_expression" | "null_aware_index_expression" => {
            x.index(node.field("object"), node.fields("index"))
        }
        "type_cast_expression" => x.cast(node.first(), node.last().last()),
        "if_null_expression" => x.union(node.parts()),
        "conditional_expression" => {
            let (outer, condition) = (x.place, node.first()?);
            x.visit(condition);
            let otherwise = x.value(node.field("alternative"));
            x.open_branch();
            narrow(x, condition, false);
            let then = x.value(node.field("consequence"));
            x.place = outer;
            Some(Expr::Union([then, otherwise].into()))
        }
        "logical_and_expression" => {
            x.open_branch();
            narrow(x, node.first()?, false);
            x.visit_children(node)
        }
        "if_statement" => conditional(x, node),
        "assignment_expression" => {
            let (target, value) = (node.field("left")?, x.value(node.field("right")));
            x.visit(target);
            if target.named_child_count() == 1 && target.first().is("identifier") {
                x.bind(target.first()?, Pattern::new(value, Bind::Assigned, node.end_byte()));
            }
            Some(Expr::Value(value))
        }
        "this" => x.this(),
        "super" => x.parent(),
        "null_literal" => x.literal(NULL, &[]),
        "string_literal" => x.visit_children(node).and(x.literal("String", &[])),
        "list_literal" => match node.part("type_arguments") {
            Some(types) => {
                node.parts().into_iter().skip(1).for_each(|item| x.visit(item));
                let list = x.applied("List", [types.first()])?;
                Some(Expr::Instance(x.add(list)))
            }
            None => x.collection("List", node),
        },
        "for_statement" | "for_element" if node.has("in") => x.for_each(
            node.field("name").or(node.first()),
            node.part("type"),
            node.field("value"),
            node.field("body"),
        ),
        "block"
        | "for_statement"
        | "for_element"
        | "switch_statement_case"
        | "switch_expression_case"
        | "if_element" => x.block(node),
        "try_statement" => {
            let mut caught = None;
            x.open_block();
            for part in node.parts() {
                match part.kind() {
                    "type" => caught = Some(part),
                    "catch_clause" => {
                        let value = x.instance(caught.take());
                        x.pattern(
                            part.field("exception"),
                            Pattern::new(value, Bind::Local, part.start_byte()),
                        );
                    }
                    _ => {
                        x.ty(caught.take());
                        x.visit(part);
                    }
                }
            }
            DONE
        }
        "initialized_variable_declaration" => {
            for variable in [node]
                .into_iter()
                .chain(node.parts().into_iter().filter(|part| part.is("initialized_identifier")))
            {
                x.declare_local(variable.field("name"), node.part("type"), variable.field("value"));
            }
            DONE
        }
        "variable_pattern" => x.declare_local(node.field("name"), node.part("type"), None),
        "function_expression" => Some(function(x, None, node, node.field("body"))),
        "return_statement" => x.give_back(node.first()),
        "annotation" => {
            x.note_attribute(node);
            None
        }
        "label" | "library_name" | "part_of_directive" => DONE,
        _ => declaration(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    if node.is("identifier") { x.bind(node, pattern) } else { None }
}

/// `new Type.name(…)`, where the grammar may have taken `Type.name` for a type.
fn construct<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (ty, args) = (node.field("type")?, node.field("arguments").parts());
    let Some(name) = node.field("constructor") else { return x.call(Some(ty), args) };
    let (of, types) = (x.ty(ty), x.types(node.part("type_arguments").parts()));
    let class = x.add(Expr::Index { of, args: types });
    let constructor = x.member_of(class, x.text(name));
    x.record(constructor, EdgeKind::Calls, name);
    x.call_with(constructor, args)
}

/// After `value is Type`, or where `value is! Type` has left, the value is of that type.
fn narrow<'t>(x: &mut Extractor<'t>, mut condition: Node<'t>, is_negated: bool) -> Option<()> {
    if condition.is(if is_negated { "logical_or_expression" } else { "logical_and_expression" }) {
        condition = condition.first()?;
    }
    let (value, test) =
        (condition.first().filter(|value| value.is("identifier"))?, condition.part("type_test")?);
    if x.text(test.first()?).contains('!') == is_negated {
        let narrowed = x.instance(test.last());
        x.bind(value, Pattern::new(narrowed, Bind::Narrowed, condition.end_byte()));
    }
    Some(())
}

fn conditional<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (outer, condition, then) = (x.place, node.field("condition")?, node.field("consequence")?);
    x.open_block();
    narrow(x, condition, false);
    node.parts()
        .into_iter()
        .take_while(|&part| part != then)
        .chain([then])
        .for_each(|part| x.visit(part));
    x.place = outer;
    if x.leaves(if then.is("block") { then.last() } else { Some(then) }) {
        narrow(x, condition, true);
    }
    x.forward(node.field("alternative")).or(DONE)
}

fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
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

fn function<'t>(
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
