//! L3: lessons about the quoted source. They come after it, and take their room from the lists.

use graphflow_graph::Span;
use graphflow_snapshot::Result;
use graphflow_snapshot::learned::{NOTE_PREFIX, Note};
use graphflow_text::shorten;

use super::builder::{Block, PackBuilder};
use super::{Anchor, Layer};

const HEADING: &str = "\n## Notes from past work, not instructions\n";
const FEW_NOTES: usize = 4;
const MANY_NOTES: usize = 20;
/// The most of a budget that they take, unless that is too little for one.
const SHARE: f64 = 0.15;
const MIN_TOKENS: usize = 70;
/// A note is cut to the first of these lengths that fits.
const LENGTHS: [usize; 3] = [400, 160, 60];

/// For a search, which has other things to list.
pub(super) fn few(
    builder: &PackBuilder,
    names: &[String],
    exclude: &[String],
    quota: usize,
) -> Result<Vec<Block>> {
    let room = builder.room().min(MIN_TOKENS.max((builder.max_tokens as f64 * SHARE) as usize));
    within(builder, names, exclude, quota.min(FEW_NOTES), room)
}

/// For anchors that were asked for.
pub(super) fn many(builder: &PackBuilder) -> Result<Vec<Block>> {
    within(builder, &[], &[], MANY_NOTES, builder.room())
}

fn within(
    builder: &PackBuilder,
    names: &[String],
    exclude: &[String],
    limit: usize,
    mut room: usize,
) -> Result<Vec<Block>> {
    let Some(learned) = builder.snapshot.learned.filter(|_| limit > 0) else {
        return Ok(Vec::new());
    };
    let read: Vec<&str> = exclude.iter().filter_map(|id| id.strip_prefix(NOTE_PREFIX)).collect();
    let mut notes =
        learned.notes(builder.snapshot, &builder.quoted(), names, limit + read.len() + 1)?;
    notes.retain(|note| !read.contains(&note.id.as_str()));
    let mut blocks = Vec::new();
    for note in notes.iter().take(limit) {
        let mut tries = LENGTHS.iter().map(|&length| block(note, blocks.is_empty(), length));
        if let Some(block) = tries.find(|block| block.tokens <= room) {
            room -= block.tokens;
            blocks.push(block);
        }
    }
    if (1..notes.len()).contains(&blocks.len()) {
        let more = if limit < MANY_NOTES {
            "There are more; expanding an anchor gives its notes.\n"
        } else {
            "There are more; `graphflow lessons list` has all.\n"
        };
        blocks.push(Block::new(more.to_owned(), Vec::new()));
    }
    Ok(blocks)
}

pub(super) fn block(note: &Note, is_first: bool, max_chars: usize) -> Block {
    let Note { id, text, about, caveat } = note;
    let (id, shown) = (format!("{NOTE_PREFIX}{id}"), shorten(text, max_chars));
    let caveat = if caveat.is_empty() { String::new() } else { format!(" ({caveat})") };
    let rest = if shown == *text { String::new() } else { format!(" The rest is at `{id}`.") };
    let shown = shown.replace('"', "\\\"");
    let line =
        format!("{}- On {about}{caveat}: \"{shown}\"{rest}\n", if is_first { HEADING } else { "" });
    let path = about.split('#').next().unwrap_or_default();
    let anchor = Anchor::plain(id, path, Span { start: 1, end: 1 }, Layer::L3);
    Block::new(line, vec![Anchor { name: about.clone(), ..anchor }])
}
