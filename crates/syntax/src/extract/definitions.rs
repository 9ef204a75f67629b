//! Definitions, with their spans, signatures and doc comments.

use std::ops::Range;

use graphflow_graph::{EdgeKind, Span, SymbolKind};
use graphflow_text::shorten;
use tree_sitter::Node;

use super::draft::{AssignedField, Outline};
use super::{Extractor, NodeExt};
use crate::document::SiteKind;
use crate::facts::{Def, DefId, Expr, ExprId, extension_binding};

const MAX_SIGNATURE_CHARS: usize = 240;
const MAX_DOC_CHARS: usize = 400;

/// The run of comments and attributes that was read last.
pub(super) struct Preamble {
    span: Span,
    end_byte: usize,
    comments: Vec<Range<usize>>,
}

impl<'t> Extractor<'t> {
    pub fn def(&mut self, def: DefId) -> &mut Def {
        &mut self.draft.facts.defs[def.index()]
    }

    pub fn outline(&mut self, def: DefId) -> &mut Outline {
        &mut self.draft.outlines[def.index()]
    }

    /// Defines `name` as the symbol that `node` spans, in the current scope.
    pub fn define(&mut self, kind: SymbolKind, name: Node, node: Node) -> DefId {
        self.define_as(kind, self.text(name), name, node)
    }

    /// Like [`Self::define`], for a name that is not written as such at `at`.
    pub fn define_as(&mut self, kind: SymbolKind, name: &str, at: Node, node: Node) -> DefId {
        let def = self.describe(kind, name, at, node);
        let target = self.add(Expr::Def(def));
        self.alias(name, target);
        if self.place.exported {
            self.alias_in(self.draft.facts.exports, name, target);
        }
        def
    }

    /// Makes a symbol that no name leads to.
    pub fn describe(&mut self, kind: SymbolKind, name: &str, at: Node, node: Node) -> DefId {
        let (id, outline) = (self.draft.intern(name), self.outline_of(node));
        let def = self.draft.add_def(kind, id, self.place.owner, at.line(), outline);
        self.note_site(name, SiteKind::Definition(def));
        def
    }

    /// Defines a method of `class`. A constructor gets no name, which would hide the class.
    pub fn define_method(&mut self, class: DefId, name: Node, node: Node) -> DefId {
        if self.text(name) == &self.draft.facts[self.draft.facts[class].name] {
            self.describe(SymbolKind::Method, self.text(name), name, node)
        } else {
            self.define(SymbolKind::Method, name, node)
        }
    }

    /// Defines a function, or continues the overloads just before it as one symbol.
    pub fn define_overloaded(
        &mut self,
        kind: SymbolKind,
        name: Node,
        node: Node,
        more: bool,
    ) -> DefId {
        let id = self.draft.intern(self.text(name));
        let same = self.draft.overload.filter(|&def| {
            self.draft.facts[def].name == id && self.draft.facts[def].parent == self.place.owner
        });
        let def = same.unwrap_or_else(|| self.define(kind, name, node));
        if same.is_some() {
            self.note_site(self.text(name), SiteKind::Definition(def));
            let latest = self.outline_of(node);
            let merged = self.outline(def);
            merged.span.end = merged.span.end.max(latest.span.end);
            merged.signature = latest.signature;
            if merged.doc.is_empty() {
                merged.doc = latest.doc;
            }
        }
        self.draft.overload = more.then_some(def);
        def
    }

    /// Defines a variable whose `value` is read inside it. Assigning it again makes no new symbol.
    pub fn define_variable(
        &mut self,
        kind: SymbolKind,
        name: Node,
        node: Node,
        value: impl FnOnce(&mut Self) -> ExprId,
    ) {
        let (outer, id) = (self.place, self.draft.intern(self.text(name)));
        let earlier = self.draft.def_in(outer.home, id).filter(|&def| self.def(def).kind.is_data());
        let def = earlier.unwrap_or_else(|| self.define(kind, name, node));
        earlier
            .into_iter()
            .for_each(|def| self.note_site(self.text(name), SiteKind::Definition(def)));
        self.place.owner = if earlier.is_some() { outer.owner } else { Some(def) };
        self.place.exported = false;
        let value = value(self);
        match earlier {
            Some(def) => self.draft.widen(def, value),
            None => self.def(def).value = value,
        }
        self.place = outer;
    }

