//! Elixir: modules, and what brings their names into scope. `A.B` is the member `B` of the package `A`.

use super::super::kit::*;
use super::{arguments, option};
use crate::facts::{INCLUDES, with_arity};

/// Binds, in a module, what the function of this name gives to those that `use` it.
fn quote_binding(function: &str) -> String {
    format!("quote {function}")
}

pub(super) fn named(x: &mut Extractor, full: &str) -> Expr {
    let (package, name) = full.rsplit_once('.').unwrap_or(("", full));
    let of = Expr::Package(x.draft.intern(package));
    Expr::Path { of: x.add(of), name: x.draft.intern(name) }
}

/// The name of the module that `node` is, with its alias expanded.
pub(super) fn full_name(x: &mut Extractor, node: Node) -> Option<String> {
    let written = x.text(node);
    let is_module = node.is("alias")
        || written == "__MODULE__"
        || (node.is("dot") && node.field("right").is("alias") && written.starts_with("__MODULE__"));
    // A route's module, after its path, is in that of the `scope` around it.
    let scope = x.place.receiver.filter(|_| is_module && node.prev_named_sibling().is("string"));
    let scoped = scope.map(|scope| format!("{}.{written}", &x.draft.facts[scope]));
    is_module.then(|| expanded(x, scoped.as_deref().unwrap_or(written)))
}

fn expanded(x: &mut Extractor, written: &str) -> String {
    let first = written.split('.').next().unwrap_or(written);
    let known =
        x.find_binding(&format!("alias {first}")).and_then(|alias| x.draft.facts[alias].name());
    known.map_or(written.to_owned(), |full| {
        format!("{}{}", &x.draft.facts[full], &written[first.len()..])
    })
}

fn alias(x: &mut Extractor, short: &str, full: &str) {
    let full = Expr::Package(x.draft.intern(full));
    let (short, full) = (x.draft.intern(&format!("alias {short}")), x.add(full));
    x.draft.bind(x.place.home, short, full);
}

/// `None` unless the call of `keyword` declares something.
pub(super) fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>, keyword: &str) -> Option<Expr> {
    let args = arguments(node);
    match (keyword, args.first().copied()) {
        ("defmodule" | "defprotocol" | "defimpl", Some(name)) => define(x, node, name, keyword),
        ("alias" | "require" | "import" | "use", Some(first)) => {
            let group = first.field("right").filter(|group| group.is("tuple"));
            for one in group.map_or(vec![first], NodeExt::parts) {
                let full = match group {
                    Some(_) => format!("{}.{}", full_name(x, first.field("left")?)?, x.text(one)),
                    None => full_name(x, one)?,
                };
                let module = named(x, &full);
                let module = x.add(module);
                x.import(module, one);
                match (keyword, option(x, node, "as")) {
                    (_, Some(short)) => alias(x, x.text(short), &full),
                    ("alias", None) => alias(x, full.rsplit('.').next()?, &full),
                    ("import", _) => {
                        import(x, module, option(x, node, "only"), option(x, node, "except"))
                    }
                    ("use", _) => {
                        // Phoenix's `use App, :controller` takes the quote of the function that it names.
                        let which = args
                            .get(1)
                            .filter(|which| which.is("atom"))
                            .map_or("__using__", |&which| &x.text(which)[1..]);
                        let quoted = x.member_of(module, &quote_binding(which));
                        x.glob(quoted);
                        x.alias_in(ScopeId::FILE, INCLUDES, module);
                    }
                    _ => {}
                }
            }
            DONE
        }
        ("quote", _) => {
            let function = x.place.owner.filter(|&owner| x.def(owner).kind.is_callable())?;
            let name = quote_binding(&x.draft.facts[x.draft.facts[function].name]);
            let module = x.def(function).parent.and_then(|module| x.def(module).body)?;
            let quoted = Expr::Scope(x.open_block());
            let quoted = x.add(quoted);
            x.alias_in(module, &name, quoted);
            x.visit_children(node)
        }
        // One quote takes in another's imports.
        ("unquote", Some(inner))
            if let Some(function) =
                inner.field("target").filter(|target| target.is("identifier")) =>
        {
            let quoted = x.lookup(&quote_binding(x.text(function)));
            let quoted = x.add(quoted);
            x.glob(quoted);
            None
        }
        // In Phoenix's router, it starts the names of the controllers inside.
        ("scope", Some(_))
            if let Some(&prefix) = args.get(1).filter(|prefix| prefix.is("alias")) =>
        {
            let outer = x
                .place
                .receiver
                .map_or(String::new(), |outer| format!("{}.", &x.draft.facts[outer]));
            x.place.receiver = Some(x.draft.intern(&format!("{outer}{}", x.text(prefix))));
            x.visit_children(node.part("do_block"))
        }
        // ExUnit's tests have titles instead of names.
        ("test" | "describe", Some(title))
            if title.is("string") && x.place.function.is_none() && node.has("do_block") =>
        {
            let def = x.describe(
                SymbolKind::Function,
                &format!("{keyword} {}", unquote(x.text(title))),
                title,
                node,
            );
            x.place.owner = Some(def);
            x.visit_children(node.part("do_block"))
        }
        _ => None,
    }
}

fn import(x: &mut Extractor, module: ExprId, only: Option<Node>, except: Option<Node>) {
    let is_whole = only.first().parts().is_empty();
    if is_whole {
        x.glob(module);
    }
    for pair in if is_whole { except } else { only }.first().parts() {
        let Some((key, Ok(arity))) =
            pair.field("key").zip(pair.field("value").map(|arity| x.text(arity).parse()))
        else {
            continue;
        };
        let name = with_arity(x.text(key).trim_end().trim_end_matches(':'), arity);
        let function = x.member_of(module, &name);
        x.import(function, key);
        // A name is left out because it means something else here.
        let meant = if is_whole { x.add(Expr::Plain) } else { function };
        x.alias(&name, meant);
    }
}

fn define<'t>(
    x: &mut Extractor<'t>,
    node: Node<'t>,
    name: Node<'t>,
    keyword: &str,
) -> Option<Expr> {
    let outer = Some(expanded(x, "__MODULE__")).filter(|outer| outer != "__MODULE__");
    let full = match (keyword, outer) {
        ("defimpl", outer) => format!(
            "{}.{}",
            full_name(x, name)?,
            option(x, node, "for")
                .and_then(|ty| full_name(x, ty))
                .or(outer)
                .unwrap_or("Any".to_owned())
        ),
        (_, Some(outer)) if name.is("alias") => {
            let first = x.text(name).split('.').next()?;
            alias(x, first, &format!("{outer}.{first}"));
            format!("{outer}.{}", x.text(name))
        }
        _ => full_name(x, name)?,
    };
    let (package, short) = full.rsplit_once('.').unwrap_or(("", &full));
    x.open_hidden_members();
    x.join_package(package);
    let written = x.text(name).rsplit('.').next().filter(|written| *written == short);
    let def = x.define_as(SymbolKind::Module, written.unwrap_or(short), name, node);
    x.outline(def).qualified_name.clone_from(&full);
    x.sign(def, node, node.part("do_block"));
    x.enter(def);
    x.def(def).body = Some(x.place.home);
    x.place.function = None;
    if keyword == "defimpl" {
        x.type_as(name, EdgeKind::Implements);
    }
    alias(x, "__MODULE__", &full);
    x.visit_children(node.part("do_block"))
}
