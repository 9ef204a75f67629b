//! HTTP clients that trust the system's certificates.

use std::io::{BufReader, Read};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::redirect::Policy;
use serde_json::Value;
use url::{Host, Url};

const MAX_REPLY_BYTES: u64 = 64 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// No error repeats `text`, which can hold a key.
pub fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.context("it is no http:// or https:// address")
}

/// `base` with `path` added to its own, and its query kept.
pub(crate) fn under(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

#[expect(deprecated, reason = "ring builds with a C compiler alone, in seconds")]
pub(crate) fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn builder(url: &Url) -> reqwest::ClientBuilder {
    _ = cryptography().install_default();
    let builder = reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT).no_gzip();
    if is_loopback(url) { builder.no_proxy() } else { builder }
}

/// For sending code: a redirect would take it to a host that the user never named.
pub fn confined_to(url: &Url) -> reqwest::ClientBuilder {
    let builder = builder(url).redirect(Policy::none());
    // Loading the system's certificates takes longer than a local model's answer can.
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

/// `timeout` is for the reply's start, and for each read of its body.
pub(crate) fn blocking(
    builder: reqwest::ClientBuilder,
    timeout: Duration,
) -> Result<reqwest::blocking::Client> {
    Ok(reqwest::blocking::ClientBuilder::from(builder).timeout(timeout).build()?)
}

pub(crate) fn for_downloads(url: &Url) -> Result<reqwest::blocking::Client> {
    blocking(builder(url), Duration::from_secs(120))
}

pub(crate) fn for_headers(url: &Url) -> Result<reqwest::blocking::Client> {
    blocking(confined_to(url), Duration::from_secs(120))
}

/// `token` may be empty. No error repeats it, or the address's path.
pub fn post_json(url: &Url, token: &str, body: &Value, timeout: Duration) -> Result<Value> {
    let (request, place) = (
        blocking(confined_to(url), timeout)?.post(url.clone()).json(body),
        url.origin().ascii_serialization(),
    );
    let request = if token.is_empty() { request } else { request.bearer_auth(token) };
    let response = request.send().map_err(|error| anyhow!("{place}: {}", root_cause(&error)))?;
    ensure!(response.status().is_success(), "{place} answered {}", response.status());
    serde_json::from_reader(BufReader::new(response.take(MAX_REPLY_BYTES)))
        .map_err(|_| anyhow!("{place} gave no JSON of at most 64 MB"))
}

/// The innermost cause, which unlike the outer ones holds no URL.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let inner = std::iter::successors(error.source(), |error| error.source()).last();
    inner.map_or("the connection failed".to_owned(), ToString::to_string)
}
