//! The variables that a node's expressions and templates can read.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::frame::{Frame, Phase};
use crate::Fields;

#[derive(Clone)]
pub(super) struct Scope<'s> {
    frame: &'s Frame,
    /// `None` sees all that has happened.
    reader: Option<usize>,
    /// Such as `output` and `item`.
    pub locals: Fields,
    /// What the node is about to set.
    pub updates: Fields,
    pub is_prompt: bool,
}

impl Frame {
    pub fn scope(&self, reader: Option<usize>) -> Scope<'_> {
        Scope {
            frame: self,
            reader,
            locals: Fields::new(),
            updates: Fields::new(),
            is_prompt: false,
        }
    }
}

impl Scope<'_> {
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.locals.insert(name.to_owned(), value.into());
        self
    }

    /// Only what `paths` name is looked up, so a large state costs nothing until it is read.
    pub fn variables(&self, paths: &BTreeSet<String>) -> Fields {
        let names = BTreeSet::from_iter(paths.iter().filter_map(|path| path.split('.').next()));
        let value = |name: &str| {
            let within = paths
                .iter()
                .filter_map(|path| path.strip_prefix(name)?.strip_prefix('.')?.split('.').next());
            let wanted = (!paths.contains(name)).then(|| BTreeSet::from_iter(within));
            match (self.locals.get(name), name) {
                (Some(value), _) => value.clone(),
                (_, "nodes") => self.nodes(wanted),
                (_, "state") => self.shown(
                    wanted.unwrap_or_else(|| {
                        self.frame
                            .channel_names()
                            .into_iter()
                            .chain(self.updates.keys())
                            .map(String::as_str)
                            .collect()
                    }),
                    |name| self.channel(name),
                ),
                (_, "input") => self
                    .shown(self.frame.record.input.keys().map(String::as_str).collect(), |name| {
                        self.frame.record.input[name].clone()
                    }),
                (_, "round") => json!(
                    1 + self.reader.and_then(|at| self.frame.returns(at).pop()).unwrap_or_default()
                ),
                _ => self.channel(name),
            }
        };
        names.into_iter().map(|name| (name.to_owned(), value(name))).collect()
    }

    fn shown(&self, names: BTreeSet<&str>, value: impl Fn(&str) -> Value) -> Value {
        let shown = names
            .into_iter()
            .filter(|name| !(self.is_prompt && self.frame.compiled.channel(name).hidden));
        shown.map(|name| (name, value(name))).collect()
    }

    fn channel(&self, name: &str) -> Value {
        let mut value = self.frame.read(name, self.reader);
        self.updates
            .get(name)
            .inspect(|part| self.frame.compiled.channel(name).reducer.reduce(&mut value, part));
        value
    }

    fn nodes(&self, wanted: Option<BTreeSet<&str>>) -> Value {
        let compiled = &self.frame.compiled;
        let positions: Vec<usize> = match wanted {
            Some(ids) => {
                ids.into_iter().filter_map(|id| compiled.positions.get(id).copied()).collect()
            }
            None => (0..compiled.workflow.nodes.len()).collect(),
        };
        let facts = |at: usize| {
            let progress = &self.frame.record.progress[at];
            let is_seen = progress.phase.is_over()
                && self.reader.is_none_or(|reader| compiled.upstream(reader).contains(at));
            let state = match progress.phase {
                _ if !is_seen => {
                    return json!({ "state": "pending", "output": null, "error": null });
                }
                Phase::Done => "done",
                Phase::Failed | Phase::Excused => "failed",
                _ => "skipped",
            };
            json!({ "state": state, "output": self.frame.output(at), "error": progress.error() })
        };
        positions
            .into_iter()
            .map(|at| (compiled.workflow.nodes[at].id.clone(), facts(at)))
            .collect()
    }
}
