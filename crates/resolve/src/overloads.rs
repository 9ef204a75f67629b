//! Chooses among definitions that share a name. One wins only where it surely beats the others.

use graphflow_graph::{Family, FileId, Language, SymbolKind};
use graphflow_syntax::facts::{Expr, ExprId};

use crate::calls::Signature;
use crate::conversions::Conversion::{self, Exact, Implicit, Maybe, No};
use crate::conversions::is_any;
use crate::resolver::{PRELUDE, Resolver};
use crate::rules::Overloading;
use crate::ty::{DefRef, Slot, Ty};

/// Among more than this, none is chosen.
const MAX_OVERLOADS: usize = 100;

/// An overload that takes the number of arguments that a call has.
struct Candidate<'p> {
    overload: Ty<'p>,
    /// For each argument, the type that it is given for.
    takes: Vec<(Ty<'p>, Conversion)>,
    /// The same for what an extension method is called on.
    receiver: Option<(Ty<'p>, Conversion)>,
    /// What counts against it where the arguments fit as well: type parameters, gathered arguments,
    /// defaults, and parameters of any type.
    drawbacks: [usize; 4],
}

impl Candidate<'_> {
    fn depth(&self) -> Option<usize> {
        let Ty::Named(_, subst) = &self.overload else { return None };
        subst
            .entries()
            .iter()
            .find_map(|(slot, _)| if let Slot::Depth(depth) = slot { Some(*depth) } else { None })
    }

    fn fit(&self) -> Conversion {
        self.takes
            .iter()
            .chain(&self.receiver)
            .map(|(_, conversion)| *conversion)
            .min()
            .unwrap_or(Exact)
    }
}

/// How one overload takes an argument, beside another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Comparison {
    Better,
    Same,
    /// It takes the argument, and the other may do so better.
    Takes,
    /// Neither is known to take it.
    Unsure,
    Worse,
}

