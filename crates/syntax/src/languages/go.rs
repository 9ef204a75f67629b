//! Go. A package is named after its folder, with `_test` added for an external test package.

use super::kit::*;
use crate::facts::{INCLUDES, PACKAGE_NAME};

pub(crate) const READER: Reader = Reader { read, read_pattern, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" | "type_identifier" | "package_identifier" => x.name(node),
        "selector_expression" => x.member(node.field("operand"), node.field("field")),
        "qualified_type" => x.path(node.field("package"), node.field("name")),
        "call_expression" => {
            let (function, args) = (node.field("function")?, node.field("arguments").parts());
            match (x.text(function), &args[..]) {
                ("make" | "new", [ty, rest @ ..]) => {
                    rest.iter().for_each(|&arg| x.visit(arg));
                    x.cast(None, Some(*ty))
                }
                // `Map[int](…)`, which the grammar takes for an index.
                _ if function.is("index_expression")
                    && function.field("index").is_some_and(|index| is_type_like(x.text(index))) =>
                {
                    x.visit(function.field("index"));
                    x.call(function.field("operand"), args)
                }
                _ => x.call(Some(function), args),
            }
        }
        "composite_literal" => composite(x, node),

        "type_conversion_expression" if node.field("type").is("generic_type") => {
            x.call(node.field("type"), node.field("operand").into_iter().collect())
        }
        "type_assertion_expression" | "type_conversion_expression" => {
            x.cast(node.field("operand"), node.field("type"))
        }
        "unary_expression" if node.has("<-") => Some(Expr::Item(x.value(node.field("operand")))),
        "unary_expression"
        | "parenthesized_expression"
        | "pointer_type"
        | "parenthesized_type"
        | "literal_element" => x.forward(node.last()),
        "type_elem" | "type_constraint" => x.union(node.parts()),
        "index_expression" => {
            x.index(node.field("operand"), node.field("index").into_iter().collect())
        }
        "slice_expression" => Some(Expr::Value(*x.values(node.parts()).first()?)),
        "generic_type" => x.generic(node.field("type"), node.field("type_arguments").parts()),
        "slice_type"
        | "array_type"
        | "implicit_length_array_type"
        | "channel_type"
        | "map_type" => {
            let args =
                [x.ty(node.field("element").or(node.field("value"))), x.ty(node.field("key"))];
            Some(x.builtin(if node.is("channel_type") { "Channel" } else { "Collection" }, &args))
        }
        "struct_type" | "interface_type" => {
            let members = x.open_hidden_members();
            x.place.class = None;
            x.visit_children(node);
            Some(Expr::Scope(members))
        }
        "interpreted_string_literal" | "raw_string_literal" | "int_literal" | "nil" => {
            Some(Expr::Plain)
        }
        "func_literal" | "function_type" => Some(function(x, None, node)),
        "block"
        | "if_statement"
        | "for_statement"
        | "expression_switch_statement"
        | "expression_case"
        | "communication_case"
        | "default_case" => x.block(node),
        "short_var_declaration" | "receive_statement" => {
            let values = x.values(values_of(node.field("right")?));
            assign(x, node.field("left").parts(), &values, Bind::Local, node)
        }
        "range_clause" => {
            let collection = x.value(node.field("right"));
            let values = [x.member_of(collection, "__key"), x.add(Expr::Item(collection))];
            for (name, value) in node.field("left").parts().into_iter().zip(values) {
                x.pattern(name, Pattern::new(value, Bind::Local, node.end_byte()));
            }
            DONE
        }
        "type_switch_statement" => type_switch(x, node),
        _ => declaration(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    if node.is("identifier") {
        return x.bind(node, pattern);
    }
    x.visit(node);
    DONE
}

fn is_type_like(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
        || ["int", "string", "bool", "any", "byte", "float64", "int64", "error"].contains(&name)
}

fn values_of(list: Node) -> Vec<Node> {
    if list.is("expression_list") { list.parts() } else { vec![list] }
}

fn assign<'t>(
    x: &mut Extractor<'t>,
    names: Vec<Node<'t>>,
    values: &[ExprId],
    bind: Bind,
    node: Node,
) -> Option<Expr> {
    for (position, &name) in names.iter().enumerate() {
        let value = match values {
            // Several results of a call, or a value and its `ok`.
            &[only] if names.len() > 1 => {
                let part = x.member_of(only, &format!("#{position}"));
                x.add(Expr::Either(part, if position == 0 { only } else { ExprId::UNKNOWN }))
            }
            _ => values.get(position).copied().unwrap_or_default(),
        };
        x.pattern(name, Pattern::new(value, bind, node.end_byte()));
    }
    DONE
}

