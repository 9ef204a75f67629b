//! The three transports.

use serde_json::{Value, json};

use crate::compat::{Old, TAX_FOR};
use crate::support::server::Server;
use crate::support::{Project, assert_has, assert_lacks, eventually, list, string};

const GRAPH: &str = "out [1]/graphflow-graph.json";

fn with(policy: Value) -> Project {
    let project = Project::shop();
    project.write("graphflow.config.json", json!({ "graphPolicy": policy }).to_string());
    project
}

fn graph(project: &Project) -> Value {
    serde_json::from_str(&project.read(GRAPH)).unwrap()
}

#[test]
fn all_three_give_the_same_answer() {
    let [sqlite, memory, file] = ["sqlite", "memory", "file"].map(|transport| {
        let project = Project::shop();
        project.configure(json!({ "graphPolicy": { "transport": transport } })).text(&["index"]);
        assert_eq!(project.json(&["--compat", "graph", "inspect"])["transport"], transport);
        assert_eq!(
            project.root.join("graphflow-out/graphflow-graph.json").exists(),
            transport == "file"
        );
        [&["context", "preview", "tax rate"][..], &["graph", "export"]]
            .map(|question| project.text(question))
    });
    assert!(sqlite == memory && sqlite == file);
}

#[test]
fn memory_writes_nothing_and_is_whole_for_as_long_as_it_runs() {
    let project = with(json!({ "transport": "memory" }));
    project.commit_all();
    let before = project.contents();
    for command in [
        &["index"][..],
        &["plan", "Fix tax_for"],
        &["run", "Fix tax_for"],
        &["lessons", "add", "tax_for is slow"],
    ] {
        project.text(command);
    }
    let mut server = Server::start(project.command(&["mcp"]));
    server.call("report_outcome", json!({ "lessons": ["tax_for rounds down"] })).unwrap();
    server.call("preview_context", json!({ "anchors": ["nonesuch"] })).unwrap_err();
    assert_has(&server.preview("tax_for"), "rounds down");
    assert_lacks(&server.preview("tax_for"), "is slow");
    assert_has(&server.call("index", json!({})).unwrap(), "nothing changed");
    let claim: Value = serde_json::from_str(
        &server.call("run", json!({ "task": "Fix tax_for", "format": "json" })).unwrap(),
    )
    .unwrap();
    project.edit("shop/tax.py", "is known", "was found");
    assert_has(&server.preview("tax_for"), "was found");
    let report =
        json!({ "runId": claim["runId"], "step": "1", "lease": claim["lease"], "success": true });
    assert_has(&server.call("report_outcome", report).unwrap(), "completed");
    project.edit("shop/tax.py", "was found", "is known");
    assert_eq!(project.contents(), before);
}

#[test]
fn file_keeps_the_old_graph_up_to_date() {
    let project = with(json!({ "graphStorePath": GRAPH }));
    project.write("web/cart.ts", "export function total() {}\nfunction helper() {}\n");
    project.text(&["index"]);
    let stored = graph(&project);
    let node = |id: &str| list(&stored["nodes"]).iter().find(|node| node["id"] == id).unwrap();
    let metadata = json!({ "name": "tax_for", "kind": "function", "exported": true, "line": 4, "file": "shop/tax.py", "signature": "def tax_for(amount, country)" });
    assert_eq!(
        *node(TAX_FOR),
        json!({ "id": TAX_FOR, "type": "Symbol", "content": "function tax_for (exported) @shop/tax.py:4", "metadata": metadata })
    );
    assert_eq!(node("file:web/cart.ts")["content"], "web/cart.ts # exports: total");
    assert_eq!(
        node("file:web/cart.ts")["metadata"],
        json!({ "path": "web/cart.ts", "language": "typescript", "exports": ["total"], "symbolCount": 2, "sizeBytes": 48 })
    );
    assert_eq!(node("module:shop/tax")["content"], "shop/tax");
    let edges: Vec<String> = list(&stored["edges"])
        .iter()
        .map(|edge| ["from", "relation", "to"].map(|key| string(&edge[key])).join(" "))
        .collect();
    for edge in [
        format!("file:shop/tax.py defines {TAX_FOR}"),
        format!("file:shop/cart.py references {TAX_FOR}"),
        format!("calls {TAX_FOR}"),
        "module:shop/cart imports module:shop/tax".to_owned(),
        "file:shop/cart.py depends_on module:shop/".to_owned(),
        " inherits ".to_owned(),
    ] {
        assert_has(&edges.join("\n"), &edge);
    }
    list(&stored["edges"])
        .iter()
        .for_each(|edge| _ = ["from", "to"].map(|end| node(&string(&edge[end]))));

    let written = || project.root.join(GRAPH).metadata().unwrap().modified().unwrap();
    let (before, report) = (written(), project.json(&["index"]));
    assert_eq!((&report["parsedFiles"], written()), (&json!(0), before));
    project.edit("shop/tax.py", "tax_for", "levy_for");
    project.text(&["search", "rate"]);
    assert_lacks(&project.read(GRAPH), TAX_FOR);
    let mut server = Old::start(&project);
    server.call("index", json!({}));
    project.edit("shop/tax.py", "levy_for", "tax_for");
    eventually(|| project.read(GRAPH).contains(TAX_FOR));
}

