//! Finds a name through glob imports.

use graphflow_graph::{FileId, RelPath};
use graphflow_syntax::Facts;
use graphflow_syntax::facts::{Expr, ExprId, MANY_GLOBS, ScopeId, glob_binding};
use rustc_hash::FxHashSet;

use crate::keys::Topic;
use crate::lookup::Namespace;
use crate::resolver::Resolver;
use crate::ty::Ty;

/// Announces the names that a glob import of this file can give.
pub(crate) fn publish(facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
    let globs = facts.scopes.get(facts.exports.index()).map_or(&[][..], |scope| &scope.globs);
    let literals = globs.iter().filter_map(|&glob| match facts[glob] {
        Expr::Scope(scope) => Some(scope),
        _ => None,
    });
    for binding in literals.chain([facts.exports]).flat_map(|scope| facts.bindings_in(scope)) {
        announce(Topic::Export, &facts[binding.name]);
    }
}

impl<'p> Resolver<'p> {
    /// Searches the glob imports of a scope, and theirs in turn, nearest first.
    pub fn through_globs(
        &mut self,
        file: FileId,
        scope: ScopeId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        if self.globs(file, scope).is_empty() {
            return Ty::Missing;
        }
        let (mut scopes, mut next) = (vec![(file, scope)], 0);
        let mut seen = FxHashSet::from_iter([(file, scope)]);
        while let Some(&(file, scope)) = scopes.get(next) {
            next += 1;
            let (likely, others) = self.globs_for(file, scope, name);
            for &glob in likely.iter().chain(others) {
                let named = self.evaluate(file, glob, Namespace::Type);
                let found = match self.value_of(named) {
                    Ty::Scope(file, scope, _)
                        if seen.contains(&(file, scope))
                            || !self.rules.lets_glob_see(self, file, name) =>
                    {
                        continue;
                    }
                    Ty::Scope(file, scope, _) => {
                        seen.insert((file, scope));
                        scopes.push((file, scope));
                        self.bound(file, scope, name, want).or_else(|| {
                            match likely.contains(&glob) {
                                true => self
                                    .bounded(|r| r.through_globs(file, scope, name, want))
                                    .unwrap_or_default(),
                                false => Ty::Missing,
                            }
                        })
                    }
                    Ty::Standard => self.builtin(name, want),
                    // Anything could come from an outside module, so it explains nothing.
                    source => match self.member(&source, name, want) {
                        Ty::Foreign(_) | Ty::Unknown => continue,
                        found => found,
                    },
                };
                if !found.is_missing() {
                    return found;
                }
            }
        }
        Ty::Missing
    }

    /// The glob imports to try for `name`. In a wide barrel, those that are named after a file which
    /// exports it, or after a folder around that file, go first.
    fn globs_for(
        &mut self,
        file: FileId,
        scope: ScopeId,
        name: &str,
    ) -> (Vec<ExprId>, &'p [ExprId]) {
        let all = self.globs(file, scope);
        if all.len() <= MANY_GLOBS
            || !self.semantics.publishes_exports
            || scope != self.facts(file).exports
        {
            return (Vec::new(), all);
        }
        let exporters = self.publishers(Topic::Export, name);
        let mut likely = Vec::new();
        for &exporter in exporters.iter().filter(|_| exporters.len() < all.len()) {
            let path = RelPath::new(self.path(exporter));
            let folders = path.ancestors().map(|folder| RelPath::new(folder).name());
            for module in [path.stem()].into_iter().chain(folders) {
                let globs = self.bindings(file, scope, &glob_binding(module));
                likely.extend(globs.iter().map(|binding| binding.target));
            }
        }
        (likely, if exporters.is_empty() { &[] } else { all })
    }
}
