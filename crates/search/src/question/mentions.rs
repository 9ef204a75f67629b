//! The names, paths and stack frames that a question spells out.

use std::sync::LazyLock;

use graphflow_text::is_cjk;
use regex::Regex;

use super::{MAX_TITLE_BYTES, pattern};

const MAX_NAMES: usize = 80;
/// Each is looked up. The last ones of a longer chain say the most.
const MAX_NAME_PARTS: usize = 16;
const MAX_PLACES: usize = 200;

const DOTTED: &str = r"[\w$]+(?:(?:\.|::|#|->)[\w$]+)*";
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(DOTTED));

/// A path, with the line and function that stack traces of any language put around it.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
           (?: at\ (?:async\ |new\ )? (?<before>[\w$.<>]+) (?:\([^)\n]*\)\ in\ |\ ?\()  # JavaScript, JVM, .NET
             | (?:\w+\.\(\*\w+\))? (?<native>[\w:.]+) (?:\ ?\([^\n]*\))? (?:\s+at\ |\n\t)  # Rust, gdb, Go
             | 0x[0-9a-f]+\ in\ (?<sanitized>[\w:]+) (?:\([^\n]*\))?\ )?
           (?<path> [\w@./\\-]* \w \. [a-zA-Z]{1,6} ) (?-u:\b)
           (?: (?: "?[,:]?\ line\ | :line\ | \ on\ line\ | \#L | [:(] ) (?<line>\d+) \)? )?
           (?: [,:]?\ ?in\ [`']? (?<after>[\w.\#]+) )?"#,
    )
});

/// Something written like code.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Name {
    /// `["Cart", "total"]` for `Cart.total`.
    pub parts: Vec<String>,
    pub in_title: bool,
    /// A word of the title that is not written like code, but may still be a name.
    pub is_plain_word: bool,
}

/// A file, as a path that may start anywhere above or below the root.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub path: String,
    pub line: Option<u32>,
    pub function: Option<String>,
    /// Python lists the innermost frame last; the other languages, first.
    pub is_innermost_last: bool,
    pub is_whole_question: bool,
}

pub(super) fn is_name(text: &str) -> bool {
    let text = text.trim_matches('`').trim_end_matches("()");
    NAME.find(text).is_some_and(|found| found.len() == text.len())
}

pub(super) fn names(text: &str, is_name: bool) -> Vec<Name> {
    let title_length = text.find('\n').unwrap_or(text.len()).min(MAX_TITLE_BYTES);
    let mut names: Vec<Name> = Vec::new();
    for found in NAME.find_iter(text) {
        let (word, before, after) = (found.as_str(), &text[..found.start()], &text[found.end()..]);
        let is_marked = before.ends_with(['`', '@', '.']) || after.starts_with(['(', '`']);
        let starts_sentence =
            before.trim_end_matches(' ').chars().next_back().is_none_or(|c| ".!?\n#".contains(c));
        let has_capital = word.chars().skip(usize::from(starts_sentence)).any(char::is_uppercase);
        // In a Chinese sentence, any Latin word is the code's.
        let is_foreign = word.is_ascii()
            && (before.trim_end().ends_with(is_cjk) || after.trim_start().starts_with(is_cjk));
        let is_shaped = has_capital || is_foreign || word.contains(['_', '.', ':', '#', '>']);
        let (in_title, is_plain_word) =
            (found.start() < title_length, !(is_name || is_marked || is_shaped));
        if (is_plain_word && !in_title) || word.starts_with(char::is_numeric) {
            continue;
        }
        let parts = word.rsplit(['.', ':', '#', '-', '>']).filter(|part| !part.is_empty());
        let mut parts: Vec<String> = parts.take(MAX_NAME_PARTS).map(str::to_owned).collect();
        parts.reverse();
        if names.iter().all(|name| name.parts != parts || name.is_plain_word != is_plain_word) {
            names.push(Name { parts, in_title, is_plain_word });
        }
        if names.len() == MAX_NAMES {
            break;
        }
    }
    names
}

pub(super) fn places(text: &str) -> Vec<Place> {
    let places = PLACE.captures_iter(text).map(|found| {
        // Prose says "in" and "at" too, but then gives no line, and no arguments after a name.
        let is_frame =
            found.name("line").is_some() || text[found.get_match().end()..].starts_with('(');
        let function = ["before", "native", "sanitized", "after"]
            .into_iter()
            .find_map(|group| found.name(group))
            .filter(|_| is_frame);
        Place {
            path: found["path"].replace('\\', "/"),
            line: found.name("line").and_then(|line| line.as_str().parse().ok()),
            function: function
                .and_then(|name| name.as_str().rsplit(['.', '#', ':']).next())
                .map(str::to_owned),
            is_innermost_last: found["path"].ends_with(".py"),
            is_whole_question: found[0].len() == text.len(),
        }
    });
    places.take(MAX_PLACES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_read_in_every_language() {
        for (frame, path) in [
            (r#"  File "/srv/shop/cart.py", line 12, in total"#, "/srv/shop/cart.py"),
            (r#"  File "C:\srv\cart.py", line 12, in total"#, "/srv/cart.py"),
            ("    at Cart.total (/srv/src/cart.ts:12:5)", "/srv/src/cart.ts"),
            ("\tat shop.Cart.total(Cart.java:12)", "Cart.java"),
            ("   at Shop.Cart.total(Int32 n) in /srv/Cart.cs:line 12", "/srv/Cart.cs"),
            ("lib/cart.rb:12:in `total'", "lib/cart.rb"),
            ("   4: shop::Cart::total\n             at ./src/cart.rs:12:5", "./src/cart.rs"),
            ("shop.(*Cart).total(0xc000, {0x1, 0x2})\n\t/srv/cart.go:12 +0x1d", "/srv/cart.go"),
            ("#1  0x0040 in total (cart=0x0) at src/cart.c:12", "src/cart.c"),
            ("#0 0x4f5a in shop::Cart::total(int) /srv/cart.cc:12:5", "/srv/cart.cc"),
            ("shop/cart.py:12: in total", "shop/cart.py"),
        ] {
            let found = places(frame).pop().unwrap();
            assert_eq!(
                (found.path.as_str(), found.line, found.function.as_deref()),
                (path, Some(12), Some("total"))
            );
        }
        for frame in [
            "panicked at src/cart.rs:12:5:",
            "./cart.sh: line 12: total: command not found",
            "Fatal error: no rate: file Shop/Cart.swift, line 12",
            "#0 /srv/Cart.php(12): total()",
        ] {
            assert_eq!(places(frame)[0].line, Some(12));
        }
    }

    #[test]
    fn only_words_written_like_code_are_names() {
        let text = "Calling total() on a Cart breaks `price` and tax_rate via shop.Cart::add";
        let found: Vec<String> =
            names(&format!("\n{text}"), false).iter().map(|name| name.parts.join(" ")).collect();
        assert_eq!(found, ["total", "Cart", "price", "tax_rate", "shop Cart add"]);
    }
}
