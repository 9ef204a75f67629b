//! Phoenix. A router is a list of macros, one to a statement, which nest as they are indented.

use cruet::to_snake_case;

use super::kit::*;
use crate::effects::{Endpoint, Handler};

pub(super) static PHOENIX: Framework =
    Framework { name: "phoenix", paths: r"(?i)router[^/]*\.ex$", file, ..NONE };

const ACTIONS: [(&str, &str, bool, &str); 8] = [
    ("index", "GET", false, ""),
    ("new", "GET", false, "new"),
    ("create", "POST", false, ""),
    ("show", "GET", true, ""),
    ("edit", "GET", true, "edit"),
    ("update", "PATCH", true, ""),
    ("update", "PUT", true, ""),
    ("delete", "DELETE", true, ""),
];

/// What the blocks around a route have said.
#[derive(Clone, Default)]
struct Scope {
    indent: usize,
    path: String,
    /// The start of its modules' names, ending in `.`.
    module: String,
}

fn file<'p>(cx: &mut Context<'p>, file: &'p FileRow) {
    let text = cx.project.text(file.id);
    if !cached_regex!(r"(?m)^\s*use\s+(Phoenix\.Router|[\w.]+,\s*:router)\b").is_match(text) {
        return;
    }
    let statement = cached_regex!(r"(?m)^([ \t]*)([a-z_]+)[ (]((?:.*[,(\[]\r?\n)*.*)");
    let arguments = cached_regex!(
        r#"^\s*(?::(?<verb>\w+|\*),\s*)?(?:"(?<path>[^"]*)",?\s*)?(?<module>[A-Z][\w.]*)?(?:,\s*:(?<action>\w+))?"#
    );
    let (router, mut scopes) = (cx.application("mix.exs"), Vec::<Scope>::new());
    for found in statement.captures_iter(text) {
        let (_, [indent, name, rest]) = found.extract();
        scopes.retain(|scope| scope.indent < indent.len());
        let (outer, Some(given)) =
            (scopes.last().cloned().unwrap_or_default(), arguments.captures(rest))
        else {
            continue;
        };
        let part = |name| given.name(name).map(|part| part.as_str());
        let site = cx.site_at(file.id, found.get_match().start() + indent.len());
        let written = part("path").or(option(rest, "path"));
        let path = join(&outer.path, written.unwrap_or_default());
        let own = part("module").or(option(rest, "alias").filter(|alias| *alias != "false"));
        let module = format!("{}{}", outer.module, own.unwrap_or_default());
        let mut add = |method: &str, path: &str, action: Option<&str>| {
            let handler = handler(cx, &module, action);
            cx.emit(Effect::Endpoint(Endpoint {
                router: router.id,
                method: method.to_owned(),
                path: path.trim_end_matches('/').to_owned(),
                handler,
                middleware: Vec::new(),
                name: None,
                site,
                origin: PHOENIX.name.to_owned(),
            }));
        };
        let is_route =
            http_method(name).is_some() || is_among(name, "live forward match resources");
        match name {
            "scope" => {
                let module = if own.is_some() { format!("{module}.") } else { module };
                scopes.push(Scope { indent: indent.len(), path, module });
            }
            _ if !is_route => {}
            _ if written.is_none_or(|path| path.contains("#{")) => {
                cx.emit(Effect::Gap(site, "a computed path could not be followed".to_owned()));
            }
            "live" => add("GET", &path, None),
            "forward" => add("ANY", &path, Some("call")),
            "resources" => {
                let is_single = option(rest, "singleton") == Some("true");
                let parameter = option(rest, "param").unwrap_or("id");
                let member = |name: &str| {
                    if is_single { path.clone() } else { join(&path, &format!(":{name}")) }
                };
                for (action, method, is_member, end) in ACTIONS {
                    let has = |list| graphflow_text::has_word(list, action);
                    if option(rest, "only").is_none_or(has)
                        && !option(rest, "except").is_some_and(has)
                        && !(is_single && action == "index")
                    {
                        let base = if is_member { member(parameter) } else { path.clone() };
                        add(method, &join(&base, end), Some(action));
                    }
                }
                let last = module.rsplit('.').next().unwrap_or_default();
                let resource = option(rest, "name")
                    .map_or(to_snake_case(last.trim_end_matches("Controller")), str::to_owned);
                let path = member(&format!("{resource}_{parameter}"));
                scopes.push(Scope { indent: indent.len(), path, ..outer });
            }
            _ => {
                let method = http_method(part("verb").unwrap_or(name));
                add(method.as_deref().unwrap_or("ANY"), &path, part("action"));
            }
        }
    }
}

/// The value after `key:`, without its quotes or brackets.
fn option<'t>(arguments: &'t str, key: &str) -> Option<&'t str> {
    let all = cached_regex!(r#"(\w+):\s+(?:"([^"]*)"|\[([^\]]*)\]|~w[(\[]([^)\]]*)|([\w.]+))"#);
    let mut all = all.captures_iter(arguments).map(|found| found.extract().1);
    all.find_map(|[own, value]| (own == key).then_some(value))
}

/// The function `action` of a module, or else the module. An alias leaves out the start of its name.
fn handler(cx: &Context, module: &str, action: Option<&str>) -> Option<Handler> {
    let find = |full: String| {
        let names = [full.rsplit('.').next()?, &full];
        let mut all = Vec::from_iter(names.iter().flat_map(|name| cx.project.symbols_named(name)));
        all.retain(|one| format!(".{}", one.qualified_name).ends_with(&format!(".{full}")));
        let is_clear = all.iter().all(|one| one.qualified_name == all[0].qualified_name);
        all.iter().find(|one| is_clear || one.qualified_name == full).map(|one| one.id())
    };
    let node = action.and_then(|action| find(format!("{module}.{action}")));
    node.or_else(|| find(module.to_owned())).map(|node| Handler { node, lines: None })
}
