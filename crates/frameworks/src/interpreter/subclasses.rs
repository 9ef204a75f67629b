//! A Python class that extends a framework's router makes a router too.

use graphflow_graph::Family;
use graphflow_resolve::Target;

use super::Context;
use crate::rules;
use crate::value::{Call, Value};

/// With one of these, a class serves other routes than its base would.
const OWN_ROUTES: [&str; 3] = ["routes", "get_routes", "get_urls"];

/// An `__init__` of such a class that is being run.
pub(super) struct Construction<'p> {
    /// The call of the class, with the framework's class in its place, and the keywords that are left.
    call: Call<'p>,
    router: Option<Value<'p>>,
}

impl<'p> Context<'p> {
    /// The framework's class of routers that `class` extends.
    pub(super) fn router_base(&mut self, class: Target) -> Option<Value<'p>> {
        (self.family() == Some(Family::Python) && self.kind(class).is_type()).then_some(())?;
        let bases = self.outside_bases(class).into_iter();
        bases
            .map(|path| Value::Outside([path].into()))
            .find(|base| rules::of(self.family()).any(|framework| framework.is_router_type(base)))
    }

    pub(super) fn construct(&mut self, call: &Call<'p>) -> Option<Value<'p>> {
        if call.is("__init__") && call.receiver.as_call().is_some_and(|made| made.is("super")) {
            return self.initialize_base(call);
        }
        let Value::Symbol(class) = call.callee else { return None };
        let callee = self.router_base(class)?;
        if OWN_ROUTES.iter().any(|name| self.member(class, name).is_some()) {
            return self.gap(call, "a router with routes of its own making");
        }
        let base = Call { name: callee.outside_name()?.into(), callee, ..call.clone() };
        let Some(own) = self.member(class, "__init__") else { return Some(self.perform(base)) };
        let outer = self.construction.replace(Construction { call: base, router: None });
        self.initialize(own, call.args.clone(), call);
        std::mem::replace(&mut self.construction, outer)?.router
    }

    fn initialize_base(&mut self, call: &Call<'p>) -> Option<Value<'p>> {
        let base = self.construction.as_ref()?.call.clone();
        let args = [&base.args[..], &call.args].concat();
        match call.callee {
            Value::Symbol(inherited) => self.initialize(inherited, args, call),
            _ => {
                let router = self.perform(Call { args, ..base });
                self.construction.as_mut()?.router = Some(router);
            }
        }
        Some(Value::Unknown)
    }

    fn initialize(&mut self, method: Target, args: Vec<Value<'p>>, call: &Call<'p>) {
        let method = Value::Symbol(method);
        let Some(Value::Closure(definition, ..)) = self.function(&method) else { return };
        // A keyword that no parameter takes goes on through `**kwargs`.
        let goes_on = |arg: &&Value| {
            let Value::Pair(pair) = arg else { return false };
            definition.parameters.iter().all(|own| pair.0.as_text() != Some(&own.name.text))
        };
        if let Some(construction) = &mut self.construction {
            construction.call.args = args.iter().filter(goes_on).cloned().collect();
        }
        self.invoke(&method, args, call.site);
    }
}
