//! The second call: what is behind anchors, whole and in order.

use std::collections::BTreeSet;

use graphflow_graph::{FileId, Span};
use graphflow_store::FileRow;

use super::excerpt::render;
use super::sheet::{Block, Sheet};
use super::{Anchor, Layer, Pack, notes};
use crate::anchor::{self, Anchored};
use crate::past::NOTE_PREFIX;
use crate::{Error, Result, View, count_tokens};

/// Kept free for the line that says how to go on.
const NEXT_TOKENS: usize = 16;

pub fn expand(view: &View, ids: &[String], max_tokens: usize) -> Result<Pack> {
    source(view, ids, max_tokens)?.finish()
}

/// Also takes the ids of lessons, and adds those about the source if there is room.
pub fn expand_with_notes(view: &View, ids: &[String], max_tokens: usize) -> Result<Pack> {
    let (asked, code): (Vec<String>, Vec<String>) =
        ids.iter().cloned().partition(|id| id.starts_with(NOTE_PREFIX));
    let mut sheet = source(view, &code, max_tokens)?;
    for (at, id) in asked.iter().enumerate() {
        let note =
            view.past.map(|past| past.note(view, &id[NOTE_PREFIX.len()..])).transpose()?.flatten();
        let note = note.ok_or_else(|| Error::UnknownAnchor(graphflow_text::shorten(id, 200)))?;
        if !sheet.add(notes::block(&note, at == 0, usize::MAX)) {
            sheet.note("\nA lesson does not fit; raise `maxTokens`.\n");
        }
    }
    if asked.is_empty() {
        notes::many(&sheet)?.into_iter().for_each(|note| _ = sheet.add(note));
    }
    sheet.finish()
}

fn source<'s>(view: &'s View, ids: &[String], max_tokens: usize) -> Result<Sheet<'s>> {
    let all = ids.iter().map(|id| anchor::resolve(view, id)).collect::<Result<Vec<_>>>()?;
    let mut sheet = Sheet::new(view, max_tokens);
    for (at, anchored) in all.into_iter().enumerate() {
        let reserved = NEXT_TOKENS + count_tokens(&ids[at]);
        let rest = match anchored {
            Anchored::Folder(files) => list(&mut sheet, files, reserved),
            Anchored::Lines(file, span) => quote(
                &mut sheet,
                file.id,
                Anchor::plain(anchor::of_lines(&file.path, span), &file.path, span, Layer::L1),
                reserved,
            )?,
            Anchored::Symbol(symbol) => {
                let anchor = sheet.anchor(&symbol, Layer::L1)?;
                quote(&mut sheet, symbol.file, anchor, reserved)?
            }
        };
        if let Some(rest) = rest {
            let others = match ids.len() - at - 1 {
                0 => String::new(),
                count => format!(" and the last {count} asked for"),
            };
            sheet.add(Block {
                is_cut: true,
                ..Block::new(format!("\n{rest}{others}.\n"), Vec::new())
            });
            break;
        }
    }
    Ok(sheet)
}

/// Quotes from the start. Returns how to get the rest, if it did not all fit.
fn quote(
    sheet: &mut Sheet,
    file: FileId,
    anchor: Anchor,
    reserved: usize,
) -> Result<Option<String>> {
    let (row, text) = (sheet.view.file(file)?, sheet.view.lines(file)?);
    let (start, end) = (anchor.start_line, anchor.end_line);
    let unseen: Vec<u32> = (start..=end).filter(|&line| !sheet.has_seen(file, line)).collect();
    let block = |count: usize| {
        render(
            row,
            &text,
            anchor.clone(),
            &unseen[..count].iter().copied().collect::<BTreeSet<_>>(),
        )
    };
    // No line is under a token, which bounds the work by the budget.
    let counts: Vec<usize> = (1..=unseen.len().min(4 * sheet.room())).collect();
    let room = sheet.room().saturating_sub(reserved);
    let count = counts.partition_point(|&count| block(count).tokens <= room);
    if count > 0 {
        sheet.add(block(count));
    }
    Ok(unseen.get(count).map(|&next| match count {
        0 if sheet.is_empty() => {
            format!("Line {next} does not fit; raise `maxTokens`")
        }
        _ => {
            format!("Next, ask for `{}`", anchor::of_lines(&anchor.path, Span { start: next, end }))
        }
    }))
}

fn list(sheet: &mut Sheet, files: &[FileRow], reserved: usize) -> Option<String> {
    for (at, file) in files.iter().enumerate() {
        let anchor = Anchor::file(file);
        let block = Block::new(format!("{} ({} lines)\n", file.path, file.lines), vec![anchor]);
        if block.tokens + reserved > sheet.room() || !sheet.add(block) {
            return Some(format!("For {} more files, ask for a subfolder", files.len() - at));
        }
    }
    None
}
