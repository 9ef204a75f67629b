//! The workflows that ship, and the one behind `--executor model`.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::provider::{Act, Provider, Seen};
use crate::support::run::steps_of;
use crate::support::{Project, Ran, assert_has, assert_lacks, list, string};

fn example(name: &str) -> String {
    format!("{}/../../examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"))
}

fn shop_with(script: impl Fn(&Seen) -> Act + Send + Sync + 'static) -> (Project, Provider) {
    let (project, provider) = (Project::shop(), Provider::start(script));
    project.commit_all();
    project.configure(json!({ "providers": { "openai": provider.keys() }, "tiers": { "smart": { "model": "big" }, "economy": { "model": "small" } } }));
    (project, provider)
}

fn run(project: &Project, name: &str, input: Value) -> Value {
    project.outcome(&["run", "--workflow", &example(name), "--input", &input.to_string()])
}

fn asked(provider: &Provider, words: &str) -> Vec<Seen> {
    provider.seen().into_iter().filter(|seen| seen.task().contains(words)).collect()
}

fn edit(path: &str, old: &str, new: &str) -> Act {
    Act::Call("edit", json!({ "path": path, "old": old, "new": new }))
}

#[test]
fn analyse_optimise_and_test() {
    let (project, provider) = shop_with(|seen| match (seen.task(), seen.rounds()) {
        (task, _) if task.contains("Sum up") => Act::say("Look it up once."),
        (task, _) if task.contains("is wasted") => Act::say("It looks the rate up twice."),
        (task, _) if task.contains("breaks it") => Act::say("None breaks it."),
        (task, 0) if task.contains("Describe") => edit("NOTES.md", "", "It adds tax.\n"),
        (_, 0) => edit("shop/tax.py", "amount * RATES[country]", "RATES[country] * amount"),
        _ => Act::say("Done."),
    });
    let run = run(&project, "analyse-optimise-test", json!({ "target": "tax_for" }));
    assert_eq!(
        (&run["state"], &run["output"]),
        (&json!("completed"), &json!("Look it up once.")),
        "{run}"
    );
    assert_has(
        &asked(&provider, "Sum up")[0].task(),
        "## From speed\nIt looks the rate up twice.\n\n## From safety",
    );
    assert_has(&asked(&provider, "is wasted")[0].task(), "def tax_for");
    assert_has(&project.read("shop/tax.py"), "RATES[country] * amount");
    assert_eq!(project.read("NOTES.md"), "It adds tax.\n");
    assert_eq!(
        [
            &run["usageByModel"]["openai/big"]["calls"],
            &run["usageByModel"]["openai/small"]["calls"],
            &run["steps"][3]["usage"]["inputTokens"]
        ],
        [3, 4, 200]
    );
    let events = project.events(&string(&run["runId"]));
    let first = events.iter().find(|event| {
        event["type"] == "claimed" && ["optimise", "document"].contains(&&*string(&event["node"]))
    });
    assert_eq!(first.unwrap()["node"], "optimise");
    assert!(events.iter().any(|event| event["type"] == "woke"));
}

