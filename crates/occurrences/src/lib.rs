//! Accounts for every place that spells a name: it is proven to be the symbol, proven to be
//! something else, or a leftover with its reason. Internal to GraphFlow: no stable API.

mod arity;
mod codebase;
mod family;
mod implicit;
mod leftover;
mod linked;
mod prose;
mod sense;
mod skipped;
mod source;
mod spelling;
mod subject;
mod survey;
mod verdict;

use std::ops::Range;

use graphflow_graph::{EdgeKind, FileId, NodeId};

pub use arity::{Arity, Call};
pub use codebase::{Codebase, Revision};
pub use implicit::{edges_from, edges_to};
pub use leftover::{Leftover, Rank, Reason, Unread, rank_by_line, sum_up};
pub use prose::is_history;
pub use source::Source;
pub use subject::Subject;

/// What to look for.
#[derive(Debug, Clone, Default)]
pub struct Query {
    pub name: String,
    pub seeds: Vec<Seed>,
    /// For a symbol that is gone, and so has no seed.
    pub subject: Option<Subject>,
    /// Whether `api.total` means `total` where `api` is `{ total }`.
    pub follows_keys: bool,
    /// Whether a name in a string or a template counts as proven where a framework's rule has resolved it.
    pub takes_links: bool,
    /// Whether only lines matter, and large amounts of text need not be parsed again.
    pub is_quick: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Seed {
    Symbol(NodeId),
    /// Whatever the name means on this line.
    Line(FileId, u32),
    /// The local variables of the name on this line.
    Variable(FileId, u32),
    /// Whatever it means at this offset.
    Offset(FileId, usize),
    /// The parameter of this function.
    Parameter(NodeId),
    /// The member that this type has from a base outside the project.
    Inherited(NodeId),
}

#[derive(Debug)]
pub struct Survey {
    pub subject: Subject,
    /// The definitions that must keep one name. Some are no symbols, as an object's key is none.
    pub family: Vec<NodeId>,
    /// In the order of paths and offsets.
    pub proven: Vec<Occurrence>,
    /// Those that are proven to be something else.
    pub others: Vec<(FileId, usize)>,
    /// One for each occurrence.
    pub leftovers: Vec<Leftover>,
    pub unread: Vec<Unread>,
    /// For a field of a stored model, as `table users`.
    pub table: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Occurrence {
    pub file: FileId,
    pub line: u32,
    /// Of the name without its marks.
    pub bytes: Range<usize>,
    pub form: Form,
    /// The members of the family that it means.
    pub targets: Vec<NodeId>,
    /// Its position among the uses of its file's facts, if it is one.
    pub used: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Definition,
    Use(EdgeKind),
    /// The key of `{ size }`, which starts at this offset.
    ShorthandKey(usize),
    /// The variable of `{ size }`.
    ShorthandValue(usize),
    /// `size` in a template, for `getSize`.
    Property,
}
