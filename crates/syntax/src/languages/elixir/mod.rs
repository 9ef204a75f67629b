//! Elixir: calls. Everything in the language is one, and a function is known by its name and arity.

mod modules;

use graphflow_text::is_among;

use super::kit::*;
use crate::facts::with_arity;

pub(crate) const READER: Reader = Reader { read, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "source" => {
            x.join_package("");
            x.visit_children(node)
        }
        "alias" | "dot" | "identifier" => {
            let module = modules::full_name(x, node)?;
            let module = modules::named(x, &module);
            if node.is("identifier") { Some(module) } else { x.used(module, node) }
        }
        "call" => {
            let keyword = node
                .field("target")
                .filter(|target| target.is("identifier"))
                .map_or("", |target| x.text(target));
            match keyword {
                _ if x.place.in_type => x.visit_children(node),
                "def" | "defp" | "defmacro" | "defmacrop" | "defguard" | "defguardp"
                | "defdelegate" => define(x, node, keyword),
                _ => modules::read(x, node, keyword).or_else(|| call(x, node, 0)),
            }
        }
        "binary_operator" if node.has("|>") => {
            x.visit(node.field("left"));
            call(x, node.field("right")?, 1)
        }
        // `&name/2`
        "unary_operator" if node.has("&") && node.field("operand").has("/") => {
            let capture = node.field("operand")?;
            let (function, arity) =
                (capture.field("left")?, x.text(capture.field("right")?).parse().ok()?);
            refer(x, function.field("target").unwrap_or(function), arity, EdgeKind::References)
        }
        "unary_operator" if node.has("@") => attribute(x, node),
        _ => None,
    }
}

fn arguments(call: Node) -> Vec<Node> {
    call.part("arguments").parts()
}

/// The value of `key:` among a call's options.
fn option<'t>(x: &Extractor<'t>, call: Node<'t>, key: &str) -> Option<Node<'t>> {
    let pairs = call.part("arguments").part("keywords").parts();
    pairs
        .into_iter()
        .find(|pair| {
            pair.field("key")
                .is_some_and(|own| x.text(own).trim_end().strip_suffix(':') == Some(key))
        })
        .field("value")
}

/// Makes `name` or `Module.name` a use of the function with this `arity`.
fn refer<'t>(
    x: &mut Extractor<'t>,
    target: Node<'t>,
    arity: usize,
    kind: EdgeKind,
) -> Option<Expr> {
    let name = if target.is("dot") { target.field("right") } else { Some(target) };
    let name = name.filter(|name| name.is("identifier"))?;
    let written = with_arity(x.text(name), arity);
    let function = match target.field("left") {
        Some(atom) if atom.is("atom") => return DONE,
        Some(module) => Expr::Member { of: x.value(module), name: x.draft.intern(&written) },
        None => x.lookup(&written),
    };
    let function = x.add(function);
    x.record(function, kind, name);
    DONE
}

/// `piped` counts the argument that `|>` gives.
fn call<'t>(x: &mut Extractor<'t>, node: Node<'t>, piped: usize) -> Option<Expr> {
    let (target, args) = (node.field("target").unwrap_or(node), arguments(node));
    let block = node.part("do_block");
    let is_field = target.is("dot")
        && !node.has("arguments")
        && piped == 0
        && target.field("left").is_none_or(|left| modules::full_name(x, left).is_none());
    let is_special = is_among(
        x.text(target),
        "if unless case cond with for try receive quote unquote unquote_splicing raise",
    );
    // A block is the last of the options, if there are any.
    let extra = usize::from(block.is_some() && !args.last().copied().is("keywords"));
    if is_field
        || is_special
        || refer(x, target, args.len() + piped + extra, EdgeKind::Calls).is_none()
    {
        x.visit(target.field("left").filter(|_| target.is("dot")).or(Some(target)));
    }
    plug(x, target, &args);
    args.into_iter().chain(block).for_each(|part| x.visit(part));
    DONE
}

