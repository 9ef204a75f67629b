//! Starts each configured server as its client would, and says how to mend what fails.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use graphflow_process::Launch;
use graphflow_text::one_line;
use serde::Serialize;
use serde_json::{Value, json};

use crate::edit::HOOK_ARGUMENTS;
use crate::install::Target;
use crate::{Client, Scope, Site, program};

/// The least patient clients wait this long.
const TIMEOUT: Duration = Duration::from_secs(30);
const DESKTOP_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// All that the strictest clients pass on, beside PATH.
const PASSED_ON: [&str; 8] =
    ["HOME", "USER", "TMPDIR", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "SYSTEMROOT", "TEMP"];

#[derive(Default, Serialize)]
pub struct Checkup {
    ok: bool,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: String,
    state: State,
    detail: String,
    /// How to mend it.
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum State {
    Ok,
    Warning,
    Failed,
}

impl Checkup {
    fn add(&mut self, name: &str, state: State, detail: String, fix: &str) {
        let fix = (state != State::Ok).then(|| fix.to_owned());
        self.checks.push(Check { name: name.to_owned(), state, detail, fix });
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.ok, "not all is well; each failed check says how to mend it");
        Ok(())
    }
}

/// With `start_any`, it also starts a command that a project's file gives and `install` did not write.
/// `config_problem` is what is wrong with GraphFlow's own config.
pub fn checkup(site: &Site, config_problem: Option<String>, start_any: bool) -> Checkup {
    let mut all = Checkup::default();
    for &client in Client::ALL {
        let before = all.checks.len();
        for scope in [Scope::Project, Scope::User] {
            Examination { site, client, scope, start_any }.run(&mut all);
        }
        if all.checks.len() == before && client.is_on_machine(site) {
            all.add(
                &client.to_string(),
                State::Warning,
                "it is on this machine, and not connected".to_owned(),
                &format!("run `graphflow install {client}`"),
            );
        }
    }
    if all.checks.iter().all(|check| check.state == State::Warning)
        && !Client::ALL.iter().any(|client| client.is_connected(site, Scope::Project))
    {
        all.add(
            "clients",
            State::Failed,
            "none is connected".to_owned(),
            "run `graphflow install`",
        );
    }
    config_problem
        .into_iter()
        .for_each(|problem| all.add("config", State::Failed, problem, "mend or delete that file"));
    if which::which("git").is_err() {
        all.add(
            "git",
            State::Warning,
            "it is not on PATH, so there is no history and no `--diff`".to_owned(),
            "install git",
        );
    }
    all.ok = all.checks.iter().all(|check| check.state != State::Failed);
    all
}

#[derive(Clone, Copy)]
struct Examination<'e> {
    site: &'e Site,
    client: Client,
    scope: Scope,
    start_any: bool,
}