impl<'p> Resolver<'p> {
    /// The overloads that no other surely beats for `args`.
    pub fn choose(&mut self, overloads: &[Ty<'p>], file: FileId, args: &[ExprId]) -> Vec<Ty<'p>> {
        self.choose_without(overloads, file, args, None)
    }

    /// As [`Self::choose`], with no regard to the value of the argument `skipped`.
    pub fn choose_without(
        &mut self,
        overloads: &[Ty<'p>],
        file: FileId,
        args: &[ExprId],
        skipped: Option<ExprId>,
    ) -> Vec<Ty<'p>> {
        if overloads.len() > MAX_OVERLOADS {
            return Vec::new();
        } else if !self.has_overloads() {
            return overloads.to_vec();
        }
        let weighs_types = overloads.len() > 1 || self.semantics.trusts_argument_types;
        let given = args.iter().map(|&arg| match weighs_types && Some(arg) != skipped {
            true => self.value(file, arg),
            false => Ty::Unknown,
        });
        let given = Vec::from_iter(given);
        let mut all = Vec::from_iter(
            overloads.iter().filter_map(|one| self.candidate(one, file, args, &given)),
        );
        if self.semantics.trusts_argument_types || all.iter().any(|one| one.fit() != No) {
            all.retain(|one| one.fit() != No);
        }
        let nearest = all.iter().map(Candidate::depth).min();
        all.retain(|one| Some(one.depth()) == nearest);
        let kept = all.iter().filter(|one| {
            !all.iter().any(|other| !std::ptr::eq(*one, other) && self.beats(other, one, &given))
        });
        kept.map(|one| one.overload.clone()).collect()
    }

    /// In C, as in a language with no overloads, namesakes are versions of one function.
    fn has_overloads(&self) -> bool {
        self.semantics.overloading != Overloading::None && !self.path(self.file).ends_with(".c")
    }

    fn candidate(
        &mut self,
        overload: &Ty<'p>,
        file: FileId,
        args: &[ExprId],
        given: &[Ty<'p>],
    ) -> Option<Candidate<'p>> {
        let unsure = || Candidate {
            overload: overload.clone(),
            takes: vec![(Ty::Unknown, Maybe); args.len()],
            receiver: None,
            drawbacks: [0; 4],
        };
        // The prelude leaves out the parameters that lead nowhere.
        let Some(signature) =
            self.signature(overload).filter(|signature| signature.file != PRELUDE)
        else {
            // A closure that a property holds takes no labels in Swift.
            let is_labelled =
                args.iter().any(|&arg| self.label(file, arg).is_some_and(|label| label != "_"));
            let is_data = matches!(*overload, Ty::Named(def, _) if self.def(def).kind.is_data());
            return (!(self.family == Family::Swift && is_labelled && is_data)).then(unsure);
        };
        if args.len() < signature.required {
            return None;
        }
        let pairs = self.pair(&signature, file, args)?;
        let declared = |r: &mut Self, param| {
            let declared = r.value(signature.file, param).with(&signature.subst);
            r.concrete(declared)
        };
        let mut takes = Vec::new();
        for (&(param, _), given) in pairs.iter().zip(given) {
            let declared = declared(self, param);
            takes.push((declared.clone(), self.conversion(&declared, given)));
        }
        let (rest, mut gathers) = (&given[pairs.len()..], signature.variadic);
        let collection = declared(self, signature.rest);
        match rest {
            [whole]
                if let conversion @ (Implicit | Exact) = self.conversion(&collection, whole) =>
            {
                takes.push((collection, conversion));
                gathers = false;
            }
            _ if signature.rest == ExprId::UNKNOWN => {
                takes.extend(rest.iter().map(|_| (Ty::Unknown, Maybe)))
            }
            _ => {
                let item = self.item(collection.clone());
                for one in rest {
                    let may_be_whole =
                        rest.len() == 1 && self.conversion(&collection, one) == Maybe;
                    let conversion = if may_be_whole { Maybe } else { self.conversion(&item, one) };
                    takes.push((item.clone(), conversion));
                }
            }
        }
        let receiver = signature.receiver.as_ref().map(|(param, given)| {
            let declared = declared(self, *param);
            (declared.clone(), self.conversion(&declared, given))
        });
        let is_generic =
            matches!(*overload, Ty::Named(def, _) if !self.def(def).generics.is_empty());
        let open = takes.iter().filter(|(declared, _)| self.is_open(declared)).count();
        let drawbacks = [
            usize::from(is_generic && self.semantics.generics_fit_exactly),
            gathers.into(),
            signature.params.len() - pairs.len(),
            open,
        ];
        Some(Candidate { overload: overload.clone(), takes, receiver, drawbacks })
    }

    /// Gives each argument its parameter: the next one, or the one with its label. Those that a
    /// variadic function gathers get none.
    pub fn pair(
        &self,
        signature: &Signature<'p>,
        file: FileId,
        args: &[ExprId],
    ) -> Option<Vec<(ExprId, ExprId)>> {
        let label = |file, expr| self.label(file, expr);
        let (mut params, mut pairs) = (signature.params.to_vec(), Vec::new());
        for &arg in args {
            let fits = |&param: &ExprId| {
                label(file, arg)
                    .zip(label(signature.file, param))
                    .is_none_or(|(given, wanted)| given == wanted)
            };
            // A trailing closure passes over the parameters that have defaults.
            let is_trailing = pairs.len() + 1 == args.len()
                && self.semantics.trailing_lambdas
                && matches!(self.facts(file)[arg], Expr::Function { .. });
            match if is_trailing {
                params.len().checked_sub(1)
            } else {
                params.iter().position(fits)
            } {
                Some(at) => pairs.push((params.remove(at), arg)),
                None if signature.variadic || signature.file == PRELUDE => break,
                None => return None,
            }
        }
        Some(pairs)
    }

    fn label(&self, file: FileId, expr: ExprId) -> Option<&'p str> {
        match self.facts(file)[expr] {
            Expr::Labelled { label, .. } => Some(&self.facts(file)[label]),
            _ => None,
        }
    }

    fn beats(&mut self, a: &Candidate<'p>, b: &Candidate<'p>, given: &[Ty<'p>]) -> bool {
        let mut each = Vec::from_iter(
            a.takes
                .iter()
                .zip(&b.takes)
                .zip(given)
                .map(|((a, b), given)| self.compare(a, b, given)),
        );
        let surely_applies = a.takes.iter().zip(&each).all(|((_, conversion), comparison)| {
            *conversion >= Implicit || *comparison == Comparison::Same
        });
        match (&a.receiver, &b.receiver) {
            // An extension method is tried only if no method of the type itself applies.
            (None, Some(_)) => {
                return surely_applies && a.takes.iter().all(|(declared, _)| declared.is_known());
            }
            (Some(_), None) => return false,
            (Some(a), Some(b)) => each.push(self.compare(a, b, &a.0)),
            (None, None) => {}
        }
        // Java tries gathering only if nothing else applies.
        if !self.semantics.generics_fit_exactly && a.drawbacks[1] != b.drawbacks[1] {
            return a.drawbacks[1] == 0 && surely_applies;
        }
        let has = |comparison| each.contains(&comparison);
        match () {
            () if has(Comparison::Worse)
                || (has(Comparison::Unsure) && self.semantics.trusts_argument_types) =>
            {
                false
            }
            () if has(Comparison::Better) => true,
            () => !has(Comparison::Takes) && !has(Comparison::Unsure) && a.drawbacks < b.drawbacks,
        }
    }

    fn compare(
        &mut self,
        (a, to_a): &(Ty<'p>, Conversion),
        (b, to_b): &(Ty<'p>, Conversion),
        given: &Ty<'p>,
    ) -> Comparison {
        let is_seen = given.is_known() && !matches!(given, Ty::Foreign(""));
        let takes_all = is_any(a) || self.is_open(a);
        match (*to_a, *to_b) {
            _ if self.is_same_type(a, b) => Comparison::Same,
            (Exact, Exact) => Comparison::Same,
            (Exact, _) if (!is_seen && !is_any(b)) || (takes_all && *to_b == Maybe) => {
                Comparison::Takes
            }
            (Exact, _) => Comparison::Better,
            (Maybe, Maybe) => Comparison::Unsure,
            (No | Maybe, _) | (_, Exact) => Comparison::Worse,
            (_, No) => Comparison::Better,
            _ if !takes_all
                && !matches!(a, Ty::Function(..))
                && self.conversion(b, a) >= Implicit =>
            {
                Comparison::Better
            }
            (_, Implicit) if !self.is_open(b) && self.conversion(a, b) >= Implicit => {
                Comparison::Worse
            }
            // Were the other's unseen type to fit as well, the call would be ambiguous.
            (_, Maybe) if !takes_all && !matches!(given, Ty::Foreign(_) | Ty::Function(..)) => {
                Comparison::Better
            }
            _ => Comparison::Takes,
        }
    }

    /// Whether two functions take the same types, so that one repeats or replaces the other.
    pub fn take_the_same(&mut self, a: DefRef, b: DefRef) -> bool {
        let [Some(x), Some(y)] =
            [a, b].map(|def| self.signature(&Ty::Named(def, Default::default())))
        else {
            return true;
        };
        let counts_generics = self.semantics.trusts_argument_types;
        x.params.len() == y.params.len()
            && (x.rest == ExprId::UNKNOWN) == (y.rest == ExprId::UNKNOWN)
            && (!self.semantics.separate_statics
                || self.def(a).flags.is_static == self.def(b).flags.is_static)
            && (!counts_generics || self.def(a).generics.len() == self.def(b).generics.len())
            && x.params.iter().zip(y.params).all(|(&own, &other)| {
                let has_selector = self.facts(x.file).language == Language::ObjectiveC;
                let is_same_label =
                    !has_selector || self.label(x.file, own) == self.label(y.file, other);
                let (own, other) = (self.value(x.file, own), self.value(y.file, other));
                is_same_label && (has_selector || self.are_alike(own, other))
            })
    }

    /// Whether nothing shows the two types to differ.
    pub fn are_alike(&mut self, a: Ty<'p>, b: Ty<'p>) -> bool {
        let (a, b) = (self.concrete(a), self.concrete(b));
        let is_open = |ty: &Ty<'p>| match ty {
            Ty::Instance(def, _) => self.def(*def).kind == SymbolKind::TypeParameter,
            _ => matches!(ty, Ty::Unknown | Ty::Function(..) | Ty::Scope(..)),
        };
        a.is_like(&b) || [&a, &b].into_iter().any(is_open)
    }

    /// The definitions that `found` is sure to mean. Overloads that cannot be told apart give none.
    pub fn targets(&mut self, found: &Ty<'p>, call: ExprId) -> Vec<DefRef> {
        let file = self.file;
        let groups =
            if let Ty::Union(groups) = found { groups } else { std::slice::from_ref(found) };
        let mut targets = Vec::new();
        for group in groups {
            let chosen = match (&self.facts(file)[call], group) {
                (Expr::Call { args, .. }, Ty::Overloads(all)) => self.choose(all, file, args),
                (Expr::Call { args, .. }, Ty::Named(def, _))
                    if self.semantics.overloading == Overloading::Inherited
                        && matches!(
                            self.def(*def).kind,
                            SymbolKind::Method | SymbolKind::Function
                        ) =>
                {
                    self.choose(std::slice::from_ref(group), file, args)
                }
                _ => group.alternatives().to_vec(),
            };
            let defs = chosen
                .iter()
                .filter_map(|ty| if let Ty::Named(def, _) = ty { Some(*def) } else { None });
            let mut defs: Vec<DefRef> = defs.collect();
            if self.has_overloads() && !defs.windows(2).all(|pair| self.are_one(pair[0], pair[1])) {
                continue;
            }
            if self.semantics.overloading == Overloading::Inherited {
                // The rest are the methods that the first one overrides.
                defs.truncate(1);
            }
            for def in defs {
                // A constructor that is not written out stands for its type.
                let is_implicit =
                    self.def(def).flags.hidden && self.name_of(def) == self.semantics.constructor;
                let def = self.parent_of(def).filter(|_| is_implicit).unwrap_or(def);
                targets.extend(self.rules.definitions_of(self, def));
            }
        }
        targets
    }

    /// Whether two namesakes are one thing written twice, as under `#[cfg]` or `#if`, or as an override.
    fn are_one(&mut self, a: DefRef, b: DefRef) -> bool {
        let owners = [a, b].map(|def| self.parent_of(def));
        if self.family == Family::C {
            return self.take_the_same(a, b);
        } else if self.semantics.overloading != Overloading::Inherited {
            let implements = |owner: &Option<DefRef>| {
                owner.is_some_and(|owner| {
                    self.def(owner).kind == SymbolKind::Extension
                        && !self.def(owner).bases.is_empty()
                })
            };
            return (owners[0] == owners[1] || !owners.iter().any(implements))
                && self.take_the_same(a, b);
        }
        let [x, y] = owners.map(|owner| owner.map(|owner| self.concrete(Ty::This(owner))));
        let names = owners.map(|owner| {
            owner
                .filter(|&owner| self.def(owner).flags.is_partial)
                .map(|owner| self.binding_name(owner))
        });
        let is_inherited = matches!((x, y), (Some(x @ Ty::Instance(..)), Some(y @ Ty::Instance(..))) if !x.is_like(&y))
            && (names[0].is_none() || names[0] != names[1])
            && !self.def(a).flags.takes_receiver
            && !self.def(b).flags.takes_receiver;
        if is_inherited || !self.def(a).kind.is_callable() {
            return self.take_the_same(a, b);
        }
        let [x, y] = [a, b].map(|def| self.types_of(&Ty::Named(def, Default::default())));
        // Only `#if` writes a function twice. Elsewhere they differ in what is not kept, such as a `?`.
        (a == b || (a.file == b.file && self.family == Family::CSharp))
            && self.take_the_same(a, b)
            && x.iter().zip(&y).rev().enumerate().all(|(from_end, (x, y))| {
                // A result counts only as a further list of parameters.
                (from_end == 0 && !matches!(x, Ty::Function(..))) || self.is_same_type(x, y)
            })
    }
}
