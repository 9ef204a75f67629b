//! Runs on a real Temporal server. They need `temporal` on PATH.

mod clones;
mod shared;

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::run::steps_of;
use crate::support::temporal::{Program, Queue, server_args, wait_for_server};
use crate::support::{Project, Ran, assert_has, assert_lacks, eventually, list, string};

struct Cluster {
    project: Project,
    queue: Queue,
}

impl Cluster {
    fn new(project: Project) -> Cluster {
        Cluster { project, queue: Queue::on_shared_server() }
    }

    /// For a test that starts a server of its own.
    fn alone(project: Project) -> Cluster {
        Cluster { project, queue: Queue::on_free_port() }
    }

    fn program(&self, name: &str, args: &[&str]) -> Command {
        let mut command = self.project.program(name);
        self.queue.direct(command.args(args));
        command
    }

    fn graphflow(&self, args: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_graphflow"), &[&["--json"], args].concat())
    }

    fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&Ran::of(&mut self.graphflow(args)).ok()).unwrap()
    }

    fn temporal(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.program("temporal", args))
    }

    fn executions(&self, run: &str) -> String {
        self.temporal(&["workflow", "list", "--query", &format!("WorkflowId = '{run}'")]).ok()
    }

    fn server(&self) -> Program {
        let mut command = self.project.program("temporal");
        command.args(server_args(self.queue.port));
        command.arg("--db-filename").arg(self.project.outside("temporal.db"));
        let server = Program::start(command);
        wait_for_server(self.queue.port);
        server
    }

    fn worker(&self) -> Program {
        let mut command = self.graphflow(&["worker"]);
        command.env("ON_TEMPORAL", "1");
        Program::start(command)
    }
}

