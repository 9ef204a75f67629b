//! Serves the viewer on loopback. The page is public; all else takes the token, from this origin.

mod api;

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use graphflow_service::{MAX_QUESTION_BYTES, Settings, Workspace};
use serde_json::json;
use tiny_http::{Header, Method, Request, Response};

const MAX_BODY_BYTES: usize = 2 * MAX_QUESTION_BYTES;
const WORKERS: usize = 8;
const PAGES: [(&str, &str, &str); 3] = [
    ("/", "text/html", include_str!("../../../../viewer/index.html")),
    ("/viewer.js", "text/javascript", include_str!("../../../../viewer/dist/viewer.js")),
    ("/viewer.css", "text/css", include_str!("../../../../viewer/dist/viewer.css")),
];
const HEADERS: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
];

pub struct Viewer {
    http: tiny_http::Server,
    pub port: u16,
    pub token: String,
    /// Without a project, only settings can be shown.
    workspace: Result<Workspace>,
    settings: Settings,
}

impl Viewer {
    pub fn bind(port: u16, workspace: Result<Workspace>, settings: Settings) -> Result<Viewer> {
        let http = tiny_http::Server::http(("127.0.0.1", port)).map_err(|error| {
            anyhow!("cannot listen on port {port}: {error}; choose another with --port")
        })?;
        let port = http.server_addr().to_ip().context("the server has no port")?.port();
        let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        Ok(Viewer {
            http,
            port,
            token,
            workspace: workspace.map(Workspace::stay_resident),
            settings,
        })
    }

    /// A fragment is never sent anywhere.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/#token={}", self.port, self.token)
    }

    /// Returns at once.
    pub fn serve(self) {
        let viewer = Arc::new(self);
        for viewer in std::iter::repeat_n(viewer, WORKERS) {
            std::thread::spawn(move || {
                viewer.http.incoming_requests().for_each(|request| viewer.respond(request))
            });
        }
    }

    fn respond(&self, mut request: Request) {
        let refusal = |(status, cause): (u16, String)| {
            (status, "application/json", json!({ "error": cause }).to_string())
        };
        let (status, kind, body) =
            self.answer(&mut request).map_or_else(refusal, |(kind, body)| (200, kind, body));
        let (mut response, kind) =
            (Response::from_data(body).with_status_code(status), format!("{kind}; charset=utf-8"));
        let headers = HEADERS.into_iter().chain([("Content-Type", kind.as_str())]);
        headers
            .flat_map(|(name, value)| Header::from_bytes(name, value))
            .for_each(|header| response.add_header(header));
        _ = request.respond(response);
    }

    fn answer(&self, request: &mut Request) -> Result<(&'static str, String), (u16, String)> {
        let refuse = |status, cause: &str| Err((status, cause.to_owned()));
        let header = |name| {
            request
                .headers()
                .iter()
                .find(|header| header.field.equiv(name))
                .map(|header| header.value.as_str())
        };
        // Another name for this address could be a stranger's, pointed here by its DNS.
        let host = header("Host").filter(|host| {
            ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port))
        });
        if host.is_none_or(|host| {
            header("Origin").is_some_and(|origin| origin != format!("http://{host}"))
        }) {
            return refuse(403, "only the viewer's own page may ask");
        }
        let path = request.url().split('?').next().unwrap_or_default();
        if let Some((_, kind, text)) = PAGES.iter().find(|(own, ..)| {
            *own == path && [Method::Get, Method::Head].contains(request.method())
        }) {
            return Ok((kind, (*text).to_owned()));
        }
        let given = header("Authorization")
            .and_then(|value| value.strip_prefix("Bearer "))
            .unwrap_or_default();
        if !constant_time_eq::constant_time_eq(given.as_bytes(), self.token.as_bytes()) {
            return refuse(401, "open the whole link that `graphflow ui` printed");
        } else if (request.method(), path) != (&Method::Post, "/api") {
            return refuse(404, "there is nothing here");
        }
        let mut body = Vec::new();
        request
            .as_reader()
            .take(MAX_BODY_BYTES as u64 + 1)
            .read_to_end(&mut body)
            .map_err(|error| (400, error.to_string()))?;
        if body.len() > MAX_BODY_BYTES {
            return refuse(413, "the request is over 2 MB");
        }
        let operation: api::Operation = serde_json::from_slice(&body)
            .map_err(|error| (400, graphflow_text::shorten(&error.to_string(), 300)))?;
        let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| operation.run(self)));
        let answer = done
            .unwrap_or_else(|_| Err(anyhow!("an internal error; try building the graph again")));
        answer
            .map(|answer| ("application/json", answer.to_string()))
            .map_err(|error| (422, format!("{error:#}")))
    }
}
