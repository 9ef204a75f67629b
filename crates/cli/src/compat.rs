//! Reads a command line as GraphFlow 1.0 did.

use std::ffi::OsString;

use clap::Parser;

use crate::args::{Args, Command, runs};

/// A query or a task may be several words without quotes.
pub fn parse(mut words: Vec<OsString>) -> Result<Args, clap::Error> {
    let is_plain = |word: &OsString| !word.as_encoded_bytes().starts_with(b"-");
    let takes_text = |words: &[OsString]| {
        Args::try_parse_from(words).is_ok_and(|args| match args.command {
            Command::Plan(runs::Plan { task, .. }) | Command::Run(runs::Run { task, .. }) => {
                task.task.is_some()
            }
            command => matches!(command, Command::Context(_)),
        })
    };
    if let Some(end) = (2..words.len()).find(|&end| takes_text(&words[..end])) {
        let count = words[end..].iter().take_while(|word| is_plain(word)).count();
        words[end - 1] = words[end - 1..end + count].join(" ".as_ref());
        words.drain(end..end + count);
    }
    Args::try_parse_from(words)
}
