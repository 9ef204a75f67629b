//! Dart: `package:` imports, and libraries in several parts.

use graphflow_syntax::Unit;
use graphflow_syntax::facts::{Expr, INCLUDES, ScopeId};

use super::kit::*;

pub(super) struct Dart;

impl Rules for Dart {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            extensions: true,
            extends_outside_types: true,
            publishes_exports: true,
            subscript: "[]",
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("dart.dart")
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let own = r.path(from);
        let place = match specifier.split_once(':') {
            None => RelPath::new(RelPath::new(own).folder()).join(specifier),
            Some(("package", rest)) if let Some((package, inside)) = rest.split_once('/') => {
                let mut manifests = r.publishers(Topic::Library, &Unit::name(package));
                manifests.retain(|&manifest| r.is_shipped(manifest) || !r.is_shipped(from));
                let nearest = manifests.into_iter().map(|manifest| RelPath::new(r.path(manifest)));
                let Some(manifest) = nearest.max_by_key(|manifest| manifest.shared_depth(own))
                else {
                    return Ty::Foreign("");
                };
                RelPath::new(manifest.folder()).join(&format!("lib/{inside}"))
            }
            Some(_) => return Ty::Foreign(""),
        };
        place.and_then(|place| r.file_at(&place)).map_or(Ty::Missing, |file| r.exports(file))
    }

    /// A part sees all that its library does.
    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        let Some(&library) = r.publishers(Topic::Parent, r.path(from)).first() else {
            return Ty::Missing;
        };
        let own = r.exports(library);
        r.member(&own, name, want).or_else(|| r.scope_member(library, ScopeId::FILE, name, want))
    }

    fn publish(&self, path: &str, facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        for part in facts.bindings_of(ScopeId::FILE, INCLUDES) {
            if let Expr::Module(specifier) = facts[part.target] {
                let place = RelPath::new(RelPath::new(path).folder()).join(&facts[specifier]);
                announce(Topic::Parent, &place.unwrap_or_default());
            }
        }
    }
}
