//! Works out what installing or uninstalling changes, and then changes it.

mod target;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::edit::{HOOK_ARGUMENTS, Setting, Syntax};
use crate::receipt::{Receipt, UserFile};
use crate::{Client, Scope, Site, program};
pub(crate) use target::Target;

/// Codex reads no more of a rules file than this.
const CODEX_RULES_BYTES: usize = 32 << 10;

pub struct Request {
    pub clients: Vec<Client>,
    pub scope: Scope,
    /// Claude Code's hook too.
    pub hook: bool,
    /// What to write in place of this program's path.
    pub command: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    changes: Vec<Change>,
    /// What is left for the user to do.
    notes: Vec<String>,
    applied: bool,
    #[serde(skip)]
    copy_to: Option<PathBuf>,
}

#[derive(Serialize)]
struct Change {
    client: Client,
    path: PathBuf,
    action: Action,
    /// The text that it is about.
    setting: String,
    problem: Option<String>,
    #[serde(skip)]
    work: Option<Work>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Action {
    Add,
    Update,
    Remove,
    Keep,
    /// It was left alone, and the user must edit it.
    Manual,
}

enum Work {
    Write(UserFile, String, Receipt),
    GiveBack(UserFile, Option<String>),
}

fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

impl Changes {
    pub fn to_install(site: &Site, request: &Request) -> Result<Changes> {
        let (mut all, scope) = (Changes::default(), request.scope);
        let program = match &request.command {
            Some(command) => command.clone(),
            None => {
                let (path, needs_copy) = program::lasting_path(site)?;
                all.copy_to = needs_copy.then(|| path.clone());
                path.to_str()
                    .context("this program's path is not UTF-8; pass --command")?
                    .to_owned()
            }
        };

        for &client in &request.clients {
            let config_scope = client.config_scope(scope);
            ensure!(
                client.has_project_config() || site.root.is_some(),
                "{client} must be told its project; run this in one, or pass --root DIR"
            );
            let command = [vec![program.clone()], client.arguments(site, config_scope)].concat();
            // Claude Code runs a hook in a POSIX shell, on Windows too.
            let hook = Target::hook(
                site,
                client,
                scope,
                format!("{}{HOOK_ARGUMENTS}", shlex::try_quote(&program)?),
            );
            let targets = [
                Target::server(site, client, config_scope, &command),
                Target::rules(site, client, scope),
                hook.filter(|_| request.hook),
            ];
            for target in targets.into_iter().flatten() {
                all.add(client, &target, target.put(site, &command));
                if client == Client::Codex
                    && matches!(target.setting, Setting::Rules)
                    && target.read(site).is_ok_and(|file| file.text.len() > CODEX_RULES_BYTES)
                {
                    all.notes.push(format!(
                        "codex: it reads only the first 32 KiB of {}; move the block up.",
                        target.path.display()
                    ));
                }
            }
            all.notes.push(format!("{client}: {}", client.next_step(scope)));
        }
        if all.changes.iter().any(|change| change.action == Action::Update) {
            all.notes.push("An entry that was there has a new command. Add any flags that it had, such as `--config`, again.".to_owned());
        }
        if scope == Scope::Project
            && request.command.is_none()
            && request.clients.iter().any(|client| client.has_project_config())
        {
            all.notes.push("The entry has this machine's path. To commit it, install with `--command graphflow`.".to_owned());
        }
        Ok(all)
    }

