//! Tells the reader where a quote is not the file's own text.

use graphflow_secrets::PLACEHOLDER;
use graphflow_store::FileRow;

const LISTED_LINES: usize = 8;

/// For a file that is listed or quoted.
pub fn encoding_note(file: &FileRow) -> Option<String> {
    let note = || format!("[{} is not UTF-8: \u{fffd} stands for other bytes]\n", file.path);
    file.masking.is_lossy.then(note)
}

/// For a quote of the lines that are `shown`.
pub fn masking_note(file: &FileRow, shown: impl Fn(u32) -> bool) -> Option<String> {
    let lines = Vec::from_iter(file.masking.lines().filter(|&line| shown(line)));
    let listed = Vec::from_iter(lines.iter().take(LISTED_LINES).map(u32::to_string)).join(", ");
    let (plural, more) = match lines.len() {
        0 => return None,
        1 => ("", ""),
        count => ("s", if count > LISTED_LINES { " and more" } else { "" }),
    };
    Some(format!("[line{plural} {listed}{more}: {PLACEHOLDER} masks a secret; never copy it]\n"))
}

/// Both notes, for a line or a signature that was taken from `file`.
pub fn notes_on(file: &FileRow, excerpt: &str) -> String {
    let is_masked = !file.masking.secrets.is_empty() && excerpt.contains(PLACEHOLDER);
    let masked = is_masked
        .then(|| format!("[{}: {PLACEHOLDER} masks a secret; never copy it]\n", file.path));
    masked.into_iter().chain(encoding_note(file)).collect()
}
