//! Tells generated strings from words and identifiers.

use std::sync::LazyLock;

/// For each letter, those that commonly follow it in identifiers. They cover 95% of such pairs,
/// and 36% of random ones.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdgiklmnprstuvy", "aeilosu", "acehiklortu", "adeilosu", "acdefgilmnopqrstvwxy", "aefiloru",
    "aehinorsu", "aeiort", "abcdefglmnoprstvxz", "e", "eis", "adeilostuy", "abeimopsu",
    "acdefgiknostuv", "abcdgiklmnoprstuvw", "aeiloprstu", "u", "acdegiklmnorstuvy", "acehilopstuy",
    "acehilorstuy", "abcegilmnprst", "aei", "aehior", "ceipt", "ps", "e",
];
static FOLLOWER_BITS: LazyLock<[u32; 26]> =
    LazyLock::new(|| FOLLOWERS.map(|all| all.bytes().map(|letter| 1 << (letter - b'a')).sum()));
/// Identifiers score about 0.8, and random strings 0.1 to 0.4.
const MAX_WORD_LIKENESS: f64 = 0.5;
const MIN_BITS_PER_BYTE: f64 = 2.9;

pub(crate) fn is_random(value: &str) -> bool {
    value.is_ascii()
        && value.bytes().filter(u8::is_ascii_alphabetic).count() >= 3
        && word_likeness(value) < MAX_WORD_LIKENESS
        && bits_per_byte(value) >= MIN_BITS_PER_BYTE
}

/// Whether it has upper case, lower case and digits, as all but the shortest base-62 strings do.
pub(crate) fn is_mixed(value: &str) -> bool {
    [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit]
        .iter()
        .all(|class| value.as_bytes().iter().any(class))
}

/// An alphabet such as `ABCDEF…` has a high entropy, and is no secret.
pub(crate) fn is_sequence(value: &str) -> bool {
    let steps = value.as_bytes().windows(2).filter(|pair| pair[0].wrapping_add(1) == pair[1]);
    2 * steps.count() > value.len()
}

/// The share of adjacent letters and digits that could be part of a word.
fn word_likeness(value: &str) -> f64 {
    let pairs =
        value.as_bytes().windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    let is_common = |pair: &&[u8]| {
        let (first, second) = (pair[0].to_ascii_lowercase(), pair[1].to_ascii_lowercase());
        first.is_ascii_lowercase()
            && !(pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
            && second.is_ascii_lowercase()
            && FOLLOWER_BITS[usize::from(first - b'a')] >> (second - b'a') & 1 == 1
    };
    pairs.clone().filter(is_common).count() as f64 / pairs.count().max(1) as f64
}

/// Shannon's entropy.
fn bits_per_byte(value: &str) -> f64 {
    let mut counts = [0u32; 256];
    value.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
    let shares = counts.into_iter().filter(|&count| count > 0);
    shares.map(|count| f64::from(count) / value.len() as f64).map(|p| -p * p.log2()).sum()
}
