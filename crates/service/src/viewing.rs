//! What a viewer draws.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use graphflow_context::anchor::{self, Anchored};
use graphflow_context::fidelity::{encoding_note, masking_note};
use graphflow_graph::{NodeId, Span};
use graphflow_index::Monitor;
use graphflow_navigate::Scene;
use graphflow_store::FileLink;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::Workspace;
use crate::current::{Current, Purpose};

const MAX_SOURCE_LINES: usize = 2_000;

/// The edges between files, for one generation of the index.
pub(crate) type FileLinks = Mutex<Option<(i64, Arc<[FileLink]>)>>;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SceneLayer {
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
pub struct Pulse {
    root: String,
    files: usize,
    /// Changes when the index does. It is text, since JavaScript would round it.
    generation: String,
}

impl Workspace {
    pub fn pulse(&self, monitor: &dyn Monitor) -> Result<Pulse> {
        // A viewer asks all the time, which must not keep the background busy.
        self.with_index(Purpose::Inspection, monitor, |Current { view, .. }| {
            Ok(Pulse {
                root: self.root().display().to_string(),
                files: view.catalog.files.len(),
                generation: view.store.generation()?.to_string(),
            })
        })
    }

    pub fn scene(
        &self,
        open: &BTreeSet<String>,
        layer: SceneLayer,
        monitor: &dyn Monitor,
    ) -> Result<Scene> {
        let name = self.root().file_name().unwrap_or_default().to_string_lossy();
        self.with_current(Purpose::Question, monitor, |current @ Current { view, .. }| {
            let mut scene = Scene::of(view, &name, open)?;
            match layer {
                SceneLayer::Code => scene.link_code(view, &self.file_links(current)?)?,
                SceneLayer::Learning => self.add_learned(current, &mut scene)?,
            }
            Ok(scene)
        })
    }

    fn file_links(&self, Current { view, .. }: &Current) -> Result<Arc<[FileLink]>> {
        let (generation, mut kept) = (view.store.generation()?, self.shared.file_links.lock());
        match kept.as_ref().filter(|(own, _)| *own == generation) {
            Some((_, links)) => Ok(links.clone()),
            None => Ok(kept.insert((generation, view.store.links_by_kind()?.into())).1.clone()),
        }
    }

    fn add_learned(&self, Current { view, .. }: &Current, scene: &mut Scene) -> Result<()> {
        let (node_of, mut links) =
            (|path: &str| view.catalog.at(path).map(|file| NodeId::from(file.id)), Vec::new());
        for file in &view.catalog.files {
            let companions =
                view.past.map(|past| past.companions(view, &[&file.path])).unwrap_or_default();
            links.extend(companions.iter().filter_map(|one| {
                Some((file.id.into(), node_of(&one.path)?, "changes with", one.together as u32))
            }));
        }
        if let Some(memory) = self.existing_memory()? {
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
                let at = match graphflow_learn::lessons::locate(view, subject)?.node {
                    Some(graphflow_navigate::Node::Symbol(symbol)) => scene.position(symbol.id()),
                    node => node.and_then(|node| {
                        let own = node.anchor(view).ok()?;
                        scene
                            .nodes
                            .iter()
                            .position(|shown| shown.id == own)
                            .or(scene.position((*node.files(view).first()?).into()))
                    }),
                };
                at.into_iter().for_each(|at| scene.nodes[at].lessons += 1);
            }
        }
        scene.link(links);
        Ok(())
    }

    /// `None` for a folder.
    pub fn source(&self, id: &str, monitor: &dyn Monitor) -> Result<Option<Source>> {
        self.with_current(Purpose::Question, monitor, |Current { view, .. }| {
            let (file, Span { start, end }) = match anchor::resolve(view, id)? {
                Anchored::Folder(_) => return Ok(None),
                Anchored::Lines(file, span) => (file, span),
                Anchored::Symbol(symbol) => (view.file(symbol.file)?, symbol.span),
            };
            let (all, count) = (view.lines(file.id)?, (end - start + 1) as usize);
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
