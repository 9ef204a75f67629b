//! SQL: a name is what the nearest files create under it.

use graphflow_syntax::facts::ScopeId;

use super::kit::*;

pub(super) struct Sql;

impl Rules for Sql {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics { publishes_exports: true, ..LanguageSemantics::PLAIN }
    }

    fn prelude(&self) -> &'static Facts {
        no_prelude()
    }

    /// Sibling services repeat their tables' names, and migrations create a routine again and again.
    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        let other = name.split_once('.').map_or(format!("*.{name}"), |(_, bare)| bare.to_owned());
        let found = [name, &other].into_iter().find_map(|name| {
            let files = r.publishers(Topic::Export, name).into_iter();
            let latest = files.max_by_key(|&file| {
                (file == from, RelPath::new(r.path(file)).shared_depth(r.path(from)))
            })?;
            Some(r.bound(latest, ScopeId::FILE, name, want))
        });
        found.unwrap_or(Ty::Missing)
    }
}
