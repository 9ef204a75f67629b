//! Notes where each name is written, for a file that is to be edited. Indexing does none of this.

use std::ops::Range;

use graphflow_graph::{EdgeKind, SymbolKind};
use graphflow_text::{bare_name, word_offsets};
use tree_sitter::Node;

use super::{Draft, Extractor, NodeExt};
use crate::document::{Site, SiteKind};
use crate::facts::{DefId, Expr, ExprId, NameId, ScopeId, Use};

/// Given the position of its use.
type KindOfSite = fn(usize) -> SiteKind;

#[derive(Default)]
pub(crate) struct Sites {
    /// All but the uses, whose positions in the facts are not final yet.
    pub(super) found: Vec<Site>,
    /// Uses that make no edge, each with the kind of its site.
    pub(super) implied: Vec<(Use, KindOfSite)>,
    pub(super) keys: Vec<DefId>,
    pub(super) modules: Vec<Range<usize>>,
}

impl<'t> Extractor<'t> {
    pub fn is_detailed(&self) -> bool {
        self.draft.sites.is_some()
    }

    /// Where `part` is, if it was cut from the source and sites are wanted.
    pub(super) fn range_of(&self, part: &str) -> Option<Range<usize>> {
        self.draft.sites.as_ref()?;
        let start = part.as_ptr().addr().checked_sub(self.source.as_ptr().addr())?;
        (start + part.len() <= self.source.len()).then(|| start..start + part.len())
    }

    pub(super) fn note_site(&mut self, name: &str, kind: SiteKind) {
        if let (Some(bytes), Some(sites)) = (self.range_of(bare_name(name)), &mut self.draft.sites)
        {
            sites.found.push(Site { bytes, kind });
        }
    }

    fn note_implied(
        &mut self,
        name: &str,
        expr: ExprId,
        edge: EdgeKind,
        kind: fn(usize) -> SiteKind,
    ) {
        let (owner, in_type) = (self.place.owner, self.place.in_type);
        if let (Some(bytes), Some(sites)) = (self.range_of(bare_name(name)), &mut self.draft.sites)
        {
            let bytes = [bytes.start as u32, bytes.end as u32];
            sites.implied.push((
                Use { expr, kind: edge, line: 0, owner, in_type, call: ExprId::UNKNOWN, bytes },
                kind,
            ));
        }
    }

    /// Notes that the source's `name` stands for the member or path `expr`.
    pub(super) fn note_member(&mut self, name: &str, expr: ExprId) {
        self.note_implied(name, expr, EdgeKind::References, SiteKind::Implied);
    }

    /// Notes that the source's `name` is the module or the type `expr`, as a part of a path.
    pub fn note_segment(&mut self, name: &str, expr: ExprId) {
        let outer = std::mem::replace(&mut self.place.in_type, true);
        self.note_member(name, expr);
        self.place.in_type = outer;
    }

    /// Notes that the source's `name` stands for `expr`, be that a type or a value.
    fn note_name(&mut self, name: &str, expr: ExprId) {
        self.note_implied(name, expr, EdgeKind::Imports, SiteKind::Implied);
    }

    /// Notes that the source's `name` is bound to `target`, as by an import.
    pub(super) fn note_alias(&mut self, name: &str, target: ExprId) {
        if self.is_detailed()
            && target != ExprId::UNKNOWN
            && !matches!(self.draft.facts[target], Expr::Def(_))
        {
            self.note_implied(name, target, EdgeKind::Imports, SiteKind::Alias);
        }
    }

    /// Notes that the source's `name` is looked up from here, locals too.
    pub fn note_lookup(&mut self, name: &str) {
        if let Some(bytes) = self.range_of(name) {
            let expr = self.lookup(name);
            let expr = self.add(expr);
            self.note_name(name, expr);
            self.draft.locals.reads.push((expr, bytes.start as u32));
        }
    }

    /// Notes a named argument, as in `f(size=1)`.
    pub fn note_label(&mut self, callee: ExprId, argument: Node<'t>) {
        if !self.is_detailed() {
            return;
        }
        let label = match argument.kind() {
            "keyword_argument" | "argument" | "attribute_argument" => argument.field("name"),
            "value_argument" => {
                argument.field("name").or(argument.first().filter(|_| argument.has("=")))
            }
            "named_argument" => argument.part("label").first(),
            "pair" => argument.field("key").filter(|key| key.is("hash_key_symbol")),
            _ => None,
        };
        if let Some(label) = label {
            self.note_implied(self.text(label), callee, EdgeKind::Calls, SiteKind::Label);
        }
    }

    pub(super) fn note_module(&mut self, specifier: &str) {
        if let (Some(bytes), Some(sites)) = (self.range_of(specifier), &mut self.draft.sites) {
            sites.modules.push(bytes);
        }
    }

    /// Binds an object literal's key. Only for editing is it a definition of its own.
    pub fn key(&mut self, name: Node, value: ExprId) {
        if self.is_detailed() && !self.place.is_exports {
            let def = self.define_hidden(SymbolKind::Field, self.text(name), name);
            self.def(def).value = value;
            self.draft.sites.iter_mut().for_each(|sites| sites.keys.push(def));
        } else if value != ExprId::UNKNOWN {
            self.alias(self.text(name), value);
        }
    }

    /// An expectation that only the keys of literals need.
    pub fn hint(&mut self, expected: Expr) -> ExprId {
        if self.is_detailed() { self.add(expected) } else { ExprId::UNKNOWN }
    }
}

impl Draft {
    pub(super) fn note_local_read(&mut self, name: NameId, at: u32, home: ScopeId) {
        let (name, Some(sites)) = (&self.facts[name], &mut self.sites) else { return };
        let start = at as usize + name.find(bare_name(name)).unwrap_or_default();
        sites.found.push(Site {
            bytes: start..start + bare_name(name).len(),
            kind: SiteKind::Local(home.index()),
        });
    }

    /// Adds the implied uses to the facts, and gives every site in source order.
    pub(super) fn list_sites(&mut self, source: &str) -> Vec<Site> {
        let Some(sites) = &mut self.sites else { return Vec::new() };
        let mut found = std::mem::take(&mut sites.found);
        for site in &mut found {
            if let SiteKind::Definition(def) = site.kind
                && sites.keys.binary_search(&def).is_ok()
            {
                site.kind = SiteKind::Key(def);
            }
        }
        for (position, used) in self.facts.uses.iter().enumerate() {
            let (expr, [start, end]) = (&self.facts[used.expr], used.bytes.map(|at| at as usize));
            let Some(name) = expr.name().filter(|_| !matches!(expr, Expr::Module(_))) else {
                continue;
            };
            // An import is recorded at its whole statement.
            let name = bare_name(&self.facts[name]);
            let at = word_offsets(source.get(start..end).unwrap_or_default(), name).last();
            found.extend(at.map(|at| Site {
                bytes: start + at..start + at + name.len(),
                kind: SiteKind::Use(position),
            }));
        }
        for (used, kind) in std::mem::take(&mut sites.implied) {
            let kind = kind(self.facts.uses.len());
            let was_local =
                matches!((kind, &self.facts[used.expr]), (SiteKind::Implied(_), Expr::Value(_)));
            if !was_local {
                found.push(Site { bytes: used.bytes[0] as usize..used.bytes[1] as usize, kind });
                self.facts.uses.push(used);
            }
        }
        found.sort_by_key(|site| site.bytes.start);
        found.dedup();
        found
    }
}
