//! Whether a value can be given for a declared type.

use graphflow_graph::{Family, SymbolKind};
use graphflow_syntax::facts::{CONVERTS, ExprId, NULL};

use crate::resolver::{PRELUDE, Resolver};
use crate::ty::{DefRef, Slot, Subst, Ty};

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Conversion {
    No,
    Maybe,
    Implicit,
    Exact,
}

use Conversion::{Exact, Implicit, Maybe, No};

/// Whether every value is of this type.
pub(crate) fn is_any(ty: &Ty) -> bool {
    matches!(ty, Ty::Foreign("Object" | "Any" | "AnyRef"))
}

impl<'p> Resolver<'p> {
    pub fn conversion(&mut self, declared: &Ty<'p>, given: &Ty<'p>) -> Conversion {
        let (declared, given) = (self.concrete(declared.clone()), self.concrete(given.clone()));
        self.bounded(|r| r.convert(&declared, &given)).unwrap_or(Maybe)
    }

    fn convert(&mut self, declared: &Ty<'p>, given: &Ty<'p>) -> Conversion {
        match (declared, given) {
            _ if is_any(declared) => {
                if is_any(given) {
                    Exact
                } else {
                    Implicit
                }
            }
            (Ty::Instance(def, _), _) if self.is_open(declared) => {
                self.fits_type_parameter(*def, given)
            }
            (_, Ty::Union(all)) => {
                let each = Vec::from_iter(all.iter().map(|one| self.conversion(declared, one)));
                if each.iter().all(|&one| one == each[0]) { each[0] } else { Maybe }
            }
            // A type parameter of other code stands for an argument that could not be inferred.
            (_, Ty::Instance(def, _)) if self.is_type_parameter(*def) && def.file != self.file => {
                Maybe
            }
            (Ty::Instance(def, _), _)
                if self.is_type_parameter(*def) && !declared.is_like(given) =>
            {
                Maybe
            }
            (Ty::Foreign(""), _) | (_, Ty::Foreign("")) => Maybe,
            // Whether a value type is nullable is not kept.
            (Ty::Instance(def, _), Ty::Foreign(NULL)) if self.is_value_type(*def) => Maybe,
            (Ty::Instance(..) | Ty::Function(..) | Ty::Foreign(_), Ty::Foreign(NULL)) => Implicit,
            (Ty::Foreign(a), Ty::Foreign(b)) if a == b => Exact,
            (Ty::Instance(base, args), Ty::Instance(def, given_args)) => {
                self.fits_class(*base, args, *def, given_args)
            }
            (Ty::Foreign(name), Ty::Instance(def, _)) => {
                let lineage = self.lineage(*def);
                let is_outside = lineage.layers.iter().any(|layer| layer.file == PRELUDE);
                match () {
                    () if lineage.foreign_bases.contains(name) => Implicit,
                    () if self.is_sealed(*def)
                        && self.semantics.trusts_argument_types
                        && !name.starts_with('I') =>
                    {
                        No
                    }
                    () if is_outside || lineage.has_foreign_base || self.converts(*def) => Maybe,
                    () => No,
                }
            }
            (Ty::Instance(def, _), Ty::Foreign(_)) => {
                let is_closed = def.file != PRELUDE
                    || (self.is_sealed(*def) && self.semantics.trusts_argument_types);
                if is_any(given) || (is_closed && !self.converts(*def)) { No } else { Maybe }
            }
            (Ty::Function(..), Ty::Function(..)) => self.fits_function(declared, given),
            (Ty::Function(..), Ty::Instance(def, _)) => {
                let lineage = self.lineage(*def);
                if lineage.signature.is_some()
                    || !lineage.foreign_bases.is_empty()
                    || self.converts(*def)
                {
                    Maybe
                } else {
                    No
                }
            }
            (Ty::Instance(def, _), Ty::Function(..)) => {
                let takes_lambdas = self.family == Family::Jvm
                    && def.file != PRELUDE
                    && !matches!(self.def(*def).kind, SymbolKind::Class | SymbolKind::Enum);
                if takes_lambdas || self.converts(*def) || self.lineage(*def).signature.is_some() {
                    Maybe
                } else {
                    No
                }
            }
            (Ty::Tuple(a), Ty::Tuple(b)) if a.len() != b.len() => No,
            (Ty::Tuple(a), Ty::Tuple(b)) => {
                a.iter().zip(b.iter()).map(|(a, b)| self.conversion(a, b)).min().unwrap_or(Exact)
            }
            (_, _) if is_any(given) && declared.is_known() => No,
            _ => Maybe,
        }
    }

    fn fits_type_parameter(&mut self, parameter: DefRef, given: &Ty<'p>) -> Conversion {
        let bounds = self.bases(parameter);
        let bounded = bounds.iter().map(|bound| match bound {
            // A bound's own arguments can lead back to the parameter.
            Ty::Instance(def, _) => self.conversion(&Ty::Instance(*def, Subst::default()), given),
            _ => self.conversion(bound, given),
        });
        match bounded.min().unwrap_or(Implicit) {
            unsure @ (No | Maybe) => unsure,
            _ if !self.semantics.generics_fit_exactly => Implicit,
            // None of these can be a type argument.
            _ if matches!(given, Ty::Foreign(NULL) | Ty::Function(..)) => Maybe,
            _ if matches!(*given, Ty::Instance(def, _) if def.file == PRELUDE && matches!(self.name_of(def), "__Collection" | "Span" | "ReadOnlySpan")) => {
                No
            }
            _ => Exact,
        }
    }

