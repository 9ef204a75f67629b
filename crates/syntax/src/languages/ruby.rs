//! Ruby. Constants live in packages named after their classes and modules, so any file can reopen one.

use super::kit::*;

pub(crate) const READER: Reader = Reader { read, read_pattern, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "program" => {
            x.join_package("");
            x.visit_children(node)
        }
        "constant" => x.name(node),
        "identifier" if x.is_local(x.text(node)) => x.name(node),
        "identifier" => send(x, None, node, Vec::new()),
        "instance_variable" => {
            let this = x.this()?;
            let member = Expr::Member { of: x.add(this), name: x.draft.intern(x.text(node)) };
            x.used(member, node)
        }
        "scope_resolution" => match node.field("scope") {
            Some(scope) => x.path(Some(scope), node.field("name")),
            None => Some(Expr::Either(x.dotted(x.text(node.field("name")?)), ExprId::UNKNOWN)),
        },
        "call" => call(x, node),
        "self" => x.this(),
        "super" => call_super(x, node, Vec::new()),
        "parenthesized_statements" | "superclass" => x.forward(node.first()),
        "binary" if node.has("||") => x.union(node.parts()),
        "string" | "array" | "hash" | "integer" | "nil" | "true" | "false" | "simple_symbol" => {
            x.visit_children(node).and(Some(Expr::Plain))
        }
        "assignment" | "operator_assignment" => assignment(x, node),
        "then" | "else" | "when" | "rescue" => {
            x.open_branch();
            x.visit_children(node)
        }
        "exception_variable" => x.declare_local(node.first(), None, None),
        "for" => x.for_each(node.field("pattern"), None, node.field("value"), node.field("body")),
        "block" | "do_block" | "lambda" => {
            x.open_block();
            x.pattern(node.field("parameters"), Pattern::new(ExprId::UNKNOWN, Bind::Local, 0));
            x.visit(node.field("body"));
            DONE
        }
        "body_statement" => {
            let last =
                node.last().filter(|last| !matches!(last.kind(), "rescue" | "ensure" | "else"));
            node.named_children(&mut node.walk())
                .filter(|&part| Some(part) != last)
                .for_each(|part| x.visit(part));
            x.forward(last).or(DONE)
        }
        "return" => x.give_back(node.first().first()),
        "method" | "singleton_method" => method(x, node),
        "class" | "module" => class(x, node),
        "singleton_class" => {
            x.place.is_static = true;
            x.visit_children(node.field("body"))
        }
        "alias" | "undef" => DONE,
        _ => None,
    }
}

fn read_pattern<'t>(x: &mut Extractor<'t>, node: Node<'t>, pattern: Pattern) -> Option<Expr> {
    match node.kind() {
        "identifier" => x.bind(node, pattern),
        "optional_parameter" | "keyword_parameter" => {
            let default = x.value(node.field("value"));
            x.bind(node.field("name")?, pattern.of(default))
        }
        "instance_variable" => {
            x.assign_field(node, node, pattern.value, false);
            DONE
        }
        "call" => {
            let (receiver, name) = (x.value(node.field("receiver")), node.field("method")?);
            let setter = x.member_of(receiver, &format!("{}=", x.text(name)));
            x.record(setter, EdgeKind::Calls, name);
            DONE
        }
        "element_reference" => {
            x.visit(node.first());
            DONE
        }
        _ => None,
    }
}

/// Calls the method `name` on `receiver`, or on `self`.
fn send<'t>(
    x: &mut Extractor<'t>,
    receiver: Option<Node<'t>>,
    name: Node<'t>,
    args: Vec<Node<'t>>,
) -> Option<Expr> {
    let callee = match (receiver, x.place.class) {
        (None, Some(_)) => {
            // Directly in a class body, `self` is the class.
            let this = if x.place.function.is_none() { x.this_type()? } else { x.this()? };
            let this = x.add(this);
            if x.text(name) == "new" {
                return x.call_with(this, args);
            }
            let callee = x.member_of(this, x.text(name));
            x.record(callee, EdgeKind::Calls, name);
            callee
        }
        _ => x.method(receiver, name),
    };
    x.call_with(callee, args)
}

