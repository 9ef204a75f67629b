//! Why a file is left out. Code is never left out for its folder's name.

use graphflow_graph::{COMPILE_COMMANDS, Language, RelPath};
use graphflow_text::{is_among, lines};
use serde::{Deserialize, Serialize};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Reason {
    #[strum(serialize = "ignored by git")]
    Ignored,
    #[strum(serialize = "excluded by config")]
    Excluded,
    #[strum(serialize = "installed packages or caches")]
    Dependencies,
    #[strum(serialize = "another repository or worktree")]
    OtherRepository,
    #[strum(serialize = "symbolic link")]
    Link,
    #[strum(serialize = "not a regular file")]
    Special,
    #[strum(serialize = "name is not UTF-8 or holds a control character")]
    BadName,
    Unreadable,
    #[strum(serialize = "may hold secrets")]
    Secret,
    #[strum(serialize = "too large")]
    TooLarge,
    Binary,
    #[strum(serialize = "lock file")]
    LockFile,
    Translation,
    #[strum(serialize = "generated data")]
    Generated,
    #[strum(serialize = "minified or bundled")]
    Minified,
}

/// Past this size, a file with one of [`DATA_EXTENSIONS`] was not written by hand.
const MAX_DATA_BYTES: usize = 256 << 10;
const DATA_EXTENSIONS: &str = "json jsonl ndjson geojson xml yaml yml dat html";
/// Written text rarely has a line this long.
const LONG_LINE_BYTES: usize = 1_000;

fn extension(name: &str) -> String {
    RelPath::new(name).extension().to_ascii_lowercase()
}

/// No setting brings these in, since a repository's own config is not trusted.
pub(crate) fn is_secret(name: &str) -> bool {
    let extension = extension(name);
    let parts = || name.split(['.', '-', '_']);
    let is_env = [".env.", ".env-", ".env_", ".envrc", ".flaskenv", ".dev.vars"]
        .iter()
        .any(|start| name.starts_with(start))
        || matches!(extension.as_str(), "env" | "envrc");
    let is_example = parts().any(|part| is_among(part, "example sample template dist"));
    let is_code = !matches!(
        Language::of(name),
        Language::Text | Language::Sql | Language::Terraform | Language::Jupyter
    );
    (is_env && !is_code && !is_example)
        || is_among(&extension, "pem key p12 pfx p8 ppk jks keystore kdbx tfstate tfvars")
        || is_among(
            name,
            "id_rsa id_dsa id_ecdsa id_ed25519 .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .vault-token .vault_pass",
        )
        || (!is_code
            && is_among(name.split('.').next().unwrap_or(name), "credentials secrets")
            && !is_among(&extension, "rst txt html"))
}

pub(crate) fn by_name(path: &str) -> Option<Reason> {
    let name = RelPath::new(path).name();
    let extension = extension(name);
    let is_lock = is_among(&extension, "lock lockb")
        || is_among(
            name,
            "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json",
        );
    let is_catalogue = is_among(&extension, "json yml yaml properties")
        && path
            .split('/')
            .rev()
            .skip(1)
            .any(|folder| is_among(folder, "locale locales i18n l10n translations"));
    let is_binary = is_among(
        &extension,
        "png jpg jpeg gif webp ico bmp tif tiff avif psd pdf zip gz tgz bz2 xz zst 7z tar jar war whl class pyc pyo
         so dll dylib exe o a lib rlib wasm woff woff2 ttf otf eot mp3 mp4 wav ogg webm mov sqlite sqlite3 db npy npz
         pkl parquet onnx safetensors gguf db-wal db-shm db-journal db-seal sqlite-wal sqlite-shm sqlite-seal",
    );
    match () {
        () if is_lock => Some(Reason::LockFile),
        () if is_catalogue || is_among(&extension, "po pot mo xlf xliff arb qm") => {
            Some(Reason::Translation)
        }
        () if is_binary => Some(Reason::Binary),
        () if [".min.js", ".min.mjs", ".min.css", ".bundle.js"]
            .iter()
            .any(|end| name.ends_with(end)) =>
        {
            Some(Reason::Minified)
        }
        // Indexed, a lesson would be quoted as source, for any code that shares its words.
        () if name.ends_with("lessons.jsonl") => Some(Reason::Generated),
        () if is_among(&extension, "map svg eps snap csv tsv log tsbuildinfo graphflow-tmp") => {
            Some(Reason::Generated)
        }
        () => None,
    }
}

/// What no setting can make indexable.
pub(crate) fn by_nature(path: &str, text: &str) -> Option<Reason> {
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    // Source can have a NUL in a literal.
    let allowed_nuls = if graphflow_graph::is_code(path) { 2 + text.len() / 1_000 } else { 0 };
    if memchr::memchr_iter(0, text.as_bytes()).nth(allowed_nuls).is_some() {
        Some(Reason::Binary)
    } else {
        (first_line.starts_with("-----BEGIN") && first_line.contains("PRIVATE KEY"))
            .then_some(Reason::Secret)
    }
}

pub(crate) fn by_content(path: &str, text: &str) -> Option<Reason> {
    let extension = extension(path);
    // Most of a notebook can be its outputs, which are not indexed.
    if extension == "ipynb" || path.ends_with(COMPILE_COMMANDS) {
        return None;
    } else if extension == "ts" && text.starts_with("<") && text.contains("<!DOCTYPE TS>") {
        // Qt's, which share TypeScript's extension.
        return Some(Reason::Translation);
    }
    let is_prose = is_among(&extension, "md mdx markdown rst txt adoc");
    // In code, a long line without brackets is only a long string.
    let is_packed = |line: &&str| {
        line.len() > LONG_LINE_BYTES
            && (!graphflow_graph::is_code(path)
                || 100 * line.matches(['(', '{', '[']).count() > line.len())
    };
    let in_long_lines: usize = lines(text).filter(is_packed).map(str::len).sum();
    let last_line = text.trim_end().rsplit('\n').next().unwrap_or_default();
    let is_compiled = ["//# sourceMappingURL=", "/*# sourceMappingURL="]
        .iter()
        .any(|mark| last_line.starts_with(mark));
    if is_compiled
        || (!is_prose && in_long_lines > 4 * LONG_LINE_BYTES && 2 * in_long_lines > text.len())
    {
        Some(Reason::Minified)
    } else {
        (text.len() > MAX_DATA_BYTES && is_among(&extension, DATA_EXTENSIONS))
            .then_some(Reason::Generated)
    }
}
