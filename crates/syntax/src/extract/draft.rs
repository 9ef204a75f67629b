//! The facts of a file while they are being gathered.

use graphflow_graph::{RelPath, Span, Symbol, SymbolKey, SymbolKind};
use rustc_hash::FxHashMap;

use super::definitions::Preamble;
use super::locals::Locals;
use super::sites::Sites;
use super::{Reader, compact};
use crate::document::Document;
use crate::facts::{
    Binding, Def, DefId, Expr, ExprId, Flags, MANY_GLOBS, NameId, Scope, ScopeId, glob_binding,
};
use crate::keys::{Keys, MAX_DEFINITIONS};
use crate::{Facts, Parsed, Problem};

/// How a definition is shown. Resolving needs none of it.
#[derive(Debug, Clone)]
pub(crate) struct Outline {
    pub qualified_name: String,
    pub span: Span,
    pub signature: String,
    pub doc: String,
}

/// An assignment to a member of `this`, which defines that member unless the class does.
pub(super) struct AssignedField {
    pub class: DefId,
    pub name: NameId,
    pub value: ExprId,
    pub annotated: bool,
    pub outline: Outline,
}

pub(crate) struct Draft {
    pub facts: Facts,
    /// One for each definition.
    pub outlines: Vec<Outline>,
    /// A signature that the next function of the same name continues.
    pub overload: Option<DefId>,
    pub(super) reader: &'static Reader,
    pub(super) problem: Option<Problem>,
    pub(super) locals: Locals,
    pub(super) preamble: Option<Preamble>,
    /// The bytes of the latest run of comments, and the line that it ends on.
    pub(super) last_comments: (std::ops::Range<usize>, u32),
    pub(super) assigned_fields: Vec<AssignedField>,
    pub(super) calls: Vec<ExprId>,
    /// `None` unless the file is read for editing.
    pub(super) sites: Option<Sites>,
    /// The first target of each name in each scope.
    pub(super) bound: FxHashMap<(ScopeId, NameId), ExprId>,
    name_ids: FxHashMap<Box<str>, NameId>,
}

impl Draft {
    pub(crate) fn new(reader: &'static Reader) -> Self {
        Draft {
            facts: Facts {
                exprs: vec![Expr::Unknown],
                scopes: vec![Scope::default()],
                ..Facts::default()
            },
            outlines: Vec::new(),
            overload: None,
            reader,
            problem: None,
            locals: Locals::default(),
            preamble: None,
            last_comments: (0..0, 0),
            assigned_fields: Vec::new(),
            calls: Vec::new(),
            sites: None,
            bound: FxHashMap::default(),
            name_ids: FxHashMap::default(),
        }
    }

    pub fn intern(&mut self, name: &str) -> NameId {
        if let Some(&id) = self.name_ids.get(name) {
            return id;
        }
        let id = NameId::new(self.facts.names.len());
        self.facts.names.push(name.into());
        self.name_ids.insert(name.into(), id);
        id
    }

    pub fn add(&mut self, expr: Expr) -> ExprId {
        self.facts.exprs.push(expr);
        ExprId::new(self.facts.exprs.len() - 1)
    }

    pub fn add_scope(&mut self, parent: Option<ScopeId>) -> ScopeId {
        self.facts.scopes.push(Scope { parent, ..Scope::default() });
        ScopeId::new(self.facts.scopes.len() - 1)
    }

    pub fn bind(&mut self, scope: ScopeId, name: NameId, target: ExprId) {
        self.facts.bindings.push(Binding { scope, name, target });
        self.bound.entry((scope, name)).or_insert(target);
    }

    pub fn is_bound(&self, scope: ScopeId, name: &str) -> bool {
        self.name_ids.get(name).is_some_and(|&name| self.bound.contains_key(&(scope, name)))
    }

    /// The definition that `name` was first bound to in `scope`.
    pub fn def_in(&self, scope: ScopeId, name: NameId) -> Option<DefId> {
        match self.facts[*self.bound.get(&(scope, name))?] {
            Expr::Def(def) => Some(def),
            _ => None,
        }
    }

    /// `outline.qualified_name` is filled in here.
    pub(crate) fn add_def(
        &mut self,
        kind: SymbolKind,
        name: NameId,
        parent: Option<DefId>,
        line: u32,
        mut outline: Outline,
    ) -> DefId {
        outline.qualified_name = match parent {
            Some(parent) => {
                let owner = &self.outlines[parent.index()].qualified_name;
                [owner, &self.facts[name]].join(self.reader.separator)
            }
            None => self.facts[name].to_owned(),
        };
        let hidden = matches!(kind, SymbolKind::TypeParameter | SymbolKind::Extension);
        self.outlines.push(outline);
        self.facts.defs.push(Def {
            name,
            kind,
            key: SymbolKey::FILE,
            line,
            parent,
            body: None,
            value: ExprId::UNKNOWN,
            bases: Vec::new(),
            generics: Vec::new(),
            flags: Flags { hidden, ..Flags::default() },
        });
        DefId::new(self.facts.defs.len() - 1)
    }

