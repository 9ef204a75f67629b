//! Runs git so that a repository's config can start no program and reach no network.

use std::path::Path;
use std::time::Duration;

use graphflow_error::{Context, Result, bail};
use graphflow_process::{Ending, Launch};

const GUARDED: [&str; 6] = [
    "git",
    "--no-pager",
    "--no-optional-locks",
    "--literal-pathspecs",
    "-c",
    "core.fsmonitor=false",
];
/// A partial clone would otherwise fetch what it lacks.
const VARIABLES: [(&str, &str); 3] =
    [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GRAPHFLOW_NOTHING", "")];
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub struct Git<'g> {
    pub root: &'g Path,
    pub timeout: Duration,
}

impl Git<'_> {
    /// The options to put before a command that reads the work tree, which would run its clean filters.
    pub fn filters_off(&self) -> Result<Vec<String>> {
        let keys = self.run(&["config", "--list", "--name-only", "-z"], "")?;
        let filters = keys.split('\0').filter(|key| key.starts_with("filter."));
        // Unlike `-c`, this takes a name with `=` in it.
        Ok(filters.map(|key| format!("--config-env={key}=GRAPHFLOW_NOTHING")).collect())
    }

    pub fn run(&self, args: &[&str], input: &str) -> Result<String> {
        let words: Vec<String> =
            GUARDED.iter().chain(args).map(|word| (*word).to_owned()).collect();
        let launch = Launch {
            words: &words,
            folder: self.root,
            input,
            variables: &VARIABLES,
            timeout: self.timeout,
            max_output_bytes: MAX_OUTPUT_BYTES,
            needs_whole_output: true,
            ..Launch::default()
        };
        let done =
            graphflow_process::run(&launch, || false).context("cannot run git; install it")?;
        match done.ending {
            Ending::Exited(status) if status.success() => Ok(done.stdout),
            Ending::Exited(_) => bail!(
                "{}",
                done.first_complaint().unwrap_or_else(|| "git found nothing".to_owned())
            ),
            Ending::Overflowed(_) => bail!("git printed over {} MB", MAX_OUTPUT_BYTES >> 20),
            _ => bail!("git took too long"),
        }
    }
}
