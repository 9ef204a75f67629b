//! GraphFlow 1.0's tools, commands, keys and variables.

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Project, Ran, assert_has, assert_lacks, list, string, tokens};

/// The hash is that of `tax_for`.
pub const TAX_FOR: &str = "symbol:shop/tax.py:a4a0ae35";

pub struct Old(Server);

impl Old {
    pub fn start(project: &Project) -> Old {
        Old(Server::start(project.program(env!("CARGO_BIN_EXE_graphflow-mcp"))))
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.0.call(tool, arguments).unwrap()).unwrap()
    }

    #[track_caller]
    fn failure(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.0.request(
            "tools/call",
            json!({ "name": format!("graphflow_{tool}"), "arguments": arguments }),
        );
        assert_eq!(reply["error"]["code"], -32000, "{reply}");
        string(&reply["error"]["message"])
    }
}

#[track_caller]
fn assert_fields(value: &Value, names: &str) {
    names.split(' ').for_each(|name| assert!(value.get(name).is_some(), "no {name} in {value}"));
}

#[test]
fn the_old_server_speaks_the_old_protocol_and_lists_every_tool() {
    let project = Project::shop();
    let mut server = Server::spawn(project.program(env!("CARGO_BIN_EXE_graphflow-mcp")));
    let hello = json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": { "name": "old", "version": "1" } });
    assert_eq!(server.request("initialize", hello)["result"]["protocolVersion"], "2024-11-05");
    server.notify("notifications/initialized", json!({}));
    let listed = server.request("tools/list", json!({}));
    for (name, arguments) in [
        ("preview_context", "query rootDir configPath"),
        ("plan", "task"),
        ("run", "task configPath"),
        ("index", "rootDir"),
        ("rebuild", "rootDir"),
        ("inspect_graph", "nodeLimit edgeLimit rootDir"),
        ("enrich_graph", "batchSize sleepMs timeoutMs"),
        ("skill_insights", "limit rootDir"),
        ("diagnose", "configPath"),
        ("model_download", "model url sha256 targetPath force"),
        ("context", "query anchorId englishQuery rootDir"),
        ("report_outcome", "episodeId success lessons"),
    ] {
        let tool = list(&listed["result"]["tools"])
            .iter()
            .find(|tool| tool["name"] == format!("graphflow_{name}"));
        assert_fields(&tool.unwrap()["inputSchema"]["properties"], arguments);
    }
    assert_has(&Old(server).failure("preview_context", json!({})), "query");
}

#[test]
fn a_preview_has_the_old_fields_and_source_and_its_anchors_expand() {
    let project = Project::shop();
    project.configure(
        json!({ "graphPolicy": { "maxContextTokens": 400, "layerQuota": { "l1": 1, "l2": 2 } } }),
    );
    let mut server = Old::start(&project);
    let found =
        server.call("preview_context", json!({ "query": "tax rate", "rootDir": project.root }));
    assert_fields(
        &found,
        "query summary anchors summaryCount anchorCount tokenEstimate truncated anchorsByLayer refillPreview",
    );
    assert_fields(
        &found["tokenBudget"],
        "estimatedRawTokens compressedTokens estimatedSavingsPercent budgetUsedPercent",
    );
    assert_eq!(found["anchors"][0], json!({ "id": TAX_FOR, "type": "Symbol", "layer": "L1" }));
    assert_eq!(
        (
            &found["anchors"][1]["type"],
            &found["anchorsByLayer"]["l1"],
            &found["tokenBudget"]["maxContextTokens"]
        ),
        (&json!("Module"), &json!(1), &json!(1500))
    );
    assert_has(&string(&found["summary"][0]), "Symbol: shop/tax.py#tax_for (4-7)\ndef tax_for");
    assert_eq!(
        found["tokenEstimate"],
        list(&found["summary"]).iter().map(|line| tokens(&string(line))).sum::<usize>()
    );
    for id in list(&found["anchors"])
        .iter()
        .map(|anchor| &anchor["id"])
        .chain(list(&found["refillPreview"]))
    {
        assert_fields(
            &server.call("context", json!({ "anchorId": id })),
            "anchorId type content sourcePath sourceLine sourceSnippet",
        );
    }
    assert_eq!(server.call("context", json!({ "anchorId": TAX_FOR }))["sourceLine"], 4);
    assert_eq!(
        server.call("context", json!({ "query": "税", "englishQuery": "tax rate" }))["anchors"][0]
            ["id"],
        TAX_FOR
    );
    assert_has(
        &server.failure("context", json!({ "anchorId": "file:../secret" })),
        "names nothing",
    );
}

