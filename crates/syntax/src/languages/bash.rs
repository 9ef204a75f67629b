//! Bash and POSIX shell.

use super::kit::*;

pub(crate) const READER: Reader = Reader { read, ..Reader::PLAIN };

fn read<'t>(x: &mut Extractor<'t>, node: Node<'t>) -> Option<Expr> {
    match node.kind() {
        "function_definition" => {
            // A function is global wherever it is defined.
            x.place.home = ScopeId::FILE;
            let def = x.define(SymbolKind::Function, node.field("name")?, node);
            x.open_function(Some(def));
            x.visit_children(node.field("body"))
        }
        "command" => {
            let name = node.field("name").first().filter(|name| name.is("word"))?;
            match (x.text(name), node.field("argument")) {
                ("source" | ".", Some(path)) => {
                    let script = x.import_module(&x.text(path).replace(['"', '\''], ""), node);
                    x.scope_mut(ScopeId::FILE).globs.push(script);
                }
                _ => _ = x.method(None, name),
            }
            x.visit_children(node)
        }
        "variable_assignment" if x.place.function.is_none() => {
            let name = node.field("name").filter(|name| name.is("variable_name"))?;
            x.define_variable(SymbolKind::Variable, name, node, |x| x.value(node.field("value")));
            DONE
        }
        _ => None,
    }
}
