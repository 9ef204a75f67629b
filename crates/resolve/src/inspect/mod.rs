//! Says what single uses mean, and which definitions must keep one name.

mod names;

use graphflow_graph::{EdgeKind, Family, FileId, SymbolKind};
use graphflow_syntax::facts::{DefId, Expr, ExprId, Use};

use crate::Project;
use crate::lookup::Namespace;
use crate::resolver::{PRELUDE, Resolver};
use crate::rules::{Overloading, go};
use crate::ty::{DefRef, Subst, Ty};

pub use names::Shape;

/// A definition. It holds only for the facts that it was found in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    pub file: FileId,
    pub def: DefId,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Meaning {
    /// One definition, or several that are one thing written more than once.
    Definitions(Vec<Target>),
    /// One of these, and which is not known.
    OneOf(Vec<Target>),
    /// A module of the project, by its file if it has one.
    Module(Option<FileId>),
    /// A value that is no definition, or something of the standard library or a dependency.
    Other,
    /// A member of a value whose type is from outside the project.
    OutsideMember,
    /// It comes from a module outside the project, with this specifier.
    Imported(String),
    /// A member that this type of the project can only have from a base outside it.
    Inherited(Target),
    /// An argument's name, for a parameter of one of these functions.
    Parameter {
        functions: Vec<Target>,
        takes_any: bool,
    },
    Unknown(Gap),
}

/// What kept a use from resolving.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// No scope has the name. A builtin is such a name.
    Unbound,
    /// An import leads to no file, or a module has no such name.
    Import,
    Receiver,
    /// The receiver came from outside code, which can hand back the project's own values.
    OutsideReceiver,
    /// The receiver's type is the project's, and has no such member.
    Member,
}

/// Answers for the uses and definitions of one file.
pub struct Inspector<'p>(Resolver<'p>);

fn target(def: DefRef) -> Target {
    Target { file: def.file, def: def.id }
}

fn def_ref(target: Target) -> DefRef {
    DefRef { file: target.file, id: target.def }
}

fn named(ty: &Ty) -> Vec<DefRef> {
    let each = ty.alternatives().iter().flat_map(Ty::alternatives);
    each.filter_map(|one| if let Ty::Named(def, _) = one { Some(*def) } else { None }).collect()
}

impl<'p> Inspector<'p> {
    /// `None` if the file is not code.
    pub fn new(project: &'p dyn Project, file: FileId) -> Option<Self> {
        let mut resolver = Resolver::new(project, file)?;
        resolver.is_cautious = true;
        Some(Inspector(resolver))
    }

    pub fn meaning(&mut self, used: &Use) -> Meaning {
        let (file, r) = (self.0.file, &mut self.0);
        r.start_use();
        let namespaces: &[Namespace] = match used.kind {
            EdgeKind::Imports => &[Namespace::Value, Namespace::Type],
            _ => &[Namespace::of(used)],
        };
        let found: Vec<Ty> =
            namespaces.iter().map(|&want| r.evaluate(file, used.expr, want)).collect();
        let mut candidates: Vec<DefRef> = found.iter().flat_map(named).collect();
        candidates.dedup();
        let own = |defs: Vec<DefRef>| {
            Vec::from_iter(defs.into_iter().filter(|def| def.file != PRELUDE).map(target))
        };
        if !candidates.is_empty() {
            let chosen = r.targets(
                found.iter().find(|ty| !named(ty).is_empty()).unwrap_or(&found[0]),
                used.call,
            );
            let is_union = found.iter().any(|ty| matches!(ty, Ty::Union(_))) && chosen.len() > 1;
            return match () {
                () if candidates.iter().all(|def| def.file == PRELUDE) => Meaning::Other,
                () if used.kind == EdgeKind::Imports => Meaning::Definitions(own(candidates)),
                () if chosen.is_empty() => Meaning::OneOf(own(candidates)),
                () if is_union => Meaning::OneOf(own(chosen)),
                () => Meaning::Definitions(own(chosen)),
            };
        }
        match found.iter().find(|ty| ty.is_known()).unwrap_or(&found[0]) {
            Ty::Scope(module, ..) => Meaning::Module(Some(*module)),
            Ty::Package(..) => Meaning::Module(None),
            Ty::Foreign(_) | Ty::Unknown | Ty::Missing => {
                self.unresolved(used.expr, found.iter().any(Ty::is_known))
            }
            _ => Meaning::Other,
        }
    }

