//! Shell: `source`.

use super::kit::*;

pub(super) struct Shell;

impl Rules for Shell {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            one_namespace: false,
            separate_fields: true,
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
}
