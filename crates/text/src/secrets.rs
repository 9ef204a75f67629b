//! Masks credentials before text is indexed or quoted.
//!
//! Line numbers are kept, and in code only the inside of literals changes, so it parses as before.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

const MASK: &str = "REDACTED";
/// Outside config, shorter literals under a secret's name are labels and placeholders.
const MIN_LITERAL_BYTES: usize = 6;
/// Lexers have tokens too. Only one this long is a credential by that name alone.
const MIN_TOKEN_BYTES: usize = 16;

/// Decides what a secret's value looks like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Only string literals are values: `password = read()` holds no secret.
    Code,
    /// Shell and prose, where one bare word can be a value too.
    Loose,
    /// A value is whatever follows its key.
    Config,
}

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is valid")
}

/// The end of a secret's name, and what stands between it and its value.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?ix)
        (?<name> pass (?:word|wd|phrase)? | pwd | secret | credentials? | token
               | (?:secret|api|access|private|signing|encryption) [_.-]? key (?:_base)? )
        (?: [_.-]? (?:prod|production|dev|live|staging|test|value|[0-9]+) )?
        (?: (?<element> >)
          | (?<default> ["'],\ ?)
          | ["']? \n [\ \t]* value: [\ \t]*
          | ["']? \]? [\ \t]* (?: :\ *[\w&'\[\].\ ]+\ =\ | := | => | [:=] ) [\ \t]*
          | (?<spaced> \ +) )"#,
    )
});

/// Secrets that are known by their own shape. Each alternative captures the part to mask.
static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) PRIVATE\ KEY[A-Z\ ]*----- ([\w\s+/=\\"',:-]*?[\w+/=]{8}[\w\s+/=\\"',:-]*?) -----END
           | ://[^\s:/@"']*: ([^\s/@"'$\{<%]+) @
           | Bearer\ ([\w.~+/-]*[0-9][\w.~+/=-]{7,} | [\w.~+/=-]{20,})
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
        let (Some(name), start) = (found.name("name"), found.get_match().end()) else { continue };
        let key = Key::ending_at(text, name.range());
        let value = match syntax {
            _ if start < masked_to || !key.is_secret() => None,
            Syntax::Config if found.name("element").is_some() => element_text(text, start),
            // `ENV DB_PASSWORD value`
            Syntax::Config if found.name("spaced").is_some() => {
                key.before.ends_with("ENV ").then(|| rest_of_line(text, start))
            }
            _ if found.name("element").or(found.name("spaced")).is_some() => None,
            // `getenv("DB_PASSWORD", "value")`
            _ if found.name("default").is_some() && !key.is_variable_name() => None,
            Syntax::Config => quoted(text, start).or_else(|| config_value(text, &key, start)),
            Syntax::Code => quoted(text, start).filter(|value| key.can_hold(&text[value.clone()])),
            Syntax::Loose => quoted(text, start)
                .or_else(|| word(text, &key, start))
                .filter(|value| key.can_hold(&text[value.clone()])),
        };
        if let Some(value) = value.filter(|value| !is_placeholder(&text[value.clone()])) {
            masked_to = value.end;
            secrets.push(value);
        }
    }
    if secrets.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(mask(text, secrets)) }
}

/// A name that ends like a secret's.
struct Key<'t> {
    /// The text before the whole name, the name, and its last word.
    before: &'t str,
    whole: &'t str,
    ending: &'t str,
}

impl<'t> Key<'t> {
    fn ending_at(text: &'t str, ending: Range<usize>) -> Self {
        let earlier = text.as_bytes()[..ending.start].iter().rev().take(80);
        let start = ending.start
            - earlier
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
                .count();
        Key { before: &text[..start], whole: &text[start..ending.end], ending: &text[ending] }
    }

    fn is(&self, ending: &str) -> bool {
        self.ending.eq_ignore_ascii_case(ending)
    }

