//! Where the index is kept for each `graphPolicy.transport`. One engine serves them all.

use std::path::{Path, PathBuf};

use graphflow_config::{Config, Transport};
use graphflow_error::{Context, Result};
use graphflow_monitor::notice;
use graphflow_store::{Location, Seal};

use crate::Workspace;

/// Where 1.0 kept its graph, the later first.
const USUAL_GRAPHS: [&str; 2] = ["graphflow-out/graphflow-graph.json", "tmp/graphflow-graph.json"];

impl Workspace {
    pub(crate) fn location(&self, config: &Config) -> Result<Location> {
        let (policy, usual) = (&config.graph_policy, Location::default_in(self.root()));
        let chosen = match (&self.settings().store, policy.transport()) {
            (Some(store), _) => std::path::absolute(store)?,
            (None, Transport::Memory) => return Ok(Location { is_in_memory: true, ..usual }),
            (None, Transport::Sqlite)
                if !policy.graph_store_path.is_empty() && !policy.names_a_json_store() =>
            {
                PathBuf::from(&policy.graph_store_path)
            }
            (None, Transport::Sqlite | Transport::File | Transport::McpHttp) => return Ok(usual),
        };
        let file = graphflow_files::resolve(self.root(), &chosen);
        let file = file.with_context(|| {
            format!("{} cannot hold the index; choose another file", chosen.display())
        })?;
        let location = Location { file, is_default: false, is_in_memory: false };
        if self.settings().store.is_none()
            && policy.transport.is_some()
            && location.seal() == Seal::Missing
            && location.holds_something_else()
        {
            notice(format!(
                "{} is left as it is, since it is no index of this version; the index is {}",
                chosen.display(),
                usual.file.display()
            ));
            return Ok(usual);
        }
        Ok(location)
    }

    /// 1.0's JSON graph, if it is to be kept up to date. `--store` keeps all writes out of the root.
    pub(crate) fn graph_file(&self, config: &Config) -> Option<PathBuf> {
        let policy = Some(&config.graph_policy).filter(|_| self.settings().store.is_none())?;
        let is_chosen = policy.transport() == Transport::File;
        if !policy.graph_store_path.is_empty() {
            return graphflow_files::resolve(self.root(), Path::new(&policy.graph_store_path))
                .filter(|_| is_chosen);
        }
        // It was 1.0's default, so its users may never have named it.
        if !(is_chosen || (self.settings().is_compat && policy.transport.is_none())) {
            return None;
        }
        let usual = USUAL_GRAPHS
            .iter()
            .filter_map(|name| graphflow_files::resolve(self.root(), Path::new(name)));
        usual
            .filter(|file| file.starts_with(self.root()) && (is_chosen || file.exists()))
            .min_by_key(|file| !file.exists())
    }

    /// The transport, and the file that a user of it knows as the store.
    pub fn store(&self) -> Result<(Transport, Option<PathBuf>)> {
        let config = self.config()?;
        let location = self.location(&config)?;
        Ok(match self.graph_file(&config) {
            Some(file) => (Transport::File, Some(file)),
            None if location.is_in_memory => (Transport::Memory, None),
            None if self.team().has_team(&config) => (Transport::McpHttp, Some(location.file)),
            None => (Transport::Sqlite, Some(location.file)),
        })
    }
}
