//! What holds only where the command that starts a run is also its runner. The other tests of runs
//! pass on Temporal too.

use std::process::Stdio;

use serde_json::json;

use crate::executors::{latest, spawn};
use crate::support::run::{EDIT, HANG, RENAME, Run, steps_of};
use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has, eventually, list, string};
use crate::workflows;

#[test]
fn after_a_kill_resume_takes_over_and_repeats_no_finished_step() {
    let project = Project::library(3);
    let hang = format!("if [ $GRAPHFLOW_STEP_ID = 2 -a ! -e ../pid ]; then {HANG}; fi");
    let mut runner = spawn(&project, &format!("echo $GRAPHFLOW_STEP_ID >> ../log\n{hang}\n{EDIT}"));
    let run = latest(&project);
    project.run(&["runs", "resume", &run.id]).fails(1, "by another process");
    runner.kill().unwrap();
    runner.wait().unwrap();
    eventually(|| project.hang_is_over());
    assert_eq!(run.command("resume", &[])["state"], "completed");
    assert_eq!(project.read("../log"), "1\n2\n2\n");
}

#[cfg(unix)]
#[test]
fn interrupting_ends_the_agent_and_its_children() {
    let project = Project::library(3);
    let mut runner = spawn(&project, HANG);
    Ran::of(project.program("sh").args(["-c", &format!("kill {}", runner.id())])).ok();
    runner.wait().unwrap();
    eventually(|| project.hang_is_over());
    assert_eq!(latest(&project).states(), "waiting: ready blocked");
}

#[test]
fn an_agent_that_cannot_start_costs_no_try() {
    let project = Project::shop();
    let ran = project.run(&["run", "Fix tax_for", "--executor", "no-such-agent"]);
    assert_has(&ran.stderr, "cannot start `no-such-agent`");
    assert_eq!(latest(&project).states(), "waiting: ready");
}

#[cfg(unix)]
#[test]
fn each_named_agent_gets_its_prompt_and_its_errors_are_read() {
    use std::os::unix::fs::PermissionsExt;
    let agents = [
        (
            "claude",
            "claude",
            "cat",
            r#"{"type":"result","subtype":"success","is_error":true,"result":"no credit"}"#,
        ),
        (
            "codex",
            "codex",
            "cat",
            "{\"type\":\"thread.started\"}\n{\"type\":\"turn.failed\",\"error\":{\"message\":\"no credit\"}}",
        ),
        (
            "cursor",
            "cursor-agent",
            r#"echo "$6""#,
            r#"{"type":"result","is_error":true,"result":"no credit"}"#,
        ),
        ("gemini", "gemini", r#"echo "$2""#, "{\n\"error\": {\"message\": \"no credit\"}\n}"),
        (
            "opencode",
            "opencode",
            r#"echo "$4""#,
            r#"{"type":"error","error":{"data":{"message":"no credit"}}}"#,
        ),
        ("aider", "aider", r#"cat "$2""#, "Nothing to do."),
    ];
    for (name, program, read_prompt, failure) in agents {
        let (project, path) = (Project::library(0), format!("../bin/{program}"));
        let script = format!(
            "#!/bin/sh\nif [ -e ../tried ]; then {read_prompt} | {EDIT}; else touch ../tried; echo '{failure}'; fi"
        );
        project.write(&path, script);
        std::fs::set_permissions(project.root.join(path), std::fs::Permissions::from_mode(0o755))
            .unwrap();
        let mut command = project.command(&["run", RENAME, "--executor", name]);
        // With this PATH, no real agent can be started.
        let ran = Ran::of(
            command.env("PATH", format!("{}:/usr/bin:/bin", project.outside("bin").display())),
        );
        assert_has(&ran.stderr, if name == "aider" { "no change" } else { "no credit" });
        assert_has(&ran.ok(), "completed");
        assert_has(&project.read("lib/core.py"), "new_name");
    }
}

#[test]
fn a_killed_run_goes_on_where_it_stopped() {
    let project = Project::new("");
    let mut runner = workflows::start_held(&project);
    project.run(&["runs", "resume", &latest(&project).id]).fails(1, "another process");
    runner.kill().and_then(|()| runner.wait()).unwrap();
    eventually(|| project.hang_is_over());
    project.write("go", "");
    assert_eq!(project.json(&["runs", "resume", &latest(&project).id])["state"], "completed");
    assert_eq!(project.read("log"), "a\nb\nb\nc\n");
}

#[test]
fn a_schedule_repeats() {
    let project = Project::new("//- flow.yaml\nschedule: after:50ms\nnodes: [{id: a, kind: set}]");
    let mut command = project.command(&["workflow", "schedule", "flow.yaml"]);
    let mut scheduler = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| list(&project.json(&["runs", "list"])["runs"]).len() > 2);
    scheduler.kill().and_then(|()| scheduler.wait()).unwrap();
}

#[test]
fn a_tool_call_carries_on_no_command_of_a_log_that_came_with_the_project() {
    let project = Project::new("//- w.yaml\nnodes: [{id: note, kind: tool, command: ['true']}]");
    let run = string(&project.json(&["run", "--workflow", "w.yaml"])["runId"]);
    std::fs::remove_dir_all(project.home.join(".graphflow")).unwrap();
    project.text(&["runs", "edit", &run, "--edits", r#"{"edit": "reset", "node": "note"}"#]);
    let mut server = Server::start(project.command(&["mcp", "--all-tools"]));
    let resumed =
        server.call("runs", json!({ "action": "resume", "runId": run, "format": "json" }));
    assert_eq!(steps_of(&serde_json::from_str(&resumed.unwrap()).unwrap()), "note:ready");
}

#[test]
fn every_acknowledged_write_survives_others_and_kills() {
    let project = Project::shop();
    let run = &Run::start(&project, &["Fix tax_for"]);
    let acknowledged: Vec<String> = std::thread::scope(|scope| {
        let add_twenty = |process: u64| {
            let mut random = fastrand::Rng::with_seed(process);
            let paths = (0..20).map(|number| format!("new/{process}_{number}.py"));
            let added = paths.filter(|path| {
                let mut command =
                    run.project.command(&["runs", "add", &run.id, "Add a file", "--writes", path]);
                let mut child = command.stdout(Stdio::null()).spawn().unwrap();
                if process == 0 {
                    std::thread::sleep(std::time::Duration::from_millis(random.u64(..300)));
                    child.kill().unwrap();
                }
                child.wait().unwrap().success()
            });
            added.collect::<Vec<_>>()
        };
        let all: Vec<_> = (0..8).map(|process| scope.spawn(move || add_twenty(process))).collect();
        all.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let status = run.command("status", &[]);
    let ids: std::collections::BTreeSet<String> =
        list(&status["steps"]).iter().map(|step| string(&step["id"])).collect();
    assert!(acknowledged.len() >= 140 && ids.len() == list(&status["steps"]).len());
    for path in acknowledged {
        assert!(
            list(&status["steps"]).iter().any(|step| step["writes"] == json!([path])),
            "{path}"
        );
    }
}

#[test]
fn with_a_chosen_store_a_run_writes_nothing_in_the_root() {
    let project = Project::shop();
    project.commit_all();
    project.text(&["--store", "../data/index.db", "run", "Fix tax_for"]);
    assert!(
        project.outside("data/memory.db").exists() && !project.root.join(".git/graphflow").exists()
    );
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
}
