//! C#: `global using`, and extension methods.

use graphflow_syntax::facts::{Expr, GLOBAL_USINGS, NEW, ScopeId};

use super::kit::*;
use crate::conversions::Conversion;
use crate::members::attach;
use crate::ty::{Slot, Subst};
use crate::units::Reach;

pub(super) struct CSharp;

impl Rules for CSharp {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &LanguageSemantics {
            open_classes: true,
            generics_fit_exactly: true,
            trusts_argument_types: true,
            overloading: Overloading::Inherited,
            subscript: "this[]",
            iteration: &["GetEnumerator"],
            ..LanguageSemantics::PLAIN
        }
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("csharp.cs")
    }

    /// A namespace that the project does not define is a library's.
    fn submodule<'p>(&self, r: &mut Resolver<'p>, module: &Ty<'p>, name: &'p str) -> Ty<'p> {
        match module {
            Ty::Package(package, _) if package.is_empty() && name == "System" => Ty::Standard,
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
        r.package_member("", from, name, want).or_else(|| {
            let mut members =
                global_usings(r, from).into_iter().map(|using| r.member(&using, name, want));
            members
                .find(|found| matches!(found, Ty::Named(..) | Ty::Overloads(_)))
                .unwrap_or(Ty::Missing)
        })
    }

    fn member<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        receiver: &Ty<'p>,
        name: &'p str,
        want: Namespace,
        found: Ty<'p>,
    ) -> Ty<'p> {
        let receiver = r.value_of(receiver.clone());
        match (want, &found, &receiver) {
            (_, _, Ty::Instance(class, subst)) if name == NEW => Ty::Named(*class, subst.clone()),
            (_, _, Ty::Type(_) | Ty::Package(..) | Ty::Standard) if want == Namespace::Call => {
                found
            }
            (Namespace::Call, ..) => with_extension_methods(r, from, &receiver, name, found),
            // The name of an outside property is not that of its type.
            (Namespace::Value, Ty::Foreign(_), _) => Ty::Foreign(""),
            _ => found,
        }
    }

    fn publish(&self, _: &str, facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        if !facts.bindings_of(ScopeId::FILE, GLOBAL_USINGS).is_empty() {
            announce(Topic::Parent, GLOBAL_USINGS);
        }
        for binding in &facts.bindings {
            if matches!(facts[binding.target], Expr::Def(def) if facts[def].flags.takes_receiver) {
                announce(Topic::Method, &facts[binding.name]);
            }
        }
    }
}

/// The namespaces and types that every file of the project of `from` imports.
fn global_usings<'p>(r: &mut Resolver<'p>, from: FileId) -> Vec<Ty<'p>> {
    let (mut all, settings) = (Vec::new(), r.settings(from));
    for using in settings.iter().flat_map(|one| &one.unit.usings) {
        let top = Ty::Package("".into(), from);
        all.push(using.split('.').fold(top, |of, name| r.member(&of, name, Namespace::Type)));
    }
    for file in r.publishers(Topic::Parent, GLOBAL_USINGS) {
        // With no project file, the project is taken to be the folder that they are written in.
        let folder = RelPath::new(r.path(file)).folder().trim_end_matches("/Properties");
        let is_near = !settings.is_empty() || RelPath::new(r.path(from)).is_within(folder);
        if is_near && r.reach(from, file) == Reach::Own {
            for using in r.bindings(file, ScopeId::FILE, GLOBAL_USINGS) {
                all.push(r.evaluate(file, using.target, Namespace::Type));
            }
        }
    }
    all
}

/// Adds the extension methods that `from` imports, and that take `receiver`.
fn with_extension_methods<'p>(
    r: &mut Resolver<'p>,
    from: FileId,
    receiver: &Ty<'p>,
    name: &'p str,
    found: Ty<'p>,
) -> Ty<'p> {
    let files = r.publishers(Topic::Method, name);
    let (mut methods, mut is_unsure) = (Vec::new(), false);
    for file in r.within_reach(from, files) {
        for binding in r.bindings_anywhere(file, name) {
            let Expr::Def(id) = r.facts(file)[binding.target] else { continue };
            let def = DefRef { file, id };
            if !r.def(def).flags.takes_receiver || !is_imported(r, from, def) {
                continue;
            }
            let method = Ty::Named(def, Subst::default());
            let declared = r.parameter(&method, 0);
            match r.conversion(&declared, receiver) {
                Conversion::No => {}
                // A receiver of an unseen type may have a method of its own by this name.
                _ if !receiver.is_known() || matches!(receiver, Ty::Foreign("")) => {
                    is_unsure = true
                }
                Conversion::Maybe => is_unsure = true,
                _ => {
                    let first = Slot::FirstArgument(file, r.def(def).value);
                    methods.push(attach(method, &Subst::from_iter([(first, receiver.clone())])));
                }
            }
        }
    }
    match found {
        Ty::Named(..) | Ty::Overloads(_) => {
            Ty::overloads([found.alternatives(), &methods].concat())
        }
        Ty::Foreign(_) | Ty::Missing if is_unsure => Ty::Unknown,
        Ty::Foreign(_) | Ty::Missing if !methods.is_empty() => Ty::overloads(methods),
        _ => found,
    }
}

/// Whether the class of an extension method is in a namespace that `from` is in, or uses.
fn is_imported(r: &mut Resolver, from: FileId, method: DefRef) -> bool {
    let Some(class) = r.parent_of(method) else { return false };
    let (own, theirs) = (r.facts(from), r.facts(class.file));
    let namespace =
        r.home_of(class).and_then(|scope| theirs[scope].package).map_or("", |name| &theirs[name]);
    if own.scopes.iter().filter_map(|scope| scope.package).any(|name| &own[name] == namespace) {
        return true;
    }
    let mut usings = global_usings(r, from);
    for scope in own.scope_ids().filter(|&scope| own[scope].package.is_some()) {
        usings.extend(
            r.globs(from, scope).iter().map(|&glob| r.evaluate(from, glob, Namespace::Type)),
        );
    }
    usings.iter().any(|using| match using {
        Ty::Package(name, _) => **name == *namespace,
        Ty::Named(def, _) => *def == class,
        _ => false,
    })
}