    fn fits_class(
        &mut self,
        base: DefRef,
        args: &Subst<'p>,
        def: DefRef,
        given_args: &Subst<'p>,
    ) -> Conversion {
        let lineage = self.lineage(def);
        let (mut best, given_args) = match lineage.layers.iter().find(|layer| layer.owner == base) {
            _ if base == def => (Exact, given_args.clone()),
            Some(layer) => (Implicit, layer.subst.map(|ty| ty.with(given_args))),
            None => {
                let is_unseen = base.file == PRELUDE
                    && !self.is_sealed(base)
                    && !lineage.foreign_bases.is_empty();
                return if is_unseen || self.converts(base) || self.converts(def) {
                    Maybe
                } else {
                    No
                };
            }
        };
        for (slot, wanted) in args.entries().iter().filter(|(slot, _)| *slot != Slot::Pointer) {
            let is_open = self.is_open(wanted);
            best =
                best.min(match given_args.get(*slot).map(|given| self.conversion(wanted, given)) {
                    _ if is_open || !self.semantics.trusts_argument_types => Exact,
                    Some(No) => No,
                    Some(Exact) => Exact,
                    Some(Implicit) => Implicit,
                    Some(Maybe) => Maybe,
                    None => Implicit,
                });
        }
        best
    }

    fn fits_function(&mut self, declared: &Ty<'p>, given: &Ty<'p>) -> Conversion {
        let (Some(wanted), Some(own)) = (self.signature(declared), self.signature(given)) else {
            return Maybe;
        };
        if own.params.len() != wanted.params.len() {
            return if own.variadic
                || wanted.variadic
                || own.required <= wanted.params.len() && wanted.params.len() < own.params.len()
            {
                Maybe
            } else {
                No
            };
        }
        // A lambda's types come from the overload that is chosen.
        if own.params.contains(&ExprId::UNKNOWN) || !self.semantics.trusts_argument_types {
            return Implicit;
        }
        let mut best = Exact;
        let pairs = wanted.params.iter().zip(own.params).chain([(&wanted.returns, &own.returns)]);
        for (position, (&a, &b)) in pairs.enumerate() {
            let (a, b) = (
                self.value(wanted.file, a).with(&wanted.subst),
                self.value(own.file, b).with(&own.subst),
            );
            let is_void = |ty: &Ty| matches!(ty, Ty::Foreign("void"));
            best = best.min(match position == own.params.len() {
                true if is_void(&b) => {
                    if is_void(&a) {
                        Exact
                    } else {
                        No
                    }
                }
                true if is_void(&a) => Maybe,
                true => self.conversion(&a, &b),
                false if self.is_open(&a) => Exact,
                false => self.conversion(&b, &a),
            });
        }
        best
    }

    /// Whether it is a type parameter that a call settles.
    pub fn is_open(&mut self, ty: &Ty<'p>) -> bool {
        matches!(*ty, Ty::Instance(def, _) if self.is_type_parameter(def)
            && self.parent_of(def).is_none_or(|owner| !self.def(owner).kind.is_type()))
    }

    fn is_type_parameter(&mut self, def: DefRef) -> bool {
        self.def(def).kind == SymbolKind::TypeParameter
    }

    fn is_value_type(&mut self, def: DefRef) -> bool {
        matches!(self.def(def).kind, SymbolKind::Struct | SymbolKind::Enum)
    }

    /// Whether it is a standard type that nothing derives from.
    fn is_sealed(&mut self, def: DefRef) -> bool {
        def.file == PRELUDE
            && (self.is_value_type(def)
                || matches!(self.name_of(def), "String" | "Array")
                || self.name_of(def).starts_with(char::is_lowercase))
    }

    /// Whether it declares conversions, as each of C++'s constructors is.
    fn converts(&mut self, def: DefRef) -> bool {
        self.lineage(def)
            .layers
            .iter()
            .any(|layer| !self.bindings(layer.file, layer.scope, CONVERTS).is_empty())
    }

    /// Whether two declared types are surely the same, but for the names of type parameters.
    pub fn is_same_type(&mut self, a: &Ty<'p>, b: &Ty<'p>) -> bool {
        let same = self.bounded(|r| match (a, b) {
            _ if r.is_open(a) && r.is_open(b) => true,
            (Ty::Instance(x, own), Ty::Instance(y, other)) if x == y => {
                own.entries().iter().all(|(slot, arg)| {
                    other.get(*slot).is_none_or(|theirs| r.is_same_type(arg, theirs))
                })
            }
            (Ty::Function(..), Ty::Function(..)) => {
                let [x, y] = [a, b].map(|function| r.types_of(function));
                x.len() == y.len() && x.iter().zip(&y).all(|(x, y)| r.is_same_type(x, y))
            }
            _ => a.is_like(b),
        });
        same.unwrap_or(false)
    }

    /// The types of a function's parameters, and then of its result.
    pub fn types_of(&mut self, function: &Ty<'p>) -> Vec<Ty<'p>> {
        let Some(signature) = self.signature(function) else { return Vec::new() };
        let exprs = signature.params.iter().chain([&signature.returns]);
        exprs.map(|&expr| self.value(signature.file, expr).with(&signature.subst)).collect()
    }
}
