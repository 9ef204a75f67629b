//! What is to happen next: by itself, or through a runner.

use serde_json::Value;

use super::frame::{At, Phase};
use super::{Actor, Run};
use crate::compile::memory_channel;
use crate::expression::{evaluate, evaluate_fields, fill, render, text_of};
use crate::{
    Action, Assignment, Command, Context, Event, Fields, Kind, MAX_NODES, MAX_RUN_BYTES,
    MAX_STARTS, Milliseconds, Node, Usage, Work,
};

/// How many of a role's answers it is reminded of.
pub(super) const MEMORIES: usize = 10;

impl Run {
    /// The next event that needs nobody. Apply it and ask again, until there is none.
    pub fn next(&self, now: Milliseconds) -> Option<Event> {
        if self.state().is_over() {
            return None;
        }
        if let Some(reason) = self.broken_limit(now) {
            return Some(Event::Aborted { reason });
        }
        if self.facts.is_paused {
            return None;
        }
        if self.facts.hooks.is_any_due() {
            return self.hook_event();
        }
        if let Some(&(_, at)) = self.index.timers.first().filter(|(due, _)| *due <= now) {
            let progress = self.progress(at);
            return Some(match progress.phase {
                Phase::Delayed => Event::Woke { node: self.instance(at).id.clone() },
                _ => self.failure(
                    at,
                    progress.lease().map_or("", |lease| &lease.token),
                    vec!["it timed out".to_owned()],
                ),
            });
        }
        let &(_, at) = self.index.queues[Actor::Scheduler as usize].first()?;
        Some(self.step(at).unwrap_or_else(|error| self.failure(at, "", vec![error])))
    }

