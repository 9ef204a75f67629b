//! The command line, as it is typed.

pub mod change;
pub mod learning;
pub mod models;
pub mod runs;
pub mod setup;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use graphflow_navigate::Format;
use strum::VariantNames;

/// Gives a coding agent the right code, in few tokens, always fresh.
#[derive(Debug, Parser)]
#[command(name = "graphflow", version, disable_version_flag = true, after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
    /// Print the version
    #[arg(short = 'V', short_alias = 'v', long, action = clap::ArgAction::Version)]
    version: (),
}

const EXAMPLES: &str = "Examples:
  graphflow install
  graphflow context preview \"how is the session cookie signed\"
  graphflow search - < bug-report.txt
  graphflow graph callers Cart.total
  graphflow graph impact --diff main
  graphflow plan \"rename Cart.total to sum, then document it\"";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The project [default: the work tree around the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// One of several repositories to take as one project; repeat it
    #[arg(long = "repo", global = true, value_name = "DIR")]
    pub repos: Vec<PathBuf>,
    /// Keep the index in this file, and write nothing in the root
    #[arg(long, global = true, value_name = "FILE")]
    pub store: Option<PathBuf>,
    /// Read this config alone
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where new runs go
    #[arg(
        long,
        global = true,
        value_enum,
        default_value_t,
        env = "GRAPHFLOW_ENGINE",
        hide_env_values = true
    )]
    pub engine: runs::Engine,
    /// Answer in JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Answer as GraphFlow 1.0 did: in key=value, or with --json in its JSON
    #[arg(long, global = true)]
    pub compat: bool,
    /// Log more to stderr
    #[arg(long, global = true)]
    pub verbose: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Connect coding agents: their MCP entry, and a short block in their rules
    #[command(
        after_help = "Examples:\n  graphflow install\n  graphflow install claude --hook --yes\n  graphflow install codex cursor --user"
    )]
    Install(setup::Install),
    /// Give their files back as they were
    #[command(
        after_help = "Examples:\n  graphflow uninstall\n  graphflow uninstall claude --user --yes"
    )]
    Uninstall(setup::Choice),
    /// Start each configured server as its client would, and say how to mend what fails
    #[command(after_help = "Examples:\n  graphflow doctor\n  graphflow doctor --json")]
    Doctor {
        /// Also start a command that the project's files give and `install` did not write
        #[arg(long)]
        start_any: bool,
    },
    /// Bring the index up to date. Every question does this first
    #[command(after_help = "Examples:\n  graphflow index\n  graphflow index ../other --watch")]
    Index(Index),
    /// List the files and symbols that best match a query
    #[command(
        after_help = "Examples:\n  graphflow search \"rate limit\" --explain\n  graphflow search - --path src < bug-report.txt"
    )]
    Search {
        /// A name, a few words or a bug report; `-` reads stdin
        query: String,
        /// Another wording of the query, or a name that the code may have
        #[arg(long, value_name = "TEXT")]
        also: Vec<String>,
        /// The most files, and the most symbols
        #[arg(long, default_value_t = 10, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
        /// Show each signal's share of each score
        #[arg(long)]
        explain: bool,
        /// Search only this file or folder
        #[arg(long)]
        path: Option<String>,
    },
    /// Find every line that matches a pattern, under the symbol that holds it
    #[command(
        after_help = "Examples:\n  graphflow grep 'panic\\(.*err'\n  graphflow grep --fixed 'total(' --path shop\n  graphflow grep --structural 'fetch($URL, $$$)'"
    )]
    Grep(Grep),
    /// Pack source under a token budget
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  graphflow context preview \"how is the cookie signed\"\n  graphflow context preview --anchors shop/cart.py#Cart.total\n  graphflow context map --path src"
    )]
    Context(Context),
    /// Walk, inspect or export the graph
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  graphflow graph callers Cart.total\n  graphflow graph impact --diff main\n  graphflow graph path checkout tax_for\n  graphflow graph export Cart --format mermaid"
    )]
    Graph(Graph),
    /// Turn a task into steps, each with the files that it must change
    #[command(
        after_help = "Examples:\n  graphflow plan \"Rename Cart.total to sum, then document it\"\n  graphflow plan - --format markdown < bug-report.txt"
    )]
    Plan(runs::Plan),
    /// Rename, move or remove something, or change its parameters, and list what is left to do by hand
    #[command(
        after_help = "Examples:\n  graphflow apply \"rename Cart.total to sum\" --dry-run\n  graphflow apply \"move tax_for to shop/levy.py\"\n  graphflow apply --kind addParameter --target tax_for --parameter \"rate: float\" --value 0.2\n  graphflow apply --undo"
    )]
    Apply(change::Apply),
    /// Plan a task, and leave its steps for agents to claim or hand them to one
    #[command(
        after_help = "Examples:\n  graphflow run \"Add a parameter currency to Cart.total\"\n  graphflow run \"Remove legacy_total\" --executor claude --verify"
    )]
    Run(runs::Run),
    /// Follow, claim from, report to or change a run
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  graphflow runs claim RUN --json\n  graphflow runs report RUN 1 --lease LEASE --ok\n  graphflow runs resume RUN"
    )]
    Runs(runs::Runs),
    /// Keep, list and share notes about code for later work
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  graphflow lessons add \"Rates are fractions\" --about tax_for\n  graphflow lessons list --about shop/\n  graphflow lessons export"
    )]
    Lessons(learning::Lessons),
    /// Learn from past runs
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  graphflow learn nightly\n  graphflow learn episodes --json"
    )]
    Learn(learning::Learn),
    /// See the ways of working that were learned
    #[command(subcommand)]
    #[command(after_help = "Examples:\n  graphflow skill insights --limit 5")]
    Skill(learning::Skill),
    /// Look after memory.db, which holds runs and lessons
    #[command(subcommand)]
    Memory(Memory),
    /// Write a config file, or print its schema
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  graphflow config init\n  graphflow config schema > schema.json"
    )]
    Config(Config),
    /// The same as `graphflow config init`
    #[command(hide = true)]
    Init,
    /// Fetch a model
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  graphflow model download\n  graphflow model download Xenova/all-MiniLM-L6-v2"
    )]
    Model(models::Model),
    /// See which language models would be used
    #[command(subcommand)]
    #[command(after_help = "Examples:\n  graphflow route diagnose --no-probe")]
    Route(models::Route),
    /// Let the project's config use models, commands, environment variables and paths outside the root
    Trust {
        /// Instead, let tool calls start these workflows, until they change
        workflows: Vec<PathBuf>,
    },
    /// Check, draw or schedule a workflow
    #[command(subcommand)]
    #[command(
        after_help = "Examples:\n  graphflow workflow check review.yaml\n  graphflow workflow show review.yaml --format mermaid"
    )]
    Workflow(runs::Workflow),
    /// See the graph, plans, runs and lessons in a browser
    #[command(after_help = "Examples:\n  graphflow ui\n  graphflow ui --port 7878 --no-open")]
    Ui {
        /// [default: any that is free]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        /// Only print the link
        #[arg(long)]
        no_open: bool,
        /// End when stdin closes, for a program that starts it
        #[arg(long, hide = true)]
        attached: bool,
    },
    /// Serve MCP over stdio, or HTTP
    #[command(
        after_help = "Examples:\n  graphflow mcp --root /path/to/project\n  graphflow mcp --all-tools\n  GRAPHFLOW_TOKEN=… graphflow mcp --http 0.0.0.0:7777 --repo api --repo web"
    )]
    Mcp(Mcp),
    /// Do the work of runs on Temporal, in this checkout
    #[command(
        after_help = "Examples:\n  graphflow worker\n  TEMPORAL_ADDRESS=host:7233 GRAPHFLOW_TASK_QUEUE=shop graphflow worker --clone"
    )]
    Worker {
        /// The checkout is this worker's own clone, for runs with --remote. It is reset for each step
        #[arg(long)]
        clone: bool,
    },
    /// Print a shell's completions
    #[command(
        after_help = "Examples:\n  graphflow completions bash > ~/.local/share/bash-completion/completions/graphflow\n  graphflow completions fish > ~/.config/fish/completions/graphflow.fish"
    )]
    Completions { shell: clap_complete::Shell },
    /// Answer an agent's hook, as `install --hook` sets up
    #[command(subcommand, hide = true)]
    Hook(setup::Hook),
}

