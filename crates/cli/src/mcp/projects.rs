//! Finds the project, wherever the client started the server.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use graphflow_error::{Context, Result, ensure};
use graphflow_host::Settings;
use graphflow_service::{Workspace, root, wsl};
use rmcp::{Peer, RoleServer};
use tokio::sync::Mutex;
use url::Url;

use super::pool::WorkspacePool;
use super::project::Project;
use crate::commands::ROOT_VARIABLE;

const ROOTS_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Projects {
    /// With several repositories, it has them all.
    pool: std::sync::Mutex<Option<Arc<WorkspacePool>>>,
    /// Whether the command line gave them, rather than the client.
    is_fixed: bool,
    max_bytes: usize,
    named_root: Option<PathBuf>,
    settings: Settings,
    current: Mutex<Option<Arc<Project>>>,
}

/// What a call says of the project that it is about.
#[derive(Default)]
pub(super) struct Place<'p> {
    /// It can give a project to a server that has none. It can never lead one elsewhere.
    pub root_dir: Option<&'p Path>,
    pub repo: Option<&'p str>,
    pub run: Option<&'p str>,
}

impl Projects {
    pub fn new(
        flag: Option<PathBuf>,
        settings: Settings,
        pool: Option<WorkspacePool>,
        max_bytes: usize,
    ) -> Projects {
        let named = [flag, root::from_env(ROOT_VARIABLE)];
        Projects {
            is_fixed: pool.is_some(),
            pool: pool.map(Arc::new).into(),
            max_bytes,
            named_root: named.into_iter().flatten().find(|path| is_expanded(path)),
            settings,
            current: Mutex::default(),
        }
    }

    pub fn pool(&self) -> Option<Arc<WorkspacePool>> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set_pool(&self, pool: Option<WorkspacePool>) {
        *self.pool.lock().unwrap_or_else(PoisonError::into_inner) = pool.map(Arc::new);
    }

    pub fn loaded_count(&self) -> usize {
        self.pool().map_or(1, |pool| pool.loaded_count())
    }

    pub async fn forget(&self) {
        let mut current = self.current.lock().await;
        *current = None;
        if !self.is_fixed {
            self.set_pool(None);
        }
    }

    pub async fn find(
        &self,
        client: Option<&Peer<RoleServer>>,
        Place { root_dir, repo, run }: Place<'_>,
    ) -> Result<Arc<Project>> {
        // A caller's folders are on its own machine.
        let root_dir = root_dir.filter(|path| !self.settings.is_remote && is_expanded(path));
        let mut current = self.current.lock().await;
        if current.is_none() && self.pool().is_none() {
            let roots = match (self.locate(client).await, root_dir) {
                (Err(_), Some(asked)) => vec![root::offered(asked)?],
                (found, _) => found.map_err(|error| {
                    graphflow_error::error!("no project: {error:#} (or `rootDir` in this call)")
                })?,
            };
            if let [root] = &roots[..] {
                let open =
                    if self.named_root.is_some() { Workspace::new } else { Workspace::found };
                *current = Some(Project::open(open(root.clone(), self.settings.clone())));
            } else {
                self.set_pool(Some(WorkspacePool::new(
                    Workspace::multi_repo(roots, self.settings.clone())?,
                    self.max_bytes,
                )));
                // The tools now take `repo`.
                if let Some(client) = client.cloned() {
                    tokio::spawn(async move { client.notify_tool_list_changed().await });
                }
            }
        }
        if let Some(pool) = self.pool() {
            drop(current);
            return pool.take(repo.or_else(|| pool.whole.repository_of_run(run?)));
        }
        ensure!(repo.is_none(), "this server has one repository; leave `repo` out");
        let project = current.clone().context("no project")?;
        let root = project.workspace.root();
        let is_inside = root_dir.is_none_or(|asked| {
            root::explicit(&root.join(wsl::own_form(asked))).is_ok_and(|asked| {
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

    async fn locate(&self, client: Option<&Peer<RoleServer>>) -> Result<Vec<PathBuf>> {
        if let Some(named) = &self.named_root {
            return Ok(vec![root::explicit(named)?]);
        }
        // Cursor names its folders in a variable too.
        let in_variable = std::env::var("WORKSPACE_FOLDER_PATHS").unwrap_or_default();
        let offers = [
            client_roots(client).await,
            Vec::from_iter(root::from_env("CLAUDE_PROJECT_DIR")),
            in_variable.split(',').map(PathBuf::from).filter(|path| path.is_absolute()).collect(),
        ];
        for offer in offers {
            let mut roots =
                Vec::from_iter(offer.iter().filter_map(|path| root::offered(path).ok()));
            // A folder inside another is served with that one.
            roots.sort();
            roots.dedup_by(|inner, outer| inner.starts_with(outer));
            if !roots.is_empty() {
                return Ok(roots);
            }
            offer.iter().try_for_each(|path| wsl::refuse_from_windows(path))?;
        }
        Ok(vec![root::discover()?])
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
    listed.roots.iter().filter_map(|root| folder_of(&root.uri)).collect()
}

fn folder_of(uri: &str) -> Option<PathBuf> {
    let uri = Url::parse(uri).ok()?;
    uri.to_file_path().ok().or_else(|| {
        // Windows has WSL's files on a host, which Unix paths cannot have.
        let host = uri.host_str().filter(|host| ["wsl$", "wsl%24", "wsl.localhost"].contains(host));
        let path = Url::parse(&format!("file://{}", uri.path())).ok()?.to_file_path().ok()?;
        host.map(|_| format!("//wsl.localhost{}", path.display()).into())
    })
}
