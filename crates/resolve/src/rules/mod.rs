//! What differs between languages: where modules live, and how names are shared.

mod c;
mod csharp;
mod dart;
mod elixir;
pub(crate) mod go;
mod lua;
mod packaged;
mod python;
mod ruby;
mod rust;
mod script;
mod shell;
mod sql;
mod zig;

use graphflow_graph::{Family, FileId, Language};
use graphflow_syntax::Facts;

use crate::edges::Collector;
use crate::keys::Topic;
use crate::lookup::Namespace;
use crate::resolver::Resolver;
use crate::ty::{DefRef, Ty};

pub(crate) fn of(language: Language) -> Option<&'static dyn Rules> {
    Some(match language.family()? {
        Family::Python => &python::Python,
        Family::Script => &script::Script,
        Family::Rust => &rust::Rust,
        Family::Go => &go::Go,
        Family::C if language == Language::ObjectiveC => &c::OBJECTIVE_C,
        Family::C => &c::C,
        Family::Jvm => &packaged::JVM,
        Family::CSharp => &csharp::CSharp,
        Family::Swift => &packaged::SWIFT,
        Family::Php => &packaged::PHP,
        Family::Ruby => &ruby::Ruby,
        Family::Shell => &shell::Shell,
        Family::Dart => &dart::Dart,
        Family::Lua => &lua::Lua,
        Family::Zig => &zig::Zig,
        Family::Elixir => &elixir::Elixir,
        Family::Sql => &sql::Sql,
        Family::Terraform => &packaged::TERRAFORM,
    })
}

/// The parts of a language's semantics that are simple flags.
pub(crate) struct LanguageSemantics {
    /// Types, modules and values share their names.
    pub one_namespace: bool,
    /// A field and a method can have one name, and a call never means the field.
    pub separate_fields: bool,
    /// A static member and an instance member can have one name.
    pub separate_statics: bool,
    /// Members can be added to a type from outside its definition.
    pub extensions: bool,
    /// Also to a type from outside the project, which is then known only by its name.
    pub extends_outside_types: bool,
    /// A type parameter takes its argument's own type, and so fits better than a base of it does.
    pub generics_fit_exactly: bool,
    /// Arguments' types are known well enough to rule out every overload.
    pub trusts_argument_types: bool,
    /// A lambda after the arguments is for the last parameter.
    pub trailing_lambdas: bool,
    /// Each file announces what it exports, so that a wide barrel need not be searched whole.
    pub publishes_exports: bool,
    /// Definitions of one type in several files are parts of it.
    pub open_classes: bool,
    /// A macro holds only from its definition on.
    pub macros_follow_text: bool,
    pub overloading: Overloading,
    /// Importing a package imports each of its files.
    pub imports_whole_packages: bool,
    pub constructor: &'static str,
    /// The method behind `value[index]`.
    pub subscript: &'static str,
    /// The methods that lead from a collection to something with items.
    pub iteration: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Overloading {
    /// Namesakes are alternatives, and a use may reach any of them.
    None,
    /// Only the implementations of different traits share a name.
    ByTrait,
    /// Arguments choose, among the functions of a namespace or the methods of one class.
    ByArguments,
    /// Arguments choose, among inherited methods too.
    Inherited,
}

impl LanguageSemantics {
    pub const PLAIN: LanguageSemantics = LanguageSemantics {
        one_namespace: true,
        separate_fields: false,
        separate_statics: false,
        extensions: false,
        extends_outside_types: false,
        generics_fit_exactly: false,
        trusts_argument_types: false,
        trailing_lambdas: false,
        publishes_exports: false,
        open_classes: false,
        macros_follow_text: false,
        overloading: Overloading::None,
        imports_whole_packages: false,
        constructor: "",
        subscript: "",
        iteration: &[],
    };
}

pub(crate) trait Rules: Sync {
    fn semantics(&'static self) -> &'static LanguageSemantics;

    /// The standard library's types, as far as they lead back into the project's own.
    fn prelude(&self) -> &'static Facts;

    /// The module that `from` means by `specifier`. It is missing if it should be in the project.
    fn locate<'p>(&self, _: &mut Resolver<'p>, _from: FileId, specifier: &'p str) -> Ty<'p> {
        Ty::Foreign(specifier)
    }

    /// A member of `module` that no binding gives.
    fn submodule<'p>(&self, _: &mut Resolver<'p>, _module: &Ty<'p>, _name: &'p str) -> Ty<'p> {
        Ty::Missing
    }

    /// A name that no scope of `from` gives.
    fn global<'p>(
        &self,
        _: &mut Resolver<'p>,
        _from: FileId,
        _name: &'p str,
        _: Namespace,
    ) -> Ty<'p> {
        Ty::Missing
    }

    /// What `receiver.name` means in `from`, where the receiver's type alone gives `found`.
    fn member<'p>(
        &self,
        _: &mut Resolver<'p>,
        _from: FileId,
        _receiver: &Ty<'p>,
        _name: &'p str,
        _: Namespace,
        found: Ty<'p>,
    ) -> Ty<'p> {
        found
    }

    /// Announces what the rules above need to find, other than packages and extensions.
    fn publish(&self, _path: &str, _: &Facts, _announce: &mut dyn FnMut(Topic, &str)) {}

    /// Whether a glob import of `module` brings `name` along.
    fn lets_glob_see(&self, _: &mut Resolver, _module: FileId, _name: &str) -> bool {
        true
    }

    /// Whether `from` can use what `other`, a file of the same package, defines.
    fn sees(&self, _: &mut Resolver, _from: FileId, _other: FileId) -> bool {
        true
    }

    /// The definitions that a declaration stands for: several if they are conditional variants.
    fn definitions_of(&self, _: &mut Resolver, def: DefRef) -> Vec<DefRef> {
        vec![def]
    }

    /// Adds the edges of `def` that nothing in the code spells out.
    fn implicit_edges(&self, _: &mut Collector, _def: DefRef) {}
}

/// Parses a file of `preludes/` on first use.
macro_rules! prelude {
    ($file:literal) => {{
        static FACTS: std::sync::LazyLock<graphflow_syntax::Facts> =
            std::sync::LazyLock::new(|| {
                let parsed = graphflow_syntax::parse(
                    $file,
                    include_str!(concat!(
                        env!("CARGO_MANIFEST_DIR"),
                        "/src/preludes/",
                        $file,
                        ".txt"
                    )),
                );
                debug_assert_eq!(parsed.problem, None);
                parsed.facts
            });
        &FACTS
    }};
}
use prelude;

fn no_prelude() -> &'static Facts {
    static EMPTY: std::sync::LazyLock<Facts> = std::sync::LazyLock::new(Facts::default);
    &EMPTY
}

/// What every language's rules need.
mod kit {
    pub(super) use graphflow_graph::FileId;
    pub(super) use graphflow_syntax::Facts;

    pub(super) use super::{LanguageSemantics, Overloading, Rules, no_prelude, prelude};
    pub(super) use crate::keys::Topic;
    pub(super) use crate::lookup::Namespace;
    pub(super) use crate::resolver::Resolver;
    pub(super) use crate::ty::{DefRef, Ty};
    pub(super) use graphflow_graph::RelPath;
}
