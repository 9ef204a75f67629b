//! C, C++ and Objective-C: includes, and joining a declaration to its definition.

use graphflow_graph::SymbolKind;
use graphflow_syntax::facts::{Expr, IMPLIED, ScopeId};

use super::kit::*;
use crate::conversions::Conversion;
use crate::members::attach;
use crate::ty::{Slot, Subst};

pub(super) struct Included(LanguageSemantics);

const SEMANTICS: LanguageSemantics = LanguageSemantics {
    one_namespace: false,
    extensions: true,
    macros_follow_text: true,
    generics_fit_exactly: true,
    overloading: Overloading::ByArguments,
    subscript: "operator[]",
    ..LanguageSemantics::PLAIN
};

pub(super) static C: Included = Included(SEMANTICS);

/// Methods whose selectors start alike are told apart as overloads are.
pub(super) static OBJECTIVE_C: Included = Included(LanguageSemantics {
    separate_statics: true,
    extends_outside_types: true,
    overloading: Overloading::Inherited,
    ..SEMANTICS
});

impl Rules for Included {
    fn semantics(&'static self) -> &'static LanguageSemantics {
        &self.0
    }

    fn prelude(&self) -> &'static Facts {
        prelude!("cpp.hpp")
    }

    fn locate<'p>(&self, r: &mut Resolver<'p>, from: FileId, specifier: &'p str) -> Ty<'p> {
        let folders = r.include_path();
        match r.header(from, specifier, &folders) {
            Some(file) => r.exports(file),
            None if specifier.starts_with('<') => Ty::Foreign(""),
            None => Ty::Missing,
        }
    }

    fn global<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        if name == "std" {
            return Ty::Standard;
        }
        // The project defines it, but no include shows that this file means that one.
        let unseen = r.publishers_of(crate::Key::published(r.family, Topic::Member, "").and(name));
        let is_unseen =
            want != Namespace::Type && unseen.iter().any(|&file| !self.sees(r, from, file));
        if is_unseen { Ty::Unknown } else { Ty::Missing }
    }

    /// An operator of a class is its member, or a function beside it. A pointer has neither.
    fn member<'p>(
        &self,
        r: &mut Resolver<'p>,
        from: FileId,
        receiver: &Ty<'p>,
        name: &'p str,
        want: Namespace,
        found: Ty<'p>,
    ) -> Ty<'p> {
        let Some(operator) = name.strip_prefix(IMPLIED) else { return found };
        let operand = r.value_of(receiver.clone());
        let class = match &operand {
            Ty::Instance(class, subst)
                if subst.get(Slot::Pointer).is_none() && r.def(*class).kind.is_type() =>
            {
                *class
            }
            _ => return Ty::Foreign(""),
        };
        let own = r.member(&operand, operator, want);
        let mut all = Vec::from_iter(
            own.alternatives().iter().filter(|one| matches!(one, Ty::Named(..))).cloned(),
        );
        let facts = r.facts(class.file);
        let package = r.home_of(class).and_then(|scope| facts[scope].package);
        let beside = package
            .map_or(Ty::Missing, |package| r.package_member(&facts[package], from, operator, want));
        for function in beside.alternatives() {
            let declared = r.parameter(function, 0);
            if let (Ty::Named(def, _), true) = (
                function,
                !r.is_open(&declared) && r.conversion(&declared, &operand) >= Conversion::Implicit,
            ) {
                let first = Slot::FirstArgument(def.file, r.def(*def).value);
                all.push(attach(function.clone(), &Subst::from_iter([(first, operand.clone())])));
            }
        }
        // Even one of them must fit the other operand.
        if all.is_empty() { Ty::Foreign("") } else { Ty::Overloads(all.into()) }
    }

    fn publish(&self, path: &str, _: &Facts, announce: &mut dyn FnMut(Topic, &str)) {
        announce(Topic::FileName, RelPath::new(path).name());
    }

    /// A header also sees what was included before it, by the file being resolved.
    fn sees(&self, r: &mut Resolver, from: FileId, other: FileId) -> bool {
        r.included(r.file).contains(&other) || r.included(from).contains(&other)
    }

    fn definitions_of(&self, r: &mut Resolver, declaration: DefRef) -> Vec<DefRef> {
        let is_requirement = r
            .parent_of(declaration)
            .is_some_and(|owner| r.def(owner).kind == SymbolKind::Interface);
        if !r.def(declaration).flags.declaration || is_requirement {
            return vec![declaration];
        }
        let mut definitions = namesakes(r, declaration);
        definitions
            .retain(|&def| !r.def(def).flags.declaration && r.def(def).kind != SymbolKind::Macro);
        if definitions.len() > 1 || r.parent_of(declaration).is_some() {
            definitions.retain(|&def| r.take_the_same(declaration, def));
        }
        let is_one_file = |all: &[DefRef]| {
            all.first().is_some_and(|first| all.iter().all(|def| def.file == first.file))
        };
        if !is_one_file(&definitions) {
            let header = RelPath::new(r.path(declaration.file)).stem();
            definitions.retain(|&def| RelPath::new(r.path(def.file)).stem() == header);
        }
        // Sibling programs repeat both names, and each lies nearest to its own header.
        let depth =
            |def: &DefRef| RelPath::new(r.path(def.file)).shared_depth(r.path(declaration.file));
        let nearest = definitions.iter().map(depth).max();
        definitions.retain(|def| Some(depth(def)) == nearest);
        if is_one_file(&definitions) { definitions } else { vec![declaration] }
    }
}

/// Everything that the linker would give the same name as `declaration`.
fn namesakes(r: &mut Resolver, declaration: DefRef) -> Vec<DefRef> {
    let (file, name) = (declaration.file, r.name_of(declaration));
    let facts = r.facts(file);
    let home = r.home_of(declaration);
    let package = home.and_then(|scope| facts[scope].package).map(|package| &facts[package]);
    let mut found = match (package, home) {
        (_, Some(scope)) if r.def(declaration).flags.file_local => defs_in(r, file, scope, name),
        (Some(package), _) => r.package_defs(package, name),
        _ => Vec::new(),
    };
    // `void Owner::name() {}`
    let Some(owner) = r.parent_of(declaration) else { return found };
    let owner_name = r.name_of(owner).rsplit("::").next().unwrap_or_default();
    for (extension, target) in r.extensions_named(owner_name) {
        let is_for_owner = match target {
            Ty::Instance(class, _) => class == owner,
            Ty::Package(namespace, _) => Some(&*namespace) == package,
            _ => false,
        };
        if let Some(body) = r.def(extension).body.filter(|_| is_for_owner) {
            found.extend(defs_in(r, extension.file, body, name));
        }
    }
    found
}

fn defs_in(r: &mut Resolver, file: FileId, scope: ScopeId, name: &str) -> Vec<DefRef> {
    let targets =
        r.bindings(file, scope, name).iter().map(|binding| &r.facts(file)[binding.target]);
    targets
        .filter_map(
            |target| if let Expr::Def(id) = *target { Some(DefRef { file, id }) } else { None },
        )
        .collect()
}
