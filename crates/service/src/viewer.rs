//! What a viewer draws.

use std::collections::BTreeSet;
use std::sync::Arc;

use graphflow_error::Result;
use graphflow_graph::{NodeId, Span};
use graphflow_host::{Current, Purpose};
use graphflow_monitor::Monitor;
use graphflow_navigate::ViewerGraph;
use graphflow_snapshot::anchor::{self, Anchored};
use graphflow_snapshot::fidelity::{encoding_note, masking_note};
use graphflow_store::FileLink;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::Workspace;

const MAX_SOURCE_LINES: usize = 2_000;

/// The edges between files, for one generation of the index.
pub(crate) type FileLinks = Mutex<Option<(i64, Arc<[FileLink]>)>>;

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
}

impl Workspace {
    pub fn index_status(&self, monitor: &dyn Monitor) -> Result<IndexStatus> {
        // A viewer asks all the time, which must not keep the background busy.
        self.host().with_index(Purpose::Inspection, monitor, |Current { snapshot, .. }| {
            Ok(IndexStatus {
                root: self.root().display().to_string(),
                files: snapshot.catalog.files.len(),
                generation: snapshot.store.generation()?.to_string(),
            })
        })
    }

    pub fn viewer_graph(
        &self,
        open: &BTreeSet<String>,
        layer: ViewerLayer,
        monitor: &dyn Monitor,
    ) -> Result<ViewerGraph> {
        let name = self.root().file_name().unwrap_or_default().to_string_lossy();
        self.host().with_current(
            Purpose::Question,
            monitor,
            |current @ Current { snapshot, .. }| {
                let mut viewer_graph = ViewerGraph::of(snapshot, &name, open)?;
                match layer {
                    ViewerLayer::Code => {
                        viewer_graph.link_code(snapshot, &self.file_links(current)?)?
                    }
                    ViewerLayer::Learning => self.add_learned(current, &mut viewer_graph)?,
                }
                Ok(viewer_graph)
            },
        )
    }

    fn file_links(&self, Current { snapshot, .. }: &Current) -> Result<Arc<[FileLink]>> {
        let (generation, mut kept) = (snapshot.store.generation()?, self.shared.file_links.lock());
        match kept.as_ref().filter(|(own, _)| *own == generation) {
            Some((_, links)) => Ok(links.clone()),
            None => Ok(kept.insert((generation, snapshot.store.links_by_kind()?.into())).1.clone()),
        }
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
