//! A server with OpenAI's `/embeddings` route.

use std::io::Read;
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
    url: url::Url,
    client: reqwest::blocking::Client,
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
    pub(crate) fn connect(&self) -> Result<Connection> {
        let base = http::parse_url(&self.base_url).context("cannot use embeddingPolicy.baseUrl")?;
        let client = http::blocking(http::confined_to(&base), TIMEOUT)?;
        Ok(Connection { endpoint: self.clone(), url: http::under(&base, "embeddings"), client })
    }
}

impl Model for Connection {
    // No error holds the URL or the reply, since either can hold the key.
    fn embed(&self, texts: &[&str], _: Purpose) -> Result<Vec<Vec<f32>>> {
        let Endpoint { model, api_key, .. } = &self.endpoint;
        let mut request = self.client.post(self.url.clone()).timeout(TIMEOUT);
        if !api_key.is_empty() {
            request = request.bearer_auth(api_key);
        }
        let response = match request.json(&json!({ "model": model, "input": texts })).send() {
            Err(error) if error.is_builder() => bail!("embeddingPolicy.apiKey is malformed"),
            Err(error) => bail!(
                "cannot reach the endpoint at embeddingPolicy.baseUrl: {}",
                http::root_cause(&error)
            ),
            Ok(response) => response,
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
        let body = std::io::BufReader::new(response.take(MAX_REPLY_BYTES));
        let Ok(Reply { mut data }) = serde_json::from_reader(body) else {
            bail!("the endpoint's answer is no list of embeddings")
        };
        data.sort_by_key(|item| item.index);
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }
}
