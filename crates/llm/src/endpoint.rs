//! A server with OpenAI's `/embeddings` route.

use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::json;

use crate::chat::retry_after;
use crate::{Model, Purpose, http};

const TIMEOUT: Duration = Duration::from_secs(60);
/// DashScope takes no more texts at once. Any other server that refuses a batch is tried with this too.
const SMALL_BATCH: usize = 10;
const RETRIES: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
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
    /// The most texts that the server is known to take at once.
    batch: AtomicUsize,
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
        let is_dashscope = base.domain().is_some_and(|host| host.ends_with(".aliyuncs.com"));
        let batch = AtomicUsize::new(if is_dashscope { SMALL_BATCH } else { usize::MAX });
        Ok(Connection {
            batch,
            endpoint: self.clone(),
            url: http::under(&base, "embeddings"),
            client,
        })
    }
}

impl Model for Connection {
    // No error holds the URL or the reply, since either can hold the key.
    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::new();
        while let Some(rest) = texts.get(vectors.len()..).filter(|rest| !rest.is_empty()) {
            let batch = &rest[..rest.len().min(self.batch.load(Ordering::Relaxed))];
            let response =
                self.send(batch, if purpose == Purpose::Passage { RETRIES } else { 0 })?;
            match response.status().as_u16() {
                200 => vectors.extend(read(response, batch.len())?),
                400 | 413 | 422 if batch.len() > 1 => self.batch.store(
                    if batch.len() > SMALL_BATCH { SMALL_BATCH } else { 1 },
                    Ordering::Relaxed,
                ),
                401 | 403 => bail!("the endpoint refused the key; check embeddingPolicy.apiKey"),
                400 | 404 => bail!(
                    "the endpoint answered {}; check embeddingPolicy.baseUrl and .model",
                    response.status()
                ),
                _ => bail!("the endpoint answered {}", response.status()),
            }
        }
        Ok(vectors)
    }
}

impl Connection {
    /// Waits out a rate limit or a passing failure, up to `retries` times.
    fn send(&self, texts: &[&str], retries: u32) -> Result<reqwest::blocking::Response> {
        let (Endpoint { model, api_key, .. }, mut tried) = (&self.endpoint, 0);
        loop {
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
            let header = |name: &str| response.headers().get(name)?.to_str().ok();
            let wait = retry_after(header("retry-after-ms"), header("retry-after"))
                .unwrap_or(FIRST_BACKOFF * 2u32.pow(tried));
            let limit = match response.status().as_u16() {
                429 => retries,
                408 | 500.. => retries.min(2),
                _ => 0,
            };
            if tried >= limit || wait > LONGEST_WAIT {
                return Ok(response);
            }
            std::thread::sleep(wait);
            tried += 1;
        }
    }
}

fn read(response: reqwest::blocking::Response, count: usize) -> Result<Vec<Vec<f32>>> {
    let body = std::io::BufReader::new(response.take(MAX_REPLY_BYTES));
    let Ok(Reply { mut data }) = serde_json::from_reader(body) else {
        bail!("the endpoint's answer is no list of embeddings")
    };
    anyhow::ensure!(
        data.len() == count,
        "the endpoint gave {} vectors for {count} texts",
        data.len()
    );
    data.sort_by_key(|item| item.index);
    Ok(data.into_iter().map(|item| item.embedding).collect())
}