    /// Lets a variable that is assigned more than once hold any of its values.
    pub(super) fn widen(&mut self, def: DefId, value: ExprId) {
        let old = self.facts[def].value;
        self.facts.defs[def.index()].value = match self.facts[old] {
            // A declared type stands, whatever is assigned.
            Expr::Instance(_) => old,
            Expr::Union(_) => return self.add_alternative(old, value),
            _ => self.add(Expr::Union([old, value].into())),
        };
    }

    pub(super) fn add_alternative(&mut self, union: ExprId, value: ExprId) {
        if let Expr::Union(values) = &mut self.facts.exprs[union.index()]
            && values.len() < super::expressions::MAX_ALTERNATIVES
        {
            *values = values.iter().copied().chain([value]).collect();
        }
    }

    pub(crate) fn finish(mut self, source: &str) -> Parsed {
        self.define_assigned_fields();
        if self.facts.defs.len() > MAX_DEFINITIONS {
            return Parsed { problem: Some(Problem::TooManyDefinitions), ..Parsed::default() };
        }
        self.link_locals();
        self.link_calls();
        self.bind_globs();
        self.assign_keys();
        let (symbols, sites) = (self.symbols(), self.list_sites(source));
        Parsed {
            symbols,
            document: self.sites.map(|own| Document {
                sites,
                modules: own.modules,
                ..Document::default()
            }),
            facts: compact::compact(self.facts),
            problem: self.problem,
            ..Parsed::default()
        }
    }

    fn define_assigned_fields(&mut self) {
        for field in std::mem::take(&mut self.assigned_fields) {
            let Some(body) = self.facts[field.class].body else { continue };
            match self.def_in(body, field.name) {
                Some(def) if !self.facts[def].kind.is_data() => {}
                Some(def) if field.annotated => self.facts.defs[def.index()].value = field.value,
                Some(def) => self.widen(def, field.value),
                None => {
                    let (line, class) = (field.outline.span.start, Some(field.class));
                    let def =
                        self.add_def(SymbolKind::Field, field.name, class, line, field.outline);
                    self.facts.defs[def.index()].value = field.value;
                    self.facts.defs[def.index()].flags.implied = !field.annotated;
                    let target = self.add(Expr::Def(def));
                    self.bind(body, field.name, target);
                }
            }
        }
    }

    fn link_calls(&mut self) {
        let mut by_callee = FxHashMap::default();
        for &call in &self.calls {
            let Expr::Call { callee, .. } = self.facts[call] else { continue };
            match self.facts[callee] {
                Expr::Index { of, .. } => by_callee.insert(of, call),
                _ => by_callee.insert(callee, call),
            };
        }
        for used in &mut self.facts.uses {
            used.call = by_callee.get(&used.expr).copied().unwrap_or_default();
        }
    }

    /// Lets a wide barrel's import of one module be found without reading the others.
    fn bind_globs(&mut self) {
        let exports = self.facts.exports;
        let globs = &self.facts[exports].globs;
        for glob in if globs.len() > MANY_GLOBS { globs.clone() } else { Vec::new() } {
            let Expr::Module(specifier) = self.facts[glob] else { continue };
            let specifier = &self.facts[specifier];
            let name = match specifier.contains('/') {
                true => RelPath::new(specifier).module_name(),
                false => specifier.rsplit('.').next().unwrap_or(specifier),
            };
            let name = self.intern(&glob_binding(name));
            self.bind(exports, name, glob);
        }
    }

    fn assign_keys(&mut self) {
        let mut keys = Keys::default();
        // Literals' keys come last, so that all else has the key that it has in the index.
        let literals = self.sites.as_ref().map_or(&[][..], |sites| &sites.keys);
        let others = self.facts.def_ids().filter(|def| literals.binary_search(def).is_err());
        for at in others.chain(literals.iter().copied()).map(DefId::index) {
            let def = &mut self.facts.defs[at];
            def.key = keys.next(&self.outlines[at].qualified_name, def.kind);
        }
    }

    fn symbols(&mut self) -> Vec<Symbol> {
        let facts = &self.facts;
        let described = facts.defs.iter().zip(std::mem::take(&mut self.outlines));
        let mut symbols: Vec<Symbol> = described
            .filter(|(def, _)| !def.flags.hidden)
            .map(|(def, outline)| Symbol {
                key: def.key,
                parent: facts.symbol_key(def.parent),
                kind: def.kind,
                name: facts[def.name].to_owned(),
                qualified_name: outline.qualified_name,
                span: outline.span,
                line: def.line,
                signature: outline.signature,
                doc: outline.doc,
            })
            .collect();
        symbols.sort_by_key(|symbol| (symbol.span.start, std::cmp::Reverse(symbol.span.end)));
        symbols
    }
}
