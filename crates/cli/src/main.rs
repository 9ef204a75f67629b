//! The `graphflow` binary: a command line and an MCP server over one service.

mod access;
mod args;
mod commands;
mod compat;
mod mcp;
mod terminal;
mod ui;

use std::process::ExitCode;

use clap::Parser;
use graphflow_error::ErrorKind;

// Parsing is mostly small allocations. The crate's `override` feature also serves tree-sitter's C.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// macOS starts a program with 256, which a few repositories or parallel nodes use up.
const OPEN_FILES: u64 = 8_192;

fn main() -> ExitCode {
    _ = rlimit::increase_nofile_limit(OPEN_FILES);
    let args = match std::env::args_os().any(|word| word == "--compat") {
        false => args::Args::parse(),
        true => match compat::parse(std::env::args_os().collect()) {
            Ok(args) => args,
            Err(error) => {
                _ = error.print();
                return ExitCode::from(u8::from(error.use_stderr()));
            }
        },
    };
    // 1.0 has one exit code for all failures.
    let tells_usage = !args.global.compat;
    terminal::start_logging(args.global.verbose);
    let Err(error) = commands::run(args) else { return ExitCode::SUCCESS };
    if error.kind() == ErrorKind::BrokenPipe {
        return ExitCode::SUCCESS;
    }
    tracing::error!("{error:#}");
    ExitCode::from(if tells_usage && error.kind() == ErrorKind::Usage { 2 } else { 1 })
}
