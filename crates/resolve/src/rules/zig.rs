//! Zig: `@import` of a file, or of a module that `build.zig` names.

use graphflow_syntax::Manifest;

use super::kit::*;

pub(super) struct Zig;

impl Rules for Zig {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics::PLAIN
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("zig.zig")
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        if specifier == "std" {
            return Ty::Standard;
        } else if specifier.ends_with(".zig") {
            let place = RelPath::new(RelPath::new(r.path(from)).folder()).join(specifier);
            return place
                .and_then(|place| r.file_at(&place))
                .map_or(Ty::Missing, |file| r.exports(file));
        }
        let root = r.nearest_manifest(from, &["build.zig"]).and_then(|build| {
            let Manifest::Aliases(modules) = r.manifest(build)? else { return None };
            let (_, places) = modules.iter().find(|(name, _)| name == specifier)?;
            r.file_at(&RelPath::new(RelPath::new(r.path(build)).folder()).join(places.first()?)?)
        });
        root.map_or(Ty::Foreign(""), |file| r.exports(file))
    }
}
