//! Finds the names that suggest a secret, and says how strongly.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{Syntax, is_among, pattern};

const MAX_NAME_BYTES: usize = 100;

const PASSWORDS: &str = "password passwd passphrase passcode pwd pw psk secret credential creds
    masterauth rootpw bindpw";
/// They make a password of the `pass` or `pwd` that is joined to them.
const PASS_OWNERS: &str =
    "require user db ssh store key smtp mail ftp sql mysql admin root wifi ldap api auth";
/// Names that are written as one word end in these: `PGPASSWORD`, `clientsecret`.
const PASSWORD_ENDINGS: [&str; 4] = ["password", "passwd", "passphrase", "secret"];
const KEY_ENDINGS: [&str; 7] =
    ["apikey", "secretkey", "accesskey", "privatekey", "privkey", "authtoken", "accesstoken"];
/// A `key` or a `token` is a credential only after one of these. Maps and lexers have them too.
const KEY_OWNERS: &str =
    "api secret private priv access signing sign encryption encrypt master auth
    license licence client app account subscription hmac aes jwt ssh deploy shared consumer service
    refresh bot bearer oauth admin personal crypto cipher webhook";
/// A `pass` is no password after one of these.
const OTHER_PASSES: &str = "first second third last next final single multi two one render shadow
    pre post compiler by proxy fastcgi uwsgi grpc will should must did does all no low high band test tests";
const WEAK: &str = "key token salt pepper auth authorization cookie signature sig seed dsn pat
    hmac otp totp license session sessionid fernet keystore";
/// Functions that take a password among other arguments.
const CALLS: &str =
    "login signin authenticate connect connection sign verify encrypt decrypt begin";
/// They can follow a secret's name, which then still names it.
const SUFFIXES: &str = "prod production dev development live staging stage test local value val str
    string text plain plaintext raw data base b hex bytes default fallback new old confirm";
/// A name that ends in one of these is about a secret, and does not hold it.
const DESCRIPTORS: &str = "field url uri label name path file filename dir id ids type kind length
    len size error message msg header prefix suffix regex pattern hint policy env var param class
    endpoint route template title placeholder algorithm alg format version ref arn store provider
    method mode scope expiry ttl timeout count fingerprint selector icon description hasher encoder";
/// With one of these first, a name is an action or a state: `resetPassword`.
const VERBS: &str =
    "forgot forget reset change show hide invalid wrong incorrect has is enter check
    validate verify make update require requires use allow ask edit missing no empty hash toggle";
const GETTERS: &str = "get read load fetch find has is delete remove lookup parse describe";

static TRIGGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)pass|pw|psk|secr|cred|key|toke|salt|pepp|auth|cook|sig|seed|dsn|_pat|hmac|otp\
         |licen|sessi|login|connec|verif|crypt|begin|fernet",
    )
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// People choose it, so it can look like anything.
    Password,
    /// An API key or the like.
    Key,
    /// It holds a secret only if the value looks generated.
    Weak,
    /// It holds a secret only if the value looks like a password.
    Action,
    /// A function with a password somewhere after its first argument.
    Call,
}

pub(crate) struct Name {
    pub range: Range<usize>,
    /// In lower case, without digits.
    pub words: Vec<String>,
    pub role: Role,
}

pub(crate) fn find(text: &str, syntax: Syntax) -> impl Iterator<Item = Name> {
    let (bytes, mut from) = (text.as_bytes(), 0);
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    std::iter::from_fn(move || {
        loop {
            let at = TRIGGER.find_at(bytes, from)?.start();
            let before = bytes[..at].iter().rev().take(MAX_NAME_BYTES);
            let start = at - before.take_while(|byte| is_part(byte) || **byte == b'.').count();
            let is_dotted = |byte: &u8| *byte == b'.' && syntax == Syntax::Config;
            from = at + bytes[at..].iter().take_while(|b| is_part(b) || is_dotted(b)).count();
            if from - at <= MAX_NAME_BYTES {
                let words = words(&text[start..from]);
                if let Some(role) = role(&words) {
                    return Some(Name { range: start..from, words, role });
                }
            }
        }
    })
}

