//! The names, paths and stack frames that a question spells out.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

const MAX_NAMES: usize = 80;
const MAX_PLACES: usize = 200;

const DOTTED: &str = r"[\w$]+(?:(?:\.|::|#|->)[\w$]+)*";
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(DOTTED));

/// A path, with the line and function that stack traces of any language put around it.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?: at\ (?:async\ |new\ )? (?<before>[\w$.<>]+) (?:\([^)\n]*\)\ in\ |\ ?\() )?
           (?<path> [\w@./\\-]* \w \. [a-zA-Z]{1,6} ) (?-u:\b)
           (?: (?: ",\ line\ | :line\ | \ on\ line\ | \#L | [:(] ) (?<line>\d+) \)? )?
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

pub(super) fn names(text: &str, title_length: usize, is_name: bool) -> Vec<Name> {
    let mut names: Vec<Name> = Vec::new();
    for found in NAME.find_iter(text) {
        let (word, before, after) = (found.as_str(), &text[..found.start()], &text[found.end()..]);
        let is_marked = before.ends_with(['`', '@', '.']) || after.starts_with(['(', '`']);
        let starts_sentence =
            before.trim_end_matches(' ').chars().next_back().is_none_or(|c| ".!?\n#".contains(c));
        let has_capital = word.chars().skip(usize::from(starts_sentence)).any(char::is_uppercase);
        let is_shaped = has_capital || word.contains(['_', '.', ':', '#', '>']);
        let (in_title, is_plain_word) =
            (found.start() < title_length, !(is_name || is_marked || is_shaped));
        if (is_plain_word && !in_title) || word.starts_with(char::is_numeric) {
            continue;
        }
        let parts = word
            .split(['.', ':', '#', '-', '>'])
            .filter(|part| !part.is_empty())
            .map(str::to_owned)
            .collect();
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
        let function = found.name("before").or(found.name("after"));
        Place {
            path: found["path"].replace('\\', "/"),
            line: found.name("line").and_then(|line| line.as_str().parse().ok()),
            function: function
                .and_then(|name| name.as_str().rsplit(['.', '#']).next())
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
        ] {
            let found = places(frame).pop().unwrap();
            assert_eq!(
                (found.path.as_str(), found.line, found.function.as_deref()),
                (path, Some(12), Some("total"))
            );
        }
        for frame in [
            "panicked at src/cart.rs:12:5:",
            "\t/srv/cart.go:12 +0x1d",
            "#0 /srv/Cart.php(12): total()",
        ] {
            assert_eq!(places(frame)[0].line, Some(12));
        }
    }

    #[test]
    fn only_words_written_like_code_are_names() {
        let text = "Calling total() on a Cart breaks `price` and tax_rate via shop.Cart::add";
        let found: Vec<String> =
            names(text, 0, false).iter().map(|name| name.parts.join(" ")).collect();
        assert_eq!(found, ["total", "Cart", "price", "tax_rate", "shop Cart add"]);
    }
}