fn composite<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let whole = x.instance(node.field("type"));
    // An inner literal can leave its type out.
    let mut pending = vec![(node.field("body"), node.field("type"), whole)];
    while let Some((body, ty, value)) = pending.pop() {
        let item_type = ty.field("element").or(ty.field("value"));
        for element in body.parts() {
            let (key, written) =
                (element.field("key").first(), element.field("value").unwrap_or(element).first());
            match key.filter(|key| key.is("identifier") && item_type.is_none()) {
                Some(key) => {
                    let field = x.member_of(value, x.text(key));
                    x.record(field, EdgeKind::References, key);
                }
                None => x.visit(key),
            }
            if written.is("literal_value") {
                pending.push((written, item_type, x.add(Expr::Item(value))));
            } else {
                x.visit(written);
            }
        }
    }
    Some(Expr::Value(whole))
}

fn type_switch<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    x.open_block();
    x.visit(node.field("initializer"));
    let (outer, subject) = (x.place, x.value(node.field("value")));
    for case in node.parts().into_iter().filter(|part| part.kind().ends_with("_case")) {
        x.open_block();
        let types: Vec<_> = case.fields("type").into_iter().map(|ty| x.instance(ty)).collect();
        let value = if let [only] = types[..] { only } else { subject };
        x.pattern(node.field("alias").first(), Pattern::new(value, Bind::Local, case.start_byte()));
        x.visit(case.part("statement_list"));
        x.place = outer;
    }
    DONE
}

fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "package_clause" => {
            let folder = RelPath::new(x.path).folder();
            let suffix = if x.text(node).ends_with("_test") { "_test" } else { "" };
            x.join_package(&format!("/{folder}{suffix}"));
            let name = x.text(node.first()?);
            if suffix.is_empty()
                && name != "main"
                && (folder.is_empty() || name != package_name(folder))
            {
                let declared = Expr::Package(x.draft.intern(name));
                let declared = x.add(declared);
                x.alias(PACKAGE_NAME, declared);
            }
            DONE
        }
        "import_spec" => {
            let path = unquote(x.text(node.field("path")?));
            let package = x.import_module(path, node);
            if node.field("name").is_none() {
                x.alias(INCLUDES, package);
            }
            match node.field("name").map_or(package_name(path), |name| x.text(name)) {
                "." => x.glob(package),
                name => x.alias(name, package),
            }
            DONE
        }
        "function_declaration" | "method_elem" => {
            let kind =
                if node.is("method_elem") { SymbolKind::Method } else { SymbolKind::Function };
            let def = x.define(kind, node.field("name")?, node);
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        "method_declaration" => method(x, node),
        "type_spec" | "type_alias" => named_type(x, node),
        "field_declaration" => {
            let (ty, names) = (node.field("type")?, node.fields("name"));
            if names.is_empty() {
                if let Some(class) = x.place.class {
                    x.base(class, ty, EdgeKind::Inherits);
                }
                let name =
                    std::iter::successors(Some(ty), |ty| ty.field("name").or(ty.field("type")))
                        .last()?;
                let embedded = x.define_hidden(SymbolKind::Field, x.text(name), ty);
                x.def(embedded).value = x.instance(ty);
            }
            for name in names {
                x.define_variable(SymbolKind::Field, name, node, |x| x.instance(ty));
            }
            DONE
        }
        "var_spec" | "const_spec" => variables(x, node),
        _ => None,
    }
}