/// `db`, `api` and `key` for `db.APIKey2`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let (bytes, mut words) = (name.as_bytes(), Vec::<String>::new());
    for (at, byte) in bytes.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphabetic()) {
        let previous = at.checked_sub(1).map_or(b' ', |previous| bytes[previous]);
        let starts_hump = byte.is_ascii_uppercase()
            && (previous.is_ascii_lowercase()
                || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase));
        let letter = char::from(byte.to_ascii_lowercase());
        match words.last_mut().filter(|_| previous.is_ascii_alphabetic() && !starts_hump) {
            Some(word) => word.push(letter),
            None => words.push(letter.into()),
        }
    }
    words
}

fn role(words: &[String]) -> Option<Role> {
    let last = words.iter().rposition(|word| !is_among(word, SUFFIXES))?;
    let is_credential = |at: usize| {
        let is_strong = matches!(role_of_word(words, at), Some(Role::Password | Role::Key));
        (is_strong && words[at] != "pass") || words[at] == "token"
    };
    match role_of_word(words, last) {
        Some(Role::Weak) if words.iter().any(|word| word.starts_with("pub")) => None,
        Some(Role::Password | Role::Key) if is_among(&words[0], VERBS) => Some(Role::Action),
        // `PASSWORD_FOR_ADMIN`, `passwordHash`
        None => ((0..last).any(is_credential) && !is_among(&words[last], DESCRIPTORS))
            .then_some(Role::Action),
        role => role,
    }
}

fn role_of_word(words: &[String], at: usize) -> Option<Role> {
    let word = words[at].as_str();
    let singular = word.strip_suffix('s').filter(|rest| !rest.ends_with('s')).unwrap_or(word);
    let owner = at.checked_sub(1).map_or("", |previous| &words[previous]);
    match singular {
        "pass" => (!is_among(owner, OTHER_PASSES)).then_some(Role::Password),
        "key" | "token" if is_among(owner, KEY_OWNERS) => Some(Role::Key),
        "key" | "token" => Some(Role::Weak),
        "salt" if is_among(owner, "signing encryption secret password") => Some(Role::Password),
        _ if KEY_ENDINGS.iter().any(|end| singular.ends_with(end)) => Some(Role::Key),
        _ if word == "creds" || is_among(singular, PASSWORDS) => Some(Role::Password),
        _ if PASSWORD_ENDINGS.iter().any(|end| singular.ends_with(end)) => Some(Role::Password),
        _ if singular
            .strip_suffix("pass")
            .or(singular.strip_suffix("pwd"))
            .is_some_and(|owner| is_among(owner, PASS_OWNERS)) =>
        {
            Some(Role::Password)
        }
        _ if is_among(singular, WEAK) || word.ends_with("token") => Some(Role::Weak),
        _ => is_among(word, CALLS).then_some(Role::Call),
    }
}

impl Name {
    /// Whether a call of it is given the secret itself: `setPassword("…")`, `.password("…")`.
    pub fn is_setter(&self, text: &str) -> bool {
        let own = words(self.own_part(text));
        own.len() == 1 || is_among(&own[0], "set with using api access secret client")
    }

    /// Whether a call of it is given the name of a secret: `getSecret("db")`.
    pub fn is_getter(&self, text: &str) -> bool {
        is_among(&words(self.own_part(text))[0], GETTERS)
    }

    pub fn is_upper_case(&self, text: &str) -> bool {
        !self.own_part(text).contains(char::is_lowercase)
    }

    /// Without the object that it is a member of.
    fn own_part<'t>(&self, text: &'t str) -> &'t str {
        let mut parts = text[self.range.clone()].rsplit('.');
        parts.find(|part| part.contains(char::is_alphabetic)).unwrap_or_default()
    }
}
