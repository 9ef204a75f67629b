//! The state of resolving one file, and the only ways to read other files.
//!
//! Nothing but C's includes is remembered from one file to the next, so a result cannot depend on
//! their order.

use std::rc::Rc;

use graphflow_graph::{Family, FileId, RelPath, SymbolKey};
use graphflow_syntax::facts::{Binding, Def, DefId, Expr, ExprId, ScopeId, with_arity};
use graphflow_syntax::{Facts, Manifest};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Project;
use crate::keys::{Key, Topic};
use crate::lineage::Lineage;
use crate::lookup::Namespace;
use crate::rules::{self, LanguageSemantics, Rules};
use crate::ty::{DefRef, Ty};
use crate::units::UnitCache;

/// Stands for the description of the language's standard library.
pub(crate) const PRELUDE: FileId = FileId(0);

/// Bounds the stack: past it, an expression is unknown.
const MAX_DEPTH: u32 = 80;
/// Bounds the time that one use can take.
const STEPS_PER_USE: u32 = 4_000;

/// Folders whose packages only borrow their names.
const UNSHIPPED: [&str; 10] = [
    "test",
    "tests",
    "testdata",
    "fixtures",
    "mocks",
    "example",
    "examples",
    "vendor",
    "third_party",
    "node_modules",
];

pub(crate) struct Resolver<'p> {
    pub file: FileId,
    pub family: Family,
    pub rules: &'static dyn Rules,
    pub semantics: &'static LanguageSemantics,
    pub lookups: FxHashSet<u32>,
    pub warnings: Vec<String>,
    /// `None` while an expression is being evaluated.
    pub evaluated: FxHashMap<(FileId, ExprId, Namespace), Option<Ty<'p>>>,
    pub lineages: FxHashMap<DefRef, Rc<Lineage<'p>>>,
    pub modules: FxHashMap<(FileId, &'p str), Ty<'p>>,
    pub included: FxHashMap<FileId, Rc<FxHashSet<FileId>>>,
    pub units: UnitCache<'p>,
    /// Set when an expression was needed to evaluate itself.
    pub met_cycle: bool,
    /// Counts the evaluations that were given up, whose results must not be remembered.
    pub cuts: u32,
    /// Set where "outside the project" must be proof: an outside type may wrap one of the project's.
    pub is_cautious: bool,
    project: &'p dyn Project,
    file_keys: FxHashMap<FileId, Key>,
    depth: u32,
    steps: u32,
}

impl<'p> Resolver<'p> {
    pub fn new(project: &'p dyn Project, file: FileId) -> Option<Self> {
        let language = project.facts(file).language;
        let (family, rules) = language.family().zip(rules::of(language))?;
        Some(Resolver {
            file,
            family,
            rules,
            semantics: rules.semantics(),
            lookups: FxHashSet::default(),
            warnings: Vec::new(),
            evaluated: FxHashMap::default(),
            lineages: FxHashMap::default(),
            modules: FxHashMap::default(),
            included: FxHashMap::default(),
            units: UnitCache::default(),
            met_cycle: false,
            cuts: 0,
            is_cautious: false,
            project,
            file_keys: FxHashMap::default(),
            depth: 0,
            steps: 0,
        })
    }

    pub fn start_use(&mut self) {
        (self.steps, self.met_cycle) = (0, false);
    }

