//! Text as GraphFlow reads it: decoded, and split into search terms.
//! Internal to GraphFlow: no stable API.

mod identifier;
mod prose;

mod sequence;
mod terms;

pub use identifier::{bare_name, has_word, is_identifier_char, without_arity, word_offsets};
pub use prose::ProseReader;

pub use sequence::{Counted, Line, TermHash, TermKey, TermSequence, Token};
pub use terms::{Part, for_each_key, for_each_term, forget_words, is_cjk, terms, words};

/// A pattern as it is written and, if that differs, with its accents composed, as a listed name may have them.
pub fn with_composed(pattern: &str) -> impl Iterator<Item = String> {
    let composed: String = unicode_normalization::UnicodeNormalization::nfc(pattern).collect();
    [pattern.to_owned()].into_iter().chain((composed != pattern).then_some(composed))
}

/// Decodes UTF-8, or UTF-16 if a BOM says so, and ends lines with `\n`. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    decode_checked(bytes).0
}

/// As [`decode`], and whether any bytes were invalid.
pub fn decode_checked(bytes: &[u8]) -> (String, bool) {
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    match memchr::memchr(b'\r', text.as_bytes()).is_some() {
        true => (text.replace("\r\n", "\n").replace('\r', "\n"), is_lossy),
        false => (text.into_owned(), is_lossy),
    }
}

/// As [`str::lines`] for a decoded text, and several times as fast.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let last = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain(last);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

/// For text that is acted on, which must not change on the way in.
pub fn decode_exactly(bytes: &[u8]) -> std::io::Result<String> {
    match decode_checked(bytes) {
        (text, false) => Ok(text),
        (text, true) => {
            let line = 1 + text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count();
            Err(std::io::Error::other(format!("line {line} is not UTF-8; save it as that")))
        }
    }
}

/// Identifies a file's content, to tell whether it has changed.
pub fn content_hash(bytes: &[u8]) -> i64 {
    xxhash_rust::xxh3::xxh3_64(bytes) as i64
}

/// At most `limit` characters of `text`, ending in `…` when cut.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `text` with each run of white space or control characters as one space, and shortened.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    shorten(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "), limit)
}

/// Whether `word` is one of the words in `list`.
pub fn is_among(word: &str, list: &str) -> bool {
    let is_end = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
    let (word, list) = (word.as_bytes(), list.as_bytes());
    let Some(&first) = word.first().filter(|_| !word.iter().any(u8::is_ascii_whitespace)) else {
        return false;
    };
    // Looking for its first letter is far quicker than splitting the list.
    memchr::memchr_iter(first, list).any(|at| {
        is_end(list[..at].last())
            && is_end(list.get(at + word.len()))
            && list[at..].starts_with(word)
    })
}

/// Whether a comment at the top of a file says that a program wrote it.
pub fn says_generated<'l>(lines: impl IntoIterator<Item = &'l str>) -> bool {
    let is_comment = |line: &&str| {
        line.trim_start().starts_with(['/', '#', '*', '-', '<', '"'])
            || line.contains("OpenAPI Generator")
    };
    lines
        .into_iter()
        .take(12)
        .filter(is_comment)
        .any(|line| line.to_lowercase().contains("generated"))
}

/// The first few of `items`, and how many more there are.
pub fn listed(items: &[impl AsRef<str>], limit: usize) -> String {
    let shown: Vec<&str> = items.iter().take(limit).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Text that stays text inside the quotes of a Mermaid label.
pub fn mermaid_text(text: &str) -> String {
    let escape = |c: char| {
        if c.is_alphanumeric() || " .,:/_-".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_files_decode_like_clean_ones() {
        let utf16: Vec<u8> = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode(&utf16), "é\nb");
        assert_eq!(decode("\u{feff}é\r\nb".as_bytes()), "é\nb");
        assert_eq!(decode(b"caf\xe9\rb"), "caf\u{fffd}\nb");
    }

    #[test]
    fn the_quick_forms_equal_the_plain_ones() {
        for text in ["", "\n", "a", "a\n", "a\n\né", "ab b\n a ba"] {
            assert!(lines(text).eq(text.lines()), "{text:?}");
            for word in ["", "a", "b", "ab", "ba", "b\n a", "é", "bab"] {
                assert_eq!(is_among(word, text), text.split_whitespace().any(|own| own == word));
            }
        }
    }

    #[test]
    fn shortening_cuts_between_characters() {
        assert_eq!(shorten("a🎉🎉b", 2), "a🎉…");
        assert_eq!(shorten("ab", 2), "ab");
    }
}
