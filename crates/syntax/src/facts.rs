//! What one file says, in a form that is the same for every language.
//!
//! Locals are already followed: a use of one points at the expression that gave it its value.
//! Everything else is left as names, for the resolver to look up across files.

use std::ops::Index;

use graphflow_graph::{EdgeKind, Language, SymbolKey, SymbolKind};
use serde::{Deserialize, Serialize};

use crate::Manifest;
use crate::binding_index::BindingIndex;

/// The member that gives a standard container's element type.
pub const ITEM: &str = "__item";
/// The member that gives what a smart pointer points to.
pub const POINTEE: &str = "__pointee";
/// The member of a type guard's result that gives the type which it proves.
pub const GUARDS: &str = "__guards";
/// The member that gives the signature of a callable object.
pub const CALL: &str = "__call__";
/// The binding under which a file lists its includes, or the imports that it gives no name.
pub const INCLUDES: &str = "#include";
/// The binding for the name that a Go package declares, where that is not its folder's.
pub const PACKAGE_NAME: &str = "#package";

/// A Python module binds this before each name in its `__all__`, and alone if it has one.
pub const LISTED: &str = "__all__ ";
/// The binding under which a C# file lists its `global using` directives.
pub const GLOBAL_USINGS: &str = "global using";

/// The member of a type that other types can turn into, or that can turn into others.
pub const CONVERTS: &str = "__converts";
/// Starts the name of a method that is not spelled out, such as an operator. If no class of the
/// project has it, there is no call.
pub const IMPLIED: char = ' ';
/// The standard type of the null literal.
pub const NULL: &str = "null";
/// The member that stands for a type whose name is left out, as in C#'s `new()`.
pub const NEW: &str = "new";
/// The index of the parameter that a Kotlin lambda has as `this`.
pub const RECEIVER: u8 = u8::MAX;
/// A module with more glob imports than this also binds each by [`glob_binding`].
pub const MANY_GLOBS: usize = 16;

/// The binding for the glob imports of modules called `module_name`.
pub fn glob_binding(module_name: &str) -> String {
    format!("*{module_name}")
}

/// The binding of a C# name with type parameters, whose number is a part of it.
pub fn with_arity(name: &str, arity: usize) -> String {
    if arity == 0 { name.to_owned() } else { format!("{name}`{arity}") }
}

/// The binding under which a file lists its extensions of the types called `name`.
pub fn extension_binding(name: &str) -> String {
    format!("+{name}")
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub language: Language,
    pub names: Vec<Box<str>>,
    pub defs: Vec<Def>,
    /// Parents come before their children. Empty for a file that is not code.
    pub scopes: Vec<Scope>,
    /// Sorted by scope, then by name, then in source order.
    pub bindings: Vec<Binding>,
    pub exprs: Vec<Expr>,
    /// In source order.
    pub uses: Vec<Use>,
    /// The scope that importers see.
    pub exports: ScopeId,
    pub manifest: Option<Manifest>,
    #[serde(skip)]
    pub binding_index: BindingIndex,
}

impl Facts {
    pub fn bindings_of(&self, scope: ScopeId, name: &str) -> &[Binding] {
        self.binding_index.find(self, scope, name)
    }

    pub fn bindings_in(&self, scope: ScopeId) -> &[Binding] {
        let rest = &self.bindings[self.bindings.partition_point(|b| b.scope < scope)..];
        &rest[..rest.partition_point(|b| b.scope == scope)]
    }

    /// The key of the innermost symbol at or around `def`.
    pub fn symbol_key(&self, def: Option<DefId>) -> SymbolKey {
        std::iter::successors(def, |&def| self[def].parent)
            .find(|&def| !self[def].flags.hidden)
            .map_or(SymbolKey::FILE, |def| self[def].key)
    }

    pub fn def_ids(&self) -> impl Iterator<Item = DefId> + use<> {
        (0..self.defs.len()).map(DefId::new)
    }

