//! Counts tokens in `o200k_base`. The vocabulary is a table in the binary, so nothing is loaded.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::LazyLock;

use graphflow_text::content_hash;
use quick_cache::sync::Cache;
use rayon::prelude::*;
use regex_automata::dfa::Automaton;
use regex_automata::dfa::dense::DFA;
use regex_automata::util::wire::AlignAs;
use regex_automata::{Anchored, Input};
use xxhash_rust::xxh3::xxh3_64;

/// `build.rs` writes these three: the tokens' bytes in the order of their ranks, where each starts,
/// and a hash table with linear probing that holds each rank plus one.
static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bytes"));
static STARTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/starts"));
static SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots"));

/// The encoding's pattern for words, as an automaton. It lacks the look-ahead, which [`words`] does.
static WORD: LazyLock<DFA<&[u32]>> = LazyLock::new(|| {
    static ALIGNED: &AlignAs<[u8], u32> =
        &AlignAs { _align: [], bytes: *include_bytes!(concat!(env!("OUT_DIR"), "/word")) };
    DFA::from_bytes(&ALIGNED.bytes).expect("build.rs wrote it").0
});

/// A longer text is counted on all cores.
const PART_BYTES: usize = 8 << 10;

/// Packs repeat their lines, and counting one costs far more than finding it again.
static COUNTS: LazyLock<Cache<i64, usize>> = LazyLock::new(|| Cache::new(20_000));

/// For other vendors' models it is an estimate.
pub fn count_tokens(text: &str) -> usize {
    let key = content_hash(text.as_bytes());
    COUNTS.get(&key).unwrap_or_else(|| {
        let count_part =
            |part| words(part).map(|word| count_in_word(word.as_bytes())).sum::<usize>();
        let count = match text.len() > 2 * PART_BYTES {
            true => Vec::from_iter(parts(text)).into_par_iter().map(count_part).sum(),
            false => count_part(text),
        };
        COUNTS.insert(key, count);
        count
    })
}

/// Cuts only where no word goes on: after a line's end, unless a `/` or another line's end follows.
fn parts(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let from = text.floor_char_boundary(PART_BYTES);
        let mut starts = text[from..].match_indices('\n').map(|(at, _)| from + at + 1);
        let is_safe = |rest: &str| {
            rest.trim_start_matches([' ', '\t'])
                .starts_with(|c: char| c != '/' && !c.is_whitespace())
        };
        let part;
        (part, text) = text.split_at(starts.find(|&at| is_safe(&text[at..])).unwrap_or(text.len()));
        Some(part).filter(|part| !part.is_empty())
    })
}

fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = WORD.try_search_fwd(&Input::new(text).anchored(Anchored::Yes)).ok()??.offset();
        let mut word = &text[..end];
        // The last of several blanks belongs to the word that follows.
        if word.len() < text.len() && !word.ends_with(['\r', '\n']) && word.trim_start().is_empty()
        {
            let last = word.floor_char_boundary(word.len() - 1);
            word = if last > 0 { &word[..last] } else { word };
        }
        text = &text[word.len()..];
        Some(word)
    })
}

fn rank(token: &[u8]) -> Option<usize> {
    let (starts, slots) = (STARTS.as_chunks::<4>().0, SLOTS.as_chunks::<4>().0);
    let number = |bytes: [u8; 4]| u32::from_le_bytes(bytes) as usize;
    let first = (xxh3_64(token) % slots.len() as u64) as usize;
    let mut ranks = (first..).map_while(|at| number(slots[at % slots.len()]).checked_sub(1));
    ranks.find(|&rank| BYTES[number(starts[rank])..number(starts[rank + 1])] == *token)
}

/// Byte pair encoding: the adjacent pair of lowest rank merges, until no pair is a token.
fn count_in_word(word: &[u8]) -> usize {
    if rank(word).is_some() {
        return 1;
    }
    // For each part's start, its end and the previous part's start. A merged part's end is 0.
    let mut ends = Vec::from_iter(1..=word.len());
    let mut previous = Vec::from_iter((0..word.len()).map(|start| start.checked_sub(1)));
    let pair = |ends: &[usize], start: usize| {
        let end = *ends.get(ends[start]).filter(|_| ends[start] > 0)?;
        Some(Reverse((rank(&word[start..end])?, start, end)))
    };
    let mut pairs = BinaryHeap::from_iter((0..word.len()).filter_map(|start| pair(&ends, start)));
    let mut count = word.len();
    while let Some(Reverse((_, start, end))) = pairs.pop() {
        let middle = ends[start];
        if middle == 0 || ends.get(middle) != Some(&end) {
            continue;
        }
        (ends[start], ends[middle], count) = (end, 0, count - 1);
        if let Some(next) = previous.get_mut(end) {
            *next = Some(start);
        }
        pairs.extend(previous[start].into_iter().chain([start]).filter_map(|at| pair(&ends, at)));
    }
    count
}

#[test]
fn counts_equal_those_of_tiktoken() {
    let (tiktoken, mut random) = (tiktoken_rs::o200k_base().unwrap(), fastrand::Rng::with_seed(1));
    let pieces = [
        " ", "  ", "\n", "\r\n", "\t", "\u{a0}", "a", "aaaa", "Cart", "HTTP", "'s", "'LL", "1",
        "234", "/", "=", "(", "_", "é", "\u{301}", "税", "😀", "total",
    ];
    let mixed = (0..3_000)
        .map(|_| String::from_iter((0..random.u8(..16)).map(|_| random.choice(pieces).unwrap())));
    let mixed = Vec::from_iter(mixed);
    let long = [mixed.concat(), mixed.join("\n")];
    for text in mixed
        .into_iter()
        .chain(long)
        .chain([include_str!("tokens.rs").to_owned(), "ab".repeat(2_000)])
    {
        assert_eq!(count_tokens(&text), tiktoken.encode_ordinary(&text).len(), "{text:?}");
    }
}
