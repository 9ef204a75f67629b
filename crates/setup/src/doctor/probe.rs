//! Starts one server as its client would, and speaks to it.

use super::ClientCheck;
use crate::{Client, Scope, program};
use anyhow::{Context, Result, bail, ensure};
use graphflow_process::Launch;
use graphflow_text::one_line;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The least patient clients wait this long.
const TIMEOUT: Duration = Duration::from_secs(30);
const DESKTOP_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// All that the strictest clients pass on, beside PATH.
const PASSED_ON: [&str; 8] =
    ["HOME", "USER", "TMPDIR", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "SYSTEMROOT", "TEMP"];

impl ClientCheck<'_> {
    fn path_variable(self) -> String {
        if self.client.is_desktop() && cfg!(unix) {
            DESKTOP_PATH.to_owned()
        } else {
            std::env::var("PATH").unwrap_or_default()
        }
    }

    pub(super) fn locate(self, program: &str, folder: &Path) -> Result<PathBuf> {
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
    pub(super) fn expanded(self, word: &str) -> String {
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
    pub(super) fn start(self, entry: &Value, written: Option<&[String]>) -> Result<Option<String>> {
        let ClientCheck { site, client, scope, start_any, can_answer } = self;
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
        let names_a_root = command.contains(&"--root".to_owned()) && root.is_some();
        converse(launch, must_serve.filter(|_| can_answer), names_a_root && can_answer).map(Some)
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