impl Examination<'_> {
    fn run(self, all: &mut Checkup) {
        let Examination { site, client, scope, .. } = self;
        let Some(target) = Target::server(site, client, scope, &[String::new()]) else { return };
        let flag = if scope == Scope::User && client.has_project_config() { " --user" } else { "" };
        let (name, again) =
            (format!("{client} ({scope})"), format!("run `graphflow install {client}{flag}`"));
        let entry = match target.find(site) {
            Ok(None) => return,
            Ok(Some(entry)) => entry,
            Err(error) => {
                return all.add(
                    &name,
                    State::Failed,
                    format!("{}: {error:#}", target.path.display()),
                    "mend that file",
                );
            }
        };
        let written =
            target.read(site).ok().and_then(|file| file.receipt()).map(|receipt| receipt.command);
        match self.start(&entry, written.as_deref()) {
            _ if target.read(site).is_ok_and(|file| !client.accepts(&file.text)) => {
                all.add(
                    &name,
                    State::Failed,
                    format!("{client} cannot read {}", target.path.display()),
                    "take out its comments or trailing commas",
                );
            }
            _ if entry["enabled"] == false || entry["disabled"] == true => {
                all.add(
                    &name,
                    State::Warning,
                    "its entry is turned off".to_owned(),
                    &format!("turn it on in {}", target.path.display()),
                );
            }
            Ok(Some(detail)) => all.add(&name, State::Ok, detail, ""),
            Ok(None) => {
                let fix = format!(
                    "read {}, then run `graphflow doctor --start-any`",
                    target.path.display()
                );
                all.add(
                    &name,
                    State::Warning,
                    "not started: the project gives a command, variables or a folder that `install` did not write here"
                        .to_owned(),
                    &fix,
                );
            }
            Err(error) => all.add(
                &name,
                State::Failed,
                format!("{error:#}"),
                &format!("{again}, which writes this program's full path"),
            ),
        }
        let has_rules = |scope| {
            Target::rules(site, client, scope)
                .map(|rules| rules.find(site).is_ok_and(|block| block.is_some()))
        };
        if has_rules(scope) == Some(false)
            && ![Scope::Project, Scope::User].map(has_rules).contains(&Some(true))
        {
            all.add(
                &format!("{name} rules"),
                State::Warning,
                "nothing tells the agent to ask GraphFlow first".to_owned(),
                &again,
            );
        }
        if let Some(hook) = Target::hook(site, client, scope, String::new())
            .and_then(|hook| hook.find(site).ok()?)
        {
            let line = hook["hooks"][0]["command"]
                .as_str()
                .unwrap_or_default()
                .trim_end_matches(HOOK_ARGUMENTS);
            let found = self.locate(
                shlex::split(line).unwrap_or_default().first().map_or("", String::as_str),
                &site.home,
            );
            let (state, detail) = found.map_or_else(
                |error| (State::Failed, error.to_string()),
                |_| (State::Ok, "its program is there".to_owned()),
            );
            all.add(
                &format!("{name} hook"),
                state,
                detail,
                &format!("run `graphflow install claude --hook{flag}`"),
            );
        }
    }

    fn path_variable(self) -> String {
        if self.client.is_desktop() && cfg!(unix) {
            DESKTOP_PATH.to_owned()
        } else {
            std::env::var("PATH").unwrap_or_default()
        }
    }

    fn locate(self, program: &str, folder: &Path) -> Result<PathBuf> {
        let from_desktop = if self.client.is_desktop() && Path::new(program).is_relative() {
            " on the PATH that desktop programs get"
        } else {
            ""
        };
        which::which_in(program, Some(self.path_variable()), folder)
            .ok()
            .with_context(|| format!("`{}` is not a program{from_desktop}", one_line(program, 200)))
    }

    /// As the client fills in its variables.
    fn expanded(self, word: &str) -> String {
        let root = self.site.root.as_deref().unwrap_or(&self.site.home).to_string_lossy();
        match self.client {
            Client::Cursor | Client::Vscode => word
                .replace("${workspaceFolder}", &root)
                .replace("${userHome}", &self.site.home.to_string_lossy()),
            Client::Claude => word.replace("${CLAUDE_PROJECT_DIR:-.}", "."),
            _ => word.to_owned(),
        }
    }

    /// `None` if it is not safe to start.
    fn start(self, entry: &Value, written: Option<&[String]>) -> Result<Option<String>> {
        let Examination { site, client, scope, start_any } = self;
        let (command, root) = (Client::command_in(entry), site.root.as_deref());
        let mut words: Vec<String> = command.iter().map(|word| self.expanded(word)).collect();
        let is_in_project = !client.is_desktop() || client == Client::Vscode;
        let usual =
            root.filter(|_| is_in_project).or(site.home.ancestors().last()).unwrap_or(&site.home);
        let folder = usual.join(self.expanded(entry["cwd"].as_str().unwrap_or_default()));
        let program = self.locate(words.first().context("its entry has no command")?, &folder)?;
        let own = [&entry["env"], &entry["environment"]]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten();
        let own: Vec<(String, String)> = own
            .filter_map(|(name, value)| Some((name.clone(), self.expanded(value.as_str()?))))
            .collect();
        let is_usual =
            program::is_this_program(&program) && command[1..] == client.arguments(site, scope);
        let is_written = written == Some(&command) && Path::new(&command[0]).is_absolute();
        if scope == Scope::Project
            && !start_any
            && !(own.is_empty() && entry["cwd"].is_null() && (is_usual || is_written))
        {
            return Ok(None);
        }
        words[0] = program.to_string_lossy().into_owned();
        let mut variables: Vec<(String, String)> = PASSED_ON
            .iter()
            .filter_map(|&name| Some((name.to_owned(), std::env::var(name).ok()?)))
            .collect();
        variables.push(("PATH".to_owned(), self.path_variable()));
        variables
            .extend(root.filter(|_| client == Client::Claude).map(|root| {
                ("CLAUDE_PROJECT_DIR".to_owned(), root.to_string_lossy().into_owned())
            }));
        let variables = [variables, own].concat();
        let variables: Vec<(&str, &str)> =
            variables.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        // One config for all projects may well name another, or none.
        let must_serve = root
            .filter(|_| scope == Scope::Project || (is_in_project && client.has_project_config()));
        let launch = Launch {
            words: &words,
            folder: &folder,
            variables: &variables,
            inherits_variables: false,
            timeout: TIMEOUT,
            ..Launch::default()
        };
        converse(launch, must_serve, command.contains(&"--root".to_owned()) && root.is_some())
            .map(Some)
    }
}

