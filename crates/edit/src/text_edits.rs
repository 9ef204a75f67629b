//! A change as editors take it.

use std::ops::Range;

use graphflow_occurrences::{Codebase, Source};
use serde::Serialize;

use crate::patch::Patch;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileEdits {
    path: String,
    is_new: bool,
    is_deleted: bool,
    moves_to: Option<String>,
    edits: Vec<TextEdit>,
}

#[derive(Debug, Serialize)]
pub struct TextEdit {
    /// A line from 1, and a column from 0 in UTF-16 units.
    pub start: (u32, usize),
    end: (u32, usize),
    text: String,
}

impl TextEdit {
    /// A new file has no source.
    pub(crate) fn of(source: Option<&Source>, bytes: Range<usize>, text: &str) -> TextEdit {
        let position = |at: usize| {
            source.map_or((1, 0), |source| {
                let before = source.text[..at].rsplit('\n').next().unwrap_or_default();
                (source.line_of(at), before.encode_utf16().count())
            })
        };
        TextEdit { start: position(bytes.start), end: position(bytes.end), text: text.to_owned() }
    }
}

impl Patch {
    pub fn for_editors(&self, codebase: &Codebase) -> Vec<FileEdits> {
        let each = self.files.iter().map(|(path, own)| {
            let source = own.file.and_then(|file| codebase.loaded(file));
            FileEdits {
                path: path.clone(),
                is_new: own.file.is_none(),
                is_deleted: own.is_deleted,
                moves_to: own.moves_to.clone(),
                edits: own
                    .edits()
                    .into_iter()
                    .map(|edit| TextEdit::of(source, edit.bytes, &edit.text))
                    .collect(),
            }
        });
        each.collect()
    }
}
