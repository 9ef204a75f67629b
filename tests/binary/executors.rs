//! A run is carried out by starting a program for each step. Here that is a script that edits files.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::run::{EDIT, HANG, RENAME, Run};
use crate::support::{Project, assert_has, eventually, string};

fn executor(project: &Project, script: &str) -> &'static str {
    project.write("../agent.sh", script);
    "sh ../agent.sh"
}

pub fn spawn(project: &Project, script: &str) -> Child {
    let mut command = project.command(&["run", RENAME, "--executor", executor(project, script)]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| project.outside("pid").metadata().is_ok_and(|file| file.len() > 0));
    child
}

pub fn latest(project: &Project) -> Run<'_> {
    Run { project, id: string(&project.json(&["runs", "list"])["runs"][0]["runId"]) }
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
          *"out of ideas"*) {HANG} ;;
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
    eventually(|| project.hang_is_over());

    let ran = project.run(&["run", "Fix new_name", "--executor", "false", "--json"]);
    assert_eq!((ran.code, latest(&project).states().as_str()), (Some(1), "failed: failed"));
}

#[test]
fn cancelling_ends_the_agent_and_its_children() {
    let project = Project::library(3);
    let mut runner = spawn(&project, HANG);
    latest(&project).command("cancel", &[]);
    runner.wait().unwrap();
    eventually(|| project.hang_is_over());
    assert_eq!(latest(&project).states(), "cancelled: skipped skipped");
}
