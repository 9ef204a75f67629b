//! The commands that connect agents.

use std::io::{IsTerminal, Write};

use graphflow_config::{Config, LOCAL_EMBEDDING_MODEL, ProviderName};
use graphflow_error::{Context, Result, UsageError, ensure};
use graphflow_host::Requester;
use graphflow_llm_tasks::DownloadRequest;
use graphflow_setup::{Changes, Client, OwnProblems, Request, Scope, Site, checkup};

use super::Invocation;
use crate::args::setup::{Choice, Install};

const VECTORS_OFFER: &str = "\nAn embedding model makes search a little better. It is a download of 23 MB, and reads your code on this machine, in the background.\nUse it?";

fn agrees(question: &str) -> Result<bool> {
    let mut reply = String::new();
    write!(std::io::stderr(), "{question} [y/N] ")?;
    if std::io::stdin().read_line(&mut reply)? == 0 {
        writeln!(std::io::stderr())?;
    }
    Ok(["y", "yes"].contains(&&*reply.trim().to_lowercase()))
}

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

    pub(super) fn install(
        &self,
        Install { choice, hook, vectors, command }: Install,
    ) -> Result<()> {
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
        let can_embed = cfg!(feature = "local-model");
        ensure!(can_embed || !vectors, "this build runs no local model; leave out --vectors");
        ensure!(
            !vectors || self.leaves_vectors_open()?,
            "your config has its own embeddingPolicy; change that, or leave out --vectors"
        );
        self.carry_through(
            Changes::to_install(&site, &Request { clients, scope: choice.scope(), hook, command })?,
            &choice,
        )?;
        if can_embed && !choice.dry_run && (vectors || (!choice.yes && self.offer_vectors()?)) {
            self.turn_vectors_on()?;
        }
        Ok(())
    }

    fn leaves_vectors_open(&self) -> Result<bool> {
        let policy = graphflow_config::load_own(self.global.config.as_deref())?.embedding_policy;
        Ok(policy.enabled != Some(false)
            && policy.model.is_none()
            && policy.provider.is_none_or(|provider| matches!(provider, ProviderName::Local)))
    }

    /// Only a person is asked, and only one whose config says nothing of it.
    fn offer_vectors(&self) -> Result<bool> {
        let is_silent = |config: Config| {
            let policy = config.embedding_policy;
            policy.enabled.is_none() && policy.provider.is_none() && policy.model.is_none()
        };
        Ok(std::io::stdin().is_terminal()
            && graphflow_config::load_own(self.global.config.as_deref()).is_ok_and(is_silent)
            && agrees(VECTORS_OFFER)?)
    }

    fn turn_vectors_on(&self) -> Result<()> {
        let request =
            DownloadRequest { model: Some(LOCAL_EMBEDDING_MODEL.to_owned()), ..Default::default() };
        let download = request.run(&self.settings(), Requester::User, &self.bar)?;
        let file = graphflow_config::save(
            None,
            self.global.config.as_deref(),
            "embeddingPolicy.provider",
            "local".into(),
        )?;
        writeln!(std::io::stderr(), "{download}. {} now turns it on.", file.display())?;
        Ok(())
    }

    pub(super) fn uninstall(&self, choice: &Choice) -> Result<()> {
        let site = self.site(!choice.user)?;
        let clients = if choice.clients.is_empty() { Client::ALL } else { &choice.clients };
        self.carry_through(Changes::to_uninstall(&site, clients, choice.scope()), choice)
    }

    fn carry_through(&self, mut changes: Changes, choice: &Choice) -> Result<()> {
        if changes.has_work() && !choice.yes && !choice.dry_run {
            ensure!(
                agrees(&format!("{changes}\n\nMake these changes?"))?,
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
            if own.config.is_none() {
                own.unresolved_imports = workspace
                    .unresolved_imports(&self.bar)
                    .unwrap_or_else(|error| vec![cause(error)]);
            }
        }
        let found = checkup(&self.site(false)?, own, start_any);
        self.answer(&found, &found)?;
        Ok(found.check()?)
    }
}
