//! Elixir: modules by their full names, and what `use` may bring along.

use graphflow_syntax::facts::{INCLUDES, ScopeId};
use graphflow_text::without_arity;

use super::kit::*;

pub(super) struct Elixir;

impl Rules for Elixir {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics::PLAIN
    }

    fn prelude(&self) -> &'static Facts {
        no_prelude()
    }

    fn submodule<'p>(&self, _: &mut Resolver<'p>, module: &Ty<'p>, name: &'p str) -> Ty<'p> {
        if matches!(module, Ty::Package(..)) { Ty::Foreign(name) } else { Ty::Missing }
    }

    /// A macro of the project can import any of its functions.
    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        _: Namespace,
    ) -> Ty<'p> {
        let mut used = r.bindings(from, ScopeId::FILE, INCLUDES).iter();
        let uses_own = used.any(|module| {
            matches!(r.evaluate(from, module.target, Namespace::Type), Ty::Named(..))
        });
        if uses_own && r.is_published(Topic::Method, without_arity(name)) {
            Ty::Unknown
        } else {
            Ty::Missing
        }
    }

    fn publish(&self, _: &str, facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        for def in facts.defs.iter().filter(|def| def.kind.is_callable()) {
            announce(Topic::Method, &facts[def.name]);
        }
    }
}
