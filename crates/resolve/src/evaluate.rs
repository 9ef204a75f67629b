//! Evaluates expressions to what they name, and names to their values.

use std::rc::Rc;

use graphflow_graph::{FileId, SymbolKind};
use graphflow_syntax::facts::{Expr, ExprId, GUARDS, ITEM};

use crate::lookup::Namespace;
use crate::resolver::Resolver;
use crate::ty::{DefRef, Slot, Subst, Ty};

impl<'p> Resolver<'p> {
    /// What `expr` names. Definitions stay [`Ty::Named`].
    pub fn evaluate(&mut self, file: FileId, expr: ExprId, want: Namespace) -> Ty<'p> {
        if expr == ExprId::UNKNOWN {
            return Ty::Unknown;
        }
        if let Expr::Def(id) = self.facts(file)[expr] {
            return Ty::Named(DefRef { file, id }, Subst::default());
        }
        let key = (file, expr, want);
        match self.evaluated.get(&key) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                self.met_cycle = true;
                return Ty::Missing;
            }
            None => _ = self.evaluated.insert(key, None),
        }
        let cuts = self.cuts;
        let ty = self.bounded(|r| r.compute(file, expr, want)).unwrap_or_default();
        if self.cuts == cuts {
            self.evaluated.insert(key, Some(ty.clone()));
        } else {
            self.evaluated.remove(&key);
        }
        ty
    }

    pub fn value(&mut self, file: FileId, expr: ExprId) -> Ty<'p> {
        let named = self.evaluate(file, expr, Namespace::Value);
        self.value_of(named)
    }

    /// A value of the type `expr`.
    pub fn instance(&mut self, file: FileId, expr: ExprId) -> Ty<'p> {
        let named = self.evaluate(file, expr, Namespace::Type);
        self.instance_of(named)
    }

    fn compute(&mut self, file: FileId, expr: ExprId, want: Namespace) -> Ty<'p> {
        let facts = self.facts(file);
        let def = |id| DefRef { file, id };
        match facts[expr] {
            Expr::Unknown => Ty::Unknown,
            Expr::Plain => Ty::Foreign(""),
            Expr::Name { name, scope } => self.lookup(file, scope, &facts[name], want),
            Expr::Builtin(name) => {
                self.builtin(&facts[name], Namespace::Type).or_else(|| Ty::Foreign(&facts[name]))
            }
            Expr::Def(id) => Ty::Named(def(id), Subst::default()),
            Expr::Module(specifier) => self.module(file, &facts[specifier]),
            Expr::Package(name) => Ty::Package(facts[name].into(), file),
            Expr::Scope(scope) => Ty::module(file, scope),
            Expr::Member { of, name } => {
                let receiver = self.evaluate(file, of, Namespace::Value);
                let found = self.member(&receiver, &facts[name], want);
                self.rules.member(self, file, &receiver, &facts[name], want, found)
            }
            Expr::Path { of, name } => {
                let owner = self.evaluate(file, of, Namespace::Type);
                self.member(&owner, &facts[name], want)
            }
            Expr::Call { callee, ref args } => {
                let callee = self.evaluate(file, callee, Namespace::Call);
                self.call(&callee, file, args)
            }
            Expr::Index { of, ref args } => {
                let of = self.evaluate(file, of, want);
                self.index(of, file, args)
            }
            Expr::Instance(ty) => self.instance(file, ty),
            Expr::Pointer(value) => self.value(file, value).pointer(true),
            Expr::TypeOf(value) => Ty::Type(Rc::new(self.value(file, value))),
            Expr::Value(value) | Expr::Labelled { value, .. } => self.value(file, value),
            Expr::Function { .. } => Ty::Function(file, expr, Subst::default()),
            Expr::Tuple(ref items) => Ty::Tuple(self.values(file, items, want).into()),
            Expr::Union(ref items) => {
                Ty::union(self.values(file, items, want)).or_else(|| Ty::Unknown)
            }
            Expr::Either(first, second) => match self.evaluate(file, first, want) {
                Ty::Missing | Ty::Unknown | Ty::Foreign("" | GUARDS)
                    if second != ExprId::UNKNOWN =>
                {
                    self.evaluate(file, second, want)
                }
                known => known,
            },
            Expr::This(id) => Ty::This(def(id)),
            Expr::Super(id) => Ty::Super(def(id)),
            Expr::Argument { callee, call, index } => {
                let callee = self.evaluate(file, callee, Namespace::Call);
                match &facts[call] {
                    Expr::Call { args, .. } => self.expected(&callee, file, args, index.into()),
                    _ => self.parameter(&callee, index.into()),
                }
            }
            Expr::Parameter { function, index } => {
                let function = self.value(file, function);
                self.parameter(&function, index.into())
            }
            Expr::Item(collection) => {
                let collection = self.value(file, collection);
                self.item(collection)
            }
            Expr::Unwrap { of, name } => {
                let value = self.value(file, of);
                Ty::union(value.alternatives().iter().map(|value| match value {
                    Ty::Instance(_, subst) if subst.get(Slot::Pointer).is_some() => {
                        value.pointer(false)
                    }
                    _ => self.field(value, &facts[name]).or_else(|| value.clone()),
                }))
            }
            Expr::Destructure { value, pattern, field } => {
                let (value, pattern) =
                    (self.value(file, value), self.evaluate(file, pattern, Namespace::Value));
                self.destructure(value, pattern, &facts[field])
            }
        }
    }

    fn values(&mut self, file: FileId, exprs: &[ExprId], want: Namespace) -> Vec<Ty<'p>> {
        let want = if want == Namespace::Type { want } else { Namespace::Value };
        let evaluate = |&expr| {
            let named = self.evaluate(file, expr, want);
            self.value_of(named)
        };
        exprs.iter().map(evaluate).collect()
    }

    pub fn module(&mut self, from: FileId, specifier: &'p str) -> Ty<'p> {
        if let Some(known) = self.modules.get(&(from, specifier)) {
            return known.clone();
        }
        let module = self.rules.locate(self, from, specifier);
        self.modules.insert((from, specifier), module.clone());
        module
    }

    /// Takes a definition as a value: a variable gives what it holds, a class gives a type.
    pub fn value_of(&mut self, ty: Ty<'p>) -> Ty<'p> {
        let (def, subst) = match ty {
            Ty::Named(def, subst) => (def, subst),
            Ty::Overloads(all) | Ty::Union(all) => {
                return Ty::union(all.iter().map(|ty| self.value_of(ty.clone())));
            }
            Ty::Missing => return Ty::Unknown,
            _ => return ty,
        };
        let found = self.def(def);
        let inner = |r: &mut Self, want| {
            let named = r.evaluate(def.file, found.value, want);
            r.bounded(|r| r.value_of(named)).unwrap_or_default().with(&subst)
        };
        match found.kind {
            SymbolKind::Module => found.body.map_or(Ty::Unknown, |body| Ty::module(def.file, body)),
            SymbolKind::TypeAlias | SymbolKind::Extension => inner(self, Namespace::Type),
            SymbolKind::Variant => {
                self.parent_of(def).map_or(Ty::Unknown, |owner| Ty::Instance(owner, subst))
            }
            kind if kind == SymbolKind::Property || subst.get(Slot::Getter).is_some() => {
                let getter = inner(self, Namespace::Value);
                self.call(&getter, def.file, &[])
            }
            kind if kind.is_type() || kind == SymbolKind::TypeParameter => {
                Ty::Type(Rc::new(Ty::Instance(def, subst)))
            }
            _ => inner(self, Namespace::Value),
        }
    }

    pub fn instance_of(&mut self, ty: Ty<'p>) -> Ty<'p> {
        let mut all = |items: &[Ty<'p>]| -> Vec<_> {
            items
                .iter()
                .map(|item| self.bounded(|r| r.instance_of(item.clone())).unwrap_or_default())
                .collect()
        };
        match ty {
            Ty::Type(instance) => (*instance).clone(),
            Ty::Union(items) | Ty::Overloads(items) => Ty::union(all(&items)),
            Ty::Tuple(items) => Ty::Tuple(all(&items).into()),
            Ty::Foreign(_) | Ty::Function(..) | Ty::Scope(..) | Ty::Package(..) => ty,
            Ty::Standard => Ty::Foreign(""),
            // JavaScript's functions are classes too.
            Ty::Named(def, subst) if self.def(def).kind == SymbolKind::Function => {
                Ty::Instance(def, subst)
            }
            Ty::Named(..) => {
                let value = self.value_of(ty);
                self.instance_of(value)
            }
            _ => Ty::Unknown,
        }
    }

    /// The type parameters of `def`, in order.
    pub fn generics(&mut self, def: DefRef) -> Vec<DefRef> {
        let parameters = self
            .def(def)
            .generics
            .iter()
            .map(|&expr| self.evaluate(def.file, expr, Namespace::Type));
        parameters
            .filter_map(|ty| if let Ty::Named(parameter, _) = ty { Some(parameter) } else { None })
            .collect()
    }

    /// Applies type arguments to a definition, or subscripts a value.
    fn index(&mut self, of: Ty<'p>, file: FileId, args: &[ExprId]) -> Ty<'p> {
        match of {
            Ty::Named(def, subst)
                if !self.def(def).kind.is_data()
                    && (self.def(def).kind != SymbolKind::Property
                        || !self.def(def).generics.is_empty()) =>
            {
                let given = self.generics(def).into_iter().zip(args);
                let given: Subst = given
                    .map(|(parameter, &arg)| (Slot::Parameter(parameter), self.instance(file, arg)))
                    .collect();
                Ty::Named(def, given.and(&subst))
            }
            Ty::Overloads(all) => {
                Ty::Overloads(all.iter().map(|one| self.index(one.clone(), file, args)).collect())
            }
            Ty::Foreign(_) if self.is_cautious && self.holds_own_values(file, args) => Ty::Unknown,
            Ty::Foreign(_) | Ty::Standard | Ty::Missing => of,
            _ => {
                let value = self.value_of(of);
                Ty::union(value.alternatives().iter().map(|value| self.subscript(value)))
            }
        }
    }

    /// Whether any of `exprs` may be a type or a value of the project.
    pub fn holds_own_values(&mut self, file: FileId, exprs: &[ExprId]) -> bool {
        exprs
            .iter()
            .any(|&expr| !matches!(self.evaluate(file, expr, Namespace::Type), Ty::Foreign(_)))
    }

    pub fn subscript(&mut self, value: &Ty<'p>) -> Ty<'p> {
        match value {
            Ty::Type(_) => value.clone(),
            Ty::Instance(_, subst) if subst.get(Slot::Pointer).is_some() => value.pointer(false),
            Ty::Tuple(items) => Ty::union(items.iter().cloned()),
            _ => {
                let element = self.field(value, "__value").or_else(|| self.field(value, ITEM));
                element.or_else(|| self.call_method(value, self.semantics.subscript))
            }
        }
    }

    pub fn item(&mut self, collection: Ty<'p>) -> Ty<'p> {
        let of_one = |collection: &Ty<'p>| {
            let mut current = collection.clone();
            let mut steps = self.semantics.iteration.iter();
            loop {
                match (self.field(&current, ITEM), &current, steps.next()) {
                    (_, Ty::Tuple(items), _) => return Ty::union(items.iter().cloned()),
                    (Ty::Missing, _, Some(method)) => current = self.call_method(&current, method),
                    (Ty::Missing, _, None) => return Ty::Unknown,
                    (item, ..) => return item,
                }
            }
        };
        Ty::union(collection.alternatives().iter().map(of_one).collect::<Vec<_>>())
    }

    /// The value of the member `name`, or [`Ty::Missing`] if no known definition has it.
    pub fn field(&mut self, of: &Ty<'p>, name: &'p str) -> Ty<'p> {
        match self.member(of, name, Namespace::Value) {
            Ty::Missing | Ty::Foreign(_) => Ty::Missing,
            member => self.value_of(member),
        }
    }

    fn call_method(&mut self, on: &Ty<'p>, name: &'p str) -> Ty<'p> {
        let method = self.member(on, name, Namespace::Call);
        self.call(&method, self.file, &[])
    }

    fn destructure(&mut self, value: Ty<'p>, pattern: Ty<'p>, field: &'p str) -> Ty<'p> {
        let subst = match self.concrete(value) {
            Ty::Instance(_, subst) => subst,
            _ => Subst::default(),
        };
        match pattern.alternatives().first() {
            Some(&Ty::Named(variant, _)) if self.def(variant).kind == SymbolKind::Variant => {
                self.field(&Ty::Instance(variant, subst), field)
            }
            _ => match self.instance_of(pattern) {
                Ty::Instance(def, _) => self.field(&Ty::Instance(def, subst), field),
                this @ Ty::This(_) => self.field(&this, field),
                _ => Ty::Unknown,
            },
        }
    }
}
