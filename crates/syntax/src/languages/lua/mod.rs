//! Lua. A table that functions are put in is a module, and one with methods is a class.

mod annotations;

use super::kit::*;
use annotations::Annotations;

pub(crate) const READER: Reader = Reader { read, ..Reader::PLAIN };

/// What a file's `return` binds.
const WHOLE_MODULE: &str = "=";

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "chunk" => {
            x.join_package("");
            x.draft.facts.exports = x.draft.add_scope(None);
            annotations::declare_types(x, node);
            x.visit_children(node)
        }
        "identifier" => x.name(node),
        "dot_index_expression" | "method_index_expression" => {
            x.member(node.field("table"), member_name(node))
        }
        "bracket_index_expression" => {
            x.visit(node.field("field"));
            x.index(node.field("table"), Vec::new())
        }
        "function_call" => call(x, node),
        "parenthesized_expression" => x.forward(node.first()),
        "binary_expression" if node.has("or") => x.union(node.parts()),
        "binary_expression" if node.has("and") => {
            x.visit(node.field("left"));
            x.forward(node.field("right"))
        }
        "string" | "number" | "nil" | "true" | "false" => Some(Expr::Plain),
        "table_constructor" => table(x, node),
        "block" => x.block(node),
        "for_statement" => {
            let clause = node.field("clause")?;
            let iterator = clause.part("expression_list").first();
            let is_pairs = iterator
                .field("name")
                .is_some_and(|name| matches!(x.text(name), "pairs" | "ipairs"));
            let item = if is_pairs {
                x.item(iterator.field("arguments").first())
            } else {
                ExprId::UNKNOWN
            };
            clause.parts().into_iter().skip(1).filter(|_| !is_pairs).for_each(|part| x.visit(part));
            x.open_block();
            for (position, name) in clause
                .part("variable_list")
                .unwrap_or(clause)
                .fields("name")
                .into_iter()
                .enumerate()
            {
                x.bind(
                    name,
                    Pattern::new(
                        if position == 1 { item } else { ExprId::UNKNOWN },
                        Bind::Local,
                        0,
                    ),
                );
            }
            x.forward(node.field("body")).or(DONE)
        }
        "function_definition" => Some(function(x, None, node, Annotations::default())),
        "function_declaration" => {
            assign(x, node.field("name")?, Some(node), node, node.has("local"))
        }
        "variable_declaration" | "assignment_statement" => {
            let statement = node.part("assignment_statement").unwrap_or(node);
            let (outer, mut values) =
                (x.place, statement.part("expression_list").parts().into_iter());
            for target in statement.part("variable_list").fields("name") {
                assign(x, target, values.next(), node, node.has("local"));
                x.place = outer;
            }
            values.for_each(|value| x.visit(value));
            DONE
        }
        "return_statement" if x.place.function.is_none() => {
            let value = x.value(node.first().first());
            x.alias_in(x.draft.facts.exports, WHOLE_MODULE, value);
            DONE
        }
        "return_statement" => {
            node.first().parts().into_iter().skip(1).for_each(|further| x.visit(further));
            x.give_back(node.first().first())
        }
        "label_statement" | "goto_statement" => DONE,
        _ => None,
    }
}

fn member_name(node: Node) -> Option<Node> {
    node.field("method").or(node.field("field")).filter(|_| !node.is("bracket_index_expression"))
}

fn required<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<&'t str> {
    (node.is("function_call") && x.text(node.field("name")?) == "require").then_some(())?;
    Some(x.text(node.field("arguments").first().field("content")?))
}