#[test]
fn a_task_is_planned_handed_over_whole_and_reported_as_an_episode() {
    let project = Project::library(4);
    let mut server = Old::start(&project);
    let task = json!({ "task": "Rename old_name to new_name" });
    let plan = server.call("plan", task.clone());
    assert_eq!(
        (&plan["mode"], &plan["nodes"][1]["dependencies"]),
        (&json!("complex"), &json!(["1"]))
    );
    assert_has(&string(&plan["nodes"][0]["description"]), "lib/core.py");
    assert!(!list(&plan["ideas"]).is_empty());
    let run = server.call("run", task);
    assert_eq!((&run["status"], &run["attempts"]), (&json!("HUMAN_REVIEW_REQUIRED"), &json!(0)));
    assert!(string(&run["feedback"]).starts_with("[DELEGATED] "));
    assert_fields(&run["executionDescriptor"], "action task retryHints");
    let context = string(&run["executionDescriptor"]["context"]);
    assert!(
        context.starts_with(&format!("plan={}", plan["nodes"])) && context.contains("def old_name"),
        "{context}"
    );

    project.indexed_paths(&[]).iter().for_each(|path| project.edit(path, "old_name", "new_name"));
    let report =
        json!({ "episodeId": run["episodeId"], "success": true, "lessons": ["It is exported"] });
    assert_eq!(
        server.call("report_outcome", report.clone()),
        json!({ "ok": true, "episodeId": run["episodeId"], "outcome": "pass", "reason": "" })
    );
    assert_eq!(server.call("report_outcome", report)["ok"], false);
    let vague = server.call("run", json!({ "task": "Rename nonesuch" }));
    assert_eq!(
        server.call("report_outcome", json!({ "episodeId": vague["episodeId"], "success": false }))
            ["outcome"],
        "fail"
    );
    let episodes = project.json(&["learn", "episodes"])["episodes"].clone();
    assert_eq!(
        (&episodes[0]["outcome"], &episodes[1]["outcome"], list(&episodes[1]["changed"]).len()),
        (&json!("failed"), &json!("completed"), 8)
    );
}

#[test]
fn index_counts_what_changed_and_the_other_tools_have_their_fields() {
    let project = Project::shop();
    let mut server = Old::start(&project);
    assert_eq!([(); 2].map(|()| server.call("index", json!({}))["indexedFiles"].clone()), [9, 0]);
    project.write("shop/new.py", "from .tax import tax_for\ndef one(): tax_for(1, 2)\n");
    assert_eq!(
        server.call("index", json!({})),
        json!({ "indexedFiles": 1, "indexedSymbols": 1, "indexedReferences": 4 })
    );
    let rebuilt = server.call("rebuild", json!({}));
    assert_eq!(
        (&rebuilt["indexedFiles"], &rebuilt["cleared"], rebuilt["storePath"].is_string()),
        (&json!(10), &json!(true), true)
    );
    let graph = server.call("inspect_graph", json!({ "nodeLimit": 3, "edgeLimit": 2 }));
    assert_fields(&graph, "transport storePath nodeCount edgeCount nodeTypeCount topRelations");
    assert_fields(
        &graph["sampleNodes"][0],
        "id type contentPreview displayLabel sourcePath sourceLine",
    );
    assert_fields(&graph["sampleEdges"][1], "from relation to");
    assert_eq!((list(&graph["sampleNodes"]).len(), list(&graph["sampleEdges"]).len()), (3, 2));
    assert_fields(
        &server.call("skill_insights", json!({ "limit": 1 })),
        "source transport storePath skills",
    );
    let diagnosis = server.call("diagnose", json!({}));
    assert_fields(&diagnosis, "dynamicRouting health priority");
    ["planner", "worker", "validator"]
        .iter()
        .for_each(|role| assert_fields(&diagnosis[role], "provider model fallbackApplied"));
    assert_fields(&diagnosis["compression"], "backend provider model embedded");
    assert_has(&server.failure("enrich_graph", json!({})), "no model is set up");
    assert_has(&server.failure("model_download", json!({})), "does not allow");
}

