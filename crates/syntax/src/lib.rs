//! One file's text to facts. It knows no other file. Internal to GraphFlow: no stable API.

mod binding_index;
pub mod document;
mod extract;
pub mod facts;
mod keys;
mod languages;
mod manifest;
mod markdown;
mod parsers;
pub mod program;
mod secrets;

use graphflow_graph::{Language, Symbol, SymbolKey};

pub use facts::Facts;
pub use languages::notebook::notebook_text;
pub use manifest::{Dependency, Manifest, Patterns, TsConfig, Unit};
pub use parsers::{OPTIONAL_GRAMMARS, Parser};

/// What was read from one file. Broken source still yields whatever parsed.
#[derive(Debug, Default)]
pub struct Parsed {
    /// In source order, owners first.
    pub symbols: Vec<Symbol>,
    pub facts: Facts,
    pub mentions: Vec<Mention>,
    pub problem: Option<Problem>,
    /// Byte ranges, in order. Nothing else here holds their text.
    pub secrets: Vec<std::ops::Range<usize>>,
    /// Only from [`parse_for_editing`], and only if a grammar read the file.
    pub document: Option<document::Document>,
}

impl Parsed {
    /// For a file that no grammar has read.
    pub fn plain(path: &str, text: &str, problem: Option<Problem>) -> Parsed {
        let facts = Facts { language: Language::of_file(path, text), ..Facts::default() };
        Parsed { facts, problem, secrets: secrets::without_tree(path, text), ..Parsed::default() }
    }
}

/// A name that a document writes in backticks, with `.` between its parts.
#[derive(Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Mention {
    pub section: SymbolKey,
    pub line: u32,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("syntax error at line {0}")]
    Syntax(u32),
    #[error("nested more than {} scopes deep at line {}", extract::MAX_SCOPE_DEPTH, .0)]
    TooDeep(u32),
    #[error("more than {} definitions", keys::MAX_DEFINITIONS)]
    TooManyDefinitions,
    #[error("too slow to parse; indexed as plain text")]
    TooSlow,
    #[error("GraphFlow failed to read it; indexed as plain text")]
    Internal,
    #[error("not a valid manifest: {0}")]
    Manifest(String),
}

/// Reads `text`, the content of the file at the root-relative `path`.
pub fn parse(path: &str, text: &str) -> Parsed {
    read(Input { path, text, language: Language::of_file(path, text), is_detailed: false })
}

/// As [`parse`], with the document. Its facts have the same symbols, and more uses.
pub fn parse_for_editing(path: &str, text: &str) -> Parsed {
    read(Input { path, text, language: Language::of_file(path, text), is_detailed: true })
}

#[derive(Clone, Copy)]
struct Input<'i> {
    path: &'i str,
    text: &'i str,
    language: Language,
    is_detailed: bool,
}

fn read(input @ Input { path, text, language, .. }: Input) -> Parsed {
    let mut parsed = match Parser::of(path, language) {
        // Grammars take a NUL for the end of the text.
        Some(parser) if text.contains('\0') => {
            (parser.read)(Input { text: &text.replace('\0', " "), ..input })
        }
        Some(parser) => (parser.read)(input),
        None => Parsed::plain(path, text, None),
    };
    parsed.facts.language = language;
    if !parsed.secrets.is_empty() {
        parsed.symbols.iter_mut().for_each(secrets::show_placeholders);
    }
    match Manifest::parse(path, text) {
        Some(Ok(manifest)) => parsed.facts.manifest = Some(manifest),
        Some(Err(cause)) => {
            let cause = graphflow_secrets::mask(&cause, graphflow_secrets::Syntax::Prose);
            parsed.problem = Some(Problem::Manifest(cause.into_owned()));
        }
        None => {}
    }
    parsed
}
