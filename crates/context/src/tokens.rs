use std::sync::LazyLock;

use graphflow_text::content_hash;
use quick_cache::sync::Cache;

/// Source repeats its words, and packs their lines. Encoding costs far more than finding one again.
static TEXTS: Counts = LazyLock::new(|| Cache::new(50_000));
static WORDS: Counts = LazyLock::new(|| Cache::new(50_000));

type Counts = LazyLock<Cache<i64, usize>>;

fn remembered(counts: &Counts, text: &str, count: impl FnOnce() -> usize) -> usize {
    let key = content_hash(text.as_bytes());
    counts.get(&key).unwrap_or_else(|| {
        let count = count();
        counts.insert(key, count);
        count
    })
}

/// Counts in `o200k_base`. For other vendors' models it is an estimate.
pub fn count_tokens(text: &str) -> usize {
    let tokenizer = bpe_openai::o200k_base();
    let count_word = |word| remembered(&WORDS, word, || tokenizer.bpe.count(word.as_bytes()));
    remembered(&TEXTS, text, || tokenizer.split(text).map(count_word).sum())
}

/// Starts loading the vocabulary, which takes about as long as checking the index.
pub fn preload_tokenizer() {
    std::thread::spawn(bpe_openai::o200k_base);
}
