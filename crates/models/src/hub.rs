//! Fetches an embedding model from Hugging Face, or from the mirror that `HF_ENDPOINT` names.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::http;

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const POOLING: &str = "1_Pooling/config.json";
/// Best first: 8-bit weights are a quarter of the size, and quicker on a CPU.
const WEIGHTS: [&str; 3] = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
const MAX_FILE_BYTES: u64 = 2 << 30;
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);
const BODY_TIMEOUT: Duration = Duration::from_secs(3_600);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Download {
    pub model: String,
    pub target_path: PathBuf,
    pub bytes: u64,
    /// Whether it was there already.
    pub skipped: bool,
}

/// Whether `name` is a hub's `owner/model`, which can lead nowhere else as a path or in a URL.
pub fn is_model_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

pub fn weights_in(folder: &Path) -> Option<PathBuf> {
    WEIGHTS.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// Puts the model `name` into its own folder under `models`. `progress` gets bytes and their total.
pub fn download(name: &str, models: &Path, progress: &dyn Fn(u64, u64)) -> Result<Download> {
    ensure!(
        is_model_name(name),
        "`{}` is no model's name; write `owner/model`",
        name.escape_debug()
    );
    let folder = models.join(name);
    let skipped = weights_in(&folder).is_some();
    if !skipped {
        let fetch = |file: &str| {
            fetch(name, file, &folder, progress)
                .with_context(|| format!("cannot download {file} of {name}"))
        };
        ensure!(fetch(TOKENIZER)?, "the hub has no model {name} with a {TOKENIZER}");
        fetch(POOLING)?;
        // The weights come last, so a folder that has them is whole.
        WEIGHTS
            .iter()
            .map(|file| fetch(file))
            .find(|found| !matches!(found, Ok(false)))
            .transpose()?;
    }
    let weights = weights_in(&folder)
        .with_context(|| format!("{name} has no ONNX weights; choose a model that has"))?;
    let bytes = weights.metadata()?.len();
    Ok(Download { model: name.to_owned(), target_path: folder, bytes, skipped })
}

/// Returns whether the hub has the file.
fn fetch(name: &str, file: &str, folder: &Path, progress: &dyn Fn(u64, u64)) -> Result<bool> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    let client = http::client()
        .timeout_connect(Some(REPLY_TIMEOUT))
        .timeout_recv_response(Some(REPLY_TIMEOUT))
        .timeout_recv_body(Some(BODY_TIMEOUT));
    let url = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
    let response = client.build().new_agent().get(url).call()?;
    match response.status().as_u16() {
        200 => {}
        404 => return Ok(false),
        _ => bail!("the hub answered {}; check the name", response.status()),
    }
    let total = response.body().content_length().unwrap_or(0);
    let mut body = response.into_body().into_with_config().limit(MAX_FILE_BYTES).reader();
    let target = folder.join(file);
    std::fs::create_dir_all(target.parent().unwrap_or(folder))?;
    let (mut partial, mut done) = (tempfile::NamedTempFile::new_in(folder)?, 0);
    while let copied @ 1.. = std::io::copy(&mut body.by_ref().take(1 << 20), &mut partial)? {
        done += copied;
        progress(done, total);
    }
    partial.flush()?;
    partial.persist(target)?;
    Ok(true)
}
