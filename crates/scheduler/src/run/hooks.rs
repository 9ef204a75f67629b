//! Edits that a workflow makes to its own run.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::frame::At;
use super::scope::Scope;
use super::{Run, refuse};
use crate::expression::{evaluate, is_true, text_of};
use crate::{Action, Command, Edit, Event, Result, Trigger, Work, check_edits, parse_edits};

const USUAL_TIMES: u32 = 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Hooks {
    due: VecDeque<Due>,
    /// How often each has changed the run.
    times: BTreeMap<usize, u32>,
}

/// An edit may have cleared the node by the time that the hook has its turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Due {
    hook: usize,
    node: String,
    output: Value,
    error: Option<String>,
}

impl Hooks {
    pub fn is_any_due(&self) -> bool {
        !self.due.is_empty()
    }

    pub fn forget_due(&mut self) {
        self.due.clear();
    }
}

impl Run {
    pub(super) fn trigger(&mut self, at: At, on: Trigger) {
        let (id, progress) = (&self.instance(at).id, self.progress(at));
        let hooks = self.workflow().hooks.iter().enumerate().filter(|(_, hook)| {
            hook.on == on && (hook.node == *id || (hook.node.is_empty() && at.0 == 0))
        });
        let error = progress.errors.last().filter(|_| on == Trigger::Failed);
        let due = Vec::from_iter(hooks.map(|(hook, _)| Due {
            hook,
            node: id.clone(),
            output: progress.output.clone(),
            error: error.cloned(),
        }));
        self.facts.hooks.due.extend(due);
    }

    pub(super) fn take_hook(&mut self, edits: &[Edit]) -> Result<()> {
        let Some(hook) = self.facts.hooks.due.front().map(|due| due.hook) else {
            return refuse("no hook is due".to_owned());
        };
        if !edits.is_empty() {
            self.edit(edits)?;
            *self.facts.hooks.times.entry(hook).or_default() += 1;
        }
        self.facts.hooks.due.pop_front();
        self.release_ends();
        Ok(())
    }

    fn hook_scope(&self, due: &Due) -> Scope<'_> {
        let mut usage = json!(self.usage());
        usage["tokens"] = self.usage().tokens().into();
        self.frames[0]
            .scope(None)
            .with("node", due.node.clone())
            .with("output", due.output.clone())
            .with("error", due.error.clone())
            .with("usage", usage)
    }

    /// `None` if the hook that is due has a command to run.
    pub(super) fn hook_event(&self) -> Option<Event> {
        let due = self.facts.hooks.due.front()?;
        let hook = &self.workflow().hooks[due.hook];
        let is_spent = self.facts.hooks.times.get(&due.hook).copied().unwrap_or_default()
            >= hook.max_times.unwrap_or(USUAL_TIMES);
        let holds = if hook.when.is_empty() || is_spent {
            Ok(!is_spent)
        } else {
            evaluate(&hook.when, &|paths| self.hook_scope(due).variables(paths))
                .map(|value| is_true(&value))
        };
        match holds {
            Ok(true) if !hook.command.is_empty() => None,
            holds => {
                Some(self.event_of(
                    holds.map(|holds| if holds { hook.edits.clone() } else { Vec::new() }),
                ))
            }
        }
    }

    /// The command of the hook that is due.
    pub fn hook_work(&self) -> Option<Work> {
        let due = self
            .facts
            .hooks
            .due
            .front()
            .filter(|_| !self.facts.is_paused && self.hook_event().is_none())?;
        let facts = self.hook_scope(due).variables(
            &["node", "output", "error", "usage", "state", "nodes"].map(str::to_owned).into(),
        );
        let command = Command {
            words: self.workflow().hooks[due.hook].command.clone(),
            stdin: json!(facts).to_string(),
            ..Command::default()
        };
        Some(self.with_limits(&due.node, Action::Command(command)))
    }

    /// The event for what that command printed.
    pub fn hooked(&self, printed: std::result::Result<Value, String>) -> Event {
        let read = |text: String| {
            if text.trim().is_empty() {
                Ok(Vec::new())
            } else {
                parse_edits(&text).map_err(|error| error.to_string())
            }
        };
        self.event_of(printed.map(|value| text_of(&value)).and_then(read))
    }

    fn event_of(&self, edits: std::result::Result<Vec<Edit>, String>) -> Event {
        let (hook, node) = self
            .facts
            .hooks
            .due
            .front()
            .map(|due| (due.hook, due.node.as_str()))
            .unwrap_or_default();
        let checked = edits.and_then(|mut edits| {
            edits
                .iter_mut()
                .filter_map(Edit::subject)
                .filter(|id| id.is_empty())
                .for_each(|id| *id = node.to_owned());
            if edits.is_empty() {
                Ok(edits)
            } else {
                check_edits(self, &edits).map(|()| edits).map_err(|error| error.to_string())
            }
        });
        checked.map_or_else(
            |error| Event::Aborted {
                reason: format!("hook {} failed after {node}: {error}", hook + 1),
            },
            |edits| Event::Hooked { edits },
        )
    }
}
