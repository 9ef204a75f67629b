//! Holds an output to its JSON Schema.

use serde_json::Value;

const MAX_VALUE_DEPTH: usize = 64;
const NAME: &str = "urn:schema";
const MAX_COMPLAINT_CHARS: usize = 500;

fn compile(schema: &Value) -> Result<(boon::Schemas, boon::SchemaIndex), String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    // A `$ref` reaches no file and no server.
    compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
    compiler.add_resource(NAME, schema.clone()).map_err(complaint)?;
    let index = compiler.compile(NAME, &mut schemas).map_err(complaint)?;
    Ok((schemas, index))
}

fn complaint(error: impl std::fmt::Display) -> String {
    let whole = format!("{error:#}");
    // Its first line only names the schema.
    graphflow_text::one_line(
        whole.split_once('\n').map_or(&whole, |(_, causes)| causes),
        MAX_COMPLAINT_CHARS,
    )
}

pub(crate) fn check_schema(schema: &Value) -> Result<(), String> {
    if schema.is_null() { Ok(()) } else { compile(schema).map(drop) }
}

/// Text is read as JSON: whole, or else the first object in it, since models wrap one in prose.
pub(crate) fn conform(schema: &Value, output: Value) -> Result<Value, String> {
    if schema.is_null() {
        return Ok(output);
    }
    let (schemas, index) = compile(schema)?;
    let read = output.as_str().filter(|_| schema["type"] != "string").and_then(|text| {
        let first =
            |(at, _)| serde_json::Deserializer::from_str(&text[at..]).into_iter().next()?.ok();
        serde_json::from_str(text).ok().or_else(|| text.match_indices('{').take(8).find_map(first))
    });
    if read.is_none()
        && output.is_string()
        && ["object", "array"].iter().any(|kind| schema["type"] == *kind)
    {
        return Err("the output does not fit its schema: it is not valid JSON".to_owned());
    }
    let output = read.unwrap_or(output);
    check_depth(&output)?;
    schemas
        .validate(&output, index)
        .map_err(|error| format!("the output does not fit its schema: {}", complaint(error)))?;
    Ok(output)
}

/// A deeper value could be logged, but not read back.
pub(crate) fn check_depth(value: &Value) -> Result<(), String> {
    let mut level = vec![value];
    for _ in 0..=MAX_VALUE_DEPTH {
        level = level
            .into_iter()
            .flat_map(|value| {
                value
                    .as_array()
                    .into_iter()
                    .flatten()
                    .chain(value.as_object().into_iter().flat_map(|fields| fields.values()))
            })
            .collect();
        if level.is_empty() {
            return Ok(());
        }
    }
    Err(format!("a value is nested over {MAX_VALUE_DEPTH} deep"))
}
