//! JavaScript and TypeScript: ES modules and CommonJS.

use super::super::kit::*;
use super::definitions;

/// What `module.exports = value` binds, and `require` prefers to the exports themselves.
const WHOLE_MODULE: &str = "=";

fn source(x: &mut Extractor, specifier: Node) -> ExprId {
    x.import_module(unquote(x.text(specifier)), specifier)
}

/// The export `name`, or the module itself where it has none: CommonJS has no default.
fn export_or_module(x: &mut Extractor, module: ExprId, name: &str) -> ExprId {
    let export = x.member_of(module, name);
    x.add(Expr::Either(export, module))
}

/// The module that `node` loads, if it is `require("…")` or `import("…")`.
pub(super) fn required<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<ExprId> {
    matches!(x.text(node.field("function")?), "require" | "import").then_some(())?;
    let specifier = node.field("arguments").first().filter(|specifier| specifier.is("string"))?;
    let module = source(x, specifier);
    Some(export_or_module(x, module, WHOLE_MODULE))
}

pub(super) fn import<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    if let Some(clause) = node.part("import_require_clause") {
        let module = source(x, clause.field("source")?);
        let whole = export_or_module(x, module, WHOLE_MODULE);
        x.alias(x.text(clause.first()?), whole);
        return DONE;
    }
    let module = source(x, node.field("source")?);
    for clause in node.part("import_clause").parts() {
        match clause.kind() {
            "identifier" => {
                let default = x.member_of(module, "default");
                x.import(default, clause);
                let target = x.add(Expr::Either(default, module));
                x.alias(x.text(clause), target);
            }
            "namespace_import" => x.alias(x.text(clause.first()?), module),
            _ => specifiers(x, clause, Some(module), x.place.home),
        }
    }
    DONE
}

/// Binds each `name as alias` of `list` in `scope`, from `module` or else from this file.
fn specifiers<'t>(x: &mut Extractor<'t>, list: Node<'t>, module: Option<ExprId>, scope: ScopeId) {
    for specifier in list.parts() {
        let Some(name) = specifier.field("name") else { continue };
        let target = match module {
            Some(module) => {
                let member = x.member_of(module, unquote(x.text(name)));
                x.import(member, name)
            }
            None => x.value(name),
        };
        x.alias_in(scope, unquote(x.text(specifier.field("alias").unwrap_or(name))), target);
    }
}

pub(super) fn export<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    let is_top = x.place.home == ScopeId::FILE;
    let exports = if is_top { x.draft.facts.exports } else { x.place.home };
    node.fields("decorator").into_iter().for_each(|decorator| x.visit(decorator));
    if let Some(declaration) = node.field("declaration") {
        if let Some(name) = declaration.field("name").filter(|_| node.has("default")) {
            let target = x.lookup(x.text(name));
            let target = x.add(target);
            x.alias_in(exports, "default", target);
        } else {
            x.place.exported = is_top;
        }
        x.visit(declaration);
        return DONE;
    }
    if node.has("default") || node.has("=") {
        return export_whole(x, node.field("value").or(node.last())?, node, node.has("="));
    }
    let module = node.field("source").map(|specifier| source(x, specifier));
    if let Some(list) = node.part("export_clause") {
        specifiers(x, list, module, exports);
    } else if let Some(namespace) = node.part("namespace_export") {
        x.alias_in(exports, unquote(x.text(namespace.first()?)), module?);
    } else {
        x.scope_mut(exports).globs.extend(module);
    }
    DONE
}

/// `export default value`, or `module.exports = value` if `replaces` is set.
fn export_whole<'t>(
    x: &mut Extractor<'t>,
    value: Node<'t>,
    node: Node<'t>,
    replaces: bool,
) -> Option<Expr> {
    let exports = x.draft.facts.exports;
    x.place.is_exports = replaces && value.is("object");
    let target = exported_value(x, "default", value, node);
    x.alias_in(exports, "default", target);
    if replaces {
        x.alias_in(exports, WHOLE_MODULE, target);
        x.scope_mut(exports).globs.push(target);
    }
    DONE
}

/// A function or a class that is defined by being exported becomes a symbol.
fn exported_value<'t>(
    x: &mut Extractor<'t>,
    name: &str,
    value: Node<'t>,
    node: Node<'t>,
) -> ExprId {
    let Some(kind) = definitions::kind_of_value(value) else { return x.value(value) };
    let (outer, own_name) = (x.place, value.field("name").filter(|_| name == "default"));
    let def = match own_name {
        Some(own_name) => x.define(kind, own_name, node),
        None => x.describe(kind, name, node, node),
    };
    definitions::fill(x, def, value, node);
    x.place = outer;
    x.add(Expr::Def(def))
}

/// Reads `target = value` if it writes to `exports` or `module.exports`.
pub(super) fn assign_export<'t>(
    x: &mut Extractor<'t>,
    target: Node<'t>,
    value: Node<'t>,
    node: Node<'t>,
) -> Option<Expr> {
    if x.text(target) == "module.exports" {
        return export_whole(x, value, node, true);
    }
    matches!(x.text(target.field("object")?), "exports" | "module.exports").then_some(())?;
    let name = x.text(target.field("property")?);
    let exported = exported_value(x, name, value, node);
    x.alias_in(x.draft.facts.exports, name, exported);
    Some(Expr::Value(exported))
}

/// The promises in `Promise.all([a, b])`.
pub(super) fn promised_together<'t>(x: &Extractor<'t>, node: Node<'t>) -> Option<Vec<Node<'t>>> {
    (x.text(node.field("function")?) == "Promise.all").then_some(())?;
    let all = node
        .field("arguments")
        .first()
        .filter(|all| all.is("array") && !all.has("spread_element"))?;
    Some(all.parts())
}
