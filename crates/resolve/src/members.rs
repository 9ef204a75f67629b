//! Finds a member of a value, a type or a module.

use graphflow_graph::{Family, SymbolKind};
use graphflow_syntax::facts::ScopeId;

use crate::keys::Topic;
use crate::lineage::Layer;
use crate::lookup::{Fit, Namespace};
use crate::resolver::{PRELUDE, Resolver};
use crate::rules::Overloading;
use crate::ty::{DefRef, Slot, Subst, Ty};

/// How a member is reached.
#[derive(Clone, Copy)]
struct Access<'p> {
    name: &'p str,
    want: Namespace,
    /// `None` when either a static or an instance member would do.
    is_static: Option<bool>,
    skips_own: bool,
}

impl<'p> Resolver<'p> {
    pub fn member(&mut self, of: &Ty<'p>, name: &'p str, want: Namespace) -> Ty<'p> {
        self.bounded(|r| r.find_member(of, name, want)).unwrap_or_default()
    }

    fn find_member(&mut self, of: &Ty<'p>, name: &'p str, want: Namespace) -> Ty<'p> {
        let access = Access { name, want, is_static: Some(false), skips_own: false };
        let on_type = Access { is_static: Some(true), ..access };
        match of {
            Ty::Unknown | Ty::Missing => Ty::Unknown,
            Ty::Foreign(ty) => self.outside_member(&[ty], access),
            Ty::Function(..) => Ty::Foreign(name),
            Ty::Standard => self.builtin(name, want).or_else(|| {
                if want == Namespace::Call || name.starts_with(char::is_uppercase) {
                    Ty::Foreign(name)
                } else {
                    Ty::Standard
                }
            }),
            Ty::Scope(file, scope, subst) => {
                let found = self.scope_member(*file, *scope, name, want);
                attach(found.or_else(|| self.rules.submodule(self, of, name)), subst)
            }
            Ty::Package(package, from) => self
                .package_member(package, *from, name, want)
                .or_else(|| self.rules.submodule(self, of, name)),
            Ty::Named(def, subst) if self.def(*def).kind == SymbolKind::Function => self
                .instance_member(&Ty::Instance(*def, subst.clone()), on_type)
                .or_else(|| Ty::Foreign(name)),
            Ty::Named(def, subst)
                if let Some(fields) =
                    self.def(*def).body.filter(|_| self.def(*def).kind == SymbolKind::Variant)
                    && !self.bindings(def.file, fields, name).is_empty() =>
            {
                attach(self.bound(def.file, fields, name, want), subst)
            }
            Ty::Named(..) => {
                let value = self.value_of(of.clone());
                self.member(&value, name, want)
            }
            Ty::Union(all) | Ty::Overloads(all) => {
                let found: Vec<_> = all.iter().map(|one| self.member(one, name, want)).collect();
                Ty::union(found)
            }
            Ty::Tuple(items) => match name.trim_start_matches('#').parse::<usize>() {
                Ok(position) => items.get(position).cloned().unwrap_or_default(),
                Err(_) => self.universal_member(of, access).or_else(|| Ty::Foreign(name)),
            },
            Ty::Type(instance) if name == "prototype" && self.semantics.separate_statics => {
                (**instance).clone()
            }
            Ty::Type(instance) => match &**instance {
                Ty::Instance(..) | Ty::This(_) => self.instance_member(instance, on_type),
                other => self.member(other, name, want),
            },
            Ty::Super(def) => self.instance_member(
                &Ty::This(*def),
                Access { is_static: None, skips_own: true, ..access },
            ),
            Ty::Instance(..) | Ty::This(_) => match self.instance_member(of, access) {
                Ty::Missing | Ty::Foreign(_) if name.starts_with(char::is_numeric) => {
                    self.subscript(of)
                }
                found => found,
            },
        }
    }

    /// A method that the code does not spell out. Unless a class of the project has it, it is no call.
    pub fn implied_member(&mut self, of: &Ty<'p>, name: &'p str) -> Ty<'p> {
        match self.member(of, name, Namespace::Call) {
            own @ (Ty::Named(..) | Ty::Overloads(_)) => own,
            _ => Ty::Foreign(""),
        }
    }

    /// A bare name inside a class whose members need no receiver.
    pub fn implicit_member(&mut self, class: DefRef, name: &'p str, want: Namespace) -> Ty<'p> {
        let this = Ty::This(class);
        let access = Access { name, want, is_static: None, skips_own: false };
        let found = match self.concrete(this.clone()) {
            Ty::Instance(def, subst) => self.search(def, &subst, &this, access),
            Ty::Package(package, from) => self.package_member(&package, from, name, want),
            Ty::Foreign(ty)
                if let own @ (Ty::Named(..) | Ty::Overloads(_)) =
                    self.outside_member(&[ty], access) =>
            {
                own
            }
            _ => Ty::Missing,
        };
        found.or_else(|| {
            self.def(class)
                .body
                .map_or(Ty::Missing, |body| self.scope_member(class.file, body, name, want))
        })
    }

    /// Turns `This` into an instance of its class, or of the type that its extension is for.
    pub fn concrete(&mut self, ty: Ty<'p>) -> Ty<'p> {
        match ty {
            Ty::This(def) if self.def(def).kind == SymbolKind::Extension => {
                let target = self.def(def).value;
                match self.instance(def.file, target) {
                    Ty::This(_) => Ty::Unknown,
                    Ty::Union(all) => all[0].clone(),
                    instance => instance,
                }
            }
            Ty::This(def) => Ty::Instance(def, Subst::default()),
            _ => ty,
        }
    }

    fn instance_member(&mut self, receiver: &Ty<'p>, access: Access<'p>) -> Ty<'p> {
        let concrete = self.concrete(receiver.clone());
        let Ty::Instance(def, subst) = &concrete else {
            // An extension of an outside type still has its own members.
            let Ty::This(extension) = *receiver else { return Ty::Unknown };
            let own = self
                .def(extension)
                .body
                .map(|body| self.bound(extension.file, body, access.name, access.want));
            return own
                .unwrap_or(Ty::Missing)
                .or_else(|| self.member(&concrete, access.name, access.want));
        };
        let found = self.search(*def, subst, receiver, access);
        found
            .or_else(|| self.universal_member(receiver, access))
            .or_else(|| self.through_pointer(receiver, access))
            .or_else(|| self.rules.submodule(self, &concrete, access.name))
            .or_else(|| {
                let lineage = self.lineage(*def);
                if def.file == PRELUDE || lineage.has_foreign_base {
                    self.outside_member(&lineage.foreign_bases, access)
                } else {
                    Ty::Missing
                }
            })
    }

    /// A member of the outside `types`, which the project may have extended.
    fn outside_member(
        &mut self,
        types: &[&'p str],
        Access { name, want, .. }: Access<'p>,
    ) -> Ty<'p> {
        if !self.semantics.extends_outside_types || !self.is_published(Topic::Method, name) {
            return Ty::Foreign(name);
        }
        let mut all = Vec::new();
        let root =
            (self.family == Family::C && !types.contains(&"NSObject")).then_some(&"NSObject");
        for &ty in types.iter().chain(root) {
            for (extension, target) in self.extensions_named(ty) {
                if let (Ty::Foreign(_), Some(body)) = (target, self.def(extension).body) {
                    let found = self.bound(extension.file, body, name, want);
                    all.extend(found.alternatives().iter().filter(|one| one.is_known()).cloned());
                }
            }
        }
        // It may still be an extension of a base that only the outside code declares.
        Ty::overloads(all).or_else(|| Ty::Unknown)
    }

    /// What every value has, which the prelude lists as the members of `__Any`.
    fn universal_member(&mut self, receiver: &Ty<'p>, access: Access<'p>) -> Ty<'p> {
        match self.bound(PRELUDE, ScopeId::FILE, "__Any", Namespace::Type) {
            Ty::Named(any, _) => {
                self.search(any, &Subst::default(), receiver, Access { skips_own: false, ..access })
            }
            _ => Ty::Missing,
        }
    }

    /// A smart pointer has the members of its `Target`.
    fn through_pointer(&mut self, receiver: &Ty<'p>, access: Access<'p>) -> Ty<'p> {
        let Ty::Instance(def, subst) = self.concrete(receiver.clone()) else { return Ty::Missing };
        if self.semantics.one_namespace || access.is_static != Some(false) {
            return Ty::Missing;
        }
        match self.search(
            def,
            &subst,
            receiver,
            Access { name: "Target", want: Namespace::Type, is_static: None, skips_own: false },
        ) {
            Ty::Named(alias, subst) if self.def(alias).kind == SymbolKind::TypeAlias => {
                let target = self.instance_of(Ty::Named(alias, subst));
                self.member(&target, access.name, access.want)
            }
            _ => Ty::Missing,
        }
    }

    fn search(
        &mut self,
        def: DefRef,
        subst: &Subst<'p>,
        receiver: &Ty<'p>,
        access: Access<'p>,
    ) -> Ty<'p> {
        let lineage = self.lineage(def);
        let merges =
            access.want == Namespace::Call && self.semantics.overloading == Overloading::Inherited;
        let (mut best, mut all, mut rank) = (Fit::Never, Vec::new(), None);
        for layer in lineage.layers.iter().filter(|layer| !access.skips_own || layer.owner != def) {
            let is_further = rank != Some((layer.owner, layer.implements));
            if best == Fit::Good && is_further && !merges {
                break;
            }
            let bound = match layer.has_more_parts {
                true => self.member_of_parts(layer.owner, access.name, access.want),
                false => self.scope_member(layer.file, layer.scope, access.name, access.want),
            };
            if bound.is_missing() || (layer.owner == def && !self.applies(layer, subst)) {
                continue;
            }
            let own = layer.subst.map(|ty| ty.with(subst));
            let given =
                own.and(subst).and(&[(Slot::Receiver, receiver.clone())].into_iter().collect());
            for found in bound.alternatives() {
                let (fit, is_implied) = self.member_fit(found, access);
                // A field that is only ever assigned belongs to the furthest base that assigns it.
                if fit < best || (fit == best && is_implied && is_further) {
                    (best, all, rank) = (fit, Vec::new(), Some((layer.owner, layer.implements)));
                }
                if fit == best
                    && fit != Fit::Never
                    && (merges || rank == Some((layer.owner, layer.implements)))
                    && !all.iter().any(|known: &Ty| known.is_like(found))
                {
                    all.push(attach(found.clone(), &given));
                }
            }
        }
        Ty::overloads(all)
    }

    fn member_fit(&mut self, found: &Ty<'p>, access: Access<'p>) -> (Fit, bool) {
        let fit = self.fit(found, access.want);
        let Ty::Named(def, _) = found else { return (fit, false) };
        let owner = self.parent_of(*def).map(|owner| self.def(owner).kind);
        let def = self.def(*def);
        let is_misplaced =
            self.semantics.separate_statics && access.is_static == Some(!def.flags.is_static);
        let limit = match owner {
            Some(SymbolKind::Class | SymbolKind::Extension)
                if is_misplaced && self.family == Family::C =>
            {
                Fit::Never
            }
            Some(SymbolKind::Class) if is_misplaced && !def.flags.implied => Fit::Never,
            _ if is_misplaced || def.flags.implied => Fit::Poor,
            _ => Fit::Good,
        };
        (fit.max(limit), def.flags.implied)
    }

    /// `impl Wrapper<A>` gives nothing to a `Wrapper<B>`.
    fn applies(&mut self, layer: &Layer<'p>, subst: &Subst<'p>) -> bool {
        layer.only_for.entries().iter().all(|(slot, wanted)| match (wanted, subst.get(*slot)) {
            (Ty::Instance(wanted, _), Some(Ty::Instance(given, _))) => {
                wanted == given
                    || [*wanted, *given]
                        .iter()
                        .any(|&def| self.def(def).kind == SymbolKind::TypeParameter)
            }
            _ => true,
        })
    }
}

/// Remembers what a member's type parameters stand for, until it is taken as a value.
pub(crate) fn attach<'p>(member: Ty<'p>, subst: &Subst<'p>) -> Ty<'p> {
    match member {
        _ if subst.entries().is_empty() => member,
        Ty::Named(def, own) => Ty::Named(def, own.and(subst)),
        Ty::Overloads(all) => {
            Ty::Overloads(all.iter().map(|one| attach(one.clone(), subst)).collect())
        }
        _ => member.with(subst),
    }
}
