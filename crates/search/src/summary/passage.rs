//! What a model is shown of a symbol, a file or a folder.
//!
//! Stored summaries are found by a hash of this text. A change to it makes users pay for them again.

use graphflow_graph::{RelPath, Role, SymbolKey};
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::{FileRow, StoredSymbol};
use graphflow_text::{ProseReader, content_hash, shorten};

use super::Subject;

const SHOWN_CHARS: usize = 1_600;
const MAX_LINE_CHARS: usize = 200;
/// Of one comment or docstring, so that it leaves room for code.
const PROSE_LINES: usize = 6;
const NAMES_PER_FILE: usize = 4;
const METHODS_PER_TYPE: usize = 12;

pub struct Passage {
    pub key: i64,
    /// A symbol's name, a file's stem, or nothing for a folder.
    pub name: String,
    /// A symbol's, or nothing.
    pub qualified_name: String,
    pub text: String,
}

impl Passage {
    pub fn of(snapshot: &Snapshot, subject: Subject) -> Result<Passage> {
        let (name, qualified_name, whole) = match subject {
            Subject::Symbol(symbol) => {
                (&*symbol.name, &*symbol.qualified_name, of_symbol(snapshot, symbol)?)
            }
            Subject::File(file) => {
                (last_part(file.without_extension()), "", of_file(snapshot, file)?)
            }
            Subject::Folder(folder) => ("", "", of_folder(snapshot, folder)?),
        };
        let text = shorten(whole.trim_end(), SHOWN_CHARS);
        Ok(Passage {
            key: content_hash(text.as_bytes()),
            name: name.to_owned(),
            qualified_name: qualified_name.to_owned(),
            text,
        })
    }
}

fn last_part(path: &str) -> &str {
    RelPath::new(path).name()
}

/// A type is shown with its methods' first lines, so that an edit inside one is paid for once.
fn of_symbol(snapshot: &Snapshot, symbol: &StoredSymbol) -> Result<String> {
    let (lines, symbols) = (snapshot.lines(symbol.file)?, snapshot.symbols(symbol.file)?);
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
    let (mut reader, mut prose_in_a_row) = (ProseReader::default(), 0);
    for line in own.into_iter().filter(|line| !line.trim().is_empty()) {
        prose_in_a_row = if reader.is_prose(line) { prose_in_a_row + 1 } else { 0 };
        if prose_in_a_row > PROSE_LINES {
            continue;
        }
        text += &shorten(line.strip_prefix(indent).unwrap_or(line).trim_end(), MAX_LINE_CHARS);
        text.push('\n');
    }
    for method in methods.iter().filter(|method| !symbol.span.contains(method.line)) {
        text += &format!("{}\n", shorten(&method.signature, MAX_LINE_CHARS));
    }
    Ok(text)
}

fn top_level(snapshot: &Snapshot, file: &FileRow) -> Result<Vec<StoredSymbol>> {
    let mut found = Vec::new();
    for symbol in
        snapshot.symbols(file.id)?.iter().filter(|symbol| symbol.parent == SymbolKey::FILE)
    {
        found.extend((snapshot.role_of(symbol)? != Role::Test).then(|| symbol.clone()));
    }
    found.sort_by_key(|symbol| symbol.kind.is_data());
    Ok(found)
}

fn of_file(snapshot: &Snapshot, file: &FileRow) -> Result<String> {
    let (mut text, mut reader) =
        (format!("file {}:\n", last_part(&file.path)), ProseReader::default());
    let lines = snapshot.lines(file.id)?;
    let header = lines.iter().take_while(|line| reader.is_prose(line) || line.trim().is_empty());
    for line in header.filter(|line| !line.trim().is_empty()).take(PROSE_LINES) {
        text += &format!("{}\n", shorten(line.trim(), MAX_LINE_CHARS));
    }
    let all = snapshot.symbols(file.id)?;
    for symbol in top_level(snapshot, file)? {
        let said = if symbol.kind.is_data() { &symbol.name } else { &symbol.signature };
        let methods = all.iter().filter(|one| {
            symbol.kind.is_type() && one.parent == symbol.key && one.kind.is_callable()
        });
        let methods: String =
            methods.take(METHODS_PER_TYPE).map(|one| format!(" {}", one.name)).collect();
        text += &format!("{}{methods}\n", shorten(said, MAX_LINE_CHARS));
    }
    Ok(text)
}

fn of_folder(snapshot: &Snapshot, folder: &str) -> Result<String> {
    let mut text = format!("folder {}:\n", last_part(folder));
    let files = snapshot.catalog.under(folder).iter();
    for file in files.filter(|file| file.folder() == folder && file.role == Role::Source) {
        if text.len() > SHOWN_CHARS {
            break;
        }
        let symbols = top_level(snapshot, file)?;
        let names: Vec<&str> = symbols.iter().take(NAMES_PER_FILE).map(|one| &*one.name).collect();
        text += &format!("{}: {}\n", last_part(&file.path), names.join(", "));
    }
    Ok(text)
}
