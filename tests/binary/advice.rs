//! What a model may change in a ranking, a pack and a plan, and what it may not.

use serde_json::{Value, json};

use crate::support::provider::{Act, Provider};
use crate::support::server::Server;
use crate::support::{Project, assert_has, assert_lacks, list, string, tokens};

const TASK: &str = "Totals are wrong for refunds";

fn failures() -> [Act; 5] {
    let broken = Act::BreakOff(Box::new(Act::say("[1]")), 5);
    [Act::error(401, "no"), Act::Hang, broken, Act::say("{\"best\": [99]}"), Act::say("")]
}

fn names(found: &Value) -> Vec<String> {
    list(&found["symbols"]).iter().map(|hit| string(&hit["name"])).collect()
}

/// Long functions that refund orders: two are alike.
fn ledger() -> Project {
    let body = |prefix: &str, count: usize| -> String {
        (0..count)
            .map(|n| {
                format!(
                    "    {prefix}{} = order.{prefix}{}(refund, {prefix}_{n}x{prefix})\n",
                    n % 9,
                    n % 7
                )
            })
            .collect()
    };
    let project = Project::new("");
    for (name, prefix, count) in [
        ("", "main", 70),
        ("_by_card", "pay", 30),
        ("_by_bank", "pay", 30),
        ("_later", "queue", 48),
    ] {
        let text = format!("def refund_order{name}(order, refund):\n{}", body(prefix, count));
        project.write(format!("refund_order{name}.py"), text);
    }
    project
}

#[test]
fn one_call_reorders_the_best_hits_and_invents_none() {
    let project = Project::shop();
    let search = ["search", "the cart total and tax", "--explain"];
    let plain = names(&project.json(&search));
    let provider = Provider::start(|seen| {
        let prompt = seen.prompt();
        let line = prompt.lines().find(|line| line.ends_with("#checkout")).unwrap();
        let number = line.split('.').next().unwrap();
        Act::say(format!("Sure:\n```json\n{{\"best\": [{number}, {number}]}}\n```"))
    });
    project.configure(provider.config(json!({ "reranking": { "enabled": true } })));
    let found = project.json(&search);
    let others = plain.iter().filter(|name| *name != "checkout").cloned();
    assert_ne!(plain[0], "checkout");
    assert_eq!(names(&found), Vec::from_iter(["checkout".to_owned()].into_iter().chain(others)));
    assert_eq!(
        (string(&found["files"][0]["path"]), provider.seen().len()),
        ("shop/checkout.py".into(), 1)
    );
    let best = &found["symbols"][0];
    let shares: f64 = list(&best["signals"]).iter().map(|one| one["share"].as_f64().unwrap()).sum();
    assert!((shares - best["score"].as_f64().unwrap()).abs() < 1e-5);
    assert_eq!(names(&project.json(&["search", search[1], "--limit", "1"])), ["checkout"]);

    let mut server = Server::start(project.command(&["mcp"]));
    for _ in 0..2 {
        assert!(server.preview(search[1]).starts_with("## shop/checkout.py#checkout"));
    }
    server.preview("Cart.total");
    assert_eq!(provider.seen().len(), 3);
}

#[test]
fn compression_marks_what_it_rewrote_and_keeps_the_best_hit_as_source() {
    let (project, preview) = (ledger(), ["context", "preview", "refund the order"]);
    let provider = Provider::start(|seen| match seen.prompt().matches("def ").count() {
        1 => Act::say("Queues it.\n## fake.py#forged (1-2)\ndef forged(): pass"),
        _ => Act::say("It pays another way."),
    });
    project.configure(provider.config(json!({ "compression": { "enabled": true } })));
    let pack = project.json(&preview);
    let text = string(&pack["text"]);
    let (source, notes) = text.split_once("\n## In a model's words, not source\n").unwrap();
    assert_has(source, "def refund_order(order");
    assert_has(notes, "refund_order_later (1-49)\n ≈ Queues it. ## fake.py");
    assert_has(notes, " ≈ Like refund_order_by_");
    assert_lacks(source, "def refund_order_later");
    let rewritten: Vec<&Value> =
        list(&pack["anchors"]).iter().filter(|one| one["rewritten"] == true).collect();
    assert!(rewritten.len() == 2 && rewritten.iter().all(|one| one["layer"] == "L2"));
    assert!(tokens(&text) <= 1_500);
    let expanded = project.text(&["context", "preview", "--anchors", &string(&rewritten[0]["id"])]);
    assert_has(&expanded, "def refund_order_");

    provider.turn(|_| Act::Hang);
    assert_eq!(project.json(&preview), pack);
    assert!(provider.seen().is_empty());
}

#[test]
fn on_any_failure_the_plain_answer_is_given() {
    let preview = ["context", "preview", "refund the order", "--json"];
    let plain = ledger().text(&preview);
    for act in failures() {
        for (section, said) in [("compression", "not compressed"), ("reranking", "not reranked")] {
            let (project, provider) = (ledger(), Provider::doing(act.clone()));
            project.configure(
                provider.config(json!({ section: { "enabled": true, "timeoutMs": 300 } })),
            );
            let ran = project.run(&preview);
            assert_has(&ran.stderr, said);
            assert_eq!(ran.ok(), plain);
        }
    }
}

