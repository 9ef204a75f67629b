//! What any template says without its context: the templates that it takes in, and the routes that it links to.

use super::kit::*;

pub(super) static PAGES: Framework = Framework {
    name: "template",
    paths: r"\.(html?|jinja2?|j2|twig|erb|ejs|hbs|njk|cshtml|razor|tmpl|gohtml|blade\.php)$",
    file,
    ..NONE
};

fn file<'p>(cx: &mut Context<'p>, file: &'p FileRow) {
    let text = if file.role == Role::Docs { "" } else { cx.project.text(file.id) };
    let parts = |pattern: &'static regex::Regex| {
        pattern.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next())
    };
    for name in parts(cached_regex!(
        r#"(?:\{%-?\s*(?:extends|include|import|from|embed)\s+|\binclude\(\s*)["']([^"']+)["']|th:(?:replace|insert|include)="~?\{?([\w/-]+)"#
    )) {
        let found = cx.nearest(name.as_str()).or(cx.nearest(&format!("{}.html", name.as_str())));
        found.into_iter().for_each(|other| {
            cx.link(
                EdgeKind::References,
                cx.site_at(file.id, name.start()),
                other.id.into(),
                "renders",
            )
        });
    }
    for name in parts(cached_regex!(
        r#"\{%\s*url\s+["'](?:[^"']*:)?([^"':]+)|\burl_for\(\s*["'](?:[^"']*\.)?(\w+)|\b(?:path|url|route)\(\s*["']([\w.-]+)["']"#
    )) {
        cx.demand(
            EdgeKind::References,
            format!("route {}", name.as_str()),
            cx.site_at(file.id, name.start()),
        );
    }
    for name in parts(cached_regex!(r"\{%-?\s*(\w+)|[\w'\x22)]\|(\w+)")).filter(|name| {
        !is_among(name.as_str(), "if else elif for block url") && !name.as_str().starts_with("end")
    }) {
        cx.demand(
            EdgeKind::Calls,
            format!("tag {}", name.as_str()),
            cx.site_at(file.id, name.start()),
        );
    }
    for call in
        cached_regex!(r#"\bfetch\(\s*["'`](/[^"'`$]*)(?:["'`]\s*,\s*\{\s*method:\s*["'](\w+))?"#)
            .captures_iter(text)
    {
        cx.request(
            call.get(2).and_then(|method| http_method(method.as_str())),
            call[1].to_owned(),
            cx.site_at(file.id, call.get_match().start()),
            false,
        );
    }
    for link in cached_regex!(r#"\b(?<attribute>href|action|hx-\w+)="(?:@\{'?)?(?<url>/[^"'(\s]*)"#)
        .captures_iter(text)
    {
        let Some(url) = link.name("url") else { continue };
        let method = http_method(link["attribute"].trim_start_matches("hx-"))
            .or((&link["attribute"] == "href").then(|| "GET".to_owned()));
        let plain = cached_regex!(r"__\$\{[^}]*\}__|\{\{.*|<%.*").replace_all(url.as_str(), "{?}");
        let plain = if plain.contains('{') { &*plain } else { plain.trim_end_matches('}') };
        cx.request(method, plain.replace("}}", "}"), cx.site_at(file.id, url.start()), false);
    }
    // A helper may put anything before the path that it is given.
    let helped = cached_regex!(r#"[\w-]+=["']\{\{-?\s*[\w.$]+[ (]+["'](?<url>/[^"'\s]*)"#);
    for link in helped.captures_iter(text) {
        let Some(url) = link.name("url") else { continue };
        let method = link[0].starts_with("href=").then(|| "GET".to_owned());
        let plain = cached_regex!(r"%[dsv]").replace_all(url.as_str(), "{?}");
        cx.request(method, plain.into_owned(), cx.site_at(file.id, url.start()), true);
    }
}