#[test]
fn file_takes_in_skills_and_decisions_once_and_loses_none() {
    let project = with(json!({ "transport": "file", "graphStorePath": GRAPH }));
    let skill = json!({ "id": "skill:tax", "name": "tax work", "score": 4, "uses": 7, "lastOutcome": "fail", "updatedAt": 1_700_000_000_000_u64 });
    let learned = json!([
        { "id": "skill:tax", "type": "Skill", "content": skill.to_string() },
        { "id": "decision:1", "type": "Decision", "content": "Rates stay in code" },
        { "id": "run:1", "type": "TaskRun", "content": "Add tax" },
    ]);
    let (edge, stale) = (
        json!({ "from": "decision:1", "to": TAX_FOR, "relation": "changes" }),
        json!({ "id": "file:gone.ts", "type": "File", "content": "gone.ts" }),
    );
    project.write(
        GRAPH,
        format!(
            "\u{feff}{}",
            json!({ "nodes": ([list(&learned), &[stale]].concat()), "edges": [edge] })
        ),
    );
    assert_has(
        &project.text(&["context", "preview", "tax_for"]),
        "On shop/tax.py#tax_for: \"Rates stay in code\"",
    );
    project.text(&[
        "lessons",
        "delete",
        &string(&project.json(&["lessons", "list"])["lessons"][0]["id"]),
    ]);
    project.text(&["index", "--rebuild"]);
    project.text(&["learn", "nightly"]);
    assert_eq!(project.json(&["lessons", "list"])["total"], 0);
    assert_eq!(
        project.text(&["--compat", "skill", "insights"]),
        "source=episodes; transport=file; count=1; top=tax work:4/7\n"
    );
    let stored = graph(&project);
    assert!(
        list(&stored["nodes"]).ends_with(list(&learned))
            && list(&stored["edges"]).ends_with(&[edge])
    );
    assert_lacks(&stored.to_string(), "gone.ts");
}

#[test]
fn a_store_that_is_something_else_is_never_overwritten() {
    for (transport, path, text) in [
        ("file", GRAPH, "{\"nodes\": [{"),
        ("file", GRAPH, "{\"name\": 1}"),
        ("sqlite", "graph.sqlite", "SQLite format 3\0 of 1.0"),
    ] {
        let project = with(json!({ "transport": transport, "graphStorePath": path }));
        project.write(path, text);
        let ran = project.run(&["search", "tax_for"]);
        assert_has(&ran.stderr, "is left as it is");
        assert_has(&ran.ok(), "shop/tax.py");
        assert_eq!(project.read(path), text);
    }
}

#[test]
fn an_old_default_graph_is_found_and_a_named_index_stays_in_use() {
    let project = Project::shop();
    project.write(
        "tmp/graphflow-graph.json",
        r#"{"nodes": [{"id": "skill:tax", "type": "Skill"}], "edges": []}"#,
    );
    assert_has(&project.text(&["--compat", "skill", "insights"]), "transport=file; count=1");
    let project = with(json!({ "transport": "sqlite", "graphStorePath": "tmp/graph.sqlite" }));
    project.text(&["index"]);
    assert_eq!(project.run(&["search", "tax"]).stderr, "");
    assert!(!project.root.join(".graphflow").exists());
}