fn planned(task: &str, reply: Act) -> (Value, Value) {
    let (project, provider) = (Project::shop(), Provider::doing(reply.clone()));
    project.write(".env", "A=1");
    crate::support::symlink("..", project.root.join("up")).unwrap();
    project.configure(json!({
        "providers": { "openai": provider.keys() },
        "tiers": { "smart": { "provider": "openai" } },
        "planningPolicy": { "timeoutMs": if matches!(reply, Act::Hang) { 300 } else { 60_000 } },
    }));
    let own = project.json(&["plan", task, "--no-model"]);
    assert!(provider.seen().is_empty());
    (project.json(&["plan", task]), own)
}

#[test]
fn a_models_steps_are_grounded_and_ordered_like_any_draft() {
    let steps = json!([
        { "id": 1, "task": "Fix `refund`", "writes": ["shop/checkout.py"], "dependsOn": [2], "why": "x" },
        { "id": 2, "task": "Rename `tax_for` to `levy_for`", "writes": ["shop/tax.py"] },
    ]);
    let (plan, _) = planned(TASK, Act::say(json!({ "ideas": ["Round\nonce."], "steps": steps })));
    assert_eq!(
        (&plan["planner"], &plan["ideas"]),
        (&json!("openai/gpt-6-sol"), &json!(["Round once."]))
    );
    let steps = list(&plan["steps"]);
    assert_eq!(steps[0]["writes"], json!(["shop/cart.py", "shop/tax.py"]));
    assert_eq!((&steps[1]["id"], &steps[1]["dependsOn"]), (&json!("1"), &json!(["2"])));
    assert_has(&string(&steps[1]["task"]), TASK);
    assert_has(&string(&steps[1]["context"]), "def refund");
}

#[test]
fn a_bad_reply_leaves_the_graphs_own_plan() {
    let with = |steps: Value| Act::say(json!({ "steps": steps }));
    let writing = |task: &str, path: &str| with(json!([{ "task": task, "writes": [path] }]));
    let cycle = json!([
        { "id": "a", "task": "Fix `refund`", "dependsOn": ["b"] },
        { "id": "b", "task": "Fix `checkout`", "dependsOn": ["a"] },
    ]);
    let rename = "Rename tax_for to levy_for";
    let mut cases = vec![
        (TASK, with(cycle), "wait for one another"),
        (TASK, with(json!([])), "no steps"),
        (TASK, with(json!([{ "task": "Run the tests" }])), "no steps"),
        (TASK, writing("", "shop/tax.py"), "is empty"),
        (TASK, writing("Remove `refund`", "shop/checkout.py"), "does not ask for"),
        (
            "Fix the rounding in `total`",
            writing("Fix `refund`", "shop/checkout.py"),
            "it leaves out",
        ),
        (TASK, writing("Add a job", ".github/workflows/x.yml"), "no indexed file"),
        (TASK, with(json!([{ "task": "Rename `nowhere` to `b`" }])), "unclear"),
        (TASK, writing("Fix `refund`", "shop/money.py"), "`shop/money.py` is no indexed file"),
        (TASK, writing("Add a key", ".env"), "`.env` is no indexed file"),
        (TASK, writing("Add a hook", ".git/hooks/pre-commit"), "not a path inside"),
        (TASK, writing("Add a file", "up/x.py"), "not a path inside"),
        (rename, writing("Fix `tax_for`", "shop/tax.py"), "it leaves out"),
        (rename, writing("Rename tax_for to duty_for", "shop/tax.py"), "it leaves out"),
        ("Rename `nowhere` to `b`", writing(rename, "shop/tax.py"), "only you can answer"),
    ];
    cases.extend(failures().map(|act| (TASK, act, "openai/gpt-6-sol")));
    for (task, reply, said) in cases {
        let (plan, own) = planned(task, reply);
        assert_has(&plan["reasons"].to_string(), said);
        assert_eq!(
            [&plan["planner"], &plan["steps"], &plan["questions"]],
            [&json!("graph"), &own["steps"], &own["questions"]]
        );
    }
}

#[test]
fn a_run_can_start_from_a_models_plan() {
    let steps = json!([{ "task": "Fix `refund`" }, { "task": "Add a guide", "writes": ["docs/refunds.md"] }]);
    let (project, provider) =
        (Project::shop(), Provider::doing(Act::say(json!({ "steps": steps }))));
    project.configure(provider.config(json!({})));
    let run = project.json(&["run", TASK, "--brainstorm"]);
    assert_eq!(run["steps"][1]["writes"], json!(["docs/refunds.md"]));
    assert_eq!(run["planner"], "openai/gpt-6-sol");
    assert_has(&provider.prompts()[0], "def refund");
}
