//! The commands that are about models.

use std::num::NonZeroUsize;

use clap::Subcommand;

#[derive(Debug, clap::Args)]
pub struct Enrich {
    /// The most summaries to write [default: as many as budgetPolicy allows]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Only this file or folder
    #[arg(long)]
    pub path: Option<String>,
    /// Also replace the summaries that other models wrote
    #[arg(long)]
    pub redo: bool,
    /// Replace all summaries
    #[arg(long, conflicts_with = "redo")]
    pub force: bool,
    /// How many requests are under way at once [default: 5]
    #[arg(long, value_name = "N")]
    pub batch_size: Option<NonZeroUsize>,
}

#[derive(Debug, Subcommand)]
pub enum Model {
    /// Download a model into ~/.graphflow/models. A broken download goes on where it stopped
    Download {
        /// minicpm5-1b (the default), minicpm4.1-8b, or Hugging Face's `owner/model/file.gguf`; for embeddings, `owner/model`
        name: Option<String>,
        /// Fetch the GGUF from here instead
        #[arg(long)]
        url: Option<String>,
        /// The checksum that it must have [default: Hugging Face's]
        #[arg(long, value_name = "HEX")]
        sha256: Option<String>,
        /// Fetch it though it is there
        #[arg(long)]
        force: bool,
    },
}

#[derive(Debug, Subcommand)]
pub enum Route {
    /// Say which model each use would get and why, and how to mend what is wrong
    Diagnose {
        /// Contact no provider
        #[arg(long)]
        no_probe: bool,
    },
}
