//! Java, Kotlin, C#, Swift and PHP: languages whose files declare their package, wherever they lie.

use graphflow_syntax::facts::{GLOBAL_USINGS, ScopeId};

use super::kit::*;

pub(super) struct Packaged {
    semantics: LanguageSemantics,
    prelude: fn() -> &'static Facts,
}

const OVERLOADED: LanguageSemantics = LanguageSemantics {
    extensions: true,
    overloading: Overloading::Inherited,
    ..LanguageSemantics::PLAIN
};

pub(super) static JVM: Packaged = Packaged {
    semantics: LanguageSemantics {
        separate_fields: true,
        subscript: "get",
        iteration: &["iterator"],
        ..OVERLOADED
    },
    prelude: || prelude!("jvm.kt"),
};

pub(super) static CSHARP: Packaged = Packaged {
    semantics: LanguageSemantics {
        open_classes: true,
        subscript: "this[]",
        iteration: &["GetEnumerator"],
        ..OVERLOADED
    },
    prelude: || prelude!("csharp.cs"),
};

pub(super) static SWIFT: Packaged = Packaged {
    semantics: LanguageSemantics {
        constructor: "init",
        imports_whole_packages: true,
        ..OVERLOADED
    },
    prelude: || prelude!("swift.swift"),
};

pub(super) static PHP: Packaged = Packaged {
    semantics: LanguageSemantics {
        separate_fields: true,
        constructor: "__construct",
        ..LanguageSemantics::PLAIN
    },
    prelude: no_prelude,
};

impl Rules for Packaged {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &self.semantics
    }

    fn prelude(&self) -> &'static Facts {
        (self.prelude)()
    }

    /// Only PHP imports by path.
    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        r.module_near(from, &[""], specifier.trim_start_matches('/')).or_else(|| Ty::Foreign(""))
    }

    /// A package that the project does not define is a library's.
    fn submodule<'p>(&self, r: &mut Resolver<'p>, module: &Ty<'p>, name: &'p str) -> Ty<'p> {
        match module {
            Ty::Package(package, _)
                if package.is_empty() && matches!(name, "java" | "kotlin" | "System") =>
            {
                Ty::Standard
            }
            Ty::Package(..) => r.builtin(name, Namespace::Type).or_else(|| Ty::Foreign(name)),
            _ => Ty::Missing,
        }
    }

    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        r.package_member("", from, name, want)
            .or_else(|| through_global_usings(r, from, name, want))
    }

    fn publish(&self, _: &str, facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        if !facts.bindings_of(ScopeId::FILE, GLOBAL_USINGS).is_empty() {
            announce(Topic::Parent, GLOBAL_USINGS);
        }
    }
}

/// C#'s `global using` holds for a project, which is taken to be the folder that it is written in.
fn through_global_usings<'p>(
    r: &mut Resolver<'p>,
    from: FileId,
    name: &'p str,
    want: Namespace,
) -> Ty<'p> {
    for file in r.publishers(Topic::Parent, GLOBAL_USINGS) {
        let project = RelPath::new(r.path(file)).folder().trim_end_matches("/Properties");
        let usings = r.bindings(file, ScopeId::FILE, GLOBAL_USINGS);
        for using in usings
            .iter()
            .filter(|_| RelPath::new(r.path(from)).ancestors().any(|folder| folder == project))
            .collect::<Vec<_>>()
        {
            let namespace = r.evaluate(file, using.target, Namespace::Type);
            if let found @ (Ty::Named(..) | Ty::Overloads(_)) = r.member(&namespace, name, want) {
                return found;
            }
        }
    }
    Ty::Missing
}
