//! Objective-C, as far as it adds to C. A method is named by the first part of its selector, and
//! the other parts are the labels of its parameters.

use super::super::kit::*;
use super::declarators::{self, Declarator};

pub(crate) const READER: Reader = Reader { read, separator: ".", ..super::READER };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "identifier" if x.text(node) == "self" => x.this(),
        "identifier" if x.text(node) == "super" => x.parent(),
        "identifier"
            if x.text(node).starts_with('_')
                && x.place.class.is_some()
                && !x.is_local(x.text(node)) =>
        {
            let this = x.this()?;
            let this = x.add(this);
            let variable = x.member_of(this, x.text(node));
            x.record(variable, EdgeKind::References, node);
            let global = x.lookup(x.text(node));
            let global = x.add(global);
            x.record(global, EdgeKind::References, node);
            Some(Expr::Value(variable))
        }
        "type_identifier" if x.text(node) == "instancetype" => {
            x.place.is_static = false;
            x.this_type()
        }
        "type_name" | "method_type" => x.forward(type_in(node)),
        "typedefed_specifier" if x.text(node) == "Class" => DONE,
        "typedefed_specifier" => {
            let protocols = node
                .part("protocol_reference_list")
                .parts()
                .into_iter()
                .map(|name| protocol(x, name, EdgeKind::References));
            Some(Expr::Union(protocols.collect()))
        }
        "field_expression" if node.has(".") => {
            // A dot can also call a method.
            let of = x.value(node.field("argument"));
            let member = x.member_of(of, x.text(node.field("field")?));
            let result = x.add(Expr::Call { callee: member, args: [].into() });
            x.record(member, EdgeKind::References, node.field("field")?);
            Some(Expr::Either(result, x.add(Expr::Value(member))))
        }
        "generic_specifier" => x.generic(node.first(), node.parts().split_off(1)),
        "message_expression" => message(x, node),
        "for_statement" if node.has("in") => {
            let [.., name, collection, body] = node.parts()[..] else { return None };
            x.for_each(Some(name), node.field("type"), Some(collection), Some(body))
        }
        "block_literal" => {
            let mut signature = x.open_function(None);
            declarators::parameters(x, &mut signature, node.part("parameter_list"));
            Some(x.close_function(signature, ExprId::UNKNOWN, node.part("compound_statement")))
        }
        "class_interface" | "protocol_declaration" | "class_implementation" => class(x, node),
        "method_declaration" | "method_definition" => method(x, node),
        "property_declaration" | "instance_variable" => {
            let declaration = node.part("struct_declaration")?;
            let is_static = node
                .part("property_attributes_declaration")
                .parts()
                .into_iter()
                .any(|attribute| x.text(attribute) == "class");
            let value = x.instance(type_in(declaration));
            for declarator in
                declaration.parts().into_iter().filter(|part| part.is("struct_declarator"))
            {
                let name = Declarator::of(declarator.first()?).name;
                let def = x.define(SymbolKind::Field, name, node);
                (x.def(def).value, x.def(def).flags.is_static) = (value, is_static);
                // A property is kept in a variable of its name with an underscore.
                let target = x.add(Expr::Def(def));
                x.alias(&format!("_{}", x.text(name)), target);
            }
            DONE
        }
        "class_declaration"
        | "protocol_forward_declaration"
        | "property_implementation"
        | "module_import"
        | "selector_expression" => DONE,
        _ => super::read(x, node),
    }
}

fn type_in(node: Node) -> Option<Node> {
    node.parts()
        .into_iter()
        .find(|part| !part.is("type_qualifier") && !part.is("attribute_specifier"))
}

/// A protocol can have the name of a class.
fn protocol_binding(name: &str) -> String {
    format!("@{name}")
}

fn protocol(x: &mut Extractor, name: Node, edge: EdgeKind) -> ExprId {
    let protocol = x.lookup(&protocol_binding(x.text(name)));
    let (protocol, outer) = (x.add(protocol), std::mem::replace(&mut x.place.in_type, true));
    x.record(protocol, edge, name);
    x.place.in_type = outer;
    protocol
}

