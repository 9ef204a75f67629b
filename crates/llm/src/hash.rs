//! Feature hashing of each term's runs of letters.

use std::collections::BTreeSet;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Model, Purpose};

const DIMENSIONS: usize = 512;
const RUN_BYTES: usize = 3;

pub(crate) struct Hashed;

impl Model for Hashed {
    fn embed(&self, texts: &[&str], _: Purpose) -> Result<Vec<Vec<f32>>> {
        Ok(texts.iter().map(|text| embed(text)).collect())
    }
}

fn embed(text: &str) -> Vec<f32> {
    let mut vector = vec![0.0; DIMENSIONS];
    for term in BTreeSet::from_iter(graphflow_text::terms(text)) {
        for run in format!("<{term}>").as_bytes().windows(RUN_BYTES) {
            let hash = xxh3_64(run);
            // A random sign makes collisions cancel out.
            vector[hash as usize % DIMENSIONS] += if hash >> 63 == 0 { 1.0 } else { -1.0 };
        }
    }
    vector
}
