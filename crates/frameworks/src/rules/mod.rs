//! One description for each framework. To add one, write its file and list it in `ALL`.

mod actix;
mod angular;
mod aspnet;
mod axum;
mod chi;
mod clients;
mod django;
mod django_rest;
mod dotted_names;
mod express;
mod fastapi;
mod fastify;
mod flask;
mod gin;
mod graphql;
mod grpc;
mod handlers;
mod hono;
mod jaxrs;
mod laravel;
mod nestjs;
mod net_http;
mod nextjs;
mod pages;
mod phoenix;
mod pytest;
mod rails;
mod rails_routes;
mod spring;
mod symfony;
mod tables;

use std::sync::LazyLock;

use graphflow_graph::Family;
use graphflow_resolve::Target;
use graphflow_snapshot::{Result, Snapshot};
use graphflow_store::FileRow;
use graphflow_syntax::program::Parameter;
use regex::Regex;

use kit::*;

/// What every rule needs.
mod kit {
    pub(super) use graphflow_graph::{EdgeKind, Family, RelPath, Role};
    pub(super) use graphflow_resolve::{Project, Shape, Target};
    pub(super) use graphflow_store::FileRow;
    pub(super) use graphflow_text::is_among;

    pub(super) use super::{Framework, NONE};
    pub(super) use crate::context::{Context, http_method};
    pub(super) use crate::effects::{Effect, Site};
    pub(super) use crate::pattern::{cached_regex, join};
    pub(super) use crate::value::{Call, Defined, Router, Value};
}

/// A call goes to the first that takes it, so those that see every call come last.
static ALL: &[&Framework] = &[
    &fastapi::FASTAPI,
    &flask::FLASK,
    &django::DJANGO,
    &django_rest::REST_FRAMEWORK,
    &pytest::PYTEST,
    &express::EXPRESS,
    &hono::HONO,
    &fastify::FASTIFY,
    &nestjs::NESTJS,
    &nextjs::NEXTJS,
    &angular::ANGULAR,
    &spring::SPRING,
    &jaxrs::JAXRS,
    &aspnet::ASPNET,
    &rails_routes::ROUTES,
    &rails::RAILS,
    &laravel::LARAVEL,
    &symfony::SYMFONY,
    &phoenix::PHOENIX,
    &gin::GIN,
    &gin::ECHO,
    &chi::CHI,
    &net_http::NET_HTTP,
    &axum::AXUM,
    &actix::ACTIX,
    &grpc::GRPC,
    &graphql::GRAPHQL,
    &handlers::HANDLERS,
    &tables::MODELS,
    &tables::SQL,
    &dotted_names::DOTTED_NAMES,
    &pages::PAGES,
    &clients::CLIENTS,
];

pub(crate) struct Framework {
    /// The `origin` of what it makes.
    pub name: &'static str,
    /// Empty for all.
    pub families: &'static [Family],
    /// How the import paths of its names start. With none, it is shown every call.
    pub modules: &'static [&'static str],
    /// Its names that need no import.
    pub globals: &'static str,
    /// The types whose values are routers.
    pub routers: &'static str,
    /// It is in use only where the project spells one of these, and is not that package itself. Empty for always.
    pub packages: &'static str,
    /// A file's code is run if this regular expression finds something in it.
    pub spelled: &'static str,
    /// `file` is given the files whose paths match this one.
    pub paths: &'static str,
    /// Whether it only finds users of routes and tables, so that a project with neither can skip it.
    pub is_secondary: bool,
    /// Whether `/` under a prefix is that prefix, with no slash after it.
    pub drops_slash: bool,
    /// Returns the call's value, or `None` to leave the call to others.
    pub call: for<'p> fn(&mut Context<'p>, &Call<'p>) -> Option<Value<'p>>,
    pub definition: for<'p> fn(&mut Context<'p>, &Defined<'p>),
    /// After the file's top-level code has run.
    pub file: for<'p> fn(&mut Context<'p>, &'p FileRow),
    /// A variable or a field is defined.
    pub variable: for<'p> fn(&mut Context<'p>, Target, &Value<'p>, Site),
    /// The value of one of its names that is read.
    pub constant: for<'p> fn(&mut Context<'p>, &Value<'p>) -> Option<Value<'p>>,
    /// What it passes for a parameter with this declared value.
    pub parameter: for<'p> fn(&mut Context<'p>, &'p Parameter, &Value<'p>) -> Option<Value<'p>>,
    /// A function with a name has returned these.
    pub returned: for<'p> fn(&mut Context<'p>, &[Value<'p>]),
    pub string: for<'p> fn(&mut Context<'p>, &str, Site),
}