#[test]
fn a_config_that_a_call_names_tunes_but_is_not_trusted() {
    let project = Project::shop();
    let policy = json!({ "maxContextTokens": 700, "graphStorePath": project.outside("taken.db") });
    ["other.json", "../outside.json"]
        .iter()
        .for_each(|path| project.write(path, json!({ "graphPolicy": policy }).to_string()));
    let mut server = Old::start(&project);
    let asked = |path: &str| json!({ "query": "tax", "configPath": path });
    assert_eq!(
        server.call("preview_context", asked("other.json"))["tokenBudget"]["maxContextTokens"],
        700
    );
    assert_eq!(
        server.call("preview_context", asked("graphflow.config.json"))["tokenBudget"]["maxContextTokens"],
        1500
    );
    assert!(!project.outside("taken.db").exists());
    assert_has(&server.failure("preview_context", asked("../outside.json")), "inside the project");
}

fn keys_of(line: &str) -> String {
    assert_eq!(line.lines().count(), 1, "{line}");
    Vec::from_iter(line.split("; ").map(|pair| pair.split_once('=').unwrap().0)).join(" ")
}

#[test]
fn each_command_prints_its_keys_in_order() {
    let project = Project::shop();
    let old = |command: &[&str]| project.text(&[&["--compat"], command].concat());
    assert_eq!(old(&["graph", "index", "."]).split("; ").next(), Some("indexedFiles=9"));
    for (command, keys) in [
        (&["context", "preview", "tax"][..], "summary anchors tokens truncated L1 L2 L3"),
        (&["plan", "Rename tax_for to levy_for, then document it"], "mode ideas plan"),
        (&["run", "Fix", "tax_for"], "status attempts feedback"),
        (&["graph", "index"], "indexedFiles indexedSymbols indexedReferences"),
        (&["graph", "rebuild", "."], "cleared storePath indexedFiles indexedSymbols"),
        (&["graph", "inspect"], "nodes edges types relations"),
        (&["skill", "insights"], "source transport count top"),
        (
            &["route", "diagnose"],
            "dynamicRouting health priority planner worker validator compression",
        ),
        (&["learn", "nightly"], "events passRate avgTokens canary reason dataset"),
    ] {
        assert_eq!(keys_of(&old(command)), keys);
    }
    assert_has(
        &old(&["plan", "Rename tax_for to levy_for, then document it"]),
        "plan=1[-]:Rename tax_for to levy_for (shop/cart.py, shop/tax.py) | 2[1]:",
    );
    assert_has(&old(&["graph", "inspect"]), "types=File:9,Module:9,Symbol:");
    assert_has(&old(&["route", "diagnose"]), "dynamicRouting=on; health=anthropic:false,");
    assert_eq!(
        project.json(&["--compat", "context", "preview", "tax_for"])["anchors"][0]["id"],
        TAX_FOR
    );
    assert_eq!(old(&["-v"]), project.text(&["--version"]));
    assert_has(&old(&["-h"]), "Usage");
    assert_eq!(
        Ran::of(project.program(env!("CARGO_BIN_EXE_graphflow-mcp")).arg("-v")).ok(),
        old(&["-v"])
    );
    assert_has(&old(&["init"]), "graphflow.config.json");
    assert_eq!(
        [&["--compat", "nonesuch"][..], &["--compat", "plan", " "]]
            .map(|args| project.run(args).code),
        [Some(1); 2]
    );
}

