//! GraphFlow 1.0's name for its server. It starts the `graphflow` beside it.

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let name = format!("graphflow{}", std::env::consts::EXE_SUFFIX);
    let own = std::env::current_exe().and_then(std::fs::canonicalize).unwrap_or_default();
    let mut command = Command::new(own.with_file_name(name));
    if !std::env::args_os().any(|word| ["-v", "-V", "--version"].iter().any(|flag| word == *flag)) {
        command.args(["mcp", "--compat", "--all-tools"]);
    }
    command.args(std::env::args_os().skip(1));
    hand_over(&mut command).unwrap_or_else(|error| {
        eprintln!(
            "error: cannot start {}: {error}; keep both programs in one folder",
            command.get_program().display()
        );
        ExitCode::FAILURE
    })
}

#[cfg(unix)]
fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

/// The server ends when the client closes its stdin, whatever becomes of this process.
#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    Ok(if command.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
