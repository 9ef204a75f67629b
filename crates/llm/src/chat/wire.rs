//! One completion from one server, through the `genai` library. Async stops here.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::task::Poll;
use std::time::{Duration, Instant};

use futures::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, ContentPart, JsonSpec, MessageContent,
    StopReason, Tool, ToolResponse, Usage,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, Error, Headers, ModelIden, ServiceTarget, webc};
use graphflow_secrets::{Syntax, mask};
use parking_lot::Mutex;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::messages::{self, Extras};
use super::probe::Server;
use super::stream::StreamForwarder;
use super::{Call, Cause, Completion, Dialect, Fault, Prompt, Round, ToolCall, ollama};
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
    let (so_far, extras) = (Arc::<Mutex<String>>::default(), Arc::<Mutex<Extras>>::default());
    let mut wait = Wait {
        runtime,
        server,
        call,
        so_far: so_far.clone(),
        relay: call.listener.map(StreamForwarder::new),
    };
    if server.dialect == Dialect::Ollama {
        let temperature = call.route.temperature.unwrap_or(TEMPERATURE);
        if let Some(done) =
            wait.on(ollama::complete(server, call, temperature, so_far.clone()))??
        {
            return Ok(wait.finish(done));
        }
    }
    let client = client(server).map_err(|error| broken(&format_args!("{error:#}")))?;
    let (target, request, options) =
        (target(server, call), request(call.prompt), options(server.dialect, call));
    let answer = match call.listener {
        Some(_) => wait.on(streamed(client, target, request, options, so_far, extras.clone()))?,
        None => wait.on(whole(client, target, request, options, extras.clone()))?,
    };
    let answer = answer.map_err(|error| fault(server, error))?.ok_or_else(Fault::junk)?;
    Ok(wait.finish(completion(answer, std::mem::take(&mut extras.lock()))?))
}

/// Waits for one request, and hands its text on meanwhile.
struct Wait<'w> {
    runtime: &'w Runtime,
    server: &'w Server<'w>,
    call: &'w Call<'w>,
    so_far: Arc<Mutex<String>>,
    relay: Option<StreamForwarder<'w>>,
}

impl Wait<'_> {
    fn on<T: Send + 'static>(
        &mut self,
        request: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, Fault> {
        let (mut sent, started) = (self.runtime.spawn(request), Instant::now());
        let answer = loop {
            match self
                .runtime
                .block_on(async { tokio::time::timeout(CANCEL_POLL, &mut sent).await })
            {
                Ok(answer) => break answer.map_err(|_| Fault::junk()),
                Err(_) if started.elapsed() > self.call.timeout => {
                    break Err(Fault::timed_out(self.call.timeout));
                }
                Err(_) if (self.call.is_cancelled)() => {
                    break Err(Fault { may_be_charged: true, ..Fault::cancelled() });
                }
                Err(_) => {
                    let text = self.so_far.lock().clone();
                    let shown =
                        |text: &str| mask(&cleaned(self.server, text), Syntax::Prose).into_owned();
                    self.relay.iter_mut().for_each(|relay| relay.offer(&text, shown));
                }
            }
        };
        sent.abort();
        answer
    }

    fn finish(&mut self, done: Completion) -> Completion {
        let text = cleaned(self.server, &done.text);
        self.relay.iter_mut().for_each(|relay| relay.tell(&mask(&text, Syntax::Prose)));
        Completion { text, ..done }
    }
}

/// `None` for one that never ends.
type Answer = Result<Option<(MessageContent, Option<StopReason>, Usage)>, Error>;

async fn whole(
    client: Client,
    target: ServiceTarget,
    request: ChatRequest,
    options: ChatOptions,
    extras: Arc<Mutex<Extras>>,
) -> Answer {
    let options = options.with_capture_raw_body(true);
    let (mut sent, mut pieces) = (pin!(client.exec_chat(target, request, Some(&options))), 0);
    let response = std::future::poll_fn(|context| {
        pieces += 1;
        if pieces > MAX_PIECES { Poll::Ready(None) } else { sent.as_mut().poll(context).map(Some) }
    });
    let response = response.await.transpose()?;
    response
        .iter()
        .flat_map(|whole| &whole.captured_raw_body)
        .for_each(|body| extras.lock().take_in(body));
    Ok(response.map(|response| (response.content, response.stop_reason, response.usage)))
}

async fn streamed(
    client: Client,
    target: ServiceTarget,
    request: ChatRequest,
    options: ChatOptions,
    so_far: Arc<Mutex<String>>,
    extras: Arc<Mutex<Extras>>,
) -> Answer {
    let options = options.with_raw_frame_fn(move |_, frame| {
        frame.json().iter().for_each(|chunk| extras.lock().take_in(chunk))
    });
    let options =
        options.with_capture_content(true).with_capture_tool_calls(true).with_capture_usage(true);
    let mut events = client
        .exec_chat_stream(target, request, Some(&options))
        .await?
        .stream
        .take(MAX_REPLY_CHARS);
    while let Some(event) =
        events.next().await.filter(|_| so_far.lock().len() <= 4 * MAX_REPLY_CHARS)
    {
        match event? {
            ChatStreamEvent::Chunk(chunk) => so_far.lock().push_str(&chunk.content),
            ChatStreamEvent::End(end) => {
                return Ok(Some((
                    end.captured_content.unwrap_or_default(),
                    end.captured_stop_reason,
                    end.captured_usage.unwrap_or_default(),
                )));
            }
            _ => {}
        }
    }
    Ok(None)
}

