#![no_main]

use graphflow_search::Question;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = graphflow_text::decode(bytes);
    match Question::parse(&text) {
        Ok(question) => _ = question.gist(),
        Err(error) => assert!(text.trim().is_empty(), "{error}"),
    }
});
