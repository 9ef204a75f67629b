//! PHP.

mod docblocks;

use super::kit::*;

pub(crate) const READER: Reader =
    Reader { read, read_pattern, separator: "::", hoists: true, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "variable_name" if x.text(node) == "$this" => x.this(),
        "variable_name" if x.is_local(x.text(node)) => x.name(node),
        "variable_name" => DONE,
        "name" | "relative_scope" => match x.text(node) {
            "self" | "static" => x.this_type(),
            "parent" => x.parent(),
            _ => x.name(node),
        },
        "qualified_name" => {
            let (prefix, _) = x.text(node).rsplit_once('\\')?;
            let of = namespace(x, prefix);
            let path = Expr::Path { of, name: x.draft.intern(x.text(node.last()?)) };
            x.used(path, node)
        }
        "member_access_expression" | "nullsafe_member_access_expression" => {
            x.member(node.field("object"), node.field("name").filter(|name| name.is("name")))
        }
        "class_constant_access_expression" => x.path(node.first(), node.last()),
        "scoped_property_access_expression" => {
            x.path(node.field("scope"), node.field("name").first())
        }
        "member_call_expression" | "nullsafe_member_call_expression" | "scoped_call_expression" => {
            let name = node.field("name").filter(|name| name.is("name"))?;
            let callee = x.method(Some(node.field("object").or(node.field("scope"))?), name);
            x.call_with(callee, node.field("arguments").parts())
        }
        "function_call_expression" => {
            x.call(node.field("function"), node.field("arguments").parts())
        }
        "object_creation_expression" => x.call(node.first(), node.part("arguments").parts()),
        "argument"
        | "named_type"
        | "optional_type"
        | "parenthesized_expression"
        | "clone_expression" => x.forward(node.last()),
        "union_type" | "intersection_type" | "type_list" => x.union(node.parts()),
        "primitive_type" if x.text(node) == "mixed" || x.text(node) == "object" => DONE,
        "primitive_type" | "string" | "integer" | "null" | "boolean" => Some(Expr::Plain),
        "assignment_expression" => {
            let value = x.value(node.field("right"));
            let value =
                docblocks::typed(x, x.comment_above(node), "var", x.text(node.field("left")?))
                    .unwrap_or(value);
            x.pattern(node.field("left"), Pattern::new(value, Bind::Local, node.end_byte()));
            Some(Expr::Value(value))
        }
        "compound_statement" | "case_statement" => {
            x.open_branch();
            x.visit_children(node)
        }
        "foreach_statement" => {
            x.for_each(node.parts().get(1).copied(), None, node.first(), node.field("body"))
        }
        "subscript_expression" => x.index(node.first(), node.parts().split_off(1)),
        "catch_clause" => {
            x.declare_local(node.field("name"), node.field("type"), None);
            x.visit(node.field("body"));
            DONE
        }
        "anonymous_function" | "arrow_function" => Some(function(x, None, node)),
        "return_statement" => x.give_back(node.first()),
        "require_expression"
        | "require_once_expression"
        | "include_expression"
        | "include_once_expression" => {
            let path = node
                .first()
                .map(|path| path.field("right").unwrap_or(path))
                .filter(|path| path.named_child_count() == 1);
            x.import_module(x.text(path.part("string_content")?), node);
            DONE
        }
        _ => declaration(x, node),
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "variable_name" => x.bind(node, pattern),
        "pair" => {
            x.pattern(node.first(), pattern.of(ExprId::UNKNOWN));
            x.pattern(node.last(), pattern)
        }
        "list_literal" | "by_ref" => None,
        _ => {
            let is_own = node.field("object").is_some_and(|object| x.text(object) == "$this");
            if let Some(field) = node.field("name").filter(|name| is_own && name.is("name")) {
                x.assign_field(field, node, pattern.value, false);
            }
            x.visit(node);
            DONE
        }
    }
}

/// A leading backslash starts from the top; otherwise the first name is looked up here.
fn namespace(x: &mut Extractor, written: &str) -> ExprId {
    let mut parts = written.split('\\');
    let first = match parts.next() {
        None | Some("") => x.dotted(""),
        Some(first) => {
            let name = x.lookup(first);
            x.add(name)
        }
    };
    parts.fold(first, |of, part| x.path_of(of, part))
}

