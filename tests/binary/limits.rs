//! Input that is too much, or cannot be read, gets a quick answer.

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has, string};

#[test]
fn a_message_that_cannot_be_read_is_answered() {
    let project = Project::shop();
    let mut server = Server::start(project.command(&["mcp"]));
    let call = |id: u32, query: &str| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"graphflow_preview_context","arguments":{{"query":"{query}"}}}},"id":{id}}}"#
        )
    };
    for (line, id, code) in [
        ("{bad".to_owned(), Value::Null, -32700),
        (call(70, r"\ud83d"), json!(70), -32700),
        (call(71, &"a".repeat(17 << 20)), json!(71), -32600),
    ] {
        server.send(line);
        let reply = server.receive();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)));
    }
    assert_eq!(server.request("resources/list", json!({}))["result"]["resources"], json!([]));
    let templates = server.request("resources/templates/list", json!({}));
    assert_eq!(templates["result"]["resourceTemplates"], json!([]));
    assert_has(&server.preview("tax_for"), "def tax_for");
}

#[cfg(target_os = "linux")]
#[test]
fn pipelined_calls_are_all_answered_by_a_few_threads() {
    let project = Project::shop();
    let mut server = Server::start(project.command(&["mcp"]));
    let call = json!({ "name": "graphflow_preview_context", "arguments": { "query": "tax_for" } });
    (0..400).for_each(|_| _ = server.ask("tools/call", call.clone()));
    let (tasks, mut most) = (format!("/proc/{}/task", server.child.id()), 0);
    for _ in 0..400 {
        assert_has(&string(&server.receive()["result"]["content"][0]["text"]), "def tax_for");
        most = most.max(std::fs::read_dir(&tasks).unwrap().count());
    }
    assert!(most < 30 + 4 * std::thread::available_parallelism().unwrap().get(), "{most}");
}

#[cfg(unix)]
#[test]
fn many_programs_run_at_once_under_the_limit_of_open_files_that_macos_sets() {
    let project = Project::new("");
    // Each waits for all the others.
    let wait =
        "touch ../$GRAPHFLOW_STEP_ID.up; until [ $(ls ../*.up | wc -l) -eq 64 ]; do sleep 1; done";
    let node =
        |id| json!({ "id": format!("n{id}"), "kind": "tool", "shell": wait, "timeout": "30s" });
    project.write(
        "flow.json",
        json!({ "limits": { "maxConcurrency": 64 }, "nodes": Vec::from_iter((0..64).map(node)) })
            .to_string(),
    );
    let script = r#"ulimit -Sn 256; exec "$0" run --workflow flow.json "#;
    Ran::of(project.program("sh").args(["-c", script, env!("CARGO_BIN_EXE_graphflow")])).ok();
}

#[cfg(target_os = "linux")]
#[test]
fn a_value_that_would_be_huge_fails_its_node() {
    let project = Project::new("");
    for expression in [
        "[[1]*100000]*100000",
        "([[1]*100000]*100000) | string",
        "([[1]*100000]*100000) | tojson",
        "([[1]*100000]*100000) | join",
        "([[1]*100000]*100000) ~ ''",
        "[[1]*100000]*100000 == [[1]*100000]*100000",
        "('a'*100000) | replace('a', 'b'*100000)",
        "range(100000) | join('b'*100000)",
    ] {
        project.write(
            "flow.json",
            json!({ "nodes": [{ "id": "a", "kind": "set", "set": { "v": expression } }] })
                .to_string(),
        );
        let script = r#"ulimit -d 1000000; ulimit -t 20; exec "$0" run --workflow flow.json"#;
        let mut command = project.program("sh");
        let ran = Ran::of(command.args(["-c", script, env!("CARGO_BIN_EXE_graphflow")]));
        assert_eq!(ran.code, Some(1), "{expression}");
        assert_has(&(ran.stdout + &ran.stderr), "MB");
    }
}

#[test]
fn a_channel_that_keeps_growing_fails_its_run() {
    let project = Project::new("");
    let run = project.flow(
        r#"
        state: {all: {reducer: append}}
        nodes: [{id: a, kind: set, set: {all: "'a' * 900000"}}]
        edges: [{from: a, to: a, maxIterations: 300}]
        "#,
        &[],
    );
    assert_eq!(run["state"], "failed");
    assert_has(&run["errors"].to_string(), "MB");
    assert!(project.root.join(".graphflow/memory.db").metadata().unwrap().len() < 70 << 20);
}
