//! Fetches one file. It appears whole and checked or not at all, and a broken download goes on.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::StatusCode;
use reqwest::blocking::Response;
use reqwest::header::{CONTENT_RANGE, ETAG, IF_RANGE, RANGE};
use sha2::{Digest, Sha256};
use url::Url;

use super::Progress;
use crate::http;

const MAX_FILE_BYTES: u64 = 64 << 30;
const CHUNK_BYTES: u64 = 1 << 20;
const GO_ON: &str = "run the command again to go on from there";

pub(super) struct Wanted<'w> {
    pub url: &'w Url,
    pub sha256: Option<&'w str>,
    /// With no checksum, what the file must start with.
    pub magic: &'w [u8],
    pub target: &'w Path,
}

pub(super) enum Fetched {
    Missing,
    Whole,
    Resumed,
}

pub(super) fn has_checksum(path: &Path, sha256: &str) -> Result<bool> {
    let mut hasher = Sha256::new();
    std::io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()).eq_ignore_ascii_case(sha256))
}

pub(super) fn fetch(wanted: &Wanted, progress: Progress) -> Result<Fetched> {
    let (partial, source) =
        (wanted.target.with_added_extension("part"), wanted.target.with_added_extension("source"));
    let open = |path: &Path| {
        std::fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| {
                File::options().create(true).read(true).write(true).truncate(false).open(path)
            })
            .with_context(|| format!("cannot write {}", path.display()))
    };
    let (mut note, mut file) = (open(&source)?, open(&partial)?);
    ensure!(note.try_lock().is_ok(), "another process is downloading it; wait for that");
    let mut fetched = receive(wanted, &mut file, &mut note, progress);
    let mut flaw = fetched.as_ref().map_or(Ok(None), |_| flaw_of(wanted, &partial))?;
    if flaw.is_some() && matches!(fetched, Ok(Fetched::Resumed)) {
        file.set_len(0)?;
        fetched = receive(wanted, &mut file, &mut note, progress);
        flaw = fetched.as_ref().map_or(Ok(None), |_| flaw_of(wanted, &partial))?;
    }
    match (&fetched, flaw) {
        (Err(_), _) if file.metadata()?.len() > 0 => return fetched,
        (Ok(Fetched::Whole | Fetched::Resumed), None) => {
            file.sync_all()?;
            std::fs::rename(&partial, wanted.target)?;
        }
        (Ok(Fetched::Whole | Fetched::Resumed), Some(flaw)) => fetched = Err(anyhow!(flaw)),
        _ => {}
    }
    _ = std::fs::remove_file(partial);
    _ = std::fs::remove_file(source);
    fetched
}

fn flaw_of(wanted: &Wanted, path: &Path) -> Result<Option<&'static str>> {
    Ok(match wanted.sha256 {
        Some(sha256) => (!has_checksum(path, sha256)?).then_some(
            "its SHA-256 checksum is not the expected one, so the download was discarded",
        ),
        None => {
            let mut start = Vec::new();
            File::open(path)?.take(wanted.magic.len() as u64).read_to_end(&mut start)?;
            (start != wanted.magic)
                .then_some("what came is no model, so the download was discarded")
        }
    })
}

/// `note` says where the bytes in `file` came from: a digest of the address, and the server's tag.
fn receive(
    wanted: &Wanted,
    file: &mut File,
    note: &mut File,
    progress: Progress,
) -> Result<Fetched> {
    let origin = format!("{:x} ", Sha256::digest(wanted.url.as_str()));
    note.rewind()?;
    let noted = std::io::read_to_string(&*note).unwrap_or_default();
    let tag = noted.strip_prefix(&origin);
    let had = if tag.is_some() { file.metadata()?.len() } else { 0 };
    let mut response = request(wanted.url, had, tag.filter(|_| wanted.sha256.is_none()))?;
    let range = response.headers().get(CONTENT_RANGE).and_then(|range| range.to_str().ok());
    let goes_on = range.is_some_and(|range| range.starts_with(&format!("bytes {had}-")));
    let mut done = match response.status() {
        StatusCode::PARTIAL_CONTENT if goes_on => had,
        StatusCode::RANGE_NOT_SATISFIABLE if range == Some(&format!("bytes */{had}")) => {
            return Ok(Fetched::Resumed);
        }
        StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE if had > 0 => {
            file.set_len(0)?;
            return receive(wanted, file, note, progress);
        }
        StatusCode::OK => 0,
        StatusCode::NOT_FOUND => return Ok(Fetched::Missing),
        status => bail!("the server answered {status}; check the name or the address"),
    };
    let fetched = if done > 0 { Fetched::Resumed } else { Fetched::Whole };
    let tag = response.headers().get(ETAG).and_then(|tag| tag.to_str().ok()).unwrap_or_default();
    file.set_len(done).and_then(|()| file.seek(SeekFrom::Start(done)))?;
    note.set_len(0).and_then(|()| note.rewind()).and_then(|()| write!(note, "{origin}{tag}"))?;
    let total = response.content_length().map_or(0, |rest| done.saturating_add(rest));
    loop {
        ensure!(total.max(done) <= MAX_FILE_BYTES, "it is over 64 GiB");
        ensure!(progress(done, total), "it was cancelled; {GO_ON}");
        match std::io::copy(&mut response.by_ref().take(CHUNK_BYTES), file) {
            Ok(0) => return Ok(fetched),
            Ok(copied) => done += copied,
            Err(error) if error.raw_os_error().is_some() => bail!("{error}; {GO_ON}"),
            Err(error) => bail!("it broke off ({}); {GO_ON}", http::root_cause(&error)),
        }
    }
}

fn request(url: &Url, from: u64, tag: Option<&str>) -> Result<Response> {
    let mut request = http::for_downloads(url)?.get(url.clone());
    if from > 0 {
        request = request.header(RANGE, format!("bytes={from}-"));
        if let Some(tag) = tag.filter(|tag| !tag.is_empty()) {
            request = request.header(IF_RANGE, tag);
        }
    }
    request.send().map_err(|error| anyhow!("cannot reach the server: {}", http::root_cause(&error)))
}
