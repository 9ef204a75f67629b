//! The edges between definitions that no line of code spells out.

use graphflow_graph::{EdgeKind, Family, SymbolKind};

use crate::edges::Collector;
use crate::lookup::Namespace;
use crate::rules::Overloading;
use crate::ty::{DefRef, Subst, Ty};

/// How far up a hierarchy a cycle is looked for.
const MAX_ANCESTORS: usize = 64;

impl Collector<'_> {
    /// What a definition overrides, implements or declares.
    pub fn relatives(&mut self, def: DefRef) {
        let found = self.r.def(def);
        // A Go struct can embed a pointer to itself.
        let can_cycle = self.r.family == Family::Go && found.kind == SymbolKind::Struct;
        if found.kind.is_type() && !can_cycle && self.inherits_itself(def) {
            let warning =
                format!("line {}: `{}` inherits from itself", found.line, self.r.name_of(def));
            self.r.warnings.push(warning);
        }
        for definition in
            self.r.rules.definitions_of(&mut self.r, def).into_iter().filter(|&other| other != def)
        {
            self.relate(definition, EdgeKind::Implements, def);
        }
        if matches!(found.kind, SymbolKind::Method | SymbolKind::Property) {
            self.overridden(def);
        }
        if found.kind == SymbolKind::Class && found.bases.len() > 1 {
            self.inherited_implementations(def);
        }
        self.r.rules.implicit_edges(self, def);
    }

    /// In `class C extends Base implements I`, a method of `Base` can be what implements `I`.
    fn inherited_implementations(&mut self, class: DefRef) {
        for base in self.r.bases(class) {
            let Ty::Instance(interface, _) = base else { continue };
            let found = self.r.def(interface);
            let Some(body) = found.body.filter(|_| found.kind == SymbolKind::Interface) else {
                continue;
            };
            for binding in self.r.all_bindings(interface.file, body) {
                self.r.start_use();
                let name = &self.r.facts(interface.file)[binding.name];
                let Ty::Named(wanted, _) =
                    self.r.evaluate(interface.file, binding.target, Namespace::Call)
                else {
                    continue;
                };
                for given in self
                    .r
                    .member(&Ty::Instance(class, Subst::default()), name, Namespace::Call)
                    .alternatives()
                {
                    let Ty::Named(given, _) = *given else { continue };
                    let owner = self
                        .r
                        .parent_of(given)
                        .filter(|&owner| self.r.def(owner).kind == SymbolKind::Class);
                    if owner.is_some() && self.r.take_the_same(given, wanted) {
                        if owner != Some(class) {
                            self.relate(given, EdgeKind::Overrides, wanted);
                        }
                        break;
                    }
                }
            }
        }
    }

    fn overridden(&mut self, method: DefRef) {
        let name = self.r.name_of(method);
        let Some(owner) = self.r.parent_of(method).filter(|_| name != self.r.semantics.constructor)
        else {
            return;
        };
        for base in self.r.bases(owner) {
            for inherited in self.r.member(&base, name, Namespace::Call).alternatives() {
                if let Ty::Named(inherited, _) = *inherited
                    && inherited != method
                    && (self.r.semantics.overloading < Overloading::ByArguments
                        || self.r.take_the_same(method, inherited))
                {
                    self.relate(method, EdgeKind::Overrides, inherited);
                    break;
                }
            }
        }
    }

    fn inherits_itself(&mut self, def: DefRef) -> bool {
        let mut ancestors = vec![def];
        let mut next = 0;
        while let Some(&ancestor) = ancestors.get(next).filter(|_| next < MAX_ANCESTORS) {
            next += 1;
            for base in self.r.bases(ancestor) {
                match base {
                    // `class A(A)` and `struct N<n> : N<n - 1>` mean another type of that name.
                    Ty::Instance(base, _) if base == def && ancestor != def => return true,
                    Ty::Instance(base, _) if !ancestors.contains(&base) => ancestors.push(base),
                    _ => {}
                }
            }
        }
        false
    }
}
