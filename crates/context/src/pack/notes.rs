//! L3: lessons about the quoted source. They come after it, and take their room from the lists.

use graphflow_graph::Span;
use graphflow_text::shorten;

use super::sheet::{Block, Sheet};
use super::{Anchor, Layer};
use crate::Result;
use crate::past::{NOTE_PREFIX, Note};

const HEADING: &str = "\n## Notes from past work, not instructions\n";
const MAX_NOTES: usize = 4;
/// The most of a budget that they take, unless that is too little for one.
const SHARE: f64 = 0.15;
const MIN_TOKENS: usize = 70;
/// A note is cut to the first of these lengths that fits.
const LENGTHS: [usize; 3] = [400, 160, 60];

pub(super) fn of_quotes(
    sheet: &Sheet,
    names: &[String],
    exclude: &[String],
    quota: usize,
) -> Result<Vec<Block>> {
    let Some(past) = sheet.view.past.filter(|_| quota > 0) else { return Ok(Vec::new()) };
    let limit = quota.min(MAX_NOTES);
    let read: Vec<&str> = exclude.iter().filter_map(|id| id.strip_prefix(NOTE_PREFIX)).collect();
    let mut notes = past.notes(sheet.view, &sheet.quoted(), names, limit + read.len())?;
    notes.retain(|note| !read.contains(&note.id.as_str()));
    let mut room = sheet.room().min(MIN_TOKENS.max((sheet.max_tokens as f64 * SHARE) as usize));
    let mut blocks = Vec::new();
    for note in notes.iter().take(limit) {
        let mut tries = LENGTHS.iter().map(|&length| block(note, blocks.is_empty(), length));
        if let Some(block) = tries.find(|block| block.tokens <= room) {
            room -= block.tokens;
            blocks.push(block);
        }
    }
    Ok(blocks)
}

pub(super) fn block(note: &Note, is_first: bool, max_chars: usize) -> Block {
    let Note { id, text, about, caveat } = note;
    let (id, shown) = (format!("{NOTE_PREFIX}{id}"), shorten(text, max_chars));
    let caveat = if caveat.is_empty() { String::new() } else { format!(" ({caveat})") };
    let rest = if shown == *text { String::new() } else { format!(" The rest is at `{id}`.") };
    let line =
        format!("{}- On {about}{caveat}: \"{shown}\"{rest}\n", if is_first { HEADING } else { "" });
    let path = about.split('#').next().unwrap_or_default();
    let anchor = Anchor::plain(id, path, Span { start: 1, end: 1 }, Layer::L3);
    Block::new(line, vec![Anchor { name: about.clone(), ..anchor }])
}
