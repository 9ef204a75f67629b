//! Kotlin.

use super::kit::*;

pub(crate) const READER: Reader = Reader { read, read_pattern, overloads: true, ..Reader::PLAIN };

const TYPES: [&str; 5] =
    ["user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type"];

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" => x.name(node),
        "navigation_expression" => x.member(node.first(), node.last()),
        "call_expression" => {
            // `f(a) { … }` is one call, which the grammar writes as a call of a call.
            let inner = node
                .first()
                .filter(|inner| inner.is("call_expression") && !node.has("value_arguments"));
            let call = inner.unwrap_or(node);
            let args = call
                .part("value_arguments")
                .parts()
                .into_iter()
                .chain(node.part("annotated_lambda"));
            let args: Vec<Node> = args.collect();
            scope_function(x, call.first()?, &args).or_else(|| x.call(call.first(), args))
        }
        "infix_expression" => {
            let [receiver, name, argument] = node.parts()[..] else { return None };
            let callee = x.method(Some(receiver), name);
            x.call_with(callee, vec![argument])
        }
        "user_type" => {
            let names = node.parts().into_iter().filter(|part| part.is("identifier")).collect();
            x.qualified_type(names, node.part("type_arguments").parts())
        }
        "function_type" => {
            let params = node
                .part("function_type_parameters")
                .parts()
                .into_iter()
                .map(|param| type_in(param).unwrap_or(param));
            x.function_type(params.collect(), node.last())
        }
        "nullable_type"
        | "parenthesized_type"
        | "parenthesized_expression"
        | "type_projection"
        | "value_argument"
        | "annotated_lambda"
        | "function_body"
        | "unary_expression" => x.forward(node.last()),
        "index_expression" => x.index(node.first(), node.parts().split_off(1)),
        "as_expression" => x.cast(node.field("left"), node.field("right")),
        "binary_expression" if node.has("?:") => x.union(node.parts()),
        "this_expression" => x.this(),
        "super_expression" => x.parent(),
        "string_literal" => x.visit_children(node).and(x.literal("String", &[])),
        "number_literal" => x.literal("Int", &[]),
        "block" | "when_expression" => x.block(node),
        "catch_block" => {
            x.open_block();
            x.declare_local(node.part("identifier"), type_in(node), None);
            x.visit(node.part("block"));
            DONE
        }
        "for_statement" => {
            let [.., variable, collection, body] = node.parts()[..] else { return None };
            x.for_each(Some(variable), type_in(variable), Some(collection), Some(body))
        }
        "lambda_literal" => lambda(x, node),
        "return_expression" => x.give_back(node.last()),
        _ => declaration(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "multi_variable_declaration" => x.tuple_pattern(node.parts(), pattern),
        "variable_declaration" => x.pattern(node.part("identifier"), pattern),
        _ => x.bind(node, pattern),
    }
}

fn type_in(node: Node) -> Option<Node> {
    node.parts().into_iter().rfind(|part| TYPES.contains(&part.kind()))
}

/// What follows the `=` in `node`.
fn initial(node: Node) -> Option<Node> {
    node.part("=")?.next_named_sibling()
}

/// `value.apply { … }` and its kin, whose block gets the value as `this` or as `it`.
fn scope_function<'t>(x: &mut Extractor<'t>, callee: Node<'t>, args: &[Node<'t>]) -> Option<Expr> {
    let (name, subject, block) = match *args {
        [subject, block] if x.text(callee) == "with" => ("with", subject, block),
        [block] if callee.is("navigation_expression") => {
            (x.text(callee.last()?), callee.first()?, block)
        }
        _ => return None,
    };
    (block.is("annotated_lambda") && ["with", "run", "apply", "let", "also"].contains(&name))
        .then_some(())?;
    let subject = x.value(subject);
    let mut signature = Signature::default();
    if matches!(name, "let" | "also") {
        signature.push(subject, false);
    } else {
        let (owner, function) = (x.place.owner, x.place.function);
        x.open_block();
        let receiver = x.define_hidden(SymbolKind::Extension, "(receiver)", callee);
        x.def(receiver).value = x.add(Expr::TypeOf(subject));
        x.open_implicit_members(receiver);
        (x.place.owner, x.place.function) = (owner, function);
    }
    let expected = x.close_function(signature, ExprId::UNKNOWN, None);
    let expected = x.add(expected);
    let block = x.expecting(block, expected);
    Some(if matches!(name, "apply" | "also") {
        Expr::Value(subject)
    } else {
        Expr::Call { callee: block, args: [].into() }
    })
}

fn lambda<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let mut signature = x.open_function(None);
    let params = node.part("lambda_parameters");
    for param in params.parts() {
        x.parameter(&mut signature, Some(param), type_in(param), None);
    }
    if params.is_none() {
        let passed = x.passed_parameter(0);
        x.local("it", Pattern::new(passed, Bind::Local, 0));
    }
    let mut statements = node.parts().split_off(usize::from(params.is_some()));
    let last = statements.pop();
    statements.into_iter().for_each(|statement| x.visit(statement));
    Some(x.close_function(signature, ExprId::UNKNOWN, last))
}

fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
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
    for param in params.iter().filter(|param| !is_field(param)) {
        x.declare_local(param.part("identifier"), type_in(*param), initial(*param));
    }
    for specifier in
        node.part("delegation_specifiers").parts().into_iter().filter_map(NodeExt::last)
    {
        x.base(
            def,
            if specifier.is("user_type") { specifier } else { specifier.first()? },
            EdgeKind::Inherits,
        );
        x.visit(specifier.part("value_arguments"));
    }
    x.open_implicit_members(def);
    for param in params.into_iter().filter(is_field) {
        x.define_variable(SymbolKind::Field, param.part("identifier")?, param, |x| {
            x.declared(type_in(param), initial(param))
        });
    }
    x.visit_children(node.part("class_body").or(node.part("enum_class_body")));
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
    let mut signature = x.open_function(def);
    type_parameters(x, node);
    let list = node.part("function_value_parameters");
    for param in list.parts().into_iter().filter(|param| param.is("parameter")) {
        let default = param
            .next_sibling()
            .filter(|next| next.is("="))
            .and_then(|equals| equals.next_named_sibling());
        if param.prev_named_sibling().is_some_and(|before| x.text(before) == "vararg") {
            x.rest_parameter(&mut signature, param.first(), type_in(param), "List");
        } else {
            x.parameter(&mut signature, param.first(), type_in(param), default);
        }
    }
    x.declare_local(node.part("identifier").filter(|_| node.is("setter")), None, None);
    x.visit(node.part("constructor_delegation_call"));
    let returns = x.instance(
        type_in(node).filter(|ty| list.is_none_or(|list| ty.start_byte() > list.start_byte())),
    );
    x.close_function(signature, returns, node.part("function_body").or(node.part("block")))
}
