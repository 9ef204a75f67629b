//! Judges a value that is bound to a suspicious name.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::binding::Bound;
use crate::entropy::{is_random, is_sequence};
use crate::name::{Name, Role, words};
use crate::{PLACEHOLDER, is_among, pattern};

const MIN_PASSWORD_BYTES: usize = 4;
const MIN_KEY_BYTES: usize = 6;
/// For a value whose name alone does not make it a secret.
const MIN_UNNAMED_PASSWORD_BYTES: usize = 7;
const MAX_PASSWORD_BYTES: usize = 64;
const MIN_RANDOM_BYTES: usize = 14;

/// Settings and types, which stand where a password could.
const KEYWORDS: &str =
    "true false null none nil undefined yes no on off required optional string str
    text bool boolean include omit same-origin read write inherit hidden empty default auto bearer
    basic enabled disabled prompt number object";
/// With the words of its own name, they make a label, an option or the name of a field.
const LABEL_WORDS: &str = "new current old confirm user x reset forgot field input auth id your the
    here enter change type get set invalid missing aws http a an name env key grant";
/// What a `key` or a `token` belongs to when it is no credential.
const STRUCTURES: &str = "cache primary foreign sort partition index lookup object row idempotency
    page next continuation cursor sync translation meta context metadata";

/// Says where the secret comes from, or leaves a gap for it.
static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \$\{[^}]*\} | \$?\{\{ | [\#%]\{\w | \{[\w.\[\]!:]*\} | <% | <\? | \\\(\w
           | ^\$\( | ^\$[A-Za-z_][A-Za-z_.:>-]*\d?$ | ^\$[A-Z_\d]+$ | ^%\w+%$ | %\(\w+\) | (?:^|[\ :=/])%[sdvq]\b
           | ^<.*>$ | ^\[.*\]$ | ^[:@?][a-z_]*\d?$ | ^![A-Za-z]+\  | ^\*[a-z_-]+$ | ^[*xX.\#_-]+$ | \.\.\. | ^@\w+@$
           | ^(?:var|local|data|module|self|this|config|settings|env|process|os)\.[\w.\[\]]+$",
    )
});

/// Paths, addresses, algorithms, versions and the like.
static TECHNICAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?: ~ | \.{1,2} )? /[a-z\d_.{}:*-]*[a-z]{3} [\w./{}:*?=&-]* $ | ^\w[\w+.-]*:// | ^arn:
           | ^[\w./-]+\.(?:pem|key|crt|json|ya?ml|txt|html?|js|ts|py|php|jks|p12|xml|env|com|org|net|io)$
           | ^[\w.+-]+@[a-z\d-]+\.[a-z.]+$ | ^[a-z]+(?:/[a-z_-]+\d?)+$ | ^[~^>=v]*\d+(?:\.[\dx*]+)+[\w.+-]*$
           | ^(?i: sha|md|aes|des|rsa|hmac|hs|rs|es|ps|ed|utf|base|pbkdf|argon|oauth|pkcs|iso|tls|ssl|ipv|secp|x)
             [-_]?\d{1,5} (?:[-_/]?[A-Za-z]{1,7}\d{0,3}){0,2} $
           | ^[a-z]+(?:\.[a-z_]+){2,}\.\w+$ | ^\d{4}_[a-z]+[a-z_\d]*$ | ^(?:float|u?int)\d+$
        | ^\^.*\$$ | ^[\#.][a-z_-]+$",
    )
});

/// `${NAME:-default}`
static DEFAULT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\$\{[\w.-]+:[-=]?([^}?+$]+)\}$"));

