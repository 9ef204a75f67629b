//! Ruby: `require`, and constants inside classes that any file can reopen.

use super::kit::*;

pub(super) struct Ruby;

impl Rules for Ruby {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            open_classes: true,
            separate_statics: true,
            constructor: "initialize",
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        no_prelude()
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let file = format!("{}.rb", specifier.trim_end_matches(".rb"));
        if specifier.starts_with('.') {
            return RelPath::new(RelPath::new(r.path(from)).folder())
                .join(&file)
                .and_then(|path| r.file_at(&path))
                .map_or(Ty::Missing, |file| r.exports(file));
        }
        r.module_near(from, &["lib", "test", "spec"], &file).or_else(|| Ty::Foreign(""))
    }

    fn submodule<'p>(&self, r: &mut Resolver<'p>, owner: &Ty<'p>, name: &'p str) -> Ty<'p> {
        let Ty::Instance(class, _) = *owner else { return Ty::Missing };
        if !name.starts_with(char::is_uppercase) {
            return Ty::Missing;
        }
        let facts = r.facts(class.file);
        let constants = r
            .def(class)
            .body
            .and_then(|body| facts[body].parent)
            .and_then(|scope| facts[scope].package);
        constants.map_or(Ty::Missing, |package| {
            r.package_member(&facts[package], r.file, name, Namespace::Value)
        })
    }
}