#[test]
fn a_run_outlasts_its_worker_and_its_server_and_ends_as_an_embedded_one() {
    let cluster = Cluster::alone(Project::shop());
    let project = &cluster.project;
    let embedded = project.flow(r#"
        state: {all: {reducer: append}}
        nodes:
          - {id: first, kind: tool, shell: "echo first >> log", set: {all: round}}
          - {id: held, kind: tool, dependsOn: [first], set: {all: output}, shell: '[ -z "$ON_TEMPORAL" ] || { echo $PPID > worker; until [ -e go ]; do sleep 0.1; done; }; echo held'}
          - {id: each, kind: flow, flow: one, each: "['tax_for', 'Cart.total']", dependsOn: [held], set: {all: output}}
          - {id: explain, prompt: Explain tax_for, executor: "grep -c 'no rate is known'", dependsOn: [each], schedule: after:100ms, set: {all: output}}
          - {id: flaky, kind: tool, command: [test, "{{ round }}", -gt, "2"], dependsOn: [explain], onError: continue, set: {all: round}}
        edges: [{from: flaky, to: flaky, when: error, maxIterations: 5}]
        workflows:
          one: {nodes: [{id: ask, kind: tool, query: callers, arguments: {target: "{{ item }}"}}], output: "nodes.ask.output.definitions[0].total"}
        output: all
        "#, &[]);
    assert_eq!(embedded["output"], json!([1, "held", 3, 2, "1", 3]));

    let (server, mut workers) = (cluster.server(), vec![cluster.worker(), cluster.worker()]);
    let client = cluster
        .graphflow(&["run", "--workflow", "flow.yaml", "--engine", "temporal"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| {
        std::fs::read_to_string(project.root.join("worker")).is_ok_and(|pid| pid.ends_with('\n'))
    });
    workers.retain(|worker| worker.0.id().to_string() != project.read("worker").trim());
    assert_eq!(workers.len(), 1);
    drop(server);
    let _server = cluster.server();
    project.write("go", "");
    let run: Value = serde_json::from_slice(&client.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        (&run["state"], &run["channels"], steps_of(&run)),
        (&json!("completed"), &embedded["channels"], steps_of(&embedded))
    );
    assert_eq!(
        (project.read("log"), project.read("worker").trim()),
        ("first\nfirst\n".to_owned(), &*workers[0].0.id().to_string())
    );
    drop(workers);
    assert_eq!(
        cluster.json(&["runs", "status", &string(&run["runId"])])["output"],
        embedded["output"]
    );
}

#[test]
fn a_long_run_goes_on_as_new_and_takes_answers_edits_and_reports() {
    let cluster = Cluster::new(Project::shop());
    cluster.project.write("w.yaml", "
schedule: daily@09:00
state: {count: {reducer: sum}}
nodes:
- {id: again, kind: tool, command: ['true'], set: {count: 1}}
- {id: ask, kind: wait, question: 'More than {{ count }}?', schema: {type: integer}, dependsOn: [again], set: {count: output}}
- {id: explain, prompt: Explain tax_for, dependsOn: [ask]}
edges: [{from: again, to: again, when: round < 180, maxIterations: 180}]
");
    let _worker = cluster.worker();
    let asking = cluster.json(&["run", "--workflow", "w.yaml", "--engine", "temporal"]);
    let run = &string(&asking["runId"]);
    assert_eq!(asking["steps"][1]["question"], "More than 180?");
    eventually(|| cluster.executions(run).contains("ContinuedAsNew"));
    Ran::of(&mut cluster.graphflow(&["runs", "answer", run, "lots"])).fails(1, "does not fit");
    cluster.json(&["runs", "edit", run, "--edits", r#"{"edit": "add", "node": {"id": "last", "kind": "tool", "command": ["echo", "{{ count }} {{ nodes.explain.output }}"], "dependsOn": ["explain"]}}"#]);
    assert_eq!(cluster.json(&["runs", "pause", run])["state"], "paused");
    cluster.json(&["runs", "resume", run]);
    cluster.json(&["runs", "answer", run, "20"]);
    let claim = cluster.json(&["runs", "claim", run]);
    assert_has(&string(&claim["step"]["context"]), "no rate is known");
    cluster.json(&[
        "runs",
        "report",
        run,
        "explain",
        "--lease",
        &string(&claim["lease"]),
        "--ok",
        "--output",
        "taxed",
    ]);
    let done = cluster.json(&["runs", "resume", run]);
    assert_eq!(done["output"], "200 taxed");
    assert_lacks(&done.to_string(), "no rate is known");

    let schedule = string(
        &cluster.json(&["workflow", "schedule", "w.yaml", "--engine", "temporal"])["scheduleId"],
    );
    let described: Value = serde_json::from_str(
        &cluster.temporal(&["schedule", "describe", "-s", &schedule, "-o", "json"]).ok(),
    )
    .unwrap();
    assert_eq!(
        list(&described["schedule"]["spec"]["structuredCalendar"])[0]["hour"][0]["start"],
        9
    );
    Ran::of(&mut cluster.graphflow(&["workflow", "schedule", "w.yaml", "--engine", "temporal"]))
        .fails(1, "scheduled already");
}

#[test]
fn work_is_checked_against_how_the_run_began_and_a_failure_stays_readable() {
    let cluster = Cluster::new(Project::shop());
    let (project, _worker) = (&cluster.project, cluster.worker());
    let failure = |task: &str, executor: &str| {
        let ran = Ran::of(&mut cluster.graphflow(&[
            "run",
            task,
            "--engine",
            "temporal",
            "--executor",
            executor,
        ]));
        assert_has(&ran.stderr, "lets it go on");
        let id = string(&serde_json::from_str::<Value>(&ran.stdout).unwrap()["runId"]);
        eventually(|| cluster.executions(&id).contains("Failed"));
        cluster.json(&["runs", "status", &id]).to_string()
    };
    assert_has(
        &failure("Rename `tax_for` to `levy`", "sed -i.old s/tax_for/levy/ shop/tax.py"),
        "still refers to `tax_for`",
    );
    project.write("once.sh", "grep -q broken shop/tax.py || echo 'def broken(:' >> shop/tax.py");
    assert_has(&failure("Fix `levy` in shop/tax.py", "sh once.sh"), "a new syntax error");

    Ran::of(&mut cluster.graphflow(&["runs", "cancel", "temporal-none"])).fails(1, "has no run");

    project.write(
        "big.yaml",
        "
nodes:
- {id: each, kind: flow, flow: one, each: 'range(4) | list'}
workflows:
  one: {nodes: [{id: noise, kind: tool, shell: 'head -c 300000 /dev/urandom | od -An -v -tx8'}]}
",
    );
    let ran =
        Ran::of(&mut cluster.graphflow(&["run", "--workflow", "big.yaml", "--engine", "temporal"]));
    assert!(ran.stdout.contains("state over the 2 MB"), "{}", ran.stderr);
}

#[test]
fn a_run_remembers_masks_answers_and_can_be_cancelled_by_temporal() {
    let cluster = Cluster::new(Project::shop());
    cluster.project.write(
        "w.yaml",
        "
state: {count: {reducer: sum, remember: true}}
nodes: [{id: ask, kind: wait, question: 'Key?', set: {count: 1}}]
",
    );
    let _worker = cluster.worker();
    let ask =
        || string(&cluster.json(&["run", "--workflow", "w.yaml", "--engine", "temporal"])["runId"]);
    for count in [1, 2] {
        let done =
            cluster.json(&["runs", "answer", &ask(), &format!("ghp_{}", "aB3dE5gH7".repeat(4))]);
        assert_eq!(
            (&done["channels"]["count"], &done["output"]),
            (&json!(count), &json!("REDACTED"))
        );
    }
    let run = &ask();
    Ran::of(&mut cluster.graphflow(&["runs", "renew", run, "--lease", "none"]))
        .fails(1, "holds no step");
    cluster.temporal(&["workflow", "cancel", "-w", run]).ok();
    eventually(|| cluster.json(&["runs", "status", run])["state"] == "cancelled");
}

#[test]
fn a_missing_agent_pauses_a_run_and_a_lesson_is_tied_to_its_step() {
    let cluster = Cluster::new(Project::shop());
    let _worker = cluster.worker();
    let start = |flags: &[&str]| {
        cluster.json(&[&["run", "Fix `tax_for`", "--engine", "temporal"], flags].concat())
    };
    let run = &string(&start(&[])["runId"]);
    let claim = cluster.json(&["runs", "claim", run]);
    let (step, lease) = (&string(&claim["step"]["id"]), &string(&claim["lease"]));
    cluster.json(&[
        "runs",
        "report",
        run,
        step,
        "--lease",
        lease,
        "--failed",
        "--lesson",
        "Rates are fractions",
    ]);
    assert_has(&cluster.project.text(&["context", "preview", "tax_for"]), "Rates are fractions");
    let stuck = cluster.json(&["runs", "resume", run, "--executor", "no-such-agent"]);
    assert_eq!(stuck["state"], "paused");
    assert_has(&stuck["warnings"].to_string(), "no-such-agent");
    assert_eq!(cluster.json(&["runs", "resume", run, "--executor", "true"])["state"], "completed");
}

#[test]
fn another_checkout_lists_reads_and_revives_a_run_that_has_closed() {
    let cluster = Cluster::new(Project::shop());
    let first = cluster.worker();
    cluster.project.write("w.yaml", "nodes: [{id: a, kind: tool, command: [test, -e, mended]}]");
    let ran =
        Ran::of(&mut cluster.graphflow(&["run", "--workflow", "w.yaml", "--engine", "temporal"]));
    let id = &string(&serde_json::from_str::<Value>(&ran.stdout).unwrap()["runId"]);
    eventually(|| cluster.executions(id).contains("Failed"));
    drop(first);

    let other = Cluster { project: Project::new(""), queue: cluster.queue.clone() };
    assert_eq!(other.json(&["runs", "list"])["runs"], json!([]));
    assert_eq!(other.json(&["runs", "list", "--engine", "temporal"])["runs"][0]["state"], "failed");
    let events = Ran::of(&mut other.graphflow(&["runs", "events", id])).ok();
    assert_eq!(events.lines().count(), 3, "{events}");
    cluster.project.write("mended", "");
    let _second = cluster.worker();
    other.json(&["runs", "retry", id, "a"]);
    assert_eq!(cluster.json(&["runs", "resume", id])["state"], "completed");

    // With no server, a run that is over is still there.
    let apart = Cluster { queue: Queue::on_free_port(), ..cluster };
    let ran = Ran::of(&mut apart.graphflow(&["runs", "status", id]));
    assert_has(&ran.stderr, "as it was last seen");
    assert_has(&ran.ok(), "completed");
}

#[test]
fn a_worktree_and_a_terminated_run_keep_one_copy_of_the_log() {
    let cluster = Cluster::new(Project::shop());
    cluster.project.commit_all();
    cluster.project.git(&["worktree", "add", "--quiet", "../second"]);
    let _worker = cluster.worker();
    let id = &string(&cluster.json(&["run", "Fix tax_for", "--engine", "temporal"])["runId"]);
    assert_eq!(cluster.json(&["--root", "../second", "runs", "pause", id])["state"], "paused");
    Ran::of(&mut cluster.graphflow(&["runs", "delete", id])).fails(1, "runs cancel");
    cluster.temporal(&["workflow", "terminate", "-w", id]).ok();
    assert_has(&string(&cluster.json(&["runs", "status", id])["reason"]), "Temporal ended it");
    assert_eq!(Ran::of(&mut cluster.graphflow(&["runs", "events", id])).ok().lines().count(), 3);
    cluster.json(&["runs", "delete", id]);
    assert_eq!(cluster.json(&["runs", "list"])["runs"], json!([]));
    eventually(|| {
        let listed = Ran::of(&mut cluster.graphflow(&["runs", "list", "--engine", "temporal"]));
        assert_eq!(listed.code, Some(0), "{}", listed.stderr);
        listed.stderr.contains("Temporal ended it")
    });
}

#[test]
fn a_tasks_secret_stays_out_of_the_log() {
    let cluster = Cluster::new(Project::shop());
    let (secret, _worker) = (format!("ghp_{}", "aB3dE5gH7".repeat(4)), cluster.worker());
    let task = format!("Fix `tax_for`, which fails with the token {secret}");
    let id = &string(&cluster.json(&["run", &task, "--engine", "temporal"])["runId"]);
    cluster.json(&["runs", "add", id, &task]);
    // This file is a copy of what Temporal has.

    let memory =
        rusqlite::Connection::open(cluster.project.root.join(".graphflow/memory.db")).unwrap();
    let sql = "SELECT group_concat(event) FROM events";
    let events: String = memory.query_row(sql, [], |row| row.get(0)).unwrap();
    assert_has(&events, "with the token REDACTED");
    assert_lacks(&events, &secret);
}