/// Shakes hands, lists the tools, and asks a question that needs the project but no index.
fn converse(launch: Launch, must_serve: Option<&Path>, names_a_root: bool) -> Result<String> {
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "graphflow doctor", "version": "1" } });
    let ask = |id: u32, arguments: Value| json!({ "id": id, "method": "tools/call", "params": { "name": "graphflow_skill_insights", "arguments": arguments } });
    let mut messages = vec![
        json!({ "id": 1, "method": "initialize", "params": hello }),
        json!({ "method": "notifications/initialized" }),
        json!({ "id": 2, "method": "tools/list" }),
    ];
    messages.extend((must_serve.is_some() || names_a_root).then(|| ask(3, json!({}))));
    messages.extend(must_serve.map(|root| ask(4, json!({ "rootDir": root }))));
    messages.iter_mut().for_each(|message| message["jsonrpc"] = json!("2.0"));
    let (input, started) =
        (messages.iter().map(|message| format!("{message}\n")).collect::<String>(), Instant::now());
    let done = graphflow_process::run(&Launch { input: &input, ..launch }, || false)?;
    let replies = done.stdout.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>();
    let replies = replies.ok().context("it writes something other than MCP to stdout")?;
    let reply = |id: u32| replies.iter().find(|reply| reply["id"] == id);
    let Some((server, tools)) =
        reply(1).zip(reply(2).and_then(|reply| reply["result"]["tools"].as_array()))
    else {
        bail!(
            "it did not answer{}",
            done.first_complaint().map_or(String::new(), |line| format!(": {line}"))
        );
    };
    ensure!(
        tools.iter().any(|tool| tool["name"] == "graphflow_navigate"),
        "it is another server, or GraphFlow 1.0"
    );
    for reply in [3, 4]
        .into_iter()
        .filter_map(reply)
        .filter(|reply| reply["result"]["isError"] == true || reply["error"].is_object())
    {
        let said =
            reply["result"]["content"][0]["text"].as_str().or(reply["error"]["message"].as_str());
        said.map_or(Ok(()), |said| {
            bail!("it starts, but not on this project: {}", one_line(said, 300))
        })?;
    }
    let version =
        one_line(server["result"]["serverInfo"]["version"].as_str().unwrap_or_default(), 40);
    Ok(format!(
        "version {version} listed {} tools in {} ms",
        tools.len(),
        started.elapsed().as_millis()
    ))
}

impl fmt::Display for Checkup {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let line = |Check { name, state, detail, fix }: &Check| {
            format!(
                "{state:7} {name}: {detail}{}",
                fix.as_ref().map_or(String::new(), |fix| format!("\n        To mend it, {fix}."))
            )
        };
        write!(out, "{}", Vec::from_iter(self.checks.iter().map(line)).join("\n"))
    }
}
