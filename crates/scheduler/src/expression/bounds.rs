//! Keeps an expression from making a value that does not fit in memory. Fuel counts steps, and one
//! step can repeat a list a million times.

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, State, Value, filters};

use super::invalid;
use crate::MAX_VALUE_BYTES;

/// An operand ends at one of these.
const KEYWORDS: [&str; 9] = ["and", "or", "not", "if", "elif", "else", "in", "for", "recursive"];

/// Takes this many bytes, and keeps none.
struct Room(usize);

impl std::io::Write for Room {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(std::io::ErrorKind::FileTooLarge)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// The length of its JSON.
pub(crate) fn size_of(value: &serde_json::Value) -> usize {
    let mut room = Room(usize::MAX);
    _ = serde_json::to_writer(&mut room, value);
    usize::MAX - room.0
}

fn too_large() -> Error {
    invalid(format!("its value is over {} MB; write it to a file instead", MAX_VALUE_BYTES >> 20))
}

/// A repeated list is lazy, so this reads it only up to the limit.
pub(super) fn check(value: &Value) -> Result<(), Error> {
    if matches!(value.kind(), ValueKind::None | ValueKind::Bool | ValueKind::Number) {
        return Ok(());
    }
    serde_json::to_writer(Room(MAX_VALUE_BYTES), value)
        .map_err(|error| if error.is_io() { too_large() } else { invalid(error) })
}

fn check_copies(count: usize, text: &Value) -> Result<(), Error> {
    let bytes = count.saturating_mul(text.as_str().map_or(0, str::len));
    if bytes > MAX_VALUE_BYTES { Err(too_large()) } else { Ok(()) }
}

pub(super) fn add_filters(environment: &mut Environment) {
    environment.add_filter("bounded", |value: Value| check(&value).map(|()| value));
    let (join, replace) =
        (Value::from_function(filters::join), Value::from_function(filters::replace));
    environment.add_filter("join", move |state: &mut State, args: &[Value]| {
        if let [items, separator, ..] = args {
            check_copies(items.len().unwrap_or(0), separator)?;
        }
        join.call(state, args)
    });
    environment.add_filter("replace", move |state: &mut State, args: &[Value]| {
        if let [text, old, new, ..] = args {
            check_copies(text.to_string().matches(&old.to_string()).count(), new)?;
        }
        replace.call(state, args)
    });
}

/// `source` with each product put through the `bounded` filter. Lines stay as they are.
pub(super) fn with_bounded_products(source: &str, is_expression: bool) -> String {
    // For each open bracket, where its current operand starts and whether that multiplies.
    let (mut operands, mut insertions) = (vec![(None, false)], Vec::new());
    let (mut end, mut follows_operator, mut follows_link) = (0, true, false);
    let tokens = tokenize(source, is_expression, SyntaxConfig::default()).map_while(Result::ok);
    for token in tokens.map(Some).chain([None]) {
        let (token, span) = token.unzip();
        let opens = matches!(token, Some(Token::ParenOpen | Token::BracketOpen | Token::BraceOpen));
        let closes =
            matches!(token, Some(Token::ParenClose | Token::BracketClose | Token::BraceClose));
        let is_operator = matches!(
            token,
            Some(Token::Mul | Token::Div | Token::FloorDiv | Token::Mod | Token::Pow)
        );
        let continues = match &token {
            Some(Token::Ident(word)) => follows_link || !KEYWORDS.contains(word),
            Some(Token::Minus) => follows_operator,
            Some(
                Token::Dot
                | Token::Pipe
                | Token::Str(_)
                | Token::String(_)
                | Token::Int(_)
                | Token::Int128(_)
                | Token::Float(_),
            ) => true,
            // A `*` with nothing before it spreads a list into arguments.
            _ => opens || (is_operator && !follows_operator),
        };
        let Some(operand) = operands.last_mut() else { break };
        if continues {
            operand.0 = operand.0.or(span.map(|span| span.start_offset as usize));
            operand.1 |= matches!(token, Some(Token::Mul));
        } else if let (Some(start), true) = std::mem::take(operand) {
            insertions.extend([(start, "(("), (end, ")|bounded)")]);
        }
        if opens {
            operands.push((None, false));
        } else if closes {
            operands.pop();
        }
        follows_operator =
            opens || is_operator || matches!(token, Some(Token::Minus)) || !(continues || closes);
        follows_link = matches!(token, Some(Token::Dot | Token::Pipe | Token::Ident("is")));
        end = span.map_or(end, |span| span.end_offset as usize);
    }
    insertions.sort_by_key(|(at, _)| *at);
    let (mut bounded, mut done) = (String::new(), 0);
    for (at, text) in insertions {
        bounded.extend([&source[done..at], text]);
        done = at;
    }
    bounded + &source[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_product_is_wrapped_whole_and_nothing_else_is() {
        for marked in [
            "{{ 1 + ‹a.in[0] * -b(c, *d) / 2› ~ 'é*' }} * text",
            "{% if ‹2 * x | length› > 3 and y %}{% set z = ‹[‹[1] * 9›] * 9› %}{% endif %}",
            "{% for x in ‹'-' * n› if x %}{{ {'a': ‹x * 2›} }}{% endfor %}",
        ] {
            let expected = marked.replace('‹', "((").replace('›', ")|bounded)");
            assert_eq!(with_bounded_products(&marked.replace(['‹', '›'], ""), false), expected);
        }
    }
}