    fn unresolved(&mut self, expr: ExprId, is_foreign: bool) -> Meaning {
        let (file, facts) = (self.0.file, self.0.facts(self.0.file));
        if let Some(specifier) = self.origin(expr).filter(|_| is_foreign) {
            return Meaning::Imported(specifier.to_owned());
        }
        let (of, want) = match facts[expr] {
            Expr::Member { of, .. } => (of, Namespace::Value),
            Expr::Path { of, .. } => (of, Namespace::Type),
            Expr::Name { .. } if self.binding(expr).is_none() => {
                return Meaning::Unknown(Gap::Unbound);
            }
            Expr::Name { .. } | Expr::Module(_) | Expr::Either(..) if !is_foreign => {
                return Meaning::Unknown(Gap::Import);
            }
            _ => return Meaning::Other,
        };
        let receiver = self.0.evaluate(file, of, want);
        let is_static =
            !matches!(self.0.family, Family::Python | Family::Script | Family::Ruby | Family::Php);
        let is_global =
            matches!(facts[of], Expr::Name { .. }) && matches!(receiver, Ty::Foreign(_));
        let receiver = self.0.value_of(receiver);
        let receiver = match receiver.alternatives().first().cloned().unwrap_or_default() {
            Ty::Type(instance) => self.0.concrete((*instance).clone()),
            Ty::Super(def) => self.0.concrete(Ty::This(def)),
            other => self.0.concrete(other),
        };
        match receiver {
            Ty::Instance(def, _) if def.file == PRELUDE => Meaning::OutsideMember,
            Ty::Instance(def, _) if self.0.def(def).kind == SymbolKind::TypeParameter => {
                Meaning::Unknown(Gap::Receiver)
            }
            Ty::Instance(def, _) if is_foreign => Meaning::Inherited(target(def)),
            Ty::Scope(module, scope, _) if scope == self.0.facts(module).exports => {
                Meaning::Unknown(Gap::Import)
            }
            Ty::Instance(..) | Ty::Scope(..) => Meaning::Unknown(Gap::Member),
            Ty::Package(..) if is_foreign => Meaning::Other,
            Ty::Package(..) => Meaning::Unknown(Gap::Import),
            Ty::Standard | Ty::Tuple(_) => Meaning::Other,
            Ty::Foreign(_) if is_global => Meaning::Other,
            Ty::Foreign("") => Meaning::Unknown(Gap::Receiver),
            Ty::Foreign(_) if is_static => Meaning::OutsideMember,
            Ty::Foreign(_) | Ty::Function(..) => Meaning::Unknown(Gap::OutsideReceiver),
            _ if self.origin(of).is_some() => Meaning::Unknown(Gap::Import),
            _ => Meaning::Unknown(Gap::Receiver),
        }
    }

    /// What the name of an argument to `callee` means.
    pub fn label(&mut self, callee: &Use, name: &'p str) -> Meaning {
        let (file, r) = (self.0.file, &mut self.0);
        r.start_use();
        let found = r.evaluate(file, callee.expr, Namespace::Call);
        let instance =
            if let Ty::Type(instance) = r.value_of(found.clone()) { Some(instance) } else { None };
        if let Some(field) = initialized_field(r, &found, name) {
            return Meaning::Definitions(vec![target(field)]);
        }
        let called = instance
            .as_ref()
            .map_or(found, |instance| r.member(instance, r.semantics.constructor, Namespace::Call));
        let functions = Vec::from_iter(
            named(&called)
                .into_iter()
                .filter(|&def| def.file != PRELUDE && r.def(def).kind.is_callable())
                .map(target),
        );
        if !functions.is_empty() {
            return Meaning::Parameter {
                functions,
                takes_any: r.signature(&called).is_some_and(|signature| signature.variadic),
            };
        }
        // With no constructor of its own, a dataclass, a model or a struct takes its fields.
        let fields = instance
            .filter(|_| matches!(r.family, Family::Python | Family::Swift))
            .map(|instance| named(&r.member(&instance, name, Namespace::Value)));
        match Vec::from_iter(
            fields
                .into_iter()
                .flatten()
                .filter(|&def| def.file != PRELUDE && r.def(def).kind.is_data())
                .map(target),
        ) {
            fields if fields.is_empty() => Meaning::Unknown(Gap::Receiver),
            fields => Meaning::Definitions(fields),
        }
    }