#[derive(Debug, Default, clap::Args)]
pub struct Index {
    /// The root
    pub path: Option<PathBuf>,
    /// Start from nothing
    #[arg(long)]
    pub rebuild: bool,
    /// Stay, and index each change
    #[arg(long)]
    pub watch: bool,
    /// Take this SCIP index's word for each file that has not changed since it was written
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub scip: Option<PathBuf>,
    /// Start from an index that --save wrote, and read only what differs
    #[arg(long, value_name = "FILE", conflicts_with = "rebuild")]
    pub from: Option<PathBuf>,
    /// Also write the index to this file, for other checkouts to start from
    #[arg(long, value_name = "FILE", conflicts_with = "watch")]
    pub save: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Context {
    /// Quote the code that answers a query, exactly as MCP does
    Preview {
        /// A name, a few words or a bug report; `-` reads stdin
        #[arg(required_unless_present = "anchors")]
        query: Option<String>,
        /// Another wording of the query, or a name that the code may have
        #[arg(long, value_name = "TEXT")]
        also: Vec<String>,
        /// The budget, in o200k_base tokens [default: 1500]
        #[arg(long, value_name = "N")]
        max_tokens: Option<usize>,
        /// Search only this file or folder
        #[arg(long)]
        path: Option<String>,
        /// A file in hand, to rank higher with what it uses
        #[arg(long, value_name = "PATH")]
        focus: Vec<String>,
        /// An anchor, file or folder that was already read
        #[arg(long, value_name = "ANCHOR")]
        exclude: Vec<String>,
        /// Quote this anchor whole instead of searching
        #[arg(long, visible_alias = "anchor", value_name = "ANCHOR")]
        anchors: Vec<String>,
    },
    /// List the folders, their central files, and what the rest uses from each
    Map {
        /// Map only this folder
        #[arg(long)]
        path: Option<String>,
        /// The budget, in o200k_base tokens [default: 1500]
        #[arg(long, value_name = "N")]
        max_tokens: Option<usize>,
    },
}

#[derive(Debug, Subcommand)]
pub enum Graph {
    /// Who calls it, with the calling lines
    Callers(Walk),
    /// What it calls
    Callees(Walk),
    /// Every use of it, and the docs that mention it
    References(Walk),
    /// What extends, implements or overrides it
    Implementations(Walk),
    /// What imports it
    Importers(Walk),
    /// What a change may break, nearest first, and the tests that reach it
    Impact(Change),
    /// The tests that reach it
    Tests(Change),
    /// The signatures in a file, folder or type
    Outline(Walk),
    /// The shortest chain of uses from the first target to the second
    Path(Walk),
    /// Its source
    Source(Walk),
    /// The HTTP routes, each with its handler
    Routes(List),
    /// The definitions that nothing uses
    Unused(List),
    /// Counts, languages, and what was skipped and why
    Inspect {
        /// The most paths to list for each reason [default: 10; all with --json]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Have a model write one-line summaries, most central code first. It is sent that code
    Enrich(models::Enrich),
    /// Write the graph to stdout
    Export {
        /// Only what is around this target
        target: Option<String>,
        #[arg(long, default_value = "json", value_parser = PossibleValuesParser::new(Format::VARIANTS).try_map(|name| name.parse::<Format>()))]
        format: Format,
        /// How many edges to follow from the target
        #[arg(long, default_value_t = 1, value_name = "N", requires = "target")]
        depth: u8,
    },
    /// The same as `graphflow index`
    Index(Index),
    /// The same as `graphflow index --rebuild`
    Rebuild {
        /// The root
        path: Option<PathBuf>,
    },
}

#[derive(Debug, clap::Args)]
pub struct Walk {
    /// A name, a qualified name, a path, `path:line` or an anchor
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Keep only the results in this file or folder
    #[arg(long)]
    pub path: Option<String>,
    /// The budget, in o200k_base tokens [default: 1500]
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<usize>,
    /// Pass over this many results
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub offset: usize,
}

#[derive(Debug, clap::Args)]
pub struct List {
    /// Keep only the results in this file or folder
    #[arg(long)]
    pub path: Option<String>,
    /// The budget, in o200k_base tokens [default: 1500; all with --json]
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<usize>,
    /// Pass over this many results
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub offset: usize,
}

#[derive(Debug, clap::Args)]
pub struct Grep {
    /// A regular expression, as ripgrep reads it
    pub pattern: String,
    /// Take the pattern as plain text
    #[arg(long, short = 'F')]
    pub fixed: bool,
    #[arg(long, short)]
    pub ignore_case: bool,
    /// Take the pattern as code, in which $A is any one node and $$$ any number
    #[arg(long)]
    pub structural: bool,
    #[command(flatten)]
    pub list: List,
}

#[derive(Debug, clap::Args)]
pub struct Change {
    #[command(flatten)]
    pub walk: Walk,
    /// Start from the uncommitted changes, or from all since the branch left REF
    #[arg(long, value_name = "REF", num_args = 0..=1, default_missing_value = "HEAD")]
    pub diff: Option<String>,
}

#[derive(Debug, Subcommand)]
pub enum Config {
    /// Write graphflow.config.json with the defaults
    Init,
    /// Print the config's JSON Schema
    Schema,
}

#[derive(Debug, clap::Args)]
pub struct Mcp {
    /// Also list the tools that agents seldom need
    #[arg(long)]
    pub all_tools: bool,
    /// Serve Streamable HTTP at /mcp on this port or address. GRAPHFLOW_TOKEN is the bearer token
    #[arg(long, value_name = "ADDR")]
    pub http: Option<String>,
    /// A name by which callers reach this server
    #[arg(long, value_name = "NAME", requires = "http")]
    pub allow_host: Vec<String>,
    /// Only answer questions: start no run, and keep no lesson
    #[arg(long)]
    pub read_only: bool,
    /// Above this, idle repositories are unloaded
    #[arg(long, value_name = "MB", default_value_t = 2048)]
    pub max_memory: u32,
}

#[derive(Debug, Subcommand)]
pub enum Memory {
    /// Put the latest backup in the place of a damaged or missing memory.db
    Restore,
}
