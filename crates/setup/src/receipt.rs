//! A user's file, and the receipt that says how to give it back as it was.
//! Receipts outlive a release. Add fields with defaults; rename and remove none.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::Site;
use crate::edit::Undo;

const BOM: char = '\u{feff}';
const MAX_BYTES: u64 = 64 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Receipt {
    /// The file and the folders that were made for it, innermost first.
    pub created: Vec<PathBuf>,
    pub undo: Vec<Undo>,
    /// The command that was written into it.
    pub command: Vec<String>,
}

pub(crate) struct UserFile {
    /// With links followed, so that a link stays one.
    pub path: PathBuf,
    /// Empty if there is no file.
    pub text: String,
    has_bom: bool,
    receipt: PathBuf,
}

impl UserFile {
    /// A file `within` a project may not lead out of it.
    pub fn read(site: &Site, path: &Path, within: Option<&Path>) -> Result<UserFile> {
        let existing =
            path.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(path);
        let real = dunce::canonicalize(existing).context("it is a link to nothing")?;
        let path: PathBuf = real.iter().chain(path.strip_prefix(existing)?).collect();
        let is_inside = |root: &Path| {
            path.strip_prefix(root).is_ok_and(|rest| rest.iter().all(|part| part != ".git"))
        };
        ensure!(within.is_none_or(is_inside), "it is a link that leads out of the project");
        let mut text = String::new();
        if let Ok(metadata) = path.metadata() {
            ensure!(
                metadata.is_file() && metadata.len() <= MAX_BYTES,
                "it is not a file of at most {} MB",
                MAX_BYTES >> 20
            );
            text = String::from_utf8(std::fs::read(&path)?)
                .ok()
                .filter(|text| !text.contains('\0'))
                .context("it is not in UTF-8")?;
        }
        let name = format!(
            "{:016x}.json",
            graphflow_text::content_hash(path.as_os_str().as_encoded_bytes())
        );
        Ok(UserFile {
            has_bom: text.starts_with(BOM),
            text: text.strip_prefix(BOM).unwrap_or(&text).to_owned(),
            receipt: site.home.join(".graphflow/installs").join(name),
            path,
        })
    }

    pub fn receipt(&self) -> Option<Receipt> {
        serde_json::from_slice(&std::fs::read(&self.receipt).ok()?).ok()
    }

    /// Fails if another program has written it since it was read.
    fn check_unchanged(&self) -> Result<()> {
        let now = std::fs::read_to_string(&self.path).unwrap_or_default();
        ensure!(
            now.strip_prefix(BOM).unwrap_or(&now) == self.text,
            "it changed meanwhile; run this again"
        );
        Ok(())
    }

    /// The receipt comes first, so that no change is ever without one.
    pub fn write(&self, text: &str, mut receipt: Receipt) -> Result<()> {
        self.check_unchanged()?;
        let missing = self.path.ancestors().take_while(|part| !part.exists());
        receipt.created.extend(missing.map(Path::to_owned));
        replace(&self.receipt, &serde_json::to_string(&receipt)?)?;
        self.save(text)
    }

    fn save(&self, text: &str) -> Result<()> {
        replace(
            &self.path,
            &String::from_iter(self.has_bom.then_some(BOM).into_iter().chain(text.chars())),
        )
    }

    /// With `None` the file goes, and the folders that were made for it if they are empty.
    pub fn give_back(&self, text: Option<&str>) -> Result<()> {
        self.check_unchanged()?;
        match text {
            Some(text) => self.save(text)?,
            None => std::fs::remove_file(&self.path)?,
        }
        let created = self.receipt().unwrap_or_default().created;
        _ = std::fs::remove_file(&self.receipt);
        let own_folders = self.receipt.ancestors().skip(1).take(2);
        created
            .iter()
            .map(PathBuf::as_path)
            .chain(own_folders)
            .for_each(|folder| _ = std::fs::remove_dir(folder));
        Ok(())
    }
}

/// In one step, and with the permissions that it had.
fn replace(path: &Path, text: &str) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(graphflow_files::write(path, text)?)
}
