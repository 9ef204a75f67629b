//! Runs a file's code as far as strings, lists and routers go. It takes every branch, runs each
//! function once, and follows a call only if a router or a URL goes into it or comes out.

mod calls;
mod definitions;
mod names;
mod strings;
mod subclasses;

use std::rc::Rc;

use graphflow_graph::{Family, FileId, Role};
use graphflow_resolve::{Inspector, Project, Target};
use graphflow_syntax::program::{Assignment, Step, Term, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effects::{Caused, Effect, Site};
use crate::project::TrackedProject;
use crate::rules::{self, Framework};
use crate::value::{Defined, Router, Value};

pub(crate) use strings::is_url;

const MAX_DEPTH: u32 = 150;
const MAX_STEPS: u32 = 1_000_000;
const MAX_ITEMS: usize = 4_096;

pub(crate) struct Context<'p> {
    pub project: &'p TrackedProject<'p>,
    /// The one whose rule is running.
    pub framework: &'static Framework,
    pub frame: Frame<'p>,
    effects: Vec<Caused>,
    scopes: Vec<Scope<'p>>,
    /// What each variable of the project holds. It is unknown while that is worked out.
    variables: FxHashMap<Target, Value<'p>>,
    files: FxHashMap<FileId, Rc<names::Names<'p>>>,
    inspectors: FxHashMap<FileId, Option<Inspector<'p>>>,
    /// The functions that are still to be run alone.
    pending: Vec<(Value<'p>, Frame<'p>)>,
    invoked: FxHashSet<Site>,
    construction: Option<subclasses::Construction<'p>>,
    has_run: bool,
    depth: u32,
    steps: u32,
}

/// Where the code that is running stands.
#[derive(Clone)]
pub(crate) struct Frame<'p> {
    pub file: FileId,
    /// The function or the file that is being run alone.
    pub entry: Site,
    /// The router that a route with no receiver goes to, and what the rules keep with it.
    pub ambient: Option<(Router, Rc<dyn std::any::Any>)>,
    /// The innermost function or class with a name.
    pub defined: Option<Rc<Defined<'p>>>,
    /// The call in the entry that led here.
    pub outermost: Option<Site>,
    /// A hash of the calls and the turns of loops that led here.
    pub trail: u64,
    pub scope: usize,
    pub calls: u8,
}

#[derive(Default)]
struct Scope<'p> {
    parent: Option<usize>,
    values: FxHashMap<&'p str, Value<'p>>,
    returned: Vec<Value<'p>>,
}

pub(crate) fn run<'p>(
    project: &'p TrackedProject<'p>,
    file: FileId,
    runs_code: bool,
) -> Vec<Caused> {
    let top = Site { file, line: 1, at: 0 };
    let mut cx = Context {
        project,
        framework: &rules::NONE,
        frame: Frame {
            file,
            entry: top,
            ambient: None,
            defined: None,
            outermost: None,
            trail: 0,
            scope: 0,
            calls: 0,
        },
        effects: Vec::new(),
        scopes: vec![Scope::default()],
        variables: FxHashMap::default(),
        files: FxHashMap::default(),
        inspectors: FxHashMap::default(),
        pending: Vec::new(),
        invoked: FxHashSet::default(),
        construction: None,
        has_run: false,
        depth: 0,
        steps: 0,
    };
    let row = project.row(file);
    if runs_code {
        cx.run_top_level("");
    }
    for framework in rules::for_path(row) {
        cx.as_rule(framework, |cx| (framework.file)(cx, row));
    }
    cx.run_pending();
    if (cx.has_run && project.program(file).is_cut) || cx.steps >= MAX_STEPS {
        cx.emit(Effect::Gap(top, "it is too long or too deeply nested to follow".to_owned()));
    }
    let mut seen = FxHashSet::default();
    // A test's own routes are no part of the application.
    let is_test = |site: &Site| project.row(site.file).role == Role::Test;
    cx.effects
        .retain(|one| !(one.1.builds_routes() && is_test(&one.0)) && seen.insert(one.clone()));
    cx.effects
}

impl<'p> Context<'p> {
    pub fn emit(&mut self, effect: Effect) {
        self.effects.push((self.frame.entry, effect));
    }

