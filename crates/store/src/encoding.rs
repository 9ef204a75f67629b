//! How values are written in rows.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::Decompressor;

use crate::{Error, Result, Store};

/// The quickest level that also codes by frequency, which is most of the gain on small numbers.
const ZSTD_LEVEL: i32 = 1;

/// No file's facts are this large, so a greater size is damage.
const MAX_BYTES: u64 = 1 << 30;

thread_local! {
    // Making one takes longer than reading a small value.
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

impl Store {
    pub fn encode(value: &impl Serialize) -> Vec<u8> {
        postcard::to_stdvec(value).expect("plain data encodes")
    }

    pub fn decode<T: DeserializeOwned>(encoded: &[u8]) -> Result<T> {
        Ok(postcard::from_bytes(encoded)?)
    }

    /// As [`Self::encode`], for a large value that a question seldom reads.
    pub fn compress(value: &impl Serialize) -> Vec<u8> {
        zstd::bulk::compress(&Store::encode(value), ZSTD_LEVEL).expect("any bytes compress")
    }

    pub fn decompress<T: DeserializeOwned>(compressed: &[u8]) -> Result<T> {
        let size = zstd::zstd_safe::get_frame_content_size(compressed).ok().flatten();
        let size = size.unwrap_or(0).min(MAX_BYTES) as usize;
        let encoded = DECOMPRESSOR.with_borrow_mut(|own| own.decompress(compressed, size));
        Store::decode(&encoded.map_err(|error| Error::Damaged(error.to_string()))?)
    }
}

/// The same for names that differ only in the case of ASCII letters.
pub(crate) fn name_hash(name: &str) -> i32 {
    graphflow_text::content_hash(name.to_ascii_lowercase().as_bytes()) as i32
}

/// A signature and a qualified name repeat the symbol's name. Returns the rest, and where it stood.
pub(crate) fn without_name(text: &str, name: &str) -> (String, Option<u32>) {
    match text.find(name) {
        Some(at) => ([&text[..at], &text[at + name.len()..]].concat(), Some(at as u32)),
        None => (text.to_owned(), None),
    }
}

pub(crate) fn with_name(rest: &str, at: Option<u32>, name: &str) -> Result<String> {
    let Some(at) = at else { return Ok(rest.to_owned()) };
    let parts = rest.split_at_checked(at as usize);
    let (before, after) = parts.ok_or_else(|| Error::Damaged("a name has no place".into()))?;
    Ok([before, name, after].concat())
}
