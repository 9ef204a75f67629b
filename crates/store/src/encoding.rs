//! How values are written in rows.

use std::borrow::Cow;
use std::cell::RefCell;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zstd::bulk::{Compressor, Decompressor};

use crate::{Error, Result, Store};

/// The quickest level that also codes by frequency, which is most of the gain on small numbers.
const ZSTD_LEVEL: i32 = 1;

/// No file's facts are this large, so a greater size is damage.
const MAX_BYTES: u64 = 1 << 30;

thread_local! {
    // Making one takes longer than a small value does.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(ZSTD_LEVEL).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// What rows are written for. Any reader reads both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Density {
    /// To be read quickly.
    Loose,
    /// To take little room, which matters more where there are gigabytes.
    Tight,
}

impl Density {
    pub fn for_files(count: usize) -> Density {
        if count < 20_000 { Density::Loose } else { Density::Tight }
    }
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
        pack(Store::encode(value), true)
    }

    pub fn decompress<T: DeserializeOwned>(packed: &[u8]) -> Result<T> {
        Store::decode(&unpack(packed)?)
    }
}

/// Adds a last byte that says whether the rest is compressed.
pub(crate) fn pack(mut bytes: Vec<u8>, compresses: bool) -> Vec<u8> {
    if compresses {
        bytes = COMPRESSOR.with_borrow_mut(|own| own.compress(&bytes)).expect("any bytes compress");
    }
    bytes.push(compresses.into());
    bytes
}

pub(crate) fn unpack(packed: &[u8]) -> Result<Cow<'_, [u8]>> {
    match packed {
        [compressed @ .., 1] => {
            let size = zstd::zstd_safe::get_frame_content_size(compressed).ok().flatten();
            let size = size.unwrap_or(0).min(MAX_BYTES) as usize;
            let bytes = DECOMPRESSOR.with_borrow_mut(|own| own.decompress(compressed, size));
            Ok(bytes.map_err(|error| Error::Damaged(error.to_string()))?.into())
        }
        [bytes @ .., 0] => Ok(bytes.into()),
        _ => Err(Error::Damaged("a value has no known form".into())),
    }
}

pub(crate) fn append(bytes: Vec<u8>, value: impl Serialize) -> Vec<u8> {
    postcard::to_extend(&value, bytes).expect("plain data encodes")
}

/// Decodes the value that `rest` starts with, and moves past it.
pub(crate) fn take<'b, T: Deserialize<'b>>(rest: &mut &'b [u8]) -> Result<T> {
    let (value, after) = postcard::take_from_bytes(rest)?;
    *rest = after;
    Ok(value)
}

/// The values that [`append`] wrote.
pub(crate) fn items<'b, T: Deserialize<'b>>(mut rest: &'b [u8]) -> impl Iterator<Item = Result<T>> {
    std::iter::from_fn(move || (!rest.is_empty()).then(|| take(&mut rest)))
}

pub(crate) fn text(bytes: impl Into<Vec<u8>>) -> String {
    String::from_utf8(bytes.into()).unwrap_or_default()
}
