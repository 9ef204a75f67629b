//! The commands that connect agents.

use std::io::Write;

use graphflow_error::{Context, Result, UsageError, ensure};
use graphflow_setup::{Changes, Client, OwnProblems, Request, Scope, Site, checkup};

use super::Invocation;
use crate::args::setup::{Choice, Install};

impl Choice {
    fn scope(&self) -> Scope {
        if self.user { Scope::User } else { Scope::Project }
    }
}

impl Invocation {
    fn site(&self, needs_root: bool) -> Result<Site> {
        let root = match self.config_root() {
            Err(error) if needs_root || self.global.root.is_some() => return Err(error),
            root => root.ok(),
        };
        Ok(Site { root, home: std::env::home_dir().context("there is no home folder; set HOME")? })
    }

    pub(super) fn install(&self, Install { choice, hook, command }: Install) -> Result<()> {
        let (site, mut clients) = (self.site(!choice.user)?, choice.clients.clone());
        if clients.is_empty() {
            clients.extend(Client::ALL.iter().filter(|client| client.is_on_machine(&site)));
        }
        let names = Vec::from_iter(Client::ALL.iter().map(Client::to_string)).join(", ");
        ensure!(!clients.is_empty(), "no client was found on this machine; name one of {names}");
        ensure!(
            !hook || clients.contains(&Client::Claude),
            UsageError("--hook is for Claude Code; install `claude` with it".to_owned())
        );
        self.carry_through(
            Changes::to_install(&site, &Request { clients, scope: choice.scope(), hook, command })?,
            &choice,
        )
    }

    pub(super) fn uninstall(&self, choice: &Choice) -> Result<()> {
        let site = self.site(!choice.user)?;
        let clients = if choice.clients.is_empty() { Client::ALL } else { &choice.clients };
        self.carry_through(Changes::to_uninstall(&site, clients, choice.scope()), choice)
    }

    fn carry_through(&self, mut changes: Changes, choice: &Choice) -> Result<()> {
        if changes.has_work() && !choice.yes && !choice.dry_run {
            let mut reply = String::new();
            write!(std::io::stderr(), "{changes}\n\nMake these changes? [y/N] ")?;
            if std::io::stdin().read_line(&mut reply)? == 0 {
                writeln!(std::io::stderr())?;
            }
            ensure!(
                ["y", "yes"].contains(&&*reply.trim().to_lowercase()),
                "nothing was changed; answer y, or pass --yes"
            );
        }
        if !choice.dry_run {
            changes.apply()?;
        }
        self.answer(&changes, &changes)?;
        Ok(changes.check()?)
    }

    pub(super) fn doctor(&self, start_any: bool) -> Result<()> {
        let mut own = OwnProblems::default();
        if let Ok(workspace) = self.workspace() {
            let cause = |error: graphflow_error::Error| format!("{error:#}");
            own.config = workspace.config().err().map(cause);
            own.memory =
                workspace.runs().check_memory().err().map(cause).filter(|_| own.config.is_none());
        }
        let found = checkup(&self.site(false)?, own, start_any);
        self.answer(&found, &found)?;
        Ok(found.check()?)
    }
}
