//! Finds what is wrong with a workflow before any of it runs.

mod node;
mod reads;

use std::collections::BTreeSet;

use crate::compile::{CompiledGraph, memory_channel};
use crate::expression::{is_function, text_of};
use crate::{
    Edit, Fields, Item, Limits, MAX_OUTPUT_BYTES, Node, Problem, Result, Run, Schedule, Tool,
    Workflow, arguments, check_executor, schedule, unknown,
};
use reads::{RESERVED, Reader};

/// What a `tool` node can ask GraphFlow.
pub const QUERIES: [&str; 13] = [
    "context",
    "search",
    "plan",
    "callers",
    "callees",
    "references",
    "implementations",
    "importers",
    "impact",
    "tests",
    "outline",
    "path",
    "source",
];
/// What every role can be allowed to call.
pub const ROLE_TOOLS: [&str; 4] = ["context", "navigate", "read", "edit"];

/// With `input`, also that it is what the workflow needs.
pub fn check(workflow: &Workflow, input: Option<&Fields>) -> std::result::Result<(), Problem> {
    let compiled = CompiledGraph::new(workflow.clone())?;
    for (name, value) in input.into_iter().flatten() {
        compiled.channel(name).reducer.check(name, value).map_err(Problem::new)?;
        if text_of(value).len() > workflow.limits.output_bytes() {
            return Err(Problem::new(format!(
                "the input `{name}` is over {} bytes",
                workflow.limits.output_bytes()
            )));
        }
    }
    let given = input.map(|input| input.keys().cloned().collect());
    let reader = check_shape(&compiled, given.as_ref())?;
    match given.iter().flatten().find(|name| !reader.has_use_for(name)) {
        Some(name) => {
            Err(Problem::new(unknown("input", name, workflow.state.keys().map(String::as_str))))
        }
        None => Ok(()),
    }
}

/// A rule for what the scheduler does not read itself, such as a node's metadata.
pub type NodeCheck = fn(&Node) -> std::result::Result<(), String>;

/// Holds every node against `rule`, also those of hooks and of inner workflows.
pub fn check_nodes(workflow: &Workflow, rule: NodeCheck) -> std::result::Result<(), Problem> {
    let own = workflow.nodes.iter().enumerate().map(|(at, node)| (Item::Node(at), node));
    let hooked = workflow.hooks.iter().enumerate().flat_map(|(at, hook)| {
        hook.edits.iter().flat_map(Edit::nodes).map(move |node| (Item::Hook(at), node))
    });
    for (item, node) in own.chain(hooked) {
        rule(node).map_err(|message| Problem::at(workflow, item, message))?;
    }
    let mut inner = workflow.workflows.iter();
    inner.try_for_each(|(name, inner)| {
        check_nodes(inner, rule).map_err(|problem| problem.inside(name))
    })
}

/// That the run can take them, and that the workflow is sound afterwards.
pub fn check_edits(run: &Run, edits: &[Edit]) -> Result<()> {
    let next = run.edited(edits)?;
    let given = next.input().keys().chain(next.workflow().state.keys()).cloned().collect();
    check_shape(&CompiledGraph::new(next.workflow().clone())?, Some(&given))?;
    Ok(())
}

fn check_shape<'s>(
    compiled: &'s CompiledGraph,
    given: Option<&BTreeSet<String>>,
) -> std::result::Result<Reader<'s>, Problem> {
    let (workflow, reader) = (&compiled.workflow, Reader::new(compiled, given));
    declarations(workflow).map_err(Problem::new)?;
    let mut checked = BTreeSet::new();
    for (at, one) in workflow.nodes.iter().enumerate() {
        node::check(&reader, Some(at), one)
            .map_err(|message| Problem::at(workflow, Item::Node(at), message))?;
        let Some(inner) = compiled.inner.get(&at).filter(|_| !one.flow.is_empty()) else {
            continue;
        };
        let each = ["item", "index"].into_iter().filter(|_| !one.each.is_empty());
        let inputs = BTreeSet::from_iter(each.map(str::to_owned).chain(one.input.keys().cloned()));
        let own = &workflow.workflows[&one.flow];
        let inner_limits = Limits { max_loop_rounds: None, ..own.limits.clone() };
        if !own.hooks.is_empty()
            || inner_limits != Limits::default()
            || own.state.values().any(|channel| channel.remember)
        {
            return Err(Problem::new(
                "hooks, limits and `remember` belong in the outermost workflow",
            )
            .inside(&one.flow));
        }
        if checked.insert((&one.flow, inputs.clone())) {
            check_shape(inner, Some(&inputs)).map_err(|problem| problem.inside(&one.flow))?;
        }
    }
    for (at, edge) in workflow.edges.iter().enumerate() {
        let checked = reader.expression(
            "when",
            &edge.when,
            Some(compiled.positions[&edge.from]),
            &["output", "error"],
        );
        checked.map_err(|message| Problem::at(workflow, Item::Edge(at), message))?;
    }
    for at in 0..workflow.hooks.len() {
        hook(&reader, workflow, at)
            .map_err(|message| Problem::at(workflow, Item::Hook(at), message))?;
    }
    if !compiled.positions.contains_key(&workflow.output) {
        reader.expression("output", &workflow.output, None, &[]).map_err(Problem::new)?;
    }
    Ok(reader)
}

