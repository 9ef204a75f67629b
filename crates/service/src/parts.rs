//! Gives each group of operations what it needs of the project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use graphflow_compat_v1::{Compat, Engine};
use graphflow_config::{Config, Transport};
use graphflow_error::Result;
use graphflow_graph::FileId;
use graphflow_host::{Host, Operation, Purpose, Settings};
use graphflow_index::Mode;
use graphflow_learn_tasks::{Learning, LessonList, SkillInsights};
use graphflow_llm_tasks::Models;
use graphflow_monitor::Monitor;
use graphflow_planner::Planner;
use graphflow_runner::Runs;
use graphflow_search::Pack;
use graphflow_state::Storage;
use graphflow_team::Team;
use graphflow_vectors::VectorSearch;

use crate::Workspace;
use crate::questions::PreviewRequest;

impl Workspace {
    pub(crate) fn host(&self) -> &(dyn Host + 'static) {
        self
    }

    fn shared_host(&self) -> Arc<dyn Host> {
        Arc::new(self.clone())
    }

    pub fn models(&self) -> Models {
        Models { host: self.shared_host(), cache: self.shared.models.clone() }
    }

    pub fn vectors(&self) -> VectorSearch {
        VectorSearch { host: self.shared_host(), cache: self.shared.vectors.clone() }
    }

    pub fn learning(&self) -> Learning {
        Learning {
            host: self.shared_host(),
            models: self.models(),
            cache: self.shared.learning.clone(),
        }
    }

    pub fn planner(&self) -> Planner {
        Planner { host: self.shared_host(), models: self.models() }
    }

    pub fn runs(&self) -> Runs {
        Runs {
            host: self.shared_host(),
            planner: self.planner(),
            models: self.models(),
            learning: self.learning(),
            queries: Arc::new(self.clone()),
        }
    }

    pub fn team(&self) -> Team {
        let members = self.repositories().iter().map(|(name, one)| (name.clone(), one.team()));
        Team {
            host: self.shared_host(),
            config_root: self.config_root().to_owned(),
            learning: self.learning(),
            members: members.collect(),
            cache: self.shared.team.clone(),
        }
    }

    pub fn compat(&self) -> Compat {
        Compat {
            host: self.shared_host(),
            planner: self.planner(),
            runs: self.runs(),
            engine: Arc::new(self.clone()),
        }
    }

    /// The edit also goes to the repositories that the lesson is about.
    pub fn edit_lesson(
        &self,
        id: &str,
        text: Option<&str>,
        about: &[String],
        monitor: &dyn Monitor,
    ) -> Result<LessonList> {
        let (lesson, listed) = self.learning().edit_lesson(id, text, about, monitor)?;
        self.team().hand_to_repositories(&[lesson])?;
        Ok(listed)
    }

    /// With the skills of a graph that 1.0 left.
    pub fn skill_insights(&self, limit: usize, monitor: &dyn Monitor) -> Result<SkillInsights> {
        self.compat().update_graph_file(monitor)?;
        self.learning().skill_insights(limit, self.store()?.0)
    }
}

impl Host for Workspace {
    fn root(&self) -> &Path {
        Workspace::root(self)
    }

    fn repository_roots(&self) -> Vec<&Path> {
        self.repositories().iter().map(|(_, member)| member.root()).collect()
    }

    fn settings(&self) -> &Settings {
        Workspace::settings(self)
    }

    fn config(&self) -> Result<Config> {
        Workspace::config(self)
    }

    fn storage(&self, config: &Config) -> Result<Storage<'_>> {
        Ok(Storage {
            root: self.root(),
            location: self.location(config)?,
            is_detached: self.settings().store.is_some(),
            connections: &self.shared.connections,
            remote: self.settings().remote_log.clone(),
        })
    }

    fn is_resident(&self) -> bool {
        self.shared.background.get().is_some()
    }

    fn read_index(
        &self,
        purpose: Purpose,
        monitor: &dyn Monitor,
        operation: Operation,
    ) -> Result<()> {
        self.run_on_index(purpose, monitor, operation)
    }

    fn wake_background(&self) {
        self.shared.background.get().inspect(|background| background.catch_up_soon());
    }
}

impl Engine for Workspace {
    fn pack(
        &self,
        query: &str,
        anchors: Vec<String>,
        max_tokens: usize,
        monitor: &dyn Monitor,
    ) -> Result<Pack> {
        let (query, max_tokens) = (query.to_owned(), Some(max_tokens));
        self.preview(&PreviewRequest { query, anchors, max_tokens, ..Default::default() }, monitor)
    }

    fn update_index(&self, mode: Mode, monitor: &dyn Monitor) -> Result<Vec<FileId>> {
        self.index_all(mode, None, monitor)?;
        Ok(Vec::from_iter(self.shared.indexer.take_read_files()))
    }

    fn graph_file(&self, config: &Config) -> Option<PathBuf> {
        Workspace::graph_file(self, config)
    }

    fn store(&self) -> Result<(Transport, Option<PathBuf>)> {
        Workspace::store(self)
    }
}
