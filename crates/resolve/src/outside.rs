//! What a name from outside the project is called there, as `jwt.decode` or `os.Exit`.

use graphflow_graph::{Family, FileId, SymbolKind};
use graphflow_syntax::facts::{Expr, ExprId, ScopeId};

use graphflow_text::without_arity;

use crate::lookup::Namespace;
use crate::resolver::{PRELUDE, Resolver};
use crate::ty::{DefRef, Ty};

/// The import paths that it may have: several where a glob import may have brought it. A value
/// has the path of the call or the type that gave it, so `Session().get` is `requests.Session.get`.
pub type Paths = Vec<String>;

fn extended(paths: Paths, name: &str) -> Paths {
    let (is_whole, name) = (matches!(name, "default" | "="), without_arity(name));
    let extend = |path: String| match (path.is_empty(), is_whole) {
        (_, true) => path,
        (true, _) => name.to_owned(),
        _ => format!("{path}.{name}"),
    };
    paths.into_iter().map(extend).collect()
}

impl<'p> Resolver<'p> {
    /// Empty if `expr` is the project's own, or not known.
    pub fn outside(&mut self, file: FileId, expr: ExprId) -> Paths {
        self.bounded(|r| r.find_outside(file, expr)).unwrap_or_default()
    }

    fn find_outside(&mut self, file: FileId, expr: ExprId) -> Paths {
        let facts = self.facts(file);
        match facts[expr] {
            _ if file == PRELUDE => Vec::new(),
            Expr::Module(specifier) => match self.module(file, &facts[specifier]) {
                Ty::Foreign(_) | Ty::Standard => vec![
                    facts[specifier]
                        .trim_start_matches("node:")
                        .trim_start_matches("::")
                        .to_owned(),
                ],
                _ => Vec::new(),
            },
            Expr::Package(name) => vec![facts[name].to_owned()],
            Expr::Name { name, scope } => self.outside_name(file, scope, &facts[name]),
            Expr::Member { of, name } | Expr::Path { of, name } => {
                let want = if matches!(facts[expr], Expr::Path { .. }) {
                    Namespace::Type
                } else {
                    Namespace::Value
                };
                if let Some(def) = [Namespace::Value, Namespace::Type]
                    .into_iter()
                    .find_map(|want| own(&self.evaluate(file, expr, want)))
                {
                    return self.outside_value(def);
                }
                let receiver = self.evaluate(file, of, want);
                let receiver = self.value_of(receiver);
                let receiver = match receiver.alternatives().first().cloned().unwrap_or_default() {
                    Ty::Type(instance) => (*instance).clone(),
                    Ty::Super(def) => Ty::This(def),
                    other => other,
                };
                match self.concrete(receiver) {
                    Ty::Scope(module, scope, _) if module != PRELUDE => {
                        let binding = self.bindings(module, scope, &facts[name]).first();
                        binding.map_or(Vec::new(), |binding| self.outside(module, binding.target))
                    }
                    Ty::Instance(def, _) if def.file != PRELUDE => {
                        extended(self.outside_bases(def), &facts[name])
                    }
                    _ => extended(self.outside(file, of), &facts[name]),
                }
            }
            Expr::Def(id) => self.outside_value(DefRef { file, id }),
            Expr::Call { callee: inner, .. }
            | Expr::Function { returns: inner, .. }
            | Expr::Index { of: inner, .. }
            | Expr::Unwrap { of: inner, .. }
            | Expr::Instance(inner)
            | Expr::Pointer(inner)
            | Expr::Value(inner)
            | Expr::TypeOf(inner) => self.outside(file, inner),
            Expr::Either(first, second) => self.first_outside(file, &[first, second]),
            Expr::Union(ref all) => self.first_outside(file, all),
            _ => Vec::new(),
        }
    }

    fn first_outside(&mut self, file: FileId, all: &[ExprId]) -> Paths {
        all.iter()
            .map(|&one| self.outside(file, one))
            .find(|paths| !paths.is_empty())
            .unwrap_or_default()
    }

    pub fn outside_name(&mut self, file: FileId, scope: ScopeId, name: &'p str) -> Paths {
        let facts = self.facts(file);
        let scopes =
            Vec::from_iter(std::iter::successors(Some(scope), |&scope| facts[scope].parent));
        if let Some(binding) =
            scopes.iter().find_map(|&scope| facts.bindings_of(scope, name).first())
        {
            let is_own_import = self.family == Family::Rust
                && facts[binding.target].name() == Some(binding.name)
                && matches!(facts[binding.target], Expr::Name { .. });
            return if is_own_import {
                vec![name.to_owned()]
            } else {
                self.outside(file, binding.target)
            };
        }
        let found = [Namespace::Value, Namespace::Type, Namespace::Call]
            .map(|want| self.lookup(file, scope, name, want));
        if let Some(def) = found.iter().find_map(own) {
            return self.outside_value(def);
        }
        let mut paths = vec![without_arity(name).to_owned()];
        for &scope in &scopes {
            if let Some(id) = facts[scope].implicit_this {
                paths.extend(extended(self.outside_bases(DefRef { file, id }), name));
            }
            // A Rust glob's own path starts with a name, which no glob may be asked for in turn.
            if self.family != Family::Rust
                || name.starts_with(char::is_uppercase)
                || !is_glob_head(self, file, scope, name)
            {
                for &glob in self.globs(file, scope) {
                    paths.extend(extended(self.outside(file, glob), name));
                }
            }
        }
        paths
    }

    /// What a variable holds, or a function returns.
    pub fn outside_value(&mut self, def: DefRef) -> Paths {
        let found = self.def(def);
        if found.kind.is_type() || found.kind == SymbolKind::Module {
            Vec::new()
        } else {
            self.outside(def.file, found.value)
        }
    }

    /// The bases of a type, at any depth, that are outside the project.
    pub fn outside_bases(&mut self, def: DefRef) -> Paths {
        let lineage = self.lineage(def);
        let mut owners =
            Vec::from_iter(lineage.layers.iter().map(|layer| layer.owner).chain([def]));
        owners.dedup();
        let mut paths = Vec::new();
        for owner in owners {
            for &base in &self.def(owner).bases {
                paths.extend(self.outside(owner.file, base));
            }
        }
        paths
    }
}

fn is_glob_head(r: &mut Resolver, file: FileId, scope: ScopeId, name: &str) -> bool {
    let facts = r.facts(file);
    r.globs(file, scope).iter().any(|&glob| {
        let path = std::iter::successors(Some(glob), |&part| {
            if let Expr::Path { of, .. } = facts[part] { Some(of) } else { None }
        });
        path.last().and_then(|head| facts[head].name()).is_some_and(|head| &facts[head] == name)
    })
}

fn own(ty: &Ty) -> Option<DefRef> {
    ty.alternatives().iter().find_map(|one| match one {
        Ty::Named(def, _) if def.file != PRELUDE => Some(*def),
        _ => None,
    })
}
