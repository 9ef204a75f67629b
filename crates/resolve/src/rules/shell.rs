//! Shell: `source`.

use graphflow_syntax::facts::{Expr, ScopeId};

use super::kit::*;

/// How many of the scripts that source one are searched.
const MAX_PARENTS: usize = 16;

pub(super) struct Shell;

impl Rules for Shell {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            one_namespace: false,
            separate_fields: true,
            publishes_exports: true,
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        no_prelude()
    }

    /// A path usually starts with a variable that holds the script's folder or the project's.
    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let after_variable = specifier
            .rfind(['$', ')', '}'])
            .map(|at| specifier[at..].split_once('/').map_or("", |(_, rest)| rest));
        r.module_near(from, &[""], after_variable.unwrap_or(specifier)).or_else(|| Ty::Foreign(""))
    }

    /// A sourced script sees all that the scripts which source it do, where those agree.
    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        if !r.is_published(Topic::Export, name) {
            return Ty::Missing;
        }
        let (mut scripts, mut next) = (vec![from], 0);
        while let Some(&script) = scripts.get(next).filter(|_| scripts.len() <= MAX_PARENTS) {
            next += 1;
            for parent in r.publishers(Topic::Parent, RelPath::new(r.path(script)).name()) {
                // A test's mock is not what the script means.
                let counts =
                    !scripts.contains(&parent) && (r.is_shipped(parent) || !r.is_shipped(from));
                if counts && sources(r, parent, script) {
                    scripts.push(parent);
                }
            }
        }
        let found =
            scripts[1..].iter().map(|&script| r.scope_member(script, ScopeId::FILE, name, want));
        let found = Vec::from_iter(found.filter(|one| !one.is_missing()));
        let is_clear =
            scripts.len() <= MAX_PARENTS && found.iter().all(|one| one.is_like(&found[0]));
        found.into_iter().next().filter(|_| is_clear).unwrap_or(Ty::Unknown)
    }

    fn publish(&self, _: &str, facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        for &glob in facts.scopes.first().map_or(&[][..], |scope| &scope.globs) {
            if let Expr::Module(specifier) = facts[glob] {
                announce(Topic::Parent, RelPath::new(&facts[specifier]).name());
            }
        }
    }
}

fn sources(r: &mut Resolver, parent: FileId, script: FileId) -> bool {
    r.globs(parent, ScopeId::FILE).iter().any(|&glob| {
        matches!(r.evaluate(parent, glob, Namespace::Type), Ty::Scope(file, ..) if file == script)
    })
}
