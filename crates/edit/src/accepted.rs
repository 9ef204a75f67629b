//! The leftovers of a rename that a user can have renamed too.

use std::collections::BTreeMap;

use graphflow_occurrences::{Codebase, Reason};
use graphflow_text::{bare_name, is_identifier_char};

use crate::{Outcome, Place, TextEdit};

/// Moves those on the `accepted` lines into the patch. Returns the edits that the others would be.
pub(crate) fn take_in(
    codebase: &Codebase,
    outcome: &mut Outcome,
    (old, new): (&str, &str),
    accepted: &[Place],
) -> Vec<(String, TextEdit)> {
    let (old, new, mut optional) = (bare_name(old), bare_name(new), Vec::new());
    let Outcome { patch, leftovers, .. } = outcome;
    let mut planned = BTreeMap::new();
    leftovers.retain(|leftover| {
        // These ask for other work than a new name on their line.
        let is_place =
            !matches!(leftover.reason, Reason::Column | Reason::OutsideBase | Reason::Framework);
        let found = leftover
            .place
            .filter(|_| is_place)
            .and_then(|(file, at)| Some((codebase.loaded(file)?, at)));
        let Some((source, at)) = found else { return true };
        let bytes = at..at + old.len();
        let is_word = source.text.get(bytes.clone()) == Some(old)
            && !source.text[..at].ends_with(is_identifier_char)
            && !source.text[bytes.end..].starts_with(is_identifier_char);
        let edits = planned.entry(source.file).or_insert_with(|| patch.edits_of(source));
        let next = edits.get(edits.partition_point(|edit| edit.bytes.end <= at));
        if !is_word || next.is_some_and(|edit| edit.bytes.start < bytes.end) {
            return true;
        }
        let is_accepted =
            accepted.iter().any(|one| one.line == leftover.line && one.path == leftover.path);
        match is_accepted {
            true => patch.replace(source, bytes, new),
            false => optional.push((source.path.clone(), TextEdit::of(Some(source), bytes, new))),
        }
        !is_accepted
    });
    optional
}
