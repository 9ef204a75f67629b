//! Turns each command into a call of the service, and prints its answer.

mod compat;
mod hook;
mod learning;
mod models;
mod runs;
mod setup;
#[cfg_attr(not(feature = "temporal"), path = "no_temporal.rs")]
mod temporal;
mod workflows;

use std::fmt::Display;
use std::io::{Read, Write};
use std::path::PathBuf;

use clap::CommandFactory;
use graphflow_compat_v1::lines::{self, Line};
use graphflow_error::{Context as _, Result};
use graphflow_host::Settings;
use graphflow_index::Mode;
use graphflow_navigate::{Pattern, Relation};
use graphflow_search::MAX_QUESTION_BYTES;
use graphflow_service::{ListRequest, NavigateRequest, PreviewRequest, Workspace, root};
use serde::Serialize;
use serde_json::json;

use crate::args::runs::Engine;
use crate::args::{
    Args, Change, Command, Config, Context, Global, Graph, Grep, Index, List, Memory, Walk,
};
use crate::mcp;
use crate::terminal::Bar;

pub const ROOT_VARIABLE: &str = "GRAPHFLOW_WORKSPACE_ROOT";
const LISTED_PATHS: usize = 10;

struct Invocation {
    global: Global,
    bar: Bar,
    /// In place of the usual text.
    line: Option<Line>,
}

pub fn run(Args { global, command, .. }: Args) -> Result<()> {
    let line = compat::line_of(&command).filter(|_| global.compat);
    let invocation = Invocation { global, bar: Bar::new(), line };
    graphflow_config::mention_inert_variables();
    if invocation.global.compat
        && let Some(request) = compat::request_of(&command)?
    {
        return invocation.answer_as_before(request);
    }
    match command {
        Command::Install(install) => invocation.install(install),
        Command::Uninstall(choice) => invocation.uninstall(&choice),
        Command::Doctor { start_any } => invocation.doctor(start_any),
        Command::Ui { port, no_open, attached } => {
            invocation.ui(port.unwrap_or(0), !no_open, attached)
        }
        Command::Hook(_) => invocation.hook(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "graphflow", &mut script);
            invocation
                .print(String::from_utf8(script).map_err(graphflow_error::Error::other)?.trim_end())
        }
        Command::Index(index) => invocation.index(index),
        Command::Search { query, also, limit, explain, path } => {
            let found = invocation.workspace()?.search(
                &read_query(query)?,
                &also,
                path.as_deref(),
                limit as usize,
                explain,
                &invocation.bar,
            )?;
            invocation.answer(&found, &found)
        }
        Command::Context(Context::Preview {
            query,
            also,
            max_tokens,
            path,
            focus,
            exclude,
            anchors,
        }) => {
            let query = read_query(query.unwrap_or_default())?;
            invocation.preview(&PreviewRequest {
                query,
                also,
                max_tokens,
                path,
                focus,
                exclude,
                anchors,
            })
        }
        Command::Context(Context::Map { path, max_tokens }) => {
            let map = invocation.workspace()?.map(path.as_deref(), max_tokens, &invocation.bar)?;
            invocation.answer(&map, &map.text)
        }
        Command::Grep(Grep { pattern, fixed, ignore_case, structural, list }) => {
            let pattern = Pattern {
                text: pattern,
                is_fixed: fixed,
                ignores_case: ignore_case,
                is_structural: structural,
            };
            let request = list_request(list);
            let found = invocation.workspace()?.grep(&pattern, &request, &invocation.bar)?;
            invocation.answer(&found, &found.text)
        }
        Command::Graph(command) => invocation.graph(command),
        Command::Plan(plan) => invocation.plan(plan),
        Command::Apply(apply) => invocation.apply(apply),
        Command::Run(run) => invocation.run(run),
        Command::Runs(command) => invocation.shared(|| invocation.runs(command)),
        Command::Lessons(command) => invocation.shared(|| invocation.lessons(command)),
        Command::Learn(command) => invocation.learn(command),
        Command::Skill(command) => invocation.skill(command),
        Command::Config(Config::Schema) => invocation.print(graphflow_config::schema()),
        Command::Config(Config::Init) | Command::Init => {
            let path = graphflow_config::init(
                &invocation.config_root()?,
                invocation.global.config.as_deref(),
            )?;
            invocation.answer(&json!({ "path": path }), format_args!("Wrote {}", path.display()))
        }
        Command::Memory(Memory::Restore) => {
            let restored = invocation.workspace()?.runs().restore_memory()?;
            invocation.answer(&restored, &restored)
        }
        Command::Model(command) => invocation.model(command),
        Command::Route(command) => invocation.route(command),
        Command::Workflow(command) => invocation.workflow(command),
        Command::Trust { workflows } if !workflows.is_empty() => {
            invocation.trust_workflows(&workflows)
        }
        Command::Trust { .. } => {
            let keys = graphflow_config::trust(&invocation.config_root()?)?;
            let text = match &keys[..] {
                [] => "The project's config holds nothing that needs trust.".to_owned(),
                keys => format!("Trusted, until their values change: {}", keys.join(", ")),
            };
            invocation.answer(&json!({ "trusted": keys }), text)
        }
        Command::Mcp(flags) => invocation.mcp(flags),
        Command::Worker { clone } => invocation.work_for_temporal(clone),
    }
}

