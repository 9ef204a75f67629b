//! Where each setting goes, and how it is put there or taken back.

use std::path::PathBuf;

use anyhow::Result;

use super::{Action, Work};
use crate::edit::{Setting, Syntax};
use crate::receipt::UserFile;
use crate::{Client, NAME, Scope, Site};

/// One setting, and the file that it belongs in.
pub(crate) struct Target {
    pub path: PathBuf,
    pub setting: Setting,
    within: Option<PathBuf>,
}

impl Target {
    pub(super) fn new(site: &Site, scope: Scope, path: PathBuf, setting: Setting) -> Target {
        Target { path, setting, within: site.root.clone().filter(|_| scope == Scope::Project) }
    }

    pub fn server(site: &Site, client: Client, scope: Scope, command: &[String]) -> Option<Target> {
        Some(Target::new(site, scope, client.config_file(site, scope)?, client.server(command)))
    }

    pub fn hook(site: &Site, client: Client, scope: Scope, command: String) -> Option<Target> {
        Some(Target::new(site, scope, client.hook_file(site, scope)?, Setting::Hook { command }))
    }

    pub(super) fn all_rules(site: &Site, client: Client, scope: Scope) -> Vec<Target> {
        let files = client.rules_files(site, scope).into_iter();
        files.map(|path| Target::new(site, scope, path, Setting::Rules)).collect()
    }

    /// Making the first choice of file would hide the second from the client.
    pub fn rules(site: &Site, client: Client, scope: Scope) -> Option<Target> {
        let all = Target::all_rules(site, client, scope);
        let existing = all.iter().position(|target| target.path.exists());
        all.into_iter().nth(existing.unwrap_or_default())
    }

    pub fn read(&self, site: &Site) -> Result<UserFile> {
        UserFile::read(site, &self.path, self.within.as_deref())
    }

    pub fn find(&self, site: &Site) -> Result<Option<serde_json::Value>> {
        self.setting.find(Syntax::of(&self.path), &self.read(site)?.text)
    }

    pub(super) fn put(&self, site: &Site, command: &[String]) -> Result<(Action, Option<Work>)> {
        let (file, syntax) = (self.read(site)?, Syntax::of(&self.path));
        let (was_there, (text, undo)) = (
            self.setting.find(syntax, &file.text)?.is_some(),
            self.setting.put(syntax, &file.text)?,
        );
        if text == file.text {
            return Ok((Action::Keep, None));
        }
        let mut receipt = file.receipt().filter(|_| was_there).unwrap_or_default();
        receipt.undo.extend(undo);
        receipt.command = command.to_vec();
        Ok((
            if was_there { Action::Update } else { Action::Add },
            Some(Work::Write(file, text, receipt)),
        ))
    }

    /// With no receipt: an entry from 1.0, or one with variables, is the user's own work.
    pub(super) fn seems_installed(&self, file: &UserFile) -> Result<bool> {
        let found =
            file.text.contains(NAME).then(|| self.setting.find(Syntax::of(&self.path), &file.text));
        Ok(found.transpose()?.flatten().is_some_and(|entry| {
            let is_plain = entry["env"].is_null() && entry["environment"].is_null();
            !matches!(self.setting, Setting::Server { .. })
                || (is_plain && Client::command_in(&entry).get(1).is_some_and(|word| word == "mcp"))
        }))
    }

    pub(super) fn take(&self, site: &Site) -> Result<(Action, Option<Work>)> {
        let (file, syntax) = (self.read(site)?, Syntax::of(&self.path));
        let receipt = file.receipt();
        if receipt.is_none() && !self.seems_installed(&file)? {
            return Ok((Action::Keep, None));
        }
        let text = self.setting.take(
            syntax,
            &file.text,
            receipt.as_ref().map_or(&[], |receipt| &receipt.undo),
        )?;
        if text == file.text {
            return Ok((Action::Keep, None));
        }
        let goes = syntax.is_blank(&text)
            && receipt.is_none_or(|receipt| receipt.created.contains(&file.path));
        Ok((Action::Remove, Some(Work::GiveBack(file, Some(text).filter(|_| !goes)))))
    }
}

impl Client {
    pub(super) fn config_scope(self, asked: Scope) -> Scope {
        if self.has_project_config() { asked } else { Scope::User }
    }

    /// Where its entry is. For a project, one in the user's config counts only if it names that project.
    pub(super) fn entry(self, site: &Site, scope: Scope) -> Option<Target> {
        let target = Target::server(site, self, self.config_scope(scope), &[String::new()])?;
        let names_it = || {
            target.find(site).ok().flatten().is_some_and(|entry| {
                Client::command_in(&entry).ends_with(&self.arguments(site, Scope::User))
            })
        };
        (self.config_scope(scope) == scope || names_it()).then_some(target)
    }

    pub(crate) fn is_connected(self, site: &Site, scope: Scope) -> bool {
        self.entry(site, scope)
            .is_some_and(|target| target.find(site).is_ok_and(|entry| entry.is_some()))
    }
}
