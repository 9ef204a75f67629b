//! Reads one file and prepares all that the index keeps of it.

use std::io::Read;
use std::path::Path;

use graphflow_graph::{COMPILE_COMMANDS, Language, Symbol};
use graphflow_resolve::{Surface, published_keys};
use graphflow_secrets::replace;
use graphflow_store::{Density, EncodedSymbols, FileRow, NewFile, Store, TermCounts, Terms};
use graphflow_syntax::{Mention, notebook_text};
use graphflow_text::{
    Counted, TermKey, TermSequence, content_hash, decode, decode_checked, for_each_key, lines,
};
use rustc_hash::FxHashMap;

use crate::changes::DirtyFile;
use crate::parsed::{ParsedFile, placeholders};
use crate::skip::{self, Reason};
use crate::{MAX_FILE_BYTES, role};

pub(crate) enum Outcome {
    Unchanged,
    Rejected(Reason),
    Read(Box<Content>),
}

pub(crate) struct Content {
    pub file: NewFile,
    pub mentions: Vec<Mention>,
    pub surface: Surface,
    pub is_reused: bool,
    pub text: String,
}

/// `earlier` finds a version by its path and hash. An index that is new has none, and nothing in it
/// depends on this file's surface.
pub(crate) fn read(
    options: &crate::Options,
    dirty: &DirtyFile,
    density: Density,
    earlier: Option<impl Fn(&str, i64) -> Option<ParsedFile>>,
) -> Outcome {
    let path = &dirty.entry.path;
    let Some(bytes) = read_regular(&options.root.join(path)) else {
        return Outcome::Rejected(Reason::Unreadable);
    };
    let (hash, (text, is_lossy)) = (content_hash(&bytes), decode_checked(&bytes));
    let unwanted = || skip::by_content(path, &text).filter(|_| !dirty.entry.is_forced);
    if let Some(reason) = skip::by_nature(path, &text).or_else(unwanted) {
        return Outcome::Rejected(reason);
    }
    if dirty
        .known
        .as_ref()
        .is_some_and(|known| matches!(known.outcome, Ok((_, old)) if old == hash))
    {
        return Outcome::Unchanged;
    }

    let reused = earlier.as_ref().and_then(|find| find(path, hash));
    let (is_reused, parsed) =
        (reused.is_some(), reused.unwrap_or_else(|| ParsedFile::of(path, &text, is_lossy)));
    let text = match parsed.masking.secrets.is_empty() {
        true => text,
        false => replace(&text, parsed.masking.ranges()).into_owned(),
    };
    let language = parsed.facts.language;
    let (sequence, counts) = match language {
        Language::Jupyter if let Some(cells) = notebook_text(&text) => TermSequence::of(&cells),
        _ if path.ends_with(COMPILE_COMMANDS) => TermSequence::of(""),
        _ => TermSequence::of(&text),
    };
    let file = NewFile {
        language,
        role: role::role(&path[options.repository_of(path).len()..], language, &text),
        hash,
        lines: lines(&text).count() as u32,
        problem: parsed.problem,
        masking: parsed.masking,
        encoded_facts: Store::compress(&parsed.facts),
        encoded_sequence: Store::encode_sequence(&sequence, density),
        terms: count_terms(path, counts, &parsed.symbols),
        published: published_keys(path, &parsed.facts).into_iter().map(|key| key.0).collect(),
        symbols: EncodedSymbols::of(&parsed.symbols, density),
    };
    let surface = earlier.map_or_else(Surface::default, |_| Surface::of(path, &parsed.facts));
    Outcome::Read(Box::new(Content { file, mentions: parsed.mentions, surface, is_reused, text }))
}

/// The text of an indexed file as the index saw it, or `None` if it is no longer that.
pub(crate) fn read_if_unchanged(root: &Path, file: &FileRow) -> Option<String> {
    let bytes = read_regular(&root.join(&file.path))?;
    let text = (content_hash(&bytes) == file.hash).then(|| decode(&bytes))?;
    Some(replace(&text, file.masking.ranges()).into_owned())
}

/// As [`graphflow_store::Masking::placeholders`], for a file that need not be indexed.
pub fn placeholders_in(file: &Path) -> Vec<(u32, u32)> {
    read_regular(file).map_or_else(Vec::new, |bytes| placeholders(&decode(&bytes)))
}

/// It may have become a link, a pipe or a huge file since it was listed.
pub(crate) fn read_regular(place: &Path) -> Option<Vec<u8>> {
    let metadata = place
        .symlink_metadata()
        .ok()
        .filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    std::fs::File::open(place).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn count_terms(path: &str, mut counts: FxHashMap<TermKey, Counted>, symbols: &[Symbol]) -> Terms {
    let mut others: FxHashMap<TermKey, TermCounts> = FxHashMap::default();
    for symbol in symbols {
        for_each_key(&symbol.name, |key| {
            if counts.contains_key(&key) {
                others.entry(key).or_default().names += 1;
            }
        });
    }
    for_each_key(path, |key| {
        counts.entry(key).or_default();
        others.entry(key).or_default().path += 1;
    });
    let all = |(key, Counted { count, .. })| {
        (key, TermCounts { body: count, ..others.get(&key).copied().unwrap_or_default() })
    };
    counts.into_iter().map(all).collect()
}
