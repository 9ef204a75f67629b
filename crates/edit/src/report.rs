//! A checked change, ready to be shown or written.

use graphflow_occurrences::{Codebase, Leftover, Unread, rank_by_line};
use graphflow_secrets::replace;
use graphflow_snapshot::Error::Stale;
use graphflow_text::{content_hash, decode, decode_checked};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use crate::bytes::Layout;
use crate::journal::{FileChange, State, spliced};
use crate::{FileEdits, Outcome, Result, TextEdit, refuse};

#[derive(Debug, Default)]
pub struct Prepared {
    pub changes: Vec<FileChange>,
    /// The lines that change, by their numbers before the change.
    pub edits: Vec<Place>,
    pub leftovers: Vec<Leftover>,
    pub unread: Vec<Unread>,
    /// With secrets masked.
    pub diff: String,
    /// The same changes. Code that moves is in them as it is, secrets and all.
    pub text_edits: Vec<FileEdits>,
    /// For each leftover that can be accepted, its path and what that would do.
    pub optional: Vec<(String, TextEdit)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub line: u32,
}

fn masked(path: &str, text: &str, has_secrets: bool) -> String {
    let secrets =
        if has_secrets { graphflow_syntax::parse(path, text).secrets } else { Vec::new() };
    replace(text, secrets).into_owned()
}

/// The old lines that differ, and a unified diff.
fn diff(change: &FileChange, old: &str, new: &str) -> (Vec<u32>, String) {
    let name = |side: &str, state: &Option<State>| {
        state.as_ref().map_or("/dev/null".to_owned(), |state| format!("{side}/{}", state.path))
    };
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(old, new);
    let lines =
        diff.ops().iter().filter(|step| step.tag() != similar::DiffTag::Equal).flat_map(|step| {
            step.old_range().start..step.old_range().end.max(step.old_range().start + 1)
        });
    (
        lines.map(|line| line as u32 + 1).collect(),
        format!(
            "--- {}\n+++ {}\n{}",
            name("a", &change.before),
            name("b", &change.after),
            diff.unified_diff()
        ),
    )
}

/// The lines and the diff of changes, each given with the content that it makes.
pub fn describe(changes: &[(FileChange, Vec<u8>)]) -> (Vec<Place>, String) {
    let (mut edits, mut text) = (Vec::new(), String::new());
    for (change, new) in changes {
        let Some(path) = change.paths().next() else { continue };
        let [old, new] = [&spliced(new, &change.inverse().splices), new]
            .map(|bytes| masked(path, &decode(bytes), true));
        let (lines, own) = diff(change, &old, &new);
        edits.extend(lines.into_iter().map(|line| Place { path: path.clone(), line }));
        text += &own;
    }
    (edits, text)
}

impl Prepared {
    pub(crate) fn of(
        codebase: &Codebase,
        Outcome { patch, leftovers, unread }: Outcome,
    ) -> Result<Prepared> {
        let (snapshot, mut prepared) = (
            codebase.snapshot,
            Prepared {
                leftovers: rank_by_line(leftovers),
                unread,
                text_edits: patch.for_editors(codebase),
                ..Prepared::default()
            },
        );
        let sources =
            Vec::from_iter(patch.files.values().filter_map(|own| Some(codebase.source(own.file?))));
        let moves_secrets =
            patch.carried.iter().any(|(file, ..)| !codebase.source(*file).secrets.is_empty());
        let sample = sources
            .first()
            .and_then(|source| snapshot.disk.bytes(&source.path))
            .unwrap_or_default();
        for (path, own) in &patch.files {
            let (source, edits) = (own.file.map(|file| codebase.source(file)), own.edits());
            let bytes = match own.file {
                Some(file) => snapshot
                    .disk
                    .bytes(path)
                    .filter(|bytes| {
                        snapshot.file(file).is_ok_and(|row| row.hash == content_hash(bytes))
                    })
                    .ok_or_else(|| Stale(path.clone()))?,
                None => Vec::new(),
            };
            let (old_text, is_lossy) = decode_checked(&bytes);
            if edits.iter().any(|edit| {
                (is_lossy && !edit.text.is_ascii())
                    || (edit.text.contains(char::REPLACEMENT_CHARACTER)
                        && !patch.carried.is_empty())
            }) {
                refuse!("the change to {path} would mix encodings; save its files as UTF-8 first");
            }
            let layout =
                if source.is_some() { Layout::of(&bytes) } else { Layout::of(&sample).emptied() };
            let (new_path, new_text) = (
                own.moves_to.as_ref().unwrap_or(path),
                if own.is_deleted { String::new() } else { own.apply(&old_text) },
            );
            let mut splices = layout.splices(&edits);
            if own.is_deleted {
                splices =
                    vec![crate::journal::Splice { at: 0, old: bytes.clone(), new: Vec::new() }];
            }
            let state = |path: &String, bytes: &[u8]| State {
                path: path.clone(),
                hash: content_hash(bytes),
            };
            let (before, after) = (
                source.as_ref().map(|_| state(path, &bytes)),
                (!own.is_deleted).then(|| state(new_path, &spliced(&bytes, &splices))),
            );

            let mut lines = Vec::from_iter(edits.iter().flat_map(|edit| {
                source.as_ref().map_or(1..=1, |source| {
                    source.line_of(edit.bytes.start)
                        ..=source.line_of(edit.bytes.end.saturating_sub(1).max(edit.bytes.start))
                })
            }));
            lines.extend(edits.is_empty().then_some(1));
            lines.dedup();
            prepared.edits.extend(lines.into_iter().map(|line| Place { path: path.clone(), line }));
            let has_secrets =
                moves_secrets || source.is_some_and(|source| !source.secrets.is_empty());
            let change = FileChange { before, after, splices, mode: None };
            prepared.diff += &diff(
                &change,
                &masked(path, &old_text, has_secrets),
                &masked(new_path, &new_text, has_secrets),
            )
            .1;
            prepared.changes.push(change);
        }
        Ok(prepared)
    }
}
