//! Runs a program with no shell, for a limited time, and leaves none of its children behind.
//! Internal to GraphFlow: no stable API.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use graphflow_error::{Context, Error, ErrorKind, Result};
use graphflow_secrets::{Syntax, mask};
use graphflow_text::decode;

const POLL: Duration = Duration::from_millis(20);
const USUAL_OUTPUT_BYTES: u64 = 1 << 20;
const QUOTED_LINES: usize = 25;
const QUOTED_LINE_CHARS: usize = 200;

pub struct Launch<'l> {
    /// The program and its arguments.
    pub words: &'l [String],
    pub folder: &'l Path,
    pub input: &'l str,
    pub variables: &'l [(&'l str, &'l str)],
    pub inherits_variables: bool,
    pub timeout: Duration,
    /// Only the end of longer output is read.
    pub max_output_bytes: u64,
    /// Whether longer output is a failure instead.
    pub needs_whole_output: bool,
}

impl Default for Launch<'_> {
    fn default() -> Self {
        Launch {
            words: &[],
            folder: Path::new("."),
            input: "",
            variables: &[],
            inherits_variables: true,
            timeout: Duration::MAX,
            max_output_bytes: USUAL_OUTPUT_BYTES,
            needs_whole_output: false,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    Overflowed(u64),
    Stopped,
}

pub struct Finished {
    pub ending: Ending,
    /// With `\n` for each line end, and U+FFFD for what is not UTF-8.
    pub stdout: String,
    stdout_bytes: Vec<u8>,
    stderr: String,
}

/// A program that ends, with its children, when this is dropped.
pub struct Running {
    child: Child,
    /// Files stand in for pipes, which could fill up or be held open.
    stdout: File,
    stderr: File,
    max_output_bytes: u64,
    _guard: system::Guard,
}

/// Fails only if it cannot be started.
pub fn run(launch: &Launch, mut must_stop: impl FnMut() -> bool) -> Result<Finished> {
    let (mut running, started) = (Running::start(launch)?, Instant::now());
    let ending = loop {
        let status = running.exit_status()?;
        match status {
            _ if launch.needs_whole_output
                && running.stdout.metadata()?.len() > launch.max_output_bytes =>
            {
                break Ending::Overflowed(launch.max_output_bytes);
            }
            Some(status) => break Ending::Exited(status),
            None if started.elapsed() > launch.timeout => break Ending::TimedOut(launch.timeout),
            None if must_stop() => break Ending::Stopped,
            // A quick program is not kept waiting for a whole interval.
            None => std::thread::sleep(POLL.min(started.elapsed() / 8)),
        }
    };
    running.finish(ending)
}

impl Running {
    /// The launch's time-out is the caller's to keep.
    pub fn start(launch: &Launch) -> Result<Running> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(launch.input.as_bytes()).and_then(|()| stdin.rewind())?;
        Running::spawn(launch, stdin.into(), None)
    }

    /// For a program to talk to.
    pub fn with_pipes(launch: &Launch) -> Result<(Running, ChildStdin, ChildStdout)> {
        let mut running = Running::spawn(launch, Stdio::piped(), Some(Stdio::piped()))?;
        let (stdin, stdout) = running
            .child
            .stdin
            .take()
            .zip(running.child.stdout.take())
            .context("it has no pipes")?;
        Ok((running, stdin, stdout))
    }

    fn spawn(launch: &Launch, stdin: Stdio, pipe: Option<Stdio>) -> Result<Running> {
        let (program, arguments) = launch.words.split_first().context("the command is empty")?;
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(system::locate(program, launch.folder));
        if !launch.inherits_variables {
            command.env_clear();
        }
        command.args(arguments).current_dir(launch.folder).envs(launch.variables.iter().copied());
        command
            .stdin(stdin)
            .stdout(pipe.unwrap_or(stdout.try_clone()?.into()))
            .stderr(stderr.try_clone()?);
        let (child, _guard) = system::spawn(&mut command).map_err(|cause| {
            Error::new(ErrorKind::CannotStart, cause).context(format!("cannot start `{program}`"))
        })?;
        Ok(Running { child, _guard, stdout, stderr, max_output_bytes: launch.max_output_bytes })
    }

    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    pub fn finish(&mut self, ending: Ending) -> Result<Finished> {
        self.stop();
        let read = |file| end_of(file, self.max_output_bytes);
        let (stdout_bytes, stderr) = (read(&self.stdout)?, decode(&read(&self.stderr)?));
        Ok(Finished { ending, stdout: decode(&stdout_bytes), stdout_bytes, stderr })
    }

    fn stop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

fn end_of(mut file: &File, max_bytes: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(max_bytes)))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether a program that is started in `folder` could run `name`.
pub fn is_program(name: &str, folder: &Path) -> bool {
    which::which_in(name, std::env::var_os("PATH"), folder).is_ok()
}

/// Whether `name` is a batch file, as npm's programs are on Windows. No argument of one can have a
/// line break.
pub fn is_batch_file(name: &str, folder: &Path) -> bool {
    let is_batch =
        |ending: &OsStr| ["cmd", "bat"].iter().any(|own| ending.eq_ignore_ascii_case(own));
    cfg!(windows) && system::locate(name, folder).extension().is_some_and(is_batch)
}

impl Finished {
    pub fn exact_stdout(&self) -> Result<&str> {
        str::from_utf8(&self.stdout_bytes)
            .ok()
            .context("it printed bytes that are not UTF-8; write them to a file instead")
    }

    pub fn first_complaint(&self) -> Option<String> {
        let line = mask(self.stderr.lines().next()?, Syntax::Prose);
        Some(graphflow_text::one_line(&line, QUOTED_LINE_CHARS))
    }

    /// How it ended and the last of what it said, unless it succeeded.
    pub fn failure(&self) -> Option<String> {
        let ending = match self.ending {
            Ending::Exited(status) if status.success() => return None,
            Ending::Exited(status) => status.to_string(),
            Ending::TimedOut(limit) => format!("timed out after {} s", limit.as_secs()),
            Ending::Overflowed(limit) => {
                return Some(format!(
                    "it printed over {limit} bytes; write that to a file instead"
                ));
            }
            Ending::Stopped => "stopped".to_owned(),
        };
        let last_lines = [&self.stdout, &self.stderr].map(|output| {
            let masked = mask(output, Syntax::Prose);
            let lines: Vec<&str> = masked.lines().filter(|line| !line.trim().is_empty()).collect();
            let last = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
            last.iter()
                .map(|line| format!("\n{}", graphflow_text::shorten(line, QUOTED_LINE_CHARS)))
                .collect::<String>()
        });
        Some(ending + &last_lines.concat())
    }
}
