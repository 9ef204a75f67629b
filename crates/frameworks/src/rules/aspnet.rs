//! ASP.NET Core: controllers and minimal APIs; Razor and XAML, with the classes behind them.

use super::kit::*;
use crate::templates::{RAZOR, SELECTED, Scope, XAML};

pub(super) static ASPNET: Framework = Framework {
    name: "aspnet",
    families: &[Family::CSharp],
    modules: &["Microsoft.AspNetCore"],
    globals: "WebApplication IEndpointRouteBuilder RouteGroupBuilder Route HttpGet HttpPost HttpPut HttpPatch HttpDelete HttpHead HttpOptions Controller ControllerBase",
    routers: "WebApplication IEndpointRouteBuilder RouteGroupBuilder",
    spelled: r"WebApplication|\.Map(Get|Post|Put|Patch|Delete|Group|Methods)\b|\bHttp(Get|Post|Put|Patch|Delete)\b|Controller\b",
    paths: r"\.(razor|cshtml|a?xaml)$",
    call,
    definition,
    file,
    ..NONE
};

const VERBS: &str = "HttpGet HttpPost HttpPut HttpPatch HttpDelete HttpHead HttpOptions";

fn call<'p>(cx: &mut Context<'p>, call: &Call<'p>) -> Option<Value<'p>> {
    let Some(router) = call.router else {
        if let Some(action) = cx.frame.defined.clone().filter(|_| call.is("View PartialView")) {
            let (folder, name) =
                (action.class.as_ref()?.name().trim_end_matches("Controller"), call.at(0));
            cx.render(
                &Value::Text(
                    format!("{folder}/{}", name.as_text().unwrap_or(action.name())).into(),
                    Some(call.site),
                ),
                ".cshtml",
                &Value::Unknown,
            );
        }
        return (call.is("Build Create") && call.is_under("WebApplication"))
            .then(|| cx.new_app(call.site))?;
    };
    let path = cx.path_text(&call.arg(0, "pattern prefix"));
    let methods = match call.name.strip_prefix("Map")? {
        "Group" => return Some(Value::Router(cx.group(router, &path, call.site))),
        "Methods" => cx.methods(&call.at(1)),
        verb => vec![http_method(verb)?],
    };
    cx.route(router, &methods, &path, &[call.args.last()?.clone()], call.site);
    Some(Value::Unknown)
}

/// The templates of a class's `[Route]`s, or those of its nearest base that has any.
fn prefixes<'p>(cx: &mut Context<'p>, class: &Defined<'p>) -> Vec<String> {
    let mut decorators = class.decorators.clone();
    let base = class.definition.bases.first().map(|base| cx.evaluate(base));
    if let (Some(Value::Symbol(base)), None) = (base, class.marked(&ASPNET, "Route").next()) {
        decorators = cx.decorators_of(base);
    }
    decorators
        .iter()
        .filter(|one| one.is("Route") && ASPNET.owns(one))
        .map(|one| cx.path_text(&one.arg(0, "template")))
        .collect()
}

/// An attribute that works out its template in code.
fn own_route_attribute<'d, 'p>(
    cx: &mut Context<'p>,
    defined: &'d Defined<'p>,
) -> Option<&'d Call<'p>> {
    let routes = |base: &String| {
        let base = base.trim_end_matches("Attribute");
        is_among(base, VERBS) || is_among(base, "Route HttpMethod IRouteTemplateProvider")
    };
    defined.decorators.iter().find(|one| {
        let class = cx.only_class(Family::CSharp, &format!("{}Attribute", one.name));
        class.is_some_and(|class| cx.outside_bases(class).iter().any(routes))
    })
}

