//! A Python class that extends a framework's router makes a router too.

use graphflow_graph::Family;
use graphflow_resolve::Target;
use graphflow_text::is_among;

use super::Context;
use crate::rules;
use crate::value::{Call, Value};

/// An `__init__` of such a class that is being run.
pub(super) struct Construction<'p> {
    /// The call of the class, with the framework's own class in its place.
    call: Call<'p>,
    router: Option<Value<'p>>,
}

impl<'p> Context<'p> {
    /// The framework's class of routers that `class` extends.
    pub(super) fn router_base(&mut self, class: Target) -> Option<Value<'p>> {
        (self.family() == Some(Family::Python) && self.kind(class).is_type()).then_some(())?;
        let bases = self.outside_bases(class).into_iter();
        bases.map(|path| Value::Outside([path].into())).find(|base| {
            rules::of(self.family()).any(|framework| {
                framework.has(base)
                    && base.outside_name().is_some_and(|name| is_among(name, framework.routers))
            })
        })
    }

    pub(super) fn construct(&mut self, call: &Call<'p>) -> Option<Value<'p>> {
        if call.is("__init__") && call.receiver.as_call().is_some_and(|made| made.is("super")) {
            return self.initialize_base(call);
        }
        let Value::Symbol(class) = call.callee else { return None };
        let callee = self.router_base(class)?;
        let base = Call { name: callee.outside_name()?.into(), callee, ..call.clone() };
        let Some(own) = self.member(class, "__init__") else { return Some(self.perform(base)) };
        let outer = self.construction.replace(Construction { call: base, router: None });
        self.initialize(own, call.args.clone(), call);
        std::mem::replace(&mut self.construction, outer)?.router
    }

    fn initialize_base(&mut self, call: &Call<'p>) -> Option<Value<'p>> {
        let base = self.construction.as_ref()?.call.clone();
        // What the class was given by name goes on through `**kwargs`.
        let named = base.args.iter().filter(|arg| matches!(arg, Value::Pair(_)));
        let args = Vec::from_iter(named.chain(&call.args).cloned());
        match call.callee {
            Value::Symbol(inherited) => self.initialize(inherited, args, call),
            _ => {
                let router = self.perform(Call { args, ..base });
                self.construction.as_mut()?.router = Some(router);
            }
        }
        Some(Value::Unknown)
    }

    fn initialize(&mut self, method: Target, mut args: Vec<Value<'p>>, call: &Call<'p>) {
        args.insert(0, Value::Unknown);
        self.invoke(&Value::Symbol(method), args, call.site);
    }
}
