//! A server with OpenAI's `/embeddings` route.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::json;

use crate::{Model, Purpose, http};

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: u64 = 32 << 20;

#[derive(Clone, PartialEq, Eq)]
pub struct Endpoint {
    pub base_url: String,
    pub model: String,
    /// Empty for a server that needs none.
    pub api_key: String,
}

pub(crate) struct Connection {
    endpoint: Endpoint,
    agent: ureq::Agent,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Endpoint {
    pub(crate) fn connect(&self) -> Connection {
        // A redirect would send the code to a host that the user never named.
        let client = http::client().timeout_global(Some(TIMEOUT)).max_redirects(0);
        Connection { endpoint: self.clone(), agent: client.build().into() }
    }
}

impl Model for Connection {
    // No error holds the URL or the reply, since either can hold the key.
    fn embed(&self, texts: &[&str], _: Purpose) -> Result<Vec<Vec<f32>>> {
        let Endpoint { base_url, model, api_key } = &self.endpoint;
        let mut request = self.agent.post(format!("{}/embeddings", base_url.trim_end_matches('/')));
        if !api_key.is_empty() {
            request = request.header("authorization", format!("Bearer {api_key}"));
        }
        let body = json!({ "model": model, "input": texts }).to_string();
        let mut response = match request.content_type("application/json").send(body) {
            Err(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => {
                bail!("embeddingPolicy.baseUrl or .apiKey is malformed")
            }
            sent => sent.context("cannot reach the endpoint at embeddingPolicy.baseUrl")?,
        };
        match response.status().as_u16() {
            200 => {}
            401 | 403 => bail!("the endpoint refused the key; check embeddingPolicy.apiKey"),
            400 | 404 => bail!(
                "the endpoint answered {}; check embeddingPolicy.baseUrl and .model",
                response.status()
            ),
            _ => bail!("the endpoint answered {}", response.status()),
        }
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        let Ok(Reply { mut data }) = serde_json::from_slice(&body) else {
            bail!("the endpoint's answer is no list of embeddings")
        };
        data.sort_by_key(|item| item.index);
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }
}