fn definition<'p>(cx: &mut Context<'p>, defined: &Defined<'p>) {
    let Some(class) = defined
        .class
        .as_ref()
        .filter(|class| !defined.definition.is_class && defined.name() != class.name())
    else {
        return;
    };
    let line = cx.project.text(defined.site.file)[..defined.site.at as usize]
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    let is_action = class.name().ends_with("Controller")
        && line.contains("public ")
        && !["static ", "override "].iter().any(|word| line.contains(word))
        && !defined.decorators.iter().any(|one| one.is("NonAction"))
        && class.target().is_some_and(|class| {
            cx.outside_bases(class).iter().any(|base| is_among(base, "Controller ControllerBase"))
        });
    let (verbs, routes) = (
        Vec::from_iter(defined.marked(&ASPNET, VERBS)),
        Vec::from_iter(defined.marked(&ASPNET, "Route")),
    );
    if verbs.is_empty() && routes.is_empty() && !is_action {
        return;
    }
    let has_own_prefix = own_route_attribute(cx, class).is_some();
    if let Some(attribute) = own_route_attribute(cx, defined).or(own_route_attribute(cx, class)) {
        cx.gap(attribute, "a route attribute of the project's own");
        if verbs.is_empty() && routes.is_empty() {
            return;
        }
    }
    let method = |verb: &&Call| http_method(verb.name.trim_start_matches("Http"));
    let (placed, bare): (Vec<&Call>, Vec<&Call>) =
        verbs.into_iter().partition(|verb| verb.arg(0, "template").is_known());
    let mut endpoints = Vec::from_iter(
        placed.iter().map(|verb| (Vec::from_iter(method(verb)), verb.arg(0, "template"))),
    );
    endpoints.extend(
        routes
            .iter()
            .map(|route| (bare.iter().filter_map(method).collect(), route.arg(0, "template"))),
    );
    if routes.is_empty() && (placed.is_empty() || !bare.is_empty()) {
        endpoints.push((bare.iter().filter_map(method).collect(), Value::Unknown));
    }
    let (prefixes, controller) = (prefixes(cx, class), class.name().trim_end_matches("Controller"));
    for (methods, template) in endpoints {
        let (template, router) = (cx.optional_path(&template), cx.new_router(defined.site, ""));
        let paths = match &prefixes[..] {
            [] if has_own_prefix => vec![template],
            // The usual conventional route is a guess, so its router is no root.
            [] if template.is_empty() => vec!["[controller]/[action]".to_owned()],
            _ => {
                cx.emit(Effect::Root(router.id));
                let is_absolute = template.starts_with(['/', '~']) || prefixes.is_empty();
                if is_absolute {
                    vec![template.trim_start_matches('~').to_owned()]
                } else {
                    prefixes.iter().map(|prefix| join(prefix, &template)).collect()
                }
            }
        };
        for path in paths {
            let path = path
                .replace("[controller]", controller)
                .replace("[action]", defined.name().trim_end_matches("Async"));
            cx.route(router, &methods, &path, std::slice::from_ref(&defined.value), defined.site);
        }
    }
}

fn file<'p>(cx: &mut Context<'p>, file: &'p FileRow) {
    let (text, behind) =
        (cx.project.text(file.id), cx.project.file_at(&format!("{}.cs", file.path)));
    let class = behind.and_then(|behind| {
        cx.project
            .facts(behind)
            .def_ids()
            .map(|def| Target { file: behind, def })
            .find(|&def| cx.kind(def).is_type())
    });
    let mut scope = Scope {
        this: class.filter(|_| !file.path.ends_with(".cshtml")),
        classes: Some(Family::CSharp),
        ..Scope::default()
    };
    for declared in cached_regex!(r"(?m)^\s*@(?:model\s+|inject\s+)(?<many>(?:I?List|IEnumerable)<)?(?:\w+\.)*(?<type>\w+)>?[ \t]*(?<name>\w*)").captures_iter(text) {
        let shape = cx.only_class(Family::CSharp, &declared["type"]).map(if declared.name("many").is_some() { Shape::Many } else { Shape::One });
        scope.variables.insert(Some(&declared["name"]).filter(|name| !name.is_empty()).unwrap_or("Model").to_owned(), shape);
    }
    let model = scope.variables.get("Model").copied().flatten();
    scope.variables.insert(SELECTED.to_owned(), model);
    cx.read_template(
        if file.path.ends_with("xaml") { &XAML } else { &RAZOR },
        file.id,
        0..text.len(),
        scope,
    );
}
