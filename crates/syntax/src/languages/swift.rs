//! Swift. A module is a folder under `Sources` or `Tests`; without those, the project is one.

use super::kit::*;

pub(crate) const READER: Reader =
    Reader { read, read_pattern, overloads: true, infers_from_context: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "simple_identifier" | "type_identifier" | "user_type" if x.text(node) == "Self" => {
            x.this_type()
        }
        "simple_identifier" if x.text(node) == "$0" => Some(Expr::Value(x.place.subject)),
        "simple_identifier" if x.text(node).starts_with('$') => DONE,
        "simple_identifier" | "type_identifier" => x.name(node),
        "navigation_expression" => {
            x.member(node.field("target"), node.field("suffix").field("suffix"))
        }
        // `.name` is a member of whatever type is expected there.
        "prefix_expression" if node.has(".") => {
            let name = node.field("target")?;
            let member = Expr::Member { of: x.expected(), name: x.draft.intern(x.text(name)) };
            x.used(member, name)
        }
        "call_expression" | "constructor_expression" => {
            let suffix = node.last()?;
            let closures = suffix.parts().into_iter().filter(|part| part.is("lambda_literal"));
            let args = suffix.part("value_arguments").parts().into_iter().chain(closures).collect();
            if x.text(suffix).starts_with('[') {
                return x.index(node.first(), args);
            }
            let callee = x.callee_expecting(node.first(), x.expected());
            x.call_with(callee, args)
        }
        "user_type" => {
            let names =
                node.parts().into_iter().filter(|part| part.is("type_identifier")).collect();
            x.qualified_type(names, node.part("type_arguments").parts())
        }
        "array_type" => x.applied("Array", [node.first()]),
        "dictionary_type" => x.applied("Dictionary", [node.first(), node.last()]),
        "function_type" => x.function_type(node.field("params").parts(), node.last()),
        "optional_type" | "postfix_expression" => x.forward(node.first()),
        "tuple_type" | "tuple_expression" if node.named_child_count() == 1 => {
            x.forward(node.first())
        }
        "value_argument" => {
            let label = x.draft.intern(node.field("name").map_or("_", |label| x.text(label)));
            Some(Expr::Labelled { label, value: x.expecting(node.field("value"), x.expected()) })
        }
        "type_annotation"
        | "tuple_type_item"
        | "try_expression"
        | "await_expression"
        | "opaque_type"
        | "existential_type"
        | "directly_assignable_expression" => x.forward(node.last()),
        "as_expression" => x.cast(node.first(), node.last()),
        "nil_coalescing_expression" | "protocol_composition_type" => x.union(node.parts()),
        "self_expression" => x.this(),
        "super_expression" => x.parent(),
        "line_string_literal" | "multi_line_string_literal" | "raw_string_literal" => {
            x.visit_children(node).and(x.literal("String", &[]))
        }
        "array_literal" => {
            let item = x.add(Expr::Item(x.expected()));
            let items = Vec::from_iter(node.parts().into_iter().map(|one| x.expecting(one, item)));
            x.literal("Array", &items[..items.len().min(1)])
        }
        // A body that is one expression gives its value.
        "function_body" => x.forward(node.part("statements")),
        "statements"
            if node.named_child_count() == 1 && node.first()?.kind().ends_with("_expression") =>
        {
            x.forward(node.first())
        }
        "integer_literal" => x.literal("Int", &[]),
        "statements" => x.block(node),
        "switch_statement" => {
            x.place.subject = x.value(node.field("expr"));
            node.parts().into_iter().skip(1).for_each(|entry| x.visit(entry));
            DONE
        }
        "switch_entry" | "catch_block" => {
            x.open_block();
            let subject = if node.is("switch_entry") { x.place.subject } else { ExprId::UNKNOWN };
            x.place.subject = ExprId::UNKNOWN;
            let first = node.first().filter(|first| !first.is("statements"));
            x.pattern(first.part("pattern").or(first), Pattern::new(subject, Bind::Local, 0));
            x.visit(node.part("statements"));
            DONE
        }
        "if_statement" | "guard_statement" | "while_statement" => conditional(x, node),
        "for_statement" => {
            x.for_each(node.field("item"), None, node.field("collection"), node.part("statements"))
        }
        "lambda_literal" => {
            let mut signature = x.open_function(None);
            x.place.subject = x.passed_parameter(0);
            for param in node.field("type").part("lambda_function_type_parameters").parts() {
                x.parameter(&mut signature, param.first(), param.parts().get(1).copied(), None);
            }
            Some(x.close_function(signature, ExprId::UNKNOWN, node.part("statements")))
        }
        "control_transfer_statement" if node.has("return") => x.give_back(node.field("result")),
        _ => declaration(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match (node.kind(), node.field("bound_identifier")) {
        (_, Some(name)) => x.bind(name, pattern),
        ("simple_identifier", _) => x.bind(node, pattern),
        // The name of the case is no variable.
        ("pattern", None) if node.named_child_count() > 1 => {
            let case = node.part("simple_identifier").filter(|_| node.has("."));
            let payload = node.parts().into_iter().filter(|part| part.is("pattern")).collect();
            bind_payload(x, case, payload, pattern)
        }
        ("pattern", None) if node.has(".") => DONE,
        _ => None,
    }
}

fn bind_payload<'t>(
    x: &mut Extractor<'t>,
    case: Option<Node<'t>>,
    payload: Vec<Node<'t>>,
    whole: Pattern,
) -> Option<Expr> {
    let case = case.map_or(ExprId::UNKNOWN, |name| {
        let case = x.member_of(whole.value, x.text(name));
        x.record(case, EdgeKind::References, name);
        case
    });
    for (position, part) in payload.into_iter().enumerate() {
        let field = x.draft.intern(&position.to_string());
        let value = x.add(Expr::Destructure { value: whole.value, pattern: case, field });
        x.pattern(part, whole.of(value));
    }
    DONE
}

