//! The `graphflow` binary: a command line and an MCP server over one service.

mod args;
mod commands;
mod mcp;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

// Parsing is mostly small allocations. The crate's `override` feature also serves tree-sitter's C.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = args::Args::parse();
    terminal::start_logging(args.global.verbose);
    let Err(error) = commands::run(args) else { return ExitCode::SUCCESS };
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    tracing::error!("{error:#}");
    ExitCode::from(if graphflow_service::is_usage_error(&error) { 2 } else { 1 })
}