#[cfg(feature = "chat-models")]
#[test]
fn the_commands_for_models_do_too() {
    let (project, provider) = (Project::shop(), crate::support::provider::Provider::helpful());
    project.configure(provider.config(json!({})));
    assert_eq!(project.text(&["--compat", "graph", "enrich", "--limit", "2"]), "enrichedCount=2\n");
    assert_eq!(
        Old::start(&project).call(
            "enrich_graph",
            json!({ "limit": 1, "batchSize": 1, "sleepMs": 0, "timeoutMs": 9000 })
        )["enrichedCount"],
        1
    );
    provider.turn(|_| crate::support::provider::Act::bytes(200, "GGUF model"));
    let url = format!("{}/small.gguf", string(&provider.keys()["baseUrl"]));
    assert_eq!(
        keys_of(&project.text(&["--compat", "model", "download", "--url", &url])),
        "model target bytes skipped verified"
    );
}

/// Every key of 1.0, with its default.
fn old_defaults() -> Value {
    let keys = json!({ "apiKey": "${UNSET}", "baseUrl": "" });
    json!({
        "providers": { "openai": keys, "anthropic": keys, "bailian": keys, "doubao": keys, "openbmb": {
            "mode": "embedded", "engine": "command", "modelPath": "", "commandPath": "", "modelUrl": "", "modelSha256": "",
            "autoDownloadModel": false, "timeoutMs": 5000, "maxTokens": 256, "temperature": 0.1 } },
        "tiers": { "smart": { "provider": "openai", "model": "gpt-6-sol" }, "economy": { "provider": "openai", "model": "gpt-6-luna" } },
        "budgetPolicy": { "runTokenCap": 2000 },
        "graphPolicy": {
            "transport": "file", "graphStorePath": "tmp/graphflow-graph.json", "mcpEndpoint": "", "mcpApiKey": "", "workspaceRoot": ".",
            "includeExtensions": [".py"], "maxContextTokens": 1500, "enableAutoBuild": true, "enableNearLosslessMode": true,
            "autoIndexOnPreview": true, "autoIndexOnRun": true, "autoIndexOnSave": true, "layerQuota": { "l1": 6, "l2": 4, "l3": 3 },
            "compression": {
                "enabled": false, "backend": "inherit", "provider": "", "model": "", "apiKey": "", "baseUrl": "", "timeoutMs": 5000,
                "autoDownloadEmbedded": true, "embeddedModelPath": "~/.graphflow/models/minicpm-1b.gguf", "enableGraphCompression": true,
                "enableHnsw": true, "enableRepoMapFallback": false, "enableAdaptiveBudget": false },
            "semanticEnrichment": {
                "enabled": true, "mode": "post-index", "backend": "network", "provider": "", "model": "", "apiKey": "", "baseUrl": "",
                "batchSize": 5, "sleepMs": 0, "timeoutMs": 5000, "autoRunOnIndex": true } },
        "learningPolicy": {
            "enableFlywheel": true, "trainingCadence": "nightly", "canaryRatio": 10, "exportPath": "tmp/learning-dataset.jsonl",
            "eventsPath": "tmp/learning-events.jsonl", "summaryPath": "tmp/learning-summary.json",
            "skillEvolution": { "enabled": true, "model": "", "minCoOccur": 2, "minSuccess": 2, "enableTripleFusion": true } },
        "routingPolicy": { "enableDynamicRouting": true, "requireApiKeyForHealthy": false, "providerPriority": ["openai", "anthropic", "bailian", "doubao"] },
        "skillPolicy": { "enableSkillFlywheel": true, "maxSkillHints": 3 },
        "embeddingPolicy": { "enabled": true, "provider": "local", "model": "Xenova/bge-base-zh-v1.5", "apiKey": "", "baseUrl": "", "topK": 8, "minSimilarity": 0.05 },
    })
}

