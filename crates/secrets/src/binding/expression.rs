//! The string literals of an expression, in any language.

use std::ops::Range;

use super::{Bound, REACH_BYTES, Site, blanks};
use crate::{Syntax, is_among, line_before, literal};

/// Calls that only convert their argument.
const WRAPPERS: &str = "str Some from new byte string String bytes SecretStr SecretBytes Secret F
    Ptr of listOf vec getBytes encode unwrap_or orElse";
const MAX_LITERALS: usize = 16;

impl Site<'_> {
    /// The literals of the expression that starts here, or of all arguments if it `is_list`.
    pub(super) fn literals(&self, is_list: bool) -> Vec<Bound> {
        let (text, mut at, mut found) = (self.text, self.start, Vec::new());
        // For each open bracket, whether it leaves its content as it is.
        let mut brackets: Vec<bool> = Vec::new();
        let (mut is_operand, mut is_other_key, mut word) = (true, false, "");
        let mut end = at + REACH_BYTES;
        while let Some(letter) = text[at..].chars().next().filter(|_| at < end) {
            if let Some((range, after)) = literal::at(text, at) {
                let is_direct = is_operand && brackets.iter().all(|keeps| *keeps);
                let is_key = (!brackets.is_empty() && text[after..].starts_with(':'))
                    || is_between_literals(text, &range);
                found.extend((!is_other_key && !is_key).then_some(Bound { range, is_direct }));
                end = (end + after - at).min(self.start + MAX_LITERALS * REACH_BYTES);
                (at, is_operand, is_other_key, word) = (after, false, false, "");
                continue;
            }
            let is_inside = is_list || !brackets.is_empty();
            match letter {
                _ if letter.is_ascii_alphanumeric() || letter == '_' => {
                    let length = text[at..].bytes().take(REACH_BYTES);
                    let length = length.take_while(|b| b.is_ascii_alphanumeric() || *b == b'_');
                    let next = &text[at..at + length.count()];
                    let is_keyword = |word| is_among(word, "new await or else if");
                    if !word.is_empty() && !is_keyword(word) && !is_keyword(next) {
                        break;
                    }
                    at += next.len();
                    // `b"…"`, `r#"…"#`
                    let is_prefix = next.len() <= 2 && text[at..].starts_with(['"', '\'', '#']);
                    at += usize::from(is_prefix && text[at..].starts_with("#\""));
                    is_operand = (is_operand && is_prefix) || is_among(next, "or else");
                    word = if is_prefix { "" } else { next };
                    continue;
                }
                '(' | '[' => {
                    let keeps = if word.is_empty() { is_operand } else { is_among(word, WRAPPERS) };
                    brackets.push(keeps);
                    is_operand = true;
                }
                ')' | ']' if brackets.pop().is_none() => break,
                ',' if is_inside => {
                    brackets.iter_mut().for_each(|keeps| *keeps = false);
                    (is_operand, is_other_key) = (false, false);
                }
                '\n' if is_inside || (self.syntax == Syntax::Code && continues(text, at)) => {}
                ',' | ';' | '{' | '}' | '#' | '\n' | '<' | '"' | '\'' | '`' => break,
                '/' | '=' if text[at..].starts_with("//") || text[at..].starts_with("=>") => break,
                '=' | ':' if !word.is_empty() && !text[at..].starts_with("::") => {
                    is_operand = is_among(word, "default defaultValue value");
                    is_other_key = !is_operand;
                }
                '=' => is_other_key = true,
                '|' | '?' | ':' => (is_operand, is_other_key) = (true, false),
                _ => {}
            }
            if !matches!(letter, ' ' | '!') {
                word = "";
            }
            at += letter.len_utf8();
        }
        found
    }
}

/// Whether the statement goes on after the line break at `at`.
fn continues(text: &str, at: usize) -> bool {
    let (line, next) = (line_before(text, at, 8).trim_end(), &text[at + 1..]);
    let next = &next[blanks(next)..];
    line.ends_with(['=', '\\', '|', '?', '+'])
        || next.starts_with(['|', '?', '+'])
        || (line.ends_with(':') && next.starts_with(['"', '\'']) && !next.starts_with("\"\"\""))
}

/// In `"password: " + name + "!"`, the quotes after the name close one literal and open another.
pub(super) fn is_between_literals(text: &str, range: &Range<usize>) -> bool {
    let inside = &text[range.clone()];
    let joins = inside.starts_with([',', '+', '.', ')']) && inside.ends_with([',', '+', '.', '(']);
    joins || inside.starts_with([' ', '\t']) || inside.starts_with(", ")
}
