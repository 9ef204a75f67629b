//! The server's edges. `tests/node` covers the ordinary path, with the official client.

use std::fs::File;

use serde_json::{Value, json};

use crate::packing::oversized;
use crate::support::server::Server;
use crate::support::{Project, assert_has, list, string, tokens};

/// Keeps the server from indexing for as long as the returned file is open.
fn hold_index(project: &Project) -> File {
    project.write(".graphflow/index.db.lock", "");
    let lock = File::open(project.root.join(".graphflow/index.db.lock")).unwrap();
    lock.lock().unwrap();
    lock
}

fn index_call(token: &str) -> Value {
    json!({ "name": "graphflow_index", "arguments": {}, "_meta": { "progressToken": token } })
}

#[test]
fn it_answers_before_any_index_and_survives_noise() {
    let project = Project::shop();
    let _held = hold_index(&project);
    let mut server = Server::start(project.command(&["mcp", "--verbose"]));
    server.send("this is not JSON");
    server.notify("notifications/cancelled", json!({ "requestId": 999 }));
    assert_eq!(server.request("ping", json!({}))["result"], json!({}));
    assert_eq!(server.request("nothing/list", json!({}))["error"]["code"], -32601);
    assert_eq!(
        server.request("tools/call", json!({ "name": "graphflow_nothing" }))["error"]["code"],
        -32602
    );
    assert_eq!(list(&server.request("tools/list", json!({}))["result"]["tools"]).len(), 9);
}

#[test]
fn progress_rises_until_the_reply_and_cancelling_silences_a_call() {
    let project = Project::shop();
    let held = hold_index(&project);
    let mut server = Server::start(project.command(&["mcp"]));
    let cancelled = server.ask("tools/call", index_call("dropped"));
    assert_eq!(server.receive()["params"]["progressToken"], "dropped");
    server.notify("notifications/cancelled", json!({ "requestId": cancelled }));
    server.request("ping", json!({}));
    server.others.clear();

    let id = server.ask("tools/call", index_call("kept"));
    let steps: Vec<Value> = (0..4)
        .map(|_| server.receive()["params"].take())
        .filter(|step| step["progressToken"] == "kept")
        .collect();
    assert!(
        steps.len() >= 3
            && steps.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64())
    );
    drop(held);
    assert_has(&server.answer_to(id).to_string(), "Indexed 9 files");
    assert!(server.others.drain(..).all(|other| other["params"]["progressToken"] == "kept"));
    server.call("inspect_graph", json!({})).unwrap();
    assert_eq!(server.others, [] as [Value; 0]);
}

#[test]
fn an_early_question_reports_indexing_instead_of_hanging() {
    let project = Project::shop();
    let held = hold_index(&project);
    let mut server = Server::start(project.command(&["mcp"]));
    assert_has(
        &server.call("preview_context", json!({ "query": "cart" })).unwrap_err(),
        "still indexing (waiting",
    );
    drop(held);
    assert_has(&server.call("preview_context", json!({ "query": "cart" })).unwrap(), "class Cart");
}

#[test]
fn closing_stdin_mid_index_ends_it_and_frees_the_lock() {
    let project = oversized();
    let mut server = Server::start(project.command(&["mcp"]));
    server.ask("tools/call", index_call("t"));
    server.stdin = None;
    server.wait_for_exit();
    assert!(server.child.wait().unwrap().success());
    assert_eq!(project.json(&["index"])["indexedFiles"], 52);
}

#[cfg(unix)]
#[test]
fn it_ends_with_its_parent_even_if_stdin_stays_open() {
    let project = Project::shop();
    let _held = hold_index(&project);
    let mut parent = project.program("sh");
    parent.args(["-c", "\"$0\" mcp; true", env!("CARGO_BIN_EXE_graphflow")]);
    let mut server = Server::start(parent);
    server.child.kill().unwrap();
    server.wait_for_exit();
}

#[test]
fn schemas_are_small_and_plain() {
    let project = Project::new("");
    let tools = |args: &[&str]| {
        Server::start(project.command(args)).request("tools/list", json!({}))["result"].take()
    };
    assert!(tokens(&tools(&["mcp"]).to_string()) <= 1_800);
    let all = tools(&["mcp", "--all-tools"]);
    let names: Vec<String> = list(&all["tools"])
        .iter()
        .map(|tool| string(&tool["name"]).replace("graphflow_", ""))
        .collect();
    assert_eq!(
        names,
        [
            "preview_context",
            "navigate",
            "grep",
            "plan",
            "apply",
            "run",
            "report_outcome",
            "index",
            "inspect_graph",
            "rebuild",
            "enrich_graph",
            "skill_insights",
            "diagnose",
            "runs",
            "model_download"
        ]
    );
    for tool in list(&all["tools"]) {
        let schema = tool["inputSchema"].as_object().unwrap();
        assert!(
            schema["type"] == "object"
                && schema
                    .keys()
                    .all(|key| ["type", "properties", "required"].contains(&key.as_str()))
        );
        for property in schema["properties"].as_object().unwrap().values() {
            assert!(
                property["type"].is_string() && !property.to_string().contains('$'),
                "{property}"
            );
        }
        let reaches_out = ["enrich_graph", "diagnose", "runs", "model_download"]
            .iter()
            .any(|name| string(&tool["name"]).ends_with(name));
        assert_eq!(
            (tool.get("outputSchema"), &tool["annotations"]["openWorldHint"]),
            (None, &json!(reaches_out))
        );
    }
    assert_has(&string(&all["tools"][0]["description"]), "grep");
}

