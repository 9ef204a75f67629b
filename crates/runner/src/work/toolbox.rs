//! The tools that a task's model may call. It can write only the task's own files.

use std::path::Path;

use graphflow_error::{Context, Result, bail, ensure};
use graphflow_llm::chat::{ToolCall, ToolOffer};
use graphflow_scheduler::{Assignment, Fields, ROLE_TOOLS};
use graphflow_secrets::{PLACEHOLDER, has_placeholder, mask_json};
use serde_json::{Value, json};

use super::Worker;

const READ_TOKENS: usize = 6_000;

pub(super) struct Toolbox<'t> {
    worker: &'t Worker<'t>,
    task: &'t Assignment,
    /// Each with its name in the workflow.
    tools: Vec<(String, ToolOffer)>,
}

fn texts<'p>(parameters: impl IntoIterator<Item = (&'p str, &'p str)>) -> Value {
    let properties =
        Fields::from_iter(parameters.into_iter().map(|(name, about)| {
            (name.to_owned(), json!({ "type": "string", "description": about }))
        }));
    json!({ "type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties })
}

fn as_text(answer: Value) -> String {
    answer.as_str().map_or_else(|| answer.to_string(), str::to_owned)
}

fn own_tool(name: &str) -> (&'static str, Value) {
    match name {
        "context" => (
            "Finds the source that answers a question about this project.",
            texts([("query", "A name, a few words or an error message.")]),
        ),
        "navigate" => (
            "Walks the code graph.",
            texts([
                (
                    "relation",
                    "callers, callees, references, implementations, importers, impact, tests or outline.",
                ),
                ("target", "A name or a path."),
            ]),
        ),
        "read" => ("Quotes source.", texts([("anchor", "A path, `path#name` or `path#L10-40`.")])),
        _ => (
            "Replaces text in a file that this task may write.",
            texts([
                ("path", "From the project's root."),
                ("old", "Text that is in it exactly once. Empty to make a new file."),
                ("new", "What takes its place."),
            ]),
        ),
    }
}

impl<'t> Toolbox<'t> {
    pub fn new(worker: &'t Worker<'t>, task: &'t Assignment) -> Result<Self> {
        let names = task.tools.clone().unwrap_or_else(|| ROLE_TOOLS.map(str::to_owned).to_vec());
        let offer = |name: String| {
            let (description, schema) = match (task.commands.get(&name), name.split_once('/')) {
                (Some(tool), _) => (
                    tool.description.clone(),
                    texts(
                        tool.parameters.iter().map(|(name, about)| (name.as_str(), about.as_str())),
                    ),
                ),
                (_, Some((server, tool))) => worker
                    .caller(task.servers.get(server).context("no such server")?, |caller| {
                        caller.describe(tool)
                    })?,
                _ => (own_tool(&name).0.to_owned(), own_tool(&name).1),
            };
            let offer = ToolOffer {
                name: name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
                description,
                schema,
            };
            Ok((name, offer))
        };
        let tools = names
            .into_iter()
            .filter(|name| name != "edit" || !task.node.writes.is_empty())
            .map(offer);
        Ok(Toolbox { worker, task, tools: tools.collect::<Result<_>>()? })
    }

    pub fn offers(&self) -> Vec<ToolOffer> {
        self.tools.iter().map(|(_, offer)| offer.clone()).collect()
    }

    pub fn call(&self, call: &ToolCall) -> Result<String> {
        let (name, _) = self
            .tools
            .iter()
            .find(|(_, offer)| offer.name == call.name)
            .context("you have no such tool")?;
        let arguments =
            call.arguments.as_object().context("the arguments must be a JSON object")?;
        let text = |key: &str| {
            arguments
                .get(key)
                .and_then(Value::as_str)
                .with_context(|| format!("give `{key}`, as text"))
        };
        let ask = |query: &str, given: Value| {
            Ok(self.worker.query(query, &serde_json::from_value(given)?)?.1)
        };
        match (self.task.commands.get(name), name.split_once('/'), name.as_str()) {
            (Some(tool), ..) => self
                .worker
                .command(&tool.call(arguments).map_err(graphflow_error::Error::msg)?)
                .map(mask_json)
                .map(as_text),
            (_, Some((server, tool)), _) => {
                let answer =
                    mask_json(self.worker.caller(&self.task.servers[server], |caller| {
                        caller.call(tool, arguments.clone())
                    })?);
                Ok(as_text(answer))
            }
            (.., "context") => ask("context", json!({ "query": text("query")? })),
            (.., "navigate") => ask(text("relation")?, json!({ "target": text("target")? })),
            (.., "read") => {
                ask("context", json!({ "anchors": [text("anchor")?], "maxTokens": READ_TOKENS }))
            }
            _ => self.edit(text("path")?, text("old").unwrap_or_default(), text("new")?),
        }
    }

    fn edit(&self, path: &str, old: &str, new: &str) -> Result<String> {
        let (root, writes) = (self.worker.runs.host.root(), &self.task.node.writes);
        let is_allowed = |real: &std::path::PathBuf| {
            real.strip_prefix(root).is_ok_and(|inside| {
                writes.iter().any(|own| Path::new(own) == inside)
                    && inside.iter().all(|part| !part.eq_ignore_ascii_case(".git"))
            })
        };
        let file = graphflow_files::resolve(root, Path::new(path))
            .filter(is_allowed)
            .with_context(|| format!("this task may write only: {}", writes.join(", ")))?;
        let text = if file.exists() {
            std::fs::read_to_string(&file).context("it cannot be read as UTF-8")?
        } else {
            String::new()
        };
        let [old, new] = [old, new].map(|part| {
            if text.contains("\r\n") {
                part.replace("\r\n", "\n").replace('\n', "\r\n")
            } else {
                part.to_owned()
            }
        });
        let is_asked_for = has_placeholder(&self.task.node.prompt)
            || (has_placeholder(&old) && text.contains(&old));
        ensure!(
            is_asked_for || !(has_placeholder(&old) || has_placeholder(&new)),
            "{PLACEHOLDER} only masks a secret, and is not in the file; leave that value where it is, and edit the text before or after it"
        );
        match text.matches(&old).count() {
            1 => {}
            _ if old.is_empty() => bail!("the file is not empty; give `old`, the text to replace"),
            0 => bail!("`old` is not in the file; read it, and copy the text exactly"),
            count => bail!("`old` is in the file {count} times; give more of the text around it"),
        }
        ensure!(old != new, "`old` and `new` are the same");
        file.parent().map(std::fs::create_dir_all).transpose()?;
        graphflow_files::write(&file, text.replacen(&old, &new, 1))
            .context("nothing was changed")?;
        Ok("Written.".to_owned())
    }
}
