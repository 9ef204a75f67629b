//! What a call gives back, and what it passes to a lambda.

use graphflow_graph::{Family, FileId, SymbolKind};
use graphflow_syntax::facts::{CALL, Expr, ExprId, RECEIVER};

use crate::lookup::Namespace;
use crate::resolver::Resolver;
use crate::rules::Overloading;
use crate::ty::{DefRef, Slot, Subst, Ty};

/// How far into nested types an argument is matched against its parameter.
const MAX_MATCH_DEPTH: u8 = 4;

/// A function's signature, in the file that wrote it.
pub(crate) struct Signature<'p> {
    pub file: FileId,
    pub params: &'p [ExprId],
    pub rest: ExprId,
    /// The parameter before `params`, with the value that the function is called on.
    pub receiver: Option<(ExprId, Ty<'p>)>,
    pub returns: ExprId,
    pub required: usize,
    pub variadic: bool,
    pub subst: Subst<'p>,
}

impl<'p> Resolver<'p> {
    pub fn call(&mut self, callee: &Ty<'p>, file: FileId, args: &[ExprId]) -> Ty<'p> {
        self.bounded(|r| r.call_result(callee, file, args)).unwrap_or_default()
    }

    fn call_result(&mut self, callee: &Ty<'p>, file: FileId, args: &[ExprId]) -> Ty<'p> {
        match callee {
            // Of an outside function's result nothing is known, but a constructor's is outside too.
            Ty::Foreign(name)
                if self.family != Family::CSharp
                    && (name.starts_with(char::is_uppercase) || *name == "new") =>
            {
                let may_wrap = self.is_cautious
                    && self.family == Family::Rust
                    && self.holds_own_values(file, args);
                if may_wrap { Ty::Unknown } else { callee.clone() }
            }
            Ty::Overloads(all) => {
                let chosen = self.choose(all, file, args);
                Ty::union(chosen.iter().map(|one| self.call(one, file, args)).collect::<Vec<_>>())
            }
            Ty::Union(all) => {
                Ty::union(all.iter().map(|one| self.call(one, file, args)).collect::<Vec<_>>())
            }
            Ty::Named(def, _)
                if self.family == Family::Rust && self.def(*def).kind == SymbolKind::Macro =>
            {
                match args {
                    &[argument] if self.def(*def).value != ExprId::UNKNOWN => {
                        let wrapper = self.value(file, argument);
                        self.item(wrapper)
                    }
                    _ => Ty::Unknown,
                }
            }
            Ty::Named(def, subst) if self.constructs(*def) => {
                let inferred =
                    self.signature(callee).map(|signature| self.infer(&signature, file, args));
                let owner = if self.def(*def).kind == SymbolKind::Variant {
                    self.parent_of(*def)
                } else {
                    Some(*def)
                };
                owner.map_or(Ty::Unknown, |owner| {
                    Ty::Instance(owner, inferred.unwrap_or_else(|| subst.clone()))
                })
            }
            Ty::Named(..) => {
                let value = self.value_of(callee.clone());
                self.call(&value, file, args)
            }
            Ty::Type(instance) => (**instance).clone(),
            _ => self.signature(callee).map_or(Ty::Unknown, |signature| {
                match self.value(signature.file, signature.returns) {
                    result @ (Ty::Unknown | Ty::Foreign(_)) => result,
                    result if !self.is_generic(&result, MAX_MATCH_DEPTH) => {
                        result.with(&signature.subst)
                    }
                    result => result.with(&self.infer(&signature, file, args)),
                }
            }),
        }
    }

    fn constructs(&mut self, def: DefRef) -> bool {
        match self.def(def).kind {
            // A JavaScript function with methods assigned to it.
            SymbolKind::Function => {
                self.name_of(def).starts_with(char::is_uppercase)
                    && self.lineage(def).layers.iter().any(|layer| layer.owner == def)
            }
            kind => kind.is_type() || kind == SymbolKind::Variant,
        }
    }

    /// The signature of whatever can be called as `callee`.
    pub fn signature(&mut self, callee: &Ty<'p>) -> Option<Signature<'p>> {
        let next = match callee {
            Ty::Function(file, expr, subst) => {
                let Expr::Function { ref params, rest, returns, required, variadic } =
                    self.facts(*file)[*expr]
                else {
                    return None;
                };
                let given = subst.get(Slot::FirstArgument(*file, *expr)).cloned();
                let receiver = params.first().copied().zip(given);
                let skipped = usize::from(receiver.is_some());
                return Some(Signature {
                    file: *file,
                    params: &params[skipped..],
                    rest,
                    receiver,
                    returns,
                    required: usize::from(required).saturating_sub(skipped),
                    variadic,
                    subst: subst.clone(),
                });
            }
            Ty::Named(def, subst) => match self.def(*def) {
                // A tuple struct or a variant is its own constructor.
                found
                    if found.kind == SymbolKind::Variant
                        || found.value != ExprId::UNKNOWN && found.kind.is_type() =>
                {
                    self.value(def.file, found.value).with(subst)
                }
                _ => self.value_of(callee.clone()),
            },
            Ty::Type(instance) => {
                self.member(instance, self.semantics.constructor, Namespace::Call)
            }
            Ty::Instance(def, subst) => match &self.lineage(*def).signature {
                Some(signature) => signature.with(subst),
                None => self.member(callee, CALL, Namespace::Call),
            },
            Ty::This(_) | Ty::Scope(..) => self.member(callee, CALL, Namespace::Call),
            Ty::Union(all) | Ty::Overloads(all) => {
                return all.iter().find_map(|one| self.bounded(|r| r.signature(one))?);
            }
            _ => return None,
        };
        self.bounded(|r| r.signature(&next))?
    }

    /// The type of the parameter of `callee` at `index`.
    pub fn parameter(&mut self, callee: &Ty<'p>, index: usize) -> Ty<'p> {
        // An interface can have several call signatures.
        if self.family == Family::Script
            && let Ty::Named(..) = callee
            && let value @ Ty::Instance(..) = self.value_of(callee.clone())
            && let Ty::Overloads(all) = self.member(&value, CALL, Namespace::Call)
        {
            return Ty::union(
                all.iter()
                    .map(|one| self.bounded(|r| r.parameter(one, index)).unwrap_or_default())
                    .collect::<Vec<_>>(),
            );
        }
        if let (Ty::Union(all), true) =
            (callee, self.semantics.overloading >= Overloading::ByArguments)
        {
            // Overloads that cannot be told apart say something only where they agree.
            let each = Vec::from_iter(all.iter().map(|one| self.parameter(one, index)));
            let agree = each.windows(2).all(|pair| pair[0].is_like(&pair[1]));
            return if agree { each[0].clone() } else { Ty::Unknown };
        }
        let Some(signature) = self.signature(callee) else { return Ty::Unknown };
        let param = signature
            .params
            .get(index)
            .or((index == usize::from(RECEIVER)).then_some(&signature.rest));
        let declared = param.map(|&param| self.value(signature.file, param));
        declared.unwrap_or_default().with(&signature.subst)
    }

    /// What the overloads that suit `args` expect as the one at `index`.
    pub fn expected(
        &mut self,
        callee: &Ty<'p>,
        file: FileId,
        args: &[ExprId],
        index: usize,
    ) -> Ty<'p> {
        let facts = self.facts(file);
        let is_lambda = |arg: ExprId| match facts[arg] {
            Expr::Labelled { value, .. } => matches!(facts[value], Expr::Function { .. }),
            ref expr => matches!(expr, Expr::Function { .. }),
        };
        let Some(&own) = args.get(index) else { return Ty::Unknown };
        let constructors = self.constructors(callee);
        // What depends on the answer cannot help to find it.
        let chosen = match constructors.as_ref().unwrap_or(callee) {
            Ty::Overloads(all) => {
                self.choose_without(all, file, args, Some(own).filter(|&own| !is_lambda(own)))
            }
            _ => vec![callee.clone()],
        };
        let mut each = Vec::new();
        for signature in chosen.iter().filter_map(|one| self.signature(one)).collect::<Vec<_>>() {
            let mut pairs = self.pair(&signature, file, args).unwrap_or_default();
            let Some(&(param, _)) = pairs.iter().find(|(_, arg)| *arg == own) else { continue };
            pairs.retain(|&(_, arg)| {
                arg != own && !(is_lambda(arg) && args[index..].contains(&arg))
            });
            let declared = self.value(signature.file, param);
            let subst = match self.is_generic(&declared, MAX_MATCH_DEPTH) {
                true => self.infer_from(&signature, file, pairs),
                false => signature.subst,
            };
            each.push(declared.with(&subst));
        }
        Ty::union(each).or_else(|| Ty::Unknown)
    }

    /// Those of a class that has several.
    fn constructors(&mut self, class: &Ty<'p>) -> Option<Ty<'p>> {
        let Ty::Named(def, subst) = class else { return None };
        self.def(*def).kind.is_type().then_some(())?;
        let found = self.member(
            &Ty::Instance(*def, subst.clone()),
            self.semantics.constructor,
            Namespace::Call,
        );
        matches!(found, Ty::Overloads(_)).then_some(found)
    }

    pub fn is_generic(&mut self, ty: &Ty<'p>, depth: u8) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return false };
        match ty {
            Ty::Instance(def, subst) => {
                self.def(*def).kind == SymbolKind::TypeParameter
                    || subst.entries().iter().any(|(_, arg)| self.is_generic(arg, depth))
            }
            Ty::Tuple(all) | Ty::Union(all) => all.iter().any(|one| self.is_generic(one, depth)),
            Ty::Type(inner) => self.is_generic(inner, depth),
            _ => matches!(ty, Ty::Function(..) | Ty::Scope(..)),
        }
    }

    /// The signature's substitution, with the type parameters that the arguments settle.
    fn infer(&mut self, signature: &Signature<'p>, file: FileId, args: &[ExprId]) -> Subst<'p> {
        self.infer_from(signature, file, signature.params.iter().copied().zip(args.iter().copied()))
    }

    fn infer_from(
        &mut self,
        signature: &Signature<'p>,
        file: FileId,
        pairs: impl IntoIterator<Item = (ExprId, ExprId)>,
    ) -> Subst<'p> {
        let mut found = Vec::new();
        if let Some((param, given)) = &signature.receiver {
            let declared = self.value(signature.file, *param);
            self.unify(&declared, given, MAX_MATCH_DEPTH, &mut found);
        }
        for (param, arg) in pairs {
            let declared = self.value(signature.file, param);
            if self.is_generic(&declared, MAX_MATCH_DEPTH) {
                let given = self.value(file, arg);
                self.unify(&declared, &given, MAX_MATCH_DEPTH, &mut found);
            }
        }
        signature.subst.and(&found.into_iter().collect())
    }

    fn unify(
        &mut self,
        declared: &Ty<'p>,
        given: &Ty<'p>,
        depth: u8,
        found: &mut Vec<(Slot, Ty<'p>)>,
    ) {
        let Some(depth) = depth.checked_sub(1).filter(|_| given.is_known()) else { return };
        match (declared, given) {
            (Ty::Instance(def, _), _) if self.def(*def).kind == SymbolKind::TypeParameter => {
                found.push((Slot::Parameter(*def), given.clone()));
                if let Some(bound) = &self.lineage(*def).signature {
                    self.unify(bound, given, depth, found);
                }
            }
            (Ty::Instance(def, args), Ty::Instance(..) | Ty::This(_)) => {
                let Ty::Instance(actual, actual_args) = self.concrete(given.clone()) else {
                    return;
                };
                let lineage = self.lineage(actual);
                let as_base =
                    lineage.layers.iter().find(|layer| layer.owner == *def && actual != *def);
                let actual_args = as_base.map_or(actual_args.clone(), |layer| {
                    layer.subst.map(|ty| ty.with(&actual_args))
                });
                for (slot, arg) in args.entries() {
                    self.unify(arg, actual_args.get(*slot).unwrap_or(&Ty::Unknown), depth, found);
                }
            }
            (Ty::Type(declared), Ty::Type(given)) => self.unify(declared, given, depth, found),
            // In Zig, a file is a type.
            (Ty::Type(declared), Ty::Scope(..)) => self.unify(declared, given, depth, found),
            (Ty::Tuple(declared), Ty::Tuple(given)) => {
                declared
                    .iter()
                    .zip(given.iter())
                    .for_each(|(declared, given)| self.unify(declared, given, depth, found));
            }
            (Ty::Union(all), _) => {
                // `Box<T> | T` is matched by its more particular side first.
                let mut all: Vec<&Ty> = all.iter().collect();
                all.sort_by_key(
                    |one| matches!(one, Ty::Instance(_, args) if args.entries().is_empty()),
                );
                all.into_iter().for_each(|one| self.unify(one, given, depth, found));
            }
            (Ty::Function(..), _) => {
                let (wanted, result) =
                    (self.call(declared, self.file, &[]), self.call(given, self.file, &[]));
                self.unify(&wanted, &result, depth, found);
            }
            _ => {}
        }
    }
}
