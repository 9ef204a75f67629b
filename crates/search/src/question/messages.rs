//! The error messages that a question quotes.

use std::sync::LazyLock;

use graphflow_text::{Part, TermHash, for_each_term};
use regex::Regex;

const MAX_MESSAGES: usize = 12;
const MAX_WORDS: usize = 40;
pub(crate) const MIN_WORDS: usize = 3;

/// What follows a label such as `ValueError:`, or stands in quotes.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let labelled = r"(?:[Ee]rror|ERROR|[Ee]xception|[Ww]arning|WARNING|[Ff]atal|panic)(?:\[[0-9A-Z]+\])?: +(.+)";
    let quoted = r#""([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`"#;
    Regex::new(&format!(r"{labelled}|panicked at .*:\r?\n(.+)|{quoted}"))
        .expect("the pattern is valid")
});

/// Each message as its words. A short question may be a message and nothing else.
pub(super) fn messages(title: &str, text: &str) -> Vec<Vec<TermHash>> {
    let marked =
        MESSAGE.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    let mut messages = Vec::new();
    for message in std::iter::once(title).chain(marked.map(|found| found.as_str())) {
        let mut words = Vec::new();
        for_each_term(message, |term, part| {
            words.extend((part == Part::Word).then(|| TermHash::of(term)))
        });
        words.truncate(MAX_WORDS);
        let is_sentence = message.split_whitespace().count() >= MIN_WORDS;
        if is_sentence && words.len() >= MIN_WORDS && !messages.contains(&words) {
            messages.push(words);
        }
        if messages.len() == MAX_MESSAGES {
            break;
        }
    }
    messages
}
