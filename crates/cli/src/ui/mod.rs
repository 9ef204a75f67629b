//! Serves the viewer on loopback. The page is public; all else takes the token, from this origin.

mod api;
mod job;
mod operation;

use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use graphflow_error::{Result, error};
use graphflow_host::Settings;
use graphflow_monitor::with_notices;
use graphflow_search::MAX_QUESTION_BYTES;
use graphflow_service::Workspace;
use serde_json::json;

use crate::access::AccessGuard;
use job::JobSlot;
use operation::Operation;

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

struct Viewer {
    gate: AccessGuard,
    /// Without a project, only settings can be shown.
    workspace: Result<Workspace>,
    settings: Settings,
    job: JobSlot,
}

#[derive(serde::Serialize)]
pub struct Address {
    pub url: String,
    port: u16,
    token: String,
}

/// Returns at once.
pub fn serve(port: u16, workspace: Result<Workspace>, settings: Settings) -> Result<Address> {
    let listener = TcpListener::bind(("127.0.0.1", port)).map_err(|error| {
        error!("cannot listen on port {port}: {error}; choose another with --port")
    })?;
    listener.set_nonblocking(true)?;
    let port = listener.local_addr()?.port();
    let token = format!(
        "{:016x}{:016x}",
        getrandom::u64().map_err(graphflow_error::Error::other)?,
        getrandom::u64().map_err(graphflow_error::Error::other)?
    );
    let viewer = Viewer {
        gate: AccessGuard::on_loopback(token.clone()),
        workspace: workspace.map(Workspace::stay_resident),
        settings,
        job: JobSlot::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(WORKERS)
        .enable_all()
        .build()?;
    let listener = runtime
        .block_on(async { tokio::net::TcpListener::from_std(listener) })?
        .tap_io(|stream| _ = stream.set_nodelay(true));
    let routes = Router::new().fallback(respond).with_state(Arc::new(viewer));
    std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, routes).await }));
    // A fragment is never sent anywhere.
    Ok(Address { url: format!("http://127.0.0.1:{port}/#token={token}"), port, token })
}

async fn respond(State(viewer): State<Arc<Viewer>>, request: Request) -> impl IntoResponse {
    let (status, kind, body) = match answer(viewer, request).await {
        Ok((kind, body)) => (StatusCode::OK, kind, body),
        Err((status, cause)) => (status, "application/json", json!({ "error": cause }).to_string()),
    };
    (status, HEADERS, [(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))], body)
}

async fn answer(
    viewer: Arc<Viewer>,
    request: Request,
) -> Result<(&'static str, String), (StatusCode, String)> {
    let refuse = |status, cause: &str| Err((status, cause.to_owned()));
    let (head, body) = request.into_parts();
    let page = PAGES.iter().find(|(path, ..)| *path == head.uri.path());
    if !viewer.gate.is_own_site(&head.headers) {
        return refuse(StatusCode::FORBIDDEN, "only the viewer's own page may ask");
    } else if let Some((_, kind, text)) =
        page.filter(|_| [Method::GET, Method::HEAD].contains(&head.method))
    {
        return Ok((kind, (*text).to_owned()));
    } else if !viewer.gate.has_token(&head.headers) {
        return refuse(StatusCode::UNAUTHORIZED, "open the whole link that `graphflow ui` printed");
    } else if head.method != Method::POST || head.uri.path() != "/api" {
        return refuse(StatusCode::NOT_FOUND, "there is nothing here");
    }
    let fits = body.size_hint().lower() <= MAX_BODY_BYTES as u64;
    let body = if fits { axum::body::to_bytes(body, MAX_BODY_BYTES).await.ok() } else { None };
    let Some(body) = body else {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, "the request is over 2 MB");
    };
    let operation: Operation = serde_json::from_slice(&body).map_err(|error| {
        (StatusCode::BAD_REQUEST, graphflow_text::shorten(&error.to_string(), 300))
    })?;
    let is_instant = matches!(operation, Operation::Progress);
    let run = move || {
        let (answer, notices) = with_notices(|| operation.run(&viewer));
        answer.map(|mut answer| {
            answer["notices"] = notices.into();
            answer
        })
    };
    let done = if is_instant { Ok(run()) } else { tokio::task::spawn_blocking(run).await };
    match done.unwrap_or_else(|_| Err(error!("an internal error; try building the graph again"))) {
        Ok(answer) => Ok(("application/json", answer.to_string())),
        Err(error) => refuse(StatusCode::UNPROCESSABLE_ENTITY, &format!("{error:#}")),
    }
}
