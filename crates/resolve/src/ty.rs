//! What an expression is known to be.

use std::rc::Rc;

use graphflow_graph::FileId;
use graphflow_syntax::facts::{DefId, ExprId, NULL, ScopeId};

/// Types nested deeper than this are cut off when they are substituted.
const MAX_NESTING: u8 = 6;
const MAX_ALTERNATIVES: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DefRef {
    pub file: FileId,
    pub id: DefId,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Ty<'p> {
    /// There is no evidence either way.
    #[default]
    Unknown,
    /// It was looked for, and is not there.
    Missing,
    /// Outside the project. It is known only by its last name, which may be empty.
    Foreign(&'p str),
    /// A module of the standard library, whose names the prelude describes.
    Standard,
    /// A module, an object literal or a structural type.
    Scope(FileId, ScopeId, Subst<'p>),
    /// A namespace that spans files, as seen from one of them.
    Package(Rc<str>, FileId),
    /// A definition itself, before it is taken as a value. Only this makes an edge.
    Named(DefRef, Subst<'p>),
    /// Definitions of one name, of which a use means one.
    Overloads(Rc<[Ty<'p>]>),
    Instance(DefRef, Subst<'p>),
    /// The receiver of a method of this type or extension.
    This(DefRef),
    Super(DefRef),
    /// The type whose values are like this.
    Type(Rc<Ty<'p>>),
    Function(FileId, ExprId, Subst<'p>),
    Tuple(Rc<[Ty<'p>]>),
    Union(Rc<[Ty<'p>]>),
}

impl<'p> Ty<'p> {
    pub fn module(file: FileId, scope: ScopeId) -> Self {
        Ty::Scope(file, scope, Subst::default())
    }

    pub fn is_missing(&self) -> bool {
        matches!(self, Ty::Missing)
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Ty::Missing | Ty::Unknown)
    }

    /// This, or `other` if this was not found.
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_missing() { other() } else { self }
    }

    /// The members of a union or of a set of overloads, or just this.
    pub fn alternatives(&self) -> &[Ty<'p>] {
        match self {
            Ty::Union(all) | Ty::Overloads(all) => all,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn overloads(mut all: Vec<Ty<'p>>) -> Self {
        if all.len() > 1 { Ty::Overloads(all.into()) } else { all.pop().unwrap_or(Ty::Missing) }
    }

    /// Keeps the alternatives that can lead somewhere in the project, if there are any.
    pub fn union(alternatives: impl IntoIterator<Item = Ty<'p>>) -> Self {
        let mut kept: Vec<Ty> = Vec::new();
        let mut vague = Ty::Missing;
        for alternative in alternatives {
            let flat = if let Ty::Union(inner) = &alternative {
                inner
            } else {
                std::slice::from_ref(&alternative)
            };
            for ty in flat {
                match (ty, &vague) {
                    // A null among the values says nothing about the others.
                    (Ty::Unknown, _) | (Ty::Foreign(_), Ty::Missing | Ty::Foreign("" | NULL)) => {
                        vague = ty.clone()
                    }
                    (Ty::Missing | Ty::Foreign(_), _) => {}
                    _ if kept.len() == MAX_ALTERNATIVES
                        || kept.iter().any(|other| other.is_like(ty)) => {}
                    _ => kept.push(ty.clone()),
                }
            }
        }
        if kept.len() > 1 { Ty::Union(kept.into()) } else { kept.pop().unwrap_or(vague) }
    }

    /// The same, but for type arguments.
    pub fn is_like(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Named(a, _), Ty::Named(b, _))
            | (Ty::Instance(a, _), Ty::Instance(b, _))
            | (Ty::This(a), Ty::This(b)) => a == b,
            (Ty::Scope(a, x, _), Ty::Scope(b, y, _)) => (a, x) == (b, y),
            (Ty::Package(a, _), Ty::Package(b, _)) => a == b,
            (Ty::Foreign(a), Ty::Foreign(b)) => a == b,
            (Ty::Type(a), Ty::Type(b)) => a.is_like(b),
            (Ty::Tuple(a), Ty::Tuple(b)) => a.len() == b.len(),
            _ => false,
        }
    }

    /// A pointer to this, or what this points to.
    pub fn pointer(&self, is_pointer: bool) -> Ty<'p> {
        let Ty::Instance(def, subst) = self else { return self.clone() };
        let others = subst.entries().iter().filter(|(slot, _)| *slot != Slot::Pointer).cloned();
        Ty::Instance(
            *def,
            others.chain(is_pointer.then_some((Slot::Pointer, Ty::Unknown))).collect(),
        )
    }

    /// Replaces type parameters, and `This`, by what `subst` gives for them.
    pub fn with(&self, subst: &Subst<'p>) -> Ty<'p> {
        if subst.0.is_none() { self.clone() } else { self.substitute(subst, MAX_NESTING, &mut 256) }
    }

    fn substitute(&self, subst: &Subst<'p>, depth: u8, budget: &mut u16) -> Ty<'p> {
        let (Some(depth), Some(left)) = (depth.checked_sub(1), budget.checked_sub(1)) else {
            return Ty::Unknown;
        };
        *budget = left;
        let mut all = |items: &[Ty<'p>]| -> Vec<Ty<'p>> {
            items.iter().map(|item| item.substitute(subst, depth, budget)).collect()
        };
        match self {
            Ty::This(_) => subst.get(Slot::Receiver).unwrap_or(self).clone(),
            Ty::Instance(def, own) => match subst.get(Slot::Parameter(*def)) {
                Some(given) if own.get(Slot::Pointer).is_some() => given.pointer(true),
                Some(given) => given.clone(),
                None => Ty::Instance(*def, own.map(|ty| ty.substitute(subst, depth, budget))),
            },
            Ty::Type(inner) => Ty::Type(Rc::new(inner.substitute(subst, depth, budget))),
            Ty::Tuple(items) => Ty::Tuple(all(items).into()),
            Ty::Union(items) => Ty::union(all(items)),
            // These are evaluated later, so they take the whole substitution along.
            Ty::Function(file, expr, own) => Ty::Function(
                *file,
                *expr,
                own.map(|ty| ty.substitute(subst, depth, budget)).and(subst),
            ),
            Ty::Scope(file, scope, own) => Ty::Scope(
                *file,
                *scope,
                own.map(|ty| ty.substitute(subst, depth, budget)).and(subst),
            ),
            _ => self.clone(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Parameter(DefRef),
    Receiver,
    /// Marks how many scopes out a function was found.
    Depth(usize),
    /// Marks a method that is read as a property.
    Getter,
    /// Marks a pointer to the value.
    Pointer,
    /// What the function with this signature is called on, in place of its first argument.
    FirstArgument(FileId, ExprId),
}

/// What type parameters and the receiver stand for. The first entry for a slot counts.
#[derive(Debug, Clone, Default)]
pub(crate) struct Subst<'p>(Option<Rc<[(Slot, Ty<'p>)]>>);

impl<'p> Subst<'p> {
    pub fn entries(&self) -> &[(Slot, Ty<'p>)] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn get(&self, slot: Slot) -> Option<&Ty<'p>> {
        self.entries().iter().find(|(own, _)| *own == slot).map(|(_, ty)| ty)
    }

    pub fn map(&self, mut change: impl FnMut(&Ty<'p>) -> Ty<'p>) -> Self {
        self.entries().iter().map(|(slot, ty)| (*slot, change(ty))).collect()
    }

    /// Adds the entries of `other` that this lacks.
    pub fn and(&self, other: &Subst<'p>) -> Self {
        let added = other.entries().iter().filter(|(slot, _)| self.get(*slot).is_none());
        self.entries().iter().chain(added).cloned().collect()
    }
}

impl<'p> FromIterator<(Slot, Ty<'p>)> for Subst<'p> {
    fn from_iter<I: IntoIterator<Item = (Slot, Ty<'p>)>>(entries: I) -> Self {
        let mut entries = entries.into_iter().peekable();
        Subst(entries.peek().is_some().then(|| entries.collect()))
    }
}
