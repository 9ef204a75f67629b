//! What a model is shown of a symbol, a file or a folder.
//!
//! Stored summaries are found by a hash of this text. A change to it makes users pay for them again.

use graphflow_graph::{Role, SymbolKey};
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::{ProseReader, content_hash, shorten};

use super::Subject;
use crate::{Result, View};

const SHOWN_CHARS: usize = 1_600;
const MAX_LINE_CHARS: usize = 200;
const HEADER_LINES: usize = 12;
const NAMES_PER_FILE: usize = 4;

pub struct Passage {
    pub key: i64,
    /// A symbol's name, a file's stem, or nothing for a folder.
    pub name: String,
    /// A symbol's length, or 0.
    pub lines: u32,
    pub text: String,
}

impl Passage {
    pub fn of(view: &View, subject: Subject) -> Result<Passage> {
        let (name, lines, whole) = match subject {
            Subject::Symbol(symbol) => {
                (symbol.name.as_str(), symbol.span.line_count(), of_symbol(view, symbol)?)
            }
            Subject::File(file) => (last_part(file.without_extension()), 0, of_file(view, file)?),
            Subject::Folder(folder) => ("", 0, of_folder(view, folder)?),
        };
        Ok(Passage {
            key: content_hash(whole.as_bytes()),
            name: name.to_owned(),
            lines,
            text: shorten(&whole, SHOWN_CHARS),
        })
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A type is shown with its methods' first lines, so that an edit inside one is paid for once.
fn of_symbol(view: &View, symbol: &StoredSymbol) -> Result<String> {
    let (lines, symbols) = (view.lines(symbol.file)?, view.symbols(symbol.file)?);
    let is_method =
        |member: &&StoredSymbol| member.parent == symbol.key && member.kind.is_callable();
    let methods: Vec<_> =
        symbols.iter().filter(|_| symbol.kind.is_type()).filter(is_method).collect();
    let mut is_hidden = vec![false; symbol.span.line_count() as usize];
    for method in &methods {
        for line in (method.span.start..=method.span.end).filter(|&line| line != method.line) {
            if symbol.span.contains(line) {
                is_hidden[(line - symbol.span.start) as usize] = true;
            }
        }
    }
    let own = lines.iter().skip(symbol.span.start as usize - 1).zip(is_hidden);
    let own: Vec<&str> = own.filter(|(_, is_hidden)| !is_hidden).map(|(line, _)| &**line).collect();
    let indent = own.first().map_or("", |first| &first[..first.len() - first.trim_start().len()]);
    let mut text = format!("{} {}:\n", symbol.kind, symbol.qualified_name);
    for line in own.into_iter().filter(|line| !line.trim().is_empty()) {
        text += &shorten(line.strip_prefix(indent).unwrap_or(line).trim_end(), MAX_LINE_CHARS);
        text.push('\n');
    }
    for method in methods.iter().filter(|method| !symbol.span.contains(method.line)) {
        text += &format!("{}\n", shorten(&method.signature, MAX_LINE_CHARS));
    }
    Ok(text)
}

fn top_level(view: &View, file: &FileRow) -> Result<Vec<StoredSymbol>> {
    let mut found = Vec::new();
    for symbol in view.symbols(file.id)?.iter().filter(|symbol| symbol.parent == SymbolKey::FILE) {
        found.extend((view.role_of(symbol)? != Role::Test).then(|| symbol.clone()));
    }
    found.sort_by_key(|symbol| symbol.kind.is_data());
    Ok(found)
}

fn of_file(view: &View, file: &FileRow) -> Result<String> {
    let (mut text, mut reader) =
        (format!("file {}:\n", last_part(&file.path)), ProseReader::default());
    let lines = view.lines(file.id)?;
    let header = lines.iter().take_while(|line| reader.is_prose(line) || line.trim().is_empty());
    for line in header.filter(|line| !line.trim().is_empty()).take(HEADER_LINES) {
        text += &format!("{}\n", shorten(line.trim(), MAX_LINE_CHARS));
    }
    for symbol in top_level(view, file)? {
        let said = if symbol.kind.is_data() { &symbol.name } else { &symbol.signature };
        text += &format!("{}\n", shorten(said, MAX_LINE_CHARS));
    }
    Ok(text)
}

fn of_folder(view: &View, folder: &str) -> Result<String> {
    let mut text = format!("folder {}:\n", last_part(folder));
    let files = view.catalog.under(folder).iter();
    for file in files.filter(|file| file.folder() == folder && file.role == Role::Source) {
        if text.len() > SHOWN_CHARS {
            break;
        }
        let symbols = top_level(view, file)?;
        let names: Vec<&str> = symbols.iter().take(NAMES_PER_FILE).map(|one| &*one.name).collect();
        text += &format!("{}: {}\n", last_part(&file.path), names.join(", "));
    }
    Ok(text)
}
