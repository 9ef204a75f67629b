//! Functions and lambdas: their parameters, and what they return.

use tree_sitter::Node;

use super::{Bind, DONE, Extractor, Pattern};
use crate::facts::{DefId, Expr, ExprId};

/// A function's parameters while they are being read.
#[derive(Default)]
pub(crate) struct Signature {
    pub params: Vec<ExprId>,
    required: u8,
    pub variadic: bool,
    pub rest: ExprId,
}

impl<'t> Extractor<'t> {
    /// Moves inside the function `def`, or inside a lambda.
    pub fn open_function(&mut self, def: Option<DefId>) -> Signature {
        self.place.function = Some(self.open_block());
        self.place.owner = def.or(self.place.owner);
        (self.place.returns, self.place.is_exports) = (None, false);
        Signature::default()
    }

    /// Adds a parameter, typed by `ty`, by what the lambda's taker passes, or by its `default`.
    pub fn parameter(
        &mut self,
        signature: &mut Signature,
        pattern: Option<Node<'t>>,
        ty: Option<Node<'t>>,
        default: Option<Node<'t>>,
    ) {
        let mut value = self.declared(ty, default);
        if ty.is_none() && self.expected() != ExprId::UNKNOWN {
            value = self.passed_parameter(signature.params.len());
        }
        let bind = if ty.is_some() { Bind::Annotated } else { Bind::Local };
        self.pattern(pattern, Pattern::new(value, bind, 0));
        signature.push(if ty.is_some() { value } else { ExprId::UNKNOWN }, default.is_some());
    }

    /// Lets an argument name the parameter that was added last.
    pub fn label_parameter(&mut self, signature: &mut Signature, label: Option<Node>) {
        if let (Some(last), Some(label)) = (signature.params.last_mut(), label) {
            let label = self.draft.intern(self.text(label));
            *last = self.add(Expr::Labelled { label, value: *last });
        }
    }

    /// An argument, with the name of its parameter if it gives one.
    pub fn argument(&mut self, label: Option<Node>, value: Option<Node<'t>>) -> Option<Expr> {
        let Some(label) = label else { return self.forward(value) };
        let label = self.draft.intern(self.text(label));
        Some(Expr::Labelled { label, value: self.expecting(value, self.expected()) })
    }

    /// What the taker of the current lambda passes at `index`.
    pub fn passed_parameter(&mut self, index: usize) -> ExprId {
        self.add(Expr::Parameter { function: self.expected(), index: index.min(255) as u8 })
    }

    /// Adds a parameter that gathers the remaining arguments, of type `item`, in a `collection`.
    pub fn rest_parameter(
        &mut self,
        signature: &mut Signature,
        pattern: Option<Node<'t>>,
        item: Option<Node<'t>>,
        collection: &str,
    ) {
        let item = self.ty(item);
        let ty = self.builtin(collection, &[item]);
        let ty = self.add(ty);
        let value = self.add(Expr::Instance(ty));
        self.pattern(pattern, Pattern::new(value, Bind::Annotated, 0));
        (signature.variadic, signature.rest) = (true, value);
    }

    /// Reads `body`. With no declared `returns`, the function gives what its body returns.
    pub fn close_function(
        &mut self,
        signature: Signature,
        returns: ExprId,
        body: Option<Node<'t>>,
    ) -> Expr {
        let mut returns = returns;
        if let Some(body) = body {
            self.place.in_type = false;
            let wanted = Expr::Call { callee: self.expected(), args: [].into() };
            let result = match returns {
                ExprId::UNKNOWN
                    if self.draft.reader.infers_from_context
                        && self.expected() != ExprId::UNKNOWN =>
                {
                    self.add(wanted)
                }
                ExprId::UNKNOWN => self.hint(wanted),
                declared => declared,
            };
            let awaited = self.awaited(result).unwrap_or_default();
            // Where a type can be left out, as in `return new()`, the index needs it too.
            let is_needed = self.draft.reader.infers_from_context && result != ExprId::UNKNOWN;
            self.place.expected_result =
                if is_needed { self.add(awaited) } else { self.hint(awaited) };
            if returns == ExprId::UNKNOWN {
                returns = self.add(Expr::Union([].into()));
                self.place.returns = Some(returns);
                // A body that is an expression is the result. A block has no value.
                let result = self.expecting(body, self.place.expected_result);
                self.draft.add_alternative(returns, result);
            } else {
                self.expecting(body, returns);
            }
        }
        let Signature { params, required, variadic, rest } = signature;
        Expr::Function { params: params.into(), rest, returns, required, variadic }
    }

    /// Makes `function` the signature of `def`. Of merged overloads, the first one's is kept, with the
    /// further parameters of the others.
    pub fn set_signature(&mut self, def: DefId, function: Expr) -> Option<Expr> {
        if self.def(def).value == ExprId::UNKNOWN {
            self.def(def).value = self.add(function);
        } else if let (first, Expr::Function { params: later, .. }) =
            (self.def(def).value, &function)
            && let Expr::Function { params, .. } = &mut self.draft.facts.exprs[first.index()]
        {
            *params = params.iter().chain(later.iter().skip(params.len())).copied().collect();
        }
        Some(Expr::Def(def))
    }

    /// `return value`
    pub fn give_back(&mut self, value: Option<Node<'t>>) -> Option<Expr> {
        let result = self.expecting(value, self.place.expected_result);
        if let (Some(returns), Some(_)) = (self.place.returns, value) {
            self.draft.add_alternative(returns, result);
        }
        DONE
    }
}

impl Signature {
    pub fn last(&self) -> ExprId {
        self.params.last().copied().unwrap_or_default()
    }

    pub fn push(&mut self, value: ExprId, optional: bool) {
        self.params.push(value);
        self.required = self.required.saturating_add(u8::from(!optional));
    }
}
