//! Finds the values that a name is bound to, in the notations of code, config, markup and shell.

mod bare;
mod expression;

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::name::{Name, Role};
use crate::{Syntax, line_before, pattern};

/// How far behind a name its value can start.
const REACH_BYTES: usize = 240;

pub(crate) struct Bound {
    pub range: Range<usize>,
    /// Whether it is the name's own value, rather than an argument or a word near the name.
    pub is_direct: bool,
}

/// A name, and where its value starts.
struct Site<'s> {
    text: &'s str,
    name: &'s Name,
    syntax: Syntax,
    /// The name's line, up to the name.
    before: &'s str,
    start: usize,
}

/// What can stand between a name and its value.
static BINDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)^ (?<closed> \\?["'`] | \*\* )? (?:
            # `name="password" value="x"`, and its like in YAML, JSON, HCL and property lists
            (?<pair> (?: \s*,\s* | \s*</\w+>\s*< | \s*>\s*< | \s*\{[^{}]*?\s | \s+ (?:\w+="[^"\n]*"\s+)? )
                     ["']? (?i: value | default | defaultValue | string | content ) ["']? [\ \t]* [:=>] )
          | (?<element> (?: \s+\w+="[^"\n]*" )* > (?:<!\[CDATA\[)? )
          | \]? \)? [?!]? (?:
              (?<assign> (?: [\ \t]*:[\ \t]*[\w&'\[\]<>.,|?*\ ]+?\ | \ [\w\[\]*.]+\ | \[\w*\] (?:\ PROGMEM)?
                           | \s*\{\ ?get;[^{}]*\} | \ As\ \w+ )?
                         [\ \t]* (?: \|\|= | \?\?= | \?= | := | => | <- | === | == | !==? | = ) )
            | (?<fallback> \s* (?: \|\| | \?\? | \?: | or\b | \.(?:equals|unwrap_or|orElse)\( ) | \ (?:to|->)\  )
            | (?<colon> [\ \t]*: (?:\*\*)? )
            | (?<call> \( )
            | (?<comma> , )
            | (?<space> [\ \t]+ (?:is\ )? ) ) )"#,
    )
});

pub(crate) fn values_of(text: &str, name: &Name, syntax: Syntax) -> Vec<Bound> {
    let end = name.range.end;
    let Some(binder) = BINDER.captures(&text.as_bytes()[end..text.len().min(end + REACH_BYTES)])
    else {
        return Vec::new();
    };
    let is = |group: &str| binder.name(group).is_some();
    let (before, after) =
        (line_before(text, name.range.start, 120), end + binder.get_match().end());
    let start = after + blanks(&text[after..]);
    let is_quoted = before.ends_with(['"', '\'', '`']);
    let outside = before.trim_end_matches(['"', '\'', '`', '\\', ':']).trim_end();
    let site = Site { text, name, syntax, before, start };
    match () {
        () if is("call") => site.arguments(),
        // `-Dsonar.login=…`
        () if name.role == Role::Call && binder.get_match().as_bytes() == b"=" => {
            site.assigned(true).into_iter().map(Bound::indirect).collect()
        }
        () if name.role == Role::Call => Vec::new(),
        // The verb, in prose.
        () if name.words == ["pass"]
            && text[end..].starts_with(' ')
            && !is("assign")
            && !is("pair")
            && syntax != Syntax::Config =>
        {
            Vec::new()
        }
        () if is("pair") && text[..after].ends_with('>') => site.element(),
        () if is("element") && (is_quoted || before.ends_with(['<', ':'])) => site.element(),
        () if is("pair") => site.expression_or(|| site.rest_of_line()),
        () if is("fallback") => site.literals(false),
        // `shown ? "password" : "text"`, `case "password":`
        () if is("colon") && (outside.ends_with('?') || outside.ends_with("case")) => Vec::new(),
        () if is("assign") || is("colon") => {
            let is_tight = binder.get_match().as_bytes() == b"=" && start == after;
            site.expression_or(|| site.assigned(is_tight))
        }
        // `getenv("DB_PASSWORD", "…")`, `put("password", "…")`
        () if is("comma") && is_quoted && outside.ends_with('(') => {
            let callee = outside.trim_end_matches('(').rsplit(['.', ' ', ':', '>']).next();
            let callee = callee.unwrap_or_default().to_lowercase();
            let stores = ["put", "set", "env", "define", "add"].iter().any(|s| callee.contains(s));
            let is_direct = name.is_upper_case(text) || (stores && !callee.contains("argument"));
            let values = site.literals(false).into_iter();
            values.map(|bound| if is_direct { bound } else { bound.indirect() }).collect()
        }
        () if is("comma") && is_quoted && text[name.range.clone()].starts_with("--") => {
            site.literals(false).into_iter().map(Bound::indirect).collect()
        }
        () if is("space") && !is("closed") => site.adjacent(),
        () => Vec::new(),
    }
}

fn blanks(text: &str) -> usize {
    text.len() - text.trim_start_matches([' ', '\t']).len()
}

impl Bound {
    fn indirect(self) -> Bound {
        Bound { is_direct: false, ..self }
    }
}

impl Site<'_> {
    fn expression_or(&self, bare: impl FnOnce() -> Vec<Bound>) -> Vec<Bound> {
        Some(self.literals(false)).filter(|found| !found.is_empty()).unwrap_or_else(bare)
    }

    fn arguments(&self) -> Vec<Bound> {
        let is_call = self.name.role == Role::Call;
        if !is_call && self.name.is_getter(self.text) {
            return Vec::new();
        }
        let mut all = self.literals(true);
        let is_own = match Vec::from_iter(self.name.words.iter().map(String::as_str))[..] {
            [.., "login"] => all.len() == 2 && all[0].is_direct,
            _ => !is_call && all.len() == 1 && self.name.is_setter(self.text),
        };
        all.retain(|bound| !is_call || bound.range.start > self.start + 1);
        let judged =
            |bound: Bound| Bound { is_direct: is_own && (is_call || bound.is_direct), ..bound };
        all.into_iter().map(judged).collect()
    }
}
