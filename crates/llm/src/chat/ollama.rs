//! Ollama's own API. Its OpenAI-compatible one cannot set the context's size, and silently drops
//! the part of a prompt that does not fit.

use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::messages;
use super::probe::Server;
use super::{Call, Completion, Dialect, Fault, ToolCall};
use crate::http;

/// Each new size loads the model again, so sizes double from here.
const MIN_CONTEXT_TOKENS: u64 = 8_192;
const MAX_REPLY_BYTES: usize = 32 << 20;

/// `None` if the server has no such route, as behind a proxy that passes only `/v1`.
pub(super) type Answer = Result<Option<Completion>, Fault>;

fn body(call: &Call, temperature: f64) -> Value {
    let needed = call.prompt.estimated_tokens() + u64::from(call.max_tokens);
    let options = json!({
        "num_ctx": needed.next_power_of_two().max(MIN_CONTEXT_TOKENS),
        "num_predict": call.max_tokens,
        "temperature": temperature,
    });
    let tools = call.prompt.tools.iter().map(|tool| {
        json!({ "type": "function", "function": { "name": tool.name, "description": tool.description, "parameters": tool.schema } })
    });
    let mut body = json!({
        "model": call.route.model, "messages": messages::of(call.prompt, true), "tools": Vec::from_iter(tools),
        "stream": true, "truncate": false, "options": options,
    });
    if !call.is_bare {
        let effort = call.route.reasoning_effort.as_deref().filter(|effort| *effort != "none");
        body["think"] = effort.map_or(json!(false), Value::from);
        body["format"] = json!(call.prompt.schema);
    }
    body
}

/// The text goes to `so_far` as it comes.
pub(super) fn complete(
    server: &Server,
    call: &Call,
    temperature: f64,
    so_far: Arc<Mutex<String>>,
) -> impl Future<Output = Answer> + use<> {
    let (mut url, key, body) =
        (server.base_url.clone(), server.api_key.to_owned(), body(call, temperature));
    url.set_path(&format!(
        "{}/api/chat",
        server.base_url.path().trim_end_matches('/').trim_end_matches("/v1")
    ));
    async move {
        let failed = |error| Fault::of_transport(&error);
        let request = http::confined_to(&url).build().map_err(failed)?.post(url).json(&body);
        let request = if key.is_empty() { request } else { request.bearer_auth(&key) };
        let mut response = request.send().await.map_err(failed)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let (mut done, mut unread, mut size) = (Completion::default(), Vec::new(), 0);
        while let Some(bytes) =
            response.chunk().await.map_err(failed)?.filter(|_| size < MAX_REPLY_BYTES)
        {
            size += bytes.len();
            unread.extend(bytes);
            while let Some(end) =
                unread.iter().position(|byte| *byte == b'\n').filter(|_| status.is_success())
            {
                let line = Vec::from_iter(unread.drain(..=end));
                if take_in(&mut done, &line, &so_far)? {
                    return Ok(Some(done));
                }
            }
        }
        let rest = String::from_utf8_lossy(&unread);
        match status {
            StatusCode::NOT_FOUND if !rest.contains("model") => Ok(None),
            _ if !status.is_success() => {
                Err(Fault::of_status(status, &headers, &rest, Dialect::Ollama, &key))
            }
            _ if take_in(&mut done, &unread, &so_far)? => Ok(Some(done)),
            _ => Err(Fault::broke_off()),
        }
    }
}

/// Adds one line of the reply, and says whether it was the last.
fn take_in(done: &mut Completion, line: &[u8], so_far: &Mutex<String>) -> Result<bool, Fault> {
    let Ok(chunk) = serde_json::from_slice::<Value>(line) else {
        return if line.trim_ascii().is_empty() { Ok(false) } else { Err(Fault::junk()) };
    };
    let message = &chunk["message"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    done.text += &text(&message["content"]);
    done.reasoning += &text(&message["thinking"]);
    *so_far.lock() += &text(&message["content"]);
    for call in message["tool_calls"].as_array().into_iter().flatten() {
        let (id, function) = (format!("call_{}", done.calls.len()), &call["function"]);
        let (name, arguments) = (text(&function["name"]), function["arguments"].clone());
        done.calls.push(ToolCall { id, name, arguments, extra: Value::Null });
    }
    done.is_cut = chunk["done_reason"] == "length";
    (done.input_tokens, done.output_tokens) =
        (chunk["prompt_eval_count"].as_u64(), chunk["eval_count"].as_u64());
    Ok(chunk["done"] == true)
}