fn declaration<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "program" => {
            x.join_package("");
            x.visit_children(node)
        }
        "namespace_definition" => {
            if node.field("body").is_some() {
                x.open_block();
            }
            x.join_package(&node.field("name").map_or("", |name| x.text(name)).replace('\\', "."));
            x.visit_children(node.field("body"))
        }
        "namespace_use_declaration" => {
            let group = node.part("namespace_use_group");
            let prefix = group.and(node.part("namespace_name")).map_or("", |prefix| x.text(prefix));
            for clause in group
                .unwrap_or(node)
                .parts()
                .into_iter()
                .filter(|part| part.is("namespace_use_clause"))
            {
                let dotted = format!("{prefix}.{}", x.text(clause.first()?)).replace('\\', ".");
                x.import_dotted(&dotted, clause.field("alias"), false, clause);
            }
            DONE
        }
        "class_declaration" => class(x, node, SymbolKind::Class),
        "interface_declaration" => class(x, node, SymbolKind::Interface),
        "trait_declaration" => class(x, node, SymbolKind::Trait),
        "enum_declaration" => class(x, node, SymbolKind::Enum),
        "anonymous_class" => {
            let def = x.anonymous_class(node);
            members(x, def, node)
        }
        "use_declaration" => {
            let class = x.place.class?;
            node.parts()
                .into_iter()
                .filter(|part| !part.is("use_list"))
                .for_each(|used| x.base(class, used, EdgeKind::Inherits));
            DONE
        }
        "enum_case" => {
            x.define(SymbolKind::Variant, node.field("name")?, node);
            DONE
        }
        "const_declaration" | "property_declaration" => {
            for element in node.parts().into_iter().filter(|part| part.kind().ends_with("_element"))
            {
                let (kind, name, value) = match element.field("name") {
                    Some(variable) => {
                        (SymbolKind::Field, variable.first()?, element.field("default_value"))
                    }
                    None => (SymbolKind::Constant, element.first()?, element.last()),
                };
                let documented = docblocks::declared(x, node, "var", "", node.field("type"));
                x.define_variable(kind, name, node, |x| {
                    let own = x.declared(node.field("type"), value);
                    documented.unwrap_or(own)
                });
            }
            DONE
        }
        "function_definition" | "method_declaration" => {
            let kind = if node.is("method_declaration") {
                SymbolKind::Method
            } else {
                SymbolKind::Function
            };
            let def = x.define(kind, node.field("name")?, node);
            let function = function(x, Some(def), node);
            x.set_signature(def, function)
        }
        _ => None,
    }
}

fn class<'t>(x: &mut Extractor<'t>, node: Node<'t>, kind: SymbolKind) -> Option<Expr> {
    let def = x.define(kind, node.field("name")?, node);
    x.enter(def);
    members(x, def, node)
}

fn members<'t>(x: &mut Extractor<'t>, def: DefId, node: Node<'t>) -> Option<Expr> {
    x.visit(node.field("attributes"));
    for (clause, edge) in
        [("base_clause", EdgeKind::Inherits), ("class_interface_clause", EdgeKind::Implements)]
    {
        node.part(clause).parts().into_iter().for_each(|base| x.base(def, base, edge));
    }
    x.open_members(def);
    x.visit_children(node.field("body"));
    Some(Expr::Def(def))
}

fn function<'t>(x: &mut Extractor<'t>, def: Option<DefId>, node: Node<'t>) -> Expr {
    let members = x.place;
    let mut signature = x.open_function(def);
    x.visit(node.field("attributes"));
    for param in node.field("parameters").parts() {
        let ty = param.field("type").filter(|_| !param.is("variadic_parameter"));
        let name = param.field("name");
        match name
            .filter(|_| !param.is("variadic_parameter"))
            .and_then(|name| docblocks::declared(x, node, "param", x.text(name), ty))
        {
            Some(value) => {
                x.visit(param.field("default_value"));
                x.pattern(name, Pattern::new(value, Bind::Annotated, 0));
                signature.push(value, true);
            }
            None => x.parameter(&mut signature, name, ty, param.field("default_value")),
        }
        if let Some(field) =
            param.field("name").filter(|_| param.is("property_promotion_parameter")).first()
        {
            let inner = std::mem::replace(&mut x.place, members);
            x.define_variable(SymbolKind::Field, field, param, |_| signature.last());
            x.place = inner;
        }
    }
    let written = node.field("return_type");
    let returns = def
        .and_then(|_| docblocks::declared(x, node, "return", "", written))
        .unwrap_or_else(|| x.instance(written));
    x.close_function(signature, returns, node.field("body"))
}
