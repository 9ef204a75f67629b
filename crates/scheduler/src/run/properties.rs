//! Random workflows, with random failures, kills, edits and orders of arrival.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use super::*;
use crate::{Edit, check};

const ACTORS: [Actor; 2] = [Actor::Runner, Actor::Agent];

fn random_graph(random: &mut Rng, depth: u32, has_races: bool) -> Value {
    let (count, mut nodes, mut edges) =
        (random.usize(1..if depth == 0 { 12 } else { 4 }), Vec::new(), Vec::new());
    let mut workflows = Fields::new();
    for at in 0..count {
        let id = format!("n{at}");
        let mut node = match random.u8(..7) {
            0 | 1 => json!({ "kind": "set" }),
            2 => json!({ "kind": "wait", "question": "{{ total }}?" }),
            3 if depth < 2 => {
                workflows.insert(id.clone(), random_graph(random, depth + 1, has_races));
                json!({ "kind": "flow", "flow": id, "each": format!("range({}) | list", random.u8(..3)) })
            }
            4 => json!({ "prompt": "{{ last }}", "writes": [random.u8(..3).to_string()] }),
            _ => {
                json!({ "kind": "tool", "command": ["true"], "writes": [random.u8(..3).to_string()] })
            }
        };
        let output = if node["kind"] == "set" { "''" } else { "output" };
        node["set"] = json!({ "trail": format!("'{id}:' ~ round ~ ':' ~ total ~ ':' ~ last"), "total": random.u8(1..9), "last": format!("'{id}' ~ ({output} | string | length)") });
        node["retry"] =
            json!({ "count": random.u8(..2), "backoff": random.bool().then_some("1s") });
        node["schedule"] = json!(if random.u8(..8) == 0 { "after:5s" } else { "" });
        node["join"] = json!(if has_races && random.u8(..4) == 0 { "any" } else { "all" });
        node["priority"] = json!(random.i8(-1..2));
        node["onError"] = match random.u8(..4) {
            0 => json!("fail"),
            1 => {
                nodes.push(
                    json!({ "id": format!("f{at}"), "kind": "set", "set": { "total": 100 } }),
                );
                json!({ "fallback": format!("f{at}") })
            }
            _ => json!("continue"),
        };
        node["id"] = json!(id);
        nodes.push(node);
        for from in 0..at {
            let when = random.choice(["", "", "total % 3 > 0"]);
            edges.extend(
                (random.u8(..4) == 0)
                    .then(|| json!({ "from": format!("n{from}"), "to": id, "when": when })),
            );
        }
    }
    random.shuffle(&mut nodes);
    let state = json!({ "trail": { "reducer": "append" }, "total": { "reducer": "sum" } });
    let mut workflow = json!({ "state": state, "nodes": nodes, "edges": edges, "workflows": workflows, "output": "total" });
    for _ in 0..8 {
        let (from, mut looped) = (random.usize(..count), workflow.clone());
        let edge = json!({
            "from": format!("n{from}"), "to": format!("n{}", random.usize(..=from)), "when": "total % 4 > 0",
            "maxIterations": random.u8(1..4), "onLimit": if random.u8(..6) == 0 { "fail" } else { "continue" },
        });
        looped["edges"].as_array_mut().unwrap().push(edge);
        if random.bool() && check(&serde_json::from_value(looped.clone()).unwrap(), None).is_ok() {
            workflow = looped;
        }
    }
    workflow
}

fn random_workflow(seed: u64, has_races: bool) -> Workflow {
    let mut random = Rng::with_seed(seed);
    let mut workflow: Workflow =
        serde_json::from_value(random_graph(&mut random, 0, has_races)).unwrap();
    workflow.limits.max_concurrency = random.usize(..4).try_into().ok();
    check(&workflow, Some(&Fields::new())).unwrap();
    workflow
}

#[derive(Default)]
struct Driver {
    run: Run,
    log: Vec<(Event, Milliseconds)>,
    now: Milliseconds,
    finished: BTreeSet<String>,
}

impl Driver {
    /// Tells apart the rounds of every loop around a node, and the tries of every flow.
    fn occasion(&self, id: &str) -> String {
        let places = std::iter::successors(self.run.position(id).ok(), |at| {
            self.run.frames[at.0].record.parent
        });
        let parts = places.enumerate().map(|(depth, at)| {
            format!(
                "{:?}{}",
                self.run.frames[at.0].returns(at.1),
                if depth > 0 { self.run.progress(at).failures } else { 0 }
            )
        });
        format!("{id}{}", parts.collect::<String>())
    }

    fn apply(&mut self, event: Event) {
        if let Event::Succeeded { node, .. } = &event {
            assert!(self.finished.insert(self.occasion(node)), "{node} finished twice");
        }
        self.run.apply(&event, self.now).unwrap();
        self.log.push((event, self.now));
        assert!(self.log.len() < 20_000, "the run does not end");
        let mut files = BTreeSet::new();
        assert!(
            self.run.leases().flat_map(|(node, _)| &node.writes).all(|path| files.insert(path))
        );
        assert!(
            self.run
                .workflow()
                .limits
                .max_concurrency
                .is_none_or(|most| self.run.leases().count() <= most.get())
        );
        assert!(
            self.run
                .frames
                .iter()
                .flat_map(|frame| &frame.record.progress)
                .all(|progress| progress.returns < 3)
        );
    }