    /// A block of rules stays for as long as another client that is connected reads it.
    pub fn to_uninstall(site: &Site, clients: &[Client], scope: Scope) -> Changes {
        let staying = Client::ALL
            .iter()
            .filter(|other| !clients.contains(other) && other.is_connected(site, scope));
        let needed: Vec<PathBuf> = staying
            .filter_map(|&other| Some(real(&Target::rules(site, other, scope)?.path)))
            .collect();
        let mut all = Changes::default();
        for &client in clients {
            let server = client.entry(site, scope);
            // OpenCode has two names for its file.
            let other = server
                .iter()
                .filter(|target| target.path.extension().is_some_and(|end| end == "jsonc"));
            let other = Vec::from_iter(other.map(|target| {
                Target::new(site, scope, target.path.with_extension("json"), target.setting.clone())
            }));
            let rules = Target::all_rules(site, client, scope)
                .into_iter()
                .filter(|target| !needed.contains(&real(&target.path)));
            // In the reverse order of installing, so that a folder is empty when its maker's turn comes.
            for target in Target::hook(site, client, scope, String::new())
                .into_iter()
                .chain(rules)
                .chain(server)
                .chain(other)
            {
                // A file that cannot be read was never written, and matters only if its client was named.
                if target.path.exists()
                    && (target.read(site).is_ok() || clients.len() < Client::ALL.len())
                {
                    all.add(client, &target, target.take(site));
                }
            }
        }
        all.changes.retain(|change| change.action != Action::Keep);
        all.changes.iter_mut().for_each(|change| change.setting.clear());
        all
    }

    fn add(&mut self, client: Client, target: &Target, planned: Result<(Action, Option<Work>)>) {
        if self.changes.iter().all(|change| real(&change.path) != real(&target.path)) {
            let problem = planned.as_ref().err().map(|error| format!("{error:#}"));
            let ((action, work), setting) = (
                planned.unwrap_or((Action::Manual, None)),
                target.setting.shown(Syntax::of(&target.path)),
            );
            self.changes.push(Change {
                client,
                path: target.path.clone(),
                action,
                setting,
                problem,
                work,
            });
        }
    }

    pub fn has_work(&self) -> bool {
        self.changes.iter().any(|change| change.work.is_some())
    }

    /// A file that cannot be written does not stop the others.
    pub fn apply(&mut self) -> Result<()> {
        self.copy_to.as_deref().map_or(Ok(()), program::keep_copy)?;
        for change in &mut self.changes {
            let done = match change.work.take() {
                Some(Work::Write(file, text, receipt)) => file.write(&text, receipt),
                Some(Work::GiveBack(file, text)) => file.give_back(text.as_deref()),
                None => Ok(()),
            };
            if let Err(error) = done {
                (change.action, change.problem) = (Action::Manual, Some(format!("{error:#}")));
            }
        }
        self.applied = true;
        Ok(())
    }

    pub fn check(&self) -> Result<()> {
        let left = self.changes.iter().filter(|change| change.action == Action::Manual);
        let left: Vec<String> = left.map(|change| change.path.display().to_string()).collect();
        ensure!(left.is_empty(), "{} must be edited by hand", left.join(", "));
        Ok(())
    }
}

/// Before it is applied, it shows each text that it would write.
impl fmt::Display for Changes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (mut lines, mut shown) = (Vec::new(), Vec::new());
        lines.extend(
            self.copy_to
                .iter()
                .map(|path| format!("copy this program to {}, where it will last", path.display())),
        );
        for Change { client, path, action, setting, problem, .. } in &self.changes {
            let what = match (action, self.applied) {
                (Action::Add, true) => "added to",
                (Action::Add, false) => "add to",
                (Action::Update, true) => "updated in",
                (Action::Update, false) => "update in",
                (Action::Remove, true) => "removed from",
                (Action::Remove, false) => "remove from",
                (Action::Keep, _) => "already in",
                (Action::Manual, _) => "left alone:",
            };
            lines.push(format!("{client}: {what} {}", path.display()));
            let by_hand = if setting.is_empty() { "remove GraphFlow's entry" } else { "add this" };
            lines.extend(problem.iter().map(|problem| {
                format!("    {problem}. Mend it and run this again, or {by_hand} yourself.")
            }));
            if problem.is_some()
                || (!self.applied && *action != Action::Keep && !shown.contains(&setting))
            {
                lines.extend(
                    setting.lines().map(|line| format!("    {line}").trim_end().to_owned()),
                );
                shown.push(setting);
            }
        }
        lines.extend(self.changes.is_empty().then(|| "Nothing to change.".to_owned()));
        lines.extend(self.notes.iter().filter(|_| self.applied).cloned());
        write!(out, "{}", lines.join("\n"))
    }
}
