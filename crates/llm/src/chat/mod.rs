//! Language models: routes to them, and a router that falls back, retries and keeps to a budget.
//!
//! No message from here holds a key, a URL's path or a provider's own words, which can repeat one.

mod fault;
mod job;
mod ledger;
#[cfg(feature = "chat-models")]
mod messages;
mod offline;
#[cfg(feature = "chat-models")]
mod ollama;
mod probe;
mod router;
#[cfg(feature = "chat-models")]
mod stream;
#[cfg_attr(not(feature = "chat-models"), path = "disabled.rs")]
mod wire;

use std::time::Duration;

use sha2::{Digest, Sha256};
use url::Url;

pub(crate) use fault::retry_after;
pub use fault::{Cause, Fault};
pub use job::{Failure, Job, RetryPolicy};
pub use ledger::{Caps, Cooldown, Price, Usage};
pub use offline::Offline;
pub use router::Router;

/// One way to reach one model.
#[derive(Clone)]
pub struct Route {
    pub provider: String,
    pub model: String,
    pub target: Target,
    pub dialect: Dialect,
    /// Unknown unless it is built in, configured or nothing.
    pub price: Option<Price>,
    /// These three take the place of a job's or a prompt's own.
    pub timeout: Option<Duration>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    /// In place of no reasoning at all.
    pub reasoning_effort: Option<String>,
    /// The config key that chooses its model.
    pub model_key: String,
}

#[derive(Clone)]
pub enum Target {
    /// The key is empty for a server that needs none.
    Served {
        base_url: Url,
        api_key: String,
    },
    Offline(Offline),
}

/// All but Anthropic's and Ollama's are OpenAI's wire format, with their own extras.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    OpenAi,
    Anthropic,
    Bailian,
    Doubao,
    LlamaCpp,
    Ollama,
}

#[derive(Default)]
pub struct Prompt {
    pub system: &'static str,
    pub user: String,
    pub max_tokens: u32,
    /// A JSON Schema for the reply, which only some providers enforce.
    pub schema: Option<serde_json::Value>,
    pub tools: Vec<ToolOffer>,
    /// What has followed `user`.
    pub rounds: Vec<Round>,
}

#[derive(Clone)]
pub struct ToolOffer {
    pub name: String,
    pub description: String,
    pub schema: serde_json::Value,
}

#[derive(Debug, Clone)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: serde_json::Value,
    /// What the provider wants back with it. Null if nothing.
    pub extra: serde_json::Value,
}

/// A reply that called tools, and what each gave.
pub struct Round {
    pub said: String,
    /// Some providers refuse the next round without it.
    pub reasoning: String,
    pub results: Vec<(ToolCall, String)>,
}

/// Takes each piece of a reply as it comes.
type Listener<'l> = Option<&'l (dyn Fn(&str) + Sync)>;

#[derive(Debug, Clone)]
pub struct Reply {
    /// With no reasoning, and no secrets.
    pub text: String,
    /// The same with its secrets, to pass on and never to show.
    pub exact_text: String,
    pub reasoning: String,
    /// Whether the limit on its tokens ended it.
    pub is_cut: bool,
    /// The route's label.
    pub by: String,
    pub calls: Vec<ToolCall>,
    pub usage: Usage,
}

/// One request, as it goes to one server.
#[cfg_attr(not(feature = "chat-models"), expect(dead_code))]
struct Call<'c> {
    route: &'c Route,
    prompt: &'c Prompt,
    max_tokens: u32,
    timeout: Duration,
    /// Whether to leave out every parameter that some server or model refuses.
    is_bare: bool,
    is_cancelled: &'c (dyn Fn() -> bool + Sync),
    listener: Listener<'c>,
}

#[derive(Default)]
struct Completion {
    text: String,
    reasoning: String,
    is_cut: bool,
    calls: Vec<ToolCall>,
    /// If the server counted them.
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Completion {
    fn usage(&self, prompt: &Prompt, price: Option<Price>) -> Usage {
        let written = || {
            estimated_tokens(&self.text)
                + self
                    .calls
                    .iter()
                    .map(|call| estimated_tokens(&call.arguments.to_string()))
                    .sum::<u64>()
        };
        Usage::of_call(
            self.input_tokens.unwrap_or_else(|| prompt.estimated_tokens()),
            self.output_tokens.unwrap_or_else(written),
            price,
        )
    }
}

impl Route {
    pub fn label(&self) -> String {
        format!("{}/{}", self.provider, self.model)
    }

    /// The scheme, host and port, or the model's file.
    pub fn place(&self) -> String {
        match &self.target {
            Target::Served { base_url, .. } => base_url.origin().ascii_serialization(),
            Target::Offline(offline) => offline.model.display().to_string(),
        }
    }

    pub fn is_offline(&self) -> bool {
        matches!(self.target, Target::Offline(_))
    }

    /// Whether code that is sent to it stays on this machine.
    pub fn is_here(&self) -> bool {
        match &self.target {
            Target::Served { base_url, .. } => crate::http::is_loopback(base_url),
            Target::Offline(_) => true,
        }
    }

    pub fn lacks_its_model(&self) -> bool {
        matches!(&self.target, Target::Offline(offline) if !offline.model.is_file())
    }

    /// Changes with the settings, so that mending them ends a cooldown. It does not reveal the key.
    fn identity(&self) -> String {
        let target = match &self.target {
            Target::Served { base_url, api_key } => format!("{base_url} {api_key}"),
            Target::Offline(offline) => format!("{offline:?}"),
        };
        format!("{:x}", Sha256::digest(format!("{} {target}", self.label())))[..12].to_owned()
    }
}

/// On the high side, for keeping under a cap before the provider has counted.
fn estimated_tokens(text: &str) -> u64 {
    text.len().div_ceil(3) as u64
}

impl Prompt {
    pub fn estimated_tokens(&self) -> u64 {
        estimated_tokens(&self.whole_text())
    }

    /// All that is sent, for counting.
    pub fn whole_text(&self) -> String {
        let tools = self
            .tools
            .iter()
            .map(|tool| format!("{}{}{}", tool.name, tool.description, tool.schema));
        let results = self
            .rounds
            .iter()
            .flat_map(|round| &round.results)
            .map(|(call, result)| format!("{}{result}", call.arguments));
        let said = self.rounds.iter().map(|round| format!("{}{}", round.said, round.reasoning));
        [self.system.to_owned(), self.user.clone()]
            .into_iter()
            .chain(tools)
            .chain(said)
            .chain(results)
            .collect()
    }
}

impl Reply {
    /// The first JSON object in it that is a `T`. Models like to wrap one in prose or a fence.
    pub fn json<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        self.text.match_indices('{').take(8).find_map(|(at, _)| {
            serde_json::Deserializer::from_str(&self.text[at..]).into_iter().next()?.ok()
        })
    }
}