#[test]
fn the_newest_revision_needs_no_handshake() {
    let project = Project::shop();
    let mut server = Server::spawn(project.command(&["mcp"]));
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    assert_has(
        &string(
            &server.request("server/discover", json!({ "_meta": meta }))["result"]["instructions"],
        ),
        "graphflow_preview_context",
    );
    let reply = server.request("tools/call", json!({ "name": "graphflow_preview_context", "arguments": { "query": "tax_for" }, "_meta": meta }));
    assert_eq!(reply["result"]["resultType"], "complete");
    assert_has(&reply.to_string(), "def tax_for");
}

#[test]
fn it_says_exactly_what_the_command_line_does_and_sees_edits() {
    let project = Project::shop();
    let mut server = Server::start(project.command(&["mcp"]));
    let pack = project.json(&["context", "preview", "cart total"]);
    assert_eq!(
        server.call("preview_context", json!({ "query": "cart total" })).unwrap(),
        pack["text"]
    );
    assert_eq!(
        server.call("preview_context", json!({ "query": "cart total", "format": "json" })).unwrap(),
        pack.to_string()
    );
    let callers =
        server.call("navigate", json!({ "relation": "callers", "target": "charge" })).unwrap();
    assert_eq!(callers, project.json(&["graph", "callers", "charge"])["text"]);
    assert_has(
        &server
            .call("navigate", json!({ "relation": "path", "target": "checkout -> tax_for" }))
            .unwrap(),
        "2 steps",
    );
    project.edit("shop/tax.py", "RATES = ", &format!("{}RATES = ", "\n".repeat(40)));
    assert_has(
        &server.call("preview_context", json!({ "query": "tax_for" })).unwrap(),
        "#tax_for (44-47)\ndef tax_for",
    );
    assert_has(&server.call("rebuild", json!({})).unwrap(), "(9 read)");
}

#[test]
fn bad_arguments_are_results_that_say_what_to_change() {
    let project = Project::shop();
    let mut server = Server::start(project.command(&["mcp"]));
    for (tool, arguments, advice) in [
        ("preview_context", json!({}), "the query is empty"),
        ("preview_context", json!({ "query": "a".repeat((1 << 20) + 1) }), "over 1 MB"),
        ("preview_context", json!({ "query": "cart", "maxTokens": "many" }), "maxTokens"),
        ("preview_context", json!({ "anchors": ["../home/x"] }), "names nothing"),
        ("navigate", json!({ "relation": "friends", "target": "Cart" }), "one of: callers"),
        ("inspect_graph", json!({ "rootDir": project.home }), "serves only"),
        ("inspect_graph", json!({ "rootDir": ".." }), "serves only"),
    ] {
        assert_has(&server.call(tool, arguments).unwrap_err(), advice);
    }
}

#[test]
fn default_answers_stay_small_on_an_oversized_project() {
    let project = oversized();
    let mut server = Server::start(project.command(&["mcp"]));
    server.call("index", json!({})).unwrap();
    let mut calls =
        vec![("preview_context", json!({ "query": "Ledger" })), ("inspect_graph", json!({}))];
    for relation in ["callers", "references", "impact", "outline", "source"] {
        calls.extend(
            ["normalize", "Ledger"]
                .map(|target| ("navigate", json!({ "relation": relation, "target": target }))),
        );
    }
    for (tool, mut arguments) in calls {
        assert!(tokens(&server.call(tool, arguments.clone()).unwrap()) <= 1_800, "{arguments}");
        arguments["maxTokens"] = 500.into();
        assert!(tokens(&server.call(tool, arguments.clone()).unwrap()) <= 500, "{arguments}");
    }
}

#[test]
fn the_root_comes_from_the_flag_then_the_client_then_the_working_directory() {
    let (project, other) = (Project::shop(), Project::new("//- lone.py"));
    let files_served = |args: &[&str], variable: Option<&std::path::Path>| {
        let mut command = project.command(args);
        command.envs(variable.map(|root| ("CLAUDE_PROJECT_DIR", root)));
        Server::start(command).call("index", json!({})).unwrap()
    };
    assert_has(&files_served(&["mcp", "--root", "${workspaceFolder}"], None), "Indexed 9 files");
    assert_has(&files_served(&["mcp"], Some(&other.root)), "Indexed 1 file,");
    assert_has(&files_served(&["mcp", "--root", "."], Some(&other.root)), "Indexed 9 files");
}

#[test]
fn with_no_project_it_stays_up_and_names_the_fix() {
    let project = Project::shop();
    let mut command = project.command(&["mcp"]);
    command.current_dir(&project.home);
    let mut server = Server::start(command);
    assert_eq!(list(&server.request("tools/list", json!({}))["result"]["tools"]).len(), 9);
    let refusal = server.call("preview_context", json!({ "query": "cart" })).unwrap_err();
    assert_has(&refusal, project.home.to_str().unwrap());
    assert_has(&refusal, "--root DIR");
    assert!(!project.home.join(".graphflow").exists());
    assert_has(
        &server
            .call("preview_context", json!({ "query": "cart", "rootDir": project.root }))
            .unwrap(),
        "class Cart",
    );
}

#[test]
fn each_answer_carries_its_notices() {
    let project = Project::shop();
    project.write("graphflow.config.json", r#"{"runPolicy": {"runVerify": true}}"#);
    let mut server = Server::start(project.command(&["mcp"]));
    for _ in 0..2 {
        assert_has(&server.preview("tax_for"), "\n\nNotice: the project's config is not trusted");
    }
    assert_has(&server.inspect()["notices"].to_string(), "runPolicy.runVerify");
    project.text(&["trust"]);
    assert!(!server.preview("tax_for").contains("Notice"));
}
