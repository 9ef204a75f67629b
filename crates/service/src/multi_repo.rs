//! Several repositories as one project. Its root is the closest folder around them, of which only
//! they are indexed, so one resolver links their packages and one ranking scores their files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use graphflow_error::{Context, Result, UsageError, ensure};
use graphflow_graph::Span;
use graphflow_host::Settings;
use graphflow_index::Member;
use graphflow_navigate::Change;

use crate::Workspace;

/// What a workspace of several repositories has beside its index.
#[derive(Default)]
pub(crate) struct MultiRepo {
    /// Each with its path from the root.
    pub members: Vec<(String, Workspace)>,
}

impl Workspace {
    /// `roots` come from the functions in [`crate::root`].
    pub fn multi_repo(mut roots: Vec<PathBuf>, mut settings: Settings) -> Result<Workspace> {
        roots.sort();
        roots.dedup();
        if let [only] = &roots[..] {
            return Ok(Workspace::new(only.clone(), settings));
        }
        if let Some(pair) = roots.windows(2).find(|pair| pair[1].starts_with(&pair[0])) {
            graphflow_error::bail!(UsageError(format!(
                "{} is inside {}; give only one of them",
                pair[1].display(),
                pair[0].display()
            )));
        }
        let around =
            roots[0].ancestors().find(|folder| roots.iter().all(|root| root.starts_with(folder)));
        let around = around.context("the repositories must be on one drive")?.to_owned();
        let member = |root: &PathBuf| {
            let name = root
                .strip_prefix(&around)
                .unwrap_or(root)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            let own_name = format!("{:016x}.db", graphflow_text::content_hash(name.as_bytes()));
            let store = settings.store.as_ref().map(|store| store.with_file_name(own_name));
            (name, Workspace::new(root.clone(), Settings { store, ..settings.clone() }))
        };
        let multi_repo = MultiRepo { members: roots.iter().map(member).collect() };
        if settings.store.is_none() {
            let names =
                Vec::from_iter(roots.iter().map(|root| root.as_os_str().as_encoded_bytes()))
                    .join(&0);
            let folder = graphflow_config::user_folder()?
                .join(format!("workspaces/{:016x}", graphflow_text::content_hash(&names)));
            std::fs::create_dir_all(&folder)
                .with_context(|| format!("cannot write {}", folder.display()))?;
            settings.store = Some(folder.join("index.db"));
        }
        Ok(Workspace::at(around.clone(), around, settings, Arc::new(multi_repo)))
    }

    /// Each with its path from the root. There are none unless it has [several](Workspace::multi_repo).
    pub fn repositories(&self) -> &[(String, Workspace)] {
        &self.shared.multi_repo.members
    }

    /// The repository in which that run was started alone.
    pub fn repository_of_run(&self, id: &str) -> Option<&str> {
        self.repositories()
            .iter()
            .find(|(_, member)| member.runs().run_status(id).is_ok())
            .map(|(name, _)| name.as_str())
    }

    /// What each lets into its own index, or shuts out, goes for this one too.
    pub(crate) fn members(&self) -> Result<Vec<Member>> {
        let member = |(name, member): &(String, Workspace)| {
            ensure!(
                member.root().is_dir(),
                "the repository {name} is gone; put it back, or leave its --repo out"
            );
            let policy = member.config()?.graph_policy;
            Ok(Member {
                prefix: format!("{name}/"),
                include: policy.include,
                exclude: policy.exclude,
            })
        };
        self.repositories().iter().map(member).collect()
    }

    /// In every repository that has `revision`.
    pub(crate) fn changes_since(&self, revision: &str) -> Result<Vec<Change>> {
        let (mut all, mut failures, repositories) = (Vec::new(), Vec::new(), self.repositories());
        if repositories.is_empty() {
            return diff(self.root(), revision);
        }
        for (name, member) in repositories {
            match diff(member.root(), revision) {
                Ok(changes) => all.extend(
                    changes
                        .into_iter()
                        .map(|change| Change { path: format!("{name}/{}", change.path), ..change }),
                ),
                Err(error) => failures.push(format!("{name}: {error:#}")),
            }
        }
        ensure!(failures.len() < repositories.len(), "{}", failures[0]);
        failures.into_iter().for_each(|failure| {
            graphflow_monitor::notice(format!("left out of the diff: {failure}"))
        });
        Ok(all)
    }
}

fn diff(root: &Path, revision: &str) -> Result<Vec<Change>> {
    let in_spans = |change: graphflow_git::Change| {
        let graphflow_git::Change { path, lines, old_text, is_deleted, is_unknown } = change;
        let lines = lines.iter().map(|range| Span { start: *range.start(), end: *range.end() });
        Change { path, lines: lines.collect(), old_text, is_deleted, is_unknown }
    };
    Ok(graphflow_git::changes_since(root, revision)?.into_iter().map(in_spans).collect())
}
