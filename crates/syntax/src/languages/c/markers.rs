//! Blanks the macros that only mark a declaration, as `API` does in `API int f(void)`. The grammars
//! would take them for types and functions.
//!
//! A declaration has one type and one name, so any further word in it is a macro.

use std::borrow::Cow;

use graphflow_text::is_among;
use rustc_hash::FxHashSet;

use super::super::preprocessor::{
    Canvas, Kind, Token, comment_length, flatten_conditionals, literal_length, tokens,
};

/// A longer run of words, or list of a macro's arguments, is left as it is.
const MAX_WORDS: usize = 16;
const MAX_GROUP_TOKENS: usize = 2_000;

fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const"
            | "volatile"
            | "static"
            | "extern"
            | "inline"
            | "virtual"
            | "explicit"
            | "constexpr"
            | "consteval"
            | "constinit"
            | "friend"
            | "mutable"
            | "typename"
            | "typedef"
            | "register"
            | "thread_local"
            | "restrict"
            | "__inline"
            | "__inline__"
            | "__restrict"
            | "_Noreturn"
            | "__extension__"
    )
}

fn is_builtin_type(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "int"
            | "char"
            | "short"
            | "long"
            | "float"
            | "double"
            | "signed"
            | "unsigned"
            | "bool"
            | "auto"
    )
}

pub(super) fn prepare(text: &str) -> Cow<'_, str> {
    let mut canvas = Canvas(text.into());
    let all = flatten_conditionals(tokens(text), &mut canvas);
    let (directives, mut code): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|token| token.kind == Kind::Directive);
    let is_nullability = |token: &Token| {
        matches!(token.text, "_Nullable" | "_Nonnull" | "__nullable" | "__nonnull" | "__kindof")
    };
    code.extract_if(.., |token| is_nullability(token))
        .for_each(|token| canvas.blank(token.range()));
    // The grammar wants a type before the braces of a default, as in `f(Text text = {})`.
    for four in code.windows(4) {
        if let ["=", "{", "}", ")" | ","] = [0, 1, 2, 3].map(|at| four[at].text) {
            canvas.write(four[1].start, "0");
            canvas.blank(four[2].range());
        }
    }
    let mut markers = Markers { code: &code, canvas, defined: FxHashSet::default() };
    for define in directives.iter().filter(|token| token.directive() == "define") {
        markers.read_define(define);
    }
    let mut at = 0;
    while at < code.len() {
        at = markers.declaration(at).max(at + 1);
    }
    markers.canvas.0
}

struct Markers<'c, 't> {
    code: &'c [Token<'t>],
    canvas: Canvas<'t>,
    /// The macros that this file defines as nothing, or as an attribute.
    defined: FxHashSet<&'t str>,
}

/// A name with its qualifiers and arguments, by the positions of its tokens.
#[derive(Clone, Copy)]
struct Word {
    start: usize,
    end: usize,
    is_call: bool,
    /// Whether it is surely a type, as `int` and `struct node` are.
    is_type: bool,
}