/// `if let name = value` and `guard case .some(let name) = value`, whose parts the grammar lists flat.
fn conditional<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    if !node.is("guard_statement") {
        x.open_block();
    }
    let names = node.fields("bound_identifier");
    let mut parts = node.parts().into_iter().peekable();
    while let Some(part) = parts.next() {
        if part.is("simple_identifier") && part.prev_sibling().is_some_and(|dot| dot.is(".")) {
            let payload = std::iter::from_fn(|| parts.next_if(|next| next.is("pattern"))).collect();
            let subject =
                parts.next_if(|next| next.prev_sibling().is_some_and(|sign| sign.is("=")));
            let subject = x.value(subject);
            bind_payload(x, Some(part), payload, Pattern::new(subject, Bind::Local, 0));
        } else if !names.contains(&part) {
            x.visit(part);
        } else if part.next_sibling().is_some_and(|next| next.is("=") || next.is("type_annotation"))
        {
            let ty = parts.next_if(|next| next.is("type_annotation"));
            x.declare_local(Some(part), ty, parts.next());
        }
    }
    DONE
}

fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "source_file" => {
            let mut folders = RelPath::new(x.path).folder().split('/');
            let module = folders
                .find(|folder| matches!(*folder, "Sources" | "Tests"))
                .and_then(|_| folders.next());
            x.join_package(module.unwrap_or_default());
            x.visit_children(node)
        }
        "import_declaration" => x.import_dotted(x.text(node.last()?), None, true, node),
        "class_declaration" | "protocol_declaration" => class(x, node),
        "enum_entry" => {
            let (outer, names) = (x.place, node.fields("name"));
            for (position, &name) in names.iter().enumerate() {
                let def = x.define(SymbolKind::Variant, name, node);
                let is_own = |list: &Node| {
                    list.start_byte() > name.start_byte()
                        && names
                            .get(position + 1)
                            .is_none_or(|next| list.start_byte() < next.start_byte())
                };
                let payload = node.fields("data_contents").into_iter().find(is_own).parts();
                x.def(def).body = Some(x.open_hidden_members());
                for (position, ty) in
                    payload.into_iter().filter(|part| part.kind().ends_with("_type")).enumerate()
                {
                    let value = x.instance(ty);
                    x.alias(&position.to_string(), value);
                }
                x.place = outer;
            }
            DONE
        }
        "function_declaration" | "protocol_function_declaration" | "init_declaration" => {
            let is_member = x.place.class.is_some() && x.place.function.is_none();
            let def = x.define(
                if is_member { SymbolKind::Method } else { SymbolKind::Function },
                node.field("name")?,
                node,
            );
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        "computed_property" if node.first()?.is("statements") => {
            let signature = x.open_function(None);
            Some(x.close_function(signature, x.expected(), node.first()))
        }
        "subscript_declaration"
        | "deinit_declaration"
        | "computed_property"
        | "willset_didset_block" => {
            let signature = x.open_function(None);
            x.visit_children(node);
            Some(x.close_function(signature, ExprId::UNKNOWN, None))
        }
        "parameter" => x.declare_local(node.field("name"), node.last(), None),
        "property_declaration" | "protocol_property_declaration" => {
            let (pattern, ty, value) =
                (node.field("name")?, node.part("type_annotation"), node.field("value"));
            let Some(name) =
                pattern.field("bound_identifier").filter(|_| x.place.function.is_none())
            else {
                return x.declare_local(Some(pattern), ty, value);
            };
            x.define_variable(
                if x.place.class.is_some() { SymbolKind::Field } else { SymbolKind::Variable },
                name,
                node,
                |x| {
                    let declared = match environment_type(x, node).filter(|_| ty.is_none()) {
                        Some(shared) => x.instance(shared),
                        None => x.declared(ty, value),
                    };
                    x.expecting(
                        node.field("computed_value").or(node.part("willset_didset_block")),
                        declared,
                    );
                    declared
                },
            );
            DONE
        }
        "associatedtype_declaration" => {
            x.type_parameter(node.field("name")?, node.fields("must_inherit"));
            DONE
        }
        "typealias_declaration" => {
            let def = x.define(SymbolKind::TypeAlias, node.field("name")?, node);
            x.enter(def);
            type_parameters(x, node);
            x.def(def).value = x.ty(node.last());
            DONE
        }
        _ => None,
    }
}

