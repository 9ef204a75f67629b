//! Tells whether a line of source builds a message that the question quotes.
//!
//! A template has the message's words in order, with other words where the values go. So the
//! measure is their longest common subsequence.

use graphflow_text::TermHash;

use crate::question::MIN_MESSAGE_WORDS;

/// This many words in common, or words this rare in all, are no coincidence.
const CONVINCING_WORDS: usize = 6;
const CONVINCING_RARITY: f64 = 12.0;
/// A line may have this many words for each that it shares, for its call and its placeholders.
const SLACK: f64 = 1.5;

/// From 0 to 1. `shared` are the line's words that any message has, in order, with their rarity.
pub(super) fn resemblance(
    message: &[TermHash],
    shared: &[(TermHash, f64)],
    line_words: usize,
) -> f64 {
    // The weight and length of the best subsequence that ends by each word of the message.
    let mut row = vec![(0.0, 0); message.len() + 1];
    for &(word, rarity) in shared {
        let mut diagonal = row[0];
        for (at, &other) in message.iter().enumerate() {
            let (above, before) = (row[at + 1], row[at]);
            let mut best = if above.0 > before.0 { above } else { before };
            if other == word && diagonal.0 + rarity > best.0 {
                best = (diagonal.0 + rarity, diagonal.1 + 1);
            }
            (row[at + 1], diagonal) = (best, above);
        }
    }
    let (rarity, words): (f64, usize) = row[message.len()];
    let length = (words + 1).saturating_sub(MIN_MESSAGE_WORDS) as f64
        / (CONVINCING_WORDS + 1 - MIN_MESSAGE_WORDS) as f64;
    let fit = SLACK * words as f64 / line_words.min(message.len()) as f64;
    length.min(1.0) * (rarity / CONVINCING_RARITY).min(1.0) * fit.min(1.0).powi(2)
}
