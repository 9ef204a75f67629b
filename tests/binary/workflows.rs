//! Runs of users' workflows.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::run::steps_of;
use crate::support::server::Server;
use crate::support::{Project, assert_has, assert_lacks, eventually, list, string};

fn latest(project: &Project) -> String {
    string(&project.json(&["runs", "list"])["runs"][0]["runId"])
}

#[test]
fn the_smallest_file_waits_for_an_agent() {
    let project = Project::shop();
    project.write(
        "demo.json",
        r#"{"name": "demo", "limits": {"maxConcurrency": 2}, "nodes": [
        {"id": "a", "kind": "set", "set": {"n": "1"}},
        {"id": "b", "kind": "tool", "command": ["sh", "-c", "echo b >> log"], "dependsOn": ["a"]},
        {"id": "c", "kind": "task", "prompt": "Update the docs", "dependsOn": ["b"]}]}"#,
    );
    assert_eq!(project.json(&["run", "--workflow", "demo.json"])["state"], "waiting");
    let run = latest(&project);
    let claim = project.json(&["runs", "claim", &run]);
    assert_eq!(claim["step"]["task"], "Update the docs");
    assert_eq!(
        project.json(&["runs", "report", &run, "c", "--lease", &string(&claim["lease"]), "--ok"])["state"],
        "completed"
    );
    assert_eq!(project.json(&["runs", "resume", &run])["channels"], json!({ "n": 1 }));
    assert_eq!(project.read("log"), "b\n");
}

