//! Jupyter notebooks. The cells are read as Python where they stand in the JSON, so lines and
//! bytes are those of the file.

use std::ops::Range;

use graphflow_graph::{Language, Span, Symbol, SymbolKey, SymbolKind};
use graphflow_text::one_line;
use jsonc_parser::ast::{Object, StringLit, Value};

use super::python;
use crate::extract::{Grammar, extract};
use crate::facts::{Def, DefId, ExprId, Flags, NameId};
use crate::keys::Keys;
use crate::{Input, Parsed, Problem};

struct Cell {
    is_code: bool,
    /// The insides of the strings of its source.
    strings: Vec<Range<usize>>,
    first_line: String,
}

impl Cell {
    /// Those of the text that it stands for, as bytes of the notebook.
    fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        let (mut source, mut places) = (String::new(), Vec::new());
        for range in &self.strings {
            let mut chars = text[range.clone()].char_indices();
            while let Some((at, one)) = chars.next() {
                let escaped = (one == '\\').then(|| chars.next()).flatten();
                source.push(match escaped {
                    Some((_, 'n' | 'r')) => '\n',
                    Some((_, 't')) => '\t',
                    Some((_, other)) => other,
                    None => one,
                });
                places.resize(source.len(), range.start + at..range.start + chars.offset());
            }
        }
        // Magics and shell commands are no code, and take secrets without quotes.
        let mut found = crate::secrets::without_tree("cell.py", &source);
        if !self.is_code || without_magics(&source) != source {
            found.extend(crate::secrets::without_tree("cell.md", &source));
        }
        // A secret of several lines lies in several strings, and the JSON between them stays.
        found.into_iter().flat_map(|bytes| places[bytes].to_vec()).collect()
    }
}

/// The cells, and whether their code is Python. An error is the line at which the JSON breaks.
fn cells(text: &str) -> Result<(Vec<Cell>, bool), u32> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let root = parsed.map_err(|error| error.line_display() as u32)?.value;
    let root = root.as_ref().and_then(Value::as_object).ok_or(1u32)?;
    let string = |object: &Object, key| object.get_string(key).map(|own| own.value.to_lowercase());
    let kernel = root
        .get_object("metadata")
        .and_then(|metadata| string(metadata.get_object("kernelspec")?, "language"));
    let all = root
        .get_array("cells")
        .into_iter()
        .flat_map(|all| &all.elements)
        .filter_map(Value::as_object);
    let all = all.map(|cell| {
        let lines = cell
            .get_array("source")
            .into_iter()
            .flat_map(|all| &all.elements)
            .filter_map(Value::as_string_lit);
        let strings: Vec<&StringLit> = lines.chain(cell.get_string("source")).collect();
        let first_line =
            strings.iter().flat_map(|one| one.value.lines()).find(|line| !line.trim().is_empty());
        Cell {
            is_code: string(cell, "cell_type").as_deref() == Some("code"),
            first_line: first_line.unwrap_or_default().to_owned(),
            strings: strings.iter().map(|one| one.range.start + 1..one.range.end - 1).collect(),
        }
    });
    Ok((all.collect(), kernel.is_none_or(|language| language.starts_with("python"))))
}

/// `text` with spaces for all but the strings of `cells`, whose escapes are undone in place.
fn unescaped<'c>(text: &str, cells: impl Iterator<Item = &'c Cell>) -> String {
    let mut view = Vec::from_iter(text.bytes().map(|byte| if byte == b'\n' { byte } else { b' ' }));
    for range in cells.flat_map(|cell| cell.strings.clone()) {
        let (source, mut at, mut written) = (text.as_bytes(), range.start, range.start);
        // A form feed makes Python count the indentation from there.
        view[range.start - 1] =
            if text[..range.start - 1].trim_end_matches([' ', '\t']).ends_with('\n') {
                b'\x0c'
            } else {
                b'\n'
            };
        let mut is_in_string = false;
        while at < range.end {
            let quotes = source[at..range.end].chunks(2).take_while(|pair| pair == b"\\\"").count();
            if quotes > 0 {
                // The room that escapes leave goes outside the string, unless it would be an indent or follow a prefix.
                let before = view[..at].iter().rfind(|byte| !b" \t".contains(byte));
                let opens = !is_in_string
                    && !source[at - 1].is_ascii_alphanumeric()
                    && !before.is_some_and(u8::is_ascii_whitespace);
                view[at + if opens { quotes } else { 0 }..][..quotes].fill(b'"');
                is_in_string ^= quotes % 2 == 1;
                at += 2 * quotes;
                written = at;
                continue;
            }
            let escaped = (source[at] == b'\\').then(|| source[at + 1]);
            match escaped {
                Some(b'n') if at + 2 < range.end => view[at + 1] = b'\n',
                Some(sign @ (b'\\' | b'/')) => (view[written], written) = (sign, written + 1),
                Some(b't') => view[at] = b'\t',
                Some(b'u') => view[at..at + 2].copy_from_slice(b"__"),
                Some(_) => {}
                None => view[at] = source[at],
            }
            at += 1 + usize::from(escaped.is_some());
            written = if matches!(escaped, Some(b'\\' | b'/')) { written } else { at };
        }
    }
    String::from_utf8_lossy(&view).into_owned()
}

/// What a notebook says, without its outputs, for the text index.
pub fn notebook_text(text: &str) -> Option<String> {
    Some(unescaped(text, cells(text).ok()?.0.iter()))
}

