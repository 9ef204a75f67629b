//! Constructs that several languages write in nearly the same way.

use graphflow_graph::{EdgeKind, SymbolKind};
use tree_sitter::Node;

use super::{Bind, DONE, Extractor, Pattern, Signature};
use crate::facts::{DefId, Expr, ExprId};

impl<'t> Extractor<'t> {
    /// `Type name = value`, in the current block.
    pub fn declare_local(
        &mut self,
        name: Option<Node<'t>>,
        ty: Option<Node<'t>>,
        value: Option<Node<'t>>,
    ) -> Option<Expr> {
        let from = value.or(name).map_or(0, |last| last.end_byte());
        let (value, bind) =
            (self.declared(ty, value), if ty.is_some() { Bind::Annotated } else { Bind::Local });
        self.pattern(name, Pattern::new(value, bind, from))
    }

    /// `for (Type name : collection) body`
    pub fn for_each(
        &mut self,
        name: Option<Node<'t>>,
        ty: Option<Node<'t>>,
        collection: Option<Node<'t>>,
        body: Option<Node<'t>>,
    ) -> Option<Expr> {
        let item = self.item(collection);
        let value = if ty.is_some() { self.instance(ty) } else { item };
        self.open_block();
        self.pattern(name, Pattern::new(value, Bind::Local, 0));
        self.visit(body);
        DONE
    }

    /// The callee of `receiver.name(…)`, or of `name(…)`, which no local can hide.
    pub fn method(&mut self, receiver: Option<Node<'t>>, name: Node) -> ExprId {
        let callee = match receiver {
            Some(_) => {
                Expr::Member { of: self.value(receiver), name: self.draft.intern(self.text(name)) }
            }
            None => self.lookup(self.text(name)),
        };
        let callee = self.add(callee);
        self.record(callee, EdgeKind::Calls, name);
        callee
    }

    /// Whether what follows `statement` is never reached through it.
    pub fn leaves(&self, statement: Option<Node>) -> bool {
        let first_word =
            statement.and_then(|node| self.text(node).split(|c: char| !c.is_alphabetic()).next());
        matches!(first_word, Some("return" | "throw" | "continue" | "break"))
    }

    /// The standard type `name`, applied to the types `args`.
    pub fn applied<const N: usize>(
        &mut self,
        name: &str,
        args: [Option<Node<'t>>; N],
    ) -> Option<Expr> {
        let args = args.map(|arg| self.ty(arg));
        Some(self.builtin(name, &args))
    }

    /// `(params) -> returns`, as a type.
    pub fn function_type(
        &mut self,
        params: Vec<Node<'t>>,
        returns: Option<Node<'t>>,
    ) -> Option<Expr> {
        let mut signature = Signature::default();
        params.into_iter().for_each(|param| signature.push(self.instance(param), false));
        let returns = self.instance(returns);
        Some(self.close_function(signature, returns, None))
    }

    /// `a.b.C<args>`, given as its names.
    pub fn qualified_type(
        &mut self,
        mut names: Vec<Node<'t>>,
        args: Vec<Node<'t>>,
    ) -> Option<Expr> {
        let last = names.pop()?;
        let ty = match names.split_first() {
            None => self.lookup(self.text(last)),
            Some((&first, rest)) => {
                let first = self.ty(first);
                let of = rest.iter().fold(first, |of, &name| self.path_of(of, self.text(name)));
                Expr::Path { of, name: self.draft.intern(self.text(last)) }
            }
        };
        self.used_with_arguments(ty, last, args)
    }

    /// `of::name`, with no edge.
    pub fn path_of(&mut self, of: ExprId, name: &str) -> ExprId {
        let path = Expr::Path { of, name: self.draft.intern(name) };
        let path = self.add(path);
        self.note_segment(name, path);
        path
    }

    /// `a.b.C`, from the top of all packages.
    pub fn dotted(&mut self, path: &str) -> ExprId {
        let top = Expr::Package(self.draft.intern(""));
        let top = self.add(top);
        path.split('.')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .fold(top, |of, name| self.path_of(of, name))
    }

    /// `import a.b.C`, `import a.b.C as alias` or `import a.b.*`
    pub fn import_dotted(
        &mut self,
        path: &str,
        alias: Option<Node>,
        is_glob: bool,
        at: Node,
    ) -> Option<Expr> {
        let target = self.dotted(path);
        self.import(target, at);
        match alias {
            _ if is_glob => self.glob(target),
            Some(alias) => self.alias(self.text(alias), target),
            None => self.alias(path.rsplit('.').next()?.trim(), target),
        }
        DONE
    }

    /// Moves into a class that has no name. Its methods are symbols of the function around it.
    pub fn anonymous_class(&mut self, at: Node) -> DefId {
        self.open_block();
        let def = self.define_hidden(SymbolKind::Class, "(class)", at);
        self.enter(def);
        def
    }
}
