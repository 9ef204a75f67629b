//! The tokens and `#if` branches of C, C++ and C#. The grammars read a conditional only around
//! whole declarations and statements, so any other is blanked out.

use std::borrow::Cow;
use std::ops::Range;

/// Of a conditional inside a statement, a later branch with more tokens than this is kept.
const MAX_DROPPED_TOKENS: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Literal,
    Sign,
    /// A whole line that starts with `#`, with those that continue it.
    Directive,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub start: usize,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Whether it is written as macros usually are.
    pub fn is_in_capitals(&self) -> bool {
        self.kind == Kind::Word && self.text.len() > 2 && !self.text.contains(char::is_lowercase)
    }

    pub fn directive(&self) -> &str {
        let rest = self
            .text
            .strip_prefix('#')
            .filter(|_| self.kind == Kind::Directive)
            .unwrap_or_default();
        rest.trim_start().split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default()
    }
}

/// A text whose parts can be replaced by others of the same length.
pub(super) struct Canvas<'t>(pub Cow<'t, str>);

impl Canvas<'_> {
    pub fn blank(&mut self, range: Range<usize>) {
        let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
        self.write(range.start, &String::from_iter(self.0[range].bytes().map(blank)));
    }

    pub fn write(&mut self, at: usize, text: &str) {
        self.0.to_mut().replace_range(at..at + text.len(), text);
    }
}

pub(super) fn prepare(text: &str) -> Cow<'_, str> {
    let mut canvas = Canvas(text.into());
    if text.contains("#if") {
        flatten_conditionals(tokens(text), &mut canvas);
    }
    canvas.0
}

/// All but comments.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (bytes, mut all, mut at, mut starts_line) = (text.as_bytes(), Vec::new(), 0, true);
    let is_word =
        |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte) || **byte > 0x7f;
    while let Some(&byte) = bytes.get(at) {
        let rest = &text[at..];
        let (kind, length) = match byte {
            b'#' if starts_line => (Some(Kind::Directive), directive_length(rest)),
            b'/' if let Some(length) = comment_length(rest) => (None, length),
            b'"' | b'\'' => (Some(Kind::Literal), literal_length(&text[..at], rest)),
            b'0'..=b'9' => (
                Some(Kind::Literal),
                rest.as_bytes().iter().take_while(|byte| is_word(byte) || **byte == b'\'').count(),
            ),
            _ if is_word(&&byte) => {
                (Some(Kind::Word), rest.as_bytes().iter().take_while(is_word).count())
            }
            _ if byte.is_ascii_whitespace() || byte == b'\\' => (None, 1),
            _ => (
                Some(Kind::Sign),
                if rest.starts_with("::") || rest.starts_with("->") { 2 } else { 1 },
            ),
        };
        all.extend(kind.map(|kind| Token { kind, text: &rest[..length], start: at, starts_line }));
        starts_line = kind.is_none() && (starts_line || byte == b'\n');
        at += length;
    }
    all
}

pub(super) fn comment_length(text: &str) -> Option<usize> {
    match text.as_bytes().get(..2)? {
        b"//" => Some(text.find('\n').unwrap_or(text.len())),
        b"/*" => Some(text[2..].find("*/").map_or(text.len(), |end| end + 4)),
        _ => None,
    }
}

/// A plain literal ends with its line at the latest.
pub(super) fn literal_length(before: &str, text: &str) -> usize {
    let (bytes, quote) = (text.as_bytes(), text.as_bytes()[0]);
    let until = |start: usize, end: &str| {
        text[start..].find(end).map_or(text.len(), |at| start + at + end.len())
    };
    if text.starts_with("\"\"\"") {
        return until(3, "\"\"\"");
    } else if quote == b'"'
        && before.ends_with('R')
        && let Some(open) = bytes.iter().take(18).position(|&byte| byte == b'(')
    {
        return until(open, &format!("){}\"", &text[1..open]));
    } else if quote == b'"'
        && before.trim_end_matches('$').ends_with('@')
        && !text[..until(1, "\"")].ends_with("\\\"")
    {
        return until(1, "\"");
    }
    let mut at = 1;
    while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != quote && byte != b'\n') {
        at += 1 + usize::from(byte == b'\\');
    }
    text.ceil_char_boundary(at + usize::from(bytes.get(at) == Some(&quote)))
}

fn directive_length(text: &str) -> usize {
    let mut at = 0;
    while let Some(found) = text[at..].find(['\n', '/', '"']) {
        at += found;
        at += match text.as_bytes()[at] {
            b'\n' if !text[..at].trim_end_matches('\r').ends_with('\\') => return at,
            b'"' => literal_length("", &text[at..]),
            _ => comment_length(&text[at..]).unwrap_or(1),
        };
    }
    text.len()
}

/// Blanks the directives of each conditional that splits a statement, and its later branches where
/// they repeat the first. Returns the tokens that are left.
pub(super) fn flatten_conditionals<'t>(
    tokens: Vec<Token<'t>>,
    canvas: &mut Canvas,
) -> Vec<Token<'t>> {
    let (mut kept, mut open): (Vec<Token>, Vec<Vec<usize>>) = (Vec::new(), Vec::new());
    // The braces and parentheses that are open before each kept token.
    let (mut depths, mut depth) = (Vec::new(), [0; 2]);
    for (position, token) in tokens.iter().enumerate() {
        match token.directive() {
            "if" | "ifdef" | "ifndef" => open.push(vec![kept.len()]),
            "else" | "elif" | "elifdef" | "elifndef" | "endif" => {
                open.last_mut().into_iter().for_each(|group| group.push(kept.len()))
            }
            _ => {}
        }
        kept.push(*token);
        depths.push(depth);
        match token.text {
            "{" => depth[0] += 1,
            "}" => depth[0] -= 1,
            "(" => depth[1] += 1,
            ")" => depth[1] -= 1,
            _ => {}
        }
        let Some(group) = open.pop_if(|_| token.directive() == "endif") else { continue };
        let is_code = |token: &&Token| token.kind != Kind::Directive;
        let last_before =
            |end: usize| kept[..end].iter().rev().take(MAX_DROPPED_TOKENS).find(is_code);
        let is_boundary = |end: usize| {
            last_before(end).is_none_or(|last| {
                [";", "{", "}", ":"].contains(&last.text) || last.is_in_capitals()
            })
        };
        let next = tokens[position..]
            .iter()
            .take(MAX_DROPPED_TOKENS)
            .find(is_code)
            .map_or("", |next| next.text);
        let is_balanced = group.iter().all(|&at| depths[at] == depths[group[0]]);
        let starts_with_else = kept.get(group[0] + 1).is_some_and(|first| first.text == "else");
        if is_balanced
            && group.iter().all(|&at| is_boundary(at))
            && next != "else"
            && !starts_with_else
        {
            continue;
        }
        let is_list = depths[group[0]][1] == 0
            && last_before(group[1]).is_some_and(|last| [",", "]"].contains(&last.text));
        let is_repeated = !is_list
            && (!is_boundary(group[0]) || !is_boundary(group[1]))
            && kept.len() - group[1] <= MAX_DROPPED_TOKENS;
        group.iter().for_each(|&at| canvas.blank(kept[at].range()));
        if is_repeated || (!is_balanced && depths[group[1]] != depths[group[0]]) {
            canvas.blank(kept[group[1]].start..token.start);
            depth = depths[group[1]];
            kept.truncate(group[1]);
            depths.truncate(group[1]);
        }
    }
    kept
}
