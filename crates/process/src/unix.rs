//! Ending a program's children, on Unix.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use graphflow_error::Result;

/// Leads the process group of a program, and kills the group when its own stdin closes. That
/// happens however GraphFlow ends, so no agent edits on beside the one that a resumed run starts.
pub(crate) struct Guard(Child);

pub(crate) fn locate(program: &str, _folder: &Path) -> PathBuf {
    program.into()
}

pub(crate) fn spawn(command: &mut Command) -> Result<(Child, Guard)> {
    let mut guard = Command::new("/bin/sh");
    guard.args(["-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]).process_group(0);
    let guard =
        Guard(guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    Ok((command.process_group(guard.0.id().cast_signed()).spawn()?, guard))
}

impl Drop for Guard {
    fn drop(&mut self) {
        // To close its stdin is not enough on macOS, where another child can have inherited it.
        _ = self.0.stdin.as_mut().map(|stdin| stdin.write_all(b"\n"));
        _ = self.0.wait();
    }
}
