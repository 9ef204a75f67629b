//! A sentence-embedding model in ONNX, run on the CPU.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use rten::{RunOptions, ThreadPool, Value};
use tokenizers::{Tokenizer, TruncationParams};

use crate::download::{POOLING, TOKENIZER, weights_in};
use crate::{Model, Purpose};

/// Time grows faster than length, and the start of a passage says what it is for.
const MAX_TOKENS: usize = 96;

pub(crate) struct Local {
    network: rten::Model,
    tokenizer: Tokenizer,
    /// Whether the first token's vector stands for the text, rather than the mean of all.
    takes_first_token: bool,
    background: Arc<ThreadPool>,
}

impl Local {
    pub fn load(folder: &Path) -> Result<Local> {
        let unreadable =
            |path: &Path, cause: String| anyhow!("cannot load {}: {cause}", path.display());
        let weights = weights_in(folder)
            .with_context(|| format!("{} holds no ONNX model", folder.display()))?;
        let network = rten::ModelOptions::with_all_ops()
            .prepack_weights(true)
            .load_file(&weights)
            .map_err(|error| unreadable(&weights, error.to_string()))?;
        let vocabulary = folder.join(TOKENIZER);
        let mut tokenizer = Tokenizer::from_file(&vocabulary)
            .map_err(|error| unreadable(&vocabulary, error.to_string()))?;
        let truncation = TruncationParams { max_length: MAX_TOKENS, ..Default::default() };
        tokenizer
            .with_padding(None)
            .with_truncation(Some(truncation))
            .map_err(anyhow::Error::from_boxed)?;
        let pooling = std::fs::read(folder.join(POOLING)).unwrap_or_default();
        let pooling: serde_json::Value = serde_json::from_slice(&pooling).unwrap_or_default();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Local {
            network,
            tokenizer,
            takes_first_token: pooling["pooling_mode_cls_token"] == true,
            background: Arc::new(ThreadPool::with_num_threads(cores.div_ceil(2))),
        })
    }

    /// One text at a time: padding would cost time, and shift what 8-bit weights give.
    fn embed_one(&self, text: &str, purpose: Purpose) -> Result<Vec<f32>> {
        let encoded = self.tokenizer.encode(text, true).map_err(anyhow::Error::from_boxed)?;
        let tokens: Vec<i32> = encoded.get_ids().iter().map(|&token| token as i32).collect();
        let mut inputs = Vec::new();
        for &input in self.network.input_ids() {
            let values = match self.network.node_info(input).and_then(|info| info.name()) {
                Some("input_ids") => tokens.clone(),
                Some("attention_mask") => vec![1; tokens.len()],
                Some("token_type_ids") => vec![0; tokens.len()],
                other => bail!("the model takes {other:?}, so it is no text encoder"),
            };
            inputs.push((input, Value::from_shape([1, tokens.len()], values)?.into()));
        }
        let pool = (purpose == Purpose::Passage).then(|| self.background.clone());
        let output = *self.network.output_ids().first().context("the model has no output")?;
        let options = RunOptions::default().with_thread_pool(pool);
        let [states] = self.network.run_n(inputs, [output], Some(options))?;
        let ([_, _, width], states) = states.into_shape_vec::<f32, 3>()?;
        let mut sum = vec![0.0; width];
        for state in states.chunks(width).take(if self.takes_first_token { 1 } else { usize::MAX })
        {
            sum.iter_mut().zip(state).for_each(|(sum, part)| *sum += part);
        }
        Ok(sum)
    }
}

impl Model for Local {
    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        texts.iter().map(|text| self.embed_one(text, purpose)).collect()
    }
}
