//! What a viewer draws.

use std::sync::Arc;

use graphflow_error::Result;
use graphflow_git::Repository;
use graphflow_graph::{NodeId, Span};
use graphflow_host::{Current, Purpose};
use graphflow_monitor::Monitor;
use graphflow_navigate::{Completions, Names, Opened, RouteFlow, ViewerGraph};
use graphflow_snapshot::anchor::{self, Anchored};
use graphflow_snapshot::fidelity::{encoding_note, masking_note};
use graphflow_store::FileLink;
use graphflow_text::content_hash;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::Workspace;

const MAX_SOURCE_LINES: usize = 2_000;

/// What is made from the whole index for a viewer, each for one generation.
#[derive(Default)]
pub(crate) struct ViewerCache {
    file_links: Kept<Vec<FileLink>>,
    names: Kept<Names>,
}

type Kept<T> = Mutex<Option<(i64, Arc<T>)>>;

fn kept<T>(slot: &Kept<T>, current: &Current, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
    let (generation, mut kept) = (current.snapshot.store.generation()?, slot.lock());
    match kept.as_ref().filter(|(own, _)| *own == generation) {
        Some((_, value)) => Ok(value.clone()),
        None => Ok(kept.insert((generation, Arc::new(make()?))).1.clone()),
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ViewerLayer {
    #[default]
    Code,
    /// Files that change together, skills and lessons.
    Learning,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    path: String,
    start_line: u32,
    lines: Vec<String>,
    /// Lines past the limit.
    more: usize,
    /// Where the lines are not the file's own.
    notes: Vec<String>,
}

#[derive(Serialize)]
pub struct IndexStatus {
    root: String,
    files: usize,
    /// Changes when the index does. It is text, since JavaScript would round it.
    generation: String,
    /// So does each of these, when that changes.
    lessons: String,
    commit: String,
    config: String,
}

impl Workspace {
    pub fn index_status(&self, monitor: &dyn Monitor) -> Result<IndexStatus> {
        // A viewer asks all the time, which must not keep the background busy.
        let host = self.host();
        host.with_index(Purpose::Inspection, monitor, |Current { snapshot, config, .. }| {
            let roots = [host.repository_roots(), vec![self.root()]].concat();
            let heads = roots
                .iter()
                .filter_map(|root| Some(root.ancestors().find_map(Repository::at)?.head_stamp()));
            let memory = host.storage(config)?.open_if_free();
            let lessons = memory.as_ref().map(|cached| cached.memory.lessons_version());
            memory.into_iter().for_each(|memory| self.shared.connections.keep(memory));
            let stamp = |state: String| content_hash(state.as_bytes()).to_string();
            Ok(IndexStatus {
                lessons: stamp(format!("{:?}", lessons.transpose()?)),
                commit: stamp(format!("{:?}", Vec::from_iter(heads))),
                config: stamp(serde_json::to_string(config)?),
                root: self.root().display().to_string(),
                files: snapshot.catalog.files.len(),
                generation: snapshot.store.generation()?.to_string(),
            })
        })
    }

    pub fn viewer_graph(
        &self,
        opened: Opened,
        layer: ViewerLayer,
        monitor: &dyn Monitor,
    ) -> Result<ViewerGraph> {
        let name = self.root().file_name().unwrap_or_default().to_string_lossy();
        self.host().with_current(
            Purpose::Question,
            monitor,
            |current @ Current { snapshot, .. }| {
                let mut viewer_graph = ViewerGraph::of(snapshot, &name, opened)?;
                match layer {
                    ViewerLayer::Code => {
                        let links = kept(&self.shared.viewer.file_links, current, || {
                            Ok(snapshot.store.links_by_kind()?)
                        })?;
                        viewer_graph.link_code(snapshot, &links)?
                    }
                    ViewerLayer::Learning => self.add_learned(current, &mut viewer_graph)?,
                }
                Ok(viewer_graph)
            },
        )
    }

    pub fn complete(
        &self,
        typed: &str,
        limit: usize,
        monitor: &dyn Monitor,
    ) -> Result<Completions> {
        self.host().with_current(
            Purpose::Question,
            monitor,
            |current @ Current { snapshot, .. }| {
                let names = kept(&self.shared.viewer.names, current, || Ok(Names::of(snapshot)?))?;
                Ok(graphflow_navigate::complete(snapshot, &names, typed, limit)?)
            },
        )
    }

    pub fn definition_at(
        &self,
        path: &str,
        line: u32,
        name: &str,
        monitor: &dyn Monitor,
    ) -> Result<Option<String>> {
        self.host().with_current(Purpose::Question, monitor, |Current { snapshot, .. }| {
            Ok(graphflow_navigate::definition_at(snapshot, path, line, name)?)
        })
    }

    /// `None` if there is no such route.
    pub fn route_flow(
        &self,
        label: &str,
        declared_at: &str,
        monitor: &dyn Monitor,
    ) -> Result<Option<RouteFlow>> {
        self.host().with_current(Purpose::Question, monitor, |Current { snapshot, .. }| {
            Ok(graphflow_navigate::route_flow(snapshot, label, declared_at)?)
        })
    }

    fn add_learned(
        &self,
        Current { snapshot, .. }: &Current,
        viewer_graph: &mut ViewerGraph,
    ) -> Result<()> {
        let (node_of, mut links) =
            (|path: &str| snapshot.catalog.at(path).map(|file| NodeId::from(file.id)), Vec::new());
        for file in &snapshot.catalog.files {
            let co_changes = snapshot
                .learned
                .map(|learned| learned.co_changes(snapshot, &[&file.path]))
                .unwrap_or_default();
            links.extend(co_changes.iter().filter_map(|one| {
                Some((file.id.into(), node_of(&one.path)?, "changes with", one.together as u32))
            }));
        }
        if let Some(memory) = self.host().existing_memory()? {
            for skill in memory.skills(false)? {
                let files: Vec<NodeId> =
                    skill.files.iter().filter_map(|path| node_of(path)).collect();
                links.extend(
                    files
                        .windows(2)
                        .map(|pair| (pair[0], pair[1], "skill", skill.successes as u32)),
                );
            }
            for subject in memory.lessons()?.iter().flat_map(|lesson| &lesson.about) {
                let at = match graphflow_learn::lessons::locate(snapshot, subject)?.node {
                    Some(graphflow_navigate::Node::Symbol(symbol)) => {
                        viewer_graph.position(symbol.id())
                    }
                    node => node.and_then(|node| {
                        let own = node.anchor(snapshot).ok()?;
                        viewer_graph
                            .nodes
                            .iter()
                            .position(|shown| shown.id == own)
                            .or(viewer_graph.position((*node.files(snapshot).first()?).into()))
                    }),
                };
                at.into_iter().for_each(|at| viewer_graph.nodes[at].lessons += 1);
            }
        }
        viewer_graph.link(links);
        Ok(())
    }

    /// `None` for a folder.
    pub fn source(&self, id: &str, monitor: &dyn Monitor) -> Result<Option<Source>> {
        self.host().with_current(Purpose::Question, monitor, |Current { snapshot, .. }| {
            let (file, Span { start, end }) = match anchor::resolve(snapshot, id)? {
                Anchored::Folder(_) => return Ok(None),
                Anchored::Lines(file, span) => (file, span),
                Anchored::Symbol(symbol) => (snapshot.file(symbol.file)?, symbol.span),
            };
            let (all, count) = (snapshot.lines(file.id)?, (end - start + 1) as usize);
            let lines = all
                .iter()
                .skip(start as usize - 1)
                .take(count.min(MAX_SOURCE_LINES))
                .cloned()
                .collect();
            Ok(Some(Source {
                path: file.path.clone(),
                start_line: start,
                lines,
                more: count.saturating_sub(MAX_SOURCE_LINES),
                notes: Vec::from_iter(
                    masking_note(file, |line| (start..=end).contains(&line))
                        .into_iter()
                        .chain(encoding_note(file)),
                ),
            }))
        })
    }
}