fn list_request(List { path, max_tokens, offset }: List) -> ListRequest {
    ListRequest { path, max_tokens, offset, lists_all: max_tokens.is_none() }
}

fn read_query(query: String) -> Result<String> {
    if query != "-" {
        return Ok(query);
    }
    read_text(std::io::stdin()).context("cannot read the query from stdin")
}

/// Reads enough to show that it is over the limit, even in UTF-16 with CRLF.
fn read_text(input: impl Read) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    input.take(5 * MAX_QUESTION_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(graphflow_text::decode(&bytes))
}

impl Invocation {
    fn settings(&self) -> Settings {
        Settings {
            release_memory: Some(|| mimalloc::collect(true)),
            store: self.global.store.clone(),
            config: self.global.config.clone(),
            is_compat: self.global.compat,
            remote_log: temporal::remote_log(),
            starts_remotely: self.global.engine == Engine::Temporal,
            ..Settings::default()
        }
    }

    fn workspace(&self) -> Result<Workspace> {
        self.workspace_at(None)
    }

    fn named_root(&self) -> Option<PathBuf> {
        self.global.root.clone().or_else(|| root::from_env(ROOT_VARIABLE))
    }

    /// Where the project's config is, whatever root that names.
    fn config_root(&self) -> Result<PathBuf> {
        graphflow_error::ensure!(
            self.global.repos.is_empty(),
            graphflow_error::UsageError(
                "each repository has its own config; name one with --root".to_owned()
            )
        );
        self.named_root().map_or_else(root::discover, |path| root::explicit(&path))
    }

    fn workspace_at(&self, path: Option<PathBuf>) -> Result<Workspace> {
        if !self.global.repos.is_empty() {
            let roots = self
                .global
                .repos
                .iter()
                .chain(&self.global.root)
                .chain(&path)
                .map(|path| root::explicit(path));
            return Workspace::multi_repo(roots.collect::<Result<_>>()?, self.settings());
        }
        Ok(match path.or(self.named_root()) {
            Some(path) => Workspace::new(root::explicit(&path)?, self.settings()),
            None => Workspace::found(root::discover()?, self.settings()),
        })
    }

    /// Exchanges lessons with the team's store, if there is one, around a command that reads or adds some.
    fn shared(&self, command: impl FnOnce() -> Result<()>) -> Result<()> {
        let workspace = self.workspace()?;
        workspace.team().sync_if_due();
        let done = command();
        workspace.team().sync_if_due();
        done
    }

    fn mcp(&self, flags: crate::args::Mcp) -> Result<()> {
        let is_fixed = flags.http.is_some() || !self.global.repos.is_empty();
        let usual = self.settings();
        // A caller over the network must not reach a cluster that the user did not name.
        let reaches_temporal = flags.http.is_none() || usual.starts_remotely;
        let settings = Settings {
            remote_log: usual.remote_log.clone().filter(|_| reaches_temporal),
            is_remote: flags.http.is_some(),
            is_read_only: flags.read_only,
            ..usual
        };
        let served = if is_fixed {
            mcp::Served::Fixed(self.workspace()?)
        } else {
            mcp::Served::Wherever(self.global.root.clone())
        };
        mcp::serve(served, settings, &flags, |url| self.answer(&json!({ "url": url }), url))
    }

    fn print(&self, text: impl Display) -> Result<()> {
        self.bar.clear();
        Ok(writeln!(std::io::stdout().lock(), "{text}")?)
    }

    fn answer(&self, data: &impl Serialize, text: impl Display) -> Result<()> {
        match self.line {
            _ if self.global.json => self.print(serde_json::to_string(data)?),
            Some(line) => self.print(lines::render(line, &serde_json::to_value(data)?)),
            None => self.print(text),
        }
    }

