//! C++: macros that only mark a declaration, and that the grammar would take for functions.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The macro in `class EXPORT Name {`, and Clang's thread-safety annotations.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx-u)
        ^ (?<before> [\ \t]* (?:class|struct) \ + ) (?<export> [A-Z_]{3,} ) (?<after> \ + [A-Z]\w* (?:\ final)? \ * (?:[:{]|$) )
      | (?<keep> \#\ *define\ +\w+ )
      | \b [A-Z_]* (?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED|LOCK_FUNCTION|ACQUIRED_AFTER|ACQUIRED_BEFORE) \( [\w\ ,.>&*-]* \)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// `text` with spaces in place of the markers, so that every position stays.
pub(crate) fn blank(text: &str) -> std::borrow::Cow<'_, str> {
    MARKER.replace_all(text, |found: &Captures| match found.name("export") {
        _ if found.name("keep").is_some() => found[0].to_owned(),
        Some(export) => {
            format!("{}{}{}", &found["before"], " ".repeat(export.len()), &found["after"])
        }
        None => " ".repeat(found[0].len()),
    })
}