/// The part of `bound` to mask.
pub(crate) fn secret_in(text: &str, name: &Name, bound: Bound) -> Option<Range<usize>> {
    let Bound { mut range, is_direct } = bound;
    if text[range.clone()].starts_with("${")
        && let Some(found) = DEFAULT.captures(text[range.clone()].as_bytes())
    {
        let default = found.get(1)?;
        range = range.start + default.start()..range.start + default.end();
    }
    let value = text[range.clone()].trim();
    if value.len() < MIN_PASSWORD_BYTES {
        return None;
    }
    let is_word = !value.contains(char::is_whitespace);
    let is_generated =
        || is_word && value.len() >= MIN_RANDOM_BYTES && is_random(value) && !is_sequence(value);
    let is_likely = match (name.role, is_direct) {
        (Role::Password, true) => !is_sentence(value, name),
        (Role::Key, true) => {
            is_word && value.len() >= MIN_KEY_BYTES && value.parse::<u32>().is_err()
        }
        (Role::Weak, _) if name.words.iter().any(|word| is_among(word, STRUCTURES)) => false,
        (Role::Weak, true) if name.words.len() > 1 && name.is_upper_case(text) => {
            is_generated() || (value.len() >= MIN_RANDOM_BYTES && looks_like_password(value))
        }
        (Role::Call, true) => is_word && value.len() >= MIN_UNNAMED_PASSWORD_BYTES,
        (Role::Weak, true) => is_generated(),
        (Role::Weak, false) if name.words.last()? == "auth" => looks_like_password(value),
        (Role::Weak, false) => is_generated() && looks_like_password(value),
        _ => looks_like_password(value),
    };
    (is_likely && !is_placeholder(value) && !is_label(value, name)).then_some(range)
}

pub(crate) fn is_placeholder(value: &str) -> bool {
    value.contains(PLACEHOLDER) || value.contains('…') || TEMPLATE.is_match(value.as_bytes())
}

/// Letters with digits or symbols, as password rules demand.
fn looks_like_password(value: &str) -> bool {
    let inner = value.trim_start_matches(['$', '@', '*', '&', '#', '!', '%']);
    // A word with a counter after it is more often a name: `password1`.
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_numbered = digits == 1 && value.ends_with(['0', '1']);
    let is_code = value.contains(['(', '[', '{', '<', '\\', '|']) || value.contains("::");
    value.len() >= MIN_UNNAMED_PASSWORD_BYTES
        && value.bytes().all(|byte| byte.is_ascii_graphic())
        && value.bytes().filter(u8::is_ascii_alphabetic).count() >= 3
        && ((digits > 0 && !is_numbered) || inner.contains(['!', '@', '#', '$', '^', '&']))
        && (!is_code || is_random(value))
}

/// It would be a strange name, number or format, so a hint nearby is enough.
pub(crate) fn is_unmistakable_password(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let has_symbol = value.trim_start_matches(['$', '@', '#', '!']).contains(['!', '@', '#', '$']);
    looks_like_password(value)
        && value.len() <= MAX_PASSWORD_BYTES
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_digit)
        && (has(u8::is_ascii_uppercase) || has_symbol)
        && (has_symbol || !value.contains(['.', '/', '=', ',', '_', '%']))
        && !is_placeholder(value)
        && !TECHNICAL.is_match(value.as_bytes())
}

/// A prompt or a message, as against a passphrase.
fn is_sentence(value: &str, name: &Name) -> bool {
    let is_translated = !value.is_ascii() && !value.contains(|c: char| c.is_ascii_digit());
    let is_prose = value.starts_with(char::is_uppercase)
        || value.ends_with(['.', ':', '?'])
        || value.contains(['(', '=', ','])
        || words(value).iter().any(|word| name.words.last() == Some(word));
    is_translated || (value.contains(' ') && is_prose)
}

/// Whether it names the secret, or something else, instead of being it.
fn is_label(value: &str, name: &Name) -> bool {
    let (own, digits) = (words(value), value.bytes().filter(u8::is_ascii_digit).count());
    let is_named = |word: &String| name.words.contains(word);
    let is_identifier = value.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.:/".contains(&b));
    let repeats_name = digits <= 1
        && is_identifier
        && own.iter().any(is_named)
        && (own.iter().all(|word| is_named(word) || is_among(word, LABEL_WORDS))
            || value.contains(['.', ':', '/']));
    let is_variable = digits <= 1
        && value.contains('_')
        && value.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_');
    repeats_name
        || is_variable
        || is_among(&value.to_ascii_lowercase(), KEYWORDS)
        || TECHNICAL.is_match(value.as_bytes())
}
