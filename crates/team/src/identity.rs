//! Tells whether a store and a checkout are of the same project.

use std::collections::BTreeSet;
use std::time::Duration;

use graphflow_compat_v1::Node;
use graphflow_error::Result;
use graphflow_git::{Git, Repository};
use graphflow_host::Purpose;
use graphflow_monitor::Silent;
use graphflow_text::content_hash;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Team;

/// The node in which a store keeps it.
pub(crate) const PROJECT: &str = "graphflow:project";
const SAMPLED_FILES: usize = 64;
const GIT_TIMEOUT: Duration = Duration::from_secs(30);

/// It holds only hashes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Identity {
    /// The root's folder in its repository.
    folder: Option<u32>,
    /// The commits with no parent. A shallow clone knows none.
    first_commits: BTreeSet<u32>,
    remotes: BTreeSet<u32>,
    /// Some paths, and the symbols in them, for a project that git says nothing of.
    sample: BTreeSet<u32>,
}

fn hash(text: &str) -> u32 {
    content_hash(text.as_bytes()) as u32
}

/// `host/owner/name`, whatever the protocol and the user. `None` for a folder.
fn remote_name(url: &str) -> Option<String> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (host, path) = rest.rsplit('@').next()?.split_once([':', '/'])?;
    let path = path.trim_start_matches(char::is_numeric).trim_matches('/').trim_end_matches(".git");
    (host.len() > 2).then(|| format!("{host}/{path}").to_lowercase())
}

impl Identity {
    pub fn node(&self) -> Node {
        let (id, kind) = (PROJECT.to_owned(), "Decision".to_owned());
        Node { id, kind, content: String::new(), metadata: json!({ "identity": self }) }
    }

    /// What does not change with the files. `None` if that is too little to go by.
    pub fn lasting_part(&self) -> Option<u32> {
        let is_known = !self.first_commits.is_empty() || !self.remotes.is_empty();
        is_known.then(|| hash(&format!("{:?}", (self.folder, &self.first_commits, &self.remotes))))
    }

    /// Projects that began as clones of one template share their first commit. So that is enough
    /// only if nothing says otherwise, or if the store `is_named_here`, by the project's own config.
    pub fn is_same_project(&self, other: &Identity, is_named_here: bool) -> bool {
        let share = |own: &BTreeSet<u32>, theirs: &BTreeSet<u32>| {
            (!own.is_empty() && !theirs.is_empty()).then(|| !own.is_disjoint(theirs))
        };
        let by_git = match (
            share(&self.remotes, &other.remotes),
            share(&self.first_commits, &other.first_commits),
        ) {
            (Some(false), by_history) if is_named_here => by_history,
            (by_remote, by_history) => by_remote.or(by_history),
        };
        let shared = self.sample.intersection(&other.sample).count();
        let is_alike = 2 * shared > self.sample.len().max(other.sample.len());
        by_git.map_or(is_alike, |is_same| is_same && (self.folder == other.folder || is_alike))
    }
}

impl Team {
    pub(crate) fn identity(&self) -> Result<Identity> {
        let (root, mut identity) = (self.host.root(), Identity::default());
        if let Some(repository) = root.ancestors().find_map(Repository::at) {
            let git = |args: &[&str]| {
                Git { root, timeout: GIT_TIMEOUT }.run(args, "").unwrap_or_default()
            };
            identity.folder = Some(hash(
                &root
                    .strip_prefix(&repository.top)
                    .map_err(graphflow_error::Error::other)?
                    .to_string_lossy()
                    .replace('\\', "/"),
            ));
            let urls = git(&["config", "--get-regexp", r"^remote\..*\.url$"]);
            let names = urls.lines().filter_map(|line| remote_name(line.split_once(' ')?.1));
            identity.remotes = names.map(|name| hash(&name)).collect();
            if git(&["rev-parse", "--is-shallow-repository"]).trim() == "false" {
                identity.first_commits =
                    git(&["rev-list", "--max-parents=0", "HEAD"]).lines().map(hash).collect();
            }
        }
        identity.sample = self.host.with_index(Purpose::Inspection, &Silent, |current| {
            let mut files = Vec::from_iter(&current.snapshot.catalog.files);
            files.sort_by_cached_key(|file| hash(&file.path));
            let mut sample = BTreeSet::new();
            for file in files
                .into_iter()
                .filter(|file| !file.path.starts_with("graphflow."))
                .take(SAMPLED_FILES)
            {
                sample.insert(hash(&file.path));
                let symbols = current.snapshot.symbols(file.id)?;
                sample.extend(
                    symbols
                        .iter()
                        .take(8)
                        .map(|symbol| hash(&format!("{}#{}", file.path, symbol.name))),
                );
            }
            Ok(sample)
        })?;
        Ok(identity)
    }
}

#[test]
fn a_remote_is_the_same_over_any_protocol() {
    for url in [
        "git@Host.example:team/app.git",
        "https://me:t@host.example/team/app/",
        "ssh://git@host.example:22/team/app",
    ] {
        assert_eq!(remote_name(url).as_deref(), Some("host.example/team/app"));
    }
    assert_eq!(
        (remote_name("/srv/app"), remote_name("../app"), remote_name("C:/app")),
        (None, None, None)
    );
}
