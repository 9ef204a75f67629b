//! The parts of the SCIP format that GraphFlow reads and writes. Internal to GraphFlow: no stable API.

use std::ops::Range;

pub use prost::DecodeError;
use prost::Message;

/// Bits of [`Occurrence::roles`].
pub const DEFINITION: i32 = 1;
pub const IMPORT: i32 = 2;
/// Values of [`Document::position_encoding`]. Any other counts UTF-16 units.
pub const UTF8: i32 = 1;
const UTF32: i32 = 3;

#[derive(Message)]
pub struct Index {
    #[prost(message, optional, tag = "1")]
    pub metadata: Option<Metadata>,
    #[prost(message, repeated, tag = "2")]
    pub documents: Vec<Document>,
}

#[derive(Message)]
pub struct Metadata {
    #[prost(message, optional, tag = "2")]
    pub tool: Option<Tool>,
    /// A `file:` URI.
    #[prost(string, tag = "3")]
    pub project_root: String,
    #[prost(int32, tag = "4")]
    pub text_encoding: i32,
}

#[derive(Message)]
pub struct Tool {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub version: String,
}

#[derive(Message)]
pub struct Document {
    #[prost(string, tag = "1")]
    pub relative_path: String,
    #[prost(message, repeated, tag = "2")]
    pub occurrences: Vec<Occurrence>,
    #[prost(message, repeated, tag = "3")]
    pub symbols: Vec<SymbolInformation>,
    #[prost(string, tag = "4")]
    pub language: String,
    /// Usually left out.
    #[prost(string, tag = "5")]
    pub text: String,
    #[prost(int32, tag = "6")]
    pub position_encoding: i32,
}

#[derive(Message)]
pub struct Occurrence {
    /// A line and two columns, or a line and a column twice. All count from 0.
    #[prost(int32, repeated, tag = "1")]
    pub range: Vec<i32>,
    #[prost(string, tag = "2")]
    pub symbol: String,
    #[prost(int32, tag = "3")]
    pub roles: i32,
    #[prost(int32, repeated, tag = "7")]
    pub enclosing_range: Vec<i32>,
    /// Newer indexers write this instead of `range`.
    #[prost(message, optional, tag = "8")]
    pub line_range: Option<LineRange>,
}

#[derive(Message)]
pub struct LineRange {
    #[prost(int32, tag = "1")]
    line: i32,
    #[prost(int32, tag = "2")]
    start: i32,
    #[prost(int32, tag = "3")]
    end: i32,
}

#[derive(Message)]
pub struct SymbolInformation {
    #[prost(string, tag = "1")]
    pub symbol: String,
    #[prost(string, repeated, tag = "3")]
    pub documentation: Vec<String>,
    #[prost(message, repeated, tag = "4")]
    pub relationships: Vec<Relationship>,
    #[prost(string, tag = "6")]
    pub display_name: String,
}

#[derive(Message)]
pub struct Relationship {
    #[prost(string, tag = "1")]
    pub symbol: String,
    #[prost(bool, tag = "2")]
    pub is_reference: bool,
    #[prost(bool, tag = "3")]
    pub is_implementation: bool,
}

impl Index {
    pub fn from_bytes(bytes: &[u8]) -> Result<Index, DecodeError> {
        Index::decode(bytes)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode_to_vec()
    }
}

impl Occurrence {
    /// Its line and columns, unless it is empty or spans lines.
    pub fn place(&self) -> Option<(usize, Range<usize>)> {
        let (line, start, end) = match (&self.line_range, &self.range[..]) {
            (Some(LineRange { line, start, end }), _) | (_, [line, start, end]) => {
                (line, start, end)
            }
            (_, [line, start, last_line, end]) if line == last_line => (line, start, end),
            _ => return None,
        };
        let [line, start, end] = [line, start, end].map(|&number| usize::try_from(number).ok());
        Some((line?, start?..end?)).filter(|(_, columns)| !columns.is_empty())
    }
}

impl Document {
    /// The bytes of `line` that `columns` cover. `None` if the line is too short.
    pub fn bytes(&self, line: &str, columns: Range<usize>) -> Option<Range<usize>> {
        if self.position_encoding == UTF8 || line.is_ascii() {
            return line.get(columns.clone()).map(|_| columns);
        }
        let width = |c: char| if self.position_encoding == UTF32 { 1 } else { c.len_utf16() };
        let byte_at = |column: usize| {
            let mut starts = line
                .char_indices()
                .chain([(line.len(), ' ')])
                .scan(0, |units, (at, c)| Some((std::mem::replace(units, *units + width(c)), at)));
            starts.find(|&(units, _)| units == column).map(|(_, at)| at)
        };
        Some(byte_at(columns.start)?..byte_at(columns.end)?)
    }
}

/// A name as a part of a symbol.
pub fn escaped(name: &str) -> String {
    let is_simple =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_+-$".contains(c));
    if is_simple { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
}

#[test]
fn columns_count_the_documents_units() {
    let bytes = |position_encoding, columns| {
        Document { position_encoding, ..Document::default() }.bytes("é😀 ab", columns)
    };
    assert_eq!(
        [bytes(UTF8, 7..9), bytes(0, 4..6), bytes(UTF32, 3..5)],
        [Some(7..9), Some(7..9), Some(7..9)]
    );
    assert_eq!([bytes(UTF8, 1..3), bytes(0, 4..7)], [None, None]);
}
