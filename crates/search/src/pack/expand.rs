//! The second call: what is behind anchors, whole and in order.

use std::collections::BTreeSet;

use graphflow_graph::{FileId, Span};
use graphflow_snapshot::anchor::{self, Anchored};
use graphflow_snapshot::learned::NOTE_PREFIX;
use graphflow_snapshot::{Error, Result, Snapshot, count_tokens};
use graphflow_store::FileRow;

use super::builder::{Block, PackBuilder};
use super::excerpt::render;
use super::{Anchor, Layer, Pack, notes};

/// Kept free for the line that says how to go on.
const NEXT_TOKENS: usize = 16;

pub fn expand(snapshot: &Snapshot, ids: &[String], max_tokens: usize) -> Result<Pack> {
    source(snapshot, ids, max_tokens)?.finish()
}

/// Also takes the ids of lessons, and adds those about the source if there is room.
pub fn expand_with_notes(snapshot: &Snapshot, ids: &[String], max_tokens: usize) -> Result<Pack> {
    let (asked, code): (Vec<String>, Vec<String>) =
        ids.iter().cloned().partition(|id| id.starts_with(NOTE_PREFIX));
    let mut builder = source(snapshot, &code, max_tokens)?;
    for (at, id) in asked.iter().enumerate() {
        let note = snapshot
            .learned
            .map(|learned| learned.note(snapshot, &id[NOTE_PREFIX.len()..]))
            .transpose()?
            .flatten();
        let note = note.ok_or_else(|| Error::UnknownAnchor(graphflow_text::shorten(id, 200)))?;
        if !builder.add(notes::block(&note, at == 0, usize::MAX)) {
            builder.note("\nA lesson does not fit; raise `maxTokens`.\n");
        }
    }
    if asked.is_empty() {
        notes::many(&builder)?.into_iter().for_each(|note| _ = builder.add(note));
    }
    builder.finish()
}

fn source<'s>(
    snapshot: &'s Snapshot,
    ids: &[String],
    max_tokens: usize,
) -> Result<PackBuilder<'s>> {
    let all = ids.iter().map(|id| anchor::resolve(snapshot, id)).collect::<Result<Vec<_>>>()?;
    let mut builder = PackBuilder::new(snapshot, max_tokens);
    for (at, anchored) in all.into_iter().enumerate() {
        let reserved = NEXT_TOKENS + count_tokens(&ids[at]);
        let rest = match anchored {
            Anchored::Folder(files) => list(&mut builder, files, reserved),
            Anchored::Lines(file, span) => quote(
                &mut builder,
                file.id,
                Anchor::plain(anchor::of_lines(&file.path, span), &file.path, span, Layer::L1),
                reserved,
            )?,
            Anchored::Symbol(symbol) => {
                let anchor = builder.anchor(&symbol, Layer::L1)?;
                quote(&mut builder, symbol.file, anchor, reserved)?
            }
        };
        if let Some(rest) = rest {
            let others = match ids.len() - at - 1 {
                0 => String::new(),
                count => format!(" and the last {count} asked for"),
            };
            builder.add(Block {
                is_cut: true,
                ..Block::new(format!("\n{rest}{others}.\n"), Vec::new())
            });
            break;
        }
    }
    Ok(builder)
}

/// Quotes from the start. Returns how to get the rest, if it did not all fit.
fn quote(
    builder: &mut PackBuilder,
    file: FileId,
    anchor: Anchor,
    reserved: usize,
) -> Result<Option<String>> {
    let (row, text) = (builder.snapshot.file(file)?, builder.snapshot.lines(file)?);
    let (start, end) = (anchor.start_line, anchor.end_line);
    let unseen: Vec<u32> = (start..=end).filter(|&line| !builder.has_seen(file, line)).collect();
    let block = |count: usize| {
        render(
            row,
            &text,
            anchor.clone(),
            &unseen[..count].iter().copied().collect::<BTreeSet<_>>(),
        )
    };
    // No line is under a token, which bounds the work by the budget.
    let counts: Vec<usize> = (1..=unseen.len().min(4 * builder.room())).collect();
    let room = builder.room().saturating_sub(reserved);
    let count = counts.partition_point(|&count| block(count).tokens <= room);
    if count > 0 {
        builder.add(block(count));
    }
    Ok(unseen.get(count).map(|&next| match count {
        0 if builder.is_empty() => {
            format!("Line {next} does not fit; raise `maxTokens`")
        }
        _ => {
            format!("Next, ask for `{}`", anchor::of_lines(&anchor.path, Span { start: next, end }))
        }
    }))
}

fn list(builder: &mut PackBuilder, files: &[FileRow], reserved: usize) -> Option<String> {
    for (at, file) in files.iter().enumerate() {
        let anchor = Anchor::file(file);
        let block = Block::new(format!("{} ({} lines)\n", file.path, file.lines), vec![anchor]);
        if block.tokens + reserved > builder.room() || !builder.add(block) {
            return Some(format!("For {} more files, ask for a subfolder", files.len() - at));
        }
    }
    None
}