#[test]
fn a_whole_old_config_is_understood_as_the_users_or_as_a_projects() {
    for place in ["../home/.graphflow.config.json", "graphflow.config.json"] {
        let project = Project::shop();
        project.write(place, old_defaults().to_string());
        for command in [
            &["graph", "index"][..],
            &["context", "preview", "tax"],
            &["plan", "Fix tax_for"],
            &["learn", "nightly"],
        ] {
            let ran = project.run(&[&["--compat"], command].concat());
            ["no effect", "left at their defaults"]
                .iter()
                .for_each(|notice| assert_lacks(&ran.stderr, notice));
            ran.ok();
        }
        assert_has(&project.read("tmp/graphflow-graph.json"), TAX_FOR);
        assert_has(&project.read("tmp/learning-summary.json"), "passRate");
    }
}

#[test]
fn a_key_or_variable_with_no_effect_says_why() {
    let project = Project::shop();
    project.configure(json!({
        "graphPolicy": { "enableNearLosslessMode": false, "compression": { "enableGraphCompression": false } },
        "providers": { "openbmb": { "engine": "node-llama-cpp" } },
        "embeddingPolicy": { "vectorStorePath": ".graphflow-cache/vectors.db" },
    }));
    let variables = [
        ("GRAPHFLOW_MINICPM_ENGINE", "node-llama-cpp"),
        ("GRAPHFLOW_OPENBMB_STRICT", "0"),
        ("GRAPHFLOW_MCP_STDIO", "0"),
        ("GRAPHFLOW_LOG_JSON", "1"),
    ];
    let ran = Ran::of(project.command(&["search", "tax"]).envs(variables));
    for name in ["Mode", "Compression", "engine", "vectorStorePath", "ENGINE", "STRICT", "STDIO"] {
        assert_has(&ran.stderr, &format!("{name} has no effect: "));
    }
    ran.stderr
        .lines()
        .for_each(|line| assert_eq!(serde_json::from_str::<Value>(line).unwrap()["level"], "warn"));
    assert_has(&ran.ok(), "shop/tax.py");
}

#[test]
fn the_root_comes_from_a_flag_then_the_variable_then_the_config() {
    let project = Project::shop();
    project.write(
        "graphflow.config.json",
        json!({ "graphPolicy": { "workspaceRoot": "shop/security" } }).to_string(),
    );
    let count = |variable: &str, flags: &[&str]| {
        let ran = Ran::of(
            project
                .command(&[&["index", "--json"], flags].concat())
                .env("GRAPHFLOW_WORKSPACE_ROOT", variable),
        );
        serde_json::from_str::<Value>(&ran.ok()).unwrap()["indexedFiles"].as_u64().unwrap()
    };
    assert_eq!(count("", &[]), 10);
    project.text(&["trust"]);
    assert_eq!(
        [count("", &[]), count("shop", &[]), count("shop", &["--root", "tests"])],
        [1, 6, 1]
    );
    assert_eq!(
        Old::start(&project).call("rebuild", json!({ "rootDir": project.root }))["indexedFiles"],
        1
    );
}

#[test]
fn without_auto_build_only_index_updates_and_variables_tune_skills() {
    let project = Project::shop();
    project.configure(json!({ "graphPolicy": { "enableAutoBuild": false } })).text(&["index"]);
    project.write("shop/new.py", "def brand_new(): pass\n");
    assert_lacks(&project.text(&["search", "brand_new"]), "new.py");
    project.text(&["index"]);
    assert_has(&project.text(&["search", "brand_new"]), "new.py");
    for name in ["GRAPHFLOW_SKILL_EVOLVE_MIN_SUCCESS", "GRAPHFLOW_SKILL_EVOLVE_MIN_COOCCUR"] {
        Ran::of(project.command(&["learn", "nightly"]).env(name, "0"))
            .fails(1, &format!("{name} must be 1 or more"));
    }
}
