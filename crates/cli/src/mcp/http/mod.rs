//! Serves MCP, and the team's store, over HTTP. It keeps no sessions, so callers cost no memory.

mod metrics;

use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use graphflow_error::{Context, ErrorKind, Result, UsageError, ensure};
use http_body_util::BodyExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::projects::Place;
use super::{Access, Server, pool};
use crate::access::AccessGuard;
use metrics::Metrics;

const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_PENDING: usize = 128;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

struct Site {
    server: Server,
    mcp: StreamableHttpService<Server, NeverSessionManager>,
    gate: AccessGuard,
    pending: Arc<Semaphore>,
    metrics: Metrics,
}

#[derive(Deserialize)]
struct StoreCall {
    method: String,
    #[serde(default)]
    id: Value,
    #[serde(default)]
    params: Value,
}

/// `announce` gets the address of `/mcp`, once it is open.
pub(super) fn serve(
    server: Server,
    address: &str,
    names: &[String],
    announce: impl FnOnce(&str) -> Result<()>,
) -> Result<()> {
    let whole = if address.trim_start_matches(':').parse::<u16>().is_ok() {
        &format!("127.0.0.1:{}", address.trim_start_matches(':'))
    } else {
        address
    };
    let socket = whole.to_socket_addrs().ok().and_then(|all| all.min_by_key(|one| one.is_ipv6()));
    let socket = socket.ok_or_else(|| {
        UsageError(format!("`{address}` is no address; give a port, or one such as 0.0.0.0:7777"))
    })?;
    let (gate, own) = (AccessGuard::new(socket, names)?, server.clone());
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES);
    // The gate has judged both by then.
    let mcp = StreamableHttpService::new(
        move || Ok(own.clone()),
        Arc::default(),
        config.disable_allowed_hosts().disable_allowed_origins(),
    );
    let site = Arc::new(Site {
        server,
        mcp,
        gate,
        pending: Arc::new(Semaphore::new(MAX_PENDING)),
        metrics: Metrics::new(),
    });
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = tokio::net::TcpListener::bind(socket)
            .await
            .with_context(|| format!("cannot listen on {socket}"))?;
        site.server.projects.find(None, Place::default()).await?;
        announce(&format!("http://{}/mcp", listener.local_addr()?))?;
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        Ok(axum::serve(listener, Router::new().fallback(respond).with_state(site)).await?)
    })
}

async fn respond(State(site): State<Arc<Site>>, request: Request) -> Response {
    let started = Instant::now();
    let response = site.answer(request).await.unwrap_or_else(|(status, cause)| {
        let mut refusal = (status, axum::Json(json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32000, "message": cause } }))).into_response();
        refusal.headers_mut().extend(match status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, HeaderValue::from(1))),
            _ => None,
        });
        refusal
    });
    site.metrics.count(response.status().as_u16(), started.elapsed());
    response
}

impl Site {
    async fn answer(&self, request: Request) -> Result<Response, (StatusCode, &'static str)> {
        match request.uri().path() {
            _ if !self.gate.is_own_site(request.headers()) => {
                return Err((
                    StatusCode::FORBIDDEN,
                    "this Host or Origin is not the server's; see --allow-host",
                ));
            }
            "/health" | "/healthz" => {
                return Ok(axum::Json(json!({ "status": "ok" })).into_response());
            }
            _ if !self.gate.has_token(request.headers()) => {
                return Err((
                    StatusCode::UNAUTHORIZED,
                    "send the server's token as `Authorization: Bearer TOKEN`",
                ));
            }
            "/metrics" => {
                let text = self.metrics.text(
                    MAX_PENDING - self.pending.available_permits(),
                    self.server.projects.loaded_count(),
                    pool::resident_bytes(),
                );
                return Ok(([(header::CONTENT_TYPE, metrics::MEDIA_TYPE)], text).into_response());
            }
            "/mcp" => {}
            _ => return Err((StatusCode::NOT_FOUND, "MCP is at /mcp")),
        }
        let too_large = (StatusCode::PAYLOAD_TOO_LARGE, "the request is over 4 MB");
        let (head, body) = request.into_parts();
        if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
            return Err(too_large);
        }
        let place = self.pending.clone().try_acquire_owned().map_err(|_| {
            (StatusCode::SERVICE_UNAVAILABLE, "too many requests are under way; try again")
        })?;
        let read =
            tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, MAX_BODY_BYTES)).await;
        let bytes = read
            .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the request came too slowly"))?
            .map_err(|_| too_large)?;
        if let Some(call) = serde_json::from_slice::<StoreCall>(&bytes)
            .ok()
            .filter(|call| call.method.starts_with("graph."))
        {
            let repo = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
                .find(|(key, _)| key == "repo")
                .map(|(_, name)| name.into_owned());
            let (key, value) = match self.store(repo, call.method, call.params).await {
                Ok(result) => ("result", result),
                Err(error) => (
                    "error",
                    json!({ "code": if error.kind() == ErrorKind::Usage { -32602 } else { -32000 }, "message": format!("{error:#}") }),
                ),
            };
            return Ok(
                axum::Json(json!({ "jsonrpc": "2.0", "id": call.id, key: value })).into_response()
            );
        }
        // A streamed answer keeps its place until it has ended.
        let keep_place = move |frame| (frame, &place).0;
        Ok(self
            .mcp
            .handle(Request::from_parts(head, Body::from(bytes)))
            .await
            .map(|body| Body::new(body.map_frame(keep_place))))
    }

    async fn store(&self, repo: Option<String>, method: String, params: Value) -> Result<Value> {
        ensure!(
            self.server.dialect.access != Access::ReadOnly || !method.contains("upsert"),
            "this server is read-only"
        );
        let project = self
            .server
            .projects
            .find(None, Place { repo: repo.as_deref(), ..Place::default() })
            .await?;
        let _turn = self.server.queue.turn(false).await?;
        tokio::task::spawn_blocking(move || {
            project.workspace.team().serve_store(method.trim_start_matches("graph."), params)
        })
        .await
        .map_err(graphflow_error::Error::other)?
    }
}