    fn ui(&self, port: u16, opens: bool, is_attached: bool) -> Result<()> {
        let workspace = match self.workspace() {
            Err(error) if self.named_root().is_some() || !self.global.repos.is_empty() => {
                return Err(error);
            }
            workspace => workspace
                .inspect_err(|error| tracing::warn!("{error:#}; only settings can be shown")),
        };
        let address = crate::ui::serve(port, workspace, self.settings())?;
        self.answer(&address, &address.url)?;
        if opens && open::that_detached(&address.url).is_err() {
            tracing::warn!("no browser could be opened; open that link yourself");
        }
        if is_attached {
            return Ok(std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).map(drop)?);
        }
        loop {
            std::thread::park();
        }
    }

    fn index(&self, Index { path, rebuild, watch, scip, from, save }: Index) -> Result<()> {
        let workspace = self.workspace_at(path)?;
        let (mode, mut is_first) = (if rebuild { Mode::Rebuild } else { Mode::Refresh }, true);
        from.map_or(Ok(()), |file| workspace.start_index_from(&file, &self.bar))?;
        if watch {
            return workspace.watch(mode, &self.bar, |report| {
                match std::mem::take(&mut is_first) {
                    true => self.answer(&report, &report),
                    false => self.answer(&report, report.headline()),
                }
            });
        }
        let report = workspace.index_all(mode, scip.as_deref(), &self.bar)?;
        save.map_or(Ok(()), |file| workspace.save_index(&file, &self.bar))?;
        self.answer(&report, &report)?;
        report.embedding_problem.map_or(Ok(()), |problem| Err(graphflow_error::error!(problem)))
    }

    fn preview(&self, request: &PreviewRequest) -> Result<()> {
        let pack = self.workspace()?.preview(request, &self.bar)?;
        self.answer(&pack, &pack.text)?;
        if !self.global.json && !pack.anchors.is_empty() {
            let (used, budget, saved) = (pack.tokens, pack.max_tokens, pack.saved_tokens);
            let saving = match saved {
                0 => String::new(),
                _ => format!("; {saved} saved against reading the quoted files whole"),
            };
            writeln!(std::io::stderr(), "\n{used} of {budget} tokens used{saving}.")?;
        }
        Ok(())
    }

    fn graph(&self, command: Graph) -> Result<()> {
        let (relation, walk, diff) = match command {
            Graph::Callers(walk) => (Relation::Callers, walk, None),
            Graph::Callees(walk) => (Relation::Callees, walk, None),
            Graph::References(walk) => (Relation::References, walk, None),
            Graph::Implementations(walk) => (Relation::Implementations, walk, None),
            Graph::Importers(walk) => (Relation::Importers, walk, None),
            Graph::Impact(Change { walk, diff }) => (Relation::Impact, walk, diff),
            Graph::Tests(Change { walk, diff }) => (Relation::Tests, walk, diff),
            Graph::Outline(walk) => (Relation::Outline, walk, None),
            Graph::Path(walk) => (Relation::Path, walk, None),
            Graph::Source(walk) => (Relation::Source, walk, None),
            Graph::Routes(list) => {
                let routes = self.workspace()?.routes(&list_request(list), &self.bar)?;
                return self.answer(&routes, &routes.text);
            }
            Graph::Unused(list) => {
                let unused = self.workspace()?.unused(&list_request(list), &self.bar)?;
                return self.answer(&unused, &unused.text);
            }
            Graph::Enrich(enrich) => return self.enrich(enrich),
            Graph::Index(index) => return self.index(index),
            Graph::Rebuild { path } => {
                return self.index(Index { path, rebuild: true, ..Index::default() });
            }
            Graph::Inspect { limit } => {
                let limit =
                    limit.unwrap_or(if self.global.json { usize::MAX } else { LISTED_PATHS });
                let inspection = self.workspace()?.inspect(limit, &self.bar)?;
                return self.answer(&inspection, &inspection);
            }
            Graph::Export { target, format, depth } => {
                let exported = self.workspace()?.export(
                    format,
                    target.as_deref().map(|target| (target, depth.into())),
                    &self.bar,
                )?;
                self.bar.clear();
                return Ok(std::io::stdout().lock().write_all(&exported)?);
            }
        };
        let Walk { targets, path, max_tokens, offset } = walk;
        let answer = self.workspace()?.navigate(
            &NavigateRequest { relation, targets, diff, path, max_tokens, offset },
            &self.bar,
        )?;
        self.answer(&answer, &answer.text)
    }
}