    fn qualifier(&self) -> String {
        self.whole[..self.whole.len() - self.ending.len()].to_ascii_lowercase()
    }

    /// `db_pass` is one; `bypass` and `first_pass` are not.
    fn is_secret(&self) -> bool {
        let owners = [
            "", "db", "mysql", "smtp", "mail", "ftp", "admin", "user", "root", "redis", "auth",
            "proxy",
        ];
        !self.is("pass")
            || self
                .qualifier()
                .trim_end_matches(['_', '-'])
                .rsplit(['_', '-'])
                .next()
                .is_some_and(|owner| owners.contains(&owner))
    }

    fn is_variable_name(&self) -> bool {
        !self.whole.contains(char::is_lowercase)
            && self.before.trim_end_matches(['"', '\'']).ends_with('(')
    }

    /// Whether `literal` is a credential rather than a label, a route or an option.
    fn can_hold(&self, literal: &str) -> bool {
        let is_qualified = ["api", "auth", "access", "refresh", "bot", "secret"]
            .iter()
            .any(|word| self.qualifier().contains(word));
        let is_long = literal.len()
            >= if self.is("token") && !is_qualified { MIN_TOKEN_BYTES } else { MIN_LITERAL_BYTES };
        let letters = |text: &str| text.replace(['_', '-'], "").to_lowercase();
        let is_label = letters(self.whole).ends_with(&letters(literal))
            || literal.starts_with('/')
            || (literal.contains(' ')
                && (literal.starts_with(char::is_uppercase) || self.is("token")))
            || ["same-origin", "include", "new-password", "current-password"].contains(&literal);
        let is_choice = self.before.ends_with("? '") || self.before.ends_with("? \"");
        is_long && !is_label && !is_choice && !literal.contains("$(") && !literal.contains("${")
    }
}

/// Replaces each secret by the mask. Its quotes, commas and line ends stay, as they may be syntax.
fn mask(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for secret in secrets {
        if secret.start >= done {
            masked.push_str(&text[done..secret.start]);
            masked.push_str(MASK);
        }
        let (hidden, is_multiline) = (
            &text[secret.start.max(done)..secret.end.max(done)],
            text[secret.clone()].contains('\n'),
        );
        masked.extend(
            hidden.chars().filter(|c| is_multiline && matches!(c, '\n' | '"' | '\'' | ',')),
        );
        done = secret.end.max(done);
    }
    masked + &text[done..]
}

/// The inside of the one-line string literal at `start`.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let start = start + usize::from(text[start..].starts_with(['b', 'r', 'u']));
    let quote = text[start..].chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let mut escaped = false;
    let (length, last) = text[start + 1..].char_indices().find(|&(_, c)| {
        let ends = c == '\n' || (c == quote && !escaped);
        escaped = c == '\\' && !escaped;
        ends
    })?;
    (last == quote).then_some(start + 1..start + 1 + length)
}

/// A bare value: after a tight `=`, or with a digit in it. A call or a type is none.
fn word(text: &str, key: &Key, start: usize) -> Option<Range<usize>> {
    let word = text[start..].split(|c: char| c.is_whitespace() || ";&`\"',)".contains(c)).next()?;
    let is_assigned = text[..start].ends_with('=') && !key.whole.contains(char::is_lowercase);
    (!word.contains(['(', '[', '$', '<']) && (is_assigned || word.contains(char::is_numeric)))
        .then_some(start..start + word.len())
}

/// The text of `<password>…</password>`.
fn element_text(text: &str, start: usize) -> Option<Range<usize>> {
    let end = start + text[start..].find(['<', '\n'])?;
    text[end..].starts_with("</").then_some(start..end)
}

fn rest_of_line(text: &str, start: usize) -> Range<usize> {
    start..start + text[start..].split('\n').next().unwrap_or_default().trim_end().len()
}

