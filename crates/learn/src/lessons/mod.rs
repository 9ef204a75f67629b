//! Lessons: what they are about, when they come back, and how they are merged and shared.

pub mod exchange;
mod fingerprint;
mod merge;
mod recall;
mod subjects;
mod track;

use graphflow_secrets::{Syntax, mask};
use graphflow_text::one_line;

pub use merge::merged;
pub use recall::{about, is_touched, note};
pub use subjects::{named_in, of_work};
pub use track::{State, follow, locate, tie};

pub const MAX_CHARS: usize = 2_000;
pub const MAX_SUBJECTS: usize = 40;

/// On one line, so that it can never pass for a heading or for source, and with secrets masked.
pub fn cleaned(text: &str) -> String {
    one_line(&mask(text, Syntax::Prose), usize::MAX).chars().take(MAX_CHARS).collect()
}

pub fn id_from(number: u64) -> String {
    format!("{:010x}", number >> 24)
}

/// A lesson's state, from those of its subjects.
pub fn state_of(mut subjects: impl Iterator<Item = State>) -> State {
    let first = subjects.next().unwrap_or(State::Current);
    if subjects.all(|state| state == first) { first } else { State::Changed }
}
