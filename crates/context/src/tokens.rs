/// Counts in `o200k_base`. For other vendors' models it is an estimate.
pub fn count_tokens(text: &str) -> usize {
    bpe_openai::o200k_base().count(text)
}

/// Starts loading the vocabulary, which takes about as long as checking the index.
pub fn preload_tokenizer() {
    std::thread::spawn(bpe_openai::o200k_base);
}