fn hook(reader: &Reader, workflow: &Workflow, at: usize) -> std::result::Result<(), String> {
    let hook = &workflow.hooks[at];
    if hook.edits.is_empty() == hook.command.is_empty() {
        return Err("give either `edits` or `command`".to_owned());
    }
    let added =
        Vec::from_iter(workflow.hooks.iter().flat_map(|hook| &hook.edits).flat_map(Edit::nodes));
    let ids = Vec::from_iter(workflow.nodes.iter().chain(added).map(|node| node.id.as_str()));
    let subjects = hook.edits.iter().cloned().filter_map(|mut edit| edit.subject().cloned());
    let is_unknown =
        |id: &String| !id.is_empty() && !ids.contains(&id.split('/').next().unwrap_or_default());
    if let Some(id) =
        subjects.chain([hook.node.clone()]).find(is_unknown).filter(|_| hook.max_times != Some(0))
    {
        return Err(unknown("node", &id, ids));
    }
    hook.edits.iter().flat_map(Edit::nodes).try_for_each(|one| node::check(reader, None, one))?;
    reader.expression("when", &hook.when, None, &["node", "output", "error", "usage"])
}

fn channel_name(name: &str) -> std::result::Result<(), String> {
    let is_word = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if (is_word && !RESERVED.contains(&name) && !is_function(name))
        || name.starts_with(&memory_channel(""))
    {
        return Ok(());
    }
    Err(format!(
        "`{name}` cannot name a channel; use letters, digits and `_`, and neither a function's name nor one of: {}",
        RESERVED.join(", ")
    ))
}

/// `SERVER/TOOL`.
fn served_tool(workflow: &Workflow, name: &str) -> std::result::Result<(), String> {
    let (server, _) =
        name.split_once('/').ok_or_else(|| format!("write `{name}` as SERVER/TOOL"))?;
    if workflow.servers.contains_key(server) {
        Ok(())
    } else {
        Err(unknown("server", server, workflow.servers.keys().map(String::as_str)))
    }
}

fn check_tool(tool: &Tool) -> std::result::Result<(), String> {
    arguments::check(&tool.command, false, false)?;
    for word in &tool.command {
        let read = crate::expression::reads(word, false)?;
        if let Some(name) = read.iter().find(|name| !tool.parameters.contains_key(*name)) {
            return Err(unknown("parameter", name, tool.parameters.keys().map(String::as_str)));
        }
    }
    Ok(())
}

fn declarations(workflow: &Workflow) -> std::result::Result<(), String> {
    let Workflow { state, roles, servers, tools, limits, .. } = workflow;
    if workflow.nodes.is_empty() {
        return Err("it has no `nodes`".to_owned());
    }
    crate::structured::check_depth(&workflow.metadata)?;
    for (name, channel) in state {
        channel_name(name)?;
        (!channel.default.is_null())
            .then(|| channel.reducer.check(name, &channel.default))
            .transpose()?;
    }
    check_executor(&workflow.executor)?;
    for (name, role) in roles {
        check_executor(&role.executor).map_err(|message| format!("role `{name}`: {message}"))?;
        let known = Vec::from_iter(ROLE_TOOLS.into_iter().chain(tools.keys().map(String::as_str)));
        for tool in role.tools.iter().flatten().filter(|tool| !known.contains(&tool.as_str())) {
            let checked = if tool.contains('/') {
                served_tool(workflow, tool)
            } else {
                Err(unknown("tool", tool, known.clone()))
            };
            checked.map_err(|message| format!("role `{name}`: {message}"))?;
        }
    }
    if let Some((name, _)) =
        servers.iter().find(|(_, server)| server.command.is_empty() == server.url.is_empty())
    {
        return Err(format!("server `{name}`: give either `command` or `url`"));
    }
    for (name, tool) in tools {
        check_tool(tool).map_err(|message| format!("tool `{name}`: {message}"))?;
    }
    limits.timeout.iter().try_for_each(|span| {
        span.checked().map(drop).map_err(|message| format!("limits.timeout: {message}"))
    })?;
    if limits.max_output_bytes.is_some_and(|bytes| bytes > MAX_OUTPUT_BYTES) {
        return Err(format!("limits.maxOutputBytes can be at most {MAX_OUTPUT_BYTES}"));
    }
    (!workflow.schedule.is_empty()).then(|| Schedule::parse(&workflow.schedule)).transpose()?;
    schedule::zone(&workflow.time_zone).map(drop)
}
