//! Finds the project, wherever the client started the server.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use graphflow_service::{Settings, Workspace, root};
use rmcp::{Peer, RoleServer};
use tokio::sync::Mutex;

use super::job::{self, Activity};
use super::shelf::Shelf;
use crate::commands::ROOT_VARIABLE;

const ROOTS_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Project {
    pub workspace: Workspace,
    pub activity: Activity,
}

impl Project {
    /// Starts indexing it in the background.
    pub fn open(workspace: Workspace) -> Arc<Project> {
        let project = Arc::new(Project {
            workspace: workspace.stay_resident(),
            activity: Activity::default(),
        });
        job::index_in_background(project.clone());
        project
    }
}

pub(super) struct Projects {
    /// With several repositories, it has them all.
    pub shelf: Option<Shelf>,
    named_root: Option<PathBuf>,
    settings: Settings,
    current: Mutex<Option<Arc<Project>>>,
}

impl Projects {
    pub fn new(flag: Option<PathBuf>, settings: Settings, shelf: Option<Shelf>) -> Projects {
        let named = [flag, root::from_env(ROOT_VARIABLE)];
        Projects {
            shelf,
            named_root: named.into_iter().flatten().find(|path| is_expanded(path)),
            settings,
            current: Mutex::default(),
        }
    }

    pub fn loaded_count(&self) -> usize {
        self.shelf.as_ref().map_or(1, Shelf::loaded_count)
    }

    pub async fn forget(&self) {
        *self.current.lock().await = None;
    }

    /// `root_dir`, from a call, can give a project to a server that has none. It can never lead one elsewhere.
    pub async fn find(
        &self,
        client: Option<&Peer<RoleServer>>,
        root_dir: Option<&Path>,
        repo: Option<&str>,
    ) -> Result<Arc<Project>> {
        if let Some(shelf) = &self.shelf {
            return shelf.take(repo);
        }
        ensure!(repo.is_none(), "this server has one repository; leave `repo` out");
        // A caller's folders are on its own machine.
        let root_dir = root_dir.filter(|_| !self.settings.is_remote);
        let root_dir = root_dir.filter(|path| is_expanded(path));
        let mut current = self.current.lock().await;
        let project = match current.take() {
            Some(project) => project,
            None => {
                let root = match (self.locate(client).await, root_dir) {
                    (Err(_), Some(asked)) => root::offered(asked)?,
                    (found, _) => found.map_err(|error| {
                        anyhow::anyhow!("no project: {error:#} (or `rootDir` in this call)")
                    })?,
                };
                let open =
                    if self.named_root.is_some() { Workspace::new } else { Workspace::found };
                Project::open(open(root, self.settings.clone()))
            }
        };
        *current = Some(project.clone());
        let root = project.workspace.root();
        let is_inside = root_dir.is_none_or(|asked| {
            root::explicit(&root.join(asked)).is_ok_and(|asked| {
                asked.starts_with(root) || asked == project.workspace.config_root()
            })
        });
        ensure!(
            is_inside,
            "this server serves only {}; leave `rootDir` out, or start another with --root",
            root.display()
        );
        Ok(project)
    }

    async fn locate(&self, client: Option<&Peer<RoleServer>>) -> Result<PathBuf> {
        if let Some(named) = &self.named_root {
            return root::explicit(named);
        }
        let mut offered =
            client_roots(client).await.into_iter().chain(root::from_env("CLAUDE_PROJECT_DIR"));
        offered.find_map(|path| root::offered(&path).ok()).map_or_else(root::discover, Ok)
    }
}

/// A client that does not know `${workspaceFolder}` passes it on as it is.
fn is_expanded(path: &Path) -> bool {
    path.exists() || !path.to_string_lossy().contains("${")
}

#[expect(deprecated, reason = "clients of the older protocol revisions give their roots this way")]
async fn client_roots(client: Option<&Peer<RoleServer>>) -> Vec<PathBuf> {
    let Some(client) = client
        .filter(|client| client.peer_info().is_some_and(|info| info.capabilities.roots.is_some()))
    else {
        return Vec::new();
    };
    let Ok(Ok(listed)) = tokio::time::timeout(ROOTS_TIMEOUT, client.list_roots()).await else {
        return Vec::new();
    };
    listed
        .roots
        .iter()
        .filter_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok())
        .collect()
}