fn call<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    if let Some(specifier) = required(x, node) {
        let module = x.import_module(specifier, node);
        return Some(Expr::Either(x.member_of(module, WHOLE_MODULE), module));
    }
    let (name, args) = (node.field("name")?, node.field("arguments").parts());
    match (x.text(name), &args[..]) {
        ("setmetatable", &[table, meta]) => {
            let (table, meta) = (x.value(table), x.value(meta));
            let index = x.member_of(meta, "__index");
            let (index, meta) = (x.add(Expr::Value(index)), x.add(Expr::Value(meta)));
            // It has its own members, and then those that its metatable leads to.
            let both = x.draft.add_scope(None);
            x.scope_mut(both).globs = vec![table, index, meta];
            Some(Expr::Scope(both))
        }
        ("assert", &[value, ..]) => {
            args[1..].iter().for_each(|&message| x.visit(message));
            Some(Expr::Value(x.value(value)))
        }
        _ => x.call(Some(name), args),
    }
}

fn table<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let members = x.open_hidden_members();
    let inside = x.place;
    for field in node.named_children(&mut node.walk()) {
        match (
            field.field("name").filter(|name| name.is("identifier") && !field.has("[")),
            field.field("value"),
        ) {
            (Some(name), Some(value)) if value.is("function_definition") => {
                define_function(x, SymbolKind::Function, name, value, field);
            }
            (Some(name), value) => {
                let value = x.value(value);
                x.key(name, value);
            }
            _ => x.visit(field),
        }
        x.place = inside;
    }
    Some(Expr::Scope(members))
}

/// `target = value`, where `extent` is the whole statement.
fn assign<'t>(
    x: &mut Extractor<'t>,
    target: Node<'t>,
    value: Option<Node<'t>>,
    extent: Node<'t>,
    is_local: bool,
) -> Option<Expr> {
    let is_function = value.is("function_definition") || value.is("function_declaration");
    let (is_top, notes) = (x.place.home == ScopeId::FILE, Annotations::above(x, extent));
    if let Some(name) = member_name(target) {
        return assign_member(x, target, name, value?, extent);
    } else if !target.is("identifier") {
        x.visit(target);
        return x.forward(value).or(DONE);
    }
    // `local type = type` changes nothing but speed.
    if value.is_some_and(|value| x.text(value) == x.text(target)) {
        return DONE;
    }
    let was_local = x.is_local(x.text(target));
    let is_import = value.is_some_and(|value| {
        std::iter::successors(Some(value), |outer| {
            outer.field("table").filter(|_| outer.is("dot_index_expression"))
        })
        .last()
        .is_some_and(|head| {
            required(x, head).is_some() || (is_top && head != value && head.is("identifier"))
        })
    });
    if value.is("function_declaration") || (is_function && (is_local || is_top || !was_local)) {
        x.place.home =
            if is_local || (was_local && !is_top) { x.place.home } else { ScopeId::FILE };
        let def = define_function(x, SymbolKind::Function, target, value?, extent);
        x.def(def).flags.file_local = is_local || was_local;
    } else if is_local && is_import {
        let imported = x.value(value);
        x.alias(x.text(target), imported);
    } else if is_top && value.is_some() && (is_local || !was_local) {
        x.define_variable(SymbolKind::Variable, target, extent, |x| notes.declared(x, value));
        let def = x.find_def(x.text(target))?;
        x.def(def).flags.file_local |= is_local;
        notes.make_class(x, def);
    } else {
        let bind = if !is_local {
            Bind::Assigned
        } else if notes.has_type() {
            Bind::Annotated
        } else {
            Bind::Local
        };
        let value = notes.declared(x, value);
        x.bind(target, Pattern::new(value, bind, extent.end_byte()));
    }
    DONE
}