#[test]
fn state_is_reduced_in_node_order_and_a_value_is_one_argument() {
    let project = Project::new("");
    let nasty = "a b; touch pwned $(touch pwned) {{ 7 * 7 }}";
    let run = project.flow(r#"
        state: {all: {reducer: append}, sum: {reducer: sum, default: 1}, both: {reducer: merge}}
        nodes:
          - {id: slow, kind: tool, shell: 'while [ ! -e go ]; do sleep 0.02; done; printf "%s|" "$@" "$V"', args: "[text, 2]", env: {V: "{{ text }}"},
             set: {all: output, sum: 2, both: "{'a': 1}", last: "'slow'"}}
          - {id: quick, kind: tool, command: [printf, "<%s>", "{{ text }}"], set: {all: "[output]", sum: 0.5, both: "{'b': 2}", last: "'quick'"}}
          - {id: go, kind: tool, command: [touch, go], dependsOn: [quick], set: {seen: all | length}}
        "#, &["--input", &json!({ "text": nasty }).to_string()]);
    let all = [format!("{nasty}|2|{nasty}|"), format!("<{nasty}>")];
    assert_eq!(
        run["channels"],
        json!({ "all": all, "both": { "a": 1, "b": 2 }, "last": "quick", "seen": 1, "sum": 3.5, "text": nasty })
    );
    assert_eq!(run["order"][0], "quick");
    assert!(!project.root.join("pwned").exists());
}

#[test]
fn failures_are_retried_replaced_or_passed_on() {
    let project = Project::new("");
    let run = project.flow(r#"
        limits: {maxOutputBytes: 1000}
        nodes:
          - {id: flaky, kind: tool, shell: "echo try >> tries; [ $(wc -l < tries) = 3 ]", retry: {count: 2, backoff: 10ms}}
          - {id: slow, kind: tool, command: [sleep, "600"], timeout: 100ms, onError: {fallback: spare}}
          - {id: spare, kind: set}
          - {id: after, kind: set, dependsOn: [slow], set: {why: nodes.slow.error}}
          - {id: loud, kind: tool, command: ["yes"], onError: continue}
          - {id: handle, kind: set}
          - {id: missing, kind: tool, command: [no-such-program]}
          - {id: lost, kind: set, dependsOn: [missing]}
          - {id: spin, kind: set}
          - {id: wide, kind: flow, flow: inner, each: range(10001) | list}
        edges:
          - {from: loud, to: handle, when: "'over 1000 bytes' in error"}
          - {from: spin, to: spin, maxIterations: 3}
        workflows: {inner: {nodes: [{id: a, kind: set}]}}
        "#, &[]);
    assert_eq!(
        steps_of(&run),
        "flaky:done slow:failed spare:done after:done loud:failed handle:done missing:failed lost:skipped spin:done wide:failed"
    );
    assert_eq!(
        (&run["state"], &run["steps"][7]["reason"]),
        (&json!("failed"), &json!("step missing failed"))
    );
    assert_has(&string(&run["channels"]["why"]), "timed out");
    for (error, cause) in list(&run["errors"]).iter().zip([
        "cannot start `no-such-program`",
        "at most 10000",
        "within 3 rounds",
    ]) {
        assert_has(&string(error), cause);
    }
    let late = project.flow("\n        limits: {timeout: 100ms}\n        nodes: [{id: a, kind: tool, command: [sleep, '600']}]", &[]);
    assert_eq!(
        (&late["state"], &late["reason"]),
        (&json!("failed"), &json!("it went over limits.timeout"))
    );
}

const HELD: &str = r#"
nodes:
  - {id: a, kind: tool, shell: "echo a >> log"}
  - {id: b, kind: tool, shell: "echo $$ > ../pid; echo b >> log; while [ ! -e go ]; do echo >> ../beats; sleep 0.02; done", dependsOn: [a]}
  - {id: c, kind: tool, shell: "echo c >> log", dependsOn: [b]}
"#;

pub fn start_held(project: &Project) -> std::process::Child {
    project.write("w.yaml", HELD);
    let runner = project
        .command(&["run", "--workflow", "w.yaml"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| {
        std::fs::read_to_string(project.root.join("log")).is_ok_and(|log| log == "a\nb\n")
    });
    runner
}

#[test]
fn a_live_run_is_paused_followed_and_cancelled() {
    let project = Project::new("");
    let (mut runner, run) = (start_held(&project), latest(&project));
    let follower = project
        .command(&["runs", "events", &run, "--follow"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    assert_eq!(project.json(&["runs", "pause", &run])["state"], "paused");
    project.write("go", "");
    assert!(runner.wait().unwrap().success());
    assert_eq!(steps_of(&project.json(&["runs", "status", &run])), "a:done b:done c:ready");
    assert_eq!(project.json(&["runs", "resume", &run])["state"], "completed");
    let lines = String::from_utf8(follower.wait_with_output().unwrap().stdout).unwrap();
    let kinds = Vec::from_iter(
        lines.lines().map(|line| string(&serde_json::from_str::<Value>(line).unwrap()["type"])),
    );
    assert_eq!(
        kinds.join(" "),
        "started claimed succeeded claimed paused succeeded resumed claimed succeeded"
    );

    let project = Project::new("");
    let mut runner = start_held(&project);
    project.text(&["runs", "cancel", &latest(&project)]);
    runner.wait().unwrap();
    eventually(|| project.hang_is_over());
    assert_eq!(project.read("log"), "a\nb\n");
}

#[test]
fn a_run_is_edited_by_its_user_and_by_its_hooks() {
    let project = Project::new("");
    let run = project.flow(r#"
        state: {count: {reducer: sum}}
        nodes:
          - {id: build, kind: tool, command: [test, -e, mended], set: {count: 1}}
          - {id: ask, kind: wait, question: "How many?", schema: {type: integer}, dependsOn: [build], set: {count: output}}
          - {id: unwanted, kind: set, dependsOn: [build], set: {count: 1000}}
        hooks:
          - {on: failed, edits: [{edit: recover, steps: [{id: mend, kind: tool, command: [touch, mended]}]}]}
          - {node: build, command: [sh, -c, "grep -q '\"count\":1' && echo '[{\"edit\": \"skip\", \"node\": \"unwanted\"}]'"]}
        output: count
        "#, &[]);
    assert_eq!(steps_of(&run), "build:done ask:asking unwanted:skipped mend:done");
    let run = string(&run["runId"]);
    let edit = |edits: Value| project.run(&["runs", "edit", &run, "--edits", &edits.to_string()]);
    project.run(&["runs", "answer", &run, "many"]).fails(1, "does not fit");
    edit(json!({ "edit": "addEdge", "edge": { "from": "ask", "to": "build" } }))
        .fails(1, "wait for one another");
    edit(json!({ "edit": "add", "node": { "id": "x", "kind": "set", "set": { "y": "cuont" } } }))
        .fails(1, "did you mean `count`?");
    edit(json!([{ "edit": "add", "node": { "id": "double", "kind": "set", "set": { "count": "count" }, "dependsOn": ["ask"] } }, { "edit": "remove", "node": "unwanted" }])).ok();
    assert_eq!(project.json(&["runs", "answer", &run, "4"])["output"], 10);

    edit(json!([{ "edit": "reset", "node": "ask" }, { "edit": "output", "output": "double" }]))
        .ok();
    assert_eq!(project.json(&["runs", "status", &run])["channels"]["count"], 1);
    edit(json!({ "edit": "force", "node": "ask", "output": 9 })).ok();
    assert_eq!(project.json(&["runs", "status", &run])["output"], json!({ "count": 10 }));
    edit(json!([{ "edit": "reset", "node": "ask" }, { "edit": "stop", "reason": "enough" }])).ok();
    assert_has(&project.text(&["runs", "status", &run]), "Ended: enough");
}

#[test]
fn a_tool_call_alone_starts_no_command() {
    let project = Project::shop();
    project.write("w.yaml", "nodes:\n- {id: ask, kind: wait, question: Go?}\n- {id: work, prompt: 'Explain {{ nodes.ask.output }}', dependsOn: [ask]}\n- {id: note, kind: tool, command: [tee, ran], stdin: '{{ nodes.work.output }}', dependsOn: [work]}");
    let mut server = Server::start(project.command(&["mcp", "--all-tools"]));
    let mut call = |tool: &str, mut arguments: Value| {
        arguments["format"] = json!("json");
        server.call(tool, arguments).map(|text| serde_json::from_str::<Value>(&text).unwrap())
    };
    let start = json!({ "action": "start", "workflow": "w.yaml" });
    assert_has(&call("runs", start.clone()).unwrap_err(), "graphflow trust w.yaml");
    assert_has(
        &call("runs", json!({ "action": "start", "workflow": "../w.yaml" })).unwrap_err(),
        "inside the project",
    );
    project.text(&["trust", "w.yaml"]);
    let run = call("runs", start.clone()).unwrap()["runId"].take();
    let added = json!([{ "edit": "add", "node": { "id": "x", "kind": "tool", "command": ["touch", "pwned"] } }]);
    assert_has(
        &call("runs", json!({ "action": "edit", "runId": run, "edits": added })).unwrap_err(),
        "only the user",
    );
    call("runs", json!({ "action": "answer", "runId": run, "answer": "tax_for" })).unwrap();
    let claim = call("run", json!({ "runId": run })).unwrap();
    assert_has(&string(&claim["step"]["context"]), "def tax_for");
    let outcome = json!({ "runId": run, "step": "work", "lease": claim["lease"], "success": true, "output": "It adds tax." });
    assert_eq!(call("report_outcome", outcome).unwrap()["state"], "completed");
    assert_eq!(project.read("ran"), "It adds tax.");
    assert_eq!(
        call("runs", json!({ "action": "events", "runId": run })).unwrap()["events"][1]["question"],
        "Go?"
    );

    project.edit("w.yaml", "tee, ran", "tee, other");
    assert_has(&call("runs", start).unwrap_err(), "graphflow trust");
    let steps = json!({ "runId": run, "steps": [{ "task": "Fix tax_for" }] });
    assert_has(&call("run", steps).unwrap_err(), "only the user");
    // A log that came with the project is nobody's word.
    std::fs::remove_dir_all(project.home.join(".graphflow")).unwrap();
    let reset = json!([{ "edit": "reset", "node": "note" }]);
    assert_has(
        &call("runs", json!({ "action": "edit", "runId": run, "edits": reset })).unwrap_err(),
        "only skip or stop",
    );
}

#[test]
fn hooks_and_recovery_keep_to_their_round_and_their_branch() {
    let project = Project::new("");
    let run = project.flow(r#"
        nodes:
          - {id: pick, kind: set, route: "'x' if round == 1 else 'y'", set: {v: round}}
          - {id: x, kind: tool, shell: "echo x >> ran; test -e mended"}
          - {id: y, kind: tool, shell: "echo y >> ran"}
          - {id: last, kind: tool, dependsOn: [x, y], shell: "echo last$1 >> ran; test $1 != 1", args: "[round]", onError: continue}
        edges:
          - {from: pick, to: x, label: x}
          - {from: pick, to: y, label: y}
          - {from: last, to: pick, when: round < 2, maxIterations: 3}
        hooks:
          - {on: failed, node: x, edits: [{edit: recover, steps: [{id: mend, kind: tool, shell: "echo mend$1 >> ran; touch mended", args: "[v]"}]}]}
          - {on: failed, node: last, edits: [{edit: force}]}
        "#, &[]);
    assert_eq!(
        (string(&run["state"]), project.read("ran").replace('\n', " ")),
        ("completed".to_owned(), "x mend1 x last1 y last2 ".to_owned())
    );
}

#[test]
fn odd_values_harm_neither_the_log_nor_their_json() {
    let project = Project::new(
        r#"//- data.json
{"password": "hunter2-marker-value", "pin_password": 12345678, "n": 1}"#,
    );
    let run = project.flow(r#"
        nodes:
          - {id: deep, kind: set, set: {x: "('[' * 127 ~ ']' * 127) | fromjson"}, onError: {fallback: data}}
          - {id: data, kind: tool, command: [cat, data.json], schema: {type: object}}
        output: deep
        "#, &[]);
    assert_eq!((&run["output"]["n"], &run["output"]["password"]), (&json!(1), &json!("REDACTED")));
    assert_has(&project.text(&["runs", "status", &latest(&project)]), "nested over 64");
}

#[test]
fn no_secret_is_logged() {
    let project = Project::new("//- keys.txt\npassword: hunter2-marker-value");
    let run = project.flow("\n        nodes: [{id: a, kind: tool, command: [cat, keys.txt]}]", &[]);
    assert_has(&string(&run["output"]), "password");
    assert_lacks(&project.text(&["runs", "events", &string(&run["runId"])]), "hunter2");
}

#[test]
fn a_hook_has_more_time_than_the_node_that_ran_out_of_it() {
    let run = Project::shop().flow(
        r#"
        nodes: [{id: slow, kind: tool, command: [sleep, "60"], timeout: 50ms}]
        hooks: [{on: failed, command: [sh, -c, 'sleep 0.3; echo "$0"', '[{"edit": "skip"}]']}]
        "#,
        &[],
    );
    assert_eq!(run["state"], "completed");
}

#[test]
fn a_task_that_an_edit_adds_is_checked_like_any_other() {
    let project = Project::shop();
    let run = &string(
        &project.flow("\n        nodes: [{id: ask, kind: wait, question: Ready}]", &[])["runId"],
    );
    let node =
        json!({ "id": "r", "prompt": "Rename it", "writes": ["shop/tax.py", "shop/cart.py"] });
    project.json(&[
        "runs",
        "edit",
        run,
        "--edits",
        &json!({ "edit": "add", "node": node }).to_string(),
    ]);
    let lease = &string(&project.json(&["runs", "claim", run])["lease"]);
    project.edit("shop/tax.py", "def tax_for", "def levy");
    assert_has(
        &project.run(&["runs", "report", run, "r", "--lease", lease, "--ok"]).stdout,
        "still refers to `tax_for`",
    );
}
