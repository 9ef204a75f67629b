//! One completion from one server, through the `genai` library. Async stops here.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::LazyLock;
use std::task::Poll;
use std::time::{Duration, Instant};

use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatResponse, JsonSpec};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, Error, Headers, ModelIden, ServiceTarget, webc};
use graphflow_text::{Syntax, mask_secrets};
use parking_lot::Mutex;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::probe::Server;
use super::{Call, Cause, Completion, Dialect, Fault};
use crate::http;

const CANCEL_POLL: Duration = Duration::from_millis(50);
const TEMPERATURE: f64 = 0.1;
/// The library reads a reply of any size. This bounds it: a real one arrives in a few reads.
const MAX_PIECES: usize = 500;
/// Far over any reply that keeps to its `max_tokens`.
const MAX_REPLY_CHARS: usize = 100_000;
/// A shorter key is a placeholder for a server that needs none, and may be any word.
const MIN_SECRET_BYTES: usize = 8;

static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
/// By origin, so that connections are used again.
static CLIENTS: Mutex<BTreeMap<String, Client>> = Mutex::new(BTreeMap::new());

pub(super) fn complete(server: &Server, call: &Call) -> Result<Completion, Fault> {
    let broken = |error: &dyn std::fmt::Display| Fault::new(Cause::Setup, error.to_string());
    let runtime = RUNTIME.as_ref().map_err(|error| broken(error))?;
    let client = client(server).map_err(|error| broken(&format_args!("{error:#}")))?;
    let request = ChatRequest::from_user(&call.prompt.user).with_system(call.prompt.system);
    let (target, options) = (target(server, call), options(server.dialect, call));
    let mut sent = runtime.spawn(async move {
        let (mut sent, mut pieces) = (pin!(client.exec_chat(target, request, Some(&options))), 0);
        let whole = std::future::poll_fn(|context| {
            pieces += 1;
            if pieces > MAX_PIECES {
                Poll::Ready(None)
            } else {
                sent.as_mut().poll(context).map(Some)
            }
        });
        whole.await
    });
    let started = Instant::now();
    let response = runtime.block_on(async {
        loop {
            match tokio::time::timeout(CANCEL_POLL, &mut sent).await {
                Ok(Ok(Some(response))) => return response.map_err(|error| fault(server, error)),
                Ok(_) => return Err(Fault::junk()),
                Err(_) if started.elapsed() > call.timeout => {
                    return Err(Fault::timed_out(call.timeout));
                }
                Err(_) if (call.is_cancelled)() => {
                    return Err(Fault { may_be_charged: true, ..Fault::cancelled() });
                }
                Err(_) => {}
            }
        }
    });
    sent.abort();
    completion(server, &response?)
}

fn client(server: &Server) -> anyhow::Result<Client> {
    let (mut clients, origin) = (CLIENTS.lock(), server.base_url.origin().ascii_serialization());
    if let Some(client) = clients.get(&origin) {
        return Ok(client.clone());
    }
    let client = Client::builder().with_reqwest(http::confined_to(server.base_url).build()?);
    Ok(clients.entry(origin).or_insert(client.build()?).clone())
}

fn target(server: &Server, call: &Call) -> ServiceTarget {
    let (adapter, path) = match server.dialect {
        Dialect::Anthropic => (AdapterKind::Anthropic, "messages"),
        _ => (AdapterKind::OpenAI, "chat/completions"),
    };
    let auth = if server.api_key.is_empty() && adapter == AdapterKind::OpenAI {
        let url = http::under(server.base_url, path).into();
        AuthData::RequestOverride { url, headers: Headers::default() }
    } else {
        AuthData::from_single(server.api_key)
    };
    let endpoint = Endpoint::from_owned(http::under(server.base_url, "").as_str());
    // The library would take `-max` in a name for an effort, and `::` for a namespace. So it gets
    // a name with neither, and `options` puts the true one back.
    let name = format!("{}.", call.route.model.replace(':', "_"));
    ServiceTarget { endpoint, auth, model: ModelIden::new(adapter, name) }
}

fn options(dialect: Dialect, call: &Call) -> ChatOptions {
    // Thinking would use up the few tokens that a reply has.
    let mut extras = match dialect {
        _ if call.is_bare => json!({}),
        Dialect::OpenAi | Dialect::Anthropic => json!({}),
        Dialect::Bailian => json!({ "enable_thinking": false }),
        Dialect::Doubao => json!({ "thinking": { "type": "disabled" } }),
        Dialect::LlamaCpp => json!({ "chat_template_kwargs": { "enable_thinking": false } }),
    };
    extras["model"] = json!(call.route.model);
    let options = ChatOptions::default().with_max_tokens(call.max_tokens).with_extra_body(extras);
    if call.is_bare {
        return options;
    }
    let options = options.with_temperature(call.route.temperature.unwrap_or(TEMPERATURE));
    match (dialect, &call.prompt.schema) {
        (Dialect::OpenAi | Dialect::LlamaCpp, Some(schema)) => {
            options.with_response_format(JsonSpec::new("reply", schema.clone()))
        }
        _ => options,
    }
}

fn completion(server: &Server, response: &ChatResponse) -> Result<Completion, Fault> {
    let text = response.texts().concat();
    if text.is_empty() && response.stop_reason.is_none() {
        return Err(Fault::junk());
    }
    let answer = text.rsplit("</think>").next().unwrap_or_default().trim();
    let answer = if answer.starts_with("<think>") { "" } else { answer };
    let mut text =
        mask_secrets(&graphflow_text::shorten(answer, MAX_REPLY_CHARS), Syntax::Code).to_string();
    if server.api_key.len() >= MIN_SECRET_BYTES {
        text = text.replace(server.api_key, "[key]");
    }
    let count = |tokens: Option<i32>| u64::try_from(tokens?).ok().filter(|&tokens| tokens > 0);
    Ok(Completion {
        text,
        is_cut: response.stop_reason.as_ref().is_some_and(|reason| reason.is_max_tokens()),
        input_tokens: count(response.usage.prompt_tokens),
        output_tokens: count(response.usage.completion_tokens),
    })
}

fn fault(server: &Server, error: Error) -> Fault {
    match error {
        Error::WebModelCall { webc_error: webc::Error::Reqwest(error), .. } => {
            Fault::of_transport(&error)
        }
        Error::WebModelCall {
            webc_error: webc::Error::ResponseFailedStatus { status, body, headers },
            ..
        } => Fault::of_status(status, &headers, &body, server.dialect, server.api_key),
        _ => Fault::junk(),
    }
}