/// `Hub` in SwiftUI's `@Environment(Hub.self)`.
fn environment_type<'t>(x: &Extractor<'t>, property: Node<'t>) -> Option<Node<'t>> {
    let attribute = property
        .part("modifiers")
        .part("attribute")
        .filter(|own| x.text(*own).starts_with("@Environment("));
    attribute.last().filter(|key| x.text(*key).ends_with(".self")).field("target")
}

fn type_parameters<'t>(x: &mut Extractor<'t>, node: Node<'t>) {
    for parameter in
        node.part("type_parameters").parts().into_iter().filter(|part| part.is("type_parameter"))
    {
        if let [name, bounds @ ..] = &parameter.parts()[..] {
            x.type_parameter(*name, bounds.to_vec());
        }
    }
}

fn class<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let name = node.field("name")?;
    let kind = match x.text(node.field("declaration_kind")?) {
        "extension" => SymbolKind::Extension,
        "protocol" => SymbolKind::Interface,
        "struct" => SymbolKind::Struct,
        "enum" => SymbolKind::Enum,
        _ => SymbolKind::Class,
    };
    let def = if kind == SymbolKind::Extension {
        let def = x.define_extension(x.text(name).rsplit('.').next()?, name);
        x.def(def).value = x.ty(name);
        def
    } else {
        let def = x.define(kind, name, node);
        x.enter(def);
        type_parameters(x, node);
        def
    };
    for base in node.parts().into_iter().filter_map(|part| part.field("inherits_from")) {
        x.base(def, base, EdgeKind::Inherits);
    }
    x.open_implicit_members(def);
    let members = node.field("body").parts();
    if kind == SymbolKind::Struct && !members.iter().any(|member| member.is("init_declaration")) {
        memberwise_initializer(x, def, name, members);
    }
    x.visit_children(node.field("body"))
}

/// A struct that declares no initializer gets one that takes its stored properties.
fn memberwise_initializer<'t>(
    x: &mut Extractor<'t>,
    class: DefId,
    at: Node<'t>,
    members: Vec<Node<'t>>,
) {
    let (this, mut params) = (x.add(Expr::This(class)), Vec::new());
    let is_stored = |member: &Node| {
        member.is("property_declaration")
            && member.field("computed_value").is_none()
            && !member.part("modifiers").parts().iter().any(|modifier| modifier.has("static"))
    };
    for member in members.into_iter().filter(is_stored) {
        if let Some(name) = member.field("name").field("bound_identifier") {
            let name = x.draft.intern(x.text(name));
            let value = x.add(Expr::Member { of: this, name });
            params.push(x.add(Expr::Labelled { label: name, value }));
        }
    }
    let def = x.define_hidden(SymbolKind::Method, "init", at);
    let unknown = ExprId::UNKNOWN;
    x.set_signature(
        def,
        Expr::Function {
            params: params.into(),
            rest: unknown,
            returns: unknown,
            required: 0,
            variadic: false,
        },
    );
}

fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let mut signature = x.open_function(def);
    type_parameters(x, node);
    for param in node.parts().into_iter().filter(|part| part.is("parameter")) {
        let default = param
            .next_sibling()
            .filter(|next| next.is("="))
            .and_then(|equals| equals.next_named_sibling());
        if param.has("...") {
            x.rest_parameter(&mut signature, param.field("name"), param.last(), "Array");
        } else {
            x.parameter(&mut signature, param.field("name"), param.last(), default);
            let label = x.draft.intern(param.first().map_or("_", |label| x.text(label)));
            if let Some(last) = signature.params.last_mut() {
                *last = x.add(Expr::Labelled { label, value: *last });
            }
        }
    }
    let returns = x.instance(node.part("->").and_then(|arrow| arrow.next_named_sibling()));
    x.close_function(signature, returns, node.field("body"))
}
