//! Masks credentials before text is indexed or quoted. Line numbers are kept.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

const MASK: &str = "<redacted>";
/// In code, shorter literals under a secret's name are labels and placeholders.
const MIN_LITERAL_BYTES: usize = 8;

/// Decides what a secret's value looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Only string literals are values: `password = read()` holds no secret.
    Code,
    /// Config and other text, where values need no quotes.
    Plain,
}

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is valid")
}

/// A secret's name, up to where its value starts.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?ix) (password | passwd | passphrase | secret | token | credentials?
                 | (?:secret|api|access|private|signing|encryption)[_.-]?key(?:_base)?)
           (?: ["']? \]? [\ \t]* (?: :[\ \t]*&?(?:str|string)[\ \t]*= | := | => | [:=] ) [\ \t]* | (>) )"#,
    )
});

/// Secrets that are known by their own shape. Each alternative captures the part to mask.
static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) -----BEGIN[A-Z0-9\ ]*PRIVATE\ KEY[A-Z\ ]*----- ((?s:.)*?) -----END
           | ://[^\s:/@"']*: ([^\s/@"'$\{<%]+) @
           | \b((?:AKIA|ASIA)[A-Z0-9]{16} | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,}
               | sk-[\w-]{32,} | [sr]k_live_\w{16,} | xox[abprs]-[\w-]{16,} | AIza[\w-]{35})"#,
    )
});

pub fn mask_secrets(text: &str, syntax: Syntax) -> Cow<'_, str> {
    let shaped = SHAPED.captures_iter(text.as_bytes());
    let mut secrets: Vec<Range<usize>> =
        shaped.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range())).collect();
    let mut masked_to = 0;
    for found in NAMED.captures_iter(text.as_bytes()) {
        let (name, start) =
            (found.get(1).map_or(0..0, |name| name.range()), found.get_match().end());
        if start < masked_to {
            continue;
        }
        let value = match syntax {
            Syntax::Code if found.get(2).is_some() => None,
            Syntax::Code => {
                quoted(text, start).filter(|v| is_credential(text, &name, &text[v.clone()]))
            }
            Syntax::Plain if found.get(2).is_some() => element_text(text, start),
            Syntax::Plain => quoted(text, start).or_else(|| bare(text, name.start, start)),
        };
        if let Some(value) = value.filter(|value| !is_placeholder(&text[value.clone()])) {
            masked_to = value.end;
            secrets.push(value);
        }
    }
    if secrets.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(mask(text, secrets)) }
}

fn mask(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for secret in secrets {
        if secret.start >= done {
            masked.push_str(&text[done..secret.start]);
            masked.push_str(MASK);
        }
        let end = secret.end.max(done);
        masked.extend(text[secret.start.max(done)..end].matches('\n'));
        done = end;
    }
    masked + &text[done..]
}

/// The inside of the one-line string literal at `start`.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let quote = text[start..].chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let mut escaped = false;
    let (length, last) = text[start + 1..].char_indices().find(|&(_, c)| {
        let ends = c == '\n' || (c == quote && !escaped);
        escaped = c == '\\' && !escaped;
        ends
    })?;
    (last == quote).then_some(start + 1..start + 1 + length)
}

/// The text of `<password>…</password>`.
fn element_text(text: &str, start: usize) -> Option<Range<usize>> {
    let end = start + text[start..].find(['<', '\n'])?;
    text[end..].starts_with("</").then_some(start..end)
}

/// The rest of the line, with the lines under it when it opens a YAML block.
fn bare(text: &str, name: usize, start: usize) -> Option<Range<usize>> {
    let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
    let value = text[start..line_end].trim_end();
    if !matches!(value, "|" | "|-" | "|+" | ">" | ">-" | ">+") {
        return (!value.starts_with(['{', '[', ':'])).then_some(start..start + value.len());
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    let own = indent(&text[text[..name].rfind('\n').map_or(0, |at| at + 1)..line_end]);
    let block = text[line_end..].split('\n').skip(1).take_while(|line| indent(line) > own);
    Some(start..line_end + block.map(|line| line.len() + 1).sum::<usize>())
}

/// Lexers and parsers have tokens too, so that name alone is not enough.
fn is_credential(text: &str, name: &Range<usize>, literal: &str) -> bool {
    let looks_random = literal.len() >= 2 * MIN_LITERAL_BYTES && literal.contains(char::is_numeric);
    literal.len() >= MIN_LITERAL_BYTES
        && !literal.contains(char::is_whitespace)
        && (looks_random || !text[name.clone()].eq_ignore_ascii_case("token"))
}

/// Values that only say where the secret comes from, which is worth reading.
fn is_placeholder(value: &str) -> bool {
    let is_variable = |name: &str| name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    matches!(value.trim(), "" | "true" | "false" | "null")
        || (value.starts_with("${") && value.ends_with('}') && !value.contains(":-"))
        || (value.starts_with("{{") && value.ends_with("}}"))
        || value.strip_prefix('$').is_some_and(is_variable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn config_values_are_masked() {
        for (text, expected) in [
            ("db:\n  password: hunter 2\n  port: 1", "db:\n  password: <redacted>\n  port: 1"),
            (r#"{"apiKey": "a\"b", "n": 1}"#, r#"{"apiKey": "<redacted>", "n": 1}"#),
            ("AUTH_TOKEN=abc", "AUTH_TOKEN=<redacted>"),
            ("<password>abc</password>", "<password><redacted></password>"),
            ("secret: |\n  a\n  b\nport: 1", "secret: <redacted>\n\n\nport: 1"),
            ("url: postgres://app:abc@db/x", "url: postgres://app:<redacted>@db/x"),
            ("password: ${DB_PASSWORD}", "password: ${DB_PASSWORD}"),
        ] {
            assert_eq!(mask_secrets(text, Syntax::Plain), expected);
        }
    }

    #[test]
    fn code_keeps_everything_but_literal_credentials() {
        for kept in ["password = read()", "token = 'identifier'", "if password == 'abcdefgh1':"] {
            assert_eq!(mask_secrets(kept, Syntax::Code), kept);
        }
        assert_eq!(
            mask_secrets(r#"const API_KEY: &str = "abcd1234é";"#, Syntax::Code),
            r#"const API_KEY: &str = "<redacted>";"#
        );
    }

    #[test]
    fn a_private_key_keeps_its_line_count() {
        let label = "RSA PRIVATE KEY-----";
        let text = format!("-----BEGIN {label}\nabc\ndef\n-----END {label}\nnext");
        let expected = format!("-----BEGIN {label}<redacted>\n\n\n-----END {label}\nnext");
        assert_eq!(mask_secrets(&text, Syntax::Code), expected);
    }
}
