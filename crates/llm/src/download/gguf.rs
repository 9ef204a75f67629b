//! Language models for llama.cpp, each in one file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::file::{self, Fetched, Wanted};
use super::{Download, Progress, hub};
use crate::http;

pub const DEFAULT_MODEL: &str = "minicpm5-1b";
const SHORT_NAMES: [(&str, &str); 2] = [
    (DEFAULT_MODEL, "openbmb/MiniCPM5-1B-GGUF/MiniCPM5-1B-Q4_K_M.gguf"),
    ("minicpm4.1-8b", "openbmb/MiniCPM4.1-8B-GGUF/MiniCPM4.1-8B-Q4_K_M.gguf"),
];

#[derive(Clone, PartialEq, Eq)]
pub struct Gguf {
    /// A short name, the hub's `owner/model/file.gguf`, or any plain name if there is a `url`.
    pub name: String,
    pub url: Option<String>,
    /// Otherwise the hub's.
    pub sha256: Option<String>,
}

impl Gguf {
    pub fn path_in(&self, models: &Path) -> Result<PathBuf> {
        let name = &self.name;
        let is_sound = hub::is_plain(name) || self.on_hub().is_some();
        ensure!(is_sound, "{}", self.unknown());
        Ok(models.join(if name.ends_with(".gguf") { name.clone() } else { format!("{name}.gguf") }))
    }

    /// The hub's model, and the file in it.
    fn on_hub(&self) -> Option<(&str, &str)> {
        let known = SHORT_NAMES.iter().find(|(short, _)| *short == self.name);
        let name = known.map_or(self.name.as_str(), |(_, long)| long);
        let (end, _) = name.match_indices('/').nth(1)?;
        (name.ends_with(".gguf") && name.split('/').all(hub::is_plain))
            .then(|| (&name[..end], &name[end + 1..]))
    }

    fn unknown(&self) -> String {
        format!(
            "`{}` is no model's name; write {}, `owner/model/file.gguf`, or `owner/model` for embeddings",
            graphflow_text::shorten(&self.name, 80).escape_debug(),
            SHORT_NAMES.map(|(short, _)| short).join(", ")
        )
    }

    /// A file at `target` is kept, unless it fails a given checksum or `force` is set.
    pub fn download(&self, target: &Path, force: bool, progress: Progress) -> Result<Download> {
        let given = self.sha256.as_deref();
        ensure!(
            given.is_none_or(|sum| sum.len() == 64 && sum.bytes().all(|c| c.is_ascii_hexdigit())),
            "a SHA-256 checksum is 64 hexadecimal digits"
        );
        let skipped = !force
            && target.is_file()
            && given.map_or(Ok(true), |sha256| file::has_checksum(target, sha256))?;
        let (mut sha256, mut resumed) = (self.sha256.clone(), false);
        if !skipped {
            let url = match (&self.url, self.on_hub()) {
                (Some(url), _) => http::parse_url(url).context("cannot use the model's URL")?,
                (None, Some((model, file))) => {
                    sha256 = sha256.or_else(|| hub::checksum(model, file));
                    hub::file_url(model, file)?
                }
                (None, None) => bail!(self.unknown()),
            };
            let wanted = Wanted { url: &url, sha256: sha256.as_deref(), magic: b"GGUF", target };
            let failed = || format!("cannot download {}", self.name);
            match file::fetch(&wanted, progress).with_context(failed)? {
                Fetched::Missing => bail!("{}: the server has no such file", failed()),
                fetched => resumed = matches!(fetched, Fetched::Resumed),
            }
        }
        Ok(Download {
            model: self.name.clone(),
            target_path: target.to_owned(),
            bytes: target.metadata()?.len(),
            skipped,
            verified: sha256.is_some(),
            resumed,
        })
    }
}
