//! Several repositories as one project. Its root is the closest folder around them, of which only
//! they are indexed, so one resolver links their packages and one ranking scores their files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use graphflow_index::Member;
use graphflow_navigate::Change;

use crate::{Settings, UsageError, Workspace, config, diff};

impl Workspace {
    /// `roots` come from the functions in [`crate::root`].
    pub fn joint(mut roots: Vec<PathBuf>, mut settings: Settings) -> Result<Workspace> {
        roots.sort();
        roots.dedup();
        if let [only] = &roots[..] {
            return Ok(Workspace::new(only.clone(), settings));
        }
        if let Some(pair) = roots.windows(2).find(|pair| pair[1].starts_with(&pair[0])) {
            anyhow::bail!(UsageError(format!(
                "{} is inside {}; give only one of them",
                pair[1].display(),
                pair[0].display()
            )));
        }
        let around =
            roots[0].ancestors().find(|folder| roots.iter().all(|root| root.starts_with(folder)));
        let around = around.context("the repositories must be on one drive")?.to_owned();
        if settings.store.is_none() {
            let names =
                Vec::from_iter(roots.iter().map(|root| root.as_os_str().as_encoded_bytes()))
                    .join(&0);
            let folder = config::user_folder()?
                .join(format!("workspaces/{:016x}", graphflow_text::content_hash(&names)));
            std::fs::create_dir_all(&folder)
                .with_context(|| format!("cannot write {}", folder.display()))?;
            settings.store = Some(folder.join("index.db"));
        }
        Ok(Workspace::new(around, Settings { members: roots, ..settings }))
    }

    /// Each repository's path from the root, and its folder.
    pub fn repositories(&self) -> Vec<(String, PathBuf)> {
        let name = |member: &PathBuf| {
            self.relative(&member.to_string_lossy()).trim_start_matches("./").to_owned()
        };
        self.settings().members.iter().map(|member| (name(member), member.clone())).collect()
    }

    /// Whether a path with no links in it belongs to the project.
    pub(crate) fn holds(&self, real: &Path) -> bool {
        let members = &self.settings().members;
        real.starts_with(self.root())
            && (members.is_empty() || members.iter().any(|member| real.starts_with(member)))
    }

    /// What each shuts out of its own index stays out of this one.
    pub(crate) fn members(&self) -> Result<Vec<Member>> {
        let member = |root: &PathBuf| {
            Ok(Member {
                exclude: config::load(root, self.settings().config.as_deref(), None)?
                    .graph_policy
                    .exclude,
                root: root.clone(),
            })
        };
        self.settings().members.iter().map(member).collect()
    }

    /// In every repository that has `revision`.
    pub(crate) fn changes_since(&self, revision: &str) -> Result<Vec<Change>> {
        let (mut all, mut failures, repositories) = (Vec::new(), Vec::new(), self.repositories());
        if repositories.is_empty() {
            return diff::since(self.root(), revision);
        }
        for (name, folder) in &repositories {
            match diff::since(folder, revision) {
                Ok(changes) => all.extend(
                    changes
                        .into_iter()
                        .map(|change| Change { path: format!("{name}/{}", change.path), ..change }),
                ),
                Err(error) => failures.push(format!("{name}: {error:#}")),
            }
        }
        ensure!(failures.len() < repositories.len(), "{}", failures[0]);
        failures
            .into_iter()
            .for_each(|failure| crate::notice(format!("left out of the diff: {failure}")));
        Ok(all)
    }
}
