//! Puts one setting into the text of a user's file, and takes it out again, with every other byte
//! left as it is.

mod json;
mod rules;
mod toml;

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::NAME;

pub(crate) use json::is_valid;

pub(crate) const HOOK_ARGUMENTS: &str = " hook claude";
const HOOKS: [&str; 2] = ["hooks", "UserPromptSubmit"];
const HOOK_TIMEOUT_SECONDS: u32 = 5;

#[derive(Debug, Clone)]
pub(crate) enum Setting {
    /// An entry that is there keeps its other keys.
    Server {
        table: &'static str,
        value: Value,
    },
    Hook {
        command: String,
    },
    Rules,
}

/// How to reverse one edit. Receipts store these, and none holds text from outside the setting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "undo", rename_all = "camelCase")]
pub(crate) enum Undo {
    /// Text that was put into the table or list at `path`.
    Cut { path: Vec<String>, text: String },
    /// The value at `path` was written like this.
    Restore { path: Vec<String>, text: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Json,
    Toml,
    Markdown,
    /// Cursor's Markdown, which starts with a header.
    Mdc,
}

fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn owned(path: &[&str]) -> Vec<String> {
    path.iter().map(|&key| key.to_owned()).collect()
}

fn is_own_hook(group: &Value) -> bool {
    let hooks = group["hooks"].as_array().map_or(&[][..], Vec::as_slice);
    matches!(hooks, [only] if only["command"].as_str().is_some_and(|command| command.ends_with(HOOK_ARGUMENTS) && (command.contains(NAME) || only["timeout"] == HOOK_TIMEOUT_SECONDS)))
}

impl Undo {
    fn added_key(&self) -> Option<String> {
        let Undo::Cut { text, .. } = self else { return None };
        Some(
            text.trim_start()
                .trim_start_matches('"')
                .chars()
                .take_while(char::is_ascii_alphabetic)
                .collect(),
        )
    }
}

impl Syntax {
    pub fn of(file: &Path) -> Syntax {
        match file.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => Syntax::Toml,
            Some("md") => Syntax::Markdown,
            Some("mdc") => Syntax::Mdc,
            _ => Syntax::Json,
        }
    }

    pub fn parse(self, text: &str) -> Result<Value> {
        if self == Syntax::Toml { toml::parse(text) } else { json::parse(text) }
    }

    /// Whether the text says nothing.
    pub fn is_blank(self, text: &str) -> bool {
        let bare: String = text.split_whitespace().collect();
        bare.is_empty()
            || (self == Syntax::Json && bare == "{}")
            || (self == Syntax::Mdc
                && bare == rules::MDC_HEADER.split_whitespace().collect::<String>())
    }
}

