//! TOML. It is edited as text, since a rewritten document would get other line endings.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use toml_edit::{Document, DocumentMut};

use super::{Undo, newline_of, owned};
use crate::NAME;

pub(super) fn parse(text: &str) -> Result<Value> {
    ::toml::from_str(text).map_err(|error| {
        let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
        anyhow!("line {line} is not valid TOML")
    })
}

/// A string or a list of them.
fn written(value: &Value) -> String {
    match value {
        Value::Array(words) => {
            toml_edit::Array::from_iter(words.iter().filter_map(Value::as_str)).to_string()
        }
        word => toml_edit::Value::from(word.as_str().unwrap_or_default()).to_string(),
    }
}

pub(super) fn table(parent: &str, entry: &Value) -> String {
    let lines = entry
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("\n{key} = {}", written(value)));
    format!("[{parent}.{NAME}]{}", lines.collect::<String>())
}

fn span(text: &str, path: &[impl AsRef<str>]) -> Option<Range<usize>> {
    let document = Document::parse(text).ok()?;
    path.iter().try_fold(document.as_item(), |item, key| item.get(key.as_ref()))?.span()
}

/// `path` is that of a whole entry that is missing, or of one key in an entry.
pub(super) fn set(text: &mut String, path: &[&str], value: &Value) -> Result<Undo> {
    if let Some(span) = span(text, path) {
        let former = text[span.clone()].to_owned();
        text.replace_range(span, &written(value));
        return Ok(Undo::Restore { path: owned(path), text: former });
    }
    let (at, added) = match path {
        [parent, name, key] => {
            let command =
                span(text, &[parent, name, "command"]).context("its entry has no command")?.end;
            (
                text[command..].find(['\r', '\n']).map_or(text.len(), |end| command + end),
                format!("\n{key} = {}", written(value)),
            )
        }
        _ if text.is_empty() => (0, table(path[0], value) + "\n"),
        _ => (text.len(), format!("\n{}\n", table(path[0], value))),
    };
    let added = added.replace('\n', newline_of(text));
    text.insert_str(at, &added);
    Ok(Undo::Cut { path: owned(&path[..path.len() - 1]), text: added })
}

pub(super) fn reverse(text: &mut String, undo: &Undo) -> Option<()> {
    match undo {
        Undo::Restore { path, text: former } => text.replace_range(span(text, path)?, former),
        Undo::Cut { path, text: added } => {
            let from = if path.len() > 1 { span(text, path)?.start } else { 0 };
            let start = from + text[from..].find(added)?;
            text.replace_range(start..start + added.len(), "");
        }
    }
    Some(())
}

pub(super) fn remove(text: &str, path: &[&str]) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let (key, owners) = path.split_last().context("there is no key")?;
    let parent = owners.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key));
    let removed = parent.and_then(|parent| parent.as_table_like_mut()?.remove(key));
    // The comments above a table count as part of it.
    let above = removed.as_ref().and_then(|item| item.as_table()?.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        document.set_trailing(format!(
            "{comments}{}",
            document.trailing().as_str().unwrap_or_default()
        ));
    }
    Ok(document.to_string().replace("\r\n", "\n").replace('\n', newline_of(text)))
}
