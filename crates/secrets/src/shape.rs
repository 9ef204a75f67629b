//! Finds the secrets that show by their own shape, whatever they are called.

use std::ops::Range;
use std::sync::LazyLock;

use leakguard::{Kind, Redactor};
use regex::bytes::Regex;

use crate::entropy::{is_mixed, is_random, is_sequence};
use crate::name::words;
use crate::value::is_placeholder;
use crate::{is_among, line_before, pattern};

const MIN_TOKEN_BYTES: usize = 16;
/// For a string that nothing but its entropy speaks for.
const UNNAMED_BYTES: std::ops::RangeInclusive<usize> = 32..=128;
const MAX_KEY_BYTES: usize = 16 << 10;
/// A random string after one of these words is no secret.
const PUBLIC: &str =
    "hash sha md digest checksum integrity etag id ids uuid guid nonce boundary public
    pub address addr commit rev revision fingerprint expected encoded base alphabet chars cid";

static VENDORS: LazyLock<Redactor> = LazyLock::new(|| {
    Redactor::only(&[
        Kind::Jwt,
        Kind::AwsAccessKey,
        Kind::GitHubToken,
        Kind::SlackToken,
        Kind::StripeKey,
        Kind::GoogleApiKey,
        Kind::OpenAiKey,
        Kind::TelegramToken,
        Kind::DiscordToken,
    ])
});

/// The prefixes of tokens that `leakguard` does not know. The last is a private key in base 64.
static PREFIXED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?: gl(?:pat|dt|rt|ptt|cbt)- | hf_ | npm_ | pypi-AgE | whsec_ | shp(?:at|ca|pa|ss)_
           | do[opr]_v1_ | dckr_pat_ | hv[sb]\. | SG\. | xapp- | GOCSPX- | ya29\. | AGE-SECRET-KEY-
           | sq0(?:atp|csp)- | lin_api_ | gsk_ | xai- | pplx- | r8_ | sbp_ | ATATT | PMAK- | tskey-
           ) [\w.=-]{16,}
           | ^LS0tLS1CRUdJTiB(?:SU0EgUFJ|QUklWQVRF|FQyBQUklW|PUEVOU1NI)[\w+/=]*",
    )
});

/// Most vendors' tokens are a short prefix and then a random body.
static ANY_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[A-Za-z][A-Za-z\d]{1,11}(?:[_-][a-z\d]{1,8}){0,2}[_-]([\w-]{24,})$")
});

