//! Nodes, edges and their ids. Internal to GraphFlow: no stable API.

mod ids;
mod kinds;
mod language;
mod pagerank;
mod path;

use serde::{Deserialize, Serialize};

pub use ids::{FileId, NodeId, SymbolKey};
pub use kinds::{EdgeKind, Role, SymbolKind};
pub use language::{Conventions, ExportRule, Family, Language, TestLayout, is_code};
pub use pagerank::personalized_pagerank;
pub use path::RelPath;

/// The methods that run when their class is called, where they do not bear its name.
pub const CONSTRUCTORS: [&str; 6] =
    ["__init__", "__new__", "constructor", "initialize", "__construct", "init"];

/// The file in which a C or C++ build lists its commands. Only its include paths are indexed.
pub const COMPILE_COMMANDS: &str = "compile_commands.json";

/// A definition or a document section within one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub key: SymbolKey,
    /// The symbol that contains this one, or [`SymbolKey::FILE`].
    pub parent: SymbolKey,
    pub kind: SymbolKind,
    pub name: String,
    /// The name with its owners: `Cart.total`, `Cart::total`.
    pub qualified_name: String,
    /// Takes in decorators, attributes and doc comments.
    pub span: Span,
    /// The line that holds the name.
    pub line: u32,
    pub signature: String,
    pub doc: String,
}

/// A range of lines, 1-based and inclusive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn contains(self, line: u32) -> bool {
        (self.start..=self.end).contains(&line)
    }

    pub fn covers(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn line_count(self) -> u32 {
        self.end - self.start + 1
    }
}

/// An asserted relation: scopes, imports or types prove it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub source: NodeId,
    pub target: NodeId,
    pub kind: EdgeKind,
    /// Not always the source's file: `impl Trait for Type` can stand anywhere.
    pub written_in: FileId,
    /// 0 for a relation that no line spells out.
    pub line: u32,
    /// The target's name as it is written on that line.
    pub name: String,
    /// Whether it goes to this very method and to no override, as a `super` call does.
    pub is_direct: bool,
    /// Only for an edge that a framework makes. The index keeps none of those.
    pub origin: Option<Box<Origin>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// The name of the rule that made the edge.
    pub rule: String,
    /// What it goes through, such as a route.
    pub note: String,
    pub is_possible: bool,
}

/// A use of a name whose target is not known. Joined to namesakes, it makes possible edges.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpenUse {
    pub source: NodeId,
    pub kind: EdgeKind,
    pub line: u32,
    pub name: String,
}

/// A use whose target a compiler has given.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ProvenUse {
    pub line: u32,
    pub name: String,
    /// These two stand in where the file's own facts have no such use.
    pub kind: EdgeKind,
    pub owner: SymbolKey,
    /// By its file's path. `None` if it is outside the project.
    pub target: Option<(String, SymbolKey)>,
}

/// What became of one file's calls and imports.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    /// Calls with an asserted edge.
    pub asserted_calls: u32,
    /// Calls known to go to the standard library or a dependency.
    pub external_calls: u32,
    /// Calls whose target is not known.
    pub unknown_calls: u32,
    /// Imports that name a place in the project where no file is.
    pub unresolved_imports: u32,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.asserted_calls += other.asserted_calls;
        self.external_calls += other.external_calls;
        self.unknown_calls += other.unknown_calls;
        self.unresolved_imports += other.unresolved_imports;
    }
}
