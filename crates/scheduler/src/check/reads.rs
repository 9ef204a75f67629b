//! Checks that expressions and templates parse, and read only what can be there.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::compile::CompiledGraph;
use crate::expression::reads;
use crate::{Edit, Reducer, unknown};

pub(super) const RESERVED: [&str; 8] =
    ["input", "state", "nodes", "round", "output", "error", "node", "usage"];

pub(super) struct Reader<'s> {
    pub compiled: &'s CompiledGraph,
    /// Those that something sets.
    channels: BTreeSet<String>,
    /// Whether the inputs are known.
    has_input: bool,
    read: RefCell<BTreeSet<String>>,
}

impl<'s> Reader<'s> {
    pub fn new(compiled: &'s CompiledGraph, given: Option<&BTreeSet<String>>) -> Reader<'s> {
        let workflow = &compiled.workflow;
        let nodes = workflow
            .nodes
            .iter()
            .chain(workflow.hooks.iter().flat_map(|hook| &hook.edits).flat_map(Edit::nodes));
        let declared = workflow.state.iter().filter(|(_, channel)| {
            given.is_none()
                || channel.remember
                || channel.reducer != Reducer::Replace
                || !channel.default.is_null()
        });
        let channels = nodes
            .flat_map(|node| node.set.keys())
            .chain(declared.map(|(name, _)| name))
            .chain(given.into_iter().flatten());
        Reader {
            compiled,
            channels: channels.cloned().collect(),
            has_input: given.is_some(),
            read: RefCell::default(),
        }
    }

    pub fn has_use_for(&self, input: &str) -> bool {
        self.compiled.workflow.state.contains_key(input)
            || [input, "input", "state"].iter().any(|name| self.read.borrow().contains(*name))
    }

    /// `at` is the node that it belongs to, and `locals` the variables that only it has.
    pub fn expression(
        &self,
        key: &str,
        source: &str,
        at: Option<usize>,
        locals: &[&str],
    ) -> Result<(), String> {
        if source.is_empty() { Ok(()) } else { self.check(key, reads(source, true), at, locals) }
    }

    pub fn template(&self, key: &str, source: &str, at: Option<usize>) -> Result<(), String> {
        self.check(key, reads(source, false), at, &[])
    }

    fn check(
        &self,
        key: &str,
        paths: Result<BTreeSet<String>, String>,
        at: Option<usize>,
        locals: &[&str],
    ) -> Result<(), String> {
        let one = |path: &String| match Vec::from_iter(path.split('.'))[..] {
            [name, ..] if locals.contains(&name) => Ok(()),
            ["nodes", id, ref rest @ ..] => self.node(id, rest.first().copied(), at),
            ["nodes" | "round", ..] => Ok(()),
            [name @ ("input" | "state")] | [name @ "input", ..] => {
                Ok(_ = self.read.borrow_mut().insert(name.to_owned()))
            }
            [name, ..] if name != "state" && RESERVED.contains(&name) => Err(format!(
                "`{name}` cannot be read here; for another node's, write nodes.ID.{name}"
            )),
            ["state", name, ..] | [name, ..] => {
                self.channel(name, ["prompt", "context"].contains(&key))
            }
            [] => Ok(()),
        };
        paths
            .and_then(|paths| paths.iter().try_for_each(one))
            .map_err(|message| format!("{key}: {message}"))
    }

    fn channel(&self, name: &str, is_prompt: bool) -> Result<(), String> {
        self.read.borrow_mut().insert(name.to_owned());
        match self.channels.contains(name) {
            true if is_prompt && self.compiled.channel(name).hidden => {
                Err(format!("`{name}` is hidden from prompts"))
            }
            true => Ok(()),
            false if self.has_input && self.compiled.workflow.state.contains_key(name) => {
                Err(format!("`{name}` has no value; give it as input, or give it a `default`"))
            }
            false => Err(format!(
                "{} (set it in a node, declare it under `state`, or put text in quotes)",
                unknown("channel", name, self.channels.iter().map(String::as_str))
            )),
        }
    }

    fn node(&self, id: &str, field: Option<&str>, reader: Option<usize>) -> Result<(), String> {
        const FIELDS: [&str; 3] = ["output", "error", "state"];
        match (self.compiled.positions.get(id), reader) {
            _ if field.is_some_and(|field| !FIELDS.contains(&field)) => {
                Err(unknown("field of a node", field.unwrap_or_default(), FIELDS))
            }
            (None, _)
                if self.compiled.positions.keys().any(|own| own.starts_with(&format!("{id}-"))) =>
            {
                Err(format!("an id with a hyphen is written as nodes['{id}-…']"))
            }
            (None, _) => Err(unknown(
                "node",
                id,
                self.compiled.workflow.nodes.iter().map(|node| node.id.as_str()),
            )),
            (Some(&at), Some(reader))
                if at == reader || !self.compiled.upstream(reader).contains(at) =>
            {
                Err(format!(
                    "`{id}` does not come before it; depend on that node, or have it `set` a channel"
                ))
            }
            _ => Ok(()),
        }
    }
}
