//! Folders that are named from the other side of WSL.

use std::path::{Path, PathBuf};
use std::time::Duration;

use graphflow_error::{Result, bail};
use graphflow_process::Launch;

const TIMEOUT: Duration = Duration::from_secs(5);

/// A client on Windows that starts `wsl graphflow mcp` names its folders as Windows does.
pub fn own_form(path: &Path) -> PathBuf {
    translate(path).unwrap_or_else(|| path.to_owned())
}

fn translate(path: &Path) -> Option<PathBuf> {
    let path = path.to_str().filter(|_| cfg!(target_os = "linux"))?;
    // A URI puts a slash before the drive.
    let path = path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(path);
    (has_drive(path) || distribution(path).is_some()).then_some(())?;
    let words = ["wslpath", "-u", &path.replace('/', "\\")].map(str::to_owned);
    let launch = Launch { words: &words, timeout: TIMEOUT, ..Launch::default() };
    let done = graphflow_process::run(&launch, || false).ok()?;
    done.failure().is_none().then(|| done.stdout.trim_end_matches('\n').into())
}

/// Windows cannot lock WSL's files, and both the index and `memory.db` depend on locks.
pub fn refuse_from_windows(path: &Path) -> Result<()> {
    match distribution(&path.to_string_lossy()).filter(|_| cfg!(windows)) {
        Some((name, inside)) => bail!(
            "{} is in WSL, where Windows cannot lock files; install GraphFlow there, and start it with `wsl -d {name} graphflow --root \"{inside}\"`",
            path.display()
        ),
        None => Ok(()),
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// The distribution that a UNC path leads into, and the path there.
fn distribution(path: &str) -> Option<(String, String)> {
    let path = path.replace('\\', "/");
    let mut parts = path.strip_prefix("//?/UNC/").or(path.strip_prefix("//"))?.splitn(3, '/');
    parts.next().filter(|host| ["wsl$", "wsl.localhost"].contains(&&*host.to_lowercase()))?;
    Some((parts.next()?.to_owned(), format!("/{}", parts.next().unwrap_or_default())))
}
