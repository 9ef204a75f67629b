//! One reader for each family of languages. `docs/adding-a-language.md` explains how to write one.

pub(crate) mod bash;
pub(crate) mod c;
pub(crate) mod component;
pub(crate) mod csharp;
#[cfg(feature = "dart")]
pub(crate) mod dart;
mod doc_types;
#[cfg(feature = "elixir")]
pub(crate) mod elixir;
pub(crate) mod go;
pub(crate) mod java;
pub(crate) mod kotlin;
#[cfg(feature = "lua")]
pub(crate) mod lua;
mod markup;
pub(crate) mod notebook;
pub(crate) mod php;
mod preprocessor;
pub(crate) mod python;
pub(crate) mod ruby;
pub(crate) mod rust;
#[cfg(feature = "scala")]
pub(crate) mod scala;
pub(crate) mod script;
pub(crate) mod sql;
pub(crate) mod swift;
#[cfg(feature = "terraform")]
pub(crate) mod terraform;
#[cfg(feature = "zig")]
pub(crate) mod zig;

/// What every reader needs.
mod kit {
    pub(super) use graphflow_graph::{EdgeKind, RelPath, SymbolKind};
    pub(super) use tree_sitter::Node;

    pub(super) use crate::extract::{Bind, DONE, Extractor, NodeExt, Pattern, Reader, Signature};
    pub(super) use crate::facts::{DefId, Expr, ExprId, ScopeId};

    /// The text of a string literal, without its quotes.
    pub(super) fn unquote(literal: &str) -> &str {
        literal.trim_matches(['"', '\'', '`'])
    }
}
