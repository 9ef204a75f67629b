//! The commands that are about what is learned.

use std::path::PathBuf;

use clap::Subcommand;

#[derive(Debug, Subcommand)]
pub enum Lessons {
    /// List them, newest first, each with its code and whether that has changed
    List {
        /// Only those about this name, file or folder
        #[arg(long, value_name = "TARGET")]
        about: Option<String>,
        /// [default: 50; all with --json]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Keep one. It comes back in each pack and plan that touches its code
    Add {
        /// `-` reads stdin
        text: String,
        /// A name, a path or `path#name`; `.` for the whole project [default: the code that the text names]
        #[arg(long, value_name = "TARGET")]
        about: Vec<String>,
    },
    /// Change one, or with no change confirm that it holds for its code as that is now
    Edit {
        id: String,
        /// `-` reads stdin
        text: Option<String>,
        /// What it is about instead
        #[arg(long, value_name = "TARGET")]
        about: Vec<String>,
    },
    /// Delete some
    Delete {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Exchange them with the team's store now, and send it the graph
    Sync,
    /// Add them to a file that a team commits
    Export {
        /// [default: graphflow.lessons.jsonl in the root]
        file: Option<PathBuf>,
    },
    /// Take the new, changed and deleted ones from such a file
    Import {
        /// [default: graphflow.lessons.jsonl in the root]
        file: Option<PathBuf>,
    },
}

#[derive(Debug, Subcommand)]
pub enum Learn {
    /// Merge lessons, form skills, tune the ranking if a replay allows, and export the episodes
    Nightly {
        /// Tune the ranking after an undo too, and whatever the cadence
        #[arg(long)]
        retrain: bool,
    },
    /// Go back to the ranking before the last learned change
    Undo,
    /// List what past runs did, newest first
    Episodes {
        #[arg(long, default_value_t = 20, value_name = "N")]
        limit: u32,
    },
}

#[derive(Debug, Subcommand)]
pub enum Skill {
    /// List the skills, best first, with their evidence
    Insights {
        #[arg(long, default_value_t = 12, value_name = "N")]
        limit: usize,
    },
}