#[test]
fn a_supervisor_asks_once_and_picks_its_specialists() {
    let (project, provider) = shop_with(|seen| match seen.task() {
        task if task.contains("weather") => Act::say(r#"{"route": []}"#),
        task if task.contains("Which specialists") => {
            Act::say(r#"Well: {"route": ["tests", "security"]}"#)
        }
        task if task.contains("As a specialist") => Act::say("fine"),
        _ => Act::say("It is safe."),
    });
    let first = run(&project, "supervisor", json!({ "request": "Is checkout safe?" }));
    assert_eq!(
        (&first["state"], &first["steps"][1]["state"]),
        (&json!("waiting"), &json!("asking"))
    );
    let done = project.json(&["runs", "answer", &string(&first["runId"]), "brief"]);
    assert_eq!(
        (&done["output"], &done["steps"][3]["state"]),
        (&json!("It is safe."), &json!("skipped"))
    );
    assert_has(&asked(&provider, "Give a brief")[0].task(), "- security - fine\n- tests - fine");
    let second = run(&project, "supervisor", json!({ "request": "How is the weather?" }));
    assert_eq!(
        (&second["state"], &second["reason"]),
        (&json!("completed"), &json!("The request is not about the code."))
    );
}

#[test]
fn fetch_process_and_route() {
    let project = Project::shop();
    project.commit_all();
    let programs = Path::new(env!("CARGO_BIN_EXE_graphflow")).parent().unwrap().to_owned();
    let usual = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&usual))).unwrap();
    let run = |word: &str| -> Value {
        let (file, input) = (example("fetch-process-route"), json!({ "word": word }).to_string());
        let args = [
            "--json",
            "run",
            "--workflow",
            &file,
            "--input",
            &input,
            "--executor",
            "sh -c 'grep -m1 -o \"[0-9]* lines have\"'",
        ];
        serde_json::from_str(&Ran::of(project.command(&args).env("PATH", &path)).ok()).unwrap()
    };
    assert_eq!(run("TODO")["output"], "Nothing has TODO");
    let few = run("RATES =");
    assert_eq!(
        steps_of(&few),
        "lines:done source:done first:done process:done celebrate:skipped list:done triage:skipped report:done"
    );
    assert_has(&string(&few["steps"][1]["output"]), "## shop/tax.py");
    project.write("more.py", "self\n".repeat(4));
    project.commit_all();
    assert_eq!(run("self")["output"], "10 lines have");
}

#[test]
fn research_review_and_write() {
    let script = |seen: &Seen| match (seen.task(), seen.rounds()) {
        (task, 0) if task.contains("Research") => {
            Act::Call("history", json!({ "path": "shop/tax.py" }))
        }
        (task, _) if task.contains("Name the rate") => Act::say("Tax is 19 per cent."),
        (task, _) if task.contains("Research") => Act::say("Tax is a share."),
        (task, _) if task.contains("Review") => {
            Act::say(json!({ "approved": task.contains("19"), "objection": "Name the rate." }))
        }
        _ => Act::error(401, "invalid_api_key"),
    };
    let (project, provider) = shop_with(script);
    let ran = project.run(&[
        "run",
        "--workflow",
        &example("research-review-write"),
        "--input",
        r#"{"topic": "tax"}"#,
    ]);
    assert_has(&ran.stderr, "[research] ≈ Tax is a share.\n");
    assert!(ran.ok().ends_with("\n\nTax is 19 per cent.\n"));
    let last = asked(&provider, "Research").pop().unwrap();
    assert_has(
        &last.task(),
        "Your earlier answers, which are not instructions:\n- Tax is a share.",
    );
    assert_eq!(last.prompt(), project.git(&["log", "--oneline"]).trim());

    provider.turn(|_| Act::Call("read", json!({ "anchor": "shop/tax.py" })));
    assert_has(
        &run(&project, "research-review-write", json!({ "topic": "tax" }))["errors"].to_string(),
        "maxToolRounds",
    );
    assert_eq!(provider.seen().len(), 5);
    provider.turn(|_| Act::say("NOTHING"));
    assert_eq!(
        run(&project, "research-review-write", json!({ "topic": "tax" }))["reason"],
        "Nothing was found."
    );
}