/// IPython's `%magic` and `!command` lines are no Python.
fn without_magics(code: &str) -> String {
    let mut continues = false;
    let lines = code.split_inclusive('\n').map(|line| {
        let first = line.find(|c: char| !c.is_whitespace());
        let Some(at) = first.filter(|&at| continues || line[at..].starts_with(['%', '!'])) else {
            return line.to_owned();
        };
        continues = line.trim_end().ends_with('\\');
        let width = line[at..].chars().next().map_or(1, char::len_utf8);
        format!("{}{}{}", &line[..at], "#".repeat(width), &line[at + width..])
    });
    lines.collect()
}

pub(crate) fn read(input @ Input { path, text, .. }: Input) -> Parsed {
    let (cells, is_python) = match cells(text) {
        Ok(found) => found,
        Err(line) => return Parsed::plain(path, text, Some(Problem::Syntax(line))),
    };
    let mut secrets = graphflow_secrets::find(text, graphflow_secrets::Syntax::Config);
    let in_cells = merged(cells.iter().flat_map(|cell| cell.secrets(text)).collect());
    let has_other_code = |cell: &Cell| {
        cell.first_line
            .strip_prefix("%%")
            .is_some_and(|magic| !["time", "capture"].iter().any(|own| magic.starts_with(own)))
    };
    let code = without_magics(&unescaped(
        &crate::secrets::blank(text, &in_cells),
        cells.iter().filter(|cell| is_python && cell.is_code && !has_other_code(cell)),
    ));
    let grammar =
        Grammar { language: tree_sitter_python::LANGUAGE.into(), reader: &python::READER };
    let mut parsed = extract(&grammar, Input { text: &code, language: Language::Python, ..input });
    secrets.append(&mut parsed.secrets);
    secrets.extend(in_cells);
    parsed.symbols.iter_mut().for_each(crate::secrets::show_placeholders);
    parsed.secrets = merged(secrets);

    // One string can hold several lines of code.
    let breaks = code.match_indices('\n').map(|(at, _)| u32::from(text.as_bytes()[at] == b'\n'));
    let lines = Vec::from_iter([1, 0].into_iter().chain(breaks).scan(0, |line, step| {
        *line += step;
        Some(*line)
    }));
    let real = |line: &mut u32| *line = lines[(*line as usize).min(lines.len() - 1)];
    parsed
        .symbols
        .iter_mut()
        .flat_map(|symbol| [&mut symbol.line, &mut symbol.span.start, &mut symbol.span.end])
        .for_each(real);
    parsed
        .facts
        .defs
        .iter_mut()
        .map(|def| &mut def.line)
        .chain(parsed.facts.uses.iter_mut().map(|used| &mut used.line))
        .for_each(real);
    if let Some(Problem::Syntax(line)) = &mut parsed.problem {
        real(line);
    }
    add_cells(&mut parsed, text, &cells);
    parsed
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, kept| {
        let overlaps = later.start <= kept.end;
        kept.end = if overlaps { kept.end.max(later.end) } else { kept.end };
        overlaps
    });
    ranges
}

/// Makes each cell a symbol, which owns the uses outside its functions.
fn add_cells(parsed: &mut Parsed, text: &str, cells: &[Cell]) {
    let ends = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
    let line_of = |at: usize| ends.partition_point(|&end| end < at) as u32 + 1;
    let (mut keys, mut owners) =
        (Keys::beside(parsed.facts.defs.iter().map(|def| def.key)), Vec::new());
    for (number, cell) in (1..).zip(cells).take(crate::keys::MAX_DEFINITIONS / 2) {
        let Some((first, last)) = cell.strings.first().zip(cell.strings.last()) else { continue };
        let (name, span) = (
            format!("cell {number}"),
            Span { start: line_of(first.start), end: line_of(last.end) },
        );
        let (facts, kind) =
            (&mut parsed.facts, if cell.is_code { SymbolKind::Cell } else { SymbolKind::Section });
        let key = keys.next(&name, kind);
        owners.push((span, DefId::new(facts.defs.len())));
        let id = NameId::new(facts.names.len());
        facts.names.push(name.as_str().into());
        facts.defs.push(Def {
            name: id,
            kind,
            key,
            line: span.start,
            parent: None,
            body: None,
            value: ExprId::UNKNOWN,
            bases: Vec::new(),
            generics: Vec::new(),
            flags: Flags::default(),
        });
        let next_secret =
            parsed.secrets.get(parsed.secrets.partition_point(|secret| secret.end <= first.start));
        let signature = if next_secret.is_some_and(|secret| secret.start < last.end) {
            name.clone()
        } else {
            one_line(&cell.first_line, 120)
        };
        parsed.symbols.push(Symbol {
            key,
            parent: SymbolKey::FILE,
            kind,
            qualified_name: name.clone(),
            name,
            span,
            line: span.start,
            signature,
            doc: String::new(),
        });
    }
    for used in parsed.facts.uses.iter_mut().filter(|used| used.owner.is_none()) {
        used.owner = owners
            .get(owners.partition_point(|(span, _)| span.end < used.line))
            .map(|(_, cell)| *cell);
    }
    parsed.symbols.sort_by_key(|symbol| (symbol.span.start, std::cmp::Reverse(symbol.span.end)));
}
