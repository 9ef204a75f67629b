//! What names mean, by way of the resolver, and what the project's variables hold.

use std::rc::Rc;

use graphflow_graph::{EdgeKind, Family, FileId, NodeId, SymbolKind};
use graphflow_resolve::{Inspector, Meaning, Project, Shape, Target};
use graphflow_syntax::facts::{DefId, Expr, Use};
use graphflow_syntax::program::{Step, Term, Word};
use graphflow_text::bare_name;
use rustc_hash::FxHashMap;

use super::Context;
use crate::context::id;
use crate::effects::Site;
use crate::rules;
use crate::value::{Router, Value};

/// A file's uses and definitions, by line and name.
#[derive(Default)]
pub(super) struct Names<'p> {
    uses: FxHashMap<(u32, &'p str), Vec<&'p Use>>,
    definitions: FxHashMap<(u32, &'p str), DefId>,
}

impl<'p> Context<'p> {
    fn names(&mut self) -> Rc<Names<'p>> {
        let (project, file) = (self.project, self.frame.file);
        let index = || {
            let (facts, mut names) = (project.facts(file), Names::default());
            for used in facts.uses.iter().filter(|used| used.kind != EdgeKind::Imports) {
                let Some(name) = facts[used.expr].name() else { continue };
                names.uses.entry((used.line, bare_name(&facts[name]))).or_default().push(used);
            }
            for def in facts.def_ids().filter(|&def| !facts[def].flags.hidden) {
                names
                    .definitions
                    .insert((facts[def].line, bare_name(&facts[facts[def].name])), def);
            }
            Rc::new(names)
        };
        self.files.entry(file).or_insert_with(index).clone()
    }

    /// `None` if the file is not code.
    pub fn inspector(&mut self, file: FileId) -> Option<&mut Inspector<'p>> {
        let project = self.project;
        self.inspectors.entry(file).or_insert_with(|| Inspector::new(project, file)).as_mut()
    }

    pub fn kind(&self, def: Target) -> SymbolKind {
        self.project.facts(def.file)[def.def].kind
    }

    pub fn name_of(&self, def: Target) -> &'p str {
        let facts = self.project.facts(def.file);
        &facts[facts[def.def].name]
    }

    pub fn node(&self, def: Target) -> NodeId {
        NodeId::new(def.file, self.project.facts(def.file).symbol_key(Some(def.def)))
    }

    pub fn target(&self, node: NodeId) -> Option<Target> {
        let facts = self.project.facts(node.file());
        facts
            .def_ids()
            .find(|&def| facts[def].key == node.key())
            .map(|def| Target { file: node.file(), def })
    }

    /// The symbol that `word` defines.
    pub(super) fn definition(&mut self, word: &Word) -> Option<Target> {
        let def = *self.names().definitions.get(&(word.line, bare_name(&word.text)))?;
        Some(Target { file: self.frame.file, def })
    }

    pub(super) fn name(&mut self, word: &'p Word) -> Value<'p> {
        match self.local(&word.text) {
            _ if graphflow_text::is_among(&word.text, "true True false False") => {
                Value::Outside([word.text.to_lowercase()].into())
            }
            Some(value) => value,
            None => self.used(word, None).unwrap_or_default(),
        }
    }

    /// A name in a decorator or among a macro's arguments, of which the facts may have no use.
    pub(super) fn free_name(&mut self, word: &'p Word) -> Value<'p> {
        let known = self.name(word);
        let Some(inspector) = self.inspector(self.frame.file).filter(|_| !known.is_known()) else {
            return known;
        };
        match inspector.top_level(&word.text) {
            Some(def) => Value::Symbol(def),
            None => {
                let paths = inspector.outside_name(&word.text);
                self.outside(paths)
            }
        }
    }

    /// `receiver` is the name before it, if it is a member.
    pub(super) fn used(&mut self, word: &Word, receiver: Option<&str>) -> Option<Value<'p>> {
        let (names, facts) = (self.names(), self.project.facts(self.frame.file));
        let written_on = |used: &Use| match facts[used.expr] {
            Expr::Member { of, .. } | Expr::Path { of, .. } => {
                let of = if let Expr::Call { callee, .. } = facts[of] { callee } else { of };
                Some(facts[of].name().map_or("", |name| &facts[name]))
            }
            _ => None,
        };
        let all = names.uses.get(&(word.line, bare_name(&word.text)))?;
        let used = *all.iter().min_by_key(|used| {
            (written_on(used) != receiver, written_on(used).is_some() != receiver.is_some())
        })?;
        let inspector = self.inspector(self.frame.file)?;
        Some(match inspector.meaning(used) {
            Meaning::Definitions(defs) | Meaning::OneOf(defs) if !defs.is_empty() => {
                Value::Symbol(defs[0])
            }
            Meaning::Module(Some(file)) => Value::Module(file),
            _ => {
                let paths = inspector.outside(used);
                self.outside(paths)
            }
        })
    }

    /// A name that needs no import gets the path that an import would give it.
    pub(super) fn outside(&self, mut paths: Vec<String>) -> Value<'p> {
        for framework in rules::of(self.family()) {
            let global = paths.first().filter(|path| {
                path.split('.')
                    .next()
                    .is_some_and(|head| graphflow_text::is_among(head, framework.globals))
            });
            paths.extend(
                global
                    .zip(framework.modules.first())
                    .map(|(path, module)| format!("{module}.{path}")),
            );
        }
        if paths.is_empty() { Value::Unknown } else { Value::Outside(paths.into()) }
    }

    pub fn member(&mut self, owner: Target, name: &str) -> Option<Target> {
        let name = self.project.keep(name);
        self.inspector(owner.file)?.any_member(owner, name)
    }

    pub fn export(&mut self, module: FileId, name: &str) -> Option<Target> {
        let name = self.project.keep(name);
        self.inspector(module)?.export(module, name)
    }

    /// The file that an import of `specifier` here leads to.
    pub fn module(&mut self, specifier: &str) -> Option<FileId> {
        let specifier = self.project.keep(specifier);
        self.inspector(self.frame.file)?.module(specifier)
    }

    /// The definition with a full name such as `Admin::UsersController`, as code in `from` sees it.
    pub fn qualified(&mut self, from: FileId, name: &str) -> Option<Target> {
        let names = Vec::from_iter(
            self.project.keep(name).split(['.', ':', '\\']).filter(|part| !part.is_empty()),
        );
        self.inspector(from)?.qualified(&names)
    }

    /// The import paths of the bases that a type has outside the project.
    pub fn outside_bases(&mut self, ty: Target) -> Vec<String> {
        self.inspector(ty.file).map_or(Vec::new(), |inspector| inspector.outside_bases(ty))
    }

    pub fn outside_value(&mut self, def: Target) -> Value<'p> {
        let paths =
            self.inspector(def.file).map_or(Vec::new(), |inspector| inspector.outside_value(def));
        self.outside(paths)
    }

    /// What a variable holds, or a module exports by default. Any other value stays as it is.
    pub fn force(&mut self, value: &Value<'p>) -> Value<'p> {
        let mut value = value.clone();
        for _ in 0..8 {
            value = match value {
                Value::Symbol(def) if self.kind(def).is_data() => self.variable(def),
                Value::Module(file)
                    if self.project.row(file).language.family() == Some(Family::Script) =>
                {
                    let named = self
                        .project
                        .program(file)
                        .named
                        .iter()
                        .rev()
                        .find(|(_, name, _)| name == "default");
                    match (self.export(file, "default"), named) {
                        (Some(def), _) => Value::Symbol(def),
                        (None, Some((.., term))) => self.at_top(file, term),
                        (None, None) => break,
                    }
                }
                _ => break,
            };
        }
        value
    }

    fn at_top(&mut self, file: FileId, term: &'p Term) -> Value<'p> {
        let frame = self.top_frame(file);
        self.within(frame, |cx| cx.evaluate(term))
    }

    fn variable(&mut self, def: Target) -> Value<'p> {
        if let Some(known) = self.variables.get(&def) {
            return known.clone();
        }
        self.variables.insert(def, Value::Unknown);
        let line = self.project.facts(def.file)[def.def].line;
        let term =
            self.project.program(def.file).find(line, self.name_of(def).trim_start_matches('$'));
        let mut value = term.map(|term| self.at_top(def.file, term)).unwrap_or_default();
        if !value.is_known() {
            let declared = self.outside_value(def);
            value = self.assume(declared, id(self.node(def)));
        }
        self.variables.insert(def, value.clone());
        value
    }

    /// The router that a value is, without reading another file unless its facts say that it may be one.
    pub fn router(&mut self, value: &Value<'p>) -> Option<Router> {
        let is_promising = match *value {
            Value::Symbol(def) => {
                self.variables.contains_key(&def)
                    || (self.kind(def).is_data() && self.is_from_framework(def))
            }
            _ => true,
        };
        match is_promising.then(|| self.force(value))? {
            Value::Router(router) => Some(router),
            Value::Result(call) => call.router,
            _ => None,
        }
    }

    /// Whether a variable holds, or a function returns, something of a framework with routers.
    pub(super) fn is_from_framework(&mut self, def: Target) -> bool {
        let value = self.outside_value(def);
        rules::of(self.family())
            .any(|framework| !framework.routers.is_empty() && framework.has(&value))
            || (self.family() == Some(Family::Python)
                && self.kind(def).is_data()
                && matches!(self.shape(&Value::Symbol(def)), Some(Shape::One(class)) if self.router_base(class).is_some()))
    }

    /// A value of a router's type is a router, though where it came from is not known.
    fn assume(&mut self, ty: Value<'p>, id: u64) -> Value<'p> {
        rules::of(self.family())
            .find(|framework| framework.is_router_type(&ty))
            .map_or(ty.clone(), |framework| Value::Router(Router { id, framework }))
    }

    /// A value of the type that `term` spells.
    pub fn instance(&mut self, term: &'p Term, site: Site) -> Value<'p> {
        let ty = self.evaluate(term);
        let argument = match term {
            Term::Chain(_, steps) if let Some(Step::Index(arguments)) = steps.last() => {
                arguments.first()
            }
            _ => None,
        };
        let ty = match ty {
            Value::Symbol(def) if self.kind(def).is_type() => return Value::Typed(Shape::One(def)),
            Value::Symbol(alias) => self.outside_value(alias),
            other => other,
        };
        match argument.map(|argument| self.evaluate(argument)) {
            Some(Value::Symbol(item))
                if self.kind(item).is_type()
                    && graphflow_text::is_among(term.last_name(), COLLECTIONS) =>
            {
                Value::Typed(Shape::Many(item))
            }
            _ => self.assume(ty, id(site)),
        }
    }

    /// The type of the project that a value has.
    pub fn shape(&mut self, value: &Value<'p>) -> Option<Shape> {
        let def = match value {
            Value::Typed(shape) => return Some(*shape),
            Value::Symbol(def) if !self.kind(*def).is_type() => *def,
            Value::Result(call) if let Value::Symbol(def) = call.callee => def,
            _ => return None,
        };
        self.inspector(def.file)?.shape(def)
    }
}

const COLLECTIONS: &str = "List list Set set Collection Iterable Sequence Page IEnumerable IList ICollection IReadOnlyList QuerySet Array";