    /// Notes that `node` assigns `value` to the member `name` of `this`.
    pub fn assign_field(&mut self, name: Node, node: Node, value: ExprId, annotated: bool) {
        let Some(class) = self.place.class else { return };
        if self.is_detailed() {
            let this = self.add(Expr::This(class));
            self.member_of(this, self.text(name));
        }
        let (name, outline) = (self.draft.intern(self.text(name)), self.outline_of(node));
        self.draft.assigned_fields.push(AssignedField { class, name, value, annotated, outline });
    }

    /// Starts a block that adds members to the type called `name`. The caller sets its target.
    pub fn define_extension(&mut self, name: &str, at: Node) -> DefId {
        let def = self.describe_hidden(SymbolKind::Extension, name, at);
        let target = self.add(Expr::Def(def));
        self.alias_in(crate::facts::ScopeId::FILE, &extension_binding(name), target);
        self.enter(def);
        def
    }

    /// Defines something that is no symbol, but takes part in resolving.
    pub fn define_hidden(&mut self, kind: SymbolKind, name: &str, at: Node) -> DefId {
        let def = self.describe_hidden(kind, name, at);
        self.note_site(name, SiteKind::Definition(def));
        let target = self.add(Expr::Def(def));
        self.alias(name, target);
        def
    }

    fn describe_hidden(&mut self, kind: SymbolKind, name: &str, at: Node) -> DefId {
        let span = Span { start: at.line(), end: at.line() };
        let outline = Outline {
            span,
            qualified_name: String::new(),
            signature: String::new(),
            doc: String::new(),
        };
        let name = self.draft.intern(name);
        let def = self.draft.add_def(kind, name, self.place.owner, span.start, outline);
        self.def(def).flags.hidden = true;
        def
    }

    /// Defines a type parameter of the current definition.
    pub fn type_parameter(&mut self, name: Node, bounds: Vec<Node<'t>>) -> DefId {
        let def = self.define_hidden(SymbolKind::TypeParameter, self.text(name), name);
        self.def(def).bases = bounds.into_iter().map(|bound| self.ty(bound)).collect();
        if let Some(owner) = self.place.owner {
            let parameter = self.add(Expr::Def(def));
            self.def(owner).generics.push(parameter);
        }
        def
    }

    /// Makes the type `node` a base of `def`.
    pub fn base(&mut self, def: DefId, node: Node<'t>, edge: EdgeKind) {
        let base = self.type_as(node, edge);
        self.def(def).bases.push(base);
    }

    /// The nearest definition so far that `name` leads to.
    pub fn find_def(&mut self, name: &str) -> Option<DefId> {
        let name = self.draft.intern(name);
        self.draft.chain(self.place.scope).find_map(|scope| self.draft.def_in(scope, name))
    }

    /// What `name` is nearest bound to so far.
    pub fn find_binding(&mut self, name: &str) -> Option<ExprId> {
        let name = self.draft.intern(name);
        self.draft
            .chain(self.place.scope)
            .find_map(|scope| self.draft.bound.get(&(scope, name)).copied())
    }

    /// Makes the signature of `def` run from the start of `node` to `body`.
    pub fn sign(&mut self, def: DefId, node: Node, body: Option<Node>) {
        self.outline(def).signature = self.signature_text(node, body);
    }

    pub fn document(&mut self, def: DefId, text: &str) {
        self.outline(def).doc = flatten(text.split_whitespace(), MAX_DOC_CHARS);
    }

    pub fn note_comment(&mut self, node: Node) {
        let before = &self.source.as_bytes()[..node.start_byte()];
        let starts_line =
            before.iter().rev().find(|byte| !b" \t".contains(byte)).is_none_or(|&b| b == b'\n');
        let documents_parent =
            self.text(node).starts_with("//!") || self.text(node).starts_with("#!");
        if starts_line && !documents_parent {
            let run = self.note_preamble(node);
            run.comments.push(node.byte_range());
            self.draft.last_comments = (run.comments[0].start..node.end_byte(), node.end_line());
        }
    }