    pub fn family(&self) -> Option<Family> {
        self.project.row(self.frame.file).language.family()
    }

    pub fn path(&self) -> &'p str {
        self.project.path(self.frame.file)
    }

    pub fn site(&self, word: &Word) -> Site {
        Site { file: self.frame.file, line: word.line, at: word.at }
    }

    fn as_rule<T>(
        &mut self,
        framework: &'static Framework,
        rule: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.framework, framework);
        let result = rule(self);
        self.framework = outer;
        result
    }

    pub fn within<T>(&mut self, frame: Frame<'p>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = work(self);
        self.frame = outer;
        result
    }

    fn open_scope(&mut self, parent: Option<usize>) -> usize {
        self.scopes.push(Scope { parent, ..Scope::default() });
        self.scopes.len() - 1
    }

    /// A frame for the top of a file.
    fn top_frame(&mut self, file: FileId) -> Frame<'p> {
        let (entry, scope) = (Site { file, line: 1, at: 0 }, self.open_scope(None));
        Frame {
            file,
            entry,
            ambient: None,
            defined: None,
            outermost: None,
            trail: 0,
            scope,
            calls: 0,
        }
    }

    /// Runs the file's own code, once, and returns what `name` then holds.
    pub fn run_top_level(&mut self, name: &str) -> Value<'p> {
        if !std::mem::replace(&mut self.has_run, true) {
            self.all(&self.project.program(self.frame.file).body);
        }
        self.local(name).unwrap_or_default()
    }

    /// Runs another file's code here, as PHP's `require` does.
    pub fn include(&mut self, file: FileId, site: Site) {
        let top = self.top_frame(file);
        self.emit(Effect::Inlined(top.entry));
        if let Some(frame) = self.deeper(site) {
            self.within(Frame { file, scope: top.scope, defined: None, ..frame }, |cx| {
                cx.all(&cx.project.program(file).body)
            });
        }
    }

    pub fn local(&self, name: &str) -> Option<Value<'p>> {
        let scopes = std::iter::successors(Some(&self.scopes[self.frame.scope]), |scope| {
            Some(&self.scopes[scope.parent?])
        });
        scopes.into_iter().find_map(|scope| scope.values.get(name).cloned())
    }

    pub fn bind(&mut self, name: &'p str, value: Value<'p>) {
        self.scopes[self.frame.scope].values.insert(name, value);
    }

    fn all(&mut self, terms: &'p [Term]) -> Vec<Value<'p>> {
        let mut values = Vec::new();
        for term in terms {
            match term {
                Term::Spread(inner) => {
                    let inner = self.evaluate(inner);
                    values.extend(self.force(&inner).items().iter().take(MAX_ITEMS).cloned());
                }
                _ => values.push(self.evaluate(term)),
            }
        }
        values
    }

    pub fn evaluate(&mut self, term: &'p Term) -> Value<'p> {
        if self.depth >= MAX_DEPTH || self.steps >= MAX_STEPS {
            return Value::Unknown;
        }
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let value = match term {
            Term::Unknown => Value::Unknown,
            Term::Text(word) => self.literal(word),
            Term::Name(word) => self.name(word),
            Term::Concat(parts) => self.concatenate(parts),
            Term::Chain(head, steps) => self.chain(head, steps),
            Term::List(items) => Value::List(self.all(items).into()),
            Term::Pair(key, value) => {
                Value::Pair(Rc::new((self.evaluate(key), self.evaluate(value))))
            }
            Term::Spread(inner) => self.evaluate(inner),
            Term::Either(all) => {
                let all = self.all(all);
                self.best_of(all)
            }
            Term::Assign(assignment) => self.assign(assignment),
            Term::Definition(definition) => self.define(definition),
            Term::Loop(parts) => self.repeat(parts),
            Term::Return(value) => {
                let value = self.evaluate(value);
                self.scopes[self.frame.scope].returned.push(value.clone());
                value
            }
            Term::Block(terms) => self.all(terms).pop().unwrap_or_default(),
        };
        self.depth -= 1;
        value
    }

    fn best_of(&mut self, all: Vec<Value<'p>>) -> Value<'p> {
        let rank = |value: &Value| match value {
            Value::Router(_) | Value::Text(..) => 0,
            Value::Result(call) if call.router.is_some() => 0,
            Value::Unknown => 3,
            Value::Outside(_) | Value::Result(_) => 2,
            _ => 1,
        };
        all.into_iter().min_by_key(rank).unwrap_or_default()
    }

    fn repeat(&mut self, [variable, items, body]: &'p [Term; 3]) -> Value<'p> {
        let items = self.evaluate(items);
        self.for_each(&items, |cx, item| {
            if let Term::Name(name) = variable {
                cx.bind(&name.text, item);
            }
            cx.evaluate(body);
        });
        Value::Unknown
    }

    /// A list is gone through only if it may be a table of routes. Otherwise one turn stands for all.
    fn for_each(&mut self, items: &Value<'p>, mut turn: impl FnMut(&mut Self, Value<'p>)) {
        let is_test = self.project.row(self.frame.file).role == Role::Test;
        let items = match self.force(items) {
            Value::List(items)
                if !items.is_empty() && (!is_test || items.iter().all(strings::is_url)) =>
            {
                items.to_vec()
            }
            Value::Typed(graphflow_resolve::Shape::Many(ty)) => {
                vec![Value::Typed(graphflow_resolve::Shape::One(ty))]
            }
            _ => vec![Value::Unknown],
        };
        let trail = self.frame.trail;
        for (number, item) in items.into_iter().enumerate() {
            self.frame.trail = crate::context::id((trail, number));
            turn(self, item);
        }
        self.frame.trail = trail;
    }

    fn assign(&mut self, Assignment { target, ty, value, appends }: &'p Assignment) -> Value<'p> {
        let word = match target {
            Term::Name(word) => Some(word),
            Term::Chain(_, steps) if let Some(Step::Member(word)) = steps.last() => Some(word),
            _ => None,
        };
        let defined = word.and_then(|word| self.definition(word));
        let mut value = match (&**value, word) {
            (Term::Definition(definition), Some(word)) => self.define_as(definition, word),
            _ => self.evaluate(value),
        };
        let Some(word) = word else { return value };
        if *appends {
            let old = self.evaluate(target);
            value = self.sum(vec![(old, ""), (value, "")]);
        } else if !matches!(ty, Term::Unknown)
            && matches!(value, Value::Unknown | Value::Result(_))
            && self.router(&value).is_none()
        {
            let declared = self.instance(ty, self.site(word));
            if !value.is_known() || matches!(declared, Value::Typed(_) | Value::Router(_)) {
                value = declared;
            }
        }
        let is_name = matches!(target, Term::Name(_));
        let earlier = self.scopes[self.frame.scope].values.get(&*word.text).filter(|_| is_name);
        match defined.or(
            if let Some(&Value::Symbol(def)) = earlier
                && self.frame.defined.is_none()
            {
                Some(def)
            } else {
                None
            },
        ) {
            Some(def) => {
                // Of a default and a branch's text with holes, the default says more.
                let is_vaguer = value.as_text().is_some_and(|text| text.contains("{?"))
                    && self.variables.get(&def).is_some_and(|old| old.as_text().is_some());
                if self.kind(def).is_data() && value.is_known() && !is_vaguer {
                    self.variables.insert(def, value.clone());
                }
                if is_name {
                    self.bind(&word.text, Value::Symbol(def));
                }
            }
            None if is_name => self.bind(&word.text, value.clone()),
            None => self.assign_field(target, &value, self.site(word)),
        }
        if let Some(def) = defined {
            self.notify_assignment(def, &value, self.site(word));
        }
        value
    }

    /// Routes that are added to a field go under the router that it was given.
    fn assign_field(&mut self, target: &'p Term, value: &Value<'p>, site: Site) {
        if let Some(parent) = self.router(value)
            && let field @ Value::Symbol(_) = self.evaluate(target)
            && let Some(child) = self.router(&field).filter(|child| child.id != parent.id)
        {
            self.mount(parent, "", child, site);
        }
    }

    fn notify_assignment(&mut self, def: Target, value: &Value<'p>, site: Site) {
        for framework in rules::of(self.family()) {
            self.as_rule(framework, |cx| (framework.variable)(cx, def, value, site));
        }
    }
}
