//! Chains of members and calls. Each call is offered to the rules before it is followed.

use std::rc::Rc;

use graphflow_graph::Family;
use graphflow_resolve::Project;
use graphflow_syntax::program::{Step, Term, Word};
use graphflow_text::is_among;

use super::{Context, MAX_ITEMS, strings};
use crate::rules;
use crate::value::{Call, Value};

/// A value is kept with no more of the calls before it than this, so that dropping it is no deep recursion.
const MAX_CHAIN: usize = 24;

impl<'p> Context<'p> {
    pub(super) fn chain(&mut self, head: &'p Term, steps: &'p [Step]) -> Value<'p> {
        let start = self.evaluate(head);
        self.follow(head, start, steps, true)
    }

    /// If it does not `perform` the last call, that is only described, as a decorator is.
    pub(super) fn follow(
        &mut self,
        head: &'p Term,
        start: Value<'p>,
        steps: &'p [Step],
        performs: bool,
    ) -> Value<'p> {
        let (mut value, mut receiver) = (start, Value::Unknown);
        let mut word = if let Term::Name(word) = head { Some(word) } else { None };
        for (position, step) in steps.iter().enumerate() {
            match step {
                Step::Member(member) => {
                    let is_called = matches!(steps.get(position + 1), Some(Step::Call(_)));
                    receiver = value;
                    value = self.member_of(
                        &receiver,
                        member,
                        word.map_or("", |word| &word.text),
                        is_called,
                    );
                    word = Some(member);
                }
                Step::Index(args) => {
                    let args = self.all(args);
                    if let (Value::List(_), [Value::Text(key, _)]) = (&value, &args[..]) {
                        value = value.get(key);
                    }
                }
                Step::Call(args) => {
                    let call = self.describe(std::mem::take(&mut receiver), value, word, args);
                    value = if performs || position + 1 < steps.len() {
                        self.perform(call)
                    } else {
                        Value::Result(call.into())
                    };
                }
            }
        }
        value
    }

    fn member_of(
        &mut self,
        of: &Value<'p>,
        word: &'p Word,
        after: &str,
        is_called: bool,
    ) -> Value<'p> {
        let name = word.text.as_str();
        let used = |cx: &mut Self| cx.used(word, Some(after)).filter(Value::is_known);
        let value = match of {
            Value::Symbol(_) | Value::Outside(_) if name == "class" => of.clone(),
            Value::Symbol(_) if name == "prototype" => of.clone(),
            Value::List(_) if of.get(name).is_known() => of.get(name),
            Value::Module(file) => used(self)
                .or_else(|| self.export(*file, name).map(Value::Symbol))
                .unwrap_or_default(),
            _ if !is_called && is_among(name, "urls router") && self.router(of).is_some() => {
                of.clone()
            }
            _ => match used(self) {
                Some(own @ (Value::Symbol(_) | Value::Module(_))) => own,
                _ if !of.paths().is_empty() => {
                    Value::Outside(of.paths().iter().map(|path| format!("{path}.{name}")).collect())
                }
                found => {
                    found.or_else(|| self.held_member(of, name, is_called)).unwrap_or_default()
                }
            },
        };
        let mut frameworks =
            rules::of(self.family()).filter(|framework| !is_called && framework.has(&value));
        frameworks.find_map(|framework| (framework.constant)(self, &value)).unwrap_or(value)
    }

    /// A member that the resolver does not know: of a table in another file, or of a parameter.
    fn held_member(&mut self, of: &Value<'p>, name: &str, is_called: bool) -> Option<Value<'p>> {
        match *of {
            Value::Symbol(_) if !is_called => Some(self.force(of).get(name)),
            Value::Typed(graphflow_resolve::Shape::One(ty)) => {
                self.member(ty, name).map(Value::Symbol)
            }
            _ => None,
        }
    }

    pub(super) fn describe(
        &mut self,
        receiver: Value<'p>,
        callee: Value<'p>,
        word: Option<&'p Word>,
        args: &'p [Term],
    ) -> Call<'p> {
        let written = word.map_or("", |word| word.text.as_str());
        let is_macro = self.family() == Some(Family::Rust) && is_among(written, "routes services");
        let mut args = match is_macro {
            true => args
                .iter()
                .map(|arg| {
                    if let Term::Name(word) = arg {
                        self.free_name(word)
                    } else {
                        self.evaluate(arg)
                    }
                })
                .collect(),
            false => self.all(args),
        };
        args.truncate(MAX_ITEMS);
        // An import's own name stands for an alias of it. A default import has none.
        let is_alias = !receiver.is_known()
            && matches!(&callee, Value::Outside(paths) if paths[0].contains('.'));
        let name = callee.outside_name().filter(|_| is_alias).unwrap_or(written).into();
        let site = word.map_or(self.frame.entry, |word| self.site(word));
        let (router, is_long) = (
            self.router(&receiver),
            receiver.as_call().is_some_and(|call| call.chain().count() > MAX_CHAIN),
        );
        let callee = match callee {
            Value::Result(call) => call.callee.clone(),
            other => other,
        };
        Call {
            receiver: if is_long { Value::Unknown } else { receiver },
            name,
            callee,
            args,
            site,
            router,
        }
    }

    pub(super) fn perform(&mut self, call: Call<'p>) -> Value<'p> {
        let frameworks = rules::of(self.family()).filter(|framework| {
            framework.modules.is_empty()
                || framework.owns(&call)
                || self
                    .frame
                    .ambient
                    .as_ref()
                    .is_some_and(|(router, _)| std::ptr::eq(router.framework, *framework))
        });
        for framework in frameworks.collect::<Vec<_>>() {
            if let Some(value) = self.as_rule(framework, |cx| (framework.call)(cx, &call)) {
                return value;
            }
        }
        self.standard(&call)
            .or_else(|| self.construct(&call))
            .or_else(|| self.followed(&call))
            .unwrap_or_else(|| Value::Result(Rc::new(call)))
    }

    /// What the language's own library does with modules and lists.
    fn standard(&mut self, call: &Call<'p>) -> Option<Value<'p>> {
        if let (true, Some(specifier)) = (
            call.is("require import") && self.family() == Some(Family::Script),
            call.at(0).as_text(),
        ) {
            return Some(self.module(specifier).map_or(
                Value::Outside([specifier.trim_start_matches("node:").to_owned()].into()),
                Value::Module,
            ));
        }
        if let Some(block) = call.block().filter(|_| call.is("forEach each map")) {
            self.for_each(&call.receiver, |cx, item| _ = cx.invoke(block, vec![item], call.site));
            return Some(Value::Unknown);
        }
        if let (true, Value::Symbol(def)) = (call.is("append push extend insert"), &call.receiver)
            && let Some(Value::List(items)) = self.variables.get(def).cloned()
        {
            let added = call.args.last().map(|last| self.force(last)).unwrap_or_default();
            self.variables.insert(
                *def,
                Value::List(items.iter().chain(added.items()).take(MAX_ITEMS).cloned().collect()),
            );
            return Some(Value::Unknown);
        }
        self.string_call(call)
    }

    /// Runs a function of the project, if a router or a URL goes into it or comes out.
    fn followed(&mut self, call: &Call<'p>) -> Option<Value<'p>> {
        let mut args = call.args.clone();
        let callee = match call.callee {
            Value::Symbol(_) | Value::Closure(..) | Value::Module(_) => call.callee.clone(),
            _ => Value::Symbol(self.extension_method(call)?),
        };
        if let (Some(router), Some(Family::CSharp)) = (call.router, self.family()) {
            args.insert(0, Value::Router(router));
        }
        let is_near = |file| {
            self.project.repository(self.project.path(file)) == self.project.repository(self.path())
        };
        let has_context = self.frame.ambient.is_some()
            && matches!(callee, Value::Symbol(def) if def.file == self.frame.file);
        let takes_url = self.frame.calls < 3
            && args.iter().take(2).any(strings::is_url)
            && !matches!(callee, Value::Symbol(def) if !is_near(def.file));
        let gives_router = matches!(callee, Value::Symbol(def) if self.kind(def).is_callable() && self.is_from_framework(def));
        let takes_router = args.iter().any(|arg| {
            self.router(if let Value::Pair(pair) = arg { &pair.1 } else { arg }).is_some()
        });
        if !(has_context || takes_url || gives_router || takes_router) {
            return None;
        }
        let result = self.invoke(&callee, args, call.site);
        (matches!(result, Value::Text(..)) || self.router(&result).is_some()).then_some(result)
    }

    /// The project's only C# method of the name, if it is called on a router.
    fn extension_method(&mut self, call: &Call<'p>) -> Option<graphflow_resolve::Target> {
        call.router.filter(|_| self.family() == Some(Family::CSharp))?;
        let mut methods = self.project.symbols_named(&call.name);
        methods.retain(|method| method.signature.contains("(this "));
        if let [only] = &methods[..] { self.target(only.id()) } else { None }
    }
}