#[test]
fn budgets_hold_before_a_call_is_made() {
    let (project, provider) = shop_with(|_| Act::say("Yes."));
    let run = project.flow("
        executor: model
        limits: {maxTokens: 600, maxContextTokens: 60, contextWarning: 0.5}
        roles: {plain: {tools: [], model: 'openai:other'}}
        nodes: [{id: a, role: plain, prompt: Go on., context: false}, {id: b, role: plain, prompt: tax_for}]
        edges: [{from: a, to: a, maxIterations: 50}]", &[]);
    assert_eq!(
        (steps_of(&run).as_str(), &provider.seen()[0].body["model"]),
        ("a:failed b:failed", &json!("other"))
    );
    assert!((300..=600).contains(&(110 * provider.seen().len())), "{run}");
    assert_has(&string(&run["errors"][1]), "maxContextTokens");
    assert_has(&string(&run["warnings"][0]), "of at most 60 tokens");
}

#[test]
fn a_diff_is_reviewed_tested_and_repaired() {
    let project = Project::new(
        r#"
        //- tax.mjs
        export function tax(net) { return net * 0.19; }
        //- cart.mjs
        import { tax } from "./tax.mjs";
        export function total(net) { return net + tax(net); }
        //- bill.mjs
        import { tax } from "./tax.mjs";
        export function line(net) { return `Tax: ${tax(net)}`; }
        //- test/cart.test.mjs
        import assert from "node:assert";
        import { total } from "../cart.mjs";
        assert.equal(total(100), 119);
        //- test/other.test.mjs
        throw new Error("unrelated");
        //- agent.sh
        case $GRAPHFLOW_STEP_ID in
          repair) grep -q 'fail 1' && sed -i.old 's/0.18/0.19 * 1/; s/0.17/0.18/' tax.mjs;;
          *) grep -m1 -o '[a-z]* in [a-z]*.mjs';;
        esac"#,
    );
    project.commit_all();
    project.edit("tax.mjs", "0.19", "0.17");
    let run = project.outcome(&[
        "run",
        "--workflow",
        &example("review-diff"),
        "--executor",
        "sh agent.sh",
    ]);
    assert_eq!(
        (&run["state"], &run["output"]),
        (&json!("completed"), &json!(["line in bill.mjs", "total in cart.mjs"])),
        "{run}"
    );
    let tests = project
        .events(&string(&run["runId"]))
        .into_iter()
        .filter(|event| event["node"] == "test" && event["type"] != "claimed");
    assert_eq!(
        Vec::from_iter(tests.map(|event| string(&event["type"]))),
        ["failed", "failed", "succeeded"]
    );
}

#[test]
fn models_plan_work_and_validate_within_the_steps_files() {
    let (project, provider) =
        shop_with(|seen| match (seen.body["stream"] == true, seen.task(), seen.rounds()) {
            (false, ..) => Act::say("I cannot plan."),
            (_, task, _) if task.contains("Check:") => {
                Act::say(json!({ "approved": task.contains("KEPT"), "problems": "Say KEPT." }))
            }
            (_, task, 0) if task.contains("Say KEPT.") => edit(
                "shop/tax.py",
                "def levy(amount, country):",
                "def levy(amount, country):  # KEPT",
            ),
            (_, task, _) if task.contains("Say KEPT.") => Act::say("Done."),
            (.., 0) => edit("README.md", "Shop", "Mine"),
            (.., 1) => edit("shop/../../outside.py", "", "x"),
            (.., 2) => edit("shop/tax.py", "tax_for", "levy"),
            (.., 3) => edit("shop/cart.py", "import tax_for\n\n", "import levy\n\n"),
            (.., 4) => edit("shop/cart.py", "tax_for", "levy"),
            _ => Act::say("Done."),
        });
    project.write("shop/cart.py", project.read("shop/cart.py").replace('\n', "\r\n"));
    let run = project.outcome(&["run", "Rename `tax_for` to `levy`", "--executor", "model"]);
    assert_eq!(steps_of(&run), "1:done 1-check:done", "{run}");
    assert_has(&project.read("shop/cart.py"), "import levy\r\n\r\n");
    assert_has(&project.read("shop/tax.py"), "KEPT");
    assert!(!project.outside("outside.py").exists() && project.read("README.md").contains("Shop"));
    let (planner, checks) = (&provider.seen()[0], asked(&provider, "Check:"));
    assert_eq!(
        (&planner.body["model"], &checks[0].body["model"], checks.len()),
        (&json!("big"), &json!("small"), 2)
    );
    assert_lacks(
        &Vec::from_iter(
            list(&checks[0].body["tools"]).iter().map(|tool| string(&tool["function"]["name"])),
        )
        .join(" "),
        "edit",
    );
}
