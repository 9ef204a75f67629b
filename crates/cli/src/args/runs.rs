//! The commands that plan, and that carry plans out.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use graphflow_plan::{StepId, Style};
use graphflow_planner::PlannerChoice;
use strum::VariantNames;

#[derive(Debug, clap::Args)]
pub struct Task {
    /// What is to change, in English or Chinese, or a bug report; `-` reads stdin
    pub task: Option<String>,
    /// Your own steps, as a JSON list of {id, task, dependsOn, writes, reads}; `-` reads stdin
    #[arg(long, value_name = "FILE")]
    pub steps: Option<PathBuf>,
    /// Have the Smart tier propose steps and ideas. It is sent the task and its code
    #[arg(long, conflicts_with_all = ["steps", "no_model"])]
    pub brainstorm: bool,
    /// Plan from the graph alone, whatever the config says
    #[arg(long)]
    pub no_model: bool,
    #[command(flatten)]
    pub change: super::change::ChangeFlags,
}

impl Task {
    pub fn planner(&self) -> PlannerChoice {
        match (self.brainstorm, self.no_model) {
            (true, _) => PlannerChoice::Model,
            (_, true) => PlannerChoice::Graph,
            _ => PlannerChoice::Usual,
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct Plan {
    #[command(flatten)]
    pub task: Task,
    #[arg(long, default_value = "tree", value_parser = PossibleValuesParser::new(Style::VARIANTS).try_map(|name| name.parse::<Style>()))]
    pub format: Style,
    /// Print the JSON Schema of a step instead
    #[arg(long, conflicts_with_all = ["task", "steps"])]
    pub schema: bool,
    /// Write it to this new .yaml or .json file instead, as a workflow to edit and run
    #[arg(long, value_name = "FILE", conflicts_with_all = ["schema", "format"])]
    pub save: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub task: Task,
    /// Run this workflow, in JSON or YAML, instead of a task
    #[arg(long, value_name = "FILE", conflicts_with_all = ["task", "steps", "brainstorm", "no_model"])]
    pub workflow: Option<PathBuf>,
    /// The first values of its channels, as a JSON object; `-` reads stdin
    #[arg(long, value_name = "JSON", requires = "workflow")]
    pub input: Option<String>,
    /// Run the project's tests before the run and after each whole change
    #[arg(long)]
    pub verify: bool,
    /// Let GraphFlow make the proven edits of mechanical steps itself
    #[arg(long, conflicts_with = "workflow")]
    pub apply: bool,
    /// On Temporal: the git remote through which workers with a clone each exchange their edits
    #[arg(long, value_name = "NAME")]
    pub remote: Option<String>,
    #[command(flatten)]
    pub executor: Executor,
}

#[derive(Debug, clap::Args)]
pub struct Executor {
    /// Carry the steps out with model, claude, codex, cursor, gemini, opencode, aider or any command line
    #[arg(long, value_name = "AGENT")]
    pub executor: Option<String>,
    /// How many steps it does at once [default: 3, or the workflow's maxConcurrency]
    #[arg(long, value_name = "N", requires = "executor")]
    pub jobs: Option<NonZeroU32>,
    /// How long it has for one step
    #[arg(long, default_value = "1800", value_name = "SECONDS", requires = "executor")]
    pub timeout: NonZeroU32,
}

#[derive(Debug, clap::Args)]
pub struct Scope {
    /// A step that comes first
    #[arg(long, value_name = "STEP")]
    pub after: Option<Vec<StepId>>,
    /// A file that it must change
    #[arg(long, value_name = "PATH")]
    pub writes: Vec<String>,
}

#[derive(Debug, Subcommand)]
pub enum Runs {
    /// The runs of this checkout, newest first; with --engine temporal, also those of the task queue
    List,
    /// Delete runs and their logs. Their episodes and lessons stay
    Delete {
        #[arg(required = true)]
        runs: Vec<String>,
    },
    /// Delete the runs that have ended, and give their space back
    Prune {
        /// Only those that ended at least this long ago
        #[arg(long, default_value_t = 30, value_name = "DAYS")]
        older_than: u32,
        /// Keep this many of the newest, whatever their age
        #[arg(long, default_value_t = 0, value_name = "N")]
        keep: usize,
        /// Only list them
        #[arg(long)]
        dry_run: bool,
    },
    /// Each step's state, and what blocks it
    Status { run: String },
    /// Take a ready step, with source quoted at this moment
    Claim {
        run: String,
        #[arg(long, default_value = "agent", value_name = "NAME")]
        agent: String,
        /// How long the claim holds [default: 1800]
        #[arg(long, value_name = "SECONDS")]
        lease_seconds: Option<NonZeroU32>,
    },
    /// Make a claim last longer
    Renew {
        run: String,
        #[arg(long)]
        lease: String,
        /// How long it holds from now [default: 1800]
        #[arg(long, value_name = "SECONDS")]
        lease_seconds: Option<NonZeroU32>,
    },
    /// Say how a step went. A success is checked, and exits with 1 if it is refused
    #[command(group = clap::ArgGroup::new("outcome").required(true))]
    Report {
        run: String,
        step: String,
        #[arg(long)]
        lease: String,
        #[arg(long, group = "outcome")]
        ok: bool,
        #[arg(long, group = "outcome")]
        failed: bool,
        /// What went wrong, for the next try
        #[arg(long, value_name = "TEXT", conflicts_with = "ok", allow_hyphen_values = true)]
        error: Option<String>,
        /// What it gives to the nodes after it: text, or JSON if it has a schema; `-` reads stdin
        #[arg(long, value_name = "TEXT", conflicts_with = "failed", allow_hyphen_values = true)]
        output: Option<String>,
        /// Something worth knowing for later work on these files
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        lesson: Vec<String>,
        /// A `path:line` or `path` that a refusal named, and that is right as it is
        #[arg(long, value_name = "PLACE", conflicts_with = "failed")]
        dismiss: Vec<String>,
    },
    /// Go on with a run that was paused or killed, or hand it to an executor
    Resume {
        run: String,
        #[command(flatten)]
        executor: Executor,
    },
    /// Let what is under way finish, and start nothing more
    Pause { run: String },
    /// Answer a run's question, and go on
    Answer {
        run: String,
        /// Text, or JSON if the question has a schema; `-` reads stdin
        #[arg(allow_hyphen_values = true)]
        answer: String,
        /// Whose question, if several are open
        #[arg(long)]
        step: Option<String>,
    },
    /// Print a run's log, as JSON lines
    Events {
        run: String,
        /// Stay until the run is over
        #[arg(long)]
        follow: bool,
        /// Only those with a higher number
        #[arg(long, default_value_t = 0, value_name = "N")]
        after: i64,
    },
    /// End a run, and the programs that it started
    Cancel { run: String },
    /// Add a step, grounded like the others
    Add {
        run: String,
        task: String,
        #[command(flatten)]
        scope: Scope,
    },
    /// Change a step that is not done. One that failed or was skipped gets its tries again
    #[command(visible_alias = "retry")]
    Edit {
        run: String,
        #[arg(required_unless_present = "edits")]
        step: Option<StepId>,
        /// Any edits instead: JSON, or a file of JSON or YAML; `-` reads stdin
        #[arg(long, value_name = "EDITS", conflicts_with_all = ["step", "task", "after", "writes"])]
        edits: Option<String>,
        #[arg(long)]
        task: Option<String>,
        #[command(flatten)]
        scope: Scope,
    },
    /// Go on without a step
    Skip { run: String, step: StepId },
    /// Plan again from the present graph, keeping what has begun and what was edited
    Replan {
        run: String,
        /// A new task [default: the run's own]
        task: Option<String>,
    },
}

#[derive(Debug, Subcommand)]
pub enum Workflow {
    /// Find what is wrong with it, and run nothing
    Check {
        file: PathBuf,
        /// Check this input too
        #[arg(long, value_name = "JSON")]
        input: Option<String>,
    },
    /// Print its graph
    Show {
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Drawing,
    },
    /// Stay, and run it at each time of its `schedule`
    Schedule {
        file: PathBuf,
        #[arg(long, value_name = "JSON")]
        input: Option<String>,

        #[command(flatten)]
        executor: Executor,
    },
    /// Print the JSON Schema of a workflow
    Schema,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum Drawing {
    /// The nodes that can run together
    #[default]
    Stages,
    Mermaid,
    /// JSON for PyTorch Geometric
    Tensors,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// This process runs it
    #[default]
    Embedded,
    /// A Temporal server keeps it, and `graphflow worker` does its work
    Temporal,
}