    pub fn scope_ids(&self) -> impl Iterator<Item = ScopeId> + use<> {
        (0..self.scopes.len()).map(ScopeId::new)
    }
}

macro_rules! id {
    ($id:ident indexes $field:ident: $item:ty) => {
        #[derive(
            Debug,
            Clone,
            Copy,
            Default,
            PartialEq,
            Eq,
            PartialOrd,
            Ord,
            Hash,
            Serialize,
            Deserialize,
        )]
        pub struct $id(u32);

        impl $id {
            pub(crate) fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Facts {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }
    };
}

id!(NameId indexes names: str);
id!(DefId indexes defs: Def);
id!(ScopeId indexes scopes: Scope);
id!(ExprId indexes exprs: Expr);

impl ScopeId {
    pub const FILE: ScopeId = ScopeId(0);
}

impl ExprId {
    pub const UNKNOWN: ExprId = ExprId(0);
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Def {
    pub name: NameId,
    pub kind: SymbolKind,
    pub key: SymbolKey,
    pub line: u32,
    pub parent: Option<DefId>,
    /// Holds its members.
    pub body: Option<ScopeId>,
    /// A function's signature, a variable's value, an alias's type or an extension's target.
    pub value: ExprId,
    /// Base classes, interfaces, traits, or the bounds of a type parameter.
    pub bases: Vec<ExprId>,
    /// Its type parameters.
    pub generics: Vec<ExprId>,
    pub flags: Flags,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags {
    /// Not a symbol: it exists only for resolving.
    pub hidden: bool,
    /// Belongs to the type rather than to its instances. Of a type: it is a Scala object.
    pub is_static: bool,
    /// Not shared with the rest of its package.
    pub file_local: bool,
    /// A prototype, whose definition is elsewhere.
    pub declaration: bool,
    /// A field known only from being assigned, which a base class may really own.
    pub implied: bool,
    /// A type that other files can add parts to.
    pub is_partial: bool,
    /// A function that can be called on its first argument.
    pub takes_receiver: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// The type whose members, inherited ones too, need no receiver here.
    pub implicit_this: Option<DefId>,
    /// The dotted name of a namespace that this scope shares with other files.
    pub package: Option<NameId>,
    /// Modules and types all of whose members are in scope.
    pub globs: Vec<ExprId>,
}

/// A name for a definition, or for whatever an import leads to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub scope: ScopeId,
    pub name: NameId,
    pub target: ExprId,
}

/// A place that becomes an edge if `expr` resolves.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub expr: ExprId,
    pub kind: EdgeKind,
    pub line: u32,
    pub owner: Option<DefId>,
    pub in_type: bool,
    /// The whole call, in languages where its arguments choose among overloads.
    pub call: ExprId,
    /// Where it starts and ends. The index does not keep this.
    #[serde(skip)]
    pub bytes: [u32; 2],
}