/// `table.name = value`, which defines a member if the table is this file's.
fn assign_member<'t>(
    x: &mut Extractor<'t>,
    target: Node<'t>,
    name: Node<'t>,
    value: Node<'t>,
    extent: Node<'t>,
) -> Option<Expr> {
    let (table, notes) = (target.field("table")?, Annotations::above(x, extent));
    let is_function = value.is("function_definition") || value.is("function_declaration");
    let owner = table_def(x, table);
    if !is_function && (owner.is_none() || x.place.function.is_some()) {
        let value = notes.declared(x, Some(value));
        if x.text(table) == "self" {
            x.assign_field(name, extent, value, notes.has_type());
        }
        return x.forward(target);
    }
    x.visit(table);
    let is_method = target.is("method_index_expression")
        || value.field("parameters").first().is_some_and(|first| x.text(first) == "self");
    let scope = x.place.scope;
    match owner {
        Some(owner) => {
            (x.place.home, x.place.owner) = (members_of(x, owner), Some(owner));
            if is_method {
                x.def(owner).kind = SymbolKind::Class;
                x.place.class = Some(owner);
            }
        }
        None => _ = x.open_hidden_members(),
    }
    x.place.scope = scope;
    if is_function {
        let kind = if is_method { SymbolKind::Method } else { SymbolKind::Function };
        define_function(x, kind, name, value, extent);
    } else if x.text(name).starts_with("__") {
        let value = x.value(value);
        x.alias(x.text(name), value);
    } else {
        x.define_variable(SymbolKind::Field, name, extent, |x| notes.declared(x, Some(value)));
        let def = x.draft.intern(x.text(name));
        notes.make_class(x, x.draft.def_in(x.place.home, def)?);
    }
    DONE
}

/// The definition in this file that `a` or `a.b` names.
fn table_def(x: &mut Extractor, table: Node) -> Option<DefId> {
    let mut names = x.text(table).split('.');
    let first = names.next().filter(|first| !x.is_local(first))?;
    let first = x.find_def(first)?;
    let found = names.try_fold(first, |outer, name| {
        let name = x.draft.intern(name);
        x.draft.def_in(x.draft.facts[outer].body?, name)
    });
    found.filter(|&def| !x.draft.facts[def].kind.is_callable())
}

/// Gives a table a scope for the members that are put in it later.
fn members_of(x: &mut Extractor, table: DefId) -> ScopeId {
    if let Some(body) = x.def(table).body {
        return body;
    }
    let (body, first) = (x.draft.add_scope(None), x.def(table).value);
    x.scope_mut(body).globs.push(first);
    let base = x.add(Expr::TypeOf(first));
    x.def(table).bases.push(base);
    x.def(table).value = x.add(Expr::Scope(body));
    *x.def(table).body.insert(body)
}

fn define_function<'t>(
    x: &mut Extractor<'t>,
    kind: SymbolKind,
    name: Node<'t>,
    node: Node<'t>,
    extent: Node<'t>,
) -> DefId {
    let (notes, def) = (Annotations::above(x, extent), x.define(kind, name, extent));
    x.sign(def, extent, node.field("body").or(node.part("end")));
    let function = function(x, Some(def), node, notes);
    x.set_signature(def, function);
    def
}

fn function<'t>(
    x: &mut Extractor<'t>,
    def: Option<DefId>,
    node: Node<'t>,
    notes: Annotations<'t>,
) -> Expr {
    let mut signature = x.open_function(def);
    let this = match x
        .place
        .class
        .filter(|_| def.is_some_and(|def| x.draft.facts[def].kind == SymbolKind::Method))
    {
        Some(class) => x.add(Expr::This(class)),
        None => ExprId::UNKNOWN,
    };
    if node.field("name").is("method_index_expression") {
        x.local("self", Pattern::new(this, Bind::Annotated, 0));
    }
    for name in node.field("parameters").fields("name") {
        let value = notes.parameter(x, x.text(name)).or((x.text(name) == "self").then_some(this));
        x.pattern(
            name,
            Pattern::new(
                value.unwrap_or_default(),
                if value.is_some() { Bind::Annotated } else { Bind::Local },
                0,
            ),
        );
        signature.push(value.unwrap_or_default(), true);
    }
    let returns = notes.returns(x).unwrap_or_default();
    x.close_function(signature, returns, node.field("body"))
}
