//! Hugging Face, or the mirror that `HF_ENDPOINT` names.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use url::Url;

use super::file::{self, Fetched, Wanted};
use super::{Download, Progress};
use crate::http;

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const POOLING: &str = "1_Pooling/config.json";
/// Best first: 8-bit weights are a quarter of the size, and quicker on a CPU.
const WEIGHTS: [&str; 3] = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
const MAX_LISTING_BYTES: u64 = 8 << 20;

/// Whether `part` can lead nowhere else, as a part of a path or of a URL.
pub(super) fn is_plain(part: &str) -> bool {
    part.starts_with(|c: char| c.is_ascii_alphanumeric())
        && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// Whether `name` is a hub's `owner/model`.
pub fn is_model_name(name: &str) -> bool {
    name.split_once('/').is_some_and(|(owner, model)| is_plain(owner) && is_plain(model))
}

pub fn weights_in(folder: &Path) -> Option<PathBuf> {
    WEIGHTS.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

fn address(path: &str) -> Result<Url> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    Ok(http::under(&http::parse_url(&hub).context("cannot use HF_ENDPOINT")?, path))
}

pub(super) fn file_url(model: &str, file: &str) -> Result<Url> {
    address(&format!("{model}/resolve/main/{file}"))
}

/// The hub's SHA-256 of a large file. A mirror may give it in one way only, or in none.
pub(super) fn checksum(model: &str, file: &str) -> Option<String> {
    listed_checksum(model, file).or_else(|| {
        let url = file_url(model, file).ok()?;
        let response = http::for_headers(&url).ok()?.head(url).send().ok()?;
        let tag = response.headers().get("x-linked-etag")?.to_str().ok()?.trim_matches('"');
        (tag.len() == 64).then(|| tag.to_owned())
    })
}

fn listed_checksum(model: &str, file: &str) -> Option<String> {
    let folder = file.rsplit_once('/').map_or(String::new(), |(folder, _)| format!("/{folder}"));
    let url = address(&format!("api/models/{model}/tree/main{folder}")).ok()?;
    let response = http::for_downloads(&url).ok()?.get(url).send().ok()?;
    let listing: Vec<Value> =
        serde_json::from_reader(std::io::BufReader::new(response.take(MAX_LISTING_BYTES))).ok()?;
    let entry = listing.iter().find(|entry| entry["path"] == file)?;
    entry["lfs"]["oid"].as_str().map(str::to_owned)
}

/// Puts the ONNX model `name` into its own folder under `models`.
pub fn embedding_model(
    name: &str,
    models: &Path,
    force: bool,
    progress: Progress,
) -> Result<Download> {
    let folder = models.join(name);
    let skipped = weights_in(&folder).is_some() && !force;
    let mut download = Download { model: name.to_owned(), skipped, ..Download::default() };
    let mut fetch = |file: &str| {
        let (url, sha256) = (file_url(name, file)?, checksum(name, file));
        let wanted =
            Wanted { url: &url, sha256: sha256.as_deref(), magic: b"", target: &folder.join(file) };
        let fetched = file::fetch(&wanted, progress)
            .with_context(|| format!("cannot download {file} of {name}"))?;
        (download.verified, download.resumed) =
            (sha256.is_some(), matches!(fetched, Fetched::Resumed));
        anyhow::Ok(!matches!(fetched, Fetched::Missing))
    };
    if !skipped {
        ensure!(
            fetch(TOKENIZER)?,
            "the hub has no model {name} with a {TOKENIZER}; for a GGUF, write `{name}/FILE.gguf`"
        );
        fetch(POOLING)?;
        // The weights come last, so a folder that has them is whole.
        WEIGHTS.into_iter().map(fetch).find(|found| !matches!(found, Ok(false))).transpose()?;
    }
    let weights = weights_in(&folder)
        .with_context(|| format!("{name} has no ONNX weights; choose a model that has"))?;
    Ok(Download { bytes: weights.metadata()?.len(), target_path: folder, ..download })
}