/// Secrets that their surroundings give away. Each alternative captures the part to mask.
static FRAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ://[^\s:/@"']*: ([^\s/"'<>]+) @[\w\[$\{]
           | ://([A-Za-z\d]{24,}) @\w
           | :([^\s:/"']+) @(?:tcp|unix)\(
           | :thin:\w+/([^\s@"']+) @
           | (?:Bearer|Token|Basic|bearer)\ ([\w.~+/-]*(?:\d[\w.~+/-]{7,}|[\w+/]{7}=)=*|[\w.~+/-]{24,})
           | (?: hooks\.slack\.com/\w+ | discord(?:app)?\.com/api/webhooks ) /([\w/-]{20,})
           | (?: IDENTIFIED | (?i:user)\ \S+\ identified | @\S+\ identified ) \ (?:\w+\ \w+\ )? (?:BY|by) \ \\?["'] ([^\s"'\\;]+)
           | curl\ [^\n|;]*? (?:-u|--user) \ ?["']? [\w.@-]+: ([^\s"']+)
           | (?:mysql|mysqldump|mysqladmin|mariadb)\ (?:[^\n|;]*?\ )? -p["']? ([^\s"']{4,})
           | (?: (?:sshpass|docker\ login) (?:\ [^\n|;]*?)? \ -p | redis-cli (?:\ [^\n|;]*?)? \ -a )
             \ ?["']? ([^\s"']{4,})"#,
    )
});

static KEY_HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"PRIVATE KEY(?: BLOCK)?-----"));
/// The escape keeps the `n` of a `\n` out of the next line's match.
static BASE64: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\.|[A-Za-z\d+/=]{4,}"));

pub(crate) fn find(text: &str) -> Vec<Range<usize>> {
    let framed = FRAMED.captures_iter(text.as_bytes()).filter_map(|found| {
        let range = found.iter().skip(1).flatten().next()?.range();
        let value = text.get(range.clone())?;
        let is_example =
            is_among(&value.to_lowercase(), "password passwd pass pwd pw x-oauth-basic");
        let is_word = value.len() >= 24 && !value.contains(char::is_numeric) && !is_random(value);
        (!is_placeholder(value) && !is_example && !is_word).then_some(range)
    });
    framed.chain(private_keys(text)).chain(tokens(text)).collect()
}

/// Each line of a key's body, which leaves the quotes and escapes around it as they are.
fn private_keys(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for header in KEY_HEADER.find_iter(text.as_bytes()) {
        if !line_before(text, header.start(), 24).contains("BEGIN") {
            continue;
        }
        let rest = &text[header.end()..text.floor_char_boundary(header.end() + MAX_KEY_BYTES)];
        let body = rest.split("-----").next().unwrap_or(rest);
        let is_closed = rest[body.len()..].starts_with("-----END");
        let runs = BASE64.find_iter(body.as_bytes()).filter(|run| run.len() > 2);
        let runs = Vec::from_iter(runs.map(|run| run.range()));
        let is_data = |run: &Range<usize>| run.len() >= 8 && is_random(&body[run.clone()]);
        // Only the last line of a key is short. Code that looks for the header has no such lines.
        let count = match runs.iter().rposition(is_data) {
            _ if is_closed && !body.contains(['(', ';']) => runs.len(),
            Some(last) if is_closed => last + 2,
            _ => runs.iter().take_while(|run| is_data(run)).count(),
        };
        let runs = runs.into_iter().take(count);
        found.extend(runs.map(|run| header.end() + run.start..header.end() + run.end));
    }
    found
}

fn tokens(text: &str) -> Vec<Range<usize>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let is_joined = |byte: &u8| is_plain(byte) || b".+/:".contains(byte);
    let (bytes, mut found, mut from) = (text.as_bytes(), Vec::new(), 0);
    // Each window is read from its end, so most of the text is never looked at.
    while let Some(window) = bytes.get(from..from + MIN_TOKEN_BYTES) {
        if let Some(gap) = window.iter().rposition(|byte| !is_plain(byte)) {
            from += gap + 1;
            continue;
        }
        let start = from - bytes[..from].iter().rev().take_while(|byte| is_joined(byte)).count();
        let end = from + bytes[from..].iter().take_while(|byte| is_joined(byte)).count();
        from = end + bytes[end..].iter().take_while(|byte| **byte == b'=').count();
        let run = &text[start..from];
        if run.len() <= MAX_KEY_BYTES && (run.contains(char::is_numeric) || is_random(run)) {
            found.extend(tokens_in(text, start..from));
        }
    }
    found
}

fn tokens_in(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let (run, start) = (&text[range.clone()], range.start);
    let known = VENDORS.find(run).into_iter().map(|token| start + token.start..start + token.end);
    let (mut found, mut at) = (Vec::from_iter(known), start);
    for part in run.split([':', '/']) {
        let token = PREFIXED.find(&text.as_bytes()[at..range.end]).filter(|token| {
            let token = &text[at..at + token.end()];
            is_mixed(token) || is_random(token) || is_sequence(token)
        });
        found.extend(token.map(|token| at..at + token.end()));
        at += part.len() + 1;
    }
    found.extend((found.is_empty() && is_unnamed_secret(text, range.clone())).then_some(range));
    found
}

/// A whole value that can only have been generated, and that nothing marks as public.
fn is_unnamed_secret(text: &str, range: Range<usize>) -> bool {
    let (run, before) = (&text[range.clone()], line_before(text, range.start, 60));
    if !is_mixed(run) {
        return false;
    }
    let unquoted = before.trim_end_matches(['"', '\'', '`']).trim_end();
    let is_value = unquoted.ends_with(['=', ':']) && !text[range.end..].starts_with(['(', '\\']);
    let body = match ANY_PREFIX.captures(run.as_bytes()).and_then(|found| found.get(1)) {
        Some(body) => &run[body.start()..],
        None if is_value && UNNAMED_BYTES.contains(&run.len()) && !run.contains(['.', ':']) => run,
        None => return false,
    };
    let is_public = |word: &String| is_among(word, PUBLIC);
    is_mixed(body)
        && is_random(body)
        && !is_sequence(body)
        && body.matches(['_', '-']).count() * 8 < body.len()
        && !run.starts_with("0x")
        && !words(before).iter().chain(&words(&run[..run.len() - body.len()])).any(is_public)
}