    /// Runs `step` one level deeper, unless the depth or the time is used up.
    pub fn bounded<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH || self.steps >= STEPS_PER_USE {
            self.cuts += 1;
            return None;
        }
        self.depth += 1;
        self.steps += 1;
        let result = step(self);
        self.depth -= 1;
        Some(result)
    }

    pub fn include_cache(&self) -> Option<&'p crate::IncludeCache> {
        self.project.include_cache()
    }

    pub fn path(&self, file: FileId) -> &'p str {
        if file == PRELUDE { "" } else { self.project.path(file) }
    }

    /// For following ids that a tracked read gave. It records nothing itself.
    pub fn facts(&self, file: FileId) -> &'p Facts {
        if file == PRELUDE { self.rules.prelude() } else { self.project.facts(file) }
    }

    fn record(&mut self, file: FileId, part: impl FnOnce(Key) -> Key) {
        if file != self.file && file != PRELUDE {
            let key =
                *self.file_keys.entry(file).or_insert_with(|| Key::file(self.project.path(file)));
            self.lookups.insert(part(key).short());
        }
    }

    pub fn file_at(&mut self, path: &str) -> Option<FileId> {
        self.lookups.insert(Key::file(path).short());
        self.project.file_at(path)
    }

    pub fn manifest(&mut self, file: FileId) -> Option<&'p Manifest> {
        self.record(file, |key| key);
        self.facts(file).manifest.as_ref()
    }

    /// The names that are aliases of any type called `name`.
    pub fn aliases_of(&mut self, name: &str) -> Vec<&'p str> {
        let mut all = Vec::new();
        for file in self.publishers(Topic::Alias, name) {
            self.record(file, |key| key.names());
            let facts = self.facts(file);
            let aliases =
                facts.defs.iter().filter(|def| crate::surface::aliased(facts, def) == Some(name));
            all.extend(aliases.map(|def| &facts[def.name]));
        }
        all
    }

    /// The closest manifest with one of these names, in the folder of `from` or above.
    pub fn nearest_manifest(&mut self, from: FileId, names: &[&str]) -> Option<FileId> {
        RelPath::new(self.path(from))
            .ancestors()
            .flat_map(|folder| names.iter().filter_map(move |name| RelPath::new(folder).join(name)))
            .find_map(|path| self.file_at(&path))
    }

    /// The module at `relative` in one of the `layouts` of the closest folder around `from` that has it.
    pub fn module_near(&mut self, from: FileId, layouts: &[&str], relative: &str) -> Ty<'p> {
        let found = self
            .folders_around(from)
            .flat_map(|folder| {
                layouts.iter().filter_map(move |layout| {
                    RelPath::new(&RelPath::new(folder).join(layout)?).join(relative)
                })
            })
            .find_map(|path| self.file_at(&path));
        found.map_or(Ty::Missing, |file| self.exports(file))
    }

    pub fn publishers(&mut self, topic: Topic, name: &str) -> Vec<FileId> {
        self.publishers_of(Key::published(self.family, topic, name))
    }

    pub fn is_published(&mut self, topic: Topic, name: &str) -> bool {
        let key = Key::published(self.family, topic, name);
        if !self.repository(self.file).is_empty() {
            return !self.publishers_of(key).is_empty();
        }
        self.lookups.insert(key.short());
        self.project.is_published(key)
    }

    pub fn publishers_of(&mut self, key: Key) -> Vec<FileId> {
        self.lookups.insert(key.short());
        let mut files = self.project.publishers(key);
        // Elsewhere a name is global to a program, and another repository's is only a namesake.
        if !matches!(self.family, Family::Python | Family::Script | Family::Rust | Family::Go)
            && !self.repository(self.file).is_empty()
        {
            files.retain(|&file| self.repository(file) == self.repository(self.file));
        }
        files
    }

    pub fn repository(&self, file: FileId) -> &'p str {
        self.repository_at(self.path(file))
    }

    pub fn repository_at(&self, path: &str) -> &'p str {
        self.project.repository(path)
    }

    /// The folders around `from`, nearest first, as far as its repository's.
    pub fn folders_around(&self, from: FileId) -> impl Iterator<Item = &'p str> + use<'p> {
        let outermost = self.repository(from).len();
        RelPath::new(self.path(from))
            .ancestors()
            .take_while(move |folder| folder.len() + 1 >= outermost)
    }

    /// The manifests that publish `name`: in the repository of `from`, or else those that others ship.
    pub fn libraries(&mut self, from: FileId, name: &str) -> Vec<FileId> {
        let (own, mut others): (Vec<_>, Vec<_>) = self
            .publishers(Topic::Library, name)
            .into_iter()
            .partition(|&manifest| self.repository(manifest) == self.repository(from));
        others.retain(|&manifest| self.is_shipped(manifest));
        let is_meant = |&manifest: &FileId| self.is_shipped(manifest) || !self.is_shipped(from);
        if others.is_empty() || own.iter().any(is_meant) { own } else { others }
    }

    pub fn is_shipped(&self, manifest: FileId) -> bool {
        let inside = &self.path(manifest)[self.repository(manifest).len()..];
        !inside.split('/').any(|folder| UNSHIPPED.contains(&folder.trim_matches('_')))
    }

    pub fn def(&mut self, def: DefRef) -> &'p Def {
        let found = &self.facts(def.file)[def.id];
        self.record(def.file, |key| key.def(found.key));
        found
    }

    /// The symbol with this key in the file at `path`, if it is still there.
    pub fn symbol_at(&mut self, path: &str, symbol: SymbolKey) -> Option<DefRef> {
        let file = self.file_at(path)?;
        self.record(file, |key| key.def(symbol));
        let facts = self.facts(file);
        facts.def_ids().find(|&id| facts[id].key == symbol).map(|id| DefRef { file, id })
    }

    pub fn name_of(&mut self, def: DefRef) -> &'p str {
        &self.facts(def.file)[self.def(def).name]
    }

    pub fn parent_of(&mut self, def: DefRef) -> Option<DefRef> {
        self.def(def).parent.map(|id| def.sibling(id))
    }

    pub fn bindings(&mut self, file: FileId, scope: ScopeId, name: &str) -> &'p [Binding] {
        self.record(file, |key| key.and(name));
        self.facts(file).bindings_of(scope, name)
    }

    /// The bindings of `name` in any scope of `file`.
    pub fn bindings_anywhere(&mut self, file: FileId, name: &str) -> Vec<&'p Binding> {
        self.record(file, |key| key.and(name));
        let facts = self.facts(file);
        facts.scope_ids().flat_map(|scope| facts.bindings_of(scope, name)).collect()
    }

    /// The name that `def` is bound to.
    pub fn binding_name(&mut self, def: DefRef) -> String {
        let is_counted = self.family == Family::CSharp && !self.def(def).kind.is_callable();
        with_arity(self.name_of(def), if is_counted { self.def(def).generics.len() } else { 0 })
    }

    /// The scope that `def` is defined in.
    pub fn home_of(&mut self, def: DefRef) -> Option<ScopeId> {
        let (facts, name) = (self.facts(def.file), &self.binding_name(def));
        let own = self
            .bindings_anywhere(def.file, name)
            .into_iter()
            .find(|binding| facts[binding.target] == Expr::Def(def.id));
        own.map(|binding| binding.scope)
    }

    /// The bindings of `name` in those scopes of `file` that belong to `package`.
    pub fn package_bindings(
        &mut self,
        file: FileId,
        package: &str,
        name: &str,
    ) -> Vec<&'p Binding> {
        self.record(file, |key| key.and(name));
        let facts = self.facts(file);
        let shared = facts
            .scope_ids()
            .filter(|&scope| facts[scope].package.is_some_and(|own| &facts[own] == package));
        shared.flat_map(|scope| facts.bindings_of(scope, name)).collect()
    }

    pub fn all_bindings(&mut self, file: FileId, scope: ScopeId) -> &'p [Binding] {
        self.record(file, Key::names);
        self.facts(file).bindings_in(scope)
    }

    pub fn globs(&mut self, file: FileId, scope: ScopeId) -> &'p [ExprId] {
        self.record(file, Key::globs);
        self.facts(file).scopes.get(scope.index()).map_or(&[], |scope| &scope.globs)
    }

    /// What importing `file` gives.
    pub fn exports(&mut self, file: FileId) -> Ty<'p> {
        self.record(file, |key| key);
        Ty::module(file, self.facts(file).exports)
    }
}

impl DefRef {
    /// Another definition of the same file.
    pub fn sibling(self, id: DefId) -> DefRef {
        DefRef { id, ..self }
    }
}
