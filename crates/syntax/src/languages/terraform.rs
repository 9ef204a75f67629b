//! Terraform. A module is a folder, and each kind of block in it is a package: `/infra#var`.

use super::kit::*;

pub(crate) const READER: Reader = Reader { read, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "config_file" => {
            x.join_package(&format!("/{}", RelPath::new(x.path).folder()));
            x.visit_children(node)
        }
        "block" if x.place.home == ScopeId::FILE => block(x, node),
        "attribute" | "object_elem"
            if node.first().is_some_and(|key| !x.text(key).starts_with(['(', '"'])) =>
        {
            x.forward(node.last())
        }
        // The grammar lists `var.a.b` flat, also among the operands of an operation.
        _ => {
            let parts = node.parts();
            for (position, &part) in parts.iter().enumerate() {
                if part.is("variable_expr") {
                    let steps = &parts[position + 1..];
                    reference(
                        x,
                        part,
                        &if steps.is_empty() { steps_after(node) } else { steps.to_vec() },
                    );
                }
            }
            None
        }
    }
}

/// The grammar puts the steps of an operation's last operand after the whole operation.
fn steps_after(node: Node) -> Vec<Node> {
    let operations = std::iter::successors(Some(node), Node::parent)
        .take_while(|outer| outer.kind().ends_with("operation"));
    let first = operations.into_iter().find_map(|operation| operation.next_named_sibling());
    std::iter::successors(first, Node::next_named_sibling).collect()
}

fn package(x: &mut Extractor, folder: &str, kind: &str) -> ExprId {
    let package = Expr::Package(x.draft.intern(&format!("/{folder}#{kind}")));
    x.add(package)
}

fn refer(x: &mut Extractor, of: ExprId, name: Node) -> ExprId {
    let member = x.member_of(of, x.text(name));
    x.record(member, EdgeKind::References, name);
    member
}

/// `var.name`, `aws_vpc.name`, `data.aws_ami.name` or `module.name.output`.
fn reference(x: &mut Extractor, head: Node, after: &[Node]) -> Option<()> {
    let steps =
        after.iter().take_while(|step| matches!(step.kind(), "get_attr" | "index" | "splat"));
    let mut names = steps.filter_map(|&step| {
        if step.is("splat") { step.first().first() } else { Some(step) }
            .filter(|step| step.is("get_attr"))
            .first()
    });
    let kind = match x.text(head) {
        "each" | "count" | "path" | "self" | "terraform" => return None,
        data @ ("data" | "ephemeral") => format!("{data}.{}", x.text(names.next()?)),
        kind => kind.to_owned(),
    };
    let of = package(x, RelPath::new(x.path).folder(), &kind);
    let target = refer(x, of, names.next()?);
    if kind == "module" {
        refer(x, target, names.next()?);
    }
    Some(())
}

/// Defines `name` among the blocks of this `kind`, and moves inside it.
fn define(x: &mut Extractor, symbol: SymbolKind, kind: &str, name: Node, node: Node) -> DefId {
    x.open_block();
    x.join_package(&format!("/{}#{kind}", RelPath::new(x.path).folder()));
    let def = x.define(symbol, name, node);
    x.outline(def).qualified_name = format!("{kind}.{}", x.text(name));
    x.place.owner = Some(def);
    def
}

fn block<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let labels = node.parts().into_iter().take_while(|part| !part.is("block_start"));
    let labels =
        Vec::from_iter(labels.map(|label| label.part("template_literal").unwrap_or(label)));
    let body = node.part("body");
    let attributes = body.parts().into_iter().filter(|part| part.is("attribute"));
    match (x.text(*labels.first()?), &labels[1..]) {
        ("locals", _) => {
            let outer = x.place;
            for attribute in attributes {
                define(x, SymbolKind::Constant, "local", attribute.first()?, attribute);
                x.visit(attribute);
                x.place = outer;
            }
            return DONE;
        }
        ("variable", &[name]) => _ = define(x, SymbolKind::Variable, "var", name, node),
        ("output", &[name]) => _ = define(x, SymbolKind::Constant, "output", name, node),
        ("resource", &[ty, name]) => _ = define(x, SymbolKind::Resource, x.text(ty), name, node),
        (data @ ("data" | "ephemeral"), &[ty, name]) => {
            _ = define(x, SymbolKind::Resource, &format!("{data}.{}", x.text(ty)), name, node)
        }
        ("module", &[name]) => {
            let def = define(x, SymbolKind::Resource, "module", name, node);
            let source = attributes
                .clone()
                .find(|attribute| attribute.first().is_some_and(|key| x.text(key) == "source"));
            let written = source
                .last()
                .map(|value| unquote(x.text(value)))
                .filter(|written| written.starts_with('.'));
            if let Some(folder) = written
                .and_then(|written| RelPath::new(RelPath::new(x.path).folder()).join(written))
            {
                let whole = Expr::Package(x.draft.intern(&format!("/{folder}")));
                let (whole, inputs) = (x.add(whole), package(x, &folder, "var"));
                x.import(whole, source?);
                x.def(def).value = package(x, &folder, "output");
                attributes.filter_map(NodeExt::first).for_each(|input| _ = refer(x, inputs, input));
            }
        }
        _ => _ = x.open_block(),
    }
    x.visit_children(body)
}
