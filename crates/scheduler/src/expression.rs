//! Expressions and templates, through minijinja.

mod bounds;

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, ValueKind};
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior};
use serde_json::Value;

use crate::{Fields, MAX_OUTPUT_BYTES};
pub(crate) use bounds::size_of;
use bounds::with_bounded_products;

const FUEL: u64 = 1_000_000;
const BRACE: &str = "{{ '{' }}";

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(FUEL));
    environment.set_syntax(
        SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default(),
    );
    environment.set_formatter(|out, _, value| Ok(out.write_str(&text_of(&to_json(value)?))?));
    bounds::add_filters(&mut environment);
    environment.add_function("fail", |message: String| Err::<(), _>(invalid(message)));
    environment.add_filter("fromjson", |text: &str| {
        serde_json::from_str::<Value>(text)
            .map(|value| minijinja::Value::from(Serde(value)))
            .map_err(invalid)
    });
    environment
});

/// Gives the values of variables. A name can be a dotted path.
pub(crate) type Variables<'v> = &'v dyn Fn(&BTreeSet<String>) -> Fields;

fn invalid(cause: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause.to_string())
}

fn to_json(value: &minijinja::Value) -> Result<Value, Error> {
    if value.kind() == ValueKind::Undefined {
        return Err(ErrorKind::UndefinedError.into());
    }
    bounds::check(value)?;
    serde_json::to_value(value).map_err(invalid)
}

pub(crate) fn is_function(name: &str) -> bool {
    ENVIRONMENT.globals().any(|(own, _)| own == name)
}

fn without_functions(paths: HashSet<String>) -> BTreeSet<String> {
    paths.into_iter().filter(|path| !is_function(path)).collect()
}

fn explain(source: &str, error: &Error) -> String {
    let cause = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
    let line = source.lines().nth(error.line().unwrap_or(1).saturating_sub(1)).unwrap_or(source);
    format!("{cause}, in `{}`", graphflow_text::one_line(line, 120))
}

/// Text stays as it is, null is nothing, and the rest is JSON.
pub(crate) fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub(crate) fn is_true(value: &Value) -> bool {
    minijinja::Value::from(Serde(value)).is_true()
}

pub(crate) fn is_template(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|opener| text.contains(opener))
}

/// Whether it is a template that [`literal`] did not make.
pub(crate) fn has_values(text: &str) -> bool {
    is_template(&text.replace(BRACE, " "))
}

/// The text of a template outside its tags.
pub(crate) fn literal_parts(template: &str) -> String {
    let tokens = tokenize(template, false, SyntaxConfig::default()).map_while(Result::ok);
    let parts =
        tokens.map(|(token, _)| if let Token::TemplateData(text) = token { text } else { "" });
    parts.collect()
}

/// A template that gives just this text.
pub fn literal(text: &str) -> String {
    let escape = |(at, c): (usize, char)| {
        if c == '{' && text[at + 1..].starts_with(['{', '%', '#']) {
            BRACE.to_owned()
        } else {
            c.to_string()
        }
    };
    text.char_indices().map(escape).collect()
}

pub fn unliteral(template: &str) -> String {
    template.replace(BRACE, "{")
}

pub(crate) fn evaluate(source: &str, variables: Variables) -> Result<Value, String> {
    let run =
        || {
            let expression =
                ENVIRONMENT.compile_expression_owned(with_bounded_products(source, true))?;
            to_json(&expression.eval(Serde(variables(&without_functions(
                expression.undeclared_variables(true),
            ))))?)
        };
    run().map_err(|error| explain(source, &error))
}

/// Anything but text is its own value.
pub(crate) fn evaluate_fields(fields: &Fields, variables: Variables) -> Result<Fields, String> {
    let value = |given: &Value| {
        given.as_str().map_or_else(|| Ok(given.clone()), |source| evaluate(source, variables))
    };
    fields.iter().map(|(name, given)| Ok((name.clone(), value(given)?))).collect()
}