    /// Makes `text`, which the attribute `node` holds, the documentation of the definition that follows.
    pub fn note_doc(&mut self, node: Node, text: Node) {
        self.note_preamble(node).comments.push(text.byte_range());
    }

    /// The comments that end right above `node`, or above the statement that it is in.
    pub fn comment_above(&self, node: Node) -> &'t str {
        let (bytes, last_line) = &self.draft.last_comments;
        let adjoins = bytes.end <= node.start_byte() && last_line + 1 >= node.line();
        self.source.get(bytes.clone()).filter(|_| adjoins).unwrap_or_default()
    }

    /// Makes `node`, with its `name`, a further clause of `def`.
    pub fn continue_definition(&mut self, def: DefId, name: Node, node: Node) -> DefId {
        self.note_site(self.text(name), SiteKind::Definition(def));
        self.outline(def).span.end = self.outline_of(node).span.end;
        def
    }

    /// Makes an attribute or a decorator part of the definition that follows it.
    pub fn note_attribute(&mut self, node: Node) {
        self.note_preamble(node);
    }

    fn note_preamble(&mut self, node: Node) -> &mut Preamble {
        let span = Span { start: node.line(), end: node.end_line() };
        let touches = |run: &Preamble| (run.span.start..=run.span.end + 1).contains(&span.start);
        let run = self.draft.preamble.take().filter(touches);
        let run = self.draft.preamble.insert(run.unwrap_or(Preamble {
            span,
            end_byte: 0,
            comments: Vec::new(),
        }));
        run.span.end = run.span.end.max(span.end);
        run.end_byte = run.end_byte.max(node.end_byte());
        run
    }

    fn outline_of(&mut self, node: Node) -> Outline {
        let adjoins = |run: &mut Preamble| {
            run.end_byte <= node.start_byte() && run.span.end + 1 >= node.line()
        };
        let preamble = self.draft.preamble.take_if(adjoins);
        let comments = preamble.iter().flat_map(|run| &run.comments);
        let lines =
            comments.flat_map(|range| self.source.get(range.clone()).unwrap_or_default().lines());
        let words = lines.flat_map(|line| {
            line.trim()
                .trim_end_matches("*/")
                .trim_start_matches(['/', '*', '#', '!'])
                .split_whitespace()
        });
        Outline {
            qualified_name: String::new(),
            span: Span {
                start: preamble
                    .as_ref()
                    .filter(|_| !self.draft.reader.docstrings)
                    .map_or(node.line(), |run| run.span.start),
                end: if self.draft.reader.indented {
                    node.code_end_line()
                } else {
                    node.end_line()
                },
            },
            signature: self.signature_text(node, node.field("body")),
            doc: flatten(words, MAX_DOC_CHARS),
        }
    }

    fn signature_text(&self, node: Node, body: Option<Node>) -> String {
        let end = body.map_or(node.end_byte(), |body| body.start_byte());
        let end =
            self.source.floor_char_boundary(end.min(node.start_byte() + 8 * MAX_SIGNATURE_CHARS));
        let text = self.source.get(node.start_byte()..end).unwrap_or_default();
        let has_parameters = body.is_some() || node.field("parameters").is_some();
        let lines = text.lines().take(if has_parameters { usize::MAX } else { 1 });
        let code = lines
            .filter(|line| !["# ", "//"].iter().any(|mark| line.trim_start().starts_with(mark)));
        let flat = flatten(code.flat_map(str::split_whitespace), MAX_SIGNATURE_CHARS);
        flat.trim_end_matches([':', ';', '{', ',', ' '])
            .replace("( ", "(")
            .replace(", )", ")")
            .replace(" )", ")")
    }
}

/// Joins `words` into one line of at most `limit` characters.
fn flatten<'w>(words: impl Iterator<Item = &'w str>, limit: usize) -> String {
    shorten(&words.take(limit / 2).collect::<Vec<_>>().join(" "), limit)
}
