//! What a walk depended on, kept between commands. While every stamp in it holds, the tree is as
//! that walk saw it, and no folder has to be read.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use graphflow_graph::COMPILE_COMMANDS;
use graphflow_text::content_hash;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Listing;
use crate::stamp::Stamp;

use crate::{Job, Reason};

#[derive(Serialize, Deserialize)]
struct Record<'r> {
    key: i64,
    /// Folders and files, by their paths from the root. `None` for what was looked for in vain.
    #[serde(borrow)]
    stamps: Vec<(&'r str, Option<i64>)>,
    inputs: Vec<(PathBuf, Option<i64>)>,
    skips: Vec<(&'r str, Reason)>,
}

/// All else that a walk depends on, and the state of the index that agreed with it.
fn key(job: &Job, generation: i64) -> i64 {
    let mut variables = Vec::from_iter(std::env::vars_os());
    variables.retain(|(name, _)| {
        name.to_str().is_some_and(|name| name.starts_with("GIT_") || name.ends_with("HOME"))
    });
    variables.sort();
    content_hash(format!("{:?}{:?}{variables:?}{generation}", job.options, job.location).as_bytes())
}

fn stamp(root: &Path, path: &str) -> Option<Stamp> {
    Some(Stamp::of(&root.join(path).symlink_metadata().ok()?, false))
}

/// The skips of the recorded walk, if it still holds.
pub(crate) fn recall(job: &Job, generation: i64) -> Option<BTreeMap<String, Reason>> {
    let place = Some(job.location.listing())
        .filter(|place| place.symlink_metadata().is_ok_and(|own| own.is_file()))?;
    let bytes = std::fs::read(place).ok()?;
    let (hash, bytes) = bytes.split_first_chunk()?;
    let record: Record = postcard::from_bytes(bytes).ok()?;
    let holds =
        |&(path, old): &(&str, _)| stamp(&job.options.root, path).map(|now| now.value) == old;
    let is_current = record.key == key(job, generation)
        && *hash == content_hash(bytes).to_le_bytes()
        && record.inputs.iter().all(|(path, old)| Stamp::at(path) == *old)
        && record.stamps.par_iter().all(holds);
    let skips = record.skips.into_iter().map(|(path, reason)| (path.to_owned(), reason));
    is_current.then(|| skips.collect())
}

impl Listing {
    /// For a listing that began at `started`, and that this generation of the index equals.
    pub fn record(&self, job: &Job, generation: i64, started: SystemTime) -> Option<()> {
        let root = &job.options.root;
        // A folder's time says that a name in it came or went. Only Unix is known to keep it so.
        if !cfg!(unix) || !self.notes.warnings.is_empty() {
            return None;
        }
        let mut paths = Vec::from_iter(self.files.keys().cloned());
        for place in self.folders.keys() {
            paths.push(place.strip_prefix(root).ok()?.to_str()?.to_owned());
        }
        paths.extend(self.rule_files.iter().cloned());
        for (path, reason) in self.skips.iter() {
            match reason {
                Reason::TooLarge => paths.push(path.clone()),
                Reason::Ignored if path.ends_with('/') => {
                    paths.push(format!("{path}{COMPILE_COMMANDS}"))
                }
                Reason::Unreadable => return None,
                _ => {}
            }
        }
        paths.sort_unstable();
        // These stamps are taken after the walk, so each must be from before it.
        let stamps = paths.par_iter().map(|path| match stamp(root, path) {
            Some(stamp) => stamp.is_before(started).then_some((&**path, Some(stamp.value))),
            None => Some((&**path, None)),
        });
        let record = Record {
            key: key(job, generation),
            stamps: stamps.collect::<Option<_>>()?,
            inputs: self.notes.inputs.clone(),
            skips: self.skips.iter().map(|(path, reason)| (&**path, *reason)).collect(),
        };
        let bytes = postcard::to_stdvec(&record).ok()?;
        (!self.folders.par_iter().any(|(place, _)| graphflow_files::is_shared(place)))
            .then_some(())?;
        // It is not synced: its hash shows a write that was cut short.
        let place = job.location.listing();
        let mut file =
            tempfile::Builder::new().suffix(".graphflow-tmp").tempfile_in(place.parent()?).ok()?;
        file.write_all(&[&content_hash(&bytes).to_le_bytes(), &bytes[..]].concat()).ok()?;
        file.persist(place).ok().map(drop)
    }
}
