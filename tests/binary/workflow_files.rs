//! Reading, checking and drawing workflows.

use expect_test::{expect, expect_file};
use serde_json::json;

use crate::support::{Project, assert_has, assert_lacks, string};

#[test]
fn a_fault_is_refused_with_its_place_and_its_fix() {
    let project = Project::new("");
    let refusal = |second: &str| {
        project.write("w.yaml", format!("nodes:\n  - {{id: first, kind: tool, command: [touch, ran], set: {{count: 1}}}}\n  - {second}\n"));
        let ran = project.run(&["run", "--workflow", "w.yaml"]);
        assert!(ran.code == Some(2) && !project.root.join("ran").exists(), "{second}");
        ran.stderr.replace("error: ", "")
    };
    let faults = [
        "{id: b, kind: set, dependOn: [first]}",
        "{id: b, kind: sett}",
        "{id: b, kind: set, dependsOn: [frist]}",
        "{id: first, kind: set}",
        "{id: b, kind: set, set: {x: cuont + 1}}",
        "{id: b, kind: set, set: {x: count +}}",
        "{id: b, kind: set, set: {x: count | lenght}}",
        "{id: b, kind: set, set: {x: '{{ count }}'}}",
        "{id: b, kind: set, set: {x: nodes.first.output}}",
        "{id: b, kind: set, dependsOn: [first]}\nedges:\n  - {from: b, to: first}",
        "{id: b, kind: set}\nedges:\n  - {from: b, to: first, maxIterations: 2}",
        "{id: b, command: [ls]}",
        "{id: b, prompt: '{{ key }}'}\nstate: {key: {hidden: true, default: x}}",
        "{id: b, prompt: '{{ topic }}'}\nstate: {topic: {}}",
        "{id: b, prompt: x, role: writter}\nroles: {writer: {}}",
        "{id: b, prompt: x, timeout: soon}",
        "{id: b, kind: wait, schedule: daily@25:00}",
        "{id: b, kind: tool, command: [sh, -c, 'echo {{ count }}']}",
        "{id: b, kind: tool, command: [env, /bin/bash, -ec], args: '[count]'}",
        "{id: b, kind: tool, shell: 'echo {{ count }}'}",
        "{id: b, kind: tool, command: ['{{ count }}']}",
        "{id: b, kind: tool, mcp: files/read}",
        "{id: b, kind: flow, flow: w.yaml}",
        "{id: b, kind: flow, flow: inner}\nworkflows:\n  inner:\n    nodes:\n      - {id: c, prompt: '{{ item }}'}",
    ];
    expect![[r#"
        w.yaml:3: there is no key `dependOn`; did you mean `dependsOn`?
        w.yaml:3: there is no choice `sett`; did you mean `set`?
        w.yaml:3: node `b`: there is no node `frist`; did you mean `first`?
        w.yaml:3: node `first`: its id is taken; ids are never used twice
        w.yaml:3: node `b`: set: there is no channel `cuont`; did you mean `count`? (set it in a node, declare it under `state`, or put text in quotes)
        w.yaml:3: node `b`: set: unexpected end of input, expected expression, in `count +`
        w.yaml:3: node `b`: set: there is no filter or test `lenght`; minijinja's own and `fromjson` can be used
        w.yaml:3: node `b`: set: `{{ count }}` is an expression, so leave the braces out
        w.yaml:3: node `b`: set: `first` does not come before it; depend on that node, or have it `set` a channel
        w.yaml:2: node `first`: these wait for one another: first → b → first; take one of these dependencies away, or make the way back an edge with `maxIterations`
        w.yaml:5: edge b → first: it has `maxIterations`, but closes no loop; that belongs on the edge back alone
        w.yaml:3: node `b`: `command` belongs to `kind: tool`, and this is a task
        w.yaml:3: node `b`: prompt: `key` is hidden from prompts
        w.yaml:3: node `b`: prompt: `topic` has no value; give it as input, or give it a `default`
        w.yaml:3: node `b`: there is no role `writter`; did you mean `writer`?
        w.yaml:3: node `b`: timeout: give a length of time such as 500ms, 5s, 10m or 48h, of at most ten years
        w.yaml:3: node `b`: `daily@25:00` is no schedule; write after:5s, at:2030-01-31T09:00Z, daily@09:00 or cron:0 9 * * 1
        w.yaml:3: node `b`: a value would become code for `sh`; to pass any text, write `shell: 'PROGRAM -- "$1"'` with `args: "[VALUE]"`, or use `env` or `stdin`
        w.yaml:3: node `b`: a value would become code for `bash`; to pass any text, write `shell: 'PROGRAM -- "$1"'` with `args: "[VALUE]"`, or use `env` or `stdin`
        w.yaml:3: node `b`: `shell` is no template; give it values through `env`, or through `args` as "$1"
        w.yaml:3: node `b`: its program must be written out, not come from a template; to pass any text, write `shell: 'PROGRAM -- "$1"'` with `args: "[VALUE]"`, or use `env` or `stdin`
        w.yaml:3: node `b`: there is no server `files`
        w.yaml:3: node `b`: workflows are nested over 8 deep, or one calls itself
        w.yaml:7: in `inner`: node `c`: prompt: there is no channel `item` (set it in a node, declare it under `state`, or put text in quotes)
    "#]].assert_eq(&faults.map(refusal).concat());
}

#[test]
fn input_past_a_limit_is_refused() {
    let project = Project::new("");
    let check = |text: String, cause: &str| {
        project.write("w.yaml", text);
        project.run(&["workflow", "check", "w.yaml"]).fails(2, cause);
    };
    let doubled: String =
        (1..40).map(|at| format!("  a{at}: &a{at} [*a{0}, *a{0}]\n", at - 1)).collect();
    check(format!("metadata:\n  a0: &a0 [x]\n{doubled}"), "alias");
    check(format!("metadata: {}{}", "[".repeat(500), "]".repeat(500)), "w.yaml:1");
    check(
        format!(
            "nodes:\n{}",
            (0..10_001).map(|at| format!("- {{id: n{at}, kind: set}}\n")).collect::<String>()
        ),
        "over 10000 nodes",
    );
    check(" ".repeat(9 << 20), "over 8 MB");
    project.write(project.outside("other.yaml"), "nodes: [{id: a, kind: set}]");
    check("nodes: [{id: a, kind: flow, flow: ../other.yaml}]".to_owned(), "no file in the project");

    project.write("w.yaml", "state: {topic: {}}\nnodes: [{id: a, prompt: '{{ topic }}'}]");
    assert_has(&project.text(&["workflow", "check", "w.yaml"]), "is sound");
    project
        .run(&["run", "--workflow", "w.yaml", "--input", r#"{"topic": 1, "topics": 2}"#])
        .fails(2, "did you mean `topic`?");
    project.run(&["run", "--workflow", "w.yaml", "--input", "[1]"]).fails(2, "JSON object");
}

#[test]
fn a_file_from_windows_with_aliases_and_a_called_file_runs() {
    let project = Project::new(
        "//- my flows/inner.json\n{\"nodes\": [{\"id\": \"x\", \"kind\": \"set\"}], \"output\": \"item ~ '!'\"}",
    );
    let text = "\u{feff}nodes:\n  - &one {id: 甲, kind: flow, flow: inner.json, each: \"['é', 'no']\"}\n  - {<<: *one, id: b}\n".replace('\n', "\r\n");
    project.write(
        "my flows/w.yaml",
        text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(
        project.json(&["run", "--workflow", "my flows/w.yaml"])["output"],
        json!(["é!", "no!"])
    );
}

#[test]
fn it_is_drawn_as_stages_mermaid_and_tensors() {
    let project = Project::new("");
    let nodes = json!([{ "id": "a\"]<b>", "kind": "set" }, { "id": "b", "prompt": "x", "priority": 2 }, { "id": "c", "prompt": "x", "dependsOn": ["a\"]<b>"] }]);
    project.write("w.json", json!({ "nodes": nodes, "edges": [{ "from": "b", "to": "c", "when": "1 < 2", "weight": 0.5 }] }).to_string());
    let drawn = ["stages", "mermaid", "tensors"]
        .map(|format| project.text(&["workflow", "show", "w.json", "--format", format]));
    expect![[r#"
        1. a"]<b>, b
        2. c
        flowchart TD
          n0{"a#34;#93;#60;b#62;"}
          n1["b"]
          n2["c"]
          n0 --> n2
          n1 -.->|"1 #60; 2"| n2
        {"node_ids":["a\"]<b>","b","c"],"feature_names":["kind=task","kind=tool","kind=set","kind=wait","kind=flow","join=any","priority","stage"],"x":[[0.0,0.0,1.0,0.0,0.0,0.0,0.0,0.0],[1.0,0.0,0.0,0.0,0.0,0.0,2.0,0.0],[1.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0]],"edge_index":[[0,1],[2,2]],"edge_weight":[1.0,0.5]}
    "#]].assert_eq(&drawn.concat());
    expect_file!["../../docs/workflow.schema.json"]
        .assert_eq(&project.text(&["workflow", "schema"]));
}

#[test]
fn a_saved_plan_runs_as_the_plan_would() {
    let project = Project::shop();
    let task = "Rename `tax_for` to `levy`, as {{ the_law }} says";
    let planned = project.json(&["plan", task])["steps"][0].take();
    project.text(&["plan", task, "--save", "plan.yaml"]);
    project.run(&["plan", task, "--save", "plan.yaml"]).fails(1, "exists");
    assert_lacks(&project.read("plan.yaml"), "null");
    let run = string(&project.json(&["run", "--workflow", "plan.yaml"])["runId"]);
    assert_eq!(project.json(&["runs", "claim", &run])["step"], planned);
}

#[test]
fn a_slip_in_a_saved_plans_details_is_refused() {
    let project = Project::shop();
    let metadata = serde_json::json!({ "verify": ["make test"], "tier": "Smart" });
    let nodes = serde_json::json!([{ "id": "a", "prompt": "Fix it", "metadata": metadata }]);
    project.write("plan.json", serde_json::json!({ "nodes": nodes }).to_string());
    for command in [["workflow", "check", "plan.json"], ["run", "--workflow", "plan.json"]] {
        project.run(&command).fails(2, "metadata.tier");
    }
}
