//! An input is a file's name on its first line, and then its content.
#![no_main]

use graphflow_graph::FileId;
use graphflow_resolve::{Key, Project, Surface, published_keys, resolve};
use graphflow_secrets::{Syntax, mask};
use graphflow_syntax::{Facts, parse};
use graphflow_text::{TermSequence, decode};

const FILE: FileId = FileId(1);

struct OneFile<'f> {
    path: &'f str,
    facts: &'f Facts,
    published: Vec<Key>,
}

impl Project for OneFile<'_> {
    fn file_at(&self, path: &str) -> Option<FileId> {
        (path == self.path).then_some(FILE)
    }

    fn path(&self, _: FileId) -> &str {
        self.path
    }

    fn repository(&self, _: &str) -> &str {
        ""
    }

    fn facts(&self, _: FileId) -> &Facts {
        self.facts
    }

    fn publishers(&self, key: Key) -> Vec<FileId> {
        self.published.contains(&key).then_some(FILE).into_iter().collect()
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = decode(bytes);
    let Some((path, text)) = input.split_once('\n') else { return };
    let lines = text.lines().count();
    for syntax in [Syntax::Code, Syntax::Config, Syntax::Prose] {
        assert_eq!(mask(text, syntax).lines().count(), lines, "masking keeps each line");
    }
    TermSequence::of(text);
    let parsed = parse(path, text);
    graphflow_secrets::replace(text, parsed.secrets.clone());
    let mut keys = std::collections::BTreeSet::new();
    for symbol in &parsed.symbols {
        let span = symbol.span;
        assert!(span.start >= 1 && span.contains(symbol.line), "{symbol:?}");
        assert!(span.end as usize <= lines, "{symbol:?} in {lines} lines");
        assert!(keys.insert(symbol.key), "{symbol:?} shares its key");
    }
    Surface::of(path, &parsed.facts);
    let published = published_keys(path, &parsed.facts);
    for edge in resolve(&OneFile { path, facts: &parsed.facts, published }, FILE, &[]).edges {
        for end in [edge.source, edge.target] {
            assert!(end == FILE.into() || keys.contains(&end.key()), "{edge:?} leads to nothing");
        }
    }
});
