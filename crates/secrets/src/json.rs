//! Masks structured data, which stays well-formed.

use serde_json::Value;

use crate::{Syntax, find, mask, replace};

/// A field's name counts as its value's name. JSON inside a string stays JSON.
pub fn mask_json(value: Value) -> Value {
    match value {
        Value::String(text) => mask_string(text).into(),
        Value::Array(items) => items.into_iter().map(mask_json).collect(),
        Value::Object(fields) => {
            let field = |(name, value): (String, Value)| match value {
                Value::String(text) => {
                    let masked = mask_by_name(&name, &mask_string(text));
                    (name, masked.into())
                }
                other => (name, mask_json(other)),
            };
            Value::Object(fields.into_iter().map(field).collect())
        }
        other => other,
    }
}

fn mask_string(text: String) -> String {
    let data = text.starts_with(['{', '[']).then(|| serde_json::from_str::<Value>(&text).ok());
    match data.flatten() {
        Some(data) => {
            let masked = mask_json(data.clone());
            if masked == data { text } else { masked.to_string() }
        }
        None => mask(&text, Syntax::Prose).into_owned(),
    }
}

fn mask_by_name(name: &str, text: &str) -> String {
    let head = format!("{name} = \"\"\"");
    let (whole, start) = (format!("{head}{text}\"\"\""), head.len());
    let found = find(&whole, Syntax::Code).into_iter();
    let all = found.filter(|range| *range == (start..start + text.len()));
    replace(text, all.map(|_| 0..text.len())).into_owned()
}