impl Setting {
    fn path(&self) -> Vec<&'static str> {
        match self {
            Setting::Server { table, .. } => vec![table, NAME],
            _ => HOOKS.to_vec(),
        }
    }

    fn value(&self) -> Value {
        match self {
            Setting::Server { value, .. } => value.clone(),
            Setting::Hook { command } => {
                json!({ "hooks": [{ "type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS }] })
            }
            Setting::Rules => Value::Null,
        }
    }

    /// As a person would add it.
    pub fn shown(&self, syntax: Syntax) -> String {
        match (self, syntax) {
            (Setting::Rules, _) => rules::block(),
            (Setting::Server { table, value }, Syntax::Toml) => toml::table(table, value),
            (Setting::Server { table, value }, _) => json!({ *table: { NAME: value } }).to_string(),
            (Setting::Hook { .. }, _) => {
                json!({ HOOKS[0]: { HOOKS[1]: [self.value()] } }).to_string()
            }
        }
    }

    /// What the file has for it, which may differ from it.
    pub fn find(&self, syntax: Syntax, text: &str) -> Result<Option<Value>> {
        Ok(match self {
            Setting::Rules => rules::find(text)?.map(|_| Value::Bool(true)),
            _ => self.split(syntax, text)?.0,
        })
    }

    /// The setting, and all else that the file means.
    fn split(&self, syntax: Syntax, text: &str) -> Result<(Option<Value>, Value)> {
        let (mut rest, path) = (syntax.parse(text)?, self.path());
        let parent = rest.get_mut(path[0]).and_then(Value::as_object_mut);
        let own = parent.and_then(|parent| match (self, parent.get_mut(path[1])?) {
            (Setting::Hook { .. }, Value::Array(groups)) => {
                let own = groups.iter().position(is_own_hook).map(|at| groups.remove(at));
                if groups.is_empty() {
                    parent.shift_remove(path[1]);
                }
                own
            }
            (Setting::Hook { .. }, _) => None,
            _ => parent.shift_remove(path[1]),
        });
        if let Value::Object(all) = &mut rest {
            all.retain(|key, value| key != path[0] || *value != json!({}));
        }
        Ok((own, rest))
    }

    pub fn put(&self, syntax: Syntax, text: &str) -> Result<(String, Vec<Undo>)> {
        let (mut edited, mut undo, path) = (text.to_owned(), Vec::new(), self.path());
        let set = if syntax == Syntax::Toml { toml::set } else { json::set };
        match (self, self.find(syntax, text)?) {
            (Setting::Rules, _) => return Ok((rules::put(text, syntax == Syntax::Mdc)?, undo)),
            (Setting::Server { value, .. }, Some(old)) => {
                ensure!(
                    old.is_object() && old.get("url").is_none(),
                    "it has another kind of server named {NAME}"
                );
                for (key, value) in value
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(key, value)| old.get(key) != Some(value))
                {
                    undo.push(set(&mut edited, &[path[0], path[1], key], value)?);
                }
            }
            (Setting::Server { value, .. }, None) => undo.push(set(&mut edited, &path, value)?),
            (Setting::Hook { command }, Some(old)) if old["hooks"][0]["command"] == *command => {}
            (Setting::Hook { command }, Some(_)) => {
                let at = self.hook_position(text)?.unwrap_or_default().to_string();
                undo.push(json::set(
                    &mut edited,
                    &[HOOKS[0], HOOKS[1], &at, "hooks", "0", "command"],
                    &json!(command),
                )?);
            }
            (Setting::Hook { .. }, None) => {
                undo.push(json::push(&mut edited, &HOOKS, &self.value())?)
            }
        }
        ensure!(self.keeps_the_rest(syntax, text, &edited), "its layout cannot be edited safely");
        Ok((edited, undo))
    }

    fn hook_position(&self, text: &str) -> Result<Option<usize>> {
        Ok(json::parse(text)?[HOOKS[0]][HOOKS[1]]
            .as_array()
            .and_then(|groups| groups.iter().position(is_own_hook)))
    }

    fn keeps_the_rest(&self, syntax: Syntax, before: &str, after: &str) -> bool {
        matches!((self.split(syntax, before), self.split(syntax, after)), (Ok((_, before)), Ok((_, after))) if before == after)
    }

    /// Reverses `undo`. Where the file has changed too much for that, it removes the setting.
    pub fn take(&self, syntax: Syntax, text: &str, undo: &[Undo]) -> Result<String> {
        if let Setting::Rules = self {
            return rules::take(text);
        } else if self.find(syntax, text)?.is_none() {
            return Ok(text.to_owned());
        }
        let (mut edited, reverse) =
            (text.to_owned(), if syntax == Syntax::Toml { toml::reverse } else { json::reverse });
        let is_reversed =
            undo.iter().rev().filter(|one| reverse(&mut edited, one).is_none()).count() == 0;
        // An entry that was there before stays, with what can be given back of it.
        let was_there = matches!(self, Setting::Server { .. })
            && undo.first().is_some_and(|(Undo::Cut { path, .. } | Undo::Restore { path, .. })| {
                path.len() > 1
            });
        let is_gone = is_reversed
            && !undo.is_empty()
            && self.find(syntax, &edited).is_ok_and(|found| found.is_none());
        if was_there && !is_reversed {
            // The client has rewritten its file, so the keys that were added go by their names.
            for key in undo.iter().filter_map(Undo::added_key) {
                let path = [self.path(), vec![&key]].concat();
                edited = if syntax == Syntax::Toml {
                    toml::remove(&edited, &path)
                } else {
                    json::remove_key(&edited, &path)
                }?;
            }
        }
        if (was_there || is_gone) && self.keeps_the_rest(syntax, text, &edited) {
            return Ok(edited);
        }
        let edited = match (syntax, self) {
            (Syntax::Toml, _) => toml::remove(text, &self.path())?,
            (_, Setting::Hook { .. }) => json::remove(text, &HOOKS, self.hook_position(text)?)?,
            _ => json::remove(text, &self.path(), None)?,
        };
        ensure!(self.keeps_the_rest(syntax, text, &edited), "its layout cannot be edited safely");
        Ok(edited)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_json(random: &mut fastrand::Rng, depth: usize) -> String {
        let gaps = ["", " ", "\n", "\r\n\t", " /* } */ ", " // \"graphflow\"\n  "];
        let mut keys = ["mcpServers", "hooks", "graphflow", "other"];
        random.shuffle(&mut keys);
        let mut text = "{".to_owned();
        for (at, key) in keys.iter().take(random.usize(..=depth)).enumerate() {
            let [a, b] = [(); 2].map(|()| gaps[random.usize(..gaps.len())]);
            text += &format!(
                "{}{a}\"{key}\":{b}{}",
                if at > 0 { "," } else { "" },
                random_json(random, depth - 1)
            );
        }
        text + gaps[random.usize(..gaps.len())] + "}"
    }

    #[test]
    fn any_layout_gets_the_setting_once_and_every_byte_back() {
        let server = |command: &str| Setting::Server {
            table: "mcpServers",
            value: json!({ "command": command, "args": ["mcp"] }),
        };
        let hook = |program: &str| Setting::Hook { command: format!("{program}{HOOK_ARGUMENTS}") };
        for seed in 0..300 {
            let text = random_json(&mut fastrand::Rng::with_seed(seed), 4);
            for [first, moved] in [
                ["a/graphflow", "b\\graphflow"].map(server),
                ["a/graphflow", "b\\graphflow"].map(hook),
            ] {
                let (once, undo) = first.put(Syntax::Json, &text).unwrap();
                assert_eq!(
                    first.put(Syntax::Json, &once).unwrap(),
                    (once.clone(), Vec::new()),
                    "seed {seed}"
                );
                let (twice, more) = moved.put(Syntax::Json, &once).unwrap();
                assert_eq!(
                    moved.take(Syntax::Json, &twice, &[undo, more].concat()).unwrap(),
                    text,
                    "seed {seed}"
                );
                let removed = moved.take(Syntax::Json, &twice, &[]).unwrap();
                assert_eq!(moved.find(Syntax::Json, &removed).unwrap(), None, "seed {seed}");
            }
        }
    }
}