/// The name that an import path gives its package by convention: `yaml` for `gopkg.in/yaml.v3`.
pub(crate) fn package_name(path: &str) -> &str {
    let is_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    last.split('.').next().unwrap_or(last).trim_start_matches("go-").trim_end_matches("-go")
}

fn variables<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (names, ty, values) =
        (node.fields("name"), node.field("type"), node.field("value").parts());
    let kind = if node.is("const_spec") { SymbolKind::Constant } else { SymbolKind::Variable };
    if let ([name], None) = (&names[..], x.place.function) {
        x.define_variable(kind, *name, node, |x| x.declared(ty, values.first().copied()));
        return DONE;
    }
    let mut values = x.values(values).into_vec();
    if ty.is_some() {
        values = vec![x.instance(ty); names.len()];
    }
    let bind = if x.place.function.is_some() { Bind::Local } else { Bind::Symbol(kind) };
    assign(x, names, &values, bind, node)
}

fn type_parameters<'t>(x: &mut Extractor<'t>, node: Node<'t>) {
    for group in node.field("type_parameters").parts() {
        for name in group.fields("name") {
            x.type_parameter(name, group.field("type").into_iter().collect());
        }
    }
}

fn named_type<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let ty = node.field("type")?;
    let kind = match ty.kind() {
        _ if node.is("type_alias") => SymbolKind::TypeAlias,
        "interface_type" => SymbolKind::Interface,
        _ => SymbolKind::Struct,
    };
    let def = x.define(kind, node.field("name")?, node);
    x.enter(def);
    type_parameters(x, node);
    x.open_members(def);
    match ty.kind() {
        _ if node.is("type_alias") => x.def(def).value = x.ty(ty),
        "struct_type" => x.visit(ty.first()),
        "interface_type" => {
            for part in ty.named_children(&mut ty.walk()) {
                match part.first().filter(|_| part.is("type_elem")) {
                    Some(embedded) => x.base(def, embedded, EdgeKind::Inherits),
                    None => x.visit(part),
                }
            }
        }
        // A type made from another named type gets none of its methods.
        "type_identifier" | "qualified_type" | "generic_type" => _ = x.ty(ty),
        _ => x.base(def, ty, EdgeKind::References),
    }
    DONE
}

fn method<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let receiver = node.field("receiver").first()?;
    let ty = receiver
        .field("type")
        .map(|ty| if ty.is("pointer_type") { ty.first() } else { Some(ty) })??;
    let extension = x.define_extension(x.text(ty.field("type").unwrap_or(ty)), node);
    for parameter in ty.field("type_arguments").parts() {
        x.type_parameter(parameter, Vec::new());
    }
    x.def(extension).value = x.ty(ty);
    let this = x.add(Expr::This(extension));
    x.pattern(receiver.field("name"), Pattern::new(this, Bind::Local, 0));
    x.open_members(extension);
    let def = x.define(SymbolKind::Method, node.field("name")?, node);
    let function = function(x, Some(def), node);
    x.set_signature(def, function)
}

fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let mut signature = x.open_function(def);
    type_parameters(x, node);
    parameters(x, &mut signature, node.field("parameters"));
    let returns = match node.field("result") {
        Some(list) if list.is("parameter_list") => {
            let mut results = Signature::default();
            parameters(x, &mut results, Some(list));
            match results.params[..] {
                [only] => only,
                _ => x.add(Expr::Tuple(results.params.into())),
            }
        }
        Some(ty) => x.instance(ty),
        None => x.add(Expr::Plain),
    };
    x.close_function(signature, returns, node.field("body"))
}

fn parameters<'t>(x: &mut Extractor<'t>, signature: &mut Signature, list: Option<Node<'t>>) {
    for group in list.parts() {
        let (names, ty) = (group.fields("name"), group.field("type"));
        if group.is("variadic_parameter_declaration") {
            x.rest_parameter(signature, names.first().copied(), ty, "Collection");
        } else if names.is_empty() {
            x.parameter(signature, None, ty, None);
        } else {
            names.into_iter().for_each(|name| x.parameter(signature, Some(name), ty, None));
        }
    }
}
