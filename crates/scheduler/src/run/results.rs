//! Turns what a node gave into the event that ends it.

use serde_json::Value;

use super::frame::{At, Phase};
use super::scope::Scope;
use super::{Run, refuse};
use crate::compile::memory_channel;
use crate::expression::{evaluate, evaluate_fields, is_true, text_of};
use crate::{Event, Fields, Kind, OnError, Result, structured, unknown};

const DEFAULT_LABEL: &str = "default";
const MAX_MEMORY_CHARS: usize = 2_000;

pub(super) struct Success {
    pub output: Value,
    pub updates: Fields,
    pub routes: Vec<String>,
}

impl Run {
    /// It is a failure if the output does not fit, or what the node sets cannot be worked out.
    pub fn finish(&self, id: &str, token: &str, output: Value, checks: Value) -> Result<Event> {
        let at = self.held(id, token)?;
        Ok(self
            .success(at, token, output, checks)
            .unwrap_or_else(|error| self.failure(at, token, vec![error])))
    }

    pub fn fail(&self, id: &str, token: &str, errors: Vec<String>) -> Result<Event> {
        Ok(self.failure(self.held(id, token)?, token, errors))
    }

    /// `id` can be left out if one question is open. An answer that does not fit is refused.
    pub fn answer(&self, id: Option<&str>, answer: Value) -> Result<Event> {
        let asking =
            self.nodes().filter(|(_, progress)| matches!(progress.phase, Phase::Asking(_)));
        let asking = Vec::from_iter(asking.map(|(node, _)| node.id.as_str()));
        let id = match (id, &asking[..]) {
            (_, []) => return refuse("the run waits for no answer".to_owned()),
            (None, [only]) => only,
            (Some(id), _) if asking.contains(&id) => id,
            _ => {
                return refuse(format!(
                    "name the step whose question this answers: {}",
                    asking.join(", ")
                ));
            }
        };
        self.success(self.position(id)?, "", answer, Value::Null).or_else(refuse)
    }

    pub(super) fn success(
        &self,
        at: At,
        token: &str,
        output: Value,
        checks: Value,
    ) -> std::result::Result<Event, String> {
        let Success { output, updates, routes } = self.consequences(at, output)?;
        Ok(Event::Succeeded {
            node: self.instance(at).id.clone(),
            token: token.to_owned(),
            output,
            updates,
            routes,
            checks,
        })
    }

    pub(super) fn failure(&self, at: At, token: &str, errors: Vec<String>) -> Event {
        let (node, mut routes) = (self.instance(at), Vec::new());
        if node.on_error == OnError::Continue && self.progress(at).failures >= node.retry.count {
            let scope = self.frames[at.0]
                .scope(Some(at.1))
                .with("output", Value::Null)
                .with("error", errors.last().cloned());
            routes = self.routes(at, &scope, true).unwrap_or_default();
        }
        Event::Failed { node: node.id.clone(), token: token.to_owned(), errors, routes }
    }

    pub(super) fn consequences(
        &self,
        at: At,
        output: Value,
    ) -> std::result::Result<Success, String> {
        let (frame, node) = (&self.frames[at.0], self.instance(at));
        let mut output = structured::conform(&node.schema, output)?;
        structured::check_depth(&output)?;
        let mut scope =
            frame.scope(Some(at.1)).with("output", output.clone()).with("error", Value::Null);
        let mut updates = evaluate_fields(&node.set, &|paths| scope.variables(paths))?;
        updates.iter().try_for_each(|(name, value)| {
            frame.compiled.channel(name).reducer.check(name, value)
        })?;
        if node.kind == Kind::Set && output.is_null() {
            output = updates.clone().into();
            scope = scope.with("output", output.clone());
        }
        let limit = self.workflow().limits.output_bytes();
        if [&output].into_iter().chain(updates.values()).any(|value| text_of(value).len() > limit) {
            return Err(format!(
                "its output, or a value that it sets, is over {limit} bytes; write it to a file instead"
            ));
        }
        updates.iter().try_for_each(|(name, value)| frame.check_room(name, value))?;
        let memory = memory_channel(&node.role);
        if !output.is_null() && frame.compiled.workflow.state.contains_key(&memory) {
            updates.insert(
                memory,
                graphflow_text::shorten(&text_of(&output), MAX_MEMORY_CHARS).into(),
            );
        }
        scope.updates = updates;
        Ok(Success { routes: self.routes(at, &scope, false)?, output, updates: scope.updates })
    }

    fn routes(
        &self,
        at: At,
        scope: &Scope,
        has_failed: bool,
    ) -> std::result::Result<Vec<String>, String> {
        let (edges, node) = (&self.frames[at.0].compiled.choices[at.1], self.instance(at));
        let known = Vec::from_iter(
            edges.iter().map(|edge| edge.label.as_str()).filter(|label| !label.is_empty()),
        );
        let route = match &scope.locals["output"] {
            _ if known.is_empty() => Value::Array(Vec::new()),
            _ if has_failed => DEFAULT_LABEL.into(),
            _ if !node.route.is_empty() => evaluate(&node.route, &|paths| scope.variables(paths))?,
            output => output.get("route").unwrap_or(output).clone(),
        };
        let given = route.as_array().map_or(std::slice::from_ref(&route), Vec::as_slice);
        let mut labels = Vec::from_iter(given.iter().map(|label| text_of(label).trim().to_owned()));
        if !labels.iter().any(|label| known.contains(&label.as_str())) {
            match labels.first() {
                Some(label) if !has_failed && !known.contains(&DEFAULT_LABEL) => {
                    return Err(unknown("edge labelled", label, known));
                }
                _ => labels = vec![DEFAULT_LABEL.to_owned()],
            }
        }
        let mut routes = Vec::new();
        for edge in
            edges.iter().filter(|edge| edge.label.is_empty() || labels.contains(&edge.label))
        {
            let holds = if edge.when.is_empty() {
                Ok(true)
            } else {
                evaluate(&edge.when, &|paths| scope.variables(paths)).map(|value| is_true(&value))
            };
            // A failed node has no output for a condition to look into.
            if holds.or_else(|error| if has_failed { Ok(false) } else { Err(error) })? {
                routes.push(edge.to.clone());
            }
        }
        Ok(routes)
    }
}
