//! The `graphflow` binary: a command line and an MCP server over one service.

mod args;
mod commands;
mod compat;
mod mcp;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

// Parsing is mostly small allocations. The crate's `override` feature also serves tree-sitter's C.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = match args::Args::try_parse() {
        Ok(args) => args,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--compat") => {
            _ = error.print();
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    // 1.0 has one exit code for all failures.
    let tells_usage = !args.global.compat;
    terminal::start_logging(args.global.verbose);
    let Err(error) = commands::run(args) else { return ExitCode::SUCCESS };
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    tracing::error!("{error:#}");
    ExitCode::from(if tells_usage && graphflow_service::is_usage_error(&error) { 2 } else { 1 })
}
