//! A conversation in OpenAI's format, with all that a provider wants back in later rounds.

use serde_json::{Value, json};

use super::{Prompt, Round, ToolCall};

/// What a reply's chunks held that the client library drops.
#[derive(Default)]
pub(super) struct Extras {
    pub is_refusal: bool,
    pub reasoning: String,
    /// By the call's position. Gemini's `thought_signature` is in there.
    pub call_extras: Vec<(usize, Value)>,
}

impl Extras {
    /// `body` is a whole reply, or one chunk of it.
    pub fn take_in(&mut self, body: &Value) {
        let choice = &body["choices"][0];
        let message = choice.get("delta").unwrap_or(&choice["message"]);
        self.is_refusal |= message["refusal"].as_str().is_some_and(|text| !text.is_empty());
        self.reasoning.extend(message["reasoning_content"].as_str());
        for (at, call) in message["tool_calls"].as_array().into_iter().flatten().enumerate() {
            let position = call["index"].as_u64().map_or(at, |index| index as usize);
            self.call_extras
                .extend(call.get("extra_content").map(|extra| (position, extra.clone())));
        }
    }
}

/// Ollama's own API takes a call's arguments as an object, and knows a result by its tool's name.
pub(super) fn of(prompt: &Prompt, is_ollama: bool) -> Vec<Value> {
    let mut messages = vec![
        json!({ "role": "system", "content": prompt.system }),
        json!({ "role": "user", "content": prompt.user }),
    ];
    for Round { said, reasoning, results } in &prompt.rounds {
        let call = |(ToolCall { id, name, arguments, extra }, _): &(ToolCall, String)| {
            let arguments =
                if is_ollama { arguments.clone() } else { arguments.to_string().into() };
            let mut call = json!({ "type": "function", "id": id, "function": { "name": name, "arguments": arguments } });
            if !extra.is_null() {
                call["extra_content"] = extra.clone();
            }
            call
        };
        let calls = Vec::from_iter(results.iter().map(call));
        let mut message = json!({ "role": "assistant", "content": said, "tool_calls": calls });
        if !reasoning.is_empty() {
            message[if is_ollama { "thinking" } else { "reasoning_content" }] = json!(reasoning);
        }
        messages.push(message);
        messages.extend(results.iter().map(|(call, result)| {
            let mut message = json!({ "role": "tool", "content": result, "tool_call_id": call.id });
            if is_ollama {
                message["tool_name"] = json!(call.name);
            }
            message
        }));
    }
    messages
}
