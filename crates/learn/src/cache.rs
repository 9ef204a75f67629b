//! Files that can be made again. One that is damaged, or from another build, counts as missing.

use std::path::Path;

use graphflow_error::{Context, Result};
use graphflow_text::content_hash;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Raise it when what is cached changes its shape or its meaning.
const LAYOUT: i64 = 1;
const MAX_BYTES: u64 = 256 << 20;

/// `T` may be only the first fields of what was saved. `format` is the index's, which covers terms.
pub fn load<T: DeserializeOwned>(path: &Path, format: i32) -> Option<T> {
    path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_BYTES)?;
    let bytes = std::fs::read(path).ok()?;
    let (seal, body) = bytes.split_first_chunk()?;
    (*seal == seal_of(body, format)).then(|| postcard::from_bytes(body).ok())?
}

pub fn save(path: &Path, format: i32, value: &impl Serialize) -> Result<()> {
    let body = postcard::to_stdvec(value).map_err(graphflow_error::Error::other)?;
    replace(path, &[&seal_of(&body, format), &body[..]].concat())
}

fn seal_of(body: &[u8], format: i32) -> [u8; 8] {
    (content_hash(body) ^ i64::from(format) ^ (LAYOUT << 32)).to_le_bytes()
}

/// A reader sees the old file or the new one, whole. A link is replaced, not followed.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    if path.is_symlink() {
        std::fs::remove_file(path)?;
    }
    graphflow_files::write(path, content)
        .with_context(|| format!("cannot write {}", path.display()))
}
