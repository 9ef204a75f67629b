//! C and C++: finding the name and the parameters inside `*(*name)(int)`.

use super::super::kit::*;

pub(super) struct Declarator<'t> {
    pub name: Node<'t>,
    /// Set when the name is a function, rather than a pointer to one.
    pub function: Option<Node<'t>>,
}

impl<'t> Declarator<'t> {
    pub fn of(node: Node<'t>) -> Self {
        let layers: Vec<Node> = std::iter::successors(Some(node), |&layer| inner(layer)).collect();
        let around_name =
            layers.iter().rev().skip(1).find(|layer| !layer.is("parenthesized_declarator"));
        let function = around_name.copied().filter(|layer| layer.is("function_declarator"));
        Declarator { name: layers[layers.len() - 1], function }
    }
}

pub(super) fn inner(node: Node) -> Option<Node> {
    match node.kind() {
        "reference_declarator" | "parenthesized_declarator" | "variadic_declarator" => node.last(),
        "attributed_declarator" => node.first(),
        _ => node.field("declarator"),
    }
}

/// The type that `node` declares, unless it is `auto`.
pub(super) fn written_type(node: Node) -> Option<Node> {
    node.field("type").filter(|ty| !ty.is("placeholder_type_specifier"))
}

pub(super) fn parameters<'t>(
    x: &mut Extractor<'t>,
    signature: &mut Signature,
    list: Option<Node<'t>>,
) {
    signature.variadic = list.has("...")
        || list.has("variadic_parameter")
        || list.has("variadic_parameter_declaration");
    for param in list.parts() {
        if param.is("variadic_parameter_declaration") {
            x.pattern(param.field("declarator"), Pattern::new(ExprId::UNKNOWN, Bind::Local, 0));
        } else if x.text(param) != "void" && !param.is("variadic_parameter") {
            x.parameter(
                signature,
                param.field("declarator"),
                written_type(param),
                param.field("default_value"),
            );
        }
    }
}

/// `value`, or a pointer to it if `declarator` says so.
pub(super) fn as_declared(x: &mut Extractor, value: ExprId, declarator: Node) -> ExprId {
    if super::is_cpp(x) && is_pointer(declarator) { x.add(Expr::Pointer(value)) } else { value }
}

pub(super) fn is_pointer(declarator: Node) -> bool {
    let mut layers = std::iter::successors(Some(declarator), |&layer| inner(layer));
    layers.any(|layer| layer.is("pointer_declarator") || layer.is("array_declarator"))
}
