//! Finds a name where it stands as a whole word.

use crate::is_cjk;

/// Chinese prose puts no space around a name, so its letters end a word.
pub fn is_identifier_char(c: char) -> bool {
    c == '_' || (c.is_alphanumeric() && !is_cjk(c))
}

/// A name without the marks that some languages put around it: `fire` for `fire!`, `turn` for `#turn`.
pub fn bare_name(name: &str) -> &str {
    let name = without_arity(name);
    let unmarked =
        name.strip_prefix("r#").unwrap_or(name).trim_start_matches(['$', '@', '#', '~', '`']);
    match unmarked.trim_end_matches(['!', '?', '=', '$', '`']) {
        bare if bare.contains(char::is_alphanumeric) => bare,
        _ => name,
    }
}

/// `Cart` for ``Cart`1``, a C# name with its number of type parameters.
pub fn without_arity(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.strip_suffix('`').filter(|_| stem.len() < name.len()).unwrap_or(name)
}

/// The offsets at which `text` has `word`, and not as a part of a longer one.
pub fn word_offsets<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = usize> + 't {
    let (may_follow, may_lead) =
        (!word.starts_with(is_identifier_char), !word.ends_with(is_identifier_char));
    text.match_indices(word).map(|(at, _)| at).filter(move |&at| {
        !word.is_empty()
            && (may_follow || !text[..at].ends_with(is_identifier_char))
            && (may_lead || !text[at + word.len()..].starts_with(is_identifier_char))
    })
}

pub fn has_word(text: &str, word: &str) -> bool {
    word_offsets(text, word).next().is_some()
}

#[test]
fn marks_are_no_part_of_a_word() {
    assert_eq!(
        ["fire!", "#turn", "r#match", "$", "<=>", "@size"].map(bare_name),
        ["fire", "turn", "match", "$", "<=>", "size"]
    );
    assert_eq!(Vec::from_iter(word_offsets("fire refire fire! 用fire", "fire")), [0, 12, 21]);
}
