//! Checks one node.

use serde_json::Value;

use super::{QUERIES, Reader, channel_name, served_tool};
use crate::expression::is_template;
use crate::{Context, Kind, Node, Schedule, arguments, check_executor, structured, unknown};

const QUERY_ARGUMENTS: [&str; 9] =
    ["query", "task", "target", "targets", "anchors", "diff", "path", "maxTokens", "limit"];
const MAX_ID_CHARS: usize = 200;

/// `at` is its place in the workflow, if it has one yet.
pub(super) fn check(reader: &Reader, at: Option<usize>, node: &Node) -> Result<(), String> {
    let workflow = &reader.compiled.workflow;
    if node.id.is_empty()
        || node.id.len() > MAX_ID_CHARS
        || node.id.contains(|c: char| c == '/' || c.is_control())
    {
        return Err(format!(
            "it needs an `id` of one line, with no `/` and at most {MAX_ID_CHARS} bytes"
        ));
    }
    keys(node)?;
    [&node.set, &node.input, &node.arguments]
        .into_iter()
        .flat_map(|fields| fields.values())
        .chain([&node.metadata, &node.schema])
        .try_for_each(structured::check_depth)?;
    if let Some(key) = node
        .arguments
        .keys()
        .find(|key| !node.query.is_empty() && !QUERY_ARGUMENTS.contains(&key.as_str()))
    {
        return Err(unknown("argument", key, QUERY_ARGUMENTS));
    }
    for (key, span) in [("timeout", &node.timeout), ("retry.backoff", &node.retry.backoff)] {
        span.iter().try_for_each(|span| {
            span.checked().map(drop).map_err(|message| format!("{key}: {message}"))
        })?;
    }
    (!node.schedule.is_empty()).then(|| Schedule::parse(&node.schedule)).transpose()?;
    structured::check_schema(&node.schema).map_err(|message| format!("schema: {message}"))?;
    if !node.role.is_empty() && !workflow.roles.contains_key(&node.role) {
        return Err(unknown("role", &node.role, workflow.roles.keys().map(String::as_str)));
    }
    if !node.query.is_empty() && !QUERIES.contains(&node.query.as_str()) {
        return Err(unknown("query", &node.query, QUERIES));
    }
    (!node.mcp.is_empty()).then(|| served_tool(workflow, &node.mcp)).transpose()?;
    (!node.command.is_empty())
        .then(|| arguments::check(&node.command, !node.args.is_empty(), is_template(&node.stdin)))
        .transpose()?;
    check_executor(&node.executor)?;
    if node.shell.contains("{{") {
        return Err(
            "`shell` is no template; give it values through `env`, or through `args` as \"$1\""
                .to_owned(),
        );
    }

    let (mut values, mut arguments) = (Vec::from_iter(node.arguments.values()), Vec::new());
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) => arguments.push(text),
            Value::Array(items) => values.extend(items),
            other => {
                values.extend(other.as_object().into_iter().flat_map(|fields| fields.values()))
            }
        }
    }
    let context =
        if let Some(Context::Question(text)) = &node.context { vec![text] } else { Vec::new() };
    let templates = [
        ("prompt", vec![&node.prompt]),
        ("context", context),
        ("question", vec![&node.question]),
        ("stdin", vec![&node.stdin]),
        ("command", node.command.iter().collect()),
        ("env", node.env.values().collect()),
        ("writes", node.writes.iter().collect()),
        ("arguments", arguments),
    ];
    for (key, sources) in templates {
        sources.iter().try_for_each(|source| reader.template(key, source, at))?;
    }
    let each: &[&str] = if node.each.is_empty() { &[] } else { &["item", "index"] };
    for (key, fields, locals) in [("set", &node.set, &["output"][..]), ("input", &node.input, each)]
    {
        for (name, value) in fields {
            channel_name(name)?;
            value
                .as_str()
                .map(|source| {
                    reader.expression(key, if source.is_empty() { " " } else { source }, at, locals)
                })
                .transpose()?;
        }
    }
    reader.expression("route", &node.route, at, &["output"])?;
    reader.expression("args", &node.args, at, &[])?;
    reader.expression("each", &node.each, at, &[])
}

/// That it has the keys of its kind, and no other kind's.
fn keys(node: &Node) -> Result<(), String> {
    let is_command = !node.command.is_empty() || !node.shell.is_empty();
    let given = [
        (Kind::Task, "prompt", !node.prompt.is_empty()),
        (Kind::Task, "context", node.context.is_some()),
        (Kind::Task, "role", !node.role.is_empty()),
        (Kind::Task, "executor", !node.executor.is_empty()),
        (Kind::Task, "tier", node.tier.is_some()),
        (Kind::Task, "model", !node.model.is_empty()),
        (Kind::Tool, "command", !node.command.is_empty()),
        (Kind::Tool, "shell", !node.shell.is_empty()),
        (Kind::Tool, "query", !node.query.is_empty()),
        (Kind::Tool, "mcp", !node.mcp.is_empty()),
        (Kind::Wait, "question", !node.question.is_empty()),
        (Kind::Flow, "flow", !node.flow.is_empty()),
        (Kind::Flow, "each", !node.each.is_empty()),
        (Kind::Flow, "input", !node.input.is_empty()),
    ];
    let given = Vec::from_iter(given.into_iter().filter(|(.., is_given)| *is_given));
    if let Some((kind, key, _)) = given.iter().find(|(kind, ..)| *kind != node.kind) {
        return Err(format!("`{key}` belongs to `kind: {kind}`, and this is a {}", node.kind));
    }
    let lack = match node.kind {
        Kind::Task if node.prompt.trim().is_empty() => {
            "a task needs a `prompt`; for anything else, give its `kind`"
        }
        Kind::Tool if given.len() != 1 => {
            "a tool needs one of `command`, `shell`, `query` and `mcp`"
        }
        Kind::Wait if node.question.is_empty() && node.schedule.is_empty() => {
            "a wait needs a `question` or a `schedule`"
        }
        _ if !(is_command
            || node.args.is_empty() && node.env.is_empty() && node.stdin.is_empty()) =>
        {
            "`args`, `env` and `stdin` need a `command` or a `shell`"
        }
        _ if node.query.is_empty() && node.mcp.is_empty() && !node.arguments.is_empty() => {
            "`arguments` need a `query` or `mcp`; a command takes `args`"
        }
        _ => return Ok(()),
    };
    Err(lack.to_owned())
}
