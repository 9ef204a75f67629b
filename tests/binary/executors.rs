//! A run is carried out by starting a program for each step. Here that is a script that edits files.
#![cfg(unix)]

use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::run::{RENAME, Run};
use crate::support::{Project, Ran, assert_has, eventually, string};

/// Renames in the files that the prompt says to write.
const EDIT: &str = r#"for file in $(sed -n 's/^Write: //p' | tr -d ,); do sed -i.old s/old_name/new_name/ "$file"; rm "$file.old"; done"#;

fn executor(project: &Project, script: &str) -> &'static str {
    project.write("../agent.sh", script);
    "sh ../agent.sh"
}

fn spawn(project: &Project, script: &str) -> Child {
    let mut command = project.command(&["run", RENAME, "--executor", executor(project, script)]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| project.outside("pid").metadata().is_ok_and(|file| file.len() > 0));
    child
}

fn latest(project: &Project) -> Run<'_> {
    Run { project, id: string(&project.json(&["runs", "list"])["runs"][0]["runId"]) }
}

fn is_gone(project: &Project) -> bool {
    let state =
        Ran::of(project.program("ps").args(["-o", "stat=", "-p", project.read("../pid").trim()]));
    state.stdout.is_empty() || state.stdout.starts_with('Z')
}

#[test]
fn steps_that_may_run_together_do_and_the_tests_close_the_change() {
    let project = Project::library(20);
    let config = json!({ "runPolicy": { "testCommand": ["sh", "-c", "cat lib/*.py app/* | grep -o '[a-z]*_name' | sort -u >> ../tested"] } });
    project.write(project.home.join(".graphflow.config.json"), config.to_string());
    // Steps 2 and 3 each wait for the other to have begun.
    let meet = r#"touch ../began$GRAPHFLOW_STEP_ID; [ $GRAPHFLOW_STEP_ID = 1 ] || until [ -e ../began2 -a -e ../began3 ]; do sleep 0.05; done"#;
    let agent = executor(
        &project,
        &format!("{meet}\ngrep -q schemaVersion \"$GRAPHFLOW_STEP_FILE\" || exit 1\n{EDIT}"),
    );
    let ran = project.run(&["run", RENAME, "--executor", agent, "--verify", "--timeout", "60"]);
    assert_has(&ran.stderr, "[4] started: ");
    assert_has(&ran.ok(), "completed, 4 of 4 steps done");
    assert_eq!(project.read("../tested"), "old_name\nnew_name\n");
}

#[test]
fn a_failure_or_a_time_out_is_a_hint_for_the_next_try() {
    let project = Project::library(0);
    let script = format!(
        r#"prompt=$(cat)
        case "$prompt" in
          *"timed out"*) echo "$prompt" | {EDIT} ;;
          *"out of ideas"*) sleep 600 & echo $! > ../pid; wait ;;
          *) echo out of ideas >&2; exit 3 ;;
        esac"#
    );
    project.text(&[
        "run",
        RENAME,
        "--executor",
        executor(&project, &script),
        "--timeout",
        "3",
        "--jobs",
        "1",
    ]);
    eventually(|| is_gone(&project));

    let ran = project.run(&["run", "Fix new_name", "--executor", "false", "--json"]);
    assert_eq!((ran.code, latest(&project).states().as_str()), (Some(1), "failed: failed"));
    assert_has(
        &project.run(&["run", "Fix new_name", "--executor", "no-such-agent"]).stderr,
        "cannot start `no-such-agent`",
    );
    assert_eq!(latest(&project).states(), "waiting: ready");
}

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
fn after_a_kill_resume_takes_over_and_repeats_no_finished_step() {
    let project = Project::library(3);
    let hang =
        "if [ $GRAPHFLOW_STEP_ID = 2 -a ! -e ../pid ]; then sleep 600 & echo $! > ../pid; wait; fi";
    let mut runner = spawn(&project, &format!("echo $GRAPHFLOW_STEP_ID >> ../log\n{hang}\n{EDIT}"));
    let run = latest(&project);
    project.run(&["runs", "resume", &run.id]).fails(1, "by another process");
    runner.kill().unwrap();
    runner.wait().unwrap();
    eventually(|| is_gone(&project));
    assert_eq!(run.command("resume", &[])["state"], "completed");
    assert_eq!(project.read("../log"), "1\n2\n2\n");
}

#[test]
fn cancelling_or_interrupting_ends_the_agent_and_its_children() {
    for state in ["cancelled: skipped skipped", "waiting: ready blocked"] {
        let project = Project::library(3);
        let mut runner = spawn(&project, "sleep 600 & echo $! > ../pid; wait");
        match state.starts_with("cancelled") {
            true => _ = latest(&project).command("cancel", &[]),
            false => {
                _ = Ran::of(project.program("sh").args(["-c", &format!("kill {}", runner.id())]))
                    .ok()
            }
        }
        runner.wait().unwrap();
        eventually(|| is_gone(&project));
        assert_eq!(latest(&project).states(), state);
    }
}