/// As much of an expression or a type as it takes to find what it names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    #[default]
    Unknown,
    /// A value with no members of interest, such as null or a number.
    Plain,
    Name {
        name: NameId,
        scope: ScopeId,
    },
    /// A standard type, whatever the scope says.
    Builtin(NameId),
    Def(DefId),
    /// An import specifier, as written.
    Module(NameId),
    /// A dotted namespace, from the top.
    Package(NameId),
    /// An object literal, a structural type or an inline module.
    Scope(ScopeId),
    /// `of.name`
    Member {
        of: ExprId,
        name: NameId,
    },
    /// `of::name`, where `of` is a type or a module.
    Path {
        of: ExprId,
        name: NameId,
    },
    Call {
        callee: ExprId,
        args: Box<[ExprId]>,
    },
    /// `of[args]` or `of<args>`
    Index {
        of: ExprId,
        args: Box<[ExprId]>,
    },
    /// A value of the given type.
    Instance(ExprId),
    /// A pointer to the value, which has its members but not its operators.
    Pointer(ExprId),
    /// The type of the given value.
    TypeOf(ExprId),
    /// The value of an expression, without the definition that it names.
    Value(ExprId),
    /// `params` and `returns` are values. A variadic function takes any number past `required`,
    /// and gathers them in `rest`. For a Kotlin function type, `rest` is its receiver.
    Function {
        params: Box<[ExprId]>,
        rest: ExprId,
        returns: ExprId,
        required: u8,
        variadic: bool,
    },
    Tuple(Box<[ExprId]>),
    Union(Box<[ExprId]>),
    /// The first if it resolves, otherwise the second.
    Either(ExprId, ExprId),
    This(DefId),
    Super(DefId),
    /// What `callee` expects as its argument at `index`. Only overloads need the whole `call`.
    Argument {
        callee: ExprId,
        call: ExprId,
        index: u8,
    },
    /// What a function value is given as its parameter at `index`.
    Parameter {
        function: ExprId,
        index: u8,
    },
    /// What iterating over the value yields.
    Item(ExprId),
    /// The value in a standard wrapper's member `name`, or `of` itself if it is no such wrapper.
    Unwrap {
        of: ExprId,
        name: NameId,
    },
    /// An argument or a parameter, where labels are part of a function's name. `_` is none.
    Labelled {
        label: NameId,
        value: ExprId,
    },
    /// The `field` of `value`, matched against the struct or variant `pattern`.
    Destructure {
        value: ExprId,
        pattern: ExprId,
        field: NameId,
    },
}

/// An id that an expression holds.
pub enum Part<'e> {
    Expr(&'e mut ExprId),
    Name(&'e mut NameId),
    Scope(&'e mut ScopeId),
    Def(&'e mut DefId),
}

impl Expr {
    /// The last name, as it is written.
    pub fn name(&self) -> Option<NameId> {
        match *self {
            Expr::Name { name, .. } | Expr::Member { name, .. } | Expr::Path { name, .. } => {
                Some(name)
            }
            Expr::Module(name) | Expr::Package(name) => Some(name),
            _ => None,
        }
    }

    pub fn for_each_part(&mut self, mut visit: impl FnMut(Part)) {
        match self {
            Expr::Unknown | Expr::Plain => {}
            Expr::Name { name, scope } => {
                visit(Part::Name(name));
                visit(Part::Scope(scope));
            }
            Expr::Builtin(name) | Expr::Module(name) | Expr::Package(name) => {
                visit(Part::Name(name))
            }
            Expr::Def(def) | Expr::This(def) | Expr::Super(def) => visit(Part::Def(def)),
            Expr::Scope(scope) => visit(Part::Scope(scope)),
            Expr::Member { of, name }
            | Expr::Path { of, name }
            | Expr::Unwrap { of, name }
            | Expr::Labelled { value: of, label: name } => {
                visit(Part::Expr(of));
                visit(Part::Name(name));
            }
            Expr::Function { returns, params, rest, .. } => {
                [returns, rest].into_iter().chain(params).for_each(|id| visit(Part::Expr(id)));
            }
            Expr::Call { callee: one, args: many } | Expr::Index { of: one, args: many } => {
                visit(Part::Expr(one));
                many.iter_mut().for_each(|id| visit(Part::Expr(id)));
            }
            Expr::Tuple(many) | Expr::Union(many) => {
                many.iter_mut().for_each(|id| visit(Part::Expr(id)));
            }
            Expr::Instance(one)
            | Expr::Pointer(one)
            | Expr::TypeOf(one)
            | Expr::Value(one)
            | Expr::Item(one)
            | Expr::Parameter { function: one, .. } => visit(Part::Expr(one)),
            Expr::Either(first, second) | Expr::Argument { callee: first, call: second, .. } => {
                visit(Part::Expr(first));
                visit(Part::Expr(second));
            }
            Expr::Destructure { value, pattern, field } => {
                visit(Part::Expr(value));
                visit(Part::Expr(pattern));
                visit(Part::Name(field));
            }
        }
    }
}
