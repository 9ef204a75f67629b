//! Finding a program and ending its children, on Windows.

use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use graphflow_error::{Error, Result};
use win32job::{ExtendedLimitInfo, Job};

/// The system kills a job's processes when its handle closes, however GraphFlow ends.
pub(crate) type Guard = Job;

/// By itself, Windows finds only `.exe` files, and npm's programs are `.cmd` files.
pub(crate) fn locate(program: &str, folder: &Path) -> PathBuf {
    let find = |name| which::which_in(name, std::env::var_os("PATH"), folder).ok();
    // Git for Windows has a shell, but puts only git on PATH.
    let gits_shell = || Some(find("git")?.parent()?.with_file_name("bin").join("sh.exe"));
    find(program)
        .or_else(|| (program == "sh").then(gits_shell)?.filter(|shell| shell.is_file()))
        .unwrap_or_else(|| program.into())
}

pub(crate) fn spawn(command: &mut Command) -> Result<(Child, Guard)> {
    let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())
        .map_err(Error::other)?;
    let child = command.spawn()?;
    // It fails for a program that has ended already.
    _ = job.assign_process(child.as_raw_handle() as isize);
    Ok((child, job))
}
