//! Finds a name through scopes, packages and glob imports.

use graphflow_graph::{EdgeKind, FileId, Language, SymbolKind};
use graphflow_syntax::facts::{Binding, Expr, ScopeId, Use};

use crate::keys::{Key, Topic};
use crate::members::attach;
use crate::parts::is_named_after;
use crate::resolver::{PRELUDE, Resolver};
use crate::rules::Overloading;
use crate::surface::shared_def;
use crate::ty::{DefRef, Slot, Subst, Ty};
use crate::units::Reach;

/// Which of several namesakes a use means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    Type,
    Value,
    Call,
}

impl Namespace {
    pub fn of(used: &Use) -> Namespace {
        match used.kind {
            _ if used.in_type => Namespace::Type,
            EdgeKind::Calls => Namespace::Call,
            _ => Namespace::Value,
        }
    }
}

/// How well a definition suits a use, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Good,
    /// It will do if nothing else has the name.
    Poor,
    Never,
}

impl<'p> Resolver<'p> {
    pub fn lookup(
        &mut self,
        file: FileId,
        scope: ScopeId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        let facts = self.facts(file);
        // A Kotlin call that no nearer function fits goes on to the receivers further out.
        let (goes_on, mut functions) =
            (want == Namespace::Call && facts.language == Language::Kotlin, Vec::new());
        for (depth, scope) in
            std::iter::successors(Some(scope), |&scope| facts[scope].parent).enumerate()
        {
            let found = match (facts[scope].implicit_this, facts[scope].package) {
                (Some(id), _) => self.implicit_member(DefRef { file, id }, name, want),
                (_, Some(package)) => {
                    self.in_package_scope(file, scope, &facts[package], name, want)
                }
                _ => self.scope_member(file, scope, name, want),
            };
            // A property called `Logger` does not hide the type `Logger`.
            let is_other_kind = want == Namespace::Type
                && facts[scope].implicit_this.is_some()
                && self.fit(&found.alternatives()[0], want) != Fit::Good;
            if goes_on
                && matches!(found.alternatives()[0], Ty::Named(def, _) if self.def(def).kind.is_callable())
            {
                let place = Subst::from_iter([(Slot::Depth(depth), Ty::Unknown)]);
                functions
                    .extend(found.alternatives().iter().map(|one| attach(one.clone(), &place)));
            } else if !found.is_missing() && !is_other_kind {
                return Ty::overloads(functions).or_else(|| found);
            }
        }
        if !functions.is_empty() {
            return Ty::overloads(functions);
        }
        if file == PRELUDE {
            return self.builtin(name, want).or_else(|| Ty::Foreign(name));
        }
        self.rules
            .global(self, file, name, want)
            .or_else(|| self.builtin(name, want))
            .or_else(|| Ty::Foreign(name))
    }

    fn in_package_scope(
        &mut self,
        file: FileId,
        scope: ScopeId,
        package: &str,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        let own = self.bound(file, scope, name, want);
        let is_complete = match own.alternatives() {
            // Other files can add overloads to a namespace.
            [Ty::Named(def, _), ..] => {
                !(self.semantics.overloading >= Overloading::ByArguments
                    && self.def(*def).kind == SymbolKind::Function)
            }
            _ => !own.is_missing(),
        };
        if is_complete {
            return own;
        }
        let shared = self.package_member(package, file, name, want);
        let mut all: Vec<Ty> = Vec::new();
        for one in
            own.alternatives().iter().chain(shared.alternatives()).filter(|one| !one.is_missing())
        {
            if !all.iter().any(|other| other.is_like(one)) {
                all.push(one.clone());
            }
        }
        Ty::overloads(all).or_else(|| self.through_globs(file, scope, name, want))
    }

    pub fn builtin(&mut self, name: &'p str, want: Namespace) -> Ty<'p> {
        self.scope_member(PRELUDE, ScopeId::FILE, name, want)
    }

    pub fn scope_member(
        &mut self,
        file: FileId,
        scope: ScopeId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        self.bound(file, scope, name, want).or_else(|| self.through_globs(file, scope, name, want))
    }

    /// What `name` is bound to in exactly this scope.
    pub fn bound(&mut self, file: FileId, scope: ScopeId, name: &str, want: Namespace) -> Ty<'p> {
        let bindings = self.bindings(file, scope, name);
        self.best_of(bindings.iter().map(|binding| (file, binding)), want)
    }

    fn best_of(
        &mut self,
        bindings: impl Iterator<Item = (FileId, &'p Binding)>,
        want: Namespace,
    ) -> Ty<'p> {
        let (mut best, mut all) = (Fit::Poor, Vec::<Ty>::new());
        for (file, binding) in bindings {
            let is_import = !matches!(self.facts(file)[binding.target], Expr::Def(_));
            let found = match self.evaluate(file, binding.target, want) {
                // A broken import still hides the names around it.
                Ty::Missing if is_import && self.semantics.one_namespace && !self.met_cycle => {
                    Ty::Unknown
                }
                found => found,
            };
            for one in
                if let Ty::Overloads(each) = &found { each } else { std::slice::from_ref(&found) }
            {
                let fit = self.fit(one, want);
                if fit < best {
                    (best, all) = (fit, Vec::new());
                }
                if fit == best && !(is_import && all.iter().any(|other| other.is_like(one))) {
                    all.push(one.clone());
                }
            }
        }
        Ty::overloads(all)
    }

