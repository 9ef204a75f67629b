//! A run's state, and how each event changes it. There is no clock, no I/O and no thread here.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::Value;

use crate::{Edit, Error, Event, Lease, Milliseconds, Node, Result, Workflow, order};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Run {
    workflow: Workflow,
    /// One for each node.
    progress: Vec<Progress>,
    positions: FxHashMap<String, usize>,
    /// The nodes' positions, each after those that it depends on.
    order: Vec<usize>,
    is_cancelled: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Progress {
    phase: Phase,
    pub failures: u32,
    /// Of every try that failed, the latest last.
    pub errors: Vec<String>,
    pub was_claimed: bool,
    pub output: Value,
}

#[derive(Debug, Clone, Default, PartialEq)]
enum Phase {
    #[default]
    Pending,
    Claimed(Lease),
    Done,
    Failed,
    Skipped(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, strum::Display)]
#[serde(tag = "state", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Status {
    Ready,
    /// By nodes that it depends on, or that are writing one of its files.
    Blocked {
        blocked_by: Vec<String>,
    },
    Claimed {
        agent: String,
        expires: Milliseconds,
    },
    Done,
    Failed,
    Skipped {
        reason: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum State {
    /// For someone to claim a node.
    Waiting,
    Running,
    Completed,
    Failed,
    Cancelled,
}

impl State {
    pub fn is_over(self) -> bool {
        !matches!(self, State::Waiting | State::Running)
    }
}

impl Progress {
    pub fn is_done(&self) -> bool {
        self.phase == Phase::Done
    }

    /// Whether those that depend on it may go on.
    pub fn is_settled(&self) -> bool {
        matches!(self.phase, Phase::Done | Phase::Skipped(_))
    }

    pub fn lease(&self) -> Option<&Lease> {
        if let Phase::Claimed(lease) = &self.phase { Some(lease) } else { None }
    }
}

fn refuse<T>(reason: String) -> Result<T> {
    Err(Error::Refused(reason))
}

impl Run {
    /// An event that is refused changes nothing.
    pub fn apply(&mut self, event: &Event) -> Result<()> {
        if self.is_cancelled {
            return refuse("the run was cancelled".to_owned());
        }
        match event {
            Event::Started { workflow } => {
                let Workflow { name, nodes, metadata } = workflow.clone();
                let added = nodes.into_iter().map(|node| Edit::Add { node });
                self.edit(&Vec::from_iter(added.chain([Edit::Describe { name, metadata }])))?;
            }
            Event::Claimed { node, lease } => {
                let at = self.position(node)?;
                if self.progress[at].phase != Phase::Pending
                    || !self.blockers(at, &self.writers()).is_empty()
                {
                    return refuse(format!("step {node} is not ready"));
                }
                self.progress[at].phase = Phase::Claimed(lease.clone());
                self.progress[at].was_claimed = true;
            }
            Event::Renewed { node, token, expires } => {
                let at = self.held(node, token)?;
                if let Phase::Claimed(lease) = &mut self.progress[at].phase {
                    lease.expires = lease.expires.max(*expires);
                }
            }
            Event::Released { node, token } => {
                let at = self.held(node, token)?;
                self.progress[at].phase = Phase::Pending;
            }
            Event::Succeeded { node, token, output } => {
                let at = self.held(node, token)?;
                (self.progress[at].phase, self.progress[at].output) = (Phase::Done, output.clone());
            }
            Event::Failed { node, token, errors } => {
                let at = self.held(node, token)?;
                let progress = &mut self.progress[at];
                progress.failures += 1;
                progress.errors.retain(|error| !errors.contains(error));
                progress.errors.extend(errors.iter().cloned());
                let is_spent = progress.failures > self.workflow.nodes[at].retry.count;
                progress.phase = if is_spent { Phase::Failed } else { Phase::Pending };
            }
            Event::Edited { edits } => self.edit(edits)?,
            Event::Cancelled if self.state() == State::Completed => {
                return refuse("the run is completed".to_owned());
            }
            Event::Cancelled => self.is_cancelled = true,
        }
        Ok(())
    }

    fn edit(&mut self, edits: &[Edit]) -> Result<()> {
        let mut next = self.clone();
        edits.iter().try_for_each(|edit| next.edit_one(edit.clone()))?;
        next.order = order(next.workflow.nodes.iter().map(|node| (&node.id, &node.depends_on)))?;
        *self = next;
        Ok(())
    }

    fn edit_one(&mut self, edit: Edit) -> Result<()> {
        match edit {
            Edit::Add { node } => {
                self.positions.insert(node.id.clone(), self.progress.len());
                self.workflow.nodes.push(node);
                self.progress.push(Progress::default());
            }
            Edit::Replace { node } => {
                let at = self.undone(&node.id)?;
                if let Some(lease) = self.progress[at].lease() {
                    return refuse(format!(
                        "step {} is claimed by {}; wait for its report",
                        node.id, lease.agent
                    ));
                }
                self.workflow.nodes[at] = node;
            }
            Edit::Skip { node, reason } => {
                let at = self.undone(&node)?;
                self.progress[at].phase = Phase::Skipped(reason);
            }
            Edit::Reset { node } => {
                let at = self.undone(&node)?;
                (self.progress[at].phase, self.progress[at].failures) = (Phase::Pending, 0);
            }
            Edit::Describe { name, metadata } => {
                (self.workflow.name, self.workflow.metadata) = (name, metadata);
            }
        }
        Ok(())
    }

    pub fn position(&self, id: &str) -> Result<usize> {
        self.positions.get(id).copied().ok_or_else(|| Error::UnknownNode(id.to_owned()))
    }

    fn undone(&self, id: &str) -> Result<usize> {
        let at = self.position(id)?;
        if self.progress[at].is_done() {
            refuse(format!("step {id} is already done"))
        } else {
            Ok(at)
        }
    }

    fn held(&self, id: &str, token: &str) -> Result<usize> {
        let at = self.undone(id)?;
        if self.progress[at].lease().is_some_and(|lease| lease.token == token) {
            return Ok(at);
        }
        refuse(format!(
            "that lease does not hold step {id}: it ran out, or was ended; claim a step again"
        ))
    }

    pub fn workflow(&self) -> &Workflow {
        &self.workflow
    }

    pub fn nodes(&self) -> impl Iterator<Item = (&Node, &Progress)> + Clone {
        self.workflow.nodes.iter().zip(&self.progress)
    }

    /// The events that end the leases for which `is_void` holds.
    pub fn releases(&self, is_void: impl Fn(&Lease) -> bool) -> Vec<Event> {
        let leases = self.nodes().filter_map(|(node, progress)| Some((node, progress.lease()?)));
        leases
            .filter(|(_, lease)| !self.is_cancelled && is_void(lease))
            .map(|(node, lease)| Event::Released {
                node: node.id.clone(),
                token: lease.token.clone(),
            })
            .collect()
    }

    /// The files that are being written, each with its node.
    fn writers(&self) -> FxHashMap<&String, &String> {
        let claimed = self.nodes().filter(|(_, progress)| progress.lease().is_some());
        claimed.flat_map(|(node, _)| node.writes.iter().map(|path| (path, &node.id))).collect()
    }

    fn blockers(&self, at: usize, writers: &FxHashMap<&String, &String>) -> Vec<String> {
        let (node, mut seen) = (&self.workflow.nodes[at], FxHashSet::default());
        let awaited =
            node.depends_on.iter().filter(|id| !self.progress[self.positions[*id]].is_settled());
        let writing = node.writes.iter().filter_map(|path| writers.get(path).copied());
        awaited.chain(writing).filter(|id| seen.insert(*id)).cloned().collect()
    }

    /// One for each node. Every view of a run comes from this, so they all agree.
    pub fn statuses(&self) -> Vec<Status> {
        let (writers, mut statuses) = (self.writers(), vec![Status::Ready; self.progress.len()]);
        let mut failed_before: Vec<Option<&String>> = vec![None; statuses.len()];
        for &at in &self.order {
            let node = &self.workflow.nodes[at];
            let cause = node.depends_on.iter().find_map(|id| failed_before[self.positions[id]]);
            statuses[at] = match (&self.progress[at].phase, cause) {
                (Phase::Done, _) => Status::Done,
                (Phase::Skipped(reason), _) => Status::Skipped { reason: reason.clone() },
                (Phase::Failed, _) => {
                    failed_before[at] = Some(&node.id);
                    Status::Failed
                }
                _ if self.is_cancelled => {
                    Status::Skipped { reason: "the run was cancelled".to_owned() }
                }
                (Phase::Claimed(lease), _) => {
                    Status::Claimed { agent: lease.agent.clone(), expires: lease.expires }
                }
                (Phase::Pending, Some(failed)) => {
                    failed_before[at] = cause;
                    Status::Skipped { reason: format!("step {failed} failed") }
                }
                (Phase::Pending, None) => match self.blockers(at, &writers) {
                    blocked_by if blocked_by.is_empty() => Status::Ready,
                    blocked_by => Status::Blocked { blocked_by },
                },
            };
        }
        statuses
    }

    /// The node to start next.
    pub fn ready(&self) -> Option<&Node> {
        let at = self.statuses().iter().position(|status| *status == Status::Ready)?;
        Some(&self.workflow.nodes[at])
    }

    pub fn state(&self) -> State {
        match () {
            () if self.is_cancelled => State::Cancelled,
            () if self.progress.iter().any(|progress| progress.lease().is_some()) => State::Running,
            () if self.progress.iter().all(Progress::is_settled) => State::Completed,
            () if self.ready().is_some() => State::Waiting,
            () => State::Failed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, Retry};

    fn random_run(random: &mut fastrand::Rng) -> Run {
        let node = |at: usize| Node {
            id: at.to_string(),
            kind: Kind::Task { prompt: String::new() },
            depends_on: (0..at).filter(|_| random.u8(..4) == 0).map(|at| at.to_string()).collect(),
            retry: Retry { count: 1 },
            writes: vec![random.u8(..5).to_string()],
            metadata: Value::Null,
        };
        let workflow = Workflow { nodes: (0..10).map(node).collect(), ..Workflow::default() };
        let mut run = Run::default();
        run.apply(&Event::Started { workflow }).unwrap();
        run
    }

    #[test]
    fn every_run_ends_in_order_and_no_file_has_two_writers() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut run, mut held) = (random_run(&mut random), Vec::<(Node, String)>::new());
            let mut finished: Vec<String> = Vec::new();
            for turn in 0.. {
                assert!(turn < 1_000, "seed {seed}");
                if run.state().is_over() {
                    break;
                }
                if let Some(node) =
                    run.ready().filter(|_| held.is_empty() || random.bool()).cloned()
                {
                    assert!(!finished.contains(&node.id));
                    assert!(node.depends_on.iter().all(|id| finished.contains(id)));
                    assert!(held.iter().all(|(other, _)| other.writes != node.writes));
                    let lease = Lease { token: turn.to_string(), agent: String::new(), expires: 0 };
                    held.push((node.clone(), lease.token.clone()));
                    run.apply(&Event::Claimed { node: node.id, lease }).unwrap();
                    continue;
                }
                let (Node { id: node, .. }, token) = held.swap_remove(random.usize(..held.len()));
                let event = match random.u8(..6) {
                    0 => Event::Released { node, token },
                    1 => Event::Failed { node, token, errors: Vec::new() },
                    _ => {
                        finished.push(node.clone());
                        Event::Succeeded { node, token, output: Value::Null }
                    }
                };
                run.apply(&event).unwrap();
                let before = run.clone();
                assert!(run.apply(&event).is_err() && run == before, "a lease is good once");
            }
            assert_eq!(run.state() == State::Completed, finished.len() == 10, "seed {seed}");
        }
    }
}