fn call<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (receiver, name) = (node.field("receiver"), node.field("method")?);
    let args: Vec<Node> =
        node.field("arguments").parts().into_iter().chain(node.field("block")).collect();
    let in_class_body = x.place.class.filter(|_| x.place.function.is_none());
    match (receiver, x.text(name), in_class_body) {
        (Some(class), "new", _) if class.is("constant") || class.is("scope_resolution") => {
            x.call(receiver, args)
        }
        (None, how @ ("require" | "require_relative"), _) => {
            let path = x.text(
                args.first()
                    .copied()
                    .filter(|path| path.named_child_count() == 1)
                    .part("string_content")?,
            );
            x.import_module(
                &if how == "require" { path.to_owned() } else { format!("./{path}") },
                node,
            );
            DONE
        }
        (None, "include" | "extend" | "prepend", Some(class)) => {
            args.into_iter()
                .filter(|module| !module.is("self"))
                .for_each(|module| x.base(class, module, EdgeKind::Inherits));
            DONE
        }
        (None, "attr_reader" | "attr_accessor", Some(class)) => {
            let is_writable = x.is_detailed() && x.text(name) == "attr_accessor";
            for symbol in args.into_iter().filter(|arg| arg.is("simple_symbol")) {
                let name = x.text(symbol).trim_start_matches(':');
                let (def, this) =
                    (x.define_as(SymbolKind::Method, name, symbol, node), x.add(Expr::This(class)));
                x.def(def).flags.is_static = x.place.is_static;
                let field = x.member_of(this, &format!("@{name}"));
                let reader = x.close_function(Signature::default(), field, None);
                x.set_signature(def, reader);
                if is_writable {
                    let writer = x.define_hidden(SymbolKind::Method, &format!("{name}="), symbol);
                    x.def(writer).flags.is_static = x.place.is_static;
                }
            }
            DONE
        }
        // A Rails concern defines its class methods in this block.
        (None, "class_methods", Some(_)) => {
            x.place.is_static = true;
            x.visit_children(node.field("block").field("body"))
        }
        // The block runs with another `self`.
        (_, "instance_eval" | "instance_exec" | "class_eval" | "module_eval" | "class_exec", _) => {
            x.visit(receiver);
            x.place.class = None;
            args.into_iter().for_each(|arg| x.visit(arg));
            DONE
        }
        (Some(receiver), "class", _) => Some(Expr::TypeOf(x.value(receiver))),
        (None, "super", _) => call_super(x, name, args),
        _ => send(x, receiver, name, args),
    }
}

/// `super` calls the method of the same name in a base.
fn call_super<'t>(x: &mut Extractor<'t>, at: Node, args: Vec<Node<'t>>) -> Option<Expr> {
    let method = x.place.owner.filter(|&owner| x.def(owner).kind == SymbolKind::Method);
    let mut callee = ExprId::UNKNOWN;
    if let Some(name) = method.map(|method| x.def(method).name) {
        let of = x.parent().map(|parent| x.add(parent))?;
        callee = x.add(Expr::Member { of, name });
        x.record(callee, EdgeKind::Calls, at);
    }
    x.call_with(callee, args)
}

fn assignment<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (target, right) = (node.field("left")?, node.field("right"));
    if target.is("constant") {
        x.place.home = constants(x);
        x.define_variable(SymbolKind::Constant, target, node, |x| x.value(right));
        return DONE;
    }
    let value = x.value(right);
    let bind = if x.is_local(x.text(target)) { Bind::Assigned } else { Bind::Local };
    x.pattern(target, Pattern::new(value, bind, node.end_byte()));
    Some(Expr::Value(value))
}

/// The scope that holds the current class's constants.
fn constants(x: &Extractor) -> ScopeId {
    let facts = &x.draft.facts;
    let mut scopes = std::iter::successors(Some(x.place.scope), |&scope| facts[scope].parent);
    scopes.find(|&scope| facts[scope].package.is_some()).unwrap_or_default()
}

fn class<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let written = node.field("name")?;
    let name = written.field("name").unwrap_or(written);
    x.place.home = constants(x);
    for outer in written
        .field("scope")
        .map_or("", |scope| x.text(scope))
        .split("::")
        .filter(|part| !part.is_empty())
    {
        x.open_package(outer);
    }
    let def =
        x.define(if node.is("class") { SymbolKind::Class } else { SymbolKind::Mixin }, name, node);
    x.def(def).flags.is_partial = true;
    let (short, whole) = (x.text(name), x.text(written).trim_start_matches(':').replace("::", "."));
    let qualified = &mut x.outline(def).qualified_name;
    qualified.replace_range(qualified.len() - short.len().., &whole);
    x.sign(def, node, node.field("body").or(node.part("end")));
    x.place.owner = Some(def);
    if let Some(base) = node.field("superclass") {
        x.base(def, base, EdgeKind::Inherits);
    }
    x.open_package(x.text(name));
    x.open_members(def);
    // A comment before the first member is a child of the class itself.
    node.named_children(&mut node.walk())
        .filter(Node::is_extra)
        .for_each(|comment| x.visit(comment));
    x.visit_children(node.field("body"))
}

fn method<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let name = node.field("name")?;
    let kind = if x.place.class.is_some() { SymbolKind::Method } else { SymbolKind::Function };
    let def = x.define(kind, name, node);
    x.place.is_static |= node.is("singleton_method");
    x.def(def).flags.is_static = x.place.is_static;
    // A method sees constants, but no local from around it.
    x.place.scope = constants(x);
    let signature = x.open_function(Some(def));
    x.pattern(node.field("parameters"), Pattern::new(ExprId::UNKNOWN, Bind::Local, 0));
    let function = x.close_function(signature, ExprId::UNKNOWN, node.field("body"));
    x.set_signature(def, function)
}
