//! Checks each connected client, and says how to mend what fails.

mod probe;

use std::fmt;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::edit::HOOK_ARGUMENTS;
use crate::install::Target;
use crate::{Client, Scope, Site};

#[derive(Default, Serialize)]
pub struct DoctorReport {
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

/// What is wrong with GraphFlow's own files.
#[derive(Default)]
pub struct OwnProblems {
    pub config: Option<String>,
    pub memory: Option<String>,
    /// The project's own imports that lead to no file.
    pub unresolved_imports: Vec<String>,
}

impl DoctorReport {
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
pub fn checkup(site: &Site, own: OwnProblems, start_any: bool) -> DoctorReport {
    let mut all = DoctorReport::default();
    let can_answer = own.config.is_none() && own.memory.is_none();
    if !own.unresolved_imports.is_empty() {
        let (count, first) = (
            own.unresolved_imports.len(),
            own.unresolved_imports.iter().take(5).cloned().collect::<Vec<_>>(),
        );
        let detail = format!(
            "{count} lead to no file, so calls through them are not found: {}",
            first.join(", ")
        );
        all.add("imports", State::Warning, detail, "`graphflow graph inspect --json` lists them; generate the files, or bring them in with graphPolicy.include");
    }
    for &client in Client::ALL {
        let before = all.checks.len();
        for scope in [Scope::Project, Scope::User] {
            ClientCheck { site, client, scope, start_any, can_answer }.run(&mut all);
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
    if let Some(problem) = own.config {
        all.add("config", State::Failed, problem, "mend or delete that file");
    }
    if let Some(problem) = own.memory {
        all.add(
            "memory",
            State::Failed,
            problem,
            "run `graphflow memory restore`, if it is damaged",
        );
    }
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
struct ClientCheck<'e> {
    site: &'e Site,
    client: Client,
    scope: Scope,
    start_any: bool,
    /// False if a question would fail through no fault of the client's entry.
    can_answer: bool,
}

impl ClientCheck<'_> {
    fn run(self, all: &mut DoctorReport) {
        let ClientCheck { site, client, scope, .. } = self;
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
            _ if let Some((cause, fix)) = client.obstacle(site, scope, &entry) => {
                all.add(&name, State::Failed, cause.to_owned(), fix)
            }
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
}

impl fmt::Display for DoctorReport {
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