/// Plug and Phoenix name functions by atoms: `plug :auth`, and `get "/", PageController, :home`.
fn plug<'t>(x: &mut Extractor<'t>, target: Node<'t>, args: &[Node<'t>]) -> Option<()> {
    let is_route = is_among(x.text(target), "get post put patch delete head options");
    let (module, atom) = match *args {
        _ if x.place.function.is_some() => return None,
        [atom, ..] if x.text(target) == "plug" && atom.is("atom") => (None, atom),
        [module, ..] if x.text(target) == "plug" => (Some(module), target),
        [path, module, atom, ..] if is_route && path.is("string") && atom.is("atom") => {
            (Some(module), atom)
        }
        _ => return None,
    };
    let name = with_arity(if atom == target { "call" } else { &x.text(atom)[1..] }, 2);
    let function = match module {
        Some(module) => {
            let module = modules::full_name(x, module)?;
            let of = modules::named(x, &module);
            Expr::Member { of: x.add(of), name: x.draft.intern(&name) }
        }
        None => x.lookup(&name),
    };
    let function = x.add(function);
    x.record(function, EdgeKind::References, atom);
    Some(())
}

fn attribute<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let operand = node.field("operand")?;
    let (name, value) = (x.text(operand.field("target")?), arguments(operand).first().copied());
    match name {
        "doc" | "spec" | "impl" | "deprecated" => x.note_attribute(node),
        "behaviour" => return Some(Expr::Value(x.type_as(value, EdgeKind::Implements))),
        _ => {}
    }
    match value.part("quoted_content") {
        Some(text) if name == "doc" => x.note_doc(node, text),
        Some(text) if name == "moduledoc" => x.document(x.place.owner?, x.text(text)),
        _ => {}
    }
    x.place.in_type = is_among(name, "spec type typep opaque callback macrocallback");
    x.visit_children(operand.part("arguments"))
}

/// All clauses of one name and arity are one symbol.
fn define<'t>(x: &mut Extractor<'t>, node: Node<'t>, keyword: &str) -> Option<Expr> {
    let args = arguments(node);
    let guarded = args.first().copied().filter(|head| head.has("when"));
    let head = guarded.field("left").or(args.first().copied())?;
    let (name, params) = (head.field("target").unwrap_or(head), arguments(head));
    if name.is("identifier") {
        let (written, defaults) =
            (x.text(name), params.iter().filter(|param| param.has("\\\\")).count());
        let binding = x.draft.intern(&with_arity(written, params.len()));
        let def = match x.draft.def_in(x.place.home, binding) {
            Some(def) => x.continue_definition(def, name, node),
            None => {
                let def = x.describe(
                    if keyword.starts_with("defmacro") {
                        SymbolKind::Macro
                    } else {
                        SymbolKind::Function
                    },
                    written,
                    name,
                    node,
                );
                x.sign(def, node, node.part("do_block").or(args.get(1).copied()));
                let target = x.add(Expr::Def(def));
                (params.len() - defaults..=params.len())
                    .for_each(|arity| x.alias(&with_arity(written, arity), target));
                def
            }
        };
        x.open_function(Some(def));
        if let Some(module) = option(x, node, "to").filter(|_| keyword == "defdelegate") {
            let own = option(x, node, "as");
            let theirs = with_arity(
                own.map_or(written, |atom| x.text(atom).trim_start_matches(':')),
                params.len(),
            );
            let function = Expr::Member { of: x.value(module), name: x.draft.intern(&theirs) };
            let function = x.add(function);
            x.record(function, EdgeKind::Calls, own.unwrap_or(name));
        }
    }
    let rest = args.into_iter().skip(1).chain(guarded.field("right")).chain(node.part("do_block"));
    params.into_iter().chain(rest).for_each(|part| x.visit(part));
    DONE
}