pub(crate) const NONE: Framework = Framework {
    name: "",
    families: &[],
    modules: &[],
    globals: "",
    routers: "",
    packages: "",
    spelled: "",
    paths: "",
    is_secondary: false,
    drops_slash: false,
    call: |_, _| None,
    definition: |_, _| {},
    file: |_, _| {},
    variable: |_, _, _, _| {},
    constant: |_, _| None,
    parameter: |_, _, _| None,
    returned: |_, _| {},
    string: |_, _, _| {},
};

pub(crate) fn is_in_module(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
}

impl Framework {
    /// Whether a value comes from one of its modules.
    pub fn has(&self, value: &Value) -> bool {
        value
            .paths()
            .iter()
            .any(|path| self.modules.iter().any(|module| is_in_module(path, module)))
    }

    /// Whether a value is one of its types of router.
    pub fn is_router_type(&self, ty: &Value) -> bool {
        self.has(ty) && ty.outside_name().is_some_and(|name| is_among(name, self.routers))
    }

    pub fn owns(&self, call: &Call) -> bool {
        call.router
            .map_or_else(|| self.has(&call.callee), |router| router.framework.name == self.name)
    }

    fn is_for(&self, family: Option<Family>) -> bool {
        family.is_some_and(|family| self.families.is_empty() || self.families.contains(&family))
    }
}

pub(crate) fn of(family: Option<Family>) -> impl Iterator<Item = &'static Framework> {
    ALL.iter().copied().filter(move |framework| framework.is_for(family))
}

/// Compiled on first need, since a project is in few languages.
fn matches(position: usize, source: &str, text: &str) -> bool {
    static COMPILED: LazyLock<Vec<std::sync::OnceLock<Regex>>> =
        LazyLock::new(|| (0..2 * ALL.len()).map(|_| Default::default()).collect());
    !source.is_empty()
        && COMPILED[position].get_or_init(|| crate::pattern::regex(source)).is_match(text)
}

pub(crate) fn for_path(file: &FileRow) -> impl Iterator<Item = &'static Framework> {
    let fits = |(at, framework): &(usize, &Framework)| {
        file.role != Role::Vendored && matches(ALL.len() + at, framework.paths, &file.path)
    };
    ALL.iter().copied().enumerate().filter(fits).map(|(_, framework)| framework)
}

pub(crate) fn may_read(file: &FileRow) -> bool {
    file.language.family().is_some_and(|family| {
        matches!(
            family,
            Family::Python
                | Family::Script
                | Family::Rust
                | Family::Go
                | Family::Jvm
                | Family::CSharp
                | Family::Ruby
                | Family::Php
        )
    }) || for_path(file).next().is_some()
}

/// For each framework, whether the project may use it.
pub(crate) fn used_in(snapshot: &Snapshot) -> Result<Vec<bool>> {
    let is_used = |package: &str| {
        let is_own = ["", "src/"]
            .iter()
            .any(|folder| snapshot.catalog.at(&format!("{folder}{package}/__init__.py")).is_some());
        let postings = graphflow_text::terms(package)
            .iter()
            .map(|term| snapshot.postings(term))
            .collect::<Result<Vec<_>>>()?;
        let rarest = postings.iter().min_by_key(|all| all.len()).map_or(&[][..], |all| all);
        let mut files = rarest.iter().filter_map(|posting| snapshot.catalog.get(posting.file).ok());
        Ok(!is_own && files.any(|file| file.language.family().is_some()))
    };
    let one = |framework: &&Framework| {
        let found =
            framework.packages.split_whitespace().map(is_used).collect::<Result<Vec<_>>>()?;
        Ok(found.is_empty() || found.contains(&true))
    };
    ALL.iter().map(one).collect()
}

/// Whether a file's code is to be run: for its own sake, or only if there are routes or tables.
pub(crate) fn runs_code(used: &[bool], file: &FileRow, text: &str, is_secondary: bool) -> bool {
    let fits = |(at, framework): (usize, &&Framework)| {
        used[at]
            && framework.is_secondary == is_secondary
            && framework.is_for(file.language.family())
            && matches(at, framework.spelled, text)
    };
    ALL.iter().enumerate().any(fits)
}
