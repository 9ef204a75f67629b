//! What GraphFlow 1.0's users rely on beyond its shapes: its JSON graph, its ids, and a task that
//! is handed over and reported whole.

use std::num::NonZeroU32;
use std::path::Path;

use graphflow_config::Config;
use graphflow_error::{Context, Result, ensure};
use graphflow_graph::FileId;
use graphflow_host::{Current, Purpose};
use graphflow_index::FORMAT;
use graphflow_learn::{cache, lessons};
use graphflow_learn_tasks::{check_lessons, tie};
use graphflow_monitor::{Monitor, notice};
use graphflow_navigate::meanings;
use graphflow_planner::PlannerChoice;
use graphflow_runner::{Report, RunRequest, Verdict};
use graphflow_scheduler::{Edit, Event, State};
use graphflow_snapshot::Snapshot;
use graphflow_state::{Lesson, Memory, now};
use graphflow_store::Location;
use graphflow_text::content_hash;

use crate::{Compat, Graph, ids};

const MAX_GRAPH_BYTES: u64 = 1 << 30;
const AGENT: &str = "1.0 client";
/// It has no way to renew a lease.
const LEASE_SECONDS: NonZeroU32 = NonZeroU32::new(30 * 24 * 60 * 60).unwrap();

/// A file that is not a graph is never replaced by one.
fn read_graph(file: &Path) -> Result<Graph> {
    let Ok(metadata) = file.metadata() else { return Ok(Graph::default()) };
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_GRAPH_BYTES,
        "it is not a file of at most 1 GB"
    );
    let text = graphflow_text::decode(&std::fs::read(file)?);
    if text.trim().is_empty() {
        return Ok(Graph::default());
    }
    serde_json::from_str(&text).ok().context("it is not a graph with `nodes` and `edges`")
}

/// Each skill and decision is taken once, so that a later edit or deletion stands.
fn take_in(snapshot: &Snapshot, memory: &Memory, old: &Graph) -> Result<()> {
    memory.atomically(|| {
        let mut skills = memory.skills(true)?;
        let new: Vec<_> = old
            .skills()
            .into_iter()
            .filter(|skill| skills.iter().all(|known| known.id != skill.id))
            .collect();
        if !new.is_empty() {
            skills.extend(new);
            memory.replace_skills(&skills)?;
        }
        for decision in old.decisions() {
            let (id, text) = (
                lessons::id_from(content_hash(decision.id.as_bytes()) as u64),
                lessons::cleaned(decision.text),
            );
            if !text.is_empty() && memory.lesson(&id)?.is_none() {
                let lesson = [Lesson { id, text, time: now(), ..Lesson::default() }];
                let anchors =
                    decision.about.iter().filter_map(|id| ids::anchor_of(snapshot, id).ok());
                let nodes = anchors
                    .map(|anchor| meanings(snapshot, &anchor))
                    .collect::<Result<Vec<_>, _>>()?;
                memory.keep_lessons(&lesson)?;
                tie(snapshot, memory, &lesson, &nodes.concat(), &[])?;
            }
        }
        Ok(())
    })
}

impl Compat {
    /// With the `file` transport, takes in what the JSON graph has learned and brings it up to date.
    /// A server leaves that to its background, unless it was asked to index.
    pub fn mirror(
        &self,
        snapshot: &Snapshot,
        config: &Config,
        location: &Location,
        purpose: Purpose,
    ) {
        let is_due = !self.host.is_resident()
            || matches!(purpose, Purpose::Index(..) | Purpose::Continuation);
        if let Some(file) = self.engine.graph_file(config).filter(|_| is_due) {
            let done = self.write_graph(snapshot, location, &file);
            done.unwrap_or_else(|error| {
                notice(format!("{} is left as it is: {error:#}", file.display()))
            });
        }
    }

    pub fn update_graph_file(&self, monitor: &dyn Monitor) -> Result<()> {
        match self.engine.graph_file(&self.host.config()?) {
            Some(_) => self.host.with_index(Purpose::Continuation, monitor, |_| Ok(())),
            None => Ok(()),
        }
    }

