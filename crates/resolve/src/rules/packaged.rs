//! Java, Kotlin, Scala, Swift, PHP and Terraform: languages whose files declare their package, wherever they lie.

use graphflow_graph::{Family, Language};
use graphflow_syntax::facts::{ExprId, IMPLIED, ScopeId};

use super::kit::*;
use crate::members::attach;
use crate::ty::{Slot, Subst};

pub(super) struct Packaged {
    semantics: LanguageSemantics,
    prelude: fn() -> &'static Facts,
}

const OVERLOADED: LanguageSemantics = LanguageSemantics {
    extensions: true,
    trailing_lambdas: true,
    extends_outside_types: true,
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
    prelude: || prelude!("comments.ts"),
};

pub(super) static TERRAFORM: Packaged = Packaged {
    semantics: LanguageSemantics { imports_whole_packages: true, ..LanguageSemantics::PLAIN },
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
                if package.is_empty() && matches!(name, "java" | "kotlin" | "scala") =>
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
        r.package_member("", from, name, want).or_else(|| in_same_target(r, from, name, want))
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
        match name.strip_prefix(IMPLIED) {
            Some(class) if class.starts_with(char::is_uppercase) => applied(r, receiver, class),
            Some(operator) => r.implied_member(receiver, operator),
            None if found.is_missing()
                && want == Namespace::Value
                && r.facts(from).language == Language::Kotlin =>
            {
                getter(r, receiver, name)
            }
            None if found.is_missing() && want == Namespace::Call && r.family == Family::Php => {
                in_any_case(r, receiver, name)
            }
            None => found,
        }
    }

    fn publish(&self, _: &str, facts: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        if facts.language == Language::Swift {
            facts
                .bindings_in(ScopeId::FILE)
                .iter()
                .for_each(|binding| announce(Topic::Export, &facts[binding.name]));
        }
    }
}

/// The files of an Xcode target are one Swift module, whatever their folders are called.
fn in_same_target<'p>(
    r: &mut Resolver<'p>,
    from: FileId,
    name: &'p str,
    want: Namespace,
) -> Ty<'p> {
    if r.facts(from).language != Language::Swift
        || r.settings(from).iter().all(|one| one.unit.holds_folder)
    {
        return Ty::Missing;
    }
    let files = r.publishers(Topic::Export, name);
    let found = Vec::from_iter(
        r.within_reach(from, files)
            .into_iter()
            .map(|file| r.bound(file, ScopeId::FILE, name, want)),
    );
    Ty::overloads(
        found
            .iter()
            .flat_map(Ty::alternatives)
            .filter(|one| matches!(one, Ty::Named(..)))
            .cloned()
            .collect(),
    )
}

/// What Scala's `Name(…)` calls: the object's `apply`, or else the class that it is the companion of.
fn applied<'p>(r: &mut Resolver<'p>, object: &Ty<'p>, name: &'p str) -> Ty<'p> {
    let Some(&Ty::Named(def, ref subst)) = object.alternatives().first() else {
        return Ty::Foreign(name);
    };
    if r.def(def).kind.is_type() && !r.def(def).flags.is_static || r.def(def).kind.is_callable() {
        return object.clone();
    }
    let class =
        r.home_of(def).map(|home| attach(r.bound(def.file, home, name, Namespace::Type), subst));
    match (r.implied_member(object, "apply"), class) {
        (Ty::Foreign(_), Some(class @ Ty::Named(..))) => class,
        (Ty::Foreign(_), _) => object.clone(),
        // A case class has a further `apply`, which takes its parameters.
        (apply, Some(class @ Ty::Named(made, _)))
            if r.def(made).kind.is_type() && r.def(made).value != ExprId::UNKNOWN =>
        {
            Ty::overloads([apply.alternatives(), &[class]].concat())
        }
        (apply, _) => apply,
    }
}

/// Kotlin reads a Java getter as a property.
fn getter<'p>(r: &mut Resolver<'p>, receiver: &Ty<'p>, property: &str) -> Ty<'p> {
    let first = property.ceil_char_boundary(1);
    let name = format!("get{}{}", property[..first].to_uppercase(), &property[first..]);
    let receiver = r.value_of(receiver.clone());
    let Ty::Instance(class, subst) = r.concrete(receiver) else { return Ty::Missing };
    let lineage = r.lineage(class);
    let mut layers = lineage.layers.iter();
    let found = layers.find_map(|layer| {
        Some(r.bound(layer.file, layer.scope, &name, Namespace::Call)).filter(Ty::is_known)
    });
    found.map_or(Ty::Missing, |getter| {
        attach(getter, &subst.and(&Subst::from_iter([(Slot::Getter, Ty::Unknown)])))
    })
}

/// PHP finds a method in any letter case.
fn in_any_case<'p>(r: &mut Resolver<'p>, receiver: &Ty<'p>, name: &str) -> Ty<'p> {
    let instance = match r.value_of(receiver.clone()) {
        Ty::Type(instance) => (*instance).clone(),
        Ty::Super(class) => Ty::This(class),
        value => value,
    };
    let Ty::Instance(class, _) = r.concrete(instance) else { return Ty::Missing };
    let own = r.lineage(class).layers.iter().find_map(|layer| {
        let mut names = r
            .all_bindings(layer.file, layer.scope)
            .iter()
            .map(|binding| &r.facts(layer.file)[binding.name]);
        names.find(|own| own.eq_ignore_ascii_case(name))
    });
    own.map_or(Ty::Missing, |own| r.member(receiver, own, Namespace::Call))
}
