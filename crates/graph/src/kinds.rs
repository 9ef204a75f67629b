use serde::{Deserialize, Serialize};
use strum::{Display, FromRepr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Display, FromRepr, Serialize, Deserialize)]
#[strum(serialize_all = "camelCase")]
#[repr(u8)]
pub enum SymbolKind {
    Function,
    Method,
    /// A method that is read like a field.
    Property,
    Class,
    Struct,
    Interface,
    Trait,
    Enum,
    Variant,
    TypeAlias,
    Module,
    /// A Ruby module, which classes take their methods from.
    #[strum(serialize = "module")]
    Mixin,
    Macro,
    Field,
    Variable,
    Constant,
    /// A heading of a document, with the text under it.
    Section,
    /// Never listed as a symbol.
    TypeParameter,
    /// A block that adds members to a type defined elsewhere. Never listed as a symbol.
    Extension,
    /// A table or a view of a database.
    Table,
    /// A block of Terraform that stands for something deployed or looked up.
    Resource,
    /// A notebook's cell of code.
    Cell,
}

impl SymbolKind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Property | Self::Macro)
    }

    pub fn is_type(self) -> bool {
        matches!(
            self,
            Self::Class | Self::Struct | Self::Interface | Self::Trait | Self::Enum | Self::Mixin
        )
    }

    pub fn is_data(self) -> bool {
        matches!(self, Self::Field | Self::Variable | Self::Constant | Self::Variant)
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    FromRepr,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
#[repr(u8)]
pub enum EdgeKind {
    /// Stored as each node's parent.
    Contains,
    /// To the imported file, and to the symbol if the import names one.
    Imports,
    Calls,
    References,
    Inherits,
    Implements,
    /// From a method to the one that it replaces in a base class or an interface.
    Overrides,
    /// From a document section to a name in backticks.
    Mentions,
}

/// What a file is for. Questions are usually about source, so the others rank lower.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, FromRepr, Serialize,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
#[repr(u8)]
pub enum Role {
    Source,
    Test,
    Example,
    Docs,
    /// Config, data, templates, type declarations and other text.
    Other,
    /// Third-party or generated code.
    Vendored,
}