    /// Kotlin's functions and C++'s are overloads of a constructor instead.
    fn yields_to_namesakes(&self, ty: &Ty<'p>) -> bool {
        matches!(ty, Ty::Named(def, _) if matches!(self.facts(def.file).language, Language::Scala | Language::C))
    }

    pub fn fit(&mut self, ty: &Ty<'p>, want: Namespace) -> Fit {
        let mismatch = if self.semantics.one_namespace { Fit::Poor } else { Fit::Never };
        let (kind, is_static) = match ty {
            Ty::Named(def, _) => (self.def(*def).kind, self.def(*def).flags.is_static),
            Ty::Missing => return Fit::Never,
            Ty::Scope(..) | Ty::Package(..) if want == Namespace::Call => return mismatch,
            Ty::Unknown | Ty::Foreign(_) => return Fit::Poor,
            _ => return Fit::Good,
        };
        let is_only_type = matches!(
            kind,
            SymbolKind::TypeAlias | SymbolKind::Interface | SymbolKind::TypeParameter
        );
        match want {
            Namespace::Type
                if kind.is_callable() || (kind.is_data() && kind != SymbolKind::Variant) =>
            {
                mismatch
            }
            // An object, a function or a variable can share a type's name.
            Namespace::Type if kind.is_type() && is_static => Fit::Poor,
            Namespace::Type => Fit::Good,
            _ if kind.is_type() && !is_static && self.yields_to_namesakes(ty) => Fit::Poor,
            _ if is_only_type => Fit::Poor,
            Namespace::Call if kind == SymbolKind::Module => mismatch,
            Namespace::Call if kind == SymbolKind::Field && self.semantics.separate_fields => {
                Fit::Never
            }
            Namespace::Value if kind == SymbolKind::Method && self.semantics.separate_fields => {
                Fit::Poor
            }
            _ => Fit::Good,
        }
    }

    /// The definitions of `name` in all files of `package` that `from` can see, or a package below.
    pub fn package_member(
        &mut self,
        package: &str,
        from: FileId,
        name: &'p str,
        want: Namespace,
    ) -> Ty<'p> {
        let files =
            self.publishers_of(Key::published(self.family, Topic::Member, package).and(name));
        let files = self.main_parts(files, from, package, name);
        let mut bindings = Vec::new();
        for file in self.visible(from, files) {
            let shared = self.package_bindings(file, package, name).into_iter();
            let shared = shared.filter(|binding| self.is_shared(file, binding));
            bindings.extend(shared.map(|binding| (file, binding)).collect::<Vec<_>>());
        }
        let found = self.best_of(bindings.into_iter(), want);
        self.one_type(found, from).or_else(|| {
            let inner =
                if package.is_empty() { name.to_owned() } else { format!("{package}.{name}") };
            if want != Namespace::Call && self.is_package(&inner) {
                Ty::Package(inner.into(), from)
            } else {
                Ty::Missing
            }
        })
    }

    /// Of types with one name, those of the project of `from`. Of a class's parts, the main one.
    fn one_type(&mut self, found: Ty<'p>, from: FileId) -> Ty<'p> {
        let Ty::Overloads(all) = &found else { return found };
        let types = all.iter().map(|one| match one {
            Ty::Named(def, _) if self.def(*def).kind.is_type() => Some(*def),
            _ => None,
        });
        let Some(mut types) = types.collect::<Option<Vec<DefRef>>>() else { return found };
        if types.iter().all(|&def| self.def(def).flags.is_partial) {
            let is_main = |def: &&DefRef| is_named_after(self.path(def.file), self.name_of(**def));
            types = vec![*types.iter().find(is_main).unwrap_or(&types[0])];
        } else if types.iter().any(|def| self.reach(from, def.file) == Reach::Own) {
            types.retain(|def| self.reach(from, def.file) == Reach::Own);
        }
        Ty::overloads(types.into_iter().map(|def| Ty::Named(def, Subst::default())).collect())
    }

    fn is_shared(&mut self, file: FileId, binding: &Binding) -> bool {
        if let Expr::Def(id) = self.facts(file)[binding.target] {
            self.def(DefRef { file, id });
        }
        shared_def(self.facts(file), binding.target).is_some()
    }

    pub fn is_package(&mut self, name: &str) -> bool {
        self.is_published(Topic::Package, name)
    }

    /// Every definition of `name` in `package`, whoever can see it.
    pub fn package_defs(&mut self, package: &str, name: &str) -> Vec<DefRef> {
        let files =
            self.publishers_of(Key::published(self.family, Topic::Member, package).and(name));
        self.package_defs_in(files, package, name)
    }

    pub fn package_defs_in(
        &mut self,
        files: Vec<FileId>,
        package: &str,
        name: &str,
    ) -> Vec<DefRef> {
        let mut defs = Vec::new();
        for file in files {
            for binding in self.package_bindings(file, package, name) {
                if let (true, Ty::Named(def, _)) = (
                    self.is_shared(file, binding),
                    self.evaluate(file, binding.target, Namespace::Value),
                ) {
                    defs.push(def);
                }
            }
        }
        defs
    }
}
