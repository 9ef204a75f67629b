//! Values as they go into Temporal's history, which takes at most 2 MB for one.

use std::marker::PhantomData;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use graphflow_error::{Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) const MAX_BYTES: usize = 1_900_000;

/// JSON, gzipped, in base64.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct CompressedPayload<T>(String, #[serde(skip)] PhantomData<T>);

impl<T: Serialize + DeserializeOwned> CompressedPayload<T> {
    pub fn of(value: &T) -> Result<CompressedPayload<T>> {
        let mut bytes = Vec::new();
        std::io::copy(
            &mut GzEncoder::new(&serde_json::to_vec(value)?[..], Compression::fast()),
            &mut bytes,
        )?;
        let text = BASE64_STANDARD.encode(bytes);
        ensure!(
            text.len() <= MAX_BYTES,
            "it is over the 2 MB that Temporal takes, even compressed; keep large outputs in files"
        );
        Ok(CompressedPayload(text, PhantomData))
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn open(&self) -> Result<T> {
        Ok(serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(
            &BASE64_STANDARD.decode(&self.0).map_err(graphflow_error::Error::other)?[..],
        )))?)
    }
}
