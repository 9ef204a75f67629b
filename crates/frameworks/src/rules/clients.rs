//! What calls a route: HTTP libraries, test clients and generated clients.

use super::is_in_module;
use super::kit::*;
use crate::interpreter::is_url;

pub(super) static CLIENTS: Framework = Framework {
    name: "http",
    spelled: r#"["'`}]/[\w{$"']|\bfetch\(|axios|httpx|\brequests\.|HttpClient|https?://(localhost|127\.)"#,
    is_secondary: true,
    call,
    ..NONE
};

/// The import paths of clients, and the names of those that a test framework provides.
const KNOWN: &str = "requests httpx aiohttp urllib3 client admin_client async_client fastapi.testclient starlette.testclient django.test rest_framework.test flask.Flask.test_client flask.testing \
    fetch window.fetch axios ky got ofetch $fetch useFetch supertest superagent node-fetch undici openapi-fetch @angular/common/http @playwright/test cy \
    net/http reqwest axum.http.Request axum_test actix_web.test HttpClient System.Net.Http java.net.http org.springframework.test org.springframework.web.client \
    org.springframework.web.reactive.function.client org.springframework.boot io.restassured Illuminate Symfony GuzzleHttp Faraday HTTParty";

/// The method of `get`, `getJson`, `GetAsync`, `getForEntity` or `PostAsJsonAsync`.
fn verb(name: &str) -> Option<String> {
    let end = name
        .char_indices()
        .skip(1)
        .find(|(_, letter)| letter.is_uppercase())
        .map_or(name.len(), |(at, _)| at);
    let is_plain =
        ["Json", "Async", "Entity", "Object", "Form"].iter().any(|ending| name.ends_with(ending))
            || end == name.len();
    http_method(name)
        .or_else(|| http_method(&name[..end]).filter(|_| is_plain))
        .filter(|method| method != "ANY")
}

fn call<'p>(cx: &mut Context<'p>, call: &Call<'p>) -> Option<Value<'p>> {
    let is_known = call
        .callee
        .paths()
        .iter()
        .any(|path| KNOWN.split_whitespace().any(|module| is_in_module(path, module)));
    let is_general = call.is("fetch $fetch ofetch useFetch axios ky got request Request NewRequest NewRequestWithContext HttpRequestMessage inject open call json exchange uri visit goto");
    let described = call.named("url resource_path");
    let described = Some(described)
        .filter(Value::is_known)
        .or(Some(call.named("path")).filter(|_| call.named("method").is_known()));
    let mut method = verb(&call.name);
    if (method.is_none() && !is_general && !call.named("method").is_known())
        || call.args.iter().skip(1).any(|arg| matches!(arg, Value::Closure(..)))
    {
        return None;
    }
    let mut url = None;
    // In Go, a context comes first.
    let leading =
        if method.is_none() { 3 } else { 1 + usize::from(cx.family() == Some(Family::Go)) };
    for arg in described.iter().chain(call.args.iter().take(leading)) {
        // Reading another file for every `get(KEY)` would cost much and find little.
        let arg = if is_known || matches!(arg, Value::Symbol(def) if def.file == cx.frame.file) {
            cx.force(arg)
        } else {
            arg.clone()
        };
        match arg.as_text().or(arg.outside_name()).and_then(http_method) {
            Some(named) => method = Some(named),
            None if is_url(&arg)
                || arg
                    .as_text()
                    .is_some_and(|text| text == "/" || (is_known && text.contains(['/', '{']))) =>
            {
                url = url.or(Some(arg))
            }
            None => {}
        }
    }
    let mut url = url?.as_text()?.to_owned();
    let is_get = call.is("visit goto")
        || (call.is("fetch $fetch ofetch useFetch axios ky got")
            && call.args.len() == 1
            && described.is_none());
    let method = (cx.methods(&call.named("method")).pop().or(method))
        .or_else(|| call.chain().skip(1).find_map(|before| verb(&before.name)))
        .or(is_get.then(|| "GET".to_owned()));
    let made = if is_known { cx.force(&call.receiver) } else { Value::Unknown };
    let base = made.as_call().and_then(|made| {
        made.chain()
            .map(|one| one.named("baseURL base_url baseUrl prefixUrl"))
            .find(Value::is_known)
    });
    if let Some(base) = base.filter(|_| !url.contains("://")) {
        url = join(&cx.path_text(&base), &url);
    }
    let (file, text) = (cx.project.row(cx.frame.file), cx.project.text(cx.frame.file));
    let is_generated = described.is_some() && graphflow_text::says_generated(text.lines());
    let is_in_test =
        file.role == Role::Test && matches!(cx.family(), Some(Family::Ruby | Family::Php));
    cx.request(
        method,
        url,
        call.site,
        !(is_known || is_generated || is_in_test || call.router.is_some()),
    );
    None
}