    /// What the name `expr` is bound to in its own file.
    fn binding(&self, expr: ExprId) -> Option<ExprId> {
        let facts = self.0.facts(self.0.file);
        let Expr::Name { name, scope } = facts[expr] else { return None };
        let mut scopes = std::iter::successors(Some(scope), |&scope| facts[scope].parent);
        scopes
            .find_map(|scope| facts.bindings_of(scope, &facts[name]).first())
            .map(|binding| binding.target)
    }

    /// The specifier of the module that `expr` is, or is a direct member of.
    fn origin(&self, mut expr: ExprId) -> Option<&'p str> {
        let (facts, mut members) = (self.0.facts(self.0.file), 0);
        for _ in 0..8 {
            expr = match facts[expr] {
                Expr::Module(specifier) => return Some(&facts[specifier]),
                Expr::Name { .. } => self.binding(expr)?,
                Expr::Either(_, module) => module,
                Expr::Member { of, .. } | Expr::Path { of, .. } if members == 0 => {
                    members += 1;
                    of
                }
                _ => return None,
            };
        }
        None
    }

    /// The file of the module that a use names its target through: that of `m` in `m.f`.
    pub fn qualifier(&mut self, used: &Use) -> Option<FileId> {
        let file = self.0.file;
        let (Expr::Member { of, .. } | Expr::Path { of, .. }) = self.0.facts(file)[used.expr]
        else {
            return None;
        };
        match self.0.evaluate(file, of, Namespace::Type) {
            Ty::Scope(module, scope, _) if scope == self.0.facts(module).exports => Some(module),
            _ => None,
        }
    }

    /// Whether a use is a member of what `require` gives for `module`.
    pub fn is_from(&mut self, used: &Use, module: FileId) -> bool {
        let has_receiver = matches!(self.0.facts(self.0.file)[used.expr], Expr::Member { .. });
        self.origin(used.expr).filter(|_| has_receiver).and_then(|specifier| self.module(specifier))
            == Some(module)
    }

    /// The project's trait that a Rust method is of, or implements.
    pub fn trait_of(&mut self, method: Target) -> Option<Target> {
        let parent = self.0.parent_of(def_ref(method))?;
        match (self.0.def(parent).kind, self.0.bases(parent).first()) {
            (SymbolKind::Trait, _) => Some(target(parent)),
            (SymbolKind::Extension, Some(&Ty::Instance(base, _))) if base.file != PRELUDE => {
                Some(target(base))
            }
            _ => None,
        }
    }

    /// Whether the receiver of a use is a type or a module, as in `Cart.total(cart)`.
    pub fn is_called_on_type(&mut self, used: &Use) -> bool {
        match self.0.facts(self.0.file)[used.expr] {
            Expr::Path { .. } => true,
            Expr::Member { of, .. } => matches!(self.0.value(self.0.file, of), Ty::Type(_)),
            _ => false,
        }
    }

    /// The file that an import's specifier leads to.
    pub fn module(&mut self, specifier: &'p str) -> Option<FileId> {
        self.0.start_use();
        if let Ty::Scope(file, ..) = self.0.module(self.0.file, specifier) {
            Some(file)
        } else {
            None
        }
    }

    /// Whether an import's specifier names a place in the project where no file is.
    pub fn is_missing(&mut self, specifier: &'p str) -> bool {
        self.0.start_use();
        self.0.module(self.0.file, specifier).is_missing()
    }

    /// The member `name` of a type, its own or inherited.
    pub fn member(&mut self, ty: Target, name: &'p str) -> Vec<Target> {
        self.0.start_use();
        let found =
            self.0.member(&Ty::Instance(def_ref(ty), Subst::default()), name, Namespace::Value);
        named(&found).into_iter().filter(|def| def.file != PRELUDE).map(target).collect()
    }

    pub fn constructors(&mut self, ty: Target) -> Vec<Target> {
        self.member(ty, self.0.semantics.constructor)
    }

    /// The type that a member belongs to, also if an extension adds it.
    pub fn owner(&mut self, member: Target) -> Option<Target> {
        let parent = self.0.parent_of(def_ref(member))?;
        match self.0.concrete(Ty::This(parent)) {
            Ty::Instance(def, _) if def.file != PRELUDE && self.0.def(def).kind.is_type() => {
                Some(target(def))
            }
            _ => None,
        }
    }

    pub fn take_the_same(&mut self, a: Target, b: Target) -> bool {
        self.0.take_the_same(def_ref(a), def_ref(b))
    }

    pub fn is_subtype(&mut self, ty: Target, base: Target) -> bool {
        ty == base
            || self.0.lineage(def_ref(ty)).layers.iter().any(|layer| layer.owner == def_ref(base))
    }

    /// Whether a type has a base from outside the project.
    pub fn has_outside_base(&mut self, ty: Target) -> bool {
        self.0.lineage(def_ref(ty)).has_foreign_base
    }

    /// The member `name` of each of a type's bases.
    pub fn inherited(&mut self, ty: Target, name: &'p str) -> Vec<Target> {
        self.0.start_use();
        let found = self
            .0
            .bases(def_ref(ty))
            .into_iter()
            .flat_map(|base| named(&self.0.member(&base, name, Namespace::Value)));
        found.filter(|def| def.file != PRELUDE).map(target).collect()
    }

    /// The definitions that must keep the name of `of`: other versions of it, what it overrides or
    /// declares, and the type that it constructs.
    pub fn relatives(&mut self, of: Target) -> Vec<Target> {
        let (r, def) = (&mut self.0, def_ref(of));
        r.start_use();
        let (found, name, parent) = (r.def(def), r.name_of(def), r.parent_of(def));
        let want = match found.kind {
            kind if kind.is_callable() => Namespace::Call,
            kind if kind.is_data() => Namespace::Value,
            _ => Namespace::Type,
        };
        let mut all = r.rules.definitions_of(r, def);
        let home = r.home_of(def);
        let owner = parent.filter(|&parent| {
            r.def(parent).body.is_some() && (home.is_none() || home == r.def(parent).body)
        });
        let owner = owner.filter(|&owner| r.def(owner).kind != SymbolKind::Module);
        if let Some(owner) = owner.filter(|&owner| {
            found.kind.is_callable() && r.name_of(owner) == name.trim_start_matches('~')
        }) {
            let constructs = matches!(r.family, Family::Jvm | Family::CSharp | Family::C);
            if let (true, Ty::Instance(class, _)) = (constructs, r.concrete(Ty::This(owner))) {
                return vec![target(class)];
            }
        }
        let mut namesakes = Vec::new();
        if let Some(scope) = home.or(owner.and_then(|owner| r.def(owner).body)) {
            let facts = r.facts(def.file);
            let bound = facts
                .bindings_of(scope, name)
                .iter()
                .map(|binding| r.evaluate(def.file, binding.target, want));
            namesakes.extend(bound.flat_map(|ty| named(&ty)).collect::<Vec<_>>());
            if let Some(package) = facts[scope].package.filter(|_| !found.flags.file_local) {
                let bound_as = r.binding_name(def);
                let mut shared = r.package_defs(&facts[package], &bound_as);
                shared.retain(|other| r.sees(def.file, other.file) || r.sees(other.file, def.file));
                namesakes.extend(shared);
            }
        }
        if let Some(owner) = owner {
            let receiver = if found.flags.is_static && r.semantics.separate_statics {
                Ty::Type(Ty::This(owner).into())
            } else {
                Ty::This(owner)
            };
            let mut siblings = named(&r.member(&receiver, name, want));
            siblings.retain(|&other| {
                r.semantics.overloading != Overloading::Inherited
                    || r.parent_of(other) == Some(owner)
            });
            namesakes.extend(siblings.into_iter().filter(|&other| {
                r.semantics.overloading != Overloading::ByTrait || r.are_inherent(def, other)
            }));
            let hides = r.semantics.separate_fields
                && found.kind == SymbolKind::Field
                && r.family != Family::Php;
            // Go's embedding is no inheritance, and a constructor overrides nothing.
            let inherits = !hides
                && !found.kind.is_type()
                && name != r.semantics.constructor
                && (r.family != Family::Go || r.def(owner).kind == SymbolKind::Interface);
            for base in r.bases(owner).into_iter().filter(|_| inherits) {
                namesakes.extend(named(&r.member(&base, name, want)));
            }
        }
        for other in namesakes {
            let theirs = r.def(other);
            let is_same_sort = theirs.kind.is_callable() == found.kind.is_callable()
                && theirs.kind.is_data() == found.kind.is_data();
            let is_apart = (r.semantics.separate_fields && !is_same_sort)
                || (r.semantics.separate_statics
                    && theirs.flags.is_static != found.flags.is_static)
                || (r.semantics.open_classes
                    && found.kind.is_type()
                    && theirs.generics.len() != found.generics.len());
            let is_overload = r.semantics.overloading >= Overloading::ByArguments
                && found.kind.is_callable()
                && !r.take_the_same(def, other);
            all.extend((!is_apart && !is_overload).then_some(other));
        }
        all.into_iter().filter(|&other| other != def && other.file != PRELUDE).map(target).collect()
    }

    /// The methods by which `ty` satisfies a Go interface, each with the one that it stands for.
    pub fn counterparts(&mut self, ty: Target, interface: Target) -> Vec<(Target, Target)> {
        let pairs = go::counterparts(&mut self.0, def_ref(ty), def_ref(interface));
        pairs.into_iter().map(|(own, wanted)| (target(own), target(wanted))).collect()
    }

    /// The types that may satisfy a Go interface.
    pub fn candidates(&mut self, interface: Target) -> Vec<Target> {
        go::candidates(&mut self.0, def_ref(interface)).into_iter().map(target).collect()
    }

    /// Whether it is in an `impl` of a trait from outside the project.
    pub fn implements_outside(&mut self, member: Target) -> bool {
        let Some(owner) = self
            .0
            .parent_of(def_ref(member))
            .filter(|&owner| self.0.def(owner).kind == SymbolKind::Extension)
        else {
            return false;
        };
        // A trait of the prelude, such as `FromIterator`, may resolve to nothing at all.
        let is_own = |base: &Ty| matches!(base, Ty::Instance(def, _) if def.file != PRELUDE);
        self.0.family == Family::Rust
            && !self.0.def(owner).bases.is_empty()
            && !self.0.bases(owner).iter().any(is_own)
    }
}

impl Resolver<'_> {
    /// Whether neither of two methods implements a trait.
    fn are_inherent(&mut self, a: DefRef, b: DefRef) -> bool {
        [a, b]
            .into_iter()
            .all(|def| self.parent_of(def).is_some_and(|owner| self.def(owner).bases.is_empty()))
            && self.take_the_same(a, b)
    }
}

/// In Dart, a constructor's parameter `this.size` has the name of its field.
fn initialized_field<'p>(r: &mut Resolver<'p>, callee: &Ty<'p>, name: &str) -> Option<DefRef> {
    let &Ty::Named(def, _) = callee else { return None };
    let (facts, called) = (r.facts(def.file), r.def(def));
    (r.family == Family::Dart).then_some(())?;
    let unnamed =
        facts.defs.iter().find(|one| one.parent == Some(def.id) && one.name == called.name);
    let Expr::Function { params, .. } = &facts[unnamed.unwrap_or(called).value] else {
        return None;
    };
    let is_field = |&&param: &&ExprId| matches!(facts[param], Expr::Member { name: own, .. } if facts[own] == *name);
    named(&r.evaluate(def.file, *params.iter().find(is_field)?, Namespace::Value)).first().copied()
}