impl<'t> Markers<'_, 't> {
    fn text(&self, at: usize) -> &'t str {
        self.code.get(at).map_or("", |token| token.text)
    }

    fn is_word(&self, at: usize) -> bool {
        self.code.get(at).is_some_and(|token| token.kind == Kind::Word)
    }

    fn blank(&mut self, start: usize, end: usize) {
        self.code[start..end].iter().for_each(|token| self.canvas.blank(token.range()));
    }

    /// A comment would end a macro's body, as the grammars read it.
    fn read_define(&mut self, define: &Token<'t>) {
        let mut words =
            define.text.split_once("define").map_or("", |(_, rest)| rest).split_whitespace();
        let (name, body) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        if body.is_empty()
            || is_qualifier(body)
            || body.starts_with("__attribute")
            || body.starts_with("__declspec")
        {
            self.defined.insert(name);
        }
        let mut at = 0;
        while let Some(found) = define.text[at..].find(['/', '"']) {
            let (start, rest) = (at + found, &define.text[at + found..]);
            let length = if rest.starts_with('"') {
                literal_length("", rest)
            } else {
                comment_length(rest).unwrap_or(1)
            };
            at = start + length;
            if rest.starts_with("/*") && !define.text[at..].trim().is_empty() {
                self.canvas.blank(define.start + start..define.start + at);
                let line_ends = rest[..length]
                    .match_indices('\n')
                    .map(|(end, _)| define.start + start + end - 1);
                line_ends
                    .filter(|&end| self.canvas.0.as_bytes()[end] == b' ')
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|end| self.canvas.write(end, "\\"));
            }
        }
    }

    /// The position after the bracket that closes the one at `at`.
    fn after_group(&self, at: usize, limit: usize) -> Option<usize> {
        let open = self.text(at);
        let close = ["()", "{}", "<>", "[]"].iter().find_map(|pair| pair.strip_prefix(open))?;
        let mut depth = 0;
        let length = self.code[at..].iter().take(limit).position(|token| {
            depth += i32::from(token.text == open) - i32::from(token.text == close);
            depth == 0 || (open == "<" && [";", "{"].contains(&token.text))
        });
        length.filter(|_| depth == 0).map(|length| at + length + 1)
    }

    fn looks_like_macro(&self, at: usize) -> bool {
        self.code[at].is_in_capitals()
            || self.text(at).starts_with("__")
            || self.defined.contains(self.text(at))
    }

    /// Reads the declaration that starts at `start`, and returns where the next one may.
    fn declaration(&mut self, start: usize) -> usize {
        let next = self.text(start + 1);
        match self.text(start) {
            "signals" | "Q_SIGNALS" if next == ":" => {
                self.blank(start, start + 1);
                self.canvas.write(self.code[start].start, "public");
                start + 2
            }
            "public" | "protected" | "private" => {
                self.blank(start + 1, start + 1 + usize::from(is_among(next, "slots Q_SLOTS")));
                start + 2 + usize::from(next != ":")
            }
            // `typedef NS_ENUM(Type, Name) {`
            "typedef"
                if ["_ENUM", "_OPTIONS"].iter().any(|end| next.ends_with(end))
                    && self.text(start + 2) == "("
                    && self.text(start + 6) == ")" =>
            {
                self.blank(start, start + 5);
                self.blank(start + 6, start + 7);
                self.canvas.write(self.code[start].start, "enum");
                self.rest(start + 7, false)
            }
            "template" if next == "<" => {
                self.after_group(start + 1, MAX_GROUP_TOKENS).unwrap_or(start + 1)
            }
            "[" if next == "[" => self.after_group(start, MAX_GROUP_TOKENS).unwrap_or(start + 1),
            "extern" if next.starts_with('"') => start + 2,
            ";" | "{" | "}" | ":" => start + 1,
            "@" | "-" | "+" => self.objective_c(start),
            "namespace" | "using" | "static_assert" => self.rest(start, true),
            _ if !self.is_word(start) => self.rest(start, false),
            _ => self.whole_line(start).unwrap_or_else(|| self.words(start)),
        }
    }

    /// A macro on a line of its own, such as `Q_OBJECT` or `BEGIN_NAMESPACE(x)`.
    fn whole_line(&mut self, start: usize) -> Option<usize> {
        let has_arguments = self.text(start + 1) == "(";
        let end =
            if has_arguments { self.after_group(start + 1, MAX_GROUP_TOKENS)? } else { start + 1 };
        let is_alone = self.code.get(end).is_none_or(|next| {
            next.starts_line
                && (next.kind == Kind::Word || ["}", "@", "[", "~"].contains(&next.text))
        });
        let name = self.text(start);
        let opens_or_closes = name.starts_with("Q_")
            || name.split('_').any(|part| is_among(part, "BEGIN END NAMESPACE"));
        // A return type can stand on the line before its function's name.
        let is_type = !opens_or_closes
            && (self.text(end + 1) == "(" && !self.code[end].is_in_capitals()
                || self.text(end + 1) == "::");
        (is_alone && self.code[start].is_in_capitals() && !is_type).then(|| {
            self.blank(start, end);
            end
        })
    }

    /// Splits the start of a declaration into words, and blanks those that it has too many of.
    fn words(&mut self, start: usize) -> usize {
        let (mut words, mut at, mut is_record) = (Vec::<Word>::new(), start, false);
        while words.len() < MAX_WORDS {
            let text = self.text(at);
            if is_qualifier(text) || ["*", "&", "final"].contains(&text) {
                at += 1;
            } else if is_among(text, "struct class union enum") {
                (is_record, at) = (true, at + 1);
            } else if let Some(mut word) = self.word(at) {
                word.is_type |= is_among(self.text(at.max(1) - 1), "struct union enum")
                    && !self.code[at].is_in_capitals();
                at = word.end;
                let continues_type = is_builtin_type(text)
                    && words.iter().any(|earlier| is_builtin_type(self.text(earlier.start)));
                words.extend((!continues_type).then_some(word));
            } else {
                break;
            }
        }
        let is_enclosed = self.text(at) == "("
            && self.is_word(at + 1)
            && self.text(at + 2) == ")"
            && self.text(at + 3) == "(";
        let defines_record = is_record && ["{", ":"].contains(&self.text(at));
        let has_no_name = defines_record
            || is_enclosed
            || (self.text(at) == "(" && ["*", "^", "&"].contains(&self.text(at + 1)))
            || self.text(at) == "operator";
        if is_enclosed && !words.is_empty() {
            self.blank(at, at + 1);
            self.blank(at + 2, at + 3);
        }
        // A constructor has no type.
        let is_constructor = self.text(at) == "~"
            || self.code[start..at].iter().any(|token| token.text == "explicit");
        let wanted = 2
            - usize::from(has_no_name)
            - usize::from(is_constructor)
            - usize::from(self.text(at) == "~");
        self.drop_extra(words, wanted.min(2), has_no_name);
        self.rest(at, is_record && defines_record)
    }

    fn word(&self, start: usize) -> Option<Word> {
        let mut end = start + usize::from(self.text(start) == "::");
        (self.is_word(end) && self.text(end) != "operator").then_some(())?;
        loop {
            end += 1;
            end = self
                .after_group(end, MAX_GROUP_TOKENS)
                .filter(|_| self.text(end) == "<")
                .unwrap_or(end);
            if self.text(end) != "::" || is_builtin_type(self.text(start)) {
                break;
            }
            end += 1 + usize::from(self.text(end + 1) == "~");
            if !self.is_word(end) || self.text(end) == "operator" {
                return None;
            }
        }
        // The name of a function is followed by no further word, unless that is a macro or a qualifier.
        let after = self.after_group(end, MAX_GROUP_TOKENS).filter(|_| self.text(end) == "(");
        let is_wrapper = |&after: &usize| {
            let is_followed = self.text(after) == "*"
                || (self.is_word(after)
                    && !is_among(self.text(after), "noexcept override final throw try requires"));
            let has_capitals = self
                .text(start)
                .split('_')
                .next_back()
                .is_some_and(|last| last.len() > 2 && !last.contains(char::is_lowercase));
            let is_only_qualified = self.text(after) == "const" && !self.is_word(after + 1);
            (self.looks_like_macro(start) || has_capitals || self.text(start) == "decltype")
                && is_followed
                && !is_only_qualified
                && !self.is_suffix(after)
        };
        let after = after.filter(is_wrapper);
        let is_type = is_builtin_type(self.text(start)) || self.text(start) == "decltype";
        Some(Word {
            start,
            end: after.unwrap_or(end),
            is_call: after.is_some() && !is_type,
            is_type,
        })
    }

    /// Whether only macros stand between `at` and the end of a declarator.
    fn is_suffix(&self, mut at: usize) -> bool {
        for _ in 0..MAX_WORDS {
            if !self.is_word(at)
                || !(self.looks_like_macro(at)
                    || is_among(self.text(at), "const noexcept override final"))
            {
                break;
            }
            at += 1;
            at = self
                .after_group(at, MAX_GROUP_TOKENS)
                .filter(|_| self.text(at) == "(")
                .unwrap_or(at);
        }
        [";", "{", "=", ":", "->", ","].contains(&self.text(at))
    }

    fn drop_extra(&mut self, mut words: Vec<Word>, wanted: usize, has_no_name: bool) {
        while words.len() > wanted {
            let likelihood = |(position, word): &(usize, &Word)| {
                let (text, is_last) = (self.text(word.start), position + 1 == words.len());
                let is_known = self.defined.contains(text)
                    || text.starts_with("__")
                    || text.split('_').any(|part| {
                        is_among(
                            part,
                            "API EXPORT INLINE CALL WINAPI DECL EXTERN CONSTEXPR NODISCARD",
                        )
                    });
                let is_macro = !word.is_type && (word.is_call || self.looks_like_macro(word.start));
                let is_plain = !word.is_type && word.end == word.start + 1 && !is_last;
                (
                    is_macro && is_known && !is_last,
                    is_macro && !is_last,
                    is_macro && !has_no_name,
                    is_plain,
                    std::cmp::Reverse(*position),
                )
            };
            let Some((position, _)) =
                words.iter().enumerate().max_by_key(likelihood).filter(|(_, word)| !word.is_type)
            else {
                return;
            };
            let Word { start, end, is_call, .. } = words.remove(position);
            let has_arguments = !is_call && self.text(end) == "(" && position == words.len();
            self.blank(
                start,
                if has_arguments {
                    self.after_group(end, MAX_GROUP_TOKENS).unwrap_or(end)
                } else {
                    end
                },
            );
        }
        // `API(int) f(void)`
        if let [Word { start, end, is_call: true, .. }, _] = words[..] {
            let holds_type = self.code[start + 2..end - 1]
                .iter()
                .all(|token| token.kind == Kind::Word || token.text == "*");
            if holds_type {
                self.blank(start, start + 2);
                self.blank(end - 1, end);
            } else {
                self.blank(start + 1, end);
            }
        }
    }

    /// Passes over the rest of a declaration, and blanks the macros after its parameters. The body of
    /// one that `has_members` is left to be read.
    fn rest(&mut self, mut at: usize, has_members: bool) -> usize {
        while at < self.code.len() {
            match self.text(at) {
                ";" | "}" => return at + 1,
                "{" if has_members => return at + 1,
                "{" => {
                    let end = self.after_group(at, usize::MAX).unwrap_or(self.code.len());
                    (at..end).for_each(|inside| self.statement(inside));
                    return end;
                }
                // `(WINAPI *name)`
                "(" if self.is_word(at + 1)
                    && self.looks_like_macro(at + 1)
                    && self.text(at + 2) == "*"
                    && self.text(at + 4) == ")"
                    && self.text(at + 5) == "(" =>
                {
                    self.blank(at + 1, at + 2);
                    at += 5;
                }
                "[" | "(" => {
                    at = self.after_group(at, MAX_GROUP_TOKENS).unwrap_or(at + 1);
                    while self.is_word(at) && self.is_suffix(at) {
                        let end = self
                            .after_group(at + 1, MAX_GROUP_TOKENS)
                            .filter(|_| self.text(at + 1) == "(")
                            .unwrap_or(at + 1);
                        self.blank(at, if self.looks_like_macro(at) { end } else { at });
                        at = end;
                    }
                }
                _ => at += 1,
            }
        }
        at
    }

    /// In a body: Qt's macros, and a macro that stands for a loop's head, which is made a statement.
    fn statement(&mut self, at: usize) {
        let (text, before) = (self.text(at), self.text(at.max(1) - 1));
        if matches!(text, "emit" | "Q_EMIT") && self.is_word(at + 1) {
            self.blank(at, at + 1);
        } else if matches!(text, "SIGNAL" | "SLOT")
            && self.text(at + 3) == "("
            && let Some(end) = self.after_group(at + 3, MAX_GROUP_TOKENS)
        {
            self.blank(at + 4, end - 1);
        } else if text == "Q_UNUSED" && self.text(at + 3) == ")" && self.text(at + 4) != ";" {
            self.blank(at, at + 2);
            self.canvas.write(self.code[at + 3].start, ";");
        } else if [";", "{", "}"].contains(&before)
            && self.text(at + 1) == "("
            && self.is_word(at)
            && text.to_ascii_lowercase().replace('_', "").contains("foreach")
            && let Some(end) = self
                .after_group(at + 1, MAX_GROUP_TOKENS)
                .filter(|&end| self.text(end) == "{" || self.is_word(end))
            && let gap @ 1.. = self.code[end].start - 1
            && b" \t".contains(&self.canvas.0.as_bytes()[gap])
        {
            self.canvas.write(gap, ";");
        }
    }

    /// A method or a property, whose macros stand at its end, or the first line of a class.
    fn objective_c(&mut self, start: usize) -> usize {
        let is_member = self.text(start) != "@" || self.text(start + 1) == "property";
        let mut at = start + 1;
        while let Some(token) = self
            .code
            .get(at)
            .filter(|token| !["{", ";"].contains(&token.text) && (is_member || !token.starts_line))
        {
            let is_macro = is_member
                && token.is_in_capitals()
                && self.is_word(at - 1)
                && self.is_suffix(at)
                && self.text(at + 1) != ":";
            let end = self
                .after_group(at + 1, MAX_GROUP_TOKENS)
                .filter(|_| is_macro && self.text(at + 1) == "(")
                .unwrap_or(at + 1);
            self.blank(at, if is_macro { end } else { at });
            at = end;
        }
        if is_member { self.rest(at, false) } else { at }
    }
}
