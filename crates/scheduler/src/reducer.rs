//! How a channel takes a value.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reducer {
    #[default]
    Replace,
    /// Adds a value, or each of a list's.
    Append,
    /// Sets an object's keys.
    Merge,
    Sum,
}

impl Reducer {
    pub(crate) fn empty(self) -> Value {
        match self {
            Reducer::Replace => Value::Null,
            Reducer::Append => json!([]),
            Reducer::Merge => json!({}),
            Reducer::Sum => json!(0),
        }
    }

    pub(crate) fn check(self, channel: &str, value: &Value) -> Result<(), String> {
        crate::structured::check_depth(value)?;
        match self {
            Reducer::Merge if !value.is_object() => {
                Err(format!("`{channel}` merges, so it takes an object"))
            }
            Reducer::Sum if !value.is_number() => {
                Err(format!("`{channel}` sums, so it takes a number"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn reduce(self, whole: &mut Value, part: &Value) {
        match (self, whole, part) {
            (Reducer::Append, Value::Array(all), Value::Array(more)) => {
                all.extend(more.iter().cloned())
            }
            (Reducer::Append, Value::Array(all), one) => all.push(one.clone()),
            (Reducer::Merge, Value::Object(all), Value::Object(more)) => all.extend(more.clone()),
            (Reducer::Sum, sum, more) => {
                let exact = sum.as_i64().zip(more.as_i64()).and_then(|(a, b)| a.checked_add(b));
                let rounded = sum.as_f64().unwrap_or_default() + more.as_f64().unwrap_or_default();
                *sum = exact.map_or(json!(rounded), Value::from);
            }
            (_, whole, part) => *whole = part.clone(),
        }
    }
}