/// The rest of the line, or the YAML block or scalar under it.
fn config_value(text: &str, key: &Key, start: usize) -> Option<Range<usize>> {
    let line = rest_of_line(text, start);
    let value = &text[line.clone()];
    if !matches!(value, "" | "|" | "|-" | "|+" | ">" | ">-" | ">+") {
        let is_setting = key.is("token")
            && (value.parse::<u32>().is_ok() || matches!(value, "read" | "write" | "none"));
        return (!value.starts_with(['{', '[', ':']) && !is_setting).then_some(line);
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    let own = indent(&text[key.before.rfind('\n').map_or(0, |at| at + 1)..start]);
    let mut lines = text[start..].split('\n');
    let first = lines.next()?.len();
    let is_scalar =
        |line: &&str| !value.is_empty() || !(line.contains(": ") || line.ends_with(':'));
    let block = lines.take_while(|line| indent(line) > own).take_while(is_scalar);
    Some(start..start + first + block.map(|line| line.len() + 1).sum::<usize>())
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

    /// In each case, `hunter2x` is the secret and all else must stay.
    fn check(syntax: Syntax, cases: &[&str]) {
        for text in cases {
            assert_eq!(mask_secrets(text, syntax), text.replace("hunter2x", MASK));
        }
    }

    #[test]
    fn config_values_are_masked() {
        check(
            Syntax::Config,
            &[
                "db:\n  password: hunter2x\n  port: 1",
                r#"{"apiKey": "hunter2x", "n": 1}"#,
                "AUTH_TOKEN=hunter2x",
                "db_pwd: hunter2x\npass: hunter2x\nbypass: yes",
                "<password>hunter2x</password>",
                "ENV DB_PASSWORD hunter2x",
                "- name: DB_PASSWORD\n  value: hunter2x",
                "url: postgres://app:hunter2x@db/x",
                "password: ${DB_PASSWORD}",
                "id-token: write\nmax_token: 512",
                "secret:\n  name: shared",
            ],
        );
        assert_eq!(
            mask_secrets("secret: |\n  a\n  b\nport: 1", Syntax::Config),
            "secret: REDACTED\n\n\nport: 1"
        );
        assert_eq!(
            mask_secrets("password:\n  a\nport: 1", Syntax::Config),
            "password:REDACTED\n\nport: 1"
        );
    }

    #[test]
    fn code_keeps_everything_but_literal_credentials() {
        check(
            Syntax::Code,
            &[
                r#"const API_KEY: &str = "hunter2x";"#,
                r#"SECRET_KEY: Final[str] = b"hunter2x""#,
                r#"PASSWORD_PROD = getenv("DB_PASSWORD", "hunter2x")"#,
                r#"API_TOKEN = 'hunter2x'"#,
                "password = read(); token = 'identifier'; if password == 'abcdefgh1': pass",
                "{ credentials: 'same-origin', forgotPassword: '/forgot', RESET_PASSWORD: 'RESET_PASSWORD' }",
                "show ? 'password' : 'text-input'; fields = ['password', 'username']",
                "s.startsWith('-----BEGIN PRIVATE KEY-----'); between(); s.endsWith('-----END')",
            ],
        );
    }

    #[test]
    fn shell_and_prose_keep_their_meaning() {
        check(
            Syntax::Loose,
            &[
                "PASSWORD=hunter2x; login",
                "password: hunter2x",
                r#"TOKEN=$(fetch); password=$1; secret="$(fetch "$1")""#,
                "Each token: a word. def login(password: str) -> bool: token = lexer.next()",
            ],
        );
    }

    #[test]
    fn a_private_key_keeps_its_line_count() {
        let label = "RSA PRIVATE KEY-----";
        let text = format!("-----BEGIN {label}\nabcdefgh1\ndef\n-----END {label}\nnext");
        assert_eq!(
            mask_secrets(&text, Syntax::Code),
            format!("-----BEGIN {label}REDACTED\n\n\n-----END {label}\nnext")
        );
    }
}