    /// What is left after a kill is the log, or a snapshot.
    fn kill(&mut self, random: &mut Rng) {
        let mut run = Run::default();
        if random.bool() {
            run =
                Run::restore(serde_json::from_value(json!(self.run.snapshot())).unwrap()).unwrap();
        } else {
            self.log.iter().for_each(|(event, time)| {
                run.apply(&serde_json::from_value(json!(event)).unwrap(), *time).unwrap()
            });
        }
        assert_eq!(
            (run.statuses(), run.outcome().channels),
            (self.run.statuses(), self.run.outcome().channels)
        );
        self.run = run;
        self.run.releases(|_| true).into_iter().for_each(|event| self.apply(event));
    }

    fn edit(&mut self, random: &mut Rng) {
        let ids = Vec::from_iter(self.run.nodes().map(|(node, _)| node.id.clone()));
        let [Some(node), Some(other)] = [(); 2].map(|()| random.choice(&ids).cloned()) else {
            return;
        };
        let new = Node { id: format!("new{}", self.log.len()), kind: Kind::Set, ..Node::default() };
        let edit = match random.u8(..9) {
            0 => Edit::Skip { node, reason: String::new() },
            1 => Edit::Force { node, output: json!("forced") },
            2 => Edit::Retry { node },
            3 => Edit::Reset { node },
            4 => Edit::Remove { node },
            5 => Edit::Recover { node, steps: vec![new] },
            6 => Edit::Replace { node: Node { id: node, ..new } },
            7 => Edit::RemoveEdge { from: node, to: other },
            _ => {
                Edit::AddEdge { edge: crate::Edge { from: node, to: other, ..Default::default() } }
            }
        };
        let (event, before) = (Event::Edited { edits: vec![edit] }, self.run.snapshot());
        match self.run.apply(&event, self.now) {
            Ok(()) => self.log.push((event, self.now)),
            Err(_) => assert_eq!(self.run.snapshot(), before),
        }
        self.finished.clear();
    }

    /// A node's result depends on the seed and the node. `order` decides all else.
    fn drive(workflow: &Workflow, seed: u64, order: u64, mut edits: u32) -> Run {
        let (mut driver, mut random) = (Driver::default(), Rng::with_seed(order));
        driver.apply(Event::Started { workflow: Box::new(workflow.clone()), input: Fields::new() });
        while !driver.run.state().is_over() {
            let run = &driver.run;
            let result = |node: &Node, token: &str| {
                let tries = run.node(&node.id).unwrap().1.failures;
                match graphflow_text::content_hash(
                    format!("{seed} {} {tries}", driver.occasion(&node.id)).as_bytes(),
                ) as u8
                {
                    ..50 => run.fail(&node.id, token, vec!["no".to_owned()]),
                    number => run.finish(&node.id, token, json!(number), Value::Null),
                }
            };
            let lease =
                Lease { token: driver.log.len().to_string(), agent: String::new(), expires: 0 };
            let asking = run
                .nodes()
                .filter(|(_, progress)| matches!(progress.phase, Phase::Asking(_)))
                .map(|(node, _)| result(node, ""));
            let mut possible = Vec::from_iter(
                run.leases()
                    .map(|(node, lease)| result(node, &lease.token))
                    .chain(asking)
                    .map(Result::unwrap),
            );
            possible.extend(run.next(driver.now).into_iter().chain(
                run.ready(&ACTORS).map(|node| Event::Claimed { node: node.id.clone(), lease }),
            ));
            match (random.choice(possible), random.u8(..40)) {
                (None, _) => {
                    driver.now = run.due().filter(|due| *due > driver.now).expect("the run hangs")
                }
                (_, 0) => driver.kill(&mut random),
                (_, 1..6) if edits > 0 => {
                    edits -= 1;
                    driver.edit(&mut random);
                }
                (Some(event), _) => driver.apply(event),
            }
        }
        driver.run
    }
}

#[test]
fn the_same_results_in_any_order_give_the_same_state() {
    let mut endings = BTreeMap::<String, u32>::new();
    for seed in 0..200 {
        let workflow = random_workflow(seed, false);
        let [first, second] = [0, 1].map(|order| {
            let run = Driver::drive(&workflow, seed, 2 * seed + order, 0);
            let states = BTreeMap::from_iter(
                run.nodes()
                    .zip(run.statuses())
                    .map(|((node, _), status)| (node.id.clone(), status.to_string())),
            );
            (run.state(), run.outcome().channels, states)
        });
        assert_eq!(first, second, "seed {seed}");
        *endings.entry(first.0.to_string()).or_default() += 1;
        *endings.entry("inner".to_owned()).or_default() +=
            u32::from(first.2.keys().any(|id| id.contains('/')));
    }
    assert!(["completed", "failed", "inner"].iter().all(|kind| endings[*kind] > 30), "{endings:?}");
}

#[test]
fn every_run_ends_within_its_limits_whatever_is_killed_or_edited() {
    for seed in 0..300 {
        let run = Driver::drive(&random_workflow(seed, true), seed, seed, seed as u32 % 8);
        assert!(
            run.leases().next().is_none()
                && run.nodes().all(|(_, progress)| progress.phase.is_over()),
            "seed {seed}"
        );
    }
}