pub(crate) fn render(source: &str, variables: Variables) -> Result<String, String> {
    if !is_template(source) {
        return Ok(source.to_owned());
    }
    let mut room = std::io::Cursor::new(vec![0; MAX_OUTPUT_BYTES].into_boxed_slice());
    let bounded = with_bounded_products(source, false);
    let rendered = ENVIRONMENT.template_from_str(&bounded).and_then(|template| {
        let values = variables(&without_functions(template.undeclared_variables(true)));
        template.render_captured_to(Serde(values), &mut room).map(drop)
    });
    match rendered {
        Err(error) if error.kind() == ErrorKind::WriteFailure => {
            Err("a template gives over 1 MB of text".to_owned())
        }
        Err(error) => Err(explain(source, &error)),
        Ok(()) => {
            Ok(String::from_utf8_lossy(&room.get_ref()[..room.position() as usize]).into_owned())
        }
    }
}

/// Renders every text in it. One that is a single expression keeps its type.
pub(crate) fn fill(value: &Value, variables: Variables) -> Result<Value, String> {
    Ok(match value {
        Value::String(text) => match text
            .strip_prefix("{{")
            .and_then(|rest| rest.strip_suffix("}}"))
            .filter(|inner| !inner.contains("}}"))
        {
            Some(expression) => evaluate(expression, variables)?,
            None => render(text, variables)?.into(),
        },
        Value::Array(items) => {
            items.iter().map(|item| fill(item, variables)).collect::<Result<_, _>>()?
        }
        Value::Object(fields) => Value::Object(
            fields
                .iter()
                .map(|(name, field)| Ok((name.clone(), fill(field, variables)?)))
                .collect::<Result<_, String>>()?,
        ),
        other => other.clone(),
    })
}

/// Checks it, and gives the dotted paths that it reads.
pub(crate) fn reads(source: &str, is_expression: bool) -> Result<BTreeSet<String>, String> {
    let paths = match is_expression {
        true if source.trim_start().starts_with("{{") => {
            return Err(format!("`{source}` is an expression, so leave the braces out"));
        }
        true => ENVIRONMENT
            .compile_expression_owned(with_bounded_products(source, true))
            .map(|one| one.undeclared_variables(true)),
        false if !is_template(source) => return Ok(BTreeSet::new()),
        false => ENVIRONMENT
            .template_from_str(&with_bounded_products(source, false))
            .map(|one| one.undeclared_variables(true)),
    };
    let paths = paths.map_err(|error| explain(source, &error))?;
    // The library looks filters and tests up only when it comes to them.
    let tokens = Vec::from_iter(
        tokenize(source, is_expression, SyntaxConfig::default())
            .map_while(Result::ok)
            .map(|(token, _)| token),
    );
    for at in 0..tokens.len() {
        let (name, probe) = match &tokens[at..] {
            [Token::Pipe, Token::Ident(name), ..] => (name, format!("none | {name}")),
            [Token::Ident("is"), Token::Ident("not"), Token::Ident(name), ..]
            | [Token::Ident("is"), Token::Ident(name), ..] => (name, format!("none is {name}")),
            _ => continue,
        };
        let probed = ENVIRONMENT.compile_expression_owned(probe).and_then(|probe| probe.eval(()));
        if probed.is_err_and(|error| {
            matches!(error.kind(), ErrorKind::UnknownFilter | ErrorKind::UnknownTest)
        }) {
            return Err(format!(
                "there is no filter or test `{name}`; minijinja's own and `fromjson` can be used"
            ));
        }
    }
    Ok(without_functions(paths))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_survives_as_a_literal() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let text: String = (0..random.u8(..12))
                .map(|_| random.choice(['{', '{', '}', '%', '#', '\'', ' ', '\n', 'é']).unwrap())
                .collect();
            assert_eq!(render(&literal(&text), &|_| Fields::new()).unwrap(), text);
            assert_eq!(unliteral(&literal(&text)), text);
        }
    }
}