    fn write_graph(&self, snapshot: &Snapshot, location: &Location, file: &Path) -> Result<()> {
        let (memory, generation) = (self.host.memory()?, snapshot.store.generation()?);
        let state = || {
            let version = file.metadata().ok().map(|file| (file.len(), file.modified().ok()));
            graphflow_error::Result::<_>::Ok(content_hash(
                format!("{generation} {version:?} {:?}", memory.skills(false)?).as_bytes(),
            ))
        };
        let turn = self.host.lock_file("graph", "mirror")?;
        turn.lock()?;
        if cache::load(&location.mirror(), FORMAT) == Some(state()?) {
            return Ok(());
        }
        let old = read_graph(file)?;
        take_in(snapshot, &memory, &old)?;
        let graph =
            Graph::of(snapshot, self.host.root())?.with_learned(&old, &memory.skills(false)?);
        std::fs::create_dir_all(file.parent().unwrap_or(file))?;
        cache::replace(file, &serde_json::to_vec(&graph)?)?;
        cache::save(&location.mirror(), FORMAT, &state()?)
    }

    pub fn legacy_graph(&self, monitor: &dyn Monitor) -> Result<Graph> {
        self.host.with_current(
            Purpose::Inspection,
            monitor,
            |Current { snapshot, config, .. }| {
                let old = self
                    .engine
                    .graph_file(config)
                    .and_then(|file| read_graph(&file).ok())
                    .unwrap_or_default();
                let skills =
                    self.host.existing_memory()?.map(|memory| memory.skills(false)).transpose()?;
                Ok(Graph::of(snapshot, self.host.root())?
                    .with_learned(&old, &skills.unwrap_or_default()))
            },
        )
    }

    pub fn legacy_anchor(&self, id: &str, monitor: &dyn Monitor) -> Result<String> {
        self.host.with_current(Purpose::Question, monitor, |current| {
            Ok(ids::anchor_of(&current.snapshot, id)?)
        })
    }

    /// How many of these files are indexed, and how many symbols and edges they have.
    pub(crate) fn counts_in(
        &self,
        changed: &[FileId],
        monitor: &dyn Monitor,
    ) -> Result<[usize; 3]> {
        self.host.with_index(Purpose::Continuation, monitor, |Current { snapshot, .. }| {
            let mut counts = [0; 3];
            for &file in changed.iter().filter(|&&file| snapshot.catalog.position(file).is_some()) {
                counts = [
                    counts[0] + 1,
                    counts[1] + snapshot.symbols(file)?.len(),
                    counts[2] + snapshot.store.edges_written_in(file)?.len(),
                ];
            }
            Ok(counts)
        })
    }

    /// Starts a run that one agent does at one go. Returns its id.
    pub fn delegate(&self, task: &str, monitor: &dyn Monitor) -> Result<String> {
        let request = RunRequest {
            task: task.to_owned(),
            planner: PlannerChoice::Graph,
            is_whole: true,
            ..RunRequest::default()
        };
        let id = self.runs.start_run(&request, monitor)?.summary.run_id;
        self.runs.claim(&id, AGENT, Some(LEASE_SECONDS), monitor)?;
        Ok(id)
    }

    /// Its first step stands for all of it.
    pub fn report_whole(
        &self,
        id: &str,
        success: bool,
        lessons: Vec<String>,
        monitor: &dyn Monitor,
    ) -> Result<Verdict> {
        check_lessons(&lessons)?;
        let memory = self.runs.memory_of(id)?;
        let run = memory.run(id)?;
        let held = run.nodes().find_map(|(node, progress)| {
            Some((node, progress.lease().filter(|lease| lease.agent == AGENT)?))
        });
        let first = || run.workflow().nodes.first().map(|node| node.id.clone()).unwrap_or_default();
        let (step, lease) = held.map_or_else(
            || (first(), String::new()),
            |(node, lease)| (node.id.clone(), lease.token.clone()),
        );
        let verdict = self.runs.report(
            &Report { run: id.to_owned(), step, lease, success, lessons, ..Report::default() },
            monitor,
        )?;
        if verdict.was_held {
            memory.change(id, |run, _| {
                let left = run
                    .nodes()
                    .filter(|(_, progress)| !progress.is_settled() && progress.failures == 0);
                let edits = Vec::from_iter(left.map(|(node, _)| Edit::Skip {
                    node: node.id.clone(),
                    reason: "reported with the first step".to_owned(),
                }));
                Vec::from_iter((run.state() == State::Waiting).then_some(Event::Edited { edits }))
            })?;
        }
        Ok(verdict)
    }
}
