//! Lua: `require`, and globals.

use super::kit::*;

pub(super) struct Lua;

impl Rules for Lua {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics::PLAIN
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("comments.ts")
    }

    /// `package.path` is unknown, so the usual places stand in for it.
    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let (place, layouts) = (specifier.replace('.', "/"), ["", "lua", "src", "lib"]);
        let found = [".lua", "/init.lua"]
            .into_iter()
            .map(|ending| r.module_near(from, &layouts, &format!("{place}{ending}")));
        found.into_iter().find(Ty::is_known).unwrap_or(Ty::Foreign(""))
    }
}