fn labelled(x: &mut Extractor, label: &str, value: ExprId) -> ExprId {
    let label = x.draft.intern(label);
    x.add(Expr::Labelled { label, value })
}

fn message<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (selector, receiver) = (node.fields("method"), x.value(node.field("receiver")));
    let (name, mut args) = (*selector.first()?, Vec::new());
    let mut label = None;
    for part in node.parts().into_iter().skip(1) {
        if selector.contains(&part) {
            label = Some(x.text(part));
        } else {
            let value = x.value(part);
            args.push(label.take().map_or(value, |label| labelled(x, label, value)));
        }
    }
    let callee = Expr::Member { of: receiver, name: x.draft.intern(x.text(name)) };
    let callee = x.add(callee);
    x.record(callee, EdgeKind::Calls, name);
    let call = x.add_call(callee, args.into());
    Some(match x.text(name) {
        "alloc" | "new" | "allocWithZone" => Expr::Call { callee: receiver, args: [].into() },
        "class" => Expr::TypeOf(receiver),
        name if name.starts_with("init")
            || matches!(name, "copy" | "retain" | "autorelease" | "self") =>
        {
            Expr::Value(receiver)
        }
        // A property is read by a message too.
        _ => Expr::Either(call, x.add(Expr::Value(callee))),
    })
}

fn class<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let name = node.part("identifier")?;
    let def = if node.is("class_implementation") || node.has("(") {
        let def = x.define_extension(x.text(name), name);
        x.def(def).value = x.ty(name);
        def
    } else {
        let is_class = node.is("class_interface");
        let def = x.describe(
            if is_class { SymbolKind::Class } else { SymbolKind::Interface },
            x.text(name),
            name,
            node,
        );
        let target = x.add(Expr::Def(def));
        x.alias(
            &if is_class { x.text(name).to_owned() } else { protocol_binding(x.text(name)) },
            target,
        );
        x.enter(def);
        def
    };
    let mut is_generic = node.field("superclass").is_some();
    for part in node.parts().into_iter().skip_while(|&part| part != name).skip(1) {
        match part.kind() {
            "identifier" if Some(part) == node.field("superclass") => {
                is_generic = false;
                x.base(def, part, EdgeKind::Inherits);
            }
            "parameterized_arguments" | "protocol_reference_list" if !is_generic => {
                part.parts().into_iter().for_each(|name| {
                    let base = protocol(x, name, EdgeKind::Inherits);
                    x.def(def).bases.push(base);
                });
            }
            _ => {}
        }
    }
    // Only variables need no receiver, so a function is never taken for a method.
    x.open_members(def);
    let is_header = |part: &Node| {
        matches!(
            part.kind(),
            "identifier"
                | "parameterized_arguments"
                | "protocol_reference_list"
                | "generic_arguments"
        )
    };
    node.named_children(&mut node.walk()).filter(|part| !is_header(part)).for_each(|member| {
        let inner =
            member.first().filter(|_| member.is("implementation_definition")).unwrap_or(member);
        let inside = x.place;
        if matches!(inner.kind(), "function_definition" | "declaration" | "type_definition") {
            (x.place.home, x.place.owner, x.place.class) = (ScopeId::FILE, None, None);
        }
        x.visit(member);
        x.place = inside;
    });
    DONE
}

fn method<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let (name, body) = (node.part("identifier")?, node.part("compound_statement"));
    let def = x.define(SymbolKind::Method, name, node);
    x.sign(def, node, body);
    x.place.is_static = node.has("+");
    (x.def(def).flags.declaration, x.def(def).flags.is_static) =
        (body.is_none(), x.place.is_static);
    let (mut signature, mut label) = (x.open_function(Some(def)), None);
    for part in node.parts() {
        if part.is("identifier") {
            label = Some(part);
        } else if part.is("method_parameter") {
            x.parameter(&mut signature, part.part("identifier"), part.part("method_type"), None);
            x.label_parameter(&mut signature, label.take());
        }
    }
    signature.variadic = node.has("...");
    let returns = x.instance(node.part("method_type"));
    let function = x.close_function(signature, returns, body);
    x.set_signature(def, function)
}
