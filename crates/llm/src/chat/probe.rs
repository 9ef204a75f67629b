//! Whether a server is there, and takes the key.

use std::io::Read;
use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;
use url::Url;

use super::{Cause, Dialect, Fault};
use crate::http;

const MAX_BODY_BYTES: u64 = 1 << 20;

pub(super) struct Server<'s> {
    pub base_url: &'s Url,
    pub api_key: &'s str,
    pub dialect: Dialect,
}

impl Server<'_> {
    /// Asks for the list of models, which costs nothing and holds no code. `None` if it has none.
    pub fn probe(&self, timeout: Duration) -> Result<Option<Vec<String>>, Fault> {
        let names = |body: String| {
            let list: Value = serde_json::from_str(&body).ok()?;
            list["data"]
                .as_array()?
                .iter()
                .map(|one| Some(one["id"].as_str()?.to_owned()))
                .collect()
        };
        // Not every server has that list, nor shows it to every key.
        self.get("models", timeout).map(names).or_else(|(status, fault)| {
            match status.map(u16::from) {
                Some(400 | 403..=405 | 501) => Ok(None),
                _ => Err(fault),
            }
        })
    }

    pub fn get(
        &self,
        path: &str,
        timeout: Duration,
    ) -> Result<String, (Option<StatusCode>, Fault)> {
        let client = http::blocking(http::confined_to(self.base_url), timeout)
            .map_err(|error| (None, Fault::new(Cause::Setup, format!("{error:#}"))))?;
        let request = client.get(http::under(self.base_url, path)).timeout(timeout);
        let request = match self.dialect {
            Dialect::Anthropic => {
                request.header("x-api-key", self.api_key).header("anthropic-version", "2023-06-01")
            }
            _ if self.api_key.is_empty() => request,
            _ => request.bearer_auth(self.api_key),
        };
        let response = request.send().map_err(|error| match error.is_timeout() {
            true => (None, Fault::timed_out(timeout)),
            false => (None, Fault::of_transport(&error)),
        })?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = std::io::read_to_string(response.take(MAX_BODY_BYTES)).unwrap_or_default();
        if status.is_success() {
            return Ok(body);
        }
        Err((Some(status), Fault::of_status(status, &headers, &body, self.dialect, self.api_key)))
    }
}