fn request(prompt: &Prompt) -> ChatRequest {
    let mut request = ChatRequest::from_user(&prompt.user).with_system(prompt.system);
    for Round { said, results, .. } in &prompt.rounds {
        let calls = results.iter().map(|(call, _)| {
            ContentPart::ToolCall(genai::chat::ToolCall {
                call_id: call.id.clone(),
                fn_name: call.name.clone(),
                fn_arguments: call.arguments.clone(),
                thought_signatures: None,
            })
        });
        let parts = Vec::from_iter(
            (!said.is_empty()).then(|| ContentPart::from_text(said)).into_iter().chain(calls),
        );
        request.messages.push(ChatMessage::assistant(parts));
        request.messages.push(ChatMessage::tool(Vec::from_iter(results.iter().map(
            |(call, result)| ContentPart::ToolResponse(ToolResponse::new(&call.id, result)),
        ))));
    }
    let tools = prompt.tools.iter().map(|tool| {
        Tool::new(tool.name.clone())
            .with_description(&tool.description)
            .with_schema(tool.schema.clone())
    });
    request.tools = Some(Vec::from_iter(tools)).filter(|tools| !tools.is_empty());
    request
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
    let effort = call.route.reasoning_effort.as_deref();
    let reasons = effort.is_some_and(|effort| effort != "none");
    let mut extras = match dialect {
        _ if call.is_bare => json!({}),
        Dialect::Anthropic => json!({}),
        // OpenAI's older models refuse the parameter.
        Dialect::OpenAi if effort.is_none() && call.route.model.starts_with("gpt-4") => json!({}),
        Dialect::OpenAi | Dialect::Ollama => {
            json!({ "reasoning_effort": effort.unwrap_or("none") })
        }
        Dialect::Bailian => json!({ "enable_thinking": reasons }),
        Dialect::Doubao => {
            json!({ "thinking": { "type": if reasons { "enabled" } else { "disabled" } } })
        }
        Dialect::LlamaCpp => json!({ "chat_template_kwargs": { "enable_thinking": reasons } }),
    };
    extras["model"] = json!(call.route.model);
    if dialect != Dialect::Anthropic && !call.prompt.rounds.is_empty() {
        extras["messages"] = messages::of(call.prompt, false).into();
    }
    let options = ChatOptions::default().with_max_tokens(call.max_tokens).with_extra_body(extras);
    if call.is_bare {
        return options;
    }
    // A model that reasons takes no temperature.
    let temperature = call.route.temperature.or((!reasons).then_some(TEMPERATURE));
    let options = temperature.into_iter().fold(options, ChatOptions::with_temperature);
    match (dialect, &call.prompt.schema) {
        (Dialect::OpenAi | Dialect::LlamaCpp | Dialect::Ollama, Some(schema)) => {
            options.with_response_format(JsonSpec::new("reply", schema.clone()))
        }
        _ => options,
    }
}

fn completion(
    (content, stop_reason, usage): (MessageContent, Option<StopReason>, Usage),
    extras: Extras,
) -> Result<Completion, Fault> {
    if extras.is_refusal || matches!(stop_reason, Some(StopReason::ContentFilter(_))) {
        return Err(Fault::declined());
    }
    let call = |(at, call): (usize, &genai::chat::ToolCall)| ToolCall {
        id: call.call_id.clone(),
        name: call.fn_name.clone(),
        arguments: call.fn_arguments.clone(),
        extra: json!(extras.call_extras.iter().find(|(own, _)| *own == at).map(|(_, extra)| extra)),
    };
    let (text, calls) = (
        content.texts().concat(),
        Vec::from_iter(content.tool_calls().into_iter().enumerate().map(call)),
    );
    if text.is_empty() && calls.is_empty() && stop_reason.is_none() {
        return Err(Fault::junk());
    }
    let count = |tokens: Option<i32>| u64::try_from(tokens?).ok().filter(|&tokens| tokens > 0);
    Ok(Completion {
        text,
        reasoning: extras.reasoning,
        is_cut: stop_reason.is_some_and(|reason| reason.is_max_tokens()),
        calls,
        input_tokens: count(usage.prompt_tokens),
        output_tokens: count(usage.completion_tokens),
    })
}

/// With no reasoning, and without the provider's key.
fn cleaned(server: &Server, text: &str) -> String {
    let answer = text.rsplit("</think>").next().unwrap_or_default().trim();
    let answer = if answer.starts_with("<think>") { "" } else { answer };
    let text = graphflow_text::shorten(answer, MAX_REPLY_CHARS);
    if server.api_key.len() >= MIN_SECRET_BYTES {
        text.replace(server.api_key, "[key]")
    } else {
        text
    }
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
        Error::HttpError { status, body, headers, .. } => {
            Fault::of_status(status, &headers, &body, server.dialect, server.api_key)
        }
        Error::WebStream { error, .. } => {
            match error.downcast::<Error>().map_err(|error| error.downcast::<reqwest::Error>()) {
                Ok(inner) => fault(server, *inner),
                Err(Ok(transport)) => Fault::of_transport(&transport),
                Err(Err(_)) => Fault::junk(),
            }
        }
        _ => Fault::junk(),
    }
}
