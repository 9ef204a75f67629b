//! Takes out of a report what its issue template put there.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// Hidden instructions, and the host part of links.
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s:<!--.*?-->)|https?://[\w.-]+"));

/// A heading that has one of these is over facts about the reporter's machine, or over a pledge.
const ASIDES: &str = "version versions environment platform system os install installation browser \
    prerequisites checklist contributing confirmation";
/// A heading that has one of these is the template's, and says nothing of the matter.
const PROMPTS: &str = "describe description summary bug problem expected expect actual observed \
    current reproduce reproduction reproducible steps additional screenshots happened example \
    solution output anything";
const MAX_HEADING_WORDS: usize = 14;

/// The first line is the title, and always stays.
pub(super) fn strip(report: &str) -> String {
    let visible = UNSEEN.replace_all(report, " ");
    let mut lines = visible.trim().lines();
    let mut kept: Vec<&str> = lines.next().into_iter().collect();
    let (mut is_fenced, mut is_aside) = (false, false);
    for line in lines {
        is_fenced ^= line.matches("```").count() % 2 == 1;
        let heading = heading(line).filter(|_| !is_fenced);
        let has = |words: &str| {
            heading.iter().flatten().any(|word| words.split(' ').any(|known| known == word))
        };
        if heading.is_some() {
            is_aside = has(ASIDES);
        }
        if !(is_aside || has(PROMPTS) || is_pledge(line) || is_version(line)) {
            kept.push(line);
        }
    }
    kept.join("\n")
}

/// The words of a line that is a Markdown heading, or bold from end to end.
fn heading(line: &str) -> Option<Vec<String>> {
    let line = line.trim_end().trim_end_matches(':');
    let text = match line.trim_start_matches('#') {
        rest if rest.len() < line.len() => rest.strip_prefix(' ')?,
        _ => line.strip_prefix("**")?.strip_suffix("**")?,
    };
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    Some(words.map(str::to_lowercase).collect::<Vec<_>>())
        .filter(|words| words.len() <= MAX_HEADING_WORDS)
}

/// A box to tick, as in `- [x] I have searched for duplicates`. A list of tasks is not one.
fn is_pledge(line: &str) -> bool {
    let item = line.trim_start().strip_prefix(['-', '*']).and_then(|rest| rest.strip_prefix(" ["));
    item.and_then(|rest| rest.split_once("] ")).is_some_and(|(_, text)| {
        text.starts_with(['I']) && text[1..].starts_with([' ', '\'']) || text.contains("latest")
    })
}

/// A line of a list of installed packages, as in `numpy: 1.26.4`.
fn is_version(line: &str) -> bool {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[^0-9A-Za-z]*[-.0-9A-Z_a-z]+(?: [Vv]ersion)?(?:: +| +|==)v?[0-9]+\.[0-9]+\.[0-9]+[^ ]*(?: \(.*)? *$")
            .expect("the pattern is valid")
    });
    VERSION.is_match(line)
}