    /// Applies all that the time alone has changed. Returns whether there was any.
    pub fn pass_time(&mut self, now: Milliseconds) -> crate::Result<bool> {
        let releases = self.releases(|lease| lease.expires <= now);
        let mut has_changed = !releases.is_empty();
        releases.iter().try_for_each(|event| self.apply(event, now))?;
        while let Some(event) = self.next(now) {
            self.apply(&event, now)?;
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// When [`Run::next`] will have an event by time alone.
    pub fn due(&self) -> Option<Milliseconds> {
        let timer = self
            .index
            .timers
            .first()
            .map(|(due, _)| *due)
            .filter(|_| !self.facts.is_paused && !self.facts.hooks.is_any_due());
        timer.into_iter().chain(self.deadline()).min().filter(|_| !self.state().is_over())
    }

    /// Whether a node waits for its time to come.
    pub fn is_delayed(&self) -> bool {
        !self.facts.is_paused
            && self.index.timers.iter().any(|(_, at)| self.progress(*at).phase == Phase::Delayed)
    }

    fn deadline(&self) -> Option<Milliseconds> {
        Some(self.facts.started + self.workflow().limits.timeout.as_ref()?.milliseconds())
    }

    pub fn usage(&self) -> Usage {
        let mut all = Usage::default();
        self.facts.usage.values().for_each(|usage| all += *usage);
        all
    }

    fn broken_limit(&self, now: Milliseconds) -> Option<String> {
        let (limits, usage) = (&self.workflow().limits, self.usage());
        let broken = [
            (self.deadline().is_some_and(|deadline| deadline <= now), "limits.timeout"),
            (limits.max_tokens.is_some_and(|most| usage.tokens() > most), "limits.maxTokens"),
            (limits.max_cost.is_some_and(|most| usage.cost > most), "limits.maxCost"),
        ];
        let own = broken
            .into_iter()
            .find(|(is_broken, _)| *is_broken)
            .map(|(_, key)| format!("it went over {key}"));
        own.or_else(|| {
            (self.facts.starts > MAX_STARTS).then(|| format!("it started over {MAX_STARTS} nodes"))
        })
        .or_else(|| {
            let advice = "pass large data between nodes in files";
            (self.facts.bytes > MAX_RUN_BYTES).then(|| {
                format!("its outputs and values are over {} MB; {advice}", MAX_RUN_BYTES >> 20)
            })
        })
    }

    fn step(&self, at: At) -> Result<Event, String> {
        let (frame, node) = (&self.frames[at.0], self.instance(at));
        if self.progress(at).phase == Phase::Expanded {
            return self.success(at, "", self.gather(at)?, Value::Null);
        }
        match node.kind {
            Kind::Wait if !node.question.is_empty() => {
                let question =
                    render(&node.question, &|paths| frame.scope(Some(at.1)).variables(paths))?;
                Ok(Event::Asked { node: node.id.clone(), question })
            }
            Kind::Flow => Ok(Event::Expanded { node: node.id.clone(), inputs: self.inputs(at)? }),
            Kind::Task => {
                let task = self.assignment(at)?;
                let input = [
                    ("task", task.request().into()),
                    ("question", task.question.into()),
                    ("writes", task.node.writes.into()),
                ];
                Ok(Event::Expanded {
                    node: node.id.clone(),
                    inputs: vec![
                        input.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
                    ],
                })
            }
            _ => self.success(at, "", Value::Null, Value::Null),
        }
    }

    fn inputs(&self, at: At) -> Result<Vec<Fields>, String> {
        let (scope, node, inner) = (
            self.frames[at.0].scope(Some(at.1)),
            self.instance(at),
            &self.frames[at.0].compiled.inner[&at.1],
        );
        let mut scopes = vec![scope.clone()];
        if !node.each.is_empty() {
            let Value::Array(items) = evaluate(&node.each, &|paths| scope.variables(paths))? else {
                return Err("`each` must give a list".to_owned());
            };
            if items.len() > MAX_NODES
                || self.facts.starts + items.len() * inner.workflow.nodes.len() > MAX_STARTS
            {
                return Err(format!(
                    "`each` gives {} items; a flow takes at most {MAX_NODES}, and a run starts at most {MAX_STARTS} nodes",
                    items.len()
                ));
            }
            scopes = items
                .into_iter()
                .enumerate()
                .map(|(index, item)| scope.clone().with("item", item).with("index", index))
                .collect();
        }
        let (mut inputs, mut bytes) = (Vec::new(), 0);
        for scope in scopes {
            let mut input = scope.locals.clone();
            input.extend(evaluate_fields(&node.input, &|paths| scope.variables(paths))?);
            input
                .iter()
                .try_for_each(|(name, value)| inner.channel(name).reducer.check(name, value))?;
            bytes += input.values().map(|value| text_of(value).len()).sum::<usize>();
            if bytes > 16 * self.workflow().limits.output_bytes() {
                return Err("its inputs are over 16 times the limit on an output; pass a file's path instead".to_owned());
            }
            inputs.push(input);
        }
        Ok(inputs)
    }

    fn gather(&self, at: At) -> Result<Value, String> {
        let output = |number: usize| match self.errors_in(number).next() {
            Some(error) => Err(error),
            None => self.output_of(number),
        };
        let mut outputs =
            self.progress(at).inner.clone().map(output).collect::<Result<Vec<_>, _>>()?;
        Ok(if self.instance(at).each.is_empty() {
            outputs.pop().unwrap_or_default()
        } else {
            outputs.into()
        })
    }

    /// With no `output` named, it is that of the last node that is done.
    pub(super) fn output_of(&self, number: usize) -> Result<Value, String> {
        let frame = &self.frames[number];
        let (compiled, progress) = (&frame.compiled, &frame.record.progress);
        let named = &compiled.workflow.output;
        let last = compiled.order.iter().rfind(|&&at| named.is_empty() && progress[at].is_done());
        match compiled.positions.get(named).or(last) {
            Some(&at) => Ok(frame.output(at).clone()),
            None if named.is_empty() => Ok(Value::Null),
            None => evaluate(named, &|paths| frame.scope(None).variables(paths)),
        }
    }

    /// What to do for a node that is claimed. An error is that node's failure.
    pub fn work(&self, id: &str) -> Result<Work, String> {
        let at = self.position(id).map_err(|error| error.to_string())?;
        let (frame, node) = (&self.frames[at.0], self.instance(at));
        let (scope, servers) = (frame.scope(Some(at.1)), &frame.compiled.workflow.servers);
        let arguments = || {
            Ok::<_, String>(
                fill(&node.arguments.clone().into(), &|paths| scope.variables(paths))?
                    .as_object()
                    .cloned()
                    .unwrap_or_default(),
            )
        };
        self.files(at)?;
        let action = match node.mcp.split_once('/') {
            _ if node.kind == Kind::Task => Action::Task(Box::new(self.assignment(at)?)),
            _ if !node.query.is_empty() => {
                Action::Query { name: node.query.clone(), arguments: arguments()? }
            }
            Some((server, tool)) => Action::Mcp {
                server: servers.get(server).cloned().unwrap_or_default(),
                tool: tool.to_owned(),
                arguments: arguments()?,
            },
            None => Action::Command(Command::of(node, &|paths| scope.variables(paths))?),
        };
        Ok(self.with_limits(id, action))
    }

    pub(super) fn with_limits(&self, node: &str, action: Action) -> Work {
        Work {
            node: node.to_owned(),
            action,
            limits: self.workflow().limits.clone(),
            used: self.usage(),
        }
    }

    fn assignment(&self, at: At) -> Result<Assignment, String> {
        let (frame, node) = (&self.frames[at.0], self.instance(at));
        let (role, mut scope) =
            (frame.compiled.role(node).cloned().unwrap_or_default(), frame.scope(Some(at.1)));
        scope.is_prompt = true;
        let text = |template: &str| render(template, &|paths| scope.variables(paths));
        let prompt = text(&node.prompt)?;
        let question = match &node.context {
            Some(Context::IsWanted(false)) => None,
            Some(Context::Question(template)) => Some(text(template)?),
            _ => Some(prompt.clone()),
        };
        let memories = frame.read(&memory_channel(&node.role), Some(at.1));
        let memories =
            memories.as_array().map_or(&[][..], |all| &all[all.len().saturating_sub(MEMORIES)..]);
        Ok(Assignment {
            node: Node {
                executor: frame.compiled.executor(node).to_owned(),
                tier: node.tier.or(role.tier),
                model: if node.model.is_empty() { role.model } else { node.model.clone() },
                ..node.clone()
            },
            prompt,
            question,
            instructions: role.instructions,
            memories: memories.iter().map(text_of).collect(),
            tools: role.tools,
            commands: frame.compiled.workflow.tools.clone(),
            servers: frame.compiled.workflow.servers.clone(),
            errors: self.progress(at).errors.clone(),
        })
    }
}
