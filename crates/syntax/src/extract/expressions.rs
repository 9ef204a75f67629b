//! The expressions and types that all languages share.

use graphflow_graph::EdgeKind;
use tree_sitter::Node;

use super::{Extractor, NodeExt, Request};
use crate::facts::{Expr, ExprId, Use};

/// More alternatives than this add time and no certainty.
pub(super) const MAX_ALTERNATIVES: usize = 8;

impl<'t> Extractor<'t> {
    pub fn add(&mut self, expr: Expr) -> ExprId {
        self.draft.add(expr)
    }

    pub fn value(&mut self, node: impl Into<Option<Node<'t>>>) -> ExprId {
        self.expecting(node, ExprId::UNKNOWN)
    }

    /// A value that must fit the declared `expected`.
    pub fn expecting(&mut self, node: impl Into<Option<Node<'t>>>, expected: ExprId) -> ExprId {
        self.request(node.into(), Request { expected, ..Request::PLAIN })
    }

    /// What the parent expects of the current node.
    pub fn expected(&self) -> ExprId {
        self.request.expected
    }

    /// Sets what is expected of a function that the reader goes on to read itself.
    pub fn expect(&mut self, expected: ExprId) {
        self.request.expected = expected;
    }

    pub fn values(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> Box<[ExprId]> {
        nodes.into_iter().map(|node| self.value(node)).collect()
    }

    /// Whichever of `nodes` turns out to be the value.
    pub fn union(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> Option<Expr> {
        let expected = self.expected();
        let mut values: Vec<_> =
            nodes.into_iter().map(|node| self.expecting(node, expected)).collect();
        values.truncate(MAX_ALTERNATIVES);
        Some(Expr::Union(values.into()))
    }

    pub fn ty(&mut self, node: impl Into<Option<Node<'t>>>) -> ExprId {
        self.type_as(node, EdgeKind::References)
    }

    pub fn type_as(&mut self, node: impl Into<Option<Node<'t>>>, edge: EdgeKind) -> ExprId {
        let outer = std::mem::replace(&mut self.place.in_type, true);
        let id = self.request(node.into(), Request { edge, ..Request::PLAIN });
        self.place.in_type = outer;
        id
    }

    pub fn types(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) -> Box<[ExprId]> {
        nodes.into_iter().map(|node| self.ty(node)).collect()
    }

    /// A value of the type `node`.
    pub fn instance(&mut self, node: impl Into<Option<Node<'t>>>) -> ExprId {
        match self.ty(node) {
            ExprId::UNKNOWN => ExprId::UNKNOWN,
            ty => self.add(Expr::Instance(ty)),
        }
    }

    /// A value of the declared type if there is one, otherwise the value itself.
    pub fn declared(&mut self, ty: Option<Node<'t>>, value: Option<Node<'t>>) -> ExprId {
        let declared = self.instance(ty);
        let value = self.expecting(value, declared);
        if ty.is_some() { declared } else { value }
    }

    /// `value as ty`
    pub fn cast(&mut self, value: Option<Node<'t>>, ty: Option<Node<'t>>) -> Option<Expr> {
        let ty = self.ty(ty);
        let expected = self.hint(Expr::Instance(ty));
        if expected == ExprId::UNKNOWN {
            self.visit(value)
        } else {
            _ = self.expecting(value, expected)
        }
        Some(Expr::Instance(ty))
    }

    /// The standard type `name`, applied to `args`.
    pub fn builtin(&mut self, name: &str, args: &[ExprId]) -> Expr {
        let builtin = Expr::Builtin(self.draft.intern(name));
        if args.is_empty() {
            builtin
        } else {
            Expr::Index { of: self.add(builtin), args: args.into() }
        }
    }

    /// A value of the standard type `name`, which holds values like `items`.
    pub fn literal(&mut self, name: &str, items: &[ExprId]) -> Option<Expr> {
        if self.request.slot.is_none() {
            return super::DONE;
        }
        let args: Vec<_> = items.iter().map(|&item| self.add(Expr::TypeOf(item))).collect();
        let ty = self.builtin(name, &args);
        Some(Expr::Instance(self.add(ty)))
    }

    /// A standard collection written as `node`, typed by its first element.
    pub fn collection(&mut self, name: &str, node: Node<'t>) -> Option<Expr> {
        let mut items = node.parts().into_iter();
        let expected = self.hint(Expr::Item(self.expected()));
        let first = self.expecting(items.next(), expected);
        items.for_each(|item| self.queue(item, Request { expected, ..Request::PLAIN }));
        self.literal(name, &[first])
    }

    pub fn record(&mut self, expr: ExprId, kind: EdgeKind, at: Node) {
        self.record_at(expr, kind, at.line(), at.byte_range());
    }

    /// For a use inside a node that the grammar left as text.
    pub fn record_at(
        &mut self,
        expr: ExprId,
        kind: EdgeKind,
        line: u32,
        bytes: std::ops::Range<usize>,
    ) {
        let (super::Place { owner, in_type, .. }, is_detailed) = (self.place, self.is_detailed());
        self.draft.facts.uses.push(Use {
            expr,
            kind,
            line,
            owner,
            in_type,
            call: ExprId::UNKNOWN,
            bytes: if is_detailed { [bytes.start as u32, bytes.end as u32] } else { [0; 2] },
        });
    }

    /// Makes the current node, which is `expr` and is written at `at`, a use.
    pub fn used(&mut self, expr: Expr, at: Node) -> Option<Expr> {
        let slot = *self.request.slot.get_or_insert_with(|| self.draft.add(Expr::Unknown));
        self.record(slot, self.request.edge, at);
        if matches!(expr, Expr::Name { .. }) && !self.place.in_type {
            self.draft.locals.reads.push((slot, at.start_byte() as u32));
        }
        Some(expr)
    }

    /// Like [`Self::used`], for a name that carries its own type arguments.
    pub fn used_with_arguments(
        &mut self,
        expr: Expr,
        at: Node,
        args: Vec<Node<'t>>,
    ) -> Option<Expr> {
        if args.is_empty() {
            return self.used(expr, at);
        }
        let of = self.add(expr);
        self.record(of, self.request.edge, at);
        Some(Expr::Index { of, args: self.types(args) })
    }

    pub fn name(&mut self, node: Node) -> Option<Expr> {
        self.name_as(self.text(node), node)
    }

    pub fn name_as(&mut self, name: &str, at: Node) -> Option<Expr> {
        let expr = self.lookup(name);
        self.used(expr, at)
    }

    /// `name` as seen from here, with no edge and regardless of locals.
    pub fn lookup(&mut self, name: &str) -> Expr {
        Expr::Name { name: self.draft.intern(name), scope: self.place.scope }
    }

    /// `of.name`
    pub fn member(&mut self, of: Option<Node<'t>>, name: Option<Node>) -> Option<Expr> {
        let name = name?;
        let expr = Expr::Member { of: self.value(of), name: self.draft.intern(self.text(name)) };
        self.used(expr, name)
    }

    /// `of::name`
    pub fn path(&mut self, of: Option<Node<'t>>, name: Option<Node>) -> Option<Expr> {
        let name = name?;
        let expr = Expr::Path { of: self.ty(of), name: self.draft.intern(self.text(name)) };
        self.used(expr, name)
    }

    /// `of.name`, with no edge.
    pub fn member_of(&mut self, of: ExprId, name: &str) -> ExprId {
        let member = Expr::Member { of, name: self.draft.intern(name) };
        let member = self.add(member);
        self.note_member(name, member);
        member
    }

    /// `of.name()`, with no edge: a call that the language makes implicitly.
    pub fn call_on(&mut self, of: ExprId, name: &str) -> ExprId {
        let callee = self.member_of(of, name);
        self.add(Expr::Call { callee, args: [].into() })
    }

    pub fn callee(&mut self, node: impl Into<Option<Node<'t>>>) -> ExprId {
        self.callee_expecting(node.into(), ExprId::UNKNOWN)
    }

    /// A callee whose result must fit `expected`.
    pub fn callee_expecting(&mut self, node: Option<Node<'t>>, expected: ExprId) -> ExprId {
        self.request(node, Request { edge: EdgeKind::Calls, expected, ..Request::PLAIN })
    }

    pub fn call(&mut self, callee: Option<Node<'t>>, args: Vec<Node<'t>>) -> Option<Expr> {
        let callee = self.callee(callee?);
        self.call_with(callee, args)
    }

    pub fn call_with(&mut self, callee: ExprId, args: Vec<Node<'t>>) -> Option<Expr> {
        let overloads = self.draft.reader.overloads;
        let call = if overloads { self.add(Expr::Unknown) } else { ExprId::UNKNOWN };
        let args = args.into_iter().zip((0..u8::MAX).chain(std::iter::repeat(u8::MAX))).map(
            |(arg, index)| {
                self.note_label(callee, arg);
                let expected = self.add(Expr::Argument { callee, call, index });
                self.expecting(arg, expected)
            },
        );
        let whole = Expr::Call { callee, args: args.collect() };
        if !overloads {
            return Some(whole);
        }
        self.draft.facts.exprs[call.index()] = whole;
        self.draft.calls.push(call);
        Some(Expr::Value(call))
    }

    /// A call of arguments that are read already.
    pub fn add_call(&mut self, callee: ExprId, args: Box<[ExprId]>) -> ExprId {
        let call = self.add(Expr::Call { callee, args });
        self.draft.calls.push(call);
        call
    }

    /// `of<args>`. A call or a base that is written this way is one of `of`.
    pub fn generic(&mut self, of: Option<Node<'t>>, args: Vec<Node<'t>>) -> Option<Expr> {
        let of = self.request(Some(of?), Request { edge: self.request.edge, ..Request::PLAIN });
        Some(Expr::Index { of, args: self.types(args) })
    }

    /// `of[args]`
    pub fn index(&mut self, of: Option<Node<'t>>, args: Vec<Node<'t>>) -> Option<Expr> {
        match args[..] {
            [position] if self.text(position).parse::<u8>().is_ok() => {
                let name = self.draft.intern(self.text(position));
                Some(Expr::Member { of: self.value(of), name })
            }
            _ => Some(Expr::Index { of: self.value(of), args: self.values(args) }),
        }
    }

    pub fn awaited(&mut self, of: ExprId) -> Option<Expr> {
        Some(Expr::Unwrap { of, name: self.draft.intern("__awaited") })
    }

    /// `await node`
    pub fn await_value(&mut self, node: Option<Node<'t>>) -> Option<Expr> {
        let of = self.value(node);
        self.awaited(of)
    }

    /// What iterating over `node` yields.
    pub fn item(&mut self, node: Option<Node<'t>>) -> ExprId {
        let collection = self.value(node);
        self.add(Expr::Item(collection))
    }

    /// Enters a function that has a `this` of its own.
    pub fn set_this(&mut self, value: ExprId) {
        (self.place.class, self.place.this) = (None, value);
    }

    pub fn this(&mut self) -> Option<Expr> {
        if self.place.class.is_none() && self.place.this != ExprId::UNKNOWN {
            Some(Expr::Value(self.place.this))
        } else if self.place.is_static {
            self.this_type()
        } else {
            Some(self.place.class.map_or(Expr::Unknown, Expr::This))
        }
    }

    pub fn this_type(&mut self) -> Option<Expr> {
        let this = self.place.class.map_or(Expr::Unknown, Expr::This);
        Some(Expr::TypeOf(self.add(this)))
    }

    pub fn parent(&mut self) -> Option<Expr> {
        Some(self.place.class.map_or(Expr::Unknown, Expr::Super))
    }
}
